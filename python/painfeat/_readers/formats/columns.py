"""Decides what each column of a table is: the clock, a signal, marks, or the subject."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..._signal.names import kind_of
from ..._util.types import Floats
from ..options import ReadOptions
from ..text.cells import is_number, is_text, number_of
from ..text.header import (
    MARKS,
    SUBJECTS,
    UNNAMED,
    is_time_unit,
    names_and_units,
    time_column,
    untitled,
)
from ..text.layout import Table
from .clock import runs_like_a_clock
from .timestamps import CLOCK_TEXT

_INTERVALS = re.compile(
    r"(?:r-?r|p-?p|nn|ib|ibi|interbeat|beat)?[-_ ]?(?:intervals?|i)?(?:[-_ ]m?s)?", re.I
)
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

    @property
    def hold_for_any_rows(self) -> bool:
        """Whether the titles alone decided, so that another file with them has the same roles."""
        return self.clock is not None and not (self.clock_is_unnamed or self.clock_is_text)


def roles_of(table: Table, options: ReadOptions, columns: Sequence[str] | None) -> Roles:
    """Give each column its role. `columns` names those of a table that has no header."""
    names, units = (list(columns), [""] * len(columns)) if columns else names_and_units(table)
    textual = [*table.textual, *[False] * len(names)]
    marks = [place for place, name in enumerate(names) if MARKS.fullmatch(name)]
    subject = next((place for place, name in enumerate(names) if SUBJECTS.fullmatch(name)), None)
    asked = {name.casefold() for name in [*(options.signals or ()), options.events_from or ""]}
    clock = time_column(names, options.time)
    is_unnamed = clock is None and options.time is None
    if is_unnamed:
        free = (
            p
            for p, name in enumerate(names)
            if p not in (*marks, subject)
            and name.casefold() not in asked - {""}
            and not _is_named_like_intervals(name)
        )
        clock = _unnamed_clock(
            table, [p for p in free if not kind_of(names[p], units[p])], names, units, options.fs
        )
    intervals = _interval_column(names, units, options)
    if intervals is not None:
        signals = [intervals, *(place for place, name in enumerate(names) if name == "blocker")]
        marks = []
    else:
        offered = {
            name: units[p]
            for p, name in enumerate(names)
            if p != clock and (p not in (*marks, subject) or name.casefold() in asked)
        }
        places = {name: place for place, name in enumerate(names)}
        own = replace(options, signals=None) if names == [UNNAMED] else options
        signals = [places[name] for name in own.wanted(offered)]
        if own.signals is None:
            signals = [
                p
                for p in signals
                if (not textual[p] and names[p] != untitled(p))
                or names[p].casefold() in asked
                or _holds_worded_samples(table, p, names[p])
            ]
        if options.events_from:
            (trigger,) = (places[name] for name in replace(own, signals=()).wanted(offered))
            cells = [row[trigger] for row in table.sample if trigger < len(row)]
            # One that is mostly still or empty may hold words further down.
            is_worded = any(map(is_text, cells)) or len(set(cells)) <= len(cells) // 2 or not cells
            marks, signals = (
                [trigger] * is_worded,
                [p for p in signals if p != trigger or not is_worded],
            )
    clock_is_text = clock is not None and textual[clock]
    return Roles(names, units, signals, marks, subject, clock, clock_is_text, is_unnamed, intervals)


def _unnamed_clock(
    table: Table, places: list[int], names: list[str], units: list[str], fs: float | None
) -> int | None:
    """Find a column that runs like a clock. One that tells the time beats one that counts rows."""
    # pandas gives its index no title, and it shows which rows were dropped.
    counters = [0] * (names[0] == untitled(0) and not table.textual[0])
    for place in places if len(names) > 1 else []:
        cells = [row[place] if place < len(row) else "" for row in table.sample]
        if all(map(CLOCK_TEXT.match, cells)) and len(set(cells)) > 1:
            return place
        if all(map(is_number, cells)):
            times = np.array([number_of(cell) for cell in cells])
            if not np.abs(times).max() < _LARGEST_TIME:
                continue
            # Its unit makes it a clock, even where it is rounded or disagrees with the user.
            if is_time_unit(units[place]) and _keeps_rising(times):
                return place
            times = _unwrapped(times) if fs else times
            if not runs_like_a_clock(times, fs):
                if fs and _is_rounded_clock(times, fs):
                    return place
                continue
            if np.median(np.diff(times)) != 1:
                return place
            counters += [place] * bool(fs and names[place] != str(place + 1))
    return next(iter(counters), None)


def _unwrapped(counts: Floats) -> Floats:
    """Let a counter of four bits or more rise on where it wraps."""
    top, steps = 2 ** np.ceil(np.log2(max(counts.max(), 8) + 1)), np.diff(counts)
    if not len(steps) or counts.min() < 0 or np.mean(steps % top == 1) < 0.8:
        return counts
    unwrapped: Floats = counts + top * np.r_[0, np.cumsum(steps < 0)]
    return unwrapped


def _keeps_rising(times: Floats) -> bool:
    steps = np.diff(times)
    return bool(len(steps) > 4 and steps.min() >= 0 and 2 * np.count_nonzero(steps) > len(steps))


def _is_rounded_clock(times: Floats, fs: float) -> bool:
    """Tell seconds that have too few decimals for the rate, and so repeat now and then."""
    steps, lateness = np.diff(times), times * fs - np.arange(len(times))
    if not (len(times) > 10 and _keeps_rising(times) and steps.min() == 0):
        return False
    return bool(np.allclose(steps[steps > 0], steps.max(), 1e-3, 0) and np.ptp(lateness) < 2)


def _is_named_like_intervals(name: str) -> bool:
    return len(name) > 1 and name.lower() != "ms" and bool(_INTERVALS.fullmatch(name))


def _holds_worded_samples(table: Table, place: int, name: str) -> bool:
    """Tell a signal whose cells are like ``1,234.5`` or ``5 µS``, which must not just vanish."""
    cells = [row[place] for row in table.sample if place < len(row)]
    return bool(kind_of(name, "")) and all(re.match(r"[-+]?\d", cell) for cell in cells)


def _interval_column(names: list[str], units: list[str], options: ReadOptions) -> int | None:
    """Find the intervals of a table that has no rate and no sampled signal."""
    if (
        options.fs
        or any(map(kind_of, names, units))
        or (options.signals and not options.asks_for_intervals)
    ):
        return None
    if len(names) == 1 and options.asks_for_intervals:
        return 0
    titled = (
        place
        for place, name in enumerate(names)
        if _is_named_like_intervals(name)
        # Beside other columns, a bare "interval" can be any.
        and (
            len(names) == 1 or options.asks_for_intervals or not name.lower().startswith("interval")
        )
    )
    return next(titled, None)
