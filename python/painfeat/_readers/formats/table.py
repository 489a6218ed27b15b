"""Tables with a column for each signal, Shimmer's and BioSPPy's among them."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..._signal.recording import Recording, Signal, joined_events, standardised
from ..._util.spelling import spelled
from ..._util.types import Floats
from ..options import TIME_UNITS, ReadOptions
from ..text.decoding import Text
from ..text.header import UNNAMED, stated_rate, time_unit, untitled
from ..text.layout import Table, find_table
from ..text.rows import Chunk, Rows, Runs, TextRows, Whole
from .clock import Clock, Grid, start_of_clock
from .columns import Roles, roles_of
from .intervals import recording_of_intervals
from .marks import as_channel, events_of
from .timestamps import Timestamps

_DIGITS = str.maketrans("", "", "0123456789-")
_MOST_REMEMBERED = 64
#: A study's files look alike. By the first line, the second without its digits, and the
#: options: the separator and the roles.
_KNOWN: dict[tuple[str, str, ReadOptions], tuple[str, Roles]] = {}


def read_table(
    text: Text, options: ReadOptions, columns: Sequence[str] | None = None
) -> list[Recording]:
    """Read a table, which can hold several subjects. `columns` stand in for its titles."""
    titled = text.start.find("\n") + 1
    key = (
        text.start[:titled],
        text.start[titled : text.start.find("\n", titled)].translate(_DIGITS),
        options,
    )
    if columns is None and (known := _KNOWN.get(key)):
        return read_rows(TextRows(text, titled, known[0]), known[1], options)
    table = find_table(text, options, columns)
    roles, rows = roles_of(table, options, columns), table.rows
    assert isinstance(rows, TextRows)
    if roles.names[-1][:2] == "CH" and rows.text.start.startswith(rows.separator, rows.offset):
        # AcqKnowledge gives each channel's number of samples in a row without a time.
        below = rows.text.start.find("\n", rows.offset) + 1 or len(rows.text.start)
        rows = TextRows(rows.text, below, rows.separator)
    elif (
        roles.hold_for_any_rows
        and options.signals
        and not options.events_from
        and (rows.text, rows.offset) == (text, titled)
    ):
        if len(_KNOWN) >= _MOST_REMEMBERED:
            _KNOWN.clear()
        _KNOWN[key] = rows.separator, roles
    return read_rows(
        rows,
        roles,
        _with_stated_rate(table, options)
        if roles.clock is None or roles.clock_is_unnamed
        else options,
    )


def _with_stated_rate(table: Table, options: ReadOptions) -> ReadOptions:
    stated = stated_rate(table)
    if stated and options.fs and not np.isclose(stated, options.fs, 0.005):
        raise ValueError(f"fs is {options.fs:g} Hz, but its header says {stated:g} Hz")
    return replace(options, fs=options.fs or stated or None)


class _Timing(NamedTuple):
    grid: Grid
    start_time: datetime | None = None
    notes: tuple[str, ...] = ()


def read_rows(rows: Rows, roles: Roles, options: ReadOptions) -> list[Recording]:
    """Read the columns that have a role, and give each subject's recording."""
    names, clocks = roles.names, [] if roles.clock is None else [roles.clock]
    textual = roles.marks + ([] if roles.subject is None else [roles.subject])
    whole, clock = Whole(len(roles.signals), len(textual)), Clock(rows.line_of, len(roles.signals))
    stamps = Timestamps(names[clocks[0]], rows.line_of) if roles.clock_is_text else None
    places = (roles.signals, textual + clocks) if stamps else (roles.signals + clocks, textual)
    if roles.intervals is not None:
        cells = rows.read(names, places[0], options, places[1], timed=True)
        return _intervals(cells, stamps, roles, options, tuple(rows.notes))
    for chunk in rows.chunks(names, *places, options, bool(clocks)):
        whole.add(chunk)
        if clocks:
            clock.add(_times(chunk, stamps))
    cells = whole.chunk()
    people = (
        [("", 0, cells.rows)] if roles.subject is None else _people(cells.texts[-1], cells.rows)
    )
    recordings = []
    for subject, first, end in people:
        is_all = end - first == cells.rows
        timing = _timing(
            clock if is_all or not clocks else clock.part(first, end), stamps, roles, options
        )
        own = cells if is_all else _part(cells, first, end)
        recordings.append(_recording(own, roles, timing, options, subject, tuple(rows.notes)))
    return recordings


def _times(chunk: Chunk, stamps: Timestamps | None) -> Floats:
    return stamps.seconds(chunk.texts[-1].each(chunk.rows)) if stamps else chunk.numbers[-1]


def _time_unit(roles: Roles, options: ReadOptions) -> str | None:
    if roles.clock is None or roles.clock_is_text:
        return "s" * roles.clock_is_text or None
    return options.time_unit or time_unit(roles.names[roles.clock], roles.units[roles.clock])


def _intervals(
    cells: Chunk,
    stamps: Timestamps | None,
    roles: Roles,
    options: ReadOptions,
    notes: tuple[str, ...],
) -> list[Recording]:
    """Give each subject's intervals between beats."""
    unit, recordings = _time_unit(roles, options), []
    # With neither a clock's name nor a unit, a column may only count the beats.
    is_timed = unit or not (roles.clock is None or roles.clock_is_unnamed)
    times = _times(cells, stamps) * TIME_UNITS[unit or "s"] if is_timed else None
    people = [("", 0, cells.rows)] if roles.subject is None else _people(cells.texts[0], cells.rows)
    for subject, first, end in people:
        own = recording_of_intervals(
            [column[first:end] for column in cells.numbers[: len(roles.signals)]],
            roles.units[roles.signals[0]],
            None if times is None else times[first:end],
            times_are_seconds=bool(unit),
        )
        start = stamps.start_time(times[first]) if stamps and times is not None else None
        # A row is written as its interval ends.
        start = start and start - timedelta(seconds=own.intervals[0, 0])
        recordings.append(replace(own, start_time=start, subject=subject, notes=notes + own.notes))
    return recordings


def _people(subjects: Runs, rows: int) -> list[tuple[str, int, int]]:
    """Give each subject's rows. An empty cell means the subject above it."""
    starts: list[tuple[str, int]] = []
    for start, cell in zip(*subjects, strict=True):
        if cell and (not starts or cell != starts[-1][0]):
            starts.append((cell, start if starts else 0))
    names = {name for name, _ in starts}
    if len(names) < 2:
        return [(min(names, default=""), 0, rows)]
    if len(starts) > len(names):
        raise ValueError("the rows of its subjects are mixed: sort it by subject, and then by time")
    return [(name, first, end) for (name, first), (_, end) in pairwise([*starts, ("", rows)])]


def _part(cells: Chunk, first: int, end: int) -> Chunk:
    def part(runs: Runs) -> Runs:
        low, high = np.searchsorted(runs.starts, [first, end - 1], "right")
        return Runs(
            [max(0, start - first) for start in runs.starts[low - 1 : high]],
            runs.cells[low - 1 : high],
        )

    return Chunk(
        end - first, [values[first:end] for values in cells.numbers], list(map(part, cells.texts))
    )


def _timing(clock: Clock, stamps: Timestamps | None, roles: Roles, options: ReadOptions) -> _Timing:
    if roles.clock is None:
        return _Timing(Grid(options.rate()))
    if stamps:
        return _Timing(clock.timed("s", options.fs)[0], stamps.start_time(clock.first))
    name, unit = roles.names[roles.clock], _time_unit(roles, options)
    if roles.clock_is_unnamed and not unit and clock.counts_rows(name == untitled(0)):
        return _Timing(clock.counted(options.rate()))
    try:
        grid, seconds = clock.timed(unit, options.fs)
    except ValueError as error:
        if not roles.clock_is_unnamed:
            raise
        raise ValueError(
            f"{name!r} runs like a clock, but {error}. If it is none, set "
            f"{spelled('time')} to an empty name"
        ) from None
    return _Timing(grid, *start_of_clock(clock.first * seconds, grid.fs))


def _recording(
    cells: Chunk,
    roles: Roles,
    timing: _Timing,
    options: ReadOptions,
    subject: str,
    notes: tuple[str, ...],
) -> Recording:
    grid, columns, events = timing.grid, dict(zip(roles.signals, cells.numbers, strict=True)), []
    for place, runs in zip(roles.marks, cells.texts, strict=False):
        if options.events_from and (channel := as_channel(runs, cells.rows)) is not None:
            columns[place] = channel
        else:
            events.append(events_of(roles.names[place], runs, cells.rows, grid))
    signals = standardised(
        Signal(grid.spread(values), fs=grid.fs, name=roles.names[place], unit=roles.units[place])
        for place, values in columns.items()
    )
    notes += grid.notes() + timing.notes
    return Recording(
        signals, joined_events(events), notes=notes, start_time=timing.start_time, subject=subject
    )


def read_biosppy(text: Text, options: ReadOptions) -> Recording:
    """Read BioSPPy's simple text format, which states its rate and labels in comments."""
    settings = dict(re.findall(r"(?m)^# (.*):= (.*)$", text.start[:4096]))
    fs = float(settings["Sampling Rate (Hz)"]) if "Sampling Rate (Hz)" in settings else options.fs
    columns = settings.get("Labels", UNNAMED).split()
    (recording,) = read_table(text, replace(options, fs=fs, time=""), columns)
    unit, limits = settings.get("Units", ""), None
    if "Resolution" in settings and not unit:
        unit, limits = "counts", (0, 2 ** int(settings["Resolution"]) - 1)
    signals = (replace(s, unit=unit, limits=limits) for s in recording.signals.values())
    return replace(recording, signals=standardised(signals))
