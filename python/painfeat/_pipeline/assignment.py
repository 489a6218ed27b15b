"""Decides which of a recording's signals each set measures, and brings them to its unit."""

from dataclasses import replace
from typing import NamedTuple

from .._core import is_meant_by, listed, names_intervals, rejoined, resolve_all, split_names
from .._engine.views import magnitudes
from .._features.feature_set import FeatureSet
from .._features.sets import HEART_RATE_SETS, INTERVAL_SET, SETS
from .._readers.source import LabelledRecording
from .._signal.cut import nearest_sample
from .._signal.recording import Recording, Signal, axes_among, standardised
from .._util.arg_names import arg_name
from .selection import AUTO, MAGNITUDE, ColumnGroup, Request, Selection
from .settings import TableSettings

_INTERVALS = "IBI"


class TableSignal(NamedTuple):
    """One signal of a table, with its sets."""

    #: What the table calls it. It is empty if there can be no other.
    name: str
    #: None for a wristband's beat intervals.
    signal: Signal | None
    #: None stands for a set that is fitted, and so takes the samples.
    sets: dict[ColumnGroup, FeatureSet | None]
    #: The signal as it was read, or the three axes whose magnitude it is.
    as_read: tuple[Signal, ...] = ()

    def sampled(self) -> Signal:
        """Give the signal, for what cannot do with beat intervals."""
        if self.signal is None:
            raise ValueError("it holds beat intervals, and no sampled signal")
        return self.signal


class _Input(NamedTuple):
    """What a name stands for in a recording: one signal, three axes, or none for beat intervals."""

    name: str
    signals: tuple[Signal, ...]

    @property
    def kind(self) -> str | None:
        if len(self.signals) == 1:
            return self.signals[0].kind
        return "acc" if self.signals else _INTERVALS


def table_signals(
    labelled: LabelledRecording, settings: TableSettings, passed_over: list[str]
) -> list[TableSignal]:
    """Give the signals to measure, and add what ``auto`` leaves out to `passed_over`."""
    recording, selection = labelled.recording, settings.selection
    if selection.is_one_signal:
        signal, as_read = None, tuple[Signal, ...]()
        if recording.signals and not selection.is_of_intervals:
            as_read = _taken(
                list(recording.signals.values()), selection.sets, bool(selection.named)
            )
            signal = _signal_for(as_read, selection.sets)
        return [TableSignal("", signal, selection.groups_of_one_signal, as_read)]

    chosen = []
    for named, request_numbers in _assigned(recording, selection, passed_over).items():
        sets = {}
        for number in request_numbers:
            request = selection.requests[number]
            if request.is_auto and (obstacle := _obstacle(named, request, labelled, settings)):
                passed_over.append(f"{named.name}:{request.name}, as {obstacle}")
            else:
                sets[ColumnGroup(named.name, request.name, number)] = request.feature_set
        if sets:
            fixed = [feature_set for feature_set in sets.values() if feature_set]
            as_read = _taken(list(named.signals), fixed, is_named=True) if named.signals else ()
            signal = _signal_for(as_read, fixed) if as_read else None
            chosen.append(TableSignal(named.name, signal, sets, as_read))
    if selection.takes_all and isinstance(settings.resample, dict):
        passed_over += [
            f"the rate for {name}, as it has no such signal"
            for name in settings.resample
            if not any(is_meant_by(name, table_signal.name) for table_signal in chosen)
        ]
    if not chosen:
        raise ValueError(f"{AUTO} has no set for it, as it passes over {'; '.join(passed_over)}")
    return chosen


def _assigned(
    recording: Recording, selection: Selection, passed_over: list[str]
) -> dict[_Input, list[int]]:
    """Give each input the numbers of its requests."""
    requests, inputs_of_pairs = selection.requests, {}
    for number, request in enumerate(requests):
        if request.signal:
            try:
                inputs_of_pairs[number] = _named(recording, split_names(request.signal), [request])
            except LookupError as error:
                if not selection.takes_all:
                    raise
                passed_over.append(f"{request.signal}:{request.name}, as {error}")
    unpaired = [request for request in requests if not request.signal]
    paired = [named for inputs in inputs_of_pairs.values() for named in inputs]
    common = _named(recording, selection.listed, unpaired) if selection.listed else paired
    if selection.takes_all:
        common = _all_inputs(recording, passed_over)

    # One signal can go by two names, such as gsr and EDA. The user's first one counts.
    first_named: dict[tuple[Signal, ...], _Input] = {}
    for named in paired + common if selection.takes_all else common + paired:
        first_named.setdefault(named.signals, named)
    assigned = {first_named[named.signals]: dict[str, int]() for named in common + paired}
    for number, request in enumerate(requests):
        inputs = inputs_of_pairs.get(number, []) if request.signal else common
        if request.is_auto or not request.signal:
            inputs = _of_its_kind(request, inputs, unpaired)
        for named in inputs:
            numbers_by_set = assigned[first_named[named.signals]]
            earlier = requests[numbers_by_set.setdefault(request.name, number)]
            if _precedence(request) > _precedence(earlier):
                numbers_by_set[request.name] = number

    for named, numbers_by_set in assigned.items():
        if not numbers_by_set and selection.is_auto:
            passed_over.append(f"{named.name}, whose kind is unknown")
        elif not numbers_by_set:  # Its check will say why the set does not suit it.
            numbers_by_set[unpaired[0].name] = requests.index(unpaired[0])
    return {named: list(numbers.values()) for named, numbers in assigned.items()}


def _precedence(request: Request) -> tuple[bool, bool]:
    """Let ``EDA:hcf`` and its settings beat ``hcf``, and either beat ``auto``."""
    return not request.is_auto, bool(request.signal)


def _named(recording: Recording, pieces: list[str], requests: list[Request]) -> list[_Input]:
    """Find the signals that the user named. Where a set takes axes, three become one."""
    units, inputs = {name: signal.unit for name, signal in recording.signals.items()}, []
    for name in rejoined(pieces, list(units)):
        meant = [] if names_intervals(name) else resolve_all([name], units)
        inputs.append(_Input(name, tuple(recording.signals[title] for title in meant)))
    for_axes = [request for request in requests if request.takes_axes]
    if not for_axes or any(len(named.signals) > 1 for named in inputs):
        return inputs
    is_auto = for_axes[0].is_auto
    kinds = ["acc"] if is_auto else ["acc", None]
    axes = [named for named in inputs if named.kind in kinds]
    if len(axes) != 3:
        if is_auto:
            return inputs
        axes = inputs  # Their check will say what is wrong with them.
    vector = _Input(MAGNITUDE, tuple(signal for axis in axes for signal in axis.signals))
    return list(dict.fromkeys(vector if named in axes else named for named in inputs))


def _all_inputs(recording: Recording, passed_over: list[str]) -> list[_Input]:
    """Give a recording's signals. Its intervals count only if no heart signal has the beats."""
    axes = tuple(axes_among(recording))
    inputs = [
        _Input(MAGNITUDE, axes) if signal.kind == "acc" else _Input(name, (signal,))
        for name, signal in recording.signals.items()
    ]
    if recording.intervals.size and any(named.kind in ("ecg", "ppg") for named in inputs):
        passed_over.append(f"its beat intervals, which {_INTERVALS}:{INTERVAL_SET} would add")
    elif recording.intervals.size:
        inputs.append(_Input(_INTERVALS, ()))
    return list(dict.fromkeys(inputs))


def _of_its_kind(request: Request, inputs: list[_Input], unpaired: list[Request]) -> list[_Input]:
    """Give the inputs of a set's kind. Failing those, the user must mean the others."""
    definition = SETS.get(request.name)
    if request.is_auto and request.name in HEART_RATE_SETS:
        return [named for named in inputs if named.name.casefold() in ("hr", "heart rate")]
    if not (definition and definition.kind):
        return [named for named in inputs if named.signals]
    kinds = {definition.kind, _INTERVALS} if definition.takes_intervals else {definition.kind}
    is_stand_in_asked = request.is_auto or any(
        other.name == definition.stand_in for other in unpaired
    )
    if definition.stand_in_kind and not is_stand_in_asked:
        kinds.add(definition.stand_in_kind)
    fitting = [named for named in inputs if named.kind in kinds]
    if fitting or request.is_auto:
        return fitting
    return [named for named in inputs if named.kind is None] or inputs


def _obstacle(
    named: _Input, request: Request, labelled: LabelledRecording, settings: TableSettings
) -> str | None:
    """Tell why a set cannot take this input's unit, rate or windows, if it cannot."""
    if not (request.feature_set and named.signals):
        return None
    span_seconds = (span.end - span.start for span in labelled.spans or [])
    seconds = settings.window or min(span_seconds, default=0)
    try:
        sets = [request.feature_set]
        signal = _signal_for(_taken(list(named.signals), sets, is_named=True), sets)
        extractor = request.feature_set.at(settings.rate_for(named.name) or signal.fs)
    except ValueError as error:
        return str(error)
    if seconds and nearest_sample(seconds * extractor.fs) < extractor.fewest:
        return f"it needs windows of {extractor.fewest / extractor.fs:.3g} s"
    return None


def _taken(signals: list[Signal], sets: list[FeatureSet], is_named: bool) -> tuple[Signal, ...]:
    """Give the one signal that the sets take, or the three axes."""
    are_axes = is_named and [signal.kind for signal in signals] == ["acc"] * 3
    if are_axes or any(feature_set.definition.is_vector for feature_set in sets):
        _check_axes(signals)
        return tuple(signals)
    if len(signals) > 1:
        kinds = {feature_set.definition.kind for feature_set in sets} - {None}
        fitting = [signal for signal in signals if signal.kind in kinds]
        # A set for EDA is the default, and so does not show which signal is meant.
        if not len(kinds) == len(fitting) == 1 or kinds == {"eda"}:
            names = [signal.name for signal in signals]
            raise ValueError(f"it has the signals {listed(names)}: give {arg_name('signal')}")
        signals = fitting
    return (signals[0],)


def _signal_for(taken: tuple[Signal, ...], sets: list[FeatureSet]) -> Signal:
    """Give the signal in the unit of the sets. Of three axes it is the magnitude."""
    signal = taken[0]
    if len(taken) > 1:
        signal = replace(signal, values=magnitudes(list(taken)), name=MAGNITUDE, limits=None)
    return _in_their_unit(signal, sets)


def _check_axes(axes: list[Signal]) -> None:
    names = [axis.name for axis in axes]
    if len(axes) != 3:
        raise ValueError(
            f"expected three axes of acceleration, got {names}: give {arg_name('signal')} x,y,z"
        )
    if len({(axis.fs, axis.start, axis.unit, len(axis.values)) for axis in axes}) > 1:
        raise ValueError(f"the axes {names} must share their rate, start, unit and length")
    if strangers := [axis.name for axis in axes if axis.kind not in (None, "acc")]:
        raise ValueError(f"{strangers[0]!r} is no axis of acceleration")
    if axes[0].unit == "counts":
        raise ValueError(
            f"the axes {names} are raw counts, whose zero is unknown: convert them to g"
        )


def _in_their_unit(signal: Signal, sets: list[FeatureSet]) -> Signal:
    name = signal.name
    # A signal without a kind takes that of the first set, so one that takes two comes last.
    definitions = (feature_set.definition for feature_set in sets)
    for definition in sorted(definitions, key=lambda definition: bool(definition.stand_in)):
        if definition.kind and signal.kind and not definition.takes(signal.kind):
            suited = next(
                key for kind in (signal.kind, None) for key in SETS if SETS[key].kind == kind
            )
            raise ValueError(
                f"{definition.name} is for {definition.kind.upper()}, and {signal.name!r} is not: "
                f"choose another signal, or features that suit this one, such as {suited}"
            )
        if definition.kind and signal.kind is None:
            # Under the kind's name, it is converted and flagged as that kind.
            (signal,) = standardised([replace(signal, name=definition.kind)]).values()
        if definition.unit and signal.unit not in (definition.unit, ""):
            raise ValueError(
                f"{definition.name} needs {definition.unit}, but {name!r} is in {signal.unit}; "
                f"give {arg_name('unit')} to state its true unit, or else convert it first"
            )
        if definition.unit and not signal.unit:
            signal = replace(signal, unit=definition.unit)
    return signal
