"""Turns a time column into a sampling rate, and into each row's place on an even grid."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import NamedTuple, NoReturn

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ... import _core
from ..._engine.metadata import LONGEST_BARE_STEP, RATE_TOLERANCE
from ..._util.arg_names import arg_name
from ..._util.types import Floats
from ..options import TIME_UNITS

# A clock's rounding and jitter even out over this many rows, unless its packets are long.
_SPAN = 64
#: The seconds in a day.
DAY = 86400
#: Excel counts days from this one.
EXCELS_DAY_0 = datetime(1899, 12, 30)
_SHORTEST_BARE_STEP = 2e-5
# The user's rate may move the last row this many seconds off a computer's clock.
_MOST_DRIFT = 1.0
#: Gaps are filled with NaN, so without a limit one wrong timestamp could take all memory.
MOST_MISSING = 20_000_000

Places = NDArray[np.int64]
#: Gives a row's line in its file.
LineOf = Callable[[int], int]

_NO_GAPS = np.empty(0, np.int64)


class Grid(NamedTuple):
    """Where a table's rows lie in time."""

    fs: float
    #: The rows that follow a gap, and how many samples each gap lacks.
    after: Places = _NO_GAPS
    missing: Places = _NO_GAPS
    #: The rate that was stated, if the times give another.
    stated: float | None = None

    def places(self, rows: Places) -> Places:
        """Give rows' sample numbers."""
        shifts: Places = np.r_[0, np.cumsum(self.missing)]
        return rows + shifts[np.searchsorted(self.after, rows, "right")]

    def spread(self, values: Floats) -> Floats:
        """Put the rows' values on the grid, with NaN in the gaps. They are moved in place."""
        if not len(self.after):
            return values
        end, shift = len(values), int(self.missing.sum())
        values = np.require(values, np.float64, ["O", "W"])
        values.resize(end + shift, refcheck=False)
        gaps = list(zip(self.after.tolist(), self.missing.tolist(), strict=True))
        for first, missing in reversed(gaps):
            values[first + shift : end + shift] = values[first:end]
            values[first + shift - missing : first + shift] = np.nan
            end = first
            shift -= missing
        return values

    def notes(self) -> list[str]:
        """Say what is missing, and what became of a stated rate."""
        notes = []
        if gaps := len(self.after):
            notes.append(f"{self.missing.sum():,} missing sample(s) in {gaps:,} gap(s) are NaN")
        if self.stated:
            notes.append(
                f"its times give {self.fs:g} Hz, which is used, and not {self.stated:g} Hz"
            )
        return notes


class Timing(NamedTuple):
    """What a time column tells: the rows' grid, and when the first row was recorded."""

    grid: Grid
    start_time: datetime | None = None
    #: The first row's time in seconds, unless that gave the start time.
    offset: float = 0.0

    def notes(self) -> list[str]:
        """Give the grid's notes, and say so if the clock does not start at 0."""
        notes = self.grid.notes()
        if abs(self.offset) > max(2 / self.grid.fs, 0.05):
            notes.append(
                f"its clock starts at {self.offset:g} s, but times in painfeat count from its "
                "first sample"
            )
        return notes


def grid_of_gaps(
    fs: float, after: ArrayLike, missing: ArrayLike, columns: int, line_of: LineOf | None = None
) -> Grid:
    """Give the grid that lacks so many samples before these rows, in each of so many columns."""
    after, missing = np.asarray(after, np.int64), np.asarray(missing, np.float64)
    if not missing.sum() * max(1, columns) <= MOST_MISSING:
        row = int(after[missing.argmax()])
        place = f"line {line_of(row)}" if line_of else f"sample {row}"
        raise ValueError(
            f"time jumps by {(missing.max() + 1) / fs:g} s at {place}, "
            f"and gaps may hold {MOST_MISSING:,} samples in all its signals: mend the time, or "
            "split the file there"
        )
    return Grid(fs, after[missing > 0], missing[missing > 0].astype(np.int64))


def gaps_through_jitter(seconds: Floats, fs: float) -> tuple[Places, Floats]:
    """Give the rows that follow a gap, and the samples that each gap lacks."""
    finder = _core.GapFinder(fs)
    finder.push(np.ascontiguousarray(seconds, np.float64))
    finder.finish()
    after, missing = finder.take_gaps()
    return np.array(after, np.int64), np.array(missing)


class Clock:
    """A time column. To save memory it keeps only its knots, the rows between which it is even.

    `columns` is the number of signals that its gaps would be filled in. Messages name a row by
    `row_word` and the number that `line_of` gives.
    """

    def __init__(
        self, columns: int = 1, line_of: LineOf = lambda row: row + 1, row_word: str = "line"
    ) -> None:
        self._columns, self._line_of, self._row_word = columns, line_of, row_word
        #: The knots' rows and times, with an array for each chunk that was added.
        self._rows: list[Places] = []
        self._times: list[Floats] = []
        #: The most by which steps that count as even differ, in the column's unit.
        self._wobble = 0.0

    def add(self, times: Floats) -> "Clock":
        """Take the next rows' times."""
        if len(times):
            rows, wobble = _core.clock_knots(np.ascontiguousarray(times, np.float64))
            self._times.append(times[rows])
            self._rows.append(rows + self._rows[-1][-1] + 1 if self._rows else rows)
            self._wobble = max(self._wobble, wobble)
        return self

    @property
    def first(self) -> float:
        """The first row's time."""
        times = self._knots()[1]
        return float(times[np.argmax(np.isfinite(times))])

    def _knots(self) -> tuple[Places, Floats]:
        if not self._rows:
            raise ValueError("it holds no samples")
        if len(self._rows) > 1:
            self._rows, self._times = [np.concatenate(self._rows)], [np.concatenate(self._times)]
        return self._rows[0], self._times[0]

    def _name(self, row: int) -> str:
        return f"{self._row_word} {self._line_of(row)}"

    def part(self, first: int, end: int) -> "Clock":
        """Give the clock of some of the rows."""
        rows, times = self._knots()
        low, high = np.searchsorted(rows, [first, end])
        knots = np.unique(np.r_[first, rows[low:high], end - 1])
        part = Clock(self._columns, lambda row: self._line_of(first + row))
        part._rows, part._times = [knots - first], [np.interp(knots, rows, times)]
        part._wobble = self._wobble
        return part

    def join_runs(self) -> int:
        """Let time that starts again go on after one missing sample, and count those places."""
        rows, times = self._knots()
        steps = np.diff(times)
        restarts = (steps < 0) & (times[1:] - times[0] < 0.1 * -steps) & (times[:-1] > times[0])
        if restarts.any():
            usual = _usual_step(np.interp(np.arange(rows[restarts.argmax()] + 1), rows, times))
            shifts = np.cumsum(np.where(restarts, 2 * usual - steps, 0))
            self._times = [times + np.r_[0, shifts]]
        return int(restarts.sum())

    def is_counter(self, is_index: bool) -> bool:
        """Tell whole numbers that mostly rise by 1, or by anything if they are pandas' index."""
        rows, times = self._knots()
        are_whole = np.isfinite(times).all() and (times == np.floor(times)).all()
        if not are_whole or is_unix_time(times[0]) or len(rows) < 2:
            return False
        return is_index or _weighted_median(np.diff(times) / np.diff(rows), np.diff(rows)) == 1

    def grid_of_counter(self, fs: float) -> Grid:
        """Give the grid of a column that numbers the rows."""
        rows, counts = self._knots()
        spans = np.diff(rows)
        steps = np.diff(_core.Counter().unwrap(counts)) / spans
        if not steps.size or not steps.min() > 0:
            return Grid(fs)
        return self._grid(fs, rows, _whole_samples(steps / _weighted_median(steps, spans)))

    def timing(self, unit: str | None, fs: float | None) -> Timing:
        """Find the rate, the gaps and the start. `fs` is the user's rate."""
        grid, unit_seconds = self._grid_and_unit(unit, fs)
        first = self.first * unit_seconds
        if unit_seconds == DAY and excel_days(self.first, 0):
            return Timing(grid, EXCELS_DAY_0 + timedelta(seconds=round(first, 3)))
        if is_unix_time(first):
            return Timing(grid, datetime.fromtimestamp(first, UTC))
        return Timing(grid, offset=first)

    def _grid_and_unit(self, unit: str | None, fs: float | None) -> tuple[Grid, float]:
        """Give the grid, and the length of the column's unit in seconds."""
        rows, times = self._knots()
        if max(2, rows[-1] / 2) <= np.count_nonzero(np.isnan(times)) < rows[-1]:
            return self._of_timed_packets(np.interp(np.arange(rows[-1] + 1), rows, times), unit, fs)
        spans = rows[1:] - rows[:-1]
        steps = (times[1:] - times[:-1]) / spans
        shortest, longest = (steps.min(), steps.max()) if len(steps) else (0, 0)
        if not (shortest >= 0 and 0 < longest < np.inf):
            self._refuse(rows, times)
        usual = (times[-1] - times[0]) / rows[-1]
        is_even = shortest > 0.9 * usual and longest < 1.1 * usual
        if not is_even:
            median = _weighted_median(steps, spans)
            is_gap = steps >= 1.5 * median
            usual = float(np.average(steps[~is_gap], weights=spans[~is_gap])) if median else 0
            if fs is None:
                self._require_no_jitter(rows, steps, median, is_gap)
            elif not (
                usual and _are_whole(steps / usual, spans) and _fitting_unit([usual], unit, fs)
            ):
                every_time = np.interp(np.arange(rows[-1] + 1), rows, times)
                return self._through_jitter(every_time, unit, fs)
        unit_seconds = _seconds_in_unit(times[0], usual, unit, fs)
        grid = Grid(1 / (usual * unit_seconds))
        if not is_even:
            grid = self._grid(grid.fs, rows, _whole_samples(steps / usual))
        elapsed = (times - times[0]) * unit_seconds
        measured = self._steady_rate(grid, rows, elapsed, unit_seconds)
        # Even steps from 0 can be a rounded period, added up. Other times were read off a clock.
        is_read_off = longest - shortest > 1e-6 * usual or is_unix_time(times[0] * unit_seconds)
        if fs and is_read_off and abs(grid.places(rows[-1:])[0] / fs - elapsed[-1]) > _MOST_DRIFT:
            return grid._replace(fs=measured, stated=fs), unit_seconds
        return grid._replace(fs=fs or measured), unit_seconds

    def _refuse(self, rows: Places, times: Floats) -> NoReturn:
        if not np.isfinite(times).all():
            raise ValueError(f"{self._name(rows[np.argmin(np.isfinite(times))])} has no time")
        steps = np.diff(times)
        if not steps.any():
            raise ValueError("its time column never advances")
        raise ValueError(f"time runs backwards at {self._name(rows[np.argmax(steps < 0)] + 1)}")

    def _require_no_jitter(
        self, rows: Places, steps: Floats, median: float, is_gap: NDArray[np.bool_]
    ) -> None:
        is_short = steps <= 0.45 * median
        if is_short.any() or np.diff(rows)[is_gap].sum() > 0.25 * rows[-1]:
            odd = np.argmax(is_short if is_short.any() else is_gap)
            raise ValueError(
                f"its time steps are uneven: {steps[odd]:.6g} at {self._name(rows[odd] + 1)}, but "
                f"mostly {median:.6g}. If the times are only rounded or jittered, give "
                f"{arg_name('fs')}"
            )

    def _grid(self, fs: float, rows: Places, samples: Floats) -> Grid:
        """Give the grid on which each row from one knot to the next takes so many samples."""
        wide = np.flatnonzero(samples > 1)
        spans = np.diff(rows)[wide]
        # Every row of a stretch with wide steps follows a gap.
        after = np.repeat(rows[wide + 1] - np.cumsum(spans), spans) + np.arange(spans.sum()) + 1
        missing = np.repeat(samples[wide] - 1, spans)
        return grid_of_gaps(fs, after, missing, self._columns, self._line_of)

    def _of_timed_packets(
        self, times: Floats, unit: str | None, fs: float | None
    ) -> tuple[Grid, float]:
        """Do as `_grid_and_unit` for packets of which only one row has a time."""
        rows = np.flatnonzero(np.isfinite(times))
        steps = np.diff(times[rows]) / np.diff(rows)
        if not steps.min() > 0:
            raise ValueError(f"time runs backwards at {self._name(rows[steps.argmin() + 1])}")
        median = np.quantile(steps, 0.5, method="lower")
        usual = float(steps[steps < 1.5 * median].mean())
        seconds = _seconds_in_unit(self.first, usual, unit, fs)
        elapsed = (times - self.first) * seconds
        grid = self._grid_through_jitter(elapsed, fs or 1 / (usual * seconds))
        measured = self._steady_rate(grid, rows, elapsed[rows], seconds)
        drift = grid.places(rows[-1:])[0] * (1 / grid.fs - 1 / measured)
        if fs and abs(drift) <= _MOST_DRIFT:
            return grid, seconds
        return grid._replace(fs=measured, stated=fs), seconds

    def _grid_through_jitter(self, elapsed: Floats, fs: float) -> Grid:
        return grid_of_gaps(fs, *gaps_through_jitter(elapsed, fs), self._columns, self._line_of)

    def _through_jitter(self, times: Floats, unit: str | None, fs: float) -> tuple[Grid, float]:
        """Do as `_grid_and_unit` for times that are rounded, late or shared by a packet."""
        steps = np.diff(times)
        ends = np.flatnonzero(steps > steps.mean())
        packet_length = float(np.median(np.diff(ends))) if len(ends) > 1 else 1
        usual_steps = [_usual_step(times), float(np.median(steps)), float(steps.mean())]
        if len(ends) > 1:
            # The first and the last packet can be cut short, and so only those between count.
            usual_steps += [
                float(np.median(np.diff(times[ends + side]) / np.diff(ends))) for side in (0, 1)
            ]
        unit_seconds = _require_fitting_unit(usual_steps, unit, fs)
        elapsed = (times - times[0]) * unit_seconds
        grid = self._grid_through_jitter(elapsed, fs)
        # Rows that share a time can all be as late as their packet is long.
        allowed = 2 * steps.max() * unit_seconds if steps.min() == 0 else 0
        if packet_length > _SPAN // 4 and len(ends) > 4:
            allowed = max(allowed, 2 * packet_length / fs)
        self._steady_rate(grid, np.arange(len(times)), elapsed, unit_seconds, allowed)
        return _at_the_clocks_rate(grid, elapsed), unit_seconds

    def _steady_rate(
        self, grid: Grid, rows: Places, elapsed: Floats, unit_seconds: float, allowed: float = 0
    ) -> float:
        """Measure the rate, and refuse rows that lie far off it. `allowed` seconds are not far."""
        places = grid.places(rows) if len(grid.after) else rows
        duration = float(elapsed[-1])
        measured = int(places[-1] - places[0]) / duration
        errors = (places - places[0]) / measured
        errors -= elapsed
        worst = float(np.abs(errors, out=errors).max())
        if worst > max(2 / measured, 0.25, allowed):
            raise ValueError(
                f"its rate is not steady: {self._name(rows[errors.argmax()])} "
                f"is {worst:.3g} s off an even {measured:.6g} Hz"
            )
        # A quartz clock is good to 1e-4, but rounding the rate must not move the last row far.
        worst = max(worst, self._wobble * unit_seconds / 2)
        return _roundest(measured, max(2 * worst / duration, min(1e-4, 0.05 / duration), 1e-12))


def _at_the_clocks_rate(grid: Grid, elapsed: Floats) -> Grid:
    """Follow a device that runs a little off its stated rate, as labels go by the computer."""
    first_rows = np.arange(min(len(elapsed) // 4 + 1, 1 << 14))
    last_rows = len(elapsed) - 1 - first_rows
    first_places, last_places = grid.places(first_rows), grid.places(last_rows)
    first_lateness = np.median(elapsed[first_rows] - first_places / grid.fs)
    last_lateness = np.median(elapsed[last_rows] - last_places / grid.fs)
    seconds_between = float(np.mean(last_places - first_places)) / grid.fs
    drift = float(last_lateness - first_lateness) / seconds_between
    if abs(drift) * elapsed[-1] <= _MOST_DRIFT:
        return grid
    rate = _roundest(grid.fs / (1 + drift), 0.05 / float(elapsed[-1]))
    return grid._replace(fs=rate, stated=grid.fs)


def even_rate(times: Floats) -> float:
    """Give the rate of a whole clock in seconds, which may jitter but must have no gap."""
    # No user states this rate, so the usual step stands in. A clock that has none is refused.
    runs_forwards = len(times) > 1 and np.isfinite(times).all() and (np.diff(times) >= 0).all()
    usual = _usual_step(times) if runs_forwards else 0
    grid = Clock(row_word="sample").add(times).timing("s", 1 / usual if usual else None).grid
    if len(grid.after):
        raise ValueError(
            f"its times have a gap or a change of rate at {times[grid.after[0] - 1]:g} s"
        )
    return _roundest((len(times) - 1) / float(times[-1] - times[0]), 1e-12)


def _usual_step(times: Floats) -> float:
    """Give the step over stretches in which jitter evens out, without those that have a gap."""
    span = max(1, min(4 * _SPAN, (len(times) - 1) // 4))
    steps = (times[span:] - times[:-span]) / span
    median = np.quantile(steps, 0.5, method="higher")
    return float(steps[np.abs(steps - median) <= 0.02 * median].mean())


def _weighted_median(steps: Floats, spans: Places) -> float:
    """Give the median of steps that each hold for so many rows."""
    order = np.argsort(steps)
    counts = spans[order]
    np.cumsum(counts, out=counts)
    return float(steps[order[np.searchsorted(counts, (counts[-1] + 1) // 2)]])


def _whole_samples(steps: Floats) -> Floats:
    """Round steps that are measured in samples. Each row takes at least one."""
    return np.maximum(np.rint(steps), 1)


def _are_whole(steps: Floats, spans: Places) -> bool:
    """Tell steps, measured in samples, that are all whole numbers and mostly 1."""
    is_whole = (np.abs(steps - _whole_samples(steps)) < 0.1) | (steps > _SPAN)
    return bool(is_whole.all() and spans[steps > 1.5].sum() <= 0.25 * spans.sum())


def is_unix_time(seconds: float) -> bool:
    """Tell a time from 1985 to 2128."""
    return 5e8 < seconds < 5e9


def unix_unit(time: float) -> str | None:
    """Give the unit in which a number is Unix time, if there is one."""
    units = ("s", "ms", "us", "ns")
    return next((unit for unit in units if is_unix_time(time * TIME_UNITS[unit])), None)


def excel_days(first: float, step: float) -> bool:
    """Tell Excel's days, of a date from 1982 to 2064, by steps that are too short for seconds."""
    return 30_000 < first < 60_000 and step < _SHORTEST_BARE_STEP


def _seconds_in_unit(first: float, step: float, stated: str | None, fs: float | None) -> float:
    """Go by the user's rate, by the stated unit, or by numbers that leave no doubt."""
    if fs:
        return _require_fitting_unit([step], stated, fs)
    if stated:
        return TIME_UNITS[stated]
    unit = unix_unit(first)
    if unit and step * TIME_UNITS[unit] <= 1:
        return TIME_UNITS[unit]
    if excel_days(first, step):
        return DAY
    # A longer step could well be milliseconds.
    if _SHORTEST_BARE_STEP < step < LONGEST_BARE_STEP:
        return 1.0
    raise ValueError(
        f"its time column has steps of {step:.6g} and no unit: give {arg_name('time_unit')} or "
        f"{arg_name('fs')}, or name the column like 'time (ms)'"
    )


def _fitting_unit(
    steps: list[float], unit: str | None, fs: float, tolerance: float = RATE_TOLERANCE
) -> float | None:
    """Give the seconds in the unit in which one of these steps agrees with the rate."""
    # A column without a unit may also count samples.
    candidates = [TIME_UNITS[unit]] if unit else [*TIME_UNITS.values(), 1 / fs, DAY]
    for seconds in candidates:
        if any(abs(step * seconds * fs - 1) <= tolerance for step in steps):
            return seconds
    return None


def _require_fitting_unit(steps: list[float], unit: str | None, fs: float) -> float:
    if seconds := _fitting_unit(steps, unit, fs):
        return seconds
    raise ValueError(
        f"fs is {fs:g} Hz, but its time column has steps of {steps[0]:.6g} {unit or 'with no unit'}"
    )


def runs_like_a_clock(times: Floats, fs: float | None) -> bool:
    """Tell from a few rows a column that rises evenly, and at the user's rate if there is one."""
    steps = np.diff(times)
    if len(steps) < 4 or not steps.min() > 0:
        return False
    usual = float(np.median(steps))
    is_even = np.abs(steps - usual) <= 0.55 * usual
    if np.count_nonzero(~is_even) > 1:
        return False
    if fs is None:
        return bool((np.abs(steps[is_even] - usual) <= 0.1 * usual).all())
    return bool(_fitting_unit([float(steps[is_even].mean())], None, fs, 0.08))


def _roundest(rate: float, tolerance: float) -> float:
    """Round a rate to the fewest decimals that change it by no more than this share."""
    digits = 0
    while abs(round(rate, digits) - rate) > tolerance * rate:
        digits += 1
    return float(round(rate, digits))
