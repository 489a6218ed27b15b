"""Refuses evaluations whose scores would come from how the windows were cut."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.stats import ks_2samp

from .._pipeline.timing import ALIKE, TIMING, lengths_of, timing_of
from .._util.arg_names import arg_name

#: Numeric labels with more values than this are continuous, and not classes.
MOST_CLASSES = 20
# Lengths give a label away if the Kolmogorov-Smirnov statistic is this large, and significant.
_LEAST_KS_STATISTIC = 0.15
_SIGNIFICANCE = 0.01
# A few long spans give that test little power. So this ratio of typical lengths is enough by
# itself, with so many windows on each side.
_REVEALING_RATIO = 1.5
_FEWEST_FOR_RATIO = 5


class WindowTimes(NamedTuple):
    """What is known of when the windows lie."""

    #: Each window's length, if the lengths differ.
    seconds: NDArray[Any] | None
    #: Whether windows overlap, or None if their times cannot tell.
    overlap: bool | None
    #: Each window's ``source`` and ``start_s``, if they are known.
    starts: pd.DataFrame | None


def checked_times(
    tables: Iterable[object], times: pd.DataFrame | None, n_windows: int
) -> WindowTimes:
    """Read the `times`, or else what columns that were taken from an extracted table remember."""
    if times is not None:
        if not isinstance(times, pd.DataFrame) or len(times) != n_windows or "start_s" not in times:
            raise ValueError(
                f"times must be a table of the {n_windows} windows, with start_s and end_s"
            )
        found = timing_of(times)
        seconds = np.asarray(lengths_of(times), np.float64) if found["lengths_differ"] else None
        return WindowTimes(seconds, found["overlap"], times.reindex(columns=["source", "start_s"]))
    overlap, starts = False, None
    for table in (table for table in tables if isinstance(table, pd.DataFrame | pd.Series)):
        recorded = table.attrs.get(TIMING, {})
        if recorded.get("lengths_differ"):
            raise ValueError(
                "the windows differ in length, which can give their labels away: pass the table "
                "as times=, so that this is checked, or extract with a window"
            )
        settings = table.attrs.get("painfeat", {}).get("parameters", {})
        has_short_hop = 0 < (settings.get("hop") or 0) < (settings.get("window") or 0)
        overlap = overlap or has_short_hop or bool(recorded.get("overlap"))
        if starts is None and recorded.get("follow"):
            # The columns keep the numbers of the table's rows, which follow the time.
            numbers = table.index if table.index.dtype.kind in "iu" else range(len(table))
            starts = pd.DataFrame({"source": "", "start_s": np.asarray(numbers)})
    return WindowTimes(None, overlap, starts)


def refuse_revealing_lengths(
    seconds: NDArray[Any], y: NDArray[Any], subjects: NDArray[np.intp]
) -> None:
    """Refuse windows whose lengths go with their labels: many features grow with the length."""
    # One empty cell would make every comparison false.
    is_known = seconds > 0
    seconds, y, subjects = seconds[is_known], y[is_known], subjects[is_known]
    if y.dtype.kind in "iuf" and len(np.unique(y)) > MOST_CLASSES:
        y = np.asarray(pd.qcut(y, 4, duplicates="drop"), str)
    # Scaling within subjects would reveal a difference that the subjects' unequal paces hide.
    relative = seconds / pd.Series(seconds).groupby(subjects).transform("median").to_numpy()
    for label in np.unique(y).tolist():
        has_label = y == label
        if _lengths_differ(seconds, has_label) or _lengths_differ(relative, has_label):
            raise ValueError(
                f"the windows' length gives the label away: those of {label!r} last "
                f"{_usual_range(seconds[has_label])}, and the others "
                f"{_usual_range(seconds[~has_label])}. Extract them again with {arg_name('window')}"
            )


def _lengths_differ(lengths: NDArray[Any], has_label: NDArray[Any]) -> bool:
    fewest = min(has_label.sum(), (~has_label).sum())
    if fewest < 2 or not lengths.max() > ALIKE * lengths.min():
        return False
    logs = np.log(lengths / np.median(lengths))
    ratio = np.exp(abs(logs[has_label].mean() - logs[~has_label].mean()))
    if fewest >= _FEWEST_FOR_RATIO and ratio >= _REVEALING_RATIO:
        return True
    # Lengths that differ only by rounding to samples fall into one bin.
    bins = np.round(logs / np.log(ALIKE))
    statistic, p = ks_2samp(bins[has_label], bins[~has_label], method="asymp")
    return bool(statistic == 1 or (statistic >= _LEAST_KS_STATISTIC and p < _SIGNIFICANCE))


def _usual_range(seconds: NDArray[Any]) -> str:
    low, high = (f"{length:.3g}" for length in np.percentile(seconds, [10, 90]))
    return f"{low} s" if low == high else f"{low} to {high} s"


def refuse_continuous(y: NDArray[Any], what: str) -> None:
    """Refuse measurements as labels, where classes are needed."""
    if y.dtype.kind == "f" and (y % 1).any() and (count := len(np.unique(y))) > MOST_CLASSES:
        raise ValueError(
            f"{what} needs classes, but the labels are {count:,} different numbers: those suit a "
            "regression, such as the protocol 'independent'"
        )


def refuse_overlap(overlap: bool | None) -> None:
    """Refuse windows that may overlap, where one subject's are split between folds."""
    if overlap:
        raise ValueError(
            "the windows overlap, so folds within a subject would test on samples that they "
            "trained on: extract them without overlap, or leave whole subjects out"
        )
    if overlap is None:
        raise ValueError(
            "folds within a subject need windows that do not overlap, and without end_s or its "
            "record the table cannot show that: extract it again"
        )
