"""Reads samples from lines of text, one line at a time."""

import math
import re
from collections import defaultdict, deque
from collections.abc import Iterator, Mapping

import numpy as np
from numpy.typing import NDArray

from ..._model.recipe import SignalRecipe
from ..._readers.live_clock import LiveClock, LiveCounter
from ..._readers.text.header import name_and_unit, time_column, time_unit
from ..._signal.names import in_standard_unit, is_meant_by, kind_of, resolve_all
from ..._signal.units import converted

# A unit in brackets stays with its name.
_SPACES = re.compile(r"\s+(?![\s(\[])")
# As in "EDA=5", "EDA: 5", or "EDA 5,02" when it is split at its comma.
_AFTER_NAME = re.compile(r"[\s:=]+[-+.\d]*$")
_CLOCK = re.compile(r"(?:(?<![A-Za-z])time|Time|TIME)(?:stamp)?(?:[\W_]+[mun]?s)?$")
_COUNTER = re.compile(r"counter|index|nseq|samples?(?:[\W_]?(?:no|nr|number|index))?", re.I)
_MOST_AT_ONCE = 1 << 16  # Lost samples.

_Row = dict[str, list[float]]


class Lines:
    """Gathers samples from lines that are bare, start with a signal's name, or have titles."""

    def __init__(
        self,
        recipes: list[SignalRecipe],
        fs: float | Mapping[str, float] = 1.0,
        time: str | None = None,
        time_unit: str | None = None,
    ) -> None:
        self._rates = set(fs.values()) if isinstance(fs, Mapping) else {fs}
        self._time, self._time_unit = time, time_unit
        #: The time column, if the titles have one, and its place.
        self._clock: LiveClock[_Row] | None = None
        self._clock_at = 0
        self._recipes, self._number = {own.title: own for own in recipes}, 0
        self._axes = {own.title: 3 if own.is_vector else 1 for own in recipes}
        #: The unit that the input states for each signal, and the name that starts its lines.
        self._units: dict[str, str] = {}
        self._called: dict[str, str] = {}
        #: The rows, and the number of lost ones for each gap.
        self._ready: deque[_Row | int] = deque()
        self._seen: set[str] = set()
        #: The places of each signal's cells, and the cells in a line, once the first line tells.
        self._places: dict[str, list[int]] = {}
        self._width, self._are_named = 0, False

    def add(self, line: str) -> None:
        """Take one line. A blank one is skipped."""
        self._number += 1
        if not (bare := line.strip()):
            return
        parts = re.split("[,;\t]", line) if re.search("[,;\t]", line) else _SPACES.split(bare)
        cells = [own.strip().strip('"') for own in parts]
        try:
            if self._width or self._are_named or not self._start(cells):
                self._take(cells)
        except (ValueError, LookupError) as error:
            raise ValueError(f"line {self._number:,}: {error}") from None

    def finish(self) -> None:
        """Give up waiting for the lines that would tell a delay from a gap."""
        if self._clock:
            self._clock.finish()

    def taken(self) -> Iterator[dict[str, NDArray[np.float64]]]:
        """Give each signal's samples since the last call, with a long gap in pieces."""
        samples: defaultdict[str, list[list[float]]] = defaultdict(list)
        while self._ready:
            if not isinstance(row := self._ready.popleft(), int):
                for name, values in row.items():
                    samples[name].append(values)
                continue
            yield self._arrays(samples)
            samples.clear()
            for done in range(0, row, _MOST_AT_ONCE):
                count = min(_MOST_AT_ONCE, row - done)
                yield {
                    name: np.full((axes, count) if axes > 1 else count, np.nan)
                    for name, axes in self._axes.items()
                }
        yield self._arrays(samples)

    def _arrays(self, samples: Mapping[str, list[list[float]]]) -> dict[str, NDArray[np.float64]]:
        self._seen.update(samples)
        arrays = {}
        for name, own in samples.items():
            unit, kind = self._units.get(name, ""), self._recipes[name].kind
            axes, _ = converted(np.transpose(own), unit, kind)
            arrays[name] = axes if self._axes[name] > 1 else axes[0]
        return arrays

    def require_all(self) -> None:
        """Refuse an input that never had one of the signals."""
        if lacking := [name for name in self._axes if name not in self._seen]:
            raise ValueError(f"the input had no sample of {lacking[0]}")

    def _start(self, cells: list[str]) -> bool:
        """Learn the layout from the first line, and tell whether that is one of titles."""
        are_words = [not _is_number(own) for own in cells]
        has_samples = any(own and _is_number(own) for own in cells) or cells[1:] == [""]
        if is_header := any(are_words) and not has_samples:
            names, units = zip(*map(name_and_unit, cells), strict=True)
            has_kinds = any(map(kind_of, names, units))
            at = self._start_clock(list(names), units)
            others = [name for place, name in enumerate(names) if place != at]
            for name, axes in self._axes.items():
                is_alone = len(self._axes) == 1 and len(others) == axes and not has_kinds
                titles = dict(zip(names, units, strict=True))
                found = others if is_alone else resolve_all([name], titles)
                if len(found) != axes:
                    raise ValueError(f"{name} needs {axes} column(s), got {list(found)}")
                self._places[name] = [names.index(own) for own in found]
                for place in self._places[name]:
                    self._adopt(name, cells[place])
            self._width = len(cells)
        elif self._time:
            raise ValueError(f"there are no titles, and so no time column {self._time!r}")
        elif are_words[0]:
            self._are_named = True
        elif len(self._axes) == 1:
            ((name, self._width),) = self._axes.items()
            self._places[name] = list(range(self._width))
        else:
            needed = ", ".join(self._axes)
            raise ValueError(f"start each line with its signal, or the input with titles: {needed}")
        return is_header

    def _start_clock(self, names: list[str], units: tuple[str, ...]) -> int | None:
        """Follow the time column, and give its place if there is one."""
        if len(self._rates) > 1:
            raise ValueError(
                "rows below titles have one rate, but --fs gives several: start each line with "
                "its signal"
            )
        at = time_column(names, self._time)
        if at is None and self._time is None:
            # A file's rows show a clock such as pc_time by how it runs. Here its name must do.
            at = next((place for place, own in enumerate(names) if _CLOCK.search(own)), None)
        if at is None and self._time is None and len(names) > 1:
            at = next((place for place, own in enumerate(names) if _COUNTER.fullmatch(own)), None)
        if at is not None:
            unit = self._time_unit or time_unit(names[at], units[at])
            kind = LiveCounter if _COUNTER.fullmatch(names[at]) and not unit else LiveClock
            self._clock, self._clock_at = kind(min(self._rates), unit), at
            self._ready = self._clock.ready
        return at

    def _adopt(self, signal: str, title: str) -> None:
        """Take a signal's unit from its title, as in a file, or refuse it."""
        (name, unit), recipe = name_and_unit(title), self._recipes[signal]
        kind = kind_of(name, unit)
        _, standard = in_standard_unit(name if kind else recipe.kind or "", np.empty(0), unit)
        recipe.require_like(name, kind, standard)
        self._units[signal] = unit

    def _meant_by(self, title: str) -> str | None:
        name, _ = name_and_unit(title)
        if name in self._axes:
            return name
        return next((own for own in self._axes if is_meant_by(name, own)), None)

    def _signal_of(self, cells: list[str]) -> str | None:
        """Give the signal that a line names, unless the model does not need it."""
        title, signal = cells[0], self._meant_by(cells[0])
        if _is_number(title):
            raise ValueError(f"expected a signal's name first, got {title!r}")
        if signal is None:
            if len(cells) == 1 or self._meant_by(_AFTER_NAME.sub("", title)):
                raise ValueError(f"expected a line like 'EDA 5.02', got {cells}")
        elif signal not in self._called:
            self._adopt(signal, title)
            self._called[signal] = title
        elif self._called[signal].casefold() != title.casefold():
            raise ValueError(f"{self._called[signal]!r} and {title!r} both name {signal}: send one")
        return signal

    def _take(self, cells: list[str]) -> None:
        places, width = self._places, self._width
        if self._are_named:
            if not (signal := self._signal_of(cells)):
                return
            width = 1 + self._axes[signal]
            places = {signal: list(range(1, width))}
        if len(cells) != width:
            raise ValueError(f"expected {width} cell(s), got {cells}: numbers need a decimal point")
        row = {
            name: [float(cells[at]) if cells[at] else math.nan for at in own]
            for name, own in places.items()
        }
        if self._clock:
            self._clock.add(cells[self._clock_at], row)
        else:
            self._ready.append(row)


def _is_number(cell: str) -> bool:
    try:
        float(cell or 0)
    except ValueError:
        return False
    return True
