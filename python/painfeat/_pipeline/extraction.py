"""A checked request for a table, from finding its files to giving their rows in order."""

import os
from collections.abc import Generator, Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from threading import RLock
from typing import TYPE_CHECKING, Any, NamedTuple

from tqdm import tqdm

from .. import _core
from .._engine.metadata import RATE_TOLERANCE
from .._features.sets import SETS
from .._readers.corrections import Corrections, Outcomes, read_corrections
from .._readers.find import find_sources, may_hold_subjects, passed_over_as_labels, refuse_copies
from .._readers.labels import read_labels
from .._readers.memory import Inputs, sources_in_memory
from .._readers.pairing import LabelUsage, with_corrections, with_labels
from .._readers.source import Source
from .._readers.subjects import refuse_ambiguous, with_subjects
from .._util.arg_names import AS_OPTIONS, arg_name
from .._util.parameters import jobs
from .._util.process import RUNS_AS_COMMAND
from .._util.types import AnyPath
from .._util.warnings import warn
from .auto_columns import with_all_columns
from .file_order import FileOrder, by_start
from .measurers import measurer_for
from .record import KEY_TYPES, named_columns, record_of, trial_types
from .rows import Columns, FileReport, Rows, Sampling, SignalRead
from .scheduling import on_cluster, on_cores
from .settings import TableSettings
from .worker import Job, MeasurerMaker, require_same_columns

if TYPE_CHECKING:
    import pandas as pd


class FoundFiles(NamedTuple):
    """The inputs as the user gave them, the recordings among them, and notes on the other files."""

    inputs: list[str]
    sources: list[Source]
    notes: list[str]


def find_files(inputs: Inputs, subject_from: str | None) -> FoundFiles:
    """Search files and folders for recordings, or take those that are in memory."""
    given: Any = [inputs] if isinstance(inputs, str | os.PathLike) else inputs
    # Iterating over a DataFrame would give its titles, which pass for paths.
    is_frame = hasattr(given, "columns")
    if isinstance(given, Iterable) and not isinstance(given, Mapping) and not is_frame:
        given = list(given)
        if given and all(isinstance(path, str | os.PathLike) for path in given):
            names = list(map(os.fspath, given))
            return FoundFiles(names, *find_sources(names, subject_from == "parent"))
    if subject_from not in (None, "name"):
        raise ValueError("subject_from is for paths: in memory, a dict's keys are the subjects")
    if not (sources := sources_in_memory(given)):
        raise ValueError("there is no input")
    return FoundFiles([], sources, [])


class Extraction:
    """The files and the labels of a table. Its columns and its record are final once it has run."""

    def __init__(
        self,
        files: FoundFiles,
        labels: "AnyPath | pd.DataFrame | None",
        settings: TableSettings,
        corrections: "Corrections | None" = None,
    ) -> None:
        self._inputs, self.sources, self.notes = files
        self.settings = settings
        self._labels = os.fspath(labels) if isinstance(labels, str | os.PathLike) else None
        self._check_stated_columns(labels is not None)
        data_sets = (source.data_set for source in self.sources if source.data_set)
        label_types = {name: kind for each in data_sets for name, kind in each.label_types.items()}
        paths = [source.path for source in self.sources]
        table = None if labels is None else read_labels(labels, settings.reading, paths)
        if self._labels:
            note = passed_over_as_labels(Path(self._labels))
            self.notes = [other for other in self.notes if other != note]
        if not (table and table.of_files):
            refuse_copies(self.sources, set(self._inputs))
        self.sources = with_subjects(self.sources, settings.subject_from, settings.reading)
        is_stated = bool(label_types or (table and any(name for name, _ in table.of_files)))
        #: Whether only reading the tables can tell if their paths name their subjects.
        self._is_unsure = False
        if not (settings.subject_from or is_stated):
            self._refuse_ambiguous_subjects()
        self._corrections = None
        if corrections is not None:
            self._corrections = read_corrections(corrections)
            self.sources = with_corrections(self.sources, self._corrections, settings.reading)
        #: Of a run with corrections: their table's path, and how many were applied.
        self.corrections: dict[str, Any] | None = None
        if table is not None:
            self.sources, unmatched = with_labels(self.sources, table, settings.reading)
            label_types, self.notes = table.types, self.notes + unmatched
        has_spans = all(source.labels or source.data_set for source in self.sources)
        if settings.window is None and (settings.events or not has_spans):
            raise ValueError(f"the windows have no length: give {arg_name('window')}, in seconds")

        self._fixed_types = KEY_TYPES | ({"event": str} if settings.events else {})
        if settings.events or (settings.window is None and table and table.start_at_events):
            self._fixed_types |= trial_types(label_types)
        self._label_names = list(label_types)
        #: The columns before the features, with their types.
        self.key_types = KEY_TYPES | label_types | self._fixed_types
        self.signals_read: set[SignalRead] = set()
        self._samplings: set[Sampling] = set()
        #: For each subject with rows so far, when each of their files began.
        self.starts: dict[str, dict[str, datetime | None]] = {}
        #: The rate at which each signal was first measured, and in which file.
        self._first_rates: dict[str, tuple[float, str]] = {}
        known = settings.selection.groups_of_one_signal.items()
        self._name_columns({group: chosen.columns() for group, chosen in known if chosen})

    @property
    def feature_columns(self) -> list[str]:
        """The columns after the keys."""
        return [name for names in self._columns.values() for name in names]

    @property
    def label_columns(self) -> list[str]:
        """The columns between the usual keys and the features."""
        return [name for name in self.key_types if name not in KEY_TYPES]

    @property
    def order(self) -> FileOrder:
        """Each subject's files by their start times, as far as those are known."""
        return by_start(self.starts)

    def record(self) -> dict[str, Any]:
        """Give what is stored with the table."""
        record = record_of(
            self.settings,
            self._inputs,
            self._labels,
            self._columns,
            self.signals_read,
            self._samplings,
        )
        optional = {"order": self.order, "corrections": self.corrections}
        return record | {name: value for name, value in optional.items() if value}

    def run(
        self,
        n_jobs: int | None,
        scheduler: object = None,
        measurer_for: MeasurerMaker = measurer_for,
    ) -> Generator[FileReport, None, None]:
        """Give each file's report in order, with a progress bar on a terminal."""
        job = Job(settings=self.settings, measurer_for=measurer_for)
        if scheduler is None:
            cores = _core.thread_count(jobs(n_jobs))
            threads = min(cores, len(self.sources))
            reports = on_cores(self.sources, replace(job, n_jobs=cores // threads), threads)
        else:
            reports = on_cluster(self.sources, job, scheduler)
        if RUNS_AS_COMMAND.get():
            # From Python 3.14, tqdm's lock starts a process that warns when the command is killed.
            tqdm.set_lock(RLock())
        bar = tqdm(reports, "Extracting", len(self.sources), False, unit="file", disable=None)
        with closing(reports), bar:
            chosen = self.settings.selection
            yield from self._checked(with_all_columns(bar, chosen) if chosen.is_auto else bar)

    def rows_of(self, reports: Generator[FileReport], errors: str = "raise") -> list[Rows]:
        """Gather a run's rows, and warn of its notes. A bad file is an error, or a warning."""
        notes, batches, failures = list(self.notes), list[Rows](), dict[str, str]()
        with closing(reports):
            for report in reports:
                prefix = f"{report.source}: " if report.source else ""
                if report.error and errors == "raise":
                    raise ValueError(prefix + report.error)
                notes += [prefix + note for note in report.notes]
                if report.error:
                    failures.setdefault(report.source, report.error)
                batches += report.rows
        for note in notes + by_cause(failures):
            warn(UserWarning(note))
        return batches

    def _checked(self, reports: Iterable[FileReport]) -> Iterator[FileReport]:
        """Pass the reports on, and refuse what is wrong only between files."""
        first_columns: Columns = {}
        label_usage = LabelUsage(self.sources)
        outcomes: Outcomes = {}
        in_shared_files, files_by_stated_subject = set[str](), dict[str | None, str]()
        for report in reports:
            if report.columns and not first_columns:
                first_columns = report.columns
                self._name_columns(first_columns)
            try:
                require_same_columns(report.columns or first_columns, first_columns)
            except ValueError as error:
                report = FileReport(report.source, error=str(error))
            self._require_same_rates(report)
            label_usage.add(report.source, report.origins)
            if report.error:
                label_usage.excuse(report.source)
            outcomes |= report.corrections
            in_shared_files |= report.subjects_sharing_file
            files_by_stated_subject[report.stated_subject] = report.source
            self.signals_read |= report.signals_read
            self._samplings |= report.samplings
            for subject, start in report.starts.items():
                self.starts.setdefault(subject, {})[report.source] = start
            yield report
        if self._is_unsure:
            refuse_ambiguous(
                each for each in self.sources if each.path in self.starts.get(each.subject, ())
            )
        if in_two_files := in_shared_files.intersection(files_by_stated_subject):
            name = min(in_two_files)
            raise ValueError(
                f"{files_by_stated_subject[name]} holds only subject {name!r}, who is in another "
                f"table too, but a file of one subject goes by its own name: call it {name}"
            )
        if notes := label_usage.notes():
            yield FileReport(self._labels or "labels", notes=notes)
        if self._corrections:
            self.corrections = self._corrections.record(outcomes)
            if notes := self._corrections.notes(outcomes):
                yield FileReport(self._corrections.path or "corrections", notes=notes)

    def _require_same_rates(self, report: FileReport) -> None:
        """Refuse a file whose rate would change what a set's columns mean."""
        for sampling in sorted(report.samplings, key=str) if report.columns else ():
            name, fs = sampling.name, sampling.fs
            first_fs, first_file = self._first_rates.setdefault(name, (fs, report.source))
            if abs(fs / first_fs - 1) <= RATE_TOLERANCE:
                continue
            for group, columns in report.columns.items():
                if columns and group.signal == name and SETS[group.set_name].depends_on_rate:
                    raise ValueError(
                        f"{first_file} has {name or 'its signal'} at {first_fs:g} Hz and "
                        f"{report.source} at {fs:g} Hz, but the values of {group.set_name} depend "
                        f"on the rate: give {_resampling_option(name, min(first_fs, fs))}"
                    )

    def _refuse_ambiguous_subjects(self) -> None:
        """Stop before any work, unless a column of subjects may yet settle it."""
        try:
            refuse_ambiguous(self.sources)
        except ValueError:
            options = self.settings.reading
            refuse_ambiguous(
                source for source in self.sources if not may_hold_subjects(source, options)
            )
            self._is_unsure = True

    def _check_stated_columns(self, has_labels: bool) -> None:
        """Do for the user's titles what the search of the folders has done for the usual ones."""
        options = self.settings.reading
        names = {role: name for name, role in options.columns or ()}
        if self._labels and names.keys() & {"start", "end", "duration"}:
            labels = os.path.realpath(self._labels)
            others = [source for source in self.sources if os.path.realpath(source.path) != labels]
            self.sources = others or self.sources
        is_sought = "subject" in names and not has_labels
        if is_sought and not any(may_hold_subjects(source, options) for source in self.sources):
            self.notes = [*self.notes, f"no table starts with a column {names['subject']!r}"]

    def _name_columns(self, columns: Columns) -> None:
        self._columns = named_columns(columns, self.settings.selection.is_auto)
        others = {*self._fixed_types, *self.feature_columns}
        if taken := [name for name in self._label_names if name in others]:
            raise ValueError(f"the label {taken[0]!r} has the name of another column: rename it")


def by_cause(failures: Mapping[str, str]) -> list[str]:
    """Give a line for each cause for which some files failed, with all of those files."""
    sources: dict[str, list[str]] = {}
    for source, cause in failures.items():
        sources.setdefault(cause, []).append(source)
    return [f"{', '.join(alike)}: {cause}" for cause, alike in sources.items()]


def _resampling_option(signal: str, fs: float) -> str:
    if AS_OPTIONS.get():
        return _core.with_value("resample", f"{signal}={fs:g}" if signal else f"{fs:g}")
    return f"resample={{{signal!r}: {fs:g}}}" if signal else f"resample={fs:g}"
