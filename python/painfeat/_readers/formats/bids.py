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

from ..._core import resolve, titles_marks
from ..._signal.recording import Recording, as_events, joined_events, standardised
from ..._util.types import Floats
from ..options import ReadOptions
from ..text.decoding import Text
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
    match = _PHYSIO.fullmatch(path.name)
    return match[1] if match else ""


def is_other_file(path: Path) -> bool:
    """Tell a file of BIDS that is no recording of the body, such as ``_stim`` or ``_beh``."""
    return bool(_OTHER.fullmatch(path.name))


def start_of(path: Path) -> float:
    """Give the time of a run's first sample, on the clock of its onsets."""
    # Only a number is needed, and any bytes are Latin-1.
    return _origin(_files_of_run(path, ReadOptions(encoding="latin-1")))


def _origin(files: dict[Path, dict[str, Any]]) -> float:
    return float(min(settings["StartTime"] for settings in files.values()))


def _files_of_run(path: Path, options: ReadOptions) -> dict[Path, dict[str, Any]]:
    """Give each physio file of the run, with its settings."""
    run = run_of(path)
    files = sorted(file for file in path.parent.iterdir() if run_of(file) == run)

    def is_copy(file: Path) -> bool:
        """Tell a file that lies there both packed and unpacked, and is read in the other form."""
        return file.with_name(f"{file.name}.gz") in files or file.stem == path.name

    return {file: _settings(file, options) for file in files if file == path or not is_copy(file)}


def read_bids(path: Path, options: ReadOptions) -> Recording:
    """Read the samples of all the run's recordings, and its events."""
    files = _files_of_run(path, options)
    origin = _origin(files)
    columns = {name: "" for settings in files.values() for name in settings["Columns"]}
    triggers = [resolve(name, columns) for name in options.triggers(columns)]

    signals, events, notes = [], [], list[str]()
    seen = set[str]()
    for file, settings in files.items():
        # Each of a run's files can have a copy of the trigger. Only the first is read.
        new_names = set(settings["Columns"]) - seen
        seen |= new_names
        events_from = ",".join(name for name in triggers if name in new_names) or None
        fs = settings["SamplingFrequency"]
        table_options = replace(options, fs=fs, time="", signals=None, events_from=events_from)
        with _naming(file, path):
            recording = _read_samples(file, settings["Columns"], table_options)
        start = settings["StartTime"] - origin
        signals += [
            replace(signal, unit=settings.get(name, {}).get("Units", ""), start=start)
            for name, signal in recording.signals.items()
            if name in new_names or name not in triggers
        ]
        has_marks = any(titles_marks(options.role_of(name) or name) for name in new_names)
        if events_from or (has_marks and not triggers):
            marks = recording.events
            events.append(as_events(marks["time"] + start, marks["label"].tolist()))
        notes += recording.notes
        listing = file.with_name(
            re.sub(r"physio\.tsv.*", "physioevents.tsv.gz", file.name, flags=re.I)
        )
        listing = listing if listing.exists() else listing.with_suffix("")
        if not options.events_from and listing.exists():
            try:
                events.append(_physio_events(listing, recording, start, options))
            except ValueError as error:
                notes.append(f"left out: {listing.name}: {error}")
    if not triggers and (listings := _applicable(path, "events.tsv")):
        with _naming(listings[-1], path):
            onsets, labels = _onsets(Text.of(listings[-1], options.encoding))
        # Onsets count from the first volume, and StartTime tells when the samples began.
        events.append(as_events(onsets - origin, labels))
    return Recording(standardised(signals), joined_events(events), notes=tuple(notes))


def _read_samples(file: Path, columns: list[str], options: ReadOptions) -> Recording:
    text = Text.of(file, options.encoding)
    first_row = text.start.partition("\n")[0]
    # A last cell can be empty, though BIDS asks for n/a.
    filled = first_row.rstrip().count("\t") + 1
    if text.start and not filled <= len(columns) <= first_row.count("\t") + 1:
        raise ValueError(f"its _physio.json names {len(columns)} columns, but it has {filled}")
    (recording,) = read_table(text, options, columns)
    return recording


@contextmanager
def _naming(file: Path, users_file: Path) -> Iterator[None]:
    """Name a file in an error, unless it is the one that the user gave, which is named anyway."""
    try:
        yield
    except ValueError as error:
        raise ValueError(str(error) if file == users_file else f"{file.name}: {error}") from None


def _sidecars(path: Path, ending: str, options: ReadOptions) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    for sidecar in _applicable(path, ending):
        try:
            settings |= json.loads(Text.of(sidecar, options.encoding).whole())
        except ValueError as error:
            raise ValueError(f"{sidecar.name} is no valid JSON: {error}") from None
    return settings


def _settings(path: Path, options: ReadOptions) -> dict[str, Any]:
    settings = {"StartTime": 0} | _sidecars(path, "physio.json", options)
    if missing := {"SamplingFrequency", "Columns"} - set(settings):
        raise ValueError(f"no _physio.json beside or above it gives {' or '.join(sorted(missing))}")
    for key in ("SamplingFrequency", "StartTime"):
        if not isinstance(settings[key], int | float):
            raise ValueError(f"its _physio.json gives {key} as {settings[key]!r}, not as a number")
    return settings


def _onsets(text: Text, fallback: str = "trial_type") -> tuple[Floats, list[str]]:
    """Give a table's onsets, each labelled by its trial type, or else by the `fallback` column."""
    if len(text.start.strip().splitlines()) < 2:
        return np.empty(0), []
    textual = list({"trial_type", fallback})
    table = read_records(
        text, lambda titles: "onset" in titles, "onset", numeric=["onset"], textual=textual
    )
    table = table[table["onset"].notna()].reindex(columns=["onset", *textual]).astype(object)
    types = table["trial_type"]
    labels = types.mask(types.isna() | (types == "n/a"), table[fallback]).fillna("event")
    return table["onset"].to_numpy(np.float64), labels.tolist()


def _physio_events(
    listing: Path, samples: Recording, start: float, options: ReadOptions
) -> NDArray[np.void]:
    """Read events whose onsets are values of a column of the samples, such as a device's clock."""
    from scipy.interpolate import make_interp_spline

    settings = _sidecars(listing, "physioevents.json", options)
    source = samples.signals.get(settings.get("OnsetSource", "timestamp"))
    if source is None or "Columns" not in settings:
        raise ValueError("its JSON file must give Columns, and a column of samples as OnsetSource")
    rows = np.flatnonzero(np.isfinite(source.values))
    if (np.diff(source.values[rows]) < 0).any():
        raise ValueError(f"its OnsetSource {source.name!r} runs backwards")
    titles = "\t".join(settings["Columns"])
    text = Text([f"{titles}\n{Text.of(listing, options.encoding).whole()}"])
    onsets, labels = _onsets(text, "message")
    stamps, firsts = np.unique(source.values[rows], return_index=True)
    seconds_at = make_interp_spline(stamps, rows[firsts] / source.fs, k=1)
    return as_events(start + seconds_at(onsets), labels)


def _applicable(path: Path, ending: str) -> list[Path]:
    """Give the files that describe `path` by BIDS's inheritance rule, the most specific last."""
    entities = set(path.name.split("_")[:-1])
    applicable: list[Path] = []
    for folder in path.absolute().parents[:4]:
        files = []
        for file in folder.glob(f"*{ending}"):
            *its_entities, suffix = file.name.split("_")
            if suffix == ending and entities.issuperset(its_entities):
                files.append(file)
        applicable = sorted(files, key=lambda file: file.name.count("_")) + applicable
        if (folder / "dataset_description.json").exists():
            break
    return applicable
