"""Decides where a recording's windows lie, and which labels each one gets."""

import sys
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._core import listed
from .._features.processor import Events, Firsts
from .._readers.label_times import Span
from .._readers.source import LabelledRecording
from .._signal.cut import ALL_TIMES, grid_of
from .._signal.recording import Recording, Signal
from .._util.arg_names import arg_name
from .record import trial_types
from .rows import Rows
from .settings import TableSettings

# A series grows with its window, so each thread takes no more samples, or windows, at once.
_MOST_SAMPLES = 1 << 22
_MOST_WINDOWS = 4096


class WindowPositions(NamedTuple):
    """Where one signal's windows lie in some rows."""

    firsts: Firsts
    length: int
    events: Events | None


def unmeasured_rows(
    source: str,
    labelled: LabelledRecording,
    signals: list[Signal],
    settings: TableSettings,
    notes: list[str],
    threads: int,
) -> Iterator[tuple[Rows, list[WindowPositions]]]:
    """Give some rows at a time with their times and labels, and each signal's windows in them.

    A row needs one signal that covers it. What the user should know is added to `notes`.
    """
    first = min(signal.start for signal in signals)
    last = max(signal.start + signal.duration for signal in signals)
    fastest = max(signal.fs for signal in signals)
    window, events, times = settings.window, None, None
    notes += _notes_on_spans(labelled, first, last, window, slack=0.5 / fastest)
    if window and settings.events:
        events = _chosen_events(labelled.recording, settings)
        times = events["time"] + settings.offset
        inside = grid_of(signals, window).cut(None, times, ALL_TIMES, 0, sys.maxsize)
        if dropped := len(times) - len(inside.index):
            notes.append(f"{dropped} event(s) are left out, as their windows reach outside it")

    most_rows = threads * min(max(1, int(_MOST_SAMPLES / (window or 1) / fastest)), _MOST_WINDOWS)
    spans = [Span(first, last, {})] if labelled.spans is None else labelled.spans
    trials = []
    if events is not None:
        trials = _trial_labels(events["time"].tolist(), spans)
    elif window is None:
        trials = _trial_labels([span.start for span in spans], spans)
    for place, span in enumerate(spans):
        grid, within = grid_of(signals, window or span.end - span.start), (span.start, span.end)
        if window is None:  # The span is the window.
            times, within = np.array([span.start], float), ALL_TIMES
        next_index: int | None = 0
        while next_index is not None:
            cuts = grid.cut(settings.hop, times, within, next_index, most_rows)
            next_index = cuts.next
            labels, row_events = [span.labels] * len(cuts.index), None
            if events is not None:
                at_events = zip(events["label"][cuts.index], cuts.index.tolist(), strict=True)
                labels = [span.labels | {"event": name} | trials[at] for name, at in at_events]
                row_events = Events(events["time"], cuts.index)
            elif window is None:
                labels = [span.labels | trials[place]] * len(cuts.index)
            if labels:
                rows = Rows(source, labelled.subject, cuts.start_s, cuts.end_s, labels)
                places = zip(cuts.firsts, grid.lengths, strict=True)
                windows = [WindowPositions(firsts, length, row_events) for firsts, length in places]
                yield rows, windows


def _trial_labels(onsets: list[float], spans: list[Span]) -> list[dict[str, Any]]:
    """Give each onset's cells. One that gets no row still counts, as the subject felt it."""
    trial, onset_s = trial_types(spans[0].labels if spans else ())
    # Onsets at the same instant are one trial.
    numbers = {onset: number for number, onset in enumerate(sorted(set(onsets)), 1)}
    return [{trial: numbers[onset], onset_s: onset} for onset in onsets]


def _notes_on_spans(
    labelled: LabelledRecording, first: float, last: float, window: float | None, slack: float
) -> Iterator[str]:
    spans = labelled.spans or []
    if beyond := sum(span.start < first - slack or span.end > last + slack for span in spans):
        yield f"{beyond} span(s) reach outside its {first:g} to {last:g} s; nothing is padded"
    if short := sum(span.end - span.start < (window or 0) - slack for span in spans):
        yield f"{short} span(s) are shorter than a window, and give no row"
    ordered = sorted(spans, key=lambda span: (span.start, span.end))
    overlaps = sum(later.start < earlier.end - slack for earlier, later in pairwise(ordered))
    if overlaps and not labelled.spans_are_meant_to_overlap:
        yield f"{overlaps} span(s) overlap the one before, so some samples count twice"


def _chosen_events(recording: Recording, settings: TableSettings) -> NDArray[np.void]:
    events = recording.events
    if not len(events):
        raise ValueError(
            f"it has no events: if a channel marks them, give {arg_name('events_from')}"
        )
    if isinstance(settings.events, list):
        events = events[np.isin(events["label"], settings.events)]
        if not len(events):
            known = sorted(set(recording.events["label"]))
            raise ValueError(f"it has none of the events {settings.events}, only {listed(known)}")
    return events
