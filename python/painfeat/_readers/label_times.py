"""The ways in which a label can say when it starts and ends, and their place in a recording."""

from collections.abc import Sequence
from datetime import datetime, timedelta, tzinfo
from typing import Any, Literal, NamedTuple, cast

from .._core import parse_label_time, place_spans, rows_touching
from .._signal.recording import Recording

#: What a column's name says of its cells. With "either", the cells and the recording tell.
Meaning = Literal["elapsed", "clock", "event", "either"]


class Stamp(NamedTuple):
    """What a cell such as ``10:05`` can mean."""

    #: The seconds since the recording's start, and those since midnight.
    elapsed: float | None
    of_day: float | None


class Event(NamedTuple):
    """So many seconds after a recording's event: the one with that number, or else each."""

    label: str
    number: int | None
    offset: float


class Lasting(NamedTuple):
    """An end, as the seconds after its start."""

    seconds: float


When = float | datetime | Stamp | Event | Lasting


class Span(NamedTuple):
    """A stretch of a recording in seconds, and its labels by column."""

    start: float
    end: float
    labels: dict[str, Any]


class Origin(NamedTuple):
    """Where a row stands in its table of labels."""

    place: int
    line: str
    subject: str


class StatedSpan(NamedTuple):
    """A row of a table of labels."""

    start: When
    end: When
    labels: dict[str, Any]
    origin: Origin = Origin(0, "", "")

    @property
    def is_dated(self) -> bool:
        """Whether it starts on a certain day, and so tells which recording it lies in."""
        return isinstance(self.start, datetime)

    @property
    def is_at_each_event(self) -> bool:
        """Whether it holds wherever its event occurs."""
        return isinstance(self.start, Event) and self.start.number is None


class Timeline(NamedTuple):
    """When a recording was made, and what happened in it."""

    start: datetime | None
    stated_zone: tzinfo | None
    length: float
    #: Each event's time and label.
    events: list[tuple[float, str]]


def parse_time(cell: object, meaning: Meaning, unit: str | None) -> When:
    """Read one cell as seconds, a clock time, a date or an event."""
    if isinstance(cell, timedelta):
        return cell.total_seconds()
    if isinstance(cell, datetime):
        return cell
    return cast("When", parse_label_time(str(cell).strip(), meaning, unit))


def spans_in_seconds(
    rows: Sequence[StatedSpan], recording: Recording, zone: tzinfo | None
) -> list[Span]:
    """Give the spans in seconds from the recording's first sample."""
    placed = place_spans(rows, _timeline(recording, zone))
    return [Span(start, end, rows[place].labels) for place, start, end in placed]


def spans_touching(
    rows: Sequence[StatedSpan], recording: Recording, zone: tzinfo | None
) -> list[StatedSpan]:
    """Leave out the dated spans that lie wholly before or after the recording."""
    return [rows[place] for place in rows_touching(rows, _timeline(recording, zone))]


def _timeline(recording: Recording, zone: tzinfo | None) -> Timeline:
    ends = [signal.start + signal.duration for signal in recording.signals.values()]
    length = max(ends, default=recording.intervals[0].max(initial=0))
    times, labels = recording.events["time"].tolist(), recording.events["label"].tolist()
    return Timeline(recording.start_time, zone, length, list(zip(times, labels, strict=True)))
