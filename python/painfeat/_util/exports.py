"""Loads a package's public names on first use, so that a function never waits for scikit-learn."""

import ast
import sys
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from types import FunctionType


def exports_of_stub(
    package: str, file: str
) -> tuple[Callable[[str], object], Callable[[], list[str]], list[str]]:
    """Give ``__getattr__``, ``__dir__`` and ``__all__`` for the imports in ``__init__.pyi``.

    Type checkers read the same stub, so each name is listed once. The lazy_loader package works
    this way too, but the array functions must run with NumPy alone.
    """
    stub = ast.parse(Path(file).with_suffix(".pyi").read_bytes())
    imports = [node for node in stub.body if isinstance(node, ast.ImportFrom)]
    import_of = {alias.name: node for node in imports for alias in node.names}
    namespace = vars(sys.modules[package])

    def attribute(name: str) -> object:
        if name not in import_of:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        statement = import_of[name]
        module = import_module("." * statement.level + (statement.module or name), package)
        value = namespace[name] = getattr(module, name) if statement.module else module
        if isinstance(value, FunctionType):
            value.__module__ = package  # A pickle then outlives any move of the function.
        return value

    return attribute, lambda: sorted({*namespace, *import_of}), sorted(import_of)
