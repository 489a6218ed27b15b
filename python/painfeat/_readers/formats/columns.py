"""Decides what each column of a table is: the clock, a signal, marks, or the subject."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ... import _core
from ..._core import runs_like_a_clock, unix_unit
from ..._signal.names import KINDS, kind_of, resolve
from ..._util.time_names import COMPUTERS_TIME, RUNS, TIME_ENDING
from ..._util.types import Floats
from ..options import ReadOptions
from ..text.cells import is_number, is_text, number_of
from ..text.header import (
    MARKS,
    SUBJECTS,
    UNNAMED,
    VICON_COUNTERS,
    is_time_unit,
    name_and_unit,
    names_and_units,
    time_column,
    time_unit,
    untitled,
)
from ..text.layout import Table
from .timestamps import CLOCK_TEXT

_INTERVALS = re.compile(
    r"(?:(?:r-?r|p-?p|nn|ibi?|interbeat)[-_ ]?(?:intervals?|i|data)?|(?:beat[-_ ]?)?intervals?)"
    r"(?:[-_ ]m?s)?",
    re.I,
)
#: The titles, and the cells, of a column that may say whose rows these are.
PEOPLE = re.compile(
    rf"id|name|vpn|sub|person|user|(?:[psu]|part|sub|pp|person|user|{SUBJECTS.pattern})"
    r"[-_ .]?(?:id|nr|no|name|code|num|number|nummer|idx|index|#)\.?",
    re.I,
)
_CODE_OF_A_PERSON = re.compile(r"[^\W\d_]{1,4}[-_]?\d{2,4}")
_LARGEST_TIME = 1e20  # Unix time in nanoseconds is below it.


class Roles(NamedTuple):
    """A table's columns, and the places of those that are read."""

    names: list[str]
    units: list[str]
    signals: list[int]
    marks: list[int]
    subject: int | None
    clock: int | None
    clock_is_text: bool
    #: Whether the clock's name does not say what it is, so that it may only count the rows.
    clock_is_unnamed: bool
    #: The column of beat intervals, if the table holds those in place of samples.
    intervals: int | None
    #: The columns of long runs that could name several people, though the user has not said so.
    maybe_subjects: list[int]
    #: The columns that number runs, and beside them any others that stand still, as a name does.
    runs: list[int]
    beside_runs: list[int]
    #: The signals that nobody asked for, which are left out if they hold words.
    unasked: list[int]

    @property
    def follow_from_titles(self) -> bool:
        """Whether the titles alone decided, so that another file with them has the same roles."""
        return not (self.clock is None or self.clock_is_unnamed or self.clock_is_text or self.runs)


def roles_of(table: Table, options: ReadOptions, columns: Sequence[str] | None) -> Roles:
    """Give each column its role. `columns` names those of a table that has no header."""
    names, units = (list(columns), [""] * len(columns)) if columns else names_and_units(table)
    textual = {place for place, is_textual in enumerate(table.textual) if is_textual}
    stated = _stated_roles(names, units, options, table.rows.notes)
    for place, role in stated.items():
        if role in KINDS and not units[place]:  # Only beside its kind is the V of Haut_V a unit.
            units[place] = name_and_unit(f"{role} {names[place]}")[1]
    # The usual names count only for the columns that the user has not settled.
    open_names = ["" if place in stated else name for place, name in enumerate(names)]

    def places_of(role: str, usual: re.Pattern[str] | None = None) -> list[int]:
        named = [place for place, name in enumerate(open_names) if usual and usual.fullmatch(name)]
        return [place for place in stated if stated[place] == role] + named

    marks = places_of("events", MARKS)
    subject = next(iter(places_of("subject", SUBJECTS)), None)
    asked_names = {name.casefold() for name in [*(options.signals or ()), *options.triggers(names)]}
    asked = {place for place, name in enumerate(names) if name.casefold() in asked_names}
    asked |= {place for place in stated if stated[place] in KINDS}

    if options.time is None and places_of("time"):
        options = replace(options, time=names[places_of("time")[0]])
    clock_names = [
        "" if kind_of(name, unit) == "temp" else name
        for name, unit in zip(open_names, units, strict=True)
    ]
    clock = time_column(names if options.time else clock_names, options.time)
    is_unnamed = clock is None and options.time is None
    taken = {*marks, subject, *asked, *stated}
    if is_unnamed:
        clock = unnamed_clock(table.sample, names, units, taken, options.fs)
    runs = [place for place, name in enumerate(names) if RUNS.fullmatch(name)]
    if clock is None or is_unnamed:
        runs = []
    unsettled = sorted(set(range(len(names))) - {*taken, clock, *runs}) if subject is None else []
    still = [place for place in unsettled if _stands_still(table, place)]
    maybe_subjects = [place for place in still if _may_name_people(table, place, names[place])]
    intervals = next(iter(places_of("intervals")), None)
    if intervals is None and not any(role in KINDS for role in stated.values()):
        intervals = _interval_column(open_names, units, options)
    elif options.signals and not options.asks_for_intervals:
        intervals = None
    unasked = []
    if intervals is not None:
        signals = [intervals, *(place for place, name in enumerate(names) if name == "blocker")]
        marks = []
    else:
        places = {name: place for place, name in enumerate(names)}
        no_signals = {*marks, subject, *maybe_subjects, *stated} - asked
        offered = {
            name: units[place]
            for place, name in enumerate(names)
            if place != clock and place not in no_signals
        }
        if names == [UNNAMED]:  # Any name selects a file's only signal.
            options = replace(options, signals=None)
        signals = [places[name] for name in options.wanted(offered)]
        if options.signals is None:
            signals = [
                place
                for place in signals
                if (place not in textual and names[place] != untitled(place))
                or place in asked
                or _holds_worded_samples(table, place, names[place])
            ]
            unasked = [
                place
                for place in signals
                if place not in asked and not kind_of(names[place], units[place])
            ]
        if options.events_from:
            triggers = {places[resolve(name, offered)] for name in options.triggers(offered)}
            marks = [place for place in sorted(triggers) if _may_hold_words(table, place)]
        signals = [place for place in signals if not (options.events_from and place in marks)]
    return Roles(
        names,
        units,
        signals,
        marks,
        subject,
        clock,
        clock in textual,
        is_unnamed,
        intervals,
        maybe_subjects,
        runs,
        [place for place in still if runs and intervals is None and not kind_of(names[place], "")],
        unasked,
    )


def _stated_roles(
    names: list[str], units: list[str], options: ReadOptions, notes: list[str]
) -> dict[int, str]:
    """Give the user's roles by place, and note one that is for no column of this table."""
    roles = dict.fromkeys([0, 1], "ignore") if names[:2] == VICON_COUNTERS else {}
    for place, (name, unit) in enumerate(zip(names, units, strict=True)):
        if role := options.role_of(name, unit):
            roles[place] = role
    # The other roles can be meant for the labels, or are checked for every format.
    for name, role in options.columns or ():
        if role in ("time", "events", "intervals") and role not in roles.values():
            notes.append(f"it has no column {name!r}")
    return roles


def _cells(table: Table, place: int) -> list[str]:
    return [row[place] for row in table.sample if place < len(row)]


def _stands_still(table: Table, place: int) -> bool:
    return 2 * len(set(cells := _cells(table, place))) <= len(cells)


def _may_name_people(table: Table, place: int, name: str) -> bool:
    """Tell a column that is titled like ``ID`` or holds codes like ``P01``."""
    is_coded = all(map(_CODE_OF_A_PERSON.fullmatch, _cells(table, place)))
    return is_coded or bool(PEOPLE.fullmatch(name))


def _may_hold_words(table: Table, place: int) -> bool:
    """Tell a column with words. One that is mostly still or empty may have them further down."""
    return any(map(is_text, _cells(table, place))) or _stands_still(table, place)


def unnamed_clock(
    sample: list[list[str]],
    names: list[str],
    units: list[str],
    taken: set[int | None],
    fs: float | None,
) -> int | None:
    """Find a column that runs like a clock. One that tells the time beats one that counts rows."""
    # pandas gives its index no title, and it shows which rows were dropped.
    has_index = names[0] == untitled(0) and 2 * sum(is_text(row[0]) for row in sample) <= len(
        sample
    )
    counter = 0 if has_index else None
    if len(names) == 1:
        return counter
    for place, (name, unit) in enumerate(zip(names, units, strict=True)):
        if place in taken or _INTERVALS.fullmatch(name) or kind_of(name, unit):
            continue
        cells = [row[place] if place < len(row) else "" for row in sample]
        if all(map(CLOCK_TEXT.match, cells)) and len(set(cells)) > 1:
            return place
        if not all(is_number(cell) and abs(number_of(cell)) < _LARGEST_TIME for cell in cells):
            continue
        times = np.array([number_of(cell) for cell in cells])
        # Its unit makes it a clock, even where it is rounded or disagrees with the user.
        if is_time_unit(unit) and _keeps_rising(times):
            return place
        # A force can rise as evenly as time, so a column with a title must also fit the rate.
        is_bare = name in (str(place + 1), untitled(place), "x", "index")
        tells_time = TIME_ENDING.search(name) or time_unit(name, "") or unix_unit(times[0])
        may_be_time = is_bare or tells_time or (fs and (not unit or is_time_unit(unit)))
        if fs and np.count_nonzero(np.diff(times) == 1) >= 0.8 * (len(times) - 1):
            times = _core.Counter().unwrap(times)
        if runs_like_a_clock(times, fs) and np.median(np.diff(times)) == 1:
            if counter is None and fs and name != str(place + 1):
                counter = place
        elif _is_jittered_clock(name, times) or (
            may_be_time and (runs_like_a_clock(times, fs) or (fs and _is_rounded_clock(times, fs)))
        ):
            return place
    return counter


def _is_jittered_clock(name: str, times: Floats) -> bool:
    """Tell a clock by its name, as a few rows of it may all belong to one packet."""
    if not (TIME_ENDING.search(name) and (np.diff(times) >= 0).all()):
        return False
    return len(set(times)) > 2 or bool(COMPUTERS_TIME.match(name))


def _keeps_rising(times: Floats) -> bool:
    steps = np.diff(times)
    return bool(len(steps) > 4 and steps.min() >= 0 and 2 * np.count_nonzero(steps) > len(steps))


def _is_rounded_clock(times: Floats, fs: float) -> bool:
    """Tell seconds that have too few decimals for the rate, and so repeat now and then."""
    steps = np.diff(times)
    if not (len(times) > 10 and _keeps_rising(times) and steps.min() == 0):
        return False
    lateness = times * fs - np.arange(len(times))
    return bool(np.allclose(steps[steps > 0], steps.max(), 1e-3, 0) and np.ptp(lateness) < 2)


def _holds_worded_samples(table: Table, place: int, name: str) -> bool:
    """Tell a signal whose cells are like ``1,234.5`` or ``5 µS``, which must not just vanish."""
    cells = _cells(table, place)
    return bool(kind_of(name, "")) and all(re.match(r"[-+]?\d", cell) for cell in cells)


def _interval_column(names: list[str], units: list[str], options: ReadOptions) -> int | None:
    """Find the intervals of a table that has no rate and no sampled signal."""
    is_asked = options.asks_for_intervals
    if options.fs or any(map(kind_of, names, units)) or (options.signals and not is_asked):
        return None
    if len(names) == 1 and is_asked:
        return 0
    for place, name in enumerate(names):
        # Beside other columns, a bare "interval" need not be one between beats.
        is_vague = name.lower().startswith("interval") and len(names) > 1 and not is_asked
        if _INTERVALS.fullmatch(name) and not is_vague:
            return place
    return None
