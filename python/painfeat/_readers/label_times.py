"""The ways in which a label can say when it starts and ends, and their place in a recording."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime, time, timedelta, timezone, tzinfo
from typing import Any, Literal, NamedTuple

import numpy as np

from .._signal.names import listed
from .._signal.recording import Recording
from .._util.spelling import spelled
from .formats.clock import is_unix_time
from .formats.timestamps import NO_DATE
from .text.cells import is_number, number_of

_COLONS = re.compile(r"(\d+):(\d\d)(?::(\d\d))?([.,]\d+)?(?: ?([ap])m)?", re.I)
_EVENT = re.compile(r"(.*?)(?: ?#(\d+))?(?: ?([-+]) ?(\d+(?:[.,]\d+)?) ?s)?")
_DAY = 86400
_ELAPSED = "as times elapsed"

#: What a column's name says of its cells. With "either", the cells and the recording tell.
Meaning = Literal["elapsed", "clock", "event", "either"]


class Stamp(NamedTuple):
    """What a date, or a cell such as ``10:05``, can mean."""

    #: The seconds since the recording's start, and those since midnight.
    elapsed: float | None = None
    of_day: float | None = None
    moment: datetime | None = None

    @property
    def has_zone(self) -> bool:
        """Whether it is one instant, wherever the clock stood."""
        return bool(self.moment and self.moment.tzinfo)


class Event(NamedTuple):
    """A recording's event: which one of that label, or each, and the seconds after it."""

    label: str
    number: int | None
    offset: float


class Lasting(NamedTuple):
    """An end, as the seconds after its start."""

    seconds: float


When = float | Stamp | Event | Lasting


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
        return isinstance(self.start, Stamp) and self.start.moment is not None

    @property
    def is_at_each_event(self) -> bool:
        """Whether it holds wherever its event occurs."""
        return isinstance(self.start, Event) and self.start.number is None


def when(cell: object, meaning: Meaning) -> When:
    """Understand one cell."""
    if isinstance(cell, timedelta):
        return cell.total_seconds()
    if isinstance(cell, datetime):
        return _dated(cell)
    text = (cell.isoformat() if isinstance(cell, time) else str(cell)).strip()
    if meaning == "event":
        return _event(text.removesuffix(".0") if is_number(text) else text)
    if is_number(text):
        number = number_of(text)
        unix = [number * unit for unit in (1, 1e-3, 1e-6, 1e-9) if is_unix_time(number * unit)]
        return _dated(datetime.fromtimestamp(unix[0], UTC)) if unix else number
    if found := _COLONS.fullmatch(text):
        return _colons(found, meaning)
    if re.match(r"\d{4}[-/]\d\d[-/]\d\d", text):
        return _dated(datetime.fromisoformat(text.replace("/", "-")))
    if meaning == "either" and not re.match(r"\d+[./-]\d+[./-]\d+", text):
        return _event(text)
    raise ValueError("it is no time")


def _of_day(moment: datetime) -> float:
    return 3600 * moment.hour + 60 * moment.minute + moment.second + moment.microsecond / 1e6


def _dated(moment: datetime) -> Stamp:
    return Stamp(None, _of_day(moment), moment)


def _colons(found: re.Match[str], meaning: Meaning) -> Stamp:
    first, second, third = (int(part or 0) for part in found.groups()[:3])
    fraction, half = number_of(f"0{found[4] or ''}"), (found[5] or "").lower()
    if second > 59 or third > 59:
        raise ValueError("it is no time")
    hours = (first % 12 + 12 * (half == "p")) if half else first
    with_hours = 3600 * hours + 60 * second + third + fraction
    elapsed = with_hours if found[3] else 60 * first + second + fraction
    is_clock = hours < 24 and meaning != "elapsed" and bool(found[3] or not found[4])
    return Stamp(None if half or meaning == "clock" else elapsed, with_hours if is_clock else None)


def _event(text: str) -> Event:
    found = _EVENT.fullmatch(text)
    assert found
    offset = number_of(found[3] + found[4]) if found[3] else 0.0
    return Event(found[1], int(found[2]) if found[2] else None, offset)


def placed(spans: Sequence[StatedSpan], recording: Recording, zone: tzinfo | None) -> list[Span]:
    """Give the spans in seconds from the recording's first sample."""
    times = [own for span in spans for own in span[:2]]
    seconds = _seconds_of([own for own in times if isinstance(own, Stamp)], recording, zone)
    found = []
    for start, end, labels, _ in spans:
        for first in _moments(start, seconds, recording):
            ends = (
                [first + end.seconds]
                if isinstance(end, Lasting)
                else _moments(end, seconds, recording)
            )
            later = [own for own in ends if own > first]
            # An event that no other follows starts nothing, if the row is for each of them.
            if not later and not (isinstance(start, Event) and start.number is None):
                raise ValueError(f"the label that starts at {first:g} s does not end after that")
            found += [Span(first, own, labels) for own in later[:1]]
    return found


def touching(
    spans: Sequence[StatedSpan], recording: Recording, zone: tzinfo | None
) -> list[StatedSpan]:
    """Leave out the dated spans that lie wholly before or after the recording."""
    dated = [own for span in spans for own in span[:2] if isinstance(own, Stamp) and own.moment]
    readings = list(_readings(dated, recording.start_time, zone).values())
    if not recording.start_time:
        return list(spans)  # Placing them will say what is lacking.
    if len(readings) > 1:
        raise ValueError(
            f"its clock has a zone, but the labels' has none: give {spelled('timezone')}"
        )
    seconds: dict[When, float] = dict(zip(dated, readings[0], strict=True))

    def touches(start: When, end: When) -> bool:
        last = seconds[start] + end.seconds if isinstance(end, Lasting) else seconds.get(end)
        return (
            seconds[start] < _length(recording) and (seconds[start] if last is None else last) > 0
        )

    return [span for span in spans if not span.is_dated or touches(span.start, span.end)]


def _length(recording: Recording) -> float:
    ends = [own.start + own.duration for own in recording.signals.values()]
    return max(ends, default=recording.intervals[0].max(initial=0))


def _moments(own: When, seconds: dict[When, float], recording: Recording) -> list[float]:
    if not isinstance(own, Event):
        return [own if isinstance(own, float) else seconds[own]]
    events = recording.events
    if not len(events):
        raise ValueError(
            f"the labels need the event {own.label!r}, but it has no events: if a channel marks "
            f"them, give {spelled('events_from')}"
        )
    times = events["time"][events["label"] == own.label]
    if len(times) < (own.number or 1) or own.number == 0:
        held = len(times) or listed(sorted(set(events["label"])))
        which = f" #{own.number}" * (own.number is not None)
        raise ValueError(f"the labels need the event {own.label!r}{which}, but it has only {held}")
    chosen = times[own.number - 1 : own.number] if own.number else times
    return [time + own.offset for time in chosen.tolist()]


def _seconds_of(
    stamps: list[Stamp], recording: Recording, zone: tzinfo | None
) -> dict[When, float]:
    """Find the one reading of all these times that lies in the recording."""
    if not stamps:
        return {}
    readings, start = _readings(stamps, recording.start_time, zone), recording.start_time
    if not readings and start:
        raise ValueError("the labels mix clock times with times elapsed: write all in one way")
    if not readings:
        raise ValueError(
            "the labels have clock times, but it does not say when it started: write them as "
            "seconds from its first sample"
        )
    length = _length(recording)
    inside = {name: sum(-1 <= own <= length + 1 for own in readings[name]) for name in readings}
    if _ELAPSED in readings and not any(inside[own] for own in readings if own != _ELAPSED):
        _refuse_minutes_as_hours(readings[_ELAPSED], length)
    best = [name for name in readings if inside[name] == max(inside.values())]
    # A zone that merely happens to fit is not taken.
    is_settled = len({tuple(np.round(readings[name], 3)) for name in best}) == 1 and best[
        0
    ].startswith("as")
    seconds = readings[best[0]]
    is_beside = min(seconds) > length or max(seconds) < 0
    if list(readings) == [_ELAPSED] or ((is_settled or len(readings) == 1) and not is_beside):
        return dict(zip(stamps, seconds, strict=True))
    if not inside[best[0]]:
        raise ValueError(
            f"none of the labels' times lies in it: it started at {start}, and lasts {length:g} s. "
            f"Check them, and {spelled('timezone')}"
        )
    advice = f"give {spelled('timezone')}"
    if _ELAPSED in best:
        advice = "name the columns start_s and end_s, or start_clock and end_clock"
    raise ValueError(f"the labels' times fit it {' and '.join(best[:3])}: {advice}")


def _refuse_minutes_as_hours(seconds: list[float], length: float) -> None:
    """Catch a typed 1:30 that became 01:30:00, with which a span from 0 would cover all."""
    last = max(seconds)
    if (
        not any(own % 60 for own in seconds)
        and last >= 3600
        and last / 60 < 1.1 * length < last / 4
    ):
        raise ValueError(
            f"it lasts {length:g} s, but the labels run to {last / 3600:g} h. A spreadsheet takes "
            "1:30 for hours and minutes: write 0:01:30, or seconds"
        )


def _readings(
    stamps: list[Stamp], start: datetime | None, zone: tzinfo | None
) -> dict[str, list[float]]:
    """Give the seconds that the stamps can mean, under the words for each way."""
    elapsed = [own.elapsed for own in stamps if own.elapsed is not None]
    readings = {_ELAPSED: elapsed} if len(elapsed) == len(stamps) else {}
    if start is None or any(own.of_day is None for own in stamps):
        return readings
    if not (start.tzinfo or zone) and any(own.has_zone for own in stamps):
        raise ValueError(
            f"the labels' times have a zone, but its clock has none: give {spelled('timezone')}"
        )
    start = start.replace(tzinfo=start.tzinfo or zone)
    zones = {"as clock times": zone or start.tzinfo}
    if start.tzinfo and not zone and not all(own.has_zone for own in stamps):
        # The recording's clock is absolute, and the labels' could have stood anywhere.
        offsets = (timedelta(hours=halves / 2) for halves in range(-24, 29))
        zones |= {
            f"in {timezone(own)}": timezone(own) for own in offsets if own != start.utcoffset()
        }
    starts = {name: start.astimezone(own) if own else start for name, own in zones.items()}
    return readings | {
        name: [_since(stamp, own) for stamp in stamps] for name, own in starts.items()
    }


def _since(stamp: Stamp, start: datetime) -> float:
    """Give the seconds from the recording's `start`, which is in the labels' zone."""
    if stamp.moment and start.year != NO_DATE.year:
        moment = stamp.moment.replace(tzinfo=stamp.moment.tzinfo or start.tzinfo)
        return (
            moment.timestamp() - start.timestamp()
            if start.tzinfo
            else (moment - start).total_seconds()
        )
    of_day = stamp.of_day or 0
    if stamp.moment and stamp.has_zone:
        of_day = _of_day(stamp.moment.astimezone(start.tzinfo))
    # A time of day is the next one, unless it lies shortly before the start.
    return (of_day - _of_day(start) + 3600) % _DAY - 3600
