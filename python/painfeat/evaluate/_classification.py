"""Baseline against each level, and a comparison of classifiers."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from functools import cache, partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

from .._util.arg_names import arg_name
from .._util.docstrings import documented
from .._util.parameters import count, flag
from .._util.types import Mask
from ._data import Dataset, Features, by_name, usable_windows
from ._folds import Fold, Problem, Task, run_tasks, tasks_for
from ._guards import refuse_overlap
from ._model_spec import ModelSpec, model_specs
from ._models import Estimator, Grid
from ._runs import Splits
from ._scores import rest_labels

COMPARED_MODELS = ("lda", "naive_bayes", "tree", "svm", "forest")


def levels(
    X: Features,
    y: ArrayLike,
    subjects: ArrayLike,
    *,
    baseline: object = None,
    model: Estimator = "forest",
    repeats: int = 5,
    scale: bool = False,
    balanced: bool = True,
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
    """Tell the baseline from each other level in turn, leaving one subject out.

    This is the protocol of Gouverneur et al., Sensors 21:4838 (2021).

    Parameters
    ----------
    X : array-like of shape (windows, features), or dict of them by name
        A window whose features are all NaN in any set is left out of every set. The features of
        several channels, as (windows, channels, features), are put side by side.
    y : array-like of shape (windows,)
        The labels. A window without one is left out.
    subjects : array-like of shape (windows,)
        Each window's subject.
    baseline : optional
        The level that the others are told from. The default is the lowest number, or the label
        ``baseline`` or ``rest``.
    model : str or scikit-learn classifier
        ``"forest"`` (100 trees), ``"lda"``, ``"qda"``, ``"logistic"``, ``"naive_bayes"``,
        ``"tree"``, ``"entropy_tree"``, ``"svm"``, ``"linear_svm"``, ``"knn"``, ``"1nn"``, with
        their extras ``"som"`` and ``"xgboost"``, or your own.
    repeats : int
        How often to run. Repeat k sets the model's seeds to ``random_state + k``.
    scale : bool
        Whether to apply `scale_by_subject` first.
    balanced : bool
        Whether a named model gives each class the same weight, however many windows it has.
    tune : bool or dict
        Whether to search the papers' grid for the model, or your own grid. Each fold does so on
        its training subjects.
    top : int or list of int, optional
        Keep so many features, by their importance in a forest on each fold's training windows.
    test_subjects : list, optional
        A fixed split: these are tested together, and the others train.
    times : DataFrame, optional
        The table that `X` was taken from. Its ``start_s`` and ``end_s`` show whether the windows'
        lengths or overlap would give a false score, and which windows of one label come in a row.
    impute : bool
        Whether to keep every window that any set has features for. The other sets then guess.
    predictions : bool
        Whether to give the held-out predictions instead of their scores.
    random_state : int
        The first seed.
    n_jobs : int, optional
        The most processes to use. The default is all cores, capped by ``OMP_NUM_THREADS``.
    scheduler : str or distributed.Client, optional
        A Dask cluster to fit the folds on.

    Returns
    -------
    DataFrame
        ``features``, ``model``, ``level``, ``repeat`` and ``subject``, then the columns of
        `score`. Predictions have a row for each window instead: its ``fold``, its place in the
        input as ``window``, ``truth``, ``prediction``, and ``p_<class>`` for each class.

    Examples
    --------
    >>> import painfeat as pf
    >>> study = pf.datasets.make_heat_pain(n_subjects=4, fs=8)  # synthetic
    >>> X = pf.hcf(study.X, fs=8)
    >>> scores = pf.evaluate.levels(X, study.y, study.subjects, model="lda", n_jobs=1)
    >>> pf.evaluate.summary(scores)["level"].tolist()
    [1, 2, 3, 4]
    """
    specs = model_specs([(None, model)], is_classifier=True, tune=tune, top=top, balanced=balanced)
    data = usable_windows(X, y, subjects, scale=scale, times=times, impute=impute)
    tasks: list[Task] = []
    for name, spec in product(data.sets, specs):
        tasks += level_tasks(data, name, spec, baseline, repeats, test_subjects)
    return run_tasks(tasks, data, predictions, random_state, n_jobs, scheduler)


def level_tasks(
    data: Dataset,
    set_name: str,
    spec: ModelSpec,
    baseline: object,
    repeats: int,
    test_subjects: Iterable[Any] | None,
    learner: Estimator = None,
) -> Iterator[Task]:
    """Give the fits that tell the baseline from each level, by one set and one model."""
    data.require_subjects(2)
    baseline = _checked_baseline(data, baseline)
    data.warn_of_lost_labels()
    test_masks = data.test_masks(test_subjects)
    whole = all_classes(data, set_name, learner)
    for level in (level for level in whole.classes if level != baseline):
        in_pair = (data.y == baseline) | (data.y == level)
        is_level = (data.y == level).astype(np.intp)
        problem = whole._replace(y=is_level, classes=[baseline, level]).subset(in_pair)
        masks = [is_test[in_pair] for is_test in test_masks]
        if test_subjects is None:
            masks = [is_test for is_test in masks if is_test.any()]
            for label in problem.classes:
                if len(np.unique(data.subjects[data.y == label])) < 2:
                    raise ValueError(
                        f"only one subject has level {label!r}, so none can be left out"
                    )
        folds = [checked_fold(problem, is_test) for is_test in masks]
        yield from tasks_for(set_name, spec, folds, repeats, level=level)


def all_classes(data: Dataset, set_name: str, learner: Estimator = None) -> Problem:
    """Give the problem of telling all classes at once by one set."""
    classes = data.classes()
    codes = np.searchsorted(classes, data.y)
    X = data.sets[set_name]
    return Problem(X, codes, data.subjects, data.rows, data.runs, classes, learner)


def _checked_baseline(data: Dataset, baseline: object) -> object:
    """Give the level that the others are told from. A level without usable windows counts too."""
    labels = sorted([*np.unique(data.y).tolist(), *data.lost_labels])
    if baseline is None:
        if isinstance(labels[0], str) and len(rest_labels(labels)) != 1 and len(labels) > 2:
            raise ValueError(f"the levels {labels} have no order: give {arg_name('baseline')}")
        baseline = (rest_labels(labels) or labels)[0]
    if baseline in data.lost_labels:
        raise ValueError(f"no window of the baseline, {baseline!r}, is usable: all are flagged")
    if baseline not in labels:
        raise ValueError(f"the baseline {baseline!r} is none of the levels {labels}")
    return baseline


def checked_fold(problem: Problem, is_test: Mask) -> Fold:
    """Give the fold that tests these windows, unless it would lack a class to train on."""
    for code, label in enumerate(problem.classes):
        if code not in problem.y[~is_test]:
            raise ValueError(f"no training subject has the label {label!r}")
    if not is_test.any():
        raise ValueError(f"no test subject has the labels {problem.classes}")
    return problem.fold_testing(is_test)


@documented(levels)
def classifiers(
    X: Features,
    y: ArrayLike,
    subjects: ArrayLike,
    *,
    models: Iterable[Estimator] | Mapping[str, Estimator] = COMPARED_MODELS,
    folds: int = 10,
    by_subject: bool = True,
    repeats: int = 1,
    scale: bool = False,
    balanced: bool = True,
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
    """Compare classifiers on all classes at once, in the same stratified folds.

    Parameters
    ----------
    folds : int
        The number of folds, or of subjects if they are fewer and `by_subject` holds.
    by_subject : bool
        Whether each subject stays within one fold. If not, a model trains on its test subjects'
        other windows, and its score says little about new people.
    repeats : int
        How often to run, with new folds and seeds.
    models : list of str or classifiers, or dict of them by name
        Your own scikit-learn classifiers, or any names that `levels` takes, such as ``"lda"``,
        ``"logistic"``, ``"svm"`` and ``"forest"``.

    Returns
    -------
    DataFrame
        ``features``, ``model``, ``repeat`` and ``subject``, then the metrics of that subject's
        held-out predictions; or those predictions.
    """
    if isinstance(models, str) or hasattr(models, "fit"):
        models = [models]
    titled = models.items() if isinstance(models, Mapping) else [(None, model) for model in models]
    specs = model_specs(titled, is_classifier=True, tune=tune, top=top, balanced=balanced)
    data = usable_windows(X, y, subjects, scale=scale, times=times, impute=impute)
    codes = np.searchsorted(data.classes(), data.y)
    data.warn_of_lost_labels()
    folds = count("folds", folds, least=2)
    if flag("by_subject", by_subject):
        data.require_subjects(2)
        splitter = partial(StratifiedGroupKFold, min(folds, len(data.subject_names)))
    elif test_subjects is not None:
        raise ValueError(f"{arg_name('test_subjects')} goes with folds by subject")
    else:
        refuse_overlap(by_name(X).values(), times)
        splitter = partial(StratifiedKFold, folds)
        # Folds that mix subjects follow the papers, which split by window and not by run.
        data = data._replace(runs=np.arange(len(codes)))

    @cache  # Every set and model has the same folds.
    def splits_of(repeat: int) -> Splits:
        seed = count("random_state", random_state, least=0) + repeat
        groups = data.subjects if by_subject else None
        return list(splitter(shuffle=True, random_state=seed).split(codes, codes, groups))

    test_masks = data.test_masks(test_subjects)

    def folds_of(problem: Problem, repeat: int) -> list[Fold]:
        if test_subjects is not None:
            return [checked_fold(problem, is_test) for is_test in test_masks]
        return [Fold(problem, train, test) for train, test in splits_of(repeat) if len(test)]

    tasks: list[Task] = []
    for name, spec in product(data.sets, specs):
        tasks += tasks_for(name, spec, partial(folds_of, all_classes(data, name)), repeats)
    return run_tasks(tasks, data, predictions, random_state, n_jobs, scheduler)
