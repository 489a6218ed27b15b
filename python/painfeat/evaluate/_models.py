"""The default model and the papers' models by name, with the grids that they searched."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeAlias

from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.ensemble import (
    HistGradientBoostingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.neural_network import MLPRegressor
from sklearn.svm import SVC, SVR
from sklearn.tree import DecisionTreeClassifier

from .._sklearn.estimators import SelfOrganisingMap
from .._util.extras import require

#: A scikit-learn estimator, which has no type information.
Estimator: TypeAlias = Any
Grid: TypeAlias = Mapping[str, Sequence[Any]]


class NamedModel(NamedTuple):
    """A model that has a name."""

    make: Callable[[], Estimator]
    #: What the methods paragraph of a report calls it.
    description: str
    #: Whether it takes NaN, and does not depend on the features' scales.
    is_tree: bool = False
    #: Whether each feature is first replaced by its rank among the training windows.
    is_ranked: bool = False
    grid: Grid | None = None
    #: The number of folds of training subjects in which the grid is searched.
    inner_folds: int = 3


def _xgboost(kind: str) -> Estimator:
    """Limit the depth, as 6 overfits a small study, and the threads, as folds fill the cores."""
    return getattr(require("xgboost", "xgboost"), kind)(max_depth=3, gamma=1, n_jobs=1)


def _penalised_logistic() -> Estimator:
    """Give C = 0.1, which scikit-learn calls alpha = 1 / C from 1.10 on."""
    model = LogisticRegression(max_iter=2000)
    return model.set_params(**({"alpha": 10.0} if "alpha" in model.get_params() else {"C": 0.1}))


def _som() -> Estimator:
    require("minisom", "som")
    return SelfOrganisingMap()


# The grids are from Pouromran et al. (2021), except that a classifier's numbers of neighbours are
# from Fernandez Rojas et al. (2017).
_RBF_GRID: Grid = {"C": [1, 10, 100, 1000], "gamma": [0.01, 0.1, 1, 10, 100]}
_XGBOOST_GRID: Grid = {
    "min_child_weight": [1, 5, 10],
    "gamma": [0.5, 1, 1.5, 2, 5],
    "subsample": [0.6, 0.8, 1.0],
    "colsample_bytree": [0.6, 0.8, 1.0],
    "max_depth": [3, 4, 5],
}
_XGBOOST = "XGBoost (depth 3 and gamma 1 unless tuned)"
_LAYERS = [(units,) * layers for layers in (1, 2, 3) for units in (32, 64, 128)]

#: A forest learns each training subject's level, which says little about a new one. A linear model
#: cannot, and ranks keep one subject's extreme values from steering it.
DEFAULT_CLASSIFIER = "rank_logistic"

CLASSIFIERS = {
    "rank_logistic": NamedModel(
        _penalised_logistic,
        "logistic regression (C = 0.1) on each feature's rank among the training windows",
        is_ranked=True,
    ),
    "forest": NamedModel(RandomForestClassifier, "a random forest of 100 trees", is_tree=True),
    "lda": NamedModel(LinearDiscriminantAnalysis, "linear discriminant analysis"),
    # Some features are sums of others, so a class's covariance is singular.
    "qda": NamedModel(
        partial(QuadraticDiscriminantAnalysis, reg_param=0.1),
        "quadratic discriminant analysis, regularised by 0.1",
    ),
    "logistic": NamedModel(partial(LogisticRegression, max_iter=2000), "logistic regression"),
    "naive_bayes": NamedModel(GaussianNB, "Gaussian naive Bayes"),
    "tree": NamedModel(DecisionTreeClassifier, "a decision tree", is_tree=True),
    "entropy_tree": NamedModel(
        partial(DecisionTreeClassifier, criterion="entropy"),
        "a decision tree that splits by entropy",
        is_tree=True,
    ),
    "svm": NamedModel(SVC, "a support vector machine with an RBF kernel", grid=_RBF_GRID),
    "linear_svm": NamedModel(
        partial(SVC, kernel="linear"), "a linear support vector machine, one against one"
    ),
    "knn": NamedModel(
        KNeighborsClassifier,
        "nearest neighbours (5 unless tuned)",
        grid={"n_neighbors": [1, 3, 5, 7, 9]},
        inner_folds=13,
    ),
    "1nn": NamedModel(partial(KNeighborsClassifier, 1), "the nearest neighbour"),
    "som": NamedModel(_som, "a self-organising map (MiniSom)"),
    "xgboost": NamedModel(
        partial(_xgboost, "XGBClassifier"), _XGBOOST, is_tree=True, grid=_XGBOOST_GRID
    ),
}

REGRESSORS = {
    "svr": NamedModel(SVR, "support vector regression with an RBF kernel", grid=_RBF_GRID),
    "linear": NamedModel(LinearRegression, "linear regression"),
    "forest": NamedModel(RandomForestRegressor, "a random forest of 100 trees", is_tree=True),
    "knn": NamedModel(
        partial(KNeighborsRegressor, 15),
        "nearest neighbours (15 unless tuned)",
        grid={"n_neighbors": [5, 15, 25]},
    ),
    "boosting": NamedModel(HistGradientBoostingRegressor, "histogram gradient boosting"),
    "xgboost": NamedModel(
        partial(_xgboost, "XGBRegressor"), _XGBOOST, is_tree=True, grid=_XGBOOST_GRID
    ),
    "network": NamedModel(
        partial(MLPRegressor, hidden_layer_sizes=(64, 32), early_stopping=True, max_iter=1000),
        "a dense network (64 and 32 units unless tuned) with early stopping",
        grid={"hidden_layer_sizes": _LAYERS},
    ),
}
