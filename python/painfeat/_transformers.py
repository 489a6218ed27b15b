"""The scikit-learn transformers."""

from collections.abc import Sequence

from ._catch22 import Edition, catch22, column_names
from ._eda import ScrMethod, hcf
from ._extractor import Extractor
from ._windows import NanPolicy


class HCF(Extractor):
    """The 38 hand-crafted features of EDA, as a scikit-learn transformer.

    It takes EDA in µS as ``(windows, n)``, ``(windows, channels, n)`` or a list of windows. A
    2-D array must be as wide as the one that was fitted; a list may hold windows of any length.

    Parameters
    ----------
    fs : float
        The sampling rate in Hz, above 0.1.
    features : list of str, optional
        The columns to give, in this order. The default is ``feature_names("hcf")``.
    channel_names : list of str, optional
        The prefixes of the columns, if the input has a channel axis. The default is ``ch0``,
        ``ch1`` and so on.
    scr_method : {"threshold", "slope"}
        The detector behind the ``scr_`` columns. ``"threshold"`` is the published one.
    min_amplitude, onset_slope, min_slope, onset_level, offset_level : float
        The detector's thresholds; see `scr_peaks`.
    nan_policy : {"raise", "propagate"}
        Whether NaN or infinity raises a ``ValueError``, or makes that channel's columns NaN.
    n_jobs : int, optional
        The most threads to use. The default is all cores, capped by ``OMP_NUM_THREADS``.

    Attributes
    ----------
    n_channels_ : int or None
        The number of channels, or None if the input had no channel axis.
    n_features_in_ : int
        The length of the input's second axis. Not set for a list.

    Examples
    --------
    >>> import numpy as np, painfeat as pf
    >>> two_hands = np.full((3, 2, 40), 5.0)
    >>> transformer = pf.HCF(fs=4, features=["mean"], channel_names=["left", "right"])
    >>> transformer.set_output(transform="pandas").fit_transform(two_hands)
       left__mean  right__mean
    0         5.0          5.0
    1         5.0          5.0
    2         5.0          5.0
    """

    # Pickles name the public path, so they outlive any move of this class.
    __module__ = "painfeat"
    _feature_set = "hcf"
    _function = staticmethod(hcf)

    def __init__(
        self,
        *,
        fs: float,
        features: str | Sequence[str] | None = None,
        channel_names: Sequence[str] | None = None,
        scr_method: ScrMethod = "threshold",
        min_amplitude: float = 0.05,
        onset_slope: float = 0.01,
        min_slope: float = 0.05,
        onset_level: float = 0.01,
        offset_level: float = 0.0,
        nan_policy: NanPolicy = "raise",
        n_jobs: int | None = None,
    ) -> None:
        self.fs = fs
        self.features = features
        self.channel_names = channel_names
        self.scr_method = scr_method
        self.min_amplitude = min_amplitude
        self.onset_slope = onset_slope
        self.min_slope = min_slope
        self.onset_level = onset_level
        self.offset_level = offset_level
        self.nan_policy = nan_policy
        self.n_jobs = n_jobs


class Catch22(Extractor):
    """The 22 canonical time-series characteristics, as a scikit-learn transformer.

    It takes any signal as ``(windows, n)``, ``(windows, channels, n)`` or a list of windows. A
    2-D array must be as wide as the one that was fitted; a list may hold windows of any length.

    Parameters
    ----------
    catch24 : bool
        Whether to add the columns ``mean`` and ``std``.
    edition : {"1.0", "0.4"}
        The definitions: those of pycatch22 1.0, or the older ones that the pain literature used.
    features : list of str, optional
        The columns to compute, in this order. The default is ``feature_names("catch22")``.
    fill_undefined : bool
        Whether an undefined feature is pycatch22's constant for it, instead of NaN.
    channel_names : list of str, optional
        The prefixes of the columns, if the input has a channel axis. The default is ``ch0``,
        ``ch1`` and so on.
    nan_policy : {"raise", "propagate"}
        Whether NaN or infinity raises a ``ValueError``, or makes that channel's columns NaN.
    n_jobs : int, optional
        The most threads to use. The default is all cores, capped by ``OMP_NUM_THREADS``.

    Attributes
    ----------
    n_channels_ : int or None
        The number of channels, or None if the input had no channel axis.
    n_features_in_ : int
        The length of the input's second axis. Not set for a list.

    Examples
    --------
    >>> import numpy as np, painfeat as pf
    >>> X = np.random.default_rng(0).normal(size=(5, 200))
    >>> pf.Catch22(features=["dfa"], catch24=True).fit(X).get_feature_names_out().tolist()
    ['dfa', 'mean', 'std']
    """

    __module__ = "painfeat"
    _feature_set = "catch22"
    _function = staticmethod(catch22)

    def __init__(
        self,
        *,
        catch24: bool = False,
        edition: Edition = "1.0",
        features: str | Sequence[str] | None = None,
        fill_undefined: bool = False,
        channel_names: Sequence[str] | None = None,
        nan_policy: NanPolicy = "raise",
        n_jobs: int | None = None,
    ) -> None:
        self.catch24 = catch24
        self.edition = edition
        self.features = features
        self.fill_undefined = fill_undefined
        self.channel_names = channel_names
        self.nan_policy = nan_policy
        self.n_jobs = n_jobs

    def _names(self) -> list[str]:
        return column_names(self.features, self.catch24)
