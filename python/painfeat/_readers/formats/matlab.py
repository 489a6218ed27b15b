"""MATLAB files: Ledalab's struct, or plain vectors."""

from pathlib import Path
from typing import Any

import numpy as np

from ..._signal.recording import Recording, Signal, as_events, standardised
from ..._util.extras import require
from ..options import ReadOptions
from .arrays import recording_of_arrays
from .clock import Clock


def read_mat(path: Path, options: ReadOptions) -> Recording:
    """Read Ledalab's ``data``, or else each vector as a signal."""
    with path.open("rb") as file:
        start = file.read(20)
    if start.startswith(b"MATLAB 7.3"):
        # That is HDF5, whose datasets are the variables, transposed.
        with require("h5py", "formats").File(path, "r") as file:
            if "data/conductance" in file:
                raise ValueError("it is a Ledalab file of version 7.3: save it with -v7")
            variables = {name: own[()] for name, own in file.items() if hasattr(own, "dtype")}
    elif start.startswith(b"MATLAB"):
        from scipy.io import loadmat

        variables = {
            name: own
            for name, own in loadmat(path, simplify_cells=True).items()
            if name[:2] != "__"
        }
    else:
        raise ValueError("it is no MATLAB file of version 5 or later")
    structs = [own for own in variables.values() if isinstance(own, dict)]
    if ledalab := next((own for own in structs if {"conductance", "time"} <= own.keys()), None):
        return _ledalab(ledalab, options)
    if len(structs) == len(variables) == 1:
        variables = structs[0]
    arrays = {
        name: np.asarray(own) for name, own in variables.items() if not isinstance(own, dict | list)
    }
    return recording_of_arrays(arrays, options)


def _ledalab(data: dict[str, Any], options: ReadOptions) -> Recording:
    values, times = (np.ravel(data[name]).astype(np.float64) for name in ("conductance", "time"))
    if len(values) != len(times):
        raise ValueError(f"it has {len(values):,} samples of conductance, but {len(times):,} times")
    grid, _ = Clock(lambda row: row + 1).add(times).timed("s", options.fs)
    marks = data.get("event", [])
    marks = (
        [marks] if isinstance(marks, dict) else [mark for mark in marks if np.size(mark["time"])]
    )

    def label(mark: dict[str, Any]) -> str:
        own = next((mark[key] for key in ("name", "nid") if np.size(mark.get(key, []))), "event")
        return own if isinstance(own, str) else f"{own:g}"

    events = as_events([mark["time"] - times[0] for mark in marks], list(map(label, marks)))
    signal = Signal(grid.spread(values), fs=grid.fs, name="conductance", unit="µS")
    return Recording(standardised([signal]), events, notes=grid.notes())
