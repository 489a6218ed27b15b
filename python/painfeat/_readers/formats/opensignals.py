"""OpenSignals files of BITalino, biosignalsplux and respiBAN, as text or HDF5."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._signal.recording import Recording, Signal, standardised
from ..._util.extras import require
from ..._util.types import Floats
from ..options import ReadOptions
from .clock import Grid, grid_of_steps
from .text import Table

# The makers' transfer functions: the µS, or the mV, that the converter's whole range spans.
_PLUX = {"EDA": 3 / 0.12, "ECG": 3 / 1.019, "EMG": 3.0}
_SPANS = {
    **dict.fromkeys(["biosignalsplux", "channeller", "bioplux"], _PLUX),
    "bitalino_rev": {"EDA": 3.3 / 0.132, "ECG": 3.3 / 1.1, "EMG": 3.3 / 1.009},
    "bitalino": {"EDA": np.nan, "ECG": 3.3 / 1.1, "EMG": 3.3 / 1.008},
}


def read_opensignals(text: str, options: ReadOptions) -> Recording:
    """Read the text format, where several devices' columns stand side by side."""
    found = re.match(r"#.*\n# *(\{.*\}).*\n# *EndOfHeader.*\n", text)
    if not found:
        raise ValueError("its three OpenSignals header lines are damaged")
    devices = sorted(json.loads(found[1]).values(), key=lambda device: device.get("position", 0))
    body = text[found.end() :]
    names = [name for device in devices for name in device.get("column", [])]
    names = names or [str(place + 1) for place in range(len(body[: body.find("\n")].split()))]
    cells = Table([], body, 4, "\t", []).read(names, range(len(names)), options)

    signals, columns = [], cells.numbers
    notes: tuple[str, ...] = ()
    for device in devices:
        width = len(device.get("column", names))
        own, columns = columns[:width], columns[width:]
        counter = own[0] if "nSeq" in device.get("column", [])[:1] else None
        grid = _grid(device, counter, cells.lines)
        sensors = device.get("sensor") or device["label"]
        labels = device.get("label", sensors)
        channels = zip(sensors, labels, own[-len(sensors) :], strict=True)
        signals += _signals(device, list(channels), grid)
        notes += grid.notes()
    return Recording(standardised(signals), notes=notes)


def read_opensignals_h5(path: Path, options: ReadOptions) -> Recording:
    """Read the HDF5 format."""
    h5py = require("h5py", "formats")
    signals = []
    notes: tuple[str, ...] = ()
    with h5py.File(path, "r") as file:
        for group in file.values():
            device, raw = dict(group.attrs), group["raw"]
            counter = raw["nSeq"][:, 0].astype(np.float64)
            grid = _grid(device, counter, np.arange(1, len(counter) + 1, dtype=np.uint64))
            sets = [raw[f"channel_{number}"] for number in device["channels"]]
            channels = [(s.attrs["sensor"], s.attrs["label"], s[:, 0] * 1.0) for s in sets]
            signals += _signals(device, channels, grid)
            notes += grid.notes()
    return Recording(standardised(signals), notes=notes)


def _grid(device: Mapping[str, Any], counter: Floats | None, lines: NDArray[np.uint64]) -> Grid:
    """Find the samples that the radio lost, by the counter that comes with each."""
    fs = float(device["sampling rate"])
    if counter is None:
        return Grid(fs)
    steps = np.nan_to_num(np.diff(counter), nan=1)
    steps[steps < 0] %= 16 if str(device.get("device")).startswith("bitalino") else 65536
    return grid_of_steps(fs, np.maximum(steps, 1), lines)


def _signals(
    device: Mapping[str, Any], channels: list[tuple[str, str, Floats]], grid: Grid
) -> list[Signal]:
    # BITalino gives one resolution for each column, and the analogue ones come last.
    bits = list(device.get("resolution", []))[-len(channels) :]
    sensors = [re.sub("BIT(REV)?$", "", sensor) for sensor, _, _ in channels]
    signals = []
    for place, (sensor, (_, label, values)) in enumerate(zip(sensors, channels, strict=True)):
        name = f"{sensor}_{label}" if sensors.count(sensor) > 1 else sensor
        name = label if sensor == "RAW" else name
        unit, limits = "", None
        if len(bits) == len(channels) and not device.get("convertedValues"):
            if (values % 1 > 0).any():
                raise ValueError(f"its {name} should be raw counts, but has fractions")
            levels = 2 ** int(bits[place])
            ends = np.array([0.0, levels - 1])
            values, unit = _converted(values, levels, sensor, str(device.get("device")))
            low, high = _converted(ends, levels, sensor, str(device.get("device")))[0]
            limits = low, high
        signals.append(Signal(grid.spread(values), fs=grid.fs, name=name, unit=unit, limits=limits))
    return signals


def _converted(counts: Floats, levels: int, sensor: str, device: str) -> tuple[Floats, str]:
    span = _SPANS.get(device, {}).get(sensor)
    if span is None:
        return counts, "counts"
    share = counts / levels
    if sensor != "EDA":
        return (share - 0.5) * span, "mV"
    # The first BITalino measures resistance, in MΩ.
    return (1 / (1 - share) if device == "bitalino" else share * span), "µS"
