"""Turns a trained model into one ONNX graph, which is checked to predict as it does."""

import numpy as np

from .._model.conversion import estimated
from .._model.graph import DOUBLE, LAST_AXIS, Estimate, Graph, require_agreement
from .._model.runtime import INPUT
from .._util.types import Floats
from ._fusion import FusedModel, used_by


def as_onnx(fitted: FusedModel, X: Floats, recipe: str) -> bytes:
    """Give the file, whose input is the columns that are `used_by` it. It must agree on `X`."""
    graph, is_used = Graph(), used_by(fitted.joint)
    # Any other column stands in for one that the selection is going to drop.
    all_columns = graph("Gather", INPUT, np.cumsum(is_used) - 1, axis=1)
    estimate = estimated(graph, fitted.joint, all_columns)
    if any(signal.model for signal in fitted.signals):
        takes_mean, mean = _mean_of_single_models(graph, fitted, all_columns)
        votes = estimate.votes and graph("Where", takes_mean, mean, estimate.votes)
        estimate = Estimate(graph("Where", takes_mean, mean, estimate.values), votes)
    classes = len(fitted.joint.classes_) if fitted.is_classifier else 0
    content = graph.finished(estimate, int(is_used.sum()), classes, recipe)
    _check(content, fitted, X[:: 1 + len(X) // 1000])
    return content


def _mean_of_single_models(graph: Graph, fitted: FusedModel, all_columns: str) -> tuple[str, str]:
    """Give which rows take that mean in place of the joint model's estimate, and the mean."""
    has_signals, weights, terms = [], [], []
    for signal in fitted.signals:
        x = graph("Gather", all_columns, signal.columns, axis=1)
        has_values = graph("Cast", graph("Not", graph("IsNaN", x)), to=DOUBLE)
        has_signals.append(graph("ReduceMax", has_values, LAST_AXIS))
        if signal.model is not None:
            estimate = estimated(graph, signal.model, x).values
            weights.append(has_signals[-1])
            terms.append(graph("Mul", estimate, weights[-1]))
    count = graph("Sum", *weights)
    is_partial = graph("Less", graph("Sum", *has_signals), float(len(has_signals)))
    takes_mean = graph("And", is_partial, graph("Greater", count, 0.0))
    return takes_mean, graph("Div", graph("Sum", *terms), graph("Max", count, 1.0))


def _check(content: bytes, fitted: FusedModel, X: Floats) -> None:
    """Compare on some rows, and on the same ones without each signal."""
    is_of_signal = (np.isin(range(X.shape[1]), signal.columns) for signal in fitted.signals)
    X = np.concatenate([X, *(np.where(is_lost, np.nan, X) for is_lost in is_of_signal)])
    predictions, probabilities = fitted.run(X)
    expected = predictions if probabilities is None else probabilities
    require_agreement(content, X[:, used_by(fitted.joint)], expected)
