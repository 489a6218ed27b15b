"""Empatica E4 exports: one CSV for each signal, in a folder or a zip."""

import re
import zipfile
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime
from functools import partial
from pathlib import Path, PurePath, PurePosixPath
from typing import NamedTuple

import numpy as np

from ..._signal.recording import Recording, Signal, as_events
from ..._util.types import Floats
from ..options import ReadOptions
from ..text.cells import cells_of
from ..text.decoding import Text
from ..text.header import UNNAMED
from ..text.rows import TextRows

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
# People put the subject before or after the part's name.
_PART = re.compile(r"(?<![a-z])(EDA|TEMP|BVP|HR|ACC|IBI|tags)(?![a-z])", re.I)
_RATE = re.compile(r'[\s"]*(1|4|8|32|64)(?:[.,]0*)?"?(?:[,;\t ]+"?\1(?:[.,]0*)?"?){0,2}[,;\t ]*\n')
#: The parts that their rate gives away. At 4 Hz there are two.
_BY_RATE = {"1": "HR", "32": "ACC", "64": "BVP"}
_START = re.compile(r'[\s"]*(\d{9,10}(?:[.,]\d+)?|\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d(?:\.\d+)?)\b')

Files = dict[str, Callable[[], Text]]


class _Part(NamedTuple):
    start: float
    text: Text
    #: Where its second line starts.
    offset: int
    separator: str


def part_of(path: PurePath) -> str | None:
    """Tell which file of an export this is by its name, such as ``"EDA"`` or ``"TAGS"``."""
    found = _PART.findall(path.stem) if path.suffix.lower() == ".csv" else []
    return found[-1].upper() if found else None


def owner_of(path: PurePath) -> str:
    """Give what a file's name says besides its part, such as ``P01`` of ``P01_EDA.csv``."""
    # Only the last word is the part: a subject can be called HR01.
    *_, last = None, *_PART.finditer(path.stem)
    rest = path.stem[: last.start()] + path.stem[last.end() :] if last else path.stem
    return rest.strip("-_ .")


def is_signal(start: str) -> bool:
    """Tell an E4 signal from another table, by a start time and then a rate."""
    first, _, rest = start[:300].partition("\n")
    if not _START.match(first) or _START.match(rest):
        return False
    times = {own.strip('" ') for own in re.split(r"[;\t]|, ?(?=\d{4})", first.strip(",; \t"))}
    return bool(_RATE.match(rest)) or (
        len(times) == 1 and bool(re.match(r'[\s"]*\d{1,3}(?:[.,]0*)?\W*\n', rest))
    )


def is_signal_file(path: Path) -> bool:
    """Tell that of a file whose name has a signal's part."""
    if part_of(path) in (None, "IBI", "TAGS") or not path.is_file():
        return False
    return is_signal(Text.peek(path))


def read_zip(path: Path, options: ReadOptions) -> Recording:
    """Read an export as it was downloaded."""
    if not zipfile.is_zipfile(path):
        raise ValueError("it is no zip archive, or it is cut short")
    with zipfile.ZipFile(path) as archive:
        members = [
            own
            for own in archive.infolist()
            if not PurePosixPath(own.filename).name.startswith(".")
        ]
        files = _by_part(
            (
                PurePosixPath(own.filename),
                partial(
                    Text.packed, partial(archive.open, own), own.compress_size, options.encoding
                ),
            )
            for own in members
        )
        if not any(is_signal(text().start) for text in files.values()):
            raise ValueError("it is a zip archive, but no Empatica E4 export: unpack it")
        return _read(files, options)


def read_e4(paths: Sequence[Path], options: ReadOptions) -> Recording:
    """Read the files of one export, or one signal's file whatever its name."""
    files = _by_part((path, partial(Text.of, path, options.encoding)) for path in paths)
    if not files and len(paths) == 1:
        text = partial(Text.of, paths[0], options.encoding)
        rate = _RATE.match(text().start.partition("\n")[2])
        files = {_BY_RATE.get(rate[1] if rate else "", UNNAMED): text}
    return _read(files, options)


def _by_part(members: Iterable[tuple[PurePath, Callable[[], Text]]]) -> Files:
    # A file with a part's very name comes before one that only holds it, as a table of results can.
    named: dict[str, list[tuple[bool, Callable[[], Text]]]] = {}
    for path, text in members:
        if part := part_of(path):
            named.setdefault(part, []).append((path.stem.upper() == part, text))
    files = {}
    for part, own in named.items():
        texts = [text for is_exact, text in own if is_exact] or [text for _, text in own]
        if len(texts) > 1:
            raise ValueError(f"it holds more than one {part} file: unpack or remove the others")
        files[part] = texts[0]
    return files


def _read(files: Files, options: ReadOptions) -> Recording:
    offered = {name: unit for name, unit in _UNITS.items() if name.split("_")[0] in files}
    if not offered:
        raise ValueError("it holds no Empatica E4 signal, such as EDA.csv")
    wanted = (
        list(offered) if options.asks_for_intervals or UNNAMED in files else options.wanted(offered)
    )
    # The clock starts with the earliest signal, whichever ones are read.
    heads = (_START.match(files[part]().start) for part in {name.split("_")[0] for name in offered})
    origin = min((_time(found[1]) for found in heads if found), default=0.0)

    signals: dict[str, Signal] = {}
    notes: list[str] = []
    intervals, tags = np.empty((2, 0)), []
    parts = dict.fromkeys(name.split("_")[0] for name in wanted)
    for part in [*parts, *(part for part in ("IBI", "TAGS") if part in files)]:
        try:
            text = files[part]()
            if part == "TAGS":
                lines = dict.fromkeys(text.whole().splitlines())
                tags = [_start(line) - origin for line in lines if line.strip(" ,;\t")]
            elif part == "IBI" and text.start.strip():
                intervals = _intervals(_part(text), origin, options, notes)
            elif part != "IBI":
                signals |= {
                    own.name: own for own in _signals(part, _part(text), origin, options, notes)
                }
        except ValueError as error:
            if part in parts:
                raise ValueError(f"its {part} file: {error}") from None
            notes.append(f"its {part} file is left out: {error}")
    start_time = datetime.fromtimestamp(origin, UTC)
    return Recording(signals, as_events(tags, "tag"), intervals, tuple(notes), start_time)


def _part(text: Text) -> _Part:
    first = text.start.partition("\n")[0]
    separator = next((mark for mark in ";\t" if mark in first), ",")
    return _Part(_start(first), text, len(first) + 1, separator)


def _signals(
    name: str, part: _Part, origin: float, options: ReadOptions, notes: list[str]
) -> list[Signal]:
    names = ["ACC_x", "ACC_y", "ACC_z"] if name == "ACC" else [name]
    rate = part.text.start[part.offset :][:200].partition("\n")[0]
    # In a single column, a comma can only be the decimal mark.
    separator = part.separator if name == "ACC" or rate.strip().endswith(part.separator) else ";"
    try:
        fs = float(cells_of(rate, separator)[0].replace(",", "."))
    except ValueError:
        raise ValueError(f"line 2 must give the rate, but is {rate!r}") from None
    columns = _columns(
        TextRows(part.text, part.offset + len(rate) + 1, separator), len(names), options, notes
    )
    signals = []
    for own, values in zip(names, columns, strict=True):
        if name == "ACC":
            values /= 64
        is_doubled = _is_doubled(values)
        notes += [f"{own} holds its samples twice; one copy is kept"] * is_doubled
        kept = values[: len(values) // 2] if is_doubled else values
        signals.append(Signal(kept, fs=fs, name=own, unit=_UNITS[own], start=part.start - origin))
    return signals


def _intervals(part: _Part, origin: float, options: ReadOptions, notes: list[str]) -> Floats:
    # A doubled download repeats its first line too, or only its rows.
    first, _, rows = part.text.whole().partition("\n")
    text = Text([f"{first}\n" + re.sub(r"(?m)^(?:.*IBI.*|" + re.escape(first) + ")$", "", rows)])
    intervals = np.array(_columns(TextRows(text, part.offset, part.separator), 2, options, notes))
    half = intervals.shape[1] // 2
    if half and np.array_equal(intervals[1, :half], intervals[1, half:]) and np.ptp(intervals[1]):
        notes.append("IBI holds its intervals twice; one copy is kept")
        intervals = intervals[:, :half]
    intervals[0] += part.start - origin
    return intervals


def _columns(rows: TextRows, width: int, options: ReadOptions, notes: list[str]) -> list[Floats]:
    columns = rows.read([str(place + 1) for place in range(width)], range(width), options).numbers
    notes += rows.notes
    return columns


def _start(line: str) -> float:
    found = _START.match(line)
    if not found:
        raise ValueError(f"{line[:40]!r} is neither Unix time nor like 2013-02-24 11:47:55")
    return _time(found[1])


def _time(text: str) -> float:
    if "-" in text:
        return datetime.fromisoformat(text).replace(tzinfo=UTC).timestamp()
    # In "1644227574,1644227574" the comma separates two starts.
    return float(re.sub(r",(\d{1,8})$", r".\1", text).split(",")[0])


def _is_doubled(values: Floats) -> bool:
    """Tell a download that holds the recording twice from a signal that is merely regular."""
    half = len(values) // 2
    first = values[:half]
    return (
        np.array_equal(first, values[half:])
        and len(np.unique(first)) > 16
        and not any(np.array_equal(first, np.roll(first, -k)) for k in _periods(first))
    )


def _periods(values: Floats) -> list[int]:
    """Give the shifts after which the signal might repeat."""
    starts = np.flatnonzero(values == values[0])[1:]
    return [int(start) for start in starts if len(values) % start == 0]
