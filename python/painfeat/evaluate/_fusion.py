"""A model of several signals that still predicts where some of them are flagged or missing."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.pipeline import Pipeline

from .._sklearn.estimators import estimates_of, probabilities
from .._util.types import Floats, Mask
from ._runs import Indices

#: A signal that is usable in fewer training windows gets no single model.
_FEWEST_WINDOWS = 20


@dataclass(frozen=True)
class SignalModel:
    """One signal's columns, and a model of those alone if one could be fitted."""

    columns: Indices
    model: Pipeline | None


@dataclass(frozen=True)
class FusedModel:
    """The joint model predicts a window that has every signal.

    Any other window gets the mean of its signals' single models. Filling in a whole signal would
    make the joint model sure of values that nobody measured.
    """

    joint: Pipeline
    is_classifier: bool
    signals: Sequence[SignalModel] = ()

    def run(self, X: Floats) -> tuple[NDArray[Any], Floats | None]:
        """Give each row's prediction, and its probabilities if the model has any."""
        predictions = np.ravel(self.joint.predict(X))
        estimates = probabilities(self.joint, X) if self.is_classifier else predictions[:, None]
        if estimates is None:
            return predictions, None
        totals, counts = np.zeros(estimates.shape), np.zeros((len(X), 1))
        is_partial = lacks_a_signal(X, [signal.columns for signal in self.signals])
        for signal in self.signals:
            rows = is_partial & _has_values(X, signal.columns)
            if signal.model is not None and rows.any():
                features = X[np.ix_(rows, signal.columns)]
                totals[rows] += estimates_of(signal.model, features, self.is_classifier)
                counts[rows] += 1
        estimates = np.where(counts > 0, totals / np.maximum(counts, 1), estimates)
        if not self.is_classifier:
            return estimates[:, 0], None
        return np.where(counts[:, 0] > 0, estimates.argmax(axis=1), predictions), estimates


def single_models(
    fit: Callable[[Mask, Indices], Pipeline],
    X: Floats,
    classes: NDArray[Any] | None,
    signals: Sequence[Indices],
) -> list[SignalModel]:
    """Fit each signal's columns on the rows that have values in them. `classes` are the rows'."""
    models = []
    for columns in signals:
        rows, model = _has_values(X, columns), None
        has_each_class = classes is None or set(classes[rows]) == set(classes)
        if has_each_class and rows.sum() >= _FEWEST_WINDOWS and varies(X[np.ix_(rows, columns)]):
            with suppress(ValueError):  # A user's model can need all columns, or more windows.
                model = fit(rows, columns)
        models.append(SignalModel(columns, model))
    return models


def lacks_a_signal(X: Floats, signals: Sequence[Indices]) -> Mask:
    """Mark the rows in which all columns of some signal are NaN."""
    return np.asarray(~np.all([_has_values(X, columns) for columns in signals], axis=0))


def varies(X: Floats) -> bool:
    """Tell whether any column has two values."""
    return bool((np.fmax.reduce(X) > np.fmin.reduce(X)).any())


def _has_values(X: Floats, columns: Indices) -> Mask:
    return np.asarray(~np.isnan(X[:, columns]).all(axis=1))


def used_by(pipeline: Pipeline) -> Mask:
    """Mark the columns that pass the pipeline's selection."""
    steps = pipeline.named_steps
    is_used = steps["select"].get_support() if "select" in steps else True
    return np.broadcast_to(is_used, pipeline.n_features_in_)
