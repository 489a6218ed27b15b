"""The intervals between beats, as a chest strap or a watch exports them."""

import re

import numpy as np

from ..._signal.recording import Recording
from ..._util.arg_names import arg_name
from ..._util.types import Floats

#: A file's name that says that its one column of numbers is intervals.
NAMED = re.compile(r"(?<![a-z])(?:rri?|ibi|ppi|nni?|hrv|intervals?)(?![a-z])", re.I)
_LONGEST_DELAY = 10.0  # Seconds.


def is_list(start: str) -> bool:
    """Tell text that starts with one number a line."""
    return bool(re.match(r"\s*(?:[\d.]+ *\n){2}", start))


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
    beat = usual * scale
    if not 0.16 <= beat <= 2.5 or unit.casefold() == wrong_unit:
        raise ValueError(
            f"its intervals are about {f'{usual:g} {unit}'.strip()}, which is no heart's in s or "
            f"in ms: if they are samples of a signal, give {arg_name('fs')}"
        )
    lengths = np.where(is_known, lengths, usual) * scale
    ends = np.cumsum(lengths)
    if times is not None and len(times) > 1 and np.isfinite(times).all():
        times = times if times_are_seconds else _in_seconds(times, beat)
        # Late packets can make the rows span less time than the beats, but not much less.
        if 0 < times[-1] - times[0] < 0.75 * (ends[-1] - ends[0]) - _LONGEST_DELAY:
            raise ValueError(
                f"its intervals add up to {ends[-1]:.6g} s, but its rows span "
                f"{times[-1] - times[0]:.6g} s: if they are samples of a signal, and not one a "
                f"beat, give {arg_name('fs')}"
            )
        # A packet can come late, but only a gap makes all later ones late.
        lasting = np.minimum.accumulate((times - ends)[::-1])[::-1]
        rises = np.diff(lasting, prepend=lasting[0])
        ends += np.cumsum(np.where(rises > 0.75 * beat, rises, 0))
    notes = []
    if left_out := np.count_nonzero(~is_kept):
        notes.append(f"{left_out:,} interval(s) are empty or marked invalid, and left out")
    return Recording({}, intervals=np.array([ends[is_kept], lengths[is_kept]]), notes=tuple(notes))
