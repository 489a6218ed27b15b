"""Decides where a recording's windows lie, and which labels each one gets."""

import sys
from collections.abc import Iterator
from typing import Any, NamedTuple, TypeAlias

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

#: A row's labels, by their columns.
Cells: TypeAlias = dict[str, Any]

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
    window, events, times = settings.window, None, None
    grid, fastest = grid_of(signals, window), max(signal.fs for signal in signals)
    bounds = [(span.start, span.end) for span in labelled.spans or []]
    notes += grid.notes_on(bounds, labelled.spans_are_meant_to_overlap)
    if window and settings.events:
        events = _chosen_events(labelled.recording, settings)
        times = events["time"] + settings.offset
        inside = grid.cut(None, times, ALL_TIMES, 0, sys.maxsize)
        if dropped := len(times) - len(inside.index):
            notes.append(f"{dropped} event(s) are left out, as their windows reach outside it")

    most_rows = threads * min(max(1, int(_MOST_SAMPLES / (window or 1) / fastest)), _MOST_WINDOWS)
    spans = [Span(*grid.whole, {})] if labelled.spans is None else labelled.spans
    labels_of_spans = [span.labels for span in spans]
    if events is not None:
        trials = _trial_labels(events["time"].tolist(), labels_of_spans)
    elif window is None:
        labels_of_spans = as_trials([span.start for span in spans], labels_of_spans)
    for span, its_labels in zip(spans, labels_of_spans, strict=True):
        next_index: int | None = 0
        while next_index is not None:
            cuts = grid.cut(settings.hop, times, (span.start, span.end), next_index, most_rows)
            next_index = cuts.next
            labels, row_events = [its_labels] * len(cuts.index), None
            if events is not None:
                at_events = zip(events["label"][cuts.index], cuts.index.tolist(), strict=True)
                labels = [its_labels | {"event": name} | trials[at] for name, at in at_events]
                row_events = Events(events["time"], cuts.index)
            if labels:
                rows = Rows(source, labelled.subject, cuts.start_s, cuts.end_s, labels)
                places = zip(cuts.firsts, cuts.lengths, strict=True)
                windows = [WindowPositions(firsts, length, row_events) for firsts, length in places]
                yield rows, windows


def as_trials(starts: list[float], labels: list[Cells]) -> list[Cells]:
    """Give the labels of spans that are one window each, with their trials' cells."""
    return [span | trial for span, trial in zip(labels, _trial_labels(starts, labels), strict=True)]


def _trial_labels(onsets: list[float], labels: list[Cells]) -> list[Cells]:
    """Give each onset's cells. One that gets no row still counts, as the subject felt it."""
    trial, onset_s = trial_types(labels[0] if labels else ())
    # Onsets at the same instant are one trial.
    numbers = {onset: number for number, onset in enumerate(sorted(set(onsets)), 1)}
    return [{trial: numbers[onset], onset_s: onset} for onset in onsets]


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
