"""Baseline against each level, and a comparison of classifiers."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cache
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
from ._data import Dataset, Features, usable_windows
from ._folds import CrossValidation, Problem
from ._guards import refuse_overlap
from ._model_spec import model_specs
from ._models import DEFAULT_CLASSIFIER, Estimator, Grid
from ._runs import Splits, fold_testing
from ._scores import rest_labels


def levels(
    X: Features,
    y: ArrayLike,
    subjects: ArrayLike,
    *,
    baseline: object = None,
    model: Estimator = DEFAULT_CLASSIFIER,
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

    This is the protocol of Gouverneur et al., Sensors 21:4838 (2021), whose model is ``"forest"``.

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
        ``"rank_logistic"`` (a regularised logistic regression on each feature's rank among the
        training windows), ``"forest"`` (100 trees), ``"lda"``, ``"qda"``, ``"logistic"``,
        ``"naive_bayes"``, ``"tree"``, ``"entropy_tree"``, ``"svm"``, ``"linear_svm"``, ``"knn"``,
        ``"1nn"``, with their extras ``"som"`` and ``"xgboost"``, or your own.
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
    validation = CrossValidation(repeats, random_state, n_jobs, scheduler, predictions)
    specs = model_specs([model], is_classifier=True, tune=tune, top=top, balanced=balanced)
    data = usable_windows(X, y, subjects, scale=scale, times=times, impute=impute)
    return validation.run(data, specs, each_level(data, baseline, test_subjects))


def each_level(
    data: Dataset, baseline: object, test_subjects: Iterable[Any] | None
) -> list[Problem]:
    """Give the problems of telling the baseline from each other level."""
    masks = data.test_masks(test_subjects)
    baseline = _checked_baseline(data, baseline)
    classes = data.classes()
    for label in classes:
        if test_subjects is None and len(np.unique(data.subjects[data.y == label])) < 2:
            raise ValueError(f"only one subject has level {label!r}, so none can be left out")
    return [
        Problem([baseline, level], _folds(data, masks, [baseline, level]), {"level": level})
        for level in classes
        if level != baseline
    ]


def all_classes(data: Dataset, test_subjects: Iterable[Any] | None) -> Problem:
    """Give the problem of telling all classes at once, for each subject or a fixed split."""
    masks, classes = data.test_masks(test_subjects), data.classes()
    return Problem(classes, _folds(data, masks, classes))


def _checked_baseline(data: Dataset, baseline: object) -> object:
    """Give the level that the others are told from. A level without usable windows counts too."""
    labels = sorted([*np.unique(data.y).tolist(), *data.lost_labels])
    if baseline is None:
        if isinstance(labels[0], str) and len(rest_labels(labels)) != 1 and len(labels) > 2:
            raise ValueError(
                f"it is unclear which of the labels {labels} is the baseline (no pain): name it "
                f"with {arg_name('baseline')}"
            )
        baseline = (rest_labels(labels) or labels)[0]
    if baseline in data.lost_labels:
        raise ValueError(f"no window of the baseline, {baseline!r}, is usable: all are flagged")
    if baseline not in labels:
        raise ValueError(f"the baseline {baseline!r} is none of the levels {labels}")
    return labels[labels.index(baseline)]


def _folds(data: Dataset, test_masks: list[Mask], classes: list[Any]) -> Splits:
    """Split the windows of these classes by each mask that holds some of them."""
    is_used = np.isin(data.y, classes)
    folds = [fold_testing(is_test, is_used) for is_test in test_masks if is_used[is_test].any()]
    if not folds:
        raise ValueError(f"no test subject has the labels {classes}")
    for (train, _), label in product(folds, classes):
        if label not in data.y[train]:
            raise ValueError(f"no training subject has the label {label!r}")
    return folds


@documented(levels)
def classifiers(
    X: Features,
    y: ArrayLike,
    subjects: ArrayLike,
    *,
    models: Iterable[Estimator] | Mapping[str, Estimator] = (DEFAULT_CLASSIFIER,),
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
    validation = CrossValidation(repeats, random_state, n_jobs, scheduler, predictions)
    specs = model_specs(models, is_classifier=True, tune=tune, top=top, balanced=balanced)
    data = usable_windows(X, y, subjects, scale=scale, times=times, impute=impute)
    folds = count("folds", folds, least=2)
    if not flag("by_subject", by_subject):
        if test_subjects is not None:
            raise ValueError(f"{arg_name('test_subjects')} goes with folds by subject")
        refuse_overlap(data.overlap)
        # Folds that mix subjects follow the papers, which split by window and not by run.
        data = data._replace(runs=np.arange(len(data.y)))
    if test_subjects is None:
        problem = stratified(data, folds, by_subject)
    else:
        problem = all_classes(data, test_subjects)
    return validation.run(data, specs, [problem])


def stratified(data: Dataset, folds: int, by_subject: bool) -> Problem:
    """Give the problem of telling all classes at once, in folds that each repeat draws anew."""
    classes = data.classes()
    codes = np.searchsorted(classes, data.y)
    splitter, groups = StratifiedKFold, None
    if by_subject:
        data.require_subjects(2)
        splitter, groups = StratifiedGroupKFold, data.subjects
        folds = min(folds, len(data.subject_names))

    @cache  # Every set and model has the same folds.
    def drawn(seed: int) -> Splits:
        splits = splitter(folds, shuffle=True, random_state=seed).split(codes, codes, groups)
        return [(train, test) for train, test in splits if len(test)]

    return Problem(classes, lambda X, seed: drawn(seed))
