"""From series to the descriptors of their sliding segments, and to histograms of words."""

from __future__ import annotations

import math
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._engine.dask_arrays import lazy_rows
from .._engine.views import Samples, WindowViews, as_views
from .._util.docstrings import documented
from .._util.parameters import count
from .._util.types import Floats, NanPolicy
from ._codebook import as_matrix

Norm = Literal["l1"] | None


@documented()
@lazy_rows
def descriptors(
    x: Samples,
    *,
    segment_length: int = 128,
    step: int = 4,
    axis: int = -1,
    nan_policy: NanPolicy = "raise",
    n_jobs: int | None = None,
) -> Any:  # noqa: ANN401
    """Describe the shape of each sliding segment.

    A descriptor is the one-level db3 wavelet approximation of the z-scored segment, scaled to
    unit length. A flat segment gets zeros.

    Parameters
    ----------
    x : array-like of shape (..., n), or list of series
        Any signal, with at least `segment_length` samples in each series.
    segment_length : int
        The samples in a segment, at least 6.
    step : int
        The samples from one segment's start to the next.
    nan_policy : {"raise", "propagate"}
        Whether NaN or infinity raises a ``ValueError``, or makes its series' descriptors NaN.

    Returns
    -------
    ndarray of shape (..., segments, (segment_length + 5) // 2), or list of ndarray
        Series of unequal length give a list.

    Examples
    --------
    >>> from painfeat import bow
    >>> bow.descriptors([1, 3, 2, 5, 4, 8, 6, 7], segment_length=8).round(3).tolist()
    [[-0.246, -0.608, -0.463, -0.158, 0.385, 0.426]]
    """
    windows = as_views(x, axis)
    segments, batch = segmented(windows, segment_length, step, nan_policy, n_jobs)
    out = windows.empty_series(lambda samples: math.prod(segments.shape(samples)))
    segments.describe(batch, out)
    return windows.arrange(out, segments.shape)


@documented(descriptors)
@lazy_rows
def histograms(
    x: Samples,
    codebook: ArrayLike,
    *,
    segment_length: int = 128,
    step: int = 4,
    norm: Norm = "l1",
    axis: int = -1,
    nan_policy: NanPolicy = "raise",
    n_jobs: int | None = None,
) -> Floats:
    """Count, for each series, the segments that are nearest to each word.

    It holds only a few descriptors at a time.

    Parameters
    ----------
    codebook : array-like of shape (n_words, (segment_length + 5) // 2)
        The words, as `fit_codebook` gives them.
    norm : {"l1", None}
        Whether to divide by the number of segments, or give counts.
    nan_policy : {"raise", "propagate"}
        Whether NaN or infinity raises a ``ValueError``, or makes its series' histogram NaN.

    Returns
    -------
    ndarray of shape (..., n_words)
        One histogram for each series.

    Examples
    --------
    >>> import numpy as np
    >>> from painfeat import bow
    >>> rise, fall = np.arange(8), np.arange(8)[::-1]
    >>> codebook = bow.descriptors([rise, fall], segment_length=8)[:, 0]
    >>> x = np.concatenate([rise, rise, fall])
    >>> bow.histograms(x, codebook, segment_length=8, step=8, norm=None).tolist()
    [2.0, 1.0]
    """
    windows = as_views(x, axis)
    segments, batch = segmented(windows, segment_length, step, nan_policy, n_jobs)
    return count_words(segments, batch, codebook, norm, windows.shape)


def segmented(
    windows: WindowViews, segment_length: int, step: int, nan_policy: NanPolicy, n_jobs: int | None
) -> tuple[_core.Segments, _core.Batch]:
    """Check the parameters and the windows' lengths, and prepare both for the core."""
    length = count("segment_length", segment_length)
    step = count("step", step)
    segments = _core.Segments(length, step)
    cost = 1 + min(length // step, 1000)  # Each sample is in that many segments.
    return segments, windows.batch(length, nan_policy, n_jobs, cost, reason="segment_length")


def count_words(
    segments: _core.Segments,
    batch: _core.Batch,
    codebook: ArrayLike,
    norm: Norm,
    shape: tuple[int, ...],
    series_per_row: int = 1,
) -> Floats:
    words = as_matrix("codebook", codebook)
    out = np.empty((*shape, len(words)))
    segments.histograms(batch, words, series_per_row, is_normalised(norm), out.reshape(-1))
    return out


def is_normalised(norm: Norm) -> bool:
    if norm not in ("l1", None):
        raise ValueError(f"norm must be 'l1' or None, got {norm!r}")
    return norm is not None
