"""Makes a recording's signal fit for the sets that measure it, or says why it is not."""

from dataclasses import replace

from .._engine.views import magnitudes
from .._features.feature_set import FeatureSet
from .._signal.names import listed
from .._signal.recording import Signal, standardised
from .._util.spelling import spelled

#: The name of three axes' magnitude.
MAGNITUDE = "ACC"


def signal_for(signals: list[Signal], sets: list[FeatureSet], is_named: bool) -> Signal:
    """Give the one signal that the sets take, in their unit. Of three axes it is the magnitude."""
    are_axes = is_named and len(signals) > 1 and [own.kind for own in signals] == ["acc"] * 3
    if are_axes or any(own.entry.is_vector for own in sets):
        signals = [_magnitude(signals)]
    if len(signals) == 1:
        return _in_their_unit(signals[0], sets)
    kinds = {own.entry.kind for own in sets} - {None}
    fitting = [own for own in signals if own.kind in kinds]
    # A set for EDA is the default, and so does not show which signal is meant.
    if len(kinds) == len(fitting) == 1 and kinds != {"eda"}:
        signals = fitting
    if len(signals) > 1:
        names = [own.name for own in signals]
        raise ValueError(f"it has the signals {listed(names)}: give {spelled('signal')}")
    if not signals:
        raise ValueError("it holds beat intervals, and no sampled signal")
    return _in_their_unit(signals[0], sets)


def _magnitude(axes: list[Signal]) -> Signal:
    names = [axis.name for axis in axes]
    if len(axes) != 3:
        raise ValueError(
            f"expected three axes of acceleration, got {names}: give {spelled('signal')} x,y,z"
        )
    if len({(own.fs, own.start, own.unit, len(own.values)) for own in axes}) > 1:
        raise ValueError(f"the axes {names} must share their rate, start, unit and length")
    if other := [own.name for own in axes if own.kind not in (None, "acc")]:
        raise ValueError(f"{other[0]!r} is no axis of acceleration")
    if axes[0].unit == "counts":
        raise ValueError(
            f"the axes {names} are raw counts, whose zero is unknown: convert them to g"
        )
    return replace(axes[0], values=magnitudes(axes), name=MAGNITUDE, limits=None)


def _in_their_unit(signal: Signal, sets: list[FeatureSet]) -> Signal:
    name = signal.name
    # A signal without a kind takes that of the first set, so one that takes two comes last.
    for entry, _ in sorted(sets, key=lambda feature_set: bool(feature_set.entry.stand_in)):
        if entry.kind and signal.kind and not entry.takes(signal.kind):
            raise ValueError(
                f"{entry.name} is for {entry.kind.upper()}, and {signal.name!r} is not"
            )
        if entry.kind and signal.kind is None:  # So that it is converted and flagged as that kind.
            (signal,) = standardised([replace(signal, name=entry.kind)]).values()
        if entry.unit and signal.unit not in (entry.unit, ""):
            raise ValueError(
                f"{entry.name} needs {entry.unit}, but {name!r} is in {signal.unit}; "
                f"if that is wrong or misspelt, give {spelled('unit')}"
            )
        if entry.unit and not signal.unit:
            signal = replace(signal, unit=entry.unit)
    return signal
