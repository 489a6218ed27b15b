"""Reads the rows of a table of samples, a chunk at a time."""

from bisect import bisect_right
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ... import _core
from ..._util.arg_names import arg_name
from ..._util.types import Floats
from ..options import ReadOptions
from .cells import cells_of, is_cut_short, is_number, is_text
from .decoding import Text

_LONGEST_FOOTER = 20  # Lines.


class Runs(NamedTuple):
    """A column of text, as the rows at which it changes and what it changes to."""

    starts: list[int]
    cells: list[str]

    def extend(self, later: "Runs", first_row: int) -> None:
        """Add the runs of the next rows. The first of them may only continue the last one here."""
        first_new = 1 if self.cells[-1:] == later.cells[:1] else 0
        self.starts.extend(first_row + start for start in later.starts[first_new:])
        self.cells.extend(later.cells[first_new:])

    def per_row(self, rows: int) -> list[str]:
        """Give every row's cell."""
        if len(self.cells) == rows:  # Timestamps change in every row.
            return self.cells
        lengths = np.diff([*self.starts, rows])
        return list(np.repeat(np.array(self.cells, object), lengths))


class Chunk(NamedTuple):
    """Some rows of the columns that were asked for."""

    rows: int
    numbers: list[Floats]
    texts: list[Runs]


class GrowingColumn:
    """A column that grows in place, as joining its chunks would take its memory twice."""

    def __init__(self) -> None:
        self.values = np.empty(0)

    def extend(self, more: Floats) -> None:
        """Add a chunk."""
        count = len(self.values)
        self.values.resize(count + len(more), refcheck=False)
        self.values[count:] = more


class TableRows:
    """The rows of a table, with their line numbers and the notes about them."""

    def __init__(self) -> None:
        self.notes: list[str] = []
        #: The places of columns that may turn out to hold words, and the first word of each such.
        self.may_hold_words: Collection[int] = ()
        self.first_words: dict[int, str] = {}
        #: The row and its line number, wherever lines were skipped before a row.
        self._jumps: list[tuple[int, int]] = []

    def chunks(
        self,
        names: Sequence[str],
        numeric: Sequence[int],
        textual: Sequence[int],
        options: ReadOptions,
        timed: bool,
    ) -> Iterator[Chunk]:
        """Read the columns at these places. `timed` tells that rows carry their own time."""
        raise NotImplementedError

    def read(
        self,
        names: Sequence[str],
        numeric: Sequence[int],
        options: ReadOptions,
        textual: Sequence[int] = (),
        timed: bool = False,
    ) -> Chunk:
        """Read those columns whole."""
        whole = ChunkJoiner(len(numeric), len(textual))
        for chunk in self.chunks(names, numeric, textual, options, timed):
            whole.add(chunk)
        return whole.chunk()

    def line_of(self, row: int) -> int:
        """Give the line of a row that has been read."""
        place = bisect_right(self._jumps, (int(row), np.inf))
        first, line = self._jumps[place - 1] if place else (0, 1)
        return line + int(row) - first


class ChunkJoiner:
    """Joins chunks. Of each, it keeps only so many columns of numbers and of text."""

    def __init__(self, numeric: int, textual: int) -> None:
        self.rows = 0
        self._numbers = [GrowingColumn() for _ in range(numeric)]
        self._texts = [Runs([], []) for _ in range(textual)]

    def add(self, chunk: Chunk) -> None:
        """Take the next rows."""
        for column, values in zip(self._numbers, chunk.numbers, strict=False):
            column.extend(values)
        for runs, later in zip(self._texts, chunk.texts, strict=False):
            runs.extend(later, self.rows)
        self.rows += chunk.rows

    def chunk(self) -> Chunk:
        """Give all the rows as one chunk."""
        return Chunk(self.rows, [column.values for column in self._numbers], self._texts)


class TextRows(TableRows):
    """The rows of a text, from a place in its start on."""

    def __init__(self, text: Text, offset: int, separator: str) -> None:
        super().__init__()
        self.text, self.offset, self.separator = text, offset, separator
        #: The line that they start on. It moves on as they are read.
        self.line = text.start.count("\n", 0, offset) + 1

    def chunks(
        self,
        names: Sequence[str],
        numeric: Sequence[int],
        textual: Sequence[int],
        options: ReadOptions,
        timed: bool,
    ) -> Iterator[Chunk]:
        """Read the columns at these places, and refuse what is no number or could be two."""
        rows_read = 0
        checker = NumberChecker()
        keeps_empty = not timed and options.empty_rows == "gap"
        separator, width = ord(self.separator), len(names)
        for piece, is_last in self.text.pieces(self.offset):
            text = self._without_footer(piece) if is_last else piece
            split = _core.split_table(
                text, self.line, separator, width, numeric, textual, keeps_empty, False
            )
            numbers = []
            for place, column in zip(numeric, split.numbers, strict=True):
                try:
                    numbers.append(checker.values_of(column, names[place]))
                except ValueError as error:
                    if place not in self.may_hold_words:
                        raise
                    self.first_words.setdefault(place, str(error))
                    numbers.append(column.values)
            if split.first_empty and not timed and options.empty_rows is None:
                raise ValueError(
                    f"line {split.first_empty} is an empty row, and with no time column it could "
                    f"be a missing sample: set {arg_name('empty_rows')} to skip or gap"
                )
            self._jumps += [(rows_read + row, line) for row, line in split.jumps]
            rows_read += split.rows
            self.line = split.next_line
            if is_last:
                checker.check_decimal_mark(self.separator, options.decimal)
            yield Chunk(split.rows, numbers, [Runs(*runs) for runs in split.texts])

    def _without_footer(self, text: str) -> str:
        """Leave out a last row that is cut short, closing words, and empty rows."""
        if is_cut_short(text, self.separator):
            text, _, last = text.rpartition("\n")
            self.notes.append(f"its last line, {last[:60]!r}, is cut short and left out")
        end = len(text)
        footer: list[str] = []
        while end and len(footer) <= _LONGEST_FOOTER:
            start = text.rfind("\n", 0, end - 1) + 1
            line = text[start:end]
            cells = cells_of(line, self.separator)
            is_gap = line.strip() == '""' or (any(cells) and not any(map(is_text, cells)))
            if is_gap or any(map(is_number, cells)):
                if footer:
                    self.notes.append(f"the text below its rows, {footer[-1][:60]!r}, is left out")
                return text[:end] if line.endswith("\n") else text[:end] + "\n"
            if any(cells):
                footer.append(line.strip())
            end = start
        return text if footer else ""


class NumberChecker:
    """Refuses words among a table's numbers, and a decimal mark that is in doubt."""

    def __init__(self) -> None:
        #: The line and the cell of the first number with a point, and of the first with a comma.
        self._point: tuple[int, str] | None = None
        self._comma: tuple[int, str] | None = None
        self._comma_is_decimal = False

    def values_of(self, column: _core.Numbers, name: str) -> Floats:
        """Give a column's numbers, and remember their decimal marks."""
        if column.first_text:
            line, cell = column.first_text
            raise ValueError(f"line {line}, column {name!r}: {cell!r} is not a number")
        self._point = self._point or column.first_point
        self._comma = self._comma or column.first_comma
        self._comma_is_decimal |= column.comma_is_decimal
        return column.values

    def check_decimal_mark(self, separator: str, decimal: str | None) -> None:
        """Refuse two marks, and a comma that could group thousands."""
        point, comma = self._point, self._comma
        if point and comma:
            raise ValueError(
                f"line {point[0]} has {point[1]!r} and line {comma[0]} has {comma[1]!r}: save "
                "it with one decimal mark and no thousands separators"
            )
        wrong = comma if decimal == "." else point
        if decimal and wrong:
            raise ValueError(
                f"line {wrong[0]} has {wrong[1]!r}, but the decimal mark is {decimal!r}: save it "
                "without thousands separators"
            )
        # Semicolons separate cells precisely where commas are the decimal mark.
        if comma and not (decimal or separator == ";" or self._comma_is_decimal):
            raise ValueError(
                f"line {comma[0]} has {comma[1]!r}, whose comma could mark decimals or thousands: "
                f"if decimals, set {arg_name('decimal')} to a comma"
            )
