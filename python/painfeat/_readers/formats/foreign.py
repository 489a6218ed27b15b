"""EDF, BIOPAC and WFDB, through the libraries that know them."""

import re
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._signal.names import distinct
from ..._signal.recording import Recording, Signal, as_events, joined_events, standardised
from ..._signal.triggers import events_from
from ..._util.extras import require
from ..options import ReadOptions
from ..text.decoding import Text, decoded

# The bits of a sample in each WFDB storage format, for headers that give no resolution.
_WFDB_BITS = {"212": 12, "310": 10, "311": 10, "80": 8, "508": 8, "24": 24, "524": 24, "32": 32}
_WFDB_GAIN = 200  # Where the header gives none.


def read_edf(path: Path, options: ReadOptions) -> Recording:
    """Read EDF, EDF+ or BDF."""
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
    annotations, is_continuous = _edf_annotations(file, options.encoding)
    if not is_continuous:
        raise ValueError("it is a discontinuous EDF+: export each stretch as a file of its own")

    def text(field: str) -> str:
        return decoded(field.encode("latin-1"), options.encoding)[0].strip()

    channels = dict(
        zip(distinct([text(own.label) for own in file.signals]), file.signals, strict=True)
    )
    units = {name: text(own.physical_dimension) for name, own in channels.items()}
    events, signals = [annotations], {}
    if is_bdf and (status := channels.get("Status")):
        # BioSemi's triggers are the low 16 bits. The others tell the amplifier's state.
        signals["Status"] = Signal(
            (status.digital & 0xFFFF) * 1.0, fs=status.sampling_frequency, name="Status"
        )
        events.append(events_from(signals["Status"]))
    for name in options.wanted(units):
        own = channels[name]
        if name not in signals:
            signals[name] = Signal(
                own.data,
                fs=own.sampling_frequency,
                name=name,
                unit=units[name],
                limits=_edf_limits(own),
            )
    announced = int(header[236:244])  # edfio corrects its own copy.
    held = f"it holds {file.num_data_records} of its {announced} data records, so it is cut short"
    notes, start_time = (held,) * (file.num_data_records < announced), None
    with suppress(ValueError):  # The date can be left out, to hide whose it is.
        start_time = datetime.combine(file.startdate, file.starttime)
    ordered = (signals[name] for name in channels if name in signals)
    return Recording(
        standardised(ordered), joined_events(events), notes=notes, start_time=start_time
    )


def _edf_annotations(file: Any, encoding: str | None) -> tuple[NDArray[np.void], bool]:  # noqa: ANN401
    """Give the events, and whether each data record starts where the one before it ends."""
    try:
        marks, is_continuous = (
            [(own.onset, own.text) for own in file.annotations],
            file.is_continuous,
        )
    except UnicodeDecodeError:
        # The standard asks for UTF-8, and edfio has no public way to the bytes of anything else.
        data = b"".join(own.digital.tobytes() for own in file._annotation_signals)
        lists = re.findall(rb"([-+][\d.]+)(?:\x15[\d.]+)?\x14([^\0]*)", data)
        starts = [float(onset) for onset, texts in lists if texts.startswith(b"\x14")]
        is_continuous = np.allclose(np.diff(starts), file.data_record_duration)
        marks = [
            (float(onset) - float(lists[0][0]), decoded(text, encoding)[0])
            for onset, texts in lists
            for text in filter(None, texts.split(b"\x14"))
        ]
    return as_events([onset for onset, _ in marks], [text for _, text in marks]), is_continuous


def _edf_limits(channel: Any) -> tuple[float, float] | None:  # noqa: ANN401
    # Many writers fit the range to the data, and then it says nothing about the converter.
    is_fitted = (channel.digital.min(), channel.digital.max()) == tuple(channel.digital_range)
    return None if is_fitted else tuple(channel.physical_range)


def read_biopac(path: Path, options: ReadOptions) -> Recording:
    """Read an AcqKnowledge file."""
    bioread = require("bioread", "formats")
    with path.open("rb") as raw:
        version = raw.read(6)[2:]
    if len(version) < 4 or not any(
        30 <= int.from_bytes(version, order) < 400 for order in ("little", "big")
    ):
        raise ValueError("it is no AcqKnowledge file: give it its true ending")
    file = bioread.read_file(str(path))
    dividers = [channel.frequency_divider for channel in file.channels]
    lengths = [len(channel.data) for channel in file.channels]
    notes: tuple[str, ...] = ()
    if file.is_compressed and file.graph_header.file_revision < bioread.file_revisions.V_400B:
        # Such a file scrambles what follows the last whole period of its slowest channel.
        period = max(dividers)
        whole = min(n * divider // period for n, divider in zip(lengths, dividers, strict=True))
        sound = [whole * period // divider for divider in dividers]
        if sound != lengths:
            lost = max(n * d for n, d in zip(lengths, dividers, strict=True)) - whole * period
            notes = (
                f"its last {lost / file.samples_per_second:.2f} s are unreliable and left out",
            )
        lengths = sound
    signals = (
        Signal(c.data[:length], fs=c.samples_per_second, name=c.name.strip(), unit=c.units)
        for c, length in zip(file.channels, lengths, strict=True)
    )
    marks = file.event_markers or []
    events = as_events([mark.time_index for mark in marks], [mark.text for mark in marks])
    # Its first marker is set as the recording starts.
    start_time = marks[0].date_created_utc if marks and marks[0].sample_index == 0 else None
    return Recording(standardised(signals), events, notes=notes, start_time=start_time)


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
    lines = [
        line.split()
        for line in Text.of(path, options.encoding).whole().splitlines()
        if line.strip()[:1] not in "#"
    ]
    stated = [fields[2].partition("/")[2] if len(fields) > 2 else "" for fields in lines[1:]]
    signals, start_time = [], header.base_datetime
    for place, values in enumerate(record.signals.values):
        channel, unit = header.channels[place], header.signals[place].units
        if len(stated) == header.n_signals and not stated[place].isascii():
            unit = stated[place]
        fs = header.fs * record.signals.samples_per_frame[place]
        name = channel.logical.name or str(place + 1)
        # Each segment of a record can have other limits.
        limits = None if record.source_segments else _wfdb_limits(channel)
        signals.append(Signal(values, fs=fs, name=name, unit=unit, limits=limits))
    if not path.with_suffix(".atr").exists():
        return Recording(standardised(signals), start_time=start_time)
    marks = wfdb.read_annotations(stem, annotator="atr")
    labels = [n.strip("\0 ") or s for n, s in zip(marks.aux_note, marks.symbol, strict=True)]
    return Recording(
        standardised(signals),
        as_events(marks.sample / (marks.fs or header.fs), labels),
        start_time=start_time,
    )


def _wfdb_limits(channel: Any) -> tuple[float, float]:  # noqa: ANN401
    scale, storage = channel.logical, channel.storage
    bits = storage.adc_res or _WFDB_BITS.get(storage.format, 16)
    # The lowest code stands for a missing sample.
    ends = (storage.adc_zero or 0) + np.array([-1, 1]) * (2 ** (bits - 1) - 1)
    low, high = (ends - scale.baseline) / (scale.adc_gain or _WFDB_GAIN)
    return low, high
