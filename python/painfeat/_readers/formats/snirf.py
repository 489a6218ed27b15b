"""Reads SNIRF files. MNE's reader takes only some valid ones, and misreads their rate."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..._core import TIME_UNITS
from ..._signal.optical import MICROMOLAR, SPECIES, Quantity, Recording
from ..._util.extras import require
from ..._util.types import Floats
from .optical import Stimuli, assembled, numbered, pairs_of, rate_of_samples

#: An HDF5 group.
Group: TypeAlias = Any

_CONTINUOUS_WAVE, _PROCESSED = 1, 99999
_MICROMOLAR_PER_PREFIX = {"": 1e6, "m": 1e3, "u": 1.0, "n": 1e-3, "p": 1e-6}
_MICROMOLAR_PER_PREFIX |= {"milli": 1e3, "micro": 1.0, "nano": 1e-3}
_LITRES = {
    "l": 1.0,
    "dm3": 1.0,
    "dl": 0.1,
    "ml": 1e-3,
    "cm3": 1e-3,
    "ul": 1e-6,
    "mm3": 1e-6,
    "m3": 1e3,
}
_MOLAR = re.compile(
    f"({'|'.join(_MICROMOLAR_PER_PREFIX)})(?:M|(?i:molar|mol(?:es?)?/({'|'.join(_LITRES)})))"
)
# Changes of haemoglobin are near 1e-6 in mol/L, and far larger in any other unit in use.
_LARGEST_MOLAR_CHANGE = 2e-5


def read_snirf(path: Path) -> Recording:
    """Read continuous-wave light, or else optical density, or else haemoglobin."""
    h5py = require("h5py", "fnirs")
    with path.open("rb") as stream:
        try:
            file = h5py.File(stream)
        except OSError:
            raise ValueError("it cannot be read as SNIRF, which is a whole HDF5 file") from None
        with file:
            first, *others = _indexed(file, "nirs", needed=True)
            if others:
                raise ValueError(f"it holds {1 + len(others)} recordings: save each by itself")
            return _recording(first)


def _recording(nirs: Group) -> Recording:
    data, *others = _indexed(nirs, "data", needed=True)
    table = _numbers(data, "dataTimeSeries")
    kinds = _column(data, "dataType")
    if table.ndim != 2 or table.shape[1] != len(kinds):
        raise ValueError(f"it lists {len(kinds)} measurements for data of shape {table.shape}")
    if "dataOffset" in data and (offsets := _numbers(data, "dataOffset").ravel()).size:
        if len(offsets) not in (1, len(kinds)):
            raise ValueError(f"its dataOffset has {len(offsets)} values for {len(kinds)} columns")
        table += offsets

    seconds = _seconds_per_unit(nirs)
    times = _numbers(data, "time").ravel() * seconds
    if len(times) == 2 and len(table) != 2:  # These are the start and the period.
        times = times[0] + times[1] * np.arange(len(table))
    fs = rate_of_samples(times, len(table))

    labels = np.char.lower(_words(data, "dataTypeLabel", len(kinds)))
    quantity, is_kept = _quantity(kinds, labels)
    probe = _member(nirs, "probe")
    rows = table.T[is_kept]
    sources, detectors = (_column(data, key)[is_kept] for key in ("sourceIndex", "detectorIndex"))
    channels, lengths = pairs_of(sources, detectors, *_places(probe))
    if quantity == "haemoglobin":
        if missing := set(SPECIES) - set(labels[is_kept]):
            raise ValueError(f"it holds haemoglobin, but no {missing.pop()}")
        layers = (labels[is_kept] == SPECIES[1]).astype(np.float64)
        rows, unit = _in_micromolar(rows, _words(data, "dataUnit", len(kinds))[is_kept])
    else:
        colours = _numbers(probe, "wavelengths").ravel()
        layers = numbered("wavelength", colours, _column(data, "wavelengthIndex")[is_kept])
        unit = "OD" if quantity == "density" else ""
    stimuli, notes = _stimuli(nirs, times, seconds)
    if others:
        notes.append(f"only the first of its {1 + len(others)} blocks of data is read")
    length_unit = _text(nirs, "metaDataTags/LengthUnit")
    recording = assembled(rows, fs, channels, layers, lengths, length_unit, stimuli)
    return replace(
        recording,
        wavelengths=np.empty(0) if quantity == "haemoglobin" else recording.wavelengths,
        quantity=quantity,
        unit=unit,
        notes=tuple(notes),
    )


def _quantity(kinds: Floats, labels: NDArray[np.str_]) -> tuple[Quantity, NDArray[np.bool_]]:
    """Give the least processed quantity that the file has, and its columns."""
    columns: dict[Quantity, NDArray[np.bool_]] = {
        "intensity": kinds == _CONTINUOUS_WAVE,
        "density": (kinds == _PROCESSED) & (labels == "dod"),
        "haemoglobin": (kinds == _PROCESSED) & np.isin(labels, SPECIES),
    }
    for quantity, is_kept in columns.items():
        if is_kept.any():
            return quantity, is_kept
    held = f"{kinds[0]:g} {labels[0]}".strip()
    raise ValueError(f"its dataType is {held}, not continuous-wave light, dOD, or HbO and HbR")


def _in_micromolar(rows: Floats, units: NDArray[np.str_]) -> tuple[Floats, str]:
    """Convert haemoglobin if its unit is understood, and give the unit that it then has."""
    matches = [_MOLAR.fullmatch(re.sub("[ ^]", "", unit)) for unit in units]
    if all(matches):
        factors = [
            [_MICROMOLAR_PER_PREFIX[match[1]] / _LITRES[(match[2] or "l").lower()]]
            for match in matches
            if match
        ]
        return rows * np.array(factors), MICROMOLAR
    if len(set(units)) > 1:
        raise ValueError(f"its haemoglobin has several units: {sorted(set(units.tolist()))}")
    changes = rows[np.isfinite(rows).all(axis=1)].std(axis=1)
    if not units[0] and changes.size and np.median(changes) < _LARGEST_MOLAR_CHANGE:
        return rows * 1e6, MICROMOLAR
    return rows, str(units[0])


def _seconds_per_unit(nirs: Group) -> float:
    unit = _text(nirs, "metaDataTags/TimeUnit")
    if unit.lower() in ("", "unknown", "sec", "second", "seconds"):
        return 1.0
    if unit not in TIME_UNITS:
        raise ValueError(f"its TimeUnit is {unit!r}, and none of {', '.join(TIME_UNITS)}")
    return TIME_UNITS[unit]


def _stimuli(nirs: Group, times: Floats, seconds: float) -> tuple[Stimuli, list[str]]:
    """Give the stimuli, and notes on those that cannot be placed."""
    stated: Stimuli = []
    notes = []
    for group in _indexed(nirs, "stim"):
        if "data" not in group:
            continue
        name = _text(group, "name") or group.name.rpartition("/")[2]
        rows = np.atleast_2d(_numbers(group, "data"))
        if rows.shape[1] >= 2:
            stated += [(onset, name) for onset in rows[:, 0] if np.isfinite(onset)]
            if lost := np.sum(~np.isfinite(rows[:, 0])):
                notes.append(f"left out: {lost} of the stimuli {name!r} have no onset")
        elif np.nan_to_num(rows).any():  # A lone zero stands for no stimulus.
            notes.append(f"left out: the stimuli {name!r} are not rows of an onset and a duration")
    onsets = _from_first_sample(np.array([onset for onset, _ in stated]), times, seconds)
    return [(at, name) for at, (_, name) in zip(onsets.tolist(), stated, strict=True)], notes


def _from_first_sample(onsets: Floats, times: Floats, seconds: float) -> Floats:
    """Place onsets, which SNIRF puts on the data's clock, and some writers count from its start."""
    first, length = float(times[0]), float(times[-1] - times[0])

    def in_seconds(end: float) -> Floats:
        # SNIRF's onsets are seconds whatever the TimeUnit, but some writers give them in that
        # unit. Theirs are nearer in size to the clock's raw numbers than to its seconds.
        is_in_unit = seconds < 1 and (np.abs(onsets) > end / np.sqrt(seconds)).any()
        return onsets * seconds if is_in_unit else onsets

    on_clock, counted = in_seconds(np.abs(times).max()) - first, in_seconds(length)
    # Who counts from the first sample has no negative times, unless the clock is a computer's.
    if first < 0 or (first < length and (onsets < 0).any()):
        return on_clock
    fits = (on_clock > -1) & (on_clock < length + 1)
    would_fit = (counted > -1) & (counted < length + 1)
    if would_fit.any() and not fits.any():
        return counted
    if would_fit.all() and not fits.all():
        raise ValueError(
            f"its clock starts at {first:g} s, and {np.sum(~fits)} of its {len(fits)} stimuli lie "
            "outside it, unless they count from the first sample. If they do, start its time at "
            "0; if not, delete those"
        )
    return on_clock


def _places(probe: Group) -> tuple[Floats, Floats]:
    for space in ("3D", "2D"):
        if f"sourcePos{space}" in probe and f"detectorPos{space}" in probe:
            places = _numbers(probe, f"sourcePos{space}"), _numbers(probe, f"detectorPos{space}")
            if any(np.nan_to_num(positions).any() for positions in places):
                return places
    return np.empty(0), np.empty(0)


def _indexed(parent: Group, name: str, needed: bool = False) -> list[Group]:
    """Give groups such as stim1 and stim2 by number. A lone one may have none."""
    keys = [key for key in parent if re.fullmatch(rf"{name}\d*", key)]
    keys.sort(key=lambda key: int(key.removeprefix(name) or 0))
    if needed and not keys:
        return [_member(parent, name)]  # This raises the error that names it.
    return [parent[key] for key in keys]


def _column(data: Group, key: str) -> Floats:
    """Give a number of each measurement, from either form of their list."""
    if "measurementLists" in data:
        return _numbers(data["measurementLists"], key).ravel()
    groups = _indexed(data, "measurementList", needed=True)
    return np.concatenate([_numbers(group, key).ravel() for group in groups])


def _words(data: Group, key: str, count: int) -> NDArray[np.str_]:
    """Give an optional word of each measurement."""
    if "measurementLists" in data:
        return np.broadcast_to(_texts(data["measurementLists"], key), count)
    return np.array([_text(group, key) for group in _indexed(data, "measurementList")])


def _member(group: Group, key: str) -> Group:
    if key not in group:
        raise ValueError(f"it has no {group.name.rstrip('/')}/{key}, which SNIRF needs")
    return group[key]


def _numbers(group: Group, key: str) -> Floats:
    member = _member(group, key)
    return np.array(member[()] if member.size else [], np.float64)


def _texts(group: Group, key: str) -> list[str]:
    values = np.ravel(group[key][()]) if key in group and group[key].size else [b""]
    texts = [text.decode(errors="replace") if isinstance(text, bytes) else text for text in values]
    texts = [str(text).strip() for text in texts]
    # Only units are spelled with a micro sign in more than one way.
    return [re.sub("^[µμ]", "u", text) for text in texts] if "Unit" in key else texts


def _text(group: Group, key: str) -> str:
    return _texts(group, key)[0]
