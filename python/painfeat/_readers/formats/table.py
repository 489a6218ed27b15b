"""Tables with a column for each signal, and the recordings that the core makes of any text."""

from collections.abc import Sequence

import numpy as np

from ..._core import TableRecording, read_text_table
from ..._signal.recording import Recording, Signal, as_events, standardised
from ..options import ReadOptions
from ..text.decoding import Text


def read_table(
    text: Text, options: ReadOptions, columns: Sequence[str] | None = None
) -> list[Recording]:
    """Read a table, which can hold several subjects. `columns` stand in for its titles."""
    return list(map(as_recording, read_text_table(text, options, columns)))


def as_recording(read: TableRecording) -> Recording:
    """Give what the core has read of one subject."""
    signals = (
        Signal(
            signal.values,
            fs=signal.fs,
            name=signal.name,
            unit=signal.unit,
            start=signal.start,
            limits=signal.limits,
        )
        for signal in read.signals
    )
    return Recording(
        standardised(signals),
        as_events(read.onsets, read.labels),
        np.array([read.interval_ends, read.interval_lengths]),
        tuple(read.notes),
        read.start_time,
        read.subject,
    )
