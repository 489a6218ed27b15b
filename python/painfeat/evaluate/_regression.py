"""Pain intensity as regression."""

from collections.abc import Callable
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.cluster import KMeans
from sklearn.model_selection import KFold, StratifiedKFold

from .._util.parameters import count, one_of
from .._util.types import Floats
from ._folds import (
    Data,
    Features,
    Indices,
    Score,
    Task,
    refuse_overlap,
    repeats_of,
    require_subjects,
    run,
    usable,
)
from ._models import REGRESSORS, Model, fitted, is_random, named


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
    random_state: int = 0,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """Predict the level as a number, as Pouromran et al., PLOS ONE (2021) do.

    Parameters
    ----------
    X, y, subjects, repeats, random_state, n_jobs
        As for `levels`.
    protocol : {"independent", "dependent", "cluster"}
        ``"independent"`` leaves one subject out. ``"dependent"`` cross-validates within each
        subject. ``"cluster"`` groups the other subjects by their mean features at each level,
        and gives the test subject the model of the nearest group: the first three quarters of
        their windows at each level, with labels, choose it, and the rest are the test.
    model : str or scikit-learn regressor
        ``"svr"``, ``"linear"``, ``"forest"``, ``"knn"``, ``"boosting"`` or ``"network"``, or
        your own.
    folds : int
        For ``"dependent"``. They are stratified if every level has that many windows.
    n_clusters : int
        For ``"cluster"``.
    scale : bool
        Whether to apply `scale_by_subject` first, as the paper does.

    Returns
    -------
    DataFrame
        ``features``, ``model``, ``protocol``, ``repeat`` and ``subject``, then the test
        ``windows``, ``mae`` and ``rmse``.

    Examples
    --------
    >>> import painfeat as pf
    >>> study = pf.datasets.make_heat_pain(n_subjects=4, fs=8)  # synthetic
    >>> scores = pf.evaluate.regression(pf.hcf(study.X, fs=8), study.y, study.subjects, n_jobs=1)
    >>> scores.columns.tolist()
    ['features', 'model', 'protocol', 'repeat', 'subject', 'windows', 'mae', 'rmse']
    """
    one_of("protocol", protocol, ("independent", "dependent", "cluster"))
    data = usable(X, y, subjects, scale)
    if data.y.dtype.kind not in "biuf":
        raise ValueError(f"regression needs numbers as labels, got {data.y[0].item()!r}")
    title, estimator = named(model, REGRESSORS)
    seed = count("random_state", random_state, least=0)
    function: Callable[..., list[Score]] = _independent
    settings: tuple[int, ...] = ()
    if protocol == "independent":
        require_subjects(data, 2)
    elif protocol == "dependent":
        refuse_overlap(X)
        function, settings = _dependent, (count("folds", folds, least=2),)
        _require_windows(data, np.bincount(data.subjects) >= folds, f"{folds} windows")
    else:
        function, settings = _cluster, (count("n_clusters", n_clusters),)
        require_subjects(data, n_clusters + 1)
        testable = [
            _is_last_quarter(data.y[data.subjects == s]).any() for s in range(len(data.names))
        ]
        _require_windows(data, np.array(testable), "4 windows of one level")

    runs = repeats_of(count("repeats", repeats), protocol != "independent" or is_random(estimator))
    target = data.y.astype(np.float64)
    tasks = [
        Task(
            {"features": name, "model": title, "protocol": protocol},
            function,
            (estimator, seed + own[0], table, target, data.subjects, subject, *settings),
            own,
        )
        for name, table in data.sets.items()
        for own in runs
        for subject in range(len(data.names))
    ]
    return run(tasks, data.names, n_jobs)


def _require_windows(data: Data, has_enough: ArrayLike, needed: str) -> None:
    if not np.all(has_enough):
        subject = data.names[np.argmin(has_enough)]
        raise ValueError(
            f"this protocol needs {needed} from each subject, and {subject!r} has fewer"
        )


def _score(subject: int, errors: Floats) -> list[Score]:
    mae, rmse = np.abs(errors).mean(), np.sqrt(np.square(errors).mean())
    return [{"subject": subject, "windows": len(errors), "mae": mae, "rmse": rmse}]


def _errors(
    model: Model, seed: int, X: Floats, y: Floats, subjects: Indices, train: Indices, test: Indices
) -> Floats:
    predicted = fitted(model, seed, X[train], y[train], subjects[train]).predict(X[test])
    errors: Floats = np.ravel(predicted) - y[test]
    return errors


def _independent(
    model: Model, seed: int, X: Floats, y: Floats, subjects: Indices, subject: int
) -> list[Score]:
    train, test = np.flatnonzero(subjects != subject), np.flatnonzero(subjects == subject)
    return _score(subject, _errors(model, seed, X, y, subjects, train, test))


def _dependent(
    model: Model, seed: int, X: Floats, y: Floats, subjects: Indices, subject: int, folds: int
) -> list[Score]:
    own = np.flatnonzero(subjects == subject)
    _, codes, sizes = np.unique(y[own], return_inverse=True, return_counts=True)
    splitter = StratifiedKFold if sizes.min() >= folds else KFold
    errors = [
        _errors(model, seed, X, y, subjects, own[train], own[test])
        for train, test in splitter(folds, shuffle=True, random_state=seed).split(own, codes)
    ]
    return _score(subject, np.concatenate(errors))


def _cluster(
    model: Model, seed: int, X: Floats, y: Floats, subjects: Indices, subject: int, n_clusters: int
) -> list[Score]:
    own = np.flatnonzero(subjects == subject)
    test = own[_is_last_quarter(y[own])]
    seen = np.delete(np.arange(len(y)), test)
    means = pd.DataFrame(pd.DataFrame(X[seen]).groupby([subjects[seen], y[seen]]).mean().unstack())
    others = means.drop(subject).dropna(axis=1, how="all")
    # A level that a subject lacks gets the others' mean, so that it favours no group.
    profiles = means[others.columns].fillna(others.mean()).to_numpy()
    is_other = means.index != subject
    groups = KMeans(n_clusters, n_init=10, random_state=seed).fit(profiles[is_other])
    alike = others.index[groups.labels_ == groups.predict(profiles[~is_other])[0]]
    train = np.flatnonzero(np.isin(subjects, alike))
    return _score(subject, _errors(model, seed, X, y, subjects, train, test))


def _is_last_quarter(y: Floats) -> NDArray[np.bool_]:
    """Go level by level, as a table that is sorted by level ends with the highest alone."""
    by_level = pd.Series(y).groupby(y)
    return (by_level.cumcount(ascending=False) < by_level.transform("size") // 4).to_numpy()
