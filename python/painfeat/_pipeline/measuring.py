"""Flags the windows of one signal, and gives their features or their samples."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._engine.views import as_views
from .._features.feature_set import Extractor
from .._features.quality import OK, quality
from .._readers.source import LabelledRecording
from .._signal.cut import Windows
from .._signal.recording import Recording, Signal
from .._signal.resample import resampled
from .._util.spelling import spelled
from .._util.types import Floats
from .settings import TableSettings


class Measured(NamedTuple):
    """What some windows gave."""

    qualities: list[str]
    values: Floats
    #: Each set's own names for its columns.
    columns: dict[str, list[str]]


class Method(NamedTuple):
    """How one recording's windows become rows."""

    #: The signal to cut the windows from.
    signal: Signal
    #: From windows and the most threads to use.
    measure: Callable[[Windows, int], Measured]


def features_of_signal(labelled: LabelledRecording, settings: TableSettings) -> Method:
    """Run each set on the recording's one signal."""

    def measure(windows: Windows, n_jobs: int) -> Measured:
        qualities, usable, x, fs = _usable(windows, settings)
        extractors = [feature_set.at(fs) for feature_set in settings.sets]
        parts = [features_of(extractor, x, n_jobs) for extractor in extractors]
        columns = {own.entry.name: own.columns(x.shape[1]) for own in extractors}
        return Measured(qualities, _with_blanks(np.concatenate(parts, axis=1), usable), columns)

    return Method(_only_signal(labelled.recording, settings), measure)


def samples_of_signal(labelled: LabelledRecording, settings: TableSettings) -> Method:
    """Give the windows themselves, flagged as they would be for the sets."""

    def measure(windows: Windows, n_jobs: int) -> Measured:
        qualities, usable, x, _ = _usable(windows, settings)
        return Measured(qualities, _with_blanks(x, usable), {})

    return Method(_only_signal(labelled.recording, settings), measure)


def features_of(extractor: Extractor, windows: Floats, n_jobs: int) -> Floats:
    """Give a set's features of (windows, n). A window with a gap gives a row of NaN."""
    if (samples := windows.shape[1]) < extractor.fewest:
        raise ValueError(
            f"a window has {samples} samples at {extractor.fs:g} Hz, but {extractor.entry.name} "
            f"needs {extractor.fewest}"
        )
    return extractor.run(as_views(windows), "propagate", n_jobs)


def _usable(
    windows: Windows, settings: TableSettings
) -> tuple[list[str], NDArray[np.bool_], Floats, float]:
    """Give each window's quality and whether to measure it, and those ones' samples and rate."""
    qualities = quality(windows, mains=settings.mains)
    usable = (qualities == OK) | settings.keep_flagged
    x, fs = (windows if usable.all() else windows[usable]).X, windows.fs
    if settings.resample:
        x, fs = resampled(x, fs, settings.resample)
    return qualities.tolist(), usable, x, fs


def _with_blanks(rows: Floats, usable: NDArray[np.bool_]) -> Floats:
    table = np.full((len(usable), rows.shape[1]), np.nan)
    table[usable] = rows
    return table


def _only_signal(recording: Recording, settings: TableSettings) -> Signal:
    if len(recording.signals) > 1:
        raise ValueError(f"it has the signals {list(recording.signals)}: give {spelled('signal')}")
    (signal,) = recording.signals.values()
    for entry, _ in settings.sets:
        if entry.kind and signal.kind not in (None, entry.kind):
            raise ValueError(
                f"{entry.name} is for {entry.kind.upper()}, and {signal.name!r} is not"
            )
        if entry.unit and signal.unit not in (entry.unit, ""):
            raise ValueError(
                f"{entry.name} needs {entry.unit}, but {signal.name!r} is in {signal.unit}"
            )
        if entry.kind and signal.kind is None:
            signal = replace(signal, name=entry.kind)  # So that it is flagged by that kind's rules.
    return signal
