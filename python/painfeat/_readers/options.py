"""What a user can tell a reader about a file."""

import codecs
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from datetime import timedelta, timezone, tzinfo
from typing import Any, Literal, Self
from zoneinfo import ZoneInfo

from .. import _core
from .._util.parameters import one_of, positive

TimeUnit = Literal["s", "ms", "us", "ns", "min", "h"]

_UTC_OFFSET = re.compile(r"(?:UTC|GMT)?(?:([-+])(\d\d?)(?::?(\d\d))?)?", re.I)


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
    #: Pairs of a column's name and its role. A mapping is taken too.
    columns: Any = None

    def __post_init__(self) -> None:
        if self.columns is not None:
            object.__setattr__(self, "columns", _checked_roles(self.columns))
        if self.fs is not None:
            object.__setattr__(self, "fs", positive("fs", self.fs))
        choices = {"time_unit": _core.TIME_UNITS, "decimal": ".,", "empty_rows": ("skip", "gap")}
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
        return len(signals) == 1 and _core.names_intervals(signals[0])

    def role_of(self, name: str, unit: str = "") -> str | None:
        """Give the role that the user states for a column, which they name with or without unit."""
        return _core.role_of(self, name, unit)

    def new_names(self, units: Mapping[str, str]) -> dict[str, str]:
        """Name each channel after its stated kind, if it has one. Leave out what is ignored."""
        return dict(_core.new_names(self, units))

    def triggers(self, offered: Iterable[str]) -> list[str]:
        """Give the user's names for the channels that mark the events."""
        names = _core.split_names(self.events_from) if self.events_from else []
        return _core.rejoined(names, list(offered))

    def wanted(self, units: Mapping[str, str]) -> list[str]:
        """Give the channels to read, of those that a file offers: the signals, and the events'."""
        return _core.wanted_channels(self, units)

    @property
    def is_for_core(self) -> bool:
        """Whether the core's reader applies all that is set. Python applies these four."""
        return not (self.encoding or self.unit or self.columns or self.events_from)

    def rate(self) -> float:
        """Give the user's rate, for a file that states none."""
        return _core.stated_rate(self)


def _checked_roles(columns: Any) -> tuple[tuple[str, str], ...]:  # noqa: ANN401
    pairs = list(columns.items() if isinstance(columns, Mapping) else columns)
    if not all(isinstance(pair, tuple) and list(map(type, pair)) == [str, str] for pair in pairs):
        raise TypeError(f"columns must be like {{'A3': 'EDA'}}, got {columns!r}")
    for name, role in pairs:
        one_of(f"the role of {name!r}", role.lower(), _core.ROLES)
    # Of two roles for one column the later counts, so that a command can overrule its @file.
    by_title = {_core.comparable_title(name): (name, role.lower()) for name, role in pairs}
    return tuple(by_title.values())
