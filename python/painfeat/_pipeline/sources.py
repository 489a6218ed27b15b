"""Turns one source into rows. This is what a thread or a cluster's worker runs."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextvars import copy_context
from dataclasses import dataclass, field
from datetime import datetime
from itertools import chain, islice
from pathlib import Path
from threading import Event
from typing import NamedTuple, TypeAlias

from .. import _core
from .._engine.views import STOP, stop_if_asked
from .._readers.label_times import Origin
from .._readers.read import cause_of
from .._readers.source import LabelledRecording, Source, naming_subject
from .._signal.units import standard_spelling
from .._util.spelling import AS_OPTIONS
from .channels import Channel, channels_of
from .cutting import blocks
from .measuring import Method
from .rows import Rows, Spool
from .selection import Part
from .settings import TableSettings
from .spans import features_against_baseline

_MOST_READ_AHEAD = 1 << 16  # Samples.

#: Gives the way from one signal's windows to their rows.
Measuring: TypeAlias = Callable[[LabelledRecording, Channel, TableSettings], Method]


class Sampling(NamedTuple):
    """A signal that was measured."""

    #: What the table calls it.
    name: str
    kind: str | None
    #: After any resampling, and before.
    fs: float
    recorded_fs: float
    unit: str


@dataclass(frozen=True, kw_only=True)
class Job:
    """What to do with every source, and what a worker cannot know by itself."""

    settings: TableSettings
    method: Measuring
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
    columns: dict[Part, list[str]] = field(default_factory=dict)
    samplings: set[Sampling] = field(default_factory=set)
    #: The name and the rate of each signal that was read.
    rates: set[tuple[str, float]] = field(default_factory=set)
    #: When the recording of each subject with rows began, if the file tells.
    starts: dict[str, datetime | None] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    #: What ``auto`` left out, and why.
    passed_over: list[str] = field(default_factory=list)
    #: The rows of the user's labels that it took.
    origins: list[Origin] = field(default_factory=list)
    #: The subjects of a table that has several.
    company: set[str] = field(default_factory=set)
    #: What a table of one subject calls it, if that is not the name that its rows get.
    alias: str | None = None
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


def require_same_columns(found: dict[Part, list[str]], earlier: dict[Part, list[str]]) -> None:
    """Refuse windows whose sets or series would not fit the table's columns."""
    if earlier and list(found) != list(earlier):
        here, before = (", ".join(f"{p.signal}:{p.name}" for p in own) for own in (found, earlier))
        raise ValueError(f"its signals give {here}, but those before gave {before}")
    for part, columns in earlier.items():
        if len(found[part]) != len(columns):
            raise ValueError(
                f"{part.name} gives {len(found[part])} columns here and {len(columns)} before: "
                "per_sample needs equally long windows"
            )


def _printable(name: str) -> str:
    return name if name.isascii() else os.fsencode(name).decode(errors="backslashreplace")


def _process(source: Source, recordings: Iterator[LabelledRecording], job: Job) -> SourceResult:
    result, unfit = SourceResult(_printable(source.path)), []
    for labelled in recordings:
        result.notes += [own for own in labelled.recording.notes if own not in result.notes]
        result.rates |= {(name, own.fs) for name, own in labelled.recording.signals.items()}
        result.origins += labelled.origins
        if labelled.has_company:
            result.company.add(labelled.subject)
        elif labelled.recording.subject != labelled.subject:
            result.alias = labelled.recording.subject
        before, notes = result.rows.count, list[str]()
        with naming_subject(labelled.subject, labelled.has_company) as whose:
            seconds = _add_rows(labelled, job, result, notes)
        result.notes += [whose + note for note in notes]
        if result.rows.count > before:
            result.starts[_printable(labelled.subject)] = labelled.recording.start_time
        elif labelled.spans != []:
            has_places = labelled.spans or job.settings.events
            where = "at its events or in its spans" if has_places else "in it"
            unfit.append(f"{whose}it lasts {seconds:g} s, and no whole window fits {where}")
    if unfit and not result.rows.count:
        raise ValueError(unfit[0])
    result.notes += [f"left out: {cause}" for cause in unfit]
    return result


def _add_rows(
    labelled: LabelledRecording, job: Job, result: SourceResult, notes: list[str]
) -> float:
    """Measure one recording, add what its cutting says to `notes`, and give its seconds."""
    methods, subject = _methods(labelled, job, result), _printable(labelled.subject)
    signals = [own.signal for own in methods.values()]
    for method in methods.values():
        result.notes += [note for note in method.notes if note not in result.notes]
    for block in blocks(labelled, signals, job.settings, notes, job.n_jobs):
        cells, columns = {}, {}
        for (name, method), cut in zip(methods.items(), block.cuts, strict=True):
            stop_if_asked()
            measured = method.measure(cut, job.n_jobs)
            cells[name] = measured.cells
            columns.update(measured.columns)
        require_same_columns(columns, result.columns)
        result.columns = columns
        result.rows.add(
            Rows(result.source, subject, block.start_s, block.end_s, block.labels, cells)
        )
    return max(own.duration for own in signals)


def _methods(labelled: LabelledRecording, job: Job, result: SourceResult) -> dict[str, Method]:
    """Give the way to measure each of the table's signals."""
    if job.settings.baseline:
        return {"": features_against_baseline(labelled, job.settings)}
    methods = {}
    for channel in channels_of(labelled, job.settings, result.passed_over):
        methods[channel.name] = job.method(labelled, channel, job.settings)
        if signal := channel.signal:
            fs = job.settings.rate_for(channel.name) or signal.fs
            result.samplings.add(
                Sampling(channel.name, signal.kind, fs, signal.fs, standard_spelling(signal.unit))
            )
    return methods
