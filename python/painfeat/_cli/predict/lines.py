"""Reads samples from lines of text, one line at a time."""

import re
from collections import defaultdict, deque
from collections.abc import Iterator, Mapping

import numpy as np
from numpy.typing import NDArray

from ... import _core
from ..._model.recipe import SignalRecipe, extra_axes
from ..._readers.formats.columns import unnamed_clock
from ..._readers.text.cells import cells_of, is_number, is_text, number_of
from ..._readers.text.header import is_units_row, name_and_unit, time_column, time_unit
from ..._readers.text.layout import SAMPLED_ROWS
from ..._readers.text.rows import NumberChecker
from ..._signal.names import in_standard_unit, is_meant_by, kind_of, resolve_all
from ..._signal.units import converted, standard_spelling
from ..._util.time_names import TIME_ENDING
from .clock import LiveClock

# Spaces part the cells, except before a unit in brackets, which stays with its name.
_SPACES = re.compile(r"\s+(?![\s(\[])")
# This follows the name in "EDA=5", "EDA: 5", or "EDA 5,02" when it is split at its comma.
_AFTER_NAME = re.compile(r"[\s:=]+[-+.\d]*$")
_STARTS_AS_NUMBER = re.compile(r"[-+.]?\d(?!/)")
_COUNTER = re.compile(r"counter|index|nseq|samples?(?:[\W_]?(?:no|nr|number|index))?", re.I)
# A long gap is passed on in pieces of this many samples, to bound the memory.
_GAP_PIECE = 1 << 16
_NO_COMMAS = "use no commas both between cells and as the decimal mark"

_Row = dict[str, list[float]]


class LineParser:
    """Gathers samples from lines that are bare, start with a signal's name, or have titles."""

    def __init__(
        self,
        recipes: list[SignalRecipe],
        fs: float | Mapping[str, float] = 1.0,
        time: str | None = None,
        time_unit: str | None = None,
        decimal: str | None = None,
    ) -> None:
        self._rates = set(fs.values()) if isinstance(fs, Mapping) else {fs}
        self._time_column = time
        self._time_unit = time_unit
        self._decimal = decimal
        self._checker = NumberChecker()
        #: What parts the titles, and the titles for as long as a row of units can follow.
        self._separator = ""
        self._titles: list[str] = []
        self._recipes = {recipe.title: recipe for recipe in recipes}
        self._axis_counts = {recipe.title: 3 if recipe.is_vector else 1 for recipe in recipes}
        self._line_number = 0
        #: The first line tells either that each line starts with its signal's name, or how many
        #: cells a line has and which of them hold each signal.
        self._has_named_lines = False
        self._width = 0
        self._columns: dict[str, list[int]] = {}
        #: The clock that follows the time column, if the titles have one, and that column.
        self._clock: LiveClock[_Row] | None = None
        self._clock_column = 0
        #: While a column that no signal takes may yet run like a clock: the titles, and the rows.
        self._open_titles: list[str] = []
        self._first_rows: list[tuple[list[str], _Row]] = []
        #: The unit that the input states for each signal, and the name that starts its lines.
        self._units: dict[str, str] = {}
        self._line_names: dict[str, str] = {}
        #: The rows that wait to be taken. A number among them is a gap of that many rows.
        self._ready: deque[_Row | int] = deque()
        self._seen: set[str] = set()
        self._needed = list(self._recipes)
        self._extra_axes = extra_axes(recipes)
        if isinstance(fs, Mapping) and any(is_meant_by(name, "ACC") for name in fs):
            self._add_acceleration()

    def _add_acceleration(self) -> None:
        """Read it too if a pulse can be held against it."""
        for axes in self._extra_axes:
            self._recipes[axes.name], self._axis_counts[axes.name] = axes, 3

    def add(self, line: str) -> None:
        """Take one line. A blank one is skipped."""
        self._line_number += 1
        if not line.strip():
            return
        separator = self._separator_of(line)
        cells = _cells(line, separator)
        try:
            is_first = not (self._width or self._has_named_lines)
            if is_first and _are_titles(cells):
                self._separator = separator if len(cells) > 1 else ";"
                self._titles = cells
                self._read_titles(cells)
                return
            if is_first:
                self._start_without_titles(cells)
            titles, self._titles = self._titles, []
            if titles and _are_units(cells, titles):
                self._read_titles(list(map(_with_unit, titles, cells)))
            else:
                self._add_row(cells, separator)
        except (ValueError, LookupError) as error:
            place = "" if str(error).startswith("line ") else f"line {self._line_number:,}: "
            raise ValueError(f"{place}{error}") from None

    def _separator_of(self, line: str) -> str:
        """Commas can also be decimal marks, so the order matters."""
        if self._separator and (self._separator in line.strip(" ") or self._width == 1):
            return self._separator
        marks = "\t;|" if self._decimal == "," else "\t;|,"
        return next((mark for mark in marks if mark in line), " ")

    def finish(self) -> None:
        """Give up waiting for the lines that would tell a delay from a gap."""
        self._seek_unnamed_clock()
        if self._clock:
            self._clock.finish()

    def take_samples(self) -> Iterator[dict[str, NDArray[np.float64]]]:
        """Give each signal's samples since the last call, with a long gap in pieces."""
        samples: defaultdict[str, list[list[float]]] = defaultdict(list)
        while self._ready:
            row = self._ready.popleft()
            if not isinstance(row, int):
                for name, values in row.items():
                    samples[name].append(values)
                continue
            yield self._arrays(samples)
            samples.clear()
            for done in range(0, row, _GAP_PIECE):
                count = min(_GAP_PIECE, row - done)
                yield {
                    name: np.full((axes, count) if axes > 1 else count, np.nan)
                    for name, axes in self._axis_counts.items()
                }
        yield self._arrays(samples)

    def _arrays(self, samples: Mapping[str, list[list[float]]]) -> dict[str, NDArray[np.float64]]:
        self._seen.update(samples)
        arrays = {}
        for name, rows in samples.items():
            unit = self._units.get(name, "")
            axes, _ = converted(np.transpose(rows), unit, self._recipes[name].kind)
            arrays[name] = axes if self._axis_counts[name] > 1 else axes[0]
        return arrays

    def require_all(self) -> None:
        """Refuse an input that never had one of the signals."""
        if lacking := [name for name in self._needed if name not in self._seen]:
            raise ValueError(f"the input had no sample of {lacking[0]}")

    def _read_titles(self, cells: list[str]) -> None:
        """Find the time column, and the columns of each signal."""
        names, units = zip(*map(name_and_unit, cells), strict=True)
        clock_column = self._start_clock(list(names), units)
        others = [name for column, name in enumerate(names) if column != clock_column]
        kinds = list(map(kind_of, names, units))
        # A model's only signal takes the other columns, unless a title says what they measure.
        may_take_all = len(self._recipes) == 1 and not any(kinds)
        if kinds.count("acc") == 3:
            self._add_acceleration()
        for signal, axes in self._axis_counts.items():
            if may_take_all and len(others) == axes:
                titles = others
            else:
                titles = resolve_all([signal], dict(zip(names, units, strict=True)))
            if len(titles) != axes:
                raise ValueError(f"{signal} needs {axes} column(s), got {titles}")
            self._columns[signal] = [names.index(title) for title in titles]
            for column in self._columns[signal]:
                self._read_unit(signal, cells[column])
        self._width = len(cells)
        has_spare_column = self._width > sum(map(len, self._columns.values()))
        is_open = has_spare_column and clock_column is None and self._time_column is None
        self._open_titles = cells if is_open else []

    def _seek_unnamed_clock(self) -> None:
        """Judge the first rows as a file's are judged, and pass them on."""
        titles, rows = self._open_titles, self._first_rows
        self._open_titles, self._first_rows = [], []
        if not rows:
            return
        names, units = map(list, zip(*map(name_and_unit, titles), strict=True))
        taken: set[int | None] = {column for each in self._columns.values() for column in each}
        sample = [cells for cells, _ in rows]
        if (column := unnamed_clock(sample, names, units, taken, min(self._rates))) is not None:
            counts = [number_of(cells[column]) for cells in sample if is_number(cells[column])]
            is_counting = 2 * np.count_nonzero(np.diff(counts) == 1) > len(sample)
            self._follow_column(column, time_unit(names[column], units[column]), bool(is_counting))
        for cells, row in rows:
            self._pass_on(cells, row)

    def _follow_column(self, column: int, unit: str | None, is_counting: bool) -> None:
        unit = self._time_unit or unit
        self._clock = LiveClock(min(self._rates), unit, is_counting and not unit)
        self._clock_column = column
        self._ready = self._clock.ready

    def _start_without_titles(self, cells: list[str]) -> None:
        if self._time_column:
            raise ValueError(f"there are no titles, and so no time column {self._time_column!r}")
        if is_text(cells[0]):
            self._has_named_lines = True
        elif len(self._recipes) == 1:
            (signal,) = self._recipes
            self._width = self._axis_counts[signal]
            self._columns[signal] = list(range(self._width))
        else:
            needed = ", ".join(self._recipes)
            raise ValueError(f"start each line with its signal, or the input with titles: {needed}")

    def _start_clock(self, names: list[str], units: tuple[str, ...]) -> int | None:
        """Follow the time column, and give its place if there is one."""
        if len(self._rates) > 1:
            raise ValueError(
                "rows below titles have one rate, but --fs gives several: start each line with "
                "its signal"
            )
        column = time_column(names, self._time_column)
        if column is None and self._time_column is None:
            candidates = list(filter(TIME_ENDING.search, names))
            if len(names) > 1:
                candidates += filter(_COUNTER.fullmatch, names)
            column = names.index(candidates[0]) if candidates else None
        if column is not None:
            is_counting = bool(_COUNTER.fullmatch(names[column]))
            self._follow_column(column, time_unit(names[column], units[column]), is_counting)
        return column

    def _read_unit(self, signal: str, title: str) -> None:
        """Take a signal's unit from its title, as in a file, or refuse it."""
        recipe = self._recipes[signal]
        name, unit = name_and_unit(title)
        kind = kind_of(name, unit)
        _, standard = in_standard_unit(name if kind else recipe.kind or "", np.empty(0), unit)
        recipe.require_like(name, kind, standard)
        self._units[signal] = unit

    def _signal_meant_by(self, title: str) -> str | None:
        name, _ = name_and_unit(title)
        if name in self._axis_counts:
            return name
        return next((signal for signal in self._recipes if is_meant_by(name, signal)), None)

    def _signal_of(self, cells: list[str]) -> str | None:
        """Give the signal that a line names, unless the model does not need it."""
        title = cells[0]
        signal = self._signal_meant_by(title)
        if not is_text(title):
            raise ValueError(f"expected a signal's name first, got {title!r}")
        if signal is None:
            if len(cells) == 1 or self._signal_meant_by(_AFTER_NAME.sub("", title)):
                raise ValueError(f"expected a line like 'EDA 5.02', got {cells}")
        elif signal not in self._line_names:
            self._read_unit(signal, title)
            self._line_names[signal] = title
        elif self._line_names[signal].casefold() != title.casefold():
            earlier = self._line_names[signal]
            raise ValueError(f"{earlier!r} and {title!r} both name {signal}: send one")
        return signal

    def _add_row(self, cells: list[str], separator: str) -> None:
        columns = self._columns
        width = self._width
        if self._has_named_lines:
            if not (signal := self._signal_of(cells)):
                return
            width = 1 + self._axis_counts[signal]
            columns = {signal: list(range(1, width))}
        if len(cells) != width:
            raise ValueError(f"expected {width} cell(s), got {cells}: {_NO_COMMAS}")
        row = {
            name: self._samples(name, [cells[column] for column in signal_columns])
            for name, signal_columns in columns.items()
        }
        self._checker.check_decimal_mark(separator, self._decimal)
        self._pass_on(cells, row)

    def _pass_on(self, cells: list[str], row: _Row) -> None:
        if self._open_titles:
            self._first_rows.append((cells, row))
            if len(self._first_rows) == SAMPLED_ROWS:
                self._seek_unnamed_clock()
        elif self._clock:
            self._clock.add(cells[self._clock_column], row)
        else:
            self._ready.append(row)

    def _samples(self, signal: str, cells: list[str]) -> list[float]:
        """Read cells as a file's are read."""
        if signal not in self._needed:
            cells = [cell if is_number(cell) else "" for cell in cells]
        line, places = "\t".join(cell or "nan" for cell in cells) + "\n", range(len(cells))
        split = _core.split_table(
            line, self._line_number, ord("\t"), len(cells), places, [], True, False
        )
        return [self._checker.values_of(column, signal)[0] for column in split.numbers]


def _cells(line: str, separator: str) -> list[str]:
    if separator != " ":
        return cells_of(line, separator)
    return [cell.strip('"') for cell in _SPACES.split(line.strip())]


def _are_units(cells: list[str], titles: list[str]) -> bool:
    has_words = any(map(is_text, cells)) and not any(map(_STARTS_AS_NUMBER.match, cells))
    return has_words and len(cells) == len(titles) and is_units_row(cells, titles)


def _with_unit(title: str, unit: str) -> str:
    """Join a title and the unit below it. A dash does not take back the title's unit."""
    unit = unit.strip("()[]")
    return f"{name_and_unit(title)[0]} ({unit})" if standard_spelling(unit) else title


def _are_titles(cells: list[str]) -> bool:
    """Tell a line of words from one with a sample, or with a name and a missing sample."""
    filled = [cell for cell in cells if cell]
    return bool(filled) and all(map(is_text, filled)) and cells[1:] != [""]
