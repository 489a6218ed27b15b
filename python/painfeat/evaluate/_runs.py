"""Keeps each run of consecutive windows with one label together, where folds split a subject.

A signal drifts slowly, so a window's neighbours would give its label away.
"""

from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.model_selection import KFold, StratifiedKFold

from .._util.types import Mask

Indices: TypeAlias = NDArray[np.intp]
Splits: TypeAlias = list[tuple[Indices, Indices]]

# A rating moves slowly if neighbouring runs correlate this much, which chance rarely gives from so
# many changes. Its runs are then joined into a few stretches of time.
_SLOW_CORRELATION = 0.5
_FEWEST_CHANGES = 20
_STRETCHES = 10


def runs_of(times: pd.DataFrame, y: NDArray[Any], subjects: Indices) -> Indices:
    """Give the number of each window's run, an unbroken stretch of one label in one recording.

    A pause or a flagged window breaks no run.
    """
    files = times.groupby([subjects, times["source"]], dropna=False, sort=False).ngroup().to_numpy()
    starts = times["start_s"].to_numpy(float)
    # Where times repeat within a file, as those of a data set's trials do, the rows' order counts.
    is_repeat = pd.DataFrame({"file": files, "start": starts}).duplicated()
    order = np.lexsort((np.where(np.isin(files, files[is_repeat]), 0, starts), files, subjects))
    y, subjects = y[order], subjects[order]
    follows = np.r_[False, (np.diff(files[order]) == 0) & ~(np.diff(starts[order]) <= 0)]
    begins = ~follows | np.r_[True, y[1:] != y[:-1]]
    if y.dtype.kind in "iuf":
        for windows in np.split(np.arange(len(y)), 1 + np.flatnonzero(np.diff(subjects))):
            begins[windows] = _join_slow_runs(y[windows], begins[windows], follows[windows])
    runs = np.empty(len(y), np.intp)
    runs[order] = np.cumsum(begins)
    return np.asarray(pd.factorize(runs)[0], np.intp)


def _join_slow_runs(y: NDArray[Any], begins: NDArray[Any], follows: NDArray[Any]) -> NDArray[Any]:
    """Mark where one subject's runs begin, after joining those of a rating that moves slowly."""
    changes = np.flatnonzero(begins & follows)
    if len(changes) < _FEWEST_CHANGES:
        return begins
    with np.errstate(invalid="ignore", divide="ignore"):
        if not np.corrcoef(y[changes - 1], y[changes])[0, 1] > _SLOW_CORRELATION:
            return begins
    stretches = (np.cumsum(begins) - 1) * _STRETCHES // begins.sum()
    return np.asarray(np.diff(stretches, prepend=-1) > 0)


def split_by_run(y: NDArray[Any], runs: Indices, folds: int, seed: int, stratify: bool) -> Splits:
    """Deal whole runs out to at most `folds` folds, stratified if every label has enough runs."""
    _, first_windows, run_of_window = np.unique(runs, return_index=True, return_inverse=True)
    _, labels, runs_per_label = np.unique(y[first_windows], return_inverse=True, return_counts=True)
    folds = min(folds, len(labels))
    splitter = StratifiedKFold if stratify and runs_per_label.min() >= folds else KFold
    splits = splitter(folds, shuffle=True, random_state=seed).split(labels, labels)
    return [fold_testing(np.isin(run_of_window, test_runs)) for _, test_runs in splits]


def fold_testing(is_test: Mask, is_used: Mask | bool = True) -> tuple[Indices, Indices]:
    """Give the training and the test windows, among those that are used."""
    return np.flatnonzero(~is_test & is_used), np.flatnonzero(is_test & is_used)


def too_few_runs(needed: str, whose: str) -> ValueError:
    """Give the error that explains why a subject's windows cannot be split."""
    return ValueError(
        f"{needed}, and {whose} has fewer. Windows in a row with one label count as one run, since "
        "a signal's drift would tell their label: leave whole subjects out"
    )
