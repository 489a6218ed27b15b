"""What a user can tell a reader about a file."""

import codecs
import re
from collections.abc import Mapping
from dataclasses import dataclass, fields
from datetime import timedelta, timezone, tzinfo
from typing import Any, Literal, Self
from zoneinfo import ZoneInfo

from .._signal.names import resolve, resolve_all
from .._util.arg_names import arg_name
from .._util.parameters import one_of, positive

TimeUnit = Literal["s", "ms", "us", "ns", "min", "h"]
#: The seconds in each unit of a time column.
TIME_UNITS = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9, "min": 60.0, "h": 3600.0}
#: What can name a recording's subject: its name, the code in its name, or its folder.

_UTC_OFFSET = re.compile(r"(?:UTC|GMT)?(?:([-+])(\d\d?)(?::?(\d\d))?)?", re.I)


def names_intervals(signal: str) -> bool:
    """Tell a signal's name that stands for the intervals between beats."""
    return signal.upper() in ("IBI", "RR")


@dataclass(frozen=True)
class ReadOptions:
    """The keywords of `read`, which documents them."""

    signals: tuple[str, ...] | None = None
    fs: float | None = None
    time: str | None = None
    time_unit: str | None = None
    decimal: Literal[".", ","] | None = None
    empty_rows: Literal["skip", "gap"] | None = None
    encoding: str | None = None
    unit: str | None = None
    events_from: str | None = None
    sheet: str | None = None
    #: The time zone of the labels' clock times, or of a recording's local clock.
    timezone: str | None = None

    def __post_init__(self) -> None:
        if self.fs is not None:
            object.__setattr__(self, "fs", positive("fs", self.fs))
        choices = {"time_unit": tuple(TIME_UNITS), "decimal": ".,", "empty_rows": ("skip", "gap")}
        for name, allowed in choices.items():
            if getattr(self, name) is not None:
                one_of(name, getattr(self, name), tuple(allowed))
        for name in ("time", "encoding", "unit", "events_from", "sheet", "timezone"):
            value = getattr(self, name)
            if not isinstance(value, str | None):
                raise TypeError(f"{name} must be text, got {value!r}")
        try:
            codecs.lookup(self.encoding or "utf-8")
        except LookupError as error:
            raise ValueError(str(error)) from None
        self.zone()

    @classmethod
    def among(cls, arguments: Mapping[str, Any]) -> Self:
        """Pick the options for reading from a command's arguments."""
        return cls(**{field.name: arguments[field.name] for field in fields(cls)})

    def zone(self) -> tzinfo | None:
        """Give the time zone, which is a name such as ``Europe/Berlin`` or an offset."""
        if self.timezone is None:
            return None
        try:
            if match := _UTC_OFFSET.fullmatch(self.timezone):
                sign, hours, minutes = match.groups("0")
                offset = timedelta(hours=int(hours), minutes=int(minutes))
                return timezone(-offset if sign == "-" else offset)
            return ZoneInfo(self.timezone)
        except (KeyError, ValueError, OSError):
            raise ValueError(
                f"timezone must be like Europe/Berlin or +01:00, got {self.timezone!r}"
            ) from None

    @property
    def asks_for_intervals(self) -> bool:
        """Whether the one signal that is asked for is the intervals between beats."""
        signals = self.signals or ()
        return len(signals) == 1 and names_intervals(signals[0])

    def wanted(self, units: Mapping[str, str]) -> list[str]:
        """Give the channels to read, of those that a file offers: the signals, and the events'."""
        names = list(units) if self.signals is None else resolve_all(self.signals, units)
        trigger = [resolve(self.events_from, units)] if self.events_from else []
        return list(dict.fromkeys(names + trigger))

    def rate(self) -> float:
        """Give the user's rate, for a file that states none."""
        if self.fs is None:
            raise ValueError(
                f"it has no sampling rate and no known time column: give {arg_name('fs')}, or set "
                f"{arg_name('time')} to its name"
            )
        return self.fs
