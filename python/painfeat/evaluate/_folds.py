"""Runs folds side by side, and gathers their held-out predictions."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from joblib import parallel_config
from numpy.typing import NDArray
from scipy.special import softmax
from sklearn.utils.parallel import Parallel, delayed
from tqdm import tqdm

from .. import _core
from .._model.outputs import probability_of
from .._pipeline.scheduling import connected
from .._util.parameters import count, flag, jobs
from .._util.types import Floats, Mask
from ._data import Dataset
from ._model_spec import ModelSpec, seeded
from ._models import Estimator
from ._runs import Indices
from ._scores import score
from ._sweeps import SweptWords


class Problem(NamedTuple):
    """One feature set and the target to predict from it. `Dataset` explains the other fields."""

    X: Floats
    #: For a classifier, each window's index into `classes`.
    y: NDArray[Any]
    subjects: Indices
    rows: Indices
    runs: Indices
    #: Empty for a regression.
    classes: list[Any]
    #: A transformer from `X` to features, which each fold fits anew.
    learner: Estimator = None

    def subset(self, keep: Mask) -> "Problem":
        """Give the same problem on some of the windows."""
        by_window = ("X", "y", "subjects", "rows", "runs")
        return self._replace(**{name: getattr(self, name)[keep] for name in by_window})

    def fold_testing(self, is_test: Mask) -> "Fold":
        """Give the fold that tests these windows, and trains on all others."""
        return Fold(self, np.flatnonzero(~is_test), np.flatnonzero(is_test))


class Fold(NamedTuple):
    """The indices of a problem's training and test windows."""

    problem: Problem
    train: Indices
    test: Indices


class Task(NamedTuple):
    """One fit of one model in one fold."""

    #: The first columns of its predictions, such as the feature set and the model.
    conditions: dict[str, Any]
    spec: ModelSpec
    #: The repeats that this fit stands for.
    repeats: Sequence[int]
    fold_number: int
    fold: Fold


def tasks_for(
    set_name: str,
    spec: ModelSpec,
    folds: list[Fold] | Callable[[int], Iterable[Fold]],
    repeats: int,
    **conditions: object,
) -> Iterator[Task]:
    """Give the fits of one model on one set. `folds` is a list, or makes those of each repeat."""
    top = {} if spec.top is None else {"top": spec.top}
    conditions = {"features": set_name, "model": spec.title, **top, **conditions}
    all_repeats = range(count("repeats", repeats))
    if callable(folds) or spec.is_random or folds[0].problem.learner is not None:
        for repeat in all_repeats:
            for number, fold in enumerate(folds(repeat) if callable(folds) else folds):
                yield Task(conditions, spec, [repeat], number, fold)
    else:  # Nothing is random, so one fit stands for all the repeats.
        for number, fold in enumerate(folds):
            yield Task(conditions, spec, all_repeats, number, fold)


def run_tasks(
    tasks: Sequence[Task],
    data: Dataset,
    predictions: bool,
    random_state: int,
    n_jobs: int | None,
    scheduler: object,
) -> pd.DataFrame:
    """Fit the folds, and give each test window's prediction or else each subject's scores."""
    seed = count("random_state", random_state, least=0)
    predictions = flag("predictions", predictions)
    fits = (delayed(_fit_fold)(task.spec, task.fold, seed + task.repeats[0]) for task in tasks)
    # A fit can stand for several repeats, and each repeat's folds should stay together.
    by_repeat: dict[tuple[Any, ...], list[pd.DataFrame]] = {}
    with ExitStack() as stack:
        if scheduler is None:
            workers = min(_core.thread_count(jobs(n_jobs)), max(1, len(tasks)))
        else:
            client = stack.enter_context(connected(scheduler))
            stack.enter_context(parallel_config("dask", client=client))
            # With one worker joblib would stay in this process.
            workers = max(2, sum(client.nthreads().values()))
        results = Parallel(workers, return_as="generator")(fits)
        progress = tqdm(results, "Scoring", len(tasks), leave=False, unit="fold", disable=None)
        for columns, task in zip(progress, tasks, strict=True):
            subjects = np.asarray(data.subject_names)[task.fold.problem.subjects[task.fold.test]]
            for repeat in task.repeats:
                keys = task.conditions | {"repeat": repeat}
                rows = pd.DataFrame(
                    keys | {"fold": task.fold_number, "subject": subjects} | columns
                )
                by_repeat.setdefault(tuple(keys.values()), []).append(rows)
    table = pd.concat(chain(*by_repeat.values()), ignore_index=True)
    return table if predictions else score(table)


def _fit_fold(spec: ModelSpec, fold: Fold, seed: int) -> dict[str, Any]:
    """Fit on the training windows, and give the columns of predictions for the test windows."""
    problem = fold.problem
    X_train, X_test = problem.X[fold.train], problem.X[fold.test]
    y, subjects = problem.y[fold.train], problem.subjects[fold.train]
    timing: dict[str, float] = {}
    tuned: dict[str, Any] = {}
    if problem.learner is not None:
        learner = seeded(problem.learner, seed)
        features, timing = _learn_features(learner, X_train, y, subjects, X_test)
        X_train, X_test = np.split(features, [len(X_train)])
        tuned |= getattr(learner, "best_params_", {})
    if problem.classes:
        # The training windows may lack a class, and XGBoost takes no gaps in the classes' codes.
        trained_classes, y = np.unique(y, return_inverse=True)
    model = spec.fitted(X_train, y, subjects, seed, problem.runs[fold.train])

    truth, predicted = problem.y[fold.test], np.ravel(model.predict(X_test))
    columns = {"window": problem.rows[fold.test], "truth": truth, "prediction": predicted}
    if problem.classes:
        labels = np.asarray(problem.classes)
        columns["truth"] = labels[truth]
        columns["prediction"] = labels[trained_classes[predicted.astype(np.intp)]]
        if (of_trained := probabilities(model, X_test)) is not None:
            of_all = np.zeros((len(X_test), len(labels)))
            of_all[:, trained_classes] = of_trained
            columns |= dict(zip(map(probability_of, problem.classes), of_all.T, strict=True))
    if spec.grid:
        tuned |= getattr(model[-1], "best_params_", {})
    settings = [f"{name.removeprefix('estimator__')}={value}" for name, value in tuned.items()]
    return columns | ({"tuned": ", ".join(settings)} if settings else {}) | timing


def probabilities(model: Estimator, X: Floats) -> Floats | None:
    """Give a model's probabilities, or else the softmax of its margins, which keeps their order."""
    if hasattr(model, "predict_proba"):
        return np.asarray(model.predict_proba(X))
    if not hasattr(model, "decision_function"):
        return None
    margins = model.decision_function(X)
    if margins.ndim == 1:
        margins = np.c_[np.zeros_like(margins), margins]
    return np.asarray(softmax(margins, axis=1))


def _learn_features(
    learner: Estimator, X_train: Floats, y: NDArray[Any], subjects: Indices, X_test: Floats
) -> tuple[Floats, dict[str, float]]:
    """Give the features of the training and then the test windows, and the time that they took."""
    start = time.perf_counter()
    learner.fit(X_train, y, **({"groups": subjects} if isinstance(learner, SweptWords) else {}))
    fit_s = time.perf_counter() - start
    learner.transform(X_train[:1])  # A first call can compile, which must not be timed.
    start = time.perf_counter()
    features = np.asarray(learner.transform(np.concatenate([X_train, X_test])))
    extract_us = 1e6 * (time.perf_counter() - start) / len(features)
    return features, {"fit_s": fit_s, "extract_us": extract_us}
