"""Gives files that differ in their signals the same columns, for ``auto``."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from .._features.quality import USABLE
from .rows import MISSING, Cells, Rows, Spool
from .selection import AUTO, Part
from .sources import SourceResult

#: The quality of a usable signal that lacks one of its sets in this recording.
INCOMPLETE = "incomplete"


def gathered(results: Iterable[SourceResult]) -> Iterator[SourceResult]:
    """Give every result the columns of all. The rows wait until the last file is read."""
    signals, spool = _Signals(), Spool()
    waiting: list[tuple[SourceResult, dict[str, str], int]] = []
    for result in results:
        count = 0
        for rows in result.rows:
            spool.add(rows)
            count += 1
        waiting.append((replace(result, rows=Spool()), signals.add(result), count))

    columns = {part: names for own in signals.sets.values() for part, names in own.values()}
    held, said = iter(spool), set[str]()
    for result, names, count in waiting:
        notes = result.notes + [f"{AUTO} passes over {own}" for own in result.passed_over]
        notes += [
            f"{own} goes into the columns of {name}"
            for name, own in names.items()
            if own.casefold() != name.casefold()
        ]
        # What holds for one file of a study mostly holds for all, and is said once.
        notes = [note for note in notes if note in result.notes or note not in said]
        said.update(notes)
        if count and (lacking := [name for name in signals.sets if name not in names]):
            notes.append(f"it gives no {', '.join(lacking)}, so those columns are NaN")
        renamed = {own: name for name, own in names.items()}
        yield replace(
            result,
            rows=Spool(signals.widened(rows, names, result) for rows in islice(held, count)),
            columns=columns if count else {},
            samplings={own._replace(name=renamed[own.name]) for own in result.samplings if count},
            notes=notes,
        )


class _Signals:
    """The signals and the sets that any file has."""

    def __init__(self) -> None:
        #: By signal and set: the part, and its columns.
        self.sets: dict[str, dict[str, tuple[Part, list[str]]]] = {}
        #: For each kind, the name of a signal that was the only one of it in its file.
        self._only: dict[str | None, str] = {}

    def add(self, result: SourceResult) -> dict[str, str]:
        """Take in a file's sets, and give its own name for each of the table's signals."""
        kinds = {own.name: own.kind for own in result.samplings}
        counts, known = Counter(kinds.values()), {name.casefold(): name for name in self.sets}
        names = {}
        for part, columns in result.columns.items():
            name, kind = known.get(part.signal.casefold(), part.signal), kinds.get(part.signal)
            name = part.signal if part.signal in self.sets else name
            if kind and counts[kind] == 1:  # One device's GSR is another's EDA.
                only = self._only.setdefault(kind, name)
                name = name if part.signal.casefold() in known else only
            names[name] = part.signal
            sets = self.sets.setdefault(name, {})
            _, earlier = sets.setdefault(part.name, (part._replace(signal=name), columns))
            if len(earlier) != len(columns):
                raise ValueError(f"{result.source}: per_sample needs equally long windows")
        return names

    def widened(self, rows: Rows, names: dict[str, str], result: SourceResult) -> Rows:
        """Give a file's rows with NaN in the columns that it lacks."""
        ends = np.cumsum([len(own) for own in result.columns.values()])
        keys = ((part.signal, part.name) for part in result.columns)
        given = dict(zip(keys, np.split(rows.values, ends[:-1], axis=1), strict=True))
        count, cells = len(rows.labels), {}
        for name, sets in self.sets.items():
            own = names.get(name, "")
            qualities = rows.signals[own].qualities if own else [MISSING] * count
            if any((own, set_name) not in given for set_name in sets):
                qualities = [INCOMPLETE if each in USABLE else each for each in qualities]
            parts = [
                given.get((own, part.name), np.full((count, len(columns)), np.nan))
                for part, columns in sets.values()
            ]
            cells[name] = Cells(qualities, np.concatenate(parts, axis=1))
        return rows._replace(signals=cells)
