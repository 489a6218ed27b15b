"""OpenSignals files of BITalino, biosignalsplux and respiBAN, as text or HDF5."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np

from ..._signal.recording import Recording, Signal, standardised
from ..._util.extras import require
from ..._util.types import Floats
from ..options import ReadOptions
from ..text.decoding import Text
from ..text.rows import TextRows
from .clock import Grid, LineOf, grid_of_gaps

# The makers' transfer functions: the µS, or the mV, that the converter's whole range spans.
_PLUX = {"EDA": 3 / 0.12, "ECG": 3 / 1.019, "EMG": 3.0}
_BITALINO = {"EDA": 3.3 / 0.132, "ECG": 3.3 / 1.1, "EMG": 3.3 / 1.009}
_SPANS = {
    **dict.fromkeys(["biosignalsplux", "channeller", "bioplux"], _PLUX),
    **dict.fromkeys(["biosignalspluxsolo", "bioplux_exp", "swifter"], _PLUX),
    **dict.fromkeys(["bitalino_rev", "bitalino_riot"], _BITALINO),
    "bitalino": {"EDA": np.nan, "ECG": 3.3 / 1.1, "EMG": 3.3 / 1.008},
}


def read_opensignals(text: Text, options: ReadOptions) -> Recording:
    """Read the text format, where several devices' columns stand side by side."""
    found = re.match(r"#.*\n# *(\{.*\}).*\n# *EndOfHeader.*\n", text.start)
    try:
        devices = sorted(
            json.loads(found[1] if found else "").values(), key=lambda own: own.get("position", 0)
        )
    except ValueError:
        found = None
    if not found:
        raise ValueError("its three OpenSignals header lines are damaged")
    names = [name for device in devices for name in device.get("column", [])]
    first_row = text.start[found.end() : text.start.find("\n", found.end())]
    names = names or [str(place + 1) for place in range(len(first_row.split()))]

    # The counters and the analogue channels. A digital input is read only if it is asked for.
    asked, places, layouts, end = {*(options.signals or ()), options.events_from}, [], [], 0
    for device in devices:
        titles, sensors = device.get("column", names), device.get("sensor") or device["label"]
        start, end = end, end + len(titles)
        counter = [start] * (titles[0] == "nSeq")
        digital = [p for p in range(start + len(counter), end - len(sensors)) if names[p] in asked]
        layouts.append((device, sensors, counter, digital, range(end - len(sensors), end)))
        places += [*counter, *digital, *layouts[-1][-1]]
    rows = TextRows(text, found.end(), "\t")
    columns = dict(zip(places, rows.read(names, places, options).numbers, strict=True))

    signals, notes = [], tuple(rows.notes)
    for device, sensors, counter, digital, analogue in layouts:
        grid, own_notes = _grid(device, columns.pop(counter[0]) if counter else None, rows.line_of)
        values = [columns.pop(place) for place in analogue]
        signals += _signals(
            device, list(zip(sensors, device.get("label", sensors), values, strict=True)), grid
        )
        signals += [Signal(grid.spread(columns[p]), fs=grid.fs, name=names[p]) for p in digital]
        notes += own_notes
    return Recording(standardised(signals), notes=notes, start_time=_start_time(devices[0]))


def read_opensignals_h5(path: Path, options: ReadOptions) -> Recording:
    """Read the HDF5 format."""
    h5py = require("h5py", "formats")
    with path.open("rb"):  # One that may not be read is not a damaged one.
        try:
            file = h5py.File(path, "r")
        except OSError:
            raise ValueError("it is no HDF5 file, or it is cut short") from None
    signals = []
    notes: tuple[str, ...] = ()
    with file:
        if not len(file) or not all(f"{name}/raw/nSeq" in file for name in file):
            raise ValueError(
                "it is HDF5, but only OpenSignals' layout is read: save its signals as .npz"
            )
        for group in file.values():
            device, raw = dict(group.attrs), group["raw"]
            grid, own_notes = _grid(device, raw["nSeq"][:, 0].astype(np.float64), None)
            sets = [raw[f"channel_{number}"] for number in device["channels"]]
            channels = [(s.attrs["sensor"], s.attrs["label"], s[:, 0] * 1.0) for s in sets]
            signals += _signals(device, channels, grid)
            notes += own_notes
    return Recording(standardised(signals), notes=notes, start_time=_start_time(device))


def _start_time(device: Mapping[str, Any]) -> datetime | None:
    for form in ("%Y-%m-%d %H:%M:%S.%f", "%Y-%m-%d %H:%M:%S"):
        with suppress(ValueError):
            return datetime.strptime(f"{device.get('date')} {device.get('time')}", form)
    return None


def _grid(
    device: Mapping[str, Any], counter: Floats | None, line_of: LineOf | None
) -> tuple[Grid, tuple[str, ...]]:
    """Find the samples that the radio lost, by the counter that comes with each."""
    fs = float(device["sampling rate"])
    if counter is None or not (counter[1:] != counter[:-1]).any():
        return Grid(fs), ()
    is_short = str(device.get("device")).startswith("bitalino") and bool(np.nanmax(counter) < 16)
    period = 16 if is_short else 65536
    odd = np.flatnonzero(np.diff(counter) != 1)
    steps = np.nan_to_num(counter[odd + 1] - counter[odd], nan=1)
    # With four bits, a count that repeats is a whole turn later.
    missing = np.where(steps > 0, steps - 1, (steps - 1) % period * ((steps < 0) | is_short))
    grid = grid_of_gaps(fs, odd + 1, missing, len(device.get("sensor", "1")), line_of)
    doubt = "; its counter runs modulo 16, so each gap can be a multiple of 16 longer" * is_short
    return grid, tuple(note + doubt for note in grid.notes())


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
