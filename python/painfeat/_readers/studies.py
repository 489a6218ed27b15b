"""Loads BioVid and PainMonit as arrays."""

import errno
import os
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from .._signal.cut import event_locked
from .._util.parameters import as_names
from .._util.pickling import pickled_as
from .._util.types import AnyPath, Floats
from .find import files_below
from .options import ReadOptions
from .pain_sets import BIOVID, HEAT, THERAPY, data_set_sources
from .read import naming


@pickled_as("painfeat.io")
@dataclass(frozen=True, eq=False)
class Study:
    """The labelled windows of a pain data set.

    Attributes
    ----------
    X : ndarray of shape (windows, n), or (windows, signals, n) for a list of signals
        The samples. Missing ones are NaN.
    y : ndarray of int
        The level. 0 is the baseline; BioVid's run to 4, and PainMonit's from 1 (warm) to 5. Its
        physiotherapy part has its authors' pain labels.
    subjects : ndarray of str
        Each window's subject.
    fs : float
        The sampling rate in Hz.
    covas : ndarray or None
        PainMonit's class of the subject's own rating, from 0 to 4; NaN if it is missing.
    covas_mean, temperature : ndarray or None
        From the heat part's own files: each window's mean rating from 0 to 100, and its heat in °C.
    """

    X: Floats
    y: NDArray[np.int64]
    subjects: NDArray[np.str_]
    fs: float
    covas: Floats | None
    covas_mean: Floats | None = None
    temperature: Floats | None = None


def load_biovid(folder: AnyPath, signals: str | Iterable[str] = "gsr") -> Study:
    """Load BioVid Heat Pain, Part A: windows of 5.5 s at 512 Hz.

    Parameters
    ----------
    folder : path
        ``PartA``, which gives the raw signals if it has them; its ``biosignals_filtered``; or an
        ``np-dataset`` folder.
    signals : str or list of str
        Of ``gsr``, ``ecg``, ``emg_trapezius``, ``emg_corrugator`` and ``emg_zygomaticus``.

    Returns
    -------
    Study
    """
    return _load([BIOVID.title], folder, signals)


def load_painmonit(folder: AnyPath, signals: str | Iterable[str] = "Eda_RB") -> Study:
    """Load one part of PainMonit at 250 Hz, cut by its authors' rules.

    The heat part's windows last 10 s. The physiotherapy part's last 4 s, and overlap by half.

    A stimulus window starts where ``Heater_cleaned`` leaves 32 °C, and is kept if the temperature
    stays constant. Its level is the rank of that temperature. A baseline runs from 15 to 5 s before
    a stimulus, and the first eight at rest are kept. A window's ``covas`` is the quarter of the
    subject's largest CoVAS sum in which its sum falls, or 0 for a sum of 0 and for a baseline.
    Unlike the authors' script, this leaves missing samples as NaN.

    Parameters
    ----------
    folder : path
        One that holds the heat part's ``S_01-synchronised-data.csv`` files or the physiotherapy
        part's ``P01_1`` folders, or an ``np-dataset`` folder of either.
    signals : str or list of str
        Such as ``Eda_RB`` (respiBAN), ``Eda_E4`` (wristband), ``Ecg``, ``Emg``, ``Bvp``, ``Resp``.

    Returns
    -------
    Study
    """
    return _load([HEAT.title, THERAPY.title], folder, signals)


def _load(titles: list[str], folder: AnyPath, signals: str | Iterable[str]) -> Study:
    names = as_names("signals", signals)
    if not names:
        raise ValueError("signals must name at least one signal")
    if not Path(folder).is_dir():
        raise NotADirectoryError(errno.ENOTDIR, os.strerror(errno.ENOTDIR), str(folder))
    sources = data_set_sources(list(files_below(os.fspath(folder))), complete=True)
    if not (sources and sources[0].data_set and sources[0].data_set.title in titles):
        raise ValueError(f"{folder} holds no files in the layout of {' or '.join(titles)}")

    windows, subjects, labels = [], [], []
    for source in sources:
        with naming(source.path):
            recordings = list(source.recordings(Path(source.path), ReadOptions(tuple(names))))
        for labelled in recordings:
            recording = labelled.recording
            for note in recording.notes:
                warnings.warn(f"{source.path}: {note}", stacklevel=3)
            for span in labelled.spans or []:
                duration = span.end - span.start
                cuts = [event_locked(recording[name], span.start, duration) for name in names]
                windows.append(np.concatenate([cut.X for cut in cuts]))
                subjects.append(labelled.subject)
                labels.append(span.labels)
    if not windows:
        raise ValueError(f"{folder} holds no labelled window")

    def column(name: str) -> Floats | None:
        return np.array([row[name] for row in labels], np.float64) if name in labels[0] else None

    X = np.array(windows)
    return Study(
        X=X[:, 0] if isinstance(signals, str) else X,
        y=np.array([row["level"] for row in labels], np.int64),
        subjects=np.array(subjects),
        fs=cuts[0].fs,
        covas=column("covas"),
        covas_mean=column("covas_mean"),
        temperature=column("temperature"),
    )
