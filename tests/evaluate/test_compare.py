"""Comparing feature sets."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from sklearn.base import BaseEstimator, TransformerMixin

import painfeat as pf

STUDY = pf.datasets.make_heat_pain(n_subjects=3, n_trials=6, fs=24, low_responder_share=0)
DATA = STUDY.X, STUDY.y, STUDY.subjects
QUICK = {"model": "lda", "repeats": 1, "n_jobs": 1}


def test_fixed_sets_score_as_their_tables_do():
    X, settings = STUDY.X.copy(), {"model": "tree", "repeats": 2, "n_jobs": 1}
    X[4, 9] = np.inf
    found = pf.evaluate.compare(X, *DATA[1:], fs=24, features=["hcf", "catch22"], **settings)
    X, y, subjects = (np.delete(array, 4, axis=0) for array in DATA)
    tables = {"hcf": pf.hcf(X, fs=24), "catch22": pf.catch22(X)}
    expected = pf.evaluate.levels(tables, y, subjects, **settings)
    assert_frame_equal(found.drop(columns=["fit_s", "extract_us"]), expected)

    table = pf.evaluate.comparison_table(found, "f1")
    assert table.index.tolist() == ["hcf", "catch22"]
    level_scores = expected.query("features == 'catch22' and level == 3")
    assert table.loc["catch22", "level 3"] == pytest.approx(level_scores["f1"].mean())
    assert (table["fit_s"] == 0).all()
    assert (table["extract_us"] > 0).all()
    for unfit in (expected, pd.concat([found, found.assign(model="other")])):
        with pytest.raises(ValueError, match="for one model"):
            pf.evaluate.comparison_table(unfit)


def test_windows_that_one_set_cannot_describe_are_counted():
    X = STUDY.X.copy()
    X[::9] = 2
    with pytest.warns(UserWarning, match="catch22 is undefined for 10 window"):
        pf.evaluate.compare(X, *DATA[1:], fs=24, features=["hcf", "catch22"], **QUICK)


def test_the_hum_reaches_hrv():
    with pytest.raises(ValueError, match="mains"):
        pf.evaluate.compare(*DATA, fs=50, features=["hrv"], mains=-1, **QUICK)


def test_a_learning_set_never_sees_its_test_subject():
    seen = []

    class Spy(TransformerMixin, BaseEstimator):
        def __init__(self, random_state=None):
            self.random_state = random_state

        def fit(self, X, y):
            owners = STUDY.subjects[np.isin(STUDY.X[:, 0], X[:, 0])]
            seen.append((self.random_state, set(owners.tolist())))
            return self

        def transform(self, X):
            return X[:, :3]

    scores = pf.evaluate.compare(*DATA, fs=24, features={"spy": Spy()}, **QUICK | {"repeats": 2})
    everyone = set(STUDY.subjects.tolist())
    assert seen == [(row.repeat, everyone - {row.subject}) for row in scores.itertuples()]
    assert len(seen) == 4 * 2 * 3


def test_sets_that_learn_tell_the_strongest_level():
    keep = np.isin(STUDY.y, [0, 4])
    names = ["bag_of_words", "mlp"]
    scores = pf.evaluate.compare(
        *(array[keep] for array in DATA), fs=24, features=names, epochs=2, repeats=1, n_jobs=1
    )
    table = pf.evaluate.comparison_table(scores)
    assert table.index.tolist() == names
    assert (table["level 4"] > 0.7).all()
    assert (table["fit_s"] > 0).all()


@pytest.mark.parametrize(
    ("X", "features", "cause"),
    [
        (STUDY.X, ["lstm"], "convlstm"),
        (STUDY.X, [], "at least one"),
        (STUDY.X[:, None, None], ["hcf"], r"\(windows, n\)"),
        (np.stack([STUDY.X] * 2, 1), ["ecg:hcf"], "one of .*ch0.*got 'ecg'"),
        ({"a": STUDY.X, "b": STUDY.X[1:]}, ["hcf"], "same windows"),
        (STUDY.X[:, :6], ["hcf"], "6 samples at 24 Hz, but hcf needs 10"),
        (STUDY.X[:, :100], ["hcf", "convlstm"], "ConvLSTM needs 128"),
    ],
)
def test_mistakes_are_named(X, features, cause):
    with pytest.raises(ValueError, match=cause):
        pf.evaluate.compare(X, *DATA[1:], fs=24, features=features, **QUICK)


def test_sets_take_settings_under_their_names_or_ours():
    old = {"edition": "0.4", "features": ["embedding_dist", "dfa"]}
    features = {"catch22": old, "old": {"catch22": old}, "dpheda": {"per_sample": True}}
    features |= {"tvsymp": {}, "hcf": "mtvsymp"}
    found = pf.evaluate.compare(*DATA, fs=24, features=features, **QUICK)
    indices = pf.sympathetic(STUDY.X, fs=24)
    tables = dict.fromkeys(["catch22", "old"], pf.catch22(STUDY.X, **old))
    tables |= {
        "dpheda": pf.dpheda(STUDY.X, fs=24),
        "tvsymp": indices[:, 2:4],
        "hcf": indices[:, 4:],
    }
    expected = pf.evaluate.levels(tables, *DATA[1:], **QUICK)
    assert_frame_equal(found.drop(columns=["fit_s", "extract_us"]), expected)


def test_a_fitted_set_takes_settings():
    settings = {"segment_length": 32, "step": 8, "n_words": 5}
    features = {"bag_of_words": settings, "own": pf.BagOfWords(**settings)}
    scores = pf.evaluate.compare(*DATA, fs=24, features=features, **QUICK).groupby("features")
    assert scores["f1"].get_group("own").tolist() == scores["f1"].get_group("bag_of_words").tolist()


@pytest.mark.parametrize(
    ("features", "cause"),
    [
        ({"bag_of_words": {"words": 5}}, "bag_of_words has no setting 'words'"),
        ({"cach22": {"edition": "0.4"}}, "got 'cach22'"),
        ({"both": ["hcf", "catch22"]}, "must be one set"),
    ],
)
def test_mistakes_in_settings_are_named(features, cause):
    with pytest.raises(ValueError, match=cause):
        pf.evaluate.compare(*DATA, fs=24, features=features, **QUICK)


NOISE = np.random.default_rng(0).normal(size=(len(STUDY.X), 66))


def without_times(scores):
    return scores.drop(columns=["fit_s", "extract_us"])


def test_signals_of_two_rates_score_alone_and_joined():
    X, titles = {"EDA": STUDY.X, "other": NOISE}, ["EDA:hcf", "EDA:hcf+other:catch22", "catch22"]
    found = pf.evaluate.compare(X, *DATA[1:], fs={"EDA": 24, "other": 12}, features=titles, **QUICK)
    hcf, of_noise = pf.hcf(STUDY.X, fs=24), pf.catch22(NOISE)
    tables = [hcf, np.c_[hcf, of_noise], np.c_[pf.catch22(STUDY.X), of_noise]]
    expected = pf.evaluate.levels(dict(zip(titles, tables, strict=True)), *DATA[1:], **QUICK)
    assert_frame_equal(without_times(found), expected)


def test_an_array_of_channels_scores_as_its_features_do():
    X = np.stack([STUDY.X, STUDY.X[:, ::-1]], axis=1)
    found = pf.evaluate.compare(X, *DATA[1:], fs=24, features="hcf", **QUICK)
    expected = pf.evaluate.levels({"hcf": pf.hcf(X, fs=24)}, *DATA[1:], **QUICK)
    assert_frame_equal(without_times(found), expected)


def test_a_set_that_learns_takes_channels_and_joins_others():
    X = {"a": STUDY.X.copy(), "b": STUDY.X[:, ::-1]}
    X["a"][0, 0], words = np.nan, {"segment_length": 32, "step": 16, "n_words": 3}
    features = {"bag_of_words": words, "a:bag_of_words+b:hcf": words | {"features": ["range"]}}
    scores = pf.evaluate.compare(X, *DATA[1:], fs=24, features=features, **QUICK)
    summary = pf.evaluate.summary(scores).query("level == 4").set_index("features")
    assert summary["windows"].tolist() == [35, 35]
    assert summary["balanced_accuracy"]["a:bag_of_words+b:hcf"] > 0.7
    assert (scores["fit_s"] > 0).all()
