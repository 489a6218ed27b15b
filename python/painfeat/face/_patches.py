"""The patches of bag-of-features: where they lie, and the histograms of their codes."""

from collections.abc import Iterator
from itertools import chain, groupby
from operator import matmul

import numpy as np
from scipy.sparse import csr_array

from .._util.types import Floats
from ._filters import lpq_banks
from ._frames import Area, Frames, chunks, core_descriptor

# The two sizes of patch, as shares of the frame's sides.
_PATCH_SHARES = (0.08, 0.12)

# For each scale of a descriptor: the pixels at each edge of the frame that have no code.
_BORDERS = {"lpq": (1, 2), "riclbp": (3, 6, 12), "bsif": (0,), "lbp": (1, 2)}
# Where each scale's histogram begins, after the first.
_SCALE_STARTS = {"lpq": [256], "riclbp": [136, 272], "bsif": [], "lbp": [59]}
# A frame's patches take some megabytes, so few frames are expanded at once.
_CHUNK_FRAMES = 16


def patch_areas(height: int, width: int) -> dict[float, list[Area]]:
    """Give the patches of each size."""
    if min(height, width) < 64:
        raise ValueError(f"bag-of-features needs 64 pixels each way, got {height} × {width}")
    areas = {}
    for share in _PATCH_SHARES:
        tall, wide = round(share * height), round(share * width)
        step = min(tall, wide) // 2
        areas[share] = [
            (y, x, y + tall, x + wide)
            for y in range(0, height - tall + 1, step)
            for x in range(0, width - wide + 1, step)
        ]
    return areas


def patch_histograms(
    frames: Frames, descriptor: str, filters: Floats | None, with_round: bool, n_jobs: int | None
) -> Iterator[tuple[int, Floats]]:
    """Give the first frame's number and the patches' histograms, a few frames at a time.

    The square patches come first and then, `with_round`, the ellipses inscribed in them.
    """
    _, height, width = frames.shape
    squares = list(chain(*patch_areas(height, width).values()))
    banks = [] if filters is None else [filters]
    if descriptor == "lpq":
        banks = lpq_banks()

    def histograms_in(images: Frames, areas: list[Area]) -> Floats:
        values = core_descriptor(descriptor, images, n_jobs, areas=areas, banks=banks)
        return values.reshape(len(images), len(areas), values.shape[1] // len(areas))

    if with_round:
        # The core counts in rectangles, so an ellipse is the weighted mean of its strips.
        ellipses = [_ellipse_strips(square) for square in squares]
        strips = list(chain(*ellipses))
        weights = [
            _strip_weights(ellipses, border, height, width) for border in _BORDERS[descriptor]
        ]
    for first, chunk in chunks(frames, _CHUNK_FRAMES):
        histograms = histograms_in(chunk, squares)
        if with_round:
            round_histograms = np.empty_like(histograms)
            for index, frame in enumerate(chunk):
                by_strip = histograms_in(frame[None], strips)[0]
                scales = np.split(by_strip, _SCALE_STARTS[descriptor], axis=1)
                round_histograms[index] = np.hstack(list(map(matmul, weights, scales)))
            histograms = np.concatenate([histograms, round_histograms], axis=1)
        yield first, histograms


def _ellipse_strips(area: Area) -> list[Area]:
    """Give, as rectangles, the pixels whose centres lie in the inscribed ellipse."""
    top, left, bottom, right = area
    y, x = (np.arange(1 - side, side, 2) / side for side in (bottom - top, right - left))
    is_outside = y[:, None] ** 2 + x**2 > 1
    strips = []
    for inset, rows in groupby((is_outside.sum(axis=1) // 2).tolist()):
        n_rows = len(list(rows))
        strips.append((top, left + inset, top + n_rows, right - inset))
        top += n_rows
    return strips


def _strip_weights(ellipses: list[list[Area]], border: int, height: int, width: int) -> csr_array:
    """Give the matrix that weighs each ellipse's strips by their pixels that have a code."""
    ellipse_of_strip = np.repeat(np.arange(len(ellipses)), [len(strips) for strips in ellipses])
    corners = np.clip(np.concatenate(ellipses), border, np.array([height, width] * 2) - border)
    pixels = np.maximum(corners[:, 2:] - corners[:, :2], 0).prod(axis=1)
    shares = pixels / np.maximum(np.bincount(ellipse_of_strip, pixels), 1)[ellipse_of_strip]
    return csr_array((shares, (ellipse_of_strip, np.arange(len(corners)))))
