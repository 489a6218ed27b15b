"""MATLAB files: Ledalab's struct, or plain vectors."""

from pathlib import Path
from typing import Any

import numpy as np

from ..._signal.names import listed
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
        try:
            file = require("h5py", "formats").File(path, "r")
        except OSError:
            raise ValueError("it is cut short, or damaged") from None
        with file:
            if "data/conductance" in file and "data/event" in file:
                raise ValueError("it is a Ledalab file of version 7.3: save it with -v7")
            variables = _variables(file)
    elif start.startswith(b"MATLAB"):
        from scipy.io import loadmat
        from scipy.io.matlab import MatReadError

        try:
            loaded = loadmat(path, simplify_cells=True, spmatrix=False)
        except (MatReadError, OSError, ValueError, TypeError, IndexError):
            raise ValueError("it is cut short, or damaged") from None
        variables = {name: loaded[name] for name in loaded if not name.startswith("__")}
    else:
        raise ValueError("it is no MATLAB file of version 5 or later")
    structs = [variable for variable in variables.values() if isinstance(variable, dict)]
    for struct in structs:
        if "conductance" in struct and "time" in struct:
            return _ledalab(struct, options)
    if len(structs) == 1 and not any(map(_is_vector, variables.values())):
        variables |= structs[0]
    if not any(map(_is_vector, variables.values())):
        raise ValueError(
            f"none of its variables {listed(variables)} is a vector of numbers: save each signal "
            "as one, and the rate as fs. A matrix or a table can be saved as CSV"
        )
    arrays = {
        name: np.asarray(variable)
        for name, variable in variables.items()
        if not isinstance(variable, dict | list)
    }
    return recording_of_arrays(arrays, options)


def _is_vector(variable: object) -> bool:
    if not isinstance(variable, np.ndarray):
        return False
    return variable.dtype.kind in "biuf" and variable.squeeze().ndim == 1 and variable.size > 1


def _variables(group: Any) -> dict[str, Any]:  # noqa: ANN401
    """Give what a file of version 7.3 holds. There, text and objects look like numbers too."""
    variables: dict[str, Any] = {}
    for name, member in group.items():
        kind = bytes(np.bytes_(member.attrs.get("MATLAB_class", b""))).decode()
        if kind == "struct":
            variables[name] = _variables(member)
        elif "MATLAB_empty" in member.attrs or not hasattr(member, "dtype"):
            continue
        elif kind == "char":
            variables[name] = member[()].astype("<u2").tobytes().decode("utf-16-le", "replace")
        else:
            variables[name] = [] if "MATLAB_object_decode" in member.attrs else member[()]
    return variables


def _ledalab(data: dict[str, Any], options: ReadOptions) -> Recording:
    values, times = (np.ravel(data[name]).astype(np.float64) for name in ("conductance", "time"))
    if len(values) != len(times):
        raise ValueError(f"it has {len(values):,} samples of conductance, but {len(times):,} times")
    timing = Clock().add(times).timing("s", options.fs)
    signal = Signal(timing.grid.spread(values), fs=timing.grid.fs, name="conductance", unit="µS")
    marks = data.get("event", [])
    if isinstance(marks, dict):  # SciPy unwraps a lone event.
        marks = [marks]
    else:
        marks = [mark for mark in marks if np.size(mark["time"])]
    events = as_events([mark["time"] - times[0] for mark in marks], list(map(_label, marks)))
    notes = tuple(timing.notes())
    return Recording(standardised([signal]), events, notes=notes, start_time=timing.start_time)


def _label(mark: dict[str, Any]) -> str:
    label = next((mark[key] for key in ("name", "nid") if np.size(mark.get(key, []))), "event")
    return label if isinstance(label, str) else f"{label:g}"
