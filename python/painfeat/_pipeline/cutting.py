"""Decides where a recording's windows lie, and which labels each one gets."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._readers.label_times import Span
from .._readers.source import LabelledRecording
from .._signal.cut import Windows, event_locked, sliding, sliding_parts
from .._signal.names import listed
from .._signal.recording import Recording, Signal
from .._util.spelling import spelled
from .._util.types import Floats, Mask
from .settings import TableSettings

# Overlapping windows can be copied, so each thread takes no more samples, or windows, at once.
_MOST_SAMPLES = 1 << 19
_MOST_WINDOWS = 4096


class Cut(NamedTuple):
    """One signal's windows, and if they are cut at events, the times that their index counts."""

    windows: Windows
    stimuli: Floats | None = None
    #: The rows that have such a window, or None for all.
    covered: Mask | None = None


class Block(NamedTuple):
    """Some rows of a table: their times and labels, and each signal's windows."""

    start_s: Floats
    end_s: Floats
    labels: list[dict[str, Any]]
    cuts: list[Cut]


def blocks(
    labelled: LabelledRecording,
    signals: list[Signal],
    settings: TableSettings,
    notes: list[str],
    threads: int,
) -> Iterator[Block]:
    """Give the rows of each span, some at a time. A row needs one signal that covers it."""
    first, last = min([own.start for own in signals]), max(map(_end, signals))
    fastest = max([own.fs for own in signals])
    slack = 0.5 / fastest
    spans = [Span(first, last, {})] if labelled.spans is None else labelled.spans
    if beyond := sum(span.start < first - slack or span.end > last + slack for span in spans):
        notes.append(
            f"{beyond} span(s) reach outside its {first:g} to {last:g} s; nothing is padded"
        )

    if short := sum(
        span.end - span.start < (settings.window or 0) - slack for span in labelled.spans or []
    ):
        notes.append(f"{short} span(s) are shorter than a window, and give no row")
    ordered = sorted(span[:2] for span in spans)
    overlaps = sum(later[0] < earlier[1] - slack for earlier, later in pairwise(ordered))
    if overlaps and not labelled.spans_are_meant_to_overlap:
        notes.append(f"{overlaps} span(s) overlap the one before, so some samples count twice")

    window = settings.window
    if window and settings.events:
        at_events, events = _at_events(labelled.recording, signals, settings, window, notes)
    size = threads * min(max(1, int(_MOST_SAMPLES / (window or 1) / fastest)), _MOST_WINDOWS)
    for start, end, labels in spans:
        parts: Iterable[list[Windows]]
        if window is None:
            parts = [[event_locked(own, start, end - start, outside="drop") for own in signals]]
        elif settings.events:
            parts = _in_parts([_inside(own, window, start, end) for own in at_events], size)
        elif len(signals) == 1:
            each = sliding_parts(signals[0], window, settings.hop, start, end, size)
            parts = ([own] for own in each)
        else:
            grid = window, settings.hop, max(start, first), end
            parts = _in_parts([_on_grid(own, *grid) for own in signals], size)
        for part in parts:
            index, start_s, end_s, cuts = _aligned(part)
            if len(index) and settings.events:
                cuts = [own._replace(stimuli=events["time"]) for own in cuts]
                named = [labels | {"event": name} for name in events["label"][index]]
                yield Block(start_s, end_s, named, cuts)
            elif len(index):
                yield Block(start_s, end_s, [labels] * len(index), cuts)


def _end(signal: Signal) -> float:
    return signal.start + signal.duration


def _on_grid(
    signal: Signal, window: float, hop: float | None, origin: float, end: float
) -> Windows:
    """Cut at the times that all signals share, and count the windows from the first of those."""
    step = hop or window
    # A signal that starts less than a sample late is in time.
    missed = max(0, math.floor((signal.start - 1 / signal.fs - origin) / step + 1e-9) + 1)
    windows = sliding(signal, window, hop, start=origin + missed * step, end=end)
    return replace(windows, index=windows.index + missed)


def _inside(windows: Windows, window: float, start: float, end: float) -> Windows:
    times, slack = windows.start_s, 0.5 / windows.fs
    return windows[(times >= start - slack) & (times + window <= end + slack)]


def _in_parts(each: list[Windows], size: int) -> Iterator[list[Windows]]:
    """Give every signal's windows for so many rows at a time."""
    index = np.unique(np.concatenate([own.index for own in each]))
    for first in range(0, len(index), size):
        bounds = index[first], index[first : first + size][-1] + 1
        yield [own[slice(*np.searchsorted(own.index, bounds))] for own in each]


def _aligned(each: list[Windows]) -> tuple[NDArray[np.int64], Floats, Floats, list[Cut]]:
    """Put windows of the same index into one row, whose times are the fastest signal's."""
    fastest = each[0] if len(each) == 1 else max(each, key=lambda own: own.fs)
    if len(each) == 1 or all(np.array_equal(own.index, fastest.index) for own in each):
        return fastest.index, fastest.start_s, fastest.end_s, [Cut(own) for own in each]
    index = np.unique(np.concatenate([own.index for own in each]))
    start_s, end_s = np.empty((2, len(index)))
    for own in sorted(each, key=lambda own: own.fs):
        rows = np.searchsorted(index, own.index)
        start_s[rows], end_s[rows] = own.start_s, own.end_s
    # At a span's end, rounding can let a window fit one signal and not another that is there.
    fits = np.ones(len(index), bool)
    for own in each:
        is_there = (start_s >= own.signal.start) & (end_s <= _end(own.signal))
        fits &= np.isin(index, own.index) | ~is_there
    index = index[fits]
    cuts = [Cut(own[np.isin(own.index, index)], None, np.isin(index, own.index)) for own in each]
    return index, start_s[fits], end_s[fits], cuts


def _at_events(
    recording: Recording,
    signals: list[Signal],
    settings: TableSettings,
    window: float,
    notes: list[str],
) -> tuple[list[Windows], NDArray[np.void]]:
    events = recording.events
    if not len(events):
        raise ValueError(
            f"it has no events: if a channel marks them, give {spelled('events_from')}"
        )
    if isinstance(settings.events, list):
        events = events[np.isin(events["label"], settings.events)]
        if not len(events):
            known = sorted(set(recording.events["label"]))
            raise ValueError(f"it has none of the events {settings.events}, only {listed(known)}")
    windows = [
        event_locked(own, events["time"], window, offset=settings.offset, outside="drop")
        for own in signals
    ]
    if dropped := len(events) - len(np.unique(np.concatenate([own.index for own in windows]))):
        notes.append(f"{dropped} event(s) are left out, as their windows reach outside it")
    return windows, events
