"""EDF, EDF+ and BDF files, through edfio."""

import re
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._core import distinct
from ..._signal.recording import (
    Recording,
    Signal,
    as_events,
    events_of_channel,
    joined_events,
    standardised,
)
from ..._util.extras import require
from ..options import ReadOptions
from ..text.decoding import decoded


def read_edf(path: Path, options: ReadOptions) -> Recording:
    """Read the channels, and the annotations and BioSemi's triggers as events."""
    edfio = require("edfio", "formats")
    with path.open("rb") as raw:
        header = raw.read(256)
    is_bdf = header.startswith(b"\xffBIOSEMI")
    if len(header) < 256 or not (is_bdf or header.startswith(b"0       ")):
        raise ValueError("it is no EDF or BDF file: give it its true ending")
    # The standard asks for ASCII, but writers put a µ in the unit. Latin-1 keeps its bytes.
    try:
        file = (edfio.read_bdf if is_bdf else edfio.read_edf)(path, header_encoding="latin-1")
    except (ValueError, IndexError, ZeroDivisionError):
        raise ValueError("its header is cut short, or damaged") from None
    annotations, is_continuous = _annotations(file, options.encoding)
    if not is_continuous:
        raise ValueError("it is a discontinuous EDF+: export each stretch as a file of its own")

    def text(field: str) -> str:
        return decoded(field.encode("latin-1"), options.encoding).text.strip()

    names = distinct([text(channel.label) for channel in file.signals])
    channels = dict(zip(names, file.signals, strict=True))
    units = {name: text(channel.physical_dimension) for name, channel in channels.items()}
    wanted = options.wanted(units)
    signals, events = [], [annotations]
    for name, channel in channels.items():
        fs = channel.sampling_frequency
        if is_bdf and name == "Status":
            # BioSemi's triggers are the low 16 bits. The others tell the amplifier's state.
            status = Signal((channel.digital & 0xFFFF).astype(np.float64), fs=fs, name=name)
            signals.append(status)
            events.append(events_of_channel(status))
        elif name in wanted:
            limits = _limits(channel)
            signals.append(Signal(channel.data, fs=fs, name=name, unit=units[name], limits=limits))
    notes = []
    held, announced = file.num_data_records, int(header[236:244])  # edfio corrects its copy.
    if held < announced:
        notes.append(f"it holds {held} of its {announced} data records, so it is cut short")
    start_time = None
    with suppress(ValueError):  # The date can be left out, to hide whose it is.
        start_time = datetime.combine(file.startdate, file.starttime)
    return Recording(
        standardised(signals), joined_events(events), notes=tuple(notes), start_time=start_time
    )


def _annotations(file: Any, encoding: str | None) -> tuple[NDArray[np.void], bool]:  # noqa: ANN401
    """Give the events, and whether each data record starts where the one before it ends."""
    try:
        marks = [(annotation.onset, annotation.text) for annotation in file.annotations]
        is_continuous = file.is_continuous
    except UnicodeDecodeError:
        # The standard asks for UTF-8, and edfio has no public way to the bytes of anything else.
        data = b"".join(channel.digital.tobytes() for channel in file._annotation_signals)
        lists = re.findall(rb"([-+][\d.]+)(?:\x15[\d.]+)?\x14([^\0]*)", data)
        starts = [float(onset) for onset, texts in lists if texts.startswith(b"\x14")]
        is_continuous = np.allclose(np.diff(starts), file.data_record_duration)
        marks = [
            (float(onset) - float(lists[0][0]), decoded(text, encoding).text)
            for onset, texts in lists
            for text in filter(None, texts.split(b"\x14"))
        ]
    return as_events([onset for onset, _ in marks], [text for _, text in marks]), is_continuous


def _limits(channel: Any) -> tuple[float, float] | None:  # noqa: ANN401
    # Many writers fit the range to the data, and then it says nothing about the converter.
    is_fitted = (channel.digital.min(), channel.digital.max()) == tuple(channel.digital_range)
    return None if is_fitted else tuple(channel.physical_range)
