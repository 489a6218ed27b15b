"""How long a window must be for the spectrum of its beat intervals to mean something."""

from collections.abc import Sequence

import numpy as np

from .._util.parameters import flag
from .._util.types import Floats
from .._util.warnings import ShortWindowWarning, warn

_RECOMMENDED_SECONDS = {"hf": 60, "lf": 120, "lf_hf": 300}


def short_spectra(
    table: Floats, names: Sequence[str], seconds: Floats | float, strict: bool
) -> Warning | None:
    """With `strict`, blank the spectral values of rows that are too short. Else give a warning."""
    needs = []
    for column, name in enumerate(names):
        if name in _RECOMMENDED_SECONDS:
            values, is_short = table[..., column], seconds < 0.999 * _RECOMMENDED_SECONDS[name]
            if strict:
                np.copyto(values, np.nan, where=is_short)
            elif (is_short & ~np.isnan(values)).any():
                needs.append(f"{name} needs {_RECOMMENDED_SECONDS[name]} s")
    if not needs:
        return None
    return ShortWindowWarning(
        f"{', '.join(needs)} to be a measurement; from shorter windows it serves only to "
        "compare equally long ones"
    )


def warn_of_short_spectra(
    table: Floats, names: Sequence[str], seconds: Floats | float, strict: bool
) -> None:
    """Do as `short_spectra`, and issue its warning."""
    warn(short_spectra(table, names, seconds, flag("strict", strict)))
