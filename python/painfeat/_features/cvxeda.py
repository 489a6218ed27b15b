"""cvxEDA."""

from __future__ import annotations

from typing import Any

from .. import _core
from .._engine.core_constants import CORE, FAMILIES
from .._engine.dask_arrays import lazy_series
from .._engine.views import Samples, as_views
from .._util.docstrings import documented
from .._util.parameters import count, flag, real
from .._util.types import NanPolicy
from .feature_set import require_unit


@documented()
@lazy_series
def cvxeda(
    x: Samples,
    *,
    fs: float | None = None,
    published: bool = False,
    standardize: bool = True,
    tau0: float = CORE.tau0,
    tau1: float = CORE.tau1,
    knot_spacing: float = CORE.knot_spacing,
    alpha: float | None = None,
    gamma: float = CORE.gamma,
    max_iter: int = CORE.max_iter,
    axis: int = -1,
    nan_policy: NanPolicy = "raise",
    n_jobs: int | None = None,
) -> tuple[Any, Any, Any]:
    """Split EDA by the convex model of Greco et al. (2016).

    The tonic part is a spline and a line. The phasic part is the response to a sparse driver that
    is never negative. What neither explains is left out as noise. Above 64 Hz the model is solved
    on means of neighbouring samples, at 64 Hz or less, and interpolated.

    From 2 Hz on, artefacts get no weight, and a step in level across one goes to the tonic part.
    From 90 Hz on, mains hum is left out. If the signal is nowhere negative, neither is the tonic
    part.

    Parameters
    ----------
    x : array-like of shape (..., n), or list of windows
        EDA in µS, with at least 10 samples in each window.
    fs : float
        The sampling rate in Hz. A Signal or its Windows need none.
    published : bool
        Whether to solve the authors' problem instead. It fits artefacts as responses, and its tonic
        part often sinks below 0 to do so.
    standardize : bool
        Whether to solve for the z-scored window, which the default `alpha` is meant for. The
        results are in the input's unit either way.
    tau0, tau1 : float
        A response's slow and fast time constants, in seconds.
    knot_spacing : float
        The seconds between the spline's knots.
    alpha : float, optional
        The penalty on the driver. The default is the authors' 0.0008. Unless `published`, it rises
        with the signal's noise, which would otherwise sink the tonic part.
    gamma : float
        The penalty on the spline's coefficients.
    max_iter : int
        The most iterations. A window that has not converged by then raises a ``ValueError``.

    Returns
    -------
    tonic, phasic, driver : ndarray, or list of ndarray
        In µS, µS and µS/s, with the shape of `x`. Windows of unequal length give lists.

    Examples
    --------
    >>> import numpy as np, painfeat as pf
    >>> after = np.maximum(np.arange(240) / 4 - 30, 0)  # a response of 0.5 µS at 30 s
    >>> x = 5 + 1.35 * (np.exp(-after / 2) - np.exp(-after / 0.7))
    >>> tonic, phasic, driver = pf.cvxeda(x, fs=4)
    >>> print(tonic.mean().round(2), phasic.max().round(2), driver.argmax() / 4)
    5.0 0.5 30.0
    """
    problem = _core.CvxEda(
        tau0=real("tau0", tau0),
        tau1=real("tau1", tau1),
        knot_spacing=real("knot_spacing", knot_spacing),
        alpha=None if alpha is None else real("alpha", alpha),
        gamma=real("gamma", gamma),
        max_iter=count("max_iter", max_iter),
        standardize=flag("standardize", standardize),
        published=flag("published", published),
    )
    windows = as_views(x, axis)
    require_unit(windows.stated, FAMILIES["hcf"].unit)
    fs = windows.rate(fs)
    batch = windows.batch(FAMILIES["hcf"].min_samples, nan_policy, n_jobs, cost=200)
    parts = [windows.empty_series() for _ in range(3)]
    problem.solve(batch, fs, parts)
    tonic, phasic, driver = map(windows.like_input, parts)
    return tonic, phasic, driver
