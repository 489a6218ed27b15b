"""Contrast enhancement, the global descriptors and dense SIFT, as array functions."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _core
from .._engine.arrays import as_floats
from .._util.docstrings import documented
from .._util.parameters import count, positive
from .._util.types import Floats, NanPolicy
from ._filters import lpq_banks
from ._frames import Frames, Regions, as_frames, as_grey_levels, core_descriptor, describe_frames

# The samples on LCP's rings, whose radii are 1 and 2 pixels.
_RINGS = (8, 16)


def _describe(
    name: str,
    frames: ArrayLike,
    regions: Regions,
    nan_policy: NanPolicy,
    n_jobs: int | None,
    **settings: Any,  # noqa: ANN401
) -> Floats:
    return describe_frames(
        as_frames(frames),
        partial(core_descriptor, name, n_jobs=n_jobs, **settings),
        nan_policy,
        regions,
    )


@documented()
def lbp(
    frames: ArrayLike,
    *,
    regions: Regions = "whole",
    nan_policy: NanPolicy = "raise",
    n_jobs: int | None = None,
) -> Floats:
    """Count uniform local binary patterns, on rings of 8 and 16 samples: 59 + 243 values.

    Parameters
    ----------
    frames : array-like of shape (..., height, width)
        Grey images from 0 to 255, of any real type.
    regions : {"whole", "five"}
        With ``"five"``, the whole image and then its quadrants, row by row, are each described
        on their own.
    nan_policy : {"raise", "propagate"}
        Whether NaN or infinity raises a ``ValueError``, or makes its frame's result NaN.

    Returns
    -------
    ndarray of shape (..., 302), or (..., 5, 302)
        Each ring's histogram adds up to 1.

    Examples
    --------
    >>> import numpy as np, painfeat as pf
    >>> frames = np.random.default_rng(0).integers(256, size=(3, 64, 64))
    >>> pf.face.lbp(frames).shape, pf.face.lbp(frames, regions="five").shape
    ((3, 302), (3, 5, 302))
    """
    return _describe("lbp", frames, regions, nan_policy, n_jobs)


@documented(lbp)
def ltp(
    frames: ArrayLike,
    *,
    threshold: float = 3.0,
    regions: Regions = "whole",
    nan_policy: NanPolicy = "raise",
    n_jobs: int | None = None,
) -> Floats:
    """Count local ternary patterns: an upper and a lower histogram for each ring, 604 values.

    Parameters
    ----------
    threshold : float
        The grey levels by which a sample must differ from the centre to count.
    """
    frames = as_grey_levels(frames)
    threshold = positive("threshold", threshold)
    return _describe("ltp", frames, regions, nan_policy, n_jobs, threshold=threshold)


@documented(lbp)
def lpq(
    frames: ArrayLike,
    *,
    regions: Regions = "whole",
    nan_policy: NanPolicy = "raise",
    n_jobs: int | None = None,
) -> Floats:
    """Count the codes of local phase quantisation, in windows of 3 and 5 pixels: 512 values."""
    return _describe("lpq", frames, regions, nan_policy, n_jobs, banks=lpq_banks())


@documented(lbp)
def bsif(
    frames: ArrayLike,
    filters: ArrayLike,
    *,
    regions: Regions = "whole",
    nan_policy: NanPolicy = "raise",
    n_jobs: int | None = None,
) -> Floats:
    """Count binarised statistical image features: 2 ** n values for n filters.

    The image wraps round at its borders.

    Parameters
    ----------
    filters : array-like of shape (n, side, side)
        The result of `learn_bsif`.
    """
    bank = as_floats(filters)
    if bank.ndim != 3 or bank.shape[1] != bank.shape[2]:
        raise ValueError(f"filters must have the shape (count, side, side), got {bank.shape}")
    return _describe("bsif", frames, regions, nan_policy, n_jobs, banks=[bank])


@documented(lbp)
def riclbp(
    frames: ArrayLike,
    *,
    regions: Regions = "whole",
    nan_policy: NanPolicy = "raise",
    n_jobs: int | None = None,
) -> Floats:
    """Count rotation-invariant pairs of adjacent binary patterns, at three scales: 408 values.

    Each region needs 25 pixels each way.
    """
    return _describe("riclbp", frames, regions, nan_policy, n_jobs)


@documented(lbp)
def morpho(
    frames: ArrayLike,
    *,
    regions: Regions = "whole",
    nan_policy: NanPolicy = "raise",
    n_jobs: int | None = None,
) -> Floats:
    """Measure the shapes above 19 thresholds, and how two blurs change them: 399 values.

    Each threshold gives its components, area, convex area, eccentricity, Euler number, perimeter
    and mean grey.
    """
    return _describe("morpho", frames, regions, nan_policy, n_jobs)


@documented(lbp)
def lcp(
    frames: ArrayLike,
    *,
    regions: Regions = "whole",
    nan_policy: NanPolicy = "raise",
    n_jobs: int | None = None,
) -> Floats:
    """Give local configuration patterns, on rings of 8 and 16 samples: 81 + 289 values.

    For each uniform pattern, they are the spectrum of the weights that best predict a pixel from
    its ring, and the pattern's share of the pixels.
    """
    return describe_frames(as_frames(frames), partial(_lcp, n_jobs=n_jobs), nan_policy, regions)


def _lcp(frames: Frames, n_jobs: int | None) -> Floats:
    """Solve each pattern's least squares, from the sums of products that the core gives."""
    inner = _RINGS[0]
    by_ring = np.split(
        core_descriptor("lcp", frames, n_jobs), [(inner + 1) * (inner + 2) * inner], 1
    )
    parts = []
    for radius, points, sums in zip((1, 2), _RINGS, by_ring, strict=True):
        sums = sums.reshape(len(frames), points + 1, points + 2, points)
        products = sums[:, :, :points]
        targets = sums[:, :, points]
        pixels = sums[:, :, -1, :1]
        trace = np.trace(products, axis1=2, axis2=3)[..., None]
        # A pattern that has too few pixels to be solved gets weights of 0.
        is_solvable = (pixels >= points) & (trace > 1e-200)
        ridge = np.where(is_solvable, 1e-10 * trace / points, 1 + trace)[..., None] * np.eye(points)
        weights = np.linalg.solve(products + ridge, (targets * is_solvable)[..., None])[..., 0]
        share = pixels / ((frames.shape[1] - 2 * radius) * (frames.shape[2] - 2 * radius))
        rows = np.concatenate([np.abs(np.fft.fft(weights)), share], axis=-1)
        parts.append(rows.reshape(len(frames), (points + 1) ** 2))
    return np.concatenate(parts, axis=1)


@documented(lbp)
def dense_sift(
    frames: ArrayLike, *, nan_policy: NanPolicy = "raise", n_jobs: int | None = None
) -> Floats:
    """Give SIFT descriptors every 3 pixels, with bins of 4, 6, 8 and 10 pixels.

    The result has the shape (..., points, 128), which is 25 MB for a frame of 256 × 256.
    `sift_points` tells where the points lie.
    """
    values = _describe("sift", as_grey_levels(frames), "whole", nan_policy, n_jobs)
    return values.reshape(*values.shape[:-1], values.shape[-1] // 128, 128)


def sift_points(height: int, width: int) -> NDArray[np.int64]:
    """Give the row and the column of each point of `dense_sift`, with the shape (points, 2).

    Parameters
    ----------
    height, width : int
        The frame's size in pixels.
    """
    shape = count("height", height), count("width", width)
    return np.array(_core.ImageDescriptor("sift", shape, [], 0, []).sift_points())


@documented(lbp)
def contrast_table(
    frames: ArrayLike, *, nan_policy: NanPolicy = "raise", n_jobs: int | None = None
) -> Floats:
    """Give what `enhance` turns each of the 256 grey levels into, before rounding."""
    return _describe("contrast", as_grey_levels(frames), "whole", nan_policy, n_jobs)


@documented()
def enhance(frames: ArrayLike, *, n_jobs: int | None = None) -> NDArray[np.uint8]:
    """Enhance each image's contrast by layered differences (Lee, Lee and Kim 2013).

    Parameters
    ----------
    frames : array-like of shape (..., height, width)
        Grey images from 0 to 255. Fractions are rounded.

    Returns
    -------
    ndarray of uint8, with the shape of `frames`

    Examples
    --------
    >>> import numpy as np, painfeat as pf
    >>> pf.face.enhance(np.tile([100, 100, 100, 110, 110, 110], (6, 1)))[0].tolist()
    [0, 0, 0, 255, 255, 255]
    """

    def enhanced(images: Frames) -> NDArray[np.uint8]:
        tables = np.floor(core_descriptor("contrast", images, n_jobs) + 0.5).astype(np.uint8)
        levels = images if images.dtype.kind in "iu" else np.rint(images).astype(np.uint8)
        out = np.empty(images.shape, np.uint8)
        for index, table in enumerate(tables):
            out[index] = table[levels[index]]
        return out

    return describe_frames(as_grey_levels(frames), enhanced)


#: The descriptors that `tb` takes. LTP is not among them, as its threshold is in grey levels.
TEXTURES: dict[str, Callable[..., Floats]] = {
    function.__name__: function for function in (lpq, riclbp, lcp, bsif, morpho, lbp)
}


def texture_function(
    name: str, filters: ArrayLike | None, n_jobs: int | None
) -> Callable[..., Floats]:
    """Give LTP or one of `TEXTURES` by name, as a function of the frames alone."""
    if name != "bsif":
        return partial(ltp if name == "ltp" else TEXTURES[name], n_jobs=n_jobs)
    if filters is None:
        raise ValueError("bsif needs filters, as learn_bsif gives them")
    return partial(bsif, filters=filters, n_jobs=n_jobs)
