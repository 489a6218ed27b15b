"""Baseline against each level, and a comparison of classifiers."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.metrics import f1_score, recall_score
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

from .._util.parameters import count, flag
from .._util.spelling import spelled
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
from ._models import CLASSIFIERS, Model, fitted, is_random, named

_COMPARED = ("lda", "naive_bayes", "tree", "svm", "forest")


def levels(
    X: Features,
    y: ArrayLike,
    subjects: ArrayLike,
    *,
    baseline: object = None,
    model: Model = "forest",
    repeats: int = 5,
    scale: bool = False,
    random_state: int = 0,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """Tell the baseline from each other level in turn, leaving one subject out.

    This is the protocol of Gouverneur et al., Sensors 21:4838 (2021).

    Parameters
    ----------
    X : array-like of shape (windows, features), or dict of them by name
        A window whose features are all NaN in any set is left out of every set.
    y : array-like of shape (windows,)
        The levels. A window without one is left out.
    subjects : array-like of shape (windows,)
        Each window's subject.
    baseline : optional
        The level that the others are told from. The default is the lowest number, or the label
        ``baseline`` or ``rest``.
    model : str or scikit-learn classifier
        ``"forest"`` (100 trees), ``"lda"``, ``"qda"``, ``"naive_bayes"``, ``"tree"``, ``"svm"``
        or ``"knn"``, or your own.
    repeats : int
        How often to run. Repeat k sets the model's seeds to ``random_state + k``.
    scale : bool
        Whether to apply `scale_by_subject` first.
    random_state : int
        The first seed.
    n_jobs : int, optional
        The most processes to use. The default is all cores, capped by ``OMP_NUM_THREADS``.

    Returns
    -------
    DataFrame
        ``features``, ``model``, ``level``, ``repeat`` and ``subject``, then the test ``windows``,
        ``accuracy``, ``balanced_accuracy`` and macro ``f1``. The last two are NaN for a subject
        who has only one of the two classes.

    Examples
    --------
    >>> import painfeat as pf
    >>> study = pf.datasets.make_heat_pain(n_subjects=4, fs=8)  # synthetic
    >>> X = pf.hcf(study.X, fs=8)
    >>> scores = pf.evaluate.levels(X, study.y, study.subjects, model="lda", n_jobs=1)
    >>> pf.evaluate.summary(scores)["level"].tolist()
    [1, 2, 3, 4]
    """
    data = usable(X, y, subjects, scale)
    title, estimator = named(model, CLASSIFIERS)
    runs = repeats_of(count("repeats", repeats), is_random(estimator))
    seed = count("random_state", random_state, least=0)

    tasks = []
    for name, table in data.sets.items():
        for level, arrays, tests in level_folds(data, table, baseline):
            keys = {"features": name, "model": title, "level": level}
            for own_repeats in runs:
                for test in tests:
                    arguments = estimator, seed + own_repeats[0], *arrays, [test]
                    tasks.append(Task(keys, _cross_validated, arguments, own_repeats))
    return run(tasks, data.names, n_jobs)


def level_folds(
    data: Data, table: NDArray[Any], baseline: object
) -> Iterator[tuple[Any, tuple[NDArray[Any], ...], list[Indices]]]:
    """Give each level, the (X, y, subjects) of it and the baseline, and each subject's rows."""
    require_subjects(data, 2)
    classes = _classes(data.y)
    baseline = _usual_baseline(classes) if baseline is None else baseline
    if baseline not in classes:
        raise ValueError(f"the baseline {baseline!r} is none of the levels {classes}")
    for level in (level for level in classes if level != baseline):
        for own in (baseline, level):
            if len(np.unique(data.subjects[data.y == own])) < 2:
                raise ValueError(f"only one subject has level {own!r}, so none can be left out")
        pair = (data.y == baseline) | (data.y == level)
        owners = data.subjects[pair]
        tests = [np.flatnonzero(owners == subject) for subject in np.unique(owners)]
        yield level, (table[pair], data.y[pair] == level, owners), tests


def classifiers(
    X: Features,
    y: ArrayLike,
    subjects: ArrayLike,
    *,
    models: Iterable[Model] | Mapping[str, Model] = _COMPARED,
    folds: int = 10,
    by_subject: bool = True,
    repeats: int = 1,
    scale: bool = False,
    random_state: int = 0,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """Compare classifiers on all classes at once, in the same stratified folds.

    Parameters
    ----------
    X, y, subjects, scale, random_state, n_jobs
        As for `levels`.
    models : list of str or classifiers, or dict of them by name
        As `model` of `levels`.
    folds : int
        The number of folds, or of subjects if they are fewer and `by_subject` holds.
    by_subject : bool
        Whether each subject stays within one fold. If not, a model trains on its test subjects'
        other windows, and its score says little about new people.
    repeats : int
        How often to run, with new folds and seeds.

    Returns
    -------
    DataFrame
        As for `levels`, without ``level``. Each subject is scored on their held-out predictions.
    """
    data = usable(X, y, subjects, scale)
    codes = np.searchsorted(_classes(data.y), data.y)
    if isinstance(models, Mapping):
        chosen = {name: named(model, CLASSIFIERS)[1] for name, model in models.items()}
    else:
        pairs = [named(m, CLASSIFIERS) for m in ([models] if isinstance(models, str) else models)]
        chosen = dict(pairs)
        if len(chosen) < len(pairs):
            raise ValueError("two models have the same name: pass a dict that names each")
    splitter, folds = StratifiedKFold, count("folds", folds, least=2)
    if flag("by_subject", by_subject):
        require_subjects(data, 2)
        splitter, folds = StratifiedGroupKFold, min(folds, len(data.names))
    else:
        refuse_overlap(X)

    tasks = []
    for repeat in range(count("repeats", repeats)):
        seed = count("random_state", random_state, least=0) + repeat
        split = splitter(folds, shuffle=True, random_state=seed).split
        groups = data.subjects if by_subject else None
        tests = [test for _, test in split(codes, codes, groups) if len(test)]
        # Whole subjects can be scored fold by fold, which shares the work better.
        shares = [[test] for test in tests] if by_subject else [tests]
        for name, table in data.sets.items():
            for title, estimator in chosen.items():
                for share in shares:
                    arguments = estimator, seed, table, codes, data.subjects, share
                    keys = {"features": name, "model": title}
                    tasks.append(Task(keys, _cross_validated, arguments, [repeat]))
    return run(tasks, data.names, n_jobs)


def _usual_baseline(classes: list[Any]) -> object:
    resting = [name for name in classes if str(name).lower() in ("baseline", "rest", "bl1")]
    if isinstance(classes[0], str) and len(resting) != 1 and len(classes) > 2:
        raise ValueError(f"the levels {classes} have no order: give {spelled('baseline')}")
    return (resting or classes)[0]


def _classes(y: NDArray[Any]) -> list[Any]:
    classes: list[Any] = np.unique(y).tolist()
    if len(classes) < 2:
        raise ValueError(f"every usable window has the label {classes[0]!r}")
    return classes


def _cross_validated(
    model: Model,
    seed: int,
    X: NDArray[Any],
    y: NDArray[Any],
    subjects: Indices,
    tests: list[Indices],
) -> list[Score]:
    y = y.astype(np.intp)
    predicted = np.full(len(y), -1)
    for test in tests:
        train = np.delete(np.arange(len(y)), test)
        predicted[test] = fitted(model, seed, X[train], y[train], subjects[train]).predict(X[test])
    owners = np.unique(subjects[predicted >= 0])
    return [score_of(s, y[subjects == s], predicted[subjects == s]) for s in owners]


def score_of(subject: int, truth: Indices, predicted: Indices) -> Score:
    """Score one subject's predictions."""
    balanced = f1 = np.nan
    if len(present := np.unique(truth)) > 1:
        balanced = recall_score(truth, predicted, labels=present, average="macro")
        f1 = f1_score(truth, predicted, average="macro")
    return {
        "subject": subject,
        "windows": len(truth),
        "accuracy": np.mean(truth == predicted),
        "balanced_accuracy": balanced,
        "f1": f1,
    }
