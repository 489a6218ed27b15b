"""Decides where a recording's windows lie, and which labels each one gets."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from .._readers.labels import Span
from .._readers.source import LabelledRecording
from .._signal.cut import Windows, event_locked, sliding
from .._signal.recording import Recording, Signal
from .settings import TableSettings


def cuts(
    labelled: LabelledRecording, signal: Signal, settings: TableSettings, notes: list[str]
) -> Iterator[tuple[Windows, list[dict[str, Any]]]]:
    """Give windows, and the labels of each."""
    first, last = signal.start, signal.start + signal.duration
    slack = 0.5 / signal.fs
    spans = labelled.spans or [Span(first, last, {})]
    if beyond := sum(span.start < first - slack or span.end > last + slack for span in spans):
        notes.append(
            f"{beyond} span(s) reach outside its {first:g} to {last:g} s; nothing is padded"
        )

    if short := sum(
        span.end - span.start < (settings.window or 0) - slack for span in labelled.spans or []
    ):
        notes.append(f"{short} span(s) are shorter than a window, and give no row")
    ordered = sorted(span[:2] for span in spans)
    if overlaps := sum(later[0] < earlier[1] - slack for earlier, later in pairwise(ordered)):
        notes.append(f"{overlaps} span(s) overlap the one before, so some samples count twice")

    if settings.window and settings.events:
        at_events, names = _at_events(labelled.recording, signal, settings, settings.window, notes)
    for start, end, labels in spans:
        if settings.window is None:
            windows = event_locked(signal, start, end - start, outside="drop")
        elif not settings.events:
            windows = sliding(signal, settings.window, settings.hop, start=start, end=end)
        else:
            times = at_events.start_s
            windows = at_events[(times >= start - slack) & (times + settings.window <= end + slack)]
            yield windows, [labels | {"event": names[event]} for event in windows.index]
            continue
        yield windows, [labels] * len(windows)


def _at_events(
    recording: Recording, signal: Signal, settings: TableSettings, window: float, notes: list[str]
) -> tuple[Windows, list[str]]:
    events = recording.events
    if not len(events):
        raise ValueError("it has no events")
    if isinstance(settings.events, list):
        events = events[np.isin(events["label"], settings.events)]
        if not len(events):
            known = sorted(set(recording.events["label"]))
            raise ValueError(f"it has none of the events {settings.events}, only {known}")
    windows = event_locked(signal, events["time"], window, offset=settings.offset, outside="drop")
    if dropped := len(events) - len(windows):
        notes.append(f"{dropped} event(s) are left out, as their windows reach outside it")
    return windows, events["label"].tolist()
