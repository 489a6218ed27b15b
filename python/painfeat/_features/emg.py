"""Surface EMG."""

from __future__ import annotations

from .._engine.views import Samples
from .._util.docstrings import documented
from .._util.types import Floats, Names, NanPolicy
from .feature_set import SetDefinition, Settings, keyword_fields


@keyword_fields
class EmgSettings(Settings):
    band_pass: bool = True
    entropies: bool = False


EMG = SetDefinition("emg", EmgSettings)
EMG_ENTROPIES = SetDefinition("emg_entropies", EmgSettings)


@documented()
def emg(
    x: Samples,
    *,
    fs: float | None = None,
    features: Names | None = None,
    band_pass: bool = EmgSettings.band_pass,
    entropies: bool = EmgSettings.entropies,
    axis: int = -1,
    nan_policy: NanPolicy = "raise",
    n_jobs: int | None = None,
) -> Floats:
    """Extract 23 features of surface EMG: amplitude, variability, frequency and entropy.

    They are in the style of the BioVid studies' sets, with our own formulas.

    Parameters
    ----------
    x : array-like of shape (..., n), or list of windows
        EMG in any unit, with 10 to 2,000,000 samples in each window.
    fs : float
        The sampling rate in Hz. A Signal or its Windows need none.
    band_pass : bool
        Whether to filter first: any mains hum goes, and all but 20 Hz to 250 Hz or 0.45 `fs`.
        That needs a rate of 50 Hz.
    entropies : bool
        Whether to add ``apen`` and ``sampen``. Their time is quadratic in the length, which is
        then limited to 100,000 samples.

    Returns
    -------
    ndarray of shape (..., n_features)
        One row for each window.

    Examples
    --------
    >>> import numpy as np, painfeat as pf
    >>> tone = np.sin(2 * np.pi * 80 * np.arange(1000) / 1000)
    >>> pf.emg(3 + tone, fs=1000, features=["rms", "f_median"]).round(2).tolist()
    [0.71, 80.0]
    """
    return EMG.extract(**locals())
