"""Imports Keras on the back end that the user has chosen, or else on JAX."""

import json
import os
import sys
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from .._util.extras import require


@cache
def load_keras() -> Any:  # noqa: ANN401
    """Give the module."""
    if "keras" in sys.modules or os.environ.get("KERAS_BACKEND") or _is_configured():
        return require("keras", "learned")
    os.environ["KERAS_BACKEND"] = "jax"
    try:
        return require("keras", "learned")
    finally:
        del os.environ["KERAS_BACKEND"]


def _is_configured() -> bool:
    """Keras writes this file by itself, naming TensorFlow, so only an installed one is a choice."""
    settings = Path(os.environ.get("KERAS_HOME", "~/.keras"), "keras.json").expanduser()
    try:
        return find_spec(json.loads(settings.read_bytes())["backend"]) is not None
    except (OSError, ValueError, KeyError):
        return False
