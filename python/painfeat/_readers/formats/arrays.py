"""NumPy's .npy and .npz files, and any other named arrays."""

import zipfile
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._core import (
    UNNAMED,
    Timing,
    name_and_unit,
    names_intervals,
    time_column,
    time_unit,
    timing_of,
)
from ..._signal.recording import Recording, Signal, standardised
from ..._util.arg_names import arg_name
from ..options import ReadOptions
from ..text.decoding import require_unpackable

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
    return Recording(standardised(Signal(row, fs=fs, name=name) for name, row in channels.items()))


def read_npz(path: Path, options: ReadOptions) -> Recording:
    """Read each array as a signal."""
    if not zipfile.is_zipfile(path):
        raise ValueError("it is no NumPy archive")
    with np.load(path) as file:
        unpacked = sum(member.file_size for member in file.zip.infolist())
        require_unpackable(unpacked, path.stat().st_size)
        return recording_of_arrays(file, options)


def recording_of_arrays(arrays: Mapping[str, NDArray[Any]], options: ReadOptions) -> Recording:
    """Give each signal ``x`` its rate in ``x_fs`` or in ``fs``, or else that of ``time``.

    Its unit is in ``x_unit``, in its name, or else in ``unit``.
    """
    names = [
        name
        for name in arrays
        if name.casefold() not in (*_RATES, *_UNITS)
        and not name.casefold().endswith(("_fs", "_unit", "_units"))
    ]
    clock, times = "", np.empty(0)
    if names and (place := time_column(options, names)) is not None:
        clock = names.pop(place)
        # A single number, or text, says when it was recorded.
        if arrays[clock].size > 1 and arrays[clock].dtype.kind in "iuf":
            times = np.ravel(arrays[clock]).astype(np.float64)

    @cache
    def timing_at(fs: float | None) -> Timing:
        unit = options.time_unit or time_unit(clock, _unit(arrays, f"{clock}_"))
        return timing_of(times, unit, fs, len(names))

    if options.asks_for_intervals and not any(map(names_intervals, names)):
        raise ValueError("it has no beat intervals")
    common_unit = _unit(arrays, "")
    if common_unit in ("s", "ms"):  # That is the clock's unit, and does not mean siemens.
        common_unit = ""
    units = {
        name: _unit(arrays, f"{name}_") or name_and_unit(name)[1] or common_unit for name in names
    }
    signals, refusals, notes, start_time = [], [], [], None
    for name in options.wanted(units):
        values = arrays[name].squeeze()
        fs = _rate(arrays, name) or options.fs
        if values.ndim != 1 or values.dtype.kind not in "biuf":
            refusals.append(f"{name!r} is not one row of numbers")
        elif len(values) == len(times) > 0:
            timing = timing_at(fs)
            grid, start_time = timing.grid, timing.start_time
            notes += timing.notes
            signals.append(Signal(grid.spread(values), fs=grid.fs, name=name, unit=units[name]))
        elif fs:
            signals.append(Signal(values, fs=fs, name=name, unit=units[name]))
        else:
            why = f", as it is not as long as {clock!r}" if len(times) else ""
            refusals.append(
                f"{name!r} has no rate{why}: store it in {name}_fs, or give {arg_name('fs')}"
            )
    if refusals and (options.signals or not signals):
        raise ValueError(refusals[0])
    notes = [*refusals, *dict.fromkeys(notes)]
    return Recording(standardised(signals), notes=tuple(notes), start_time=start_time)


def _first_key(arrays: Mapping[str, NDArray[Any]], names: list[str]) -> str | None:
    """Find the first of these names among the arrays, in any letter case."""
    keys = {key.casefold(): key for key in arrays}
    return next((keys[name] for name in map(str.casefold, names) if name in keys), None)


def _rate(arrays: Mapping[str, NDArray[Any]], name: str) -> float | None:
    """Give the rate that is stored for an array, or else the one for all."""
    key = _first_key(arrays, [f"{name}_fs", *_RATES])
    if key is None:
        return None
    rate = np.asarray(arrays[key])
    if rate.size != 1 or rate.dtype.kind not in "iuf" or not 0 < rate.item() < np.inf:
        raise ValueError(f"its {key!r} must be one rate in Hz: store each signal x's own in x_fs")
    return float(rate.item())


def _unit(arrays: Mapping[str, NDArray[Any]], prefix: str) -> str:
    """Give the unit that is stored under this prefix. A list of units is not matched up."""
    key = _first_key(arrays, [prefix + word for word in _UNITS])
    return ", ".join(map(str, np.ravel(arrays[key]).astype(str))).strip() if key else ""
