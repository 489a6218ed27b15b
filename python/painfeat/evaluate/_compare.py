"""Any feature sets from the same windows, under the same folds and the same model."""

import time
from collections.abc import Mapping
from pkgutil import resolve_name
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import clone

from .._engine.arrays import as_floats
from .._engine.metadata import Metadata, agreed_rate
from .._engine.views import as_views
from .._features.beats import MAINS
from .._features.choice import SetChoice, configured, settings_by_set
from .._features.feature_set import FeatureSet
from .._features.sets import COMPARED, FITTED_SETS, WINDOW_SETS
from .._pipeline.measuring import features_of
from .._sklearn.sets import RatedTransformer
from .._util.parameters import count, one_of
from .._util.warnings import warn
from ._classification import level_folds, score_of
from ._folds import Indices, Score, Task, run, usable
from ._models import CLASSIFIERS, Model, fitted, named, seeded
from ._summary import summary

#: The sets that can be compared by name.
COMPARABLE = [*WINDOW_SETS, *FITTED_SETS]


def compare(
    X: ArrayLike,
    y: ArrayLike,
    subjects: ArrayLike,
    *,
    fs: float | None = None,
    features: SetChoice | Mapping[str, Model] = COMPARED,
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
        The sampling rate in Hz. Windows have their own.
    features : list of str, or dict
        Feature sets by name, ``"bag_of_words"``, and with the ``learned`` extra ``"mlp"``,
        ``"cnn"``, ``"convlstm"`` and ``"autoencoder"``. A dict gives a set its settings, as in
        ``{"catch22": {"edition": "0.4"}}``. Under a title of your own it takes a transformer, or
        one set: ``{"old": {"catch22": {"edition": "0.4"}}, "new": "catch22"}``.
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
    views, windows = as_views(X), as_floats(X)
    if windows.ndim != 2:
        raise ValueError(f"X must have the shape (windows, n), got {windows.shape}")
    fs, sets = (
        views.rate(fs),
        _contenders(features, windows.shape[1], count("epochs", epochs), mains),
    )
    is_sound = np.isfinite(windows).all(axis=1, keepdims=True)
    windows = windows if is_sound.all() else np.where(is_sound, windows, np.nan)
    tables, learners, seconds = {}, {}, {}
    for name, choice in sets.items():
        if isinstance(choice, FeatureSet):
            suited = choice.suited_to(views.stated)
            start = time.perf_counter()
            tables[name] = features_of(suited.at(fs), windows, n_jobs=1)
            seconds[name] = (time.perf_counter() - start) / max(1, is_sound.sum())
            if blank := np.isnan(tables[name][is_sound.ravel()]).all(axis=1).sum():
                warn(UserWarning(f"{name} is undefined for {blank} window(s), so no set uses them"))
        else:
            if isinstance(choice, RatedTransformer):
                choice.fs = agreed_rate(choice.fs, (Metadata(fs),), f"{name}'s fs")
            tables[name], learners[name] = windows, choice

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


def _contenders(
    features: SetChoice | Mapping[str, Model], samples: int, epochs: int, mains: float
) -> dict[str, FeatureSet | Model]:
    """Give the set or the unfitted transformer that each title stands for."""

    def made(name: str, given: dict[str, Any]) -> FeatureSet | Model:
        if name in FITTED_SETS:
            return _learner(name, given, samples, epochs)
        return configured(name, given, mains=mains)

    if not isinstance(features, Mapping) or not features:
        return {
            name: made(name, own) for name, own in settings_by_set(features, COMPARABLE).items()
        }
    contenders = {}
    for title, choice in features.items():
        if hasattr(choice, "fit"):
            contenders[title] = clone(choice)
            continue
        is_titled = isinstance(choice, str) or (title not in COMPARABLE and bool(choice))
        if is_titled and isinstance(choice, Mapping) and not set(choice) & set(COMPARABLE):
            one_of("features", title, COMPARABLE)  # Settings, under a misspelt name.
        first, *others = settings_by_set(
            choice if is_titled else {title: choice}, COMPARABLE
        ).items()
        if others:
            raise ValueError(f"{title!r} must be one set; to join several, use make_union")
        contenders[title] = made(*first)
    return contenders


def _learner(name: str, given: dict[str, Any], samples: int, epochs: int) -> Model:
    learner = resolve_name(FITTED_SETS[name])()
    if unknown := [setting for setting in given if setting not in learner.get_params()]:
        known = ", ".join(learner.get_params())
        raise ValueError(f"{name} has no setting {unknown[0]!r}, only {known}")
    if name == "bag_of_words":
        length = count("segment_length", given.get("segment_length", max(6, samples // 4)))
        usual = {"segment_length": length, "step": max(1, length // 16), "n_words": 100}
        return learner.set_params(**usual | given)
    learner._require(samples)  # Fail now, and not after hours of work on the other sets.
    return learner.set_params(**{"epochs": epochs} | given)


def _fold(
    learner: Model,
    seconds: float,
    model: Model,
    seed: int,
    X: NDArray[Any],
    y: NDArray[Any],
    subjects: Indices,
    test: Indices,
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
