"""Runs folds side by side, and gathers their held-out predictions."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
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
from .._util.types import Floats
from ._data import Data
from ._models import Model
from ._recipe import Recipe, seeded
from ._runs import Indices
from ._scores import score
from ._sweeps import Swept


class Problem(NamedTuple):
    """What some folds share."""

    X: Floats
    #: For a classifier, each window's place in `classes`.
    y: NDArray[Any]
    subjects: Indices
    #: Each window's place in the user's input.
    rows: Indices
    runs: Indices
    #: Empty for a regression.
    classes: list[Any]
    #: A transformer from `X` to features, which each fold fits anew.
    learner: Model = None

    def part(self, chosen: NDArray[Any]) -> "Problem":
        """Give some of the windows."""
        X, y, subjects, rows, runs = (own[chosen] for own in self[:5])
        return self._replace(X=X, y=y, subjects=subjects, rows=rows, runs=runs)


class Fold(NamedTuple):
    """Places in a problem."""

    train: Indices
    test: Indices

    @classmethod
    def testing(cls, is_test: NDArray[np.bool_]) -> "Fold":
        """Give the fold that trains on all that it does not test."""
        return cls(np.flatnonzero(~is_test), np.flatnonzero(is_test))


class Task(NamedTuple):
    """One fit."""

    #: The columns that all of its predictions share, up to `repeat`.
    keys: dict[str, Any]
    recipe: Recipe
    problem: Problem
    #: The repeats that it stands for. A model without a seed would give the same in each.
    repeats: Sequence[int]
    number: int
    fold: Fold


def repeats_of(repeats: int, differ: bool) -> Iterable[Sequence[int]]:
    """Give the repeats that each run stands for."""
    every = range(count("repeats", repeats))
    return [[repeat] for repeat in every] if differ else [every]


def run(
    tasks: Sequence[Task],
    data: Data,
    predictions: bool,
    random_state: int,
    n_jobs: int | None,
    scheduler: object,
) -> pd.DataFrame:
    """Give a row for each task, repeat and test window or, without `predictions`, subject."""
    seed, predictions = (
        count("random_state", random_state, least=0),
        flag("predictions", predictions),
    )
    calls = (
        delayed(_held_out)(task.recipe, task.problem, task.fold, seed + task.repeats[0])
        for task in tasks
    )
    with _workers(n_jobs, len(tasks), scheduler) as workers:
        results = Parallel(workers, return_as="generator")(calls)
        shown = tqdm(results, "Scoring", len(tasks), leave=False, unit="fold", disable=None)
        parts = [
            part
            for columns, task in zip(shown, tasks, strict=True)
            for part in _rows(task, columns, np.asarray(data.names))
        ]
    # A run that stands for several repeats gives them fold by fold.
    conditions = {key: place for place, key in enumerate(dict.fromkeys(key for key, _ in parts))}
    parts.sort(key=lambda part: conditions[part[0]])
    table = pd.concat([rows for _, rows in parts], ignore_index=True)
    return table if predictions else score(table)


@contextmanager
def _workers(n_jobs: int | None, tasks: int, scheduler: object) -> Iterator[int]:
    if scheduler is None:
        yield min(_core.thread_count(jobs(n_jobs)), max(1, tasks))
        return
    with connected(scheduler) as client, parallel_config("dask", client=client):
        # With one worker joblib would stay in this process.
        yield max(2, sum(client.nthreads().values()))


def _rows(
    task: Task, columns: dict[str, Any], names: NDArray[Any]
) -> Iterator[tuple[tuple[Any, ...], pd.DataFrame]]:
    problem, test = task.problem, task.fold.test
    truth = np.asarray(problem.classes)[problem.y[test]] if problem.classes else problem.y[test]
    windows = {"subject": names[problem.subjects[test]], "window": problem.rows[test]}
    for repeat in task.repeats:
        keys = task.keys | {"repeat": repeat}
        own = keys | {"fold": task.number} | windows | {"truth": truth} | columns
        yield tuple(keys.values()), pd.DataFrame(own)


def _held_out(recipe: Recipe, problem: Problem, fold: Fold, seed: int) -> dict[str, Any]:
    """Give the columns that a model adds for the test windows."""
    X, y, tested = problem.X[fold.train], problem.y[fold.train], problem.X[fold.test]
    timing, chosen = dict[str, float](), dict[str, Any]()
    if problem.learner is not None:
        learner = seeded(problem.learner, seed)
        X, tested, timing = _learned(learner, X, y, problem.subjects[fold.train], tested)
        chosen |= getattr(learner, "best_params_", {})
    if problem.classes:
        seen, y = np.unique(y, return_inverse=True)
    model = recipe.fitted(X, y, problem.subjects[fold.train], seed, problem.runs[fold.train])
    columns: dict[str, Any] = {"prediction": np.ravel(model.predict(tested))}
    if problem.classes:
        labels = np.asarray(problem.classes)
        columns["prediction"] = labels[seen[columns["prediction"].astype(np.intp)]]
        if (known := probabilities(model, tested)) is not None:
            shares = np.zeros((len(tested), len(labels)))
            shares[:, seen] = known
            columns |= dict(zip(map(probability_of, problem.classes), shares.T, strict=True))
    chosen |= getattr(model[-1], "best_params_", {}) if recipe.grid else {}
    if chosen:
        columns["tuned"] = ", ".join(
            f"{key.removeprefix('estimator__')}={own}" for key, own in chosen.items()
        )
    return columns | timing


def probabilities(model: Model, X: Floats) -> Floats | None:
    """Give the model's own, or else its margins squeezed to a sum of 1, which keeps their order."""
    if hasattr(model, "predict_proba"):
        return np.asarray(model.predict_proba(X))
    if not hasattr(model, "decision_function"):
        return None
    margins = model.decision_function(X)
    return np.asarray(
        softmax(np.c_[0 * margins, margins] if margins.ndim == 1 else margins, axis=1)
    )


def _learned(
    learner: Model, X: Floats, y: NDArray[Any], subjects: Indices, tested: Floats
) -> tuple[Floats, Floats, dict[str, float]]:
    start = time.perf_counter()
    learner.fit(X, y, **({"groups": subjects} if isinstance(learner, Swept) else {}))
    fitting = time.perf_counter() - start
    learner.transform(X[:1])  # A first call can compile.
    start = time.perf_counter()
    features = np.asarray(learner.transform(np.concatenate([X, tested])))
    timing = {"fit_s": fitting, "extract_us": 1e6 * (time.perf_counter() - start) / len(features)}
    return features[: len(X)], features[len(X) :], timing
