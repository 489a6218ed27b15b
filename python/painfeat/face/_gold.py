"""GOLD, the Gaussian of a frame's SIFT descriptors, and the texture of its covariance."""

from __future__ import annotations

from collections.abc import Sequence

from numpy.typing import ArrayLike

from .._util.docstrings import documented
from .._util.parameters import count, one_of
from .._util.types import Floats, NanPolicy
from ._frames import as_grey_levels, core_images
from ._texture import TEXTURES, lbp, texture_named

GRIDS = (1, 2)
#: Among the summaries that the core makes of a Gaussian, this stands for GOLD's vector.
VECTOR = None


@documented(lbp)
def gold(
    frames: ArrayLike,
    *,
    grids: Sequence[int] = GRIDS,
    nan_policy: NanPolicy = "raise",
    n_jobs: int | None = None,
) -> Floats:
    """Give the Gaussian of local descriptors (Serra et al. 2015): 8,384 values for each cell.

    Each variance gets a fixed ridge of 10⁻⁴, where the original's jumps between frames. The log
    covariance is exactly symmetric, so that rounding does not decide the codes of `tb`.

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
    images = core_images(as_grey_levels(frames), nan_policy, n_jobs)
    return images.gold([count("grids", side) for side in grids], [VECTOR])[0]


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
    texture = texture_named(one_of("descriptor", descriptor, TEXTURES), filters)
    images = core_images(as_grey_levels(frames), nan_policy, n_jobs)
    return images.gold([count("grids", side) for side in grids], [texture])[0]
