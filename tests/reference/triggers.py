"""Events from a channel without gaps: digital codes, or a trigger's voltage, in plain NumPy."""

import numpy as np

# Codes change in no more than this share of the samples, or this many times.
_RARE = 0.1
_FEW_CHANGES = 16
# An analogue event leaves the rest by this many of the noise's SDs, and by this share of the
# largest excursion.
_OVER_NOISE = 7.0
_LEAST_SHARE = 0.15
# It is over once it has been back for these seconds, as a screen flickers and a switch bounces.
_SETTLING_S = 0.04
# The level that a channel starts on is its rest, if it holds it for this share of the time.
_LEAST_REST_SHARE = 0.2
# A code's bits can arrive a sample apart, or these seconds, but not further than the second limit.
_BIT_LAG_S = 0.002
_LONGEST_BIT_LAG_S = 0.02
# The codes of a port whose lines are all high.
_ALL_HIGH = (255, 65535)


def events(x, fs, name):
    """Give each event's sample and label."""
    if codes := _codes(x, fs):
        return codes
    onsets = _excursions(x, fs)
    return onsets, [name] * len(onsets)


def _settled_codes(starts, codes, samples, fs):
    """Pass over the runs in which a port is on its way from one held code to the next.

    Give the places of the other runs, and the sample at which each one's first bit came.
    """
    places = np.arange(len(starts))
    if fs * _LONGEST_BIT_LAG_S < 1 or (codes % 1).any() or np.abs(codes).max() > 2**32:
        return places, starts
    is_held = np.diff(starts, append=samples) > max(1, _BIT_LAG_S * fs)
    bits = codes.astype(np.int64)
    before = bits[np.maximum.accumulate(np.where(is_held, places, 0))]
    after = bits[np.minimum.accumulate(np.where(is_held, places, places[-1])[::-1])[::-1]]
    is_between = ((bits ^ before) & ~(before ^ after) == 0) & (bits != before) & (bits != after)
    kept = np.flatnonzero(~is_between)
    return kept, starts[np.r_[0, kept[:-1] + 1]]


def _high_rest(codes, lengths):
    """Give the code at which a port rests with all lines high, or else 0."""
    for high in _ALL_HIGH:
        is_high = codes == high
        # A port that starts at 0 rests there, unless its other codes come out of the high level.
        has_codes_within = (is_high[:-2] & is_high[2:] & (codes[1:-1] % high != 0)).any()
        if 2 * lengths[is_high].sum() > lengths.sum() and (codes[0] != 0 or has_codes_within):
            return high
    return 0


def _codes(x, fs):
    """Give each change to a code other than the resting one, unless the channel is analogue."""
    starts = np.flatnonzero(np.r_[True, x[1:] != x[:-1]])
    values = x[starts]
    if len(starts) > max(_FEW_CHANGES, _RARE * len(x)) or (values % 1).any():
        return None
    codes, which = np.unique(values, return_inverse=True)
    lengths = np.diff(starts, append=len(x))
    longest_held = codes[np.bincount(which, lengths).argmax()]
    rest = _high_rest(values, lengths) if values[0] == 0 else longest_held
    # A quiet converter flickers by a count or two, and its edges pass through many values.
    steps = np.abs(np.diff(values))
    if np.ptp(values) > 20 and 2 * np.count_nonzero((steps <= 2) & (rest != 0)) > len(steps):
        return None
    kept, starts = _settled_codes(starts, values, len(x), fs)
    values = values[kept]
    # A line that merely starts on its other level has not left its rest.
    is_event = (values != rest) & ((starts > 0) | (rest == 0))
    return starts[is_event], [f"{code:.0f}" for code in values[is_event]]


def _excursions(x, fs):
    """Give the sample at which each excursion has come half its way."""
    thinned = x[:: max(1, len(x) // 1_000_000) | 1]
    first_level = np.median(x[: max(3, round(0.5 * fs))])
    near = _LEAST_SHARE * np.ptp(x)
    near_first = thinned[np.abs(thinned - first_level) <= near]
    resting = near_first if len(near_first) >= _LEAST_REST_SHARE * len(thinned) else thinned
    rest = np.median(resting)
    noise = 1.48 * np.median(np.abs(thinned - rest))
    # Events that fill half of the time are no noise, if the channel seldom steps that far.
    if noise > near and resting is near_first and np.mean(np.abs(np.diff(thinned)) > near) < _RARE:
        noise = 1.48 * np.median(np.abs(near_first - rest))
    deviation = np.abs(x - rest)
    threshold = max(_OVER_NOISE * noise, _LEAST_SHARE * deviation.max())
    if not deviation.max() > threshold:
        return _through_strong_noise(x, fs)
    onsets = []
    previous_end = -np.inf
    edges = np.flatnonzero(np.diff(deviation > 0.6 * threshold, prepend=False, append=False))
    for start, end in edges.reshape(-1, 2):
        height = deviation[start:end].max()
        if start - previous_end <= _SETTLING_S * fs:
            previous_end = end  # The previous excursion goes on.
        elif height > threshold:
            previous_end = end
            if start > 0:
                onsets.append(start + np.argmax(deviation[start:end] > height / 2))
    return np.array(onsets, np.intp)


def _through_strong_noise(x, fs):
    """Search the means of short blocks, in which noise and hum are weaker."""
    width = round(_SETTLING_S * fs) | 1
    if width < 3 or len(x) < 3 * width:
        return np.empty(0, np.intp)
    means = x[: len(x) // width * width].reshape(-1, width).mean(axis=1)
    return _excursions(means, fs / width) * width
