"""Changes the sampling rate."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _core
from .._engine.arrays import as_floats
from .._engine.metadata import rate_of
from .._engine.views import as_views
from .._util.parameters import positive
from .._util.types import Floats

# Designing the filter can take longer than resampling a short window.
_resampler = lru_cache(maxsize=8)(_core.Resampler)


def resample(x: ArrayLike, *, fs: float | None = None, to: float, axis: int = -1) -> Floats:
    """Resample through an anti-alias filter, without shifting the signal in time.

    The filter is a Kaiser-windowed sinc at the lower Nyquist rate, as in SciPy's
    ``resample_poly``. Unlike there, a level stays level, up to the ends. A NaN spreads to about
    10 samples of the lower rate on each side.

    Parameters
    ----------
    x : array-like of shape (..., n)
        Any signal.
    fs, to : float
        The old and the new rate in Hz. They may differ by a factor of up to 20,000, which is taken
        as the nearest fraction whose terms are no larger.
    axis : int
        The time axis.

    Returns
    -------
    ndarray of shape (..., ceil(n * to / fs))

    Examples
    --------
    >>> import numpy as np, painfeat as pf
    >>> pf.io.resample(np.full(12, 5.0), fs=512, to=256).round(12).tolist()
    [5.0, 5.0, 5.0, 5.0, 5.0, 5.0]
    """
    return resampled(as_floats(x), rate_of(x, fs), positive("to", to), axis)[0]


def resampled(x: NDArray[Any], fs: float, to: float, axis: int = -1) -> tuple[Floats, float]:
    """Give the new samples, and the rate that they really have."""
    resampler = _resampler(fs, to)
    windows = as_views(x, axis)
    out = np.empty((*windows.shape, resampler.length(x.shape[axis])))
    resampler.run(windows.batch(0, "propagate", None, resampler.cost), out.reshape(-1))
    return np.moveaxis(out, -1, axis), resampler.rate
