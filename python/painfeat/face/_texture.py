"""Contrast enhancement, the global descriptors and dense SIFT, as array functions."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _core
from .._engine.arrays import as_floats
from .._util.docstrings import documented
from .._util.parameters import count, positive
from .._util.types import Floats, NanPolicy
from ._frames import Regions, as_frames, as_grey_levels, core_images

#: The descriptors that `tb` takes. LTP is not among them, as its threshold is in grey levels.
TEXTURES = ("lpq", "riclbp", "lcp", "bsif", "morpho", "lbp")
_LTP_THRESHOLD = 3.0


def texture_named(name: str, filters: ArrayLike | None = None) -> _core.Texture:
    """Give LTP or one of `TEXTURES`. Only BSIF uses the filters."""
    if name != "bsif":
        return _core.Texture(name, threshold=_LTP_THRESHOLD)
    if filters is None:
        raise ValueError("bsif needs filters, as learn_bsif gives them")
    bank = as_floats(filters)
    if bank.ndim != 3 or bank.shape[1] != bank.shape[2]:
        raise ValueError(f"filters must have the shape (count, side, side), got {bank.shape}")
    return _core.Texture(name, bank)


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
    images = core_images(as_frames(frames), nan_policy, n_jobs)
    return images.texture(texture_named("lbp"), regions)


@documented(lbp)
def ltp(
    frames: ArrayLike,
    *,
    threshold: float = _LTP_THRESHOLD,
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
    texture = _core.Texture("ltp", threshold=positive("threshold", threshold))
    return core_images(as_grey_levels(frames), nan_policy, n_jobs).texture(texture, regions)


@documented(lbp)
def lpq(
    frames: ArrayLike,
    *,
    regions: Regions = "whole",
    nan_policy: NanPolicy = "raise",
    n_jobs: int | None = None,
) -> Floats:
    """Count the codes of local phase quantisation, in windows of 3 and 5 pixels: 512 values."""
    images = core_images(as_frames(frames), nan_policy, n_jobs)
    return images.texture(texture_named("lpq"), regions)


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
    texture = texture_named("bsif", filters)
    return core_images(as_frames(frames), nan_policy, n_jobs).texture(texture, regions)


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
    images = core_images(as_frames(frames), nan_policy, n_jobs)
    return images.texture(texture_named("riclbp"), regions)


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
    images = core_images(as_frames(frames), nan_policy, n_jobs)
    return images.texture(texture_named("morpho"), regions)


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
    images = core_images(as_frames(frames), nan_policy, n_jobs)
    return images.texture(texture_named("lcp"), regions)


@documented(lbp)
def dense_sift(
    frames: ArrayLike, *, nan_policy: NanPolicy = "raise", n_jobs: int | None = None
) -> Floats:
    """Give SIFT descriptors every 3 pixels, with bins of 4, 6, 8 and 10 pixels.

    The result has the shape (..., points, 128), which is 25 MB for a frame of 256 × 256.
    `sift_points` tells where the points lie.
    """
    return core_images(as_grey_levels(frames), nan_policy, n_jobs).dense_sift()


def sift_points(height: int, width: int) -> NDArray[np.int64]:
    """Give the row and the column of each point of `dense_sift`, with the shape (points, 2).

    Parameters
    ----------
    height, width : int
        The frame's size in pixels.
    """
    return np.array(_core.sift_points((count("height", height), count("width", width))), np.int64)


@documented(lbp)
def contrast_table(
    frames: ArrayLike, *, nan_policy: NanPolicy = "raise", n_jobs: int | None = None
) -> Floats:
    """Give what `enhance` turns each of the 256 grey levels into, before rounding."""
    return core_images(as_grey_levels(frames), nan_policy, n_jobs).contrast_table()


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
    return core_images(as_grey_levels(frames), "raise", n_jobs).enhanced()
