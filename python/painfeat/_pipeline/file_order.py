"""Puts a subject's files in the order in which they were recorded."""

from collections.abc import Mapping, Sequence
from datetime import datetime

#: For some subjects, their files from the earliest to the latest.
FileOrder = Mapping[str, Sequence[str]]


def by_start(starts: Mapping[str, Mapping[str, datetime | None]]) -> dict[str, list[str]]:
    """Order the files of each subject who has several, if their start times can."""
    order = {}
    for subject, files in starts.items():
        known = {source: start for source, start in files.items() if start}
        # Anonymised files share one date, and a local clock cannot be held against Unix time.
        are_distinct = 1 < len(set(known.values())) == len(files)
        if are_distinct and len({start.tzinfo is None for start in known.values()}) == 1:
            order[subject] = sorted(known, key=known.__getitem__)
    return order
