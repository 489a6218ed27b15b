"""BIDS physiological recordings: a TSV without a header, described by JSON files."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._signal.names import resolve
from ..._signal.recording import Recording, as_events, joined_events, standardised
from ..options import ReadOptions
from ..text.decoding import Text
from ..text.header import MARKS
from ..text.records import read_records
from .table import read_table

_PHYSIO = re.compile(r"(sub-.*?)(?:_recording-[^_]+)?_physio\.tsv(?:\.gz)?", re.I)
_OTHER = re.compile(
    r"(?:sub|task)-.*_(?:stim|beh|(?:physio)?events|channels|optodes|scans|sessions)\.tsv(?:\.gz)?"
    r"|.*\.nii(?:\.gz)?"
)
#: The folders of a data set that hold no raw recordings.
OTHER_FOLDERS = ("derivatives", "sourcedata", "code", "stimuli", "phenotype")


def is_recording(path: Path) -> bool:
    """Tell a physio file by its name."""
    return bool(_PHYSIO.fullmatch(path.name))


def run_of(path: Path) -> str:
    """Give what the physio files of one run share, each of which has another ``recording-``."""
    found = _PHYSIO.fullmatch(path.name)
    return found[1] if found else ""


def is_other_file(path: Path) -> bool:
    """Tell a file of BIDS that is no recording of the body, such as ``_stim`` or ``_beh``."""
    return bool(_OTHER.fullmatch(path.name))


def start_of(path: Path) -> float:
    """Give the time of a run's first sample, on the clock of its onsets."""
    # Only a number is needed, and any bytes are Latin-1.
    return _origin(_parts(path, ReadOptions(encoding="latin-1")))


def _origin(parts: list[tuple[Path, dict[str, Any]]]) -> float:
    return float(min(settings["StartTime"] for _, settings in parts))


def _parts(path: Path, options: ReadOptions) -> list[tuple[Path, dict[str, Any]]]:
    """Give each physio file of the run, with its settings."""
    run = run_of(path)
    paths = sorted(own for own in path.parent.iterdir() if run_of(own) == run)
    # A file beside the one that it was unpacked from is the same recording.
    paths = [
        own
        for own in paths
        if own == path or not (own.with_name(f"{own.name}.gz") in paths or own.stem == path.name)
    ]
    return [(own, _settings(own, options)) for own in paths]


def read_bids(path: Path, options: ReadOptions) -> Recording:
    """Read the samples of all the run's recordings, and its events."""
    parts = _parts(path, options)
    columns = {name: "" for _, settings in parts for name in settings["Columns"]}
    origin, channel = _origin(parts), options.events_from and resolve(options.events_from, columns)

    signals, events, notes = [], [], list[str]()
    seen = set[str]()
    for own, settings in parts:
        # Each of a run's files can have a copy of the trigger.
        fresh = {name for name in settings["Columns"] if name not in seen}
        seen |= fresh
        trigger = channel if channel in fresh else None
        plain = replace(
            options, fs=settings["SamplingFrequency"], time="", signals=None, events_from=trigger
        )
        with _naming(own, path):
            text, named = Text.of(own, options.encoding), len(settings["Columns"])
            held = len(text.start.partition("\n")[0].rstrip().split("\t"))
            # A last cell can be empty, though BIDS asks for n/a.
            if text.start and not held <= named <= text.start.partition("\n")[0].count("\t") + 1:
                raise ValueError(f"its _physio.json names {named} columns, but it has {held}")
            (recording,) = read_table(text, plain, settings["Columns"])
        start = settings["StartTime"] - origin
        signals += [
            replace(signal, unit=settings.get(name, {}).get("Units", ""), start=start)
            for name, signal in recording.signals.items()
            if name in fresh or name != channel
        ]
        if trigger or (not channel and any(map(MARKS.fullmatch, fresh))):
            marks = recording.events
            events.append(as_events(marks["time"] + start, marks["label"].tolist()))
        notes += recording.notes
    for listing in [] if channel else _applicable(path, "events.tsv")[-1:]:
        with _naming(listing, path):
            events.append(_events(listing, origin, options))
    return Recording(standardised(signals), joined_events(events), notes=tuple(notes))


@contextmanager
def _naming(file: Path, given: Path) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{file.name}: " * (file != given) + str(error)) from None


def _settings(path: Path, options: ReadOptions) -> dict[str, Any]:
    settings: dict[str, Any] = {"StartTime": 0}
    for sidecar in _applicable(path, "physio.json"):
        try:
            settings |= json.loads(Text.of(sidecar, options.encoding).whole())
        except ValueError as error:
            raise ValueError(f"{sidecar.name} is no valid JSON: {error}") from None
    if missing := {"SamplingFrequency", "Columns"} - set(settings):
        raise ValueError(f"no _physio.json beside or above it gives {' or '.join(sorted(missing))}")
    for key in ("SamplingFrequency", "StartTime"):
        if not isinstance(settings[key], int | float):
            raise ValueError(f"its _physio.json gives {key} as {settings[key]!r}, not as a number")
    return settings


def _events(listing: Path, origin: float, options: ReadOptions) -> NDArray[np.void]:
    text = Text.of(listing, options.encoding)
    if len(text.start.strip().splitlines()) < 2:
        return as_events([], [])
    table = read_records(
        text, lambda titles: "onset" in titles, "onset", numeric=["onset"], textual=["trial_type"]
    )
    table = table[table["onset"].notna()]
    labels = table["trial_type"].fillna("event").tolist() if "trial_type" in table else "event"
    # Onsets count from the first volume, and StartTime tells when the samples began.
    return as_events(table["onset"] - origin, labels)


def _applicable(path: Path, ending: str) -> list[Path]:
    """Give the files that describe `path` by BIDS's inheritance rule, the most specific last."""
    entities = set(path.name.split("_")[:-1])
    found: list[Path] = []
    for folder in list(path.absolute().parents)[:4]:
        files = [
            f
            for f in folder.glob(f"*{ending}")
            if f.name.split("_")[-1] == ending and set(f.name.split("_")[:-1]) <= entities
        ]
        found[:0] = sorted(files, key=lambda file: file.name.count("_"))
        if (folder / "dataset_description.json").exists():
            break
    return found
