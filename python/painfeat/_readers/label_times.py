"""The ways in which a label can say when it starts and ends, and their place in a recording."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime, time, timedelta, timezone, tzinfo
from typing import Any, Literal, NamedTuple

import numpy as np

from .._core import DAY, TIME_UNITS, is_number, listed, number_of, unix_unit
from .._signal.recording import Recording
from .._util.arg_names import arg_name
from .formats.timestamps import NO_DATE, parse_date, seconds_of_clock

_COLONS = re.compile(r"(\d+):(\d\d)(?::(\d\d))?([.,]\d+)?(?: ?([ap])m)?", re.I)
_EVENT = re.compile(r"(.*?)(?: ?#(\d+))?(?: ?([-+]) ?(\d+(?:[.,]\d+)?) ?s)?")
_ELAPSED, _CLOCK = "as times elapsed", "as clock times"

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
    """So many seconds after a recording's event: the one with that number, or else each."""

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


def parse_time(cell: object, meaning: Meaning, unit: str | None) -> When:
    """Read one cell as seconds, a clock time, a date or an event."""
    if isinstance(cell, timedelta):
        return cell.total_seconds()
    if isinstance(cell, datetime):
        return _dated(cell)
    text = (cell.isoformat() if isinstance(cell, time) else str(cell)).strip()
    if meaning == "event":
        return _event(text.removesuffix(".0") if is_number(text) else text)
    if is_number(text):
        number = round(number_of(text) * TIME_UNITS[unit or "s"], 9)
        if epoch_unit := unix_unit(number):
            return _dated(datetime.fromtimestamp(number * TIME_UNITS[epoch_unit], UTC))
        return number
    if unit == "h" and re.fullmatch(r"\d+:\d\d", text):
        text += ":00"
    if match := _COLONS.fullmatch(text):
        return _with_colons(match, meaning)
    if re.match(r"\d{4}[-/]\d\d[-/]\d\d", text):
        return _dated(parse_date(text))
    if meaning == "either" and not re.match(r"\d+[./-]\d+[./-]\d+", text):
        return _event(text)
    raise ValueError("it is no time")


def _of_day(moment: datetime) -> float:
    return seconds_of_clock(moment.hour, moment.minute, moment.second) + moment.microsecond / 1e6


def _dated(moment: datetime) -> Stamp:
    return Stamp(None, _of_day(moment), moment)


def _with_colons(match: re.Match[str], meaning: Meaning) -> Stamp:
    """Read ``10:05``, which can be minutes and seconds or a time of day, or ``10:05:30``."""
    first, second, third = (int(part or 0) for part in match.groups()[:3])
    if second > 59 or third > 59:
        raise ValueError("it is no time")
    has_three_parts, decimals, half_of_day = bool(match[3]), match[4] or "", match[5]
    fraction = number_of(f"0{decimals}")
    hours = first
    if half_of_day:
        hours = first % 12 + (12 if half_of_day.lower() == "p" else 0)
    with_hours = seconds_of_clock(hours, second, third) + fraction
    elapsed = with_hours if has_three_parts else 60 * first + second + fraction
    may_be_elapsed = meaning != "clock" and not half_of_day
    may_be_clock = meaning != "elapsed" and hours < 24 and (has_three_parts or not decimals)
    return Stamp(elapsed if may_be_elapsed else None, with_hours if may_be_clock else None)


def _event(text: str) -> Event:
    match = _EVENT.fullmatch(text)
    assert match
    label, number, sign, offset = match.groups()
    return Event(label, int(number) if number else None, number_of(sign + offset) if sign else 0.0)


def _stamps(rows: Sequence[StatedSpan]) -> list[Stamp]:
    return [when for row in rows for when in (row.start, row.end) if isinstance(when, Stamp)]


def spans_in_seconds(
    rows: Sequence[StatedSpan], recording: Recording, zone: tzinfo | None
) -> list[Span]:
    """Give the spans in seconds from the recording's first sample."""
    seconds = _seconds_of(_stamps(rows), recording, zone)
    spans = []
    for row in rows:
        for start in _moments(row.start, seconds, recording):
            if isinstance(row.end, Lasting):
                ends = [start + row.end.seconds]
            else:
                ends = _moments(row.end, seconds, recording)
            later_ends = [end for end in ends if end > start]
            if later_ends:
                spans.append(Span(start, later_ends[0], row.labels))
            # If the row is for each event, one that no end follows is simply left out.
            elif not row.is_at_each_event:
                raise ValueError(f"the label that starts at {start:g} s does not end after that")
    return spans


def spans_touching(
    rows: Sequence[StatedSpan], recording: Recording, zone: tzinfo | None
) -> list[StatedSpan]:
    """Leave out the dated spans that lie wholly before or after the recording."""
    if not recording.start_time:
        return list(rows)  # Turning them into seconds will say what is lacking.
    dated = [stamp for stamp in _stamps(rows) if stamp.moment]
    readings = _readings(dated, recording.start_time, zone)
    if len(readings) > 1:
        raise ValueError(
            f"its clock has a zone, but the labels' has none: give {arg_name('timezone')}"
        )
    seconds: dict[When, float] = dict(zip(dated, readings.popitem()[1], strict=True))

    def touches(row: StatedSpan) -> bool:
        start = seconds[row.start]
        if isinstance(row.end, Lasting):
            return start < _length(recording) and start + row.end.seconds > 0
        return start < _length(recording) and seconds.get(row.end, start) > 0

    return [row for row in rows if not row.is_dated or touches(row)]


def _length(recording: Recording) -> float:
    ends = [signal.start + signal.duration for signal in recording.signals.values()]
    return max(ends, default=recording.intervals[0].max(initial=0))


def _moments(when: When, seconds: dict[When, float], recording: Recording) -> list[float]:
    """Give the seconds that a start or an end stands for. Only an event can have several."""
    if not isinstance(when, Event):
        return [when if isinstance(when, float) else seconds[when]]
    events = recording.events
    if not len(events):
        raise ValueError(
            f"the labels need the event {when.label!r}, but it has no events: if a channel marks "
            f"them, give {arg_name('events_from')}"
        )
    times = events["time"][events["label"] == when.label]
    if len(times) < (when.number or 1) or when.number == 0:
        held = len(times) or listed(sorted(set(events["label"])))
        which = "" if when.number is None else f" #{when.number}"
        raise ValueError(f"the labels need the event {when.label!r}{which}, but it has only {held}")
    chosen = times[when.number - 1 : when.number] if when.number else times
    return [time + when.offset for time in chosen.tolist()]


def _seconds_of(
    stamps: list[Stamp], recording: Recording, zone: tzinfo | None
) -> dict[When, float]:
    """Find the one reading of all these times that lies in the recording."""
    if not stamps:
        return {}
    start = recording.start_time
    readings = _readings(stamps, start, zone)
    if not readings and start:
        raise ValueError("the labels mix clock times with times elapsed: write all in one way")
    if not readings:
        raise ValueError(
            "the labels have clock times, but it does not say when it started: write them as "
            "seconds from its first sample"
        )
    length = _length(recording)
    inside = {
        name: sum(-1 <= time <= length + 1 for time in times) for name, times in readings.items()
    }
    if _ELAPSED in readings and not any(inside[name] for name in readings if name != _ELAPSED):
        _refuse_minutes_as_hours(readings[_ELAPSED], length)
    best = [name for name in readings if inside[name] == max(inside.values())]
    best_agree = len({tuple(np.round(readings[name], 3)) for name in best}) == 1
    # A zone that merely happens to fit is not taken.
    is_settled = len(readings) == 1 or (best_agree and best[0] in (_ELAPSED, _CLOCK))
    seconds = readings[best[0]]
    is_outside = min(seconds) > length or max(seconds) < 0
    if list(readings) == [_ELAPSED] or (is_settled and not is_outside):
        return dict(zip(stamps, seconds, strict=True))
    if not inside[best[0]]:
        raise ValueError(
            f"none of the labels' times lies in it: it started at {start}, and lasts {length:g} s. "
            f"Check them, and {arg_name('timezone')}"
        )
    advice = f"give {arg_name('timezone')}"
    if _ELAPSED in best:
        advice = "name the columns start_s and end_s, or start_clock and end_clock"
    raise ValueError(f"the labels' times fit it {' and '.join(best[:3])}: {advice}")


def _refuse_minutes_as_hours(seconds: list[float], length: float) -> None:
    """Catch a typed 1:30 that became 01:30:00, with which a span from 0 would cover all."""
    last = max(seconds)
    are_whole_minutes = not any(time % 60 for time in seconds)
    if are_whole_minutes and last >= 3600 and last / 60 < 1.1 * length < last / 4:
        raise ValueError(
            f"it lasts {length:g} s, but the labels run to {last / 3600:g} h. A spreadsheet takes "
            "1:30 for hours and minutes: write 0:01:30, or seconds"
        )


def _readings(
    stamps: list[Stamp], start: datetime | None, zone: tzinfo | None
) -> dict[str, list[float]]:
    """Give the seconds that the stamps can mean, under the words for each way."""
    elapsed = [stamp.elapsed for stamp in stamps if stamp.elapsed is not None]
    readings = {_ELAPSED: elapsed} if len(elapsed) == len(stamps) else {}
    if start is None or any(stamp.of_day is None for stamp in stamps):
        return readings
    if not (start.tzinfo or zone) and any(stamp.has_zone for stamp in stamps):
        raise ValueError(
            f"the labels' times have a zone, but its clock has none: give {arg_name('timezone')}"
        )
    start = start.replace(tzinfo=start.tzinfo or zone)
    zones = {_CLOCK: zone or start.tzinfo}
    if start.tzinfo and not zone and not all(stamp.has_zone for stamp in stamps):
        # The recording's clock is absolute, and the labels' could have stood anywhere.
        for half_hours in range(-24, 29):
            offset = timedelta(hours=half_hours / 2)
            if offset != start.utcoffset():
                zones[f"in {timezone(offset)}"] = timezone(offset)
    for name, labels_zone in zones.items():
        local_start = start.astimezone(labels_zone) if labels_zone else start
        readings[name] = [_since(stamp, local_start) for stamp in stamps]
    return readings


def _since(stamp: Stamp, start: datetime) -> float:
    """Give the seconds from the recording's `start`, which is in the labels' zone."""
    if stamp.moment and start.year != NO_DATE.year:
        moment = stamp.moment.replace(tzinfo=stamp.moment.tzinfo or start.tzinfo)
        if start.tzinfo:  # A plain difference would miss a change to summer time.
            return moment.timestamp() - start.timestamp()
        return (moment - start).total_seconds()
    of_day = stamp.of_day or 0
    if stamp.moment and stamp.has_zone:
        of_day = _of_day(stamp.moment.astimezone(start.tzinfo))
    # A time of day is the next one, unless it lies shortly before the start.
    return (of_day - _of_day(start) + 3600) % DAY - 3600
