"""The patches of bag-of-features: where they lie, and the histograms of their codes."""

from collections.abc import Iterator
from itertools import groupby

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from .._util.types import Floats
from ._filters import lpq_banks
from ._frames import Area, Frames, chunks, in_core

PATCH_SHARES = (0.08, 0.12)

# For each scale of a coder: the pixels at each edge of the frame that have no code.
_BORDERS = {"lpq": (1, 2), "riclbp": (3, 6, 12), "bsif": (0,), "lbp": (1, 2)}
# Where each scale's histogram begins, after the first.
_STARTS = {"lpq": [256], "riclbp": [136, 272], "bsif": [], "lbp": [59]}
# A frame's patches take some megabytes, so few frames are expanded at once.
_CHUNK_FRAMES = 16


def patch_areas(height: int, width: int) -> dict[float, list[Area]]:
    """Give the patches of each size."""
    if min(height, width) < 64:
        raise ValueError(f"bag-of-features needs 64 pixels each way, got {height} × {width}")
    areas = {}
    for share in PATCH_SHARES:
        tall, wide = round(share * height), round(share * width)
        step = min(tall, wide) // 2
        areas[share] = [
            (y, x, y + tall, x + wide)
            for y in range(0, height - tall + 1, step)
            for x in range(0, width - wide + 1, step)
        ]
    return areas


def patch_histograms(
    frames: Frames, coder: str, filters: Floats | None, circles: bool, n_jobs: int | None
) -> Iterator[tuple[int, Floats]]:
    """Give the first frame's number and the patches' histograms, a few frames at a time.

    The square patches come first and then, with `circles`, the ellipses inscribed in them.
    """
    _, height, width = frames.shape
    squares = [area for own in patch_areas(height, width).values() for area in own]
    banks = lpq_banks() if coder == "lpq" else [] if filters is None else [filters]

    def counted(images: Frames, areas: list[Area]) -> Floats:
        values = in_core(coder, images, n_jobs, areas=areas, banks=banks)
        return values.reshape(len(images), len(areas), values.shape[1] // len(areas))

    # The core counts in rectangles, so an ellipse is the weighted mean of its strips.
    ellipses = [_strips(area) for area in squares] if circles else []
    strips = [strip for own in ellipses for strip in own]
    owners = np.repeat(np.arange(len(ellipses)), [len(own) for own in ellipses])
    means = [
        _mean_of(strips, owners, border, height, width) for border in _BORDERS[coder] if strips
    ]
    for first, chunk in chunks(frames, _CHUNK_FRAMES * height * width):
        values = counted(chunk, squares)
        if circles:
            values = np.concatenate([values, values], axis=1)
            for frame, own in zip(chunk, values, strict=True):
                scales = np.split(counted(frame[None], strips)[0], _STARTS[coder], axis=1)
                own[len(squares) :] = np.hstack(
                    [mean @ scale for mean, scale in zip(means, scales, strict=True)]
                )
        yield first, values


def _strips(area: Area) -> list[Area]:
    """Give, as rectangles, the pixels whose centres lie in the inscribed ellipse."""
    top, left, bottom, right = area
    y, x = (np.arange(1 - side, side, 2) / side for side in (bottom - top, right - left))
    strips = []
    for inset, rows in groupby(((y[:, None] ** 2 + x**2 > 1).sum(axis=1) // 2).tolist()):
        strips.append((top, left + inset, top := top + len(list(rows)), right - inset))
    return strips


def _mean_of(
    strips: list[Area], owners: NDArray[np.intp], border: int, height: int, width: int
) -> csr_array:
    """Give the matrix that weighs each ellipse's strips by their pixels that have a code."""
    corners = np.clip(strips, border, np.array([height, width] * 2) - border)
    pixels = np.maximum(corners[:, 2:] - corners[:, :2], 0).prod(axis=1)
    shares = pixels / np.maximum(np.bincount(owners, pixels), 1)[owners]
    return csr_array((shares, (owners, np.arange(len(strips)))))
