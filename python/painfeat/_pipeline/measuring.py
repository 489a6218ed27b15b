"""Flags the windows of one signal, and gives their features or their samples."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from .._features.beats import TURNED_OVER
from .._features.feature_set import FeatureSet
from .._features.gauge import Gauge, heart_settings, usable_windows, with_blanks
from .._features.quality import Inspector
from .._readers.source import LabelledRecording
from .._signal.recording import Signal
from .._util.types import Floats
from .channels import Channel
from .cutting import Cut
from .selection import Part
from .settings import TableSettings


class Measured(NamedTuple):
    """What some windows gave."""

    qualities: list[str]
    values: Floats
    #: Each set's own names for its columns.
    columns: dict[Part, list[str]]


class Method(NamedTuple):
    """How one signal's windows become rows."""

    #: The signal to cut the windows from.
    signal: Signal
    #: From windows and the most threads to use.
    measure: Callable[[Cut, int], Measured]
    #: What the user should know of how this signal is measured.
    notes: tuple[str, ...] = ()


def features_of_signal(channel: Channel, settings: TableSettings) -> Method:
    """Run each set on the channel's signal."""
    return _features(channel, settings, *_inspector(channel, settings))


def _features(
    channel: Channel, settings: TableSettings, inspector: Inspector, notes: tuple[str, ...]
) -> Method:
    signal, fixed, rate = inspector.signal, channel.fixed, settings.rate_for(channel.name)
    gauge = Gauge(inspector, fixed.values(), rate, settings.keep_flagged)

    def measure(cut: Cut, n_jobs: int) -> Measured:
        qualities, values, columns = gauge.measure(cut.windows, cut.stimuli, n_jobs)
        return Measured(qualities, values, dict(zip(fixed, columns, strict=True)))

    if signal.kind == "ppg" and any(own.name == "hrv" for own in fixed):
        notes += (f"{signal.name} is a pulse wave, so hrv comes from its pulses, as in ppg",)
    return Method(signal, measure, notes)


def inspector_of(
    signal: Signal, sets: Iterable[FeatureSet], settings: TableSettings
) -> tuple[Inspector, tuple[str, ...]]:
    """Give what flags a signal, and a note if it is a PPG that was found to be upside down."""
    mains, invert = heart_settings(sets, settings.mains, settings.invert)
    inspector = Inspector(signal, mains, invert)
    return inspector, (TURNED_OVER,) * (invert is None and inspector.invert)


def _inspector(channel: Channel, settings: TableSettings) -> tuple[Inspector, tuple[str, ...]]:
    if channel.signal is None:
        raise ValueError("it holds beat intervals, and no sampled signal")
    return inspector_of(channel.signal, channel.fixed.values(), settings)


def features_and_samples(
    labelled: LabelledRecording, channel: Channel, settings: TableSettings
) -> Method:
    """Give a table's features, and after them the samples of the flagged and repaired windows."""
    (inspector, notes), rate = _inspector(channel, settings), settings.rate_for(channel.name)
    method = _features(channel, settings, inspector, notes) if channel.fixed else None

    def measure(cut: Cut, n_jobs: int) -> Measured:
        qualities, usable, x, _ = usable_windows(
            cut.windows, inspector, rate, settings.keep_flagged
        )
        samples = with_blanks(x, usable)
        own = method.measure(cut, n_jobs) if method else Measured(qualities, samples[:, :0], {})
        columns = {part: own.columns.get(part, []) for part in channel.sets}
        return Measured(own.qualities, np.hstack([own.values, samples]), columns)

    return method._replace(measure=measure) if method else Method(inspector.signal, measure)
