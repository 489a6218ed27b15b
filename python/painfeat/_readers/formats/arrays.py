"""NumPy's .npy and .npz files, and any other named arrays."""

import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._signal.recording import Recording, Signal, standardised
from ..._util.spelling import spelled
from ..options import ReadOptions
from ..text.decoding import require_unpackable
from ..text.header import UNNAMED, name_and_unit, time_column, time_unit
from .clock import Clock, Grid

_RATES = ("fs", "srate", "samplerate", "samplingrate", "sampling_rate", "sample_rate")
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
    """Give each signal ``x`` its rate in ``x_fs`` or in ``fs``, or else that of ``time``."""
    keys = {name.casefold(): name for name in arrays}
    names = [
        name
        for name in arrays
        if name.casefold() not in _RATES and not name.casefold().endswith("_fs")
    ]
    shared = next((keys[own] for own in _RATES if own in keys), None)
    grid, length = None, None
    if (
        names
        and not any(f"{name}_fs".casefold() in keys for name in names)
        and (clock := time_column(names, options.time)) is not None
    ):
        times = np.ravel(arrays[name := names.pop(clock)]).astype(np.float64)
        fs = np.asarray(arrays[shared]).item() if shared else options.fs
        unit = options.time_unit or time_unit(name, "")
        (grid, _), length = (
            Clock(lambda row: row + 1, len(names)).add(times).timed(unit, fs),
            len(times),
        )

    if options.asks_for_intervals and not any(name.upper() in ("IBI", "RR") for name in names):
        raise ValueError("it has no beat intervals")
    units = {name: name_and_unit(name)[1] for name in names}
    signals, notes = [], []
    for name in options.wanted(units):
        values = arrays[name].squeeze()
        stated = keys.get(f"{name}_fs".casefold(), shared)
        rate = np.asarray(arrays[stated]).item() if stated else options.fs
        own = grid if grid and values.shape == (length,) else rate and Grid(rate)
        if values.ndim != 1 or values.dtype.kind not in "biuf":
            notes.append(f"{name!r} is not one row of numbers")
        elif not own:
            notes.append(f"{name!r} has no rate: store it in {name}_fs, or give {spelled('fs')}")
        else:
            signals.append(Signal(own.spread(values), fs=own.fs, name=name, unit=units[name]))
    if notes and (options.signals or not signals):
        raise ValueError(notes[0])
    return Recording(standardised(signals), notes=(*notes, *(grid.notes() if grid else ())))
