"""Pain intensity as regression."""

from __future__ import annotations

from collections.abc import Iterable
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
from ._data import Dataset, Features, usable_windows
from ._folds import CrossValidation, Problem
from ._guards import refuse_overlap
from ._model_spec import model_specs
from ._models import Estimator, Grid
from ._runs import Indices, Splits, fold_testing, split_by_run, too_few_runs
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
    if test_subjects is not None and protocol != "independent":
        raise ValueError(f"{arg_name('test_subjects')} goes with the independent protocol")
    validation = CrossValidation(repeats, random_state, n_jobs, scheduler, predictions)
    specs = model_specs([model], is_classifier=False, tune=tune, top=top)
    data = usable_windows(X, y, subjects, scale=scale, times=times, impute=impute).as_regression()
    if protocol == "independent":
        problem = independent(data, test_subjects)
    elif protocol == "dependent":
        problem = _dependent(data, count("folds", folds, least=2))
    else:
        problem = _by_cluster(data, count("n_clusters", n_clusters))
    results = validation.run(data, specs, [problem])
    if predictions and protocol == "cluster":
        clusters = {name: _clusters(data, name, n_clusters, random_state) for name in data.sets}
        pairs = zip(results["features"], results["subject"], strict=True)
        results[SUBJECT_CLUSTER] = [clusters[name][subject] for name, subject in pairs]
    return results


def independent(data: Dataset, test_subjects: Iterable[Any] | None) -> Problem:
    """Give the regression that tests each subject in turn, or those of a fixed split."""
    folds = [fold_testing(is_test) for is_test in data.test_masks(test_subjects)]
    return Problem([], folds, {"protocol": "independent"})


def _dependent(data: Dataset, n_folds: int) -> Problem:
    """Deal each subject's runs out to folds of that subject alone."""
    refuse_overlap(data.overlap)
    _require_windows(data, np.bincount(data.subjects) >= n_folds, f"{n_folds} windows")
    n_runs = pd.Series(data.runs).groupby(data.subjects).nunique().to_numpy()
    least = min(n_folds, _FEWEST_RUNS)
    _require_runs(data, n_runs >= least, f"{least} runs")

    def draw_folds(X: Floats, seed: int) -> Splits:
        folds = []
        for subject in range(len(data.subject_names)):
            windows = np.flatnonzero(data.subjects == subject)
            splits = split_by_run(data.y[windows], data.runs[windows], n_folds, seed, stratify=True)
            folds += [(windows[train], windows[test]) for train, test in splits]
        return folds

    return Problem([], draw_folds, {"protocol": "dependent"})


def _by_cluster(data: Dataset, n_clusters: int) -> Problem:
    """Test each subject's last quarter, with the cluster that their earlier windows resemble."""
    data.require_subjects(n_clusters + 1)
    could_test = _is_last_quarter(data, runs=np.arange(len(data.y)))
    _require_windows(data, np.bincount(data.subjects, could_test) > 0, "4 windows of one level")
    is_last = _is_last_quarter(data, data.runs)
    _require_runs(data, np.bincount(data.subjects, is_last) > 0, "2 runs of one level")

    def draw_folds(X: Floats, seed: int) -> Splits:
        profiles, early = _profiles(data, X), _profiles(data, X, ~is_last)
        folds = []
        for subject in profiles.index:
            others = profiles.drop(subject).dropna(axis=1, how="all")
            k_means = _k_means(others, n_clusters, seed)
            # A level that a subject lacks gets the others' mean, so that it favours no cluster.
            profile = early.reindex([subject], columns=others.columns).fillna(others.mean())
            alike = others.index[k_means.labels_ == k_means.predict(profile.to_numpy())[0]]
            is_test = is_last & (data.subjects == subject)
            folds.append(fold_testing(is_test, is_test | np.isin(data.subjects, alike)))
        return folds

    return Problem([], draw_folds, {"protocol": "cluster"})


def _require_windows(data: Dataset, has_enough: Mask, needed: str) -> None:
    if not has_enough.all():
        name = data.subject_names[np.argmin(has_enough)]
        raise ValueError(f"this protocol needs {needed} from each subject, and {name!r} has fewer")


def _require_runs(data: Dataset, has_enough: Mask, needed: str) -> None:
    if not has_enough.all():
        name = data.subject_names[np.argmin(has_enough)]
        raise too_few_runs(f"this protocol needs {needed} from each subject", repr(name))


def _clusters(data: Dataset, set_name: str, n_clusters: int, seed: int) -> dict[Any, int]:
    """Cluster all subjects at once. This is only for reports, as each fold clusters anew."""
    early = _profiles(data, data.sets[set_name], ~_is_last_quarter(data, data.runs))
    labels = _k_means(early.dropna(axis=1, how="all"), n_clusters, seed).labels_
    return dict(zip(data.subject_names, pd.factorize(labels)[0] + 1, strict=True))


def _profiles(data: Dataset, X: Floats, windows: Mask | slice = slice(None)) -> pd.DataFrame:
    """Give each subject's mean features at each level, in these windows."""
    means = pd.DataFrame(X[windows]).groupby([data.subjects[windows], data.y[windows]]).mean()
    return pd.DataFrame(means.unstack())


def _k_means(profiles: pd.DataFrame, n_clusters: int, seed: int) -> Estimator:
    filled = profiles.fillna(profiles.mean()).to_numpy()
    return KMeans(n_clusters, n_init=10, random_state=seed).fit(filled)


def _is_last_quarter(data: Dataset, runs: Indices) -> Mask:
    """Mark the last quarter of each subject's windows at each level.

    The last quarter of a whole table that is sorted by level would hold only the highest. A run
    that reaches into the quarter is taken whole, unless it is its level's first.
    """
    levels = pd.Series(data.y).groupby(runs).transform("first")
    by_level = pd.Series(runs).groupby([data.subjects, levels])
    is_last = by_level.cumcount(ascending=False) < by_level.transform("size") // 4
    is_later: Mask = runs != by_level.transform("first").to_numpy()
    return np.isin(runs, runs[is_last]) & is_later
