"""Finds the rate and the gaps of samples that a computer stamped as they arrived."""

import numpy as np

from ..._util.types import Floats
from .clock import Grid, Places, gaps_through_jitter, grid_of_gaps

# Delays even out over this many seconds, or this many packets if that is longer.
_CATCH_UP_SECONDS = 5.0
_CATCH_UP_PACKETS = 32


def grid_of_arrivals(times: Floats, stated: float, columns: int) -> tuple[Grid, float]:
    """Give the grid, and its first sample's time. The device need not keep its `stated` rate."""
    if not np.isfinite(times).all():
        raise ValueError(f"sample {np.argmin(np.isfinite(times)) + 1} has no time")
    rows = _ends_of_packets(times, stated)
    if len(rows) < 2:
        return Grid(stated), float(times[0])
    elapsed = times[rows] - times[0]
    span = max(1, min(2 * _CATCH_UP_PACKETS, len(rows) // 4))
    # Losses make a stream look slower than it is, and never faster.
    fs = max(stated, _median_rate(rows, elapsed, span))
    # If most packets seem to follow a gap, the device really is slower.
    if len(gaps_through_jitter(times, fs)[0]) > max(2, len(rows) / 3):
        fs = _median_rate(rows, elapsed, 1) or stated
    # A gap's length is only right once the rate is.
    for _ in range(2):
        after, missing = gaps_through_jitter(times, fs)
        starts = np.unique(np.searchsorted(rows[:-1], np.r_[0, after]))
        fs = _fitted_rate(rows, elapsed, starts) or fs
    grid = grid_of_gaps(fs, after, missing, columns)
    places = grid.places(rows)
    fs = _fitted_rate(places, elapsed, np.array([0])) or fs
    if abs(fs / stated - 1) * elapsed[-1] < 0.01:
        fs = stated
    errors = elapsed - places / fs
    _require_steady(errors, elapsed, fs)
    return grid._replace(fs=fs), float(times[0] + errors.mean())


def _ends_of_packets(times: Floats, stated: float) -> Places:
    """Give each packet's last row. Only its time is true, as the others waited for it."""
    steps = np.diff(times)
    if not times[-1] > times[0]:
        if steps.min(initial=0) < -1:
            raise ValueError(f"time runs backwards at sample {steps.argmin() + 2}")
        return np.zeros(1, np.int64)
    is_end = steps > 0.5 * min(1 / stated, steps.mean())
    # The last packet can be cut short.
    return np.flatnonzero(np.r_[is_end, is_end[-1]])


def _median_rate(rows: Places, elapsed: Floats, span: int) -> float:
    """Give the median rate over so many packets, or 0 if time mostly stands still."""
    step = float(np.median((elapsed[span:] - elapsed[:-span]) / (rows[span:] - rows[:-span])))
    return 1 / step if step > 0 else 0


def _catch_up_span(elapsed: Floats) -> int:
    """Give the number of packets over which delays even out."""
    lag = max(1, min(8 * _CATCH_UP_PACKETS, len(elapsed) // 4))
    packet_seconds = max(float(np.median(elapsed[lag:] - elapsed[:-lag])) / lag, 1e-6)
    return max(_CATCH_UP_PACKETS, round(_CATCH_UP_SECONDS / packet_seconds))


def _fitted_rate(rows: Places, elapsed: Floats, starts: Places) -> float:
    """Fit one rate to the stretches that start at these packets. It is 0 if none fits."""
    counts = np.diff(starts, append=len(rows))
    # Each stretch is centred on its mean, so that the gaps between them do not count.
    samples = rows - np.repeat(np.add.reduceat(rows, starts) / counts, counts)
    seconds = elapsed - np.repeat(np.add.reduceat(elapsed, starts) / counts, counts)
    covariance = samples @ seconds
    return float(samples @ samples / covariance) if covariance > 0 else 0


def _require_steady(errors: Floats, elapsed: Floats, fs: float) -> None:
    """Refuse a stream in which even the most punctual packets of a stretch lie off the grid."""
    span = _catch_up_span(elapsed)
    starts = np.arange(0, max(1, len(errors) - span + 1), span)
    floors = np.minimum.reduceat(errors, starts)
    off = np.abs(floors - np.median(floors))
    if off.max() > max(2 / fs, 0.25):
        raise ValueError(
            f"its rate is not steady: at {elapsed[starts[off.argmax()]]:.6g} s it is "
            f"{off.max():.3g} s off an even {fs:.6g} Hz"
        )
