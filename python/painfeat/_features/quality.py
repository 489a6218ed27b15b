"""Tells which windows cannot be used, and why."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from .._engine.catalogue import CORE
from .._signal.cut import Windows
from .._signal.recording import Signal
from .._util.parameters import finite
from .._util.types import Floats
from .beats import polarity
from .processor import MAINS, Firsts, SignalProcessor

OK = "ok"
REPAIRED = "repaired"
#: The quality of a usable window whose response an artefact cuts or hides. Its values are kept.
HIDDEN = "response_hidden"
#: The qualities of the windows that get features.
USABLE: tuple[str, ...] = tuple(CORE.usable)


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
    signal, mains = _signal_of(windows), finite("mains", mains)
    processor = SignalProcessor(signal, mains=mains, invert=polarity(invert))
    return processor.rows(_firsts_of(windows), windows.length).quality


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
    return SignalProcessor(_signal_of(windows)).repaired(_firsts_of(windows), windows.length)


def joined(qualities: Iterable[tuple[str, str]]) -> str:
    """Give several named signals' qualities as one, such as ``EDA_repaired+BVP_no_beats``."""
    reasons = [
        f"{name}_{reason}"
        for name, words in qualities
        if words != OK
        for reason in words.split("+")
    ]
    return "+".join(reasons) or OK


def _signal_of(windows: Windows) -> Signal:
    if not isinstance(windows, Windows):
        raise TypeError(
            f"expected what sliding or event_locked gives, got {type(windows).__name__}"
        )
    return windows.signal


def _firsts_of(windows: Windows) -> Firsts:
    return np.asarray(windows.first, np.int64)
