"""Keeps values that depend on the sampling rate from being mixed in one column."""

import shlex

from .._engine.metadata import RATE_TOLERANCE
from .._features.sets import SETS
from .._util.spelling import AS_OPTIONS
from .sources import SourceResult


class RateGuard:
    """Remembers the rate at which each signal was first measured."""

    def __init__(self) -> None:
        self._first: dict[str, tuple[float, str]] = {}

    def check(self, result: SourceResult) -> None:
        """Refuse a file whose rate would change what a set's columns mean."""
        for name, _, fs, *_ in sorted(result.samplings, key=str) if result.columns else ():
            first, source = self._first.setdefault(name, (fs, result.source))
            if abs(fs / first - 1) <= RATE_TOLERANCE:
                continue
            for part, columns in result.columns.items():
                if columns and part.signal == name and SETS[part.name].depends_on_rate:
                    raise ValueError(
                        f"{source} has {name or 'its signal'} at {first:g} Hz and {result.source} "
                        f"at {fs:g} Hz, but the values of {part.name} depend on the rate: give "
                        f"{_advice(name, min(first, fs))}"
                    )


def _advice(signal: str, fs: float) -> str:
    if AS_OPTIONS.get():
        return "--resample " + shlex.quote(f"{signal}={fs:g}" if signal else f"{fs:g}")
    return f"resample={{{signal!r}: {fs:g}}}" if signal else f"resample={fs:g}"
