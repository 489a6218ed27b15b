"""The gate between users' images and the Rust core."""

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
#: A first row and column, and one past the last of each.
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


def warn_of_scale(frames: Frames) -> None:
    """Warn of images from 0 to 1 or of 16 bits, where thresholds are grey levels."""
    if frames.dtype == np.uint16 and frames.size and frames.max() > 255:
        warn(
            UnitWarning("grey values must run from 0 to 255, but these have 16 bits: divide by 257")
        )
    if frames.dtype.kind == "f" and frames.size and 0 < np.fmax.reduce(frames, axis=None) <= 1:
        warn(UnitWarning("grey values must run from 0 to 255, but none exceeds 1: multiply by 255"))


def five_regions(height: int, width: int) -> list[Area]:
    """Give the whole crop and its quadrants."""
    y, x = height // 2, width // 2
    return [
        (0, 0, height, width),
        (0, 0, y, x),
        (0, x, y, width),
        (y, 0, height, x),
        (y, x, height, width),
    ]


def chunks(frames: Frames, pixels: int = _CHUNK_PIXELS) -> Iterator[tuple[int, Frames]]:
    """Give the frames a few at a time, in C order, each batch with its first frame's number."""
    outer, size = frames.shape[:-2], max(1, pixels // max(1, math.prod(frames.shape[-2:])))
    for first in range(0, max(1, math.prod(outer)), size):
        if len(outer) <= 1:
            yield first, (frames if outer else frames[None])[first : first + size]
        else:
            numbers = np.arange(first, min(first + size, math.prod(outer)))
            yield (
                first,
                frames[np.unravel_index(numbers, outer)]
                if len(numbers)
                else np.empty((0, *frames.shape[-2:])),
            )


def each_frame(
    frames: Frames,
    describe: Callable[[Frames], NDArray[Any]],
    regions: Regions,
    nan_policy: NanPolicy,
) -> NDArray[Any]:
    """Apply what describes a batch of finite frames, and give the result the frames' axes."""
    one_of("nan_policy", nan_policy, ("raise", "propagate"))
    areas = five_regions(*frames.shape[-2:])[
        : 5 if one_of("regions", regions, ("whole", "five")) == "five" else 1
    ]
    count, out = math.prod(frames.shape[:-2]), None
    for first, chunk in chunks(frames):
        is_sound = (
            np.isfinite(chunk).all(axis=(1, 2))
            if chunk.dtype.kind == "f"
            else np.ones(len(chunk), bool)
        )
        if nan_policy == "raise" and not is_sound.all():
            raise ValueError(
                f'frame {first + np.argmin(is_sound)} has NaN or infinity; nan_policy="propagate" '
                "gives NaN for such frames"
            )
        sound = chunk if is_sound.all() else chunk[is_sound]
        for region, (top, left, bottom, right) in enumerate(areas):
            values = describe(sound[:, top:bottom, left:right])
            if len(values) == count and len(areas) == 1:
                return values.reshape(*frames.shape[:-2], *values.shape[1:])
            if out is None:
                out = np.empty((count, len(areas), *values.shape[1:]), values.dtype)
            if not is_sound.all():
                out[first + np.flatnonzero(~is_sound), region] = np.nan
            out[first + np.flatnonzero(is_sound), region] = values
    assert out is not None
    return out.reshape(*frames.shape[:-2], *out.shape[1 if len(areas) > 1 else 2 :])


def in_core(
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
