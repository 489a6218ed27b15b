"""Tells which windows cannot be used, and why."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from .._engine.core_constants import CORE
from .._signal.cut import Windows
from .._signal.recording import Signal
from .._util.types import Floats
from .eda import is_eda
from .processor import MAINS, Firsts, SignalProcessor, is_read_in_place

OK = "ok"
REPAIRED = "repaired"
#: The quality of a usable window whose response an artefact cuts or hides. Its values are kept.
HIDDEN = "response_hidden"
#: The qualities of the windows that get features.
USABLE: tuple[str, ...] = tuple(CORE.usable)

_MOST_COPIED = 1 << 20  # Samples.


def quality(
    windows: Windows, *, mains: float = MAINS, invert: bool | None = None
) -> NDArray[np.object_]:
    """Give ``"ok"`` or ``"repaired"`` for each usable window, and otherwise the reasons.

    The reasons are ``gap``, ``flat``, ``clipped``, ``out_of_range``, ``jump``, ``artefact``,
    ``hum`` and ``no_beats``, joined by ``+``. Which rules apply depends on the signal's kind, unit
    and limits. A window of EDA is ``"repaired"`` if artefacts cover little of it: take its
    samples from `repair`. Flag before you resample or filter.

    Parameters
    ----------
    windows : Windows
        As `sliding` or `event_locked` gives them.
    mains : float
        For an ECG: the frequency of the power line's hum, in Hz.
    invert : bool, optional
        For a PPG: whether its pulses point downwards. By default the whole signal tells.

    Returns
    -------
    ndarray of str

    Examples
    --------
    >>> import numpy as np, painfeat as pf
    >>> x = np.linspace(5, 6, 160)
    >>> x[50], x[90], x[120:] = np.nan, 12, 0
    >>> pf.io.quality(pf.io.sliding(pf.io.Signal(x, fs=4, name="EDA"), window=10)).tolist()
    ['ok', 'gap', 'repaired', 'flat+out_of_range']
    """
    signal = _signal_of(windows)
    processor = SignalProcessor(signal, mains=mains, invert=invert)
    if processor.needs_surroundings or is_read_in_place(signal):
        return processor.rows(_firsts_of(windows), windows.length).quality
    # A copy of the whole signal could be far larger than its windows, so those are laid end to end.
    qualities, count = np.empty(len(windows), object), max(1, _MOST_COPIED // windows.length)
    for first in range(0, len(windows), count):
        samples = np.asarray(windows[first : first + count].X, np.float64).ravel()
        processor = SignalProcessor(replace(signal, values=samples), mains=mains, invert=invert)
        starts = np.arange(0, len(samples), windows.length, dtype=np.int64)
        qualities[first : first + count] = processor.rows(starts, windows.length).quality
    return qualities


def repair(windows: Windows) -> Floats:
    """Give the windows' samples, with the artefacts of the ``"repaired"`` ones bridged.

    These are the samples that `extract` measures. The artefacts are found on the whole signal.

    Parameters
    ----------
    windows : Windows
        As `sliding` or `event_locked` gives them.

    Returns
    -------
    ndarray of shape (windows, n)
        All other windows, and any signal but EDA, are as they were.

    Examples
    --------
    >>> import numpy as np, painfeat as pf
    >>> x = np.full(40, 5.0)
    >>> x[20] = 7
    >>> print(pf.io.repair(pf.io.sliding(pf.io.Signal(x, fs=4, name="EDA"), window=10)).max())
    5.0
    """
    if not is_eda(signal := _signal_of(windows)):
        return np.asarray(windows.X, np.float64)
    out = np.empty(windows.shape)
    SignalProcessor(signal).survey.repaired(_firsts_of(windows), windows.length, out.reshape(-1))
    return out


def _signal_of(windows: Windows) -> Signal:
    if not isinstance(windows, Windows):
        raise TypeError(
            f"expected what sliding or event_locked gives, got {type(windows).__name__}"
        )
    return windows.signal


def _firsts_of(windows: Windows) -> Firsts:
    return np.asarray(windows.first, np.int64)
