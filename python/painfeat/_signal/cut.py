"""Cuts a signal into windows."""

from __future__ import annotations

import math
import sys
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike, NDArray

from .. import _core
from .._engine.metadata import Metadata, Sampled
from .._util.parameters import finite, one_of, positive
from .._util.pickling import pickled_as
from .._util.types import Floats
from .recording import Signal

#: The span that holds every window.
ALL_TIMES = (-math.inf, math.inf)


@pickled_as("painfeat.io")
@dataclass(frozen=True, eq=False)
class Windows(Sampled):
    """Equally long windows of one signal. A slice, mask or list of indices selects some.

    Every extractor takes them in place of an array, and then needs no `fs`.

    Attributes
    ----------
    signal : Signal
        What they are cut from.
    first : ndarray of int
        Each window's first sample.
    length : int
        The samples in a window.
    index : ndarray of int
        Each window's place among those that were asked for, such as its event's.
    """

    signal: Signal
    first: NDArray[np.int64]
    length: int
    index: NDArray[np.int64]

    @property
    def X(self) -> NDArray[Any]:
        """The samples, a row a window: a read-only view if the starts are evenly spaced."""
        if not len(self):
            return np.empty((0, self.length))
        at_each_sample = sliding_window_view(self.signal.values, self.length)
        steps = np.diff(self.first)
        hop = steps[0] if len(steps) else 1
        if hop > 0 and (steps == hop).all():
            return at_each_sample[self.first[0] : self.first[-1] + 1 : hop]
        return at_each_sample[self.first]

    @property
    def fs(self) -> float:
        """The sampling rate in Hz."""
        return self.signal.fs

    @property
    def start_s(self) -> Floats:
        """The time of each window's first sample, in seconds from the recording's start."""
        return self.signal.start + self.first / self.fs

    @property
    def end_s(self) -> Floats:
        """The time at which each window ends: that of the sample after its last."""
        return self.signal.start + (self.first + self.length) / self.fs

    @property
    def shape(self) -> tuple[int, int]:
        """The shape of `X`."""
        return len(self), self.length

    def _samples(self) -> NDArray[Any]:
        return self.X

    def _metadata(self) -> Metadata:
        return self.signal._metadata()

    def __len__(self) -> int:
        return len(self.first)

    def __getitem__(self, which: slice | ArrayLike) -> Self:
        if isinstance(which, tuple) and which[-1] is ...:  # As scikit-learn asks for a fold.
            which = which[0]
        picked: Any = which if isinstance(which, slice) else np.atleast_1d(which)
        return replace(self, first=self.first[picked], index=self.index[picked])


def sliding(
    signal: Signal,
    window: float,
    hop: float | None = None,
    *,
    start: float | None = None,
    end: float | None = None,
) -> Windows:
    """Cut whole windows at regular times. Nothing is padded, so a remainder is left out.

    Parameters
    ----------
    signal : Signal
        What to cut.
    window : float
        The length in seconds.
    hop : float, optional
        The seconds from one start to the next; by default `window`. Each start is the sample
        nearest to its time, so a hop that is not a whole number of samples does not drift.
    start, end : float, optional
        The span to cut within, in seconds, as far as the signal covers it.

    Returns
    -------
    Windows

    Examples
    --------
    >>> import numpy as np, painfeat as pf
    >>> windows = pf.io.sliding(pf.io.Signal(np.arange(100.0), fs=4), window=10, hop=5)
    >>> windows.X.shape, windows.start_s.tolist()
    ((4, 40), [0.0, 5.0, 10.0, 15.0])
    """
    grid = _checked_grid(signal, window)
    hop = None if hop is None else positive("hop", hop)
    span = (
        -math.inf if start is None else finite("start", start),
        math.inf if end is None else finite("end", end),
    )
    cuts = grid.cut(hop, None, span, 0, sys.maxsize)
    return Windows(signal, cuts.firsts[0], cuts.lengths[0], cuts.index)


def event_locked(
    signal: Signal,
    times: ArrayLike,
    window: float,
    *,
    offset: float = 0.0,
    outside: Literal["raise", "drop"] = "raise",
) -> Windows:
    """Cut one window at each event.

    Parameters
    ----------
    signal : Signal
        What to cut.
    times : array-like
        The events in seconds, such as ``recording.events["time"]``.
    window : float
        The length in seconds.
    offset : float
        The seconds from an event to its window's start; negative for a start before it.
    outside : {"raise", "drop"}
        What to do with a window that the signal does not cover. It is never padded. The result's
        ``index`` tells which events were kept.

    Returns
    -------
    Windows

    Examples
    --------
    >>> import numpy as np, painfeat as pf
    >>> signal = pf.io.Signal(np.arange(100.0), fs=4)
    >>> windows = pf.io.event_locked(signal, [0.5, 7, 12], window=5, offset=-1, outside="drop")
    >>> windows.start_s.tolist(), windows.index.tolist()
    ([6.0, 11.0], [1, 2])
    """
    one_of("outside", outside, ("raise", "drop"))
    grid = _checked_grid(signal, window)
    events = np.atleast_1d(np.asarray(times, np.float64))
    if events.ndim != 1:
        raise ValueError(f"times must be one row of seconds, got shape {events.shape}")
    cuts = grid.cut(None, events + finite("offset", offset), ALL_TIMES, 0, sys.maxsize)
    if outside == "raise" and len(cuts.index) < len(events):
        raise ValueError(
            f"the window of the event at {np.delete(events, cuts.index)[0]:g} s is not within the "
            f"signal's {signal.start:g} to {signal.start + signal.duration:g} s; "
            'outside="drop" leaves such windows out'
        )
    return Windows(signal, cuts.firsts[0], cuts.lengths[0], cuts.index)


def grid_of(signals: Iterable[Signal], window: float | None) -> _core.Grid:
    """Give the grid that cuts signals on one clock into `window` seconds, or into spans."""
    return _core.Grid([(signal.start, signal.fs, len(signal.values)) for signal in signals], window)


def _checked_grid(signal: Signal, window: float) -> _core.Grid:
    if not isinstance(signal, Signal):
        raise TypeError(f'expected a Signal, as recording["EDA"] is, got {type(signal).__name__}')
    return grid_of([signal], positive("window", window))


def nearest_sample(samples: Any) -> Any:  # noqa: ANN401
    """Round a place in samples. Halves go up, as going to even would space windows unevenly."""
    return np.floor(samples + 0.5)
