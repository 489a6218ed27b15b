"""Hands the core the small tables that are like the last one, to spare Python's work on each."""

from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path

from .. import _core
from .._engine.views import STOP
from .._readers.formats.bids import is_recording
from .._readers.label_times import StatedSpan
from .._readers.labels import EVERYONE
from .._readers.pain_sets import BIOVID, BioVidTrial, at_rate, without_clock_note
from .._readers.read import TEXT_ENDINGS
from .._readers.source import Source
from .measurers import Measurer, SampleMeasurer
from .rows import FileReport, RowBuffer, Rows
from .settings import TableSettings
from .windowing import as_trials


def reports_like(
    precedent: FileReport,
    measurers: Sequence[Measurer],
    sources: Sequence[Source],
    settings: TableSettings,
    folder: Path,
) -> list[FileReport]:
    """Give the reports of the sources after the first, as long as they are like that one.

    Its report is the `precedent`, and the `measurers` took its signals.
    """
    of_samples = [each for each in measurers if isinstance(each, SampleMeasurer)]
    # A pulse needs its polarity and its acceleration.
    signals = [
        (each.read_as, each.signal.unit, each.core)
        for each in of_samples
        if each.read_as is not None and each.signal.kind != "ppg"
    ]
    reading, window = settings.reading, settings.window
    kind_of_source = type(sources[0])
    if kind_of_source is BioVidTrial:
        reading, window = at_rate(reading, BIOVID.fs), window or measurers[0].signal.duration
    # What auto measures depends on the shortest window.
    may_differ_in_sets = window is None and settings.selection.is_auto
    needs_python = may_differ_in_sets or settings.events or not reading.is_for_core
    if needs_python or len(signals) < len(measurers):
        return []
    plain = takewhile(lambda source: type(source) is kind_of_source and _is_plain(source), sources)
    tables = [(source.path, _rows_of_labels(source)) for source in plain]
    width = sum(map(len, precedent.columns.values()))
    alike = _core.measure_like_tables(
        folder, tables, reading, signals, width, window, settings.hop, STOP.get()
    )
    reports = []
    for source, (spans, samples, notes, start_time) in zip(sources[1:], alike, strict=False):
        stated = _rows_of_labels(source)
        labels = [stated[row].labels if stated else {} for row, _, _ in spans]
        if isinstance(source, BioVidTrial):
            try:
                labels, notes = [source.span_of([samples]).labels], without_clock_note(notes)
            except ValueError:
                break
        if window is None:
            labels = as_trials([start for _, start, _ in spans], labels)
        batches = RowBuffer()
        for (_, _, measured), cells in zip(spans, labels, strict=True):
            if not measured:
                continue
            start_s, end_s = measured[0].start_s, measured[0].end_s
            rows = Rows(source.path, source.subject, start_s, end_s, [cells] * len(start_s))
            for measurer, its_rows in zip(of_samples, measured, strict=True):
                measurer.add(its_rows, rows, precedent.columns)
            batches.add(rows)
        report = FileReport(
            source.path,
            batches,
            precedent.columns,
            precedent.samplings,
            precedent.signals_read,
            starts={source.subject: start_time},
            notes=list(dict.fromkeys(notes)),
            passed_over=precedent.passed_over,
            origins=[row.origin for row in stated],
            stated_subject=precedent.stated_subject,
        )
        reports.append(report)
    return reports


def _rows_of_labels(source: Source) -> list[StatedSpan]:
    return source.labels.spans[EVERYONE] if source.labels else []


def _is_plain(source: Source) -> bool:
    """Tell a file of text whose rows of labels, if it has any, are known before it is read."""
    path = source.path.lower()
    is_text = path.endswith(TEXT_ENDINGS) and not ("physio" in path and is_recording(Path(path)))
    is_usual = type(source) in (Source, BioVidTrial) and not source.corrections
    labels = source.labels
    is_settled = labels is None or (list(labels.spans) == [EVERYONE] and not labels.are_shared)
    return is_text and is_usual and is_settled and (source.path + source.subject).isprintable()
