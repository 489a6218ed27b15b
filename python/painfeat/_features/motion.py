"""Motion."""

from __future__ import annotations

from typing import Any

from .. import _core
from .._engine.metadata import Metadata
from .._engine.views import Samples
from .._util.docstrings import documented
from .._util.types import Floats, Names, NanPolicy
from .feature_set import SetDefinition, Settings, keyword_fields


@keyword_fields
class MotionSettings(Settings):
    gravity: float | None = None

    @staticmethod
    def _for_input(settings: dict[str, Any], stated: tuple[Metadata, ...]) -> dict[str, Any]:
        if settings["gravity"] is not None:
            return settings
        gravities = {_core.gravity_in(axis.unit) for axis in stated if axis.unit} or {1.0}
        if len(gravities) > 1:
            units = sorted({axis.unit for axis in stated})
            raise ValueError(f"the axes must share their unit, got {units}")
        return settings | {"gravity": gravities.pop()}


MOTION = SetDefinition("motion", MotionSettings)


@documented()
def motion(
    x: Samples,
    *,
    fs: float | None = None,
    features: Names | None = None,
    gravity: float | None = MotionSettings.gravity,
    axis: int = -1,
    nan_policy: NanPolicy = "raise",
    n_jobs: int | None = None,
) -> Floats:
    """Extract the mean and the deviation of acceleration's magnitude, and the share of time moving.

    Parameters
    ----------
    x : array-like of shape (..., 3, n), or list of windows of shape (3, n)
        Three axes of acceleration, of at least 1 s. With gravity they may be in g, in m/s² or in
        signed counts; without it, see `gravity`.
    fs : float
        The sampling rate in Hz, at least 4. A list of three Signals, or of their Windows, needs
        none.
    gravity : float, optional
        1 g in the input's unit, which matters only if gravity was taken out. By default a stated
        unit of m/s² or mg tells, and otherwise it is 1.
    axis : int
        The time axis. The three are the last of the others, so ``(n, 3)`` takes ``axis=0``.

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
    return MOTION.extract(**locals())
