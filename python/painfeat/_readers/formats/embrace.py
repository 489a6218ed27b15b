"""Empatica EmbracePlus exports: Avro files of some minutes each."""

import zlib
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..._engine.metadata import RATE_TOLERANCE
from ..._signal.recording import Recording, Signal, as_events
from ..._util.extras import require
from ..._util.types import Floats
from ..options import ReadOptions
from ..text.rows import Growing
from .clock import grid_of_gaps

#: Beside a day's samples lie tables with a value for each minute, which are no recordings.
RAW_FOLDER, SUMMARIES_FOLDER = "raw_data", "digital_biomarkers"
_MOST_DRIFT = 0.5  # s

#: Each signal's sensor, its field there, and its unit.
_SIGNALS = {
    "EDA": ("eda", "values", "µS"),
    "TEMP": ("temperature", "values", "°C"),
    "BVP": ("bvp", "values", ""),
    **{f"ACC_{axis}": ("accelerometer", axis, "g") for axis in "xyz"},
}


class _Stretch(NamedTuple):
    """One file's share of a signal."""

    #: In Unix time.
    start: float
    fs: float
    values: Floats


def _records(path: Path) -> Iterator[dict[str, Any]]:
    fastavro = require("fastavro", "formats")
    with path.open("rb") as file:
        try:
            records = list(fastavro.reader(file))
        except (ValueError, EOFError, StopIteration, IndexError, zlib.error):
            raise ValueError(f"{path.name} is no Avro file, or it is cut short") from None
    if not all("rawData" in record for record in records):
        raise ValueError(f"{path.name} is Avro, but no EmbracePlus export")
    return iter(records)


def _participant(record: dict[str, Any]) -> str:
    return str(record.get("enrollment", {}).get("participantID") or "")


def participant_of(folder: Path) -> str:
    """Give whose the first file in a folder is, or nothing if that cannot be read."""
    try:
        return _participant(next(_records(min(folder.rglob("[!.]*.avro")))))
    except (ValueError, OSError, ImportError, StopIteration):
        return ""


def read_embrace(paths: Sequence[Path], options: ReadOptions) -> list[Recording]:
    """Join each participant's files by their times."""
    units = {name: unit for name, (*_, unit) in _SIGNALS.items()}
    wanted = list(units) if options.asks_for_intervals else options.wanted(units)
    people: dict[str, dict[str, list[Any]]] = {}
    for record in (record for path in paths for record in _records(path)):
        own, raw = people.setdefault(_participant(record), {}), record["rawData"]
        for name, (sensor, field, _) in _SIGNALS.items():
            if (data := raw.get(sensor)) and data["samplingFrequency"] > 0 and data[field]:
                own.setdefault("starts", []).append(data["timestampStart"] / 1e6)
                if name in wanted:
                    own.setdefault(name, []).append(
                        _Stretch(own["starts"][-1], data["samplingFrequency"], _values(data, field))
                    )
        own.setdefault("tags", []).extend((raw.get("tags") or {}).get("tagsTimeMicros", []))
        own.setdefault("beats", []).extend(
            (raw.get("systolicPeaks") or {}).get("peaksTimeNanos", [])
        )
    return [_recording(subject, own) for subject, own in people.items()]


def _values(data: dict[str, Any], field: str) -> Floats:
    values = np.array(data[field], np.float64)
    if scale := data.get("imuParams"):
        values *= (scale["physicalMax"] - scale["physicalMin"]) / (
            scale["digitalMax"] - scale["digitalMin"]
        )
    return values


def _recording(subject: str, own: dict[str, list[Any]]) -> Recording:
    if "starts" not in own:
        raise ValueError("it holds no samples")
    origin, signals, notes = min(own["starts"]), {}, []
    for name in (name for name in _SIGNALS if name in own):
        signals[name], own_notes = _joined(
            name, sorted(own[name], key=lambda part: part.start), origin
        )
        notes += [f"{name}: {note}" for note in own_notes]
    beats = (np.unique(np.array(own["beats"], np.int64)) - round(origin * 1e6) * 1000) / 1e9
    intervals = np.array([beats[1:], np.diff(beats)])
    tags = as_events(np.unique(own["tags"]) / 1e6 - origin, "tag")
    return Recording(
        signals,
        tags,
        intervals[:, intervals[1] < 2.5],
        tuple(notes),
        datetime.fromtimestamp(origin, UTC),
        subject,
    )


def _joined(name: str, parts: list[_Stretch], origin: float) -> tuple[Signal, tuple[str, ...]]:
    """Lay the files' samples on one grid, at their mean rate."""
    fs = sum(len(part.values) for part in parts) / sum(len(part.values) / part.fs for part in parts)
    if any(abs(part.fs / fs - 1) > RATE_TOLERANCE for part in parts):
        rates = sorted(part.fs for part in parts)
        raise ValueError(f"its {name} has rates from {rates[0]:g} to {rates[-1]:g} Hz")
    joined, after, missing, filled, end = Growing(), [], [], 0, parts[0].start
    drift = 0.0
    for part in parts:
        # Rates that differ a little leave no gap, so each file is set against the one before it.
        late = round((part.start - end) * fs)
        if late > 1:
            after.append(len(joined.values))
            missing.append(max(1, round((part.start - parts[0].start) * fs) - after[-1] - filled))
            filled += missing[-1]
        joined.extend(part.values[-late if late < -1 else 0 :])
        end = max(end, part.start + len(part.values) / part.fs)
        drift = max(drift, abs(parts[0].start + (len(joined.values) + filled) / fs - end))
    grid = grid_of_gaps(fs, np.array(after, np.int64), np.array(missing, float), 1)
    signal = Signal(
        grid.spread(joined.values),
        fs=fs,
        name=name,
        unit=_SIGNALS[name][2],
        start=parts[0].start - origin,
    )
    note = f"its files' rates differ, so samples lie up to {drift:.2g} s off an even {fs:g} Hz"
    return signal, grid.notes() + (note,) * (drift > _MOST_DRIFT)
