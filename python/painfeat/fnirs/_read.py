"""Reads SNIRF, Hitachi and Homer files."""

import os
import tempfile
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from .._util.extras import require
from .._util.types import Floats
from ._hitachi import tidied
from ._recording import Recording

_MM_PER_UNIT = {"mm": 1.0, "cm": 10.0, "m": 1000.0}


def read(path: str | os.PathLike[str]) -> Recording:
    """Read raw intensities from a SNIRF (.snirf), Hitachi ETG (.csv) or Homer (.nirs) file.

    A stimulus that the file lists twice is kept once. No personal details are kept.

    Parameters
    ----------
    path : path-like
        The file. SNIRF and Hitachi need the ``fnirs`` extra.

    Returns
    -------
    Recording
    """
    path = Path(path)
    readers = {
        ".snirf": ("SNIRF", _read_snirf),
        ".csv": ("Hitachi ETG", _read_hitachi),
        ".nirs": ("Homer", _read_homer),
    }
    if path.suffix.lower() not in readers:
        raise ValueError(f"{path} should end in one of {list(readers)}")
    kind, reader = readers[path.suffix.lower()]
    path.stat()
    try:
        return reader(path)
    except (ImportError, MemoryError, PermissionError):
        raise
    except Exception as error:
        # The libraries report a broken file by whatever fails first, bare assertions included.
        cause = error if isinstance(error, ValueError) else repr(error)
        raise ValueError(f"{path} cannot be read as raw {kind} intensities: {cause}") from error


def _read_snirf(path: Path) -> Recording:
    mne, h5py = require("mne", "fnirs"), require("h5py", "fnirs")
    # MNE takes the first sample for time 0, but leaves the stimuli on the file's clock.
    with h5py.File(path) as file:
        nirs = file["nirs"]
        per_second = 1000 if _text(nirs["metaDataTags/TimeUnit"]) == "ms" else 1
        times = np.ravel(nirs["data1/time"]) / per_second
        if len(times) != 2:  # Two values are a start and a period.
            _rate(times, len(nirs["data1/dataTimeSeries"]))
        stimuli = [
            (row[0] - times[0], _text(group["name"]))
            for key, group in nirs.items()
            if key.startswith("stim") and "data" in group
            for row in np.atleast_2d(group["data"])
            if len(row) >= 2
        ]
    with warnings.catch_warnings():
        # Neither warning matters: 2-D positions give distances too, and the times were checked.
        warnings.filterwarnings("ignore", "The data only contains 2D location|Found jitter")
        raw = mne.io.read_raw_snirf(path, verbose="warning")
    return _from_mne(mne, raw, stimuli)


def _text(dataset: Any) -> str:  # noqa: ANN401
    return str(np.ravel(dataset.asstr()[()])[0])


def _read_hitachi(path: Path) -> Recording:
    mne = require("mne", "fnirs")
    with tempfile.TemporaryDirectory() as folder:
        tidy = Path(folder) / "tidy.csv"
        tidy.write_text(tidied(path.read_text("latin-1")), "latin-1")
        raw = mne.io.read_raw_hitachi(tidy, preload=True, verbose="warning")
    marks = raw.get_data("Mark")[0]
    stimuli = [(i / raw.info["sfreq"], f"{marks[i]:g}") for i in _starts(marks)]
    return _from_mne(mne, raw, stimuli)


def _from_mne(mne: Any, raw: Any, stimuli: Iterable[tuple[float, str]]) -> Recording:  # noqa: ANN401
    raw.pick("fnirs_cw_amplitude")
    channels, wavelengths = zip(*(name.split() for name in raw.ch_names), strict=True)
    distances = 1000 * mne.preprocessing.nirs.source_detector_distances(raw.info)
    return _assemble(raw.get_data(), raw.info["sfreq"], channels, wavelengths, distances, stimuli)


def _read_homer(path: Path) -> Recording:
    from scipy.io import loadmat  # Slow to import, and needed only here.

    file = loadmat(path, simplify_cells=True)
    probe, times = file["SD"], np.ravel(file["t"])
    fs = _rate(times, len(file["d"]))
    source, detector, _, colour = np.atleast_2d(probe["MeasList"]).astype(int).T[:4]
    offsets = np.atleast_2d(probe["SrcPos"])[source - 1].astype(float)
    offsets -= np.atleast_2d(probe["DetPos"])[detector - 1]
    unit = _MM_PER_UNIT.get(str(probe.get("SpatialUnit")), np.nan)
    marks = np.atleast_2d(np.transpose(file.get("s", [])))
    if marks.size and marks.shape[1] != len(times):
        raise ValueError(f"s has {marks.shape[1]} rows for {len(times)} times")
    names = np.ravel(file.get("CondNames", []))
    stimuli = [
        (i / fs, str(names[column] if len(names) == len(marks) else column + 1).strip())
        for column, own in enumerate(marks)
        for i in _starts(own)
    ]
    return _assemble(
        file["d"].T,
        fs,
        [f"S{s}_D{d}" for s, d in zip(source, detector, strict=True)],
        np.ravel(probe["Lambda"])[colour - 1],
        unit * np.linalg.norm(offsets, axis=1),
        stimuli,
    )


def _rate(times: Floats, samples: int) -> float:
    """Give the rate of evenly spaced times in seconds."""
    if len(times) != samples:
        raise ValueError(f"it has {samples} samples for {len(times)} times")
    fs = (samples - 1) / (times[-1] - times[0])
    # Rounded time stamps jitter, but by less than a missing sample does.
    errors = np.abs(np.diff(times) * fs - 1)
    if not (fs > 0 and (errors < 0.5).all()):
        raise ValueError(f"its times have a gap or run backwards at {times[errors.argmax()]:g} s")
    return float(fs)


def _starts(marks: Floats) -> list[int]:
    """Find where each mark starts. Homer makes a mark negative once it is rejected."""
    return np.flatnonzero((marks > 0) & (np.diff(marks, prepend=0) != 0)).tolist()


def _assemble(
    rows: Floats,
    fs: float,
    channels: Iterable[str],
    wavelengths: Iterable[float | str],
    distances: Floats,
    stimuli: Iterable[tuple[float, str]],
) -> Recording:
    """Group measurements, one in each row, by channel in the order of the file."""
    keys = list(zip(channels, map(float, wavelengths), strict=True))
    row_of = {key: row for row, key in enumerate(keys)}
    names = list(dict.fromkeys(name for name, _ in keys))
    colours = sorted({colour for _, colour in keys})
    if not len(rows) == len(keys) == len(row_of) == len(names) * len(colours):
        raise ValueError("each channel must be measured once at each wavelength")
    index = np.array([[row_of[name, colour] for colour in colours] for name in names])
    events = sorted(set(stimuli))
    return Recording(
        intensity=np.asarray(rows, dtype=np.float64)[index],
        fs=float(fs),
        channels=np.array(names),
        wavelengths=np.array(colours),
        distances=distances[index[:, 0]],
        onsets=np.array([onset for onset, _ in events], dtype=np.float64),
        conditions=np.array([condition for _, condition in events], dtype=str),
    )
