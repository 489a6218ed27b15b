"""Motion."""

from .. import _core
from .._engine.views import Samples
from .._util.types import Floats, Names, NanPolicy
from .feature_set import Choice, FeatureSet, Settings, entry_of, extract_vector_rows, keyword_fields


@keyword_fields
class MotionSettings(Settings):
    def _plans(self, choice: Choice, fs: float) -> list[_core.Plan]:
        return [_core.Plan.motion(choice, fs)]


MOTION = entry_of("motion", MotionSettings)


def motion(
    x: Samples,
    *,
    fs: float | None = None,
    features: Names | None = None,
    axis: int = -1,
    nan_policy: NanPolicy = "raise",
    n_jobs: int | None = None,
) -> Floats:
    """Extract the mean and the deviation of acceleration's magnitude, and the share of time moving.

    Parameters
    ----------
    x : array-like of shape (..., 3, n), or list of windows of shape (3, n)
        Three axes of acceleration, of at least 1 s. With gravity they may be in g, in m/s² or in
        signed counts; without it, in g.
    fs : float
        The sampling rate in Hz, at least 4. A list of three Signals needs none.
    features : list of str, optional
        The columns to give, in this order. The default is ``feature_names("motion")``.
    axis : int
        The time axis. The three are the last of the others, so ``(n, 3)`` takes ``axis=0``.
    nan_policy : {"raise", "propagate"}
        Whether NaN or infinity raises a ``ValueError``, or makes its window's row NaN.
    n_jobs : int, optional
        The most threads to use. The default is all cores, capped by ``OMP_NUM_THREADS``.

    Returns
    -------
    ndarray of shape (..., n_features)
        One row for each window.

    Examples
    --------
    >>> import numpy as np, painfeat as pf
    >>> acceleration = np.tile([[0], [0.6], [0.8]], 320)  # 10 s, with a shake in the last 2
    >>> acceleration[2, 256:] += 0.3 * np.sin(np.arange(64))
    >>> pf.motion(acceleration, fs=32).round(2).tolist()
    [1.0, 0.07, 0.2]
    """
    chosen = FeatureSet(MOTION, MotionSettings(features=features))
    return extract_vector_rows(x, chosen, fs, axis=axis, nan_policy=nan_policy, n_jobs=n_jobs)
