"""Warnings about the input, which point at the user's call. The extension uses them too."""

import sys
import warnings


class UnitWarning(UserWarning):
    """The input is unlikely to be in the unit that the function needs."""


class ShortWindowWarning(UserWarning):
    """A window is shorter than is recommended for a value that it still gives."""


def warn(warning: Warning | None) -> None:
    """Issue a warning, if there is one, at the first call from outside painfeat."""
    if warning is None:
        return
    level = 1
    while sys._getframe(level - 1).f_globals.get("__name__", "").startswith("painfeat."):
        level += 1
    warnings.warn(warning, stacklevel=level)
