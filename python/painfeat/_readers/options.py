"""What a user can tell a reader about a file."""

import codecs
import re
import shlex
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from datetime import timedelta, timezone, tzinfo
from typing import Any, Literal, Self
from zoneinfo import ZoneInfo

from .. import _core
from .._signal.names import KINDS, rejoined, resolve, resolve_all, split_names
from .._signal.units import standard_spelling
from .._util.arg_names import AS_OPTIONS, arg_name
from .._util.parameters import one_of, positive

TimeUnit = Literal["s", "ms", "us", "ns", "min", "h"]
#: The seconds in each unit of a time column.
TIME_UNITS = _core.time_units()
_LABEL_ROLES = ("start", "end", "duration", "file")
#: What a user can say that a column is.
ROLES = ("subject", "time", "events", "intervals", "ignore", *KINDS, *_LABEL_ROLES)

_WITH_UNIT = re.compile(r"(.+)[(\[](.+)[)\]]")
_UTC_OFFSET = re.compile(r"(?:UTC|GMT)?(?:([-+])(\d\d?)(?::?(\d\d))?)?", re.I)


def names_intervals(signal: str) -> bool:
    """Tell a signal's name that stands for the intervals between beats."""
    return signal.upper() in ("IBI", "RR")


def column_option(name: str, role: str) -> str:
    """Give the option that settles a column, ready to paste."""
    if AS_OPTIONS.get():
        return f"--column {shlex.quote(f'{name}={role}')}"
    return f"columns={{{name!r}: {role!r}}}"


def _loose(title: str) -> str:
    return "".join(unicodedata.normalize("NFKC", title).casefold().split())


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

    def role_of(self, name: str, unit: str = "") -> str | None:
        """Give the role that the user states for a column, which they name with or without unit."""
        for stated, role in self.columns or ():
            parts = _WITH_UNIT.fullmatch(stated)
            has_unit = parts and standard_spelling(parts[2]) == standard_spelling(unit)
            if _loose(name) == _loose(parts[1] if parts and has_unit else stated):
                return str(role)
        return None

    def new_names(self, units: Mapping[str, str]) -> dict[str, str]:
        """Name each channel after its stated kind, if it has one. Leave out what is ignored."""
        roles = {name: self.role_of(name, unit) for name, unit in units.items()}
        names = {name: name for name, role in roles.items() if role != "ignore"}
        for kind in KINDS:
            alike = [name for name, role in roles.items() if role == kind]
            for number, name in enumerate(alike, 1):
                names[name] = f"{kind.upper()}_{number}" if len(alike) > 1 else kind.upper()
        if len(set(names.values())) < len(names):
            taken = next(name for name in names if not roles[name] and name.lower() in KINDS)
            raise ValueError(f"it has a {taken!r} already: add {column_option(taken, 'ignore')}")
        return names

    def triggers(self, offered: Iterable[str]) -> list[str]:
        """Give the user's names for the channels that mark the events."""
        return rejoined(split_names(self.events_from), offered) if self.events_from else []

    def wanted(self, units: Mapping[str, str]) -> list[str]:
        """Give the channels to read, of those that a file offers: the signals, and the events'."""
        old_names = {new: old for old, new in self.new_names(units).items()}
        offered = {new: units[old] for new, old in old_names.items()}
        names = list(offered) if self.signals is None else resolve_all(self.signals, offered)
        names += [resolve(trigger, offered) for trigger in self.triggers(offered)]
        stated = [name for name in old_names.values() if self.role_of(name, units[name])]
        return list(dict.fromkeys([*(old_names[name] for name in names), *stated]))

    def rate(self) -> float:
        """Give the user's rate, for a file that states none."""
        if self.fs is None:
            raise ValueError(
                f"it has no sampling rate and no known time column: give {arg_name('fs')}, or set "
                f"{arg_name('time')} to its name"
            )
        return self.fs


def _checked_roles(columns: Any) -> tuple[tuple[str, str], ...]:  # noqa: ANN401
    pairs = list(columns.items() if isinstance(columns, Mapping) else columns)
    if not all(isinstance(pair, tuple) and list(map(type, pair)) == [str, str] for pair in pairs):
        raise TypeError(f"columns must be like {{'A3': 'EDA'}}, got {columns!r}")
    for name, role in pairs:
        one_of(f"the role of {name!r}", role.lower(), ROLES)
    # Of two roles for one column the later counts, so that a command can overrule its @file.
    return tuple({_loose(name): (name, role.lower()) for name, role in pairs}.values())
