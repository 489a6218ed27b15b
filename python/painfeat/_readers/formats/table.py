"""Tables with a column for each signal, Shimmer's and BioSPPy's among them."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from typing import NamedTuple

import numpy as np

from ..._core import Clock, SampleGrid, Timing, as_channel, events_of_marks, timing_on
from ..._signal.names import listed
from ..._signal.recording import Recording, Signal, as_events, joined_events, standardised
from ..._util.arg_names import arg_name
from ..._util.types import Floats
from ..options import TIME_UNITS, ReadOptions, column_option
from ..text.decoding import Text
from ..text.header import UNNAMED, stated_rates, time_unit, untitled
from ..text.layout import find_table
from ..text.rows import Chunk, ChunkJoiner, Runs, TableRows, TextRows
from .columns import PEOPLE, Roles, roles_of
from .intervals import recording_of_intervals, split_cells
from .timestamps import Timestamps

_WITHOUT_DIGITS = str.maketrans("", "", "0123456789-")
_MOST_LAYOUTS = 64
_FEWEST_ROWS_OF_A_PERSON = 10
_LONGEST_BEAT_S = 3
#: A study's files look alike, and finding the layout is a third of the work for a small one. So
#: the separator and the roles are kept, by the titles, the first row's pattern and the options.
_LAYOUTS: dict[tuple[str, str, ReadOptions], tuple[str, Roles]] = {}


class _Subject(NamedTuple):
    """A subject's name, and the rows from `first` up to `end` that are theirs."""

    name: str
    first: int
    end: int


def read_table(
    text: Text, options: ReadOptions, columns: Sequence[str] | None = None
) -> list[Recording]:
    """Read a table, which can hold several subjects. `columns` stand in for its titles."""
    second_line = text.start.find("\n") + 1
    first_row = text.start[second_line : text.start.find("\n", second_line)]
    key = text.start[:second_line], first_row.translate(_WITHOUT_DIGITS), options
    if columns is None and (layout := _LAYOUTS.get(key)):
        separator, roles = layout
        return read_rows(TextRows(text, second_line, separator), roles, options)
    table = find_table(text, options, columns)
    roles, rows = roles_of(table, options, columns), table.rows
    assert isinstance(rows, TextRows)
    has_plain_header = rows.text is text and rows.offset == second_line
    if roles.names[-1][:2] == "CH" and rows.text.start.startswith(rows.separator, rows.offset):
        # AcqKnowledge gives each channel's number of samples in a row without a time.
        below = rows.text.start.find("\n", rows.offset) + 1 or len(rows.text.start)
        rows = TextRows(rows.text, below, rows.separator)
    elif (
        has_plain_header
        and roles.follow_from_titles
        and options.signals
        and not (options.events_from or rows.notes)
    ):
        if len(_LAYOUTS) >= _MOST_LAYOUTS:
            _LAYOUTS.clear()
        _LAYOUTS[key] = rows.separator, roles
    rates = stated_rates(table)
    if rates and (roles.clock is None or roles.clock_is_unnamed):
        if options.fs and not np.isclose(rates, options.fs, 0.005).any():
            raise ValueError(f"fs is {options.fs:g} Hz, but its header says {_in_hertz(rates)}")
        if len(rates) == 1:
            options = replace(options, fs=options.fs or rates[0])
    return read_rows(rows, roles, options, rates)


def _in_hertz(rates: Sequence[float]) -> str:
    return " and ".join(f"{rate:g} Hz" for rate in rates)


def read_rows(
    rows: TableRows, roles: Roles, options: ReadOptions, header_rates: Sequence[float] = ()
) -> list[Recording]:
    """Read the columns that have a role, and give each subject's recording."""
    numeric, textual = list(roles.signals), list(roles.marks)
    if roles.subject is not None:
        textual.append(roles.subject)
    textual += sorted({*roles.maybe_subjects, *roles.runs, *roles.beside_runs}.difference(textual))
    rows.may_hold_words = roles.unasked
    if roles.intervals is not None:  # A cell can hold several.
        rows.may_hold_words = [roles.intervals]
        textual.append(roles.intervals)
    # The clock is read as the last column of its type, so that `whole` leaves it out.
    whole = ChunkJoiner(len(numeric), len(textual))
    stamps = None
    if roles.clock is not None and roles.clock_is_text:
        textual.append(roles.clock)
        stamps = Timestamps(roles.names[roles.clock], rows.line_of)
    elif roles.clock is not None:
        numeric.append(roles.clock)
    if roles.intervals is not None:
        cells = rows.read(roles.names, numeric, options, textual, timed=True)
        return _intervals(
            cells, dict(zip(textual, cells.texts, strict=True)), stamps, roles, options, rows
        )

    clock = Clock(len(roles.signals), rows.line_of)
    restarts: set[int] = set()
    latest = np.empty(0)
    for chunk in rows.chunks(roles.names, numeric, textual, options, roles.clock is not None):
        if roles.clock is not None:
            chunk, times = _without_asides(chunk, _times(chunk, stamps), len(roles.signals))
            clock.add(times)
            if (roles.runs or roles.maybe_subjects) and chunk.rows:
                steps = np.diff(times, prepend=latest if whole.rows else times[0])
                restarts.update((whole.rows + np.flatnonzero(steps < 0)).tolist())
                latest = times[-1:]
        whole.add(chunk)
    cells = whole.chunk()
    if rows.first_words and len(rows.first_words) == len(roles.signals):
        raise ValueError(next(iter(rows.first_words.values())))
    rows.notes += [f"a column is left out: {cause}" for cause in rows.first_words.values()]
    texts = dict(zip(textual, cells.texts, strict=False))
    is_timed = roles.clock is not None and not (roles.clock_is_unnamed and clock.is_counter(False))
    for place in (*roles.maybe_subjects, *roles.beside_runs):
        _refuse_people(roles.names[place], texts[place], cells.rows, restarts if is_timed else None)
    # Time may start again only where another run does.
    unexplained = restarts.difference(*(texts[place].starts for place in roles.runs))
    subjects = _subjects(cells, roles)
    recordings = []
    for subject in subjects:
        their_cells, their_clock = cells, clock
        if len(subjects) > 1:
            their_cells = _part(cells, subject.first, subject.end)
            if roles.clock is not None:
                their_clock = clock.part(subject.first, subject.end)
        notes = []
        may_join = roles.runs and not any(subject.first < row < subject.end for row in unexplained)
        if may_join and (joins := their_clock.join_runs()):
            notes = [f"its time starts again, so its {joins + 1} runs follow each other, with gaps"]
        timings = []
        for fs in () if options.fs else header_rates:
            with suppress(ValueError):  # A header can give the device's rate, and not the export's.
                timings.append(_timing(their_clock, stamps, roles, replace(options, fs=fs)))
        if len(timings) > 1:
            raise ValueError(f"its header says {_in_hertz(header_rates)}: give {arg_name('fs')}")
        timing = timings[0] if timings else _timing(their_clock, stamps, roles, options)
        for place in roles.maybe_subjects:
            _refuse_people(roles.names[place], texts[place], cells.rows, timing.grid.after)
        recording = _recording(their_cells, roles, timing, options, subject.name, rows)
        recordings.append(replace(recording, notes=(*notes, *recording.notes)))
    return recordings


def _without_asides(chunk: Chunk, times: Floats, signals: int) -> tuple[Chunk, Floats]:
    """Leave out the rows that only put a remark between two samples. Their marks stay."""
    if not signals or not np.isnan(chunk.numbers[0]).any():
        return chunk, times
    filled = np.flatnonzero(~np.isnan(chunk.numbers[:signals]).all(axis=0))
    if len(filled) < 3:
        return chunk, times
    step = np.median(np.diff(times))
    is_one_step = np.abs(np.diff(times[filled]) - step) < 0.25 * step
    asides = filled[0] + np.flatnonzero(np.repeat(is_one_step, np.diff(filled)))
    asides = np.setdiff1d(asides, filled, assume_unique=True)
    numbers = [np.delete(values, asides) for values in chunk.numbers]
    texts = [
        Runs((runs.starts - np.searchsorted(asides, runs.starts)).tolist(), runs.cells)
        for runs in chunk.texts
    ]
    return Chunk(chunk.rows - len(asides), numbers, texts), np.delete(times, asides)


def _times(chunk: Chunk, stamps: Timestamps | None) -> Floats:
    return stamps.seconds(chunk.texts[-1].per_row(chunk.rows)) if stamps else chunk.numbers[-1]


def _time_unit(roles: Roles, options: ReadOptions) -> str | None:
    if roles.clock is None:
        return None
    if roles.clock_is_text:
        return "s"
    return options.time_unit or time_unit(roles.names[roles.clock], roles.units[roles.clock])


def _intervals(
    cells: Chunk,
    texts: dict[int, Runs],
    stamps: Timestamps | None,
    roles: Roles,
    options: ReadOptions,
    table: TableRows,
) -> list[Recording]:
    """Give each subject's intervals between beats."""
    unit = _time_unit(roles, options)
    # With neither a clock's name nor a unit, a column may only count the beats.
    is_timed = unit or not (roles.clock is None or roles.clock_is_unnamed)
    times = _times(cells, stamps) * TIME_UNITS[unit or "s"] if is_timed else None
    for place in roles.maybe_subjects:
        jumps = None if times is None else 1 + np.flatnonzero(abs(np.diff(times)) > _LONGEST_BEAT_S)
        _refuse_people(roles.names[place], texts[place], cells.rows, jumps)
    recordings = []
    for subject in _subjects(cells, roles):
        rows = np.arange(subject.first, subject.end)
        lengths = cells.numbers[0][rows]
        if table.first_words:
            written = texts[roles.signals[0]].per_row(cells.rows)
            rows, lengths = split_cells(written, rows, table.line_of)
        recording = recording_of_intervals(
            [lengths, *(column[rows] for column in cells.numbers[1 : len(roles.signals)])],
            roles.units[roles.signals[0]],
            None if times is None else times[rows],
            times_are_seconds=bool(unit),
        )
        start = stamps.start_time(times[subject.first]) if stamps and times is not None else None
        if start:  # A row is written as its interval ends.
            start -= timedelta(seconds=recording.intervals[0, 0])
        their_notes = (*table.notes, *recording.notes)
        recordings.append(
            replace(recording, start_time=start, subject=subject.name, notes=their_notes)
        )
    return recordings


def _subjects(cells: Chunk, roles: Roles) -> list[_Subject]:
    """Give each subject's rows. An empty cell means the subject above it."""
    names: list[str] = []
    starts = []
    if roles.subject is not None:
        runs = cells.texts[len(roles.marks)]
        for start, cell in zip(runs.starts, runs.cells, strict=True):
            if cell and (not names or cell != names[-1]):
                names.append(cell)
                starts.append(start)
    if len(set(names)) < len(names):
        raise ValueError("the rows of its subjects are mixed: sort it by subject, and then by time")
    borders = starts[1:]
    return list(map(_Subject, names or [""], [0, *borders], [*borders, cells.rows]))


def _refuse_people(title: str, runs: Runs, rows: int, breaks: Collection[int] | None) -> None:
    """Ask about a column that may name several. Time, if known, breaks off at the rows `breaks`."""
    cells = list(filter(None, runs.cells))
    values = list(dict.fromkeys(cells))
    # Codes that come back, or change while time runs on, are conditions unless titled otherwise.
    changes = [start for start, cell in zip(runs.starts, runs.cells, strict=True) if cell][1:]
    time_runs_on = breaks is not None and set(breaks).isdisjoint(changes)
    may_be_people = (len(values) == len(cells) and not time_runs_on) or PEOPLE.fullmatch(title)
    if may_be_people and 1 < len(values) <= rows / _FEWEST_ROWS_OF_A_PERSON:
        raise ValueError(
            f"its column {title!r} has {listed(values)}: if these are people, give "
            f"{column_option(title, 'subject')}, and if not, {column_option(title, 'ignore')}"
        )


def _part(cells: Chunk, first: int, end: int) -> Chunk:
    """Give the rows from `first` up to `end`."""
    texts = []
    for runs in cells.texts:
        low, high = np.searchsorted(runs.starts, [first, end - 1], "right")
        starts = [max(0, start - first) for start in runs.starts[low - 1 : high]]
        texts.append(Runs(starts, runs.cells[low - 1 : high]))
    return Chunk(end - first, [values[first:end] for values in cells.numbers], texts)


def _timing(clock: Clock, stamps: Timestamps | None, roles: Roles, options: ReadOptions) -> Timing:
    if roles.clock is None:
        return timing_on(SampleGrid(options.rate()))
    if stamps:
        return timing_on(clock.timing("s", options.fs).grid, stamps.start_time(clock.first))
    name, unit = roles.names[roles.clock], _time_unit(roles, options)
    if roles.clock_is_unnamed and not unit and clock.is_counter(is_index=name == untitled(0)):
        return timing_on(clock.grid_of_counter(options.rate()))
    try:
        return clock.timing(unit, options.fs)
    except ValueError as error:
        if not roles.clock_is_unnamed:
            raise
        raise ValueError(
            f"{name!r} runs like a clock, but {error}. If it is none, set "
            f"{arg_name('time')} to an empty name"
        ) from None


def _recording(
    cells: Chunk, roles: Roles, timing: Timing, options: ReadOptions, subject: str, rows: TableRows
) -> Recording:
    grid = timing.grid
    columns = dict(zip(roles.signals, cells.numbers, strict=True))
    events = []
    for place, runs in zip(roles.marks, cells.texts, strict=False):
        if options.events_from and (channel := as_channel(runs, cells.rows)) is not None:
            columns[place] = channel
        else:
            events.append(as_events(*events_of_marks(roles.names[place], runs, cells.rows, grid)))
    signals = standardised(
        Signal(grid.spread(values), fs=grid.fs, name=roles.names[place], unit=roles.units[place])
        for place, values in columns.items()
        if place not in rows.first_words
    )
    return Recording(
        signals,
        joined_events(events),
        notes=(*rows.notes, *timing.notes),
        start_time=timing.start_time,
        subject=subject,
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
    signals = (replace(signal, unit=unit, limits=limits) for signal in recording.signals.values())
    return replace(recording, signals=standardised(signals))
