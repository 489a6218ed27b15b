"""Gives each source the labels and the corrections that are meant for it."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import cache
from itertools import pairwise
from pathlib import Path

from .._core import (
    column_option,
    listed,
    loose_name,
    match_by_part,
    refuse_two_spellings,
    telling_words,
)
from .._util.arg_names import arg_name
from .corrections import CorrectionRow, CorrectionTable
from .find import absolute, may_hold_subjects
from .formats import bids
from .label_times import Origin, StatedSpan, When
from .labels import EVERYONE, Labels
from .options import ReadOptions
from .read import naming, stem_of
from .source import Source


def with_labels(
    sources: list[Source], labels: Labels, options: ReadOptions
) -> tuple[list[Source], list[str]]:
    """Give the sources that the table has spans for, and notes on what found no partner."""
    for source in sources:
        if source.data_set:
            raise ValueError(f"{source.path} belongs to a data set that has its own labels")
    stems = [stem_of(source.path) for source in sources]
    if EVERYONE in labels.spans:
        _refuse_column_of_subjects(sources, stems, labels)
    rows_by_path, absent = _rows_by_path(sources, labels)
    by_subject = labels.match({source.subject for source in sources})
    # Where the subject is a folder or a code, the column of subjects can name the files.
    by_stem = labels.match(set(stems))
    if not (by_subject or by_stem or labels.of_files):
        single = [source.subject for source in sources if not may_hold_subjects(source, options)]
        by_subject = dict(match_by_part(single, labels.spans))
    labelled: list[Source] = []
    notes = list(labels.notes)
    # For each name in the labels, the places in `labelled` of the sources that have it.
    places: defaultdict[str, list[int]] = defaultdict(list)
    are_all_subjects_known = True
    is_any_renamed = False
    for source, stem in zip(sources, stems, strict=True):
        name = by_subject.get(source.subject, by_stem.get(stem))
        file_rows = rows_by_path[source.path]
        if (len(file_rows) > 1 or name is None) and may_hold_subjects(source, options):
            # Only reading the table will tell who is in it, so it gets everyone's rows.
            spans = labels.spans | {
                subject: labels.spans.get(subject, []) + rows for subject, rows in file_rows.items()
            }
            if spans:
                are_dated = all(row.is_dated for rows in spans.values() for row in rows)
                offered = Labels(labels.types, spans, are_shared=are_dated and len(sources) > 1)
                labelled.append(replace(source, labels=offered))
                are_all_subjects_known = False
                continue
        if len(file_rows) > 1:
            raise ValueError(f"the labels give {source.path} to the subjects {list(file_rows)}")
        subject, rows = next(iter(file_rows.items()), (EVERYONE, []))
        # A row that names both the file and its subject overrides the file's name.
        if subject and loose_name(subject) != loose_name(source.subject):
            source = replace(source, subject=subject)
            name = labels.match([subject]).get(subject)
            is_any_renamed = True
        if name is not None:
            places[name].append(len(labelled))
            rows = labels.spans[name] + rows
        if rows:
            labelled.append(_with_rows(source, rows, labels))
        else:
            nor = ", and do not name the file" if labels.of_files else ""
            notes.append(
                f"{source.path}: left out, as the labels have no subject {source.subject!r}{nor}"
            )
    if not labelled:
        what, names = ("subjects", list(labels.spans)) if labels.spans else ("files", absent)
        raise ValueError(
            f"the labels' {what}, such as {names[0]!r}, match none of the recordings' names, such "
            f"as {sources[0].subject!r}: use the same IDs in both, or take them from another part "
            f"of the paths with {arg_name('subject_from')}"
        )
    if is_any_renamed:
        refuse_two_spellings(sorted({source.subject for source in labelled}))
    for name, its_places in places.items():
        if name and len(its_places) > 1:
            _share(labelled, its_places, name, labels.spans[name])
    if are_all_subjects_known:
        absent += [name for name in labels.spans if name and name not in places]
    return labelled, notes + _note_on_absent(absent)


def _refuse_column_of_subjects(sources: list[Source], stems: list[str], labels: Labels) -> None:
    """Keep rows from going to everyone if a column, under whatever title, says whose they are."""
    rows = labels.spans[EVERYONE]
    names = set(map(loose_name, [*stems, *(source.subject for source in sources)]))
    parts = set(telling_words(source.subject for source in sources))
    numbers = {number for name in parts for number in re.findall(r"\d+", name)}
    # Trials and ratings are numbered too, but one protocol's time does not start again.
    starts = [row.start for row in rows]
    seconds = [start for start in starts if isinstance(start, float)]
    restarts = len(set(starts)) < len(starts) or any(a > b for a, b in pairwise(seconds))
    for title, kind in labels.types.items():
        cells = {row.labels[title] for row in rows} - {None}
        values = {loose_name(str(cell).removesuffix(".0")) for cell in cells}
        # A scale that starts at 0 counts no people.
        is_scale = "0" in values and not values <= numbers
        matches = values & (names | parts | numbers if restarts else names)
        has_most = matches and 2 * len(matches) >= min(len(values), len(sources))
        has_each = len(values) > 1 and values == numbers and "trial" not in title.lower()
        if has_each or (has_most and not is_scale and (kind is str or restarts)):
            raise ValueError(
                f"the labels have no column subject, but {title!r} matches the recordings' names: "
                f"if it names the subjects, give {column_option(title, 'subject')}; if not, repeat "
                "the rows for each subject in a column subject"
            )


def _note_on_absent(names: Collection[str]) -> list[str]:
    return [f"no recording was given for the labels of {', '.join(names)}"] if names else []


class LabelUsage:
    """Follows which recordings take each row of the labels, as only reading them can tell."""

    def __init__(self, sources: Iterable[Source]) -> None:
        self._rows_by_path = {
            source.path: [row for rows in source.labels.spans.values() for row in rows]
            for source in sources
            if source.labels
        }
        self._rows = {row.origin: row for rows in self._rows_by_path.values() for row in rows}
        self._unused = set(self._rows)
        self._first_paths: dict[Origin, str] = {}

    def add(self, path: str, origins: Iterable[Origin]) -> None:
        """Note the rows that a file used. A row without a date or an event is for one file."""
        for origin in origins:
            self._unused.discard(origin)
            row = self._rows[origin]
            first = self._first_paths.setdefault(origin, path)
            if first != path and origin.subject and not (row.is_dated or row.is_at_each_event):
                raise _could_mean_either(first, path, origin.subject)

    def excuse(self, path: str) -> None:
        """Forget the rows that a file which failed might have used."""
        self._unused -= {row.origin for row in self._rows_by_path.get(path, [])}

    def notes(self) -> list[str]:
        """Name the rows that no recording used."""
        recorded = {EVERYONE, *(origin.subject for origin in self._first_paths)}
        unused = sorted(self._unused)
        absent = dict.fromkeys(row.subject for row in unused if row.subject not in recorded)
        notes = _note_on_absent(absent)
        if lines := [row.line for row in unused if row.subject in recorded]:
            notes.append(
                f"{len(lines)} label(s) lie in none of their subject's files, and give no row: "
                f"see the lines {listed(lines)}"
            )
        return notes


def _could_mean_either(first: str, second: str, subject: str) -> ValueError:
    return ValueError(
        f"{first} and {second} are both subject {subject!r}, so the labels' times could mean "
        "either: name each row's recording in a column file, give the times with their "
        f"dates, or check {arg_name('subject_from')}"
    )


def _with_rows(source: Source, rows: list[StatedSpan], labels: Labels) -> Source:
    if labels.are_onsets and bids.is_recording(Path(source.path)):
        with naming(source.path):
            first_sample = bids.start_of(Path(source.path))

        def moved(when: When) -> When:
            return when - first_sample if isinstance(when, float) else when

        rows = [row._replace(start=moved(row.start), end=moved(row.end)) for row in rows]
    return replace(source, labels=Labels(labels.types, {EVERYONE: rows}))


def _share(sources: list[Source], places: list[int], name: str, rows: list[StatedSpan]) -> None:
    """Let a subject's files share its rows, if those tell by themselves where they lie."""
    if all(row.is_at_each_event for row in rows):
        return
    if not all(row.is_dated for row in rows):
        first, second = (sources[place].path for place in places[:2])
        raise _could_mean_either(first, second, name)
    for place in places:
        if labels := sources[place].labels:
            sources[place] = replace(sources[place], labels=labels._replace(are_shared=True))


def _rows_by_path(
    sources: list[Source], labels: Labels
) -> tuple[defaultdict[str, dict[str, list[StatedSpan]]], list[str]]:
    """Give the rows that name each path, by their subject, and the names that fit no source."""
    rows_by_path: defaultdict[str, dict[str, list[StatedSpan]]] = defaultdict(dict)
    if not labels.of_files:
        return rows_by_path, []
    finder, absent = _FileFinder(sources, "labels"), []
    for (subject, file), rows in labels.of_files.items():
        if source := finder.find(file, subject):
            rows_by_path[source.path].setdefault(subject, []).extend(rows)
        else:
            absent.append(file)
    return rows_by_path, absent


def with_corrections(
    sources: list[Source], table: CorrectionTable, options: ReadOptions
) -> list[Source]:
    """Give each source its rows. The table's `notes` name those that find none."""
    find = cache(_FileFinder(sources, "corrections").find)
    rows_by_path = defaultdict(list)
    for row in table.rows:
        source = find(row.file, row.subject) if row.file else _only_source(sources, row, options)
        if source:
            rows_by_path[source.path].append(row)
    return [replace(source, corrections=tuple(rows_by_path[source.path])) for source in sources]


def _only_source(sources: list[Source], row: CorrectionRow, options: ReadOptions) -> Source | None:
    """Find the recording of a correction that names no file."""
    if row.subject:
        theirs = [source for source in sources if _belongs_to(source, row.subject)]
        if not theirs:
            named = dict(match_by_part([source.subject for source in sources], [row.subject]))
            theirs = [source for source in sources if source.subject in named]
        sources = theirs or [source for source in sources if may_hold_subjects(source, options)]
    if len(sources) > 1:
        raise ValueError(
            f"line {row.line} of the corrections could be for {sources[0].path} or "
            f"{sources[1].path}: name its recording in a column file"
        )
    return sources[0] if sources else None


class _FileFinder:
    """Finds the source that a cell of a `table`'s column of files means."""

    def __init__(self, sources: list[Source], table: str) -> None:
        self._table = table
        self._by_part = defaultdict(list)
        for source in sources:
            for part in {*_parts(str(absolute(source.path))), stem_of(source.path).casefold()}:
                self._by_part[part].append(source)

    def find(self, file: str, subject: str) -> Source | None:
        parts = _parts(file)
        candidates = self._by_part[parts[-1]] if parts else []
        named = [source for source in candidates if _lies_at(source, parts)]
        if len(named) > 1 and subject:
            named = [source for source in named if _belongs_to(source, subject)] or named
        named = [source for source in named if source.path == file] or named
        named = [source for source in named if _ends_with(source, file)] or named
        if len(named) > 1:
            raise ValueError(
                f"the {self._table}' file {file!r} could be {named[0].path} or {named[1].path}: "
                "write it with its folder"
            )
        return named[0] if named else None


def _parts(path: str) -> list[str]:
    return [part for part in path.casefold().replace("\\", "/").split("/") if part.strip(".")]


def _ends_with(source: Source, file: str) -> bool:
    ending = Path(file.replace("\\", "/")).parts
    return absolute(source.path).parts[-len(ending) :] == ending


def _belongs_to(source: Source, subject: str) -> bool:
    names = [source.subject, *Path(source.path).parent.parts]
    return loose_name(subject) in map(loose_name, names)


def _lies_at(source: Source, wanted: list[str]) -> bool:
    """Tell whether these names follow each other in its path. The file's needs no ending."""
    parts = _parts(str(absolute(source.path)))
    without_ending = [*parts[:-1], stem_of(source.path).casefold()]
    return without_ending[-len(wanted) :] == wanted or any(
        parts[first : first + len(wanted)] == wanted for first in range(len(parts))
    )
