"""Hands the core the small tables that are like the last one, to spare Python's work on each."""

from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path

from .. import _core
from .._engine.views import STOP
from .._readers.formats.bids import is_recording
from .._readers.pain_sets import BIOVID, BioVidTrial, at_rate, without_clock_note
from .._readers.read import TEXT_ENDINGS
from .._readers.source import Source
from .measurers import SampleMeasurer
from .rows import FileReport, RowBuffer, Rows
from .settings import TableSettings


def reports_like(
    precedent: FileReport,
    measurer: SampleMeasurer,
    sources: Sequence[Source],
    settings: TableSettings,
    folder: Path,
) -> list[FileReport]:
    """Give the reports of the sources after the first, as long as they are like that one.

    Its report is the `precedent`, and the `measurer` took its only signal.
    """
    reading, signal, window = settings.reading, measurer.signal, settings.window
    kind_of_source, is_biovid = type(sources[0]), isinstance(sources[0], BioVidTrial)
    if is_biovid:
        reading, window = at_rate(reading, BIOVID.fs), window or signal.duration
    # A pulse needs its polarity and its acceleration.
    if window is None or settings.events or not reading.is_for_core or signal.kind == "ppg":
        return []
    plain = takewhile(lambda source: type(source) is kind_of_source and _is_plain(source), sources)
    paths = [source.path for source in plain]
    tables = _core.measure_like_tables(
        folder, paths, reading, signal.unit, measurer.core, window, settings.hop, STOP.get()
    )
    reports = []
    for source, (measured, samples, notes, start_time) in zip(sources[1:], tables, strict=False):
        labels = {}
        if isinstance(source, BioVidTrial):
            try:
                labels, notes = source.span_of([samples]).labels, without_clock_note(notes)
            except ValueError:
                break
        start_s = measured.start_s
        rows = Rows(source.path, source.subject, start_s, measured.end_s, [labels] * len(start_s))
        measurer.add(measured, rows, precedent.columns)
        report = FileReport(
            source.path,
            RowBuffer([rows]),
            precedent.columns,
            precedent.samplings,
            precedent.signals_read,
            starts={source.subject: start_time},
            notes=list(dict.fromkeys(notes)),
            passed_over=precedent.passed_over,
            stated_subject=precedent.stated_subject,
        )
        reports.append(report)
    return reports


def _is_plain(source: Source) -> bool:
    """Tell a file of text that is one span from its first sample to its last."""
    path = source.path.lower()
    is_text = path.endswith(TEXT_ENDINGS) and not ("physio" in path and is_recording(Path(path)))
    is_whole = type(source) in (Source, BioVidTrial) and source.labels is None
    return is_text and is_whole and (source.path + source.subject).isprintable()
