"""R peaks, pulses, and the time between them."""

import math
import sys
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _core
from .._engine.arrays import as_floats
from .._engine.catalogue import CORE, FAMILIES
from .._engine.dask_arrays import lazy_events, lazy_lists
from .._engine.metadata import rate_of
from .._engine.views import Samples, WindowViews, as_views
from .._util.parameters import finite, flag, real
from .._util.types import Floats, NanPolicy

#: The frequency of the power line's hum, in Hz.
MAINS = 50.0
#: The shortest and the longest time from an R peak to its pulse, in ms.
TRANSIT_LIMITS = (80.0, 500.0)
#: The lowest rates at which beats can be found, in Hz.
LEAST_RATES = {"ecg": CORE.least_ecg_rate, "ppg": CORE.least_ppg_rate}
#: Its limits on a window's length hold for every search for beats.
BEATS = FAMILIES["hrv"]

_PULSE = np.dtype(
    [("window", np.int64), *((name, np.float64) for name in ("peak", "foot", "amplitude"))]
)
_TRANSIT = np.dtype([("beat", np.float64), ("transit_time", np.float64)])


def batch_of(
    windows: WindowViews, fs: float, nan_policy: NanPolicy, n_jobs: int | None
) -> _core.Batch:
    """Check that each window can hold a beat."""
    fewest = BEATS.fewest_at(fs)
    reason = f"its minimum of {BEATS.min_seconds:g} s" * (fewest > BEATS.min_samples)
    return windows.batch(fewest, nan_policy, n_jobs, BEATS.cost, reason)


@lazy_lists
def r_peaks(
    x: Samples,
    *,
    fs: float | None = None,
    mains: float = MAINS,
    axis: int = -1,
    nan_policy: NanPolicy = "raise",
    n_jobs: int | None = None,
) -> Any:  # noqa: ANN401
    """Find the R peaks of an ECG, whatever the lead's polarity.

    It does not judge the signal, and finds some peaks in noise too; `hrv` does judge it.

    Parameters
    ----------
    x : array-like of shape (..., n), or list of windows
        An unfiltered ECG in any unit, of at least 2 s.
    fs : float
        The sampling rate in Hz, at least 50. A Signal or its Windows need none.
    mains : float
        The frequency of the power line's hum, in Hz.
    axis : int
        The time axis.
    nan_policy : {"raise", "propagate"}
        Whether NaN or infinity raises a ``ValueError``, or gives None for its window.
    n_jobs : int, optional
        The most threads to use. The default is all cores, capped by ``OMP_NUM_THREADS``.

    Returns
    -------
    ndarray of int
        The peaks' samples. Several windows give an array of shape (...) that holds one for each.

    Examples
    --------
    >>> import numpy as np, painfeat as pf
    >>> ecg = np.exp(-(((np.arange(750) % 200 - 100) / 3) ** 2))  # a spike every 0.8 s
    >>> pf.r_peaks(ecg, fs=250).tolist(), pf.r_peaks(-ecg, fs=250).tolist()
    ([100, 300, 500, 700], [100, 300, 500, 700])
    """
    windows = as_views(x, axis)
    fs = windows.rate(fs)
    batch = batch_of(windows, fs, nan_policy, n_jobs)
    owners, samples = _core.r_peaks(batch, fs, real("mains", mains)).reshape(-1, 2).T
    is_missing = np.isnan(samples)
    peaks = np.where(is_missing, 0, samples).astype(np.int64)
    each = np.empty(math.prod(windows.shape), object)
    ends = np.searchsorted(owners, np.arange(len(each) + 1)).tolist()
    for window in range(len(each)):
        each[window] = peaks[ends[window] : ends[window + 1]]
    each[owners[is_missing].astype(np.intp)] = None
    return each.reshape(windows.shape)[()]


@lazy_events
def pulses(
    x: Samples,
    *,
    fs: float | None = None,
    invert: bool = False,
    axis: int = -1,
    nan_policy: NanPolicy = "raise",
    n_jobs: int | None = None,
) -> NDArray[np.void]:
    """Find the pulses of a photoplethysmogram. One within half a beat of an end is missed.

    Parameters
    ----------
    x : array-like of shape (..., n), or list of windows
        A PPG in any unit, of at least 2 s.
    fs : float
        The sampling rate in Hz, at least 8. A Signal or its Windows need none.
    invert : bool
        Whether the pulses point downwards, as in raw light intensity.
    axis, n_jobs
        As for `r_peaks`.
    nan_policy : {"raise", "propagate"}
        Whether NaN or infinity raises a ``ValueError``, or gives its window one row of NaN.

    Returns
    -------
    structured ndarray
        One row for each pulse. ``window`` counts the windows in C order, ``peak`` and ``foot`` are
        seconds from the window's first sample, and ``amplitude`` is in the input's unit.

    Examples
    --------
    >>> import numpy as np, painfeat as pf
    >>> wave = np.sin(2 * np.pi * np.arange(640) / 64)
    >>> pf.pulses(wave, fs=64)["peak"][2:5].tolist()
    [3.25, 4.25, 5.25]
    """
    windows = as_views(x, axis)
    fs = windows.rate(fs)
    batch = batch_of(windows, fs, nan_policy, n_jobs)
    numbers = _core.pulses(batch, fs, flag("invert", invert))
    return numbers.view([(name, np.float64) for name in _PULSE.names or ()]).astype(_PULSE)


def transit_times(
    ecg: ArrayLike,
    ppg: ArrayLike,
    *,
    ecg_fs: float | None = None,
    ppg_fs: float | None = None,
    shortest: float = TRANSIT_LIMITS[0],
    longest: float = TRANSIT_LIMITS[1],
    invert: bool = False,
    mains: float = MAINS,
) -> NDArray[np.void]:
    """Give each beat's time from its R peak to the foot of its pulse.

    Strictly this is the pulse's arrival time. Both signals must start at the same instant and
    share a clock: from two devices that are not synchronised it means nothing. Neither signal
    is judged, so noise gives plausible times too; `autonomic` does judge them.

    Parameters
    ----------
    ecg, ppg : array-like of shape (n,)
        The two signals.
    ecg_fs, ppg_fs : float
        Their rates in Hz. A Signal needs none.
    shortest, longest : float
        A beat's foot is the first that comes later than `shortest` and within `longest`, in ms.
    invert, mains
        As for `pulses` and `r_peaks`.

    Returns
    -------
    structured ndarray
        One row for each R peak: ``beat`` in seconds, and ``transit_time`` in ms or NaN.
    """
    ecg_fs, ppg_fs = rate_of(ecg, ecg_fs, "ecg_fs"), rate_of(ppg, ppg_fs, "ppg_fs")
    signals = as_floats(ecg), as_floats(ppg)
    if any(signal.ndim != 1 for signal in signals):
        raise ValueError(f"expected two rows of samples, got shapes {[x.shape for x in signals]}")
    beats = r_peaks(signals[0], fs=ecg_fs, mains=mains) / ecg_fs
    feet = pulses(signals[1], fs=ppg_fs, invert=invert)["foot"]
    table = np.empty(len(beats), _TRANSIT)
    table["beat"], table["transit_time"] = beats, delays(beats, feet, shortest, longest)
    return table


def checked_limits(limits: tuple[float, float]) -> tuple[float, float]:
    """Check the shortest and the longest transit time."""
    if np.shape(limits) != (2,):
        raise ValueError(f"transit_limits must be two times in ms, got {limits!r}")
    shortest, longest = finite("shortest", limits[0]), finite("longest", limits[1])
    if not 0 <= shortest < longest:
        raise ValueError(f"expected 0 <= shortest < longest, got {shortest} and {longest}")
    return shortest, longest


def delays(
    beats: Floats,
    feet: Floats,
    shortest: float = TRANSIT_LIMITS[0],
    longest: float = TRANSIT_LIMITS[1],
) -> Floats:
    """Pair beats and feet, both in seconds, and give the delays in ms."""
    shortest, longest = checked_limits((shortest, longest))
    return 1000 * _core.transit_times(
        as_floats(beats), np.sort(feet), shortest / 1000, longest / 1000
    )


def have_beats(
    x: Samples,
    fs: float,
    kind: str,
    within: tuple[int, int] = (0, sys.maxsize),
    *,
    invert: bool = False,
    mains: float = MAINS,
) -> NDArray[np.bool_]:
    """Tell for each window of an ECG or a PPG whether its beats are alike. One with NaN passes."""
    windows = as_views(x)
    out, hum = np.empty(windows.shape), mains if kind == "ecg" else None
    _core.have_beats(
        batch_of(windows, fs, "propagate", 1), fs, hum, invert, within, out.reshape(-1)
    )
    return np.not_equal(out, 0)
