"""GOLD, the Gaussian of a frame's SIFT descriptors, and the texture of its covariance."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache, partial
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _core
from .._util.docstrings import documented
from .._util.parameters import count, jobs, one_of
from .._util.types import Floats, NanPolicy
from ._frames import Frames, as_frames, each_frame, in_core, warn_of_scale
from ._texture import bsif, lbp, lcp, lpq, morpho, riclbp, sift_points

#: Row numbers into a frame's SIFT descriptors.
Points: TypeAlias = NDArray[np.intp]

GRIDS = (1, 2)
TEXTURES: dict[str, Callable[..., Floats]] = {
    function.__name__: function for function in (lpq, riclbp, lcp, bsif, morpho, lbp)
}

_SIZE = 128
_RIDGE = 1e-4
# The points that are weighted and multiplied at once, few enough to stay in the cache.
_BLOCK = 512
_UPPER = np.triu_indices(_SIZE, 1)


def gaussians(frames: Frames, grids: Sequence[int], n_jobs: int | None) -> Floats:
    """Give each cell's log covariance, with its mean as one more row: (frames, cells, 129, 128)."""
    from threadpoolctl import threadpool_limits

    cells = _cells(frames.shape[1], frames.shape[2], tuple(count("grids", side) for side in grids))
    out = np.empty((len(frames), len(cells), _SIZE + 1, _SIZE))

    def fill(index: int) -> None:
        descriptors = in_core("sift", frames[index : index + 1], 1).reshape(-1, _SIZE)
        for (members, weights), own in zip(cells, out[index], strict=True):
            own[-1], covariance = _moments(descriptors, members, weights)
            variances, directions = np.linalg.eigh(covariance)
            own[:-1] = directions * np.log(np.maximum(variances, 0) + _RIDGE) @ directions.T

    # Each thread takes whole frames, as BLAS's own threads would make the rounding depend on their
    # number.
    with threadpool_limits(1, "blas"), ThreadPoolExecutor(_core.thread_count(jobs(n_jobs))) as pool:
        list(pool.map(fill, range(len(frames))))
    return out


def _moments(descriptors: Floats, members: Points, weights: Floats) -> tuple[Floats, Floats]:
    """Give the mean and the covariance of a cell's weighted descriptors, in one pass."""
    total, products = np.zeros(_SIZE), np.zeros((_SIZE, _SIZE))
    for first in range(0, len(members), _BLOCK):
        own = weights[first : first + _BLOCK]
        block = descriptors.take(members[first : first + _BLOCK], axis=0)
        total += own @ block
        block *= own[:, None]
        products += block.T @ block
    # The weights spread each value about as widely as its mean, so little cancels here.
    mean = total / len(members)
    return mean, (products - np.outer(mean, mean) * len(members)) / (len(members) - 1)


@lru_cache(maxsize=2)
def _cells(height: int, width: int, grids: tuple[int, ...]) -> list[tuple[Points, Floats]]:
    """Give each cell's points and their weights."""
    shares, cells = sift_points(height, width) / [height, width], []
    if not len(grids):
        raise ValueError("grids must name at least one grid")
    for side in grids:
        for place in np.ndindex(side, side):
            weights = np.maximum(0, 1 - np.abs(side * shares - 0.5 - place)).prod(axis=1)
            if len(members := np.flatnonzero(weights)) < 2:
                raise ValueError(f"frames of {height} × {width} are too small for a grid of {side}")
            cells.append((members, weights[members]))
    return cells


def flattened(cells: Floats) -> Floats:
    """Give GOLD's vector from what `gaussians` gives."""
    matrices = cells[:, :, :-1]
    upper = np.sqrt(2) * matrices[:, :, _UPPER[0], _UPPER[1]]
    vectors = np.concatenate([cells[:, :, -1], upper, np.diagonal(matrices, 0, 2, 3)], axis=-1)
    roots = np.copysign(np.sqrt(np.abs(vectors)), vectors)
    unit: Floats = roots / np.sqrt(np.abs(vectors, order="C").sum(axis=-1, keepdims=True))
    return unit.reshape(len(cells), unit.shape[1] * unit.shape[2])


def texture_of(cells: Floats, describe: Callable[[Floats], Floats]) -> Floats:
    """Describe each cell's log covariance as an image, and join the cells."""
    values = describe(cells[:, :, :-1])
    return values.reshape(len(cells), values.shape[1] * values.shape[2])


def with_filters(
    descriptor: str, filters: ArrayLike | None, n_jobs: int | None
) -> Callable[..., Floats]:
    """Give a texture descriptor by name, as a function of the frames alone."""
    function = TEXTURES[one_of("descriptor", descriptor, TEXTURES)]
    if descriptor == "bsif" and filters is None:
        raise ValueError("bsif needs filters, as learn_bsif gives them")
    return partial(
        function, n_jobs=n_jobs, **({"filters": filters} if descriptor == "bsif" else {})
    )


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
    warn_of_scale(images := as_frames(frames))
    return each_frame(
        images, lambda own: flattened(gaussians(own, grids, n_jobs)), "whole", nan_policy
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
    warn_of_scale(images := as_frames(frames))
    describe = with_filters(descriptor, filters, n_jobs)
    return each_frame(
        images, lambda own: texture_of(gaussians(own, grids, n_jobs), describe), "whole", nan_policy
    )
