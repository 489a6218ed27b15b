"""Tables of labels and features, whose cells hold users' text as well as numbers."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ... import _core
from ..._util.formulas import unescaped
from ..._util.spelling import spelled
from . import workbook
from .cells import MISSING, cells_of, is_cut_short, is_number, number_of
from .decoding import Text
from .rows import DecimalMarks, Runs

if TYPE_CHECKING:
    import pandas as pd

_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_WITH_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}(?:[\s,.']\d{3})+(?:[.,]\d+)?")


#: Tells from a row's cells, in lower case, whether it is the header.
IsHeader = Callable[[set[str]], bool]


def text_of(path: Path, is_header: IsHeader, encoding: str | None = None) -> Text:
    """Give a text file, or the sheet of a workbook that has the header."""
    if path.suffix.lower() in workbook.ENDINGS:
        return workbook.sheet_text(path, None, lambda start: _header(start, is_header) is not None)
    return Text.of(path, encoding)


def titles_of(text: Text, is_header: IsHeader) -> list[str]:
    """Give the header's cells, or none if there is no header."""
    if (header := _header(text.start, is_header)) is None:
        return []
    line = text.start[header[0] :].partition("\n")[0]
    return [unescaped(title) for title in cells_of(line, header[1])]


def read_records(
    text: Text,
    is_header: IsHeader,
    needs: str,
    *,
    textual: Collection[str] = (),
    numeric: Collection[str] = (),
    known: Collection[str] = (),
    decimal: str | None = None,
) -> "pd.DataFrame":
    """Read the table below its header, which `needs` words. The index is the line number.

    A column of numbers becomes numeric, unless it is `textual`. A `numeric` one must be. Those
    names and the `known` ones are found in any letter case.
    """
    import pandas as pd

    content = text.whole()
    if (header := _header(text.start, is_header)) is None:
        raise ValueError(f"it has no header with the columns {needs}")
    start, separator = header
    end = content.find("\n", start) + 1 or len(content)
    known = {*textual, *numeric, *known}
    titles = [own.lower() if own.lower() in known else own for own in titles_of(text, is_header)]
    if repeated := [title for title, count in Counter(titles).items() if title and count > 1]:
        raise ValueError(f"it has two columns named {repeated[0]!r}")

    body, first_line = content[end:], content.count("\n", 0, end) + 1
    numbers = [place for place, title in enumerate(titles) if title in numeric]
    texts = [place for place, title in enumerate(titles) if title and title not in numeric]
    if numbers and not body.endswith("\n") and (last := body.rpartition("\n")[2]).strip():
        ends_in_number = titles[-1] in known and titles[-1] not in textual
        if len(cells_of(last, separator)) <= max(numbers + texts) or (
            ends_in_number and is_cut_short(body, separator)
        ):
            raise ValueError(f"its last line, {first_line + body.count(chr(10))}, is cut short")
    found = _core.split_table(
        body + "\n", first_line, ord(separator), len(titles), numbers, texts, False, True
    )
    if not found.rows:
        raise ValueError("it has no rows below its header")

    columns: dict[int, Any] = {}
    marks = DecimalMarks()
    for place, column in zip(numbers, found.numbers, strict=True):
        if column.first_text:
            line, cell = column.first_text
            raise ValueError(f"line {line}, column {titles[place]!r}: {cell!r} is not a number")
        marks.add(column)
        columns[place] = column.values
    marks.check(separator, decimal)
    comma_is_decimal = separator == ";" or decimal == ","
    for place, runs in zip(texts, found.texts, strict=True):
        title, cells = titles[place], Runs(*runs).each(found.rows)
        if title in textual:
            columns[place] = [unescaped(cell) or None for cell in cells]
        else:
            columns[place] = _numbers(title, cells, comma_is_decimal) or list(map(_word, cells))
    rows, lines = np.transpose(found.jumps)
    index = np.arange(found.rows) + np.repeat(lines - rows, np.diff([*rows, found.rows]))
    return pd.DataFrame({titles[place]: columns[place] for place in sorted(columns)}, index=index)


def _word(cell: str) -> str | None:
    # Python writes None for a missing value, but "none" beside "mild" is a degree of pain.
    if cell != "none" and cell.lower() in MISSING:
        return None
    return unescaped(cell).replace("\xa0", " ")


def _header(content: str, is_header: IsHeader) -> tuple[int, str] | None:
    """Give where the header starts, and its separator."""
    for _, found in zip(range(1000), re.finditer(r".+", content), strict=False):
        for separator in ",;\t":
            cells = {cell.lower() for cell in cells_of(found[0], separator)}
            if len(cells) > 1 and is_header(cells):
                return found.start(), separator
    return None


def _numbers(title: str, cells: Sequence[str], comma_is_decimal: bool) -> list[float | None] | None:
    """Give a column's numbers, or None if it holds other text."""
    filled = [cell for cell in dict.fromkeys(cells) if cell.lower() not in MISSING]
    words = [cell for cell in filled if not is_number(cell)]
    if words and len(words) < len(filled) and all(map(_WITH_THOUSANDS.fullmatch, words)):
        raise ValueError(
            f"column {title!r} has {words[0]!r} among numbers: save it without thousands separators"
        )
    # A code such as 007 is not the number 7.
    if not all(is_number(cell) and not re.match(r"0\d", cell) for cell in filled):
        return None
    # Nor is 1.10 the code 1.1, though a whole number may come with or without its decimals.
    fractions = [cell for cell in filled if number_of(cell) % 1 > 0]
    if len(set(map(number_of, fractions))) < len({cell.replace(",", ".") for cell in fractions}):
        return None
    commas = [cell for cell in filled if "," in cell]
    if commas and not comma_is_decimal and all(map(_GROUPED.fullmatch, commas)):
        raise ValueError(
            f"column {title!r} has {commas[0]!r}, whose comma could mark decimals or thousands: "
            f"if decimals, set {spelled('decimal')} to a comma"
        )
    points = [cell.replace(".", ",") for cell in filled if "." in cell]
    if comma_is_decimal and 0 < len(points) < len(filled) and all(map(_GROUPED.fullmatch, points)):
        raise ValueError(
            f"column {title!r} has {points[0].replace(',', '.')!r}, whose point could mark "
            "thousands: save it without thousands separators, or with decimal commas"
        )
    is_whole = all(cell.lstrip("+-").isdigit() and len(cell) < 16 for cell in filled)
    values = {cell: int(cell) if is_whole else number_of(cell) for cell in filled}
    return [values.get(cell) for cell in cells]
