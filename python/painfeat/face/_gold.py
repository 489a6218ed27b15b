"""GOLD, the Gaussian of a frame's SIFT descriptors, and the texture of its covariance."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _core
from .._util.docstrings import documented
from .._util.parameters import count, jobs, one_of
from .._util.types import Floats, NanPolicy
from ._frames import Frames, as_grey_levels, core_descriptor, describe_frames
from ._texture import TEXTURES, lbp, sift_points, texture_function

#: Row numbers into a frame's SIFT descriptors.
Points: TypeAlias = NDArray[np.intp]

GRIDS = (1, 2)
_SIFT_LENGTH = 128
_RIDGE = 1e-4
# The points that are weighted and multiplied at once, few enough to stay in the cache.
_BLOCK_POINTS = 512
_UPPER_TRIANGLE = np.triu_indices(_SIFT_LENGTH, 1)


def gaussians(frames: Frames, grids: Sequence[int], n_jobs: int | None) -> Floats:
    """Give each cell's log covariance, with its mean as one more row: (frames, cells, 129, 128)."""
    from threadpoolctl import threadpool_limits

    cells = _cells(frames.shape[1], frames.shape[2], tuple(count("grids", side) for side in grids))
    out = np.empty((len(frames), len(cells), _SIFT_LENGTH + 1, _SIFT_LENGTH))

    def fill(index: int) -> None:
        descriptors = core_descriptor("sift", frames[index : index + 1], 1).reshape(
            -1, _SIFT_LENGTH
        )
        for cell, (points, weights) in enumerate(cells):
            mean, covariance = _moments(descriptors, points, weights)
            variances, directions = np.linalg.eigh(covariance)
            log_variances = np.log(np.maximum(variances, 0) + _RIDGE)
            out[index, cell, :-1] = directions * log_variances @ directions.T
            out[index, cell, -1] = mean

    # Each thread takes whole frames, as BLAS's own threads would make the rounding depend on their
    # number.
    with threadpool_limits(1, "blas"), ThreadPoolExecutor(_core.thread_count(jobs(n_jobs))) as pool:
        list(pool.map(fill, range(len(frames))))
    return out


def _moments(descriptors: Floats, points: Points, weights: Floats) -> tuple[Floats, Floats]:
    """Give the mean and the covariance of a cell's weighted descriptors, in one pass."""
    total = np.zeros(_SIFT_LENGTH)
    products = np.zeros((_SIFT_LENGTH, _SIFT_LENGTH))
    for first in range(0, len(points), _BLOCK_POINTS):
        block_weights = weights[first : first + _BLOCK_POINTS]
        block = descriptors.take(points[first : first + _BLOCK_POINTS], axis=0)
        total += block_weights @ block
        block *= block_weights[:, None]
        products += block.T @ block
    # The weights spread each value about as widely as its mean, so little cancels here.
    mean = total / len(points)
    return mean, (products - np.outer(mean, mean) * len(points)) / (len(points) - 1)


@lru_cache(maxsize=2)
def _cells(height: int, width: int, grids: tuple[int, ...]) -> list[tuple[Points, Floats]]:
    """Give each cell's points and their weights."""
    positions = sift_points(height, width) / [height, width]
    cells = []
    if not grids:
        raise ValueError("grids must name at least one grid")
    for side in grids:
        for place in np.ndindex(side, side):
            weights = np.maximum(0, 1 - np.abs(side * positions - 0.5 - place)).prod(axis=1)
            points = np.flatnonzero(weights)
            if len(points) < 2:
                raise ValueError(f"frames of {height} × {width} are too small for a grid of {side}")
            cells.append((points, weights[points]))
    return cells


def gold_vectors(cells: Floats) -> Floats:
    """Give GOLD's vector from what `gaussians` gives."""
    matrices = cells[:, :, :-1]
    upper = np.sqrt(2) * matrices[:, :, *_UPPER_TRIANGLE]
    vectors = np.concatenate([cells[:, :, -1], upper, np.diagonal(matrices, 0, 2, 3)], axis=-1)
    roots = np.copysign(np.sqrt(np.abs(vectors)), vectors)
    unit: Floats = roots / np.sqrt(np.abs(vectors, order="C").sum(axis=-1, keepdims=True))
    return unit.reshape(len(cells), unit.shape[1] * unit.shape[2])


def covariance_texture(cells: Floats, describe: Callable[[Floats], Floats]) -> Floats:
    """Describe each cell's log covariance as an image, and join the cells."""
    values = describe(cells[:, :, :-1])
    return values.reshape(len(cells), values.shape[1] * values.shape[2])


@documented(lbp)
def gold(
    frames: ArrayLike,
    *,
    grids: Sequence[int] = GRIDS,
    nan_policy: NanPolicy = "raise",
    n_jobs: int | None = None,
) -> Floats:
    """Give the Gaussian of local descriptors (Serra et al. 2015): 8,384 values for each cell.

    Parameters
    ----------
    grids : list of int
        Each gives that many cells down and across. The default has five cells in all.

    Returns
    -------
    ndarray of shape (..., 8384 * cells)
        For each cell, the mean and the log covariance of its dense SIFT, with unit length.

    Examples
    --------
    >>> import numpy as np, painfeat as pf
    >>> pf.face.gold(np.random.default_rng(0).integers(256, size=(2, 64, 64))).shape
    (2, 41920)
    """
    frames = as_grey_levels(frames)
    return describe_frames(
        frames, lambda chunk: gold_vectors(gaussians(chunk, grids, n_jobs)), nan_policy
    )


@documented(gold)
def tb(
    frames: ArrayLike,
    descriptor: str = "lpq",
    *,
    filters: ArrayLike | None = None,
    grids: Sequence[int] = GRIDS,
    nan_policy: NanPolicy = "raise",
    n_jobs: int | None = None,
) -> Floats:
    """Give the texture of GOLD's log covariances, each taken as an image of 128 × 128.

    Parameters
    ----------
    descriptor : {"lpq", "riclbp", "lcp", "bsif", "morpho", "lbp"}
        What describes each matrix.
    filters : array-like, optional
        For ``"bsif"``.

    Returns
    -------
    ndarray of shape (..., cells * the descriptor's length)
    """
    frames = as_grey_levels(frames)
    texture = texture_function(one_of("descriptor", descriptor, TEXTURES), filters, n_jobs)
    return describe_frames(
        frames,
        lambda chunk: covariance_texture(gaussians(chunk, grids, n_jobs), texture),
        nan_policy,
    )
