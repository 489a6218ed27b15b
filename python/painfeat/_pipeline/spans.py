"""The features that need more of a recording than one signal's window."""

from collections.abc import Iterable
from dataclasses import replace
from typing import cast

import numpy as np

from .._features.autonomic import LEAST_SECONDS, AutonomicProcessor, Span, by_kind
from .._features.beats import NO_BEATS, TURNED_OVER
from .._features.hrv import HrvSettings, checked_intervals, interval_rows
from .._features.sets import INTERVAL_SET
from .._readers.source import LabelledRecording
from .._signal.cut import event_locked
from .._signal.recording import Signal
from .._signal.units import STANDARD_UNITS
from .._util.spelling import spelled
from .channels import Channel
from .cutting import Cut
from .measuring import Measured, Method
from .rows import MISSING, Cells
from .selection import Part
from .settings import Baseline, TableSettings

_ROUNDING = 1e-9  # Seconds.


def _fastest(signals: Iterable[Signal]) -> Signal:
    return max(signals, key=lambda signal: signal.fs)


def _spans(cut: Cut, clock: Signal) -> list[Span]:
    """Give the start and the end of each window, in seconds."""
    starts = clock.start + cut.firsts / clock.fs
    return list(zip(starts.tolist(), (starts + cut.length / clock.fs).tolist(), strict=True))


def features_of_intervals(
    labelled: LabelledRecording, channel: Channel, settings: TableSettings
) -> Method:
    """Measure the beat intervals that a wristband reported."""
    ends, lengths = checked_intervals(*labelled.recording.intervals)
    if not len(ends):
        raise ValueError("it has no beat intervals")
    if [part.name for part in channel.sets] != [INTERVAL_SET]:
        raise ValueError(
            f"it holds beat intervals, which give {INTERVAL_SET} alone: set {spelled('features')} "
            f"to {INTERVAL_SET}"
        )
    ((part, feature_set),) = channel.fixed.items()
    names, strict = feature_set.columns(), cast(HrvSettings, feature_set.settings).strict
    # Without samples, windows are cut on a grid of milliseconds.
    milliseconds = Signal(np.broadcast_to(0.0, int(1000 * ends[-1]) + 1), fs=1000)
    clock = _fastest(labelled.recording.signals.values() or [milliseconds])

    def measure(cut: Cut, n_jobs: int) -> Measured:
        values, qualities = interval_rows(ends, lengths, _spans(cut, clock), names, strict, n_jobs)
        if not settings.keep_flagged:
            values[qualities == NO_BEATS] = np.nan
        values[cut.firsts < 0], qualities[cut.firsts < 0] = np.nan, MISSING
        return Measured(Cells(qualities.tolist(), values), {part: names})

    return Method(clock, measure)


def features_against_baseline(labelled: LabelledRecording, settings: TableSettings) -> Method:
    """Hold each window, as the state, against its baseline."""
    (feature_set,), recording = settings.selection.sets, labelled.recording
    picked = {kind: recording[name] for kind, name in settings.selection.signals_by_kind.items()}
    signals = {
        kind: replace(signal, name=kind, unit=STANDARD_UNITS.get(kind, signal.unit))
        for kind, signal in by_kind(picked or recording).items()
    }
    processor = AutonomicProcessor(signals, feature_set, settings.flagging)
    clock = _fastest(signals.values())
    baselines = _baseline_spans(labelled, cast(Baseline, settings.baseline))
    baselines = baselines[:1] if settings.baseline_from == "first" else sorted(baselines)
    # A window starts at the sample nearest to its span's start, which can lie just before it.
    baseline_starts = [start - 1 / clock.fs for start, _ in baselines]

    def measure(cut: Cut, n_jobs: int) -> Measured:
        states = _spans(cut, clock)
        begun = np.searchsorted(baseline_starts, [start for start, _ in states], "right")
        chosen = [baselines[max(0, count - 1)] for count in begun.tolist()]
        for start, end in dict.fromkeys(chosen):
            if not event_locked(clock, start, end - start, outside="drop"):
                raise ValueError(
                    f"its {clock.duration:g} s do not cover the baseline, {start:g} to {end:g} s"
                )
        for start, end in [*dict.fromkeys(chosen), states[0]]:
            if end - start < LEAST_SECONDS - _ROUNDING:
                raise ValueError(
                    f"{feature_set.name} needs windows of {LEAST_SECONDS:g} s, got {start:g} to "
                    f"{end:g} s"
                )
        qualities, values = processor.rows(list(zip(chosen, states, strict=True)), n_jobs)
        return Measured(
            Cells(qualities, values), {Part("", feature_set.name, 0): processor.columns}
        )

    notes = [*processor.notes, TURNED_OVER] if processor.is_turned_over else processor.notes
    return Method(clock, measure, tuple(notes))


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
