"""Turns a fitted pipeline into one ONNX graph, which is checked to predict as it does.

skl2onnx converts the model. What it lacks, or would compute in single precision, is built here.
"""

from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.ensemble import (
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import Pipeline
from sklearn.svm import SVC, SVR
from sklearn.tree import BaseDecisionTree

from .._model.runtime import CHECKSUM, INPUT, RECIPE, UNSEALED, onnx_library, sealed, session_of
from .._util.types import Floats
from ._converter import import_skl2onnx
from ._estimators import EqualPriors
from ._fusion import FusedModel, used_by
from ._models import Estimator

#: The most that a stored model may be off. It grows with a regression's largest prediction over 1.
TOLERANCE = 1e-5

# ONNX Runtime runs these in double precision. scikit-learn's own trees work in single.
_IN_DOUBLE = (
    *(LogisticRegression, QuadraticDiscriminantAnalysis, GaussianNB, KNeighborsClassifier),
    *(LinearRegression, KNeighborsRegressor, MLPRegressor),
)
_TREES = (
    *(BaseDecisionTree, RandomForestClassifier, RandomForestRegressor),
    *(ExtraTreesClassifier, ExtraTreesRegressor),
)
_OPSETS = {"": 18, "ai.onnx.ml": 3}
_IR_VERSION = 8
_FLOAT, _INT64, _DOUBLE = 1, 7, 11  # As in onnx.TensorProto.
_LAST_AXIS = np.array([1])


class _Graph:
    """Collects nodes, whose inputs are earlier nodes' names or arrays."""

    def __init__(self) -> None:
        self.onnx = onnx_library("onnx", "train")
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def __call__(self, operator: str, *inputs: Any, name: str = "", **attributes: Any) -> str:  # noqa: ANN401
        name = name or f"{operator}{len(self.nodes)}"
        names = [source if isinstance(source, str) else self._constant(source) for source in inputs]
        self.nodes.append(self.onnx.helper.make_node(operator, names, [name], **attributes))
        return name

    def _constant(self, values: Any) -> str:  # noqa: ANN401
        name = f"constant{len(self.constants)}"
        self.constants.append(self.onnx.numpy_helper.from_array(np.asarray(values), name))
        return name

    def converted(self, model: Estimator, x: str, width: int, is_classifier: bool) -> str:
        """Add a model through skl2onnx, and give its probabilities or its estimate."""
        in_double = isinstance(model, _IN_DOUBLE)
        example = np.zeros((1, width), np.float64 if in_double else np.float32)
        options = {"zipmap": False} if is_classifier else None
        whole = import_skl2onnx().to_onnx(model, example, options=options, target_opset=_OPSETS)
        if isinstance(model, _TREES):
            self._route_missing(whole.graph, getattr(model, "estimators_", [model]))
        graph = self.onnx.compose.add_prefix_graph(whole.graph, f"model{len(self.nodes)}_")
        self("Cast", x, to=_DOUBLE if in_double else _FLOAT, name=graph.input[0].name)
        self.nodes += graph.node
        self.constants += graph.initializer
        return self("Cast", graph.output[-1].name, to=_DOUBLE)

    def _route_missing(self, graph: Any, trees: list[Estimator]) -> None:  # noqa: ANN401
        """Send NaN down the branch that each split learned, which skl2onnx 1.20 does not."""
        (ensemble,) = (node for node in graph.node if node.op_type.startswith("TreeEnsemble"))
        fields = {attribute.name: attribute.ints for attribute in ensemble.attribute}
        goes_left = [tree.tree_.missing_go_to_left.tolist() for tree in trees]
        splits = zip(fields["nodes_treeids"], fields["nodes_nodeids"], strict=True)
        fields["nodes_missing_value_tracks_true"][:] = [goes_left[tree][at] for tree, at in splits]

    def content(self, width: int, classes: int, recipe: str) -> bytes:
        """Give the bytes of the file. A regression has 0 classes."""
        helper = self.onnx.helper
        value = helper.make_tensor_value_info
        outputs = [value("prediction", _INT64 if classes else _DOUBLE, [None])]
        if classes:
            outputs.append(value("probabilities", _DOUBLE, [None, classes]))
        inputs = [value(INPUT, _DOUBLE, [None, width])]
        model = helper.make_model(
            helper.make_graph(self.nodes, "painfeat", inputs, outputs, self.constants),
            opset_imports=[helper.make_opsetid(*opset) for opset in _OPSETS.items()],
            ir_version=_IR_VERSION,
            producer_name="painfeat",
        )
        helper.set_model_props(model, {RECIPE: recipe, CHECKSUM: UNSEALED})
        return sealed(model.SerializeToString())


def as_onnx(fitted: FusedModel, X: Floats, recipe: str) -> bytes:
    """Give the file, whose input is the columns that are `used_by` it. It must agree on `X`."""
    graph, is_used = _Graph(), used_by(fitted.joint)
    estimate, votes = _estimate(graph, fitted.joint, INPUT, fitted.is_classifier)
    if any(signal.model for signal in fitted.signals):
        takes_mean, mean = _mean_of_single_models(graph, fitted)
        estimate = graph("Where", takes_mean, mean, estimate)
        votes = votes and graph("Where", takes_mean, mean, votes)
    if fitted.is_classifier:
        # Rounding lets a tie go to the first class, as it does in scikit-learn.
        votes = votes or graph("Round", graph("Div", estimate, TOLERANCE / 5))
        graph("ArgMax", votes, axis=1, keepdims=0, name="prediction")
        graph("Identity", estimate, name="probabilities")
    else:
        graph("Reshape", estimate, np.array([-1]), name="prediction")
    classes = len(fitted.joint.classes_) if fitted.is_classifier else 0
    content = graph.content(int(is_used.sum()), classes, recipe)
    _check(session_of(content), fitted, X[:: 1 + len(X) // 1000])
    return content


def _estimate(
    graph: _Graph, pipeline: Pipeline, x: str, is_classifier: bool
) -> tuple[str, str | None]:
    """Give a row of probabilities or of one number, and the votes if it is those that decide."""
    steps, is_used = pipeline.named_steps, used_by(pipeline)
    if "impute" in steps:
        x = graph("Where", graph("IsNaN", x), steps["impute"].statistics_[is_used], x)
    if "scale" in steps:
        x = graph("Div", graph("Sub", x, steps["scale"].mean_), steps["scale"].scale_)
    model, width = steps["model"], int(is_used.sum())
    model = model.best_estimator_ if isinstance(model, GridSearchCV) else model
    if is_classifier:
        return _classifier(graph, model, x, width)
    if _is_svm(model):
        return _margins(graph, model, x, model.dual_coef_.T), None
    estimate = graph.converted(model, x, width, is_classifier=False)
    return graph("Reshape", estimate, np.array([-1, 1])), None


def _mean_of_single_models(graph: _Graph, fitted: FusedModel) -> tuple[str, str]:
    """Give which rows take that mean in place of the joint model's estimate, and the mean."""
    places = np.cumsum(used_by(fitted.joint)) - 1
    has_signals, weights, terms = [], [], []
    for signal in fitted.signals:
        x = graph("Gather", INPUT, places[signal.columns].astype(np.int64), axis=1)
        has_values = graph("Cast", graph("Not", graph("IsNaN", x)), to=_DOUBLE)
        has_signals.append(graph("ReduceMax", has_values, _LAST_AXIS))
        if signal.model is not None:
            estimate, _ = _estimate(graph, signal.model, x, fitted.is_classifier)
            weights.append(has_signals[-1])
            terms.append(graph("Mul", estimate, weights[-1]))
    count = graph("Sum", *weights)
    is_partial = graph("Less", graph("Sum", *has_signals), float(len(has_signals)))
    takes_mean = graph("And", is_partial, graph("Greater", count, 0.0))
    return takes_mean, graph("Div", graph("Sum", *terms), graph("Max", count, 1.0))


def _classifier(graph: _Graph, model: Estimator, x: str, width: int) -> tuple[str, str | None]:
    """Give the probabilities, and the votes if it is those that decide."""
    if isinstance(model, EqualPriors):
        odds = graph("Div", _classifier(graph, model.estimator_, x, width)[0], 1.0 * model.counts_)
        return graph("Div", odds, graph("ReduceSum", odds, _LAST_AXIS)), None
    if _is_svm(model):
        return _one_against_one(graph, model, x)
    if isinstance(model, LinearDiscriminantAnalysis):
        # skl2onnx 1.20 doubles the log-odds of two classes. This has the same formula.
        fitted, model = model, LogisticRegression()
        for name in ("coef_", "intercept_", "classes_", "n_features_in_"):
            setattr(model, name, getattr(fitted, name))
    return graph.converted(model, x, width, is_classifier=True), None


def _is_svm(model: Estimator) -> bool:
    """Tell whether it is an SVM to build here, as its weights cancel in single precision."""
    return isinstance(model, SVC | SVR) and model.kernel in ("rbf", "linear")


def _margins(graph: _Graph, model: Estimator, x: str, weights: Floats) -> str:
    vectors = model.support_vectors_
    if model.kernel == "linear":
        return graph("Add", graph("MatMul", x, vectors.T @ weights), model.intercept_)
    lengths = graph("Add", graph("ReduceSumSquare", x, _LAST_AXIS), (vectors**2).sum(axis=1))
    distances = graph("Sub", lengths, graph("MatMul", x, 2 * vectors.T))
    kernel = graph("Exp", graph("Mul", distances, -np.float64(model._gamma)))
    return graph("Add", graph("MatMul", kernel, weights), model.intercept_)


def _one_against_one(graph: _Graph, model: Estimator, x: str) -> tuple[str, str]:
    """Give what `probabilities` makes of scikit-learn's decision function, and the votes."""
    count = len(model.classes_)
    if count == 2:
        margins = graph("Mul", _margins(graph, model, x, model.dual_coef_.T), np.array([0.0, 1.0]))
        return graph("Softmax", margins), margins
    first, second = np.transpose(list(combinations(range(count), 2)))
    vector_classes = np.repeat(np.arange(count), model.n_support_)[:, None]
    weights = (vector_classes == first) * model.dual_coef_[second - 1].T
    weights += (vector_classes == second) * model.dual_coef_[first].T
    margins = _margins(graph, model, x, weights)
    one_hot = np.eye(count)
    wins = graph("Cast", graph("Greater", margins, 0.0), to=_DOUBLE)
    signs = one_hot[first] - one_hot[second]
    votes = graph("Add", graph("MatMul", wins, signs), one_hot[second].sum(axis=0))
    sums = graph("MatMul", margins, signs)
    # As in scikit-learn, the margins break ties, and are shrunk so that they outweigh no vote.
    tie_breaker = graph("Div", sums, graph("Mul", graph("Add", graph("Abs", sums), 1.0), 3.0))
    return graph("Softmax", graph("Add", votes, tie_breaker)), votes


def _check(session: Any, fitted: FusedModel, X: Floats) -> None:  # noqa: ANN401
    """Compare on some rows, and on the same ones without each signal."""
    is_of_signal = (np.isin(range(X.shape[1]), signal.columns) for signal in fitted.signals)
    X = np.concatenate([X, *(np.where(is_lost, np.nan, X) for is_lost in is_of_signal)])
    inputs = {INPUT: np.ascontiguousarray(X[:, used_by(fitted.joint)])}
    stored: NDArray[Any] = session.run(None, inputs)[-1]
    predictions, expected = fitted.run(X)
    expected = predictions if expected is None else expected
    if not (error := np.abs(stored - expected).max()) <= TOLERANCE * max(1, np.abs(expected).max()):
        raise ValueError(f"in ONNX its predictions would be off by up to {error:.2g}")
