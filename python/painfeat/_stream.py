"""Features and responses of a signal that arrives piece by piece."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._arrays import as_floats
from ._beats import MAINS
from ._catalogue import as_names
from ._catch22 import Edition
from ._eda import ScrMethod, detector_of
from ._feature_sets import FEATURE_SETS, column_names
from ._hrv import mind_lengths
from ._parameters import one_of, positive, real
from ._warnings import warn_of_unit
from ._windows import Floats

_RESPONSE = np.dtype(
    [(name, np.float64) for name in ("onset", "peak", "reported", "amplitude")]
    + [(name, np.bool_) for name in ("cut_start", "cut_end")]
)


class StreamRows(NamedTuple):
    """The windows that a push completed: their starts in seconds, and one row of features each."""

    start_s: Floats
    X: Floats


def _as_samples(samples: ArrayLike) -> Floats:
    values = as_floats(samples)
    if values.ndim > 1:
        raise ValueError(f"expected one signal's next samples in a row, got shape {values.shape}")
    return np.require(values, requirements="A")


class Stream:
    """Cuts a live signal into sliding windows, and gives each one's features once it is whole.

    However the samples arrive, the rows have the bits that `painfeat.io.sliding` and the array
    functions give for the whole recording. Memory does not grow with time.

    Parameters
    ----------
    fs : float
        The sampling rate in Hz.
    window : float
        The windows' length in seconds.
    hop : float, optional
        The seconds from one start to the next; by default `window`.
    features : str or list of str
        Feature sets by name.
    scr_method, edition, mains
        As for `hcf`, `catch22` and `hrv`.

    Attributes
    ----------
    feature_names : list of str
        The columns.

    Examples
    --------
    >>> import numpy as np, painfeat as pf
    >>> stream = pf.Stream(fs=4, window=10, hop=5)
    >>> stream.push(np.full(30, 5.0)).X.shape
    (0, 38)
    >>> start_s, X = stream.push(np.full(30, 5.0))
    >>> start_s.tolist(), X.shape
    ([0.0, 5.0], (2, 38))
    """

    def __init__(
        self,
        *,
        fs: float,
        window: float,
        hop: float | None = None,
        features: str | Iterable[str] = "hcf",
        scr_method: ScrMethod = "threshold",
        edition: Edition = "1.0",
        mains: float = MAINS,
    ) -> None:
        sets = [one_of("features", name, FEATURE_SETS) for name in as_names("features", features)]
        sets = list(dict.fromkeys(sets))
        self.feature_names = column_names(sets)
        self._fs, window = positive("fs", fs), positive("window", window)
        self._core = _core.Stream(
            [self._fs, window, window if hop is None else positive("hop", hop)],
            [
                own
                for name in sets
                for own in (["hcf", "sympathetic"] if name == "combined" else [name])
            ],
            detector_of("scr_method", scr_method),
            one_of("edition", edition, ("1.0", "0.4")) == "0.4",
            real("mains", mains),
        )
        self._may_doubt_unit = any(FEATURE_SETS[name].kind == "eda" for name in sets)
        # The window whose spectra are still to be warned of, if the set has any.
        self._spectrum_seconds = window if "hrv" in sets else None

    @property
    def samples_seen(self) -> int:
        """How many samples have been taken in. After Ctrl-C, go on from there."""
        return self._core.samples_seen()

    def push(self, samples: ArrayLike) -> StreamRows:
        """Take the next samples, and give the windows that they complete.

        Parameters
        ----------
        samples : float, or array-like of shape (n,)
            Push NaN for each sample that was lost. A window that holds one gives a row of NaN.

        Returns
        -------
        start_s : ndarray of shape (windows,)
            Seconds from the stream's first sample.
        X : ndarray of shape (windows, n_features)
        """
        firsts, values = self._core.push(_as_samples(samples))
        rows = StreamRows(firsts / self._fs, values.reshape(-1, len(self.feature_names)))
        if len(firsts):
            self._warn_once(rows.X)
        return rows

    def _warn_once(self, X: Floats) -> None:
        if self._may_doubt_unit and (doubt := self._core.unit_doubt()):
            self._may_doubt_unit = False
            warn_of_unit(doubt)
        if self._spectrum_seconds and not np.isnan(X[:, self.feature_names.index("lf")]).all():
            seconds, self._spectrum_seconds = np.full(len(X), self._spectrum_seconds), None
            mind_lengths(X, self.feature_names, seconds, strict=False)

    def __reduce__(self) -> Any:  # noqa: ANN401
        raise TypeError("a Stream cannot be stored or copied: make a new one")


class ResponseStream:
    """Reports each skin conductance response of live EDA once, at most 2 s after its peak.

    It is the ``"slope"`` detector of `scr_peaks` with a look-ahead of 1.25 s. What it finds does
    not depend on how the samples arrive.

    Parameters
    ----------
    fs : float
        The sampling rate in Hz, from 0.5.
    min_amplitude, onset_slope, min_slope : float
        As for `scr_peaks`.

    Examples
    --------
    >>> import numpy as np, painfeat as pf
    >>> after = np.maximum(np.arange(10 * 32) / 32 - 5, 0)  # a response of 0.5 µS at 5 s
    >>> x = 5 + 1.35 * (np.exp(-after / 2) - np.exp(-after / 0.7))
    >>> (scr,) = pf.ResponseStream(fs=32).push(x)
    >>> print(scr["peak"].round(1), scr["reported"].round(1), scr["amplitude"].round(1))
    6.1 7.5 0.5
    """

    def __init__(
        self,
        *,
        fs: float,
        min_amplitude: float = 0.05,
        onset_slope: float = 0.01,
        min_slope: float = 0.05,
    ) -> None:
        self._fs = real("fs", fs)
        slopes = real("onset_slope", onset_slope), real("min_slope", min_slope)
        self._core = _core.LiveDetector(self._fs, real("min_amplitude", min_amplitude), *slopes)
        self._may_doubt_unit = True

    def push(self, samples: ArrayLike) -> NDArray[np.void]:
        """Take the next samples in µS, and give the responses that they bring to light.

        Parameters
        ----------
        samples : float, or array-like of shape (n,)
            Push NaN for each sample that was lost. A gap of up to 0.25 s is bridged by a straight
            line, and a longer one acts as `flush`.

        Returns
        -------
        structured ndarray
            ``onset``, ``peak`` and ``reported``, in seconds from the stream's first sample, and
            ``amplitude`` in µS. ``reported`` is the last sample that had arrived. ``cut_start``
            and ``cut_end`` mark a rise that a gap or an end cuts, whose amplitude is a lower bound.
        """
        found = self._table(self._core.push(_as_samples(samples), False))
        if self._may_doubt_unit and (doubt := self._core.unit_doubt()):
            self._may_doubt_unit = False
            warn_of_unit(doubt)
        return found

    def flush(self) -> NDArray[np.void]:
        """Give what the last samples hold, even a rise that has not peaked. Call it at the end."""
        return self._table(self._core.push(np.empty(0), True))

    def _table(self, numbers: Floats) -> NDArray[np.void]:
        rows = numbers.reshape(-1, 6)
        rows[:, :3] /= self._fs
        return np.array(list(map(tuple, rows)), _RESPONSE)
