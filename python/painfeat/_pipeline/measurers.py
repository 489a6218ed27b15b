"""Fills rows with one signal's qualities and features: from its samples, or from other sources."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Protocol, cast

import numpy as np

from .. import _core
from .._core import STANDARD_UNITS
from .._features.autonomic import LEAST_SECONDS, AutonomicProcessor, Period, by_kind
from .._features.beats import NO_BEATS, TURNED_OVER
from .._features.hrv import HrvSettings, checked_intervals, interval_rows
from .._features.processor import SignalProcessor
from .._features.sets import INTERVAL_SET
from .._readers.source import LabelledRecording
from .._signal.cut import event_locked
from .._signal.recording import Signal
from .._util.arg_names import arg_name
from .assignment import TableSignal
from .rows import MISSING, Columns, Rows
from .selection import ColumnGroup
from .settings import Baseline, TableSettings
from .windowing import WindowPositions

_ROUNDING_SECONDS = 1e-9


class Measurer(Protocol):
    """Turns the windows of one of a table's signals into its share of the rows."""

    #: The signal to cut the windows from.
    signal: Signal
    #: What the user should know of how it is measured.
    notes: list[str]
    #: What a pulse is held against, or None if none is taken.
    acceleration: _core.Acceleration | None

    def measure(self, windows: WindowPositions, rows: Rows, n_jobs: int) -> Columns:
        """Add the qualities and the features to the `rows`, and name the columns."""


def measurer_for(
    labelled: LabelledRecording, table_signal: TableSignal, settings: TableSettings
) -> Measurer:
    """Give the measurer of a signal's samples, of beat intervals, or of all against a baseline."""
    if settings.baseline:
        return BaselineMeasurer(labelled, settings)
    if table_signal.signal is None:
        return IntervalMeasurer(labelled, table_signal, settings)
    return SampleMeasurer(labelled, table_signal, settings)


class SampleMeasurer:
    """Runs each set on a sampled signal. The first `kept` rows of a batch get their samples too."""

    def __init__(
        self,
        labelled: LabelledRecording,
        table_signal: TableSignal,
        settings: TableSettings,
        kept: int = 0,
        isolates_windows: bool = False,
    ) -> None:
        self.signal, self._table_signal, self._kept = table_signal.sampled(), table_signal, kept
        read = labelled.recording.signals.items()
        #: Its name in the recording, unless it is made of several signals.
        self.read_as = next(
            (name for name, each in read if each.values is self.signal.values), None
        )
        sets = [feature_set for feature_set in table_signal.sets.values() if feature_set]
        self._processor = SignalProcessor(
            self.signal,
            sets,
            resample=settings.rate_for(table_signal.name),
            mains=settings.mains,
            invert=settings.invert,
            flagging=settings.flagging,
            isolates_windows=isolates_windows,
            axes=labelled.axes if sets else None,
            corrections=labelled.corrections.of([self.signal, *table_signal.as_read]),
        )
        self.core, self.acceleration = self._processor.core, self._processor.acceleration
        self.notes = [TURNED_OVER] if self._processor.is_turned_over else []
        for definition in (feature_set.definition for feature_set in sets):
            if definition.stand_in and definition.stand_in_kind == self.signal.kind:
                self.notes.append(
                    f"{self.signal.name} is a pulse wave, so {definition.name} comes from its "
                    f"pulses, as in {definition.stand_in}"
                )

    def measure(self, windows: WindowPositions, rows: Rows, n_jobs: int) -> Columns:
        """Add the qualities and the features to the `rows`, and name the columns."""
        name, processor = self._table_signal.name, self._processor
        if self._kept:
            count = min(self._kept, len(rows))
            rows.samples[name] = processor.room_for_samples(count, windows.length)
        measured = processor.rows(
            windows.firsts,
            windows.length,
            events=windows.events,
            samples=rows.samples.get(name),
            n_jobs=n_jobs,
        )
        names, sets = iter(processor.columns(windows.length)), self._table_signal.sets.items()
        columns = {group: next(names) if feature_set else [] for group, feature_set in sets}
        self.add(measured, rows, columns)
        return columns

    def add(self, measured: _core.Rows, rows: Rows, columns: Columns) -> None:
        """Add the qualities, and each set's share of the features, to the `rows`."""
        rows.qualities[self._table_signal.name] = measured.quality.tolist()
        values, first = measured.values, 0
        for group in self._table_signal.sets:
            rows.features[group] = values[:, first : first + len(columns[group])]
            first += len(columns[group])


class IntervalMeasurer:
    """Measures the beat intervals that a wristband reported."""

    def __init__(
        self, labelled: LabelledRecording, table_signal: TableSignal, settings: TableSettings
    ) -> None:
        self._end_times, self._intervals = checked_intervals(*labelled.recording.intervals)
        if not len(self._end_times):
            raise ValueError("it has no beat intervals")
        (self._group, feature_set), *others = table_signal.sets.items()
        if others or not (feature_set and feature_set.definition.takes_intervals):
            raise ValueError(
                f"it holds beat intervals, which give {INTERVAL_SET} alone: set "
                f"{arg_name('features')} to {INTERVAL_SET}"
            )
        self._names, self._keeps_flagged = feature_set.columns(), settings.keep_flagged
        self._strict = cast(HrvSettings, feature_set.settings).strict
        # Without samples, windows are cut on a grid of milliseconds.
        milliseconds = Signal(np.broadcast_to(0.0, int(1000 * self._end_times[-1]) + 1), fs=1000)
        self.signal = _fastest(labelled.recording.signals.values() or [milliseconds])
        self._corrections = labelled.corrections.of([])
        self.notes: list[str] = []
        self.acceleration: _core.Acceleration | None = None

    def measure(self, windows: WindowPositions, rows: Rows, n_jobs: int) -> Columns:
        """Add the qualities and the features to the `rows`, and name the columns."""
        periods = _periods(windows, self.signal)
        values, qualities = interval_rows(
            self._end_times,
            self._intervals,
            periods,
            self._names,
            self._strict,
            n_jobs,
            self._corrections,
        )
        qualities[windows.firsts < 0] = MISSING
        values[np.isin(qualities, [MISSING] if self._keeps_flagged else [MISSING, NO_BEATS])] = (
            np.nan
        )
        rows.qualities[self._group.signal] = qualities.tolist()
        rows.features[self._group] = values
        return {self._group: self._names}


class BaselineMeasurer:
    """Holds each window of all the signals, as the state, against its baseline."""

    def __init__(self, labelled: LabelledRecording, settings: TableSettings) -> None:
        (feature_set,), recording = settings.selection.sets, labelled.recording
        named = {kind: recording[name] for kind, name in settings.selection.signals_by_kind.items()}
        as_read = by_kind(named or recording)
        corrections = {kind: labelled.corrections.of([each]) for kind, each in as_read.items()}
        #: By their kinds.
        self.signals = signals = {
            kind: replace(signal, name=kind, unit=STANDARD_UNITS.get(kind, signal.unit))
            for kind, signal in as_read.items()
        }
        self._processor = AutonomicProcessor(
            signals, feature_set, settings.flagging, labelled.axes, corrections
        )
        self.acceleration = self._processor.acceleration
        self._group = ColumnGroup("", feature_set.name, 0)
        self.signal, self.notes = _fastest(signals.values()), list(self._processor.notes)
        if self._processor.is_turned_over:
            self.notes.append(TURNED_OVER)
        baselines = _baseline_periods(labelled, cast(Baseline, settings.baseline))
        self._baselines = baselines[:1] if settings.baseline_from == "first" else sorted(baselines)

    def measure(self, windows: WindowPositions, rows: Rows, n_jobs: int) -> Columns:
        """Add the qualities and the features to the `rows`, and name the columns."""
        states = _periods(windows, self.signal)
        # A window starts at the sample nearest to its span's start, which can lie just before it.
        baseline_starts = [start - 1 / self.signal.fs for start, _ in self._baselines]
        begun = np.searchsorted(baseline_starts, [start for start, _ in states], "right")
        baselines = [self._baselines[max(0, count - 1)] for count in begun.tolist()]
        for start, end in dict.fromkeys(baselines):
            _core.Autonomic.check_baseline((start, end))
            if not event_locked(self.signal, start, end - start, outside="drop"):
                raise ValueError(
                    f"its {self.signal.duration:g} s do not cover the baseline, {start:g} to "
                    f"{end:g} s"
                )
        start, end = states[0]
        if end - start < LEAST_SECONDS - _ROUNDING_SECONDS:
            raise ValueError(
                f"{self._group.set_name} needs windows of {LEAST_SECONDS:g} s, got "
                f"{start:g} to {end:g} s"
            )
        pairs = list(zip(baselines, states, strict=True))
        rows.features[self._group], rows.qualities[""] = self._processor.rows(pairs, n_jobs)
        return {self._group: self._processor.columns}


def _fastest(signals: Iterable[Signal]) -> Signal:
    return max(signals, key=lambda signal: signal.fs)


def _periods(windows: WindowPositions, signal: Signal) -> list[Period]:
    """Give the start and the end of each window, in seconds."""
    starts = signal.start + windows.firsts / signal.fs
    return list(zip(starts.tolist(), (starts + windows.length / signal.fs).tolist(), strict=True))


def _baseline_periods(labelled: LabelledRecording, baseline: Baseline) -> list[Period]:
    column, value = baseline
    if not isinstance(column, str):
        return [(column, float(value))]
    periods = []
    for span in labelled.spans or []:
        label = span.labels.get(column)
        if value == str(label) or (isinstance(label, float) and value == f"{label:g}"):
            periods.append((span.start, span.end))
    if not periods:
        raise ValueError(f"it has no span whose {column} is {value}, for a baseline")
    return periods
