"""Puts a subject's files in the order in which they were recorded."""

import re
from collections.abc import Mapping, Sequence
from datetime import datetime
from itertools import pairwise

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


def in_time_order(sources: Sequence[str], recorded: Sequence[str]) -> list[str]:
    """Go by the `recorded` order, or else keep the given one unless it has run10 before run2."""
    if set(sources) <= set(recorded):
        return [source for source in recorded if source in sources]
    counted = sorted(sources, key=_by_numbers)
    is_alphabetical = any(
        _gains_a_digit(earlier, later) and sources.index(later) < sources.index(earlier)
        for earlier, later in pairwise(counted)
    )
    return counted if is_alphabetical else list(sources)


def _pieces(name: str) -> list[str]:
    """Give the text and the numbers of a name in turn."""
    return re.split(r"(\d+)", name.casefold())


def _by_numbers(name: str) -> list[str | int]:
    return [int(piece) if place % 2 else piece for place, piece in enumerate(_pieces(name))]


def _gains_a_digit(earlier: str, later: str) -> bool:
    for place, (before, after) in enumerate(zip(_pieces(earlier), _pieces(later), strict=False)):
        if before != after:
            is_number = place % 2 == 1
            return is_number and len(before) < len(after)
    return False
