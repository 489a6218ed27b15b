"""The estimators that scikit-learn lacks, and probabilities for those that have none."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.preprocessing import normalize

from .._util.extras import require
from .._util.types import Floats


def probabilities(model: BaseEstimator, X: Floats) -> Floats | None:
    """Give a model's probabilities, or else the softmax of its margins, which keeps their order."""
    if hasattr(model, "predict_proba"):
        return np.asarray(model.predict_proba(X))
    if not hasattr(model, "decision_function"):
        return None
    margins = model.decision_function(X)
    if margins.ndim == 1:
        margins = np.c_[np.zeros_like(margins), margins]
    return np.asarray(softmax(margins, axis=1))


def estimates_of(model: BaseEstimator, X: Floats, is_classifier: bool) -> Floats:
    """Give a classifier's probabilities, or a regression's prediction as one column."""
    estimates = probabilities(model, X) if is_classifier else model.predict(X)
    return np.asarray(estimates).reshape(len(X), -1)


# scikit-learn ships no type information.
class _ProbabilityClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    def predict(self, X: Floats) -> Any:  # noqa: ANN401
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


class EqualPriors(_ProbabilityClassifier):
    """Balances a classifier that takes no class weights, by dividing by the classes' sizes."""

    def __init__(self, estimator: BaseEstimator) -> None:
        self.estimator = estimator

    def fit(self, X: Floats, y: NDArray[Any]) -> Self:
        self.classes_, self.counts_ = np.unique(y, return_counts=True)
        self.estimator_ = clone(self.estimator).fit(X, y)
        self.n_features_in_ = X.shape[1]  # A pipeline asks its first step for this.
        return self

    def predict_proba(self, X: Floats) -> Floats:
        odds: Floats = self.estimator_.predict_proba(X) / self.counts_
        return np.asarray(normalize(odds, "l1"))


class ColumnPicker(BaseEstimator):  # type: ignore[misc]
    """Picks columns by their `places`, which have a row for each channel that adds to them."""

    def __init__(self, places: NDArray[np.intp], divisor: float) -> None:
        self.places, self.divisor = places, divisor

    def fit(self, X: Floats, y: object = None) -> Self:
        return self

    def transform(self, X: Floats) -> Floats:
        return np.asarray(X[:, self.places].sum(axis=1) / self.divisor)

    def __sklearn_is_fitted__(self) -> bool:
        return True


class SelfOrganisingMap(_ProbabilityClassifier):
    """MiniSom's square map, in which each unit votes as the training windows nearest to it do."""

    def __init__(self, random_state: int | None = None) -> None:
        self.random_state = random_state

    def fit(self, X: Floats, y: NDArray[Any]) -> Self:
        # The usual rule: five times the root of the number of windows, in units.
        side = max(2, round((5 * len(X) ** 0.5) ** 0.5))
        som = require("minisom", "som").MiniSom(
            side, side, X.shape[1], sigma=side / 2, random_seed=self.random_state
        )
        som.random_weights_init(X)
        som.train(X, 50 * side * side, random_order=True)
        units = som.get_weights().reshape(side * side, -1)
        self.classes_, codes = np.unique(y, return_inverse=True)
        votes = np.zeros((len(units), len(self.classes_)))
        np.add.at(votes, (cdist(X, units).argmin(axis=1), codes), 1)
        has_votes = votes.any(axis=1)
        self.units_, self.votes_ = units[has_votes], votes[has_votes]
        return self

    def predict_proba(self, X: Floats) -> Floats:
        votes: Floats = self.votes_[cdist(X, self.units_).argmin(axis=1)]
        return np.asarray(normalize(votes, "l1"))
