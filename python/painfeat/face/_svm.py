"""One member of the fusion: an SVM that is kept as plain arrays."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from .._util.types import Floats
from ..bow._distances import distances

Machine: TypeAlias = dict[str, Any]
Folds: TypeAlias = list[tuple[NDArray[np.intp], NDArray[np.intp]]]


def _prepared(machine: Machine, X: Floats) -> Floats:
    if machine["kernel"] != "rbf":
        return X
    standard: Floats = (X[:, machine["kept"]] - machine["mean"]) / machine["scale"]
    return standard


def _kernel(name: str, rows: Floats, columns: Floats, n_jobs: int | None) -> Floats:
    if name == "linear" or not rows.shape[1]:
        return rows @ columns.T
    if name == "rbf":
        similarities: Floats = rbf_kernel(rows, columns)
        return similarities
    # Σ min(x, y) is this plus terms in x or y alone, which an SVM ignores, as it does the shift.
    return -distances(rows + 1, columns + 1, metric="intersection", n_jobs=n_jobs)


def fit_machine(
    X: Floats, y: NDArray[np.bool_], folds: Folds, kernel: str, C: float, n_jobs: int | None
) -> tuple[Machine, Floats]:
    """Fit on all frames, and give each frame's score from the fold that left it out."""
    machine: Machine = {"kernel": kernel}
    if kernel == "rbf":
        scaler = StandardScaler().fit(X)
        kept = np.flatnonzero(scaler.var_ > (1e-12 * scaler.mean_) ** 2)
        machine |= {"kept": kept, "mean": scaler.mean_[kept], "scale": scaler.scale_[kept]}
    X = _prepared(machine, X)
    matrix = _kernel(kernel, X, X, n_jobs)
    spread = np.diag(matrix).mean() - matrix.mean()
    factor = 1.0 if kernel == "rbf" else 1 / spread if spread > 1e-12 else 0.0
    matrix *= factor

    svm, held_out = SVC(C=C, kernel="precomputed", class_weight="balanced"), np.empty(len(y))
    for train, test in folds:
        svm.fit(matrix[np.ix_(train, train)], y[train])
        held_out[test] = svm.decision_function(matrix[np.ix_(test, train)])
    svm.fit(matrix, y)
    machine |= {
        "vectors": X[svm.support_],
        "weights": factor * svm.dual_coef_[0],
        "bias": float(svm.intercept_[0]),
    }
    # If the scores do not vary, scaling them would turn the folds' offsets into a signal.
    return machine, held_out if spread > 1e-12 else np.zeros(len(y))


def score(machine: Machine, X: Floats, n_jobs: int | None) -> Floats:
    """Give the signed decision values."""
    matrix = _kernel(machine["kernel"], _prepared(machine, X), machine["vectors"], n_jobs)
    scores: Floats = matrix @ machine["weights"] + machine["bias"]
    return scores
