"""MATLAB files: Ledalab's, PsPM's, the exports of LabChart and AcqKnowledge, or plain vectors."""

import zlib
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, Literal

import numpy as np

from ..._core import DAY, SampleGrid, distinct, listed, rate_of_interval, timing_of
from ..._signal.recording import (
    Recording,
    Signal,
    as_events,
    intervals_between,
    joined_events,
    standardised,
)
from ..._util.extras import require
from ..options import ReadOptions
from ..text.decoding import require_unpackable
from .arrays import recording_of_arrays

_HEADER_BYTES, _COMPRESSED = 128, 15
_DATENUM_OF_1970 = 719_529


def load_variables(path: Path, if_damaged: str) -> dict[str, Any]:
    """Give what a file of version 5 to 7 holds, unless that is far more than its size."""
    from scipy.io import loadmat, matlab  # SciPy is slow to import.

    unpacked = 0
    with path.open("rb") as file:
        order: Literal["little", "big"] = (
            "big" if file.read(_HEADER_BYTES)[-2:] == b"MI" else "little"
        )
        # Each variable starts with its type and its size, and so does what it unpacks to.
        while tag := file.read(8):
            end = file.tell() + int.from_bytes(tag[4:], order)
            if int.from_bytes(tag[:4], order) == _COMPRESSED:
                inner_tag = zlib.decompressobj().decompress(file.read(1024), 8)
                unpacked += int.from_bytes(inner_tag[4:], order)
            file.seek(end)
    require_unpackable(unpacked, path.stat().st_size)
    try:
        loaded = loadmat(path, simplify_cells=True, spmatrix=False)
    except (matlab.MatReadError, OSError, ValueError, TypeError, IndexError, NotImplementedError):
        raise ValueError(if_damaged) from None
    return {name: loaded[name] for name in loaded if not name.startswith("__")}


def read_mat(path: Path, options: ReadOptions) -> Recording:
    """Read a known program's variables, or else each vector as a signal."""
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
            if "data" in file and {"datastart", "isi_units", "infos"} & set(file):
                raise ValueError("of version 7.3, only plain vectors are read: save it with -v7")
            sizes: list[int] = []
            file.visititems(lambda _, member: sizes.append(getattr(member, "nbytes", 0)))
            require_unpackable(sum(sizes), path.stat().st_size)
            variables = _variables(file)
    elif start.startswith(b"MATLAB"):
        variables = load_variables(path, "it is cut short, or damaged")
    else:
        raise ValueError("it is no MATLAB file of version 5 or later")
    if {"data", "datastart", "dataend", "samplerate", "titles"} <= set(variables):
        return _labchart(variables, options)
    if {"data", "isi", "isi_units", "labels", "units"} <= set(variables):
        return _acqknowledge(variables)
    channels = np.ravel(variables.get("data", []))
    if channels.size and all(isinstance(item, dict) and "header" in item for item in channels):
        return _pspm(channels.tolist())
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
    timing = timing_of(times, "s", options.fs, 1)
    signal = Signal(timing.grid.spread(values), fs=timing.grid.fs, name="conductance", unit="µS")
    marks = data.get("event", [])
    if isinstance(marks, dict):  # SciPy unwraps a lone event.
        marks = [marks]
    else:
        marks = [mark for mark in marks if np.size(mark["time"])]
    events = as_events([mark["time"] - times[0] for mark in marks], list(map(_label, marks)))
    notes = tuple(timing.notes)
    return Recording(standardised([signal]), events, notes=notes, start_time=timing.start_time)


def _label(mark: dict[str, Any]) -> str:
    label = next((mark[key] for key in ("name", "nid") if np.size(mark.get(key, []))), "event")
    return label if isinstance(label, str) else f"{label:g}"


def texts_of(rows: Any) -> list[str]:  # noqa: ANN401
    """Give a matrix or a cell array of texts. MATLAB's empty text comes as an empty array."""
    return [str(row).strip() if np.size(row) else "" for row in np.ravel(rows)]


def _acqknowledge(file: dict[str, Any]) -> Recording:
    """Read a column for each channel. ``isi`` is the time between samples."""
    fs = rate_of_interval(str(file["isi"]), str(file["isi_units"]).strip())
    names = texts_of(file["labels"])
    units = texts_of(file["units"]) or [""] * len(names)
    channels = zip(np.atleast_2d(file["data"].T), names, units, strict=True)
    signals = (Signal(values, fs=fs, name=name, unit=unit) for values, name, unit in channels)
    return Recording(standardised(signals))


def _pspm(channels: list[dict[str, Any]]) -> Recording:
    """Read PsPM's channels. Those whose unit is ``events`` hold times in seconds."""
    signals, events, intervals = [], [], np.empty((2, 0))
    for channel in channels:
        header, values = channel["header"], np.ravel(channel["data"]).astype(np.float64)
        name = str(header.get("chantype", header.get("channeltype")))
        unit = "".join(texts_of(header.get("units", ""))).replace("unknown", "")
        if name == "hb":
            intervals = intervals_between(values)
        elif unit == "events":
            codes = np.ravel(dict(channel.get("markerinfo", {})).get("value", []))
            labels = [_label({"nid": code}) for code in codes]
            events.append(as_events(values, labels if len(labels) == len(values) else name))
        else:
            signals.append(Signal(values, fs=float(header["sr"]), name=name, unit=unit))
    return Recording(standardised(signals), joined_events(events), intervals)


def _labchart(file: dict[str, Any], options: ReadOptions) -> Recording:
    """Read the blocks as one recording with gaps between them, and the comments as events."""
    names = distinct(texts_of(file["titles"]))
    shape = len(names), np.size(file["datastart"]) // len(names)

    def table(key: str, default: float = 0) -> Any:  # noqa: ANN401
        """Give a number for each channel and block."""
        return np.reshape(file[key], shape) if key in file else np.full(shape, default)

    # Samples and units are counted from 1, and -1 stands for none.
    firsts, lasts, unit_numbers = (
        table(key).astype(np.int64) for key in ("datastart", "dataend", "unittextmap")
    )
    unit_texts = dict(enumerate(texts_of(file.get("unittext", [])), start=1))
    days = np.ravel(file.get("blocktimes", np.zeros(shape[1])))
    block_starts = (days - days[0]) * DAY
    blocks = {name: np.flatnonzero(row > 0) for name, row in zip(names, firsts, strict=True)}
    units = {
        name: unit_texts.get(row[blocks[name][0]], "")
        for name, row in zip(names, unit_numbers, strict=True)
        if len(blocks[name])
    }
    signals = []
    for name in options.wanted(units):
        where = names.index(name), blocks[name]
        rates, starts = table("samplerate")[where], block_starts[blocks[name]]
        if np.ptp(rates) or np.ptp(unit_numbers[where]):
            raise ValueError(f"its blocks of {name!r} differ in rate or unit: export each alone")
        if lasts[where].max() > np.size(file["data"]):
            raise ValueError(f"its data ends before {name!r} does")
        # Only an export of 16-bit integers has a scale.
        scales = table("scaleoffset")[where], table("scaleunits", 1)[where]
        parts = [
            (file["data"][first - 1 : last].astype(np.float64) + offset) * scale
            for first, last, offset, scale in zip(firsts[where], lasts[where], *scales, strict=True)
        ]
        lengths = np.array([len(part) for part in parts[:-1]], np.int64)
        missing = np.rint(np.diff(starts) * rates[0]) - lengths
        if (missing < -rates[0]).any():
            raise ValueError("a block is dated before the end of the last one: export each alone")
        grid = SampleGrid(float(rates[0]), lengths.cumsum(), missing.clip(1), len(units))
        values = grid.spread(np.concatenate(parts))
        signals.append(
            Signal(values, fs=grid.fs, name=name, unit=units[name], start=float(starts[0]))
        )

    _, block, tick, _, text = np.reshape(file.get("com", []), (-1, 5)).astype(np.int64).T
    times = block_starts[block - 1] + tick / np.ravel(file.get("tickrate", []))[block - 1]
    comments = texts_of(file.get("comtext", []))
    events = as_events(times, [comments[number - 1] for number in text])
    notes = (
        [f"it has {len(days)} blocks, and the time between them is NaN"] if len(days) > 1 else []
    )
    since_1970 = timedelta(seconds=round((days[0] - _DATENUM_OF_1970) * DAY, 3))
    start_time = datetime(1970, 1, 1) + since_1970 if days[0] > _DATENUM_OF_1970 else None
    return Recording(standardised(signals), events, notes=tuple(notes), start_time=start_time)
