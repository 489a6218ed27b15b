"""Turns users' files and folders into sources."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ._formats import bids, e4
from ._formats.table import is_records
from ._labels import Labels
from ._pain_sets import data_set_sources
from ._read import READERS, format_of, stem_of
from ._source import Source

_NOT_RECORDINGS = re.compile(
    r"(licen[cs]e|readme|info|sha256sums|participants)\b.*|.*_(events|scans|sessions)\.tsv", re.I
)


def find_sources(inputs: Sequence[str], subject_from_folder: bool = False) -> list[Source]:
    """Give a source for each recording, in the order of the inputs and then by name."""
    sources: dict[tuple[str, object], Source] = {}
    for given in inputs:
        is_folder = Path(given).is_dir()
        files = list(files_below(given)) if is_folder else [given]
        found = data_set_sources(files, complete=is_folder)
        if not found:
            paths = _recordings(files) if is_folder else files
            found = [Source(path, _subject(Path(path), subject_from_folder)) for path in paths]
        # A folder with nothing to read fails in its turn, as a bad file does.
        for source in found or [Source(given, Path(given).name)]:
            key = os.path.abspath(source.path), getattr(source, "rows", None)  # noqa: PTH100
            sources.setdefault(key, source)
    return list(sources.values())


def files_below(folder: str) -> Iterator[str]:
    """Give the files in a folder and below it, without the hidden ones."""
    seen = set()
    for parent, folders, names in os.walk(folder, onerror=_raise, followlinks=True):
        if (real := os.path.realpath(parent)) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
        shown = sorted(name for name in names if not name.startswith((".", "~$")))
        yield from (os.path.join(parent, name) for name in shown)  # noqa: PTH118


def _raise(error: OSError) -> None:
    raise error


def _recordings(files: list[str]) -> list[str]:
    paths = [path for path in map(Path, files) if format_of(path) in READERS]
    exports = {path.parent for path in paths if path.is_file() and e4.is_signal_file(path)}
    # A zip beside the folder that it was unpacked into is the same recording.
    unpacked = {Path(f"{folder}.zip") for folder in exports}
    recordings = []
    for path in paths:
        if path.parent in exports:
            recordings.append(path.parent)
        elif not (path in unpacked or _NOT_RECORDINGS.fullmatch(path.name) or is_records(path)):
            recordings.append(path)
    return [str(path) for path in dict.fromkeys(recordings)]


def _subject(path: Path, from_folder: bool) -> str:
    path = Path(os.path.abspath(path))  # noqa: PTH100
    if from_folder or (path.is_file() and e4.is_signal_file(path)):
        return path.parent.name
    if path.name.startswith("sub-") and path.name.endswith(bids.ENDINGS):
        return path.name.split("_")[0]
    return path.name if path.is_dir() else stem_of(path)


def with_labels(sources: list[Source], labels: Labels) -> tuple[list[Source], list[str]]:
    """Give the sources that the table has spans for, and notes on what found no partner."""
    if own := next((source for source in sources if source.label_types()), None):
        raise ValueError(f"{own.path} belongs to a data set that has its own labels")
    names = labels.match({source.subject for source in sources})
    labelled: dict[str, Source] = {}
    notes = []
    for source in sources:
        name = names.get(source.subject)
        if name is None:
            notes.append(
                f"{source.path}: left out, as the labels have no subject {source.subject!r}"
            )
        elif name in labelled:
            raise ValueError(
                f"{labelled[name].path} and {source.path} are both subject {name!r}, so the "
                "labels' times could mean either: give one of them"
            )
        else:
            labelled[name] = replace(source, spans=labels.spans[name])
    if not labelled:
        raise ValueError(
            f"the labels' subjects, such as {next(iter(labels.spans), None)!r}, match none of the "
            f"recordings' names, such as {sources[0].subject!r}"
        )
    if absent := [name for name in labels.spans if name not in labelled]:
        notes.append(f"no recording was given for the labels of {', '.join(absent)}")
    return list(labelled.values()), notes
