"""Empatica EmbracePlus exports: Avro files of some minutes each."""

import zlib
from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..._core import SampleGrid
from ..._engine.metadata import RATE_TOLERANCE
from ..._signal.recording import Recording, Signal, as_events, intervals_between
from ..._util.extras import require
from ..._util.types import Floats
from ..options import ReadOptions

#: Beside a day's samples lie tables with a value for each minute, which are no recordings.
RAW_FOLDER, SUMMARIES_FOLDER = "raw_data", "digital_biomarkers"
_MOST_DRIFT = 0.5  # Seconds.

_UNITS = {"EDA": "µS", "TEMP": "°C", "BVP": "", "ACC_x": "g", "ACC_y": "g", "ACC_z": "g"}
#: Each signal's sensor, and the field in which that keeps its samples.
_FIELDS = {
    "EDA": ("eda", "values"),
    "TEMP": ("temperature", "values"),
    "BVP": ("bvp", "values"),
    **{f"ACC_{axis}": ("accelerometer", axis) for axis in "xyz"},
}


class _Stretch(NamedTuple):
    """One file's samples of a signal."""

    #: In Unix time.
    start: float
    fs: float
    values: Floats


class _Participant:
    """Gathers what the files hold of one participant."""

    def __init__(self) -> None:
        #: When each sensor started in each file, also if its signal is not read.
        self.starts: list[float] = []
        self.stretches: dict[str, list[_Stretch]] = defaultdict(list)
        self.tag_micros: list[int] = []
        self.beat_nanos: list[int] = []

    def add(self, raw: dict[str, Any], wanted: list[str]) -> None:
        for name, (sensor, field) in _FIELDS.items():
            data = raw.get(sensor)
            if data and data["samplingFrequency"] > 0 and data[field]:
                start = data["timestampStart"] / 1e6
                self.starts.append(start)
                if name in wanted:
                    stretch = _Stretch(start, data["samplingFrequency"], _values(data, field))
                    self.stretches[name].append(stretch)
        self.tag_micros += (raw.get("tags") or {}).get("tagsTimeMicros", [])
        self.beat_nanos += (raw.get("systolicPeaks") or {}).get("peaksTimeNanos", [])

    def recording(self, subject: str) -> Recording:
        if not self.starts:
            raise ValueError("it holds no samples")
        origin = min(self.starts)
        signals, notes = {}, []
        for name in _UNITS:
            if name in self.stretches:
                signals[name], its_notes = _joined(name, self.stretches[name], origin)
                notes += [f"{name}: {note}" for note in its_notes]
        beats = (np.unique(np.array(self.beat_nanos, np.int64)) - round(origin * 1e6) * 1000) / 1e9
        tags = as_events(np.unique(self.tag_micros) / 1e6 - origin, "tag")
        start_time = datetime.fromtimestamp(origin, UTC)
        return Recording(signals, tags, intervals_between(beats), tuple(notes), start_time, subject)


def _records(path: Path) -> list[dict[str, Any]]:
    fastavro = require("fastavro", "formats")
    with path.open("rb") as file:
        try:
            records = list(fastavro.reader(file))
        except (ValueError, EOFError, StopIteration, IndexError, zlib.error):
            raise ValueError(f"{path.name} is no Avro file, or it is cut short") from None
    if not all("rawData" in record for record in records):
        raise ValueError(f"{path.name} is Avro, but no EmbracePlus export")
    return records


def _participant_id(record: dict[str, Any]) -> str:
    return str(record.get("enrollment", {}).get("participantID") or "")


def participant_of(folder: Path) -> str:
    """Give whose the first file in a folder is, or nothing if that cannot be read."""
    try:
        return _participant_id(_records(min(folder.rglob("[!.]*.avro")))[0])
    except (ValueError, OSError, ImportError, IndexError):
        return ""


def read_embrace(paths: Sequence[Path], options: ReadOptions) -> list[Recording]:
    """Join each participant's files by their times."""
    wanted = list(_UNITS) if options.asks_for_intervals else options.wanted(_UNITS)
    participants: dict[str, _Participant] = defaultdict(_Participant)
    for path in paths:
        for record in _records(path):
            participants[_participant_id(record)].add(record["rawData"], wanted)
    return [participant.recording(subject) for subject, participant in participants.items()]


def _values(data: dict[str, Any], field: str) -> Floats:
    values = np.array(data[field], np.float64)
    if scale := data.get("imuParams"):
        # From schema 6.5 on, the file states the factor, which holds whatever the ranges are.
        values *= scale.get("conversionFactor") or (
            (scale["physicalMax"] - scale["physicalMin"])
            / (scale["digitalMax"] - scale["digitalMin"])
        )
    return values


def _joined(name: str, parts: list[_Stretch], origin: float) -> tuple[Signal, list[str]]:
    """Lay the files' samples on one grid, at their mean rate. Give the signal and its notes."""
    parts = sorted(parts, key=lambda part: part.start)
    fs = sum(len(part.values) for part in parts) / sum(len(part.values) / part.fs for part in parts)
    if any(abs(part.fs / fs - 1) > RATE_TOLERANCE for part in parts):
        rates = sorted(part.fs for part in parts)
        raise ValueError(f"its {name} has rates from {rates[0]:g} to {rates[-1]:g} Hz")
    joined, samples = [], 0
    after, missing = [], list[int]()
    start = end = parts[0].start
    drift = 0.0
    for part in parts:
        # Rates that differ a little leave no gap, so each file is set against the one before it.
        late = round((part.start - end) * fs)
        if late > 1:
            after.append(samples)
            missing.append(max(1, round((part.start - start) * fs) - after[-1] - sum(missing)))
        overlap = -late if late < -1 else 0
        joined.append(part.values[overlap:])
        samples += len(joined[-1])
        end = max(end, part.start + len(part.values) / part.fs)
        drift = max(drift, abs(start + (samples + sum(missing)) / fs - end))
    grid = SampleGrid(fs, after, missing)
    notes = grid.notes()
    if drift > _MOST_DRIFT:
        notes.append(
            f"its files' rates differ, so samples lie up to {drift:.2g} s off an even {fs:g} Hz"
        )
    values = grid.spread(np.concatenate(joined, dtype=np.float64))
    return Signal(values, fs=fs, name=name, unit=_UNITS[name], start=start - origin), notes
