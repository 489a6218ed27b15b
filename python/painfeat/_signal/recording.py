"""The types that every reader gives."""

from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from datetime import datetime
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _core
from .._core import distinct, kind_of, resolve, standard_spelling, to_standard_unit
from .._engine.arrays import as_arrays
from .._engine.metadata import Metadata, Sampled, rate_of
from .._util.parameters import finite, positive
from .._util.pickling import pickled_as
from .._util.types import Floats
from .resample import resampled

_EVENT = np.dtype([("time", np.float64), ("label", object)])
_LONGEST_INTERVAL = 2.5  # Seconds. Beats that lie further apart have a gap between them.


@pickled_as("painfeat.io")
@dataclass(frozen=True, eq=False)
class Signal(Sampled):
    """One channel on an even time grid. Missing samples are NaN.

    Every extractor takes it in place of an array, and then needs no `fs`.

    Attributes
    ----------
    values : ndarray of shape (n,)
        The samples.
    fs : float
        The sampling rate in Hz.
    name : str
        The channel's name, from which its `kind` follows.
    unit : str
        Empty if the file gives none, and ``"counts"`` for a converter's raw numbers.
    start : float
        The time of the first sample, in seconds from the recording's start.
    limits : (float, float) or None
        The lowest and highest value that the converter or the file can hold, if known.

    Examples
    --------
    >>> import numpy as np, painfeat as pf
    >>> signal = pf.io.Signal(np.ones(40), fs=4, name="GSR")
    >>> signal.kind, signal.duration
    ('eda', 10.0)
    """

    values: NDArray[Any]
    _: KW_ONLY
    fs: float
    name: str = ""
    unit: str = ""
    start: float = 0.0
    limits: tuple[float, float] | None = None

    def __post_init__(self) -> None:
        is_plain = type(self.values) is np.ndarray and self.values.dtype == np.float64
        values = self.values if is_plain else as_arrays(self.values)
        if not isinstance(values, np.ndarray) or values.ndim != 1:
            raise ValueError(f"signal {self.name!r} must be one row of samples")
        fs = positive("fs", self.fs)
        object.__setattr__(self, "fs", fs if is_plain else rate_of(self.values, fs))
        object.__setattr__(self, "values", values)
        object.__setattr__(self, "start", finite("start", self.start))

    @property
    def shape(self) -> tuple[int]:
        """The number of samples, as the shape of `values`."""
        return (len(self.values),)

    def _samples(self) -> NDArray[Any]:
        return self.values

    def _metadata(self) -> Metadata:
        return Metadata(self.fs, unit=standard_spelling(self.unit), kind=self.kind or "")

    @property
    def kind(self) -> str | None:
        """``"eda"``, ``"ecg"``, ``"ppg"``, ``"emg"``, ``"temp"``, ``"resp"``, ``"acc"`` or None."""
        return kind_of(self.name, self.unit)

    @property
    def duration(self) -> float:
        """The length in seconds."""
        return len(self.values) / self.fs

    def stretches(self, least: int = 1) -> list[Self]:
        """Give the parts between the gaps that have at least that many samples."""
        return [
            replace(self, values=self.values[first:end], start=self.start + first / self.fs)
            for first, end in true_runs(np.isfinite(self.values))
            if end - first >= least
        ]

    def resample(self, fs: float) -> Self:
        """Give the signal at another rate, as `resample` does."""
        values, fs = resampled(self.values, self.fs, positive("fs", fs))
        return replace(self, values=values, fs=fs, limits=None)


@pickled_as("painfeat.io")
@dataclass(frozen=True, eq=False)
class Recording:
    """Named signals and events on one clock, in seconds from the first sample.

    ``recording["EDA"]`` finds a signal by its name in any letter case, or else by its kind.

    Attributes
    ----------
    signals : dict of str to Signal
        Each has its own rate and unit.
    events : structured ndarray
        ``time`` and ``label``, ascending. An event can lie outside the signals. They can be given
        as a dict or a DataFrame with those two columns.
    intervals : ndarray of shape (2, beats)
        The end times and lengths of the beat intervals that a wristband reported, in seconds.
    notes : tuple of str
        What the reader found wrong with the file, and what it did about it.
    start_time : datetime or None
        When its time 0 was, if the file tells. It has a time zone if the file gives one or uses
        Unix time, and none for a local clock.
    subject : str
        Whose it is, if the file holds several people or the format names its one.
    """

    signals: dict[str, Signal]
    events: NDArray[np.void] = field(default_factory=lambda: np.empty(0, _EVENT))
    intervals: Floats = field(default_factory=lambda: np.empty((2, 0)))
    notes: tuple[str, ...] = ()
    start_time: datetime | None = None
    subject: str = ""

    def __post_init__(self) -> None:
        if getattr(self.events, "dtype", None) == _EVENT:
            return
        try:
            events = as_events(self.events["time"], np.asarray(self.events["label"], str).tolist())
        except (LookupError, TypeError, ValueError):
            raise ValueError("events must be like {'time': [5], 'label': ['heat']}") from None
        object.__setattr__(self, "events", events)

    def __getitem__(self, name: str) -> Signal:
        units = {name: signal.unit for name, signal in self.signals.items()}
        return self.signals[resolve(name, units)]

    def __contains__(self, name: str) -> bool:
        try:
            self[name]
        except LookupError:
            return False
        return True

    # Without this, Python would iterate by asking for signal 0, 1 and so on.
    __iter__ = None


def axes_among(recording: Recording) -> list[Signal]:
    """Give its signals that are acceleration."""
    return [signal for signal in recording.signals.values() if signal.kind == "acc"]


def true_runs(mask: NDArray[np.bool_]) -> list[list[int]]:
    """Give the first index of each run of True, and the index after its last."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False))
    bounds: list[list[int]] = edges.reshape(-1, 2).tolist()
    return bounds


def as_events(times: ArrayLike, labels: Sequence[str] | str) -> NDArray[np.void]:
    """Give events in the order of their times."""
    events = np.empty(np.size(times), _EVENT)
    if not len(events):
        return events
    events["time"] = times
    events["label"] = labels
    return events[np.argsort(events["time"], kind="stable")]


def events_of_channel(channel: Signal) -> NDArray[np.void]:
    """Give an event wherever a channel of codes, or a trigger's voltage, leaves its rest."""
    onsets, labels = _core.events_of_channel(channel.name, channel.values, channel.fs)
    return as_events(np.add(channel.start, onsets), labels)


def joined_events(parts: Sequence[NDArray[np.void]]) -> NDArray[np.void]:
    """Give several tables of events as one."""
    events = np.concatenate(parts) if parts else np.empty(0, _EVENT)
    return events[np.argsort(events["time"], kind="stable")]


def intervals_between(beats: Floats) -> Floats:
    """Give the ends and lengths of the intervals between beats that follow each other."""
    intervals = np.array([beats[1:], np.diff(beats)])
    return intervals[:, intervals[1] < _LONGEST_INTERVAL]


def standardised(signals: Iterable[Signal]) -> dict[str, Signal]:
    """Give a file's signals by name, as float64, with EDA in µS and temperature in °C.

    A long recording must not be held twice, so the samples may be converted in place.
    """
    signals = list(signals)
    named = {}
    for name, signal in zip(distinct([signal.name for signal in signals]), signals, strict=True):
        samples = np.require(signal.values, np.float64, ["W", "A"])
        unit = to_standard_unit(name, samples, signal.unit)
        limits = None
        if signal.limits:
            ends = np.array(signal.limits, float)
            to_standard_unit(name, ends, signal.unit)
            low, high = sorted(ends.tolist())  # Converting a resistance swaps them.
            limits = low, high
        named[name] = Signal(
            samples, fs=signal.fs, name=name, unit=unit, start=signal.start, limits=limits
        )
    return named
