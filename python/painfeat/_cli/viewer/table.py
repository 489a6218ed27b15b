"""Hands a table of corrections to the page, which adds rows to it and saves it."""

import re
from collections import Counter
from collections.abc import Collection
from pathlib import Path
from typing import Any

from ..._core import names_intervals
from ..._readers.corrections import CorrectionTable, RecordingCorrections
from ..._readers.find import absolute
from ..._readers.labels import key_titles, parsed_time
from ..._util.formulas import escaped

#: What the column ``signal`` calls the beat intervals that a device reported.
INTERVALS = "IBI"
_NUMBER = re.compile(r"-[\d.]+(e[-+]?\d+)?")


def as_cell(text: str) -> str:
    """Keep a text from running as a formula. A negative number stays a number."""
    return text if _NUMBER.fullmatch(text) else escaped(text)


def short_paths(paths: Collection[str]) -> dict[str, str]:
    """Give each source's name in the column ``file``: its path from the working folder.

    It has at least one folder, as a name such as ``E4`` could be another subject's too.
    """
    parts = {path: absolute(path).parts for path in paths}
    endings = Counter(whole[first:] for whole in parts.values() for first in range(len(whole)))
    here = Path.cwd().parts
    shortened = {}
    for path, whole in parts.items():
        if not Path(path).is_absolute():
            length = sum(part != ".." for part in Path(path).parts)
        else:
            length = len(whole) - len(here) if whole[: len(here)] == here else len(whole)
        first = max(len(whole) - max(length, 2), 0)
        while first > 0 and endings[whole[first:]] > 1:
            first -= 1
        shortened[path] = Path(*whole[first:]).as_posix()
    return shortened


class PageTable:
    """The rows that a page opens with, and the places on it where each acts."""

    def __init__(self, table: CorrectionTable) -> None:
        self._name = f"{Path(table.path or 'corrections').stem}.csv"
        titles = list(table.rows[0].cells) if table.rows else []
        keys, by_lower = key_titles(titles), {title.lower(): title for title in titles}
        for title in filter(None, [keys.start, keys.end]):
            if not _holds_seconds(title):
                raise ValueError(
                    f"{table.path}: the page cannot add rows to its column {title!r}: give the "
                    "times in seconds, as start_s and end_s"
                )
        # The script fills a column by its key, whatever the table calls it.
        self._keys = {keys.file: "file", keys.subject: "subject", by_lower.get("signal"): "signal"}
        self._keys |= {keys.start: "start_s", keys.end: "end_s", by_lower.get("action"): "action"}
        self._titles = {self._key(title): as_cell(title) for title in titles}
        self._rows: list[dict[str, Any]] = []
        for row in table.rows:
            cells = {self._key(title): as_cell(cell) for title, cell in row.cells.items()}
            self._rows.append({"cells": cells, "places": []})

    def _key(self, title: str) -> str:
        return self._keys.get(title, f"other {title}")

    def place(self, recording: int, corrections: RecordingCorrections) -> None:
        """Note which rows act in the recording with that number."""
        for row, correction in corrections.placed:
            signals = corrections.meant[row.signal] if row.signal else None
            if signals == []:
                signals = [INTERVALS if names_intervals(row.signal) else row.signal]
            place = {"recording": recording, "signals": signals, "action": row.action}
            times = {"start": correction.start, "end": correction.end}
            self._rows[row.place]["places"].append(place | times)

    def data(self, needs_subjects: bool) -> dict[str, Any]:
        """Give what the script's class `Table` is made from."""
        needed = ["file", "subject", "signal", "start_s", "end_s", "action"]
        if not needs_subjects:
            needed.remove("subject")
        titles = self._titles | {key: key for key in needed if key not in self._titles}
        columns = [{"key": key, "title": title} for key, title in titles.items()]
        return {"name": self._name, "columns": columns, "rows": self._rows}


def _holds_seconds(title: str) -> bool:
    """Tell a column of starts or ends in which the number 1 is the recording's second 1."""
    try:
        return parsed_time("", 1.0, title) == 1.0
    except ValueError:
        return False
