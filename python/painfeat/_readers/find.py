"""Turns users' files and folders into sources."""

import os
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from .._util.spelling import spelled
from .formats import arrow, bids, e4, embrace, hitachi
from .labels import is_header
from .occasions import is_occasion
from .pain_sets import data_set_sources
from .read import READERS, TABLES, format_of, stem_of
from .source import RenamedE4, Source
from .text import workbook
from .text.decoding import Text
from .text.header import SUBJECTS
from .text.layout import has_rows_of_numbers

_NOT_RECORDINGS = re.compile(
    r"(licen[cs]e|readme|changes)\b.*|(info|sha256sums|participants)\.\w+|.*\.(json|md|pdf|png|jpe?g|html)",
    re.I,
)
#: The files that belong to a header with the same name.
_HEADERS = (".hea", ".vhdr")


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
            found, unknown = _recordings(files) if is_folder else ([_source(given)], [])
            if subject_from_folder:
                found = [replace(own, subject=_absolute(own.path).parent.name) for own in found]
            if unknown:
                named = ", ".join(unknown[:5]) + ", ..." * (len(unknown) > 5)
                notes.append(f"{len(unknown)} file(s) of unknown format are passed over: {named}")
        # An empty folder becomes a source too, so that it is reported as a bad file is.
        for source in found or [Source(given, Path(given).name)]:
            path = os.path.abspath(source.path)  # noqa: PTH100
            # A run of BIDS is read whole, whichever of its files is named.
            run = "physio.tsv" in path and bids.run_of(Path(path))
            key = (os.path.dirname(path), run) if run else (path, getattr(source, "rows", None))  # noqa: PTH120
            sources.setdefault(key, source)
    return list(sources.values()), notes + _namesakes(list(sources.values()))


def _namesakes(sources: list[Source]) -> list[str]:
    """Point out S01/rest.csv and S02/rest.csv, which would put one person into several folds."""
    first: dict[str, str] = {}
    for source in (source for source in sources if type(source) is Source):
        other = first.setdefault(source.subject, source.path)
        if (
            other != source.path
            and Path(other).parent != Path(source.path).parent
            and not source.subject.startswith("sub-")
            and not all(is_occasion(Path(own).parent.name) for own in (other, source.path))
            and embrace.RAW_FOLDER not in Path(source.path).parts
        ):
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
        if "dataset_description.json" in names or any(own[:4] == "sub-" for own in folders):
            folders[:] = [name for name in folders if name not in bids.OTHER_FOLDERS]
        if embrace.RAW_FOLDER in folders and embrace.SUMMARIES_FOLDER in folders:
            folders[:] = [embrace.RAW_FOLDER]
        shown = sorted(name for name in names if not name.startswith((".", "~$")))
        yield from (os.path.join(parent, name) for name in shown)  # noqa: PTH118


def _raise(error: OSError) -> None:
    raise error


def _recordings(files: list[str]) -> tuple[list[Source], list[str]]:
    """Give the recordings among a folder's files, and the files that might be ones."""
    paths = [
        path
        for path in map(Path, files)
        if not (_NOT_RECORDINGS.fullmatch(path.name) or bids.is_other_file(path))
    ]
    exports = _e4_exports(paths)
    # A zip beside the folder that it was unpacked into is the same recording.
    unpacked = {Path(f"{source.path}.zip") for source in exports.values()}
    recordings: dict[str, Source] = {}
    unknown = []
    for path in paths:
        ending = format_of(path)
        if path in exports:
            recordings[exports[path].path] = exports[path]
        elif ending == ".avro":
            if str(path.parent) not in recordings:
                recordings[str(path.parent)] = _source(str(path.parent))
        elif ending not in READERS or (ending == ".mat" and path.with_suffix(".hea").exists()):
            has_header = any(path.with_suffix(own).exists() for own in _HEADERS)
            unknown += [] if has_header else [str(path)]
        elif path not in unpacked and not _is_labels_or_features(path, ending):
            recordings[str(path)] = _source(str(path))
    return list(recordings.values()), unknown


def _e4_exports(paths: list[Path]) -> dict[Path, Source]:
    """Give the source that each file of an E4 belongs to."""
    parts = [path for path in paths if e4.part_of(path)]
    signals = [path for path in parts if e4.is_signal_file(path)]
    owners = {(path.parent, e4.owner_of(path)) for path in signals}
    groups: dict[tuple[Path, str], list[Path]] = {}
    for path in parts:
        # In a folder of the usual names, the tags can have any.
        is_usual = (path.parent, "") in owners and (
            e4.part_of(path) == "TAGS" or not e4.owner_of(path)
        )
        key = path.parent, "" if is_usual else e4.owner_of(path)
        if key in owners:
            groups.setdefault(key, []).append(path)
    exports: dict[Path, Source] = {}
    for (folder, owner), own in groups.items():
        names = tuple(path.name for path in own)
        source = RenamedE4(str(own[0]), owner, None, names) if owner else _source(str(folder))
        exports |= dict.fromkeys(own, source)
    return exports


def _titles(path: Path, ending: str) -> list[set[str]]:
    """Give the cells of a table's first rows, in lower case."""
    try:
        if ending in arrow.ENDINGS:
            return [{title.lower() for title in arrow.titles_of(path)}]
        if ending in workbook.ENDINGS:
            return _titles_of_sheets(workbook.starts_of(path).values())
        start = Text.peek(path) if ending in TABLES else ""
        return _first_rows(start) if start and not hitachi.is_table(start) else []
    except Exception:  # Its reader will say what is wrong with it.
        return []


def _titles_of_sheets(starts: Collection[str]) -> list[set[str]]:
    """Give those of a workbook's recordings, which can have their labels beside them."""
    sheets = [(_first_rows(start[:2048]), has_rows_of_numbers(start)) for start in starts]
    sampled = [rows for rows, is_table in sheets if is_table and not any(map(is_header, rows))]
    return [row for rows in sampled or [rows for rows, _ in sheets] for row in rows]


def _first_rows(start: str) -> list[set[str]]:
    rows = (row for row in start.lower().split("\n", 30)[:30] if not row[:1].isdigit())
    return [set(re.split(r'[ "]*[,;\t][ "]*', row.strip('" '))) for row in rows]


def _is_labels_or_features(path: Path, ending: str) -> bool:
    return any(
        is_header(row) or {"subject", "start_s", "quality"} <= row for row in _titles(path, ending)
    )


def _absolute(path: str) -> Path:
    return Path(os.path.abspath(path))  # noqa: PTH100


def _source(given: str) -> Source:
    path = Path(given)
    if path.is_dir():
        path = _absolute(given)
        return Source(given, embrace.participant_of(path) or path.name)
    if e4.is_signal_file(path):
        return Source(given, e4.owner_of(path) or _absolute(given).parent.name)
    is_bids = bids.is_recording(path) or re.fullmatch(r"sub-.*_nirs\.snirf", path.name)
    return Source(given, path.name.split("_")[0] if is_bids else stem_of(path))


def may_hold_subjects(source: Source) -> bool:
    """Tell a table that has a column of subjects."""
    path = Path(source.path)
    return any(SUBJECTS.fullmatch(title) for row in _titles(path, format_of(path)) for title in row)
