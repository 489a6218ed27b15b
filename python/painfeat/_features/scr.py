"""Measurements of skin conductance responses: in windows, and after stimuli."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _core
from .._engine.arrays import as_floats
from .._engine.dask_arrays import lazy_events
from .._engine.views import Samples, as_views
from .._signal.recording import Signal
from .._util.docstrings import documented
from .._util.parameters import as_annotated
from .._util.types import Floats, Names, NanPolicy
from .eda import HcfSettings, eda_batch, thresholds_of
from .feature_set import SetDefinition, Settings, keyword_fields


@keyword_fields
class ScrSettings(Settings):
    min_amplitude: float = HcfSettings.min_amplitude
    onset_slope: float = HcfSettings.onset_slope
    min_slope: float | None = HcfSettings.min_slope


@keyword_fields
class EventSettings(ScrSettings):
    latency: tuple[float, float] = (1.0, 4.0)


def event_times(events: ArrayLike) -> Floats:
    """Give times as they are, or those of a recording's ``events``."""
    if isinstance(events, np.ndarray) and events.dtype.names:
        events = events["time"]
    return as_floats(events)


_AT_EVENTS = SetDefinition("scr", EventSettings, is_at_events=True)
SCR = SetDefinition("scr", ScrSettings, at_events=_AT_EVENTS)


@documented()
def scr(
    x: Samples,
    *,
    fs: float | None = None,
    features: Names | None = None,
    min_amplitude: float = ScrSettings.min_amplitude,
    onset_slope: float = ScrSettings.onset_slope,
    min_slope: float | None = ScrSettings.min_slope,
    axis: int = -1,
    nan_policy: NanPolicy = "raise",
    n_jobs: int | None = None,
) -> Floats:
    """Measure the responses, the level and cvxEDA's driver in each window, without its artefacts.

    The responses are those of `scr_peaks`. Each window is taken for a whole record, so its ends
    can cut one; `painfeat.io.extract` also reads the samples around each window.
    ``describe("scr")`` defines the columns.

    Parameters
    ----------
    x : array-like of shape (..., n), or list of windows
        EDA in µS, with at least 1 s and 10 samples in each window.
    fs : float
        The sampling rate in Hz, at least 2. A Signal or its Windows need none.
    min_amplitude : float
        The smallest response that counts, in µS.
    onset_slope, min_slope : float
        In µS/s: a rise lasts while the slope is above `onset_slope`, and counts if its slope
        gains `min_slope`. That is by default 0.7 `min_amplitude` per second, within 0.01 to 0.035.

    Returns
    -------
    ndarray of shape (..., n_features)
        One row for each window. It is NaN if the whole window is an artefact.

    Examples
    --------
    >>> import numpy as np, painfeat as pf
    >>> after = np.maximum(np.arange(30 * 32) / 32 - 5, 0)  # a response of 0.5 µS at 5 s
    >>> x = 5 + 1.35 * (np.exp(-after / 2) - np.exp(-after / 0.7))
    >>> pf.scr(x, fs=32, features=["scr_rate", "scr_amplitude_max"]).round(1).tolist()
    [2.0, 0.5]
    """
    return SCR.extract(**locals())


@documented(scr)
@lazy_events
def event_responses(
    x: Samples,
    *,
    fs: float | None = None,
    onsets: ArrayLike,
    latency: tuple[float, float] = EventSettings.latency,
    min_amplitude: float = ScrSettings.min_amplitude,
    onset_slope: float = ScrSettings.onset_slope,
    min_slope: float | None = ScrSettings.min_slope,
    axis: int = -1,
    nan_policy: NanPolicy = "raise",
    n_jobs: int | None = None,
) -> NDArray[np.void]:
    """Score each stimulus by the largest response that starts within a latency window after it.

    The responses are found on the whole record, so the window cuts none. One that starts in several
    stimuli's windows belongs to the latest of them. Onsets at the same instant are one stimulus.

    Parameters
    ----------
    x : array-like of shape (..., n), or list of records
        EDA in µS, with at least 10 samples in each record.
    fs : float
        The sampling rate in Hz, at least 2. A Signal needs none.
    onsets : array-like of shape (stimuli,)
        The stimuli, in seconds from the first sample. For a Signal they are on its recording's
        clock, and can be ``recording.events``.
    latency : (float, float)
        The earliest and the latest onset of a response, in seconds after the stimulus.
    nan_policy : {"raise", "propagate"}
        Whether NaN or infinity raises a ``ValueError``, or makes all of its record's scores NaN.

    Returns
    -------
    structured ndarray
        One row for each stimulus of each record. ``window`` counts the records in C order, and
        ``stimulus`` is the onset. ``amplitude`` is in µS: 0 for no response, and NaN if an artefact
        or an end of the record hides it, or if all in its window belong to later stimuli.
        ``latency``, ``rise_time`` and ``half_recovery`` are in seconds, and NaN without a response.
        The last two are also NaN if something else comes first, such as the next response.

    Examples
    --------
    >>> import numpy as np, painfeat as pf
    >>> after = np.maximum(np.arange(40 * 32) / 32 - 12, 0)  # a response of 0.5 µS at 12 s
    >>> x = 5 + 1.35 * (np.exp(-after / 2) - np.exp(-after / 0.7))
    >>> rows = pf.event_responses(x, fs=32, onsets=[10, 30])
    >>> rows["amplitude"].round(1).tolist(), rows["latency"].round().tolist()
    ([0.5, 0.0], [2.0, nan])
    """
    times = event_times(onsets)
    if times.ndim != 1 or not np.isfinite(times).all():
        raise ValueError(f"onsets must be one row of finite times in seconds, got {onsets!r:.80}")
    thresholds = thresholds_of(min_amplitude, onset_slope, min_slope)
    latency = as_annotated("latency", latency, tuple[float, float])
    windows = as_views(x, axis)
    fs, batch = windows.rate(fs), eda_batch(windows, nan_policy, n_jobs)
    start = x.start if isinstance(x, Signal) else 0.0
    return _core.event_responses(batch, fs, thresholds, times, start, latency)
