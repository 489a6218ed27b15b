"""Keeps users' text from running as a formula in a spreadsheet."""

import re

_FORMULA = re.compile(r"'*[\s]*[-=+@]|'*[\t\r]")


def escaped(cell: str) -> str:
    """Put an apostrophe before a cell that starts as a formula does."""
    return f"'{cell}" if _FORMULA.match(cell) else cell


def unescaped(cell: str) -> str:
    """Take that apostrophe off."""
    return cell[1:] if cell[:1] == "'" and _FORMULA.match(cell[1:]) else cell
