"""NumPy's .npy and .npz files."""

from pathlib import Path

import numpy as np

from ..._signal.names import resolve_all
from ..._signal.recording import Recording, Signal, standardised
from ..._util.spelling import spelled
from ..options import ReadOptions
from .header import UNNAMED

_MOST_CHANNELS = 64


def read_npy(path: Path, options: ReadOptions) -> Recording:
    """Read one signal, channels along the shorter of two axes, or a structured array."""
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
    """Read each signal ``x`` with its rate in ``x_fs``, or else in ``fs``."""
    with np.load(path) as file:
        names = [name for name in file.files if name != "fs" and not name.endswith("_fs")]
        if options.signals:
            names = resolve_all(options.signals, dict.fromkeys(names, ""))
        signals, notes = [], []
        for name in names:
            values = file[name].squeeze()
            rate = next((file[key] for key in (f"{name}_fs", "fs") if key in file), options.fs)
            if values.ndim == 1 and values.dtype.kind in "biuf" and rate is not None:
                signals.append(Signal(values, fs=np.asarray(rate).item(), name=name))
            elif rate is None:
                notes.append(
                    f"{name!r} has no rate: store it in {name}_fs, or give {spelled('fs')}"
                )
            else:
                notes.append(f"{name!r} is not one row of numbers")
    if notes and (options.signals or not signals):
        raise ValueError(notes[0])
    return Recording(standardised(signals), notes=tuple(notes))
