"""Opens a model's ONNX file, and runs it."""

import json
import math
import os
from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np

from .. import _core
from .._util.extras import require
from .._util.types import Floats
from .recipe import ModelRecipe

#: The graph's input.
INPUT = "features"
# The nearest neighbours hold a distance for each row and training window.
_ROWS_AT_ONCE = 256


def onnx_library(name: str, extra: str) -> Any:  # noqa: ANN401
    """Import one. Unless told not to, ONNX Runtime would send reports to its makers."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    return require(name, extra)


def session_of(content: bytes) -> Any:  # noqa: ANN401
    """Make a graph ready for one thread. Given as bytes, it can name no other file."""
    runtime = onnx_library("onnxruntime", "predict")
    options = runtime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    return runtime.InferenceSession(content, options, ["CPUExecutionProvider"])


class Runtime:
    """A model's file, checked and ready."""

    def __init__(self, content: bytes) -> None:
        # This comes first, as ONNX Runtime may not load another program's graph or a newer one.
        text, self.retraining_note = _core.open_model(content)
        self.content, self.recipe = content, ModelRecipe.parsed(json.loads(text))
        try:
            self._session = session_of(content)
        except ImportError:
            raise
        except Exception as error:  # ONNX Runtime's errors share no other base.
            raise ValueError(
                f"this ONNX Runtime cannot run its graph: upgrade onnxruntime ({error})"
            ) from None
        types = self.recipe.outputs.values()
        self._blank = tuple(np.nan if kind is float else None for kind in types)

    def run(self, X: Floats) -> list[tuple[Any, ...]]:
        """Give each row's outputs. One that tells nothing of its window has None and NaN."""
        outputs: list[tuple[Any, ...]] = []
        for first in range(0, len(X), _ROWS_AT_ONCE):
            rows = X[first : first + _ROWS_AT_ONCE]
            results = [result.tolist() for result in self._session.run(None, {INPUT: rows})]
            outputs += map(self._outputs, np.isnan(rows).tolist(), *results)
        return outputs

    def _outputs(
        self, is_nan: list[bool], prediction: float, probabilities: Sequence[float] = ()
    ) -> tuple[Any, ...]:
        """Work on plain lists, as NumPy's overhead would triple the time of a stream's one row."""
        recipe = self.recipe
        # A pipeline without an imputer gives NaN.
        if all(compress(is_nan, recipe.is_of_window)) or math.isnan(sum(probabilities)):
            return self._blank
        outputs = recipe.classes[int(prediction)] if recipe.classes else prediction, *probabilities
        if not recipe.fallback:
            return outputs
        used = (title for title, columns in recipe.places.items() if not all(is_nan[columns]))
        return *outputs, "+".join(used)
