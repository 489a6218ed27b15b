"""The libraries that only an extra installs."""

from importlib import import_module
from typing import Any


def require(module: str, extra: str) -> Any:  # noqa: ANN401
    """Import a module, or say how to install it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise ImportError(
            f'this needs {module}: in your clone of painfeat, run pip install ".[{extra}]"'
        ) from error
