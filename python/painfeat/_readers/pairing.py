"""Gives each source the labels that are meant for it."""

import os
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from .._signal.names import listed
from .._util.spelling import spelled
from .find import may_hold_subjects
from .formats import bids
from .label_times import Origin, StatedSpan
from .labels import EVERYONE, Labels, refuse_two_spellings
from .read import naming, stem_of
from .source import Source


def with_labels(sources: list[Source], labels: Labels) -> tuple[list[Source], list[str]]:
    """Give the sources that the table has spans for, and notes on what found no partner."""
    if own := next((source for source in sources if source.label_types()), None):
        raise ValueError(f"{own.path} belongs to a data set that has its own labels")
    of_files, absent = _of_files(sources, labels)
    names = labels.match({source.subject for source in sources})
    # Where the subject is a folder or a code, the column of subjects can name the files.
    stems = labels.match({_stem(source) for source in sources})
    labelled: list[Source] = []
    takers: defaultdict[str, list[int]] = defaultdict(list)
    notes, are_all_known, renamed = [], True, set[str]()
    for source in sources:
        name, own_rows = names.get(source.subject, stems.get(_stem(source))), of_files[source.path]
        if (len(own_rows) > 1 or name is None) and may_hold_subjects(source):
            spans = {key: labels.spans.get(key, []) + own for key, own in own_rows.items()}
            if spans := labels.spans | spans:
                are_dated = all(row.is_dated for own in spans.values() for row in own)
                own_labels = Labels(labels.types, spans, are_shared=are_dated and len(sources) > 1)
                labelled.append(replace(source, labels=own_labels))
                are_all_known = False
                continue
        if len(own_rows) > 1:
            raise ValueError(f"the labels give {source.path} to the subjects {list(own_rows)}")
        subject, rows = next(iter(own_rows.items()), (EVERYONE, []))
        if (
            subject
            and subject not in labels._replace(spans=own_rows).match([source.subject]).values()
        ):
            source, name = replace(source, subject=subject), labels.match([subject]).get(subject)
            renamed.add(subject)
        if name is not None:
            takers[name].append(len(labelled))
            rows = labels.spans[name] + rows
        if rows:
            labelled.append(_given(source, rows, labels))
        else:
            nor = ", and do not name the file" * bool(labels.of_files)
            notes.append(
                f"{source.path}: left out, as the labels have no subject {source.subject!r}{nor}"
            )
    if not labelled:
        what, example = "subjects", next(iter(labels.spans), None)
        what, example = (what, example) if labels.spans else ("files", absent[0])
        raise ValueError(
            f"the labels' {what}, such as {example!r}, match none of the recordings' names, such "
            f"as {sources[0].subject!r}"
        )
    if renamed:
        refuse_two_spellings(sorted({source.subject for source in labelled}))
    for name, places in takers.items():
        if name and len(places) > 1:
            _share(labelled, places, name, labels.spans[name])
    absent += [name for name in labels.spans if name and name not in takers] * are_all_known
    if absent:
        notes.append(f"no recording was given for the labels of {', '.join(absent)}")
    return labelled, notes


class Uptake:
    """Follows which recordings take each row of the labels, as only reading them can tell."""

    def __init__(self, sources: Iterable[Source]) -> None:
        self._offered = {
            source.path: [row for own in source.labels.spans.values() for row in own]
            for source in sources
            if source.labels
        }
        self._rows = {row.origin: row for rows in self._offered.values() for row in rows}
        self._left = set(self._rows)
        self._takers: dict[Origin, str] = {}

    def add(self, path: str, origins: Iterable[Origin]) -> None:
        """Note the rows that a file took. One that does not tell where it lies is for one file."""
        for origin in origins:
            self._left.discard(origin)
            row, first = self._rows[origin], self._takers.setdefault(origin, path)
            if first != path and origin.subject and not (row.is_dated or row.is_at_each_event):
                raise _could_mean_either(first, path, origin.subject)

    def excuse(self, path: str) -> None:
        """Forget the rows that a file which failed might have taken."""
        self._left -= {row.origin for row in self._offered.get(path, [])}

    def notes(self) -> list[str]:
        """Name the rows that no recording took."""
        found = {EVERYONE, *(origin.subject for origin in self._takers)}
        absent = dict.fromkeys(
            own.subject for own in sorted(self._left) if own.subject not in found
        )
        lines = [own.line for own in sorted(self._left) if own.subject in found]
        notes = [f"no recording was given for the labels of {', '.join(absent)}"] * bool(absent)
        beside = f"{len(lines)} label(s) lie in none of their subject's files, and give no row"
        return notes + [f"{beside}: see the lines {listed(lines)}"] * bool(lines)


def _could_mean_either(first: str, second: str, subject: str) -> ValueError:
    return ValueError(
        f"{first} and {second} are both subject {subject!r}, so the labels' times could mean "
        "either: name each row's recording in a column file, give the times with their "
        f"dates, or check {spelled('subject_from')}"
    )


def _stem(source: Source) -> str:
    return stem_of(Path(source.path))


def _given(source: Source, rows: list[StatedSpan], labels: Labels) -> Source:
    own = Labels(labels.types, {EVERYONE: rows})
    if labels.are_onsets and bids.is_recording(Path(source.path)):
        with naming(source.path):
            own = own.later_by(-bids.start_of(Path(source.path)))
    return replace(source, labels=own)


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


def _of_files(
    sources: list[Source], labels: Labels
) -> tuple[defaultdict[str, dict[str, list[StatedSpan]]], list[str]]:
    """Give the rows that name each path, by their subject, and the names that fit no source."""
    by_part: defaultdict[str, list[Source]] = defaultdict(list)
    for source in sources if labels.of_files else ():
        for part in {*_parts(os.path.abspath(source.path)), _stem(source).casefold()}:  # noqa: PTH100
            by_part[part].append(source)
    found: defaultdict[str, dict[str, list[StatedSpan]]] = defaultdict(dict)
    absent = []
    for (subject, file), rows in labels.of_files.items():
        wanted = _parts(file)
        named = [own for own in by_part[wanted[-1] if wanted else ""] if _lies_at(own, wanted)]
        if len(named) > 1 and subject:
            own_rows = Labels({}, {subject: rows})
            named = [
                own
                for own in named
                if own_rows.match([own.subject]) or own_rows.match(_folders(own))
            ] or named
        if len(named) > 1:
            raise ValueError(
                f"the labels' file {file!r} could be {named[0].path} or {named[1].path}: write "
                "it with its folder"
            )
        for source in named:
            found[source.path].setdefault(subject, []).extend(rows)
        absent += [file] * (not named)
    return found, absent


def _parts(path: str) -> list[str]:
    return [own for own in path.casefold().replace("\\", "/").split("/") if own.strip(".")]


def _folders(source: Source) -> set[str]:
    return set(Path(source.path).parent.parts)


def _lies_at(source: Source, wanted: list[str]) -> bool:
    """Tell whether these names follow each other in its path. The file's needs no ending."""
    parts = _parts(os.path.abspath(source.path))  # noqa: PTH100
    return [*parts[:-1], _stem(source).casefold()][-len(wanted) :] == wanted or any(
        parts[first : first + len(wanted)] == wanted for first in range(len(parts))
    )
