"""What one line's cells hold, and whether a file's last line is whole."""

import csv
import re

from ..._engine.catalogue import CORE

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
    """Give such a cell's number."""
    return float(cell.replace(",", ".").replace("−", "-"))


def is_text(cell: str) -> bool:
    """Tell a cell that is neither a number nor missing."""
    return cell.lower() not in MISSING and not is_number(cell)


def is_cut_short(text: str, separator: str) -> bool:
    """Tell a last line that has no end, and fewer cells or digits than any of those before it."""
    if text.endswith("\n"):
        return False
    *others, last = (
        cells_of(line, separator)
        for line in text.rsplit("\n", _COMPARED_ROWS + 1)[-_COMPARED_ROWS - 1 :]
    )
    others = [row for row in others if any(map(is_number, row))]
    if len(others) < 3:
        return False
    if any(len(row) > len(last) for row in others) and len(last) < min(map(len, others)):
        return True

    def decimals(cell: str) -> tuple[int, int]:
        whole, *fraction = re.split("[.,]", cell.lstrip("+-−"))
        return len("".join(fraction)), len(whole)

    above = [row[len(last) - 1] for row in others if len(row) >= len(last)]
    if not (above and all(map(is_number, above))):
        return False
    if is_text(last[-1]) and last[-1][-1] not in "eE+-":
        return False
    # Whole numbers can only be told by their length.
    part = int(not any(decimals(cell)[0] for cell in above))
    is_broken = not is_number(last[-1]) and last[-1].lower() not in MISSING - {""}
    return is_broken or (
        (last[-1][-1:].isdigit() or last[-1][-1] in ".,")
        and decimals(last[-1])[part]
        < min(_ENOUGH_DIGITS, *(decimals(cell)[part] for cell in above))
    )
