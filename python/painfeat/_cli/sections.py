"""Results as text and tables, which a terminal and a page can both show."""

import re
from collections.abc import Iterable, Sequence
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
        aligners = [str.rjust if is_numeric else str.ljust for is_numeric in self.numeric_columns()]
        lines = []
        for row in rows:
            cells = zip(aligners, row, widths, strict=True)
            lines.append("  ".join(align(cell, width) for align, cell, width in cells).rstrip())
        return lines

    def text(self) -> str:
        """Give it for a terminal."""
        lines = [printable(line) for line in (self.title, *self.lines) if line]
        if lines and self.rows:
            lines.append("")
        return "\n".join(lines + self.table_lines())


def printable(line: str) -> str:
    """Escape control characters, so that a file's text cannot steer the terminal."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in line)


def first_few(names: Iterable[object], most: int) -> str:
    """Name so many, and count the others."""
    names = [str(name) for name in names]
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more
