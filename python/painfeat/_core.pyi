from collections.abc import Sequence
from typing import Any, Self, TypeAlias, final

import numpy as np
from numpy.typing import NDArray

__all__ = [
    "VERSION",
    "Batch",
    "Detector",
    "ImageDescriptor",
    "LiveDetector",
    "Numbers",
    "Segments",
    "Stream",
    "Sympathetic",
    "catch22",
    "correct_motion",
    "cvxeda",
    "decompose",
    "edasymp",
    "emg",
    "families",
    "fit_codebook",
    "have_beats",
    "hcf",
    "histogram_distances",
    "hrv",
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
    ) -> Self: ...
    @property
    def threads(self) -> int: ...
    def validate(self, family: str, fs: float | None) -> None: ...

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
class Sympathetic:
    def __new__(cls, fs: float, median: bool, normalize: bool, stages: int, taps: int) -> Self: ...
    def series_len(self, samples: int) -> int: ...
    def series(self, batch: Batch, names: Sequence[str], out: _Floats) -> str | None: ...
    def summaries(
        self, batch: Batch, features: Sequence[str] | None, out: _Floats
    ) -> str | None: ...

@final
class Stream:
    def __new__(
        cls,
        times: Sequence[float],
        sets: Sequence[str],
        detector: Detector,
        old_edition: bool,
        mains: float,
    ) -> Self: ...
    def push(self, samples: _Floats) -> tuple[_Floats, _Floats]: ...
    def samples_seen(self) -> int: ...
    def unit_doubt(self) -> str | None: ...

@final
class LiveDetector:
    def __new__(
        cls, fs: float, min_amplitude: float, onset_slope: float, min_slope: float
    ) -> Self: ...
    def push(self, samples: _Floats, flush: bool) -> _Floats: ...
    def unit_doubt(self) -> str | None: ...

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

def families() -> list[tuple[str, int, float, list[tuple[str, str, str]]]]: ...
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
def catch22(
    batch: Batch,
    features: Sequence[str] | None,
    old_edition: bool,
    fill_undefined: bool,
    out: _Floats,
) -> None: ...
def decompose(batch: Batch, fs: float, tonic: _Floats, phasic: _Floats) -> str | None: ...
def cvxeda(
    batch: Batch,
    fs: float,
    model: Sequence[float],
    max_iter: int,
    standardize: bool,
    parts: Sequence[_Floats],
) -> str | None: ...
def edasymp(
    batch: Batch, fs: float, median: bool, features: Sequence[str] | None, out: _Floats
) -> str | None: ...
def hcf(
    batch: Batch,
    fs: float,
    detector: Detector,
    features: Sequence[str] | None,
    out: _Floats,
) -> str | None: ...
def scr_peaks(batch: Batch, fs: float, detector: Detector) -> tuple[_Floats, str | None]: ...
def r_peaks(batch: Batch, fs: float, mains: float) -> _Floats: ...
def pulses(batch: Batch, fs: float, invert: bool) -> _Floats: ...
def hrv(batch: Batch, fs: float, mains: float, features: Sequence[str], out: _Floats) -> None: ...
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
def emg(
    batch: Batch, fs: float, band_pass: bool, features: Sequence[str], out: _Floats
) -> None: ...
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
