"""Tables of labels and features, whose cells hold users' text as well as numbers."""

import re
from collections import Counter
from collections.abc import Callable, Collection
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from ... import _core
from ..._util.formulas import unescaped
from ..options import ReadOptions
from . import workbook
from .decoding import Text

if TYPE_CHECKING:
    import pandas as pd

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
    decimal: Literal[".", ","] | None = None,
    may_be_empty: bool = False,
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
    known = {*textual, *numeric, *known}
    titles = [title.lower() if title.lower() in known else title for title in header.titles]
    if repeated := [title for title, count in Counter(titles).items() if title and count > 1]:
        raise ValueError(f"it has two columns named {repeated[0]!r}")

    first_line = content.count("\n", 0, header.end) + 1
    body, options = content[header.end :], ReadOptions(decimal=decimal)
    if may_be_empty and not body.replace(header.separator, "").strip():
        return pd.DataFrame(columns=titles)
    columns, lines = _core.read_records(
        body, first_line, header.separator, titles, set(numeric), set(textual), known, options
    )
    table = {}
    for title, cells in zip(filter(None, titles), columns, strict=True):
        if isinstance(cells, list):
            cells = [unescaped(cell) if isinstance(cell, str) else cell for cell in cells]
        table[title] = cells
    return pd.DataFrame(table, index=lines)


def _header(content: str, is_header: IsHeader) -> _Header | None:
    """Find the header among the first 1,000 lines."""
    for line in islice(re.finditer(r"(.+)\n?", content), 1000):
        for separator in ",;\t":
            cells = _core.cells_of(line[1], separator)
            titles = {cell.lower() for cell in cells}
            if len(titles) > 1 and is_header(titles):
                return _Header(list(map(unescaped, cells)), separator, line.end())
    return None
