"""The intervals between beats, as a chest strap or a watch exports them."""

import re
from pathlib import Path

import numpy as np

from ..._core import beat_intervals
from ..._signal.recording import Recording
from ..options import ReadOptions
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
    ends, lengths, notes = beat_intervals(lengths, "ms")
    return Recording({}, intervals=np.array([ends, lengths]), notes=tuple(notes))
