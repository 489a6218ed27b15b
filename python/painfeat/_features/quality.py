"""Tells which windows cannot be used, and why."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._signal.cut import Windows
from .._signal.recording import Signal
from .._util.parameters import real
from .._util.types import Floats, Mask
from .beats import BEATS, HEARTS, MAINS, NO_BEATS, heart_rows, is_inverted, polarity
from .repair import EDA_RANGE, Repair, is_eda

OK = "ok"
REPAIRED = "repaired"
#: The only fault of a window of EDA that the measures of responses can still use.
HUM = "hum"
#: The qualities of the windows that get features.
USABLE = (OK, REPAIRED)

_SKIN_RANGE = (10.0, 45.0)  # °C
# Below the rate at which artefacts can be found, EDA is flagged if it is steeper than this in µS/s.
_EDA_SLOPE = 10.0
# EDA is flat if it moves by less than this in µS for that many seconds. A coarse converter can
# rest on one value for a shorter time.
_STILL = 1e-4
STILL_SECONDS = 60.0

# Windows can overlap heavily, so only this many samples are expanded at once.
_CHUNK = 1 << 18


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
    inspector = Inspector(_signal_of(windows), real("mains", mains), polarity(invert))
    parts = (inspector.inspect(windows[chunk])[0] for chunk in _chunks(windows))
    return np.array([own for part in parts for own in part], object)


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
    return Repair(_signal_of(windows)).of(windows).samples


def joined(qualities: Iterable[tuple[str, str]]) -> str:
    """Give several named signals' qualities as one, such as ``EDA_repaired+BVP_no_beats``."""
    reasons = (f"{name}_{own}" for name, all_ in qualities if all_ != OK for own in all_.split("+"))
    return "+".join(reasons) or OK


def _signal_of(windows: Windows) -> Signal:
    if not isinstance(windows, Windows):
        raise TypeError(
            f"expected what sliding or event_locked gives, got {type(windows).__name__}"
        )
    return windows.signal


class Inspector:
    """Flags the windows of one signal, and keeps what it has found out about the whole of it."""

    def __init__(
        self, signal: Signal, mains: float, invert: bool | None, marks: Mask | None = None
    ) -> None:
        self.signal, self.mains, self.repair = signal, mains, Repair(signal, marks)
        self._kind, self._stated_invert = signal.kind, invert

    @cached_property
    def invert(self) -> bool:
        """Whether the signal is a PPG whose pulses point downwards."""
        return self.signal.kind == "ppg" and is_inverted(self.signal, self._stated_invert)

    def inspect(self, windows: Windows, *, seeks_beats: bool = True) -> tuple[list[str], Floats]:
        """Give each window's quality, and its samples after any repair.

        A caller that finds the beats of the usable windows itself need not have them sought twice.
        """
        needs_beats = seeks_beats and self._kind in HEARTS
        if len(windows) == 1 and not (needs_beats or self.repair.has_marks):
            x = np.asarray(windows.X, np.float64)
            if self._is_plainly_sound(x[0]) and not self.repair.has_hum(windows)[0]:
                return [OK], x
        with np.errstate(invalid="ignore", over="ignore"):
            x, is_repaired, is_spoilt = self.repair.of(windows)
            faults = self._faults(x, windows, is_repaired, is_spoilt)
        is_faulty = np.logical_or.reduce(list(faults.values()))
        if self.signal.kind in HEARTS:
            faults[NO_BEATS] = self._lack_beats(x, ~faults["gap"] & (seeks_beats or is_faulty))
            is_faulty |= faults[NO_BEATS]
        qualities = [REPAIRED if own else OK for own in is_repaired.tolist()]
        for row in is_faulty.nonzero()[0]:
            qualities[row] = "+".join(name for name in faults if faults[name][row])
        return qualities, x

    def _bounds(self) -> tuple[float, float, float]:
        """Give the least and the most that the signal can be, and its largest possible step."""
        signal, (least, most), steepest = self.signal, (-np.inf, np.inf), np.inf
        if self.repair.applies:
            least, most = EDA_RANGE
        elif is_eda(signal):
            (least, most), steepest = EDA_RANGE, _EDA_SLOPE / signal.fs
        elif self._kind == "temp" and signal.unit == "°C":
            least, most = _SKIN_RANGE
        if signal.limits:  # A larger step is a counter wrapping round.
            steepest = min(steepest, (signal.limits[1] - signal.limits[0]) / 2)
        return least, most, steepest

    def _is_plainly_sound(self, x: Floats) -> bool:
        """Tell a window that comes near no fault, far sooner than `_faults` can for one alone."""
        least, most, steepest = self._bounds()
        if not (x.flags.aligned and (outline := _core.outline(x, steepest))):
            return False
        low, high, at_low, at_high, has_jump = outline
        floor, ceiling = _just_inside(self.signal.limits) if self.signal.limits else (least, most)
        is_inside = max(least, floor) < low and high < min(most, ceiling)
        is_free = max(at_low, at_high) < _fewest_in_a_pile(len(x))
        return is_inside and is_free and high - low >= _STILL and not has_jump

    def _faults(
        self, x: Floats, windows: Windows, is_repaired: Mask, is_spoilt: Mask
    ) -> dict[str, Mask]:
        signal, low, high = self.signal, x.min(axis=1), x.max(axis=1)
        gap = ~(np.isfinite(low) & np.isfinite(high))
        if gap.any():
            x = np.where(np.isfinite(x), x, np.nan)
            low, high = np.fmin.reduce(x, axis=1), np.fmax.reduce(x, axis=1)

        least, most, steepest = self._bounds()
        out_of_range, flat = (low < least) | (high > most), low == high
        if is_eda(signal):
            flat = (flat & out_of_range) | self._is_still(windows, high - low < _STILL)
        elif signal.kind in ("temp", "acc"):
            # Skin keeps its temperature for minutes and an arm can lie still, but gravity stays.
            flat &= (high == 0) | out_of_range

        # Quiet EDA stays at its lowest level for long, so only a pile at its top means clipping.
        # It is sought in the raw samples, since a bridge would hide its corners.
        clipped = np.zeros(len(x), bool)
        if signal.kind not in ("temp", "acc"):  # These rest at an extreme too.
            raw = np.asarray(windows.X, np.float64) if is_repaired.any() else x
            clipped = _piles_up(raw, high if raw is x else np.fmax.reduce(raw, axis=1))
            if signal.kind != "eda":
                clipped |= _piles_up(x, low)
        if signal.limits:
            floor, ceiling = _just_inside(signal.limits)
            clipped |= ((x <= floor) | (x >= ceiling)).sum(axis=1) >= 3
        jump: Any = np.zeros(len(x), bool)
        if steepest < np.inf:
            jump = (np.abs(x[:, 1:] - x[:, :-1]) > steepest).any(axis=1)
        return {
            "gap": gap,
            "flat": flat,
            "clipped": clipped,
            "out_of_range": out_of_range,
            "jump": jump,
            "artefact": is_spoilt & ~(gap | out_of_range),
            HUM: self.repair.has_hum(windows),
        }

    def _lack_beats(self, x: Floats, is_sought: Mask) -> Mask:
        kind, fs, lacking = self.signal.kind or "", self.signal.fs, np.zeros(len(x), bool)
        if fs >= HEARTS[kind].least_rate and x.shape[1] >= BEATS.fewest_at(fs):
            sought = x if is_sought.all() else x[is_sought]
            rows = heart_rows(
                sought, fs, kind, ["rr_rejected"], invert=self.invert, mains=self.mains
            )
            lacking[is_sought] = np.isnan(rows[:, 0])
        return lacking

    def _is_still(self, windows: Windows, candidates: Mask) -> Mask:
        """Tell which candidates lie in a still stretch that is long, or is the whole signal."""
        if not candidates.any():
            return candidates
        centres = windows.first + windows.length // 2
        is_within: Mask = np.searchsorted(self._still_edges, centres, "right") % 2 == 1
        return candidates & is_within

    @cached_property
    def _still_edges(self) -> NDArray[np.intp]:
        """The first sample and the end of each such stretch, one after another."""
        x = self.repair.values
        least, edges, last = min(STILL_SECONDS * self.signal.fs, len(x)), [], 0
        for first in range(0, len(x), _CHUNK):
            steps = np.abs(np.diff(x[first : first + _CHUNK + 1]))
            moves = np.r_[last, first + 1 + np.flatnonzero(~(steps < _STILL / 2))]
            if first + _CHUNK >= len(x):
                moves = np.r_[moves, len(x)]
            long, last = np.flatnonzero(np.diff(moves) >= least), moves[-1]
            edges.append(np.c_[moves[long], moves[long + 1]].ravel())
        return np.concatenate(edges)


def _chunks(windows: Windows) -> list[slice]:
    """Share the windows among slices of about `_CHUNK` samples."""
    size = max(1, _CHUNK // windows.length)
    return [slice(start, start + size) for start in range(0, len(windows), size)]


def _just_inside(limits: tuple[float, float]) -> tuple[float, float]:
    margin = 1e-9 * (limits[1] - limits[0])
    return limits[0] + margin, limits[1] - margin


def _fewest_in_a_pile(length: int) -> float:
    return max(5, 0.01 * length)


def _piles_up(x: Floats, extreme: Floats) -> Mask:
    """Find windows that hold their extreme far longer than a smooth, quantised peak would."""
    held: Mask = (x == extreme[:, None]).sum(axis=1) >= _fewest_in_a_pile(x.shape[1])
    if held.any():
        away = np.sort(np.abs(x[held] - extreme[held, None]))
        # Each sample's level, counted from the extreme. All that are missing share the last.
        is_next = (away[:, 1:] != away[:, :-1]) & ~np.isnan(away[:, :-1])
        levels = is_next.cumsum(axis=1, dtype=np.int32)
        first, *later = ((levels == level).sum(axis=1) for level in range(6))
        # With few levels the signal is merely coarse.
        held[held] = (levels[:, -1] >= 15) & (first + 1 >= 5 * np.max(later, axis=0))
    return held
