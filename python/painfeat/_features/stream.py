"""Features and responses of a signal that arrives piece by piece."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _core
from .._core import STANDARD_UNITS, WORDS_BY_KIND
from .._engine.arrays import as_floats
from .._engine.metadata import agreed_rate, metadata_of
from .._util.docstrings import documented
from .._util.parameters import flag, one_of, positive, real
from .._util.types import Floats, Mask
from .catch22 import Catch22Settings, Edition
from .choice import SetChoice, check_shared, configured, settings_by_set, side_by_side
from .eda import HCF, HcfSettings, ScrMethod, thresholds_of
from .feature_set import require_unit
from .processor import MAINS, recipe_text
from .scr import scr
from .sets import USUAL_SET, WINDOW_SETS


class StreamRows(NamedTuple):
    """The windows that a push completed: their starts in seconds, and one row of features each."""

    start_s: Floats
    X: Floats


class FlaggedRows(StreamRows):
    """The same pair, which also has each window's `quality`."""

    quality: NDArray[np.object_]


def as_samples(samples: ArrayLike, fs: float, unit: str | None, is_vector: bool = False) -> Floats:
    """Check what is pushed: a row of samples, or three axes."""
    samples = np.array([samples]) if isinstance(samples, float) else samples
    if _core.is_ready_to_push(samples, is_vector):
        return samples  # type: ignore[return-value]
    if type(samples) is not np.ndarray:
        stated = tuple(metadata_of(samples))
        agreed_rate(fs, stated)
        require_unit(stated, unit)
    values = as_floats(samples)
    if is_vector:
        return as_axes(values, fs)
    if values.ndim > 1:
        raise ValueError(f"expected one signal's next samples in a row, got shape {values.shape}")
    return values if values.flags.aligned else values.copy()


def as_axes(samples: ArrayLike, fs: float) -> Floats:
    """Check the acceleration that is pushed, and give it the shape (3, n)."""
    agreed_rate(fs, tuple(metadata_of(samples)))
    values = as_floats(samples)
    if values.shape not in ((3,), (0,)) and (values.ndim != 2 or len(values) != 3):
        raise ValueError(f"expected three axes over time, of shape (3, n), got {values.shape}")
    return np.require(values.reshape(3, -1), requirements=["C", "A"])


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
    features : str, list of str, or dict
        Feature sets by name, or with their settings:
        ``{"catch22": {"edition": "0.4", "features": ["dfa"]}, "hcf": {}}``.
    scr_method, edition, mains
        Short forms for every set that has the setting: EDA's detector, catch22's edition, and the
        frequency of an ECG's hum in Hz.
    quality : bool
        Whether to flag and repair the windows as `painfeat.io.extract` does. What `push` gives then
        also has the attribute ``quality``, and a flagged window's row is NaN. Rows of EDA come 4 s
        late, as only then are their artefacts known: `flush` gives the last.
    kind : {"eda", "ecg", "ppg", "emg", "temp", "resp", "acc"}, optional
        Whose rules `quality` applies. By default it is the kind that the sets are for.
    acceleration_fs : float, optional
        With `quality`: the rate in Hz of the acceleration that `push` gets beside a PPG. Rows wait
        for it, and a pulse that may be the arm's rhythm has the quality ``motion``.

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
        features: SetChoice = USUAL_SET,
        scr_method: ScrMethod = HcfSettings.scr_method,
        edition: Edition = Catch22Settings.edition,
        mains: float = MAINS,
        quality: bool = False,
        kind: str | None = None,
        acceleration_fs: float | None = None,
    ) -> None:
        chosen = settings_by_set(features, WINDOW_SETS)
        shared: dict[str, Any] = {"scr_method": scr_method, "edition": edition, "mains": mains}
        check_shared(shared)
        sets = [configured(name, stated, **shared) for name, stated in chosen.items()]
        self._fs, window = positive("fs", fs), positive("window", window)
        hop = None if hop is None else positive("hop", hop)
        self._has_quality = flag("quality", quality)
        if kind is not None and not self._has_quality:
            raise ValueError("kind goes with quality=True")
        if acceleration_fs is not None and not self._has_quality:
            raise ValueError("acceleration_fs goes with quality=True")
        kind = None if kind is None else one_of("kind", kind, tuple(WORDS_BY_KIND))
        flagging = "blank" if self._has_quality else "off"
        recipe = recipe_text(
            kind, sets, window=window, hop=hop, mains=real("mains", mains), flagging=flagging
        )
        self._core = _core.Stream(recipe, (self._fs, STANDARD_UNITS.get(kind or "", ""), None))
        self._acceleration_fs = acceleration_fs
        if acceleration_fs is not None:
            self._push_axes((), positive("acceleration_fs", acceleration_fs))
        names = side_by_side(dict(zip(chosen, self._core.columns, strict=True)))
        self.feature_names = [name for columns in names.values() for name in columns]
        self._unit = next((definition.unit for definition, _ in sets if definition.unit), None)
        self._is_vector = any(definition.is_vector for definition, _ in sets)
        # Most pushes complete no window.
        self._no_pair = StreamRows(np.empty(0), np.empty((0, len(self.feature_names))))
        self._no_rows = FlaggedRows(*self._no_pair)
        self._no_rows.quality = np.empty(0, object)

    @property
    def samples_seen(self) -> int:
        """How many samples have been taken in. After Ctrl-C, go on from there."""
        return self._core.samples_seen()

    def push(self, samples: ArrayLike, acceleration: ArrayLike | None = None) -> StreamRows:
        """Take the next samples, and give the windows that they complete.

        Parameters
        ----------
        samples : float, or array-like of shape (n,)
            Push NaN for each sample that was lost. A window that holds one gives a row of NaN.
            With ``motion``, push (3, n) or one sample's three axes; every set gets their magnitude.
        acceleration : array-like of shape (3, n), optional
            Its next samples. It starts at the same moment as the PPG, and can come at its own pace.

        Returns
        -------
        start_s : ndarray of shape (windows,)
            Seconds from the stream's first sample.
        X : ndarray of shape (windows, n_features)
        """
        checked = as_samples(samples, self._fs, self._unit, self._is_vector)
        if acceleration is not None:
            if self._acceleration_fs is None:
                raise ValueError("acceleration needs its rate: give the Stream acceleration_fs")
            self._push_axes(acceleration, self._acceleration_fs)
        return self._as_pair(self._core.push(checked, self._has_quality), self._has_quality)

    def flush(self) -> StreamRows:
        """Give the last windows, which ``quality=True`` holds back. Call it at the end."""
        return self._as_pair(self._core.flush(), has_quality=True)

    def _push_axes(self, samples: ArrayLike, fs: float) -> None:
        self._core.push_acceleration(list(as_axes(samples, fs)), (fs, "", None))

    def _as_pair(self, rows: _core._DueRows | None, has_quality: bool) -> StreamRows:
        if rows is None:
            return self._no_rows if has_quality else self._no_pair
        start_s, values, quality = rows
        if quality is None:
            return StreamRows(start_s, values)
        pair = FlaggedRows(start_s, values)
        pair.quality = quality
        return pair

    def __reduce__(self) -> Any:  # noqa: ANN401
        raise TypeError("a Stream cannot be stored or copied: make a new one")


@documented(scr)
class ResponseStream:
    """Reports each skin conductance response of live EDA once, usually within 2 s of its peak.

    It is the ``"slope"`` detector of `scr_peaks` with a look-ahead of 1.25 s. What it finds does
    not depend on how the samples arrive. From 2 Hz on, an artefact acts as a gap does: it is no
    response, and one that it cuts is flagged. A response that the next overtakes comes as soon as
    that one is plain.

    Parameters
    ----------
    fs : float
        The sampling rate in Hz, from 0.5.
    keep_artefacts : bool
        Whether to search the samples as they are.

    Examples
    --------
    >>> import numpy as np, painfeat as pf
    >>> after = np.maximum(np.arange(10 * 32) / 32 - 5, 0)  # a response of 0.5 µS at 5 s
    >>> x = 5 + 1.35 * (np.exp(-after / 2) - np.exp(-after / 0.7))
    >>> (scr,) = pf.ResponseStream(fs=32).push(x)
    >>> print(scr["peak"].round(1), scr["reported"].round(1), scr["amplitude"].round(1))
    6.1 7.7 0.5
    """

    def __init__(
        self,
        *,
        fs: float,
        min_amplitude: float = HcfSettings.min_amplitude,
        onset_slope: float = HcfSettings.onset_slope,
        min_slope: float | None = HcfSettings.min_slope,
        keep_artefacts: bool = False,
    ) -> None:
        self._fs = real("fs", fs)
        thresholds = thresholds_of(min_amplitude, onset_slope, min_slope)
        keep_artefacts = flag("keep_artefacts", keep_artefacts)
        self._core = _core.LiveDetector(self._fs, thresholds, keep_artefacts)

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
            and ``cut_end`` mark a rise that a gap, an artefact or an end cuts, whose amplitude is
            a lower bound.
        """
        return self._core.push(as_samples(samples, self._fs, HCF.unit))

    def flush(self) -> NDArray[np.void]:
        """Give what the last samples hold, even a rise that has not peaked. Call it at the end."""
        return self._core.flush()


class ArtefactStream:
    """Marks the artefacts of live EDA, each sample at most 4 s after it arrived.

    However the samples arrive, the marks are those that `eda_artefacts` gives for the whole signal,
    except where that looks far ahead: at partial contact, and at a start from 0.

    Parameters
    ----------
    fs : float
        The sampling rate in Hz, from 2.

    Examples
    --------
    >>> import numpy as np, painfeat as pf
    >>> x = np.full(40, 5.0)
    >>> x[10] = 7
    >>> stream = pf.ArtefactStream(fs=4)
    >>> marked = stream.push(x)
    >>> len(marked), np.flatnonzero(marked).tolist(), len(stream.flush())
    (27, [9, 10, 11], 13)
    """

    def __init__(self, *, fs: float) -> None:
        self._fs = positive("fs", fs)
        self._core = _core.LiveMask(self._fs)

    def push(self, samples: ArrayLike) -> Mask:
        """Take the next samples in µS, and give the marks that are now final, in order.

        Parameters
        ----------
        samples : float, or array-like of shape (n,)
            Push NaN for each sample that was lost. It is marked, and the signal starts afresh.

        Returns
        -------
        ndarray of bool
            For the samples after those of the last call.
        """
        return self._core.push(as_samples(samples, self._fs, HCF.unit))

    def flush(self) -> Mask:
        """Give the marks of the last samples. Call it at the end."""
        return self._core.flush()
