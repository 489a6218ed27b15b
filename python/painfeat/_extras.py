"""Imports that wait until they are needed."""

import sys
from collections.abc import Callable, Mapping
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


def load_on_first_use(
    package: str, homes: Mapping[str, str | None]
) -> tuple[Callable[[str], object], Callable[[], list[str]]]:
    """Give a package's ``__getattr__`` and ``__dir__``. A name without a home is a module."""

    def attribute(name: str) -> object:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        module = import_module(homes[name] or f".{name}", package)
        return getattr(module, name) if homes[name] else module

    return attribute, lambda: sorted({*vars(sys.modules[package]), *homes})
