"""Reads samples from lines of text, one line at a time."""

import math
import re
from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

from ..._signal.names import is_meant_by, kind_of, resolve_all


class Lines:
    """Gathers samples from lines that are bare, start with a signal's name, or have titles."""

    def __init__(self, axes: dict[str, int]) -> None:
        self._axes, self._number = axes, 0
        self._samples: defaultdict[str, list[list[float]]] = defaultdict(list)
        self._seen: set[str] = set()
        #: The places of each signal's cells, and the cells in a line, once the first line tells.
        self._places: dict[str, list[int]] = {}
        self._width, self._are_named = 0, False

    def add(self, line: str) -> None:
        """Take one line. A blank one is skipped."""
        self._number += 1
        if not line.strip():
            return
        parts = re.split("[,;\t]", line) if re.search("[,;\t]", line) else line.split()
        cells = [own.strip().strip('"') for own in parts]
        try:
            if self._width or self._are_named or not self._start(cells):
                self._take(cells)
        except (ValueError, LookupError) as error:
            raise ValueError(f"line {self._number:,}: {error}") from None

    def taken(self) -> dict[str, NDArray[np.float64]]:
        """Give each signal's samples since the last call."""
        samples, self._samples = self._samples, defaultdict(list)
        self._seen.update(samples)
        arrays = {name: np.transpose(own) for name, own in samples.items()}
        return {name: own if self._axes[name] > 1 else own[0] for name, own in arrays.items()}

    def require_all(self) -> None:
        """Refuse an input that never had one of the signals."""
        if lacking := [name for name in self._axes if name not in self._seen]:
            raise ValueError(f"the input had no sample of {lacking[0]}")

    def _start(self, cells: list[str]) -> bool:
        """Learn the layout from the first line, and tell whether that is one of titles."""
        are_words = [not _is_number(own) for own in cells]
        if is_header := not any(own and _is_number(own) for own in cells) and any(are_words):
            titles = dict.fromkeys(cells, "")
            for name, axes in self._axes.items():
                is_alone = len(self._axes) == 1 and len(cells) == axes and not kind_of(cells[0], "")
                found = cells if is_alone else resolve_all([name], titles)
                self._places[name] = [cells.index(own) for own in found]
            self._width = len(cells)
        elif are_words[0]:
            self._are_named = True
        elif len(self._axes) == 1:
            ((name, self._width),) = self._axes.items()
            self._places[name] = list(range(self._width))
        else:
            names = ", ".join(self._axes)
            raise ValueError(f"start each line with its signal, or the input with titles: {names}")
        return is_header

    def _take(self, cells: list[str]) -> None:
        places, width = self._places, self._width
        if self._are_named:
            meant = [own for own in self._axes if own == cells[0] or is_meant_by(cells[0], own)]
            if _is_number(cells[0]):
                raise ValueError(f"expected a signal's name first, got {cells[0]!r}")
            if not meant:  # A device may send more signals than the model needs.
                return
            width = 1 + self._axes[meant[0]]
            places = {meant[0]: list(range(1, width))}
        if len(cells) != width:
            raise ValueError(f"expected {width} cell(s), got {cells}: numbers need a decimal point")
        row = {
            name: [float(cells[at]) if cells[at] else math.nan for at in own]
            for name, own in places.items()
        }
        for name, values in row.items():
            self._samples[name].append(values)


def _is_number(cell: str) -> bool:
    try:
        float(cell or 0)
    except ValueError:
        return False
    return True
