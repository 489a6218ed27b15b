"""Follows the time column of rows that come one by one: finds its gaps, and checks its rate."""

import math
import re
from collections import deque
from itertools import pairwise
from statistics import median
from typing import Generic, NamedTuple, TypeVar

from .._engine.metadata import RATE_TOLERANCE
from .._util.arg_names import arg_name
from .formats.clock import MOST_MISSING, unix_unit
from .formats.dejitter import LONGEST_TICK
from .formats.timestamps import DAY, seconds_of_clock, unix_time_of_date
from .options import TIME_UNITS

T = TypeVar("T")

_OF_DAY = re.compile(r"(?:(\d+):)?(\d+):(\d\d(?:\.\d*)?)")
# Late rows are behind a gap once they have not caught up any further for so many seconds.
_PATIENCE = 2.0
_WANDER = 0.5  # The seconds by which a computer's clock may wander.
_RATE_PERIOD = 300.0  # The seconds over which the rate is checked.
_MOST_WAITING = 200_000
_SECOND_OR_LESS = [seconds for seconds in TIME_UNITS.values() if seconds <= 1]


class _Row(NamedTuple, Generic[T]):
    #: In samples.
    time: float
    cells: T


class _CheckStart(NamedTuple):
    """Where the check of the rate began."""

    place: int
    usual_lateness: float


class LiveClock(Generic[T]):
    """Passes rows on to `ready`, with the number of lost samples wherever there is a gap.

    A row's lateness is its time less its place in the signal, both in samples. A row that is late
    waits until those after it have caught up, or have stayed as late.
    """

    def __init__(self, fs: float, unit: str | None) -> None:
        self.ready: deque[T | int] = deque()
        self._fs = fs
        self._unit_seconds = TIME_UNITS[unit] if unit else None
        #: The first and the last time, in the column's unit.
        self._first = self._last = math.nan
        #: The rows that came before that unit was known.
        self._unscaled: list[tuple[float, T]] = []

        # From here on, times are in samples.
        self._rows_seen = 0
        self._last_time = 0.0
        self._last_step = 1.0
        self._next_place = 0
        self._waiting: list[_Row[T]] = []
        #: The lateness of rows that are on time, and of the last row that was passed on.
        self._usual_lateness = math.inf
        self._passed_lateness = 0.0
        #: The least lateness among the waiting rows, and the time of that row.
        self._least_lateness = math.inf
        self._least_late_time = 0.0
        #: The lateness at the last packet's end, and how far it has lately fallen between two.
        self._packet_lateness = -math.inf
        self._jitter = 0.0
        self._packet_lengths: deque[int] = deque(maxlen=6)
        self._packet_start = 0
        #: Where the check of the rate began, and what has been counted for it.
        self._check_start: _CheckStart | None = None
        self._gaps = self._lost = self._packets = 0

    def add(self, cell: str, cells: T) -> None:
        """Take a row. One without a time has that of the row above."""
        if cell.lower() not in ("", "nan"):
            self._last = self._parsed(cell)
        time = self._last
        if math.isnan(self._first):
            self._first = time
            if not self._unit_seconds and (unit := unix_unit(time)):
                self._unit_seconds = TIME_UNITS[unit]
        elapsed = 0.0 if math.isnan(time) else time - self._first
        if self._unit_seconds or not (elapsed or self._unscaled):
            self._take(_Row(elapsed * (self._unit_seconds or 0) * self._fs, cells))
        else:
            self._unscaled.append((elapsed, cells))
            if len(self._unscaled) >= max(8, 2 * _PATIENCE * self._fs):
                self._choose_unit()

    def finish(self) -> None:
        """Pass on the rows that still wait."""
        if self._unscaled:
            self._choose_unit()
        while self._waiting:
            # The last packet can be cut short, which makes its rows look late.
            self._settle(allowed=self._packet_length() - 1)

    def _parsed(self, cell: str) -> float:
        try:
            if ":" not in cell:
                if not math.isfinite(float(cell)):
                    raise ValueError
                return float(cell)
            self._unit_seconds = 1.0
            if match := _OF_DAY.fullmatch(cell):
                time = seconds_of_clock(*map(float, match.groups("0")))
                midnights = 0 if math.isnan(self._last) else round((self._last - time) / DAY)
                return time + DAY * max(0, midnights)
            return unix_time_of_date(cell)
        except ValueError:
            raise _refusal(f"the time {cell!r} is not a number, an ISO date or hh:mm:ss") from None

    def _choose_unit(self) -> None:
        """Take the unit that is nearest to the rate. A column without one may count samples."""
        times = [0.0, *(time for time, _ in self._unscaled)]
        steps = [later - earlier for earlier, later in pairwise(times)]
        usual = median(steps)
        # Rows that come in packets have no usual step.
        is_steady = 0 < min(steps) < 30 * usual and (
            sum(abs(step / usual - 1) < 0.5 for step in steps) >= len(steps) - 2
        )
        period = abs(usual if is_steady else times[-1] / len(steps)) or 1
        seconds = min(_SECOND_OR_LESS, key=lambda unit: abs(math.log(period * unit * self._fs)))
        if usual == 1 and min(steps) >= 1:
            seconds = 1 / self._fs
        self._unit_seconds = seconds
        rows, self._unscaled = self._unscaled, []
        for time, cells in rows:
            self._take(_Row(time * seconds * self._fs, cells))

    def _take(self, row: _Row[T]) -> None:
        step = row.time - self._last_time
        if step < -_WANDER * self._fs:
            raise _refusal(f"time runs backwards by {-step / self._fs:.3g} s")
        if step > 0.5:
            self._end_packet(step)
        if self._check_start is None and row.time >= self._fs:
            self._check_start = _CheckStart(self._next_place, self._usual_lateness)
            self._packets = 0
        self._last_time = row.time
        self._last_step = step if self._rows_seen else 1
        self._rows_seen += 1
        self._pass_or_hold(row)
        if len(self._waiting) > _MOST_WAITING:
            raise _refusal(f"its time has not kept up with its last {_MOST_WAITING:,} rows")

    def _end_packet(self, step: float) -> None:
        """Learn from the last row, which ended a packet and so carries its true time."""
        lateness = self._last_time - (self._rows_seen - 1)
        faded_jitter = self._jitter * 0.5 ** (step / self._fs / 30)  # It halves in 30 s.
        self._jitter = max(faded_jitter, self._packet_lateness - lateness)
        self._packet_lateness = lateness
        self._packets += 1
        # The rows of a packet share a time, or their times were counted back from one.
        if self._last_step <= 0.5 or abs(step - round(step)) > 0.01:
            self._packet_lengths.append(max(1, self._rows_seen - self._packet_start))
            self._packet_start = self._rows_seen
        while self._waiting and self._last_time - self._least_late_time > _PATIENCE * self._fs:
            self._settle()

    def _pass_or_hold(self, row: _Row[T]) -> None:
        """Let a late row wait. One that is on time is passed on with all that wait."""
        lateness = row.time - self._next_place - len(self._waiting)
        if not self._waiting or lateness < self._least_lateness - 0.5:
            self._least_lateness = lateness
            self._least_late_time = row.time
        self._waiting.append(row)
        if lateness <= self._usual_lateness + self._tolerance():
            drift = 2 * RATE_TOLERANCE * len(self._waiting)
            self._usual_lateness = min(lateness, self._usual_lateness + drift)
            self._release()

    def _packet_length(self) -> int:
        return min(self._packet_lengths) if len(self._packet_lengths) > 1 else 1

    def _tolerance(self) -> float:
        """Give the lateness that is no gap. Packets are lost whole."""
        return max(0.5 + self._jitter, min(self._packet_length() - 0.75, LONGEST_TICK * self._fs))

    def _settle(self, allowed: int = 0) -> None:
        """Decide whether a gap made the first waiting packet late, and pass that packet on."""
        waiting = self._waiting
        lateness = [row.time - self._next_place - place for place, row in enumerate(waiting)]
        least = min(lateness)
        count = lateness.index(least) + 1
        steps = [later.time - earlier.time for earlier, later in pairwise(waiting[: count + 1])]
        length = next((place + 1 for place, step in enumerate(steps) if step > 0.5), count)
        lost = least - self._usual_lateness
        # A clock that is too slow gets late without a jump.
        jump = lateness[length - 1] - self._passed_lateness
        if min(lost, jump) > max(allowed + 0.5, self._tolerance() + RATE_TOLERANCE * (length - 1)):
            if lost > MOST_MISSING:
                self._waiting = []
                raise _refusal(f"time jumps by {lost / self._fs:g} s")
            missing = round(lost)
            self.ready.append(missing)
            self._next_place += missing
            least -= missing
            self._gaps += 1
            self._lost += missing
        self._usual_lateness = least
        self._waiting = waiting[:length]
        self._release()
        for row in waiting[length:]:
            self._pass_or_hold(row)

    def _release(self) -> None:
        rows, self._waiting = self._waiting, []
        self._next_place += len(rows)
        self._passed_lateness = rows[-1].time - (self._next_place - 1)
        self._check_rate()
        self.ready.extend(row.cells for row in rows)

    def _check_rate(self) -> None:
        """Refuse a clock that drifts away from the rate, or keeps to it only by many gaps."""
        if self._check_start is None:
            return
        places = self._next_place - self._check_start.place
        drift = self._usual_lateness - self._check_start.usual_lateness
        allowed = RATE_TOLERANCE * places + _WANDER * self._fs + 1 + 2 * self._jitter
        if abs(drift) > allowed or self._gaps > 4 + self._packets / 3:
            lost = 0 if abs(drift) > allowed else self._lost
            rate = self._fs * (places - lost) / max(places + drift, 1e-9)
            raise _refusal(
                f"{arg_name('fs')} is {self._fs:g} Hz, but the time column gives about "
                f"{rate:.3g} Hz"
            )
        if places > _RATE_PERIOD * self._fs:
            self._check_start = _CheckStart(self._next_place, self._usual_lateness)
            self._packets = self._gaps = self._lost = 0


class LiveCounter(LiveClock[T]):
    """Follows a column that numbers the samples. It may wrap round, or start again."""

    _last_count = math.nan
    _highest_count = 0.0
    #: What is added to the counts so that they keep rising.
    _offset = 0.0

    def _parsed(self, cell: str) -> float:
        count = super()._parsed(cell)
        if count < self._last_count:
            period = self._highest_count + 1
            wraps = period >= 16 and math.log2(period).is_integer()
            self._offset += period if wraps else self._last_count + 1 - count
        self._last_count = count
        self._highest_count = max(self._highest_count, count)
        return count + self._offset


def _refusal(cause: str) -> ValueError:
    return ValueError(
        f"{cause}. To go by {arg_name('fs')} alone, set {arg_name('time')} to an empty name"
    )
