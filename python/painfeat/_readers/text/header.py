"""What a table's titles say: names, units, and which column is the time."""

import re
from collections import Counter
from itertools import pairwise

from ..._signal.names import distinct, kind_of, resolve
from ..._signal.units import is_eda_unit, is_temperature_unit, standard_spelling
from ..._util.arg_names import arg_name
from ..._util.time_names import SHIMMER_TIME, TIME_QUALIFIERS, TIME_WORDS, UNITS_AS_TITLES
from ..options import TIME_UNITS
from .cells import is_number, number_of
from .layout import STATED_UNIT, Table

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
    r"|1/1024 ?s|hz|bpm|m?g|%|-|no_units|units?|a\.?u\.?|counts?|adc|lsb|bits?"
    # What a wrong encoding leaves of kΩ, µS and °F.
    r"|[km]?[?\ufffd]+[scf]?|k[^\0-\x7f]{1,3}",
    re.I,
)
# Beside EDA or a temperature, brackets hold a unit unless they hold plain words or a number.
_DESCRIPTION = re.compile(
    r"(?!x ?10+$|0 ?- ?\d+$)"  # A factor or a converter's range.
    r"(?!.*(?:ohm|volt|siemens|mho|mi[ck]ro|milli|count|unit|norm|scale|score|stand|cent|bit|gra[du]))"
    r"(?!digital|analog|code)"
    r"(?:[a-z]{0,7} ?\d+[a-z]?|[a-zà-ÿ]{4,}|arm|leg|toe|ear|non|cal|[lr]|[ ,_-])++",
    re.I,
)
_STATED_RATE = re.compile(
    r"(?!(?:output|data)(?!.*(?:hz|hertz|samples/s|sps)))"  # Without a unit, it can be in baud.
    r"(?:(?:(?:sampl\w+|output|data)[ _]?)?(?:rate|freq\w*)|s?rate|fs|abtastrate|messrate)\W*"
    r"(?:\(?hz\)?\W*)?([\d.,]*\d) *(?:(k?)(?:hz|hertz)|samples/s\w*|sps)?\W*",
    re.I,
)
#: The first titles of a Vicon export, which has its bare rate in its second line.
VICON_COUNTERS = ["Frame", "Sub Frame"]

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


def untitled(place: int) -> str:
    """Give the name of a column without a title, beside ones that have one."""
    return f"column {place + 1}"


def _is_unit(text: str) -> bool:
    is_degrees = is_temperature_unit(text) and text.casefold() not in ("f", "k")
    is_other = bool(_OTHER_UNIT.fullmatch(text))
    return is_time_unit(text) or is_degrees or is_eda_unit(text) or is_other


def names_and_units(table: Table) -> tuple[list[str], list[str]]:
    """Give each column's name, and its unit or nothing."""
    width = len(table.textual)
    if width == 1 and table.head and (stated := STATED_UNIT.fullmatch(",".join(table.head[-1]))):
        # A header of settings, such as "Lead,Lead I" above "Unit,µV".
        name = re.split("[,;:]", ",".join(table.head[-2:][0]))[-1].strip()
        return [name if kind_of(name, "") else UNNAMED], [stated[1]]
    head = [row for row in table.head if len(row) >= width]
    has_units_row = len(head) > 1 and is_units_row(head[-1], head[-2])
    units_row = head.pop() if has_units_row else []
    if not head or (not has_units_row and head[-1] is not table.head[-1]):
        if table.head and sum(map(bool, table.head[-1])) > 1:
            raise ValueError(
                f"its header names {len(table.head[-1])} columns, but its rows have {width} cells; "
                "title each, and use no commas both between cells and as the decimal mark"
            )
        numbers = [str(place + 1) for place in range(width)]
        return ([UNNAMED] if width == 1 else numbers), [""] * width

    titles = head[-1]
    cells = max(width, *map(len, table.sample))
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
        unit_below = units_row[place] if place < len(units_row) else ""
        if _BRACKETS.fullmatch(unit_below):
            unit_below = unit_below[1:-1]
        # A dash in the row of units does not take back the unit in a title.
        units.append(unit_below if standard_spelling(unit_below) or not unit else unit)
    # Two columns can differ in their unit alone, and then keep their whole titles.
    counts = Counter(names)
    names = [title if counts[name] > 1 else name for name, title in zip(names, titles, strict=True)]
    return distinct(names), units


def name_and_unit(title: str) -> tuple[str, str]:
    """Find the unit in a title. It leaves the name only if it stands in brackets at the end."""
    title = title.translate(_PLAIN_SIGNS)
    brackets = list(_BRACKETS.finditer(title))
    bare = _BRACKETS.sub("", title)
    kind = kind_of(bare, "")
    with_unit = [
        match
        for match in brackets
        if _is_unit(match[1]) or (kind == "temp" and is_temperature_unit(match[1]))
    ]
    if not with_unit and kind in ("eda", "temp"):
        with_unit = [
            match for match in brackets if match[1] and not _DESCRIPTION.fullmatch(match[1])
        ]
    if not with_unit:
        return title, _unit_without_brackets(bare, kind)
    last = with_unit[-1]
    name = title[: last.start()] if last.end() == len(title) else title
    return name, last[1].strip()


def _unit_without_brackets(title: str, kind: str | None) -> str:
    """Find the unit in a title such as ``GSR_kOhm``."""
    if joined := _JOINED_UNIT.search(title):
        return joined[0]
    words = _PARTS.split(title.rstrip("."))[1:]
    last = words[-1] if words else ""
    if kind not in ("eda", "temp"):
        is_unit = len(last) > 1 and _is_unit(last) and last.casefold() not in ("min", "hr")
        return last if is_unit else ""
    # In the middle of a title, a single letter can be anything.
    long_words = [word for word in words if len(word) > 1]
    pairs = ["-".join(pair) for pair in pairwise(words)]
    suits_kind = is_eda_unit if kind == "eda" else is_temperature_unit
    if unit := next(filter(suits_kind, pairs + long_words), ""):
        return unit
    if last in ("S", "V") or (kind == "temp" and is_temperature_unit(last)):
        return last
    return next((word for word in long_words if _is_unit(word) and not is_time_unit(word)), "")


def is_units_row(row: list[str], above: list[str]) -> bool:
    """Tell a row of units from the titles above it."""
    filled = [cell for cell in row if cell]
    if len(filled) > sum(map(bool, above)):
        return False
    known_units = sum(map(_is_unit, filled))
    if 2 * known_units >= len(filled):
        return True
    # Below a signal's title, a short word that names no signal is its unit, even an unknown one.
    is_below_titles = any(kind_of(title, "") for title in above if len(title) < 80)
    is_below_one_word = len(above) == 1 and len(above[0].split()) == 1
    has_title = any(
        len(cell) > 12 or kind_of(cell, "") or (_is_named_like_a_clock(cell) and not _is_unit(cell))
        for cell in filled
    )
    return is_below_titles and not has_title and (known_units > 0 or is_below_one_word)


def stated_rates(table: Table) -> list[float]:
    """Give the rates that lines above the titles state, such as ``Sampling rate: 100 Hz``."""
    if any(row[:2] == VICON_COUNTERS for row in table.head[2:]) and is_number(table.head[1][0]):
        return [number_of(table.head[1][0])]
    rates = set()
    for row in table.head:
        match = _STATED_RATE.fullmatch(" ".join(filter(None, row)).lstrip("#% "))
        # 1,000 could be one or a thousand.
        if match and is_number(match[1]) and not re.fullmatch(r"\d+[.,]000", match[1]):
            rates.add(number_of(match[1]) * (1000 if match[2] else 1))
    return sorted(rates - {0})


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub("(?<=[a-z])(?=[A-Z][a-z])", " ", name).casefold())


def _is_named_like_a_clock(name: str) -> bool:
    words = set(_words(name))
    is_clock = words & TIME_WORDS and not words.difference(TIME_WORDS, TIME_QUALIFIERS, _TIME_UNITS)
    is_unit = name.casefold() in UNITS_AS_TITLES
    return bool(is_clock or is_unit or SHIMMER_TIME.fullmatch(name))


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


def time_unit(name: str, unit: str) -> str | None:
    """Give the unit that a time column states, if it states one."""
    if not unit:
        return next((_TIME_UNITS[word] for word in _words(name) if word in _TIME_UNITS), None)
    if not is_time_unit(unit):
        raise ValueError(
            f"its time column has the unknown unit {unit!r}: give {arg_name('time_unit')}"
        )
    return _TIME_UNITS[unit.casefold().rstrip(".")]
