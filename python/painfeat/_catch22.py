"""catch22 and catch24."""

from collections.abc import Iterable
from typing import Literal

import numpy as np

from . import _core
from ._catalogue import FAMILIES, as_names, feature_names
from ._lazy import lazy_rows
from ._parameters import flag, one_of
from ._windows import Floats, NanPolicy, Signals, as_windows

Edition = Literal["1.0", "0.4"]

_NAMES = feature_names("catch22")
_LEVEL_NAMES = feature_names("catch24")[len(_NAMES) :]


@lazy_rows
def catch22(
    x: Signals,
    *,
    catch24: bool = False,
    edition: Edition = "1.0",
    features: str | Iterable[str] | None = None,
    fill_undefined: bool = False,
    axis: int = -1,
    nan_policy: NanPolicy = "raise",
    n_jobs: int | None = None,
) -> Floats:
    """Extract the 22 canonical time-series characteristics.

    They describe the z-scored window, so the signal's unit does not matter, and their time
    scales are in samples. ``describe("catch22")`` gives each column's long name.

    Parameters
    ----------
    x : array-like of shape (..., n), or list of windows
        Any signal, with 10 to 10,000,000 samples in each window.
    catch24 : bool
        Whether to add the columns ``mean`` and ``std``.
    edition : {"1.0", "0.4"}
        The definitions: those of pycatch22 1.0, or the older ones that the pain literature used.
        The columns have the same names and order in both.
    features : list of str, optional
        The columns to compute, in this order. The default is ``feature_names("catch22")``.
    fill_undefined : bool
        Whether an undefined feature, such as any of a constant window, is the constant that
        pycatch22 puts there instead of NaN.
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
    >>> wave = np.sin(2 * np.pi * (np.arange(500) + 0.5) / 50)
    >>> pf.catch22([wave, wave**3]).shape
    (2, 22)
    >>> pf.catch22(wave, features=["periodicity", "stretch_high"]).tolist()
    [50.0, 25.0]
    """
    names = column_names(features, catch24)
    is_old = one_of("edition", edition, ("1.0", "0.4")) == "0.4"
    windows = as_windows(x, axis)
    batch = windows.batch(FAMILIES["catch22"].min_samples, nan_policy, n_jobs, cost=16)
    out = np.empty((*windows.shape, len(names)))
    selection = None if names == _NAMES else names  # Looking up 22 names would slow a short call.
    _core.catch22(batch, selection, is_old, flag("fill_undefined", fill_undefined), out.reshape(-1))
    return out


def column_names(features: str | Iterable[str] | None, catch24: bool) -> list[str]:
    """Give the columns that these two parameters select."""
    names = _NAMES if features is None else as_names("features", features)
    added = _LEVEL_NAMES if flag("catch24", catch24) else []
    return names + [name for name in added if name not in names]
