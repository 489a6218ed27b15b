"""Skin temperature."""

from __future__ import annotations

from .._engine.views import Samples
from .._util.docstrings import documented
from .._util.types import Floats, Names, NanPolicy
from .feature_set import SetDefinition, Settings

TEMPERATURE = SetDefinition("temperature", Settings)


@documented()
def temperature(
    x: Samples,
    *,
    fs: float | None = None,
    features: Names | None = None,
    axis: int = -1,
    nan_policy: NanPolicy = "raise",
    n_jobs: int | None = None,
) -> Floats:
    """Extract the level, the slope and the range of skin temperature.

    Parameters
    ----------
    x : array-like of shape (..., n), or list of windows
        Temperature in °C, with at least 10 samples in each window.
    fs : float
        The sampling rate in Hz. A Signal or its Windows need none.

    Returns
    -------
    ndarray of shape (..., n_features)
        One row for each window.

    Examples
    --------
    >>> import numpy as np, painfeat as pf
    >>> pf.temperature(np.linspace(33, 34, 121), fs=4).round(2).tolist()
    [33.5, 2.0, 1.0]
    """
    return TEMPERATURE.extract(**locals())
