"""Baseline against each level, and a comparison of classifiers."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

from .._util.docstrings import documented
from .._util.parameters import count, flag
from .._util.spelling import spelled
from .._util.types import Floats, Mask
from ._data import Data, Features, by_name, name_lost_labels, usable
from ._folds import Fold, Problem, Task, repeats_of, run
from ._guards import refuse_overlap
from ._models import Grid, Model
from ._recipe import Recipe, recipes
from ._scores import resting

COMPARED_MODELS = ("lda", "naive_bayes", "tree", "svm", "forest")


def levels(
    X: Features,
    y: ArrayLike,
    subjects: ArrayLike,
    *,
    baseline: object = None,
    model: Model = "forest",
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
    chosen = recipes([(None, model)], is_classifier=True, tune=tune, top=top, balanced=balanced)
    data = usable(X, y, subjects, scale=scale, times=times, impute=impute)
    tasks = [
        task
        for name, table in data.sets.items()
        for recipe in chosen
        for task in level_tasks(data, name, table, recipe, baseline, repeats, test_subjects)
    ]
    return run(tasks, data, predictions, random_state, n_jobs, scheduler)


def level_tasks(
    data: Data,
    name: str,
    table: Floats,
    recipe: Recipe,
    baseline: object,
    repeats: int,
    test_subjects: Iterable[Any] | None = None,
    learner: Model = None,
) -> Iterator[Task]:
    """Give the fits that tell the baseline from each level, by one set and one model."""
    data.require_subjects(2)
    baseline = checked_baseline(data, baseline)
    is_test = None if test_subjects is None else data.held_out(test_subjects)
    for level in (level for level in data.classes() if level != baseline):
        pair, is_level = (data.y == baseline) | (data.y == level), (data.y == level).astype(np.intp)
        whole = Problem(
            table, is_level, data.subjects, data.rows, data.runs, [baseline, level], learner
        )
        problem = whole.part(pair)
        if is_test is None:
            for code, label in enumerate(problem.classes):
                if len(np.unique(problem.subjects[problem.y == code])) < 2:
                    raise ValueError(
                        f"only one subject has level {label!r}, so none can be left out"
                    )
            folds = [Fold.testing(problem.subjects == own) for own in np.unique(problem.subjects)]
        else:
            folds = [_fixed_split(problem, is_test[pair])]
        keys = {"features": name, **recipe.keys, "level": level}
        for own in repeats_of(repeats, recipe.is_random or learner is not None):
            yield from (Task(keys, recipe, problem, own, *fold) for fold in enumerate(folds))


def subject_tasks(
    data: Data,
    name: str,
    table: Floats,
    recipe: Recipe,
    repeats: int,
    test_subjects: Iterable[Any] | None,
    learner: Model,
) -> Iterator[Task]:
    """Give the fits that tell all classes at once, for each subject or for a fixed split."""
    data.require_subjects(2)
    classes = data.classes()
    name_lost_labels(data)
    codes = np.searchsorted(classes, data.y)
    problem = Problem(table, codes, data.subjects, data.rows, data.runs, classes, learner)
    folds = [_fixed_split(problem, own) for own in data.tests(test_subjects)]
    keys = {"features": name, **recipe.keys}
    for own in repeats_of(repeats, recipe.is_random or learner is not None):
        yield from (Task(keys, recipe, problem, own, *fold) for fold in enumerate(folds))


def checked_baseline(data: Data, baseline: object) -> object:
    """Give the level that the others are told from. It is chosen among all that were given."""
    given = sorted([*np.unique(data.y).tolist(), *data.lost])
    if baseline is None:
        if isinstance(given[0], str) and len(resting(given)) != 1 and len(given) > 2:
            raise ValueError(f"the levels {given} have no order: give {spelled('baseline')}")
        baseline = (resting(given) or given)[0]
    if baseline in data.lost:
        raise ValueError(f"no window of the baseline, {baseline!r}, is usable: all are flagged")
    if baseline not in given:
        raise ValueError(f"the baseline {baseline!r} is none of the levels {given}")
    name_lost_labels(data)
    return baseline


def _fixed_split(problem: Problem, is_test: Mask) -> Fold:
    if unseen := [
        own for code, own in enumerate(problem.classes) if code not in problem.y[~is_test]
    ]:
        raise ValueError(f"no training subject has the label {unseen[0]!r}")
    if not is_test.any():
        raise ValueError(f"no test subject has the labels {problem.classes}")
    return Fold.testing(is_test)


@documented(levels)
def classifiers(
    X: Features,
    y: ArrayLike,
    subjects: ArrayLike,
    *,
    models: Iterable[Model] | Mapping[str, Model] = COMPARED_MODELS,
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
    if isinstance(models, Mapping):
        titled: list[tuple[str | None, Model]] = list(models.items())
    else:
        is_one = isinstance(models, str) or hasattr(models, "fit")
        titled = [(None, own) for own in ([models] if is_one else models)]
    chosen = recipes(titled, is_classifier=True, tune=tune, top=top, balanced=balanced)
    data = usable(X, y, subjects, scale=scale, times=times, impute=impute)
    classes = data.classes()
    name_lost_labels(data)
    codes = np.searchsorted(classes, data.y)
    # Folds that mix subjects follow the papers, which split by window.
    runs = data.runs if by_subject else np.arange(len(codes))
    problems = {
        name: Problem(table, codes, data.subjects, data.rows, runs, classes)
        for name, table in data.sets.items()
    }
    splitter, folds, groups = StratifiedKFold, count("folds", folds, least=2), None
    if flag("by_subject", by_subject):
        data.require_subjects(2)
        splitter, folds, groups = StratifiedGroupKFold, min(folds, len(data.names)), data.subjects
    elif test_subjects is not None:
        raise ValueError(f"{spelled('test_subjects')} goes with folds by subject")
    else:
        refuse_overlap(by_name(X).values(), times)

    def folds_of(repeat: int) -> list[Fold]:
        if test_subjects is not None:
            return [_fixed_split(next(iter(problems.values())), data.held_out(test_subjects))]
        seed = count("random_state", random_state, least=0) + repeat
        splits = splitter(folds, shuffle=True, random_state=seed).split(codes, codes, groups)
        return [Fold(train, test) for train, test in splits if len(test)]

    each_repeat = [folds_of(repeat) for repeat in range(count("repeats", repeats))]
    tasks = [
        Task({"features": name, **recipe.keys}, recipe, problem, [repeat], *fold)
        for name, problem in problems.items()
        for recipe in chosen
        for repeat, own in enumerate(each_repeat)
        for fold in enumerate(own)
    ]
    return run(tasks, data, predictions, random_state, n_jobs, scheduler)
