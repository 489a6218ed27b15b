"""The preprocessing steps, on plain arrays."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._engine.arrays import as_floats
from .._engine.core_constants import CORE
from .._engine.dask_arrays import lazy_series
from .._engine.views import Samples, WindowViews, as_views
from .._util.docstrings import documented
from .._util.parameters import count, real
from .._util.types import Floats, NanPolicy

_LARGEST_VALUE = 1e290


@documented()
@lazy_series
def correct_motion(
    x: Samples,
    *,
    fence: float = 1.5,
    axis: int = -1,
    nan_policy: NanPolicy = "raise",
    n_jobs: int | None = None,
) -> Any:  # noqa: ANN401
    """Remove motion spikes by zeroing the outlying details of a shift-invariant db2 transform.

    Apply it to optical density, before any low-pass, which would smear the spikes. The transform
    has ⌈log₂ n⌉ − 4 levels, and takes 16 bytes a sample for each. Homer3 pads and takes its
    quartiles differently, so its numbers differ.

    Parameters
    ----------
    x : array-like of shape (..., n), or list of channels
        At least 17 samples in each channel.
    fence : float
        A detail is zeroed if it lies more than this many interquartile ranges beyond the
        quartiles of its level.

    Returns
    -------
    ndarray, or list of ndarray
        With the shape of `x`.

    Examples
    --------
    >>> import numpy as np
    >>> from painfeat import fnirs
    >>> x = np.random.default_rng(0).normal(0, 0.01, 1000)
    >>> x[500] = 10
    >>> print(fnirs.correct_motion(x).max().round(1))
    0.2
    """
    windows = as_views(x, axis)
    fence = real("fence", fence)
    return _by_channel(
        _core.correct_motion, windows, CORE.motion_samples, nan_policy, n_jobs, fence
    )


@documented()
@lazy_series
def low_pass(
    x: Samples,
    *,
    fs: float | None = None,
    cutoff: float = 0.1,
    axis: int = -1,
    nan_policy: NanPolicy = "raise",
    n_jobs: int | None = None,
) -> Any:  # noqa: ANN401
    """Remove pulse and breathing with a fourth-order Butterworth filter, forwards and backwards.

    Parameters
    ----------
    x : array-like of shape (..., n), or list of channels
        At least 16 samples in each channel.
    fs : float
        The sampling rate in Hz, which a Signal has itself.
    cutoff : float
        The frequency in Hz at which the low-pass has a gain of a half.

    Returns
    -------
    ndarray, or list of ndarray
        With the shape of `x`. It equals ``scipy.signal.sosfiltfilt``, edges included.

    Examples
    --------
    >>> import numpy as np
    >>> from painfeat import fnirs
    >>> wave = np.cos(2 * np.pi * 0.1 * np.arange(2000) / 10)
    >>> print(fnirs.low_pass(wave, fs=10)[1000].round(6))
    0.5
    """
    windows = as_views(x, axis)
    rates = windows.rate(fs), real("cutoff", cutoff)
    return _by_channel(_core.low_pass, windows, CORE.low_pass_samples, nan_policy, n_jobs, *rates)


@documented()
@lazy_series
def zscore(
    x: Samples, *, axis: int = -1, nan_policy: NanPolicy = "raise", n_jobs: int | None = None
) -> Any:  # noqa: ANN401
    """Give each channel a mean of 0 and a standard deviation of 1, or zeros if it is constant.

    Parameters
    ----------
    x : array-like of shape (..., n), or list of channels
        At least 10 samples in each channel.

    Returns
    -------
    ndarray, or list of ndarray
        With the shape of `x`.

    Examples
    --------
    >>> from painfeat import fnirs
    >>> fnirs.zscore([[1, 3] * 5, [0.1] * 10])[:, :2].tolist()
    [[-1.0, 1.0], [0.0, 0.0]]
    """
    return _by_channel(_core.zscore, as_views(x, axis), CORE.zscore_samples, nan_policy, n_jobs)


def remove_baseline_pca(
    x: ArrayLike, rest: ArrayLike, *, n_components: int = 1
) -> tuple[Floats, float]:
    """Project out the spatial patterns that are strongest at rest.

    They are taken for systemic physiology. A true response with the same pattern is removed too.

    Parameters
    ----------
    x : array-like of shape (..., channels, n)
        One haemoglobin species of one subject.
    rest : array-like of shape (channels, m)
        The same channels at rest.
    n_components : int
        The number of spatial patterns to project out, fewer than the channels.

    Returns
    -------
    cleaned : ndarray
        With the shape of `x`.
    removed : float
        The patterns' share of the variance at rest.

    Examples
    --------
    >>> from painfeat import fnirs
    >>> rest = [[1, -1, 2, -2], [1, -1, 2, -2]]
    >>> cleaned, removed = fnirs.remove_baseline_pca([[5, 5], [3, 1]], rest)
    >>> cleaned.round(6).tolist(), round(removed, 6)
    ([[1.0, 2.0], [-1.0, -2.0]], 1.0)
    """
    task = as_finite("x", x)
    rest = as_finite("rest", rest)
    if rest.ndim != 2 or task.shape[-2:-1] != rest.shape[:1]:
        raise ValueError(
            "x and rest must be (channels, samples) with the same channels, "
            f"got shapes {task.shape} and {rest.shape}"
        )
    if count("n_components", n_components) >= len(rest):
        raise ValueError(f"n_components must be below the {len(rest)} channels, got {n_components}")
    if rest.shape[1] <= n_components:
        raise ValueError(f"rest must have more than {n_components} samples, got {rest.shape[1]}")
    for name, values in (("x", task), ("rest", rest)):
        # Sums would overflow, and LAPACK never returns from an infinity.
        largest = np.abs(values).max(initial=0)
        if largest > _LARGEST_VALUE:
            raise ValueError(f"{name} has a value of size {largest:g}, too large to compute with")
    centred = rest - rest[:, :1]  # This makes a constant channel exactly zero.
    centred -= centred.mean(axis=1, keepdims=True)
    patterns, sizes, _ = np.linalg.svd(centred, full_matrices=False)
    if sizes[n_components - 1] <= 1e-12 * sizes[0]:
        raise ValueError(f"rest varies in fewer than {n_components} pattern(s)")
    shares = (sizes / sizes[0]) ** 2
    # Rounding would leak the patterns into a dead channel, and z-scores would make that a signal.
    patterns = np.where(centred.any(axis=1, keepdims=True), patterns[:, :n_components], 0)
    return task - patterns @ (patterns.T @ task), float(shares[:n_components].sum() / shares.sum())


def as_finite(name: str, x: ArrayLike) -> Floats:
    values = as_floats(x)
    if not np.isfinite(values).all():
        index = np.argwhere(~np.isfinite(values))[0].tolist()
        raise ValueError(f"{name} has NaN or infinity at {index}")
    return values


def _by_channel(
    kernel: Callable[..., None],
    windows: WindowViews,
    min_samples: int,
    nan_policy: NanPolicy,
    n_jobs: int | None,
    *parameters: float,
) -> Floats | list[Floats]:
    batch = windows.batch(min_samples, nan_policy, n_jobs)
    out = windows.empty_series()
    kernel(batch, out, *parameters)
    return windows.like_input(out)
