"""A checked request for a table, from finding its files to giving their rows in order."""

import os
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from datetime import datetime
from threading import RLock
from typing import TYPE_CHECKING, Any

from tqdm import tqdm

from .. import _core
from .._readers.find import find_sources, may_hold_subjects
from .._readers.labels import read_labels
from .._readers.pairing import Uptake, with_labels
from .._readers.source import LabelledRecording, Source
from .._readers.subjects import by_code, refuse_shared_codes
from .._util.parameters import jobs
from .._util.process import OWNS_PROCESS
from .._util.spelling import spelled
from .._util.types import AnyPath
from .channels import Channel
from .file_order import FileOrder, by_start
from .gathering import gathered
from .measuring import Method, features_of_signal
from .rates import RateGuard
from .record import KEY_TYPES, named_columns, record_of
from .rows import Rows, keys_of
from .scheduling import on_cluster, on_cores
from .selection import Part
from .settings import TableSettings
from .sources import Job, Measuring, Sampling, SourceResult, require_same_columns
from .spans import features_of_intervals

if TYPE_CHECKING:
    import pandas as pd


def features_of_channel(
    labelled: LabelledRecording, channel: Channel, settings: TableSettings
) -> Method:
    """Give the way to one signal's features."""
    if channel.signal is None:
        return features_of_intervals(labelled, channel, settings)
    return features_of_signal(channel, settings)


def _counted(
    results: Iterable[SourceResult], count: Callable[[], object]
) -> Iterator[SourceResult]:
    for result in results:
        yield result
        count()


class Extraction:
    """The files and the labels of a table. Its columns and its record are final once it has run."""

    def __init__(
        self,
        inputs: AnyPath | Iterable[AnyPath],
        labels: "AnyPath | pd.DataFrame | None",
        settings: TableSettings,
        found: tuple[list[Source], list[str]] | None = None,
    ) -> None:
        """Search the inputs, unless `found` has what `find_sources` gave for them."""
        given = [inputs] if isinstance(inputs, str | os.PathLike) else inputs
        self._inputs, self.settings = [os.fspath(path) for path in given], settings
        if not self._inputs:
            raise ValueError("there is no input")
        self._labels = os.fspath(labels) if isinstance(labels, str | os.PathLike) else None

        self.sources, self.notes = found or find_sources(
            self._inputs, settings.subject_from == "parent"
        )
        label_types = {name: kind for s in self.sources for name, kind in s.label_types().items()}
        table = None if labels is None else read_labels(labels, settings.reading)
        if settings.subject_from == "code":
            self.sources = by_code(self.sources)
        is_stated = bool(label_types or (table and any(name for name, _ in table.of_files)))
        #: The subjects that are only files' names, of which several can be one person.
        self._unsure: set[str] = set()
        if not (settings.subject_from or is_stated):
            self._ask_about_subjects()
        if table is not None:
            self.sources, unmatched = with_labels(self.sources, table)
            label_types, self.notes = table.types, self.notes + unmatched
        has_spans = all(source.labels or source.label_types() for source in self.sources)
        if settings.window is None and (settings.events or not has_spans):
            raise ValueError(f"the windows have no length: give {spelled('window')}, in seconds")

        self._fixed_types = KEY_TYPES | ({"event": str} if settings.events else {})
        self._label_names = list(label_types)
        #: The columns before the features, with their types.
        self.key_types = KEY_TYPES | label_types | self._fixed_types
        #: The name and the rate of each signal that has been read.
        self.rates: set[tuple[str, float]] = set()
        self._samplings: set[Sampling] = set()
        self._starts: dict[str, dict[str, datetime | None]] = {}
        sure = settings.selection.parts_of_one_signal.items()
        self._name_columns({part: own.columns() for part, own in sure if own})

    @property
    def feature_columns(self) -> list[str]:
        """The columns after the keys."""
        return [column for own in self._columns.values() for column in own]

    @property
    def label_columns(self) -> list[str]:
        """The columns between the usual keys and the features."""
        return [name for name in self.key_types if name not in KEY_TYPES]

    @property
    def order(self) -> FileOrder:
        """Each subject's files by their start times, as far as those are known."""
        return by_start(self._starts)

    def keys_of(self, parts: Sequence[Rows]) -> dict[str, Any]:
        """Give those rows' columns before the features."""
        return keys_of(parts, self.label_columns)

    def record(self) -> dict[str, Any]:
        """Give what is stored with the table."""
        record = record_of(
            self.settings, self._inputs, self._labels, self._columns, self.rates, self._samplings
        )
        return record | ({"order": order} if (order := self.order) else {})

    def run(
        self,
        n_jobs: int | None,
        scheduler: object = None,
        method: Measuring = features_of_channel,
    ) -> Generator[SourceResult, None, None]:
        """Give each source's result in order, with a progress bar on a terminal."""
        job = Job(settings=self.settings, method=method)
        if scheduler is None:
            cores = _core.thread_count(jobs(n_jobs))
            threads = min(cores, len(self.sources))
            results = on_cores(self.sources, replace(job, n_jobs=cores // threads), threads)
        else:
            results = on_cluster(self.sources, job, scheduler)
        if OWNS_PROCESS.get():
            # From Python 3.14, tqdm's lock starts a process that warns when the command is killed.
            tqdm.set_lock(RLock())
        bar = tqdm(
            total=len(self.sources), desc="Extracting", unit="file", leave=False, disable=None
        )
        first: dict[Part, list[str]] = {}
        guard, uptake, named = RateGuard(), Uptake(self.sources), list[str]()
        company, aliases = set[str](), dict[str | None, str]()
        with closing(results), bar:
            counted = _counted(results, bar.update)
            for result in gathered(counted) if self.settings.selection.is_auto else counted:
                if result.columns and not first:
                    self._name_columns(first := result.columns)
                try:
                    require_same_columns(result.columns or first, first)
                except ValueError as error:
                    result = SourceResult(result.source, error=str(error))
                guard.check(result)
                uptake.add(result.source, result.origins)
                if result.error:
                    uptake.excuse(result.source)
                company |= result.company
                aliases[result.alias] = result.source
                self.rates |= result.rates
                self._samplings |= result.samplings
                for subject, start in result.starts.items():
                    self._starts.setdefault(subject, {})[result.source] = start
                if self._unsure:
                    named += {rows.subject for rows in result.rows} & self._unsure
                yield result
        refuse_shared_codes(named)
        for name in sorted(company.intersection(aliases)):
            raise ValueError(
                f"{aliases[name]} holds only subject {name!r}, who is in another table too, but a "
                f"file of one subject goes by its own name: call it {name}"
            )
        if notes := uptake.notes():
            yield SourceResult(self._labels or "labels", notes=notes)

    def _ask_about_subjects(self) -> None:
        """Stop before any work, unless a column of subjects may yet settle it."""
        try:
            refuse_shared_codes(source.subject for source in self.sources)
        except ValueError:
            refuse_shared_codes(own.subject for own in self.sources if not may_hold_subjects(own))
            self._unsure = {source.subject for source in self.sources}

    def _name_columns(self, columns: dict[Part, list[str]]) -> None:
        self._columns = named_columns(columns)
        others = {*self._fixed_types, *self.feature_columns}
        if taken := [name for name in self._label_names if name in others]:
            raise ValueError(f"the label {taken[0]!r} has the name of another column: rename it")
