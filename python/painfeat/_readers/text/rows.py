"""Reads the rows of a table of samples, a chunk at a time."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ... import _core
from ..._util.spelling import spelled
from ..._util.types import Floats
from ..options import ReadOptions
from .cells import cells_of, is_cut_short, is_number, is_text
from .decoding import Text

_LONGEST_FOOTER = 20  # Lines.


class Runs(NamedTuple):
    """A column of text, as the rows at which it changes and what it changes to."""

    starts: list[int]
    cells: list[str]

    def extend(self, other: "Runs", first_row: int) -> None:
        """Add the runs of the next rows."""
        same = int(other.cells[:1] == self.cells[-1:] != [])
        self.starts.extend(first_row + start for start in other.starts[same:])
        self.cells.extend(other.cells[same:])

    def each(self, rows: int) -> list[str]:
        """Give every row's cell."""
        if len(self.cells) == rows:
            return self.cells
        cells: list[str] = np.repeat(
            np.array(self.cells, object), np.diff([*self.starts, rows])
        ).tolist()
        return cells


class Chunk(NamedTuple):
    """Some rows of the columns that were asked for."""

    rows: int
    numbers: list[Floats]
    texts: list[Runs]


class Growing:
    """A column that grows where it lies, as joining its chunks would take its memory twice."""

    def __init__(self) -> None:
        self.values = np.empty(0)

    def extend(self, more: Floats) -> None:
        """Add a chunk."""
        if not (count := len(self.values)):
            self.values = np.array(more, np.float64)
            return
        self.values.resize(count + len(more), refcheck=False)
        self.values[count:] = more


class Rows:
    """The rows of a table. This base knows only where they lie, and what to note about them."""

    def __init__(self) -> None:
        self.notes: list[str] = []
        #: Each row that is not on the line after the last row's, with its line.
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
        whole = Whole(len(numeric), len(textual))
        for chunk in self.chunks(names, numeric, textual, options, timed):
            whole.add(chunk)
        return whole.chunk()

    def line_of(self, row: int) -> int:
        """Give the line of a row that has been read."""
        place = bisect_right(self._jumps, (int(row), np.inf))
        first, line = self._jumps[place - 1] if place else (0, 1)
        return line + int(row) - first


class Whole:
    """Gathers the first columns of each chunk."""

    def __init__(self, numeric: int, textual: int) -> None:
        self.rows, self._numbers = 0, [Growing() for _ in range(numeric)]
        self._texts = [Runs([], []) for _ in range(textual)]

    def add(self, chunk: Chunk) -> None:
        """Take the next rows."""
        for column, values in zip(self._numbers, chunk.numbers, strict=False):
            column.extend(values)
        for runs, own in zip(self._texts, chunk.texts, strict=False):
            runs.extend(own, self.rows)
        self.rows += chunk.rows

    def chunk(self) -> Chunk:
        """Give them all."""
        return Chunk(self.rows, [column.values for column in self._numbers], self._texts)


class TextRows(Rows):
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
        done, marks = 0, DecimalMarks()
        keeps_empty = not timed and options.empty_rows == "gap"
        for piece, is_last in self.text.pieces(self.offset):
            text = self._without_footer(piece) if is_last else piece
            found = _core.split_table(
                text,
                self.line,
                ord(self.separator),
                len(names),
                numeric,
                textual,
                keeps_empty,
                False,
            )
            columns = found.numbers
            for place, column in zip(numeric, columns, strict=True):
                if column.first_text:
                    line, cell = column.first_text
                    raise ValueError(
                        f"line {line}, column {names[place]!r}: {cell!r} is not a number"
                    )
                marks.add(column)
            if found.first_empty and not timed and options.empty_rows is None:
                raise ValueError(
                    f"line {found.first_empty} is an empty row, and with no time column it could "
                    f"be a missing sample: set {spelled('empty_rows')} to skip or gap"
                )
            self._jumps += [(done + row, line) for row, line in found.jumps]
            done, self.line = done + found.rows, found.next_line
            if is_last:
                marks.check(self.separator, options.decimal)
            yield Chunk(
                found.rows,
                [column.values for column in columns],
                [Runs(*own) for own in found.texts],
            )

    def _without_footer(self, text: str) -> str:
        """Leave out a last row that is cut short, closing words, and empty rows."""
        if is_cut_short(text, self.separator):
            text, _, last = text.rpartition("\n")
            self.notes.append(f"its last line, {last[:60]!r}, is cut short and left out")
        end, words = len(text), list[str]()
        while end and len(words) <= _LONGEST_FOOTER:
            start = text.rfind("\n", 0, end - 1) + 1
            cells = cells_of(line := text[start:end], self.separator)
            if (
                any(map(is_number, cells))
                or line.strip() == '""'
                or (any(cells) and not any(map(is_text, cells)))
            ):
                if words:
                    self.notes.append(f"the text below its rows, {words[-1][:60]!r}, is left out")
                return text[:end] if text[end - 1] == "\n" else text[:end] + "\n"
            end, words = start, words + [line.strip()] * any(cells)
        return text if words else ""


class DecimalMarks:
    """What the numbers of a table show of its decimal mark."""

    def __init__(self) -> None:
        self._point: tuple[int, str] | None = None
        self._comma: tuple[int, str] | None = None
        self._comma_is_decimal = False

    def add(self, column: _core.Numbers) -> None:
        """Take a column's evidence."""
        self._point, self._comma = (
            self._point or column.first_point,
            self._comma or column.first_comma,
        )
        self._comma_is_decimal |= column.comma_is_decimal

    def check(self, separator: str, decimal: str | None) -> None:
        """Refuse two marks, and a comma that could group thousands."""
        point, comma = self._point, self._comma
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
        if comma and not (decimal or separator == ";" or self._comma_is_decimal):
            raise ValueError(
                f"line {comma[0]} has {comma[1]!r}, whose comma could mark decimals or thousands: "
                f"if decimals, set {spelled('decimal')} to a comma"
            )
