"""Any feature sets from the same windows, under the same folds and the same model."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import pandas as pd
from numpy.typing import ArrayLike

from .._features.choice import SetChoice
from .._features.processor import MAINS
from .._features.sets import COMPARED
from .._util.arg_names import arg_name
from .._util.docstrings import documented
from .._util.parameters import count, flag, one_of
from ._classification import all_classes, each_level, levels
from ._compared_sets import ComparedSet, compared_sets, signal_windows
from ._data import places_by_signal, usable_windows
from ._folds import CrossValidation
from ._model_spec import ModelSpec, model_specs
from ._models import DEFAULT_CLASSIFIER, Estimator, Grid
from ._scores import CLASS_METRICS, TIMES, is_predictions, score
from ._summary import summary
from ._sweeps import PAPER_SWEEPS, SweptWords, has_words


@documented(levels)
def compare(
    X: ArrayLike | Mapping[str, ArrayLike],
    y: ArrayLike,
    subjects: ArrayLike,
    *,
    fs: float | Mapping[str, float] | None = None,
    features: SetChoice | Mapping[str, Estimator] = COMPARED,
    epochs: int = 50,
    mains: float = MAINS,
    protocol: Literal["levels", "classifiers"] = "levels",
    baseline: object = None,
    model: Estimator = DEFAULT_CLASSIFIER,
    tune: bool | Grid = False,
    sweep: bool | Sequence[Grid] = False,
    test_subjects: Iterable[Any] | None = None,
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
    protocol : {"levels", "classifiers"}
        The baseline against each level, or all classes at once. Both leave one subject out.
    sweep : bool or list of dict
        Whether to choose the settings of bag-of-words by leaving one training subject out: the
        segment's length, then the words, then the step, as Fernandez Rojas et al. (2017) did. Or
        your own sweeps, in order: ``[{"segment_length": [16, 32]}, {"n_words": [10, 100]}]``.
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
    (spec,) = model_specs([model], is_classifier=True, tune=tune, balanced=balanced)
    validation = CrossValidation(repeats, random_state, n_jobs, scheduler)
    comparison = Comparison(spec, validation, protocol, baseline, sweep, test_subjects)
    sets = compared_sets(features, signal_windows(X, fs), count("epochs", epochs), mains)
    held_out = comparison.held_out(sets, y, subjects)
    return held_out if flag("predictions", predictions) else score(held_out)


@dataclass(frozen=True)
class Comparison:
    """The model and the folds that all sets share. `compare` documents them."""

    model_spec: ModelSpec
    validation: CrossValidation
    protocol: str
    baseline: object
    sweep: bool | Sequence[Grid]
    test_subjects: Iterable[Any] | None

    def __post_init__(self) -> None:
        one_of("protocol", self.protocol, ("levels", "classifiers"))
        if self.protocol != "levels" and self.baseline is not None:
            raise ValueError(f"{arg_name('baseline')} goes with the protocol levels")

    def held_out(
        self,
        sets: Mapping[str, ComparedSet],
        y: ArrayLike,
        subjects: ArrayLike,
        times: pd.DataFrame | None = None,
    ) -> pd.DataFrame:
        """Give every set's predictions, and the time that it took to fit and to extract."""
        tables = {name: compared.table for name, compared in sets.items()}
        data = usable_windows(tables, y, subjects, scale=False, times=times)
        signals = {name: places_by_signal(compared.signals) for name, compared in sets.items()}
        data = data._replace(learners=self._learners(sets), signals=signals)
        if self.protocol == "levels":
            problems = each_level(data, self.baseline, self.test_subjects)
        else:
            problems = [all_classes(data, self.test_subjects)]
        held_out = self.validation.run(data, [self.model_spec], problems)
        held_out[TIMES] = held_out.reindex(columns=TIMES).fillna(0.0)
        seconds = {name: compared.seconds for name, compared in sets.items()}
        held_out["extract_us"] += 1e6 * held_out["features"].map(seconds)
        return held_out

    def _learners(self, sets: Mapping[str, ComparedSet]) -> dict[str, Estimator]:
        """Give each set's learner, with any sweeps of its bag-of-words."""
        learners = {name: compared.learner for name, compared in sets.items()}
        sweeps = self.sweep
        if not isinstance(sweeps, Sequence):
            sweeps = PAPER_SWEEPS if flag("sweep", sweeps) else ()
        swept = [name for name, learner in learners.items() if sweeps and has_words(learner)]
        if sweeps and not swept:
            raise ValueError(f"{arg_name('sweep')} needs bag_of_words among the features")
        model = self.model_spec.untuned
        return learners | {name: SweptWords(learners[name], model, sweeps) for name in swept}


def comparison_table(scores: pd.DataFrame, metric: str = "balanced_accuracy") -> pd.DataFrame:
    """Give one row for each feature set: its mean score at each level, and its median times.

    For all classes at once, the score comes with the sensitivity and the specificity.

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
    means = summary(scores)
    times = scores.groupby("features", sort=False)[TIMES].median()
    if "level" not in means:
        shown = list(dict.fromkeys([metric, "sensitivity", "specificity"]))
        return means.set_index("features")[shown].join(times)
    means = means.pivot_table(metric, "features", "level", sort=False, dropna=False)
    return means.add_prefix("level ").rename_axis(columns=None).join(times)
