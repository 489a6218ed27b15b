"""Everything that decides a table's rows, as one checked value."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields, replace
from typing import Any, Self, TypeAlias

from .._engine.metadata import rate_among
from .._features.processor import Flagging, polarity
from .._features.sets import BASELINE_SET, INTERVAL_SET
from .._readers.options import ReadOptions
from .._util.arg_names import arg_name
from .._util.parameters import as_names, finite, flag, one_of, positive
from .._util.types import Names
from .selection import MAGNITUDE, Selection

#: A start and an end in seconds, or a label's column and value.
Baseline: TypeAlias = tuple[float, float] | tuple[str, str]
#: Which of several spans with the baseline's label a window is held against.
BASELINE_CHOICES = ("previous", "first")


def cuts_at_events(events: object, events_from: str | None) -> bool:
    """Tell whether the windows lie at events, where a set can have other settings."""
    return events is not False or events_from is not None


@dataclass(kw_only=True)
class TableSettings:
    """The keywords of `extract`, which documents them. The command's options have their names."""

    #: `signal` and `features`.
    selection: Selection
    reading: ReadOptions
    window: float | None
    hop: float | None
    #: Whether to cut at events, or at which labels.
    events: bool | Names
    offset: float
    baseline: Baseline | None
    baseline_from: str
    invert: bool | None
    mains: float
    resample: float | Mapping[str, float] | None
    keep_flagged: bool
    subject_from: str | None

    @classmethod
    def among(cls, keywords: Mapping[str, Any], selection: Selection) -> Self:
        """Take them from the keywords of `extract`, or from the command's options."""
        reading = ReadOptions.among({**keywords, "signals": None})
        values = {**keywords, "selection": selection, "reading": reading}
        return cls(**{field.name: values[field.name] for field in fields(cls)})

    def __post_init__(self) -> None:
        for name in ("window", "hop"):
            if getattr(self, name) is not None:
                setattr(self, name, positive(name, getattr(self, name)))
        labels = [] if isinstance(self.events, bool) else as_names("events", self.events)
        self.events = labels or cuts_at_events(self.events, self.reading.events_from)
        self.offset = finite("offset", self.offset)
        self.keep_flagged = flag("keep_flagged", self.keep_flagged)
        is_pattern = isinstance(self.subject_from, str) and "{subject}" in self.subject_from
        if not is_pattern and self.subject_from not in (None, "name", "code", "parent"):
            raise ValueError(
                f"{arg_name('subject_from')} must be name, code, parent or a pattern such as "
                f'"*_{{subject}}", not {self.subject_from!r}'
            )
        if self.hop is not None and (self.events or self.window is None):
            raise ValueError("hop goes with window, and not with events")
        if self.offset and not self.events:
            raise ValueError("offset goes with events")
        one_of("baseline_from", self.baseline_from, BASELINE_CHOICES)
        if self.window is None:
            self._cut_at_the_latency()
        self.mains, self.invert = positive("mains", self.mains), polarity(self.invert)
        self._check_resample()
        self._check_sets_that_come_alone()
        self.reading = replace(self.reading, signals=self.selection.to_read())

    @property
    def flagging(self) -> Flagging:
        """What the quality checks do to a window."""
        return "keep" if self.keep_flagged else "blank"

    def rate_for(self, signal: str) -> float | None:
        """Give the rate to bring a signal's windows to, if any. A table's only one has no name."""
        if not isinstance(self.resample, Mapping):
            return self.resample
        if not signal:
            return next(iter(self.resample.values()), None)
        # The files' names for a signal can differ, so its kind stands for all of them.
        return rate_among(self.resample, signal, by_kind=self.selection.takes_all)

    def _cut_at_the_latency(self) -> None:
        """Where every set scores events within the same latency, make that the window."""
        latencies = [chosen.stated().get("latency") for chosen in self.selection.sets]
        if latencies and latencies[0] and latencies.count(latencies[0]) == len(latencies):
            if self.offset:
                raise ValueError("offset goes with window; without one, set the latency of scr")
            earliest, latest = latencies[0]
            self.offset, self.window = earliest, latest - earliest

    def _check_resample(self) -> None:
        if isinstance(self.resample, Mapping):
            named = list(self.selection.named)
            if self.selection.takes_axes:
                named.append(MAGNITUDE)
            for name in as_names("resample", list(self.resample)):
                if not self.selection.takes_all and name.casefold() not in map(str.casefold, named):
                    raise ValueError(
                        f"{arg_name('resample')} names {name!r}, but the signals that are named "
                        f"are {list(dict.fromkeys(named))}"
                    )
            self.resample = {name: positive("resample", fs) for name, fs in self.resample.items()}
        elif self.resample is not None:
            self.resample = positive("resample", self.resample)

    def _check_sets_that_come_alone(self) -> None:
        selection = self.selection
        names = [request.name for request in selection.requests]
        if selection.is_of_intervals and (names != [INTERVAL_SET] or self.resample):
            raise ValueError(f"beat intervals give {INTERVAL_SET} alone, and are not resampled")
        if selection.needs_baseline or self.baseline is not None:
            if names != [BASELINE_SET] or self.baseline is None or self.resample:
                raise ValueError(
                    f"{BASELINE_SET} compares each window with a rest period: give it together "
                    f"with {arg_name('baseline')}, and without other feature sets or "
                    f"{arg_name('resample')}"
                )
            self.baseline = _checked_baseline(self.baseline)

    def described(self) -> dict[str, Any]:
        """Give the settings as a table's record holds them."""
        cutting = {field.name: getattr(self, field.name) for field in fields(self)}
        selection = cutting.pop("selection")
        reading = asdict(cutting.pop("reading"))
        del reading["signals"]
        # None stands for no events, and an empty list for all.
        events = [] if self.events is True else self.events or None
        chosen = {"signal": ",".join(selection.listed) or None, "features": selection.titles}
        return chosen | cutting | reading | {"events": events}


def _checked_baseline(baseline: Baseline) -> Baseline:
    if isinstance(baseline, str) or len(baseline) != 2:
        raise ValueError(f"baseline must be (start, end) or (column, value), got {baseline!r}")
    if isinstance(baseline[0], str):
        return baseline[0], str(baseline[1])
    return finite("baseline", baseline[0]), finite("baseline", baseline[1])
