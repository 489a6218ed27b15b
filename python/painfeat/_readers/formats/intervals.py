"""The intervals between beats, as a chest strap or a watch exports them."""

import re
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..._core import beat_intervals
from ..._signal.recording import Recording
from ..._util.types import Floats
from ..options import ReadOptions
from ..text.cells import is_number, is_text, number_of
from ..text.decoding import Text

#: A file's name that says that its one column of numbers is intervals.
NAMED = re.compile(r"(?<![a-z])(?:rri?|ibi|ppi|nni?|hrv|intervals?)(?![a-z])", re.I)


def is_list(start: str) -> bool:
    """Tell text that starts with one number a line."""
    return bool(re.match(r"\s*(?:[\d.]+ *\n){2}", start))


def read_hrm(path: Path, options: ReadOptions) -> Recording:
    """Read Polar's format, in which the recording interval 238 stands for each beat."""
    text = Text.of(path, options.encoding).whole()
    data = re.search(r"(?m)^\[HRData\]\s*([^\[]*)", text)
    if not (data and re.search(r"(?m)^Interval=238\b", text)):
        raise ValueError("it holds no beat intervals, which need Interval=238 and [HRData]")
    lengths = np.array(re.findall(r"(?m)^ *(\d+)", data[1]), float)
    return recording_of_intervals([lengths], "ms", None, times_are_seconds=True)


def split_cells(
    cells: list[str], rows: NDArray[np.intp], line_of: Callable[[int], int]
) -> tuple[NDArray[np.intp], Floats]:
    """Give each interval's row and length, where a cell lists those that came in one packet."""
    places, lengths = [], []
    for row in rows:
        for piece in re.split(r"[\s;|:\[\]]+|, ", cells[row]):
            if is_text(piece):
                raise ValueError(f"line {line_of(row)}: {cells[row]!r} is not a number")
            if is_number(piece):
                places.append(row)
                lengths.append(number_of(piece))
    return np.array(places, np.intp), np.array(lengths)


def recording_of_intervals(
    columns: list[Floats], unit: str, times: Floats | None, *, times_are_seconds: bool
) -> Recording:
    """Give the intervals of the first column, without those that a second one blocks.

    Each ends where the last one did, plus its length. The rows' `times` only show gaps.
    """
    blockers = columns[1] if len(columns) > 1 else None
    ends, lengths, notes = beat_intervals(columns[0], unit, times, blockers, times_are_seconds)
    return Recording({}, intervals=np.array([ends, lengths]), notes=tuple(notes))
