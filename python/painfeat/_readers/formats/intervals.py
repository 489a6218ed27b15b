"""The intervals between beats, as a chest strap or a watch exports them."""

import re
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..._signal.recording import Recording
from ..._util.arg_names import arg_name
from ..._util.types import Floats
from ..options import ReadOptions
from ..text.cells import is_number, is_text, number_of
from ..text.decoding import Text

#: A file's name that says that its one column of numbers is intervals.
NAMED = re.compile(r"(?<![a-z])(?:rri?|ibi|ppi|nni?|hrv|intervals?)(?![a-z])", re.I)
_LONGEST_DELAY = 10.0  # Seconds.
_NO_BEATS = "so they are no list of beats: export one interval for each beat"


def is_list(start: str) -> bool:
    """Tell text that starts with one number a line."""
    return bool(re.match(r"\s*(?:[\d.]+ *\n){2}", start))


def read_hrm(path: Path, options: ReadOptions) -> Recording:
    """Read Polar's format, in which the recording interval 238 stands for each beat."""
    text = Text.of(path, options.encoding).whole()
    data = re.search(r"(?m)^\[HRData\]\s*([^\[]*)", text)
    if not (data and re.search(r"(?m)^Interval=238\b", text)):
        raise ValueError("it holds no beat intervals, which need Interval=238 and [HRData]")
    lengths = np.array(re.findall(r"(?m)^ *(\d+)", data[1]), float)
    return recording_of_intervals([lengths], "ms", None, times_are_seconds=True)


def split_cells(
    cells: list[str], rows: NDArray[np.intp], line_of: Callable[[int], int]
) -> tuple[NDArray[np.intp], Floats]:
    """Give each interval's row and length, where a cell lists those that came in one packet."""
    places, lengths = [], []
    for row in rows:
        for piece in re.split(r"[\s;|:\[\]]+|, ", cells[row]):
            if is_text(piece):
                raise ValueError(f"line {line_of(row)}: {cells[row]!r} is not a number")
            if is_number(piece):
                places.append(row)
                lengths.append(number_of(piece))
    return np.array(places, np.intp), np.array(lengths)


def _are_resampled(lengths: Floats) -> bool:
    """Tell intervals that are held, or joined by straight lines, between the true beats."""
    levels, steps = np.unique(lengths), np.diff(lengths)
    if len(levels) < 20:
        return False
    resolution, bends = np.diff(levels).min(), np.abs(np.diff(steps))
    if np.mean(steps == 0) > 0.5 and np.median(np.abs(steps[steps != 0])) > 3 * resolution:
        return True
    is_steep = np.abs(steps[1:]) > 20 * resolution
    is_straight = bends <= np.maximum(1.01 * resolution, 0.005 * np.abs(steps[1:]))
    has_corners = np.linalg.norm(bends) > 0.45 * np.linalg.norm(steps)
    return bool(has_corners and is_steep.sum() >= 20 and is_straight[is_steep].mean() > 0.3)


def _ends_by_clock(lengths: Floats, times: Floats, beat: float) -> Floats:
    """Give the intervals' ends with the clock's gaps, and refuse what does not add up to it."""
    ends, steps, span = np.cumsum(lengths), np.diff(times), times[-1] - times[0]
    # A packet can come late, but only a gap makes all later ones late.
    lasting = np.minimum.accumulate((times - ends)[::-1])[::-1]
    rises = np.diff(lasting, prepend=lasting[0])
    # Too few rows follow the last ones to tell a gap from a step of a coarse clock.
    rises[-10:][rises[-10:] < np.min(steps[steps > 0], initial=1.0)] = 0
    gaps = np.cumsum(np.where(rises > 0.75 * beat, rises, 0))
    # Late packets can make the rows span less time than the beats, but not much less.
    is_too_long = 0 < span < 0.75 * (ends[-1] - ends[0]) - _LONGEST_DELAY
    # Rows that come at a steady pace have no such excuse, in either direction.
    is_paced = np.mean(np.abs(steps - np.median(steps)) < 0.1 * np.median(steps)) > 0.9
    if is_too_long or (is_paced and np.ptp(times - ends - gaps) > 2 * beat + 0.01 * span):
        raise ValueError(
            f"its intervals add up to {ends[-1]:.6g} s, but its rows span {span:.6g} s, "
            f"{_NO_BEATS}. If they are samples of a signal, give {arg_name('fs')}"
        )
    ends += gaps
    return ends


def _in_seconds(times: Floats, beat: float) -> Floats:
    """Take a clock that states no unit to be in the one that puts its rows about a beat apart."""
    steps = np.diff(times)
    if not (steps > 0).any():
        return times
    step = np.median(steps[steps > 0])
    return times * min([1.0, 1e-3, 1e-6, 1e-9], key=lambda unit: abs(np.log(step * unit / beat)))


def recording_of_intervals(
    columns: list[Floats], unit: str, times: Floats | None, *, times_are_seconds: bool
) -> Recording:
    """Give the intervals of the first column, without those that a second one blocks.

    Each ends where the last one did, plus its length. The rows' `times` only show gaps.
    """
    lengths = columns[0]
    is_known = np.isfinite(lengths) & (lengths > 0)
    is_kept = is_known & ~(columns[1] > 0) if len(columns) > 1 else is_known
    if not is_kept.any():
        raise ValueError("it holds no valid intervals")
    # A heart beats every 0.16 to 2.5 s, so the size tells the unit.
    usual = float(np.median(lengths[is_known]))
    scale, wrong_unit = (1e-3, "s") if usual > 20 else (1.0, "ms")
    if unit.startswith("1/1024"):  # Bluetooth's unit.
        scale = 1 / 1024
    beat = usual * scale
    if not 0.16 <= beat <= 2.5 or unit.casefold() == wrong_unit:
        raise ValueError(
            f"its intervals are about {f'{usual:g} {unit}'.strip()}, which is no heart's in s or "
            f"in ms: if they are samples of a signal, give {arg_name('fs')}"
        )
    if lengths[0] <= 1 and len(lengths) > 3 and (np.diff(lengths) == 1).all():
        raise ValueError(f"its intervals only count up, {_NO_BEATS}")
    lengths = np.where(is_known, lengths, usual) * scale
    if times is not None and len(timed := np.flatnonzero(np.isfinite(times))) > 1:
        times = times if times_are_seconds else _in_seconds(times, beat)
        if len(timed) < len(times):  # A row without a time is as late as the last that has one.
            ends, before = np.cumsum(lengths), np.searchsorted(timed, range(len(times)), "right")
            times = ends + (times - ends)[timed[np.maximum(before - 1, 0)]]
        # Rows that come by the clock are empty where no beat fell, and then lack nothing.
        if np.ptp(times) < lengths[1:].sum() - beat * np.count_nonzero(~is_known) / 2:
            lengths, times, is_kept = lengths[is_known], times[is_known], is_kept[is_known]
        ends = _ends_by_clock(lengths, times, beat) if len(times) > 1 else lengths
    else:
        ends = np.cumsum(lengths)
    if _are_resampled(lengths[is_kept]):
        raise ValueError(f"its intervals are repeated or interpolated between beats, {_NO_BEATS}")
    notes = []
    if left_out := np.count_nonzero(~is_kept):
        notes.append(f"{left_out:,} interval(s) are empty or marked invalid, and left out")
    return Recording({}, intervals=np.array([ends[is_kept], lengths[is_kept]]), notes=tuple(notes))
