"""Turns one source into rows. This is what a thread or a cluster's worker runs."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event
from typing import Any

from .. import _core
from .._engine.views import STOP, stop_if_asked
from .._features.quality import chunks
from .._readers.read import cause_of
from .._readers.source import LabelledRecording, Source
from .._util.spelling import AS_OPTIONS
from .._util.types import Floats
from .cutting import cuts
from .measuring import Method
from .settings import TableSettings

# Overlapping windows can be copied, so each thread takes only this many samples at once.
_CHUNK = 1 << 20


@dataclass(frozen=True, kw_only=True)
class Job:
    """What to do with every source, and what a worker cannot know by itself."""

    settings: TableSettings
    method: Callable[[LabelledRecording, TableSettings], Method]
    label_columns: tuple[str, ...]
    n_jobs: int = 1
    #: What relative paths start from.
    folder: Path = field(default_factory=Path.cwd)
    as_options: bool = field(default_factory=AS_OPTIONS.get)
    version: str = _core.VERSION


@dataclass
class SourceResult:
    """What a source gave."""

    source: str
    #: For each window, the values of the columns before the features.
    keys: list[tuple[Any, ...]] = field(default_factory=list)
    #: Blocks of features, with as many rows in all.
    blocks: list[Floats] = field(default_factory=list)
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
    STOP.set(stop)
    AS_OPTIONS.set(job.as_options)
    results = []
    for source in sources:
        try:
            stop_if_asked()
            results.append(_process(source, job))
        except Exception as error:
            results.append(SourceResult(source.path, error=cause_of(error)))
    return results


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


def _process(source: Source, job: Job) -> SourceResult:
    result, settings = SourceResult(_printable(source.path)), job.settings
    for labelled in source.recordings(job.folder / source.path, settings.reading):
        result.notes += labelled.recording.notes
        result.rates |= {(name, own.fs) for name, own in labelled.recording.signals.items()}
        signal, measure, notes = job.method(labelled, settings)
        subject = _printable(labelled.subject)
        result.notes += [note for note in notes if note not in result.notes]
        for cut in cuts(labelled, signal, settings, result.notes):
            for chunk in chunks(cut.windows, max(_CHUNK, cut.windows.length) * job.n_jobs):
                stop_if_asked()
                part, labels, _ = own_cut = cut.part(chunk)
                qualities, block, columns = measure(own_cut, job.n_jobs)
                require_same_columns(columns, result.columns)
                result.columns = columns
                result.blocks.append(block)
                rows = zip(
                    part.start_s.tolist(),
                    part.end_s.tolist(),
                    qualities,
                    labels,
                    strict=True,
                )
                result.keys += [
                    (result.source, subject, start, end, quality, *map(own.get, job.label_columns))
                    for start, end, quality, own in rows
                ]
        if not result.keys:
            where = (
                "at its events or in its spans" if labelled.spans or settings.events else "in it"
            )
            raise ValueError(f"it lasts {signal.duration:g} s, and no whole window fits {where}")
    return result
