"""The two columns that tell which trial a row at an event belongs to."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

TRIAL_TYPES: dict[str, type] = {"trial": int, "onset_s": float}
# A user's label keeps its name, and this goes before the column that would have had it.
_PREFIX = "event__"


def trial_numbers(onsets: ArrayLike) -> list[int]:
    """Count from 1 in time order. Onsets at the same instant are one trial."""
    numbers: list[int] = (np.unique(onsets, return_inverse=True)[1] + 1).tolist()
    return numbers


def trial_types(labels: Iterable[str]) -> dict[str, type]:
    """Name the two columns so that no label has their name, in any letter case."""
    taken, types = {label.lower() for label in labels}, {}
    for name, kind in TRIAL_TYPES.items():
        while name in taken:
            name = _PREFIX + name
        types[name] = kind
    return types


def trial_columns(columns: Iterable[str]) -> list[str]:
    """Find the two among a table's columns, with no need of its record, or give none."""
    names = list(map(str, columns))
    for place in range(len(names) - 1, 0, -1):
        pair = names[place - 1 : place + 1]
        if pair[1].endswith("onset_s") and pair == list(trial_types(names[: place - 1])):
            return pair
    return []
