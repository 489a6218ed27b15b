"""Turns a time column into a sampling rate, and into each row's place on an even grid."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ... import _core
from ..._engine.metadata import LONGEST_BARE_STEP, RATE_TOLERANCE
from ..._util.spelling import spelled
from ..._util.types import Floats
from ..options import TIME_UNITS

# The rows over which a clock's rounding and jitter even out, unless its packets are long.
_SPAN = 64
# The seconds by which the user's rate may move the last row off a computer's clock.
_MOST_DRIFT = 1.0
#: Gaps are filled with NaN. One wrong timestamp must not take all memory.
MOST_MISSING = 20_000_000

Places = NDArray[np.int64]
#: Gives a row's line in its file.
LineOf = Callable[[int], int]

_NONE = np.empty(0, np.int64)


class Grid(NamedTuple):
    """Where a table's rows lie in time."""

    fs: float
    #: The rows that follow a gap, and how many samples each gap lacks.
    after: Places = _NONE
    missing: Places = _NONE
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
        for first, missing in zip(
            self.after[::-1].tolist(), self.missing[::-1].tolist(), strict=True
        ):
            values[first + shift : end + shift] = values[first:end]
            values[first + shift - missing : first + shift] = np.nan
            end, shift = first, shift - missing
        return values

    def notes(self) -> tuple[str, ...]:
        """Say what is missing, and what became of a stated rate."""
        gaps = f"{self.missing.sum():,} missing sample(s) in {len(self.after):,} gap(s) are NaN"
        notes = (gaps,) * bool(len(self.after))
        if self.stated:
            notes += (f"its times give {self.fs:g} Hz, which is used, and not {self.stated:g} Hz",)
        return notes


def grid_of_gaps(
    fs: float, after: Places, missing: Floats, columns: int, line_of: LineOf | None = None
) -> Grid:
    """Give the grid that lacks so many samples before these rows, in each of so many columns."""
    if not missing.sum() * max(1, columns) <= MOST_MISSING:
        row = int(after[missing.argmax()])
        place = f"line {line_of(row)}" if line_of else f"sample {row}"
        raise ValueError(
            f"time jumps by {(missing.max() + 1) / fs:g} s at {place}, "
            f"and gaps may hold {MOST_MISSING:,} samples in all its signals: mend the time, or "
            "split the file there"
        )
    return Grid(fs, after[missing > 0], missing[missing > 0].astype(np.int64))


@dataclass
class Clock:
    """A time column, as the rows between which it runs evenly and their times."""

    line_of: LineOf
    #: How many signals its gaps would be filled in.
    columns: int = 1
    _rows: list[Places] = field(default_factory=list)
    _times: list[Floats] = field(default_factory=list)
    _wobble: float = 0.0
    #: What messages call a row.
    row_word: str = "line"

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
        return float(self._times[0][0])

    def _knots(self) -> tuple[Places, Floats]:
        if not self._rows:
            raise ValueError("it holds no samples")
        if len(self._rows) > 1:
            self._rows, self._times = [np.concatenate(self._rows)], [np.concatenate(self._times)]
        return self._rows[0], self._times[0]

    def part(self, first: int, end: int) -> "Clock":
        """Give the clock of some of the rows."""
        rows, times = self._knots()
        own = np.unique(np.r_[first, rows[slice(*np.searchsorted(rows, [first, end]))], end - 1])
        return Clock(
            lambda row: self.line_of(first + row),
            self.columns,
            [own - first],
            [np.interp(own, rows, times)],
            self._wobble,
        )

    def counts_rows(self, is_index: bool) -> bool:
        """Tell whole numbers that mostly rise by 1, or by anything if they are pandas' index."""
        rows, times = self._knots()
        if (
            (times != np.floor(times)).any()
            or not np.isfinite(times).all()
            or is_unix_time(times[0])
            or len(rows) < 2
        ):
            return False
        return is_index or _median(np.diff(times) / np.diff(rows), np.diff(rows)) == 1

    def counted(self, fs: float) -> Grid:
        """Give the grid of a column that numbers the rows."""
        rows, times = self._knots()
        spans = np.diff(rows)
        steps = np.diff(times) / spans
        top = 2.0 ** np.ceil(np.log2(max(times.max(), 1) + 1))
        # A device's counter of so many bits wraps.
        if top >= 16 and (times.min(), times.max()) == (0, top - 1):
            steps = np.where(steps < 0, steps + top, steps)
        if not steps.size or not steps.min() > 0:
            return Grid(fs)  # One that starts again was joined, and shows no gaps.
        return self._grid(fs, rows, np.maximum(np.rint(steps / _median(steps, spans)), 1))

    def timed(self, unit: str | None, fs: float | None) -> tuple[Grid, float]:
        """Give the grid, and the seconds in the column's unit. `fs` is the user's rate."""
        rows, times = self._knots()
        spans = rows[1:] - rows[:-1]
        steps = (times[1:] - times[:-1]) / spans
        shortest, longest = (steps.min(), steps.max()) if len(steps) else (0, 0)
        if not (shortest >= 0 and 0 < longest < np.inf):
            self._refuse(rows, times)
        usual, counts = (times[-1] - times[0]) / rows[-1], None
        is_even = shortest > 0.9 * usual and longest < 1.1 * usual
        if not is_even:
            median = _median(steps, spans)
            is_long = steps >= 1.5 * median
            usual = float(np.average(steps[~is_long], weights=spans[~is_long])) if median else 0
            counts = np.maximum(np.rint(steps / usual), 1) if usual else None
            if fs is None:
                self._require_plain(rows, steps, median, is_long)
            elif not (
                usual and _are_plain(steps, spans, usual) and _fitting_unit([usual], unit, fs)
            ):
                return self._through_jitter(
                    np.interp(np.arange(rows[-1] + 1), rows, times), unit, fs
                )
        seconds = (
            _unit_that_fits([usual], unit, fs)
            if fs
            else TIME_UNITS[unit or _evident_unit(times[0], usual)]
        )
        grid = Grid(1.0) if counts is None else self._grid(1 / (usual * seconds), rows, counts)
        elapsed = (times - times[0]) * seconds
        grid = self._steady(grid, rows, elapsed, seconds, fs)
        # Even steps from 0 can be a rounded period, added up. Other times were read off a clock.
        is_read_off = longest - shortest > 1e-6 * usual or is_unix_time(times[0] * seconds)
        if fs and is_read_off and abs(grid.places(rows[-1:])[0] / fs - elapsed[-1]) > _MOST_DRIFT:
            grid = self._steady(grid, rows, elapsed, seconds, None)._replace(stated=fs)
        return grid, seconds

    def _refuse(self, rows: Places, times: Floats) -> None:
        if not np.isfinite(times).all():
            raise ValueError(
                f"{self.row_word} {self.line_of(rows[np.argmin(np.isfinite(times))])} has no time"
            )
        if not (steps := np.diff(times)).any():
            raise ValueError("its time column never advances")
        raise ValueError(
            f"time runs backwards at {self.row_word} {self.line_of(rows[np.argmax(steps < 0)] + 1)}"
        )

    def _require_plain(
        self, rows: Places, steps: Floats, median: float, is_long: NDArray[np.bool_]
    ) -> None:
        is_short = steps <= 0.45 * median
        if is_short.any() or np.diff(rows)[is_long].sum() > 0.25 * rows[-1]:
            odd = np.argmax(is_short if is_short.any() else is_long)
            raise ValueError(
                f"its time steps are uneven: {steps[odd]:.6g} at {self.row_word} "
                f"{self.line_of(rows[odd] + 1)}, but mostly {median:.6g}. If the times are only "
                f"rounded or jittered, give {spelled('fs')}"
            )

    def _grid(self, fs: float, rows: Places, counts: Floats) -> Grid:
        """Give the grid on which each row from one knot to the next takes so many samples."""
        wide = np.flatnonzero(counts > 1)
        spans = np.diff(rows)[wide]
        after = np.repeat(rows[wide + 1] - np.cumsum(spans), spans) + np.arange(spans.sum()) + 1
        return grid_of_gaps(
            fs, after, np.repeat(counts[wide] - 1, spans), self.columns, self.line_of
        )

    def _through_jitter(self, times: Floats, unit: str | None, fs: float) -> tuple[Grid, float]:
        steps, rows = np.diff(times), np.arange(len(times))
        usual = [_usual_step(times), float(np.median(steps)), float(steps.mean())]
        ends = np.flatnonzero(steps > steps.mean())
        packet = int(np.median(np.diff(ends))) if len(ends) > 4 else 1
        if packet > _SPAN // 4:
            usual.append(float(np.median(np.diff(times[ends]) / np.diff(ends))))
        seconds = _unit_that_fits(usual, unit, fs)
        elapsed = (times - times[0]) * seconds
        grid = self._grid(fs, rows, _steps_through_jitter(elapsed * fs, max(_SPAN, 2 * packet)))
        # Rows that share a time can all be as late as their packet is long.
        allowed = 2 * steps.max() * seconds if steps.min() == 0 else 0
        allowed = max(allowed, 2 * packet / fs * (packet > _SPAN // 4))
        grid = self._steady(grid, rows, elapsed, seconds, fs, allowed)
        return _at_the_clocks_rate(grid, elapsed), seconds

    def _steady(
        self,
        grid: Grid,
        rows: Places,
        elapsed: Floats,
        seconds: float,
        fs: float | None,
        allowed: float = 0,
    ) -> Grid:
        """Check that the rows stay near the grid, and give that its rate."""
        places, duration = grid.places(rows) if len(grid.after) else rows, float(elapsed[-1])
        measured = int(places[-1]) / duration
        errors = places / measured
        np.abs(np.subtract(elapsed, errors, out=errors), out=errors)
        worst = float(errors.max())
        if worst > max(2 / measured, 0.25, allowed):
            raise ValueError(
                f"its rate is not steady: {self.row_word} {self.line_of(rows[errors.argmax()])} "
                f"is {worst:.3g} s off an even {measured:.6g} Hz"
            )
        # A quartz clock is good to 1e-4, but rounding the rate must not move the last row far.
        worst = max(worst, self._wobble * seconds / 2)
        doubt = max(2 * worst / duration, min(1e-4, 0.05 / duration), 1e-12)
        return grid._replace(fs=fs or _roundest(measured, doubt))


def _at_the_clocks_rate(grid: Grid, elapsed: Floats) -> Grid:
    """Follow a device that runs a little off its stated rate, as labels go by the computer."""
    some = np.arange(min(len(elapsed) // 4 + 1, 1 << 14))
    ends = some, len(elapsed) - 1 - some
    first, last = (np.median(elapsed[own] - grid.places(own) / grid.fs) for own in ends)
    seconds = float(np.mean(grid.places(ends[1]) - grid.places(ends[0]))) / grid.fs
    share = float(last - first) / seconds
    if abs(share) * elapsed[-1] <= _MOST_DRIFT:
        return grid
    rate = _roundest(grid.fs / (1 + share), 0.05 / float(elapsed[-1]))
    return grid._replace(fs=rate, stated=grid.fs)


def even_rate(times: Floats) -> float:
    """Give the rate of a whole clock in seconds, which may jitter but must have no gap."""
    clock = Clock(lambda row: row + 1, row_word="sample").add(times)
    # No user states this rate, so the usual step stands in. A clock that has none is refused.
    runs = len(times) > 1 and np.isfinite(times).all() and (np.diff(times) >= 0).all()
    usual = _usual_step(times) if runs else 0
    grid, _ = clock.timed("s", 1 / usual if usual else None)
    if len(grid.after):
        raise ValueError(
            f"its times have a gap or a change of rate at {times[grid.after[0] - 1]:g} s"
        )
    return _roundest((len(times) - 1) / float(times[-1] - times[0]), 1e-12)


def _usual_step(times: Floats) -> float:
    """Give the step over stretches in which jitter evens out, without those that have a gap."""
    span = max(1, min(4 * _SPAN, (len(times) - 1) // 4))
    spans = (times[span:] - times[:-span]) / span
    median = np.quantile(spans, 0.5, method="higher")
    return float(spans[np.abs(spans - median) <= 0.02 * median].mean())


def _median(steps: Floats, spans: Places) -> float:
    order = np.argsort(steps)
    counts = spans[order]
    np.cumsum(counts, out=counts)
    return float(steps[order[np.searchsorted(counts, (counts[-1] + 1) // 2)]])


def _are_plain(steps: Floats, spans: Places, usual: float) -> bool:
    """Tell steps that are all whole samples, and mostly one."""
    samples = steps / usual
    is_whole = (np.abs(samples - np.maximum(np.rint(samples), 1)) < 0.1) | (samples > _SPAN)
    return bool(is_whole.all() and spans[samples > 1.5].sum() <= 0.25 * spans.sum())


def is_unix_time(seconds: float) -> bool:
    """Tell a time from 1985 to 2128."""
    return 5e8 < seconds < 5e9


def start_of_clock(first: float, fs: float) -> tuple[datetime | None, tuple[str, ...]]:
    """Give the start time that a clock's first second tells, or a note if it is not 0."""
    if is_unix_time(first):
        return datetime.fromtimestamp(first, UTC), ()
    note = f"its clock starts at {first:g} s, but times in painfeat count from its first sample"
    return None, (note,) * bool(abs(first) > max(2 / fs, 0.05))


def _evident_unit(first: float, step: float) -> str:
    for unit, seconds in TIME_UNITS.items():
        if seconds <= 1 and is_unix_time(first * seconds) and step * seconds <= 1:
            return unit
    # A longer step could well be milliseconds.
    if 2e-5 < step < LONGEST_BARE_STEP:
        return "s"
    raise ValueError(
        f"its time column has steps of {step:.6g} and no unit: give {spelled('time_unit')} or "
        f"{spelled('fs')}, or name the column like 'time (ms)'"
    )


def _fitting_unit(
    steps: list[float], unit: str | None, fs: float, tolerance: float = RATE_TOLERANCE
) -> float | None:
    # A column without a unit may also count samples.
    for seconds in [TIME_UNITS[unit]] if unit else [*TIME_UNITS.values(), 1 / fs]:
        if any(abs(step * seconds * fs - 1) <= tolerance for step in steps):
            return seconds
    return None


def _unit_that_fits(steps: list[float], unit: str | None, fs: float) -> float:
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


def _steps_through_jitter(samples: Floats, span: int) -> Floats:
    """Count the samples between rows, given their times in samples.

    A timestamp can be late for a while, but only a gap makes all later ones late.
    """
    from scipy.ndimage import maximum_filter1d, minimum_filter1d

    lateness = samples - np.arange(len(samples))
    lasting = minimum_filter1d(lateness, span, mode="nearest", origin=-(span // 2))
    rises = np.diff(lasting)
    # A computer's clock also wanders. As far as it falls back, it can run ahead without a gap.
    wander = (
        maximum_filter1d(lasting, 8 * span, mode="nearest", origin=4 * span - 1) - lasting
    ).max()
    counts: Floats = 1 + np.where(rises > 0.5 + 2 * wander * (wander > 1), np.rint(rises), 0)
    # Near the end too few rows follow to tell, unless a step is longer than the usual jitter.
    steps = np.diff(samples)
    jitter = steps[:-span][counts[:-span] == 1].max(initial=1)
    counts[-span:][steps[-span:] < jitter + 0.5] = 1
    return counts


def _roundest(rate: float, doubt: float) -> float:
    digits = 0
    while abs(round(rate, digits) - rate) > doubt * rate:
        digits += 1
    return float(round(rate, digits))
