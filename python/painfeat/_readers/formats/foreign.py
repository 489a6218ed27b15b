"""EDF, BIOPAC and WFDB, through the libraries that know them."""

from pathlib import Path
from typing import Any

import numpy as np

from ..._signal.recording import Recording, Signal, as_events, standardised
from ..._util.extras import require
from ..options import ReadOptions

# The bits of a sample in each WFDB storage format, for headers that give no resolution.
_WFDB_BITS = {"212": 12, "310": 10, "311": 10, "80": 8, "508": 8, "24": 24, "524": 24, "32": 32}


def read_edf(path: Path, options: ReadOptions) -> Recording:
    """Read EDF, EDF+ or BDF."""
    edfio = require("edfio", "formats")
    read = edfio.read_bdf if path.suffix.lower() == ".bdf" else edfio.read_edf
    # The standard asks for ASCII, but writers put Latin-1's µ in the unit.
    file = read(path, header_encoding="latin-1")
    if not file.is_continuous:
        raise ValueError("it is a discontinuous EDF+: export each stretch as a file of its own")
    signals = (
        Signal(
            channel.data,
            fs=channel.sampling_frequency,
            name=channel.label,
            unit=channel.physical_dimension,
            limits=_edf_limits(channel),
        )
        for channel in file.signals
    )
    marks = file.annotations
    events = as_events([mark.onset for mark in marks], [mark.text for mark in marks])
    with path.open("rb") as raw:
        announced = int(raw.read(244)[236:])  # edfio corrects its own copy.
    held = f"it holds {file.num_data_records} of its {announced} data records, so it is cut short"
    return Recording(
        standardised(signals), events, notes=(held,) * (file.num_data_records < announced)
    )


def _edf_limits(channel: Any) -> tuple[float, float] | None:  # noqa: ANN401
    # Many writers fit the range to the data, and then it says nothing about the converter.
    is_fitted = (channel.digital.min(), channel.digital.max()) == tuple(channel.digital_range)
    return None if is_fitted else tuple(channel.physical_range)


def read_biopac(path: Path, options: ReadOptions) -> Recording:
    """Read an AcqKnowledge file."""
    bioread = require("bioread", "formats")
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
    return Recording(standardised(signals), events, notes=notes)


def read_wfdb(path: Path, options: ReadOptions) -> Recording:
    """Read a record by its header, with the reference annotations if it has any."""
    wfdb = require("wfdb", "formats")
    stem = str(path.absolute().with_suffix(""))
    record = wfdb.rdrecord(stem, smooth_frames=False)
    signals = []
    for place, values in enumerate(record.e_p_signal):
        limits = None
        if record.adc_res and record.adc_zero and record.baseline:
            bits = record.adc_res[place] or _WFDB_BITS.get(record.fmt[place], 16)
            # The lowest code stands for a missing sample.
            ends = (record.adc_zero[place] or 0) + np.array([-1, 1]) * (2 ** (bits - 1) - 1)
            limits = tuple((ends - record.baseline[place]) / record.adc_gain[place])
        fs = record.fs * record.samps_per_frame[place]
        name = record.sig_name[place] or str(place + 1)
        signals.append(Signal(values, fs=fs, name=name, unit=record.units[place], limits=limits))
    if not path.with_suffix(".atr").exists():
        return Recording(standardised(signals))
    marks = wfdb.rdann(stem, "atr")
    labels = [n.strip("\0 ") or s for n, s in zip(marks.aux_note, marks.symbol, strict=True)]
    return Recording(
        standardised(signals), as_events(marks.sample / (marks.fs or record.fs), labels)
    )
