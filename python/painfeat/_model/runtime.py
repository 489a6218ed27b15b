"""Opens a model's ONNX file, and runs it."""

import hashlib
import json
import os
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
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


def _recipe_in(content: bytes) -> ModelRecipe:
    """Read the recipe without the graph, as ONNX Runtime may not load another's or a newer one."""
    if (metadata := _core.onnx_metadata(content)) is None:
        raise ValueError("it is damaged, or is no ONNX model")
    texts = dict(metadata)
    if RECIPE not in texts:
        raise ValueError("it is an ONNX model, but another program's: it has no recipe of painfeat")
    try:
        stored = json.loads(texts[RECIPE])
        is_newer = stored["format"] > MODEL_FORMAT
    except (ValueError, TypeError, KeyError):
        raise ValueError("it is damaged: its recipe cannot be read") from None
    if is_newer:
        raise ValueError(
            f"it has model format {stored['format']}, and this painfeat reads up to "
            f"{MODEL_FORMAT}: upgrade painfeat"
        )
    checksum = texts.get(CHECKSUM, UNSEALED).encode()
    if sealed(content.replace(checksum, UNSEALED.encode())) != content:
        raise ValueError("it is damaged, or was changed after painfeat wrote it")
    try:
        return ModelRecipe.parsed(stored)
    except (ValueError, TypeError, KeyError) as error:
        cause = str(error).rpartition("keyword argument ")[2]
        raise ValueError(
            f"painfeat {stored.get('painfeat')} wrote it, and its recipe has something that this "
            f"one does not know ({cause}): upgrade painfeat"
        ) from None


class Runtime:
    """A model's file, checked and ready."""

    def __init__(self, content: bytes) -> None:
        self.content, self.recipe = content, _recipe_in(content)
        try:
            self._session = session_of(content)
        except ImportError:
            raise
        except Exception as error:  # ONNX Runtime's errors share no other base.
            raise ValueError(
                f"this ONNX Runtime cannot run its graph: upgrade onnxruntime ({error})"
            ) from None
        if self.recipe.revision > REVISION:
            raise ValueError("a later painfeat changed the values of its columns: upgrade painfeat")
        classes = self.recipe.classes
        self._classes = None if classes is None else np.array(classes, object)

    def run(self, X: Floats) -> list[NDArray[Any]]:
        """Give the recipe's outputs. A row that tells nothing of its window has None or NaN."""
        recipe, has_values = self.recipe, ~np.isnan(X)
        predictions = np.full(len(X), None if recipe.classes else np.nan)
        probabilities = np.full((len(X), len(recipe.classes or ())), np.nan)
        usable = np.flatnonzero(has_values[:, recipe.is_of_window].any(axis=1))
        for first in range(0, len(usable), _ROWS_AT_ONCE):
            rows = usable[first : first + _ROWS_AT_ONCE]
            results = self._session.run(None, {INPUT: X[rows]})
            if self._classes is None:
                predictions[rows] = results[0]
            else:
                predictions[rows], probabilities[rows] = self._classes[results[0]], results[1]
        predictions[np.isnan(probabilities).any(axis=1)] = None  # A pipeline without an imputer.
        if not recipe.fallback:
            return [predictions, *probabilities.T]
        titles = [signal.title for signal in recipe.signals]
        is_used = np.logical_or.reduceat(has_values, np.cumsum([0, *recipe.widths[:-1]]), axis=1)
        used = ["+".join(compress(titles, row)) or None for row in is_used.tolist()]
        return [predictions, *probabilities.T, np.array(used, object)]
