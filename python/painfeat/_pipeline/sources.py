"""Turns one source into rows. This is what a thread or a cluster's worker runs."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextvars import copy_context
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from threading import Event

from .. import _core
from .._engine.views import STOP, stop_if_asked
from .._readers.read import cause_of
from .._readers.source import LabelledRecording, Source
from .._util.spelling import AS_OPTIONS
from .cutting import cuts
from .measuring import Method
from .rows import Rows, Spool
from .settings import TableSettings

_MOST_READ_AHEAD = 1 << 16  # Samples.


@dataclass(frozen=True, kw_only=True)
class Job:
    """What to do with every source, and what a worker cannot know by itself."""

    settings: TableSettings
    method: Callable[[LabelledRecording, TableSettings], Method]
    n_jobs: int = 1
    #: What relative paths start from.
    folder: Path = field(default_factory=Path.cwd)
    as_options: bool = field(default_factory=AS_OPTIONS.get)
    version: str = _core.VERSION


@dataclass
class SourceResult:
    """What a source gave."""

    source: str
    rows: Spool = field(default_factory=Spool)
    #: Each set's own names for its columns.
    columns: dict[str, list[str]] = field(default_factory=dict)
    #: The name and the rate of each signal that was read.
    rates: set[tuple[str, float]] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)
    #: Why it gave nothing.
    error: str | None = None


def process(sources: Sequence[Source], job: Job, stop: Event | None = None) -> list[SourceResult]:
    """Work through some sources. A bad one does not stop the others, but `stop` does."""
    if job.version != _core.VERSION:
        raise ValueError(f"a worker has painfeat {_core.VERSION}, but this is {job.version}")
    return copy_context().run(_process_all, sources, job, stop)


def _process_all(sources: Sequence[Source], job: Job, stop: Event | None) -> list[SourceResult]:
    STOP.set(stop)
    AS_OPTIONS.set(job.as_options)
    results = []
    for source, recordings in _read_ahead(sources, job):
        if isinstance(recordings, str):
            results.append(SourceResult(source.path, error=recordings))
            continue
        try:
            results.append(_process(source, recordings, job))
        except Exception as error:
            results.append(SourceResult(source.path, error=cause_of(error)))
    return results


def _read_ahead(
    sources: Sequence[Source], job: Job
) -> Iterator[tuple[Source, Iterator[LabelledRecording] | str]]:
    """Give each source's recordings, or why it has none.

    Several small files are read before any is measured, so each stage's code stays in the caches.
    """
    waiting: deque[tuple[Source, Iterator[LabelledRecording] | str]] = deque()
    held = 0
    for source in sources:
        stop_if_asked()
        try:
            recordings, samples = _started(
                source.recordings(job.folder / source.path, job.settings.reading)
            )
            waiting.append((source, recordings))
            held += samples
        except Exception as error:
            waiting.append((source, cause_of(error)))
        if held > _MOST_READ_AHEAD or source is sources[-1]:
            held = 0
            while waiting:
                yield waiting.popleft()


def _started(recordings: Iterator[LabelledRecording]) -> tuple[Iterator[LabelledRecording], int]:
    """Read the first recording, and count its samples."""
    first = list(islice(recordings, 1))
    samples = sum(len(signal.values) for own in first for signal in own.recording.signals.values())
    return chain(first, recordings), samples


def require_same_columns(found: dict[str, list[str]], earlier: dict[str, list[str]]) -> None:
    """Refuse windows whose series would not fit the table's columns."""
    for name, columns in earlier.items():
        if len(found[name]) != len(columns):
            raise ValueError(
                f"{name} gives {len(found[name])} columns here and {len(columns)} before: "
                "per_sample needs equally long windows"
            )


def _printable(name: str) -> str:
    return name if name.isascii() else os.fsencode(name).decode(errors="backslashreplace")


def _process(source: Source, recordings: Iterator[LabelledRecording], job: Job) -> SourceResult:
    result, settings = SourceResult(_printable(source.path)), job.settings
    for labelled in recordings:
        result.notes += [own for own in labelled.recording.notes if own not in result.notes]
        result.rates |= {(name, own.fs) for name, own in labelled.recording.signals.items()}
        signal, measure, notes = job.method(labelled, settings)
        subject = _printable(labelled.subject)
        result.notes += [note for note in notes if note not in result.notes]
        for cut in cuts(labelled, signal, settings, result.notes, job.n_jobs):
            stop_if_asked()
            qualities, values, columns = measure(cut, job.n_jobs)
            require_same_columns(columns, result.columns)
            result.columns, times = columns, (cut.windows.start_s, cut.windows.end_s)
            result.rows.add(Rows(result.source, subject, *times, qualities, cut.labels, values))
        if not result.rows.count and labelled.spans != []:
            where = (
                "at its events or in its spans" if labelled.spans or settings.events else "in it"
            )
            raise ValueError(f"it lasts {signal.duration:g} s, and no whole window fits {where}")
    return result
