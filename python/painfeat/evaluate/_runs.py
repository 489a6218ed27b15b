"""Keeps a label's windows in a row together, where folds split one subject.

A signal drifts slowly, so a window's neighbours would give its label away.
"""

from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.model_selection import KFold, StratifiedKFold

from .._pipeline.timing import TIMING

Indices: TypeAlias = NDArray[np.intp]
Splits: TypeAlias = list[tuple[Indices, Indices]]

# From this correlation between neighbouring runs, a rating moves slowly. Chance rarely reaches it.
_SLOW, _FEWEST_TO_TELL = 0.5, 20
# So many stretches of time take the place of such a rating's runs.
_STRETCHES = 10


def runs_of(
    tables: Iterable[object],
    times: pd.DataFrame | None,
    rows: Indices,
    y: NDArray[Any],
    subjects: Indices,
) -> Indices:
    """Give each window's unbroken run of one label in one recording, counted as the rows come.

    `y` and `subjects` are those of some `rows`. A pause or a flagged window breaks no run. Without
    times, each window is a run.
    """
    if (clock := _clock(tables, times)) is None:
        return np.arange(len(rows))
    clock = clock.iloc[rows]
    files = clock.groupby([subjects, clock["source"]], dropna=False, sort=False).ngroup().to_numpy()
    starts = clock["start_s"].to_numpy(float)
    # Where times repeat, as those of a data set's trials do, only the rows' order tells.
    repeats = pd.DataFrame({"file": files, "start": starts}).duplicated()
    order = np.lexsort((np.where(np.isin(files, files[repeats]), 0, starts), files, subjects))
    y, subjects = y[order], subjects[order]
    follows = np.r_[False, (np.diff(files[order]) == 0) & ~(np.diff(starts[order]) <= 0)]
    begins = ~follows | np.r_[True, y[1:] != y[:-1]]
    if y.dtype.kind in "iuf":
        for own in np.split(np.arange(len(y)), 1 + np.flatnonzero(np.diff(subjects))):
            begins[own] = _in_stretches(y[own], begins[own], follows[own])
    runs = np.empty(len(y), np.intp)
    runs[order] = np.cumsum(begins)
    return np.asarray(pd.factorize(runs)[0], np.intp)


def _clock(tables: Iterable[object], times: pd.DataFrame | None) -> pd.DataFrame | None:
    if times is not None:
        return times.reindex(columns=["source", "start_s"])
    for own in tables:
        # Columns that were taken from a table keep the numbers of its rows, which follow the time.
        if isinstance(own, pd.DataFrame | pd.Series) and own.attrs.get(TIMING, {}).get("follow"):
            places = own.index if own.index.dtype.kind in "iu" else range(len(own))
            return pd.DataFrame({"source": "", "start_s": np.asarray(places)})
    return None


def _in_stretches(y: NDArray[Any], begins: NDArray[Any], follows: NDArray[Any]) -> NDArray[Any]:
    """Join one subject's runs if the label is a rating that moves slowly, and so also lasts."""
    steps = np.flatnonzero(begins & follows)
    if len(steps) < _FEWEST_TO_TELL:
        return begins
    with np.errstate(invalid="ignore", divide="ignore"):
        if not np.corrcoef(y[steps - 1], y[steps])[0, 1] > _SLOW:
            return begins
    stretches = (np.cumsum(begins) - 1) * _STRETCHES // begins.sum()
    return np.asarray(np.diff(stretches, prepend=-1) > 0)


def whole_runs(y: NDArray[Any], runs: Indices, folds: int, seed: int, stratify: bool) -> Splits:
    """Deal out runs to so many folds at most, stratified if every label has enough of them."""
    _, first, members = np.unique(runs, return_index=True, return_inverse=True)
    _, codes, sizes = np.unique(y[first], return_inverse=True, return_counts=True)
    folds = min(folds, len(first))
    kind = StratifiedKFold if stratify and sizes.min() >= folds else KFold
    tests = (own for _, own in kind(folds, shuffle=True, random_state=seed).split(codes, codes))
    masks = (np.isin(members, own) for own in tests)
    return [(np.flatnonzero(~is_test), np.flatnonzero(is_test)) for is_test in masks]


def too_few_runs(needed: str, whose: str) -> ValueError:
    """Word why a subject's windows cannot be split."""
    return ValueError(
        f"{needed}, and {whose} has fewer. Windows in a row with one label count as one run, since "
        "a signal's drift would tell their label: leave whole subjects out"
    )
