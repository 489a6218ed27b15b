"""Tables with a column for each signal, Shimmer's and BioSPPy's among them."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..._core import UNNAMED, TableRecording, read_text_table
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
        Signal(values, fs=read.fs, name=name, unit=unit) for name, unit, values in read.signals
    )
    return Recording(
        standardised(signals),
        as_events(read.onsets, read.labels),
        np.array([read.interval_ends, read.interval_lengths]),
        tuple(read.notes),
        read.start_time,
        read.subject,
    )


def read_biosppy(text: Text, options: ReadOptions) -> Recording:
    """Read BioSPPy's simple text format, which states its rate and labels in comments."""
    settings = dict(re.findall(r"(?m)^# (.*):= (.*)$", text.start[:4096]))
    fs = float(settings["Sampling Rate (Hz)"]) if "Sampling Rate (Hz)" in settings else options.fs
    columns = settings.get("Labels", UNNAMED).split()
    (recording,) = read_table(text, replace(options, fs=fs, time=""), columns)
    unit, limits = settings.get("Units", ""), None
    if "Resolution" in settings and not unit:
        unit, limits = "counts", (0, 2 ** int(settings["Resolution"]) - 1)
    signals = (replace(signal, unit=unit, limits=limits) for signal in recording.signals.values())
    return replace(recording, signals=standardised(signals))
