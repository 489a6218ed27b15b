"""Makes a recording's signal fit for the sets that measure it, or says why it is not."""

from dataclasses import replace

from .._engine.views import magnitudes
from .._features.feature_set import FeatureSet
from .._signal.names import listed
from .._signal.recording import Signal, standardised
from .._util.arg_names import arg_name

#: The name of three axes' magnitude.
MAGNITUDE = "ACC"


def signal_for(signals: list[Signal], sets: list[FeatureSet], is_named: bool) -> Signal:
    """Give the one signal that the sets take, in their unit. Of three axes it is the magnitude."""
    are_axes = is_named and [signal.kind for signal in signals] == ["acc"] * 3
    if are_axes or any(feature_set.definition.is_vector for feature_set in sets):
        signals = [_magnitude(signals)]
    if len(signals) > 1:
        kinds = {feature_set.definition.kind for feature_set in sets} - {None}
        fitting = [signal for signal in signals if signal.kind in kinds]
        # A set for EDA is the default, and so does not show which signal is meant.
        if not len(kinds) == len(fitting) == 1 or kinds == {"eda"}:
            names = [signal.name for signal in signals]
            raise ValueError(f"it has the signals {listed(names)}: give {arg_name('signal')}")
        signals = fitting
    return _in_their_unit(signals[0], sets)


def _magnitude(axes: list[Signal]) -> Signal:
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
    return replace(axes[0], values=magnitudes(axes), name=MAGNITUDE, limits=None)


def _in_their_unit(signal: Signal, sets: list[FeatureSet]) -> Signal:
    name = signal.name
    # A signal without a kind takes that of the first set, so one that takes two comes last.
    for definition, _ in sorted(
        sets, key=lambda feature_set: bool(feature_set.definition.stand_in)
    ):
        if definition.kind and signal.kind and not definition.takes(signal.kind):
            raise ValueError(
                f"{definition.name} is for {definition.kind.upper()}, and {signal.name!r} is not"
            )
        if definition.kind and signal.kind is None:
            # Under the kind's name, it is converted and flagged as that kind.
            (signal,) = standardised([replace(signal, name=definition.kind)]).values()
        if definition.unit and signal.unit not in (definition.unit, ""):
            raise ValueError(
                f"{definition.name} needs {definition.unit}, but {name!r} is in {signal.unit}; "
                f"if that is wrong or misspelt, give {arg_name('unit')}"
            )
        if definition.unit and not signal.unit:
            signal = replace(signal, unit=definition.unit)
    return signal
