"""Labelled spans of time, by subject."""

import math
import os
import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from functools import lru_cache, partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from .._core import (
    column_option,
    is_time_unit,
    match_names,
    may_title_people,
    name_and_unit,
    time_unit,
    titles_subjects,
)
from .._util.types import AnyPath
from .label_times import Event, Lasting, Meaning, Origin, Stamp, StatedSpan, When, parse_time
from .options import ReadOptions
from .read import naming
from .text import workbook
from .text.decoding import Text
from .text.records import read_records, retitled, text_of, titles_of

if TYPE_CHECKING:
    import pandas as pd

#: The subject of the rows of a table that is for every recording.
EVERYONE = ""

_MEANINGS: dict[str, Meaning] = {
    "_s": "elapsed",
    "_clock": "clock",
    "_event": "event",
    "": "either",
    "_time": "either",
}
_STARTS = {f"start{ending}": meaning for ending, meaning in _MEANINGS.items()}
_STARTS["onset"] = "elapsed"
_ENDS = {f"end{ending}": meaning for ending, meaning in _MEANINGS.items()}
_STARTS_AND_ENDS = _STARTS | _ENDS
_DURATIONS = ("duration_s", "duration")
_RECORDINGS = re.compile(r"recording(?:[-_ .]?(?:id|nr|no|num|number|name|code))?", re.I)
_FILES = re.compile(r"file(?:[-_ ]?name)?", re.I)
_NEEDS = "subject, start_s and end_s"
#: A label's type by NumPy's kind of its column. Any other is text.
_TYPES: dict[str, type] = {"b": int, "i": int, "u": int, "f": float}


class Labels(NamedTuple):
    """A table of labels."""

    #: Each label column's type: int, float or str.
    types: dict[str, type]
    spans: dict[str, list[StatedSpan]]
    #: BIDS's onsets count from the start of the task, which need not be the first sample.
    are_onsets: bool = False
    #: The rows that name their file, by subject and file. They are not among the `spans`.
    of_files: Mapping[tuple[str, str], list[StatedSpan]] = {}
    #: Whether a subject's dated rows lie in several recordings, so that each takes only its own.
    are_shared: bool = False
    notes: tuple[str, ...] = ()

    @property
    def start_at_events(self) -> bool:
        """Whether its rows are onsets, or start at a recording's events."""
        rows = chain(*self.spans.values(), *self.of_files.values())
        return self.are_onsets or any(isinstance(row.start, Event) for row in rows)

    def match(self, subjects: Collection[str]) -> dict[str, str]:
        """Give the table's name for each subject that it has.

        A spreadsheet drops the zeros of 007, and people vary in their letter case.
        """
        if EVERYONE in self.spans:
            return dict.fromkeys(subjects, EVERYONE)
        return dict(match_names(subjects, self.spans))


@lru_cache
def _plain(title: str) -> str:
    """Give ``start_s`` for ``Start (s)``, and ``end_time`` for ``Stop time``."""
    title = title.lower()
    parts = re.fullmatch(r"(.+?)(?:[ _]time)?[ _]*[(\[](.+)[)\]]", title)
    if parts and is_time_unit(parts[2]):
        title = parts[1] + ("_s" if _unit(title) == "s" and parts[1] != "onset" else "")
    return re.sub(r"^stop", "end", title.replace(" ", "_"))


@lru_cache
def _unit(title: str) -> str | None:
    name, unit = name_and_unit(title)
    return time_unit(name, unit if is_time_unit(unit) else "")


def _stated_title(options: ReadOptions, title: str) -> str:
    """Give a column the title of its stated role, with its unit, or none if it is ignored."""
    role = options.role_of(title) or options.role_of(*name_and_unit(title))
    if role in ("start", "end", "duration"):
        # A title such as "from (h:m:s)" shows the cells' form, and not their unit.
        if ":" in title:
            return role
        if not _unit(title) and title.rstrip().endswith((")", "]")):
            raise ValueError(
                f"its column {title!r} is in no unit of time: give its times in s, ms or min, or "
                "take the brackets off if they are clock times"
            )
        return f"{role} ({_unit(title)})" if _unit(title) else role
    return "" if role == "ignore" else role if role in ("subject", "file") else title


def _may_name_people(title: str) -> bool:
    # Among labels, a bare "name" is the label's.
    is_usual = titles_subjects(title) or (may_title_people(title) and title.lower() != "name")
    return is_usual or bool(_RECORDINGS.fullmatch(title))


def says_whose(titles: Collection[str]) -> bool:
    """Tell whether a table has a column of subjects or of files."""
    return any(_may_name_people(title) or _FILES.fullmatch(title) for title in titles)


def is_header(titles: Collection[str]) -> bool:
    """Tell the titles, in lower case, of a table of labels."""
    plain = set(map(_plain, titles))
    return not (plain.isdisjoint(_STARTS) or plain.isdisjoint([*_ENDS, *_DURATIONS]))


def read_labels(
    labels: "AnyPath | pd.DataFrame", options: ReadOptions, paths: Collection[str] = ()
) -> Labels:
    """Read and check a table with each span's subject, start and end, and any label columns.

    The recordings' `paths` tell a last subject from a row of totals.
    """
    if not isinstance(labels, str | os.PathLike):
        table = labels.rename(columns=lambda title: _stated_title(options, str(title)))
        table = table.drop(columns="", errors="ignore")
        if not is_header({str(title).lower() for title in table}):
            raise ValueError(f"labels needs the columns {_NEEDS}")
        return _checked(table, EVERYONE, paths)
    with naming(labels):
        text = _text(Path(labels), options)
        titles = titles_of(text, is_header)
        keys = key_titles(titles)
        events = [title for title in (keys.start, keys.end) if _plain(title).endswith("_event")]
        textual = [keys.subject, *events, *filter(_FILES.fullmatch, titles)]
        table = read_records(text, is_header, _NEEDS, textual=textual, decimal=options.decimal)
        bids_subject = re.match(r"sub-[^_]+", Path(labels).name)
        return _checked(table, bids_subject[0] if bids_subject else EVERYONE, paths)


def _text(path: Path, options: ReadOptions) -> Text:
    stated_title = partial(_stated_title, options)

    def is_stated_header(titles: set[str]) -> bool:
        return is_header(set(map(stated_title, titles)) if options.columns else titles)

    # The sheet that the user names can be the recordings', or that of the labels.
    is_workbook = path.suffix.lower() in workbook.ENDINGS
    if options.sheet and is_workbook and options.sheet in workbook.starts_of(path):
        text = workbook.sheet_text(path, options.sheet, lambda _: True)
        if titles_of(text, is_stated_header):
            return retitled(text, is_stated_header, stated_title)
    text = text_of(path, is_stated_header, options.encoding)
    return retitled(text, is_stated_header, stated_title) if options.columns else text


class KeyTitles(NamedTuple):
    """The titles of the columns that are no labels. That of a missing column is empty."""

    subject: str
    start: str
    end: str
    file: str


def key_titles(titles: Collection[str]) -> KeyTitles:
    """Find the columns that say whose a row is, and when."""
    by_lower = {_plain(title): title for title in titles}
    by_lower |= {title.lower(): title for title in titles}
    return KeyTitles(
        subject=by_lower.get("subject") or next(filter(titles_subjects, titles), ""),
        start=next((by_lower[name] for name in _STARTS if name in by_lower), ""),
        end=next((by_lower[name] for name in [*_ENDS, *_DURATIONS] if name in by_lower), ""),
        file=next(filter(_FILES.fullmatch, titles), ""),
    )


def _checked(table: "pd.DataFrame", default_subject: str, paths: Collection[str]) -> Labels:
    import pandas as pd

    keys = key_titles(list(table.columns))
    subject, start, end, file = keys.subject, keys.start, keys.end, keys.file
    are_onsets = _plain(start) == "onset"
    others = [title for title in table.columns if title != file]
    # One protocol can hold for everyone. But a column of names under another title must not pass.
    if not subject and (people := next(filter(_may_name_people, others), None)):
        raise ValueError(
            f"it has no column subject: if {people!r} names the subjects, give "
            f"{column_option(people, 'subject')}; if not, give it another title"
        )
    if not (subject or file) and _plain(start) not in ("onset", "start_event"):
        raise ValueError("it has no column subject")

    notes: tuple[str, ...] = ()
    if _ends_in_totals(table, keys, paths):
        notes = (
            f"the labels' line {table.index[-1]} is left out, as it holds the sums of the others",
        )
        # Its empty cells have made floats of whole numbers.
        empty = table.columns[table.iloc[-1].isna()]
        table = table.iloc[:-1].assign(**table.iloc[:-1][empty].convert_dtypes())
    types = {
        name: _TYPES.get(table[name].dtype.kind, str)
        for name in table.columns.drop([key for key in keys if key])
    }
    spans: defaultdict[str, list[StatedSpan]] = defaultdict(list)
    of_files: defaultdict[tuple[str, str], list[StatedSpan]] = defaultdict(list)
    is_duration = _plain(end) in _DURATIONS
    needs = f"its {start} and a {end} above 0" if is_duration else f"a {start} before its {end}"
    for place, (line, row) in enumerate(zip(table.index, table.to_dict("records"), strict=True)):
        if are_onsets and (pd.isna(row[end]) or row[end] == 0):
            continue  # BIDS lists button presses among its trials.
        is_whole = not any(pd.isna(row[key]) for key in (subject or file, start, end) if key)
        times = [parsed_time(line, row[key], key) for key in (start, end) if is_whole]
        if not is_whole or not may_last(*times):
            raise ValueError(f"line {line} needs a subject, and {needs}")
        labels = {
            name: None if pd.isna(row[name]) else kind(row[name]) for name, kind in types.items()
        }
        whose = str(row[subject]) if subject else default_subject
        has_file = file and not pd.isna(row[file])
        rows = of_files[whose, str(row[file])] if has_file else spans[whose]
        rows.append(StatedSpan(times[0], times[1], labels, Origin(place, str(line), whose)))
    if not (spans or of_files):
        raise ValueError("it has no row that lasts any time")
    return Labels(types, dict(spans), are_onsets, dict(of_files), notes=notes)


def _ends_in_totals(table: "pd.DataFrame", keys: KeyTitles, paths: Collection[str]) -> bool:
    """Tell a last row whose numbers are the sums of those above, and whose words name nobody."""
    if len(table) < 3:
        return False
    above, foot = table.iloc[:-1], table.iloc[-1].dropna()
    numeric = table.select_dtypes("number").columns.difference([keys.subject])
    numbers = foot[foot.index.intersection(numeric)]
    are_sums = all(math.isclose(above[title].sum(), cell) for title, cell in numbers.items())
    # A last span that is for everyone can start and last as long as the others do together.
    is_span = not (keys.subject or keys.file) and {keys.start, keys.end} <= set(numbers.index)
    if is_span or not (are_sums and numbers.any()):
        return False
    return all(
        isinstance(cell, str)
        and not re.search(r"\d", cell)
        and cell not in set(above[title])
        and not any(cell.casefold() in path.casefold() for path in paths)
        for title, cell in foot.drop(numbers.index).items()
    )


def parsed_time(line: object, cell: object, title: str) -> When:
    """Read a cell of a column of starts, ends or durations."""
    try:
        when = parse_time(cell, _STARTS_AND_ENDS.get(_plain(title), "elapsed"), _unit(title))
        if _plain(title) not in _DURATIONS:
            return when
        seconds = when.elapsed if isinstance(when, Stamp) else when
        if isinstance(seconds, float):
            return Lasting(seconds)
    except ValueError:
        pass
    forms = "a number of seconds, mm:ss, hh:mm:ss or an ISO date"
    raise ValueError(f"line {line}, column {title!r}: {cell!r} is not {forms}")


def may_last(start: When, end: When) -> bool:
    """Tell whether a span ends after it starts, as far as can be told without its recording."""
    if isinstance(end, Lasting):
        return 0 < end.seconds < math.inf
    return not (isinstance(start, float) and isinstance(end, float)) or 0 < end - start < math.inf
