"""Flags the windows of one signal, and measures the usable ones, for tables and streams alike."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from .._engine.views import as_views
from .._signal.cut import Windows
from .._signal.resample import resampled
from .._util.types import Floats, Mask
from .beats import NO_BEATS
from .choice import ANY_RATE
from .feature_set import Extractor, FeatureSet, with_added
from .hrv import HrvSettings
from .ppg import PPG, PpgSettings
from .quality import HUM, OK, REPAIRED, USABLE, Inspector
from .scr import HIDDEN

# A folder of trials asks for the same names thousands of times.
_columns = lru_cache(maxsize=16)(Extractor.columns)


class Reading(NamedTuple):
    """What some windows gave."""

    qualities: list[str]
    values: Floats
    #: Each set's own names for its columns.
    columns: list[list[str]]


class Gauge:
    """Some sets, made ready for one signal whose windows may first be brought to another `rate`."""

    def __init__(
        self,
        inspector: Inspector,
        sets: Iterable[FeatureSet],
        rate: float | None = None,
        keep_flagged: bool = False,
    ) -> None:
        self._inspector, self._rate, self._keep_flagged = inspector, rate, keep_flagged
        self._sets, self._seeks_beats = [], True
        for given in sets:
            entry, own = suited = _suited(given, inspector)
            self._sets.append((given, suited, own._on_record(entry, inspector.repair)))
            self._seeks_beats &= NO_BEATS not in entry.verdicts.values()

    def measure(self, windows: Windows, stimuli: Floats | None, n_jobs: int) -> Reading:
        """Give each window's quality and row, which is NaN if it is flagged."""
        qualities, usable, x, fs = usable_windows(
            windows, self._inspector, self._rate, self._keep_flagged, self._seeks_beats
        )
        is_humming = np.array([own == HUM for own in qualities], bool)
        if all(of_record for *_, of_record in self._sets):  # These take the hum out themselves.
            _flag(qualities, is_humming, OK, [HUM])
        parts, columns = [], []
        for given, feature_set, of_record in self._sets:
            if of_record is None:
                extractor = feature_set.at(fs)
                rows = with_blanks(features_of(extractor, x, n_jobs), usable)
            else:
                extractor = feature_set.at(windows.fs)
                rows, are_cut = of_record(windows, stimuli)
                has_gap = np.array(["gap" in own for own in qualities], bool)
                rows[~(usable | is_humming) | has_gap] = np.nan
                # A window without marks can still own a response whose rise runs into one.
                _flag(qualities, np.asarray(are_cut, bool), HIDDEN, [OK])
            names = _columns(extractor, x.shape[1])
            for name, reason in feature_set.entry.verdicts.items():
                _flag(qualities, np.isnan(rows[:, names.index(name)]), reason, USABLE)
            # The columns of the verdicts come last, if they were not asked for.
            columns.append(given.at(ANY_RATE).columns(0) if feature_set.entry.verdicts else names)
            parts.append(rows[:, : len(columns[-1])])
        table = parts[0] if len(parts) == 1 else np.concatenate(parts, axis=1)
        if not (self._seeks_beats or self._keep_flagged):
            table[[own == NO_BEATS for own in qualities]] = np.nan
        return Reading(qualities, table, columns)


def heart_settings(
    sets: Iterable[FeatureSet], mains: float, invert: bool | None
) -> tuple[float, bool | None]:
    """Give the hum and the polarity for the flags: those of a set that has its own."""
    for _, own in sets:
        mains, invert = getattr(own, "mains", mains), getattr(own, "invert", invert)
    return mains, invert


def for_pulses(feature_set: FeatureSet, invert: bool) -> FeatureSet:
    """Give `hrv` or `ppg` as the set that takes its columns from a pulse wave of this polarity."""
    entry, own = feature_set
    if not isinstance(own, HrvSettings | PpgSettings):
        return feature_set
    columns = own._chosen(entry) or entry.names
    return FeatureSet(PPG, PpgSettings(features=columns, strict=own.strict, invert=invert))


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


def features_of(extractor: Extractor, windows: Floats, n_jobs: int) -> Floats:
    """Give a set's features of (windows, n). A window with a gap gives a row of NaN."""
    if (samples := windows.shape[1]) < extractor.fewest:
        raise ValueError(
            f"a window has {samples} samples at {extractor.fs:g} Hz, but {extractor.entry.name} "
            f"needs {extractor.fewest}"
        )
    return extractor.run(as_views(windows), "propagate", n_jobs)


def usable_windows(
    windows: Windows,
    inspector: Inspector,
    rate: float | None,
    keep_flagged: bool,
    seeks_beats: bool = True,
) -> tuple[list[str], Mask, Floats, float]:
    """Give each window's quality and whether to measure it, and those ones' samples and rate."""
    (qualities, x), fs = inspector.inspect(windows, seeks_beats=seeks_beats), windows.fs
    usable = np.array([own in USABLE or keep_flagged for own in qualities], bool)
    if keep_flagged:
        # The samples stay raw, so nothing may say that they were repaired.
        x, qualities = windows.X, ["artefact" if own == REPAIRED else own for own in qualities]
    elif np.count_nonzero(usable) < len(x):
        x = x[usable]
    if rate:
        x, fs = resampled(x, fs, rate)
    return qualities, usable, x, fs


def with_blanks(rows: Floats, usable: Mask) -> Floats:
    """Put the rows where the mask is set, and NaN elsewhere."""
    if len(rows) == len(usable):
        return rows
    table = np.full((len(usable), rows.shape[1]), np.nan)
    table[usable] = rows
    return table
