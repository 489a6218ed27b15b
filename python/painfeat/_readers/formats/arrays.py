"""NumPy's .npy and .npz files, and any other named arrays."""

import zipfile
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._signal.recording import Recording, Signal, standardised
from ..._util.spelling import spelled
from ..options import ReadOptions, names_intervals
from ..text.decoding import require_unpackable
from ..text.header import UNNAMED, name_and_unit, time_column, time_unit
from .clock import Clock, Grid, start_of_clock

_RATES = (
    *("fs", "srate", "sfreq", "samplerate", "samplingrate", "samplingfrequency"),
    *("sample_rate", "sampling_rate", "sampling_frequency"),
)
_UNITS = ("unit", "units")
_MOST_CHANNELS = 64


def read_npy(path: Path, options: ReadOptions) -> Recording:
    """Read one signal, channels along the shorter of two axes, or a structured array."""
    with path.open("rb") as file:
        if file.read(6) != b"\x93NUMPY":
            raise ValueError("it is no NumPy array")
    array = np.load(path)
    if array.dtype.names:
        channels = {name: array[name] for name in array.dtype.names}
    elif (array := array.squeeze()).ndim == 1:
        channels = {UNNAMED: array}
    elif array.ndim == 2 and min(array.shape) <= _MOST_CHANNELS:
        rows = array if array.shape[0] < array.shape[1] else array.T
        channels = {str(place + 1): row for place, row in enumerate(rows)}
    else:
        raise ValueError(
            f"its shape is {array.shape}, but a recording has one time axis and up to "
            f"{_MOST_CHANNELS} channels. Pass ready-cut windows to an array function, such as hcf"
        )
    fs = options.rate()
    return Recording(standardised(Signal(x, fs=fs, name=name) for name, x in channels.items()))


def read_npz(path: Path, options: ReadOptions) -> Recording:
    """Read each array as a signal."""
    if not zipfile.is_zipfile(path):
        raise ValueError("it is no NumPy archive")
    with np.load(path) as file:
        require_unpackable(sum(own.file_size for own in file.zip.infolist()), path.stat().st_size)
        return recording_of_arrays(file, options)


def recording_of_arrays(arrays: Mapping[str, NDArray[Any]], options: ReadOptions) -> Recording:
    """Give each signal ``x`` its rate in ``x_fs`` or in ``fs``, or else that of ``time``.

    Its unit is in ``x_unit``, in its name, or else in ``unit``.
    """
    keys = {name.casefold(): name for name in arrays}
    names = [
        name
        for name in arrays
        if name.casefold() not in (*_RATES, *_UNITS)
        and not name.casefold().endswith(("_fs", "_unit", "_units"))
    ]
    shared = next((keys[own] for own in _RATES if own in keys), None)
    clock, times = "", np.empty(0)
    if names and (place := time_column(names, options.time)) is not None:
        clock = names.pop(place)
        # A single number, or text, says when it was recorded.
        if arrays[clock].size > 1 and arrays[clock].dtype.kind in "iuf":
            times = np.ravel(arrays[clock]).astype(np.float64)

    @cache
    def timed(fs: float | None) -> tuple[Grid, float]:
        unit = options.time_unit or time_unit(clock, _unit(arrays, keys, clock))
        return Clock(lambda row: row + 1, len(names)).add(times).timed(unit, fs)

    if options.asks_for_intervals and not any(map(names_intervals, names)):
        raise ValueError("it has no beat intervals")
    common = _unit(arrays, keys, "")
    common = "" if common in ("s", "ms") else common  # That is the clock's, and no conductance.
    units = {name: _unit(arrays, keys, name) or name_and_unit(name)[1] or common for name in names}
    signals, notes, timing, start_time = [], [], dict[str, None](), None
    for name in options.wanted(units):
        values = arrays[name].squeeze()
        stated = keys.get(f"{name}_fs".casefold(), shared)
        rate = _rate(arrays, stated) if stated else options.fs
        if values.ndim != 1 or values.dtype.kind not in "biuf":
            notes.append(f"{name!r} is not one row of numbers")
        elif len(values) == len(times) > 0:
            grid, seconds = timed(rate)
            start_time, start_notes = start_of_clock(times[0] * seconds, grid.fs)
            timing |= dict.fromkeys(grid.notes() + start_notes)
            signals.append(Signal(grid.spread(values), fs=grid.fs, name=name, unit=units[name]))
        elif rate:
            signals.append(Signal(values, fs=rate, name=name, unit=units[name]))
        else:
            why = f", as it is not as long as {clock!r}" * bool(len(times))
            notes.append(
                f"{name!r} has no rate{why}: store it in {name}_fs, or give {spelled('fs')}"
            )
    if notes and (options.signals or not signals):
        raise ValueError(notes[0])
    return Recording(standardised(signals), notes=(*notes, *timing), start_time=start_time)


def _rate(arrays: Mapping[str, NDArray[Any]], key: str) -> float:
    rate = np.asarray(arrays[key])
    if rate.size != 1 or rate.dtype.kind not in "iuf" or not 0 < rate.item() < np.inf:
        raise ValueError(f"its {key!r} must be one rate in Hz: store each signal x's own in x_fs")
    return float(rate.item())


def _unit(arrays: Mapping[str, NDArray[Any]], keys: dict[str, str], name: str) -> str:
    """Give the unit that is stored for an array, or for all. A list of them is not matched up."""
    places = [f"{name.casefold()}_{own}" if name else own for own in _UNITS]
    key = next((keys[own] for own in places if own in keys), None)
    return ", ".join(map(str, np.ravel(arrays[key]).astype(str))).strip() if key else ""
