"""Results as text and tables, which a terminal and a page can both show."""

import re
from collections.abc import Sequence
from typing import NamedTuple

_NUMBER = re.compile(r"[-+\d.,e ±%]*")


class Picture(NamedTuple):
    """A figure, ready for a page."""

    caption: str
    #: A data URL.
    source: str


class Section(NamedTuple):
    """One part of a result."""

    title: str
    lines: Sequence[str] = ()
    #: A table's titles, and then its rows.
    rows: Sequence[Sequence[str]] = ()
    pictures: Sequence[Picture] = ()

    def numeric_columns(self) -> list[bool]:
        """Tell which of the table's columns hold numbers."""
        return [all(map(_NUMBER.fullmatch, cells)) for _, *cells in zip(*self.rows, strict=True)]

    def table_lines(self) -> list[str]:
        """Give the table with its columns lined up."""
        rows = [[printable(cell) for cell in row] for row in self.rows]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        sides = [str.rjust if own else str.ljust for own in self.numeric_columns()]
        cells = (zip(sides, row, widths, strict=True) for row in rows)
        return ["  ".join(side(cell, width) for side, cell, width in row).rstrip() for row in cells]

    def text(self) -> str:
        """Give it for a terminal."""
        lines = [printable(line) for line in (self.title, *self.lines) if line]
        return "\n".join([*lines, *[""] * bool(lines and self.rows), *self.table_lines()])


def printable(line: str) -> str:
    """Keep a file's text from steering the terminal."""
    return "".join(own if own.isprintable() else repr(own)[1:-1] for own in line)
