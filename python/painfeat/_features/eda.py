"""Electrodermal activity: its tonic and phasic parts, its responses and its 38 features."""

from __future__ import annotations

from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._core import STANDARD_UNITS, standard_spelling
from .._engine.core_constants import CORE
from .._engine.dask_arrays import lazy_events, lazy_series
from .._engine.views import Samples, WindowViews, as_views
from .._signal.recording import Signal
from .._util.docstrings import COMMON, documented
from .._util.parameters import flag, one_of, real
from .._util.types import Floats, Names, NanPolicy
from .cvxeda import cvxeda
from .feature_set import SetDefinition, Settings, keyword_fields, require_unit

ScrMethod = Literal["slope", "threshold"]


@keyword_fields
class HcfSettings(Settings):
    scr_method: ScrMethod = "threshold"
    min_amplitude: float = CORE.min_amplitude
    onset_slope: float = CORE.onset_slope
    min_slope: float | None = None
    onset_level: float = CORE.onset_level
    offset_level: float = CORE.offset_level


HCF = SetDefinition("hcf", HcfSettings)
#: The fewest samples that a window of EDA may have.
FEWEST_SAMPLES = HCF.min_samples


def thresholds_of(
    min_amplitude: float,
    onset_slope: float,
    min_slope: float | None,
    onset_level: float = HcfSettings.onset_level,
    offset_level: float = HcfSettings.offset_level,
) -> _core.Thresholds:
    """Check the types of the detectors' thresholds. The core checks their values."""
    return _core.Thresholds(
        real("min_amplitude", min_amplitude),
        real("onset_slope", onset_slope),
        None if min_slope is None else real("min_slope", min_slope),
        real("onset_level", onset_level),
        real("offset_level", offset_level),
    )


def is_eda(signal: Signal) -> bool:
    """Tell EDA that is in µS, or is taken to be."""
    return signal.kind == "eda" and standard_spelling(signal.unit) in (STANDARD_UNITS["eda"], "")


def eda_batch(
    windows: WindowViews, nan_policy: NanPolicy, n_jobs: int | None, cost: int = 1
) -> _core.Batch:
    """Check EDA's unit and length, and hand it to the core."""
    require_unit(windows.stated, HCF.unit)
    return windows.batch(FEWEST_SAMPLES, nan_policy, n_jobs, cost)


@documented()
@lazy_series
def decompose(
    x: Samples,
    *,
    fs: float | None = None,
    method: Literal["butterworth", "cvxeda"] = "butterworth",
    axis: int = -1,
    nan_policy: NanPolicy = "raise",
    n_jobs: int | None = None,
) -> tuple[Any, Any]:
    """Split EDA into its tonic and phasic parts.

    By default they are a second-order Butterworth low-pass and high-pass at 0.05 Hz, each run
    forwards and backwards. Within about 20 s of a window's end they need not add up to `x`, so
    decompose a whole recording before you cut it, if you can.

    Parameters
    ----------
    x : array-like of shape (..., n), or list of windows
        EDA in µS, with at least 10 samples in each window.
    fs : float
        The sampling rate in Hz, above 0.1. A Signal or its Windows need none.
    method : {"butterworth", "cvxeda"}
        The filters, or `cvxeda` with its defaults, which gives artefacts no weight.

    Returns
    -------
    tonic, phasic : ndarray, or list of ndarray
        In µS, with the shape of `x`. Windows of unequal length give lists.

    Examples
    --------
    >>> import numpy as np, painfeat as pf
    >>> wave = 0.2 * np.sin(2 * np.pi * 0.5 * np.arange(480) / 4)
    >>> tonic, phasic = pf.decompose(5 + wave, fs=4)
    >>> print(tonic[242].round(3), phasic[242].round(3))
    5.0 0.2
    """
    if one_of("method", method, ("butterworth", "cvxeda")) == "cvxeda":
        return cvxeda(x, fs=fs, axis=axis, nan_policy=nan_policy, n_jobs=n_jobs)[:2]
    windows = as_views(x, axis)
    fs, batch = windows.rate(fs), eda_batch(windows, nan_policy, n_jobs)
    tonic, phasic = windows.empty_series(), windows.empty_series()
    _core.decompose(batch, fs, tonic, phasic)
    return windows.like_input(tonic), windows.like_input(phasic)


@documented()
@lazy_events
def scr_peaks(
    x: Samples,
    *,
    fs: float | None = None,
    method: ScrMethod = "slope",
    min_amplitude: float = HcfSettings.min_amplitude,
    onset_slope: float = HcfSettings.onset_slope,
    min_slope: float | None = HcfSettings.min_slope,
    onset_level: float = HcfSettings.onset_level,
    offset_level: float = HcfSettings.offset_level,
    keep_artefacts: bool = False,
    axis: int = -1,
    nan_policy: NanPolicy = "raise",
    n_jobs: int | None = None,
) -> NDArray[np.void]:
    """Find skin conductance responses.

    From 2 Hz on, artefacts are found and bridged first, so that none passes for a response.

    Parameters
    ----------
    x : array-like of shape (..., n), or list of windows
        EDA in µS, with at least 10 samples in each window.
    fs : float
        The sampling rate in Hz. A Signal or its Windows need none.
    method : {"slope", "threshold"}
        ``"slope"`` measures each response, even where they overlap. ``"threshold"`` is the
        published detector behind `hcf`, which starts part of the way up a rise and so reads low.
    min_amplitude : float
        The smallest response that is kept, in µS.
    onset_slope, min_slope : float
        For ``"slope"``, in µS/s: a rise lasts while the slope is above `onset_slope`, and is
        kept if its slope gains `min_slope`. That is by default 0.7 `min_amplitude` per second,
        within 0.01 to 0.035.
    onset_level, offset_level : float
        For ``"threshold"``, in µS: a response starts when the phasic part rises above
        `onset_level`, and ends when it falls below `offset_level`.
    keep_artefacts : bool
        Whether to search the samples as they are, with their artefacts.
    nan_policy : {"raise", "propagate"}
        Whether NaN or infinity raises a ``ValueError``, or gives its window one row whose times
        and amplitude are NaN.

    Returns
    -------
    structured ndarray
        One row for each response, which ``pandas.DataFrame`` takes as it is. ``window`` counts
        the windows in C order. ``onset``, ``peak``, ``half_recovery`` and ``offset`` are seconds
        from the window's first sample, and ``amplitude`` is in µS. ``cut_start`` and ``cut_end``
        mark a response whose start or end is cut off by the window's, or by an artefact.

    Examples
    --------
    >>> import numpy as np, painfeat as pf
    >>> after = np.maximum(np.arange(20 * 32) / 32 - 5, 0)  # a response of 0.5 µS at 5 s
    >>> x = 5 + 1.35 * (np.exp(-after / 2) - np.exp(-after / 0.7))
    >>> (scr,) = pf.scr_peaks(x, fs=32)
    >>> print(scr["onset"].round(1), scr["peak"].round(1), scr["amplitude"].round(1))
    5.0 6.1 0.5
    """
    thresholds = thresholds_of(min_amplitude, onset_slope, min_slope, onset_level, offset_level)
    by_slope = one_of("method", method, ("slope", "threshold")) == "slope"
    windows = as_views(x, axis)
    fs, batch = windows.rate(fs), eda_batch(windows, nan_policy, n_jobs)
    return _core.scr_peaks(batch, fs, thresholds, by_slope, flag("keep_artefacts", keep_artefacts))


@documented(COMMON, scr_peaks)
def hcf(
    x: Samples,
    *,
    fs: float | None = None,
    features: Names | None = None,
    scr_method: ScrMethod = HcfSettings.scr_method,
    min_amplitude: float = HcfSettings.min_amplitude,
    onset_slope: float = HcfSettings.onset_slope,
    min_slope: float | None = HcfSettings.min_slope,
    onset_level: float = HcfSettings.onset_level,
    offset_level: float = HcfSettings.offset_level,
    axis: int = -1,
    nan_policy: NanPolicy = "raise",
    n_jobs: int | None = None,
) -> Floats:
    """Extract the 38 hand-crafted features of EDA.

    They follow Gouverneur et al., Sensors 21:4838 (2021). ``describe("hcf")`` defines each.

    Parameters
    ----------
    x : array-like of shape (..., n), or list of windows
        EDA in µS, unscaled, with at least 10 samples in each window.
    fs : float
        The sampling rate in Hz, above 0.1. A Signal or its Windows need none.
    scr_method : {"threshold", "slope"}
        The detector behind the ``scr_`` columns. ``"threshold"`` is the published one.

    Returns
    -------
    ndarray of shape (..., n_features)
        One row for each window.

    Examples
    --------
    >>> import numpy as np, painfeat as pf
    >>> windows = np.linspace([2, 5], [3, 4], num=41, axis=-1)
    >>> pf.hcf(windows, fs=4).shape
    (2, 38)
    >>> pf.hcf(windows, fs=4, features=["mean", "time_of_max"]).round(6).tolist()
    [[2.5, 10.0], [4.5, 0.0]]
    """
    return HCF.extract(**locals())
