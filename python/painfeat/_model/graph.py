"""An ONNX graph that is built node by node, and written as a model's file."""

from contextlib import suppress
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from sklearn.base import is_classifier
from sklearn.ensemble import (
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.tree import BaseDecisionTree

from .._core import sealed
from .._engine.core_constants import CORE
from .._util.types import Floats
from .converter import import_skl2onnx
from .runtime import INPUT, onnx_library, session_of

Estimator: TypeAlias = Any

#: The most that a stored model may be off. It grows with a regression's largest prediction over 1.
TOLERANCE = 1e-5

_TREES = (
    *(BaseDecisionTree, RandomForestClassifier, RandomForestRegressor),
    *(ExtraTreesClassifier, ExtraTreesRegressor),
)
_OPSETS = {"": 18, "ai.onnx.ml": 3}
_IR_VERSION = 8
_FLOAT, _INT64, DOUBLE = 1, 7, 11  # As in onnx.TensorProto.
LAST_AXIS = np.array([1])


class Estimate(NamedTuple):
    """The nodes in which a model ends."""

    #: A row of probabilities, or of one number.
    values: str
    #: If it is those that decide between the classes.
    votes: str | None = None


class Graph:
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
        array = np.asarray(values)
        if array.dtype.kind == "i":  # Axes and shapes need 64 bits, and NumPy 1 gives Windows 32.
            array = array.astype(np.int64)
        self.constants.append(self.onnx.numpy_helper.from_array(array, name))
        return name

    def converted(self, step: Estimator, x: str) -> str:
        """Add a step through skl2onnx, and give its features, probabilities or estimate."""
        whole, precision = _by_skl2onnx(step, np.float32), _FLOAT
        if isinstance(step, _TREES):
            self._route_missing(whole.graph, getattr(step, "estimators_", [step]))
        if isinstance(step, HistGradientBoostingClassifier | HistGradientBoostingRegressor):
            self._split_in_double(whole.graph, step)
            precision = DOUBLE
        # scikit-learn's other trees work in single precision. Not every operator has double.
        if not any(node.op_type.startswith("TreeEnsemble") for node in whole.graph.node):
            with suppress(Exception):
                in_double = _by_skl2onnx(step, np.float64)
                session_of(in_double.SerializeToString())
                whole, precision = in_double, DOUBLE
        graph = self.onnx.compose.add_prefix_graph(whole.graph, f"model{len(self.nodes)}_")
        self("Cast", x, to=precision, name=graph.input[0].name)
        self.nodes += graph.node
        self.constants += graph.initializer
        return self("Cast", graph.output[-1].name, to=DOUBLE)

    def _route_missing(self, graph: Any, trees: list[Estimator]) -> None:  # noqa: ANN401
        """Send NaN down the branch that each split learned, which skl2onnx 1.20 does not."""
        ensemble = _ensemble_in(graph)
        goes_left = [tree.tree_.missing_go_to_left.tolist() for tree in trees]
        ensemble["nodes_missing_value_tracks_true"].ints[:] = _by_node(ensemble, goes_left)

    def _split_in_double(self, graph: Any, model: Estimator) -> None:  # noqa: ANN401
        """Keep the thresholds exact, as a count can lie within rounding of one."""
        ensemble = _ensemble_in(graph)
        thresholds = [tree.nodes["num_threshold"] for trees in model._predictors for tree in trees]
        exact = self.onnx.numpy_helper.from_array(np.array(_by_node(ensemble, thresholds)))
        attribute = self.onnx.helper.make_attribute("nodes_values_as_tensor", exact)
        ensemble["nodes_values"].CopyFrom(attribute)

    def finished(self, estimate: Estimate, width: int, classes: int, recipe: str) -> bytes:
        """Give the bytes of a model's file. A regression has 0 classes."""
        value = self.onnx.helper.make_tensor_value_info
        outputs = [value("prediction", _INT64 if classes else DOUBLE, [None])]
        if classes:
            # Rounding lets a tie go to the first class, as it does in scikit-learn.
            votes = estimate.votes or self("Round", self("Div", estimate.values, TOLERANCE / 5))
            self("ArgMax", votes, axis=1, keepdims=0, name="prediction")
            self("Identity", estimate.values, name="probabilities")
            outputs.append(value("probabilities", DOUBLE, [None, classes]))
        else:
            self("Reshape", estimate.values, np.array([-1]), name="prediction")
        helper, inputs = self.onnx.helper, [value(INPUT, DOUBLE, [None, width])]
        model = helper.make_model(
            helper.make_graph(self.nodes, "painfeat", inputs, outputs, self.constants),
            opset_imports=[helper.make_opsetid(*opset) for opset in _OPSETS.items()],
            ir_version=_IR_VERSION,
            producer_name="painfeat",
        )
        helper.set_model_props(model, {CORE.recipe_key: recipe, CORE.checksum_key: CORE.unsealed})
        return sealed(model.SerializeToString())


def _ensemble_in(graph: Any) -> dict[str, Any]:  # noqa: ANN401
    """Give the attributes of the operator that holds a model's trees."""
    (ensemble,) = (node for node in graph.node if node.op_type.startswith("TreeEnsemble"))
    return {attribute.name: attribute for attribute in ensemble.attribute}


def _by_node(ensemble: dict[str, Any], by_tree: list[Any]) -> list[Any]:
    """Put a value for each tree's nodes in the order that the operator has them."""
    nodes = zip(ensemble["nodes_treeids"].ints, ensemble["nodes_nodeids"].ints, strict=True)
    return [by_tree[tree][node] for tree, node in nodes]


def _by_skl2onnx(step: Estimator, dtype: type) -> Any:  # noqa: ANN401
    example = np.zeros((1, step.n_features_in_), dtype)
    options = {"zipmap": False} if is_classifier(step) else None
    return import_skl2onnx().to_onnx(step, example, options=options, target_opset=_OPSETS)


def require_agreement(content: bytes, X: Floats, expected: Floats) -> None:
    """Refuse a file whose last output for some rows is not what scikit-learn gives."""
    stored = session_of(content).run(None, {INPUT: np.ascontiguousarray(X)})[-1].ravel()
    # A step that passes NaN on must do so in the same places.
    errors = np.where(np.isnan(stored) & np.isnan(expected.ravel()), 0, stored - expected.ravel())
    if not (error := np.abs(errors).max()) <= TOLERANCE * max(1, np.nanmax(np.abs(expected))):
        raise ValueError(f"in ONNX its predictions would be off by up to {error:.2g}")
