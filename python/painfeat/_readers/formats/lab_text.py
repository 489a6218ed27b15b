"""The text exports of LabChart and AcqKnowledge."""

import re
from datetime import datetime, timedelta
from itertools import chain
from typing import NamedTuple

import numpy as np

from ..._signal.names import distinct, listed
from ..._signal.recording import Recording, Signal, as_events, standardised
from ..options import TIME_UNITS, ReadOptions
from ..text.cells import cells_of, is_number, number_of
from ..text.decoding import Text
from ..text.header import time_unit
from ..text.rows import Growing, TextRows
from .clock import grid_of_gaps

LABCHART = "Interval="
ACQKNOWLEDGE = re.compile(
    r"(?:.*\n)?([\d.,]+(?:e[-+]?\d+)?) (\w+)/sample[\t,;]*\n(\d{1,4}) channels?[\t,;]*\n", re.I
)

_KEYS = re.compile(r"(?:[\w ]+=.*\n)+")
_COMMENTS = re.compile(r"#(?:\*|\d+) ")
_EXCELS_DAY_0, _EXCELS_LAST_DAY = datetime(1899, 12, 30), 100_000
# Without their dates, blocks are set this many seconds apart, so that no window spans two.
_UNKNOWN_PAUSE = 1.0
_LONGEST_BLOCK = 1e8  # Seconds.


def _rate(step: str, unit: str) -> float:
    if not (is_number(step) and number_of(step) > 0 and (known := time_unit("", unit or "?"))):
        raise ValueError(f"its time between samples, {step} {unit}, cannot be read")
    return float(f"{1 / (number_of(step) * TIME_UNITS[known]):.9g}")


class _Block(NamedTuple):
    """What a block's header and first rows say."""

    fs: float
    units: dict[str, str]
    #: The columns of time and date before the channels.
    leading: int
    start_time: datetime | None
    rows: TextRows


def _with_one_comment_cell(lines: str) -> str:
    if "#" not in lines:
        return lines
    return re.sub(r"(?m)(?<=\t)#(?:\*|\d+) .*", lambda own: re.sub('[\t"]', " ", own[0]), lines)


def _start_time(days: str, written: str, since: float) -> datetime | None:
    """Take the day from Excel's number, as the written date can be in any order."""
    if not (is_number(days) and 0 < number_of(days) < _EXCELS_LAST_DAY):
        return None
    start = _EXCELS_DAY_0 + timedelta(number_of(days))
    # A spreadsheet rounds the number.
    if found := re.search(r" (\d\d?):(\d\d):(\d\d?(?:[.,]\d+)?)$", written):
        seconds = 3600 * int(found[1]) + 60 * int(found[2]) + number_of(found[3])
        start = _EXCELS_DAY_0 + timedelta(int(number_of(days)), seconds)
    return start + timedelta(seconds=since)


def _block(text: Text) -> _Block:
    header = _KEYS.match(text.start)
    lines = header[0].split("\n") if header else []
    keys = {key: cells for key, *cells in (cells_of(line, "\t") for line in lines)}
    if not (header and keys.get("ChannelTitle=") and keys.get(LABCHART)):
        raise ValueError(
            "its LabChart header lacks the interval or the channel titles: export it with the "
            "block header, and with tabs between cells"
        )
    fs = _rate(*f"{keys[LABCHART][0]} ".split(" ")[:2])
    titles = keys["ChannelTitle="]
    while titles and not titles[-1]:
        titles.pop()
    ranges = [own.partition(" ")[2] for own in keys.get("Range=", [])] + [""] * len(titles)
    stated = keys.get("UnitName=", []) + ["*"] * len(titles)
    units = [
        ranges[place] if stated[place] == "*" else stated[place] for place in range(len(titles))
    ]

    lines = text.start[header.end() : header.end() + 100_000].split("\n")[:2]
    first, second = (cells_of(line.partition("\t#")[0].rstrip(), "\t") for line in [*lines, ""][:2])
    leading, since = len(first) - len(titles), 0.0
    if not 0 <= leading <= 2:
        raise ValueError(
            f"its header has the channels {listed(titles)}, but its rows {len(first)} cells"
        )
    if leading == 1 and is_number(first[0]) and is_number(second[0]):
        step = number_of(second[0]) - number_of(first[0])
        if abs(step * fs - 1) > 0.5:
            raise ValueError(f"its header says {fs:g} Hz, but its rows are {step:g} s apart")
        since = number_of(first[0]) * (keys.get("TimeFormat=", [""])[:1] == ["StartOfBlock"])
    days, written, *_ = *keys.get("ExcelDateTime=", []), "", ""
    start = _start_time(days, written, since if abs(since) < _LONGEST_BLOCK else 0)
    return _Block(
        fs,
        dict(zip(distinct(titles), units, strict=True)),
        leading,
        start,
        TextRows(text, header.end(), "\t"),
    )


def read_labchart(text: Text, options: ReadOptions) -> Recording:
    """Read the blocks as one recording with gaps between them, and the comments as events."""
    blocks = map(_block, text.changed(_with_one_comment_cell).sections(LABCHART))
    first = next(blocks)
    wanted = options.wanted(first.units)
    columns, notes, comments = {name: Growing() for name in wanted}, [], []
    done, line, filled, starts, pauses = 0, 0, 0, [], []
    for block in chain([first], blocks):
        if (block.fs, block.units) != (first.fs, first.units):
            raise ValueError(
                f"its block at line {line + 1} differs in rate, channels or units: export it alone"
            )
        if done:
            pause = _UNKNOWN_PAUSE
            if block.start_time and first.start_time:
                pause = (block.start_time - first.start_time).total_seconds() - (
                    done + filled
                ) / first.fs
            else:
                notes.append(f"the block at line {line + 1} has no date, so its times are not true")
            if pause < -1:
                notes.append(
                    f"the block at line {line + 1} is dated before the end of the one above it, "
                    "so its times are not true"
                )
            starts.append(done)
            pauses.append(max(1, round(pause * first.fs)))
            filled += pauses[-1]
        names = ["time"] * block.leading + [*block.units, "comments"]
        block.rows.line += line
        first_row = done
        for chunk in block.rows.chunks(
            names,
            [names.index(name, block.leading) for name in wanted],
            [len(names) - 1],
            options,
            True,
        ):
            for column, values in zip(columns.values(), chunk.numbers, strict=True):
                column.extend(values)
            for row, cell in (
                enumerate(chunk.texts[0].each(chunk.rows)) if any(chunk.texts[0].cells) else ()
            ):
                if is_number(cell):  # The first row was short, so the columns may have shifted.
                    raise ValueError(
                        f"line {block.rows.line_of(done - first_row + row)} has more values than "
                        "its block's first row: fill the empty cells with NaN"
                    )
                comments += [
                    (done + row, own.strip()) for own in _COMMENTS.split(f"{cell} ") if own.strip()
                ]
            done += chunk.rows
        notes, line = notes + block.rows.notes, block.rows.line - 1

    grid = grid_of_gaps(first.fs, np.array(starts, np.int64), np.array(pauses, float), len(wanted))
    if starts:
        notes.append(f"it has {len(starts) + 1} blocks, and the time between them is NaN")
    signals = (
        Signal(grid.spread(own.values), fs=grid.fs, name=name, unit=first.units[name])
        for name, own in columns.items()
    )
    times = grid.places(np.array([row for row, _ in comments], np.int64)) / grid.fs
    events = as_events(times, [label for _, label in comments])
    return Recording(standardised(signals), events, notes=tuple(notes), start_time=first.start_time)


def read_acqknowledge(text: Text, options: ReadOptions) -> Recording:
    """Read the channels by the names, the units and the rate in the header."""
    found = ACQKNOWLEDGE.match(text.start)
    assert found
    fs, count = _rate(found[1], found[2]), int(found[3])
    *lines, _ = text.start[found.end() :].split("\n", 2 * count + 2)
    if len(lines) < 2 * count + 2:
        raise ValueError(f"its AcqKnowledge header ends before its {count} channels do")
    described = [line.strip(' \t,;"') for line in lines[: 2 * count]]
    units = dict(zip(distinct(described[::2]), described[1::2], strict=True))

    titles, counts = lines[-2:]
    separator = next((mark for mark in "\t;," if mark in titles), "\t")
    leading = len([title for title in cells_of(titles, separator) if title]) - count
    if leading not in (0, 1):
        raise ValueError(f"it has {count} channels, but the titles {titles.strip()!r}")
    stated = [
        re.fullmatch(r"(\d+)(?: samples)?", cell)
        for cell in cells_of(counts, separator)[leading:][:count]
    ]
    has_counts = all(stated) and not (leading and cells_of(counts, separator)[0])
    offset = found.end() + sum(len(line) + 1 for line in lines[: None if has_counts else -1])

    names, wanted = ["time"] * leading + list(units), options.wanted(units)
    rows = TextRows(text, offset, separator)
    cells = rows.read(names, [names.index(name, leading) for name in wanted], options, timed=True)
    announced = max((int(own[1]) for own in stated if own and has_counts), default=cells.rows)
    notes = [f"it holds {cells.rows:,} of its {announced:,} samples"] * (cells.rows != announced)
    signals = (
        Signal(x, fs=fs, name=name, unit=units[name])
        for name, x in zip(wanted, cells.numbers, strict=True)
    )
    return Recording(standardised(signals), notes=(*rows.notes, *notes))
