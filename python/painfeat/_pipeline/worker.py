"""Turns files into rows. This is what a thread or a cluster's worker runs."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from contextvars import copy_context
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event
from typing import TypeAlias, cast

from .. import _core
from .._core import standard_spelling
from .._engine.views import STOP, stop_if_asked
from .._readers.read import cause_of
from .._readers.source import LabelledRecording, Source, naming_subject
from .._util.arg_names import AS_OPTIONS
from .assignment import TableSignal, table_signals
from .like_tables import reports_like
from .measurers import BaselineMeasurer, Measurer, measurer_for
from .rows import Columns, FileReport, Sampling, SignalRead
from .settings import TableSettings
from .windowing import unmeasured_rows

MeasurerMaker: TypeAlias = Callable[[LabelledRecording, TableSignal, TableSettings], Measurer]

# The core reads a table to tell whether it is like the last. After so many that are not, it stops.
_ATTEMPTS = 2


@dataclass(frozen=True, kw_only=True)
class Job:
    """What to do with every file, and what a worker cannot know by itself."""

    settings: TableSettings
    measurer_for: MeasurerMaker = measurer_for
    n_jobs: int = 1
    #: What relative paths start from.
    folder: Path = field(default_factory=Path.cwd)
    as_options: bool = field(default_factory=AS_OPTIONS.get)
    version: str = _core.VERSION


def process(sources: Sequence[Source], job: Job, stop: Event | None = None) -> list[FileReport]:
    """Work through some files. A bad one does not stop the others, but `stop` does."""
    if job.version != _core.VERSION:
        raise ValueError(f"a worker has painfeat {_core.VERSION}, but this is {job.version}")
    context = copy_context()
    context.run(STOP.set, stop)
    context.run(AS_OPTIONS.set, job.as_options)
    return context.run(_reports_on, sources, job)


def _reports_on(sources: Sequence[Source], job: Job) -> list[FileReport]:
    reports: list[FileReport] = []
    # A model or a comparison does more with each signal than to measure it.
    is_for_table, attempts_left = job.measurer_for is measurer_for, _ATTEMPTS
    while len(reports) < len(sources):
        source = sources[len(reports)]
        try:
            report, measurers = _report_on(source, job)
        except Exception as error:
            reports.append(FileReport(source.path, error=cause_of(error, source.path)))
            continue
        from_here = sources[len(reports) :]
        reports.append(report)
        if is_for_table and attempts_left and from_here[1:]:
            attempts_left -= 1
            # A user can have made warnings errors. Its file meets one again, in its turn.
            with suppress(Warning, MemoryError):
                if alike := reports_like(report, measurers, from_here, job.settings, job.folder):
                    reports, attempts_left = reports + alike, _ATTEMPTS
    return reports


def require_same_columns(columns: Columns, earlier: Columns) -> None:
    """Refuse windows whose sets or series would not fit the table's columns."""
    if earlier and list(columns) != list(earlier):
        here = ", ".join(group.title for group in columns)
        before = ", ".join(group.title for group in earlier)
        raise ValueError(f"its signals give {here}, but those before gave {before}")
    for group, names in earlier.items():
        if len(columns[group]) != len(names):
            raise ValueError(
                f"{group.set_name} gives {len(columns[group])} columns here and {len(names)} "
                "before: per_sample needs equally long windows"
            )


def _printable(name: str) -> str:
    return name if name.isascii() else os.fsencode(name).decode(errors="backslashreplace")


def _report_on(source: Source, job: Job) -> tuple[FileReport, list[Measurer]]:
    """Read and measure one file. It also gives the measurers of its last recording."""
    stop_if_asked()
    report, without_rows = FileReport(_printable(source.path)), []
    measurers: list[Measurer] = []
    for labelled in source.recordings(job.folder / source.path, job.settings.reading):
        recording = labelled.recording
        _add_new(report.notes, recording.notes)
        for name, signal in recording.signals.items():
            report.signals_read.add(SignalRead(name, signal.fs, signal.unit))
        report.origins += labelled.origins
        if labelled.shares_file:
            report.subjects_sharing_file.add(labelled.subject)
        elif recording.subject != labelled.subject:
            report.stated_subject = recording.subject
        rows_before, notes = report.rows.row_count, list[str]()
        with naming_subject(labelled.subject, labelled.shares_file) as prefix:
            labelled = labelled._replace(subject=_printable(labelled.subject))
            measurers = _measurers(labelled, job, report)
            seconds = _add_rows(labelled, measurers, job, report, notes)
        report.corrections |= labelled.corrections.outcomes()
        report.notes += [prefix + note for note in notes]
        if report.rows.row_count > rows_before:
            report.starts[labelled.subject] = recording.start_time
        elif labelled.spans != []:
            without_rows.append(prefix + _why_no_window(labelled, job.settings, seconds))
    if without_rows and not report.rows.row_count:
        raise ValueError(without_rows[0])
    report.notes += [f"left out: {cause}" for cause in without_rows]
    return report, measurers


def _why_no_window(labelled: LabelledRecording, settings: TableSettings, seconds: float) -> str:
    length = f" of {settings.window:g} s" if settings.window else ""
    cause = f"it lasts {seconds:g} s, and no whole window{length} fits"
    if labelled.spans:
        return (
            f"{cause} in its labelled periods: check their lengths, and that their times are "
            "seconds from the recording's start"
        )
    return f"{cause} at its events" if settings.events else f"{cause} in it"


def _add_new(notes: list[str], more: Sequence[str]) -> None:
    notes += [note for note in more if note not in notes]


def _add_rows(
    labelled: LabelledRecording,
    measurers: list[Measurer],
    job: Job,
    report: FileReport,
    notes: list[str],
) -> float:
    """Measure one recording, add what is said of its windows to `notes`, and give its seconds."""
    signals = [measurer.signal for measurer in measurers]
    for measurer in measurers:
        _add_new(report.notes, measurer.notes)
    batches = unmeasured_rows(report.source, labelled, signals, job.settings, notes, job.n_jobs)
    for rows, windows_of_signals in batches:
        columns: Columns = {}
        for measurer, windows in zip(measurers, windows_of_signals, strict=True):
            stop_if_asked()
            columns |= measurer.measure(windows, rows, job.n_jobs)
        require_same_columns(columns, report.columns)
        report.columns = columns
        report.rows.add(rows)
        if acceleration := next(filter(None, (each.acceleration for each in measurers)), None):
            report.without_acceleration += acceleration.count_uncovered(rows.start_s, rows.end_s)
    return max(signal.duration for signal in signals)


def _measurers(labelled: LabelledRecording, job: Job, report: FileReport) -> list[Measurer]:
    """Give one for each of the table's signals."""
    if job.settings.baseline:
        joint = job.measurer_for(labelled, TableSignal("", None, {}), job.settings)
        for kind, each in cast(BaselineMeasurer, joint).signals.items():
            report.samplings.add(
                Sampling(kind, kind, each.fs, each.fs, standard_spelling(each.unit))
            )
        return [joint]
    measurers, chosen = [], table_signals(labelled, job.settings, report.passed_over)
    # Axes that the table measures are read already, and can have any names.
    if axes := [axis for each in chosen if len(each.as_read) > 1 for axis in each.as_read]:
        labelled = labelled._replace(axes=lambda: axes)
    for table_signal in chosen:
        measurers.append(job.measurer_for(labelled, table_signal, job.settings))
        if signal := table_signal.signal:
            fs = job.settings.rate_for(table_signal.name) or signal.fs
            unit = standard_spelling(signal.unit)
            report.samplings.add(Sampling(table_signal.name, signal.kind, fs, signal.fs, unit))
    return measurers
