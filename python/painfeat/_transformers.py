"""The scikit-learn transformers."""

from collections.abc import Sequence

from ._eda import ScrMethod, hcf
from ._extractor import Extractor
from ._windows import Floats, NanPolicy, Signals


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

    def _extract(self, x: Signals) -> Floats:
        return hcf(
            x,
            fs=self.fs,
            features=self.features,
            scr_method=self.scr_method,
            min_amplitude=self.min_amplitude,
            onset_slope=self.onset_slope,
            min_slope=self.min_slope,
            onset_level=self.onset_level,
            offset_level=self.offset_level,
            nan_policy=self.nan_policy,
            n_jobs=self.n_jobs,
        )
