"""Decides which of a recording's signals each set measures."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from .._features.feature_set import FeatureSet
from .._features.sets import INTERVAL_SET, SETS
from .._readers.options import names_intervals
from .._readers.source import LabelledRecording
from .._signal.cut import nearest_sample
from .._signal.names import is_meant_by, rejoined, resolve_all, split_names
from .._signal.recording import Recording, Signal
from .selection import AUTO, Part, Request, Selection
from .settings import TableSettings
from .suiting import MAGNITUDE, signal_for

_INTERVALS = "IBI"


class Channel(NamedTuple):
    """One signal of a table, with its sets."""

    #: What the table calls it. It is empty if there can be no other.
    name: str
    #: None for a wristband's beat intervals.
    signal: Signal | None
    sets: dict[Part, FeatureSet | None]

    @property
    def fixed(self) -> dict[Part, FeatureSet]:
        """The sets that need no fitting."""
        return {part: own for part, own in self.sets.items() if own}


class _Found(NamedTuple):
    """What a name stands for: one signal, three axes, or none for beat intervals."""

    name: str
    signals: tuple[Signal, ...]

    @property
    def kind(self) -> str | None:
        if len(self.signals) == 1:
            return self.signals[0].kind
        return "acc" if self.signals else _INTERVALS


def channels_of(
    labelled: LabelledRecording, settings: TableSettings, passed_over: list[str]
) -> list[Channel]:
    """Give the signals to measure, and add what ``auto`` leaves out to `passed_over`."""
    recording, selection = labelled.recording, settings.selection
    if selection.is_one_signal:
        signals = [] if selection.is_of_intervals else list(recording.signals.values())
        signal = signal_for(signals, selection.sets, bool(selection.named)) if signals else None
        return [Channel("", signal, selection.parts_of_one_signal)]

    channels = []
    for found, places in _assigned(recording, selection, passed_over).items():
        if selection.is_auto:
            places = [
                place
                for place in places
                if _can_measure(found, selection.requests[place], labelled, settings, passed_over)
            ]
        if places:
            channels.append(_channel(found, places, selection))
    if selection.takes_all and isinstance(settings.resample, Mapping):
        passed_over += [
            f"the rate for {name}, as it has no such signal"
            for name in settings.resample
            if not any(is_meant_by(name, own.name) for own in channels)
        ]
    if not channels:
        raise ValueError(f"{AUTO} has no set for it, as it passes over {'; '.join(passed_over)}")
    return channels


def _channel(found: _Found, places: Iterable[int], selection: Selection) -> Channel:
    requests = selection.requests
    sets = {Part(found.name, requests[at].name, at): requests[at].feature_set for at in places}
    fixed = [own for own in sets.values() if own]
    signal = signal_for(list(found.signals), fixed, is_named=True) if found.signals else None
    return Channel(found.name, signal, sets)


def _assigned(
    recording: Recording, selection: Selection, passed_over: list[str]
) -> dict[_Found, list[int]]:
    """Give each signal the places of its requests."""
    requests, paired = selection.requests, {}
    for place, request in enumerate(requests):
        if request.signal:
            try:
                paired[place] = _named(recording, split_names(request.signal), [request])
            except LookupError as error:
                if not selection.takes_all:
                    raise
                passed_over.append(f"{request.signal}:{request.name}, as {error}")
    bare = [own for own in requests if not own.signal]
    by_pairs = [found for own in paired.values() for found in own]
    common = _named(recording, selection.listed, bare) if selection.listed else by_pairs
    if selection.takes_all:
        common = _all(recording, passed_over)

    # One signal can go by two names, such as gsr and EDA. The user's first one counts.
    names: dict[tuple[Signal, ...], _Found] = {}
    for found in by_pairs + common if selection.takes_all else common + by_pairs:
        names.setdefault(found.signals, found)
    assigned: dict[_Found, dict[str, int]] = {names[own.signals]: {} for own in common + by_pairs}
    for place, request in enumerate(requests):
        takers = paired.get(place, []) if request.signal else common
        if request.is_auto or not request.signal:
            takers = _suited(request, takers, bare)
        for found in takers:
            sets = assigned[names[found.signals]]
            earlier = requests[sets.setdefault(request.name, place)]
            if _rank(request) > _rank(earlier):
                sets[request.name] = place

    for found in (own for own, sets in assigned.items() if not sets):
        if not selection.is_auto:  # Its check will say why the set does not suit it.
            assigned[found][bare[0].name] = requests.index(bare[0])
        else:
            passed_over.append(f"{found.name}, whose kind is unknown")
    return {found: list(sets.values()) for found, sets in assigned.items()}


def _rank(request: Request) -> tuple[bool, bool]:
    """Let ``EDA:hcf`` and its settings beat ``hcf``, and either beat ``auto``."""
    return not request.is_auto, bool(request.signal)


def _named(recording: Recording, pieces: list[str], requests: list[Request]) -> list[_Found]:
    """Find the signals that the user named. For `motion`, three without another kind are one."""
    units, found = {name: own.unit for name, own in recording.signals.items()}, []
    for name in rejoined(pieces, units):
        own = [] if names_intervals(name) else resolve_all([name], units)
        found.append(_Found(name, tuple(recording.signals[each] for each in own)))
    vectors = [own for own in requests if own.feature_set and own.feature_set.entry.is_vector]
    axes = [own for own in found if len(own.signals) == 1 and own.kind in (None, "acc")]
    if not vectors or any(len(own.signals) > 1 for own in found):
        return found
    if vectors[0].is_auto:
        axes = [own for own in axes if own.kind]
    if len(axes) != 3:
        if vectors[0].is_auto:
            return found
        axes = found  # Their check will say what is wrong with them.
    vector = _Found(MAGNITUDE, tuple(signal for own in axes for signal in own.signals))
    return list(dict.fromkeys(vector if own in axes else own for own in found))


def _all(recording: Recording, passed_over: list[str]) -> list[_Found]:
    """Give a recording's signals. Its intervals count only if no heart signal has the beats."""
    signals = recording.signals
    vector = _Found(MAGNITUDE, tuple(own for own in signals.values() if own.kind == "acc"))
    found = [vector if own.kind == "acc" else _Found(name, (own,)) for name, own in signals.items()]
    if recording.intervals.size and any(own.kind in ("ecg", "ppg") for own in found):
        passed_over.append(f"its beat intervals, which {_INTERVALS}:{INTERVAL_SET} would add")
    elif recording.intervals.size:
        found.append(_Found(_INTERVALS, ()))
    return list(dict.fromkeys(found))


def _suited(request: Request, signals: list[_Found], others: list[Request]) -> list[_Found]:
    """Give the signals of a set's kind. Failing those, the user must mean the others."""
    entry = SETS.get(request.name)
    if not (entry and entry.kind):
        return [own for own in signals if own.signals]
    kinds = {entry.kind, _INTERVALS} if entry.takes_intervals else {entry.kind}
    is_stand_in_asked = request.is_auto or any(other.name == entry.stand_in for other in others)
    if entry.stand_in_kind and not is_stand_in_asked:
        kinds.add(entry.stand_in_kind)
    suited = [own for own in signals if own.kind in kinds]
    if suited or request.is_auto:
        return suited
    return [own for own in signals if own.kind is None] or signals


def _can_measure(
    found: _Found,
    request: Request,
    labelled: LabelledRecording,
    settings: TableSettings,
    passed_over: list[str],
) -> bool:
    """Tell whether a set of ``auto`` can take this signal's unit, rate and windows."""
    if not (request.is_auto and request.feature_set and found.signals):
        return True
    lengths = (span.end - span.start for span in labelled.spans or [])
    seconds = settings.window or min(lengths, default=0)
    try:
        signal = signal_for(list(found.signals), [request.feature_set], is_named=True)
        extractor = request.feature_set.at(settings.rate_for(found.name) or signal.fs)
        if seconds and nearest_sample(seconds * extractor.fs) < extractor.fewest:
            raise ValueError(f"it needs windows of {extractor.fewest / extractor.fs:.3g} s")
    except ValueError as error:
        passed_over.append(f"{found.name}:{request.name}, as {error}")
        return False
    return True
