"""Tables of labels and features, whose cells hold users' text as well as numbers."""

import csv
import io
import re
from collections.abc import Collection, Sequence
from pathlib import Path

import pandas as pd

from .._util.spelling import spelled
from .formats.text import is_number, read_text

# A spreadsheet runs a cell that starts like this as a formula.
_FORMULA = re.compile(r"'*[\s]*[-=+@]|'*[\t\r]")
_MISSING = {"", "na", "n/a", "#n/a", "nan"}
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


def escaped(cell: object) -> object:
    """Keep text from running as a formula, by the apostrophe that `read_records` takes off."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def _unescaped(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and _FORMULA.match(cell[1:]) else cell


def read_records(
    path: Path,
    required: Sequence[str],
    *,
    text: Collection[str],
    known: Collection[str] = (),
    encoding: str = "utf-8-sig",
    decimal: str | None = None,
) -> pd.DataFrame:
    """Read the table whose header has the `required` names. The index is the line number.

    A column of numbers becomes numeric, unless `text` names it. Those names and the `known` ones
    are found in any letter case.
    """
    content = read_text(path, encoding)
    line, start, separator = _header(content, required)
    reader = csv.reader(
        io.StringIO(content[start:]), delimiter=separator, skipinitialspace=True, strict=True
    )
    known = {*required, *text, *known}
    titles = [_unescaped(title.strip()) for title in next(reader)]
    titles = [title.lower() if title.lower() in known else title for title in titles]
    if repeated := [title for title in titles if title and titles.count(title) > 1]:
        raise ValueError(f"it has two columns named {repeated[0]!r}")

    rows = {}
    for cells in reader:
        cells = [cell.strip() for cell in cells]
        if any(cells[len(titles) :]):
            raise ValueError(f"line {line + reader.line_num} has more cells than the header")
        if any(cells):
            rows[line + reader.line_num] = cells + [""] * (len(titles) - len(cells))
    if not rows:
        raise ValueError("it has no rows below its header")
    comma_is_decimal = separator == ";" or decimal == ","
    columns: dict[str, Sequence[object]] = {}
    for title, column in zip(titles, zip(*rows.values(), strict=False), strict=False):
        if title:
            numbers = None if title in text else _numbers(title, column, comma_is_decimal)
            columns[title] = numbers if numbers else [_unescaped(cell) or None for cell in column]
    return pd.DataFrame(columns, index=list(rows))


def _header(content: str, required: Sequence[str]) -> tuple[int, int, str]:
    """Give the number of lines above the header, where it starts, and its separator."""
    for line, found in zip(range(1000), re.finditer(r".*\n", content), strict=False):
        for separator in ",;\t":
            cells = {cell.strip(' "\n').lower() for cell in found[0].split(separator)}
            if len(cells) > 1 and cells.issuperset(required):
                return line, found.start(), separator
    raise ValueError(f"it has no header with the columns {', '.join(required)}")


def _numbers(title: str, cells: Sequence[str], comma_is_decimal: bool) -> list[float | None] | None:
    """Give a column's numbers, or None if it holds other text."""
    filled = [cell for cell in cells if cell.lower() not in _MISSING]
    # A code such as 007 is not the number 7.
    if not all(is_number(cell) and not re.match(r"0\d", cell) for cell in filled):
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
    kind = int if all(cell.lstrip("+-").isdigit() and len(cell) < 16 for cell in filled) else float
    return [
        None if cell.lower() in _MISSING else kind(cell.replace(",", ".").replace("−", "-"))
        for cell in cells
    ]


def require_numbers(table: pd.DataFrame, columns: Sequence[str]) -> None:
    """Name the first cell of these columns that holds text."""
    for name in columns:
        if not pd.api.types.is_numeric_dtype(table[name]):
            for line, cell in table[name].dropna().items():
                if not is_number(str(cell)) and str(cell).lower() not in _MISSING:
                    raise ValueError(f"line {line}, column {name!r}: {cell!r} is not a number")
            table[name] = pd.to_numeric(table[name].replace(",", ".", regex=True), errors="coerce")
