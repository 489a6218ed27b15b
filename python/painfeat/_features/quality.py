"""Tells which windows cannot be used, and why."""

import numpy as np
from numpy.typing import NDArray

from .._signal.cut import Windows
from .._signal.names import MICROSIEMENS
from .._signal.recording import Signal
from .._util.parameters import real
from .._util.types import Floats
from .beats import BEATS, LEAST_RATES, MAINS, have_beats

OK = "ok"

_EDA_RANGE = (0.01, 100.0)  # µS. Below it the electrodes have lost contact.
_EDA_SLOPE = 10.0  # µS/s
_EDA_LEAST_JUMP = 0.5  # µS. At high rates, a converter's last bit alone is steeper than that.
_SKIN_RANGE = (10.0, 45.0)  # °C

# Windows can overlap heavily, so only this many samples are expanded at once.
_CHUNK = 1 << 18

Mask = NDArray[np.bool_]


def quality(windows: Windows, *, mains: float = MAINS) -> NDArray[np.object_]:
    """Give ``"ok"`` for each usable window, and otherwise the reasons, joined by ``+``.

    The reasons are ``gap``, ``flat``, ``clipped``, ``out_of_range``, ``jump`` and
    ``no_beats``. Which rules apply depends on the signal's kind, unit and limits.
    Flag before you resample or filter.

    Parameters
    ----------
    windows : Windows
        As `sliding` or `event_locked` gives them.
    mains : float
        For an ECG, as in `r_peaks`.

    Returns
    -------
    ndarray of str

    Examples
    --------
    >>> import numpy as np, painfeat as pf
    >>> x = np.linspace(5, 6, 160)
    >>> x[50], x[90], x[120:] = np.nan, 12, 0
    >>> pf.io.quality(pf.io.sliding(pf.io.Signal(x, fs=4, name="EDA"), window=10)).tolist()
    ['ok', 'gap', 'jump', 'flat+out_of_range']
    """
    if not isinstance(windows, Windows):
        raise TypeError(
            f"expected what sliding or event_locked gives, got {type(windows).__name__}"
        )
    verdicts = np.full(len(windows), OK, dtype=object)
    for chunk in chunks(windows):
        with np.errstate(invalid="ignore", over="ignore"):
            faults = _faults(
                np.asarray(windows[chunk].X, np.float64), windows.signal, real("mains", mains)
            )
        for row in np.flatnonzero(np.any(list(faults.values()), axis=0)):
            verdicts[chunk.start + row] = "+".join(name for name in faults if faults[name][row])
    return verdicts


def chunks(windows: Windows, samples: int = _CHUNK) -> list[slice]:
    """Share the windows among slices of about that many samples."""
    size = max(1, samples // windows.length)
    return [slice(start, start + size) for start in range(0, len(windows), size)]


def _faults(x: Floats, signal: Signal, mains: float) -> dict[str, Mask]:
    finite = np.isfinite(x)
    gap = ~finite.all(axis=1)
    if gap.any():
        x = np.where(finite, x, np.nan)
    low, high = np.fmin.reduce(x, axis=1), np.fmax.reduce(x, axis=1)
    step = np.fmax.reduce(np.abs(x[:, 1:] - x[:, :-1]), axis=1, initial=0)

    least, most, steepest = -np.inf, np.inf, np.inf
    if signal.kind == "eda" and signal.unit in (MICROSIEMENS, ""):
        (least, most), steepest = _EDA_RANGE, max(_EDA_SLOPE / signal.fs, _EDA_LEAST_JUMP)
    elif signal.kind == "temp" and signal.unit == "°C":
        least, most = _SKIN_RANGE

    # Quiet EDA stays at its lowest level for long, so only a pile at its top means clipping.
    clipped = _piles_up(x, high) if signal.kind == "eda" else _piles_up(x, high) | _piles_up(x, low)
    if signal.limits:
        floor, ceiling = signal.limits
        margin = 1e-9 * (ceiling - floor)
        clipped |= ((x <= floor + margin) | (x >= ceiling - margin)).sum(axis=1) >= 3
        steepest = min(
            steepest, (ceiling - floor) / 2
        )  # A larger step is a counter wrapping round.
    return {
        "gap": gap,
        "flat": low == high,
        "clipped": clipped,
        "out_of_range": (low < least) | (high > most),
        "jump": step > steepest,
        "no_beats": _lack_beats(x, signal, mains),
    }


def _lack_beats(x: Floats, signal: Signal, mains: float) -> Mask:
    kind = signal.kind or ""
    if signal.fs < LEAST_RATES.get(kind, np.inf) or x.shape[1] < BEATS.fewest_at(signal.fs):
        return np.zeros(len(x), bool)
    lacking = ~have_beats(x, signal.fs, kind, mains=mains)
    if kind == "ppg":
        lacking[lacking] = ~have_beats(x[lacking], signal.fs, kind, invert=True)
    return lacking


def _piles_up(x: Floats, extreme: Floats) -> Mask:
    """Find windows that hold their extreme far longer than a smooth, quantised peak would."""
    held: Mask = (x == extreme[:, None]).sum(axis=1) >= max(5, 0.01 * x.shape[1])
    for row in np.flatnonzero(held):
        _, counts = np.unique(np.abs(x[row] - extreme[row]), return_counts=True)
        # With few levels the signal is merely coarse.
        held[row] = len(counts) >= 16 and counts[0] >= 5 * counts[1:6].max()
    return held
