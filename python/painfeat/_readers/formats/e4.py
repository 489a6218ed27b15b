"""Empatica E4 exports: one CSV for each signal, in a folder or a zip.

Each such file is a part. This finds the parts, and the core reads them.
"""

import re
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path, PurePath, PurePosixPath

from ..._core import e4_part_by_rate, read_e4_parts, text_format
from ..._signal.recording import Recording
from ..options import ReadOptions
from ..text.decoding import Text
from .table import as_recording

#: The parts that hold no signal.
_EXTRAS = ("IBI", "TAGS")
# People put the subject before or after the part's name.
_PART = re.compile(r"(?<![a-z])(EDA|TEMP|BVP|HR|ACC|IBI|tags)(?![a-z])", re.I)

#: Opens a part's text from its start, be that in a folder or in a zip.
Opener = Callable[[], Text]


def part_of(path: PurePath) -> str | None:
    """Tell which file of an export this is by its name, such as ``"EDA"`` or ``"TAGS"``."""
    parts = _PART.findall(path.stem) if path.suffix.lower() == ".csv" else []
    return parts[-1].upper() if parts else None


def owner_of(path: PurePath) -> str:
    """Give what a file's name says besides its part, such as ``P01`` of ``P01_EDA.csv``."""
    # Only the last word is the part: a subject can be called HR01.
    rest = path.stem
    if parts := list(_PART.finditer(rest)):
        rest = rest[: parts[-1].start()] + rest[parts[-1].end() :]
    return rest.strip("-_ .")


def is_signal_file(path: Path) -> bool:
    """Tell a file that is named like an E4 signal, and also starts like one."""
    if part_of(path) in (None, *_EXTRAS) or not path.is_file():
        return False
    return text_format(Text.peek(path)) == "e4"


def read_zip(path: Path, options: ReadOptions) -> Recording:
    """Read an export as it was downloaded."""
    if not zipfile.is_zipfile(path):
        raise ValueError("it is no zip archive, or it is cut short")
    with zipfile.ZipFile(path) as archive:
        members = []
        for member in archive.infolist():
            name = PurePosixPath(member.filename)
            if not name.name.startswith("."):
                unpack = partial(archive.open, member)
                opener = partial(Text.packed, unpack, member.compress_size, options.encoding)
                members.append((name, opener))
        files = _by_part(members)
        if not any(text_format(opener().start) == "e4" for opener in files.values()):
            raise ValueError("it is a zip archive, but no Empatica E4 export: unpack it")
        return as_recording(read_e4_parts(files, options))


def read_e4(paths: Sequence[Path], options: ReadOptions) -> Recording:
    """Read the files of one export, or one signal's file whatever its name."""
    files = _by_part((path, partial(Text.of, path, options.encoding)) for path in paths)
    if not files and len(paths) == 1:
        opener = partial(Text.of, paths[0], options.encoding)
        files = {e4_part_by_rate(opener().start): opener}
    return as_recording(read_e4_parts(files, options))


def _by_part(members: Iterable[tuple[PurePath, Opener]]) -> dict[str, Opener]:
    # A file with a part's very name comes before one that only holds it, as a table of results can.
    holding_name, with_very_name = defaultdict(list), defaultdict(list)
    for path, opener in members:
        if part := part_of(path):
            holding_name[part].append(opener)
            if path.stem.upper() == part:
                with_very_name[part].append(opener)
    files = {}
    for part, openers in (holding_name | with_very_name).items():
        if len(openers) > 1:
            raise ValueError(f"it holds more than one {part} file: unpack or remove the others")
        files[part] = openers[0]
    return files
