"""Which sets a user asks for, and of which signals, as far as that is known without a file."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any, NamedTuple

from .._features.choice import check_shared, configured, settings_by_set, signal_and_set
from .._features.feature_set import FeatureSet
from .._features.sets import BASELINE_SET, SETS
from .._readers.options import names_intervals
from .._signal.names import split_names
from .._util.parameters import as_names, one_of
from .._util.spelling import spelled
from .._util.types import Names

#: In place of a set's name: each signal's own sets.
AUTO = "auto"
#: The sets that it stands for. Each goes to the signals of its kind.
OWN_SETS = [name for name, entry in SETS.items() if entry.kind and not entry.is_variant]
#: What `extract` takes as a set's name.
EXTRACTABLE = [*SETS, AUTO]


class Request(NamedTuple):
    """One set that is asked for."""

    #: As the user named it, or empty for every signal that the set suits.
    signal: str
    name: str
    #: None for a set that is fitted, and so takes any signal's samples.
    feature_set: FeatureSet | None
    #: Whether it is passed over where it does not suit.
    is_auto: bool = False


class Part(NamedTuple):
    """One set of one signal: a group of a table's columns."""

    signal: str
    name: str
    #: Its place among the selection's requests, which have its settings.
    request: int


def requests_of(features: object, at_events: bool, **shared: object) -> list[Request]:
    """Check a user's choice of sets. The settings of ``auto`` are those of its sets, by name."""
    check_shared(shared)
    requests = []
    for title, given in settings_by_set(features, EXTRACTABLE, takes_signals=True).items():
        signal, name = signal_and_set(title)
        sets: Mapping[str, Any] = {name: given}
        if name == AUTO:
            for own in given:
                one_of(f"a set of {AUTO}", own, OWN_SETS)
            sets = settings_by_set({own: given.get(own) for own in OWN_SETS}, OWN_SETS)
        requests += [
            Request(signal, own, configured(own, settings, at_events, **shared), name == AUTO)
            for own, settings in sets.items()
        ]
    return requests


class Selection:
    """The signals and the sets of a table."""

    def __init__(self, signal: Names | None, requests: Iterable[Request]) -> None:
        self.requests = list(requests)
        texts = [] if signal is None else as_names("signal", signal)
        #: The names in `signal`. Only a file can tell whether a comma was part of a name.
        self.listed = [name for text in texts for name in split_names(text)]
        self.sets = [own.feature_set for own in self.requests if own.feature_set]
        self.is_auto = any(own.is_auto for own in self.requests)
        #: Whether the signals are whichever each file has.
        self.takes_all = not self.listed and any(
            own.is_auto and not own.signal for own in self.requests
        )
        paired = [name for own in self.requests if own.signal for name in split_names(own.signal)]
        named: dict[str, str] = {}
        for name in self.listed + paired:
            named.setdefault(name.casefold(), name)
        #: Every name of a signal, once.
        self.named = list(named.values())
        if self.is_autonomic:
            if paired:
                raise ValueError(
                    f"{BASELINE_SET} comes alone, and finds its signals or takes them as "
                    f"{spelled('signal')} ecg=II,ppg=PLETH"
                )
        elif self.listed and all(own.signal for own in self.requests):
            asked = {name.casefold() for name in paired}
            if idle := [name for name in self.listed if name.casefold() not in asked]:
                raise ValueError(
                    f"{spelled('signal')} names {idle[0]!r}, but {spelled('features')} has no set "
                    f"for it: add one as {idle[0]}:SET"
                )

    @cached_property
    def is_autonomic(self) -> bool:
        """Whether one set takes all of the signals."""
        return any(feature_set.entry.needs_baseline for feature_set in self.sets)

    @cached_property
    def is_one_signal(self) -> bool:
        """Whether every set is sure to get the same signal."""
        if self.is_autonomic or self.is_auto or len(self.named) > 1:
            return self.is_autonomic
        return len({own.name for own in self.requests}) == len(self.requests)

    @cached_property
    def is_of_intervals(self) -> bool:
        """Whether the one signal is a wristband's beat intervals."""
        return self.is_one_signal and any(map(names_intervals, self.named))

    @cached_property
    def parts_of_one_signal(self) -> dict[Part, FeatureSet | None]:
        """Every set. With several signals there is none, as only a file tells which suit which."""
        requests = enumerate(self.requests * self.is_one_signal)
        return {Part("", own.name, place): own.feature_set for place, own in requests}

    @cached_property
    def takes_vector(self) -> bool:
        """Whether a set needs three axes."""
        return any(own.entry.is_vector for own in self.sets)

    @property
    def titles(self) -> list[str]:
        """The sets as the user named them."""
        names = ((own.signal, AUTO if own.is_auto else own.name) for own in self.requests)
        return list(dict.fromkeys(f"{signal}:{own}" if signal else own for signal, own in names))

    @property
    def signals_by_kind(self) -> dict[str, str]:
        """A choice such as ``ecg=II,ppg=PLETH``. A bare kind stands for itself."""
        pairs = [name.partition("=") for name in self.listed]
        return {kind.lower(): name or kind for kind, _, name in pairs}

    def to_read(self) -> tuple[str, ...] | None:
        """Give the signals to ask a reader for, or None for all."""
        if self.is_autonomic:
            return tuple(self.signals_by_kind.values()) or None
        if self.takes_all:
            return None
        if not self.named:
            return ("ACC",) if self.takes_vector else None
        # A wristband's intervals come with any of its signals.
        return tuple(name for name in self.named if not names_intervals(name)) or ("IBI",)
