"""cvxEDA as dense non-negative least squares, for short input."""

import numpy as np
from scipy.linalg import block_diag, cholesky, solve_triangular
from scipy.optimize import LinearConstraint, minimize, nnls
from scipy.signal import lfilter


def tonic_basis(n, fs, knot_spacing=10):
    """The spline's columns, then the offset and the slope."""
    spacing, i = round(knot_spacing * fs), np.arange(n)
    away = np.abs(i[:, None] - np.arange(0, n + spacing // 2, spacing)).astype(float)

    def cubic(v):
        return np.where(v > 0, v**3 - v, 0)

    spline = (cubic(2 * spacing - away) - 4 * cubic(spacing - away)) / (
        4 * spacing**3 + 2 * spacing
    )
    return np.c_[spline, np.ones(n), (i + 1) / n]


def coefficients(tonic, fs):
    """The least coefficients that give a tonic part: the spline's, then the line's."""
    basis = tonic_basis(len(tonic), fs)
    spline, line = basis[:, :-2], basis[:, -2:]
    flatten = np.eye(len(tonic)) - line @ np.linalg.pinv(line)
    knots = np.linalg.lstsq(flatten @ spline, flatten @ tonic, rcond=1e-9)[0]
    return knots, np.linalg.lstsq(line, tonic - spline @ knots, rcond=None)[0]


def cost(y, fs, tonic, phasic, driver):
    knots, _ = coefficients(tonic, fs)
    return ((y - tonic - phasic) ** 2).sum() / 2 + 8e-4 * driver.sum() + 0.01 * knots @ knots / 2


def default_alpha(y, fs):
    """The penalty for a z-scored window at up to 64 Hz."""
    size = max(1, int(fs / 4 + 0.1))
    means = y[: len(y) // size * size].reshape(-1, size).mean(axis=1)
    bends = np.abs(np.diff(means, 2))
    spread = np.sqrt(np.mean(bends**2)) if size == 1 else np.median(bends) / 0.6745
    return max(8e-4, 0.15 * spread / np.sqrt(6 * fs / size))


def response_matrix(n, fs):
    a, b = 1 / 2 / fs, 1 / 0.7 / fs
    poles = np.array([(2 + a) * (2 + b), 2 * a * b - 8, (2 - a) * (2 - b)]) * fs / (b - a)
    return lfilter([1, 2, 1], poles, np.eye(n), axis=0)


def floored_cost(y, fs):
    """The least cost with a tonic part that is nowhere negative, from a general solver."""
    n, basis = len(y), tonic_basis(len(y), fs)
    both = np.c_[response_matrix(n, fs), basis]

    def objective(z):
        knots = z[n:-2]
        return ((y - both @ z) ** 2).sum() / 2 + 8e-4 * z[:n].sum() + 0.01 * knots @ knots / 2

    limits = LinearConstraint(block_diag(np.eye(n), basis), lb=0)
    options = {"ftol": 1e-14, "maxiter": 1000}
    return minimize(objective, np.zeros(both.shape[1]), constraints=limits, options=options).fun


def cvxeda(y, fs, alpha=8e-4, gamma=0.01):
    n = len(y)
    response, basis = response_matrix(n, fs), tonic_basis(n, fs)
    ridge = np.diag([gamma] * (basis.shape[1] - 2) + [0, 0])
    smoother = basis @ np.linalg.solve(basis.T @ basis + ridge, basis.T)
    rest = response.T @ (np.eye(n) - smoother)
    # The tonic part explains two directions wholly, so the factor needs a nudge.
    root = cholesky(rest @ response + 1e-12 * np.eye(n))
    driver, _ = nnls(root, solve_triangular(root, rest @ y - alpha, trans="T"), maxiter=100 * n)
    phasic = response @ driver
    return smoother @ (y - phasic), phasic, driver
