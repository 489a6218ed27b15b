"""Any feature sets from the same windows, under the same folds and the same model."""

from collections.abc import Mapping

import pandas as pd
from numpy.typing import ArrayLike

from .._features.beats import MAINS
from .._features.choice import SetChoice
from .._features.sets import COMPARED
from .._util.parameters import count, flag, one_of
from ._classification import level_tasks
from ._contenders import channels_of, contenders
from ._data import usable
from ._folds import run
from ._models import Model
from ._recipe import recipes
from ._scores import CLASS_METRICS, TIMES, is_predictions, score
from ._summary import summary


def compare(
    X: ArrayLike | Mapping[str, ArrayLike],
    y: ArrayLike,
    subjects: ArrayLike,
    *,
    fs: float | Mapping[str, float] | None = None,
    features: SetChoice | Mapping[str, Model] = COMPARED,
    epochs: int = 50,
    mains: float = MAINS,
    baseline: object = None,
    model: Model = "forest",
    repeats: int = 5,
    balanced: bool = True,
    predictions: bool = False,
    random_state: int = 0,
    n_jobs: int | None = None,
    scheduler: object = None,
) -> pd.DataFrame:
    """Extract several feature sets from the same windows, and score each as `levels` does.

    A set that learns is fitted anew in every fold and repeat, on the training subjects alone.

    Parameters
    ----------
    X : array-like of shape (windows, n) or (windows, channels, n), or dict of the first by name
        The signals themselves. A window with NaN or infinity has no features of that signal. One
        for which a set has no feature at all is left out of every set.
    y, subjects, baseline, model, repeats, balanced, predictions, random_state, n_jobs, scheduler
        As for `levels`.
    fs : float, or dict of them by name
        The sampling rate in Hz. Windows have their own.
    features : list of str, or dict
        Feature sets by name, ``"bag_of_words"``, and with the ``learned`` extra ``"mlp"``,
        ``"cnn"``, ``"convlstm"`` and ``"autoencoder"``. A dict gives a set its settings, as in
        ``{"catch22": {"edition": "0.4"}}``. Under a title of your own it takes a transformer, or
        one set: ``{"old": {"catch22": {"edition": "0.4"}}, "new": "catch22"}``. A set takes
        all signals side by side. ``"EDA:hcf"`` takes one, and ``"EDA:hcf+ECG:hrv"`` joins two.
        An array's channels are ``ch0``, ``ch1`` and so on.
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
    (recipe,) = recipes(
        [(None, model)], is_classifier=True, tune=False, top=None, balanced=balanced
    )
    sets = contenders(features, channels_of(X, fs), count("epochs", epochs), mains)
    data = usable({name: own.table for name, own in sets.items()}, y, subjects, scale=False)
    tasks = [
        task
        for name, table in data.sets.items()
        for task in level_tasks(
            data, name, table, recipe, baseline, repeats, None, sets[name].learner
        )
    ]
    held_out = run(tasks, data, True, random_state, n_jobs, scheduler)
    held_out[TIMES] = held_out.reindex(columns=TIMES).fillna(0.0)
    held_out["extract_us"] += 1e6 * held_out["features"].map(
        {n: own.seconds for n, own in sets.items()}
    )
    return held_out if flag("predictions", predictions) else score(held_out)


def comparison_table(scores: pd.DataFrame, metric: str = "balanced_accuracy") -> pd.DataFrame:
    """Give one row for each feature set: its mean score at each level, and its median times.

    Parameters
    ----------
    scores : DataFrame
        As `compare` gives it.
    metric : str
        Any of `score`.

    Returns
    -------
    DataFrame
    """
    one_of("metric", metric, CLASS_METRICS)
    scores = score(scores) if is_predictions(scores) else scores
    if "fit_s" not in scores or scores["model"].nunique() > 1:
        raise ValueError("scores must be what compare gives, for one model; summary takes any")
    means = summary(scores).pivot_table(metric, "features", "level", sort=False, dropna=False)
    times = scores.groupby("features", sort=False)[TIMES].median()
    return means.add_prefix("level ").rename_axis(columns=None).join(times)
