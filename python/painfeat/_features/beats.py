"""R peaks, pulses, and the time between them."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _core
from .._engine.arrays import as_floats
from .._engine.core_constants import CORE, FAMILIES
from .._engine.dask_arrays import lazy_events, lazy_lists
from .._engine.metadata import rate_of
from .._engine.views import Samples, WindowViews, as_views
from .._util.docstrings import documented
from .._util.parameters import finite, real
from .._util.types import Floats, Mask, NanPolicy
from .processor import MAINS, SignalProcessor, polarity

#: The shortest and the longest usual time from an R peak to its pulse, in ms.
TRANSIT_LIMITS: tuple[float, float] = tuple(CORE.transit_limits)
#: The family that measures each kind of signal that beats.
HEARTS = {"ecg": FAMILIES["hrv"], "ppg": FAMILIES["ppg"]}
#: The quality of a window whose beats are not a heart's.
NO_BEATS = "no_beats"
#: The note on a PPG that was found to be upside down.
TURNED_OVER = "its pulses point downwards, and are turned over to be found"
#: Its limits on a window's length hold for every search for beats.
BEATS = FAMILIES["hrv"]


def batch_of(
    windows: WindowViews, fs: float, nan_policy: NanPolicy, n_jobs: int | None
) -> _core.Batch:
    """Check that each window can hold a beat."""
    fewest = BEATS.fewest_at(fs)
    reason = f"its minimum of {BEATS.min_seconds:g} s" if fewest > BEATS.min_samples else ""
    return windows.batch(fewest, nan_policy, n_jobs, BEATS.cost, reason)


@documented()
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
    """Find the R peaks of an ECG, whatever the lead's polarity, at 30 to 300 beats a minute.

    It does not judge the signal, and finds some peaks in noise too; `hrv` does judge it.

    Parameters
    ----------
    x : array-like of shape (..., n), or list of windows
        An unfiltered ECG in any unit, of at least 2 s.
    fs : float
        The sampling rate in Hz, at least 50. A Signal or its Windows need none.
    mains : float
        The frequency of the power line's hum, in Hz.
    nan_policy : {"raise", "propagate"}
        Whether NaN or infinity raises a ``ValueError``, or gives None for its window.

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
    return _core.r_peaks(batch, fs, real("mains", mains)).reshape(windows.shape)[()]


@documented()
@lazy_events
def pulses(
    x: Samples,
    *,
    fs: float | None = None,
    invert: bool | None = None,
    axis: int = -1,
    nan_policy: NanPolicy = "raise",
    n_jobs: int | None = None,
) -> NDArray[np.void]:
    """Find the pulses of a photoplethysmogram. One within half a beat of an end is missed.

    It does not judge the signal, and finds some pulses in noise too; `ppg` does judge it.

    Parameters
    ----------
    x : array-like of shape (..., n), or list of windows
        A PPG in any unit, of at least 2 s.
    fs : float
        The sampling rate in Hz, at least 8. A Signal or its Windows need none.
    invert : bool, optional
        Whether the pulses point downwards, as in raw light intensity. By default that is found in
        each window.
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
    return _core.pulses(batch_of(windows, fs, nan_policy, n_jobs), fs, polarity(invert))


@documented(r_peaks)
def transit_times(
    ecg: ArrayLike,
    ppg: ArrayLike,
    *,
    ecg_fs: float | None = None,
    ppg_fs: float | None = None,
    shortest: float = TRANSIT_LIMITS[0],
    longest: float = TRANSIT_LIMITS[1],
    invert: bool | None = None,
    mains: float = MAINS,
) -> NDArray[np.void]:
    """Give each beat's time from its R peak to the foot of its pulse.

    Strictly this is the pulse's arrival time. Both signals must start at the same instant and
    share a clock: from two devices that are not synchronised it means nothing. Where
    either signal is noise, the time is NaN. A beat's pulse is the one that keeps step with it, even
    if a monitor delays it past the next beat.

    Parameters
    ----------
    ecg, ppg : array-like of shape (n,)
        The two signals.
    ecg_fs, ppg_fs : float
        Their rates in Hz. A Signal needs none.
    shortest, longest : float
        The limits of the usual time, in ms. Where it lies outside them, all times are NaN.
    invert : bool, optional
        Whether the pulses point downwards. By default the whole signal tells.

    Returns
    -------
    structured ndarray
        One row for each R peak: ``beat`` in seconds, and ``transit_time`` in ms or NaN.
    """
    ecg_fs, ppg_fs = rate_of(ecg, ecg_fs, "ecg_fs"), rate_of(ppg, ppg_fs, "ppg_fs")
    signals = as_floats(ecg), as_floats(ppg)
    if any(signal.ndim != 1 for signal in signals):
        raise ValueError(f"expected two rows of samples, got shapes {[x.shape for x in signals]}")
    ecg_batch = batch_of(as_views(signals[0]), ecg_fs, "raise", None)
    peaks = _core.TransitMarks.of_ecg(ecg_batch, ecg_fs, real("mains", mains))
    ppg_batch = batch_of(as_views(signals[1]), ppg_fs, "raise", None)
    feet = _core.TransitMarks.of_ppg(ppg_batch, ppg_fs, polarity(invert))
    return peaks.paired_with(feet, (finite("shortest", shortest), finite("longest", longest)))


class Beats(NamedTuple):
    """The beats of a recording, with times in seconds."""

    peaks: Floats
    #: What intervals run between: the R peaks themselves, or the pulses' feet.
    marks: Floats
    amplitudes: Floats
    #: In ms since the last beat. It is NaN after a gap, and unless both beats are trusted.
    intervals: Floats
    #: Whether a beat is like its neighbours, in a stretch that is no noise.
    is_trusted: Mask
    #: Whether it is premature or, in an ECG, of another form than the normal beats.
    is_ectopic: Mask

    def trusted(self) -> Beats:
        """Leave the others out."""
        return Beats(*(column[self.is_trusted] for column in self))  # type: ignore[arg-type]


def beats_of(processor: SignalProcessor) -> Beats:
    """Find and judge the beats of each stretch between gaps."""
    return Beats(**processor.survey.beats())
