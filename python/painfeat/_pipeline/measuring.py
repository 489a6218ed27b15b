"""Flags the windows of one signal, and gives their features or their samples."""

from collections.abc import Callable, Collection
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from .._engine.views import as_views, magnitudes
from .._features.beats import NO_BEATS, TURNED_OVER
from .._features.choice import ANY_RATE
from .._features.feature_set import Extractor, FeatureSet, with_added
from .._features.hrv import HrvSettings
from .._features.ppg import PPG, PpgSettings
from .._features.quality import OK, REPAIRED, USABLE, Inspector
from .._features.scr import HIDDEN
from .._readers.source import LabelledRecording
from .._signal.cut import Windows
from .._signal.names import listed
from .._signal.recording import Recording, Signal, standardised
from .._signal.resample import resampled
from .._util.spelling import spelled
from .._util.types import Floats, Mask
from .cutting import Cut
from .settings import TableSettings

#: Samples have no columns to name. Under this key they give their signal's name and kind.
SAMPLED = "signal"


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
    #: What the user should know of how this recording is measured.
    notes: tuple[str, ...] = ()


def features_of_signal(labelled: LabelledRecording, settings: TableSettings) -> Method:
    """Run each set on the recording's one signal."""
    inspector = _inspector(labelled.recording, settings)
    signal, sets = inspector.signal, [_suited(own, inspector) for own in settings.sets]
    on_record = [own._on_record(entry, inspector.repair) for entry, own in sets]
    seeks_beats = not any(NO_BEATS in entry.verdicts.values() for entry, _ in sets)

    def measure(cut: Cut, n_jobs: int) -> Measured:
        qualities, usable, x, fs = _usable(cut.windows, inspector, settings, seeks_beats)
        parts, columns = [], {}
        for asked, feature_set, of_record in zip(settings.sets, sets, on_record, strict=True):
            if of_record is None:
                extractor = feature_set.at(fs)
                rows = _with_blanks(features_of(extractor, x, n_jobs), usable)
            else:
                extractor = feature_set.at(signal.fs)
                rows, are_cut = of_record(cut.windows, cut.stimuli)
                rows[~usable | ["gap" in own for own in qualities]] = np.nan
                # A window without marks can still own a response whose rise runs into one.
                _flag(qualities, np.asarray(are_cut, bool), HIDDEN, [OK])
            names = _columns(extractor, x.shape[1])
            for name, reason in feature_set.entry.verdicts.items():
                _flag(qualities, np.isnan(rows[:, names.index(name)]), reason, USABLE)
            # The columns of the verdicts come last, if they were not asked for.
            own = asked.at(ANY_RATE).columns(0) if feature_set.entry.verdicts else names
            columns[asked.name] = own
            parts.append(rows[:, : len(own)])
        table = parts[0] if len(parts) == 1 else np.concatenate(parts, axis=1)
        if not (seeks_beats or settings.keep_flagged):
            table[[own == NO_BEATS for own in qualities]] = np.nan
        return Measured(qualities, table, columns)

    notes = polarity_notes(inspector, settings)
    if signal.kind == "ppg" and any(own.name == "hrv" for own in settings.sets):
        notes += (f"{signal.name} is a pulse wave, so hrv comes from its pulses, as in ppg",)
    return Method(signal, measure, notes)


# A folder of trials asks for the same names thousands of times.
_columns = lru_cache(maxsize=16)(Extractor.columns)


def polarity_notes(inspector: Inspector, settings: TableSettings) -> tuple[str, ...]:
    """Say so, if a PPG was found to be upside down."""
    is_found = settings.invert is None and inspector.invert
    return (TURNED_OVER,) * is_found


def _suited(feature_set: FeatureSet, inspector: Inspector) -> FeatureSet:
    """Give a set the recording's polarity, and the columns that its verdicts need."""
    entry, own = feature_set
    if entry.is_vector:
        return feature_set.suited_to((inspector.signal._metadata(),))
    if not entry.verdicts:
        return feature_set
    own = replace(own, features=with_added(own._chosen(entry), entry, list(entry.verdicts)))
    if inspector.signal.kind == "ppg" and isinstance(own, HrvSettings | PpgSettings):
        entry = PPG
        own = PpgSettings(features=own.features, strict=own.strict, invert=inspector.invert)
    return FeatureSet(entry, own)


def _flag(qualities: list[str], rows: Mask, reason: str, instead_of: Collection[str]) -> None:
    for row in np.flatnonzero(rows):
        if qualities[row] in instead_of:
            qualities[row] = reason


def samples_of_signal(labelled: LabelledRecording, settings: TableSettings) -> Method:
    """Give the windows themselves, flagged and repaired as they would be for the sets.

    If a set seeks pulses, they point upwards.
    """
    inspector = _inspector(labelled.recording, settings)
    signal = inspector.signal
    seeks_pulses = any(own.name in ("hrv", "ppg") for own in settings.sets)
    is_turned = seeks_pulses and inspector.invert
    described = {SAMPLED: [signal.name, signal.kind or ""]}

    def measure(cut: Cut, n_jobs: int) -> Measured:
        qualities, usable, x, _ = _usable(cut.windows, inspector, settings)
        return Measured(qualities, _with_blanks(-x if is_turned else x, usable), described)

    return Method(signal, measure, polarity_notes(inspector, settings) * seeks_pulses)


def features_of(extractor: Extractor, windows: Floats, n_jobs: int) -> Floats:
    """Give a set's features of (windows, n). A window with a gap gives a row of NaN."""
    if (samples := windows.shape[1]) < extractor.fewest:
        raise ValueError(
            f"a window has {samples} samples at {extractor.fs:g} Hz, but {extractor.entry.name} "
            f"needs {extractor.fewest}"
        )
    return extractor.run(as_views(windows), "propagate", n_jobs)


def _usable(
    windows: Windows, inspector: Inspector, settings: TableSettings, seeks_beats: bool = True
) -> tuple[list[str], Mask, Floats, float]:
    """Give each window's quality and whether to measure it, and those ones' samples and rate."""
    (qualities, x), fs = inspector.inspect(windows, seeks_beats=seeks_beats), windows.fs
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


def _inspector(recording: Recording, settings: TableSettings) -> Inspector:
    return Inspector(_only_signal(recording, settings), settings.mains, settings.invert)


def _magnitude(axes: list[Signal]) -> Signal:
    names = [axis.name for axis in axes]
    if len(axes) != 3:
        raise ValueError(
            f"expected three axes of acceleration, got {names}: give {spelled('signal')} x,y,z"
        )
    if len({(own.fs, own.start, own.unit, len(own.values)) for own in axes}) > 1:
        raise ValueError(f"the axes {names} must share their rate, start, unit and length")
    if other := [own.name for own in axes if own.kind not in (None, "acc")]:
        raise ValueError(f"{other[0]!r} is no axis of acceleration")
    if axes[0].unit == "counts":
        raise ValueError(
            f"the axes {names} are raw counts, whose zero is unknown: convert them to g"
        )
    return replace(axes[0], values=magnitudes(axes), name="ACC", limits=None)


def _only_signal(recording: Recording, settings: TableSettings) -> Signal:
    signals = list(recording.signals.values())
    if settings.takes_vector or ([own.kind for own in signals] == ["acc"] * 3 and settings.signal):
        signals = [_magnitude(signals)]
    kinds = {own.entry.kind for own in settings.sets} - {None}
    fitting = [own for own in signals if own.kind in kinds]
    # A set for EDA is the default, and so does not show which signal is meant.
    if len(kinds) == len(fitting) == 1 and kinds != {"eda"}:
        signals = fitting
    if len(signals) > 1:
        raise ValueError(
            f"it has the signals {listed(recording.signals)}: give {spelled('signal')}"
        )
    if not signals:
        raise ValueError("it holds beat intervals, and no sampled signal")
    signal, name = signals[0], signals[0].name
    # Before hrv, as a signal without a kind takes that of the first set.
    for entry, _ in sorted(settings.sets, key=lambda own: own.name == "hrv"):
        is_pulse_rate = (entry.name, signal.kind) == ("hrv", "ppg")
        if entry.kind and signal.kind not in (None, entry.kind) and not is_pulse_rate:
            raise ValueError(
                f"{entry.name} is for {entry.kind.upper()}, and {signal.name!r} is not"
            )
        if entry.kind and signal.kind is None:  # So that it is converted and flagged as that kind.
            (signal,) = standardised([replace(signal, name=entry.kind)]).values()
        if entry.unit and signal.unit not in (entry.unit, ""):
            raise ValueError(
                f"{entry.name} needs {entry.unit}, but {name!r} is in {signal.unit}; "
                f"if that is wrong or misspelt, give {spelled('unit')}"
            )
        if entry.unit and not signal.unit:
            signal = replace(signal, unit=entry.unit)
    return signal
