"""Everything that decides a table's rows, as one checked value."""

from dataclasses import asdict, dataclass, fields, replace
from typing import Any, TypeAlias

import numpy as np

from .._features.beats import polarity
from .._features.feature_set import FeatureSet
from .._readers.options import ReadOptions, names_intervals
from .._util.parameters import as_names, finite, flag, one_of, positive
from .._util.spelling import spelled
from .._util.types import Names

#: A start and an end in seconds, or a label's column and value.
Baseline: TypeAlias = tuple[float, float] | tuple[str, str]


@dataclass(kw_only=True)
class TableSettings:
    """The keywords of `extract`, which documents them. The command's options have their names."""

    sets: list[FeatureSet]
    reading: ReadOptions
    signal: str | None
    window: float | None
    hop: float | None
    #: Whether to cut at events, or at which labels.
    events: bool | Names
    offset: float
    baseline: Baseline | None
    invert: bool | None
    mains: float
    resample: float | None
    keep_flagged: bool
    subject_from: str

    def __post_init__(self) -> None:
        for name in ("window", "hop", "resample"):
            if getattr(self, name) is not None:
                setattr(self, name, positive(name, getattr(self, name)))
        if not isinstance(self.events, bool):
            self.events = as_names("events", self.events) or True
        self.events = self.events or self.reading.events_from is not None
        self.offset = finite("offset", self.offset)
        self.keep_flagged = flag("keep_flagged", self.keep_flagged)
        one_of("subject_from", self.subject_from, ("name", "parent"))
        if self.hop is not None and (self.events or self.window is None):
            raise ValueError("hop goes with window, and not with events")
        if self.offset and not self.events:
            raise ValueError("offset goes with events")
        latencies = [getattr(own.settings, "latency", None) for own in self.sets]
        if self.window is None and len(latencies) == 1 and latencies[0] is not None:
            if self.offset:
                raise ValueError("offset goes with window; without one, set the latency of scr")
            self.offset, self.window = float(latencies[0][0]), float(np.ptp(latencies[0]))

        # The flags must hear the same hum as a set that was given its own.
        for feature_set in self.sets:
            self.mains = getattr(feature_set.settings, "mains", self.mains)
            self.invert = getattr(feature_set.settings, "invert", self.invert)
        self.mains, self.invert = positive("mains", self.mains), polarity(self.invert)
        self.reading = replace(self.reading, signals=self._signals_to_read())

    @property
    def from_intervals(self) -> bool:
        """Whether `hrv` comes from a wristband's intervals."""
        return names_intervals(str(self.signal))

    @property
    def takes_vector(self) -> bool:
        """Whether a set needs three axes, so that all get their magnitude."""
        return any(own.entry.is_vector for own in self.sets)

    @property
    def signals_by_kind(self) -> dict[str, str]:
        """A choice such as ``ecg=II,ppg=PLETH``. A bare kind stands for itself."""
        parts = self.signal.split(",") if self.signal else []
        pairs = [part.strip().partition("=") for part in parts]
        return {kind.lower(): name or kind for kind, _, name in pairs}

    def _signals_to_read(self) -> tuple[str, ...] | None:
        names = [feature_set.name for feature_set in self.sets]
        signals = None if self.signal is None else tuple(as_names("signal", [self.signal]))
        if self.from_intervals and (names != ["hrv"] or self.resample):
            raise ValueError("beat intervals give hrv alone, and are not resampled")
        if "autonomic" in names or self.baseline is not None:
            if names != ["autonomic"] or self.baseline is None or self.resample:
                raise ValueError(
                    "autonomic comes alone, is not resampled, and needs a baseline: "
                    f"give {spelled('baseline')}"
                )
            self.baseline = _checked_baseline(self.baseline)
            return tuple(self.signals_by_kind.values()) or None
        if self.takes_vector:
            return tuple(name.strip() for name in (self.signal or "ACC").split(","))
        return ("IBI",) if self.from_intervals else signals

    def described(self) -> dict[str, Any]:
        """Give the settings as a table's record holds them."""
        own = {field.name: getattr(self, field.name) for field in fields(self)}
        sets, reading = own.pop("sets"), asdict(own.pop("reading"))
        del reading["signals"]
        # None stands for no events, and an empty list for all.
        events = [] if self.events is True else self.events or None
        return own | reading | {"features": [own.name for own in sets], "events": events}


def _checked_baseline(baseline: Baseline) -> Baseline:
    if isinstance(baseline, str) or len(baseline) != 2:
        raise ValueError(f"baseline must be (start, end) or (column, value), got {baseline!r}")
    if isinstance(baseline[0], str):
        return baseline[0], str(baseline[1])
    return finite("baseline", baseline[0]), finite("baseline", baseline[1])
