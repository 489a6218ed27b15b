"""Decides where a recording's windows lie, and which labels each one gets."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._readers.label_times import Span
from .._readers.source import LabelledRecording
from .._signal.cut import Windows, event_locked, sliding_parts
from .._signal.names import listed
from .._signal.recording import Recording, Signal
from .._util.spelling import spelled
from .._util.types import Floats
from .settings import TableSettings

# Overlapping windows can be copied, so each thread takes no more samples, or windows, at once.
_MOST_SAMPLES = 1 << 19
_MOST_WINDOWS = 4096


class Cut(NamedTuple):
    """Windows, the labels of each, and the times of their events if they are cut at any."""

    windows: Windows
    labels: list[dict[str, Any]]
    stimuli: Floats | None = None


def cuts(
    labelled: LabelledRecording,
    signal: Signal,
    settings: TableSettings,
    notes: list[str],
    threads: int,
) -> Iterator[Cut]:
    """Give the windows of each span, some at a time."""
    first, last = signal.start, signal.start + signal.duration
    slack = 0.5 / signal.fs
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

    if settings.window and settings.events:
        at_events, events = _at_events(labelled.recording, signal, settings, settings.window, notes)
    size = threads * min(
        max(1, int(_MOST_SAMPLES / (settings.window or 1) / signal.fs)), _MOST_WINDOWS
    )
    for start, end, labels in spans:
        if settings.window is None:
            if windows := event_locked(signal, start, end - start, outside="drop"):
                yield Cut(windows, [labels])
        elif not settings.events:
            for windows in sliding_parts(signal, settings.window, settings.hop, start, end, size):
                yield Cut(windows, [labels] * len(windows))
        else:
            times = at_events.start_s
            inside = at_events[(times >= start - slack) & (times + settings.window <= end + slack)]
            for windows in (inside[first : first + size] for first in range(0, len(inside), size)):
                own = events[windows.index]
                yield Cut(windows, [labels | {"event": name} for name in own["label"]], own["time"])


def _at_events(
    recording: Recording, signal: Signal, settings: TableSettings, window: float, notes: list[str]
) -> tuple[Windows, NDArray[np.void]]:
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
    windows = event_locked(signal, events["time"], window, offset=settings.offset, outside="drop")
    if dropped := len(events) - len(windows):
        notes.append(f"{dropped} event(s) are left out, as their windows reach outside it")
    return windows, events
