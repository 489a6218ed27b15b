"""The features that need more of a recording than one signal's window."""

from bisect import bisect_right
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache
from typing import cast

import numpy as np

from .._engine.views import stop_if_asked
from .._features.autonomic import (
    UNITS,
    AutonomicSettings,
    by_kind,
    compared,
    heart_source,
    measure,
    source_notes,
)
from .._features.beats import BEATS, NO_BEATS
from .._features.choice import ANY_RATE
from .._features.feature_set import FeatureSet
from .._features.hrv import VERDICTS, HrvSettings, checked_intervals, hrv_from_intervals
from .._features.quality import OK, USABLE
from .._readers.source import LabelledRecording
from .._signal.cut import event_locked
from .._signal.recording import Signal
from .._util.spelling import spelled
from .._util.types import Floats
from .channels import Channel
from .cutting import Cut
from .measuring import Measured, Method, inspector_of
from .selection import Part
from .settings import Baseline, TableSettings

_MOST_MISSING = 0.5


def _span_by_span(
    signals: Iterable[Signal],
    columns: dict[Part, list[str]],
    row: Callable[[float, float], tuple[str, Floats]],
) -> Method:
    """Cut by the fastest signal, and take each window's quality and values from `row`."""
    width = sum(map(len, columns.values()))

    def measure(cut: Cut, n_jobs: int) -> Measured:
        windows, qualities, rows = cut.windows, [], []
        for start in windows.start_s:
            stop_if_asked()
            own_quality, values = row(start, start + windows.length / windows.fs)
            qualities.append(own_quality)
            rows.append(values)
        return Measured(qualities, np.reshape(rows, (-1, width)), columns)

    return Method(_fastest(signals), measure)


def _fastest(signals: Iterable[Signal]) -> Signal:
    return max(signals, key=lambda signal: signal.fs)


def _columns(feature_set: FeatureSet) -> list[str]:
    return feature_set.at(ANY_RATE).columns(0)


def features_of_intervals(
    labelled: LabelledRecording, channel: Channel, settings: TableSettings
) -> Method:
    """Take `hrv` from the intervals that a wristband reported."""
    ends, lengths = checked_intervals(*labelled.recording.intervals)
    if not len(ends):
        raise ValueError("it has no beat intervals")
    if [own.name for own in channel.sets] != ["hrv"]:
        raise ValueError(
            f"it holds beat intervals, which give hrv alone: set {spelled('features')} to hrv"
        )
    ((part, hrv),) = channel.fixed.items()
    names, strict = _columns(hrv), cast(HrvSettings, hrv.settings).strict
    measured = list(dict.fromkeys([*names, *VERDICTS]))

    def row(start: float, end: float) -> tuple[str, Floats]:
        own = slice(*np.searchsorted(ends, [start, end]))
        values = hrv_from_intervals(
            ends[own], lengths[own], span=(start, end), features=measured, strict=strict
        )
        named, values = dict(zip(measured, values, strict=True)), values[: len(names)]
        if named["rr_rejected"] <= _MOST_MISSING:
            return VERDICTS["hr"] if np.isnan(named["hr"]) else OK, values
        return NO_BEATS, values if settings.keep_flagged else np.nan * values

    # Without samples, windows are cut on a grid of milliseconds.
    grid = Signal(np.broadcast_to(0.0, int(1000 * ends[-1]) + 1), fs=1000)
    return _span_by_span(labelled.recording.signals.values() or [grid], {part: names}, row)


def features_against_baseline(labelled: LabelledRecording, settings: TableSettings) -> Method:
    """Take `autonomic`, with each span as the state. A flagged signal's measures are NaN."""
    (autonomic,), recording = settings.selection.sets, labelled.recording
    names, own_settings = _columns(autonomic), cast(AutonomicSettings, autonomic.settings)
    picked = {kind: recording[name] for kind, name in settings.selection.signals_by_kind.items()}
    signals = {
        kind: replace(s, name=kind, unit=UNITS.get(kind, s.unit))
        for kind, s in by_kind(picked or recording).items()
    }

    heart, inspectors = heart_source(signals), {}
    notes = tuple(source_notes(heart, names))
    for kind, signal in signals.items():
        inspectors[kind], own_notes = inspector_of(signal, [autonomic], settings)
        notes += own_notes
    if "ppg" in signals:
        own_settings = replace(own_settings, invert=inspectors["ppg"].invert)

    def side(start: float, end: float) -> tuple[list[str], Floats]:
        if end - start < BEATS.min_seconds:
            raise ValueError(
                f"autonomic needs windows of {BEATS.min_seconds:g} s, got {start:g} to {end:g} s"
            )
        reasons, usable = {}, {}
        for kind, signal in signals.items():
            window = event_locked(signal, start, end - start, outside="drop")
            own = inspectors[kind].inspect(window, seeks_beats=False)[0][0] if window else "gap"
            reasons[kind] = own
            if window and (settings.keep_flagged or own in USABLE):
                usable[kind] = signal
        values, verdicts = measure(usable, heart, (start, end), own_settings)
        reasons |= {kind: verdict for kind, verdict in verdicts.items() if reasons[kind] == OK}
        faults = ((kind, own) for kind, joined in reasons.items() for own in joined.split("+"))
        return [f"{kind}_{own}" for kind, own in faults if own != OK], values

    clock = _fastest(signals.values())
    baselines = _baseline_spans(labelled, cast(Baseline, settings.baseline))
    baselines = baselines[:1] if settings.baseline_from == "first" else sorted(baselines)
    # A window starts at the sample nearest to its span's start, which can lie just before it.
    starts = [start - 1 / clock.fs for start, _ in baselines]

    @cache
    def baseline(place: int) -> tuple[list[str], Floats, float]:
        start, end = baselines[place]
        if not event_locked(clock, start, end - start, outside="drop"):
            raise ValueError(
                f"its {clock.duration:g} s do not cover the baseline, {start:g} to {end:g} s"
            )
        faults, values = side(start, end)
        return [f"baseline_{fault}" for fault in faults], values, end - start

    def row(start: float, end: float) -> tuple[str, Floats]:
        baseline_faults, before, length = baseline(max(0, bisect_right(starts, start) - 1))
        faults, during = side(start, end)
        sides, seconds = np.array([before, during]), np.array([length, end - start])
        quality = "+".join(faults + baseline_faults) or OK
        return quality, compared(sides, seconds, names, own_settings.strict)

    columns = {Part("", autonomic.name, 0): names}
    return _span_by_span(signals.values(), columns, row)._replace(notes=notes)


def _baseline_spans(labelled: LabelledRecording, baseline: Baseline) -> list[tuple[float, float]]:
    column, value = baseline
    if not isinstance(column, str):
        return [(column, float(value))]
    spans = []
    for span in labelled.spans or []:
        label = span.labels.get(column)
        if value in (str(label), f"{label:g}" if isinstance(label, float) else None):
            spans.append((span.start, span.end))
    if not spans:
        raise ValueError(f"it has no span whose {column} is {value}, for a baseline")
    return spans
