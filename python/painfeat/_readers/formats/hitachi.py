"""Reads a Hitachi ETG table, by putting it back into the one form that MNE parses."""

import csv
import io
import re
import tempfile
from itertools import zip_longest
from pathlib import Path
from typing import Literal

import numpy as np

from ..._signal.optical import Recording
from ..._util.arg_names import arg_name
from ..._util.extras import require
from .optical import Stimuli, assembled, starts_of

Marks = Literal["pairs", "onsets"]
#: The title of the column of stimuli.
MARK = "Mark"

_SETTINGS = ["File Version", "AnalyzeMode", "Mode", "Wave[nm]", "Wave Length", "Sampling Period[s]"]
_FIRST_KEYS = re.compile(
    r'^[" \t,;]*(Header|File Version|(?:Patient|Analyze) Information|AnalyzeMode)[" ]*(?:[,;\t]|$)',
    re.IGNORECASE | re.MULTILINE,
)

#: Each row's line number and its cells.
_Lines = list[tuple[int, list[str]]]


def is_table(start: str) -> bool:
    """Tell such a table by its first lines, even if one of them is damaged."""
    return len({key.lower() for key in _FIRST_KEYS.findall(start, 0, 2048)}) >= 3


def read_hitachi(text: str, marks: Marks | None) -> Recording:
    """Read one probe's intensities, and the onsets among its marks."""
    mne = require("mne", "fnirs")
    table, has_blocks = _tidied(text)
    with tempfile.TemporaryDirectory() as folder:
        tidy = Path(folder) / "tidy.csv"
        tidy.write_text(table, "latin-1")
        raw = mne.io.read_raw_hitachi(tidy, preload=True, verbose="warning")
    fs, codes = raw.info["sfreq"], raw.get_data(MARK)[0]
    stimuli = [(sample / fs, f"{codes[sample]:g}") for sample in starts_of(codes)]
    if marks is None and has_blocks:
        _require_pairs(stimuli)
        marks = "pairs"
    if marks == "pairs":
        stimuli = _openings(stimuli)
    raw.pick("fnirs_cw_amplitude")
    channels, wavelengths = zip(*(name.split() for name in raw.ch_names), strict=True)
    distances = np.full(len(channels), np.nan)
    return assembled(raw.get_data(), fs, channels, wavelengths, distances, "mm", stimuli)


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


def _tidied(text: str) -> tuple[str, bool]:
    """Give the table without personal details, and whether its stimuli are blocks."""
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

    def number(cell: str, where: str) -> str:
        try:
            # Only where commas do not separate the cells can one be the decimal mark.
            return str(float(cell if separator == "," else cell.replace(",", ".")))
        except ValueError:
            raise ValueError(f"{where} holds {cell!r}, which is not a number") from None

    period = "Sampling Period[s]"
    settings[period] = [number("".join(settings[period]), period)]
    lines = [["Header"], *([key, *values] for key, values in settings.items()), ["Data"], columns]
    for line, cells in rows[data + 2 :]:
        cells += [""] * (len(titles) - len(cells))
        lines.append([number(cells[at], f"line {line}, {name}") for name, at in places.items()])
    has_blocks = any(
        list(map(str.lower, cells[:2])) == ["stimtype", "block"] for _, cells in header
    )
    return "".join(",".join(cells) + "\n" for cells in lines), has_blocks


def _find(rows: _Lines, key: str) -> int:
    for index, (_, cells) in enumerate(rows):
        if cells[0].lower() == key.lower():
            return index
    raise ValueError(f"it has no {key!r} line")
