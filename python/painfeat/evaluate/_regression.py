"""Pain intensity as regression."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import product
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.cluster import KMeans

from .._util.arg_names import arg_name
from .._util.docstrings import documented
from .._util.parameters import count, one_of
from .._util.types import Floats, Mask
from ._classification import levels
from ._data import Dataset, Features, by_name, usable_windows
from ._folds import Fold, Problem, Task, run_tasks, tasks_for
from ._guards import refuse_overlap
from ._model_spec import model_specs
from ._models import Estimator, Grid
from ._runs import Indices, split_by_run, too_few_runs
from ._summary import SUBJECT_CLUSTER

PROTOCOLS = ("independent", "dependent", "cluster")
# With fewer runs of two labels, a fold could train on one label alone.
_FEWEST_RUNS = 4


@documented(levels)
def regression(
    X: Features,
    y: ArrayLike,
    subjects: ArrayLike,
    *,
    protocol: Literal["independent", "dependent", "cluster"] = "independent",
    model: Estimator = "svr",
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
    specs = model_specs([(None, model)], is_classifier=False, tune=tune, top=top)
    data = usable_windows(X, y, subjects, scale=scale, times=times, impute=impute)
    target = data.numbers()
    data.warn_of_lost_labels()
    seed = count("random_state", random_state, least=0)
    if test_subjects is not None and protocol != "independent":
        raise ValueError(f"{arg_name('test_subjects')} goes with the independent protocol")
    if protocol == "independent":
        data.require_subjects(2)
    elif protocol == "dependent":
        refuse_overlap(by_name(X).values(), times)
        has_enough = np.bincount(data.subjects) >= count("folds", folds, least=2)
        _require_windows(data, has_enough, f"{folds} windows")
        n_runs = pd.Series(data.runs).groupby(data.subjects).nunique().to_numpy()
        least = min(folds, _FEWEST_RUNS)
        _require_runs(data, n_runs >= least, f"{least} runs")
    else:
        data.require_subjects(count("n_clusters", n_clusters) + 1)
        could_test = _is_last_quarter(target, data.subjects, np.arange(len(target)))
        _require_windows(data, np.bincount(data.subjects, could_test) > 0, "4 windows of one level")
        is_tested = _is_last_quarter(target, data.subjects, data.runs)
        _require_runs(data, np.bincount(data.subjects, is_tested) > 0, "2 runs of one level")

    def random_folds(problem: Problem, repeat: int) -> Iterator[Fold]:
        if protocol == "dependent":
            return _folds_within_subjects(problem, folds, seed + repeat)
        return _folds_by_cluster(problem, n_clusters, seed + repeat)

    problems = {
        name: Problem(table, target, data.subjects, data.rows, data.runs, classes=[])
        for name, table in data.sets.items()
    }
    tasks: list[Task] = []
    for (name, problem), spec in product(problems.items(), specs):
        if protocol == "independent":
            fixed = [problem.fold_testing(is_test) for is_test in data.test_masks(test_subjects)]
            tasks += tasks_for(name, spec, fixed, repeats, protocol=protocol)
        else:
            tasks += tasks_for(
                name, spec, partial(random_folds, problem), repeats, protocol=protocol
            )
    results = run_tasks(tasks, data, predictions, random_state, n_jobs, scheduler)
    if predictions and protocol == "cluster":
        clusters = {
            name: dict(zip(data.subject_names, _clusters(problem, n_clusters, seed), strict=True))
            for name, problem in problems.items()
        }
        pairs = zip(results["features"], results["subject"], strict=True)
        results[SUBJECT_CLUSTER] = [clusters[name][subject] for name, subject in pairs]
    return results


def _require_windows(data: Dataset, has_enough: Mask, needed: str) -> None:
    if not has_enough.all():
        name = data.subject_names[np.argmin(has_enough)]
        raise ValueError(f"this protocol needs {needed} from each subject, and {name!r} has fewer")


def _require_runs(data: Dataset, has_enough: Mask, needed: str) -> None:
    if not has_enough.all():
        name = data.subject_names[np.argmin(has_enough)]
        raise too_few_runs(f"this protocol needs {needed} from each subject", repr(name))


def _folds_within_subjects(problem: Problem, folds: int, seed: int) -> Iterator[Fold]:
    for subject in np.unique(problem.subjects):
        alone = problem.subset(problem.subjects == subject)
        for train, test in split_by_run(alone.y, alone.runs, folds, seed, stratify=True):
            yield Fold(alone, train, test)


def _folds_by_cluster(problem: Problem, n_clusters: int, seed: int) -> Iterator[Fold]:
    """Test each subject's last quarter, with the cluster that their earlier windows resemble."""
    is_last = _is_last_quarter(problem.y, problem.subjects, problem.runs)
    profiles = _profiles(problem)
    early_profiles = _profiles(problem.subset(~is_last))
    for subject in profiles.index:
        others = profiles.drop(subject).dropna(axis=1, how="all")
        k_means = _k_means(others, n_clusters, seed)
        # A level that a subject lacks gets the others' mean, so that it favours no cluster.
        profile = early_profiles.reindex([subject], columns=others.columns).fillna(others.mean())
        alike = others.index[k_means.labels_ == k_means.predict(profile.to_numpy())[0]]
        test = np.flatnonzero(is_last & (problem.subjects == subject))
        yield Fold(problem, np.flatnonzero(np.isin(problem.subjects, alike)), test)


def _clusters(problem: Problem, n_clusters: int, seed: int) -> list[int]:
    """Cluster all subjects at once. This is only for reports, as each fold clusters anew."""
    is_last = _is_last_quarter(problem.y, problem.subjects, problem.runs)
    profiles = _profiles(problem.subset(~is_last)).dropna(axis=1, how="all")
    return list(pd.factorize(_k_means(profiles, n_clusters, seed).labels_)[0] + 1)


def _profiles(problem: Problem) -> pd.DataFrame:
    """Give each subject's mean features at each level."""
    means = pd.DataFrame(problem.X).groupby([problem.subjects, problem.y]).mean()
    return pd.DataFrame(means.unstack())


def _k_means(profiles: pd.DataFrame, n_clusters: int, seed: int) -> Estimator:
    filled = profiles.fillna(profiles.mean()).to_numpy()
    return KMeans(n_clusters, n_init=10, random_state=seed).fit(filled)


def _is_last_quarter(y: Floats, subjects: Indices, runs: Indices) -> Mask:
    """Mark the last quarter of each subject's windows at each level.

    The last quarter of a whole table that is sorted by level would hold only the highest. A run
    that reaches into the quarter is taken whole, unless it is its level's first.
    """
    levels = pd.Series(y).groupby(runs).transform("first")
    by_level = pd.Series(runs).groupby([subjects, levels])
    is_last = by_level.cumcount(ascending=False) < by_level.transform("size") // 4
    is_later: Mask = runs != by_level.transform("first").to_numpy()
    return np.isin(runs, runs[is_last]) & is_later
