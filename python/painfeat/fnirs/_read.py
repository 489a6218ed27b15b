"""Reads a file with its channels grouped, as the chain needs them."""

import os
from collections.abc import Sequence
from pathlib import Path

from .._readers.formats.hitachi import Marks
from .._readers.read import naming, read_optical
from .._signal.optical import Recording
from .._util.parameters import one_of
from .._util.types import AnyPath
from .._util.warnings import warn


def read(path: AnyPath | Sequence[AnyPath], *, marks: Marks | None = None) -> Recording:
    """Read a SNIRF (.snirf), Hitachi ETG (.csv) or Homer (.nirs) file.

    Dark channels are left out, and named in a warning and in the recording's `notes`. A stimulus
    that the file lists twice is kept once. No personal details are kept.

    Parameters
    ----------
    path : path-like or list of path-like
        The file, or the Hitachi files of one head's probes. SNIRF needs the ``fnirs`` extra.
    marks : {"pairs", "onsets"}, optional
        Whether a Hitachi file marks both ends of each block, or only its onset. By default its
        ``StimType`` tells.

    Returns
    -------
    Recording
    """
    if marks is not None:
        one_of("marks", marks, ("pairs", "onsets"))
    first, *probes = [path] if isinstance(path, str | os.PathLike) else path
    with naming(first):
        recording = read_optical(Path(first), marks, probes=[Path(probe) for probe in probes])
    for note in recording.notes:
        warn(UserWarning(f"{first}: {note}"))
    return recording
