"""Imports skl2onnx, also beside a scikit-learn that is newer than it."""

from importlib.metadata import version
from typing import Any

from sklearn import linear_model

from .runtime import onnx_library

# scikit-learn 1.10 removed these, and skl2onnx 1.20 imports them for its table of converters.
_REMOVED_MODELS = ("PassiveAggressiveClassifier", "PassiveAggressiveRegressor")


def import_skl2onnx() -> Any:  # noqa: ANN401
    """Import skl2onnx, while empty classes stand in for the models that scikit-learn removed."""
    absent = [name for name in _REMOVED_MODELS if not hasattr(linear_model, name)]
    for name in absent:
        setattr(linear_model, name, type(name, (), {}))
    try:
        return onnx_library("skl2onnx", "train")
    except ImportError as error:
        cause = error.__cause__ or error
        if not str(getattr(cause, "name", "")).startswith("sklearn"):
            raise
        raise ImportError(
            f"skl2onnx {version('skl2onnx')} does not work with scikit-learn "
            f"{version('scikit-learn')} ({cause}): run pip install --upgrade skl2onnx, "
            "or install an older scikit-learn"
        ) from error
    finally:
        for name in absent:
            vars(linear_model).pop(name, None)
