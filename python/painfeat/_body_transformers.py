"""The scikit-learn transformers of ECG and EMG."""

from collections.abc import Sequence

from ._beats import MAINS
from ._emg import emg, emg_columns
from ._extractor import Extractor
from ._hrv import hrv
from ._windows import NanPolicy


class HRV(Extractor):
    """Heart rate and its variability from an ECG, as a scikit-learn transformer.

    Unusable windows, and columns that a window is too short for, are NaN.

    Parameters
    ----------
    fs, features, strict, mains, nan_policy, n_jobs
        As for `hrv`.
    channel_names : list of str, optional
        As for `HCF`, which takes the same layouts.
    """

    __module__ = "painfeat"
    _feature_set = "hrv"
    _function = staticmethod(hrv)

    def __init__(
        self,
        *,
        fs: float,
        features: str | Sequence[str] | None = None,
        strict: bool = False,
        mains: float = MAINS,
        channel_names: Sequence[str] | None = None,
        nan_policy: NanPolicy = "raise",
        n_jobs: int | None = None,
    ) -> None:
        self.fs = fs
        self.features = features
        self.strict = strict
        self.mains = mains
        self.channel_names = channel_names
        self.nan_policy = nan_policy
        self.n_jobs = n_jobs


class EMG(Extractor):
    """The features of surface EMG, as a scikit-learn transformer.

    Parameters
    ----------
    fs, features, band_pass, entropies, nan_policy, n_jobs
        As for `emg`.
    channel_names : list of str, optional
        As for `HCF`, which takes the same layouts.
    """

    __module__ = "painfeat"
    _feature_set = "emg"
    _function = staticmethod(emg)

    def __init__(
        self,
        *,
        fs: float,
        features: str | Sequence[str] | None = None,
        band_pass: bool = True,
        entropies: bool = False,
        channel_names: Sequence[str] | None = None,
        nan_policy: NanPolicy = "raise",
        n_jobs: int | None = None,
    ) -> None:
        self.fs = fs
        self.features = features
        self.band_pass = band_pass
        self.entropies = entropies
        self.channel_names = channel_names
        self.nan_policy = nan_policy
        self.n_jobs = n_jobs

    def _names(self) -> list[str]:
        return emg_columns(self.features, self.entropies)
