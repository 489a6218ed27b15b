"""Turns users' files and folders into sources."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import cache, lru_cache
from itertools import compress
from pathlib import Path

from .._core import has_rows_of_numbers, kind_of, listed, text_format, titles_subjects
from .._util.types import AnyPath
from .formats import arrow, bids, e4, embrace
from .labels import is_header, says_whose
from .options import ReadOptions
from .pain_sets import data_set_sources
from .read import READERS, TABLES, format_of, stem_of
from .source import RenamedE4, Source
from .text import workbook
from .text.decoding import first_bytes, first_lines

_NOT_RECORDINGS = re.compile(
    r"(licen[cs]e|readme|changes)\b.*|(info|sha256sums|participants)\.\w+|.*\.(json|md|pdf|png|jpe?g|html)"
    r"|desktop\.ini|thumbs\.db",
    re.I,
)
_BIDS_FNIRS = re.compile(r"sub-.*_nirs\.snirf")
#: The endings of headers, whose samples lie in another file of the same name.
_HEADERS = (".hea", ".vhdr")
#: One line, and then only rows of numbers in the 30 lines that could hold titles.
_TITLES_ABOVE_SAMPLES = re.compile(rb"(.*+\n)(?:-?[0-9].*+\n|\Z){29}")


def find_sources(
    inputs: Sequence[str], subject_from_folder: bool
) -> tuple[list[Source], list[str]]:
    """Give a source for each recording, by input and then by name, and notes on the search."""
    sources: dict[tuple[str, object], Source] = {}
    notes: list[str] = []
    for name in inputs:
        is_folder = Path(name).is_dir()
        files = list(files_below(name)) if is_folder else [name]
        in_input = data_set_sources(files, complete=is_folder)
        if not in_input:
            in_input, unknown = _recordings(files, notes) if is_folder else ([_source(name)], [])
            if subject_from_folder:
                in_input = [
                    replace(source, subject=absolute(source.path).parent.name)
                    for source in in_input
                ]
            if unknown:
                count = len(unknown)
                notes.append(
                    f"{count} file(s) of unknown format are passed over: {listed(unknown)}"
                )
        # An empty folder becomes a source too, so that it is reported as a bad file is.
        for source in in_input or [_source(name)]:
            sources.setdefault(_identity(source), source)
    named = {passed_over_as_labels(Path(name)) for name in inputs} if notes else set()
    return list(sources.values()), [note for note in notes if note not in named]


def _identity(source: Source) -> tuple[str, object]:
    """Give what two sources share if they are the same recording."""
    path = os.path.abspath(source.path)  # noqa: PTH100
    # A run of BIDS is read whole, whichever of its files is named.
    if "physio.tsv" in path and (run := bids.run_of(Path(path))):
        return os.path.normcase(Path(path).parent), run
    return os.path.normcase(path), getattr(source, "rows", None)


def refuse_copies(sources: list[Source], inputs: Collection[str]) -> None:
    """Keep a folder that has its recordings in two formats from giving every window twice."""
    # Only files whose names agree up to the first dot can be such, and most folders have none.
    beginnings = [os.path.basename(source.path).partition(".")[0] for source in sources]  # noqa: PTH119
    counts = Counter(beginnings)
    first_paths: dict[Path, str] = {}
    for source in compress(sources, (counts[beginning] > 1 for beginning in beginnings)):
        path = Path(source.path)
        first = first_paths.setdefault(path.parent / stem_of(path), source.path)
        is_named = source.path in inputs or source.data_set
        if first != source.path and not is_named and path.is_file() and Path(first).is_file():
            ending = Path(first).name.removeprefix(stem_of(path))
            raise ValueError(
                f"{first} and {source.path} look like one recording in two formats, whose windows "
                f"would count twice: name the files in place of their folder, as in "
                f"{path.parent / ('*' + ending)}"
            )


def files_below(folder: str) -> Iterator[str]:
    """Give the files in a folder and below it, without the hidden ones."""
    seen = set()
    for parent, folders, names in os.walk(folder, onerror=_raise, followlinks=True):
        real = os.path.realpath(parent)
        if real in seen:  # A link has led back to it.
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
        if "dataset_description.json" in names or any(name.startswith("sub-") for name in folders):
            folders[:] = [name for name in folders if name not in bids.OTHER_FOLDERS]
        if embrace.RAW_FOLDER in folders and embrace.SUMMARIES_FOLDER in folders:
            folders[:] = [embrace.RAW_FOLDER]
        shown = sorted(name for name in names if not name.startswith((".", "~$")))
        yield from (os.path.join(parent, name) for name in shown)  # noqa: PTH118


def _raise(error: OSError) -> None:
    raise error


def _recordings(files: list[str], notes: list[str]) -> tuple[list[Source], list[str]]:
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
    parts_of_folder = cache(lambda folder: absolute(folder).parts)
    for path in paths:
        ending = format_of(path)
        if exports and path in exports:
            recordings[exports[path].path] = exports[path]
        elif ending == ".avro":
            if str(path.parent) not in recordings:
                recordings[str(path.parent)] = _source(str(path.parent))
        elif ending not in READERS or (ending == ".mat" and path.with_suffix(".hea").exists()):
            if not any(path.with_suffix(header).exists() for header in _HEADERS):
                unknown.append(str(path))
        elif ending != ".zip" or path not in unpacked:
            headers = list(filter(_is_labels_or_features, _titles(path, ending)))
            if not headers:
                name = str(path)
                folder = parts_of_folder(name.removesuffix(path.name))
                recordings[name] = _file_source(name, path, folder)
            elif not any(map(_is_surely_no_recording, headers)):
                notes.append(passed_over_as_labels(path))
    return list(recordings.values()), unknown


def _e4_exports(paths: list[Path]) -> dict[Path, Source]:
    """Give the source that each file of an E4 belongs to."""
    parts = [path for path in paths if e4.part_of(path)]
    owners = {(path.parent, e4.owner_of(path)) for path in parts if e4.is_signal_file(path)}
    groups: defaultdict[tuple[Path, str], list[Path]] = defaultdict(list)
    for path in parts:
        owner = e4.owner_of(path)
        # In a folder whose files have the usual names, the tags can have any name.
        if (path.parent, "") in owners and e4.part_of(path) == "TAGS":
            owner = ""
        if (path.parent, owner) in owners:
            groups[path.parent, owner].append(path)
    exports: dict[Path, Source] = {}
    for (folder, owner), files in groups.items():
        names = tuple(path.name for path in files)
        renamed = RenamedE4(str(files[0]), owner, names=names, parts=absolute(folder / owner).parts)
        source = renamed if owner else _source(str(folder))
        exports |= dict.fromkeys(files, source)
    return exports


def _titles(path: Path, ending: str) -> list[frozenset[str]]:
    """Give the cells of a table's first rows, in lower case."""
    try:
        if ending in arrow.ENDINGS:
            return [frozenset(map(str.lower, arrow.titles_of(path)))]
        if ending in workbook.ENDINGS:
            return _titles_of_sheets(workbook.starts_of(path).values())
        if ending not in TABLES:
            return []
        start = first_bytes(path)
        # Without their samples, a folder's tables start alike, and are only looked at once.
        titled = _TITLES_ABOVE_SAMPLES.match(start)
        return _titles_of_text(titled[1] if titled else start)
    except Exception:  # Its reader will say what is wrong with it.
        return []


@lru_cache(maxsize=8)
def _titles_of_text(data: bytes) -> list[frozenset[str]]:
    start = first_lines(data)
    return [] if text_format(start) == "hitachi" else _first_rows(start)


def _titles_of_sheets(starts: Collection[str]) -> list[frozenset[str]]:
    """Give the first rows of the sheets of samples, or of all sheets if there is none such."""
    of_all, of_samples = [], []
    for start in starts:
        rows = _first_rows(start[:2048])
        of_all += rows
        # A workbook can have its labels beside its recording.
        if has_rows_of_numbers(start) and not any(map(is_header, rows)):
            of_samples.append(rows)
    return [row for rows in of_samples for row in rows] if of_samples else of_all


def _first_rows(start: str) -> list[frozenset[str]]:
    rows = (row for row in start.lower().split("\n", 30)[:30] if not row[:1].isdigit())
    return [frozenset(re.split(r'[ "]*[,;\t][ "]*', row.strip('" '))) for row in rows]


@lru_cache(maxsize=8)
def _is_labels_or_features(titles: frozenset[str]) -> bool:
    is_of_corrections = {"file", "start_s", "action"} <= titles
    return is_header(titles) or is_of_corrections or {"subject", "start_s", "quality"} <= titles


def _is_surely_no_recording(titles: frozenset[str]) -> bool:
    has_samples = any(kind_of(title, "") or title.startswith("time") for title in titles)
    return says_whose(titles) and ("start_s" in titles or not has_samples)


def passed_over_as_labels(path: Path) -> str:
    """Give the note on a table with starts and ends, which a recording can have too."""
    return (
        f"{path.resolve()}: passed over, as it has the columns of labels. If it "
        "is a recording, name it beside its folder"
    )


def absolute(path: AnyPath) -> Path:
    """Give a path from the root without ``..``. Unlike `Path.resolve`, keep the names of links."""
    return Path(os.path.abspath(path))  # noqa: PTH100


def _source(name: str) -> Source:
    """Give a file or folder with the subject that its name suggests."""
    path = absolute(name)
    if not path.is_dir():
        return _file_source(name, path, path.parts[:-1])
    if (stated := embrace.participant_of(path)) not in ("", path.name):
        return Source(name, stated)
    return Source(name, path.parts[-1], parts=path.parts)


def _file_source(name: str, path: Path, folder: tuple[str, ...]) -> Source:
    """Do the same for a file, whose `folder` has these parts from the root on."""
    if e4.is_signal_file(path):
        parts = (*folder, owner) if (owner := e4.owner_of(path)) else folder
    elif bids.is_recording(path) or _BIDS_FNIRS.fullmatch(path.name):
        return Source(name, path.name.split("_")[0])
    else:
        parts = (*folder, stem_of(path.name))
    return Source(name, parts[-1], parts=parts)


def may_hold_subjects(source: Source, options: ReadOptions) -> bool:
    """Tell a table that has a column of subjects."""
    path = Path(source.path)
    titles = (title for row in _titles(path, format_of(path)) for title in row)
    return any(titles_subjects(options.role_of(title) or title) for title in titles)
