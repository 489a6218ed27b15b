"""Finds the header and the separator of a table of samples, as people save it."""

import re
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from ..._util.arg_names import arg_name
from ..options import ReadOptions
from .cells import cells_of, is_number, is_text
from .decoding import Text
from .rows import TableRows, TextRows

MOST_COLUMNS = 4096
#: The last line of a header of settings, above one column of samples.
STATED_UNIT = re.compile(r"(?:units?|einheit|unité|unidad|unità|eenheid) ?[,;:=] ?([^,;]+)", re.I)

_ONE_NUMBER_WITH_COMMA = re.compile(r"[-+]?\d+(?:,\d+(?:e[-+]?\d+)?)?|nan", re.I)
_SEPARATOR_LINE = re.compile(r'"?sep=([\t -~])"?\n', re.I)
_RULE = re.compile(r"[-=_*+| ]*[-=_*]{4}[-=_*+|,;\s]*")
_LINE = re.compile(r".*\n|.+")
_WITH_DIGIT = re.compile(r"^[^\d\n]*+\d.*", re.M)
_QUOTED_CELL = re.compile(r'(?<![^,;\t| ])"(?:[^"]|"")*+"(?![^,;\t| ])')
SAMPLED_ROWS = 12
# With more columns than this and only a few lines, the samples run along the rows.
_MANY_COLUMNS = 100


class Table(NamedTuple):
    """The rows of samples, and what stands above them."""

    #: The rows above the samples that are not blank.
    head: list[list[str]]
    #: A few rows that follow each other.
    sample: list[list[str]]
    #: For each column of the sample, whether it mostly holds text.
    textual: list[bool]
    rows: TableRows


def find_table(text: Text, options: ReadOptions, columns: Sequence[str] | None = None) -> Table:
    """Find where the samples start, and what separates them. `columns` are a known header."""
    start = text.start
    if not start or start.isspace():
        raise ValueError("it is empty")
    # The middle shows what the rows are like, whatever stands above them.
    middle = start.rfind("\n", 0, len(start) // 2) + 1
    sample = _rows_with_digits(start, middle) or _rows_with_digits(start, 0)
    if not sample:
        raise ValueError("it has no rows of numbers")
    stated = _SEPARATOR_LINE.match(start)
    first_line = start[: start.find("\n")]
    separator = (
        stated[1] if stated and stated[1] in sample[0] else _separator(sample[:5], first_line)
    )
    width = max(line.count(separator) for line in sample) + 1
    if width > MOST_COLUMNS:
        raise ValueError(
            f"it has {width:,} columns, and a recording may have {MOST_COLUMNS:,}: save each "
            "signal as a column"
        )
    if width > _MANY_COLUMNS and start.strip().count("\n") < 5:
        raise ValueError(
            f"it has {width:,} columns and hardly any rows: save each signal as a column"
        )
    if separator == " ":
        separator = "\t"
        text = text.changed(_with_tabs)
        sample = ["\t".join(line.split()) for line in sample]
    table = _split_at_first_row(text, separator, sample, columns is None)

    if separator == "," and not stated and all(map(_ONE_NUMBER_WITH_COMMA.fullmatch, sample)):
        titles = columns or (table.head[-1] if table.head else None)
        if not titles and options.decimal is None:
            raise ValueError(
                f"{sample[-1]!r} could be two columns or one with a decimal comma: add a header, "
                f"or set {arg_name('decimal')}"
            )
        is_one_column = len(titles) == 1 if titles else options.decimal == ","
        if is_one_column or STATED_UNIT.fullmatch(",".join(titles or ())):
            return _split_at_first_row(text, ";", sample, columns is None)
    return table


def has_rows_of_numbers(start: str) -> bool:
    """Tell a sheet of samples from one of notes."""
    rows = _rows_with_digits(start, 0)
    return sum(any(map(is_number, line.split("\t"))) for line in rows) >= SAMPLED_ROWS - 3


def _with_tabs(lines: str) -> str:
    lines = re.sub(r"(?m)^[# ]+|(?<=\w) +(?=[(\[])", "", lines)  # A unit stays with its title.
    return re.sub(" +", "\t", lines)


def _rows_with_digits(text: str, start: int) -> list[str]:
    lines = islice(_WITH_DIGIT.finditer(text, start), SAMPLED_ROWS)
    return [line[0].strip(" ") for line in lines]


def _separator(sample: list[str], first_line: str) -> str:
    def separates(mark: str) -> bool:
        return sum(mark in _QUOTED_CELL.sub("", line) for line in sample) > len(sample) / 2

    # Commas can also be decimal marks and spaces padding, so the order matters.
    for mark in "\t;|":
        if separates(mark):
            return mark
    # Titles with a letter after a comma show that the spaces lie within the cells.
    has_comma_titles = re.search(r",[^\W\d]", first_line) and all(
        line.count(",") == first_line.count(",") for line in sample
    )
    if (
        separates(" ")
        and not has_comma_titles
        and all(
            is_number(cell.strip('"')) and not cell.endswith(",")
            for line in sample
            for cell in line.split()
        )
    ):
        return " "
    return "," if separates(",") else "\t"


def _split_at_first_row(text: Text, separator: str, lines: list[str], may_be_titled: bool) -> Table:
    """Divide the text into its head and its rows, which look like these `lines`."""
    sample = [cells_of(line, separator) for line in lines]
    rows = sample[:5]
    width = max(place + 1 for row in rows for place, cell in enumerate(row) if cell or not place)
    textual = [
        2 * sum(place < len(row) and is_text(row[place]) for row in rows) > len(rows)
        for place in range(width)
    ]
    head: list[list[str]] = []
    first_gap_row = None
    for match in _LINE.finditer(text.start):
        line = match[0]
        is_comment = line.startswith("# ")
        cells = cells_of(line.lstrip("# ") if is_comment else line, separator)
        values = [cell for cell, is_textual in zip(cells, textual, strict=False) if not is_textual]
        numbers = sum(map(is_number, values))
        words = sum(map(is_text, values))
        # pandas numbers the columns that have no names.
        is_titles = may_be_titled and not head and width > 1 and _counts_up(cells)
        is_setting = may_be_titled and numbers == 1 and _precedes_titles(match, separator, textual)
        if numbers > words and not (is_comment or is_titles or is_setting):
            offset = (first_gap_row or match).start()
            return Table(head, sample, textual, TextRows(text, offset, separator))
        # A row of gaps, or one with a stray word, holds samples unless a header follows it.
        follows_titles = bool(head) and len(head[-1]) >= width and not any(map(is_number, head[-1]))
        is_gaps = not (head or may_be_titled or words)
        if (
            (follows_titles or is_gaps)
            and len(cells) >= width
            and numbers == words
            and line.strip()
        ):
            first_gap_row = first_gap_row or match
        elif any(cells) and not (_SEPARATOR_LINE.match(line) or _RULE.fullmatch(line)):
            # Titles can have another separator than their rows.
            others = (cells_of(cells[0], mark) for mark in "|\t;" if len(cells) == 1)
            head.append(next((titles for titles in others if len(titles) == width), cells))
            first_gap_row = None
    raise ValueError("it has no row of numbers in its first megabyte")


def _precedes_titles(line: re.Match[str], separator: str, textual: list[bool]) -> bool:
    """Tell a line that has a title for each of several columns of numbers closely below it."""
    below = islice(_LINE.finditer(line.string, line.end()), 4)
    rows = (cells_of(match[0], separator) for match in below)
    return textual.count(False) > 1 and any(sum(map(is_text, row)) >= len(textual) for row in rows)


def _counts_up(cells: list[str]) -> bool:
    titles = cells[1:] if cells[0] == "" else cells
    return bool(titles) and titles == [str(place) for place in range(len(titles))]
