"""Contact faults, spikes and motion in EDA."""

from __future__ import annotations

from typing import Any

import numpy as np

from .. import _core
from .._engine.dask_arrays import lazy_series
from .._engine.views import Samples, as_views
from .._util.docstrings import documented
from .._util.types import NanPolicy
from .eda import eda_batch


@documented()
@lazy_series
def eda_artefacts(
    x: Samples,
    *,
    fs: float | None = None,
    axis: int = -1,
    nan_policy: NanPolicy = "raise",
    n_jobs: int | None = None,
) -> Any:  # noqa: ANN401
    """Mark the samples of EDA that are contact faults, spikes or motion.

    A sample is marked if the signal bends down, falls or stops rising faster than a response can.
    However large or sudden its start, a response is not marked. Give the whole recording if you
    have it. `ArtefactStream` gives the same marks live.

    The time before the first contact is marked too; live, only as far as 4 s can show it. From
    90 Hz on, mains hum is taken out first, and is no artefact.

    Parameters
    ----------
    x : array-like of shape (..., n), or list of windows
        EDA in µS, with at least 10 samples in each window.
    fs : float
        The sampling rate in Hz, at least 2. A Signal or its Windows need none.
    nan_policy : {"raise", "propagate"}
        Whether NaN or infinity raises a ``ValueError``, or marks its whole window.

    Returns
    -------
    ndarray of bool, or list of them
        With the shape of `x`. Windows of unequal length give a list.

    Examples
    --------
    >>> import numpy as np, painfeat as pf
    >>> after = np.maximum(np.arange(120) / 4 - 5, 0)  # a response of 2 µS at 5 s
    >>> x = 5 + 5.4 * (np.exp(-after / 2) - np.exp(-after / 0.7))
    >>> x[80:83] -= 1  # the electrode lifts at 20 s
    >>> np.flatnonzero(pf.eda_artefacts(x, fs=4)).tolist()
    [80, 81, 82, 83, 84, 85]
    """
    windows = as_views(x, axis)
    fs, batch = windows.rate(fs), eda_batch(windows, nan_policy, n_jobs)
    marked = windows.empty_series(dtype=np.bool_)
    _core.eda_artefacts(batch, fs, marked)
    return windows.like_input(marked)
