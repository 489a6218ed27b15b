"""CSV, TSV and text tables with a column for each signal, Shimmer's and BioSPPy's among them."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..._windows import Floats
from .._names import distinct, resolve
from .._recording import Recording, Signal, as_events, standardised
from .clock import Grid, grid_of_times
from .options import Options
from .text import Cells, Table, find_table, is_number

#: The name of a file's only signal, if the file gives it none. Any name selects it.
UNNAMED = "signal"

_TITLE = re.compile(r"(.*?)\s*[(\[]([^()\[\]]*)[)\]]")
_UNIT_SUFFIX = re.compile(r".*[_ /]([nuµμm]S|[kM]?Ohms?|[muµ]V)", re.I)
_UNIT = re.compile(
    r"[(\[].*[)\]]|(?:[numkµμ]|micro|milli)? ?(?:s|sec(?:onds?)?|siemens?|mhos?|v|volts?|ohms?|Ω)"
    r"|min|hz|bpm|g|%|-|°?c|degc|no_units|units?|a\.?u\.?|counts?",
    re.I,
)
_TIME = re.compile(
    r"(?:(?:unix|elapsed|date)[ _]?)?(?:time[ _]?stamps?|times?|t|zeit)(?:[ _/](?:in )?(\w+))?"
    r"|(sec|seconds|milliseconds|ms)|.*_timestamp(?:sync)?(?:_unix)?_cal",
    re.I,
)
_TIME_UNITS = {
    **dict.fromkeys(["s", "sec", "secs", "second", "seconds"], "s"),
    **dict.fromkeys(["ms", "msec", "millisec", "milliseconds"], "ms"),
    **dict.fromkeys(["us", "\u03bcs", "microseconds"], "us"),
    **dict.fromkeys(["ns", "nanoseconds"], "ns"),
    **dict.fromkeys(["min", "minutes"], "min"),
}
_EVENTS = re.compile(r"(?:event|marker|trigger)s?|.*_event_marker_cal", re.I)


def read_table(text: str, options: Options, columns: Sequence[str] | None = None) -> Recording:
    """Read a table. `columns` names those of a table that has no header."""
    table = find_table(text, options)
    names, units = (list(columns), [""] * len(columns)) if columns else _names_and_units(table)
    is_text = [*table.textual, *[False] * len(names)]
    clock = _time_column(names, options.time)
    marks = [place for place, name in enumerate(names) if _EVENTS.fullmatch(name)]
    chosen = _chosen(names, units, is_text, {clock, *marks}, options.signals)

    clocks = [] if clock is None else [clock]
    clock_is_text = clock is not None and is_text[clock]
    cells = table.read(
        names,
        chosen + ([] if clock_is_text else clocks),
        options,
        textual=marks + (clocks if clock_is_text else []),
        timed=clock is not None,
    )
    if clock is None:
        grid = Grid(options.rate())
    elif clock_is_text:
        grid = grid_of_times(_seconds(cells, names[clock]), cells.lines, "s", options.fs)
    else:
        unit = options.time_unit or _time_unit(names[clock], units[clock])
        grid = grid_of_times(cells.numbers[-1], cells.lines, unit, options.fs)

    signals = (
        Signal(grid.spread(values), fs=grid.fs, name=names[place], unit=units[place])
        for place, values in zip(chosen, cells.numbers, strict=False)
    )
    recording = Recording(standardised(signals), notes=grid.notes())
    return (
        replace(recording, events=_events(cells.texts[: len(marks)], grid)) if marks else recording
    )


def read_biosppy(text: str, options: Options) -> Recording:
    """Read BioSPPy's simple text format, which states its rate and labels in comments."""
    settings = dict(re.findall(r"(?m)^# (.*):= (.*)$", text[:4096]))
    fs = float(settings["Sampling Rate (Hz)"]) if "Sampling Rate (Hz)" in settings else options.fs
    recording = read_table(text, replace(options, fs=fs), settings.get("Labels", UNNAMED).split())
    unit, limits = settings.get("Units", ""), None
    if "Resolution" in settings and not unit:
        unit, limits = "counts", (0, 2 ** int(settings["Resolution"]) - 1)
    signals = (replace(s, unit=unit, limits=limits) for s in recording.signals.values())
    return replace(recording, signals=standardised(signals))


def _names_and_units(table: Table) -> tuple[list[str], list[str]]:
    width = len(table.textual)
    head = [row for row in table.head if len(row) >= width]
    stated: list[str] = []
    if len(head) > 1 and _is_units_row(head[-1], head[-2]):
        stated = head.pop()
    if not head or not table.head or (not stated and head[-1] is not table.head[-1]):
        if table.head and sum(map(bool, table.head[-1])) > 1:
            raise ValueError(
                f"its header names {len(table.head[-1])} columns, but its rows have {width} cells; "
                "if commas separate the cells, they cannot also be the decimal mark"
            )
        return [UNNAMED] if width == 1 else [str(i + 1) for i in range(width)], [""] * width

    titles = head[-1]
    while len(titles) > width and not titles[-1]:
        titles = titles[:-1]
    names, units = [], []
    for place, title in enumerate(titles):
        name, unit = title, ""
        if found := _TITLE.fullmatch(title):
            name, unit = found[1], found[2]
        elif found := _UNIT_SUFFIX.fullmatch(title):
            unit = found[1]
        if unit and not _UNIT.fullmatch(unit):
            name, unit = title, ""
        names.append(name or title or f"column {place + 1}")
        units.append((stated[place].strip("()[]") if place < len(stated) else "") or unit)
    # Two columns can differ in their unit alone.
    names = [t if names.count(n) > 1 else n for n, t in zip(names, titles, strict=True)]
    return distinct(names), units


def _is_units_row(row: list[str], above: list[str]) -> bool:
    filled = [cell for cell in row if cell]
    known = sum(bool(_UNIT.fullmatch(cell)) for cell in filled)
    return 2 * known >= len(filled) and sum(map(bool, above)) >= len(filled)


def _time_column(names: list[str], wanted: str | None) -> int | None:
    if wanted == "":
        return None
    if wanted is not None:
        return names.index(resolve(wanted, dict.fromkeys(names, "")))
    for place, name in enumerate(names):
        found = _TIME.fullmatch(name)
        if found and (found[1] is None or found[1].casefold() in _TIME_UNITS):
            return place
    return None


def _time_unit(name: str, unit: str) -> str | None:
    found = _TIME.fullmatch(name)
    return _TIME_UNITS.get((unit or (found and (found[1] or found[2])) or "").casefold())


def _chosen(
    names: list[str],
    units: list[str],
    is_text: list[bool],
    others: set[int | None],
    wanted: Sequence[str] | None,
) -> list[int]:
    places = [place for place in range(len(names)) if place not in others]
    if wanted is None or names == [UNNAMED]:
        # A column without a title beside titled ones is a row number.
        return [p for p in places if not is_text[p] and names[p] != f"column {p + 1}"]
    offered = {names[place]: units[place] for place in places}
    return list(dict.fromkeys(names.index(resolve(name, offered)) for name in wanted))


def _seconds(cells: Cells, name: str) -> Floats:
    texts = pd.Series(cells.texts[-1]).str.replace(",", ".")
    if re.match(r"\d{4}-", texts[0]):
        times = pd.to_datetime(texts, format="ISO8601", utc=True, errors="coerce")
        spans = times - times[0]
    else:
        spans = pd.to_timedelta(texts.where(texts.str.count(":") == 2), errors="coerce")
    seconds: Floats = np.asarray(spans.dt.total_seconds(), np.float64)
    if np.isnan(seconds).any():
        row = int(np.argmax(np.isnan(seconds)))
        raise ValueError(
            f"line {cells.lines[row]}, column {name!r}: {cells.texts[-1][row]!r} is not a number, "
            "an ISO date or hh:mm:ss. To go by fs alone, set time to an empty name"
        )
    return seconds


def _events(columns: list[list[str]], grid: Grid) -> NDArray[np.void]:
    """Give an event wherever a column turns to a value that does not stand for none."""
    rows, labels = [], []
    for column in columns:
        cells = np.array(["", *column], object)
        for row in np.flatnonzero(cells[1:] != cells[:-1]):
            label = column[row]
            if is_number(label):
                number = float(label.replace(",", ".").replace("−", "-"))
                label = f"{number:.15g}" if number > 0 else ""
            if label:
                rows.append(row)
                labels.append(label)
    places = np.array(rows, np.int64) if grid.places is None else grid.places[rows]
    return as_events(places / grid.fs, labels)


def is_records(path: Path) -> bool:
    """Tell a table of labels or features from a recording."""
    if path.suffix.lower() not in (".csv", ".tsv") or not path.is_file():
        return False
    with path.open("rb") as file:
        head = file.read(2048).lower()
    return bool(re.search(rb"subject.*start_s|start_s.*subject", head))
