"""The families, defaults and limits that the Rust core declares."""

from types import SimpleNamespace

from .. import _core

CORE = SimpleNamespace(**_core.constants())
FAMILIES = {name: _core.SetFacts(name, False) for name in CORE.families}
