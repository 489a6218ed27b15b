"""Refuses evaluations whose scores would come from how the windows were cut."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.stats import ks_2samp

from .._pipeline.timing import ALIKE, TIMING, lengths_of, timing_of
from .._util.spelling import spelled

#: Numbers with more values than this are a scale, and not classes.
MOST_CLASSES = 20
# The distributions of lengths must differ by this much somewhere, and beyond chance.
_LEAST_GAP, _CHANCE = 0.15, 0.01


def refuse_telling_lengths(
    tables: Iterable[object],
    times: pd.DataFrame | None,
    rows: NDArray[np.intp],
    y: NDArray[Any],
    subjects: NDArray[np.intp],
    count: int,
) -> None:
    """Refuse windows whose lengths go with their labels: many features grow with the length.

    `y` and `subjects` are those of some `rows` among `count`.
    """
    if times is None:
        if _stated(tables, "lengths_differ"):
            raise ValueError(
                "the windows differ in length, which can give their labels away: pass the table "
                "as times=, so that this is checked, or extract with a window"
            )
        return
    if not isinstance(times, pd.DataFrame) or len(times) != count or "start_s" not in times:
        raise ValueError(f"times must be a table of the {count} windows, with start_s and end_s")
    if not timing_of(times)["lengths_differ"]:
        return
    seconds = np.asarray(lengths_of(times), np.float64)[rows]
    # One empty cell would make every comparison false.
    is_known = seconds > 0
    seconds, y, subjects = seconds[is_known], y[is_known], subjects[is_known]
    if y.dtype.kind in "iuf" and len(np.unique(y)) > MOST_CLASSES:
        y = np.asarray(pd.qcut(y, 4, duplicates="drop"), str)
    # Scaling within subjects would bring out what their own paces hide.
    relative = seconds / pd.Series(seconds).groupby(subjects).transform("median").to_numpy()
    for label in np.unique(y).tolist():
        is_own = y == label
        if any(_differ(own[is_own], own[~is_own]) for own in (seconds, relative)):
            raise ValueError(
                f"the windows' length gives the label away: those of {label!r} last "
                f"{_usual(seconds[is_own])}, and the others {_usual(seconds[~is_own])}. Extract "
                f"them again with {spelled('window')}"
            )


def _differ(some: NDArray[Any], others: NDArray[Any]) -> bool:
    both = np.r_[some, others]
    if min(len(some), len(others)) < 2 or not both.max() > ALIKE * both.min():
        return False
    steps = (np.round(np.log(own / np.median(both)) / np.log(ALIKE)) for own in (some, others))
    gap, p = ks_2samp(*steps, method="asymp")
    return bool(gap == 1 or (gap >= _LEAST_GAP and p < _CHANCE))


def _usual(seconds: NDArray[Any]) -> str:
    low, high = (f"{own:.3g}" for own in np.percentile(seconds, [10, 90]))
    return f"{low} s" if low == high else f"{low} to {high} s"


def refuse_scale(y: NDArray[Any], what: str) -> None:
    """Refuse measurements as labels, where classes are needed."""
    if y.dtype.kind == "f" and (y % 1).any() and (count := len(np.unique(y))) > MOST_CLASSES:
        raise ValueError(
            f"{what} needs classes, but the labels are {count:,} different numbers: those suit a "
            "regression"
        )


def refuse_overlap(tables: Iterable[object], times: pd.DataFrame | None) -> None:
    """Refuse windows that may overlap, where one subject's are split between folds."""
    tables = list(tables)
    overlap = _stated(tables, "overlap") if times is None else timing_of(times)["overlap"]
    cuts = [_attrs(own).get("painfeat", {}).get("parameters", {}) for own in tables]
    if overlap or (times is None and any(0 < (c.get("hop") or 0) < c.get("window") for c in cuts)):
        raise ValueError(
            "the windows overlap, so folds within a subject would test on samples that they "
            "trained on: extract them without overlap, or leave whole subjects out"
        )
    if overlap is None and times is not None:
        raise ValueError(
            "folds within a subject need windows that do not overlap, and without end_s or its "
            "record the table cannot show that: extract it again"
        )


def _stated(tables: Iterable[object], fact: str) -> bool:
    return any(_attrs(table).get(TIMING, {}).get(fact) for table in tables)


def _attrs(table: object) -> dict[str, Any]:
    return getattr(table, "attrs", {})
