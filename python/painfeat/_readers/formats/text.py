"""Finds the header, the separator and the cells of a table of samples, as people save it."""

import bz2
import csv
import gzip
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ... import _core
from ..._util.spelling import spelled
from ..._util.types import Floats
from ..options import ReadOptions

OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open}

_NUMBER = re.compile(r"[-+−]?(?:(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?|nan|inf(?:inity)?)", re.I)
MISSING = {"", "na", "n/a", "#n/a", "null", "none"}
_ONE_NUMBER_WITH_COMMA = re.compile(r"[-+]?\d+(?:,\d+(?:e[-+]?\d+)?)?|nan", re.I)
_SEPARATOR_LINE = re.compile(r'"?sep=([\t -~])"?\n', re.I)
_LINE = re.compile(r".*\n")
_WITH_DIGIT = re.compile(r"^[^\d\n]*\d.*\n", re.M)
_MOST_HEADER_LINES = 100_000


def read_text(path: Path, encoding: str) -> str:
    """Give a file's text, with every line ended by a line feed."""
    with OPENERS.get(path.suffix.lower(), open)(path, "rt", encoding=encoding) as file:
        return whole_text(file)


def whole_text(file: IO[str]) -> str:
    """Read a text file to its end."""
    try:
        text = file.read()
    except UnicodeError as error:
        raise ValueError(
            f"it is not text in the expected encoding ({error}): save it as UTF-8, or give "
            f"{spelled('encoding')}, such as cp1252 or utf-16"
        ) from None
    return text if text.endswith("\n") else text + "\n"


def cells_of(line: str, separator: str) -> list[str]:
    """Split one line, and strip its cells."""
    if '"' not in line:
        return [cell.strip() for cell in line.split(separator)]
    reader = csv.reader([line], delimiter=separator, skipinitialspace=True)
    return [cell.strip() for cell in next(reader)]


def is_number(cell: str) -> bool:
    """Tell whether a cell is a number, with either decimal mark."""
    return bool(_NUMBER.fullmatch(cell))


def _is_text(cell: str) -> bool:
    return cell.lower() not in MISSING and not is_number(cell)


class Cells(NamedTuple):
    """Some columns of a table."""

    numbers: list[Floats]
    texts: list[list[str]]
    #: Each row's line in the file.
    lines: NDArray[np.uint64]


@dataclass(frozen=True)
class Table:
    """The rows of samples, and what stands above them."""

    #: The rows above the samples that are not blank.
    head: list[list[str]]
    body: str
    first_line: int
    separator: str
    #: For each column that the sampled rows reach, whether it mostly holds text.
    textual: list[bool]

    def read(
        self,
        names: Sequence[str],
        numeric: Sequence[int],
        options: ReadOptions,
        *,
        textual: Sequence[int] = (),
        timed: bool = False,
    ) -> Cells:
        """Read the columns at these places. `timed` tells that rows carry their own time."""
        body = self.body
        if len(names) == 1:
            # pandas writes a missing value as "", and a spreadsheet as a blank line.
            body = re.sub(r'(?m)^""$', "nan", re.sub(r"(?m)^ *\n", self.separator + "\n", body))
        columns, texts, lines, empty = _core.split_table(
            body, self.first_line, ord(self.separator), len(names), numeric, textual
        )
        for place, column in zip(numeric, columns, strict=True):
            if column.first_text:
                line, cell = column.first_text
                raise ValueError(f"line {line}, column {names[place]!r}: {cell!r} is not a number")
        self._check_decimal_mark(columns, options.decimal)
        numbers = [column.values for column in columns]
        if not empty:
            return Cells(numbers, texts, lines)

        keep = np.ones(len(lines), bool)
        keep[empty] = False
        inner = np.flatnonzero(~keep[: np.flatnonzero(keep).max(initial=0)])
        if inner.size and not timed:
            if options.empty_rows is None:
                raise ValueError(
                    f"line {lines[inner[0]]} is an empty row, and with no time column it could "
                    f"be a missing sample: set {spelled('empty_rows')} to skip or gap"
                )
            keep[inner] = options.empty_rows == "gap"
        texts = [np.array(column, object)[keep].tolist() for column in texts]
        return Cells([column[keep] for column in numbers], texts, lines[keep])

    def _check_decimal_mark(self, columns: list[_core.Numbers], decimal: str | None) -> None:
        point = next((c.first_point for c in columns if c.first_point), None)
        comma = next((c.first_comma for c in columns if c.first_comma), None)
        if point and comma:
            raise ValueError(
                f"line {point[0]} has {point[1]!r} and line {comma[0]} has {comma[1]!r}: save "
                "it with one decimal mark and no thousands separators"
            )
        if other := {".": comma, ",": point, None: None}[decimal]:
            raise ValueError(
                f"line {other[0]} has {other[1]!r}, but the decimal mark is {decimal!r}: save it "
                "without thousands separators"
            )
        # Semicolons separate cells precisely where commas are the decimal mark.
        is_sure = decimal or self.separator == ";" or any(c.comma_is_decimal for c in columns)
        if comma and not is_sure:
            raise ValueError(
                f"line {comma[0]} has {comma[1]!r}, whose comma could mark decimals or thousands: "
                f"if decimals, set {spelled('decimal')} to a comma"
            )


def find_table(text: str, options: ReadOptions) -> Table:
    """Find where the samples start, and what separates them."""
    if text.isspace():
        raise ValueError("it is empty")
    # The middle of a file shows what its rows are like, whatever stands above them.
    middle = text.rfind("\n", 0, len(text) // 2) + 1
    sample = _rows_with_digits(text, middle) or _rows_with_digits(text, 0)
    if not sample:
        raise ValueError("it has no rows of numbers")
    stated = _SEPARATOR_LINE.match(text)
    separator = stated[1] if stated and stated[1] in sample[-1] else _separator(sample)
    if separator == " ":
        text = re.sub(r"(?m)^[# ]+|(?<=\w) +(?=[(\[])", "", text)  # A unit stays with its title.
        text = re.sub(" +", "\t", text)
        sample = ["\t".join(line.split()) for line in sample]
        separator = "\t"
    table = _below_head(text, separator, sample)

    if separator == "," and not stated and all(map(_ONE_NUMBER_WITH_COMMA.fullmatch, sample)):
        named = len(table.head[-1]) if table.head else {",": 1, ".": 2, None: 0}[options.decimal]
        if named == 0:
            raise ValueError(
                f"{sample[-1]!r} could be two columns or one with a decimal comma: add a header, "
                f"or set {spelled('decimal')}"
            )
        if named == 1:
            return _below_head(text, ";", sample)
    return table


def _rows_with_digits(text: str, start: int) -> list[str]:
    rows: list[str] = []
    while len(rows) < 5 and (found := _WITH_DIGIT.search(text, start)):
        rows.append(found[0].strip(" \n"))
        start = found.end()
    return rows


def _separator(sample: list[str]) -> str:
    def separates(mark: str) -> bool:
        return 2 * sum(len(cells_of(line, mark)) > 1 for line in sample) > len(sample)

    # Commas can also be decimal marks and spaces padding, so the order matters.
    for mark in "\t;|":
        if separates(mark):
            return mark
    if separates(" ") and all(
        is_number(cell.strip('"')) for line in sample for cell in line.split()
    ):
        return " "
    return "," if separates(",") else "\t"


def _below_head(text: str, separator: str, sample: list[str]) -> Table:
    rows = [cells_of(line, separator) for line in sample]
    width = max(place + 1 for row in rows for place, cell in enumerate(row) if cell or not place)
    textual = [
        2 * sum(place < len(row) and _is_text(row[place]) for row in rows) > len(rows)
        for place in range(width)
    ]
    head: list[list[str]] = []
    first_gap_row = None
    for number, found in _first_lines(text):
        line = found[0]
        is_comment = line.startswith("# ")
        cells = cells_of(line.lstrip("# ") if is_comment else line, separator)
        own = [cell for cell, is_text in zip(cells, textual, strict=False) if not is_text]
        numbers, words = sum(map(is_number, own)), sum(map(_is_text, own))
        is_full = len(cells) >= width
        follows_names = bool(head) and len(head[-1]) >= width and not any(map(is_number, head[-1]))
        # pandas numbers the columns that have no names.
        if numbers > words and not is_comment and (head or width == 1 or not _counts_up(cells)):
            number, found = first_gap_row or (number, found)
            return Table(head, text[found.start() :], number, separator, textual)
        # A row of gaps, or one with a stray word, holds samples unless a header follows it.
        if follows_names and is_full and numbers == words and line.strip():
            first_gap_row = first_gap_row or (number, found)
        elif any(cells) and not _SEPARATOR_LINE.match(line):
            head.append(cells)
            first_gap_row = None
    raise ValueError(f"it has no row of numbers in its first {_MOST_HEADER_LINES:,} lines")


def _first_lines(text: str) -> Iterator[tuple[int, re.Match[str]]]:
    return zip(range(1, _MOST_HEADER_LINES + 1), _LINE.finditer(text), strict=False)


def _counts_up(cells: list[str]) -> bool:
    named = cells[1:] if cells[0] == "" else cells
    return named == [str(place) for place in range(len(named))] and bool(named)
