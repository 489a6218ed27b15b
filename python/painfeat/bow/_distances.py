"""Distances between histograms, in the forms that scikit-learn takes."""

from __future__ import annotations

import sys
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._engine.arrays import as_floats
from .._util.docstrings import documented
from .._util.parameters import jobs, one_of, positive
from .._util.pickling import pickled_as
from .._util.types import Floats

Metric = Literal["euclidean", "chi_squared", "jensen_shannon", "intersection"]

_NOT_TRUE_METRICS = ("chi_squared", "jensen_shannon")


@documented()
def distances(
    X: ArrayLike,
    Y: ArrayLike | None = None,
    *,
    metric: Metric = "euclidean",
    n_jobs: int | None = None,
) -> Floats:
    """Give the distance of each histogram in `X` from each in `Y`.

    Parameters
    ----------
    X, Y : array-like of shape (histograms, n_words) or (n_words,)
        Histograms without negative values. `Y` is `X` by default.
    metric : {"euclidean", "chi_squared", "jensen_shannon", "intersection"}
        The distance.

    Returns
    -------
    ndarray of shape (len(X), len(Y))
        As ``metric="precomputed"`` takes it. A single histogram has no axis in the result.

    Examples
    --------
    >>> from painfeat import bow
    >>> bow.distances([[1, 0], [0.5, 0.5]], [[0, 1]], metric="intersection").tolist()
    [[1.0], [0.5]]
    """
    one_of("metric", metric, get_args(Metric))
    rows = as_floats(X)
    columns = rows if Y is None else as_floats(Y)
    if max(rows.ndim, columns.ndim) > 2:
        raise ValueError(f"histograms must be 1-D or 2-D, got {rows.shape} and {columns.shape}")
    out = np.empty(rows.shape[:-1] + columns.shape[:-1])
    rows, columns = np.atleast_2d(rows, columns)
    _core.histogram_distances(rows, columns, metric, jobs(n_jobs), out.reshape(-1))
    return out


@documented(distances)
@pickled_as("painfeat.bow")
@dataclass(frozen=True)
class Distance:
    """A distance as the ``metric`` of scikit-learn's neighbours, with ``algorithm="brute"``.

    Examples
    --------
    >>> from painfeat import bow
    >>> from sklearn.neighbors import KNeighborsClassifier
    >>> model = KNeighborsClassifier(1, metric=bow.Distance("chi_squared"), algorithm="brute")
    >>> model.fit([[1, 0], [0, 1]], ["rest", "task"]).predict([[0.2, 0.8]]).tolist()
    ['task']
    """

    metric: Metric

    def __post_init__(self) -> None:
        one_of("metric", self.metric, get_args(Metric))

    def __call__(self, p: ArrayLike, q: ArrayLike) -> float:
        """Give the distance between two histograms."""
        # scikit-learn may build a tree unasked, which only the caller's module reveals.
        caller = sys._getframe(1).f_globals.get("__name__")
        if self.metric in _NOT_TRUE_METRICS and caller == "sklearn.neighbors._base":
            raise ValueError(
                f"a tree would miss neighbours, as {self.metric} breaks the triangle inequality: "
                'pass algorithm="brute"'
            )
        return float(distances(p, q, metric=self.metric))


@documented(distances)
@pickled_as("painfeat.bow")
@dataclass(frozen=True)
class Kernel:
    """exp(−gamma × distance) as the ``kernel`` of scikit-learn's SVMs.

    It is positive definite for each of the distances.

    Parameters
    ----------
    gamma : float
        How fast the kernel falls with distance.

    Examples
    --------
    >>> from painfeat import bow
    >>> from sklearn.svm import SVC
    >>> model = SVC(kernel=bow.Kernel("chi_squared", gamma=2))
    >>> model.fit([[1, 0], [0, 1]], ["rest", "task"]).predict([[0.2, 0.8]]).tolist()
    ['task']
    """

    metric: Metric
    gamma: float = 1.0

    def __post_init__(self) -> None:
        one_of("metric", self.metric, get_args(Metric))
        positive("gamma", self.gamma)

    def __call__(self, X: ArrayLike, Y: ArrayLike) -> Floats:
        """Give the kernel between each row of `X` and each of `Y`."""
        return np.exp(-self.gamma * distances(X, Y, metric=self.metric))
