"""Chooses the settings of bag-of-words on the training subjects, one setting after another."""

import warnings
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, clone
from sklearn.model_selection import GridSearchCV, LeaveOneGroupOut
from sklearn.pipeline import Pipeline

from .._util.arg_names import arg_name
from .._util.types import Floats
from ._model_spec import mean_recall, parameters_named
from ._models import Estimator, Grid

#: The sweeps of Fernandez Rojas et al. (2017). Our copy of the paper lacks the numbers of words
#: that it tried, so these include its best ones.
PAPER_SWEEPS: tuple[Grid, ...] = (
    {"segment_length": range(32, 353, 32), "n_words": [1000], "step": [4]},
    {"n_words": range(500, 3001, 500)},
    {"step": range(1, 10)},
)


# scikit-learn ships no type information.
class SweptWords(BaseEstimator):  # type: ignore[misc]
    """A transformer with a bag-of-words in it, which each sweep tunes for a model."""

    def __init__(self, learner: Estimator, model: Estimator, sweeps: Sequence[Grid]) -> None:
        self.learner = learner
        self.model = model
        self.sweeps = sweeps

    def fit(self, X: Floats, y: NDArray[Any], groups: NDArray[Any]) -> Self:
        """Leave one subject out for each value. Skip values that need more data than there are."""
        if len(np.unique(groups)) < 2:
            raise ValueError(f"{arg_name('sweep')} needs at least two training subjects")
        pipeline = clone(Pipeline([("words", self.learner), ("model", self.model)]))
        self.best_params_: dict[str, Any] = {}
        for sweep in self.sweeps:
            keys = {name: _key_of(name, pipeline) for name in sweep}
            grid = {keys[name]: list(values) for name, values in sweep.items()}
            # If even the first values fail, their own error says more than the search's would.
            first = clone(pipeline).set_params(**{key: values[0] for key, values in grid.items()})
            first["words"].fit(X[groups != np.bincount(groups).argmax()])
            search = GridSearchCV(
                pipeline, grid, scoring=mean_recall, cv=LeaveOneGroupOut(), refit=False
            )
            with warnings.catch_warnings(action="ignore"):
                best = search.fit(X, y, groups=groups).best_params_
            pipeline.set_params(**best)
            self.best_params_ |= {name: best[key] for name, key in keys.items()}
        self.learner_ = pipeline["words"].fit(X)
        return self

    def transform(self, X: Floats) -> Floats:
        """Give the histograms."""
        return np.asarray(self.learner_.transform(X))


def has_words(learner: Estimator) -> bool:
    """Tell whether a transformer is a bag-of-words, or holds one."""
    return learner is not None and bool(parameters_named(learner, "n_words"))


def _key_of(name: str, pipeline: Pipeline) -> str:
    keys = list(parameters_named(pipeline["words"], name))
    if len(keys) != 1:
        raise ValueError(f"a sweep of {name!r} needs one bag-of-words that has this setting")
    return f"words__{keys[0]}"
