"""Checks users' images, and hands them to the Rust core a few at a time."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._engine.arrays import as_arrays
from .._util.parameters import jobs, one_of
from .._util.types import Floats, NanPolicy
from .._util.warnings import UnitWarning, warn

Frames: TypeAlias = NDArray[Any]
Regions = Literal["whole", "five"]
#: A rectangle of pixels as (top, left, bottom, right). The last two lie just outside it.
Area: TypeAlias = tuple[int, int, int, int]

REGION_NAMES = ["whole", "top_left", "top_right", "bottom_left", "bottom_right"]

# The pixels that are converted at once. This bounds the memory beyond the output.
_CHUNK_PIXELS = 1 << 22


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


def region_areas(regions: str, height: int, width: int) -> list[Area]:
    """Give the whole frame and, for ``"five"``, its quadrants, in the order of `REGION_NAMES`."""
    whole = (0, 0, height, width)
    if one_of("regions", regions, ("whole", "five")) == "whole":
        return [whole]
    y, x = height // 2, width // 2
    return [whole, (0, 0, y, x), (0, x, y, width), (y, 0, height, x), (y, x, height, width)]


def chunks(frames: Frames, size: int) -> Iterator[tuple[int, Frames]]:
    """Give `size` frames at a time in C order, each chunk with the number of its first frame.

    Without frames there is one empty chunk, from which a descriptor's length can be learned.
    """
    stack = frames[None] if frames.ndim == 2 else frames
    count = math.prod(stack.shape[:-2])
    for first in range(0, max(1, count), size):
        if stack.ndim == 3:
            yield first, stack[first : first + size]
        else:  # Reshaping could copy all the frames at once.
            numbers = np.arange(first, min(first + size, count))
            yield first, stack[np.unravel_index(numbers, stack.shape[:-2])]


def describe_frames(
    frames: Frames,
    describe: Callable[[Frames], NDArray[Any]],
    nan_policy: NanPolicy = "raise",
    regions: Regions = "whole",
) -> NDArray[Any]:
    """Apply `describe` to each region of the finite frames, and keep the frames' leading axes."""
    one_of("nan_policy", nan_policy, ("raise", "propagate"))
    *leading_axes, height, width = frames.shape
    areas = region_areas(regions, height, width)
    count = math.prod(leading_axes)
    out = None
    for first, chunk in chunks(frames, max(1, _CHUNK_PIXELS // max(1, height * width))):
        is_finite: Any = np.ones(len(chunk), bool)
        if chunk.dtype.kind == "f":
            is_finite = np.isfinite(chunk).all(axis=(1, 2))
        if nan_policy == "raise" and not is_finite.all():
            raise ValueError(
                f'frame {first + np.argmin(is_finite)} has NaN or infinity; nan_policy="propagate" '
                "gives NaN for such frames"
            )
        finite_frames = chunk if is_finite.all() else chunk[is_finite]
        for region, (top, left, bottom, right) in enumerate(areas):
            values = describe(finite_frames[:, top:bottom, left:right])
            if len(values) == count and len(areas) == 1:  # Dense SIFT is too large to copy.
                return values.reshape(*leading_axes, *values.shape[1:])
            if out is None:
                out = np.empty((count, len(areas), *values.shape[1:]), values.dtype)
            if not is_finite.all():
                out[first + np.flatnonzero(~is_finite), region] = np.nan
            out[first + np.flatnonzero(is_finite), region] = values
    assert out is not None
    if regions == "whole":
        out = out[:, 0]
    return out.reshape(*leading_axes, *out.shape[1:])


def core_descriptor(
    name: str,
    frames: Frames,
    n_jobs: int | None,
    *,
    areas: Sequence[Area] | None = None,
    threshold: float = 0.0,
    banks: Sequence[Floats] = (),
) -> Floats:
    """Run a descriptor of the core on a batch of finite frames."""
    count, height, width = frames.shape
    filters = [(np.ascontiguousarray(bank).ravel(), bank.shape[-1]) for bank in banks]
    descriptor = _core.ImageDescriptor(
        name, (height, width), areas or [(0, 0, height, width)], threshold, filters
    )
    batch = _core.Batch(
        [frames.reshape(count, height * width)], [count], jobs(n_jobs), False, 10, None, False
    )
    out = np.empty((count, descriptor.values))
    descriptor.describe(batch, out.reshape(-1))
    return out
