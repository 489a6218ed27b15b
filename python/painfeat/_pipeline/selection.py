"""Which sets a user asks for, and of which signals, as far as that is known without a file."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from .._core import names_intervals, split_names
from .._features.choice import check_shared, configured, settings_by_set, signal_and_set
from .._features.feature_set import FeatureSet
from .._features.sets import BASELINE_SET, HEART_RATE_SETS, SETS
from .._util.arg_names import arg_name
from .._util.parameters import as_names, one_of
from .._util.types import Names

#: In place of a set's name: the usual sets of each signal's kind.
AUTO = "auto"
#: The sets that it stands for. Each goes to the signals of its kind.
AUTO_SETS = [
    name for name, definition in SETS.items() if definition.kind and not definition.is_variant
]
#: What `extract` takes as a set's name.
EXTRACTABLE = [*SETS, AUTO]
#: The name of three axes' magnitude.
MAGNITUDE = "ACC"


class Request(NamedTuple):
    """One set that is asked for."""

    #: As the user named it, or empty for every signal that the set suits.
    signal: str
    name: str
    #: None for a set that is fitted, and so takes any signal's samples.
    feature_set: FeatureSet | None
    #: Whether it is passed over where it does not suit.
    is_auto: bool = False

    @property
    def takes_axes(self) -> bool:
        """Whether its set measures the magnitude of three axes."""
        return bool(self.feature_set and self.feature_set.definition.is_vector)

    def leaves_out(self, column: str, seconds: float) -> bool:
        """Tell a column of ``auto`` that nobody named, and that such windows cannot give."""
        settings = self.feature_set.described() if self.feature_set and self.is_auto else {}
        is_strict = bool(settings.get("strict")) and settings["features"] is None
        return is_strict and SETS[self.name].is_too_short(column, seconds)


class ColumnGroup(NamedTuple):
    """The columns that one set gives for one signal."""

    signal: str
    set_name: str
    #: The number of the selection's request that has its settings.
    request: int

    @property
    def title(self) -> str:
        """As in ``EDA:hcf``."""
        return f"{self.signal}:{self.set_name}"


def requests_of(features: object, at_events: bool, **shared: object) -> list[Request]:
    """Check a user's choice of sets. The settings of ``auto`` are those of its sets, by name."""
    check_shared(shared)
    requests = []
    for title, stated in settings_by_set(features, EXTRACTABLE, takes_signals=True).items():
        signal, name = signal_and_set(title)
        sets: Mapping[str, Any] = {name: stated}
        if name == AUTO:
            for set_name in stated:
                one_of(f"a set of {AUTO}", set_name, AUTO_SETS)
            sets = settings_by_set(dict.fromkeys(AUTO_SETS) | stated, AUTO_SETS) | HEART_RATE_SETS
        for set_name, settings in sets.items():
            feature_set = configured(set_name, settings, at_events, **shared)
            requests.append(Request(signal, set_name, feature_set, is_auto=name == AUTO))
    return requests


class Selection:
    """The signals and the sets of a table."""

    def __init__(self, signal: Names | None, requests: Iterable[Request]) -> None:
        self.requests = list(requests)
        texts = [] if signal is None else as_names("signal", signal)
        #: The names in `signal`. Only a file can tell whether a comma was part of a name.
        self.listed = [name for text in texts for name in split_names(text)]
        self.sets = [request.feature_set for request in self.requests if request.feature_set]
        self.is_auto = any(request.is_auto for request in self.requests)
        #: Whether one set takes all of the signals, and holds them against a baseline.
        self.needs_baseline = any(
            feature_set.definition.needs_baseline for feature_set in self.sets
        )
        self.takes_axes = any(request.takes_axes for request in self.requests)
        pairs = [request for request in self.requests if request.signal]
        unpaired = [request for request in self.requests if not request.signal]
        #: Whether the signals are whichever each file has.
        self.takes_all = not self.listed and any(request.is_auto for request in unpaired)
        paired_names = [name for request in pairs for name in split_names(request.signal)]
        first_spellings: dict[str, str] = {}
        for name in self.listed + paired_names:
            first_spellings.setdefault(name.casefold(), name)
        #: Every name of a signal, once.
        self.named = list(first_spellings.values())
        if self.needs_baseline and paired_names:
            raise ValueError(
                f"{BASELINE_SET} cannot be mixed with SIGNAL:SET. It finds its signals by their "
                f"types, or you can name them: {arg_name('signal')} ecg=II,ppg=PLETH"
            )
        with_a_set = {name.casefold() for name in paired_names}
        idle = [name for name in self.listed if name.casefold() not in with_a_set]
        if idle and not unpaired:
            raise ValueError(
                f"{arg_name('signal')} names {idle[0]!r}, but {arg_name('features')} has no set "
                f"for it: add one as {idle[0]}:SET"
            )

        has_repeats = len({request.name for request in self.requests}) < len(self.requests)
        may_have_several = self.is_auto or len(self.named) > 1 or has_repeats
        #: Whether every set is sure to get the same signal.
        self.is_one_signal = self.needs_baseline or not may_have_several
        #: Whether that signal is a wristband's beat intervals.
        self.is_of_intervals = self.is_one_signal and any(map(names_intervals, self.named))
        #: Its sets. With several signals there are none, as only a file tells which suit which.
        self.groups_of_one_signal = {
            ColumnGroup("", request.name, number): request.feature_set
            for number, request in enumerate(self.requests)
            if self.is_one_signal
        }

    @property
    def titles(self) -> list[str]:
        """The sets as the user named them."""
        titles = []
        for request in self.requests:
            name = AUTO if request.is_auto else request.name
            titles.append(f"{request.signal}:{name}" if request.signal else name)
        return list(dict.fromkeys(titles))

    @property
    def signals_by_kind(self) -> dict[str, str]:
        """A choice such as ``ecg=II,ppg=PLETH``. A bare kind stands for itself."""
        pairs = [name.partition("=") for name in self.listed]
        return {kind.lower(): name or kind for kind, _, name in pairs}

    def to_read(self) -> tuple[str, ...] | None:
        """Give the signals to ask a reader for, or None for all."""
        if self.needs_baseline:
            return tuple(self.signals_by_kind.values()) or None
        if self.takes_all:
            return None
        if not self.named:
            return (MAGNITUDE,) if self.takes_axes else None
        # A wristband's intervals come with any of its signals.
        return tuple(name for name in self.named if not names_intervals(name)) or ("IBI",)
