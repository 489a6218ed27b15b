"""The indices of sympathetic activity in EDA: as series at 2 Hz, and as features."""

from __future__ import annotations

from typing import Any

from .._engine.core_constants import CORE
from .._engine.dask_arrays import lazy_series
from .._engine.views import Samples, as_views
from .._util.docstrings import documented
from .._util.types import Floats, Names, NanPolicy
from .eda import HcfSettings, ScrMethod, hcf
from .feature_set import SetDefinition, Settings, keyword_fields


@keyword_fields
class EdaSympSettings(Settings):
    median: bool = CORE.median


@keyword_fields
class DphedaSettings(Settings):
    per_sample: bool = False
    median: bool = CORE.median


@keyword_fields
class SympatheticSettings(DphedaSettings):
    normalize: bool = CORE.normalize
    stages: int = CORE.stages
    taps: int = CORE.taps


@keyword_fields
class CombinedSettings(SympatheticSettings, HcfSettings):
    pass


@keyword_fields
class _BandSettings(SympatheticSettings):
    #: The functions of whole records can leave it to each record's length.
    normalize: bool | None = None  # type: ignore[assignment]


SYMPATHETIC = SetDefinition("sympathetic", SympatheticSettings)
DPHEDA = SetDefinition("dpheda", DphedaSettings)
TVSYMP = SetDefinition("tvsymp", SympatheticSettings)
MTVSYMP = SetDefinition("mtvsymp", SympatheticSettings)
EDASYMP = SetDefinition("edasymp", EdaSympSettings)
COMBINED = SetDefinition("combined", CombinedSettings)
_TVSYMP_OF_RECORDS = SetDefinition("tvsymp", _BandSettings)
_MTVSYMP_OF_RECORDS = SetDefinition("mtvsymp", _BandSettings)


def _series(
    definition: SetDefinition,
    x: Samples,
    fs: float | None,
    axis: int,
    nan_policy: NanPolicy,
    n_jobs: int | None,
    **settings: Any,  # noqa: ANN401
) -> Floats | list[Floats]:
    """Run a set's `per_sample` form, and give its rows the input's axes and lengths."""
    windows = as_views(x, axis)
    extractor = definition.extractor_for(windows, fs, settings | {"per_sample": True})
    batch, plan = extractor.batch(windows, nan_policy, n_jobs), extractor.plan
    out = windows.empty_series(plan.width)
    plan.run(batch, out)
    return windows.like_input(out, plan.width)


@documented()
@lazy_series
def dpheda(
    x: Samples,
    *,
    fs: float | None = None,
    median: bool = DphedaSettings.median,
    axis: int = -1,
    nan_policy: NanPolicy = "raise",
    n_jobs: int | None = None,
) -> Any:  # noqa: ANN401
    """Give dPhEDA, the slope of cvxEDA's phasic part, at 2 Hz.

    Parameters
    ----------
    x : array-like of shape (..., n), or list of records
        EDA in µS: from 4 s and 10 samples to 500,000 s.
    fs : float
        The sampling rate in Hz. A Signal or its Windows need none.
    median : bool
        Whether to take a running median over a second first, as published.

    Returns
    -------
    ndarray, or list of ndarray
        In µS/s, with sample k at k / 2 seconds. Records of unequal length give a list.

    Examples
    --------
    >>> import numpy as np, painfeat as pf
    >>> after = np.maximum(np.arange(60 * 32) / 32 - 30, 0)  # a response at 30 s
    >>> series = pf.dpheda(5 + np.exp(-after / 2) - np.exp(-after / 0.7), fs=32)
    >>> print(len(series), series.argmax() / 2)
    120 30.5
    """
    return _series(DPHEDA, **locals())


@documented(dpheda)
@lazy_series
def tvsymp(
    x: Samples,
    *,
    fs: float | None = None,
    normalize: bool | None = None,
    stages: int = SympatheticSettings.stages,
    taps: int = SympatheticSettings.taps,
    median: bool = SympatheticSettings.median,
    axis: int = -1,
    nan_policy: NanPolicy = "raise",
    n_jobs: int | None = None,
) -> Any:  # noqa: ANN401
    """Give TVSymp, the amplitude of EDA's 0.08 to 0.24 Hz band, at 2 Hz.

    It is a reconstruction after Posada-Quintero et al. (2016), Am. J. Physiol. Regul. Integr. Comp.
    Physiol. 311:R582-R591, doi:10.1152/ajpregu.00180.2016. It has no outside reference values.

    Parameters
    ----------
    normalize : bool, optional
        Whether to divide by the band's SD, as published for whole records. By default that is done
        from 12.5 s on, the band's longest period. In less it would erase a response's size.
    stages : {2, 1}
        TVSymp's whole variable-frequency demodulation, or its fixed stage alone.
    taps : int
        The length of TVSymp's filters at 2 Hz: odd, from 3 to 1025.

    Returns
    -------
    ndarray, or list of ndarray
        A pure number if it is normalised, and otherwise µS. Sample k lies at k / 2 seconds.

    Examples
    --------
    >>> import numpy as np, painfeat as pf
    >>> wave = 5 + np.sin(2 * np.pi * 0.15 * np.arange(600 * 8) / 8)
    >>> print(pf.tvsymp(wave, fs=8)[300:900].mean().round(1))
    1.4
    """
    return _series(_TVSYMP_OF_RECORDS, **locals())


@documented(tvsymp)
@lazy_series
def mtvsymp(
    x: Samples,
    *,
    fs: float | None = None,
    normalize: bool | None = None,
    stages: int = SympatheticSettings.stages,
    taps: int = SympatheticSettings.taps,
    median: bool = SympatheticSettings.median,
    axis: int = -1,
    nan_policy: NanPolicy = "raise",
    n_jobs: int | None = None,
) -> Any:  # noqa: ANN401
    """Give MTVSymp: how far TVSymp exceeds its mean over the 5 s before, or else 0.

    Returns
    -------
    ndarray, or list of ndarray
        In TVSymp's unit. Sample k lies at k / 2 seconds.
    """
    return _series(_MTVSYMP_OF_RECORDS, **locals())


@documented(dpheda)
def edasymp(
    x: Samples,
    *,
    fs: float | None = None,
    features: Names | None = None,
    median: bool = EdaSympSettings.median,
    axis: int = -1,
    nan_policy: NanPolicy = "raise",
    n_jobs: int | None = None,
) -> Floats:
    """Extract EDASymp, the power from 0.045 to 0.25 Hz, and its share of all power.

    It follows Posada-Quintero et al. (2016), Ann. Biomed. Eng. 44:3124-3135,
    doi:10.1007/s10439-016-1606-6. Both values are NaN for a record of less than 64 s.

    Returns
    -------
    ndarray of shape (..., n_features)

    Examples
    --------
    >>> import numpy as np, painfeat as pf
    >>> wave = 5 + np.sin(2 * np.pi * 0.15 * np.arange(600 * 8) / 8)
    >>> pf.edasymp(wave, fs=8).round(1).tolist()
    [0.5, 1.0]
    """
    return EDASYMP.extract(**locals())


@documented(tvsymp)
def sympathetic(
    x: Samples,
    *,
    fs: float | None = None,
    features: Names | None = None,
    per_sample: bool = SympatheticSettings.per_sample,
    normalize: bool = SympatheticSettings.normalize,
    stages: int = SympatheticSettings.stages,
    taps: int = SympatheticSettings.taps,
    median: bool = SympatheticSettings.median,
    axis: int = -1,
    nan_policy: NanPolicy = "raise",
    n_jobs: int | None = None,
) -> Floats:
    """Extract the mean and the maximum of dPhEDA, TVSymp and MTVSymp from each window.

    On windows of 5.5 or 10 s they measure a response's size, and say nothing about frequency.

    Parameters
    ----------
    per_sample : bool
        Whether to give the three series themselves, one after another, as Gouverneur et al.
        (2021) do. The windows must then be equally long.
    normalize : bool
        Whether to divide TVSymp by its band's SD in the window, which erases a response's size.

    Returns
    -------
    ndarray of shape (..., n_features)
        One row for each window.

    Examples
    --------
    >>> import painfeat as pf
    >>> X = pf.datasets.make_heat_pain(1, 2, fs=512).X  # synthetic, 5.5 s
    >>> pf.sympathetic(X, fs=512).shape, pf.sympathetic(X, fs=512, per_sample=True).shape
    ((10, 6), (10, 33))
    """
    return SYMPATHETIC.extract(**locals())


@documented(sympathetic, hcf)
def combined(
    x: Samples,
    *,
    fs: float | None = None,
    features: Names | None = None,
    scr_method: ScrMethod = CombinedSettings.scr_method,
    min_amplitude: float = CombinedSettings.min_amplitude,
    onset_slope: float = CombinedSettings.onset_slope,
    min_slope: float | None = CombinedSettings.min_slope,
    onset_level: float = CombinedSettings.onset_level,
    offset_level: float = CombinedSettings.offset_level,
    per_sample: bool = CombinedSettings.per_sample,
    normalize: bool = CombinedSettings.normalize,
    stages: int = CombinedSettings.stages,
    taps: int = CombinedSettings.taps,
    median: bool = CombinedSettings.median,
    axis: int = -1,
    nan_policy: NanPolicy = "raise",
    n_jobs: int | None = None,
) -> Floats:
    """Extract "HCF combined" of Gouverneur et al. (2021): `hcf`, then `sympathetic`.

    The paper's set has `per_sample` on.

    Returns
    -------
    ndarray of shape (..., n_features)
        One row for each window, with 44 columns by default.
    """
    return COMBINED.extract(**locals())
