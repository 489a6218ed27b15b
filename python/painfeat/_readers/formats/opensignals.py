"""OpenSignals files of BITalino, biosignalsplux and respiBAN, as text or HDF5."""

import json
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..._core import SampleGrid, read_columns
from ..._signal.recording import Recording, Signal, standardised
from ..._util.extras import require
from ..._util.types import Floats
from ..options import ReadOptions
from ..text.decoding import Text

# The makers' transfer functions: the µS, or the mV, that the converter's whole range spans.
_PLUX = {"EDA": 3 / 0.12, "ECG": 3 / 1.019, "EMG": 3.0}
_BITALINO = {"EDA": 3.3 / 0.132, "ECG": 3.3 / 1.1, "EMG": 3.3 / 1.009}
_SPANS = {
    **dict.fromkeys(["biosignalsplux", "channeller", "bioplux"], _PLUX),
    **dict.fromkeys(["biosignalspluxsolo", "bioplux_exp", "swifter"], _PLUX),
    **dict.fromkeys(["bitalino_rev", "bitalino_riot"], _BITALINO),
    "bitalino": {"EDA": np.nan, "ECG": 3.3 / 1.1, "EMG": 3.3 / 1.008},
}


class _Channel(NamedTuple):
    """An analogue input."""

    sensor: str
    label: str
    values: Floats


class _Columns(NamedTuple):
    """Where a device's columns stand in the text. It has one counter, or none."""

    counter: list[int]
    digital: list[int]
    analogue: range


def read_opensignals(text: Text, options: ReadOptions) -> Recording:
    """Read the text format, where several devices' columns stand side by side."""
    header = re.match(r"#.*\n# *(\{.*\}).*\n# *EndOfHeader.*\n", text.start)
    try:
        described = json.loads(header[1]) if header else {}
    except ValueError:
        header = None
    if not header:
        raise ValueError("its three OpenSignals header lines are damaged")
    devices = sorted(described.values(), key=lambda device: device.get("position", 0))
    names = [name for device in devices for name in device.get("column", [])]
    first_row = text.start[header.end() : text.start.find("\n", header.end())]
    names = names or [str(place + 1) for place in range(len(first_row.split()))]

    asked = {*(options.signals or ()), *options.triggers(names), *filter(options.role_of, names)}
    layouts, places, start = [], [], 0
    for device in devices:
        titles = device.get("column", names)
        end = start + len(titles)
        counter = [start] if titles[0] == "nSeq" else []
        analogue = range(end - len(_sensors(device)), end)
        # The digital inputs stand between those, and are read only if they are asked for.
        inputs = range(start + len(counter), analogue.start)
        digital = [place for place in inputs if names[place] in asked]
        layouts.append(_Columns(counter, digital, analogue))
        places += [*counter, *digital, *analogue]
        start = end
    rows = read_columns(text, header[0].count("\n"), "\t", names, places, options)
    columns = dict(zip(places, rows.numbers, strict=True))

    signals, notes = [], rows.notes
    for device, layout in zip(devices, layouts, strict=True):
        counts = columns.pop(layout.counter[0]) if layout.counter else None
        grid = _grid(device, counts, rows.line_of, notes)
        sensors = _sensors(device)
        wiring = zip(sensors, device.get("label", sensors), layout.analogue, strict=True)
        channels = [_Channel(sensor, label, columns.pop(place)) for sensor, label, place in wiring]
        signals += _signals(device, channels, grid, options)
        for place in layout.digital:
            signals.append(Signal(grid.spread(columns[place]), fs=grid.fs, name=names[place]))
    return Recording(standardised(signals), notes=tuple(notes), start_time=_start_time(devices[0]))


def _sensors(device: Mapping[str, Any]) -> list[str]:
    return list(device.get("sensor") or device["label"])


def read_opensignals_h5(path: Path, options: ReadOptions) -> Recording:
    """Read the HDF5 format."""
    h5py = require("h5py", "formats")
    with path.open("rb"):  # A file without read permission is not a damaged one.
        try:
            file = h5py.File(path, "r")
        except OSError:
            raise ValueError("it is no HDF5 file, or it is cut short") from None
    signals = []
    notes: list[str] = []
    with file:
        if not len(file) or not all(f"{name}/raw/nSeq" in file for name in file):
            raise ValueError(
                "it is HDF5, but only OpenSignals' layout is read: save its signals as .npz"
            )
        for group in file.values():
            device, raw = dict(group.attrs), group["raw"]
            grid = _grid(device, raw["nSeq"][:, 0].astype(np.float64), None, notes)
            datasets = [raw[f"channel_{number}"] for number in device["channels"]]
            channels = [
                _Channel(data.attrs["sensor"], data.attrs["label"], data[:, 0] * 1.0)
                for data in datasets
            ]
            signals += _signals(device, channels, grid, options)
    return Recording(standardised(signals), notes=tuple(notes), start_time=_start_time(device))


def _start_time(device: Mapping[str, Any]) -> datetime | None:
    for form in ("%Y-%m-%d %H:%M:%S.%f", "%Y-%m-%d %H:%M:%S"):
        with suppress(ValueError):
            return datetime.strptime(f"{device.get('date')} {device.get('time')}", form)
    return None


def _grid(
    device: Mapping[str, Any],
    counter: Floats | None,
    line_of: Callable[[int], int] | None,
    notes: list[str],
) -> SampleGrid:
    """Find the samples that the radio lost, by the counter that comes with each, and note them."""
    fs = float(device["sampling rate"])
    if counter is None or not counter.size:
        return SampleGrid(fs)
    has_four_bits = str(device.get("device")).startswith("bitalino") and np.nanmax(counter) < 16
    period = 16 if has_four_bits else 65536
    grid = SampleGrid.of_counter(fs, counter, period, len(device.get("sensor", "1")), line_of)
    caveat = ""
    if has_four_bits:
        caveat = "; its counter runs modulo 16, so each gap can be a multiple of 16 longer"
    notes += [note + caveat for note in grid.notes()]
    return grid


def _signals(
    device: Mapping[str, Any], channels: list[_Channel], grid: SampleGrid, options: ReadOptions
) -> list[Signal]:
    model = str(device.get("device"))
    # BITalino gives one resolution for each column, and the analogue ones come last.
    bits = list(device.get("resolution", []))[-len(channels) :]
    sensors = [re.sub("BIT(REV)?$", "", channel.sensor) for channel in channels]
    signals = []
    for place, (sensor, channel) in enumerate(zip(sensors, channels, strict=True)):
        name = sensor
        if sensor == "RAW":
            name = channel.label
            sensor = (options.role_of(name) or sensor).upper()
        elif sensors.count(sensor) > 1:
            name = f"{sensor}_{channel.label}"
        values, unit, limits = channel.values, "", None
        if len(bits) == len(channels) and not device.get("convertedValues"):
            if (values % 1 > 0).any():
                raise ValueError(f"its {name} should be raw counts, but has fractions")
            levels = 2 ** int(bits[place])
            values, unit = _converted(values, levels, sensor, model)
            (low, high), _ = _converted(np.array([0.0, levels - 1]), levels, sensor, model)
            limits = low, high
        signals.append(Signal(grid.spread(values), fs=grid.fs, name=name, unit=unit, limits=limits))
    return signals


def _converted(counts: Floats, levels: int, sensor: str, model: str) -> tuple[Floats, str]:
    """Give a converter's counts in the sensor's unit if its formula is known, and that unit."""
    span = _SPANS.get(model, {}).get(sensor)
    if span is None:
        return counts, "counts"
    share = counts / levels
    if sensor != "EDA":
        return (share - 0.5) * span, "mV"
    # The first BITalino measures resistance, in MΩ.
    return (1 / (1 - share) if model == "bitalino" else share * span), "µS"
