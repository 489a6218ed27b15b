"""The transformer of each feature set."""

import math
from itertools import count
from typing import Any

from .._features import catch22, eda, emg, hrv, motion, ppg, resp, scr, sympathetic, temperature
from .._features.feature_set import keyword_fields
from .._util.pickling import pickled_as
from .sets import RatedTransformer, SetTransformer


@pickled_as("painfeat")
@keyword_fields
class HCF(RatedTransformer, eda.HcfSettings):
    """The 38 hand-crafted features of EDA, as a scikit-learn transformer.

    It takes EDA in µS as ``(windows, n)``, ``(windows, channels, n)`` or a list of windows. A
    2-D array must be as wide as the one that was fitted; a list may hold windows of any length.

    Parameters
    ----------
    fs : float
        The sampling rate in Hz, above 0.1. The default is that of the fitted Windows.
    features : list of str, optional
        The columns to give, in this order. The default is ``feature_names("hcf")``.
    channel_names : list of str, optional
        The prefixes of the columns, if the input has a channel axis. The default is a
        DataFrame's column names, or else ``ch0``, ``ch1`` and so on.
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

    _set = "hcf"

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        # Format 1 stored the default of min_slope as a number. Where None gives the same, use it.
        if state["_format_version"] == 1 and self.min_slope == 0.05 <= self.min_amplitude:
            self.min_slope = None


@pickled_as("painfeat")
@keyword_fields
class SCR(RatedTransformer, scr.ScrSettings):
    """The responses, the level and cvxEDA's driver of EDA in µS, as a scikit-learn transformer.

    Parameters
    ----------
    fs, features, min_amplitude, onset_slope, min_slope, nan_policy, n_jobs
        The keywords of `scr`.
    channel_names : list of str, optional
        The prefixes of the columns, if the input has a channel axis.
    """

    _set = "scr"


@pickled_as("painfeat")
@keyword_fields
class Catch22(SetTransformer, catch22.Catch22Settings):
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
        The prefixes of the columns, if the input has a channel axis. The default is a
        DataFrame's column names, or else ``ch0``, ``ch1`` and so on.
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

    _set = "catch22"


@pickled_as("painfeat")
@keyword_fields
class Sympathetic(RatedTransformer, sympathetic.SympatheticSettings):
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

    _set = "sympathetic"

    @property
    def series_length_(self) -> int:
        """With `per_sample`, the columns of each series."""
        if not self.per_sample:
            raise AttributeError("series_length_ goes with per_sample")
        return self._fitted_extractor().width(self.window_length_) // 3

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        # Format 1 stored the series' length. Find a window's length that gives it.
        if (length := self.__dict__.pop("series_length_", None)) and self.per_sample:
            extractor = self._fitted_extractor()
            lengths = count(math.floor((length - 1) * extractor.fs / 2))
            self.window_length_ = next(n for n in lengths if extractor.width(n) >= 3 * length)


@pickled_as("painfeat")
@keyword_fields
class EDASymp(RatedTransformer, sympathetic.EdaSympSettings):
    """EDASymp of records of 64 s or more, as a scikit-learn transformer.

    Parameters
    ----------
    fs, features, median, nan_policy, n_jobs
        As for `edasymp`.
    channel_names : list of str, optional
        As for `HCF`, which takes the same layouts.
    """

    _set = "edasymp"


@pickled_as("painfeat")
@keyword_fields
class Combined(RatedTransformer, sympathetic.CombinedSettings):
    """The 38 hand-crafted features and the six sympathetic ones, as a scikit-learn transformer.

    Parameters
    ----------
    fs, features, nan_policy, n_jobs, and the settings of `hcf` and `sympathetic`
        As for `combined`.
    channel_names : list of str, optional
        As for `HCF`, which takes the same layouts.
    """

    _set = "combined"


@pickled_as("painfeat")
@keyword_fields
class HRV(RatedTransformer, hrv.HrvSettings):
    """Heart rate and its variability from an ECG, as a scikit-learn transformer.

    Unusable windows, and columns that a window is too short for, are NaN.

    Parameters
    ----------
    fs, features, strict, mains, nan_policy, n_jobs
        As for `hrv`.
    channel_names : list of str, optional
        As for `HCF`, which takes the same layouts.
    """

    _set = "hrv"


@pickled_as("painfeat")
@keyword_fields
class PPG(RatedTransformer, ppg.PpgSettings):
    """Pulse rate, its variability and the pulse's shape, as a scikit-learn transformer.

    Unusable windows, and columns that a window is too short for, are NaN.

    Parameters
    ----------
    fs, features, strict, invert, nan_policy, n_jobs
        The keywords of `ppg`.
    channel_names : list of str, optional
        The prefixes of the columns, if the input has a channel axis.
    """

    _set = "ppg"


@pickled_as("painfeat")
@keyword_fields
class Resp(RatedTransformer, resp.RespSettings):
    """The rate and the depth of breathing, as a scikit-learn transformer.

    Noise, and a window without one and a half breaths, give NaN.

    Parameters
    ----------
    fs, features, nan_policy, n_jobs
        The keywords of `resp`.
    channel_names : list of str, optional
        The prefixes of the columns, if the input has a channel axis.
    """

    _set = "resp"


@pickled_as("painfeat")
@keyword_fields
class Temperature(RatedTransformer, temperature.TemperatureSettings):
    """The level, the slope and the range of skin temperature in °C, as a scikit-learn transformer.

    Parameters
    ----------
    fs, features, nan_policy, n_jobs
        The keywords of `temperature`.
    channel_names : list of str, optional
        The prefixes of the columns, if the input has a channel axis.
    """

    _set = "temperature"


@pickled_as("painfeat")
@keyword_fields
class Motion(RatedTransformer, motion.MotionSettings):
    """The magnitude of acceleration and the share of time moving, as a scikit-learn transformer.

    It takes ``(windows, 3, n)``, or a list of ``(3, n)`` windows. The three axes are one channel.

    Parameters
    ----------
    fs, features, gravity, nan_policy, n_jobs
        The keywords of `motion`.
    channel_names : list of str, optional
        The prefixes of the columns, for several sensors as ``(windows, sensors, 3, n)``.
    """

    _set = "motion"


@pickled_as("painfeat")
@keyword_fields
class EMG(RatedTransformer, emg.EmgSettings):
    """The features of surface EMG, as a scikit-learn transformer.

    Parameters
    ----------
    fs, features, band_pass, entropies, nan_policy, n_jobs
        As for `emg`.
    channel_names : list of str, optional
        As for `HCF`, which takes the same layouts.
    """

    _set = "emg"
