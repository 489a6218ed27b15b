"""Holds back rows that come one by one, until their time column has told where the gaps are."""

import math
import re
from collections import deque
from typing import Generic, TypeVar

import numpy as np

from ... import _core
from ..._engine.metadata import RATE_TOLERANCE
from ..._readers.formats.clock import DAY, MOST_MISSING, excel_days, unix_unit
from ..._readers.formats.timestamps import seconds_of_clock, unix_time_of_date
from ..._readers.options import TIME_UNITS
from ..._readers.text.cells import MISSING, is_number, number_of
from ..._util.arg_names import arg_name

T = TypeVar("T")

_OF_DAY = re.compile(r"(?:(\d+):)?(\d+):(\d\d(?:\.\d*)?)")
_WANDER = 0.5  # The seconds by which a computer's clock may fall back.
_SECONDS_FOR_UNIT = 4.0  # A column's unit is chosen from the rows of so many seconds.
_MOST_WAITING = 200_000
_SECOND_OR_LESS = [seconds for seconds in TIME_UNITS.values() if seconds <= 1]


class LiveClock(Generic[T]):
    """Passes rows on to `ready`, with the number of lost samples wherever there is a gap."""

    def __init__(self, fs: float, unit: str | None, is_counter: bool = False) -> None:
        self.ready: deque[T | int] = deque()
        self._fs = fs
        self._finder = _core.GapFinder(fs)
        self._counter = _core.Counter() if is_counter else None
        self._unit_seconds = TIME_UNITS[unit] if unit else None
        #: The first and the last time, in the column's unit.
        self._first = self._last = math.nan
        #: The times since the first that the finder has not had, as their unit is not yet known.
        self._unscaled: list[float] = []
        self._waiting: deque[T] = deque()
        self._passed = 0

    def add(self, cell: str, row: T) -> None:
        """Take a row. Of a packet's rows, only one need have a time."""
        time = math.nan if cell.lower() in MISSING else self._parsed(cell)
        if self._unit_seconds:
            _refuse_fall((self._last - time) * self._unit_seconds)
        if not math.isnan(time):
            self._last = time
            if math.isnan(self._first):
                self._first = time
                if not self._unit_seconds and (unit := unix_unit(time)):
                    self._unit_seconds = TIME_UNITS[unit]
        self._waiting.append(row)
        self._unscaled.append(time - self._first)
        if len(self._waiting) > _MOST_WAITING:
            raise _refusal(f"its time has not kept up with its last {_MOST_WAITING:,} rows")
        # While time stands still, its unit does not matter.
        stands_still = len(self._unscaled) == 1 and not abs(self._unscaled[0]) > 0
        has_enough = len(self._unscaled) >= max(8, _SECONDS_FOR_UNIT * self._fs)
        if self._unit_seconds or stands_still or has_enough:
            self._follow()

    def finish(self) -> None:
        """Pass on the rows that still wait."""
        self._follow()
        self._finder.finish()
        self._pass_placed()

    def _parsed(self, cell: str) -> float:
        try:
            if is_number(cell) and math.isfinite(time := number_of(cell)):
                return self._counter.unwrap(np.array([time]))[0] if self._counter else time
            if ":" not in cell:
                raise ValueError
            self._unit_seconds = 1.0
            cell = cell.replace(",", ".")
            if match := _OF_DAY.fullmatch(cell):
                time = seconds_of_clock(*map(float, match.groups("0")))
                midnights = 0 if math.isnan(self._last) else round((self._last - time) / DAY)
                return time + DAY * max(0, midnights)
            return unix_time_of_date(cell)
        except ValueError:
            raise _refusal(f"the time {cell!r} is not a number, an ISO date or hh:mm:ss") from None

    def _likeliest_unit(self, times: list[float]) -> float:
        """Give the seconds in the unit nearest to the rate. A column may also count samples."""
        steps = np.diff(np.fmax.accumulate([0.0, *times]))
        usual = float(np.median(steps))
        if usual == 1 and steps.min() >= 1:
            return 1 / self._fs
        # Rows that come in packets have no usual step.
        is_steady = steps.min() > 0 and np.sum(np.abs(steps / usual - 1) >= 0.5) <= 2
        period = (usual if is_steady else float(steps.mean())) or 1
        if excel_days(self._first, period):
            return DAY
        return min(_SECOND_OR_LESS, key=lambda unit: abs(math.log(period * unit * self._fs)))

    def _follow(self) -> None:
        times, self._unscaled = self._unscaled, []
        if not self._unit_seconds and any(abs(time) > 0 for time in times):
            self._unit_seconds = self._likeliest_unit(times)
            _refuse_fall(-np.fmin.reduce(np.diff([0, *times])) * self._unit_seconds)
        for time in times:
            self._finder.push(np.array([time * (self._unit_seconds or 0.0)]))
            if rate := self._finder.other_rate(RATE_TOLERANCE):
                raise _refusal(
                    f"{arg_name('fs')} is {self._fs:g} Hz, but the time column gives about "
                    f"{rate:.3g} Hz"
                )
        self._pass_placed()

    def _pass_placed(self) -> None:
        for row, missing in zip(*self._finder.take_gaps(), strict=True):
            self._pass_rows_before(row)
            if missing > MOST_MISSING:
                raise _refusal(f"time jumps by {missing / self._fs:g} s")
            self.ready.append(int(missing))
        self._pass_rows_before(self._finder.placed_rows())

    def _pass_rows_before(self, row: int) -> None:
        while self._passed < row:
            self.ready.append(self._waiting.popleft())
            self._passed += 1


def _refuse_fall(seconds: float) -> None:
    if seconds > _WANDER:
        raise _refusal(f"time runs backwards by {seconds:.3g} s")


def _refusal(cause: str) -> ValueError:
    return ValueError(
        f"{cause}. To go by {arg_name('fs')} alone, set {arg_name('time')} to an empty name"
    )
