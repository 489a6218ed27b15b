"""The transformer of each feature set."""

import math
from collections.abc import Callable
from itertools import count
from typing import Any, TypeVar, dataclass_transform

from .._features import catch22, eda, emg, hrv, motion, ppg, resp, scr, sympathetic, temperature
from .._features.feature_set import keyword_fields
from .._util.docstrings import documented
from .._util.pickling import pickled_as
from .sets import RatedTransformer, SetTransformer

C = TypeVar("C", bound=type)

_LAYOUTS = """
It takes ``(windows, n)``, ``(windows, channels, n)`` or a list of windows. A 2-D array must be as
wide as the one that was fitted; a list may hold windows of any length.
"""
_SHARED = """
Parameters
----------
fs : float, optional
    The sampling rate in Hz. The default is that of the fitted Windows; arrays have none.
channel_names : list of str, optional
    The prefixes of the columns, if the input has a channel axis. The default is a DataFrame's
    column names, or else ``ch0``, ``ch1`` and so on.
nan_policy : {"raise", "propagate"}
    Whether NaN or infinity raises a ``ValueError``, or makes that channel's columns NaN.

Attributes
----------
n_channels_ : int or None
    The number of channels, or None if the input had no channel axis.
n_features_in_ : int
    The length of the input's second axis. Not set for a list.
"""


@dataclass_transform(kw_only_default=True, eq_default=False)
def _transformer_of(function: Callable[..., object], layouts: str = _LAYOUTS) -> Callable[[C], C]:
    """Give a class its constructor, its name in pickles, and the function's parameter docs."""

    def decorate(cls: C) -> C:
        keyword_fields(cls)
        return documented(layouts, _SHARED, function)(pickled_as("painfeat")(cls))

    return decorate


@_transformer_of(eda.hcf)
class HCF(RatedTransformer, eda.HcfSettings):
    """The 38 hand-crafted features of EDA in µS, as a scikit-learn transformer.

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

    _definition = eda.HCF

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        # Format 1 stored the default of min_slope as a number. None follows the default.
        if state["_format_version"] == 1 and self.min_slope == 0.05 <= self.min_amplitude:
            self.min_slope = None


@_transformer_of(scr.scr)
class SCR(RatedTransformer, scr.ScrSettings):
    """The responses, the level and cvxEDA's driver of EDA in µS, as a scikit-learn transformer."""

    _definition = scr.SCR


@_transformer_of(catch22.catch22)
class Catch22(SetTransformer, catch22.Catch22Settings):
    """The 22 canonical time-series characteristics, as a scikit-learn transformer.

    Examples
    --------
    >>> import numpy as np, painfeat as pf
    >>> X = np.random.default_rng(0).normal(size=(5, 200))
    >>> pf.Catch22(features=["dfa"], catch24=True).fit(X).get_feature_names_out().tolist()
    ['dfa', 'mean', 'std']
    """

    _definition = catch22.CATCH22


@_transformer_of(sympathetic.sympathetic)
class Sympathetic(RatedTransformer, sympathetic.SympatheticSettings):
    """dPhEDA, TVSymp and MTVSymp, as a scikit-learn transformer.

    With `per_sample`, every window must last as long as the fitted ones.

    Examples
    --------
    >>> import numpy as np, painfeat as pf
    >>> transformer = pf.Sympathetic(fs=4, per_sample=True).fit(np.full((3, 40), 5.0))
    >>> transformer.get_feature_names_out()[[0, 19, 20, 59]].tolist()
    ['dpheda_0', 'dpheda_19', 'tvsymp_0', 'mtvsymp_19']
    """

    _definition = sympathetic.SYMPATHETIC

    @property
    def series_length_(self) -> int:
        """With `per_sample`, the columns of each series."""
        if not self.per_sample:
            raise AttributeError("series_length_ goes with per_sample")
        return self._fitted_extractor().plan.width(self.window_length_) // 3

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        # Format 1 stored the series' length. Find a window's length that gives it.
        length = self.__dict__.pop("series_length_", None)
        if length and self.per_sample:
            extractor = self._fitted_extractor()
            lengths = count(math.floor((length - 1) * extractor.fs / 2))
            self.window_length_ = next(n for n in lengths if extractor.plan.width(n) >= 3 * length)


@_transformer_of(sympathetic.edasymp)
class EDASymp(RatedTransformer, sympathetic.EdaSympSettings):
    """EDASymp of records of 64 s or more, as a scikit-learn transformer."""

    _definition = sympathetic.EDASYMP


@_transformer_of(sympathetic.combined)
class Combined(RatedTransformer, sympathetic.CombinedSettings):
    """The 38 hand-crafted features and the six sympathetic ones, as a scikit-learn transformer."""

    _definition = sympathetic.COMBINED


@_transformer_of(hrv.hrv)
class HRV(RatedTransformer, hrv.HrvSettings):
    """Heart rate and its variability from an ECG, as a scikit-learn transformer.

    Unusable windows, and columns that a window is too short for, are NaN.
    """

    _definition = hrv.HRV


@_transformer_of(ppg.ppg)
class PPG(RatedTransformer, ppg.PpgSettings):
    """Pulse rate, its variability and the pulse's shape, as a scikit-learn transformer.

    Unusable windows, and columns that a window is too short for, are NaN.
    """

    _definition = ppg.PPG


@_transformer_of(resp.resp)
class Resp(RatedTransformer):
    """The rate and the depth of breathing, as a scikit-learn transformer.

    Noise, and a window without one and a half breaths, give NaN.
    """

    _definition = resp.RESP


@_transformer_of(temperature.temperature)
class Temperature(RatedTransformer):
    """The level, slope and range of skin temperature in °C, as a scikit-learn transformer."""

    _definition = temperature.TEMPERATURE


@_transformer_of(motion.motion, layouts="")
class Motion(RatedTransformer, motion.MotionSettings):
    """The magnitude of acceleration and the share of time moving, as a scikit-learn transformer.

    It takes ``(windows, 3, n)``, or a list of ``(3, n)`` windows. The three axes are one channel.

    Parameters
    ----------
    channel_names : list of str, optional
        The prefixes of the columns, for several sensors as ``(windows, sensors, 3, n)``.
    """

    _definition = motion.MOTION


@_transformer_of(emg.emg)
class EMG(RatedTransformer, emg.EmgSettings):
    """The features of surface EMG, as a scikit-learn transformer."""

    _definition = emg.EMG
