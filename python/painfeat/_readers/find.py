"""Turns users' files and folders into sources."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from .._util.spelling import spelled
from .formats import bids, e4
from .labels import Labels
from .pain_sets import data_set_sources
from .read import READERS, format_of, stem_of
from .source import Source

_NOT_RECORDINGS = re.compile(
    r"(licen[cs]e|readme)\b.*|(info|sha256sums|participants)\.\w+|.*_(events|scans|sessions)\.tsv"
    r"|.*\.(json|parquet|md|pdf|png|jpe?g)",
    re.I,
)


def find_sources(
    inputs: Sequence[str], subject_from_folder: bool
) -> tuple[list[Source], list[str]]:
    """Give a source for each recording, by input and then by name, and notes on the search."""
    sources: dict[tuple[str, object], Source] = {}
    notes = []
    for given in inputs:
        is_folder = Path(given).is_dir()
        files = list(files_below(given)) if is_folder else [given]
        found = data_set_sources(files, complete=is_folder)
        if not found:
            paths, unknown = _recordings(files) if is_folder else (files, [])
            found = [Source(path, _subject(Path(path), subject_from_folder)) for path in paths]
            if unknown:
                named = ", ".join(unknown[:5]) + ", ..." * (len(unknown) > 5)
                notes.append(f"{len(unknown)} file(s) of unknown format are passed over: {named}")
        # An empty folder becomes a source too, so that it is reported as a bad file is.
        for source in found or [Source(given, Path(given).name)]:
            key = os.path.abspath(source.path), getattr(source, "rows", None)  # noqa: PTH100
            sources.setdefault(key, source)
    return list(sources.values()), notes + _namesakes(list(sources.values()))


def _namesakes(sources: list[Source]) -> list[str]:
    """Point out S01/rest.csv and S02/rest.csv, which would put one person into several folds."""
    first: dict[str, str] = {}
    for source in (source for source in sources if type(source) is Source):
        other = first.setdefault(source.subject, source.path)
        if Path(other).parent != Path(source.path).parent and not source.subject.startswith("sub-"):
            return [
                f"{other} and {source.path} are both subject {source.subject!r}; if their folders "
                f"name the subjects, set {spelled('subject_from')} to parent"
            ]
    return []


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


def _recordings(files: list[str]) -> tuple[list[str], list[str]]:
    """Give the recordings among a folder's files, and the files that might be ones."""
    paths = [path for path in map(Path, files) if not _NOT_RECORDINGS.fullmatch(path.name)]
    exports = {path.parent for path in paths if path.is_file() and e4.is_signal_file(path)}
    # A zip beside the folder that it was unpacked into is the same recording.
    unpacked = {Path(f"{folder}.zip") for folder in exports}
    recordings, unknown = [], []
    for path in paths:
        if path.parent in exports and e4.part_of(path):
            recordings.append(path.parent)
        elif format_of(path) not in READERS:
            unknown += [] if path.with_suffix(".hea").exists() else [str(path)]
        elif path not in unpacked and not _is_labels_or_features(path):
            recordings.append(path)
    return [str(path) for path in dict.fromkeys(recordings)], unknown


def _is_labels_or_features(path: Path) -> bool:
    if path.suffix.lower() not in (".csv", ".tsv") or not path.is_file():
        return False
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        lines = file.read(2048).lower().splitlines()
    titles = (set(re.split(r'[ "]*[,;\t][ "]*', line.strip('" '))) for line in lines)
    return any({"subject", "start_s"} <= row and {"end_s", "quality"} & row for row in titles)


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
