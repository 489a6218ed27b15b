"""A table's rows on their way from the windows to the file."""

import pickle
import tempfile
import weakref
from collections.abc import Iterable, Iterator, Sequence
from typing import IO, Any, NamedTuple

import numpy as np

from .._features.quality import joined
from .._util.types import Floats

#: The quality of a signal that does not cover a row, or that the recording lacks.
MISSING = "missing"

_MOST_HELD = 2 << 20  # Bytes.
_KEY_BYTES = 64


class Cells(NamedTuple):
    """What one signal gives to some rows."""

    qualities: list[str]
    values: Floats
    #: For a comparison: the windows of the first rows as they were measured, or NaN if flagged.
    samples: Floats | None = None


class Rows(NamedTuple):
    """Some windows of one subject."""

    source: str
    subject: str
    start_s: Floats
    end_s: Floats
    labels: list[dict[str, Any]]
    #: By the signal's name, in the order of the table's columns.
    signals: dict[str, Cells]

    @property
    def values(self) -> Floats:
        """Every signal's, side by side."""
        parts = [own.values for own in self.signals.values()]
        return parts[0] if len(parts) == 1 else np.concatenate(parts, axis=1)

    @property
    def qualities(self) -> list[str]:
        """Each row's. With several signals it names them, as in ``EDA_repaired+BVP_no_beats``."""
        each = [own.qualities for own in self.signals.values()]
        if len(each) == 1:
            return each[0]
        rows = list(zip(*each, strict=True))
        names = {row: joined(zip(self.signals, row, strict=True)) for row in set(rows)}
        return [names[row] for row in rows]


class Spool:
    """A source's rows, which count only once all are made. Many wait in a file without a name."""

    def __init__(self, parts: Iterable[Rows] = ()) -> None:
        self._held: list[Rows] = []
        self._file: IO[bytes] | None = None
        self._bytes = self._stored = self.count = 0
        for rows in parts:
            self.add(rows)

    def add(self, rows: Rows) -> None:
        """Take the next rows."""
        self._held.append(rows)
        self.count += len(rows.labels)
        for cells in rows.signals.values():
            self._bytes += cells.values.nbytes + _KEY_BYTES * len(rows.labels)
            self._bytes += 0 if cells.samples is None else cells.samples.nbytes
        if self._bytes > _MOST_HELD:
            if self._file is None:
                self._file = tempfile.TemporaryFile()  # noqa: SIM115
                weakref.finalize(self, self._file.close)
            pickle.dump(self._held, self._file, pickle.HIGHEST_PROTOCOL)
            self._held, self._bytes, self._stored = [], 0, self._stored + 1

    def __iter__(self) -> Iterator[Rows]:
        if self._file:
            self._file.seek(0)
            for _ in range(self._stored):
                yield from pickle.load(self._file)
        yield from self._held

    def __reduce__(self) -> tuple[Any, ...]:
        return Spool, (list(self),)


def keys_of(parts: Sequence[Rows], labels: Iterable[str]) -> dict[str, Any]:
    """Give the columns before the features."""
    sources, subjects, qualities = list[str](), list[str](), list[str]()
    for rows in parts:
        sources += [rows.source] * len(rows.labels)
        subjects += [rows.subject] * len(rows.labels)
        qualities += rows.qualities
    return {
        "source": sources,
        "subject": subjects,
        "start_s": np.concatenate([np.empty(0), *(rows.start_s for rows in parts)]),
        "end_s": np.concatenate([np.empty(0), *(rows.end_s for rows in parts)]),
        "quality": qualities,
        **{name: [row.get(name) for rows in parts for row in rows.labels] for name in labels},
    }
