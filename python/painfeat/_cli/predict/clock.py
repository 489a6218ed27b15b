"""Holds back rows that come one by one, until their time column has told where the gaps are."""

import math
import re
from collections import deque
from typing import Generic, TypeVar

from ... import _core
from ..._readers.formats.timestamps import seconds_of_clock, unix_time_of_date
from ..._readers.text.cells import MISSING, is_number, number_of
from ..._util.arg_names import arg_name

T = TypeVar("T")

_OF_DAY = re.compile(r"(?:(\d+):)?(\d+):(\d\d(?:\.\d*)?)")


class LiveClock(Generic[T]):
    """Passes rows on to `ready`, with the number of lost samples wherever there is a gap."""

    def __init__(self, fs: float, unit: str | None, is_counter: bool = False) -> None:
        self.ready: deque[T | int] = deque()
        self._clock = _core.LiveClock(fs, unit, is_counter)
        self._waiting: deque[T] = deque()
        self._last = math.nan

    def add(self, cell: str, row: T) -> None:
        """Take a row. Of a packet's rows, only one need have a time."""
        time = math.nan
        if cell.lower() not in MISSING:
            time = self._last = self._parsed(cell)
        self._waiting.append(row)
        self._clock.push(time)
        self._pass_placed()

    def finish(self) -> None:
        """Pass on the rows that still wait."""
        self._clock.finish()
        self._pass_placed()

    def _parsed(self, cell: str) -> float:
        try:
            if is_number(cell) and math.isfinite(time := number_of(cell)):
                return time
            if ":" not in cell:
                raise ValueError
            self._clock.set_seconds()
            cell = cell.replace(",", ".")
            if match := _OF_DAY.fullmatch(cell):
                time = seconds_of_clock(*map(float, match.groups("0")))
                midnights = 0 if math.isnan(self._last) else round((self._last - time) / _core.DAY)
                return time + _core.DAY * max(0, midnights)
            return unix_time_of_date(cell)
        except ValueError:
            raise ValueError(
                f"the time {cell!r} is not a number, an ISO date or hh:mm:ss. To go by "
                f"{arg_name('fs')} alone, set {arg_name('time')} to an empty name"
            ) from None

    def _pass_placed(self) -> None:
        while (missing := self._clock.next_placed()) is not None:
            self.ready.append(missing or self._waiting.popleft())
