"""An Excel sheet as text, so that it is read by the rules of any table."""

import csv
import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import time, timedelta
from io import StringIO
from itertools import islice
from pathlib import Path
from typing import Any

from ..._core import listed
from ..._util.arg_names import arg_name
from ..._util.extras import require
from .decoding import Text, require_unpackable

ENDINGS = (".xlsx", ".xlsm")
_ROWS_IN_A_PIECE = 10_000
_STATED_CORNER = re.compile(rb'<dimension ref="\w+:([A-Z]+)(\d+)"')
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?r="([A-Z]+)(\d+)"[^>/]*>')
# A sheet is held as a full rectangle. It may have this many cells, or one for each byte of its XML.
_ALWAYS_HELD = 1 << 20


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    calamine = require("python_calamine", "formats")
    size = path.stat().st_size
    if not zipfile.is_zipfile(path):
        raise ValueError(
            "it is no Excel workbook: save it again as .xlsx, or give it its true ending"
        )
    with zipfile.ZipFile(path) as archive:
        require_unpackable(sum(member.file_size for member in archive.infolist()), size)
        for member in archive.infolist():
            if re.fullmatch(r"xl/worksheets/[^/]+\.xml", member.filename):
                _require_compact(archive, member)
    try:
        with calamine.CalamineWorkbook.from_path(path) as book:
            yield book
    except calamine.CalamineError:
        raise ValueError("it is no Excel workbook, or a damaged one: save it again") from None


def _require_compact(archive: zipfile.ZipFile, sheet: zipfile.ZipInfo) -> None:
    """Refuse a stray cell that would make a sheet take far more memory than its table does."""
    most = max(_ALWAYS_HELD, sheet.file_size)
    width = height = 0
    with archive.open(sheet) as file:
        stated = _STATED_CORNER.search(file.peek(4096))  # type: ignore[attr-defined]
        if stated and _column_number(stated[1]) * int(stated[2]) <= most:
            return
        while block := file.read(1 << 22):
            if cells := _FILLED_CELL.findall(block):
                width = max(width, *map(_column_number, {letters for letters, _ in cells}))
                height = max(height, int(cells[-1][1]))
    if width * height > most:
        raise ValueError(
            f"a sheet reaches to row {height:,} and column {width:,}, and is nearly empty: delete "
            "the stray cells far from its table"
        )


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("@")) * 26**power for power, letter in enumerate(letters[::-1]))


def starts_of(path: Path) -> dict[str, str]:
    """Give each sheet's first rows, by its name."""
    with _opened(path) as book:
        return {name: Text(_lines(_rows(book, name))).start for name in book.sheet_names}


def sheet_text(path: Path, sheet: str | None, suits: Callable[[str], bool]) -> Text:
    """Give the named sheet, or else the only one whose first rows suit."""
    with _opened(path) as book:
        if sheet is not None and sheet not in book.sheet_names:
            raise ValueError(f"it has no sheet {sheet!r}, only {listed(book.sheet_names)}")
        names = book.sheet_names if sheet is None else [sheet]
        texts = {name: Text(_lines(_rows(book, name))) for name in names}
    suitable = [name for name, text in texts.items() if suits(text.start)] or names[:1]
    if len(suitable) > 1:
        raise ValueError(
            f"it has tables in the sheets {listed(suitable)}: name one as {arg_name('sheet')}"
        )
    return texts[suitable[0]]


def _rows(book: Any, name: str) -> Iterator[list[object]]:  # noqa: ANN401
    """Give a sheet's rows. A cell that is merged over several holds for each of them."""
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
    except TypeError:  # Older versions have no such switch.
        sheet = book.get_sheet_by_name(name)
    if not sheet.height:
        return
    merged = [(first, last) for first, last in sheet.merged_cell_ranges or [] if first[0] < last[0]]
    if not merged:
        yield from sheet.iter_rows()
        return
    rows = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, _) in merged:
        if top >= len(rows) or left >= len(rows[0]):
            continue
        # A title that is merged with the row of units is no unit. Only such rows lack digits.
        if any(str(cell)[:1].isdigit() for cell in rows[top]):
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]
    yield from rows


def _lines(rows: Iterator[list[object]]) -> Iterator[str]:
    """Give the rows as pieces of text, with tabs between the cells."""
    while batch := list(islice(rows, _ROWS_IN_A_PIECE)):
        piece = StringIO()
        writer = csv.writer(piece, delimiter="\t", lineterminator="\n")
        writer.writerows(map(_cell, row) for row in batch)
        # A blank row of a single column comes quoted.
        yield piece.getvalue().replace('\n""\n', "\n\n")


def _cell(value: object) -> object:
    if isinstance(value, float):
        return int(value) if value.is_integer() and abs(value) < 1e15 else value
    if isinstance(value, str):
        return " ".join(value.splitlines())  # A title can be wrapped, with its unit below.
    if isinstance(value, timedelta):
        minutes, seconds = divmod(value.total_seconds(), 60)
        return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:09.6f}"
    return value.isoformat() if isinstance(value, time) else value
