"""Follows the time column of rows that come one by one: finds its gaps, and checks its rate."""

import math
import re
from collections import deque
from datetime import UTC, datetime
from itertools import pairwise
from statistics import median
from typing import Generic, NamedTuple, TypeVar

from .._engine.metadata import RATE_TOLERANCE
from .._util.spelling import spelled
from .formats.arrivals import LONGEST_TICK
from .formats.clock import MOST_MISSING, is_unix_time
from .options import TIME_UNITS

T = TypeVar("T")

_OF_DAY = re.compile(r"(?:(\d+):)?(\d+):(\d\d(?:\.\d*)?)")
_DAY = 86400
# Late rows are behind a gap once they have not caught up any further for so many seconds.
_PATIENCE = 2.0
# The seconds by which a computer's clock may wander, and over which its rate is judged.
_WANDER, _JUDGED = 0.5, 300.0
_MOST_HELD = 200_000


class _Row(NamedTuple, Generic[T]):
    #: In samples.
    time: float
    cells: T


class LiveClock(Generic[T]):
    """Passes rows on to `ready`, with the number of lost samples wherever there is a gap.

    A row that is late waits until those after it have caught up, or have stayed as late.
    """

    def __init__(self, fs: float, unit: str | None) -> None:
        self.ready: deque[T | int] = deque()
        self._fs, self._seconds = fs, TIME_UNITS[unit] if unit else None
        #: In the column's own unit: the first and the last time, and the rows before that is known.
        self._first = self._last = math.nan
        self._unscaled: list[tuple[float, T]] = []
        #: The rest is in samples. A row's lateness is its time less its place.
        self._time, self._place = 0.0, 0
        self._held: list[_Row[T]] = []
        #: The lateness of the last row that was passed on.
        self._passed = 0.0
        #: The lateness of rows that are on time, and the least of those held, with its time.
        self._floor, self._least, self._least_at = math.inf, math.inf, 0.0
        #: How far the lateness has lately fallen from one packet's end to the next.
        self._jitter, self._end, self._rows = 0.0, -math.inf, 0
        #: The last step, the rows of the last few packets, and the row at which they ended.
        self._step, self._lengths, self._border = 1.0, deque[int](maxlen=6), 0
        #: Since the rate is judged: the place and the floor then, and the counts from there.
        self._since: tuple[int, float] | None = None
        self._packets = self._gaps = self._lost = 0

    def add(self, cell: str, cells: T) -> None:
        """Take a row. One without a time has that of the row above."""
        time = self._last = self._last if cell.lower() in ("", "nan") else self._parsed(cell)
        if math.isnan(self._first):
            self._first = time
            units = (own for own in TIME_UNITS.values() if own <= 1 and is_unix_time(time * own))
            self._seconds = self._seconds or next(units, None)
        elapsed = 0.0 if math.isnan(time) else time - self._first
        if self._seconds or not (elapsed or self._unscaled):
            self._take(_Row(elapsed * (self._seconds or 0) * self._fs, cells))
        else:
            self._unscaled.append((elapsed, cells))
            if len(self._unscaled) >= max(8, 2 * _PATIENCE * self._fs):
                self._scale()

    def finish(self) -> None:
        """Pass on the rows that still wait."""
        if self._unscaled:
            self._scale()
        while self._held:
            # The last packet can be cut short, which makes its rows look late.
            self._settle(self._packet_length() - 1)

    def _parsed(self, cell: str) -> float:
        try:
            if ":" not in cell:
                if math.isfinite(number := float(cell)):
                    return number
                raise ValueError
            self._seconds = 1.0
            if found := _OF_DAY.fullmatch(cell):
                time = 3600 * int(found[1] or 0) + 60 * int(found[2]) + float(found[3])
                midnights = 0 if math.isnan(self._last) else round((self._last - time) / _DAY)
                return time + _DAY * max(0, midnights)
            moment = datetime.fromisoformat(cell.replace("/", "-"))
            return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
        except ValueError:
            raise _refusal(f"the time {cell!r} is not a number, an ISO date or hh:mm:ss") from None

    def _scale(self) -> None:
        """Take the unit that is nearest to the rate. A column without one may count samples."""
        rows, self._unscaled = self._unscaled, []
        times = [0.0, *(time for time, _ in rows)]
        steps = [b - a for a, b in pairwise(times)]
        usual = median(steps)
        # Rows that come in packets have no usual step.
        is_plain = usual > 0 and sum(abs(own / usual - 1) < 0.5 for own in steps) >= len(steps) - 2
        step = usual if is_plain and usual * 30 > min(steps) > 0 else times[-1] / len(steps)
        units = [own for own in TIME_UNITS.values() if own <= 1]
        self._seconds = min(units, key=lambda own: abs(math.log(abs(step or 1) * own * self._fs)))
        if usual == 1 and min(steps) >= 1:
            self._seconds = 1 / self._fs
        for time, cells in rows:
            self._take(_Row(time * self._seconds * self._fs, cells))

    def _take(self, row: _Row[T]) -> None:
        step = row.time - self._time
        if step < -_WANDER * self._fs:
            raise _refusal(f"time runs backwards by {-step / self._fs:.3g} s")
        if step > 0.5:  # The row before ended a packet, so its time was its own.
            end = self._time - (self._rows - 1)
            self._jitter = max(self._jitter * 0.5 ** (step / self._fs / 30), self._end - end)
            self._end, self._packets = end, self._packets + 1
            # The rows of a packet share a time, or their times were counted back from one.
            if self._step <= 0.5 or abs(step - round(step)) > 0.01:
                self._lengths.append(max(1, self._rows - self._border))
                self._border = self._rows
            while self._held and self._time - self._least_at > _PATIENCE * self._fs:
                self._settle()
        if self._since is None and row.time >= self._fs:
            self._since, self._packets = (self._place, self._floor), 0
        self._time, self._step, self._rows = row.time, step if self._rows else 1, self._rows + 1
        self._sort(row)
        if len(self._held) > _MOST_HELD:
            raise _refusal(f"its time has not kept up with its last {_MOST_HELD:,} rows")

    def _sort(self, row: _Row[T]) -> None:
        lateness = row.time - self._place - len(self._held)
        if not self._held or lateness < self._least - 0.5:
            self._least, self._least_at = lateness, row.time
        self._held.append(row)
        if lateness <= self._floor + self._tolerance():
            self._floor = min(lateness, self._floor + 2 * RATE_TOLERANCE * len(self._held))
            self._release()

    def _packet_length(self) -> int:
        return min(self._lengths) if len(self._lengths) > 1 else 1

    def _tolerance(self) -> float:
        """Give the lateness that is no gap. Packets are lost whole."""
        return max(0.5 + self._jitter, min(self._packet_length() - 0.75, LONGEST_TICK * self._fs))

    def _settle(self, allowed: int = 0) -> None:
        """Decide what made the first of the held rows late."""
        held = self._held
        lateness = [row.time - self._place - at for at, row in enumerate(held)]
        least = min(lateness)
        count = lateness.index(least) + 1
        steps = [b.time - a.time for a, b in pairwise(held[: count + 1])]
        packet = next((at + 1 for at, own in enumerate(steps) if own > 0.5), count)
        lost = least - self._floor
        # A clock that is too slow gets late without a jump.
        jump = lateness[packet - 1] - self._passed
        if min(lost, jump) > max(allowed + 0.5, self._tolerance() + RATE_TOLERANCE * (packet - 1)):
            if lost > MOST_MISSING:
                self._held = []
                raise _refusal(f"time jumps by {lost / self._fs:g} s")
            missing = round(lost)
            self.ready.append(missing)
            self._place, least = self._place + missing, least - missing
            self._gaps, self._lost = self._gaps + 1, self._lost + missing
        self._floor, self._held = least, held[:packet]
        self._release()
        for row in held[packet:]:
            self._sort(row)

    def _release(self) -> None:
        self._place += len(self._held)
        self._passed = self._held[-1].time - (self._place - 1)
        rows, self._held = self._held, []
        self._judge()
        self.ready.extend(row.cells for row in rows)

    def _judge(self) -> None:
        if self._since is None:
            return
        places, drift = self._place - self._since[0], self._floor - self._since[1]
        allowed = RATE_TOLERANCE * places + _WANDER * self._fs + 1 + 2 * self._jitter
        if abs(drift) > allowed or self._gaps > 4 + self._packets / 3:
            lost = 0 if abs(drift) > allowed else self._lost
            rate = self._fs * (places - lost) / max(places + drift, 1e-9)
            raise _refusal(
                f"{spelled('fs')} is {self._fs:g} Hz, but the time column gives about {rate:.3g} Hz"
            )
        if places > _JUDGED * self._fs:
            self._since = self._place, self._floor
            self._packets = self._gaps = self._lost = 0


class LiveCounter(LiveClock[T]):
    """The same for a column that numbers the samples. It may wrap round, or start again."""

    def __init__(self, fs: float, unit: str | None) -> None:
        super().__init__(fs, unit)
        self._count, self._most, self._skipped = math.nan, 0.0, 0.0

    def _parsed(self, cell: str) -> float:
        count = super()._parsed(cell)
        if count < self._count:
            top = self._most + 1
            wraps = top >= 16 and math.log2(top).is_integer()
            self._skipped += top if wraps else self._count + 1 - count
        self._count, self._most = count, max(self._most, count)
        return count + self._skipped


def _refusal(cause: str) -> ValueError:
    return ValueError(
        f"{cause}. To go by {spelled('fs')} alone, set {spelled('time')} to an empty name"
    )
