"""Learns the filters of BSIF."""

from __future__ import annotations

import warnings

import numpy as np
from numpy.typing import ArrayLike

from .._util.parameters import count
from .._util.types import Floats
from ..bow._codebook import RandomState, as_seed
from ._frames import as_frames

_PATCHES = 50_000


def learn_bsif(
    frames: ArrayLike, *, n_filters: int = 8, side: int = 7, random_state: RandomState = 0
) -> Floats:
    """Learn filters for `bsif`, by independent component analysis of 50,000 random patches.

    Parameters
    ----------
    frames : array-like of shape (..., height, width)
        Training images only.
    n_filters : int
        From 1 to 12. The histogram has 2 ** `n_filters` bins.
    side : int
        The filters' odd size.
    random_state : int, Generator or None
        The seed. The filters' order and signs are arbitrary, so keep them with your model.

    Returns
    -------
    ndarray of shape (n_filters, side, side)
        Each adds up to 0, and together they whiten the patches.
    """
    from sklearn.decomposition import FastICA
    from sklearn.exceptions import ConvergenceWarning

    images = as_frames(frames)
    n_filters = count("n_filters", n_filters)
    side = count("side", side, least=3)
    if side % 2 == 0 or n_filters > 12 or not images.size or side > min(images.shape[-2:]):
        raise ValueError(
            f"expected up to 12 filters of an odd side that fits the frames, got {n_filters} of "
            f"{side} for the shape {images.shape}"
        )
    rng = np.random.default_rng(as_seed(random_state))
    all_patches = np.lib.stride_tricks.sliding_window_view(images, (side, side), axis=(-2, -1))
    patches = all_patches[
        tuple(rng.integers(size, size=_PATCHES) for size in all_patches.shape[:-2])
    ]
    patches = patches.reshape(_PATCHES, -1).astype(np.float64)
    if not np.isfinite(patches).all():
        raise ValueError("the frames have NaN or infinity")
    patches -= patches.mean(axis=1, keepdims=True)
    patches -= patches.mean(axis=0)

    variances, directions = np.linalg.eigh(patches.T @ patches / _PATCHES)
    if n_filters > len(variances) or not variances[-n_filters] > max(1e-10 * variances[-1], 1e-20):
        raise ValueError(f"the frames are too plain to learn {n_filters} filters from")
    whitening = (directions[:, -n_filters:] / np.sqrt(variances[-n_filters:])).T
    analysis = FastICA(whiten=False, max_iter=500, tol=1e-6, random_state=rng.integers(2**31))
    # If ICA does not converge, its last rotation of the whitening filters is still a valid bank.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        rotation = analysis.fit(patches @ whitening.T).components_
    filters: Floats = (rotation @ whitening).reshape(n_filters, side, side)
    return filters
