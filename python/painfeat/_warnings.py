"""Warnings about the input, which point at the user's own call."""

import sys
import warnings


class UnitWarning(UserWarning):
    """The input is unlikely to be in the unit that the function needs."""


class ShortWindowWarning(UserWarning):
    """A window is shorter than is recommended for a value that it still gives."""


def warn(message: str, category: type[Warning]) -> None:
    """Warn at the first call from outside painfeat."""
    level = 1
    while sys._getframe(level - 1).f_globals.get("__name__", "").startswith("painfeat."):
        level += 1
    warnings.warn(message, category, stacklevel=level)


def warn_of_unit(doubt: str | None) -> None:
    """Pass on the core's doubt, if it has one."""
    if doubt is not None:
        warn(doubt, UnitWarning)
