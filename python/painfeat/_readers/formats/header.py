"""What a table's titles say: names, units, and which column is the time."""

import re

from ..._signal.names import distinct, resolve
from ..._signal.units import is_eda_unit
from ..._util.spelling import spelled
from ..options import TIME_UNITS
from .text import Table

#: The name of a file's only signal, if the file gives it none. Any name selects it.
UNNAMED = "signal"

_TITLE = re.compile(r"(.*?)\s*[(\[]([^()\[\]]*)[)\]]")
# R turns "EDA (kOhm)" into "EDA..kOhm.".
_UNIT_SUFFIX = re.compile(r".*[-_ /.]([^\W\d_]{2,})\.?")
_OTHER_UNIT = re.compile(
    r"[(\[].*[)\]]|(?:[mµμu]|micro|milli)?(?:v|volts?)"
    r"|hz|bpm|g|%|-|°?c|degc|no_units|units?|a\.?u\.?|counts?",
    re.I,
)

_SPELLINGS = {
    "s": "sec secs second seconds",
    "ms": "msec msecs millis millisec millisecond milliseconds",
    "us": "\u03bcs usec micros microsecond microseconds",
    "ns": "nsec nanos nanosecond nanoseconds",
    "min": "mins minute minutes",
    "h": "hr hrs hour hours",
}
_TIME_UNITS = {word: unit for unit in TIME_UNITS for word in [unit, *_SPELLINGS[unit].split()]}
_TIME_WORDS = {"t", "time", "times", "timestamp", "timestamps", "datetime", "elapsed", "zeit"}
_CLOCK_WORDS = {
    *("unix", "epoch", "utc", "local", "system", "device", "date", "stamp", "sample", "sync"),
    *("abs", "absolute", "rel", "relative", "in", "hh", "mm", "ss", "fff", "iso"),
}
_SHIMMER_TIME = re.compile(r".*_timestamp(?:sync)?(?:_unix)?_cal", re.I)


def untitled(place: int) -> str:
    """Give the name of a column without a title, beside ones that have one."""
    return f"column {place + 1}"


def _is_unit(text: str) -> bool:
    is_time = text.casefold().rstrip(".") in _TIME_UNITS
    return is_time or is_eda_unit(text) or bool(_OTHER_UNIT.fullmatch(text))


def names_and_units(table: Table) -> tuple[list[str], list[str]]:
    """Give each column's name, and its unit or nothing."""
    width = len(table.textual)
    head = [row for row in table.head if len(row) >= width]
    stated: list[str] = []
    if len(head) > 1 and _is_units_row(head[-1], head[-2]):
        stated = head.pop()
    if not head or not table.head or (not stated and head[-1] is not table.head[-1]):
        if table.head and sum(map(bool, table.head[-1])) > 1:
            raise ValueError(
                f"its header names {len(table.head[-1])} columns, but its rows have {width} cells; "
                "title each, and use no commas both between cells and as the decimal mark"
            )
        return [UNNAMED] if width == 1 else [str(i + 1) for i in range(width)], [""] * width

    titles = head[-1]
    while len(titles) > width and not titles[-1]:
        titles = titles[:-1]
    names, units = [], []
    for place, title in enumerate(titles):
        name, unit = title, ""
        if found := _TITLE.fullmatch(title):
            name, unit = found[1], found[2]
        elif found := _UNIT_SUFFIX.fullmatch(title):
            unit = found[1]
        if (unit and not _is_unit(unit)) or (name == title and unit.casefold() in ("min", "hr")):
            name, unit = title, ""
        names.append(name or title or untitled(place))
        units.append((stated[place].strip("()[]") if place < len(stated) else "") or unit)
    # Two columns can differ in their unit alone.
    names = [t if names.count(n) > 1 else n for n, t in zip(names, titles, strict=True)]
    return distinct(names), units


def _is_units_row(row: list[str], above: list[str]) -> bool:
    filled = [cell for cell in row if cell]
    known = sum(_is_unit(cell) for cell in filled)
    return 2 * known >= len(filled) and sum(map(bool, above)) >= len(filled)


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub("(?<=[a-z])(?=[A-Z][a-z])", " ", name).casefold())


def time_column(names: list[str], wanted: str | None) -> int | None:
    """Find the column that the user names, or else the first that is named like a clock."""
    if wanted is not None:
        return names.index(resolve(wanted, dict.fromkeys(names, ""))) if wanted else None
    for place, name in enumerate(names):
        words = set(_words(name))
        is_clock = words & _TIME_WORDS and not words.difference(
            _TIME_WORDS, _CLOCK_WORDS, _TIME_UNITS
        )
        is_unit = name.casefold() in ("sec", "secs", "seconds", "ms", "msec", "milliseconds")
        if is_clock or is_unit or _SHIMMER_TIME.fullmatch(name):
            return place
    # Only as the first of several columns does "min" mean minutes, and not a minimum.
    return 0 if names[0] == "min" and len(names) > 1 else None


def time_unit(name: str, unit: str) -> str | None:
    """Give the unit that a time column states, if it states one."""
    if not unit:
        return next((_TIME_UNITS[word] for word in _words(name) if word in _TIME_UNITS), None)
    if unit.casefold().rstrip(".") not in _TIME_UNITS:
        raise ValueError(
            f"its time column has the unknown unit {unit!r}: give {spelled('time_unit')}"
        )
    return _TIME_UNITS[unit.casefold().rstrip(".")]
