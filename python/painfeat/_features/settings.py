"""Each family's settings: their defaults, and how they become the core's plans.

The array functions' docstrings say what they mean.
"""

from typing import Literal

import numpy as np

from .. import _core
from .._engine.catalogue import CORE, FAMILIES
from .._util.parameters import count, finite, flag, one_of, real
from .._util.types import Floats
from .feature_set import Choice, Entry, Settings, keyword_fields
from .spectra import short_spectra

ScrMethod = Literal["slope", "threshold"]
Edition = Literal["1.0", "0.4"]

#: The frequency of the power line's hum, in Hz.
MAINS = 50.0
#: The shortest and the longest time from an R peak to its pulse, in ms.
TRANSIT_LIMITS = (80.0, 500.0)


def _with_added(names: list[str], whole: str, part: str) -> list[str]:
    """Add the columns that the family `whole` has beyond the family `part`."""
    added = FAMILIES[whole].features[len(FAMILIES[part].features) :]
    return names + [name for name, *_ in added if name not in names]


@keyword_fields
class HcfSettings(Settings):
    scr_method: ScrMethod = "threshold"
    min_amplitude: float = CORE.min_amplitude
    onset_slope: float = CORE.onset_slope
    min_slope: float = CORE.min_slope
    onset_level: float = CORE.onset_level
    offset_level: float = CORE.offset_level

    def _plans(self, choice: Choice, fs: float) -> list[_core.Plan]:
        return [_core.Plan.hcf(choice, fs, detector_of(self))]


def detector_of(settings: HcfSettings, parameter: str = "scr_method") -> _core.Detector:
    """Check a detector's settings. `parameter` is what the caller names its method."""
    least = real("min_amplitude", settings.min_amplitude)
    if one_of(parameter, settings.scr_method, ("slope", "threshold")) == "slope":
        slopes = real("onset_slope", settings.onset_slope), real("min_slope", settings.min_slope)
        return _core.Detector.slope(least, *slopes)
    levels = real("onset_level", settings.onset_level), real("offset_level", settings.offset_level)
    return _core.Detector.threshold(least, *levels)


@keyword_fields
class Catch22Settings(Settings):
    catch24: bool = False
    edition: Edition = "1.0"
    fill_undefined: bool = False

    def _chosen(self, entry: Entry) -> list[str] | None:
        names = super()._chosen(entry)
        if flag("catch24", self.catch24):
            return _with_added(entry.names if names is None else names, "catch24", "catch22")
        return names

    def _plans(self, choice: Choice, fs: float) -> list[_core.Plan]:
        family, names = choice
        is_old = one_of("edition", self.edition, ("1.0", "0.4")) == "0.4"
        fills = flag("fill_undefined", self.fill_undefined)
        # Any of the 24 can be named.
        return [_core.Plan.catch22((family if names is None else "catch24", names), is_old, fills)]


@keyword_fields
class EdaSympSettings(Settings):
    median: bool = CORE.median

    def _plans(self, choice: Choice, fs: float) -> list[_core.Plan]:
        return [_core.Plan.edasymp(choice, fs, flag("median", self.median))]


@keyword_fields
class DphedaSettings(Settings):
    per_sample: bool = False
    median: bool = CORE.median

    def _chosen(self, entry: Entry) -> list[str] | None:
        if flag("per_sample", self.per_sample) and self.features is not None:
            raise ValueError("features picks summaries, so it does not go with per_sample")
        return super()._chosen(entry)

    def _plans(self, choice: Choice, fs: float) -> list[_core.Plan]:
        per_sample, median = flag("per_sample", self.per_sample), flag("median", self.median)
        return [_core.Plan.sympathetic(choice, fs, per_sample, median, *self._demodulation())]

    def _demodulation(self) -> tuple[bool, int, int]:
        return CORE.normalize, CORE.stages, CORE.taps


@keyword_fields
class SympatheticSettings(DphedaSettings):
    normalize: bool = CORE.normalize
    stages: int = CORE.stages
    taps: int = CORE.taps

    def _demodulation(self) -> tuple[bool, int, int]:
        normalize = flag("normalize", self.normalize)
        return normalize, count("stages", self.stages), count("taps", self.taps)


@keyword_fields
class CombinedSettings(SympatheticSettings, HcfSettings):
    def _chosen(self, entry: Entry) -> list[str] | None:
        names = super()._chosen(entry)
        return names if names is None else checked_columns(names, entry.names)

    def _plans(self, choice: Choice, fs: float) -> list[_core.Plan]:
        _, names = choice
        first, second = _part_of("hcf", names), _part_of("sympathetic", names)
        # A part without columns is still made, so that its settings are checked.
        hcf = HcfSettings._plans(self, ("hcf", first or None), fs)
        indices = SympatheticSettings._plans(self, ("sympathetic", second or None), fs)
        return hcf * (first != []) + indices * (second != [])


def _part_of(family: str, names: list[str] | None) -> list[str] | None:
    known = [name for name, *_ in FAMILIES[family].features] if names else []
    return names and [name for name in names if name in known]


def checked_columns(names: list[str], known: list[str]) -> list[str]:
    """Check a choice of columns that no one family of the core has."""
    if not names or len({one_of("features", name, known) for name in names}) < len(names):
        raise ValueError(f"features must be at least one name and free of repeats, got {names}")
    return names


@keyword_fields
class HrvSettings(Settings):
    strict: bool = False
    mains: float = MAINS

    def _plans(self, choice: Choice, fs: float) -> list[_core.Plan]:
        flag("strict", self.strict)
        return [_core.Plan.hrv(choice, fs, real("mains", self.mains))]

    def _review(self, table: Floats, names: list[str], seconds: Floats | float) -> Warning | None:
        return short_spectra(table, names, seconds, self.strict)


@keyword_fields
class EmgSettings(Settings):
    band_pass: bool = True
    entropies: bool = False

    def _chosen(self, entry: Entry) -> list[str] | None:
        names = super()._chosen(entry)
        if flag("entropies", self.entropies):
            return _with_added(entry.names if names is None else names, "emg_entropies", "emg")
        return names

    def _plans(self, choice: Choice, fs: float) -> list[_core.Plan]:
        family, names = choice
        choice = family if names is None else "emg_entropies", names  # Any of the 25 can be named.
        return [_core.Plan.emg(choice, fs, flag("band_pass", self.band_pass))]


@keyword_fields
class AutonomicSettings(Settings):
    strict: bool = False
    invert: bool = False
    mains: float = MAINS
    transit_limits: tuple[float, float] = TRANSIT_LIMITS

    def _chosen(self, entry: Entry) -> list[str] | None:
        names = super()._chosen(entry)
        return names if names is None else checked_columns(names, entry.names + SCR_COUNTS)

    def _plans(self, choice: Choice, fs: float) -> list[_core.Plan]:
        flag("strict", self.strict)
        flag("invert", self.invert)
        checked_limits(self.transit_limits)
        _core.Plan.hrv(("hrv", None), CORE.least_ecg_rate, real("mains", self.mains))
        return []  # It is measured in Python, from several signals, so these calls only check.


#: The columns that `autonomic` gives only if they are named.
SCR_COUNTS = ["b_scr_count", "e_scr_count", "d_scr_count"]


def checked_limits(limits: tuple[float, float]) -> tuple[float, float]:
    """Check the shortest and the longest transit time."""
    if np.shape(limits) != (2,):
        raise ValueError(f"transit_limits must be two times in ms, got {limits!r}")
    shortest, longest = finite("shortest", limits[0]), finite("longest", limits[1])
    if not 0 <= shortest < longest:
        raise ValueError(f"expected 0 <= shortest < longest, got {shortest} and {longest}")
    return shortest, longest
