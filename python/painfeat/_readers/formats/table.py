"""CSV, TSV and text tables with a column for each signal, Shimmer's and BioSPPy's among them."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..._signal.names import resolve_all
from ..._signal.recording import Recording, Signal, as_events, standardised
from ..._util.spelling import spelled
from ..._util.types import Floats
from ..options import ReadOptions
from .clock import Grid, grid_of_steps, grid_of_times
from .header import UNNAMED, names_and_units, time_column, time_unit, untitled
from .text import MISSING, Cells, Table, find_table, is_number

_CLOCK_TEXT = re.compile(r'"?(?:\d{4}-\d\d-\d\d[ T]|\d+ days )?\d+:\d\d:\d\d')
_EVENTS = re.compile(r"(?:event|marker|trigger)s?|.*_event_marker_cal", re.I)


def read_table(text: str, options: ReadOptions, columns: Sequence[str] | None = None) -> Recording:
    """Read a table. `columns` names those of a table that has no header."""
    table = find_table(text, options)
    names, units = (list(columns), [""] * len(columns)) if columns else names_and_units(table)
    is_text = [*table.textual, *[False] * len(names)]
    if len(names) > 1 and names[-1][:2] == "CH":
        table = _without_counts(table)
    clock = time_column(names, options.time)
    # pandas gives its index no title, and it shows which rows were dropped.
    is_index = clock is None and options.time is None and names[0] == untitled(0)
    if is_index and (not is_text[0] or _CLOCK_TEXT.match(table.body)):
        clock = 0
    marks = [place for place, name in enumerate(names) if _EVENTS.fullmatch(name)]
    chosen = _chosen(names, units, is_text, {clock, *marks}, options.signals)

    clocks = [] if clock is None else [clock]
    clock_is_text = clock is not None and is_text[clock]
    cells = table.read(
        names,
        chosen + ([] if clock_is_text else clocks),
        options,
        textual=marks + (clocks if clock_is_text else []),
        timed=clock is not None,
    )
    if clock is None:
        grid = Grid(options.rate())
    elif clock_is_text:
        grid = grid_of_times(_seconds(cells, names[clock]), cells.lines, "s", options.fs)
    else:
        times, unit = cells.numbers[-1], options.time_unit or time_unit(names[clock], units[clock])
        if is_index and not (times % 1).any():
            grid = _grid_of_row_numbers(times, cells, options.rate())
        else:
            grid = grid_of_times(times, cells.lines, unit, options.fs)

    signals = (
        Signal(grid.spread(values), fs=grid.fs, name=names[place], unit=units[place])
        for place, values in zip(chosen, cells.numbers, strict=False)
    )
    recording = Recording(standardised(signals), notes=grid.notes())
    return (
        replace(recording, events=_events(cells.texts[: len(marks)], grid)) if marks else recording
    )


def read_biosppy(text: str, options: ReadOptions) -> Recording:
    """Read BioSPPy's simple text format, which states its rate and labels in comments."""
    settings = dict(re.findall(r"(?m)^# (.*):= (.*)$", text[:4096]))
    fs = float(settings["Sampling Rate (Hz)"]) if "Sampling Rate (Hz)" in settings else options.fs
    recording = read_table(text, replace(options, fs=fs), settings.get("Labels", UNNAMED).split())
    unit, limits = settings.get("Units", ""), None
    if "Resolution" in settings and not unit:
        unit, limits = "counts", (0, 2 ** int(settings["Resolution"]) - 1)
    signals = (replace(s, unit=unit, limits=limits) for s in recording.signals.values())
    return replace(recording, signals=standardised(signals))


def _without_counts(table: Table) -> Table:
    """Drop the row in which AcqKnowledge gives each channel's number of samples."""
    first, _, rest = table.body.partition("\n")
    if first.split(table.separator)[1:2] != [str(rest.rstrip().count("\n") + 1)]:
        return table
    return replace(table, body=rest, first_line=table.first_line + 1)


def _grid_of_row_numbers(numbers: Floats, cells: Cells, fs: float) -> Grid:
    steps = np.diff(numbers)
    if not steps.size or not steps.min() > 0:
        return Grid(fs)  # An index that starts again comes from joined tables, and shows no gaps.
    return grid_of_steps(fs, np.maximum(np.rint(steps / np.median(steps)), 1), cells.lines)


def _chosen(
    names: list[str],
    units: list[str],
    is_text: list[bool],
    others: set[int | None],
    wanted: Sequence[str] | None,
) -> list[int]:
    places = [place for place in range(len(names)) if place not in others]
    if wanted is None or names == [UNNAMED]:
        return [p for p in places if not is_text[p] and names[p] != untitled(p)]
    offered = {names[place]: units[place] for place in places}
    return [names.index(name) for name in resolve_all(wanted, offered)]


def _seconds(cells: Cells, name: str) -> Floats:
    texts = pd.Series(cells.texts[-1]).str.replace(",", ".")
    if re.match(r"\d{4}-", texts[0]):
        times = pd.to_datetime(texts, format="ISO8601", utc=True, errors="coerce")
        spans = times - times[0]
    else:
        spans = pd.to_timedelta(texts.where(texts.str.count(":") == 2), errors="coerce")
    seconds: Floats = np.asarray(spans.dt.total_seconds(), np.float64)
    if texts[0].count("-") == 0:
        seconds = seconds + 86400 * np.cumsum(np.diff(seconds, prepend=0) < -86000)  # Midnight.
    if np.isnan(seconds).any():
        row = int(np.argmax(np.isnan(seconds)))
        raise ValueError(
            f"line {cells.lines[row]}, column {name!r}: {cells.texts[-1][row]!r} is not a number, "
            f"an ISO date or hh:mm:ss. To go by {spelled('fs')} alone, set {spelled('time')} to "
            "an empty name"
        )
    return seconds


def _events(columns: list[list[str]], grid: Grid) -> NDArray[np.void]:
    """Give an event wherever a column turns to a value that does not stand for none."""
    rows, labels = [], []
    for column in columns:
        cells = np.array(["", *column], object)
        for row in np.flatnonzero(cells[1:] != cells[:-1]):
            label = column[row]
            if is_number(label):
                number = float(label.replace(",", ".").replace("−", "-"))
                label = f"{number:.15g}" if number > 0 else ""
            if label.lower() not in {*MISSING, "false"}:
                rows.append(row)
                labels.append(label)
    places = np.array(rows, np.int64) if grid.places is None else grid.places[rows]
    return as_events(places / grid.fs, labels)
