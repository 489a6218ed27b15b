"""Flags the windows of one signal, and gives their features or their samples."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .._engine.views import as_views
from .._features.feature_set import Extractor
from .._features.quality import OK, REPAIRED, USABLE, Inspector
from .._readers.source import LabelledRecording
from .._signal.cut import Windows
from .._signal.recording import Recording, Signal
from .._signal.resample import resampled
from .._util.spelling import spelled
from .._util.types import Floats, Mask
from .cutting import Cut
from .settings import TableSettings

#: The quality of a usable window whose response an artefact cuts or hides. Its values are kept.
HIDDEN = "response_hidden"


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
    measure: Callable[[Cut, int], Measured]


def features_of_signal(labelled: LabelledRecording, settings: TableSettings) -> Method:
    """Run each set on the recording's one signal."""
    inspector = Inspector(_only_signal(labelled.recording, settings), settings.mains)
    signal, repair = inspector.signal, inspector.repair
    on_record = [own._on_record(entry, repair) for entry, own in settings.sets]

    def measure(cut: Cut, n_jobs: int) -> Measured:
        qualities, usable, x, fs = _usable(cut.windows, inspector, settings)
        parts, columns = [], {}
        for feature_set, of_record in zip(settings.sets, on_record, strict=True):
            extractor = feature_set.at(fs if of_record is None else signal.fs)
            names = columns[feature_set.name] = extractor.columns(x.shape[1])
            if of_record is None:
                parts.append(features_of(extractor, x, n_jobs))
                continue
            rows, are_cut = of_record(cut.windows, cut.stimuli)
            rows[["gap" in own for own in qualities]] = np.nan
            parts.append(rows[usable])
            # A window without marks can still own a response whose rise runs into one.
            for row in np.flatnonzero(are_cut):
                qualities[row] = HIDDEN if qualities[row] == OK else qualities[row]
            if "amplitude" in names:
                for row in np.flatnonzero(np.isnan(rows[:, names.index("amplitude")])):
                    qualities[row] = HIDDEN if qualities[row] in USABLE else qualities[row]
        return Measured(qualities, _with_blanks(np.concatenate(parts, axis=1), usable), columns)

    return Method(signal, measure)


def samples_of_signal(labelled: LabelledRecording, settings: TableSettings) -> Method:
    """Give the windows themselves, flagged and repaired as they would be for the sets."""
    inspector = Inspector(_only_signal(labelled.recording, settings), settings.mains)

    def measure(cut: Cut, n_jobs: int) -> Measured:
        qualities, usable, x, _ = _usable(cut.windows, inspector, settings)
        return Measured(qualities, _with_blanks(x, usable), {})

    return Method(inspector.signal, measure)


def features_of(extractor: Extractor, windows: Floats, n_jobs: int) -> Floats:
    """Give a set's features of (windows, n). A window with a gap gives a row of NaN."""
    if (samples := windows.shape[1]) < extractor.fewest:
        raise ValueError(
            f"a window has {samples} samples at {extractor.fs:g} Hz, but {extractor.entry.name} "
            f"needs {extractor.fewest}"
        )
    return extractor.run(as_views(windows), "propagate", n_jobs)


def _usable(
    windows: Windows, inspector: Inspector, settings: TableSettings
) -> tuple[list[str], Mask, Floats, float]:
    """Give each window's quality and whether to measure it, and those ones' samples and rate."""
    (qualities, x), fs = inspector.inspect(windows), windows.fs
    usable = np.array([own in USABLE or settings.keep_flagged for own in qualities])
    if settings.keep_flagged:
        # The samples stay raw, so nothing may say that they were repaired.
        x, qualities = windows.X, ["artefact" if own == REPAIRED else own for own in qualities]
    elif not usable.all():
        x = x[usable]
    if settings.resample:
        x, fs = resampled(x, fs, settings.resample)
    return qualities, usable, x, fs


def _with_blanks(rows: Floats, usable: Mask) -> Floats:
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
