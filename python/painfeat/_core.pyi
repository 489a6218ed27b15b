from collections.abc import Sequence
from typing import Any, Self, final

import numpy as np
from numpy.typing import NDArray

__all__ = [
    "VERSION",
    "Batch",
    "Detector",
    "catch22",
    "decompose",
    "families",
    "hcf",
    "scr_peaks",
    "simd_level",
    "simd_levels",
]

VERSION: str

@final
class Batch:
    def __new__(
        cls, arrays: Sequence[NDArray[Any]], shape: Sequence[int], n_jobs: int, propagate: bool
    ) -> Self: ...
    @property
    def threads(self) -> int: ...
    def validate(self, family: str) -> None: ...

@final
class Detector:
    @staticmethod
    def threshold(min_amplitude: float, onset_level: float, offset_level: float) -> Detector: ...
    @staticmethod
    def slope(min_amplitude: float, onset_slope: float, min_slope: float) -> Detector: ...

def families() -> list[tuple[str, int, list[tuple[str, str, str]]]]: ...
def simd_level() -> str: ...
def simd_levels() -> list[str]: ...
def catch22(
    batch: Batch,
    features: Sequence[str] | None,
    old_edition: bool,
    fill_undefined: bool,
    out: NDArray[np.float64],
) -> None: ...
def decompose(
    batch: Batch, fs: float, tonic: NDArray[np.float64], phasic: NDArray[np.float64]
) -> str | None: ...
def hcf(
    batch: Batch,
    fs: float,
    detector: Detector,
    features: Sequence[str] | None,
    out: NDArray[np.float64],
) -> str | None: ...
def scr_peaks(
    batch: Batch, fs: float, detector: Detector
) -> tuple[NDArray[np.float64], str | None]: ...
