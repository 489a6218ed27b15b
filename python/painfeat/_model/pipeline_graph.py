"""The graph of a user's pipeline, checked step by step so that a step at fault can be named."""

import numpy as np
from sklearn.base import is_classifier
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.utils import get_tags

from .._sklearn.estimators import estimates_of
from .._util.types import Floats
from .conversion import active_branches, active_steps, estimated, transformed
from .graph import LAST_AXIS, Estimate, Estimator, Graph, require_agreement
from .runtime import INPUT

_RANDOM_ROWS = 64


def refusal(step: Estimator, cause: object) -> ValueError:
    """Give the error for a step that cannot be converted."""
    return ValueError(f"the step {step!r} cannot be stored: {cause}")


def checked_graph(pipeline: Pipeline, X: Floats, recipe: str) -> bytes:
    """Give the file of a pipeline that takes rows of features such as `X`."""
    model = pipeline[-1]
    if not hasattr(model, "predict"):
        raise refusal(model, "the last one must be a classifier or a regression")
    _check_step(model, _checked_transform(pipeline[:-1], X), is_last=True)
    if np.size(pipeline.predict(X[:1])) > 1:
        raise refusal(model, "it predicts several targets, and a model has one")
    graph = Graph()
    features = transformed(graph, pipeline[:-1], INPUT)
    estimate = estimated(graph, model, features)
    if not get_tags(model).input_tags.allow_nan:
        # Where scikit-learn would refuse a NaN, some operators would make up an answer.
        nan_or_zero = graph("ReduceSum", graph("Mul", features, 0.0), LAST_AXIS)
        estimate = estimate._replace(values=graph("Add", estimate.values, nan_or_zero))
    classes = len(model.classes_) if is_classifier(model) else 0
    content = graph.finished(estimate, X.shape[1], classes, recipe)
    require_agreement(content, X, estimates_of(pipeline, X, is_classifier(model)))
    return content


def _checked_transform(step: Estimator, X: Floats) -> Floats:
    if isinstance(step, Pipeline):
        for part in active_steps(step):
            X = _checked_transform(part, X)
        return X
    if isinstance(step, FeatureUnion):
        for _, branch in active_branches(step):
            _checked_transform(branch, X)
    else:
        _check_step(step, X, is_last=False)
    return np.asarray(step.transform(X))


def _check_step(step: Estimator, X: Floats, *, is_last: bool) -> None:
    """Compare on `X`, and on random rows, as `X` can lie where a model is sure of one class."""
    rng = np.random.default_rng(0)
    rows = rng.random((_RANDOM_ROWS, X.shape[1]))
    if get_tags(step).input_tags.allow_nan:
        rows[rng.random(rows.shape) < 0.1] = np.nan
    rows, graph = np.vstack([X, rows]), Graph()
    try:
        if is_last:
            estimate = estimated(graph, step, INPUT)
            expected = estimates_of(step, rows, is_classifier(step))
        else:
            estimate, expected = Estimate(transformed(graph, step, INPUT)), step.transform(rows)
        content = graph.finished(estimate, X.shape[1], classes=0, recipe="")
        require_agreement(content, rows, np.asarray(expected, float))
    except ImportError:
        raise
    except Exception as error:  # The converters' errors share no other base.
        is_off = str(error).startswith("in ONNX")
        raise refusal(step, error if is_off else "there is no conversion of it to ONNX") from error
