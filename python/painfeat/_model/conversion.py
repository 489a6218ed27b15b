"""Adds fitted scikit-learn steps to a graph.

skl2onnx converts most. What it lacks, gets wrong or computes in single precision is built here.
"""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
from sklearn.base import is_classifier
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import SelectorMixin
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.preprocessing import QuantileTransformer
from sklearn.svm import SVC, SVR

from .._sklearn.estimators import ColumnPicker, EqualPriors
from .._util.types import Floats
from .graph import DOUBLE, LAST_AXIS, Estimate, Estimator, Graph


def best_of(step: Estimator) -> Estimator:
    """Give what a search chose, or else the step itself."""
    return getattr(step, "best_estimator_", step)


def active_steps(pipeline: Pipeline) -> Iterator[Estimator]:
    """Give the steps that do something. Those of an inner pipeline take its place."""
    for _, step in pipeline.steps:
        if isinstance(chosen := best_of(step), Pipeline):
            yield from active_steps(chosen)
        elif step not in (None, "passthrough"):
            yield chosen


def active_branches(union: FeatureUnion) -> list[tuple[str, Estimator]]:
    """Give the branches that are not dropped, each after its name."""
    return [(name, branch) for name, branch in union.transformer_list if branch != "drop"]


def transformed(graph: Graph, step: Estimator, x: str) -> str:
    """Add a step that turns features into others."""
    if isinstance(step, Pipeline):
        for part in active_steps(step):
            x = transformed(graph, part, x)
        return x
    if isinstance(step, FeatureUnion):
        weights = step.transformer_weights or {}
        branches = [
            graph("Mul", transformed(graph, branch, x), float(weights.get(name, 1)))
            for name, branch in active_branches(step)
        ]
        return graph("Concat", *branches, axis=1)
    if isinstance(step, ColumnPicker):
        by_channel = graph("Gather", x, step.places.astype(np.int64), axis=1)
        return graph("Div", graph("ReduceSum", by_channel, LAST_AXIS, keepdims=0), step.divisor)
    if isinstance(step, SelectorMixin):
        return graph("Gather", x, step.get_support(indices=True).astype(np.int64), axis=1)
    if isinstance(step, SimpleImputer):
        return _imputed(graph, step, x)
    if isinstance(step, QuantileTransformer) and step.output_distribution == "uniform":
        return _ranks(graph, x, step.quantiles_)
    return graph.converted(step, x)


def _imputed(graph: Graph, imputer: SimpleImputer, x: str) -> str:
    fills, is_missing = imputer.statistics_.astype(float), graph("IsNaN", x)
    # A column that never had a value has no fill, and is dropped.
    kept = np.flatnonzero(~np.isnan(fills))
    filled = graph("Gather", graph("Where", is_missing, fills, x), kept, axis=1)
    if not imputer.add_indicator:
        return filled
    marks = graph("Gather", is_missing, imputer.indicator_.features_, axis=1)
    return graph("Concat", filled, graph("Cast", marks, to=DOUBLE), axis=1)


def _ranks(graph: Graph, x: str, quantiles: Floats) -> str:
    """Do as `QuantileTransformer` does. skl2onnx treats ties and NaN in another way."""
    # A rank is the mean of how far the value has come through each step between two quantiles.
    past_start = graph("Sub", graph("Unsqueeze", x, np.array([1])), quantiles[:-1])
    steps = np.abs(np.diff(quantiles, axis=0))  # From 0.0 to -0.0 it would be a negative zero.
    shares = graph("Div", past_start, steps)
    shares = graph("Where", graph("IsNaN", shares), 0.5, shares)  # 0 / 0, at equal quantiles.
    ranks = graph("ReduceMean", graph("Clip", shares, 0.0, 1.0), np.array([1]), keepdims=0)
    ranks = graph("Where", graph("Less", x, quantiles[-1]), ranks, 1.0)
    ranks = graph("Where", graph("Greater", x, quantiles[0]), ranks, 0.0)
    return graph("Where", graph("IsNaN", x), x, ranks)


def estimated(graph: Graph, model: Estimator, x: str) -> Estimate:
    """Add a classifier or a regression, which can be a pipeline or a search."""
    model = best_of(model)
    if isinstance(model, Pipeline):
        return estimated(graph, model[-1], transformed(graph, model[:-1], x))
    if is_classifier(model):
        return _classifier(graph, model, x)
    if _is_svm(model):
        return Estimate(_margins(graph, model, x, model.dual_coef_.T))
    return Estimate(graph("Reshape", graph.converted(model, x), np.array([-1, 1])))


def _classifier(graph: Graph, model: Estimator, x: str) -> Estimate:
    if isinstance(model, EqualPriors):
        odds = graph("Div", estimated(graph, model.estimator_, x).values, 1.0 * model.counts_)
        return Estimate(graph("Div", odds, graph("ReduceSum", odds, LAST_AXIS)))
    has_probabilities = hasattr(model, "predict_proba")
    if _is_svm(model):
        by_margins = _one_against_one(graph, model, x)
        values = graph.converted(model, x) if has_probabilities else by_margins.values
        return Estimate(values, by_margins.votes)
    if not has_probabilities:  # Such as LinearSVC. Its margins stand in, as an SVM's do.
        margins = graph("Add", graph("MatMul", x, np.atleast_2d(model.coef_).T), model.intercept_)
        return _by_softmax(graph, margins, len(model.classes_))
    if isinstance(model, LinearDiscriminantAnalysis):
        # skl2onnx 1.20 doubles the log-odds of two classes. This has the same formula.
        fitted, model = model, LogisticRegression()
        for name in ("coef_", "intercept_", "classes_", "n_features_in_"):
            setattr(model, name, getattr(fitted, name))
    return Estimate(graph.converted(model, x))


def _by_softmax(graph: Graph, margins: str, classes: int) -> Estimate:
    if classes == 2:  # There is one margin, that of the second class.
        margins = graph("Mul", margins, np.array([0.0, 1.0]))
    return Estimate(graph("Softmax", margins), margins)


def _is_svm(model: Estimator) -> bool:
    """Tell whether it is an SVM to build here, as its weights cancel in single precision."""
    return isinstance(model, SVC | SVR) and model.kernel in ("rbf", "linear")


def _margins(graph: Graph, model: Estimator, x: str, weights: Floats) -> str:
    vectors = model.support_vectors_
    if model.kernel == "linear":
        return graph("Add", graph("MatMul", x, vectors.T @ weights), model.intercept_)
    lengths = graph("Add", graph("ReduceSumSquare", x, LAST_AXIS), (vectors**2).sum(axis=1))
    distances = graph("Sub", lengths, graph("MatMul", x, 2 * vectors.T))
    kernel = graph("Exp", graph("Mul", distances, -np.float64(model._gamma)))
    return graph("Add", graph("MatMul", kernel, weights), model.intercept_)


def _one_against_one(graph: Graph, model: Estimator, x: str) -> Estimate:
    """Give what `probabilities` makes of scikit-learn's decision function, and the votes."""
    count = len(model.classes_)
    if count == 2:
        return _by_softmax(graph, _margins(graph, model, x, model.dual_coef_.T), count)
    first, second = np.transpose(list(combinations(range(count), 2)))
    vector_classes = np.repeat(np.arange(count), model.n_support_)[:, None]
    weights = np.where(vector_classes == first, model.dual_coef_[second - 1].T, 0.0)
    weights += np.where(vector_classes == second, model.dual_coef_[first].T, 0.0)
    margins = _margins(graph, model, x, weights)
    one_hot = np.eye(count)
    wins = graph("Cast", graph("Greater", margins, 0.0), to=DOUBLE)
    signs = one_hot[first] - one_hot[second]
    votes = graph("Add", graph("MatMul", wins, signs), one_hot[second].sum(axis=0))
    sums = graph("MatMul", margins, signs)
    # As in scikit-learn, the margins break ties, and are shrunk so that they outweigh no vote.
    tie_breaker = graph("Div", sums, graph("Mul", graph("Add", graph("Abs", sums), 1.0), 3.0))
    return Estimate(graph("Softmax", graph("Add", votes, tie_breaker)), votes)
