"""Opens a model's ONNX file, and runs it."""

import hashlib
import json
import os
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._features.revisions import REVISION
from .._util.extras import require
from .._util.types import Floats
from .recipe import MODEL_FORMAT, ModelRecipe

#: The graph's input, and the keys of the file's metadata.
INPUT, RECIPE, CHECKSUM = "features", "painfeat", "painfeat_sha256"
#: What stands in for the checksum while it is computed.
UNSEALED = "0" * 64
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


def sealed(content: bytes) -> bytes:
    """Put the checksum in its place. ONNX has none, and a changed weight would go unnoticed."""
    start, _, end = content.rpartition(UNSEALED.encode())
    return start + hashlib.sha256(content).hexdigest().encode() + end


class Runtime:
    """A model's file, checked and ready."""

    def __init__(self, content: bytes) -> None:
        try:
            self._session = session_of(content)
            metadata = self._session.get_modelmeta().custom_metadata_map
            stored = json.loads(metadata.get(RECIPE, "{}"))
            is_newer = stored.get("format", 0) > MODEL_FORMAT
        except ImportError:
            raise
        except Exception:  # ONNX Runtime's errors share no other base.
            raise ValueError("it is damaged, or is no ONNX model") from None
        if not stored:
            raise ValueError("it is an ONNX model, but not one that painfeat train wrote")
        if is_newer:
            raise ValueError(
                f"it has model format {stored['format']}, and this painfeat reads up to "
                f"{MODEL_FORMAT}: upgrade painfeat"
            )
        checksum = metadata.get(CHECKSUM, UNSEALED).encode()
        if sealed(content.replace(checksum, UNSEALED.encode())) != content:
            raise ValueError("it is damaged, or was changed after painfeat wrote it")
        self.content, self.recipe = content, ModelRecipe.parsed(stored)
        if self.recipe.revision > REVISION:
            raise ValueError("a later painfeat changed the values of its columns: upgrade painfeat")
        classes = self.recipe.classes
        self._classes = None if classes is None else np.array(classes, object)

    def run(self, X: Floats) -> list[NDArray[Any]]:
        """Give the recipe's outputs. A row that is all NaN has None or NaN in each."""
        recipe, has_values = self.recipe, ~np.isnan(X)
        predictions = np.full(len(X), None if recipe.classes else np.nan)
        probabilities = np.full((len(X), len(recipe.classes or ())), np.nan)
        usable = np.flatnonzero(has_values.any(axis=1))
        for first in range(0, len(usable), _ROWS_AT_ONCE):
            rows = usable[first : first + _ROWS_AT_ONCE]
            results = self._session.run(None, {INPUT: X[rows]})
            if self._classes is None:
                predictions[rows] = results[0]
            else:
                predictions[rows], probabilities[rows] = self._classes[results[0]], results[1]
        if not recipe.fallback:
            return [predictions, *probabilities.T]
        titles = [signal.title for signal in recipe.signals]
        is_used = np.logical_or.reduceat(has_values, np.cumsum([0, *recipe.widths[:-1]]), axis=1)
        used = ["+".join(compress(titles, row)) or None for row in is_used.tolist()]
        return [predictions, *probabilities.T, np.array(used, object)]
