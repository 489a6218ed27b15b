"""The one result on the way from the processor to the stored table, and what a file adds to it."""

import pickle
import tempfile
import weakref
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import IO, Any, NamedTuple

import numpy as np

from .._core import joined_quality
from .._readers.corrections import Outcomes
from .._readers.label_times import Origin
from .._util.types import Floats
from .selection import ColumnGroup

#: The quality of a signal that does not cover a row, or that the recording lacks.
MISSING = "missing"

#: The names that each set gives its columns.
Columns = dict[ColumnGroup, list[str]]

_MOST_BYTES_IN_MEMORY = 2 << 20
_BYTES_OF_A_ROWS_KEYS = 64


@dataclass
class Rows:
    """Some windows of one subject. Each signal's measurer adds its qualities and features."""

    source: str
    subject: str
    start_s: Floats
    end_s: Floats
    labels: list[dict[str, Any]]
    #: By the signal's name.
    qualities: dict[str, list[str]] = field(default_factory=dict)
    #: In the order of the table's columns.
    features: dict[ColumnGroup, Floats] = field(default_factory=dict)
    #: For a comparison: the first rows' windows as they were measured, or NaN if flagged.
    samples: dict[str, Floats] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def values(self) -> Floats:
        """All features, side by side."""
        groups = list(self.features.values())
        return groups[0] if len(groups) == 1 else np.concatenate(groups, axis=1)

    @property
    def quality(self) -> list[str]:
        """Each row's. With several signals it names them, as in ``EDA_repaired+BVP_no_beats``."""
        if len(self.qualities) == 1:
            return next(iter(self.qualities.values()))
        by_row = list(zip(*self.qualities.values(), strict=True))
        words = {row: joined_quality([*self.qualities], row) for row in set(by_row)}
        return [words[row] for row in by_row]


class RowBuffer:
    """Holds a file's rows until all are made. If there are many, they wait in a temporary file."""

    def __init__(self, batches: Iterable[Rows] = ()) -> None:
        self._in_memory: list[Rows] = []
        self._file: IO[bytes] | None = None
        self._bytes = self._pickles = self.row_count = 0
        for rows in batches:
            self.add(rows)

    def add(self, rows: Rows) -> None:
        """Take the next rows."""
        self._in_memory.append(rows)
        self.row_count += len(rows)
        arrays = [*rows.features.values(), *rows.samples.values()]
        self._bytes += sum(array.nbytes for array in arrays) + _BYTES_OF_A_ROWS_KEYS * len(rows)
        if self._bytes > _MOST_BYTES_IN_MEMORY:
            if self._file is None:
                self._file = tempfile.TemporaryFile()  # noqa: SIM115
                weakref.finalize(self, self._file.close)
            pickle.dump(self._in_memory, self._file, pickle.HIGHEST_PROTOCOL)
            self._pickles += 1
            self._in_memory, self._bytes = [], 0

    def __iter__(self) -> Iterator[Rows]:
        if self._file:
            self._file.seek(0)
            for _ in range(self._pickles):
                yield from pickle.load(self._file)
        yield from self._in_memory

    def __reduce__(self) -> tuple[Any, ...]:
        return RowBuffer, (list(self),)


class SignalRead(NamedTuple):
    """A signal as its file has it."""

    name: str
    fs: float
    unit: str


class Sampling(NamedTuple):
    """How a signal that was measured is sampled."""

    #: What the table calls it.
    name: str
    kind: str | None
    #: After any resampling, and before.
    fs: float
    recorded_fs: float
    unit: str


@dataclass
class FileReport:
    """A file's rows, and all else that was learned from it."""

    source: str
    rows: RowBuffer = field(default_factory=RowBuffer)
    columns: Columns = field(default_factory=dict)
    samplings: set[Sampling] = field(default_factory=set)
    signals_read: set[SignalRead] = field(default_factory=set)
    #: When the recording of each subject with rows began, if the file tells.
    starts: dict[str, datetime | None] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    #: The number of rows whose pulse had no acceleration to be held against.
    without_acceleration: int = 0
    #: What ``auto`` left out, and why.
    passed_over: list[str] = field(default_factory=list)
    #: The rows of the user's labels that it took.
    origins: list[Origin] = field(default_factory=list)
    #: What became of its corrections.
    corrections: Outcomes = field(default_factory=dict)
    #: Its subjects, if it has several.
    subjects_sharing_file: set[str] = field(default_factory=set)
    #: What a file of one subject calls them, if that is not the name that its rows get.
    stated_subject: str | None = None
    #: Why it gave nothing.
    error: str | None = None


def keys_of(batches: Sequence[Rows], labels: Iterable[str]) -> dict[str, Any]:
    """Give the columns before the features."""
    sources, subjects, qualities = list[str](), list[str](), list[str]()
    for rows in batches:
        sources += [rows.source] * len(rows)
        subjects += [rows.subject] * len(rows)
        qualities += rows.quality
    return {
        "source": sources,
        "subject": subjects,
        "start_s": np.concatenate([np.empty(0), *(rows.start_s for rows in batches)]),
        "end_s": np.concatenate([np.empty(0), *(rows.end_s for rows in batches)]),
        "quality": qualities,
        **{name: [row.get(name) for rows in batches for row in rows.labels] for name in labels},
    }


def values_of(batches: Sequence[Rows], width: int) -> Floats:
    """Give the features of all the rows."""
    return np.concatenate([np.empty((0, width)), *(rows.values for rows in batches)])
