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

Machine: TypeAlias = dict[str, Any]
Folds: TypeAlias = list[tuple[NDArray[np.intp], NDArray[np.intp]]]


def _prepared(machine: Machine, X: Floats) -> Floats:
    if "selected" in machine:
        X = X[:, machine["selected"]]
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


def fit_selecting(
    selector: object,
    X: Floats,
    y: NDArray[np.bool_],
    folds: Folds,
    kernel: str,
    C: float,
    n_jobs: int | None,
) -> tuple[Machine, Floats]:
    """As `fit_machine`, on the columns that a selector keeps.

    Each fold selects anew: columns chosen with all labels would flatter the held-out scores.
    """

    def fitted(rows: Floats, labels: NDArray[np.bool_]) -> tuple[Machine, bool]:
        # Many selectors divide by a column's variance, and histograms have empty bins.
        varied = np.flatnonzero(np.ptp(rows, axis=0))
        if not len(varied):
            return fit_machine(rows, labels, [], kernel, C, n_jobs)[0], False
        chosen = varied[clone(selector).fit(rows[:, varied], labels.astype(int)).get_support()]
        if not len(chosen):
            # A test of significance may rightly find nothing. The member then has no say.
            machine = fit_machine(np.zeros((len(rows), 1)), labels, [], kernel, C, n_jobs)[0]
            return machine | {"selected": varied[:1]}, False
        machine = fit_machine(rows[:, chosen], labels, [], kernel, C, n_jobs)[0]
        return machine | {"selected": chosen}, True

    held_out, (whole, has_say) = np.zeros(len(y)), fitted(X, y)
    for train, test in folds if has_say else []:
        machine, is_informed = fitted(X[train], y[train])
        if is_informed:
            held_out[test] = score(machine, X[test], n_jobs)
    return whole, held_out


def score(machine: Machine, X: Floats, n_jobs: int | None) -> Floats:
    """Give the signed decision values."""
    matrix = _kernel(machine["kernel"], _prepared(machine, X), machine["vectors"], n_jobs)
    scores: Floats = matrix @ machine["weights"] + machine["bias"]
    return scores
