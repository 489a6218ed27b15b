"""The indices of sympathetic activity in EDA: as series at 2 Hz, and as features."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from . import _core
from ._catalogue import FAMILIES, feature_names, selected
from ._eda import ScrMethod, detector_of
from ._lazy import lazy_rows, lazy_series
from ._parameters import count, flag, one_of, positive
from ._warnings import warn_of_unit
from ._windows import Floats, NanPolicy, Signals, Windows, as_windows

SERIES = ("dpheda", "tvsymp", "mtvsymp")


def plan_of(
    fs: float, median: bool = True, normalize: bool = False, stages: int = 2, taps: int = 65
) -> _core.Sympathetic:
    """Check the settings' types, and hand them to the core."""
    flags = flag("median", median), flag("normalize", normalize)
    return _core.Sympathetic(
        positive("fs", fs), *flags, count("stages", stages), count("taps", taps)
    )


def _batch(windows: Windows, fs: float, nan_policy: NanPolicy, n_jobs: int | None) -> _core.Batch:
    # The padding makes a short window as dear as 20,000 samples of hcf.
    shortest = min((array.shape[-1] for array in windows.arrays), default=1)
    cost = 1 + int(min(400 / positive("fs", fs), 1e6)) + 20_000 // max(shortest, 1)
    return windows.batch_at(FAMILIES["sympathetic"], fs, nan_policy, n_jobs, cost)


def _series(
    name: str, plan: _core.Sympathetic, windows: Windows, batch: _core.Batch
) -> Floats | list[Floats]:
    out = windows.empty_series(plan.series_len)
    warn_of_unit(plan.series(batch, [name], out))
    return windows.like_input(out, plan.series_len)


@lazy_series
def dpheda(
    x: Signals,
    *,
    fs: float,
    median: bool = True,
    axis: int = -1,
    nan_policy: NanPolicy = "raise",
    n_jobs: int | None = None,
) -> Any:  # noqa: ANN401
    """Give dPhEDA, the slope of cvxEDA's phasic part, at 2 Hz.

    Parameters
    ----------
    x : array-like of shape (..., n), or list of records
        EDA in µS: from 4 s and 10 samples to 500,000 s.
    fs : float
        The sampling rate in Hz.
    median : bool
        Whether to take a running median over a second first, as published.
    axis : int
        The time axis.
    nan_policy : {"raise", "propagate"}
        Whether NaN or infinity raises a ``ValueError``, or makes its record's result NaN.
    n_jobs : int, optional
        The most threads to use. The default is all cores, capped by ``OMP_NUM_THREADS``.

    Returns
    -------
    ndarray, or list of ndarray
        In µS/s, with sample k at k / 2 seconds. Records of unequal length give a list.

    Examples
    --------
    >>> import numpy as np, painfeat as pf
    >>> after = np.maximum(np.arange(60 * 32) / 32 - 30, 0)  # a response at 30 s
    >>> series = pf.dpheda(5 + np.exp(-after / 2) - np.exp(-after / 0.7), fs=32)
    >>> print(len(series), series.argmax() / 2)
    120 30.5
    """
    windows = as_windows(x, axis)
    return _series("dpheda", plan_of(fs, median), windows, _batch(windows, fs, nan_policy, n_jobs))


@lazy_series
def tvsymp(
    x: Signals,
    *,
    fs: float,
    normalize: bool = True,
    stages: int = 2,
    taps: int = 65,
    median: bool = True,
    axis: int = -1,
    nan_policy: NanPolicy = "raise",
    n_jobs: int | None = None,
) -> Any:  # noqa: ANN401
    """Give TVSymp, the amplitude of EDA's 0.08 to 0.24 Hz band, at 2 Hz.

    It is a reconstruction after Posada-Quintero et al. (2016), with no outside reference values.

    Parameters
    ----------
    x, fs, median, axis, nan_policy, n_jobs
        As for `dpheda`.
    normalize : bool
        Whether to divide by the band's SD, as published for whole records. Turn it off for short
        windows, or a small response looks like a large one.
    stages : {2, 1}
        The whole variable-frequency demodulation, or its fixed stage alone.
    taps : int
        The length of its filters at 2 Hz: odd, from 3 to 1025.

    Returns
    -------
    ndarray, or list of ndarray
        A pure number, or µS without `normalize`. Sample k lies at k / 2 seconds.

    Examples
    --------
    >>> import numpy as np, painfeat as pf
    >>> wave = 5 + np.sin(2 * np.pi * 0.15 * np.arange(600 * 8) / 8)
    >>> print(pf.tvsymp(wave, fs=8)[300:900].mean().round(1))
    1.4
    """
    plan, windows = plan_of(fs, median, normalize, stages, taps), as_windows(x, axis)
    return _series("tvsymp", plan, windows, _batch(windows, fs, nan_policy, n_jobs))


@lazy_series
def mtvsymp(
    x: Signals,
    *,
    fs: float,
    normalize: bool = True,
    stages: int = 2,
    taps: int = 65,
    median: bool = True,
    axis: int = -1,
    nan_policy: NanPolicy = "raise",
    n_jobs: int | None = None,
) -> Any:  # noqa: ANN401
    """Give MTVSymp: how far TVSymp exceeds its mean over the 5 s before, or else 0.

    The parameters and the result's form are those of `tvsymp`.
    """
    plan, windows = plan_of(fs, median, normalize, stages, taps), as_windows(x, axis)
    return _series("mtvsymp", plan, windows, _batch(windows, fs, nan_policy, n_jobs))


@lazy_rows
def edasymp(
    x: Signals,
    *,
    fs: float,
    features: str | Iterable[str] | None = None,
    median: bool = True,
    axis: int = -1,
    nan_policy: NanPolicy = "raise",
    n_jobs: int | None = None,
) -> Floats:
    """Extract EDASymp, the power from 0.045 to 0.25 Hz, and its share of all power.

    Parameters
    ----------
    x, fs, median, axis, nan_policy, n_jobs
        As for `dpheda`. Both values are NaN for a record of less than 64 s.
    features : list of str, optional
        The columns to give, in this order. The default is ``feature_names("edasymp")``.

    Returns
    -------
    ndarray of shape (..., n_features)

    Examples
    --------
    >>> import numpy as np, painfeat as pf
    >>> wave = 5 + np.sin(2 * np.pi * 0.15 * np.arange(600 * 8) / 8)
    >>> pf.edasymp(wave, fs=8).round(1).tolist()
    [0.5, 1.0]
    """
    names = selected("edasymp", features)
    windows = as_windows(x, axis)
    batch, out = _batch(windows, fs, nan_policy, n_jobs), np.empty((*windows.shape, len(names)))
    warn_of_unit(
        _core.edasymp(batch, positive("fs", fs), flag("median", median), names, out.reshape(-1))
    )
    return out


@lazy_rows
def sympathetic(
    x: Signals,
    *,
    fs: float,
    features: str | Iterable[str] | None = None,
    per_sample: bool = False,
    normalize: bool = False,
    stages: int = 2,
    taps: int = 65,
    median: bool = True,
    axis: int = -1,
    nan_policy: NanPolicy = "raise",
    n_jobs: int | None = None,
) -> Floats:
    """Extract the mean and the maximum of dPhEDA, TVSymp and MTVSymp from each window.

    On windows of 5.5 or 10 s they measure a response's size, and say nothing about frequency.

    Parameters
    ----------
    x, fs, median, axis, nan_policy, n_jobs
        As for `dpheda`.
    features : list of str, optional
        The columns to compute, in this order. The default is ``feature_names("sympathetic")``.
    per_sample : bool
        Whether to give the three series themselves, one after another, as Gouverneur et al.
        (2021) do. The windows must then be equally long.
    normalize, stages, taps
        As for `tvsymp`, but `normalize` is off.

    Returns
    -------
    ndarray of shape (..., n_features)
        One row for each window.

    Examples
    --------
    >>> import painfeat as pf
    >>> X = pf.datasets.make_heat_pain(1, 2, fs=512).X  # synthetic, 5.5 s
    >>> pf.sympathetic(X, fs=512).shape, pf.sympathetic(X, fs=512, per_sample=True).shape
    ((10, 6), (10, 33))
    """
    plan, windows = plan_of(fs, median, normalize, stages, taps), as_windows(x, axis)
    batch = _batch(windows, fs, nan_policy, n_jobs)
    if flag("per_sample", per_sample):
        if features is not None:
            raise ValueError("features picks summaries, so it does not go with per_sample")
        out = np.empty((*windows.shape, len(SERIES) * common_length(windows, plan)))
        warn_of_unit(plan.series(batch, SERIES, out.reshape(-1)))
        return out
    names = selected("sympathetic", features)
    out = np.empty((*windows.shape, len(names)))
    warn_of_unit(plan.summaries(batch, names, out.reshape(-1)))
    return out


def common_length(windows: Windows, plan: _core.Sympathetic) -> int:
    """Give the samples at 2 Hz that every window has."""
    lengths = {plan.series_len(array.shape[-1]) for array in windows.arrays} or {0}
    if len(lengths) > 1:
        raise ValueError(
            "per_sample needs equally long windows, got "
            f"{min(lengths) / 2:g} to {max(lengths) / 2:g} s"
        )
    return lengths.pop()


@lazy_rows
def combined(
    x: Signals,
    *,
    fs: float,
    features: str | Iterable[str] | None = None,
    scr_method: ScrMethod = "threshold",
    axis: int = -1,
    nan_policy: NanPolicy = "raise",
    n_jobs: int | None = None,
) -> Floats:
    """Extract "HCF combined" of Gouverneur et al. (2021): `hcf`, then `sympathetic`.

    Parameters
    ----------
    x, fs, axis, nan_policy, n_jobs
        As for `dpheda`.
    features : list of str, optional
        The columns to give, in this order. The default is ``feature_names("combined")``.
    scr_method : {"threshold", "slope"}
        As for `hcf`. For other settings, call the two functions yourself.

    Returns
    -------
    ndarray of shape (..., n_features)
        One row for each window, with 44 columns by default.
    """
    known = feature_names("combined")
    names = selected("combined", features)
    places = [known.index(one_of("features", name, known)) for name in names]
    if not places or len(set(places)) < len(places):
        raise ValueError(f"features must be at least one name and free of repeats, got {names}")
    windows, plan = as_windows(x, axis), plan_of(fs)
    batch = _batch(windows, fs, nan_policy, n_jobs)
    first, second = (
        np.empty((*windows.shape, len(feature_names(n)))) for n in ("hcf", "sympathetic")
    )
    plan.summaries(batch, None, second.reshape(-1))
    detector = detector_of("scr_method", scr_method)
    warn_of_unit(_core.hcf(batch, positive("fs", fs), detector, None, first.reshape(-1)))
    return np.concatenate([first, second], axis=-1).take(places, axis=-1)
