"""Events from a channel that marks them: digital codes, a trigger's voltage, or a light sensor."""

import numpy as np
from numpy.typing import NDArray

from .._util.types import Floats
from .recording import Signal, as_events, bounds_of

# Codes change in no more than this share of the samples, or this many times.
_RARE = 0.1
_FEW = 16
# An analogue event leaves the rest by this many of the noise's SDs, and by this share of the
# largest excursion.
_OVER_NOISE = 7.0
_LEAST_SHARE = 0.15
# It is over once it has been back for these seconds, as a screen flickers and a switch bounces.
_SETTLED = 0.04
# The level that a channel starts on is its rest, if it holds it for this share of the time.
_LEAST_REST = 0.2


def changes_rarely(changes: int, samples: int) -> bool:
    """Tell codes from a measurement, by how often the value changes."""
    return changes <= max(_FEW, _RARE * samples)


def events_from(channel: Signal) -> NDArray[np.void]:
    """Give an event wherever the channel leaves its resting level, in either direction.

    A digital code is its event's label, and an analogue event has the channel's name.
    """
    is_known = np.isfinite(channel.values)
    if not is_known.any():
        return as_events([], [])
    # A column of marks is often empty but for them. Elsewhere a gap changes nothing.
    if (
        2 * np.count_nonzero(is_known) < len(is_known)
        and np.count_nonzero(is_known[1:] & is_known[:-1]) < 0.9 * is_known.sum()
    ):
        x, places = np.where(is_known, channel.values, 0), None
    else:
        places = None if is_known.all() else np.flatnonzero(is_known)
        x = channel.values if places is None else channel.values[places]
    rows, labels = _codes(x) or (_excursions(x, channel.fs), channel.name)
    return as_events(
        channel.start + (rows if places is None else places[rows]) / channel.fs, labels
    )


def _codes(x: Floats) -> tuple[NDArray[np.intp], list[str]] | None:
    """Give each change to a code other than the resting one, unless the channel is analogue."""
    starts = np.flatnonzero(np.r_[True, x[1:] != x[:-1]])
    values = x[starts]
    if not changes_rarely(len(starts), len(x)) or (values % 1).any():
        return None
    codes, which = np.unique(values, return_inverse=True)
    rest = codes[np.bincount(which, np.diff(starts, append=len(x))).argmax()]
    rest = 0 if values[0] == 0 else rest
    # A quiet converter flickers by a count or two, and its edges pass through many values.
    steps = np.abs(np.diff(values))
    if np.ptp(values) > 20 and 2 * np.count_nonzero((steps <= 2) & (rest != 0)) > len(steps):
        return None
    # A line that merely starts on its other level has not left its rest.
    is_event = (values != rest) & ((starts > 0) | (rest == 0))
    return starts[is_event], [f"{code:.0f}" for code in values[is_event]]


def _excursions(x: Floats, fs: float) -> NDArray[np.intp]:
    """Give the sample at which each excursion has come half its way."""
    some = x[:: max(1, len(x) // 1_000_000) | 1]
    first, near = np.median(x[: max(3, round(0.5 * fs))]), _LEAST_SHARE * np.ptp(x)
    at_first = some[np.abs(some - first) <= near]
    resting = at_first if len(at_first) >= _LEAST_REST * len(some) else some
    rest = np.median(resting)
    noise = 1.48 * np.median(np.abs(some - rest))
    # Events that fill half of the time are no noise, if the channel seldom steps that far.
    if noise > near and resting is at_first and np.mean(np.abs(np.diff(some)) > near) < _RARE:
        noise = 1.48 * np.median(np.abs(at_first - rest))
    away = np.abs(x - rest)
    least = max(_OVER_NOISE * noise, _LEAST_SHARE * away.max())
    if not away.max() > least:
        return _through_strong_noise(x, fs)
    onsets, end = [], -np.inf
    for start, stop in bounds_of(away > 0.6 * least):
        if (height := away[start:stop].max()) > least:
            if start - end > _SETTLED * fs and start > 0:
                onsets.append(start + np.argmax(away[start:stop] > height / 2))
            end = stop
        elif start - end <= _SETTLED * fs:
            end = stop
    return np.array(onsets, np.intp)


def _through_strong_noise(x: Floats, fs: float) -> NDArray[np.intp]:
    """Search the means of short blocks, in which noise and hum are weaker."""
    width = round(_SETTLED * fs) | 1
    if width < 3 or len(x) < 3 * width:
        return np.empty(0, np.intp)
    means = x[: len(x) // width * width].reshape(-1, width).mean(axis=1)
    return _excursions(means, fs / width) * width
