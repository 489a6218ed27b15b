"""The protocols, against plain scikit-learn and SciPy."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal
from scipy.stats import ttest_rel, zscore
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    LeaveOneGroupOut,
    cross_val_predict,
    cross_validate,
)
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVR

import painfeat as pf
from painfeat import evaluate
from support.studies import ONE, SUBJECTS, Spy, X, Y, folds_of

FOREST = RandomForestClassifier(5)


def test_levels_equals_scikit_learn():
    scores = evaluate.levels(X, Y, SUBJECTS, model=FOREST, repeats=2, random_state=7, **ONE)
    assert len(scores) == 2 * 2 * 6
    for (level, repeat), folds in scores.groupby(["level", "repeat"]):
        pair = np.isin(Y, [0, level])
        expected = cross_validate(
            RandomForestClassifier(5, random_state=7 + repeat),
            X[pair],
            Y[pair],
            groups=SUBJECTS[pair],
            cv=LeaveOneGroupOut(),
            scoring={"accuracy": "accuracy", "f1": "f1_macro"},
        )
        assert folds["subject"].tolist() == list("abcdef")
        assert_allclose(
            folds[["accuracy", "f1"]].T, [expected["test_accuracy"], expected["test_f1"]]
        )
    both = evaluate.levels(X, Y, SUBJECTS, model=FOREST, repeats=2, random_state=7, n_jobs=2)
    assert_frame_equal(both, scores)


def test_regression_equals_scikit_learn():
    scores = evaluate.regression(X, Y, SUBJECTS, model=SVR(), **ONE)
    scaled = np.concatenate([zscore(rows) for rows in np.split(X, 6)])
    predicted = cross_val_predict(SVR(), scaled, Y, groups=SUBJECTS, cv=LeaveOneGroupOut())
    errors = (predicted - Y).reshape(6, -1)
    assert_allclose(scores["mae"], np.abs(errors).mean(axis=1))
    assert_allclose(scores["rmse"], np.sqrt((errors**2).mean(axis=1)))


@pytest.mark.parametrize(
    ("protocol", "settings"),
    [
        (evaluate.levels, {"model": Spy()}),
        (evaluate.classifiers, {"models": [Spy()], "folds": 3}),
        (evaluate.regression, {"model": Spy()}),
        (evaluate.regression, {"model": Spy(), "protocol": "cluster", "n_clusters": 2}),
    ],
)
def test_no_model_trains_on_its_test_subject(protocol, settings):
    folds = folds_of(protocol, **settings)
    assert not any(set(SUBJECTS[train]) & set(SUBJECTS[test]) for train, test in folds)
    assert {subject for _, test in folds for subject in SUBJECTS[test]} == set(SUBJECTS)


@pytest.mark.parametrize("protocol", [evaluate.levels, evaluate.classifiers, evaluate.regression])
def test_a_fixed_split_tests_its_subjects_together(protocol):
    model = {"models" if protocol is evaluate.classifiers else "model": Spy()}
    for train, test in folds_of(protocol, test_subjects=["b", "e"], **model):
        assert (set(SUBJECTS[train]), set(SUBJECTS[test])) == (set("acdf"), set("be"))


@pytest.mark.parametrize("protocol", [evaluate.levels, evaluate.classifiers, evaluate.regression])
def test_repeats_fit_a_model_without_a_seed_once_on_a_fixed_split(protocol):
    settings = {"models" if protocol is evaluate.classifiers else "model": Spy()}
    fits = [len(folds_of(protocol, test_subjects=["b"], repeats=n, **settings)) for n in (1, 3)]
    assert fits[0] == fits[1]


def test_tuning_sees_the_training_subjects_alone_and_splits_them():
    *inner, (train, test) = folds_of(
        evaluate.regression, model=Spy(), tune={"unused": [1, 2]}, test_subjects=["a"]
    )
    assert (len(inner), set(SUBJECTS[test])) == (2 * 3, {"a"})
    for inner_train, inner_test in inner:
        assert sorted([*inner_train, *inner_test]) == train.tolist()
        assert not set(SUBJECTS[inner_train]) & set(SUBJECTS[inner_test])


def test_the_dependent_protocol_stays_within_a_subject():
    folds = folds_of(evaluate.regression, model=Spy(), protocol="dependent", folds=4)
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(216))
    for train, test in folds:
        assert len({*SUBJECTS[train], *SUBJECTS[test]}) == 1
        assert not set(train) & set(test)
        assert np.bincount(Y[test]).tolist() == [3, 3, 3]


def test_folds_across_subjects_must_be_asked_for():
    folds = folds_of(evaluate.classifiers, models={"spy": Spy()}, by_subject=False)
    assert len(folds) == 10
    assert all(set(SUBJECTS[test]) <= set(SUBJECTS[train]) for train, test in folds)


def test_overlapping_windows_are_not_split_within_a_subject():
    table = pd.DataFrame(X)
    table.attrs["painfeat"] = {"parameters": {"window": 30, "hop": 2}}
    with pytest.raises(ValueError, match="overlap"):
        evaluate.regression(table[[0, 1]], Y, SUBJECTS, protocol="dependent")
    with pytest.raises(ValueError, match="overlap"):
        evaluate.classifiers({"x": table}, Y, SUBJECTS, by_subject=False)


def test_clusters_find_the_subjects_who_respond_alike():
    feature = (Y * np.repeat([1, -1] * 3, 36))[:, None] + X[:, 2:] / 20
    settings = {"model": LinearRegression(), **ONE}
    pooled = evaluate.regression(feature, Y, SUBJECTS, **settings)
    apart = evaluate.regression(feature, Y, SUBJECTS, protocol="cluster", n_clusters=2, **settings)
    assert pooled["mae"].min() > 0.6
    assert apart["mae"].max() < 0.1
    _, test = folds_of(evaluate.regression, model=Spy(), protocol="cluster")[0]
    assert test.tolist() == [9, 10, 11, 21, 22, 23, 33, 34, 35]


def test_every_named_model_beats_chance_despite_undefined_features():
    holed = np.c_[X, np.where(X[:, 2] > 1, np.nan, X[:, 2]), np.full(216, np.nan)]
    names = pf.evaluate._models
    scores = evaluate.classifiers(holed, Y, SUBJECTS, models=[*names.CLASSIFIERS], folds=2, **ONE)
    assert (evaluate.summary(scores)["accuracy"] > 0.4).all()
    for model in names.REGRESSORS:
        scores = evaluate.regression(holed, Y, SUBJECTS, model=model, **ONE)
        assert scores["rmse"].mean() < Y.std(), model


def test_a_search_gets_the_training_subjects_as_groups():
    search = GridSearchCV(SVR(), {"C": [1e-6, 1]}, cv=GroupKFold(2))
    tuned, plain = (evaluate.regression(X, Y, SUBJECTS, model=m, **ONE) for m in (search, SVR()))
    assert_array_equal(tuned["mae"], plain["mae"])


SEARCH = GridSearchCV(SVR(), {"C": [1, 10], "gamma": [0.1, 1]}, cv=GroupKFold(3))


@pytest.mark.parametrize("protocol", ["independent", "dependent", "cluster"])
@pytest.mark.parametrize(
    "model",
    [SEARCH, make_pipeline(SimpleImputer(), SEARCH), LinearRegression()],
    ids=["search", "imputed search", "plain"],
)
def test_a_model_of_ones_own_works_in_every_protocol(protocol, model):
    holed, settings = X.copy(), {"protocol": protocol, "folds": 2, "n_clusters": 3}
    holed[5, 1] = np.nan
    scores = evaluate.regression(holed, Y, SUBJECTS, model=model, **settings, **ONE)
    assert scores["rmse"].mean() < Y.std()


def test_a_classifier_of_ones_own_takes_nan_and_keeps_its_own_imputer():
    holed = np.c_[np.where(Y == 2, np.nan, X[:, 2]), X[:, 2] ** 2]
    marking = make_pipeline(SimpleImputer(add_indicator=True), LogisticRegression())
    plain, marked = (
        evaluate.levels(holed, Y, SUBJECTS, model=model, repeats=1, **ONE).query("level == 2")
        for model in (LogisticRegression(), marking)
    )
    assert plain["accuracy"].mean() < 0.8
    assert (marked["accuracy"] == 1).all()


def test_the_named_grid_equals_a_search_by_hand():
    scaled = evaluate.scale_by_subject(X, SUBJECTS)
    found = evaluate.regression(
        X, Y, SUBJECTS, tune=True, test_subjects=["f"], predictions=True, **ONE
    )
    grid, train = {"C": [1, 10, 100, 1000], "gamma": [0.01, 0.1, 1, 10, 100]}, SUBJECTS != "f"
    search = GridSearchCV(SVR(), grid, scoring="neg_mean_absolute_error", cv=GroupKFold(3))
    search.fit(scaled[train], Y[train], groups=SUBJECTS[train])
    assert_allclose(found["prediction"], search.predict(scaled[~train]), atol=1e-2)
    assert set(found["tuned"]) == {"C={C}, gamma={gamma}".format(**search.best_params_)}


def test_the_top_feature_is_the_one_that_tells():
    settings = {"model": "linear", "test_subjects": ["a", "b"], "predictions": True, **ONE}
    found = evaluate.regression(X, Y, SUBJECTS, top=[1, 9], **settings).groupby("top")
    for top, table in [(1, X[:, :1]), (9, X)]:
        expected = evaluate.regression(table, Y, SUBJECTS, **settings)
        assert_allclose(found.get_group(top)["prediction"], expected["prediction"])


def test_channels_are_put_side_by_side():
    stacked, flat = (
        evaluate.classifiers(table, Y, SUBJECTS, models="lda", **ONE)
        for table in (np.stack([X, X**2], axis=1), np.c_[X, X**2])
    )
    assert_frame_equal(stacked, flat)


def test_impute_keeps_the_windows_that_one_set_lacks():
    sets = {"whole": X, "holed": np.where(np.arange(216)[:, None] % 2, X, np.nan)}
    for impute, windows in [(False, 108), (True, 216)]:
        scores = evaluate.classifiers(sets, Y, SUBJECTS, models="lda", impute=impute, **ONE)
        assert evaluate.summary(scores)["windows"].tolist() == [windows] * 2


def test_unusable_windows_leave_every_set_alike():
    holed, labels = X.copy(), np.array(["rest", "heat", "heat"], object)[Y]
    holed[:12], labels[40] = np.nan, None
    scores = evaluate.levels({"x": X, "holed": holed}, labels, SUBJECTS, model="lda", **ONE)
    first = scores.query("repeat == 0")
    assert set(first["level"]) == {"heat"}
    assert first["windows"].tolist() == [24, 35, 36, 36, 36, 36] * 2
    assert first["f1"].isna().tolist() == ([True] + [False] * 5) * 2


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: evaluate.levels(X, Y, ["a"] * 216), "at least 2 subjects"),
        (lambda: evaluate.levels(X, Y[1:], SUBJECTS), "y must have one value for each"),
        (lambda: evaluate.levels(X, Y, [np.nan, *SUBJECTS[1:]]), "window 0 has no subject"),
        (lambda: evaluate.levels(X, 0 * Y, SUBJECTS), "every usable window has the label 0"),
        (lambda: evaluate.levels(X, Y.astype(str), SUBJECTS), "name it with baseline"),
        (lambda: evaluate.levels(X, Y, SUBJECTS, baseline=7), "none of the levels"),
        (lambda: evaluate.levels(X, SUBJECTS == "a", SUBJECTS), "only one subject has level"),
        (lambda: evaluate.levels(X * np.nan, Y, SUBJECTS), "'all' are NaN in every window"),
        (lambda: evaluate.regression(X, SUBJECTS, SUBJECTS), "needs numbers"),
        (lambda: evaluate.regression(X, Y, SUBJECTS, protocol="dependent", folds=40), "'a' has"),
    ],
)
def test_mistakes_are_named(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()


def test_summary_and_paired_test_count_subjects_not_repeats():
    sets = {"signal": X[:, :1], "noise": X[:, 2:]}
    scores = evaluate.levels(sets, Y, SUBJECTS, model=FOREST, repeats=3, **ONE).query("level == 2")
    signal, noise = scores["f1"].to_numpy().reshape(2, 3, 6).mean(axis=1)
    row = evaluate.summary(scores).iloc[0]
    assert row[["features", "subjects", "windows"]].tolist() == ["signal", 6, 144]
    assert row[["f1", "f1_sd"]].tolist() == pytest.approx([signal.mean(), signal.std(ddof=1)])
    (test,) = evaluate.paired_test(scores, "f1").itertuples()
    assert (test.first, test.second, test.significant) == ("signal", "noise", True)
    assert (test.t, test.p) == pytest.approx(tuple(ttest_rel(signal, noise)))


class TestScaling:
    TABLE = pd.DataFrame({"x": X[:, 0] + 50 * pd.factorize(SUBJECTS)[0], "subject": SUBJECTS})

    def test_constant_and_missing_values(self):
        scaled = evaluate.scale_by_subject([[0.1, 1], [0.1, np.nan], [0.1, 3]], [7, 7, 7])
        assert_allclose(scaled, [[0, -1], [0, np.nan], [0, 1]], atol=1e-15)

    def test_the_subjects_reach_the_test_fold(self):
        folds = {"groups": SUBJECTS, "cv": GroupKFold(3)}
        pipeline = make_pipeline(evaluate.SubjectScaler(), LogisticRegression())
        scaled = evaluate.scale_by_subject(self.TABLE[["x"]], SUBJECTS)
        assert_array_equal(
            cross_val_predict(pipeline, self.TABLE, Y, **folds),
            cross_val_predict(LogisticRegression(), scaled, Y, **folds),
        )

    def test_it_raises_without_them(self):
        scaler = evaluate.SubjectScaler().set_output(transform="pandas").fit(self.TABLE)
        assert scaler.transform(self.TABLE).columns.tolist() == ["x"]
        with pytest.raises(ValueError, match="subjects in column 'subject'"):
            scaler.transform(X)
        with pytest.raises(ValueError, match="has one window here"):
            scaler.transform(self.TABLE[:1])
