"""The scikit-learn transformers of the sympathetic indices."""

from collections.abc import Sequence

import numpy as np
from sklearn.utils.validation import check_is_fitted

from ._eda import ScrMethod
from ._extractor import Extractor
from ._sympathetic import SERIES, combined, common_length, edasymp, plan_of, sympathetic
from ._windows import Floats, NanPolicy, Signals, Windows


class Sympathetic(Extractor):
    """dPhEDA, TVSymp and MTVSymp, as a scikit-learn transformer.

    Parameters
    ----------
    fs, features, per_sample, normalize, stages, taps, median, nan_policy, n_jobs
        As for `sympathetic`. With `per_sample`, every window must last as long as the fitted ones.
    channel_names : list of str, optional
        As for `HCF`, which takes the same layouts.

    Attributes
    ----------
    series_length_ : int
        With `per_sample`, the columns of each series.

    Examples
    --------
    >>> import numpy as np, painfeat as pf
    >>> transformer = pf.Sympathetic(fs=4, per_sample=True).fit(np.full((3, 40), 5.0))
    >>> transformer.get_feature_names_out()[[0, 19, 20, 59]].tolist()
    ['dpheda_0', 'dpheda_19', 'tvsymp_0', 'mtvsymp_19']
    """

    __module__ = "painfeat"
    _feature_set = "sympathetic"
    _function = staticmethod(sympathetic)

    def __init__(
        self,
        *,
        fs: float,
        features: str | Sequence[str] | None = None,
        per_sample: bool = False,
        normalize: bool = False,
        stages: int = 2,
        taps: int = 65,
        median: bool = True,
        channel_names: Sequence[str] | None = None,
        nan_policy: NanPolicy = "raise",
        n_jobs: int | None = None,
    ) -> None:
        self.fs = fs
        self.features = features
        self.per_sample = per_sample
        self.normalize = normalize
        self.stages = stages
        self.taps = taps
        self.median = median
        self.channel_names = channel_names
        self.nan_policy = nan_policy
        self.n_jobs = n_jobs

    def _windows(self, X: Signals, *, reset: bool) -> Windows:
        windows = super()._windows(X, reset=reset)
        if not self.per_sample:
            return windows
        length = common_length(windows, plan_of(self.fs))
        if reset:
            self.series_length_ = length
        fitted = getattr(self, "series_length_", length)
        if windows.arrays and length != fitted:
            raise ValueError(
                f"X has windows of {length / 2:g} s, but the fitted ones had {fitted / 2:g} s"
            )
        return windows

    def _table(self, windows: Signals) -> Floats:
        table = super()._table(windows)
        # An empty list shows no length, so it takes the fitted one.
        is_unsized = table.shape[1] == 0 and hasattr(self, "series_length_")
        return np.empty((0, len(self.get_feature_names_out()))) if is_unsized else table

    def _names(self) -> list[str]:
        if not self.per_sample:
            return super()._names()
        check_is_fitted(self, "series_length_")
        return [f"{name}_{sample}" for name in SERIES for sample in range(self.series_length_)]


class EDASymp(Extractor):
    """EDASymp of records of 64 s or more, as a scikit-learn transformer.

    Parameters
    ----------
    fs, features, median, nan_policy, n_jobs
        As for `edasymp`.
    channel_names : list of str, optional
        As for `HCF`, which takes the same layouts.
    """

    __module__ = "painfeat"
    _feature_set = "edasymp"
    _function = staticmethod(edasymp)

    def __init__(
        self,
        *,
        fs: float,
        features: str | Sequence[str] | None = None,
        median: bool = True,
        channel_names: Sequence[str] | None = None,
        nan_policy: NanPolicy = "raise",
        n_jobs: int | None = None,
    ) -> None:
        self.fs = fs
        self.features = features
        self.median = median
        self.channel_names = channel_names
        self.nan_policy = nan_policy
        self.n_jobs = n_jobs


class Combined(Extractor):
    """The 38 hand-crafted features and the six sympathetic ones, as a scikit-learn transformer.

    Parameters
    ----------
    fs, features, scr_method, nan_policy, n_jobs
        As for `combined`.
    channel_names : list of str, optional
        As for `HCF`, which takes the same layouts.
    """

    __module__ = "painfeat"
    _feature_set = "combined"
    _validated_as = "sympathetic"
    _function = staticmethod(combined)

    def __init__(
        self,
        *,
        fs: float,
        features: str | Sequence[str] | None = None,
        scr_method: ScrMethod = "threshold",
        channel_names: Sequence[str] | None = None,
        nan_policy: NanPolicy = "raise",
        n_jobs: int | None = None,
    ) -> None:
        self.fs = fs
        self.features = features
        self.scr_method = scr_method
        self.channel_names = channel_names
        self.nan_policy = nan_policy
        self.n_jobs = n_jobs
