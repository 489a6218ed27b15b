"""Reads dates and times of day from text."""

from datetime import UTC, datetime

#: The date of a start time whose file gives only the time of day, as in ``datetime.strptime``.
NO_DATE = datetime(1900, 1, 1)


def unix_time_of_date(text: str) -> float:
    """Give an ISO date, with dashes or slashes, as Unix time. Without a zone it is in UTC."""
    moment = datetime.fromisoformat(text.replace("/", "-"))
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def seconds_of_clock(hours: float, minutes: float, seconds: float) -> float:
    """Give the seconds that the parts of ``hh:mm:ss`` add up to."""
    return 3600 * hours + 60 * minutes + seconds
