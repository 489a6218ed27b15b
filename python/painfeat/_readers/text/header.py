"""What a table's titles say: names, units, and which column is the time."""

import re
from collections import Counter
from functools import lru_cache
from itertools import pairwise

from ..._signal.names import distinct, kind_of, resolve
from ..._signal.units import is_eda_unit, is_temperature_unit, standard_spelling
from ..._util.spelling import spelled
from ..options import TIME_UNITS
from .cells import is_number, number_of
from .layout import Table

#: The name of a file's only signal, if the file gives it none. Any name selects it.
UNNAMED = "signal"

#: The columns that mark events, and those that say whose rows these are.
MARKS = re.compile(r"(?:event|marker|trigger)s?|.*_event_marker_cal", re.I)
SUBJECTS = re.compile(
    r"(?:subject|subj|participant|patient|proband|vp)(?:[-_ .]?(?:id|nr|no|name|code))?", re.I
)

_BRACKETS = re.compile(r"\s*[(\[]((?:[^()\[\]]|\([^()]*\))*)[)\]]")
# East Asian keyboards give wide brackets, and word processors spaces that do not break.
_PLAIN_SIGNS = str.maketrans("\uff08\uff09\uff3b\uff3d\u3000\xa0", "()[]  ")
# R turns "EDA (kOhm)" into "EDA..kOhm.".
_PARTS = re.compile(r"[-_ /.,:{}<>]+")
_JOINED_UNIT = re.compile(r"(?:(?:k|[Kk]ilo|M|[Mm]ega)Ohms?|(?<=[Tt]emp)[FK])$")
_OTHER_UNIT = re.compile(
    r"[(\[].*[)\]]|(?:[mµμu]|micro|milli)?(?:v|volts?)|[\w()^]+/[\w()^²]+|k?pa|mmhg|local_flux"
    r"|hz|bpm|m?g|%|-|no_units|units?|a\.?u\.?|counts?|adc|lsb|bits?"
    # What a wrong encoding leaves of kΩ, µS and °F.
    r"|[km]?[?\ufffd]+[scf]?|k[^\0-\x7f]{1,3}",
    re.I,
)
# Beside EDA or a temperature, brackets hold a unit unless they only say which sensor this is.
_DESCRIPTION = re.compile(
    r"(?!x ?10+$|0 ?- ?\d+$)"  # A factor or a converter's range.
    r"(?:left|right|(?:non-?)?dominant|hand|fingers?|palm|wrist|foot|arm|chest|skin|sensor"
    r"|device|filtered|clean(?:ed)?|smooth(?:ed)?|cal|shimmer|biopac|empatica"
    r"|[a-z]{0,7} ?\d+[a-z]?|[lr]|[ ,_-])++",
    re.I,
)
_STATED_RATE = re.compile(
    r"(?:(?:sampl\w+[ _]?)?(?:rate|freq\w*)|s?rate|fs|abtastrate)\W*"
    r"(?:\(?hz\)?\W*)?([\d.,]+) *(?:(k?)hz|samples/s\w*|sps)?",
    re.I,
)

_SPELLINGS = {
    "s": "sec secs second seconds sek sekunden secondes segundos secondi seconden",
    "ms": "msec msecs millis millisec millisecond milliseconds millisekunden "
    "millisecondes milisegundos millisecondi milliseconden",
    "us": "\u03bcs usec micros microsecond microseconds mikrosekunden",
    "ns": "nsec nanos nanosecond nanoseconds",
    "min": "mins minute minutes minuten minutos minuti",
    "h": "hr hrs hour hours stunden heures horas",
}
_TIME_UNITS = {word: unit for unit in TIME_UNITS for word in [unit, *_SPELLINGS[unit].split()]}
_TIME_WORDS = {"t", "time", "times", "timestamp", "timestamps", "datetime", "elapsed", "ts"}
_TIME_WORDS |= {"zeit", "zeitstempel", "temps", "tiempo", "tempo", "tijd"}
_CLOCK_WORDS = {
    *("unix", "epoch", "utc", "local", "system", "device", "date", "stamp", "sample", "sync"),
    *("abs", "absolute", "rel", "relative", "in", "hh", "mm", "ss", "fff", "iso", "recording"),
    *("phone", "formatted"),
}
_UNITS_AS_TITLES = {"sec", "secs", "seconds", "ms", "msec", "milliseconds", "millis", "micros"}
_SHIMMER_TIME = re.compile(r".*_timestamp(?:sync)?(?:_(?:formatted)?unix)?_cal", re.I)


def untitled(place: int) -> str:
    """Give the name of a column without a title, beside ones that have one."""
    return f"column {place + 1}"


def _is_unit(text: str) -> bool:
    is_time = is_time_unit(text)
    is_degrees = is_temperature_unit(text) and text.casefold() not in ("f", "k")
    return is_time or is_degrees or is_eda_unit(text) or bool(_OTHER_UNIT.fullmatch(text))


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

    titles, cells = head[-1], max(width, *map(len, table.sample))
    while len(titles) > width and not titles[-1]:
        titles = titles[:-1]
    # Rows may end before a column of marks or notes. Else nothing tells which title has no cells.
    if any(kind_of(title, "") for title in titles[cells:]) or (
        len(titles) > cells and titles[0].endswith(("=", ":"))
    ):
        raise ValueError(
            f"its header names {len(titles)} columns, but its rows have {cells} cells: give each "
            "column one title"
        )
    names, units = [], []
    for place, title in enumerate(titles):
        name, unit = name_and_unit(title)
        names.append(name or title or untitled(place))
        own = stated[place] if place < len(stated) else ""
        own = own[1:-1] if _BRACKETS.fullmatch(own) else own
        # A dash in the row of units does not take back the unit in a title.
        units.append(own if standard_spelling(own) else unit or own)
    # Two columns can differ in their unit alone.
    counts = Counter(names)
    return distinct([t if counts[n] > 1 else n for n, t in zip(names, titles, strict=True)]), units


def name_and_unit(title: str) -> tuple[str, str]:
    """Find the unit in a title. It leaves the name only if it stands in brackets at the end."""
    title = title if title.isascii() else title.translate(_PLAIN_SIGNS)
    brackets = list(_BRACKETS.finditer(title))
    bare = _BRACKETS.sub("", title)
    kind = kind_of(bare, "")
    is_unit = is_temperature_unit if kind == "temp" else _is_unit
    known = [found for found in brackets if _is_unit(found[1]) or is_unit(found[1])]
    if not known and kind in ("eda", "temp"):
        known = [found for found in brackets if found[1] and not _DESCRIPTION.fullmatch(found[1])]
    if known:
        is_last = known[-1].end() == len(title)
        return title[: known[-1].start()] if is_last else title, known[-1][1].strip()

    _, *parts = _PARTS.split(bare.rstrip("."))
    pairs = [f"{a}-{b}" for a, b in pairwise(parts)]
    if joined := _JOINED_UNIT.search(bare):
        return title, joined[0]
    if kind in ("eda", "temp"):
        is_own = is_eda_unit if kind == "eda" else is_temperature_unit
        # In the middle of a title, a single letter can be anything.
        inner = [own for own in [*pairs, *parts] if len(own) > 1 and is_own(own)]
        last = [
            own
            for own in parts[-1:]
            if own in ("S", "V") or (kind == "temp" and is_temperature_unit(own))
        ]
        others = [
            own
            for own in parts
            if len(own) > 1 and own.casefold() not in _TIME_UNITS and _is_unit(own)
        ]
        return title, next(iter(inner + last + others), "")
    unit = parts[-1] if parts and len(parts[-1]) > 1 and _is_unit(parts[-1]) else ""
    return title, "" if unit.casefold() in ("min", "hr") else unit


def _is_units_row(row: list[str], above: list[str]) -> bool:
    filled = [cell for cell in row if cell]
    known = sum(_is_unit(cell) for cell in filled)
    # Below a signal's title, what names no signal is its unit, be that known or not.
    is_below_titles = any(kind_of(title, "") for title in above if len(title) < 80) and not any(
        kind_of(cell, "") or (_is_named_like_a_clock(cell) and not _is_unit(cell))
        for cell in filled
    )
    is_short = all(len(cell) <= 12 for cell in filled) and (
        known > 0 or (len(above) == 1 and len(above[0].split()) == 1)
    )
    return (2 * known >= len(filled) or (is_below_titles and is_short)) and sum(
        map(bool, above)
    ) >= len(filled)


def stated_rate(table: Table) -> float | None:
    """Give the rate that a line above the titles states, such as ``Sampling rate: 100 Hz``."""
    for row in table.head:
        found = _STATED_RATE.fullmatch(" ".join(filter(None, row)).lstrip("#% "))
        if found and is_number(found[1]) and not re.fullmatch(r"\d+[.,]000", found[1]):
            return number_of(found[1]) * (1000 if found[2] else 1)
    return None


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub("(?<=[a-z])(?=[A-Z][a-z])", " ", name).casefold())


def _is_named_like_a_clock(name: str) -> bool:
    words = set(_words(name))
    is_clock = words & _TIME_WORDS and not words.difference(_TIME_WORDS, _CLOCK_WORDS, _TIME_UNITS)
    is_unit = name.casefold() in _UNITS_AS_TITLES
    return bool(is_clock or is_unit or _SHIMMER_TIME.fullmatch(name))


def time_column(names: list[str], wanted: str | None) -> int | None:
    """Find the column that the user names, or else the first that is named like a clock."""
    if wanted is not None:
        return names.index(resolve(wanted, dict.fromkeys(names, ""))) if wanted else None
    named = (place for place, name in enumerate(names) if _is_named_like_a_clock(name))
    # Only as the first of several columns does "min" mean minutes, and not a minimum.
    return next(named, 0 if names[0] == "min" and len(names) > 1 else None)


def is_time_unit(unit: str) -> bool:
    """Tell seconds, minutes and the like, however they are spelled."""
    return unit.casefold().rstrip(".") in _TIME_UNITS


@lru_cache(maxsize=64)  # A folder of trials asks for the same thousands of times.
def time_unit(name: str, unit: str) -> str | None:
    """Give the unit that a time column states, if it states one."""
    if not unit:
        return next((_TIME_UNITS[word] for word in _words(name) if word in _TIME_UNITS), None)
    if not is_time_unit(unit):
        raise ValueError(
            f"its time column has the unknown unit {unit!r}: give {spelled('time_unit')}"
        )
    return _TIME_UNITS[unit.casefold().rstrip(".")]
