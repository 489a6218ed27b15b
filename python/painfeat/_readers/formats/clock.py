"""Turns a time column into a sampling rate, and into each row's place on an even grid."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._engine.metadata import LONGEST_BARE_STEP, RATE_TOLERANCE
from ..._util.spelling import spelled
from ..._util.types import Floats
from ..options import TIME_UNITS

# The rows over which a clock's rounding and jitter even out.
_SPAN = 64
# Gaps are filled with NaN. One wrong timestamp must not take all memory.
_MOST_MISSING = 20_000_000

Places = NDArray[np.int64]


class Grid(NamedTuple):
    """Where a table's rows lie in time."""

    fs: float
    #: Each row's sample number, or None if no sample is missing.
    places: Places | None = None

    def spread(self, values: Floats) -> Floats:
        """Put the rows' values on the grid, with NaN where rows are missing."""
        if self.places is None:
            return values
        filled = np.full(self.places[-1] + 1, np.nan)
        filled[self.places] = values
        return filled

    def notes(self) -> tuple[str, ...]:
        """Say what is missing."""
        if self.places is None:
            return ()
        gaps, missing = (np.diff(self.places) > 1).sum(), self.places[-1] + 1 - len(self.places)
        return (f"{missing:,} missing sample(s) in {gaps:,} gap(s) are NaN",)


def grid_of_steps(fs: float, steps: Floats, lines: NDArray[np.uint64]) -> Grid:
    """Give the grid on which each row lies that many samples after the one before it."""
    missing = steps.sum() - len(steps)
    if missing == 0:
        return Grid(fs)
    if not missing <= _MOST_MISSING:
        raise ValueError(
            f"time jumps by {steps.max() / fs:g} s at line {lines[steps.argmax() + 1]}, and gaps "
            f"may hold {_MOST_MISSING:,} samples in all: mend the time, or split the file there"
        )
    return Grid(fs, np.concatenate([[0], np.cumsum(steps)]).astype(np.int64))


def grid_of_times(
    times: Floats, lines: NDArray[np.uint64], unit: str | None, fs: float | None
) -> Grid:
    """Give the grid of a time column, whose unit may be unknown. `fs` is the user's rate."""
    if not np.isfinite(times).all():
        raise ValueError(f"line {lines[np.argmin(np.isfinite(times))]} has no time")
    steps = times[1:] - times[:-1]
    if not steps.any():
        raise ValueError("its time column never advances")
    shortest, longest = steps.min(), steps.max()
    if shortest < 0:
        raise ValueError(f"time runs backwards at line {lines[np.argmax(steps < 0) + 1]}")
    mean = (times[-1] - times[0]) / len(steps)
    is_even = shortest > 0.9 * mean and longest < 1.1 * mean
    usual = mean if is_even else _usual_step(times, steps, lines, fs is not None)

    elapsed = times - times[0]
    if fs is None:
        seconds = TIME_UNITS[unit or _evident_unit(times[0], usual)]
        counts = None if is_even else np.maximum(np.rint(steps / usual), 1)
    else:
        estimates = [usual] if is_even else [usual, float(np.median(steps))]
        seconds = _unit_that_fits(estimates, unit, fs)
        counts = None if is_even else _steps_through_jitter(elapsed * seconds * fs)
    grid = Grid(1.0) if counts is None else grid_of_steps(1 / (usual * seconds), counts, lines)

    places = np.arange(len(times)) if grid.places is None else grid.places
    duration = elapsed[-1] * seconds
    measured = places[-1] / duration
    errors = np.abs(elapsed * seconds - places / measured)
    worst = errors.max()
    if worst > max(2 / measured, 0.25, 2 * longest * seconds if shortest == 0 else 0):
        raise ValueError(
            f"its rate is not steady: line {lines[errors.argmax()]} is {worst:.3g} s off an even "
            f"{measured:.6g} Hz"
        )
    # A quartz clock is good to 1e-4, but rounding the rate must not move the last row far.
    doubt = max(2 * worst / duration, min(1e-4, 0.05 / duration), 1e-12)
    return Grid(fs or _roundest(measured, doubt), grid.places)


def _usual_step(times: Floats, steps: Floats, lines: NDArray[np.uint64], has_rate: bool) -> float:
    if has_rate:
        span = max(1, min(4 * _SPAN, len(steps) // 4))
        spans = (times[span:] - times[:-span]) / span
        median = np.quantile(spans, 0.5, method="higher")
        return float(spans[np.abs(spans - median) <= 0.02 * median].mean())
    median = np.median(steps)
    short, long = steps <= 0.45 * median, steps >= 1.5 * median
    if short.any() or long.mean() > 0.25:
        row = np.argmax(short if short.any() else long)
        raise ValueError(
            f"its time steps are uneven: {steps[row]:.6g} at line {lines[row + 1]}, but mostly "
            f"{median:.6g}. If the times are only rounded or jittered, give {spelled('fs')}"
        )
    return float(steps[~long].mean())


def _evident_unit(first: float, step: float) -> str:
    for unit, seconds in TIME_UNITS.items():
        if seconds <= 1 and 5e8 < first * seconds < 5e9 and step * seconds <= 1:
            return unit  # Unix time.
    # A longer step could well be milliseconds.
    if 2e-5 < step < LONGEST_BARE_STEP:
        return "s"
    raise ValueError(
        f"its time column has steps of {step:.6g} and no unit: give {spelled('time_unit')} or "
        f"{spelled('fs')}, or name the column like 'time (ms)'"
    )


def _unit_that_fits(steps: list[float], unit: str | None, fs: float) -> float:
    # A column without a unit may also count samples.
    for seconds in [TIME_UNITS[unit]] if unit else [*TIME_UNITS.values(), 1 / fs]:
        if any(abs(step * seconds * fs - 1) <= RATE_TOLERANCE for step in steps):
            return seconds
    raise ValueError(
        f"fs is {fs:g} Hz, but its time column has steps of {steps[0]:.6g} {unit or 'with no unit'}"
    )


def _steps_through_jitter(samples: Floats) -> Floats:
    """Count the samples between rows, given their times in samples.

    A timestamp can be late for a while, but only a gap makes all later ones late.
    """
    from scipy.ndimage import minimum_filter1d

    lateness = samples - np.arange(len(samples))
    lasting = minimum_filter1d(lateness, _SPAN, mode="nearest", origin=-(_SPAN // 2))
    counts: Floats = 1 + np.maximum(np.rint(np.diff(lasting)), 0)
    # Near the end too few rows follow to tell, unless a step is longer than the usual jitter.
    steps = np.diff(samples)
    jitter = steps[:-_SPAN][counts[:-_SPAN] == 1].max(initial=1)
    counts[-_SPAN:][steps[-_SPAN:] < jitter + 0.5] = 1
    return counts


def _roundest(rate: float, doubt: float) -> float:
    digits = 0
    while abs(round(rate, digits) - rate) > doubt * rate:
        digits += 1
    return float(round(rate, digits))
