"""PhysioNet's WFDB records, through the wfdb package."""

from pathlib import Path
from typing import Any

import numpy as np

from ..._signal.recording import Recording, Signal, as_events, standardised
from ..._util.extras import require
from ..options import ReadOptions
from ..text.decoding import Text

# These stand in where a header gives no resolution or no gain. The bits are by storage format.
_BITS = {"212": 12, "310": 10, "311": 10, "80": 8, "508": 8, "24": 24, "524": 24, "32": 32}
_GAIN = 200


def read_wfdb(path: Path, options: ReadOptions) -> Recording:
    """Read a record by its header, with the reference annotations if it has any."""
    wfdb = require("wfdb", "formats")
    if int(wfdb.__version__.split(".")[0]) < 7:
        raise ImportError(f'wfdb {wfdb.__version__} is too old: run pip install "wfdb>=7.2"')
    stem = str(path.absolute().with_suffix(""))
    try:
        record = wfdb.read_record(stem, layout="expanded")
    except (wfdb.io.header.HeaderSyntaxError, IndexError):
        raise ValueError("it is no WFDB header") from None
    header = record.metadata
    # wfdb drops what is not ASCII, which would turn µS into S.
    lines = Text.of(path, options.encoding).whole().splitlines()
    channel_lines = [line.split() for line in lines if line.strip()[:1] not in ("", "#")][1:]
    stated = [fields[2].partition("/")[2] if len(fields) > 2 else "" for fields in channel_lines]
    signals = []
    for place, values in enumerate(record.signals.values):
        channel, unit = header.channels[place], header.signals[place].units
        if len(stated) == header.n_signals and not stated[place].isascii():
            unit = stated[place]
        fs = header.fs * record.signals.samples_per_frame[place]
        name = channel.logical.name or str(place + 1)
        # Each segment of a record can have other limits.
        limits = None if record.source_segments else _limits(channel)
        signals.append(Signal(values, fs=fs, name=name, unit=unit, limits=limits))
    events = as_events([], [])
    if path.with_suffix(".atr").exists():
        marks = wfdb.read_annotations(stem, annotator="atr")
        texts = zip(marks.aux_note, marks.symbol, strict=True)
        labels = [note.strip("\0 ") or symbol for note, symbol in texts]
        events = as_events(marks.sample / (marks.fs or header.fs), labels)
    return Recording(standardised(signals), events, start_time=header.base_datetime)


def _limits(channel: Any) -> tuple[float, float]:  # noqa: ANN401
    scale, storage = channel.logical, channel.storage
    bits = storage.adc_res or _BITS.get(storage.format, 16)
    # The lowest code stands for a missing sample.
    ends = (storage.adc_zero or 0) + np.array([-1.0, 1.0]) * (2 ** (bits - 1) - 1)
    low, high = (ends - scale.baseline) / (scale.adc_gain or _GAIN)
    return low, high
