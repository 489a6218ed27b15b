"""Runs folds side by side, and gathers their held-out predictions."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from joblib import parallel_config
from numpy.typing import NDArray
from sklearn.utils.parallel import Parallel, delayed
from tqdm import tqdm

from .. import _core
from .._model.outputs import probability_of
from .._pipeline.scheduling import connected
from .._util.parameters import count, flag, jobs
from .._util.types import Floats
from ._data import Dataset
from ._fusion import lacks_a_signal
from ._model_spec import ModelSpec, seeded
from ._models import Estimator
from ._runs import Indices, Splits
from ._scores import score
from ._sweeps import SweptWords

#: Fits one model in one fold, and gives the columns of its predictions.
_Fit: TypeAlias = Callable[[], dict[str, Any]]


class Problem(NamedTuple):
    """What a protocol predicts, and in which folds."""

    #: Empty for a regression.
    classes: list[Any]
    #: The folds, or a function that draws them from a set's features and a repeat's seed.
    folds: Splits | Callable[[Floats, int], Splits]
    #: The columns that tell its predictions from others, such as the level.
    conditions: Mapping[str, Any] = {}


@dataclass(frozen=True)
class CrossValidation:
    """How often the folds are fitted, and where. `levels` documents the fields."""

    repeats: int
    random_state: int
    n_jobs: int | None
    scheduler: object
    predictions: bool = True

    def __post_init__(self) -> None:
        count("repeats", self.repeats)
        count("random_state", self.random_state, least=0)
        flag("predictions", self.predictions)

    def run(
        self, data: Dataset, specs: Sequence[ModelSpec], problems: Sequence[Problem]
    ) -> pd.DataFrame:
        """Give the predictions, or their scores, of every set, model, problem and repeat."""
        data.warn_of_lost_labels()
        fits = [
            keys_and_fit
            for set_name, spec, problem in product(data.sets, specs, problems)
            for keys_and_fit in self._fits(data, set_name, spec, problem)
        ]
        columns = self._results_of(list(dict.fromkeys(fit for _, fit in fits)))
        tables = [pd.DataFrame(keys | columns[fit]) for keys, fit in fits]
        held_out = pd.concat(tables, ignore_index=True)
        return held_out if self.predictions else score(held_out)

    def _fits(
        self, data: Dataset, set_name: str, spec: ModelSpec, problem: Problem
    ) -> Iterator[tuple[dict[str, Any], _Fit]]:
        """Give the first columns of each fold's predictions, and the fit that gives the others."""
        X, learner = data.sets[set_name], data.learners.get(set_name)
        windows = data._replace(sets={}, learners={})  # A worker is sent only the set it needs.
        signals = data.signals.get(set_name, ())
        fit_fold = partial(_fit_fold, X, signals, windows, problem.classes, learner, spec)
        top = {} if spec.top is None else {"top": spec.top}
        keys = {"features": set_name, "model": spec.title, **top, **problem.conditions}
        is_random = callable(problem.folds) or spec.is_random or learner is not None
        for repeat in range(self.repeats):
            if repeat == 0 or is_random:  # Otherwise the first fits stand for all the repeats.
                seed = int(self.random_state) + repeat
                folds = problem.folds(X, seed) if callable(problem.folds) else problem.folds
                fits = [partial(fit_fold, train, test, seed) for train, test in folds]
            for number, fit in enumerate(fits):
                yield keys | {"repeat": repeat, "fold": number}, fit

    def _results_of(self, fits: list[_Fit]) -> dict[_Fit, dict[str, Any]]:
        with ExitStack() as stack:
            if self.scheduler is None:
                workers = min(_core.thread_count(jobs(self.n_jobs)), len(fits))
            else:
                client = stack.enter_context(connected(self.scheduler))
                stack.enter_context(parallel_config("dask", client=client))
                # With one worker joblib would stay in this process.
                workers = max(2, sum(client.nthreads().values()))
            results = Parallel(workers, return_as="generator")(delayed(fit)() for fit in fits)
            progress = tqdm(results, "Scoring", len(fits), leave=False, unit="fold", disable=None)
            return dict(zip(fits, progress, strict=True))


def _fit_fold(
    X: Floats,
    signals: Sequence[Indices],
    data: Dataset,
    classes: list[Any],
    learner: Estimator,
    spec: ModelSpec,
    train: Indices,
    test: Indices,
    seed: int,
) -> dict[str, Any]:
    """Fit on the training windows, and give the columns of predictions for the test windows."""
    X_train, X_test, y, subjects = X[train], X[test], data.y[train], data.subjects[train]
    if classes:
        # The training windows may lack a class, and XGBoost takes no gaps in the classes' codes.
        is_trained = np.isin(classes, y)
        trained_classes = np.asarray(classes)[is_trained]
        y = np.argmax(y[:, None] == trained_classes, axis=1)
    timing: dict[str, float] = {}
    tuned: dict[str, Any] = {}
    if learner is not None:
        learner = seeded(learner, seed)
        features, timing = _learn_features(learner, X_train, y, subjects, X_test)
        X_train, X_test = np.split(features, [len(X_train)])
        tuned |= getattr(learner, "best_params_", {})
    if not lacks_a_signal(X_test, signals).any():
        signals = ()  # No single model would be asked.
    model = spec.fused(X_train, y, subjects, seed, data.runs[train], signals)

    predicted, of_trained = model.run(X_test)
    columns = {
        "subject": np.asarray(data.subject_names)[data.subjects[test]],
        "window": data.rows[test],
        "truth": data.y[test],
        "prediction": trained_classes[predicted.astype(np.intp)] if classes else predicted,
    }
    if of_trained is not None:
        of_all = np.zeros((len(test), len(classes)))
        of_all[:, is_trained] = of_trained
        columns |= dict(zip(map(probability_of, classes), of_all.T, strict=True))
    if spec.grid:
        tuned |= getattr(model.joint[-1], "best_params_", {})
    settings = [f"{name.removeprefix('estimator__')}={value}" for name, value in tuned.items()]
    return columns | ({"tuned": ", ".join(settings)} if settings else {}) | timing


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
