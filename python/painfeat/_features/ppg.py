"""Pulse rate, its variability, and the pulse's shape."""

from __future__ import annotations

from .._engine.views import Samples
from .._util.docstrings import documented
from .._util.types import Floats, Names, NanPolicy
from .feature_set import SetDefinition, keyword_fields
from .hrv import VariabilitySettings, hrv


@keyword_fields
class PpgSettings(VariabilitySettings):
    invert: bool | None = None


PPG = SetDefinition("ppg", PpgSettings)


@documented(hrv)
def ppg(
    x: Samples,
    *,
    fs: float | None = None,
    features: Names | None = None,
    strict: bool = PpgSettings.strict,
    invert: bool | None = PpgSettings.invert,
    axis: int = -1,
    nan_policy: NanPolicy = "raise",
    n_jobs: int | None = None,
) -> Floats:
    """Extract the columns of `hrv` from a pulse wave, then its amplitude, rise time and width.

    Intervals run between the upstrokes of pulses that are like the others. A window of noise or
    motion gives a row of NaN. ``describe("ppg")`` defines each column.

    Parameters
    ----------
    x : array-like of shape (..., n), or list of windows
        A photoplethysmogram in any unit, such as a wristband's BVP, of at least 2 s.
    fs : float
        The sampling rate in Hz, at least 8. A Signal or its Windows need none.
    invert : bool, optional
        Whether the pulses point downwards. By default that is found in each window, whereas
        `painfeat.io.extract` finds it once for each recording.

    Returns
    -------
    ndarray of shape (..., n_features)
        One row for each window.

    Examples
    --------
    >>> import numpy as np, painfeat as pf
    >>> wave = np.exp(-(((np.arange(1920) % 48 - 24) / 6) ** 2))  # a pulse every 0.75 s
    >>> pf.ppg([wave, -wave], fs=64, features=["hr", "pulse_amplitude"]).round(1).tolist()
    [[80.0, 1.0], [80.0, 1.0]]
    """
    return PPG.extract(**locals())
