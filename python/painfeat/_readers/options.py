"""What a user can tell a reader about a file."""

import codecs
from dataclasses import dataclass
from typing import Literal

from .._util.parameters import one_of, positive
from .._util.spelling import spelled

TimeUnit = Literal["s", "ms", "us", "ns", "min", "h"]
#: The seconds in each unit of a time column.
TIME_UNITS = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9, "min": 60.0, "h": 3600.0}


@dataclass(frozen=True)
class ReadOptions:
    """The keywords of `read`, which documents them."""

    signals: tuple[str, ...] | None = None
    fs: float | None = None
    time: str | None = None
    time_unit: str | None = None
    decimal: Literal[".", ","] | None = None
    empty_rows: Literal["skip", "gap"] | None = None
    encoding: str = "utf-8-sig"

    def __post_init__(self) -> None:
        if self.fs is not None:
            object.__setattr__(self, "fs", positive("fs", self.fs))
        choices = {"time_unit": tuple(TIME_UNITS), "decimal": ".,", "empty_rows": ("skip", "gap")}
        for name, allowed in choices.items():
            if getattr(self, name) is not None:
                one_of(name, getattr(self, name), tuple(allowed))
        try:
            codecs.lookup(self.encoding)
        except LookupError as error:
            raise ValueError(str(error)) from None

    def rate(self) -> float:
        """Give the user's rate, for a file that states none."""
        if self.fs is None:
            raise ValueError(
                f"it has no sampling rate and no known time column: give {spelled('fs')}, or set "
                f"{spelled('time')} to its name"
            )
        return self.fs
