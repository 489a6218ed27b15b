"""The papers' models by name, and fitting one to a fold."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.ensemble import (
    HistGradientBoostingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR
from sklearn.tree import DecisionTreeClassifier

from .._util.parameters import one_of

#: A scikit-learn estimator, which has no type information.
Model: TypeAlias = Any


def _prepared(make: Callable[[], Model]) -> Callable[[], Model]:
    """For models that take no NaN, or depend on the features' scales. Both steps fit per fold."""
    return lambda: make_pipeline(
        SimpleImputer(strategy="median", keep_empty_features=True), StandardScaler(), make()
    )


CLASSIFIERS: dict[str, Callable[[], Model]] = {
    "forest": RandomForestClassifier,
    "lda": _prepared(LinearDiscriminantAnalysis),
    # Some features are sums of others, so a class's covariance is singular.
    "qda": _prepared(lambda: QuadraticDiscriminantAnalysis(reg_param=0.1)),
    "naive_bayes": _prepared(GaussianNB),
    "tree": DecisionTreeClassifier,
    "svm": _prepared(SVC),
    "knn": _prepared(KNeighborsClassifier),
}

REGRESSORS: dict[str, Callable[[], Model]] = {
    "svr": _prepared(SVR),
    "linear": _prepared(LinearRegression),
    "forest": RandomForestRegressor,
    "knn": _prepared(lambda: KNeighborsRegressor(15)),
    "boosting": _prepared(HistGradientBoostingRegressor),
    "network": _prepared(
        lambda: MLPRegressor(hidden_layer_sizes=(64, 32), early_stopping=True, max_iter=1000)
    ),
}


def named(model: Model, known: dict[str, Callable[[], Model]]) -> tuple[str, Model]:
    """Give a model's name and the model, from either."""
    if isinstance(model, str):
        return model, known[one_of("model", model, known)]()
    last = model.steps[-1][1] if hasattr(model, "steps") else model
    return type(last).__name__, model


def is_random(model: Model) -> bool:
    """Tell whether a model has a seed, so that a repeat could differ."""
    return bool(_seeds(model))


def _seeds(model: Model) -> list[str]:
    return [name for name in model.get_params() if name.split("__")[-1] == "random_state"]


def seeded(model: Model, seed: int) -> Model:
    """Give a fresh copy with every seed set."""
    return clone(model).set_params(**dict.fromkeys(_seeds(model), seed))


def fitted(
    model: Model, seed: int, X: NDArray[Any], y: NDArray[Any], subjects: NDArray[np.intp]
) -> Model:
    """Fit a fresh copy. A search whose folds go by groups gets the subjects."""
    model = seeded(model, seed)
    by_groups = "Group" in type(getattr(model, "cv", None)).__name__
    return model.fit(X, y, **({"groups": subjects} if by_groups else {}))
