"""Finds the artefacts of a whole recording of EDA, and bridges them in the windows cut from it."""

from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._engine.catalogue import CORE, FAMILIES
from .._engine.views import WindowViews, as_views
from .._signal.cut import Windows
from .._signal.recording import Signal, bounds_of
from .._signal.units import MICROSIEMENS, standard_spelling
from .._util.types import Floats, Mask

#: In µS. Below it the electrodes have lost contact.
EDA_RANGE = (0.01, 100.0)

# A window is repaired if no more of it is marked, and its level steps by no more of itself.
_MOST_MARKED = 0.25
_LARGEST_STEP = 0.25
# A step up can be a response, so it may reach only this many µS times the root of the level.
_LARGEST_RISE = 0.2
# A bridge rests on no more than these seconds beside its artefact.
_SURROUNDINGS = 10.0
_FEWEST = FAMILIES["hcf"].min_samples


def is_eda(signal: Signal) -> bool:
    """Tell EDA that is in µS, or is taken to be."""
    return signal.kind == "eda" and standard_spelling(signal.unit) in (MICROSIEMENS, "")


def is_out_of_range(x: Floats, least: float = EDA_RANGE[0]) -> Mask:
    """Tell the samples that EDA in µS cannot have. A missing one is among them."""
    marked = ~(x >= least)
    marked |= x > EDA_RANGE[1]
    return marked


class RepairedWindows(NamedTuple):
    """Windows' samples, which of them were bridged, and which have artefacts beyond repair."""

    samples: Floats
    is_repaired: Mask
    is_spoilt: Mask


class Repair:
    """The artefacts of one signal. Any but EDA of 2 Hz or more has none.

    A stream has found its `marks` already, in more of the signal than it still holds.
    """

    def __init__(self, signal: Signal, marks: Mask | None = None) -> None:
        self.signal, self._given = signal, marks
        self.applies = is_eda(signal) and signal.fs >= CORE.least_artefact_rate
        self._has_marks: bool | None = None if self.applies else False

    @cached_property
    def values(self) -> Floats:
        """The samples, as the core reads them whole."""
        return np.require(self.signal.values, np.float64, ["C", "A"])

    @cached_property
    def marked(self) -> Mask:
        """The artefacts, the gaps, the samples out of range, and a contact's gradual return."""
        x = self.values
        if self._given is not None:
            marked = self._given.copy()
        elif len(x) >= _FEWEST and x.min() >= EDA_RANGE[0] and x.max() <= EDA_RANGE[1]:
            marked = self._artefacts(as_views(x))
        else:
            # Low values are no lost contact in EDA whose baseline has been subtracted.
            least = -EDA_RANGE[1] if np.count_nonzero(x < 0) > 0.05 * len(x) else EDA_RANGE[0]
            bounds = [own for own in bounds_of(np.isfinite(x)) if own[1] - own[0] >= _FEWEST]
            marked = is_out_of_range(x, least)
            found, done = self._artefacts(as_views([x[first:end] for first, end in bounds])), 0
            for first, end in bounds:
                marked[first:end] |= found[done : done + end - first]
                done += end - first
        if marked.any():
            _core.cover_recoveries(x, marked, self.signal.fs)
        return marked

    def _artefacts(self, stretches: WindowViews) -> Mask:
        found = stretches.empty_series(dtype=np.bool_)
        _core.eda_artefacts(stretches.batch(_FEWEST, "raise", 1), self.signal.fs, found)
        return found

    @cached_property
    def _edges(self) -> NDArray[np.intp]:
        """Each artefact's first sample and its end, one after another."""
        return np.array(bounds_of(self.marked), np.intp).ravel()

    def _bridged(self, windows: Windows) -> Floats:
        """Bridge each window within its surroundings, as the whole signal would not fit twice."""
        edges, margin = self._edges, round(_SURROUNDINGS * self.signal.fs)
        ends = windows.first + windows.length
        before = np.searchsorted(edges, windows.first, "right") // 2
        after = (np.searchsorted(edges, ends) - 1) // 2
        lows = np.maximum(np.minimum(windows.first, edges[2 * before]) - margin, 0)
        highs = np.maximum(ends, edges[2 * after + 1]) + margin
        bridged = np.empty((len(windows), windows.length))
        for row, first, low, high in zip(bridged, windows.first - lows, lows, highs, strict=True):
            out = np.empty_like(x := self.values[low:high])
            _core.bridge(x, self.marked[low:high], self.signal.fs, out)
            row[:] = out[first : first + len(row)]
        return bridged

    def of(self, windows: Windows) -> RepairedWindows:
        """Bridge the artefacts in each window where they cover little. A gap is never bridged."""
        x = np.asarray(windows.X, np.float64)
        is_repaired, is_spoilt = np.zeros((2, len(x)), bool)
        if not self.has_marks:
            return RepairedWindows(x, is_repaired, is_spoilt)
        marked = _cut(self.marked.view(np.uint8), windows).view(bool)
        shares = marked.mean(axis=1)
        rows = np.flatnonzero((shares > 0) & (shares <= _MOST_MARKED))
        rows = rows[np.isfinite(x[rows]).all(axis=1)]
        if len(rows):
            bridged, clean = self._bridged(windows[rows]), ~marked[rows]
            # Bridging took the steps out. Put back their mean, so that the window keeps its level.
            steps = x[rows] - bridged
            bridged = bridged + steps.mean(axis=1, where=clean, keepdims=True)
            steps[~clean], level = np.nan, np.abs(bridged.mean(axis=1))
            rise = np.fmax.reduce(steps - np.fmin.accumulate(steps, axis=1), axis=1)
            is_sound = np.nanmax(steps, axis=1) - np.nanmin(steps, axis=1) <= _LARGEST_STEP * level
            is_sound &= rise <= _LARGEST_RISE * np.sqrt(level)
            is_sound &= bridged.min(axis=1) >= EDA_RANGE[0]
            x = np.array(x)
            x[rows[is_sound]], is_repaired[rows[is_sound]] = bridged[is_sound], True
        return RepairedWindows(x, is_repaired, (shares > 0) & ~is_repaired)

    def has_hum(self, windows: Windows) -> Mask:
        """Tell the windows that mains hum spoils. It is no artefact, and is not bridged."""
        if not self.applies or (fs := self.signal.fs) < CORE.least_hum_rate:
            return np.zeros(len(windows), bool)
        firsts = windows.first.tolist()
        return np.array(_core.has_hum(self.values, firsts, windows.length, fs), bool)

    @property
    def has_marks(self) -> bool:
        """Whether there is any artefact."""
        if self._has_marks is None:
            marks = self.marked if self._given is None else self._given
            self._has_marks = bool(marks[marks.argmax()]) if len(marks) else False
        return self._has_marks


def _cut(values: NDArray[Any], windows: Windows) -> NDArray[Any]:
    """Cut the same windows from other values."""
    return replace(windows, signal=replace(windows.signal, values=values)).X
