"""Reads a file with its channels grouped, as the chain needs them."""

import os
from pathlib import Path

from .._readers.formats.hitachi import Marks
from .._readers.read import naming, read_optical
from .._signal.optical import Recording
from .._util.parameters import one_of
from .._util.warnings import warn


def read(path: str | os.PathLike[str], *, marks: Marks | None = None) -> Recording:
    """Read a SNIRF (.snirf), Hitachi ETG (.csv) or Homer (.nirs) file.

    Dark channels are left out, and named in a warning and in the recording's `notes`. A stimulus
    that the file lists twice is kept once. No personal details are kept.

    Parameters
    ----------
    path : path-like
        The file. SNIRF and Hitachi need the ``fnirs`` extra.
    marks : {"pairs", "onsets"}, optional
        Whether a Hitachi file marks both ends of each block, or only its onset. By default its
        ``StimType`` tells.

    Returns
    -------
    Recording
    """
    if marks is not None:
        one_of("marks", marks, ("pairs", "onsets"))
    with naming(path):
        recording = read_optical(Path(path), marks)
    for note in recording.notes:
        warn(UserWarning(f"{path}: {note}"))
    return recording
