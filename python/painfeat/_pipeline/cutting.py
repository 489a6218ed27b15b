"""Decides where a recording's windows lie, and which labels each one gets."""

import sys
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._features.processor import Firsts
from .._readers.label_times import Span
from .._readers.source import LabelledRecording
from .._signal.cut import ALL_TIMES, grid_of
from .._signal.names import listed
from .._signal.recording import Recording, Signal
from .._util.spelling import spelled
from .._util.types import Floats
from .settings import TableSettings

# A series grows with its window, so each thread takes no more samples, or windows, at once.
_MOST_SAMPLES = 1 << 22
_MOST_WINDOWS = 4096


class Cut(NamedTuple):
    """One signal's windows in some rows."""

    firsts: Firsts
    length: int
    #: If they are cut at events: the times of all those, and each row's place among them.
    events: tuple[Floats, NDArray[np.int64]] | None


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

    window, events, times = settings.window, None, None
    if window and settings.events:
        events = _chosen_events(labelled.recording, settings)
        times = events["time"] + settings.offset
        inside = grid_of(signals, window).cut(None, times, ALL_TIMES, 0, sys.maxsize)
        if dropped := len(times) - len(inside.index):
            notes.append(f"{dropped} event(s) are left out, as their windows reach outside it")
    size = threads * min(max(1, int(_MOST_SAMPLES / (window or 1) / fastest)), _MOST_WINDOWS)
    for start, end, labels in spans:
        grid, span = grid_of(signals, window or end - start), (start, end)
        if window is None:
            times, span = np.array([start], float), ALL_TIMES
        next_index: int | None = 0
        while next_index is not None:
            rows = grid.cut(settings.hop, times, span, next_index, size)
            next_index, at_events, row_labels = rows.next, None, [labels] * len(rows.index)
            if events is not None:
                at_events = events["time"], rows.index
                row_labels = [labels | {"event": name} for name in events["label"][rows.index]]
            if row_labels:
                windows = zip(rows.firsts, grid.lengths, strict=True)
                cuts = [Cut(firsts, length, at_events) for firsts, length in windows]
                yield Block(rows.start_s, rows.end_s, row_labels, cuts)


def _end(signal: Signal) -> float:
    return signal.start + signal.duration


def _chosen_events(recording: Recording, settings: TableSettings) -> NDArray[np.void]:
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
    return events
