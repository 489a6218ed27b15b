"""Gives files that differ in their signals the same columns, for ``auto``."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from .._features.quality import USABLE
from .rows import MISSING, Columns, FileReport, RowBuffer, Rows
from .selection import AUTO, ColumnGroup, Selection

#: The quality of a usable signal that lacks one of its sets in this recording.
INCOMPLETE = "incomplete"


def with_all_columns(reports: Iterable[FileReport], selection: Selection) -> Iterator[FileReport]:
    """Give every file the columns of all. The rows wait until the last file is read."""
    table, buffer, longest = _AllColumns(), RowBuffer(), 0.0
    waiting: list[tuple[FileReport, dict[str, str], int]] = []
    for report in reports:
        batch_count = 0
        for rows in report.rows:
            buffer.add(rows)
            batch_count += 1
            longest = max(longest, rows.end_s[0] - rows.start_s[0])
        waiting.append((replace(report, rows=RowBuffer()), table.add(report), batch_count))

    columns, batches, said, left_out = table.columns(), iter(buffer), set[str](), []
    for group, names in columns.items():
        request = selection.requests[group.request]
        if short := [name for name in names if request.leaves_out(name, longest)]:
            columns[group] = [name for name in names if name not in short]
            left_out.append(f"{', '.join(short)} of {group.title}, as the windows are too short")
    for report, names_in_file, batch_count in waiting:
        # What holds for one file of a study mostly holds for all, and is said once.
        general = [f"{AUTO} passes over {cause}" for cause in report.passed_over + left_out]
        general += [
            f"{name_in_file} goes into the columns of {name}"
            for name, name_in_file in names_in_file.items()
            if name_in_file.casefold() != name.casefold()
        ]
        notes = report.notes + [note for note in general if note not in said]
        said.update(notes)
        if not batch_count:
            yield replace(report, columns={}, samplings=set(), notes=notes)
            continue
        if lacking := [name for name in table.sets if name not in names_in_file]:
            notes.append(f"it gives no {', '.join(lacking)}, so those columns are NaN")
        table_names = {name_in_file: name for name, name_in_file in names_in_file.items()}
        its_rows = islice(batches, batch_count)
        widened = (_widened(rows, columns, report.columns, names_in_file) for rows in its_rows)
        samplings = {
            sampling._replace(name=table_names[sampling.name]) for sampling in report.samplings
        }
        yield replace(
            report, rows=RowBuffer(widened), columns=columns, samplings=samplings, notes=notes
        )


class _AllColumns:
    """The signals and the sets that any file has."""

    def __init__(self) -> None:
        #: By signal and set: the group, and the names of its columns.
        self.sets: dict[str, dict[str, tuple[ColumnGroup, list[str]]]] = {}
        #: For each kind, the name of a signal that was the only one of it in its file.
        self._name_of_kind: dict[str, str] = {}

    def columns(self) -> Columns:
        return dict(pair for sets in self.sets.values() for pair in sets.values())

    def add(self, report: FileReport) -> dict[str, str]:
        """Take in a file's sets, and give the file's name for each of the table's signals."""
        kinds = {sampling.name: sampling.kind for sampling in report.samplings}
        kind_counts = Counter(kinds.values())
        known = {name.casefold(): name for name in self.sets}
        names_in_file = {}
        for group, columns in report.columns.items():
            name, kind = group.signal, kinds.get(group.signal)
            if name not in self.sets:
                name = known.get(name.casefold(), name)
            if kind and kind_counts[kind] == 1:  # One device's GSR is another's EDA.
                usual_name = self._name_of_kind.setdefault(kind, name)
                if group.signal.casefold() not in known:
                    name = usual_name
            names_in_file[name] = group.signal
            sets = self.sets.setdefault(name, {})
            _, earlier = sets.setdefault(group.set_name, (group._replace(signal=name), columns))
            if len(earlier) != len(columns):
                raise ValueError(f"{report.source}: per_sample needs equally long windows")
        return names_in_file


def _widened(rows: Rows, columns: Columns, in_file: Columns, names_in_file: dict[str, str]) -> Rows:
    """Give a file's rows under the table's names, with NaN in the columns that it lacks."""
    groups_in_file = {(group.signal, group.set_name): group for group in in_file}
    widened = replace(rows, qualities={}, features={})
    for group, names in columns.items():
        name_in_file = names_in_file.get(group.signal, "")
        qualities = rows.qualities.get(name_in_file, [MISSING] * len(rows))
        widened.qualities.setdefault(group.signal, qualities)
        if measured := groups_in_file.get((name_in_file, group.set_name)):
            values = rows.features[measured][:, np.isin(in_file[measured], names)]
        else:
            values = np.full((len(rows), len(names)), np.nan)
            marked = [INCOMPLETE if quality in USABLE else quality for quality in qualities]
            widened.qualities[group.signal] = marked
        widened.features[group] = values
    return widened
