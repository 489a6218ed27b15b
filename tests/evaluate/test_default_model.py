"""The default classifier: what it is, that it is the same everywhere, and that it learns."""

import inspect

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import QuantileTransformer, StandardScaler

import painfeat as pf
from painfeat import evaluate
from support.studies import ONE, SUBJECTS, X, Y


def probabilities(features):
    rows = evaluate.classifiers(features, Y, SUBJECTS, predictions=True, **ONE)
    return rows.sort_values("window")[["p_0", "p_1", "p_2"]]


def test_it_is_a_logistic_regression_on_the_training_windows_ranks():
    steps = QuantileTransformer(n_quantiles=21), StandardScaler(), LogisticRegression(C=0.1)
    settings = {"groups": SUBJECTS, "cv": LeaveOneGroupOut(), "method": "predict_proba"}
    assert_allclose(probabilities(X), cross_val_predict(make_pipeline(*steps), X, Y, **settings))


def test_neither_a_wild_value_nor_an_empty_column_steers_it():
    wild = np.c_[X, np.full(len(X), np.nan)]
    wild[X[:, 0].argmax(), 0] = 1e12
    assert_allclose(probabilities(wild), probabilities(X), atol=0.05)


def test_each_protocol_has_it():
    for protocol in (evaluate.levels, evaluate.compare):
        assert inspect.signature(protocol).parameters["model"].default == "rank_logistic"
    assert set(evaluate.classifiers(X, Y, SUBJECTS, **ONE)["model"]) == {"rank_logistic"}


@pytest.mark.filterwarnings("ignore:.*(span|auto passes over)")
@pytest.mark.parametrize(
    ("name", "least", "sensitivity"),
    [("stress-e4-hongn", 0.69, 0.70), ("stress-e4-predict", 0.62, 0.58)],
)
def test_it_carries_over_to_new_wrists(data, name, least, sensitivity):
    folder = data / name
    table = pf.io.extract(folder, features="auto", window=30, labels=folder / "segments.csv")
    scores = evaluate.levels(table.filter(like="__"), table["stress"], table["subject"], **ONE)
    assert scores["balanced_accuracy"].mean() > least
    assert scores["sensitivity"].mean() > sensitivity
