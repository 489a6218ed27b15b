"""One member of the fusion: an SVM that is kept as plain arrays."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from .._util.types import Floats
from ..bow._distances import distances

#: A fitted SVM. Users' pickles hold these dicts, so their keys must stay as they are.
Svm: TypeAlias = dict[str, Any]
Folds: TypeAlias = list[tuple[NDArray[np.intp], NDArray[np.intp]]]


def _select_and_scale(svm: Svm, X: Floats) -> Floats:
    if "selected" in svm:
        X = X[:, svm["selected"]]
    if svm["kernel"] == "rbf":
        X = (X[:, svm["kept"]] - svm["mean"]) / svm["scale"]
    return X


def _kernel(name: str, rows: Floats, columns: Floats, n_jobs: int | None) -> Floats:
    if name == "linear" or not rows.shape[1]:
        return rows @ columns.T
    if name == "rbf":
        return np.asarray(rbf_kernel(rows, columns))
    # Σ min(x, y) is this plus terms in x or y alone, which an SVM ignores, as it does the shift.
    return -distances(rows + 1, columns + 1, metric="intersection", n_jobs=n_jobs)


def fit_svm(
    X: Floats, y: NDArray[np.bool_], folds: Folds, kernel: str, C: float, n_jobs: int | None
) -> tuple[Svm, Floats]:
    """Fit on all frames, and give each frame's score from the fold that left it out."""
    svm: Svm = {"kernel": kernel}
    if kernel == "rbf":
        scaler = StandardScaler().fit(X)
        kept = np.flatnonzero(scaler.var_ > (1e-12 * scaler.mean_) ** 2)
        svm |= {"kept": kept, "mean": scaler.mean_[kept], "scale": scaler.scale_[kept]}
    X = _select_and_scale(svm, X)
    matrix = _kernel(kernel, X, X, n_jobs)
    # The other kernels are scaled to a variance of 1, so that one C suits all of them.
    variance = np.diag(matrix).mean() - matrix.mean()
    factor = 1.0
    if kernel != "rbf":
        factor = 1 / variance if variance > 1e-12 else 0.0
    matrix *= factor

    solver = SVC(C=C, kernel="precomputed", class_weight="balanced")
    held_out = np.zeros(len(y))
    # If the frames do not vary, scaling their scores would turn the folds' offsets into a signal.
    if variance > 1e-12:
        for train, test in folds:
            solver.fit(matrix[np.ix_(train, train)], y[train])
            held_out[test] = solver.decision_function(matrix[np.ix_(test, train)])
    solver.fit(matrix, y)
    svm["vectors"] = X[solver.support_]
    svm["weights"] = factor * solver.dual_coef_[0]
    svm["bias"] = float(solver.intercept_[0])
    return svm, held_out


def fit_svm_with_selector(
    selector: object,
    X: Floats,
    y: NDArray[np.bool_],
    folds: Folds,
    kernel: str,
    C: float,
    n_jobs: int | None,
) -> tuple[Svm, Floats]:
    """Do what `fit_svm` does, on the columns that a selector keeps.

    Each fold selects anew: columns chosen with all labels would flatter the held-out scores.
    """

    def select_and_fit(rows: Floats, labels: NDArray[np.bool_]) -> Svm | None:
        # Many selectors divide by a column's variance, and histograms have empty bins.
        columns = np.flatnonzero(np.ptp(rows, axis=0))
        if len(columns):
            columns = columns[
                clone(selector).fit(rows[:, columns], labels.astype(int)).get_support()
            ]
        if not len(columns):
            return None
        svm, _ = fit_svm(rows[:, columns], labels, [], kernel, C, n_jobs)
        return svm | {"selected": columns}

    held_out = np.zeros(len(y))
    svm = select_and_fit(X, y)
    if svm is None:
        # A test of significance may rightly find nothing. This SVM then gets a weight of 0.
        constant_svm, _ = fit_svm(np.zeros((len(X), 1)), y, [], kernel, C, n_jobs)
        return constant_svm | {"selected": np.array([0])}, held_out
    for train, test in folds:
        if fold_svm := select_and_fit(X[train], y[train]):
            held_out[test] = svm_scores(fold_svm, X[test], n_jobs)
    return svm, held_out


def svm_scores(svm: Svm, X: Floats, n_jobs: int | None) -> Floats:
    """Give the signed decision values."""
    matrix = _kernel(svm["kernel"], _select_and_scale(svm, X), svm["vectors"], n_jobs)
    return np.asarray(matrix @ svm["weights"] + svm["bias"])
