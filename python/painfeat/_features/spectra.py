"""Warns of spectral values from windows that are too short to measure them."""

from collections.abc import Mapping, Sequence

import numpy as np

from .._engine.core_constants import CORE
from .._util.types import Floats
from .._util.warnings import ShortWindowWarning


def short_window_warning(
    least_seconds: Mapping[str, float], table: Floats, names: Sequence[str], seconds: Floats | float
) -> Warning | None:
    """Give a warning if a row has a value in a column that needs more `seconds` than it has."""
    needs = {}
    for column, name in enumerate(names):
        if least := least_seconds.get(name):
            is_short = seconds < CORE.short_share * least
            if (is_short & ~np.isnan(table[..., column])).any():
                needs[name] = f"{name} needs {least:g} s"
    if not needs:
        return None
    return ShortWindowWarning(
        f"{', '.join(needs.values())} to be a measurement; from shorter windows it serves only to "
        "compare equally long ones"
    )
