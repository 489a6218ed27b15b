"""Puts a Hitachi ETG table that a spreadsheet has saved back into the one form that MNE parses."""

import csv
import io
import re

_SETTINGS = ["File Version", "AnalyzeMode", "Mode", "Wave[nm]", "Wave Length", "Sampling Period[s]"]

Rows = list[tuple[int, list[str]]]


def tidied(text: str) -> str:
    """Give the settings, the intensities and the marks. Personal details are left behind."""
    found = re.search(r'File Version[" ]*([,;\t])', text, re.IGNORECASE)
    if not found:
        raise ValueError("it has no 'File Version' line")
    reader = csv.reader(io.StringIO(text), delimiter=found[1], skipinitialspace=True)
    stripped = ((reader.line_num, [cell.strip() for cell in row]) for row in reader)
    rows = [(line, cells) for line, cells in stripped if any(cells)]

    data = _find(rows, "Data")
    settings = {key: list(filter(None, rows[_find(rows[:data], key)][1][1:])) for key in _SETTINGS}
    if len(rows) < data + 3:
        raise ValueError("it has no samples after its 'Data' line")
    titles = [title.lower() for title in rows[data + 1][1]]
    columns = [*settings["Wave Length"], "Mark"]
    if missing := [name for name in columns if name.lower() not in titles]:
        raise ValueError(f"line {rows[data + 1][0]} has no column {missing[0]!r}")
    places = {name: titles.index(name.lower()) for name in columns}

    def number(cell: str, where: str) -> str:
        try:
            # Only where commas do not separate the cells can one be the decimal mark.
            return str(float(cell if found[1] == "," else cell.replace(",", ".")))
        except ValueError:
            raise ValueError(f"{where} holds {cell!r}, which is not a number") from None

    period = "Sampling Period[s]"
    settings[period] = [number("".join(settings[period]), period)]
    lines = [["Header"], *([key, *values] for key, values in settings.items()), ["Data"], columns]
    for line, cells in rows[data + 2 :]:
        cells += [""] * (len(titles) - len(cells))
        lines.append([number(cells[at], f"line {line}, {name}") for name, at in places.items()])
    return "".join(",".join(cells) + "\n" for cells in lines)


def _find(rows: Rows, key: str) -> int:
    for index, (_, cells) in enumerate(rows):
        if cells[0].lower() == key.lower():
            return index
    raise ValueError(f"it has no {key!r} line")
