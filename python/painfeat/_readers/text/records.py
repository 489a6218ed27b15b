"""Tables of labels and features, whose cells hold users' text as well as numbers."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ... import _core
from ..._util.arg_names import arg_name
from ..._util.formulas import unescaped
from . import workbook
from .cells import MISSING, cells_of, is_cut_short, is_number, number_of
from .decoding import Text
from .rows import NumberChecker, Runs

if TYPE_CHECKING:
    import pandas as pd

_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_WITH_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}(?:[\s,.']\d{3})+(?:[.,]\d+)?")


#: Tells from a row's cells, in lower case, whether it is the header.
IsHeader = Callable[[set[str]], bool]


class _Header(NamedTuple):
    titles: list[str]
    separator: str
    #: Where the line below it starts.
    end: int


def text_of(path: Path, is_header: IsHeader, encoding: str | None = None) -> Text:
    """Give a text file, or the sheet of a workbook that has the header."""
    if path.suffix.lower() in workbook.ENDINGS:
        return workbook.sheet_text(path, None, lambda start: _header(start, is_header) is not None)
    return Text.of(path, encoding)


def titles_of(text: Text, is_header: IsHeader) -> list[str]:
    """Give the header's cells, or none if there is no header."""
    header = _header(text.start, is_header)
    return header.titles if header else []


def retitled(text: Text, is_header: IsHeader, new_title: Callable[[str], str]) -> Text:
    """Change the header's titles. A column whose title becomes empty is not read."""
    header = _header(text.start, is_header)
    if header:
        first = text.start.rfind("\n", 0, header.end - 1) + 1
        titles = ['"{}"'.format(new_title(title).replace('"', '""')) for title in header.titles]
        line = header.separator.join(titles)
        text.start = f"{text.start[:first]}{line}\n{text.start[header.end :]}"
    return text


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
    """Read the table below its header. `needs` names its columns, for the error if it has none.

    The index is the line number.

    A column of numbers becomes numeric, unless it is `textual`. A `numeric` one must be. Those
    names and the `known` ones are found in any letter case.
    """
    import pandas as pd

    content = text.whole()
    header = _header(text.start, is_header)
    if header is None:
        raise ValueError(f"it has no header with the columns {needs}")
    separator = header.separator
    known = {*textual, *numeric, *known}
    titles = [title.lower() if title.lower() in known else title for title in header.titles]
    if repeated := [title for title, count in Counter(titles).items() if title and count > 1]:
        raise ValueError(f"it has two columns named {repeated[0]!r}")

    body = content[header.end :]
    first_line = content.count("\n", 0, header.end) + 1
    numbers = [place for place, title in enumerate(titles) if title in numeric]
    texts = [place for place, title in enumerate(titles) if title and title not in numeric]
    unfinished_line = body.rpartition("\n")[2]
    if numbers and unfinished_line.strip():
        lacks_cells = len(cells_of(unfinished_line, separator)) <= max(numbers + texts)
        ends_in_number = titles[-1] in known and titles[-1] not in textual
        if lacks_cells or (ends_in_number and is_cut_short(body, separator)):
            last_line = first_line + body.count("\n")
            raise ValueError(f"its last line, {last_line}, is cut short")
    split = _core.split_table(
        body + "\n", first_line, ord(separator), len(titles), numbers, texts, False, True
    )
    if not split.rows:
        raise ValueError("it has no rows below its header")

    checker = NumberChecker()
    columns: dict[int, Any] = {
        place: checker.values_of(column, titles[place])
        for place, column in zip(numbers, split.numbers, strict=True)
    }
    checker.check_decimal_mark(separator, decimal)
    comma_is_decimal = separator == ";" or decimal == ","
    for place, runs in zip(texts, split.texts, strict=True):
        title = titles[place]
        cells = Runs(*runs).per_row(split.rows)
        if title in textual:
            columns[place] = [unescaped(cell) or None for cell in cells]
        else:
            columns[place] = _numbers(title, cells, comma_is_decimal) or list(map(_word, cells))
    rows, lines = np.transpose(split.jumps)
    index = np.arange(split.rows) + np.repeat(lines - rows, np.diff([*rows, split.rows]))
    return pd.DataFrame({titles[place]: columns[place] for place in sorted(columns)}, index=index)


def _word(cell: str) -> str | None:
    # Among words, as beside "Mild", "None" is a degree of pain.
    if cell.lower() != "none" and cell.lower() in MISSING:
        return None
    return unescaped(cell).replace("\xa0", " ")


def _header(content: str, is_header: IsHeader) -> _Header | None:
    """Find the header among the first 1,000 lines."""
    for line in islice(re.finditer(r"(.+)\n?", content), 1000):
        for separator in ",;\t":
            cells = cells_of(line[1], separator)
            titles = {cell.lower() for cell in cells}
            if len(titles) > 1 and is_header(titles):
                return _Header(list(map(unescaped, cells)), separator, line.end())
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
    if words or any(re.match(r"0\d", cell) for cell in filled):
        return None
    # Nor is 1.10 the code 1.1, though a whole number may come with or without its decimals.
    fractions = [cell for cell in filled if number_of(cell) % 1 > 0]
    if len(set(map(number_of, fractions))) < len({cell.replace(",", ".") for cell in fractions}):
        return None
    commas = [cell for cell in filled if "," in cell]
    if commas and not comma_is_decimal and all(map(_GROUPED.fullmatch, commas)):
        raise ValueError(
            f"column {title!r} has {commas[0]!r}, whose comma could mark decimals or thousands: "
            f"if decimals, set {arg_name('decimal')} to a comma"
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
