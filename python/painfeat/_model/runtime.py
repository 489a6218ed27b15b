"""Opens a model's ONNX file, and runs it."""

import hashlib
import json
import math
import os
from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np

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
