"""Changes the sampling rate."""

from __future__ import annotations

from fractions import Fraction
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._engine.arrays import as_floats
from .._engine.metadata import rate_of
from .._util.parameters import positive
from .._util.types import Floats

# The filter has 20 taps for each unit of the ratio's larger term.
_LARGEST_TERM = 20_000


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
    if max(fs, to) / min(fs, to) > _LARGEST_TERM:
        raise ValueError(f"rates may differ {_LARGEST_TERM:,}-fold at most, got {fs:g} and {to:g}")
    ratio = Fraction(min(fs, to) / max(fs, to)).limit_denominator(_LARGEST_TERM)
    up, down = (ratio if to < fs else 1 / ratio).as_integer_ratio()
    x = np.asarray(x, np.float64)
    if x.shape[axis] < 2:
        raise ValueError(f"resampling needs at least 2 samples, got {x.shape[axis]}")
    if up == down:
        return x.copy(), fs
    from scipy.signal import resample_poly  # Importing it takes a second.

    new: Floats = resample_poly(x, up, down, axis, _taps(up, down), padtype="antireflect")
    return new, fs * up / down


@lru_cache(maxsize=8)
def _taps(up: int, down: int) -> Floats:
    from scipy.signal import firwin

    slower = max(up, down)
    taps: Floats = firwin(20 * slower + 1, 1 / slower, window=("kaiser", 5.0))
    # Each output uses one phase. Unequal sums would turn EDA's level into a ripple.
    phases = np.arange(len(taps)) % up
    return taps / (up * np.bincount(phases, taps)[phases])
