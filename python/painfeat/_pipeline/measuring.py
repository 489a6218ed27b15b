"""Gives the rows of one signal's windows, and for a comparison their samples too."""

from collections.abc import Callable, Collection
from typing import NamedTuple

from .._features.beats import TURNED_OVER
from .._features.processor import SignalProcessor
from .._readers.source import LabelledRecording
from .._signal.recording import Signal
from .channels import Channel
from .cutting import Cut
from .rows import Cells
from .selection import Part
from .settings import TableSettings

#: So many windows are enough to time a set on.
MOST_EXAMPLES = 256


class Measured(NamedTuple):
    """What some windows gave."""

    cells: Cells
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


def features_of_signal(
    channel: Channel, settings: TableSettings, most_samples: int | None = 0
) -> Method:
    """Run each set on the channel's signal. So many rows of each cut, or all, get their samples."""
    signal, fixed = channel.signal, channel.fixed
    if signal is None:
        raise ValueError("it holds beat intervals, and no sampled signal")
    processor = SignalProcessor(
        signal,
        list(fixed.values()),
        resample=settings.rate_for(channel.name),
        mains=settings.mains,
        invert=settings.invert,
        flagging=settings.flagging,
    )

    def measure(cut: Cut, n_jobs: int) -> Measured:
        samples = None
        if most_samples != 0:
            samples = processor.room_for_samples(len(cut.firsts[:most_samples]), cut.length)
        rows = processor.rows(
            cut.firsts, cut.length, events=cut.events, samples=samples, n_jobs=n_jobs
        )
        named = dict(zip(fixed, processor.columns(cut.length), strict=True))
        columns = {part: named.get(part, []) for part in channel.sets}
        return Measured(Cells(rows.quality.tolist(), rows.values, samples), columns)

    notes = [TURNED_OVER] if processor.is_turned_over else []
    notes += [
        f"{signal.name} is a pulse wave, so {entry.name} comes from its pulses, as in "
        f"{entry.stand_in}"
        for entry, _ in fixed.values()
        if entry.stand_in and entry.stand_in_kind == signal.kind
    ]
    return Method(signal, measure, tuple(notes))


def features_and_samples(
    sampled: Collection[str], labelled: LabelledRecording, channel: Channel, settings: TableSettings
) -> Method:
    """Give a table's features, with all samples if a set is `sampled` and else with examples."""
    needs_all = any(part.name in sampled for part in channel.sets)
    return features_of_signal(channel, settings, None if needs_all else MOST_EXAMPLES)
