"""Everything that is learned from a fold's training windows, as one pipeline."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.feature_selection import SelectFromModel
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold, LeaveOneGroupOut
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import QuantileTransformer, StandardScaler
from sklearn.utils import get_tags

from .._sklearn.estimators import EqualPriors
from .._util.arg_names import arg_name
from .._util.parameters import count, flag, one_of
from .._util.types import Floats, Mask
from ._fusion import FusedModel, single_models, used_by, varies
from ._models import CLASSIFIERS, REGRESSORS, Estimator, Grid, NamedModel
from ._runs import Indices, Splits, split_by_run, too_few_runs

#: Ranks are interpolated between so many quantiles, which is every 5 %.
_QUANTILES = 21


@dataclass(frozen=True)
class ModelSpec:
    """Says which model to fit, and how to prepare and select its features and to tune it."""

    title: str
    model: Estimator
    is_classifier: bool
    #: None for a user's own model, which is neither scaled nor balanced.
    named: NamedModel | None
    balanced: bool
    grid: Grid | None
    top: int | None = None

    @property
    def is_scaled(self) -> bool:
        """Whether the features are standardised for it."""
        return self.named is not None and not self.named.is_tree

    @property
    def is_random(self) -> bool:
        """Whether it has a seed, so that a repeat could differ."""
        # Our logistic regressions take a seed, but their solver draws nothing.
        ignores_seed = self.named is not None and isinstance(self.model, LogisticRegression)
        has_seed = bool(parameters_named(self.model, "random_state")) and not ignores_seed
        return has_seed or self.top is not None

    @property
    def untuned(self) -> Estimator:
        """The model with only its scaling, by which a sweep judges the features."""
        return make_pipeline(StandardScaler(), self.model) if self.is_scaled else self.model

    def fitted(
        self, X: Floats, y: NDArray[Any], subjects: Indices, seed: int, runs: Indices | None = None
    ) -> Pipeline:
        """Fit a fresh pipeline. A classifier's `y` counts from 0. By default each row is a run."""
        runs = np.arange(len(y)) if runs is None else runs
        if self.is_scaled and not varies(X):
            # No feature varies, as when only the test subject has a sensor. LDA would fail, and
            # naive Bayes give NaN.
            guess = DummyClassifier() if self.is_classifier else DummyRegressor()
            return Pipeline([("model", guess)]).fit(X, y)
        model = clone(self.model)
        steps = []
        if self.named and self.named.is_ranked:
            # A column with no value has no quantiles. As a constant, it gets no weight.
            X = np.where(np.isnan(X).all(axis=0), 0.0, X)
            ranks = QuantileTransformer(n_quantiles=min(_QUANTILES, len(X)), subsample=None)
            steps.append(("rank", ranks))
        takes_nan = self.named.is_tree if self.named else _takes_nan(model)
        if self.top or not takes_nan:
            steps.append(("impute", SimpleImputer(strategy="median", keep_empty_features=True)))
        if self.top and self.top < X.shape[1]:
            forest = forest_for(y, self.is_classifier)
            selector = SelectFromModel(forest, threshold=-np.inf, max_features=self.top)
            steps.append(("select", selector))
        if self.is_scaled:
            steps.append(("scale", StandardScaler()))
        if self.named and self.is_classifier and self.balanced:
            model = _balanced(model, y)
        if self.grid:
            splitter = GroupKFold(self.named.inner_folds if self.named else 3)
            model = self._search(model, self.grid, self._inner_folds(splitter, y, subjects, runs))
        # A user's own search with folds by group gets the subjects as its groups.
        for name, splitter in parameters_named(model, "cv").items():
            if "Group" in type(splitter).__name__:
                model.set_params(**{name: self._inner_folds(splitter, y, subjects, runs)})
        pipeline = Pipeline([*steps, ("model", model)]).set_output(transform="default")
        return seeded(pipeline, seed).fit(X, y)

    def fused(
        self,
        X: Floats,
        y: NDArray[Any],
        subjects: Indices,
        seed: int,
        runs: Indices,
        signals: Sequence[Indices],
    ) -> FusedModel:
        """Fit the joint model, and one for each signal of which it uses some of these columns."""
        joint = self.fitted(X, y, subjects, seed, runs)
        used = [columns[used_by(joint)[columns]] for columns in signals]
        used = [columns for columns in used if len(columns)]
        if len(used) < 2:
            return FusedModel(joint, self.is_classifier)
        single = replace(self, top=None)

        def fit(rows: Mask, columns: Indices) -> Pipeline:
            return single.fitted(
                X[np.ix_(rows, columns)], y[rows], subjects[rows], seed, runs[rows]
            )

        classes = y if self.is_classifier else None
        return FusedModel(joint, self.is_classifier, single_models(fit, X, classes, used))

    def _search(self, model: Estimator, grid: Grid, splits: Splits) -> Estimator:
        """Search the grid, without the numbers of neighbours that some fold is too small for."""
        fewest = min(len(train) for train, _ in splits)
        prefix = "estimator__" if isinstance(model, EqualPriors) else ""
        possible = {
            prefix + name: [value for value in values if name != "n_neighbors" or value <= fewest]
            for name, values in grid.items()
        }
        scoring = mean_recall if self.is_classifier else "neg_mean_absolute_error"
        return GridSearchCV(model, possible, scoring=scoring, cv=splits, error_score="raise")

    def _inner_folds(
        self, splitter: Estimator, y: NDArray[Any], subjects: Indices, runs: Indices
    ) -> Splits:
        """Split by subject as far as the training subjects allow, and a lone subject by run."""
        n_folds = getattr(splitter, "n_splits", 3)
        n_subjects = len(np.unique(subjects))
        if n_subjects > 1:
            splitter = LeaveOneGroupOut() if n_subjects < n_folds else splitter
            return list(splitter.split(y, y, subjects))
        run_labels = y[np.unique(runs, return_index=True)[1]]
        if len(run_labels) < len(y):
            n_runs = np.bincount(run_labels).min() if self.is_classifier else len(run_labels)
            if n_runs < 2:
                needed = "2 runs of each class" if self.is_classifier else "2 runs"
                raise too_few_runs(
                    f"tuning within one subject needs {needed}", "a fold's only training subject"
                )
            n_folds = min(n_folds, n_runs)
        return split_by_run(y, runs, n_folds, 0, self.is_classifier)


def model_specs(
    models: Iterable[Estimator] | Mapping[str, Estimator],
    is_classifier: bool,
    tune: bool | Grid,
    top: int | Iterable[int] | None = None,
    balanced: bool = False,
) -> list[ModelSpec]:
    """Check the models, which a dict gives titles, and give a spec for each and each `top`."""
    known = CLASSIFIERS if is_classifier else REGRESSORS
    titled = models.items() if isinstance(models, Mapping) else [("", model) for model in models]
    specs = []
    for title, model in titled:
        named, grid = None, None
        if isinstance(model, str):
            named = known[one_of("model", model, known)]
            title, model = title or model, named.make()
        if isinstance(tune, Mapping):
            grid = tune
        elif flag("tune", tune) and named:
            grid = named.grid
        last_step = model.steps[-1][1] if hasattr(model, "steps") else model
        title = title or type(last_step).__name__
        specs.append(
            ModelSpec(title, model, is_classifier, named, flag("balanced", balanced), grid)
        )
    if len({spec.title for spec in specs}) < len(specs):
        raise ValueError("two models have the same name: pass a dict that names each")
    if not specs:
        raise ValueError("there must be at least one model")
    if tune is True and not any(spec.grid for spec in specs):
        tunable = ", ".join(name for name, named in known.items() if named.grid)
        raise ValueError(f"{arg_name('tune')} needs a model that has a grid: {tunable}")
    if top is None:
        return specs
    sizes = [count("top", size) for size in (top if isinstance(top, Iterable) else [top])]
    if not sizes:
        raise ValueError("top must hold at least one number of features")
    return [replace(spec, top=size) for spec in specs for size in dict.fromkeys(sizes)]


def forest_for(y: NDArray[Any], is_classifier: bool) -> Estimator:
    """Give the forest whose importances rank the features."""
    if is_classifier:
        return _balanced(CLASSIFIERS["forest"].make(), y)
    return REGRESSORS["forest"].make()


def seeded(model: Estimator, seed: int) -> Estimator:
    """Give a fresh copy with every seed set."""
    return clone(model).set_params(**dict.fromkeys(parameters_named(model, "random_state"), seed))


def parameters_named(model: Estimator, name: str) -> dict[str, Any]:
    """Give the parameters of that name, at any depth, by their full keys."""
    return {key: value for key, value in model.get_params().items() if key.split("__")[-1] == name}


def _balanced(model: Estimator, y: NDArray[Any]) -> Estimator:
    counts = np.bincount(y)
    if counts.min() == counts.max():
        return model
    if "class_weight" in model.get_params():
        return model.set_params(class_weight="balanced")
    if "priors" in model.get_params():
        return model.set_params(priors=np.full(len(counts), 1 / len(counts)))
    return EqualPriors(model)


def _takes_nan(model: Estimator) -> bool:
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


def mean_recall(model: Estimator, X: Floats, y: NDArray[Any]) -> float:
    """Give the balanced accuracy over the classes that the held-out subjects have."""
    is_right = model.predict(X) == y
    return float(np.mean([is_right[y == label].mean() for label in np.unique(y)]))
