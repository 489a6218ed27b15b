"""Everything that is learned from a fold's training windows, as one pipeline."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.feature_selection import SelectFromModel
from sklearn.impute import SimpleImputer
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    LeaveOneGroupOut,
)
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import get_tags

from .._util.parameters import count, flag, one_of
from .._util.spelling import spelled
from .._util.types import Floats
from ._estimators import EqualPriors
from ._models import CLASSIFIERS, REGRESSORS, Grid, Model, Named
from ._runs import Indices, Splits, too_few_runs, whole_runs


@dataclass(frozen=True)
class Recipe:
    """A model with its preparation, selection and tuning."""

    title: str
    model: Model
    is_classifier: bool
    #: None for a user's own model, which is neither scaled nor balanced.
    named: Named | None
    balanced: bool
    grid: Grid | None
    top: int | None = None

    @property
    def keys(self) -> dict[str, Any]:
        """The columns that tell its results from others."""
        return {"model": self.title} | ({} if self.top is None else {"top": self.top})

    @property
    def is_random(self) -> bool:
        """Whether it has a seed, so that a repeat could differ."""
        return self.top is not None or bool(parameters_named(self.model, "random_state"))

    @property
    def untuned(self) -> Model:
        """The model behind its scaling, for a search over what comes before it."""
        is_scaled = self.named and not self.named.is_tree
        return make_pipeline(StandardScaler(), self.model) if is_scaled else self.model

    def fitted(
        self, X: Floats, y: NDArray[Any], subjects: Indices, seed: int, runs: Indices | None = None
    ) -> Pipeline:
        """Fit a fresh pipeline. A classifier's `y` counts from 0. By default each row is a run."""
        runs = np.arange(len(y)) if runs is None else runs
        if (
            self.named
            and not self.named.is_tree
            and not (np.fmax.reduce(X) > np.fmin.reduce(X)).any()
        ):
            # As when only the test subject has a sensor. LDA would fail, and naive Bayes give NaN.
            guess = DummyClassifier() if self.is_classifier else DummyRegressor()
            return Pipeline([("model", guess)]).fit(X, y)
        model, steps = clone(self.model), []
        is_tree = self.named.is_tree if self.named else _takes_nan(model)
        if self.top or not is_tree:
            steps.append(("impute", SimpleImputer(strategy="median", keep_empty_features=True)))
        if self.top and self.top < X.shape[1]:
            forest = forest_for(y, self.is_classifier)
            steps.append(
                ("select", SelectFromModel(forest, threshold=-np.inf, max_features=self.top))
            )
        if self.named and not is_tree:
            steps.append(("scale", StandardScaler()))
        if self.named and self.is_classifier and self.balanced:
            model = _balanced(model, y)
        if self.grid:
            model = self._search(model, self.grid, y, subjects, runs)
        for name, splitter in parameters_named(model, "cv").items():
            if "Group" in type(splitter).__name__:
                model.set_params(**{name: self._inner_folds(splitter, y, subjects, runs)})
        pipeline = Pipeline([*steps, ("model", model)]).set_output(transform="default")
        return seeded(pipeline, seed).fit(X, y)

    def _search(
        self, model: Model, grid: Grid, y: NDArray[Any], subjects: Indices, runs: Indices
    ) -> Model:
        folds = GroupKFold(self.named.inner_folds if self.named else 3)
        splits = self._inner_folds(folds, y, subjects, runs)
        fewest, prefix = min(len(train) for train, _ in splits), ""
        if isinstance(model, EqualPriors):
            prefix = "estimator__"
        possible = {
            prefix + name: [own for own in values if name != "n_neighbors" or own <= fewest]
            for name, values in grid.items()
        }
        scoring = mean_recall if self.is_classifier else "neg_mean_absolute_error"
        return GridSearchCV(model, possible, scoring=scoring, cv=splits, error_score="raise")

    def _inner_folds(
        self, splitter: Model, y: NDArray[Any], subjects: Indices, runs: Indices
    ) -> Splits:
        """Split by subject as far as the training subjects allow, and one subject by run."""
        wanted, people = getattr(splitter, "n_splits", 3), len(np.unique(subjects))
        if people > 1:
            return list((LeaveOneGroupOut() if people < wanted else splitter).split(y, y, subjects))
        firsts = y[np.unique(runs, return_index=True)[1]]
        if len(firsts) < len(y):
            fewest = np.bincount(firsts).min() if self.is_classifier else len(firsts)
            if fewest < 2:
                needed = (
                    "tuning within one subject needs 2 runs" + " of each class" * self.is_classifier
                )
                raise too_few_runs(needed, "a fold's only training subject")
            wanted = min(wanted, fewest)
        return whole_runs(y, runs, wanted, 0, self.is_classifier)


def recipes(
    models: Iterable[tuple[str | None, Model]],
    *,
    is_classifier: bool,
    tune: bool | Grid,
    top: int | Iterable[int] | None,
    balanced: bool = False,
) -> list[Recipe]:
    """Check a choice of models, each with its title or None, and of what goes with them."""
    known, found = CLASSIFIERS if is_classifier else REGRESSORS, []
    for title, model in models:
        named = known[one_of("model", model, known)] if isinstance(model, str) else None
        last = model.steps[-1][1] if hasattr(model, "steps") else model
        title = title or (model if named else type(last).__name__)
        grid = tune if isinstance(tune, Mapping) else flag("tune", tune) and named and named.grid
        made, balanced = named.make() if named else model, flag("balanced", balanced)
        found.append(Recipe(title, made, is_classifier, named, balanced, grid or None))
    if len({own.title for own in found}) < len(found):
        raise ValueError("two models have the same name: pass a dict that names each")
    if not found:
        raise ValueError("there must be at least one model")
    if tune is True and not any(own.grid for own in found):
        tuned = ", ".join(name for name, own in known.items() if own.grid)
        raise ValueError(f"{spelled('tune')} needs a model that has a grid: {tuned}")
    if top is None:
        return found
    sizes = [count("top", own) for own in (top if isinstance(top, Iterable) else [top])]
    if not sizes:
        raise ValueError("top must hold at least one number of features")
    return [replace(own, top=size) for own in found for size in dict.fromkeys(sizes)]


def forest_for(y: NDArray[Any], is_classifier: bool) -> Model:
    """Give the forest whose importances rank the features."""
    if is_classifier:
        return _balanced(CLASSIFIERS["forest"].make(), y)
    return REGRESSORS["forest"].make()


def seeded(model: Model, seed: int) -> Model:
    """Give a fresh copy with every seed set."""
    return clone(model).set_params(**dict.fromkeys(parameters_named(model, "random_state"), seed))


def parameters_named(model: Model, name: str) -> dict[str, Any]:
    """Give a parameter of that name, at any depth."""
    return {key: own for key, own in model.get_params().items() if key.split("__")[-1] == name}


def _balanced(model: Model, y: NDArray[Any]) -> Model:
    counts = np.bincount(y)
    if counts.min() == counts.max():
        return model
    if "class_weight" in model.get_params():
        return model.set_params(class_weight="balanced")
    if "priors" in model.get_params():
        return model.set_params(priors=np.full(len(counts), 1 / len(counts)))
    return EqualPriors(model)


def _takes_nan(model: Model) -> bool:
    """Tell whether a model deals with NaN itself, which the tags of a pipeline do not."""
    if hasattr(model, "param_grid") or hasattr(model, "param_distributions"):
        return _takes_nan(model.estimator)
    if not hasattr(model, "steps"):
        return bool(get_tags(model).input_tags.allow_nan)
    for _, step in model.steps:
        if "Imputer" in type(step).__name__:
            return True
        if step not in (None, "passthrough") and not _takes_nan(step):
            return False
    return True


def mean_recall(model: Model, X: Floats, y: NDArray[Any]) -> float:
    """Balanced accuracy, of the classes that the held-out subjects have."""
    is_right = model.predict(X) == y
    return float(np.mean([is_right[y == label].mean() for label in np.unique(y)]))
