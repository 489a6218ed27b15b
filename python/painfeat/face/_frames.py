"""Checks users' images, and hands them to the Rust core."""

from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._engine.arrays import as_arrays
from .._engine.views import as_views
from .._util.types import NanPolicy
from .._util.warnings import UnitWarning, warn

Frames: TypeAlias = NDArray[Any]
Regions = Literal["whole", "five"]


def as_frames(frames: object) -> Frames:
    """Give images as one array of shape (..., height, width)."""
    arrays = as_arrays(frames)
    if isinstance(arrays, list):
        if len({array.shape for array in arrays}) != 1:
            raise ValueError(
                "frames must be one array or a list of equal shapes: resize them first"
            )
        arrays = np.array(arrays)
    if arrays.ndim < 2 or (arrays.ndim > 2 and arrays.shape[-1] in (1, 3, 4)):
        raise ValueError(
            f"expected grey frames of shape (..., height, width), got {arrays.shape}; turn colour "
            "into grey first"
        )
    return arrays


def as_grey_levels(images: object) -> Frames:
    """Give frames for a method whose thresholds are grey levels, and warn of another scale."""
    frames = as_frames(images)
    if frames.dtype == np.uint16 and frames.size and frames.max() > 255:
        warn(
            UnitWarning("grey values must run from 0 to 255, but these have 16 bits: divide by 257")
        )
    if frames.dtype.kind == "f" and frames.size and 0 < np.fmax.reduce(frames, axis=None) <= 1:
        warn(UnitWarning("grey values must run from 0 to 255, but none exceeds 1: multiply by 255"))
    return frames


def as_stack(X: object, shape: tuple[int, ...] | None = None) -> Frames:
    """Give frames as (frames, height, width), of the `shape` that was fitted."""
    frames = as_frames(X)
    if frames.ndim != 3:
        raise ValueError(f"X must have the shape (frames, height, width), got {frames.shape}")
    if shape and frames.shape[1:] != shape:
        raise ValueError(f"X has frames of {frames.shape[1:]}, but the fitted ones had {shape}")
    return frames


def core_images(frames: Frames, nan_policy: NanPolicy, n_jobs: int | None) -> _core.Images:
    """Hand frames to the core, which reads them row by row, without a copy of them all."""
    *leading_axes, height, width = frames.shape
    rows = as_views(frames).batch(0, nan_policy, n_jobs, cost=10)
    return _core.Images(rows, leading_axes, (height, width))
