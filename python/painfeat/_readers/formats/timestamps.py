"""Reads dates and times of day from text: one at a time, or as a whole column."""

import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta

import numpy as np

from ..._core import DAY
from ..._util.arg_names import arg_name
from ..._util.types import Floats

#: The date of a start time whose file gives only the time of day, as in ``datetime.strptime``.
NO_DATE = datetime(1900, 1, 1)
#: What looks like a time, also in the forms that are refused as ambiguous.
CLOCK_TEXT = re.compile(r"(?:\d+[-/.]\d\d?[-/.]\d+[ T]+|\d+ days )?\d+:\d\d")

# pandas would make something of other text too: "5h 1:00:00", or in version 2 "1:00:00 PM".
_DURATION = r"\s*-?(?:\d+ days? \+?)?\d+:\d+:\d+(?:\.\d+)?\s*"
_LATER_DAYS = {
    r"^1900-01-(\d\d)$": r"\1 days 0:00:00",
    r"^1900-01-(\d\d)[ T]": r"\1 days ",
    r"days?\. ": "days ",
}


def parse_date(text: str) -> datetime:
    """Read an ISO date with or without its time. Slashes may stand for its dashes."""
    return datetime.fromisoformat(text.replace("/", "-"))


def unix_time_of_date(text: str) -> float:
    """Give such a date as Unix time. One without a zone is taken to be in UTC."""
    moment = parse_date(text)
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def seconds_of_clock(hours: float, minutes: float, seconds: float) -> float:
    """Give the seconds that the parts of ``hh:mm:ss`` add up to."""
    return 3600 * hours + 60 * minutes + seconds


class Timestamps:
    """Converts one column's cells, chunk after chunk, to seconds from its first."""

    def __init__(self, name: str, line_of: Callable[[int], int]) -> None:
        self._name, self._line_of = name, line_of
        self._rows = 0
        #: For times of day: the last cell's seconds, and the midnights that have passed.
        self._last, self._midnights = 0.0, 0.0
        #: The first cell's time.
        self.origin: datetime | None = None

    def seconds(self, cells: list[str]) -> Floats:
        """Give the next cells' times."""
        if not cells:
            return np.empty(0)
        import pandas as pd

        texts = pd.Series(cells).str.replace(",", ".")
        if self.origin:
            has_date = self.origin.date() != NO_DATE.date()
        else:
            has_date = bool(re.match(r"\d{4}[-/]", cells[0]))
        if has_date:
            texts = texts.str.replace("/", "-")
            times = pd.to_datetime(texts, format="ISO8601", utc=True, errors="coerce")
        else:
            # Past 24 hours, Excel's times have a date in January 1900, and Python's have "1 day,".
            if cells[-1].startswith("1900-01-") or "day" in cells[-1]:
                texts = texts.replace(_LATER_DAYS, regex=True)
            # With a fraction, two parts are minutes and seconds.
            texts = texts.str.replace(r"^(\d+:\d\d\.\d+)$", r"0:\1", regex=True)
            spans = pd.to_timedelta(texts.where(texts.str.fullmatch(_DURATION)), errors="coerce")
            times = pd.Timestamp(NO_DATE, tz="UTC") + spans
        if times.isna().any():
            row = int(times.isna().argmax())
            raise ValueError(
                f"line {self._line_of(self._rows + row)}, column {self._name!r}: {cells[row]!r} "
                f"is not a number, an ISO date or hh:mm:ss. To go by {arg_name('fs')} alone, set "
                f"{arg_name('time')} to an empty name"
            )
        if self.origin is None:
            first = pd.Timestamp(texts[0]) if has_date else times[0].tz_localize(None)
            self.origin = first.to_pydatetime(warn=False)
            self._origin_in_utc = times[0]
        seconds: Floats = np.asarray((times - self._origin_in_utc).dt.total_seconds(), np.float64)
        if not has_date:
            # At midnight a time of day falls back by nearly a whole day.
            is_next_day = np.diff(seconds, prepend=self._last) < 400 - DAY
            midnights = self._midnights + np.cumsum(is_next_day)
            self._last, self._midnights = seconds[-1], midnights[-1]
            seconds = seconds + DAY * midnights
        self._rows += len(cells)
        return seconds

    def start_time(self, seconds: float) -> datetime | None:
        """Give the time so long after the first cell's, unless the column only counts from 0."""
        if self.origin is None or self.origin == NO_DATE:
            return None
        return self.origin + timedelta(seconds=seconds)
