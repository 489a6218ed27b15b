"""Breathing."""

from __future__ import annotations

from .._engine.views import Samples
from .._util.docstrings import documented
from .._util.types import Floats, Names, NanPolicy
from .feature_set import SetDefinition, Settings

RESP = SetDefinition("resp", Settings)


@documented()
def resp(
    x: Samples,
    *,
    fs: float | None = None,
    features: Names | None = None,
    axis: int = -1,
    nan_policy: NanPolicy = "raise",
    n_jobs: int | None = None,
) -> Floats:
    """Extract the rate and the depth of breathing, and their variability.

    Noise gives a row of NaN, and so does a window without one and a half whole breaths: at rest,
    take 20 s or more. ``describe("resp")`` defines each column.

    Parameters
    ----------
    x : array-like of shape (..., n), or list of windows
        A belt's or a thermistor's signal in any unit and either way up, of at least 5 s.
    fs : float
        The sampling rate in Hz, at least 2. A Signal or its Windows need none.

    Returns
    -------
    ndarray of shape (..., n_features)
        One row for each window.

    Examples
    --------
    >>> import numpy as np, painfeat as pf
    >>> belt = np.sin(2 * np.pi * np.arange(1500) / 100)  # a breath every 4 s
    >>> pf.resp(belt, fs=25, features=["resp_rate", "resp_depth"]).round(1).tolist()
    [15.0, 2.0]
    """
    return RESP.extract(**locals())
