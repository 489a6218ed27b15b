"""Hands a signal and its sets to the core's processor, which repairs, judges and measures."""

import json
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cached_property, lru_cache
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._core import standard_spelling
from .._engine.core_constants import CORE
from .._engine.views import STOP
from .._signal.corrections import Correction, for_core, note_matches
from .._signal.recording import Signal
from .._util.parameters import finite, flag
from .._util.types import Floats
from .feature_set import FeatureSet

#: The frequency of the power line's hum, in Hz.
MAINS: float = CORE.mains

#: A flagged window's row is NaN, or it is measured all the same, or nothing is judged.
Flagging: TypeAlias = Literal["blank", "keep", "off"]
#: A signal's rate, unit and limits.
Sensor: TypeAlias = tuple[float, str, tuple[float, float] | None]
#: Each window's first sample, or −1 for a row that the signal does not cover.
Firsts: TypeAlias = NDArray[np.int64]


class Events(NamedTuple):
    """The events that some windows are cut at."""

    #: Of all that compete for the responses, in seconds.
    times: Floats
    #: Each window's place among them.
    places: NDArray[np.int64]


def stated_sets(sets: Iterable[FeatureSet]) -> dict[str, dict[str, Any]]:
    """Give each set's settings as a recipe has them: a set that comes again gets a number."""
    stated, counts = {}, Counter[str]()
    for feature_set in sets:
        name = feature_set.name
        counts[name] += 1
        stated[name if counts[name] == 1 else f"{name}#{counts[name]}"] = feature_set.stated()
    return stated


def recipe_text(
    kind: str | None, sets: Iterable[FeatureSet], resample: object = None, **fields: object
) -> str:
    """Give the core's recipe for one signal, with these other `fields`."""
    stated = stated_sets(sets)
    return json.dumps({"signals": [{"kind": kind, "sets": stated, "resample": resample}], **fields})


def polarity(invert: bool | None) -> bool | None:
    """Check a stated polarity. None leaves it to be found."""
    return None if invert is None else flag("invert", invert)


def sensor_of(signal: Signal) -> Sensor:
    """Give what the core needs to know of a signal."""
    limits = (signal.limits[0], signal.limits[1]) if signal.limits else None
    return signal.fs, standard_spelling(signal.unit), limits


def samples_of(signal: Signal) -> Floats:
    """Give a signal's samples as the core reads them whole."""
    if is_read_in_place(signal):
        return signal.values
    return np.require(signal.values, np.float64, ["C", "A"])


def acceleration_of(axes: Iterable[Signal]) -> _core.Acceleration:
    """Give the core the axes to hold a pulse against."""
    return _core.Acceleration([(samples_of(axis), axis.start, sensor_of(axis)) for axis in axes])


def is_read_in_place(signal: Signal) -> bool:
    """Tell a signal whose samples the core can read whole without a copy."""
    values = signal.values
    return values.dtype == np.float64 and values.flags.c_contiguous and values.flags.aligned


# A folder of trials asks for the same one thousands of times.
@lru_cache(maxsize=32)
def _processor(
    kind: str | None, sets: tuple[FeatureSet, ...], sensor: Sensor, **fields: Hashable
) -> _core.Processor:
    is_at_events = any(feature_set.definition.is_at_events for feature_set in sets)
    events: list[str] | None = [] if is_at_events else None
    return _core.Processor(recipe_text(kind, sets, events=events, **fields), sensor)


class SignalProcessor:
    """Gives the rows of any windows of one signal. What it finds in the whole is found once."""

    def __init__(
        self,
        signal: Signal,
        sets: Sequence[FeatureSet] = (),
        *,
        resample: float | None = None,
        mains: float = MAINS,
        invert: bool | None = None,
        flagging: Flagging = "blank",
        kind: str | None = None,
        isolates_windows: bool = False,
        axes: Callable[[], Sequence[Signal]] | None = None,
        corrections: Sequence[Correction] = (),
    ) -> None:
        self.signal, self._corrections = signal, corrections
        fields = {"resample": resample, "mains": finite("mains", mains), "invert": polarity(invert)}
        fields["isolates_windows"] = isolates_windows
        self.core = _processor(
            kind or signal.kind, tuple(sets), sensor_of(signal), flagging=flagging, **fields
        )
        #: Whether a window's row depends on the samples around it.
        self.needs_surroundings = self.core.needs_surroundings
        #: What its pulse is held against, or None if no pulse is taken.
        self.acceleration = acceleration_of(axes()) if axes and self.core.checks_motion else None

    @cached_property
    def survey(self) -> _core.Survey:
        """The signal's artefacts, polarity, beats and responses, with its corrections."""
        samples, start, stated = samples_of(self.signal), self.signal.start, self._corrections
        found = _core.Survey(
            self.core, samples, start, self.acceleration, for_core(stated), STOP.get()
        )
        note_matches(stated, found.matched)
        return found

    @property
    def is_turned_over(self) -> bool:
        """Whether it is a PPG whose polarity was not stated, and that is upside down."""
        return self.core.finds_polarity and self.survey.is_inverted

    def columns(self, length: int) -> list[list[str]]:
        """Give each set's names for its columns, in windows of this many samples."""
        return _columns(self.core, length)

    def room_for_samples(self, windows: int, length: int) -> Floats:
        """Give an array that `rows` can fill with so many windows' samples."""
        return np.empty((windows, self.core.measured_length(length)))

    def rows(
        self,
        firsts: Firsts,
        length: int,
        *,
        events: Events | None = None,
        samples: Floats | None = None,
        n_jobs: int = -1,
    ) -> _core.Rows:
        """Give each window's quality and features.

        The first windows' `samples` are written as they are measured, or as NaN if flagged.
        """
        stimuli = None
        if events:
            stimuli = (events.times - self.signal.start).tolist(), events.places.tolist()
        out = None if samples is None else samples.reshape(-1)
        rows = self.survey.rows(firsts, length, stimuli, out, n_jobs, STOP.get())
        note_matches(self._corrections, self.survey.matched)
        return rows


_columns = lru_cache(maxsize=32)(_core.Processor.columns)
