"""LabChart's text exports: blocks of rows, each below a header of its own."""

import re
from datetime import datetime, timedelta
from itertools import chain
from typing import NamedTuple

import numpy as np

from ..._core import (
    TIME_UNITS,
    Columns,
    SampleGrid,
    cells_of,
    distinct,
    is_number,
    listed,
    number_of,
    read_columns,
    time_unit,
)
from ..._signal.recording import Recording, Signal, as_events, standardised
from ..options import ReadOptions
from ..text.decoding import Text
from .timestamps import seconds_of_clock

#: How each block starts.
LABCHART = "Interval="

_KEYS = re.compile(r"(?:[\w ]+=.*\n)+")
_COMMENTS = re.compile(r"#(?:\*|\d+) ")
_EXCELS_DAY_0 = datetime(1899, 12, 30)
_EXCELS_LAST_DAY = 100_000
# Without their dates, blocks are set this many seconds apart, so that no window spans two.
_UNKNOWN_PAUSE = 1.0
_LONGEST_BLOCK = 1e8  # Seconds.


def rate_of_interval(step: str, unit: str) -> float:
    """Give the rate of a header's time between samples, such as ``0.5`` and ``ms``."""
    known_unit = is_number(step) and number_of(step) > 0 and time_unit("", unit or "?")
    if not known_unit:
        raise ValueError(f"its time between samples, {step} {unit}, cannot be read")
    return float(f"{1 / (number_of(step) * TIME_UNITS[known_unit]):.9g}")


class _Block(NamedTuple):
    """What a block's header and first rows say."""

    fs: float
    units: dict[str, str]
    #: The number of columns, for time and date, before the channels.
    time_columns: int
    start_time: datetime | None
    text: Text
    header_lines: int


def _with_one_comment_cell(lines: str) -> str:
    """Take the tabs and quotes out of comments, which would split them into several cells."""
    if "#" not in lines:
        return lines
    return re.sub(r"(?m)(?<=\t)#(?:\*|\d+) .*", lambda match: re.sub('[\t"]', " ", match[0]), lines)


def _start_time(cells: list[str], seconds_later: float) -> datetime | None:
    """Take the day from Excel's number, as the written date after it can be in any order."""
    if not (cells and is_number(cells[0]) and 0 < number_of(cells[0]) < _EXCELS_LAST_DAY):
        return None
    days = number_of(cells[0])
    start = _EXCELS_DAY_0 + timedelta(days)
    # A spreadsheet rounds the number, so the written time of day is more exact.
    if len(cells) > 1 and (time := re.search(r" (\d\d?):(\d\d):(\d\d?(?:[.,]\d+)?)$", cells[1])):
        seconds = seconds_of_clock(int(time[1]), int(time[2]), number_of(time[3]))
        start = _EXCELS_DAY_0 + timedelta(int(days), seconds)
    return start + timedelta(seconds=seconds_later)


def _units(keys: dict[str, list[str]]) -> dict[str, str]:
    """Give each channel's unit. One that has none, or a star, has that of its range."""
    titles = keys["ChannelTitle="]
    while titles and not titles[-1]:
        titles.pop()
    ranges = dict(enumerate(keys.get("Range=", [])))
    stated = dict(enumerate(keys.get("UnitName=", [])))
    units = {}
    for place, name in enumerate(distinct(titles)):
        unit = stated.get(place, "*")
        units[name] = ranges.get(place, "").partition(" ")[2] if unit == "*" else unit
    return units


def _block(text: Text) -> _Block:
    header = _KEYS.match(text.start)
    lines = header[0].split("\n") if header else []
    keys = {key: cells for key, *cells in (cells_of(line, "\t") for line in lines)}
    if not (header and keys.get("ChannelTitle=") and keys.get(LABCHART)):
        raise ValueError(
            "its LabChart header lacks the interval or the channel titles: export it with the "
            "block header, and with tabs between cells"
        )
    interval, _, unit = keys[LABCHART][0].partition(" ")
    fs = rate_of_interval(interval, unit.partition(" ")[0])
    units = _units(keys)

    lines = (text.start[header.end() : header.end() + 100_000] + "\n").split("\n")[:2]
    first, second = (cells_of(line.partition("\t#")[0].rstrip(), "\t") for line in lines)
    time_columns = len(first) - len(units)
    if not 0 <= time_columns <= 2:
        titles = listed(keys["ChannelTitle="])
        raise ValueError(f"its header has the channels {titles}, but its rows {len(first)} cells")
    into_block = 0.0  # An export can start in the middle of a block.
    if time_columns == 1 and is_number(first[0]) and is_number(second[0]):
        time = number_of(first[0])
        step = number_of(second[0]) - time
        if abs(step * fs - 1) > 0.5:
            raise ValueError(f"its header says {fs:g} Hz, but its rows are {step:g} s apart")
        if keys.get("TimeFormat=", [])[:1] == ["StartOfBlock"] and abs(time) < _LONGEST_BLOCK:
            into_block = time
    start_time = _start_time(keys.get("ExcelDateTime=", []), into_block)
    return _Block(fs, units, time_columns, start_time, text, header[0].count("\n"))


def read_labchart(text: Text, options: ReadOptions) -> Recording:
    """Read the blocks as one recording with gaps between them, and the comments as events."""
    blocks = map(_block, text.changed(_with_one_comment_cell).sections(LABCHART))
    first = next(blocks)
    wanted = options.wanted(first.units)
    parts = []
    comments: list[tuple[int, str]] = []
    notes = []
    # The row that follows each pause, and the samples that the pause lasts.
    after, missing = [], list[int]()
    rows_read = lines_read = 0
    for block in chain([first], blocks):
        where = f"block at line {lines_read + 1}"
        if (block.fs, block.units) != (first.fs, first.units):
            raise ValueError(f"its {where} differs in rate, channels or units: export it alone")
        if rows_read:
            if block.start_time and first.start_time:
                since_start = (block.start_time - first.start_time).total_seconds()
                pause = since_start - (rows_read + sum(missing)) / first.fs
            else:
                pause = _UNKNOWN_PAUSE
                notes.append(f"the {where} has no date, so its times are not true")
            if pause < -1:
                notes.append(
                    f"the {where} is dated before the end of the one above it, "
                    "so its times are not true"
                )
            after.append(rows_read)
            missing.append(max(1, round(pause * first.fs)))
        rows = _read_block(block, wanted, lines_read + 1, options)
        parts.append(rows.numbers)
        for row, cell in rows.remarks:
            labels = map(str.strip, _COMMENTS.split(f"{cell} "))
            comments += [(rows_read + row, label) for label in labels if label]
        notes += rows.notes
        rows_read += rows.rows
        lines_read = rows.line_of(rows.rows) - 1

    grid = SampleGrid(first.fs, after, missing, len(wanted))
    if after:
        notes.append(f"it has {len(after) + 1} blocks, and the time between them is NaN")
    signals = []
    for name in wanted:
        # Each column is let go as it is joined, so that the recording is not held twice.
        values = grid.spread(
            np.concatenate([part.pop(0) for part in parts]) if after else parts[0].pop(0)
        )
        signals.append(Signal(values, fs=grid.fs, name=name, unit=first.units[name]))
    times = [grid.place(row) / grid.fs for row, _ in comments]
    events = as_events(times, [label for _, label in comments])
    return Recording(standardised(signals), events, notes=tuple(notes), start_time=first.start_time)


def _read_block(block: _Block, wanted: list[str], first_line: int, options: ReadOptions) -> Columns:
    """Read a block's channels, and its comments as remarks."""
    names = ["time"] * block.time_columns + [*block.units, "comments"]
    numeric = [names.index(name, block.time_columns) for name in wanted]
    rows = read_columns(
        block.text,
        block.header_lines,
        "\t",
        names,
        numeric,
        options,
        textual=[len(names) - 1],
        timed=True,
        first_line=first_line,
    )
    for row, cell in rows.remarks:
        if is_number(cell):  # The first row was short, so the columns may have shifted.
            raise ValueError(
                f"line {rows.line_of(row)} has more values than its block's first row: fill the "
                "empty cells with NaN"
            )
    return rows
