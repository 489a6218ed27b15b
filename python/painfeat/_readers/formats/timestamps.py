"""Reads dates and times of day from text."""

from datetime import datetime

#: The date of a start time whose file gives only the time of day, as in ``datetime.strptime``.
NO_DATE = datetime(1900, 1, 1)


def parse_date(text: str) -> datetime:
    """Read an ISO date with or without its time. Slashes may stand for its dashes."""
    return datetime.fromisoformat(text.replace("/", "-"))


def seconds_of_clock(hours: float, minutes: float, seconds: float) -> float:
    """Give the seconds that the parts of ``hh:mm:ss`` add up to."""
    return 3600 * hours + 60 * minutes + seconds
