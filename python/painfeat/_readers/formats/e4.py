"""Empatica E4 exports: one CSV for each signal, in a folder or a zip.

Each such file is a part. Its first line is its start time, and a signal's second line its rate.
"""

import re
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime
from functools import partial
from pathlib import Path, PurePath, PurePosixPath

import numpy as np

from ..._core import UNNAMED, cells_of, read_columns
from ..._signal.recording import Recording, Signal, as_events
from ..._util.types import Floats
from ..options import ReadOptions
from ..text.decoding import Text
from .timestamps import unix_time_of_date

_UNITS = {
    "EDA": "µS",
    "TEMP": "°C",
    "BVP": "",
    "HR": "bpm",
    "ACC_x": "g",
    "ACC_y": "g",
    "ACC_z": "g",
    UNNAMED: "",
}
#: The parts that hold no signal. A fault in one of them gives only a note.
_EXTRAS = ("IBI", "TAGS")
# People put the subject before or after the part's name.
_PART = re.compile(r"(?<![a-z])(EDA|TEMP|BVP|HR|ACC|IBI|tags)(?![a-z])", re.I)
_RATE = re.compile(r'[\s"]*(1|4|8|32|64)(?:[.,]0*)?"?(?:[,;\t ]+"?\1(?:[.,]0*)?"?){0,2}[,;\t ]*\n')
#: The parts that their rate gives away. At 4 Hz there are two.
_BY_RATE = {"1": "HR", "32": "ACC", "64": "BVP"}
_START = re.compile(r'[\s"]*(\d{9,10}(?:[.,]\d+)?|\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d(?:\.\d+)?)\b')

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


def is_signal(start: str) -> bool:
    """Tell an E4 signal from another table, by a start time and then a rate."""
    first, _, rest = start[:300].partition("\n")
    if not _START.match(first) or _START.match(rest):
        return False
    if _RATE.match(rest):
        return True
    # A rate that no E4 has counts only if the first line holds nothing but one start time.
    cells = re.split(r"[;\t]|, ?(?=\d{4})", first.strip(",; \t"))
    has_one_time = len({cell.strip('" ') for cell in cells}) == 1
    return has_one_time and bool(re.match(r'[\s"]*\d{1,3}(?:[.,]0*)?\W*\n', rest))


def is_signal_file(path: Path) -> bool:
    """Tell a file that is named like an E4 signal, and also starts like one."""
    if part_of(path) in (None, *_EXTRAS) or not path.is_file():
        return False
    return is_signal(Text.peek(path))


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
        if not any(is_signal(opener().start) for opener in files.values()):
            raise ValueError("it is a zip archive, but no Empatica E4 export: unpack it")
        return _read(files, options)


def read_e4(paths: Sequence[Path], options: ReadOptions) -> Recording:
    """Read the files of one export, or one signal's file whatever its name."""
    files = _by_part((path, partial(Text.of, path, options.encoding)) for path in paths)
    if not files and len(paths) == 1:
        opener = partial(Text.of, paths[0], options.encoding)
        rate = _RATE.match(opener().start.partition("\n")[2])
        files = {_BY_RATE.get(rate[1], UNNAMED) if rate else UNNAMED: opener}
    return _read(files, options)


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


def _read(files: dict[str, Opener], options: ReadOptions) -> Recording:
    offered = {name: unit for name, unit in _UNITS.items() if name.split("_")[0] in files}
    if not offered:
        raise ValueError("it holds no Empatica E4 signal, such as EDA.csv")
    reads_all = options.asks_for_intervals or UNNAMED in files
    wanted = list(offered) if reads_all else options.wanted(offered)
    # The clock starts with the earliest signal, whichever ones are read.
    heads = [files[part]().start for part in files if part not in _EXTRAS]
    origin = min((_start(head) for head in heads if _START.match(head)), default=0.0)

    signals: dict[str, Signal] = {}
    notes: list[str] = []
    for part in dict.fromkeys(name.split("_")[0] for name in wanted):
        try:
            signals |= _signals(part, files[part](), origin, options, notes)
        except ValueError as error:
            raise ValueError(f"its {part} file: {error}") from None
    intervals, tags = np.empty((2, 0)), []
    for part in [part for part in _EXTRAS if part in files]:
        try:
            text = files[part]()
            if part == "TAGS":
                lines = dict.fromkeys(text.whole().splitlines())
                tags = [_start(line) - origin for line in lines if line.strip(" ,;\t")]
            elif text.start.strip():
                intervals = _intervals(text, origin, options, notes)
        except ValueError as error:
            notes.append(f"its {part} file is left out: {error}")
    start_time = datetime.fromtimestamp(origin, UTC)
    return Recording(signals, as_events(tags, "tag"), intervals, tuple(notes), start_time)


def _separator(first_line: str) -> str:
    return next((mark for mark in ";\t" if mark in first_line), ",")


def _signals(
    part: str, text: Text, origin: float, options: ReadOptions, notes: list[str]
) -> dict[str, Signal]:
    first, _, rest = text.start.partition("\n")
    start = _start(first) - origin
    rate = rest[:200].partition("\n")[0]
    separator = _separator(first)
    if part != "ACC" and not rate.strip().endswith(separator):
        separator = ";"  # In a single column, a comma can only be the decimal mark.
    try:
        fs = float(cells_of(rate, separator)[0].replace(",", "."))
    except ValueError:
        raise ValueError(f"line 2 must give the rate, but is {rate!r}") from None
    names = ["ACC_x", "ACC_y", "ACC_z"] if part == "ACC" else [part]
    rows = read_columns(
        text, 2, separator, ["1", "2", "3"][: len(names)], range(len(names)), options
    )
    notes += rows.notes
    signals = {}
    for name, values in zip(names, rows.numbers, strict=True):
        if part == "ACC":
            values /= 64  # The E4 counts in 64ths of g.
        if _is_doubled(values):
            notes.append(f"{name} holds its samples twice; one copy is kept")
            values = values[: len(values) // 2]
        signals[name] = Signal(values, fs=fs, name=name, unit=_UNITS[name], start=start)
    return signals


def _intervals(text: Text, origin: float, options: ReadOptions, notes: list[str]) -> Floats:
    first, _, rest = text.whole().partition("\n")
    start = _start(first) - origin
    # A doubled download repeats its first line too, or only its rows.
    rest = re.sub(rf"(?m)^(?:.*IBI.*|{re.escape(first)})$", "", rest)
    text = Text([f"{first}\n{rest}"])
    rows = read_columns(text, 1, _separator(first), ["1", "2"], [0, 1], options)
    notes += rows.notes
    ends, lengths = rows.numbers
    half = len(lengths) // 2
    if half and np.array_equal(lengths[:half], lengths[half:]) and np.ptp(lengths):
        notes.append("IBI holds its intervals twice; one copy is kept")
        ends, lengths = ends[:half], lengths[:half]
    return np.array([ends + start, lengths])


def _start(line: str) -> float:
    """Give the Unix time that a line starts with."""
    match = _START.match(line)
    if not match:
        raise ValueError(f"{line[:40]!r} is neither Unix time nor like 2013-02-24 11:47:55")
    if "-" in match[1]:
        return unix_time_of_date(match[1])
    # In "1644227574,1644227574" the comma separates two starts.
    return float(re.sub(r",(\d{1,8})$", r".\1", match[1]).split(",")[0])


def _is_doubled(values: Floats) -> bool:
    """Tell a download that holds the recording twice from a signal that is merely regular."""
    half = len(values) // 2
    first = values[:half]
    if not np.array_equal(first, values[half:]) or len(np.unique(first)) <= 16:
        return False
    returns = np.flatnonzero(first == first[0])[1:]
    periods = returns[half % returns == 0]
    return not any(np.array_equal(first, np.roll(first, -period)) for period in periods)
