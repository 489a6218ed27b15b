"""Surface EMG."""

from collections.abc import Iterable

import numpy as np

from . import _core
from ._catalogue import FAMILIES, selected
from ._lazy import lazy_rows
from ._parameters import flag, real
from ._windows import Floats, NanPolicy, Signals, as_windows

_QUADRATIC = ["apen", "sampen"]


@lazy_rows
def emg(
    x: Signals,
    *,
    fs: float,
    features: str | Iterable[str] | None = None,
    band_pass: bool = True,
    entropies: bool = False,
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
        The sampling rate in Hz.
    features : list of str, optional
        The columns to give, in this order. The default is ``feature_names("emg")``.
    band_pass : bool
        Whether to filter first, from 20 Hz to 250 Hz or 0.45 `fs`. That needs a rate of 50 Hz.
    entropies : bool
        Whether to add ``apen`` and ``sampen``. Their time is quadratic in the length, which is
        then limited to 100,000 samples.
    axis : int
        The time axis.
    nan_policy : {"raise", "propagate"}
        Whether NaN or infinity raises a ``ValueError``, or makes its window's row NaN.
    n_jobs : int, optional
        The most threads to use. The default is all cores, capped by ``OMP_NUM_THREADS``.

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
    names, windows = emg_columns(features, entropies), as_windows(x, axis)
    cost = 100 if set(names) & set(_QUADRATIC) else 8
    batch = windows.batch(FAMILIES["emg"].min_samples, nan_policy, n_jobs, cost)
    out = np.empty((*windows.shape, len(names)))
    _core.emg(batch, real("fs", fs), flag("band_pass", band_pass), names, out.reshape(-1))
    return out


def emg_columns(features: str | Iterable[str] | None, entropies: bool) -> list[str]:
    """Give the columns that these two parameters select."""
    names = selected("emg", features)
    return names + [name for name in _QUADRATIC * flag("entropies", entropies) if name not in names]
