"""What one line's cells hold, and whether a file's last line is whole."""

import csv
import re

from ..._engine.core_constants import CORE

#: In lower case: what stands for a missing value in any table.
MISSING = frozenset(CORE.missing)

_NUMBER = re.compile(
    r"[-+−]?(?:(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[-+]?\d+)?|nan|inf(?:inity)?)", re.I | re.A
)
_COMPARED_ROWS = 20
# Floats that are printed in full vary in length, and so many digits are as good as all.
_ENOUGH_DIGITS = 10


def cells_of(line: str, separator: str) -> list[str]:
    """Split one line, and strip its cells."""
    if '"' not in line or len(line) > csv.field_size_limit():
        return [cell.strip() for cell in line.split(separator)]
    reader = csv.reader([line], delimiter=separator, skipinitialspace=True)
    return [cell.strip() for cell in next(reader)]


def is_number(cell: str) -> bool:
    """Tell whether a cell is a number, with either decimal mark."""
    return bool(_NUMBER.fullmatch(cell))


def number_of(cell: str) -> float:
    """Give the number in a cell, which may have a decimal comma."""
    return float(cell.replace(",", ".").replace("−", "-"))


def is_text(cell: str) -> bool:
    """Tell a cell that is neither a number nor missing."""
    return cell.lower() not in MISSING and not is_number(cell)


def is_cut_short(text: str, separator: str) -> bool:
    """Tell a last line that has no end, and fewer cells or digits than any of those before it."""
    if text.endswith("\n"):
        return False
    lines = text.rsplit("\n", _COMPARED_ROWS + 1)[-_COMPARED_ROWS - 1 :]
    *rows, last_row = (cells_of(line, separator) for line in lines)
    rows = [row for row in rows if any(map(is_number, row))]
    if len(rows) < 3:
        return False
    if len(last_row) < min(map(len, rows)):
        return True

    cell = last_row[-1]
    above = [row[len(last_row) - 1] for row in rows if len(row) >= len(last_row)]
    if not (above and all(map(is_number, above))):
        return False
    if is_text(cell):
        return cell[-1] in "eE+-"  # A number can be cut within its exponent.
    if not is_number(cell):
        return not cell  # A word such as NA is whole.
    # Whole numbers can only be told by their length.
    digits = _decimals if any(map(_decimals, above)) else _whole_digits
    ends_in_digit = cell[-1] in "0123456789.,"
    return ends_in_digit and digits(cell) < min(_ENOUGH_DIGITS, *map(digits, above))


def _decimals(number: str) -> int:
    return len(number.replace(",", ".").partition(".")[2])


def _whole_digits(number: str) -> int:
    return len(number.replace(",", ".").partition(".")[0].lstrip("+-−"))
