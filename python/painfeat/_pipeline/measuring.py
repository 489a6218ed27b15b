"""Flags the windows of one signal, and gives their features or their samples."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from .._engine.views import as_views
from .._features.beats import NO_BEATS, TURNED_OVER
from .._features.choice import ANY_RATE
from .._features.feature_set import Extractor, FeatureSet, with_added
from .._features.quality import OK, REPAIRED, USABLE, Inspector
from .._features.scr import HIDDEN
from .._readers.source import LabelledRecording
from .._signal.cut import Windows
from .._signal.recording import Signal
from .._signal.resample import resampled
from .._util.types import Floats, Mask
from .channels import Channel
from .cutting import Cut
from .selection import Part
from .settings import TableSettings
from .suiting import for_pulses


class Measured(NamedTuple):
    """What some windows gave."""

    qualities: list[str]
    values: Floats
    #: Each set's own names for its columns.
    columns: dict[Part, list[str]]


class Method(NamedTuple):
    """How one signal's windows become rows."""

    #: The signal to cut the windows from.
    signal: Signal
    #: From windows and the most threads to use.
    measure: Callable[[Cut, int], Measured]
    #: What the user should know of how this signal is measured.
    notes: tuple[str, ...] = ()


def features_of_signal(channel: Channel, settings: TableSettings) -> Method:
    """Run each set on the channel's signal."""
    (inspector, notes), fixed = _inspector(channel, settings), channel.fixed
    signal, sets = inspector.signal, [_suited(own, inspector) for own in fixed.values()]
    on_record = [own._on_record(entry, inspector.repair) for entry, own in sets]
    seeks_beats = not any(NO_BEATS in entry.verdicts.values() for entry, _ in sets)
    rate = settings.rate_for(channel.name)

    def measure(cut: Cut, n_jobs: int) -> Measured:
        qualities, usable, x, fs = _usable(cut.windows, inspector, settings, rate, seeks_beats)
        parts, columns = [], {}
        for part, feature_set, of_record in zip(fixed, sets, on_record, strict=True):
            if of_record is None:
                extractor = feature_set.at(fs)
                rows = with_blanks(features_of(extractor, x, n_jobs), usable)
            else:
                extractor = feature_set.at(signal.fs)
                rows, are_cut = of_record(cut.windows, cut.stimuli)
                rows[~usable | np.array(["gap" in own for own in qualities], bool)] = np.nan
                # A window without marks can still own a response whose rise runs into one.
                _flag(qualities, np.asarray(are_cut, bool), HIDDEN, [OK])
            names = _columns(extractor, x.shape[1])
            for name, reason in feature_set.entry.verdicts.items():
                _flag(qualities, np.isnan(rows[:, names.index(name)]), reason, USABLE)
            # The columns of the verdicts come last, if they were not asked for.
            own = fixed[part].at(ANY_RATE).columns(0) if feature_set.entry.verdicts else names
            columns[part] = own
            parts.append(rows[:, : len(own)])
        table = parts[0] if len(parts) == 1 else np.concatenate(parts, axis=1)
        if not (seeks_beats or settings.keep_flagged):
            table[[own == NO_BEATS for own in qualities]] = np.nan
        return Measured(qualities, table, columns)

    if signal.kind == "ppg" and any(own.name == "hrv" for own in fixed):
        notes += (f"{signal.name} is a pulse wave, so hrv comes from its pulses, as in ppg",)
    return Method(signal, measure, notes)


# A folder of trials asks for the same names thousands of times.
_columns = lru_cache(maxsize=16)(Extractor.columns)


def inspector_of(
    signal: Signal, sets: Iterable[FeatureSet], settings: TableSettings
) -> tuple[Inspector, tuple[str, ...]]:
    """Give what flags a signal, and a note if it is a PPG that was found to be upside down."""
    mains, invert = settings.mains, settings.invert
    # The flags must hear the same hum as a set that was given its own.
    for _, own in sets:
        mains, invert = getattr(own, "mains", mains), getattr(own, "invert", invert)
    inspector = Inspector(signal, mains, invert)
    return inspector, (TURNED_OVER,) * (invert is None and inspector.invert)


def _inspector(channel: Channel, settings: TableSettings) -> tuple[Inspector, tuple[str, ...]]:
    if channel.signal is None:
        raise ValueError("it holds beat intervals, and no sampled signal")
    return inspector_of(channel.signal, channel.fixed.values(), settings)


def _suited(feature_set: FeatureSet, inspector: Inspector) -> FeatureSet:
    """Give a set the recording's polarity, and the columns that its verdicts need."""
    entry, own = feature_set
    if entry.is_vector:
        return feature_set.suited_to((inspector.signal._metadata(),))
    if not entry.verdicts:
        return feature_set
    own = replace(own, features=with_added(own._chosen(entry), entry, list(entry.verdicts)))
    suited = FeatureSet(entry, own)
    return for_pulses(suited, inspector.invert) if inspector.signal.kind == "ppg" else suited


def _flag(qualities: list[str], rows: Mask, reason: str, instead_of: Collection[str]) -> None:
    for row in np.flatnonzero(rows):
        if qualities[row] in instead_of:
            qualities[row] = reason


def samples_of_signal(
    labelled: LabelledRecording, channel: Channel, settings: TableSettings
) -> Method:
    """Give the windows themselves, flagged and repaired as they would be for the sets.

    If a set seeks pulses, they point upwards.
    """
    inspector, notes = _inspector(channel, settings)
    seeks_pulses = any(own.name in ("hrv", "ppg") for own in channel.sets)
    is_turned, rate = seeks_pulses and inspector.invert, settings.rate_for(channel.name)
    unnamed: dict[Part, list[str]] = {part: [] for part in channel.sets}

    def measure(cut: Cut, n_jobs: int) -> Measured:
        qualities, usable, x, _ = _usable(cut.windows, inspector, settings, rate)
        return Measured(qualities, with_blanks(-x if is_turned else x, usable), unnamed)

    return Method(inspector.signal, measure, notes * seeks_pulses)


def features_of(extractor: Extractor, windows: Floats, n_jobs: int) -> Floats:
    """Give a set's features of (windows, n). A window with a gap gives a row of NaN."""
    if (samples := windows.shape[1]) < extractor.fewest:
        raise ValueError(
            f"a window has {samples} samples at {extractor.fs:g} Hz, but {extractor.entry.name} "
            f"needs {extractor.fewest}"
        )
    return extractor.run(as_views(windows), "propagate", n_jobs)


def _usable(
    windows: Windows,
    inspector: Inspector,
    settings: TableSettings,
    rate: float | None,
    seeks_beats: bool = True,
) -> tuple[list[str], Mask, Floats, float]:
    """Give each window's quality and whether to measure it, and those ones' samples and rate."""
    (qualities, x), fs = inspector.inspect(windows, seeks_beats=seeks_beats), windows.fs
    usable = np.array([own in USABLE or settings.keep_flagged for own in qualities], bool)
    if settings.keep_flagged:
        # The samples stay raw, so nothing may say that they were repaired.
        x, qualities = windows.X, ["artefact" if own == REPAIRED else own for own in qualities]
    elif not usable.all():
        x = x[usable]
    if rate:
        x, fs = resampled(x, fs, rate)
    return qualities, usable, x, fs


def with_blanks(rows: Floats, usable: Mask) -> Floats:
    """Put the rows where the mask is set, and NaN elsewhere."""
    table = np.full((len(usable), rows.shape[1]), np.nan)
    table[usable] = rows
    return table
