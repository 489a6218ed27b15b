"""Finds the rate and the gaps of samples that a computer stamped as they arrived."""

import numpy as np

from ..._util.types import Floats
from .clock import Grid, Places, grid_of_gaps

# Late packets have caught up after so many seconds, and packets.
_SECONDS, _PACKETS = 5.0, 32
#: A computer's timer and a radio's turns can delay all later packets by up to so many seconds.
LONGEST_TICK = 0.05


def grid_of_arrivals(times: Floats, stated: float, columns: int) -> tuple[Grid, float]:
    """Give the grid, and its first sample's time. The device need not keep its `stated` rate."""
    if not np.isfinite(times).all():
        raise ValueError(f"sample {np.argmin(np.isfinite(times)) + 1} has no time")
    rows = _ends_of_packets(times, stated)
    if len(rows) < 2:
        return Grid(stated), float(times[0])
    elapsed, packet = times[rows] - times[0], _packet_length(times, stated)
    span = max(1, min(2 * _PACKETS, len(rows) // 4))
    # Losses make a stream look slower than it is, and never faster.
    spans = [span, min(span, 8)] if packet == 1 else [span]
    fs = max(stated, *(_median_rate(rows, elapsed, own) or 0 for own in spans))
    if len(_gaps(rows, elapsed, fs, packet)[0]) > max(2, len(rows) / 2):
        fs = _median_rate(rows, elapsed, 1) or stated
    # At first the clock only seems to wander, as its rate is not yet known.
    for may_wander in (False, True, True):
        after, missing = _gaps(rows, elapsed, fs, packet, may_wander)
        fs = _rate_between(after, rows, elapsed) or fs
    grid = grid_of_gaps(fs, rows[after - 1] + 1, missing, columns)
    places = grid.places(rows)
    fs = _rate_between(after[:0], places, elapsed) or fs
    fs = stated if abs(fs / stated - 1) * elapsed[-1] < 0.01 else fs
    errors = elapsed - places / fs
    _require_steady(errors, elapsed, fs)
    return grid._replace(fs=fs), float(times[0] + errors.mean())


def _ends_of_packets(times: Floats, stated: float) -> Places:
    """Give the rows whose time is their own. The others have waited for them."""
    steps = np.diff(times)
    if not times[-1] > times[0]:
        if steps.min(initial=0) < -1:
            raise ValueError(f"time runs backwards at sample {steps.argmin() + 2}")
        return np.zeros(1, np.int64)
    is_end = steps > 0.5 * min(1 / stated, steps.mean())
    # The last packet can be cut short.
    return np.flatnonzero(np.r_[is_end, is_end[-1]])


def _packet_length(times: Floats, stated: float) -> float:
    """Count the rows that share a time, or whose times were counted back from one."""
    steps = np.diff(times) * stated
    is_odd = (np.abs(steps - np.rint(steps)) > 0.01) | np.r_[False, steps[:-1] <= 0.5]
    borders = np.flatnonzero(is_odd & (np.abs(steps) > 0.5))
    return float(np.median(np.diff(borders))) if len(borders) > 8 else 1.0


def _median_rate(rows: Places, elapsed: Floats, span: int) -> float | None:
    step = float(np.median((elapsed[span:] - elapsed[:-span]) / (rows[span:] - rows[:-span])))
    return 1 / step if step > 0 else None


def _span(elapsed: Floats) -> int:
    """Give the number of packets over which delays even out."""
    some = max(1, min(8 * _PACKETS, len(elapsed) // 4))
    seconds = max(float(np.median(elapsed[some:] - elapsed[:-some])) / some, 1e-6)
    return max(_PACKETS, round(_SECONDS / seconds))


def _gaps(
    rows: Places, elapsed: Floats, fs: float, length: float, may_wander: bool = True
) -> tuple[Places, Floats]:
    """Give the packets that follow a gap, and the samples that each gap lacks.

    A packet can be late for a while, but only a gap makes all later ones late.
    """
    from scipy.ndimage import minimum_filter1d

    lateness, span = elapsed * fs - rows, _span(elapsed)
    lasting = minimum_filter1d(lateness, span, mode="nearest", origin=-(span // 2))
    # A gap never makes a packet earlier, so the falls show what jitter alone can do.
    falls = -np.diff(lateness)
    falls = falls[falls > 0.01] if falls.max() > 0.01 else np.zeros(1)
    wander = (lasting[:-span] - lasting[span:]).max(initial=0) * may_wander
    least = max(0.5, 2 * wander, min(float(np.quantile(falls, 0.9)), 0.1 * fs))
    least = max(least, min(length - 0.75, LONGEST_TICK * fs))  # Packets are lost whole.
    rises, longest_delay = np.diff(lasting, prepend=lasting[0]), 1.5 * falls.max()
    after, missing = [0], []
    for packet in np.flatnonzero(rises > least / 4).tolist():
        lost = lasting[packet] - lateness[max(after[-1], packet - span) : packet].min()
        # Just before a gap or the end, a late packet has no time to catch up.
        reach = packet + span // 4
        is_cut_off = reach >= len(rows) or rises[packet:reach].max() > rises[packet] + least
        if lost > least and not (is_cut_off and lost < longest_delay):
            after.append(packet)
            missing.append(lost)
    return np.array(after[1:], np.int64), np.rint(missing)


def _rate_between(after: Places, rows: Places, elapsed: Floats) -> float | None:
    """Fit one rate to all the stretches between the gaps."""
    starts = np.r_[0, after]
    counts = np.diff(starts, append=len(rows))
    x, y = (
        own - np.repeat(np.add.reduceat(own, starts) / counts, counts) for own in (rows, elapsed)
    )
    return float(x @ x / (x @ y)) if x @ y > 0 else None


def _require_steady(errors: Floats, elapsed: Floats, fs: float) -> None:
    span = _span(elapsed)
    starts = np.arange(0, max(1, len(errors) - span + 1), span)
    floors = np.minimum.reduceat(errors, starts)
    off = np.abs(floors - np.median(floors))
    if off.max() > max(2 / fs, 0.25):
        raise ValueError(
            f"its rate is not steady: at {elapsed[starts[off.argmax()]]:.6g} s it is "
            f"{off.max():.3g} s off an even {fs:.6g} Hz"
        )
