"""A table of corrections: its rows, their place in a recording, and which of them were used."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from datetime import tzinfo
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from .._core import is_meant_by, kind_of, listed, names_intervals, resolve_all
from .._signal.corrections import Correction
from .._signal.recording import Recording, Signal
from .._util.types import AnyPath
from .label_times import Lasting, StatedSpan, When, spans_in_seconds
from .labels import KeyTitles, key_titles, may_last, parsed_time
from .read import naming
from .text.records import read_records, text_of, titles_of

if TYPE_CHECKING:
    import pandas as pd

Corrections: TypeAlias = "AnyPath | pd.DataFrame"
#: By a row's place in its table: why it was not applied, or None if it was.
Outcomes: TypeAlias = dict[int, str | None]

#: Each action, with the kinds of signal that it is for. Those of a stretch are for any.
_ACTIONS = {
    "reject": (),
    "accept": (),
    "add_beat": ("ecg", "ppg"),
    "remove_beat": ("ecg", "ppg"),
    "remove_response": ("eda",),
}
_NEEDS = "file, signal, start_s, end_s and action"
# A longer stretch, in seconds, does not say where a beat is.
_LONGEST_BEAT = 0.3
_LATEST = 1e12  # Seconds.


class CorrectionRow(NamedTuple):
    """A row of a table of corrections. A cell that is empty or absent is an empty text."""

    place: int
    line: str
    file: str
    subject: str
    signal: str
    action: str
    start: When
    #: None for a moment.
    end: When | None
    #: All of its cells as text, by their titles.
    cells: dict[str, str]


class CorrectionTable(NamedTuple):
    """A table of corrections. One that was in memory has no path."""

    path: str | None
    rows: list[CorrectionRow]

    def notes(self, outcomes: Outcomes) -> list[str]:
        """Name the rows that were not applied, given the `outcomes` in all recordings."""
        lines_by_cause, absent = defaultdict(list), Counter[str]()
        for row in self.rows:
            if row.place not in outcomes:
                absent[" in ".join(map(repr, filter(None, [row.subject, row.file])))] += 1
            elif cause := outcomes[row.place]:
                lines_by_cause[cause].append(row.line)
        notes = [
            f"{len(lines)} correction(s) are not applied, as {cause}: line {', '.join(lines)}"
            for cause, lines in lines_by_cause.items()
        ]
        if absent:
            cause = "their recording was not given, or failed"
            if names := ", ".join(absent):
                cause += f": {names}"
            notes.append(f"{absent.total()} correction(s) are not applied, as {cause}")
        return notes

    def record(self, outcomes: Outcomes) -> dict[str, Any]:
        """Give the table's path, and how many rows of each action were applied."""
        applied = Counter(row.action for row in self.rows if outcomes.get(row.place, "") is None)
        return {
            "table": self.path,
            "count": applied.total(),
            "actions": {action: applied[action] for action in _ACTIONS if applied[action]},
            "unmatched": len(self.rows) - applied.total(),
        }


def read_corrections(corrections: Corrections) -> CorrectionTable:
    """Read and check a table of corrections, whose times are written as those of labels are."""
    import pandas as pd

    if not isinstance(corrections, str | os.PathLike):
        table = pd.DataFrame(corrections)
        table = table.reset_index(drop=not any(table.index.names))
        table = table.rename(columns=lambda title: str(title).strip())
        if not _is_header({title.lower() for title in table.columns.astype(str)}):
            raise ValueError(f"corrections needs the columns {_NEEDS}")
        return CorrectionTable(None, _rows_of(table))
    with naming(corrections):
        text = text_of(Path(corrections), _is_header)
        titles = titles_of(text, _is_header)
        keys = key_titles(titles)
        textual = [title for title in titles if title not in (keys.start, keys.end)]
        table = read_records(text, _is_header, _NEEDS, textual=textual, may_be_empty=True)
        return CorrectionTable(os.fspath(corrections), _rows_of(table))


def _is_header(titles: Collection[str]) -> bool:
    """Tell the titles, in lower case, of a table of corrections."""
    return "action" in titles and bool(key_titles(titles).start)


def _rows_of(table: "pd.DataFrame") -> list[CorrectionRow]:
    keys = key_titles(list(table.columns))
    _refuse_mistitled(list(table.columns), keys)
    lines = map(str, table.index)
    records = table.astype(object).where(table.notna(), "").to_dict("records")
    return [
        _row_of(place, line, {str(title): cell for title, cell in record.items()}, keys)
        for place, (line, record) in enumerate(zip(lines, records, strict=True))
    ]


def _refuse_mistitled(titles: list[str], keys: KeyTitles) -> None:
    """Without its column, a row is for all signals or for the only file. That must be meant."""
    lacking = [] if "signal" in map(str.lower, titles) else ["signal"]
    if not (keys.file or keys.subject):
        lacking.append("file")
    known = {"signal", "action", *map(str.lower, keys)}
    if lacking and (others := [title for title in titles if title.lower() not in known]):
        raise ValueError(
            f"it has no column {lacking[0]}: if one of {listed(others)} is that, give it that title"
        )


def _row_of(place: int, line: str, record: dict[str, Any], keys: KeyTitles) -> CorrectionRow:
    # An empty cell makes floats of a column of numbered subjects.
    cells = {
        title: str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
        for title, cell in record.items()
    }
    by_lower = {title.lower(): cell.strip() for title, cell in cells.items()}
    action = re.sub("[ -]", "_", by_lower["action"].lower())
    if action not in _ACTIONS:
        actions = ", ".join(_ACTIONS)
        raise ValueError(f"line {line} has the action {by_lower['action']!r}: use one of {actions}")
    start, end = parsed_time(line, record[keys.start], keys.start), None
    if cells.get(keys.end):
        end = parsed_time(line, record[keys.end], keys.end)
    if any(isinstance(time, float) and not abs(time) < _LATEST for time in (start, end)):
        raise ValueError(f"line {line} has a time that lies in no recording")
    if end in (start, Lasting(0)):
        end = None
    is_for_stretch = not _ACTIONS[action]
    if is_for_stretch and end is None:
        raise ValueError(f"line {line} needs an end after its start, to {action} that stretch")
    if not may_last(start, Lasting(1) if end is None else end):
        raise ValueError(f"line {line} ends before it starts")
    file, subject = cells.get(keys.file, ""), cells.get(keys.subject, "")
    signal = by_lower.get("signal", "")
    return CorrectionRow(place, line, file, subject, signal, action, start, end, cells)


@dataclass
class RecordingCorrections:
    """The corrections of one recording. It remembers which of them were asked for."""

    #: Each with its row.
    placed: list[tuple[CorrectionRow, Correction]] = field(default_factory=list)
    #: The names of the recording's signals that each cell ``signal`` stands for.
    meant: dict[str, list[str]] = field(default_factory=dict)
    _offered: set[int] = field(default_factory=set)

    def of(self, signals: Sequence[Signal]) -> list[Correction]:
        """Give those of a signal, under any of its names, or those of the beat intervals if none.

        The first of the `signals` is the one that is measured, and others are what it is made of.
        """
        names = {signal.name for signal in signals}

        def is_for_them(wanted: str) -> bool:
            if not signals:
                return names_intervals(wanted)
            if self.meant[wanted]:
                return not names.isdisjoint(self.meant[wanted])
            # A signal without a kind is measured under that of its sets.
            has_gained_kind = any(signal.kind is None for signal in signals[1:])
            return has_gained_kind and is_meant_by(wanted, signals[0].name)

        chosen = [pair for pair in self.placed if not pair[0].signal or is_for_them(pair[0].signal)]
        self._offered.update(row.place for row, _ in chosen)
        return [correction for _, correction in chosen]

    def outcomes(self) -> Outcomes:
        """Tell what became of each row, once the signals are measured."""
        outcomes: Outcomes = {}
        first_rows: dict[tuple[object, ...], CorrectionRow] = {}
        for row, correction in self.placed:
            same = (row.signal.casefold(), row.action, correction.start, correction.end)
            if first_rows.setdefault(same, row) is not row:
                outcomes.setdefault(row.place, "they repeat an earlier row")
            elif correction.is_matched:
                outcomes[row.place] = None
            elif row.place not in self._offered:
                outcomes[row.place] = f"no signal {row.signal!r} of that file was measured"
            elif row.action.startswith("remove_"):
                detection = row.action.removeprefix("remove_")
                outcomes.setdefault(row.place, f"no {detection} was found at that time")
            elif row.action == "add_beat":
                outcomes.setdefault(
                    row.place,
                    "no ECG, PPG or beat interval lies at that time, or another row adds that beat",
                )
            else:
                outcomes.setdefault(row.place, "the stretch lies outside the signal")
        return outcomes


def placed_in(
    recording: Recording,
    rows: Sequence[CorrectionRow],
    zone: tzinfo | None,
    whole: Callable[[], Recording],
) -> RecordingCorrections:
    """Put rows on a recording's clock, and find their signals.

    `whole` gives the recording with all its file's signals, as only some may have been read.
    """
    meant = {
        name: _names_meant_by(name, recording, whole)
        for name in {row.signal for row in rows}
        if name
    }
    stated = [
        StatedSpan(row.start, Lasting(1) if row.end is None else row.end, {"row": row})
        for row in rows
    ]
    with naming("the corrections"):
        spans = spans_in_seconds(stated, recording, zone)
        placed = []
        for start, end, cells in spans:
            row: CorrectionRow = cells["row"]
            correction = Correction(row.action, start, start if row.end is None else end)
            _refuse_ambiguous(row, correction, meant.get(row.signal), whole)
            placed.append((row, correction))
    return RecordingCorrections(placed, meant)


def _names_meant_by(wanted: str, read: Recording, whole: Callable[[], Recording]) -> list[str]:
    """Give the signals that were read and have a name, or else are of a kind."""
    if wanted in read.signals:
        return [wanted]
    kind = kind_of(wanted, "")
    try:
        names = resolve_all([wanted], {name: each.unit for name, each in read.signals.items()})
    except LookupError:
        names = [name for name, signal in read.signals.items() if kind and signal.kind == kind]
    # What passes for a kind can be the very name of another signal, which was not read.
    others = [name for name in whole().signals if name not in read.signals] if names else []
    return [name for name in others if name.casefold() == wanted.casefold()] or names


def _refuse_ambiguous(
    row: CorrectionRow,
    correction: Correction,
    meant: list[str] | None,
    whole: Callable[[], Recording],
) -> None:
    """Refuse a row that does not say which beat or response it is about."""
    if not (kinds := _ACTIONS[row.action]):
        return
    if row.action == "add_beat" and correction.end - correction.start > _LONGEST_BEAT:
        raise ValueError(f"line {row.line} adds a beat, so give the time of its peak and no end")
    if meant is None:
        meant = [name for name, signal in whole().signals.items() if signal.kind in kinds]
    if len(meant) > 1:
        raise ValueError(f"line {row.line} must name its signal, of {listed(meant)}")
