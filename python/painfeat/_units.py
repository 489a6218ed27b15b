"""The warning about input in a wrong unit."""

import sys
import warnings


class UnitWarning(UserWarning):
    """The input is unlikely to be in the unit that the function needs."""


def warn_of_unit(doubt: str | None) -> None:
    """Pass on the core's doubt, if it has one, as a warning at the user's own call."""
    if doubt is None:
        return
    level = 1
    while sys._getframe(level - 1).f_globals.get("__name__", "").startswith("painfeat._"):
        level += 1
    warnings.warn(doubt, UnitWarning, stacklevel=level)
