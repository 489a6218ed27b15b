"""Empatica E4 exports: one CSV for each signal, in a folder or a zip."""

import re
import zipfile
from collections.abc import Callable, Iterable
from dataclasses import replace
from datetime import UTC, datetime
from io import TextIOWrapper
from pathlib import Path, PurePath, PurePosixPath
from typing import IO, NamedTuple

import numpy as np

from ..._signal.names import resolve_all
from ..._signal.recording import Recording, Signal, as_events
from ..._util.types import Floats
from ..options import ReadOptions
from .text import Table, cells_of, whole_text

_UNITS = {
    "EDA": "µS",
    "TEMP": "°C",
    "BVP": "",
    "HR": "bpm",
    "ACC_x": "g",
    "ACC_y": "g",
    "ACC_z": "g",
}
_PART = re.compile(r"(?:(EDA|TEMP|BVP|HR|ACC|IBI)|(tags).*)\.csv", re.I)
_START = re.compile(r'[\s"]*(\d{9,10}(?:[.,]\d+)?|\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d(?:\.\d+)?)\b')

Files = dict[str, Callable[[], IO[bytes]]]


class _Part(NamedTuple):
    start: float
    #: The text below the line that gives the start.
    rest: str
    separator: str


def part_of(path: PurePath) -> str | None:
    """Tell which file of an export this is by its name, such as ``"EDA"`` or ``"TAGS"``."""
    found = _PART.fullmatch(path.name)
    return found and (found[1] or found[2]).upper()


def is_signal_file(path: Path) -> bool:
    """Tell an E4 signal from another table of the same name."""
    if part_of(path) in (None, "IBI", "TAGS"):
        return False
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        start, rate = file.readline(200), file.readline(200)
    return bool(_START.match(start)) and not _START.match(rate)


def read_e4(path: Path, options: ReadOptions) -> Recording:
    """Read a folder, a zip, or one signal's file."""
    if path.suffix.lower() == ".zip" and not path.is_dir():
        with zipfile.ZipFile(path) as archive:
            members = [zipfile.Path(archive, name) for name in archive.namelist()]
            return _read(_by_part(members), options)
    return _read(_by_part(path.iterdir() if path.is_dir() else [path]), options)


def _by_part(paths: Iterable[Path | zipfile.Path]) -> Files:
    files: Files = {}
    for path in paths:
        if part := part_of(PurePosixPath(path.name)):
            if part in files:
                raise ValueError(f"it holds more than one {part} file: unpack or remove the others")
            files[part] = lambda path=path: path.open("rb")  # type: ignore[misc]
    return files


def _read(files: Files, options: ReadOptions) -> Recording:
    def text_of(part: str, size: int = -1) -> str:
        with TextIOWrapper(files[part](), options.encoding) as file:
            return whole_text(file) if size < 0 else file.readline(size)

    offered = {name: unit for name, unit in _UNITS.items() if name.split("_")[0] in files}
    if not offered:
        raise ValueError("it holds no Empatica E4 file, such as EDA.csv")
    wanted = resolve_all(options.signals or offered, offered)
    # The clock starts with the earliest signal, whichever ones are read.
    heads = (_START.match(text_of(name.split("_")[0], 200)) for name in offered)
    origin = min((_time(found[1]) for found in heads if found), default=0.0)

    signals: dict[str, Signal] = {}
    notes, intervals, tags = [], np.empty((2, 0)), []
    parts = dict.fromkeys(name.split("_")[0] for name in wanted)
    for part in [*parts, *(part for part in ("IBI", "TAGS") if part in files)]:
        try:
            text = text_of(part)
            if part == "TAGS":
                tags = [_start(line) - origin for line in text.splitlines() if line.strip(" ,;\t")]
            elif part == "IBI" and not text.isspace():
                ibi = _part(text)
                intervals = np.array(_columns(ibi.rest, 2, ibi.separator, 2, options))
                intervals[0] += ibi.start - origin
            elif part != "IBI":
                for signal in _signals(part, _part(text), origin, options):
                    if _is_doubled(signal.values):
                        signal = replace(signal, values=signal.values[: len(signal.values) // 2])
                        notes.append(f"{signal.name} holds its samples twice; one copy is kept")
                    signals[signal.name] = signal
        except ValueError as error:
            if part in parts:
                raise ValueError(f"its {part} file: {error}") from None
            notes.append(f"its {part} file is left out: {error}")
    return Recording(signals, as_events(tags, "tag"), intervals, tuple(notes))


def _part(text: str) -> _Part:
    first, _, rest = text.partition("\n")
    separator = next((mark for mark in ";\t" if mark in first), ",")
    return _Part(_start(first), rest, separator)


def _signals(name: str, part: _Part, origin: float, options: ReadOptions) -> list[Signal]:
    names = ["ACC_x", "ACC_y", "ACC_z"] if name == "ACC" else [name]
    rate, _, rows = part.rest.partition("\n")
    # In a single column, a comma can only be the decimal mark.
    separator = part.separator if name == "ACC" or rate.strip().endswith(part.separator) else ";"
    try:
        fs = float(cells_of(rate, separator)[0].replace(",", "."))
    except ValueError:
        raise ValueError(f"line 2 must give the rate, but is {rate!r}") from None
    scale = 1 / 64 if name == "ACC" else 1
    columns = _columns(rows, 3, separator, len(names), options)
    return [
        Signal(values * scale, fs=fs, name=name, unit=_UNITS[name], start=part.start - origin)
        for name, values in zip(names, columns, strict=True)
    ]


def _columns(
    rows: str, line: int, separator: str, width: int, options: ReadOptions
) -> list[Floats]:
    table = Table([], rows, line, separator, [False] * width)
    return table.read([str(place + 1) for place in range(width)], range(width), options).numbers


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
