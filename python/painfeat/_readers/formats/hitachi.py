"""Reads a Hitachi ETG table, also as a spreadsheet saves it."""

import csv
import io
import re
from itertools import zip_longest
from typing import Literal

import numpy as np

from ..._signal.optical import Recording
from ..._util.arg_names import arg_name
from ..._util.types import Floats
from .optical import Stimuli, assembled, starts_of

Marks = Literal["pairs", "onsets"]
#: The title of the column of stimuli.
MARK = "Mark"

_PERIOD = "Sampling Period[s]"
_SETTINGS = ["AnalyzeMode", "Mode", "Wave[nm]", "Wave Length", _PERIOD]

#: Each row's line number and its cells.
_Lines = list[tuple[int, list[str]]]


def read_hitachi(texts: list[str], marks: Marks | None) -> Recording:
    """Read the intensities in the files of one head's probes, and the onsets among the marks."""
    (settings, table, has_blocks), *others = map(_parsed, texts)
    for its_settings, its_table, _ in others:
        differ = any(its_settings[key] != settings[key] for key in ("Mode", _PERIOD))
        if differ or not np.array_equal(its_table[:, -1], table[:, -1]):
            raise ValueError("the probes differ in Mode, rate, length or marks: read each alone")
        settings["Wave Length"] += its_settings["Wave Length"]
        table = np.hstack([table[:, :-1], its_table])
    if settings["AnalyzeMode"] != ["Continuous"]:
        raise ValueError(f"its AnalyzeMode is {settings['AnalyzeMode']}, and not Continuous")
    fs, codes = 1 / float(settings[_PERIOD][0]), table[:, -1]
    stimuli = [(sample / fs, f"{codes[sample]:g}") for sample in starts_of(codes)]
    if marks is None and has_blocks:
        _require_pairs(stimuli)
        marks = "pairs"
    if marks == "pairs":
        stimuli = _openings(stimuli)
    # A title holds the measured wavelength, as in CH1(700.1), which is near a nominal one.
    measured = [float(title.partition("(")[2].rstrip(")")) for title in settings["Wave Length"]]
    nominal = np.array(settings["Wave[nm]"], np.float64)
    wavelengths = nominal[np.abs(np.subtract.outer(measured, nominal)).argmin(axis=1)]
    names = _channels("".join(settings["Mode"]), len(measured) // len(nominal))
    channels = np.repeat(names, len(nominal)).tolist()
    distances = np.full(len(channels), np.nan)
    return assembled(table[:, :-1].T, fs, channels, wavelengths, distances, "mm", stimuli)


def _channels(mode: str, count: int) -> list[str]:
    """Name the channels of one or more probes, each a grid of sources and detectors in turn."""
    grid = re.match(r"([2-9])x([1-9]\d?)", mode)
    height, width = map(int, grid.groups()) if grid else (0, 0)
    optodes = [(row, column) for row in range(height) for column in range(width)]
    sources = [optode for optode in optodes if sum(optode) % 2 == 0]
    detectors = [optode for optode in optodes if sum(optode) % 2]
    # Channels lie between neighbours, and are numbered by where they lie, row by row.
    pairs = sorted(
        (row + other_row, column + other_column, source, detector)
        for source, (row, column) in enumerate(sources, start=1)
        for detector, (other_row, other_column) in enumerate(detectors, start=1)
        if abs(row - other_row) + abs(column - other_column) == 1
    )
    if not pairs or count % len(pairs):
        raise ValueError(f"its Mode is {mode!r}, which is no grid of probes with {count} channels")
    return [
        f"S{source + probe * len(sources)}_D{detector + probe * len(detectors)}"
        for probe in range(count // len(pairs))
        for *_, source, detector in pairs
    ]


def _require_pairs(stimuli: Stimuli) -> None:
    for (time, code), (_, end) in zip_longest(stimuli[::2], stimuli[1::2], fillvalue=(0.0, "")):
        if code != end:
            raise ValueError(
                f"its StimType is BLOCK, which marks both ends of a block, but mark {code} at "
                f"{time:g} s is not followed by its like. Give fnirs.read marks='pairs' or "
                f"marks='onsets'; elsewhere, {arg_name('events_from')} {MARK} takes every mark"
            )


def _openings(stimuli: Stimuli) -> Stimuli:
    """Give every other mark of each code. The last block may have lost its end."""
    openings = []
    for code in {code for _, code in stimuli}:
        openings += [(time, label) for time, label in stimuli if label == code][::2]
    return openings


def _parsed(text: str) -> tuple[dict[str, list[str]], Floats, bool]:
    """Give the settings, the intensities and then the marks, and whether those are blocks."""
    match = re.search(r'File Version[" ]*([,;\t])', text, re.IGNORECASE)
    if not match:
        raise ValueError("it has no 'File Version' line")
    separator = match[1]
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    stripped = ((reader.line_num, [cell.strip() for cell in row]) for row in reader)
    rows = [(line, cells) for line, cells in stripped if any(cells)]

    data = _find(rows, "Data")
    header = rows[:data]
    settings = {}
    for key in _SETTINGS:
        _, cells = header[_find(header, key)]
        settings[key] = [cell for cell in cells[1:] if cell]
    if len(rows) < data + 3:
        raise ValueError("it has no samples after its 'Data' line")
    titles_line, titles = rows[data + 1]
    titles = [title.lower() for title in titles]
    columns = [*settings["Wave Length"], MARK]
    if missing := [name for name in columns if name.lower() not in titles]:
        message = f"line {titles_line} has no column {missing[0]!r}"
        if len(missing) > 1:
            message += "; of a Hitachi export, only the MES file of intensities is read"
        raise ValueError(message)
    places = {name: titles.index(name.lower()) for name in columns}

    def number(cell: str, where: str) -> float:
        try:
            # Only where commas do not separate the cells can one be the decimal mark.
            return float(cell if separator == "," else cell.replace(",", "."))
        except ValueError:
            raise ValueError(f"{where} holds {cell!r}, which is not a number") from None

    period = number("".join(settings[_PERIOD]), _PERIOD)
    if not 0 < period < np.inf:
        raise ValueError(f"its {_PERIOD} is {period:g}")
    settings[_PERIOD] = [str(period)]
    lines = []
    for line, cells in rows[data + 2 :]:
        cells += [""] * (len(titles) - len(cells))
        lines.append([number(cells[at], f"line {line}, {name}") for name, at in places.items()])
    has_blocks = any(
        list(map(str.lower, cells[:2])) == ["stimtype", "block"] for _, cells in header
    )
    return settings, np.array(lines), has_blocks


def _find(rows: _Lines, key: str) -> int:
    for index, (_, cells) in enumerate(rows):
        if cells[0].lower() == key.lower():
            return index
    raise ValueError(f"it has no {key!r} line")
