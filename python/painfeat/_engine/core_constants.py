"""The families, defaults and limits that the Rust core declares."""

from types import SimpleNamespace

from .. import _core

FAMILIES = {family.name: family for family in _core.families()}
CORE = SimpleNamespace(**_core.constants())
