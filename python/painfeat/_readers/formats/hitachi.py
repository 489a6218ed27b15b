"""Reads a Hitachi ETG table, also as a spreadsheet saves it."""

from typing import Literal

import numpy as np

from ..._core import read_hitachi_tables
from ..._signal.optical import Recording
from .optical import assembled

Marks = Literal["pairs", "onsets"]
#: The title of the column of stimuli.
MARK = "Mark"


def read_hitachi(texts: list[str], marks: Marks | None) -> Recording:
    """Read the intensities in the files of one head's probes, and the onsets among the marks."""
    read = read_hitachi_tables(texts, marks)
    distances = np.full(len(read.channels), np.nan)
    return assembled(
        read.intensities, read.fs, read.channels, read.wavelengths, distances, "mm", read.stimuli
    )
