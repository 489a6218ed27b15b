"""What comes of held-out predictions, against scikit-learn, SciPy and statsmodels."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal
from scipy import stats
from sklearn import metrics
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from statsmodels.multivariate.cancorr import CanCorr
from statsmodels.regression.linear_model import OLS
from statsmodels.stats.multitest import multipletests

from painfeat import evaluate
from support.studies import ONE, SUBJECTS, X, Y

HELD_OUT = {"predictions": True, **ONE}
ALL_CLASSES = evaluate.classifiers(X, Y, SUBJECTS, models=LogisticRegression(), **HELD_OUT)


def test_predictions_are_scikit_learns_at_their_places_in_the_input():
    holed = np.r_[np.full((2, 3), np.nan), X]
    found = evaluate.classifiers(
        holed, np.r_[0, 0, Y], ["a", "a", *SUBJECTS], models=LogisticRegression(), **HELD_OUT
    ).sort_values("window")
    folds = {"groups": SUBJECTS, "cv": LeaveOneGroupOut(), "method": "predict_proba"}
    expected = cross_val_predict(LogisticRegression(), X, Y, **folds)
    assert_allclose(found[["p_0", "p_1", "p_2"]], expected)
    assert_array_equal(
        found[["window", "truth", "prediction"]].T, [np.arange(2, 218), Y, expected.argmax(1)]
    )


@pytest.mark.parametrize("by", ["subject", "fold", None])
def test_the_metrics_of_several_classes(by):
    groups = ALL_CLASSES.groupby(by or "repeat")
    for found, (_, rows) in zip(evaluate.score(ALL_CLASSES, by).itertuples(), groups, strict=True):
        pair, shares = (rows["truth"], rows["prediction"]), rows[["p_0", "p_1", "p_2"]]
        negatives = metrics.multilabel_confusion_matrix(*pair)[:, 0]
        assert found.balanced_accuracy == pytest.approx(metrics.balanced_accuracy_score(*pair))
        assert found.f1 == pytest.approx(metrics.f1_score(*pair, average="macro"))
        assert found.auc == pytest.approx(metrics.roc_auc_score(pair[0], shares, multi_class="ovr"))
        assert found.specificity == pytest.approx((negatives[:, 0] / negatives.sum(1)).mean())


@pytest.mark.parametrize("protocol", [evaluate.levels, evaluate.classifiers])
def test_pain_is_positive_and_a_margin_gives_an_auc(protocol):
    labels = np.where(Y > 0, "pain", "rest")
    model = "models" if protocol is evaluate.classifiers else "model"
    rows = protocol(X, labels, SUBJECTS, **{model: "svm"}, repeats=1, **HELD_OUT)
    (found,) = evaluate.score(rows, None).itertuples()
    is_pain, is_right = rows["truth"] == "pain", rows["truth"] == rows["prediction"]
    assert (found.sensitivity, found.specificity) == pytest.approx(
        (is_right[is_pain].mean(), is_right[~is_pain].mean())
    )
    assert found.auc == pytest.approx(metrics.roc_auc_score(is_pain, rows["p_pain"]))
    assert found.auc > found.balanced_accuracy > 0.7


def test_confusion_and_chance():
    pair = ALL_CLASSES["truth"], ALL_CLASSES["prediction"]
    twice = pd.concat([ALL_CLASSES, ALL_CLASSES.assign(repeat=1)])
    assert_array_equal(evaluate.confusion(twice), metrics.confusion_matrix(*pair))
    shares = metrics.confusion_matrix(*pair, normalize="true")
    assert_allclose(evaluate.confusion(twice, percent=True), 100 * shares)
    (row,) = evaluate.chance(twice[twice["window"] >= 6]).itertuples(index=False)
    assert row == (210, "0: 66, 1: 72, 2: 72", 72 / 210, 1 / 3)


def test_stored_predictions_score_alike(tmp_path):
    rows = evaluate.levels(X, Y / 2, SUBJECTS, model="lda", repeats=1, **HELD_OUT)
    rows.to_csv(tmp_path / "p.csv", index=False)
    assert_frame_equal(evaluate.score(pd.read_csv(tmp_path / "p.csv")), evaluate.score(rows))


def test_wilcoxon_and_holms_correction():
    sets = {name: X[:, [column]] for column, name in enumerate("xyz")}
    scores = evaluate.regression(sets, Y, SUBJECTS, model="linear", **ONE)
    x, y, z = scores["mae"].to_numpy().reshape(3, 6)
    found = evaluate.paired_test(scores, test="wilcoxon")
    assert_allclose(found[["w", "p"]], [stats.wilcoxon(*pair) for pair in [(x, y), (x, z), (y, z)]])
    assert ((found["p"] < 0.05) & ~found["significant"]).any()
    by_p = evaluate.paired_test(scores).sort_values("p")
    assert_allclose(by_p["p_corrected"], np.maximum.accumulate(by_p["p"] * [3, 2, 1]))


def test_each_cluster_stands_beside_the_generic_model():
    feature = (Y * np.repeat([1, -1] * 3, 36))[:, None] + X[:, 2:] / 20
    rows = pd.concat(
        evaluate.regression(
            feature, Y, SUBJECTS, protocol=protocol, model="linear", n_clusters=2, **HELD_OUT
        )
        for protocol in ("independent", "cluster")
    )
    assert rows.groupby("subject")["subject_cluster"].first().tolist() == [1, 2] * 3
    table = evaluate.by_cluster(rows)
    assert table[["cluster", "subjects"]].to_numpy().tolist() == [[1, 3], [2, 3]]
    assert (table["first_mae"] > 0.6).all()
    assert (table["second_mae"] < 0.1).all()
    assert_allclose(table["difference"], table["first_mae"] - table["second_mae"])


class TestAnalyses:
    FRAME = pd.DataFrame(X, columns=["strong", "weak", "none"])
    MEANS = X.reshape(6, 3, 12, 3).mean(axis=2)  # By subject, class and feature.

    def test_importance_ranks_by_name(self):
        for regression in (False, True):
            ranked = evaluate.importance(self.FRAME, Y, SUBJECTS, regression=regression, **ONE)
            assert ranked["feature"].tolist() == ["strong", "weak", "none"]
            assert ranked["importance"].sum() == pytest.approx(1)

    def test_anova_counts_a_subject_once_in_a_class(self):
        found = evaluate.anova(self.FRAME.assign(flat=1.0), Y, SUBJECTS)
        expected = stats.f_oneway(*self.MEANS.swapaxes(0, 1))
        assert_allclose(found[["f", "p"]], [*np.transpose(expected), [np.nan] * 2])
        assert found["df_within"].tolist() == [15] * 4

    def test_the_least_significant_difference_pools_the_variance(self):
        found, groups = evaluate.post_hoc(self.FRAME, Y, SUBJECTS)[3:6], self.MEANS[:, :, 1].T
        differences = groups.mean(axis=1)[[0, 0, 1]] - groups.mean(axis=1)[[1, 2, 2]]
        t = differences / np.sqrt(groups.var(axis=1, ddof=1).mean() * 2 / 6)
        assert_allclose(found[["t", "p"]].T, [t, 2 * stats.t.sf(np.abs(t), 15)])

    def test_the_least_significant_difference_is_a_contrast_of_statsmodels(self):
        means = self.MEANS[:, :, 1].copy()
        means[:2, 0] = means[5, 2] = np.nan  # The classes get unequal sizes.
        means, classes = means.ravel(), np.tile([0, 1, 2], 6)
        found = evaluate.post_hoc(np.c_[means, np.ones(18)], classes, np.repeat(range(6), 3))
        fit = OLS(means, np.eye(3)[classes], missing="drop").fit()
        expected = fit.t_test([[1, -1, 0], [1, 0, -1], [0, 1, -1]])
        assert found[["first", "second"]].to_numpy().tolist() == [[0, 1], [0, 2], [1, 2]]
        assert_allclose(
            found[["difference", "t", "p"]].T,
            [expected.effect, expected.tvalue, expected.pvalue],
            rtol=1e-10,
        )

    def test_holms_correction_is_that_of_statsmodels(self):
        noise = np.random.default_rng(0).normal(size=(216, 20))
        # Beside noise, there are tied features and one that cannot be tested.
        found = evaluate.anova(np.c_[np.ones(216), noise, X, X], Y, SUBJECTS)
        expected = multipletests(found["p"][1:], method="holm")[1]
        assert_array_equal(found["p_corrected"], [np.nan, *expected])
        assert expected.min() < 0.05 < expected.max() == 1

    def test_discriminant_functions_are_the_canonical_correlations(self):
        means, classes = self.MEANS.reshape(18, 3), np.eye(3)[np.tile([0, 1, 2], 6)]
        expected = CanCorr(classes[:, :2], means)
        found = evaluate.discriminant_functions(self.FRAME, Y, SUBJECTS)
        assert_allclose(found["canonical_correlation"], expected.cancorr)
        wilks = expected.corr_test().stats["Wilks' lambda"].to_numpy(float)
        assert_allclose(found["wilks_lambda"], wilks)
        assert_allclose(found["p"], stats.chi2.sf(-(18 - 1 - 3) * np.log(wilks), [6, 2]))
        within = (self.MEANS - self.MEANS.mean(axis=0)).reshape(18, 3)
        functions = within / within.std(axis=0) @ found.filter(like="w_").to_numpy().T
        assert_allclose(functions.T @ functions / 18, np.eye(2), atol=1e-9)

        summed = self.FRAME.assign(total=X.sum(axis=1))
        again = evaluate.discriminant_functions(summed, Y, SUBJECTS)
        assert_allclose(again[["wilks_lambda", "df"]], found[["wilks_lambda", "df"]])

    def test_too_many_features_for_the_subjects_are_refused(self):
        with pytest.raises(ValueError, match=r"18 means .* too few"):
            evaluate.discriminant_functions(np.random.default_rng(0).random((216, 30)), Y, SUBJECTS)
