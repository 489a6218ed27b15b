"""catch22 and catch24."""

from __future__ import annotations

from typing import Literal

from .._engine.views import Samples
from .._util.docstrings import documented
from .._util.types import Floats, Names, NanPolicy
from .feature_set import SetDefinition, Settings, keyword_fields

Edition = Literal["1.0", "0.4"]


@keyword_fields
class Catch22Settings(Settings):
    catch24: bool = False
    edition: Edition = "1.0"
    fill_undefined: bool = False


CATCH22 = SetDefinition("catch22", Catch22Settings)
CATCH24 = SetDefinition("catch24", Catch22Settings)


@documented()
def catch22(
    x: Samples,
    *,
    catch24: bool = Catch22Settings.catch24,
    edition: Edition = Catch22Settings.edition,
    features: Names | None = None,
    fill_undefined: bool = Catch22Settings.fill_undefined,
    axis: int = -1,
    nan_policy: NanPolicy = "raise",
    n_jobs: int | None = None,
) -> Floats:
    """Extract the 22 canonical time-series characteristics.

    They describe the z-scored window, so the signal's unit does not matter, and their time
    scales are in samples. ``describe("catch22")`` gives each column's long name.

    Parameters
    ----------
    x : array-like of shape (..., n), or list of windows
        Any signal, with 10 to 10,000,000 samples in each window.
    catch24 : bool
        Whether to add the columns ``mean`` and ``std``.
    edition : {"1.0", "0.4"}
        The definitions: those of pycatch22 1.0, or the older ones that the pain literature used.
        The columns have the same names and order in both.
    fill_undefined : bool
        Whether an undefined feature, such as any of a constant window, is the constant that
        pycatch22 puts there instead of NaN.

    Returns
    -------
    ndarray of shape (..., n_features)
        One row for each window.

    Examples
    --------
    >>> import numpy as np, painfeat as pf
    >>> wave = np.sin(2 * np.pi * (np.arange(500) + 0.5) / 50)
    >>> pf.catch22([wave, wave**3]).shape
    (2, 22)
    >>> pf.catch22(wave, features=["periodicity", "stretch_high"]).tolist()
    [50.0, 25.0]
    """
    return CATCH22.extract(**locals())
