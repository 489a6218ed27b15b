"""Pain intensity as regression."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.cluster import KMeans

from .._util.docstrings import documented
from .._util.parameters import count, one_of
from .._util.spelling import spelled
from .._util.types import Floats, Mask
from ._classification import levels
from ._data import Data, Features, by_name, name_lost_labels, usable
from ._folds import Fold, Problem, Task, repeats_of, run
from ._guards import refuse_overlap
from ._models import Grid, Model
from ._recipe import recipes
from ._runs import Indices, too_few_runs, whole_runs
from ._summary import SUBJECT_CLUSTER

PROTOCOLS = ("independent", "dependent", "cluster")
# With fewer, a fold of two labels trains on one alone.
_FEWEST_RUNS = 4


@documented(levels)
def regression(
    X: Features,
    y: ArrayLike,
    subjects: ArrayLike,
    *,
    protocol: Literal["independent", "dependent", "cluster"] = "independent",
    model: Model = "svr",
    repeats: int = 1,
    folds: int = 10,
    n_clusters: int = 4,
    scale: bool = True,
    tune: bool | Grid = False,
    top: int | Iterable[int] | None = None,
    test_subjects: Iterable[Any] | None = None,
    times: pd.DataFrame | None = None,
    impute: bool = False,
    predictions: bool = False,
    random_state: int = 0,
    n_jobs: int | None = None,
    scheduler: object = None,
) -> pd.DataFrame:
    """Predict the level as a number, as Pouromran et al., PLOS ONE (2021) do.

    Parameters
    ----------
    protocol : {"independent", "dependent", "cluster"}
        ``"independent"`` leaves one subject out. ``"dependent"`` cross-validates within each
        subject. ``"cluster"`` groups the other subjects by their mean features at each level,
        and gives the test subject the model of the nearest group: the first three quarters of
        their windows at each level, with labels, choose it, and the rest are the test. Both
        keep windows in a row with one label on one side, as far as `times` shows them.
    model : str or scikit-learn regressor
        ``"svr"``, ``"linear"``, ``"forest"``, ``"knn"``, ``"boosting"``, ``"network"``, with
        its extra ``"xgboost"``, or your own.
    folds : int
        For ``"dependent"``. They are stratified if every level has that many runs of windows,
        and fewer if the runs are.
    n_clusters : int
        For ``"cluster"``.
    scale : bool
        Whether to apply `scale_by_subject` first, as the paper does.

    Returns
    -------
    DataFrame
        ``features``, ``model``, ``protocol``, ``repeat`` and ``subject``, then the test
        ``windows``, ``mae`` and ``rmse``; or the predictions.

    Examples
    --------
    >>> import painfeat as pf
    >>> study = pf.datasets.make_heat_pain(n_subjects=4, fs=8)  # synthetic
    >>> scores = pf.evaluate.regression(pf.hcf(study.X, fs=8), study.y, study.subjects, n_jobs=1)
    >>> scores.columns.tolist()
    ['features', 'model', 'protocol', 'repeat', 'subject', 'windows', 'mae', 'rmse']
    """
    one_of("protocol", protocol, PROTOCOLS)
    chosen = recipes([(None, model)], is_classifier=False, tune=tune, top=top)
    data = usable(X, y, subjects, scale=scale, times=times, impute=impute)
    target = data.numbers()
    name_lost_labels(data)
    seed = count("random_state", random_state, least=0)
    if test_subjects is not None and protocol != "independent":
        raise ValueError(f"{spelled('test_subjects')} goes with the independent protocol")
    if protocol == "independent":
        data.require_subjects(2)
    elif protocol == "dependent":
        refuse_overlap(by_name(X).values(), times)
        has_enough = np.bincount(data.subjects) >= count("folds", folds, least=2)
        _require_windows(data, has_enough, f"{folds} windows")
        runs, least = (
            pd.Series(data.runs).groupby(data.subjects).nunique(),
            min(folds, _FEWEST_RUNS),
        )
        _require_runs(data, runs.to_numpy() >= least, f"{least} runs")
    else:
        data.require_subjects(count("n_clusters", n_clusters) + 1)
        could_test = _is_last_quarter(target, data.subjects, np.arange(len(target)))
        _require_windows(data, np.bincount(data.subjects, could_test) > 0, "4 windows of one level")
        is_tested = _is_last_quarter(target, data.subjects, data.runs)
        _require_runs(data, np.bincount(data.subjects, is_tested) > 0, "2 runs of one level")

    def folds_of(problem: Problem, repeat: int) -> Iterable[tuple[Problem, Fold]]:
        if protocol == "dependent":
            return _within_subjects(problem, folds, seed + repeat)
        if protocol == "cluster":
            return ((problem, own) for own in _by_cluster(problem, n_clusters, seed + repeat))
        return ((problem, Fold.testing(own)) for own in data.tests(test_subjects))

    problems = {
        name: Problem(table, target, data.subjects, data.rows, data.runs, [])
        for name, table in data.sets.items()
    }
    tasks = [
        Task({"features": name, **recipe.keys, "protocol": protocol}, recipe, part, own, k, fold)
        for name, problem in problems.items()
        for recipe in chosen
        for own in repeats_of(repeats, protocol != "independent" or recipe.is_random)
        for k, (part, fold) in enumerate(folds_of(problem, own[0]))
    ]
    results = run(tasks, data, predictions, random_state, n_jobs, scheduler)
    if predictions and protocol == "cluster":
        clusters = {
            (name, subject): cluster
            for name, problem in problems.items()
            for subject, cluster in zip(
                data.names, _clusters(problem, n_clusters, seed), strict=True
            )
        }
        owners = zip(results["features"], results["subject"], strict=True)
        results[SUBJECT_CLUSTER] = [clusters[own] for own in owners]
    return results


def _require_windows(data: Data, has_enough: Mask, needed: str) -> None:
    if not has_enough.all():
        subject = data.names[np.argmin(has_enough)]
        raise ValueError(
            f"this protocol needs {needed} from each subject, and {subject!r} has fewer"
        )


def _require_runs(data: Data, has_enough: Mask, needed: str) -> None:
    if not has_enough.all():
        subject = data.names[np.argmin(has_enough)]
        raise too_few_runs(f"this protocol needs {needed} from each subject", repr(subject))


def _within_subjects(problem: Problem, folds: int, seed: int) -> Iterator[tuple[Problem, Fold]]:
    for subject in np.unique(problem.subjects):
        own = problem.part(problem.subjects == subject)
        for train, test in whole_runs(own.y, own.runs, folds, seed, stratify=True):
            yield own, Fold(train, test)


def _by_cluster(problem: Problem, n_clusters: int, seed: int) -> Iterator[Fold]:
    is_last = _is_last_quarter(problem.y, problem.subjects, problem.runs)
    whole, calibrations = _profiles(problem), _profiles(problem.part(~is_last))
    for subject in whole.index:
        others = whole.drop(subject).dropna(axis=1, how="all")
        groups = _k_means(others, n_clusters, seed)
        # A level that a subject lacks gets the others' mean, so that it favours no group.
        own = calibrations.reindex([subject], columns=others.columns).fillna(others.mean())
        alike = others.index[groups.labels_ == groups.predict(own.to_numpy())[0]]
        test = np.flatnonzero(is_last & (problem.subjects == subject))
        yield Fold(np.flatnonzero(np.isin(problem.subjects, alike)), test)


def _clusters(problem: Problem, n_clusters: int, seed: int) -> list[int]:
    """Group all subjects at once, only to report by: each fold's clusters are its own."""
    profiles = _profiles(problem.part(~_is_last_quarter(problem.y, problem.subjects, problem.runs)))
    labels = _k_means(profiles.dropna(axis=1, how="all"), n_clusters, seed).labels_
    return list(pd.factorize(labels)[0] + 1)


def _profiles(problem: Problem) -> pd.DataFrame:
    """Give each subject's mean features at each level."""
    means = pd.DataFrame(problem.X).groupby([problem.subjects, problem.y]).mean()
    return pd.DataFrame(means.unstack())


def _k_means(profiles: pd.DataFrame, n_clusters: int, seed: int) -> Model:
    filled = profiles.fillna(profiles.mean()).to_numpy()
    return KMeans(n_clusters, n_init=10, random_state=seed).fit(filled)


def _is_last_quarter(y: Floats, subjects: Indices, runs: Indices) -> Mask:
    """Go level by level, as a table that is sorted by level ends with the highest alone.

    A run that reaches into that quarter is taken whole, unless it is its level's first.
    """
    levels = pd.Series(y).groupby(runs).transform("first")
    by_level = pd.Series(runs).groupby([subjects, levels])
    is_last = by_level.cumcount(ascending=False) < by_level.transform("size") // 4
    is_later: Mask = runs != by_level.transform("first").to_numpy()
    return np.isin(runs, runs[is_last]) & is_later
