"""Reads Homer's .nirs files."""

from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from ..._signal.optical import Recording
from ..._util.types import Floats
from .matlab import load_variables, texts_of
from .optical import assembled, numbered, pairs_of, rate_of_samples, starts_of


def read_homer(path: Path) -> Recording:
    """Read the intensities, and the stimuli that were not rejected."""
    from scipy.sparse import issparse  # SciPy is slow to import.

    damaged = "it cannot be read as a Homer file, which is a whole MATLAB file of version 5 to 7"
    file = load_variables(path, damaged)
    probe = file.get("SD", {})
    missing = [key for key in ("d", "t", "SD") if key not in file]
    missing = missing or [f"SD.{key}" for key in ("MeasList", "Lambda") if key not in probe]
    if missing:
        raise ValueError(f"it has no {missing[0]}, which a Homer file needs")
    times = np.ravel(file["t"])
    fs = rate_of_samples(times, len(file["d"]))
    columns = np.atleast_2d(probe["MeasList"]).T
    if len(columns) < 4:
        raise ValueError(f"its SD.MeasList has {len(columns)} columns, but needs 4")
    source, detector, _, colour = columns[:4]
    places = (np.asarray(probe.get(key, [])) for key in ("SrcPos", "DetPos"))
    channels, lengths = pairs_of(source, detector, *places)
    marks = file.get("s", [])
    marks = np.atleast_2d(np.transpose(marks.toarray() if issparse(marks) else marks))
    if marks.size and marks.shape[1] != len(times):
        raise ValueError(f"s has {marks.shape[1]} rows for {len(times)} times")
    names = _names(file.get("CondNames", []), marks)
    stimuli = [
        (sample / fs, names[column])
        for column, codes in enumerate(marks)
        for sample in starts_of(codes)
    ]
    wavelengths = numbered("wavelength", np.ravel(probe["Lambda"]), colour)
    unit = str(probe.get("SpatialUnit"))
    return assembled(file["d"].T, fs, channels, wavelengths, lengths, unit, stimuli)


def _names(stated: ArrayLike, marks: Floats) -> list[str]:
    """Give each column of marks its condition's name, or else its number."""
    names = texts_of(stated)
    # Names and columns can be paired only if the spare ones at the end are empty.
    is_unpaired = any(names[len(marks) :]) or (marks[len(names) :] > 0).any()
    if is_unpaired and any(names) and (marks > 0).any():
        raise ValueError(
            f"its CondNames are {names}, but s has {len(marks)} column(s): give each one name"
        )
    names += [""] * (len(marks) - len(names))
    # A number that is another condition's name would make one condition of the two.
    numbers = [str(column + 1) for column in range(len(names))]
    spare = [f"column {number}" if number in names else number for number in numbers]
    return [name or number for name, number in zip(names, spare, strict=True)]
