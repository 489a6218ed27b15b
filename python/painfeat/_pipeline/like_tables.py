"""Hands the core the small tables that are like the last one, to spare Python's work on each."""

from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path

from .. import _core
from .._engine.views import STOP
from .._readers.read import TEXT_ENDINGS
from .._readers.source import Source
from .measurers import SampleMeasurer
from .rows import FileReport, RowBuffer, Rows
from .settings import TableSettings


def is_plain(source: Source) -> bool:
    """Tell a file of text that has no labels, and belongs to no data set."""
    path = source.path.lower()
    is_text = path.endswith(TEXT_ENDINGS) and not path.endswith("_physio.tsv")
    is_printable = (source.path + source.subject).isprintable()
    return type(source) is Source and source.labels is None and is_text and is_printable


def reports_like(
    precedent: FileReport,
    measurer: SampleMeasurer,
    sources: Sequence[Source],
    settings: TableSettings,
    folder: Path,
) -> list[FileReport]:
    """Give the reports of the first sources, as long as they are like a plain one of one signal."""
    reading, signal, window = settings.reading, measurer.signal, settings.window
    # These would change a signal after it is read. A pulse needs its polarity and acceleration.
    has_more_steps = reading.unit or reading.columns or reading.events_from or signal.kind == "ppg"
    if window is None or settings.events or reading.encoding or has_more_steps:
        return []
    paths = [source.path for source in takewhile(is_plain, sources)]
    tables = _core.measure_like_tables(
        folder,
        paths,
        precedent.source,
        reading,
        signal.unit,
        measurer.core,
        window,
        settings.hop,
        STOP.get(),
    )
    reports = []
    for source, (measured, notes, start_time) in zip(sources, tables, strict=False):
        start_s = measured.start_s
        rows = Rows(source.path, source.subject, start_s, measured.end_s, [{}] * len(start_s))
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
