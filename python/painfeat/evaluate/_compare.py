"""Any feature sets from the same windows, under the same folds and the same model."""

import time
from collections.abc import Iterable, Mapping
from importlib import import_module
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import clone

from .._arrays import as_floats
from .._bag_of_words import BagOfWords
from .._beats import MAINS
from .._catalogue import as_names
from .._feature_sets import FEATURE_SETS, FITTED_SETS, extract_set
from .._parameters import count, one_of, positive
from .._warnings import warn
from ._classification import level_folds, score_of
from ._folds import Rows, Score, Task, run, usable
from ._models import CLASSIFIERS, Model, fitted, named, seeded
from ._summary import summary

_USUAL = ("hcf", "sympathetic", "combined", "catch22", "bag_of_words")


def compare(
    X: ArrayLike,
    y: ArrayLike,
    subjects: ArrayLike,
    *,
    fs: float,
    features: Iterable[str] | Mapping[str, Model] = _USUAL,
    epochs: int = 50,
    mains: float = MAINS,
    baseline: object = None,
    model: Model = "forest",
    repeats: int = 5,
    random_state: int = 0,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """Extract several feature sets from the same windows, and score each as `levels` does.

    A set that learns is fitted anew in every fold and repeat, on the training subjects alone.

    Parameters
    ----------
    X : array-like of shape (windows, n)
        The signal itself. A window with NaN or infinity is left out of every set. So is one
        for which a set has no feature at all, with a warning.
    y, subjects, baseline, model, repeats, random_state, n_jobs
        As for `levels`.
    fs : float
        The sampling rate in Hz.
    features : list of str, or dict of them or of transformers by name
        Feature sets by name, ``"bag_of_words"``, and with the ``learned`` extra ``"mlp"``,
        ``"cnn"``, ``"convlstm"`` and ``"autoencoder"``.
    epochs : int
        For those four.
    mains : float
        For ``"hrv"``: the hum's frequency in Hz.

    Returns
    -------
    DataFrame
        The columns of `levels`; ``fit_s``, the seconds to fit the set in that fold, with any
        compiling; and ``extract_us``, the microseconds for one window's features.
        `comparison_table` sums it up.

    Examples
    --------
    >>> import painfeat as pf
    >>> study = pf.datasets.make_heat_pain(n_subjects=3, n_trials=8, fs=16)  # synthetic
    >>> settings = {"features": ["hcf", "catch22"], "model": "lda", "repeats": 1, "n_jobs": 1}
    >>> scores = pf.evaluate.compare(study.X, study.y, study.subjects, fs=16, **settings)
    >>> pf.evaluate.comparison_table(scores).columns.tolist()
    ['level 1', 'level 2', 'level 3', 'level 4', 'fit_s', 'extract_us']
    """
    windows, fs = as_floats(X), positive("fs", fs)
    if windows.ndim != 2:
        raise ValueError(f"X must have the shape (windows, n), got {windows.shape}")
    sets = (
        dict(features)
        if isinstance(features, Mapping)
        else {n: n for n in as_names("features", features)}
    )
    if not sets:
        raise ValueError("features must name at least one set")
    is_sound = np.isfinite(windows).all(axis=1, keepdims=True)
    windows = windows if is_sound.all() else np.where(is_sound, windows, np.nan)
    tables, learners, seconds = {}, {}, {}
    for name, choice in sets.items():
        if (
            isinstance(choice, str)
            and one_of("features", choice, [*FEATURE_SETS, *FITTED_SETS]) in FEATURE_SETS
        ):
            start = time.perf_counter()
            tables[name] = extract_set(choice, windows, fs, mains, n_jobs=1)
            seconds[name] = (time.perf_counter() - start) / max(1, is_sound.sum())
            if blank := np.isnan(tables[name][is_sound.ravel()]).all(axis=1).sum():
                warn(f"{name} is undefined for {blank} window(s), so no set uses them", UserWarning)
        else:
            tables[name], learners[name] = (
                windows,
                _learner(choice, windows.shape[1], count("epochs", epochs)),
            )

    data, (title, estimator) = usable(tables, y, subjects, scale=False), named(model, CLASSIFIERS)
    seed, tasks = count("random_state", random_state, least=0), []
    for name, table in data.sets.items():
        for level, arrays, tests in level_folds(data, table, baseline):
            keys = {"features": name, "model": title, "level": level}
            for repeat in range(count("repeats", repeats)):
                for test in tests:
                    arguments = (
                        learners.get(name),
                        seconds.get(name),
                        estimator,
                        seed + repeat,
                        *arrays,
                        test,
                    )
                    tasks.append(Task(keys, _fold, arguments, [repeat]))
    return run(tasks, data.names, n_jobs)


def _learner(choice: Model, samples: int, epochs: int) -> Model:
    if not isinstance(choice, str):
        return clone(choice)
    if choice == "bag_of_words":
        length = max(6, samples // 4)
        return BagOfWords(segment_length=length, step=max(1, length // 16), n_words=100)
    network = getattr(import_module("..learned", __package__), FITTED_SETS[choice])(epochs=epochs)
    network._require(samples)  # Now, and not after the other sets' hours.
    return network


def _fold(
    learner: Model,
    seconds: float,
    model: Model,
    seed: int,
    X: NDArray[Any],
    y: NDArray[Any],
    subjects: Rows,
    test: Rows,
) -> list[Score]:
    y, train, fitting = y.astype(np.intp), np.delete(np.arange(len(y)), test), 0.0
    if learner is not None:
        start = time.perf_counter()
        learner = seeded(learner, seed).fit(X[train], y[train])
        fitting = time.perf_counter() - start
        learner.transform(X[:1])  # A first call can compile.
        start = time.perf_counter()
        X = np.asarray(learner.transform(X))
        seconds = (time.perf_counter() - start) / len(X)
    predicted = fitted(model, seed, X[train], y[train], subjects[train]).predict(X[test])
    return [
        score_of(subjects[test[0]], y[test], predicted)
        | {"fit_s": fitting, "extract_us": 1e6 * seconds}
    ]


def comparison_table(scores: pd.DataFrame, metric: str = "accuracy") -> pd.DataFrame:
    """Give one row for each feature set: its mean score at each level, and its median times.

    Parameters
    ----------
    scores : DataFrame
        As `compare` gives it.
    metric : {"accuracy", "balanced_accuracy", "f1"}

    Returns
    -------
    DataFrame
    """
    one_of("metric", metric, ("accuracy", "balanced_accuracy", "f1"))
    if "fit_s" not in scores or scores["model"].nunique() > 1:
        raise ValueError("scores must be what compare gives, for one model; summary takes any")
    means = summary(scores).pivot_table(metric, "features", "level", sort=False, dropna=False)
    times = scores.groupby("features", sort=False)[["fit_s", "extract_us"]].median()
    return means.add_prefix("level ").rename_axis(columns=None).join(times)
