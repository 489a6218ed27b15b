from collections.abc import Sequence
from threading import Event
from typing import Any, Self, TypeAlias, final

import numpy as np
from numpy.typing import NDArray

__all__ = [
    "VERSION",
    "Batch",
    "Detector",
    "Family",
    "ImageDescriptor",
    "LiveDetector",
    "LiveMarker",
    "Numbers",
    "Plan",
    "Responses",
    "Segments",
    "Stream",
    "bridge",
    "constants",
    "correct_motion",
    "cvxeda",
    "decompose",
    "eda_artefacts",
    "event_responses",
    "families",
    "fit_codebook",
    "have_beats",
    "histogram_distances",
    "hrv_from_intervals",
    "low_pass",
    "nearest_words",
    "pulses",
    "r_peaks",
    "scr_peaks",
    "simd_level",
    "simd_levels",
    "split_table",
    "thread_count",
    "transit_times",
    "zscore",
]

_Floats: TypeAlias = NDArray[np.float64]
_Marks: TypeAlias = NDArray[np.bool_]
_Choice: TypeAlias = tuple[str, Sequence[str] | None]

VERSION: str

@final
class Batch:
    def __new__(
        cls,
        arrays: Sequence[NDArray[Any]],
        shape: Sequence[int],
        n_jobs: int,
        propagate: bool,
        cost: int,
        stop: Event | None,
    ) -> Self: ...
    def screen(self) -> None: ...

@final
class Detector:
    @staticmethod
    def threshold(min_amplitude: float, onset_level: float, offset_level: float) -> Detector: ...
    @staticmethod
    def slope(min_amplitude: float, onset_slope: float, min_slope: float) -> Detector: ...

@final
class Numbers:
    @property
    def first_text(self) -> tuple[int, str] | None: ...
    @property
    def first_point(self) -> tuple[int, str] | None: ...
    @property
    def first_comma(self) -> tuple[int, str] | None: ...
    @property
    def comma_is_decimal(self) -> bool: ...
    @property
    def values(self) -> _Floats: ...

@final
class Segments:
    def __new__(cls, length: int, step: int) -> Self: ...
    def shape(self, samples: int) -> tuple[int, int]: ...
    def describe(self, batch: Batch, out: _Floats) -> None: ...
    def sample(self, batch: Batch, most: int, seed: int) -> _Floats: ...
    def histograms(
        self, batch: Batch, codebook: _Floats, series_per_row: int, normalise: bool, out: _Floats
    ) -> None: ...

@final
class Family:
    @property
    def name(self) -> str: ...
    @property
    def kind(self) -> str | None: ...
    @property
    def unit(self) -> str | None: ...
    @property
    def min_samples(self) -> int: ...
    @property
    def min_seconds(self) -> float: ...
    @property
    def cost(self) -> int: ...
    @property
    def features(self) -> list[tuple[str, str, str]]: ...
    def fewest_at(self, fs: float) -> int: ...

@final
class Plan:
    @staticmethod
    def hcf(choice: _Choice, fs: float, detector: Detector) -> Plan: ...
    @staticmethod
    def scr(choice: _Choice, fs: float, detector: Detector) -> Plan: ...
    @staticmethod
    def catch22(choice: _Choice, old_edition: bool, fill_undefined: bool) -> Plan: ...
    @staticmethod
    def sympathetic(
        choice: _Choice,
        fs: float,
        per_sample: bool,
        median: bool,
        normalize: bool,
        stages: int,
        taps: int,
    ) -> Plan: ...
    @staticmethod
    def edasymp(choice: _Choice, fs: float, median: bool) -> Plan: ...
    @staticmethod
    def hrv(choice: _Choice, fs: float, mains: float) -> Plan: ...
    @staticmethod
    def emg(choice: _Choice, fs: float, band_pass: bool) -> Plan: ...
    @property
    def fewest(self) -> int: ...
    def cost(self, samples: int) -> int: ...
    def width(self, samples: int) -> int: ...
    def columns(self, samples: int) -> list[str]: ...
    def validate(self, batch: Batch) -> None: ...
    def run(self, batch: Batch, out: _Floats) -> str | None: ...

@final
class Stream:
    def __new__(cls, fs: float, window: float, hop: float, plans: Sequence[Plan]) -> Self: ...
    def length(self) -> int: ...
    def push(self, samples: _Floats) -> tuple[_Floats, _Floats]: ...
    def samples_seen(self) -> int: ...
    def wrong_unit(self) -> str | None: ...

@final
class LiveDetector:
    def __new__(
        cls,
        fs: float,
        min_amplitude: float,
        onset_slope: float,
        min_slope: float,
        keep_artefacts: bool,
    ) -> Self: ...
    def push(self, samples: _Floats, flush: bool) -> _Floats: ...
    def wrong_unit(self) -> str | None: ...

@final
class LiveMarker:
    def __new__(cls, fs: float) -> Self: ...
    def push(self, samples: _Floats, flush: bool) -> tuple[list[tuple[int, int]], int]: ...

@final
class Responses:
    def __new__(
        cls, samples: _Floats, marked: _Marks, fs: float, detector: Detector, stop: Event | None
    ) -> Self: ...
    def summaries(self, firsts: Sequence[int], length: int) -> _Floats: ...
    def scores(self, stimuli: Sequence[float], latency: tuple[float, float]) -> _Floats: ...

@final
class ImageDescriptor:
    def __new__(
        cls,
        name: str,
        shape: tuple[int, int],
        areas: Sequence[Sequence[int]],
        threshold: float,
        banks: Sequence[tuple[_Floats, int]],
    ) -> Self: ...
    @property
    def values(self) -> int: ...
    def describe(self, batch: Batch, out: _Floats) -> None: ...
    def sift_points(self) -> list[tuple[int, int]]: ...

def families() -> list[Family]: ...
def constants() -> dict[str, Any]: ...
def thread_count(n_jobs: int) -> int: ...
def split_table(
    rows: str,
    first_line: int,
    separator: int,
    width: int,
    numeric: Sequence[int],
    textual: Sequence[int],
) -> tuple[list[Numbers], list[list[str]], NDArray[np.uint64], list[int]]: ...
def simd_level() -> str: ...
def simd_levels() -> list[str]: ...
def decompose(batch: Batch, fs: float, tonic: _Floats, phasic: _Floats) -> str | None: ...
def cvxeda(
    batch: Batch,
    fs: float,
    model: Sequence[float],
    max_iter: int,
    treatment: tuple[bool, bool],
    parts: Sequence[_Floats],
) -> str | None: ...
def scr_peaks(
    batch: Batch, fs: float, detector: Detector, keep_artefacts: bool
) -> tuple[_Floats, str | None]: ...
def eda_artefacts(batch: Batch, fs: float, out: _Marks) -> str | None: ...
def bridge(samples: _Floats, marked: _Marks, fs: float, out: _Floats) -> None: ...
def event_responses(
    batch: Batch,
    fs: float,
    detector: Detector,
    stimuli: _Floats,
    latency: tuple[float, float],
    out: _Floats,
) -> str | None: ...
def r_peaks(batch: Batch, fs: float, mains: float) -> _Floats: ...
def pulses(batch: Batch, fs: float, invert: bool) -> _Floats: ...
def hrv_from_intervals(
    end_times: _Floats, intervals: _Floats, span: Sequence[float] | None, features: Sequence[str]
) -> list[float]: ...
def have_beats(
    batch: Batch,
    fs: float,
    mains: float | None,
    invert: bool,
    within: tuple[int, int],
    out: _Floats,
) -> None: ...
def transit_times(beats: _Floats, feet: _Floats, shortest: float, longest: float) -> _Floats: ...
def fit_codebook(
    points: _Floats, n_words: int, max_iter: int, seed: int, init: _Floats | None, n_jobs: int
) -> tuple[_Floats, float, int]: ...
def nearest_words(points: _Floats, codebook: _Floats, n_jobs: int) -> NDArray[np.int64]: ...
def histogram_distances(
    rows: _Floats, columns: _Floats, metric: str, n_jobs: int, out: _Floats
) -> None: ...
def correct_motion(batch: Batch, out: _Floats, fence: float) -> None: ...
def low_pass(batch: Batch, out: _Floats, fs: float, cutoff: float) -> None: ...
def zscore(batch: Batch, out: _Floats) -> None: ...
