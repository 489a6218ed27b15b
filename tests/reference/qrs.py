"""R peaks, on the whole record at once and with no short cut in the search."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view


def _bell(length, power):
    taps = np.cos(np.pi * np.arange(-int(length / 2), int(length / 2) + 1) / length) ** power
    return taps / taps.sum()


def _levels(sizes):
    near = [np.sort(sizes[max(0, i - 3) : i + 4]) for i in range(len(sizes))]
    levels = np.maximum(
        [ranked[(len(ranked) - 1) // 2] for ranked in near], np.median(sizes[sizes > 0]) / 4
    )
    return np.array([levels[max(0, i - 1) : i + 2].min() for i in range(len(levels))])


def _claims(time, sharp, steep, noise, level, steep_level, duration):
    size = sharp / level
    is_narrow = size > np.maximum(1.5 * steep / steep_level, 0.17)
    floor = np.minimum(np.where(is_narrow, 1.9, 2.25) * noise / level, 0.6)
    is_sure = (size > 0.65) | (size > np.maximum(steep / steep_level, 0.17)) & (sharp > 4 * noise)
    is_sure |= is_narrow & (sharp > 1.5 * noise)
    has_t = (np.diff(time) < 0.45) & (sharp[1:] < sharp[:-1]) & (steep[1:] > 0.2 * steep[:-1])
    has_t = np.r_[has_t, False] & (size > floor)
    needed = np.maximum(floor, np.where(np.minimum(time, duration - time) < 0.3, 0.45, 0.17))
    for j in np.flatnonzero(~has_t):
        i = slice(max(0, j - 10), j)
        masks = 0.45 * (1 - (time[j] - time[i]) / 0.9) * np.minimum(sharp[i] / level[j], 1)
        needed[j] = masks.max(initial=needed[j])
    size = np.where(has_t, np.maximum(size, steep / steep_level), size)
    evidence = np.log(np.minimum(size, 0.85) / needed) + 1e-3 * np.minimum(size, 10)
    return time[evidence > -0.7], evidence[evidence > -0.7], is_sure[evidence > -0.7]


def _usual(intervals, before):
    runs = [
        intervals[i : i + 4] for i in range(max(0, before - 4), min(before + 1, len(intervals) - 3))
    ]
    if means := [run.mean() for run in runs if run.max() < 1.15 * run.min() and run.max() <= 2.5]:
        return min(means)
    near = np.sort(intervals[max(0, min(before - 9, len(intervals) - 17)) :][:17])
    near = near[near <= 2.5]
    return near[np.argmax(np.cumsum(near) > near.sum() / 2)] if len(near) else np.nan


def _late(interval, usual):
    return np.nan_to_num(0.5 * np.log(np.clip(interval / (1.1 * usual), 1, 2)))


def _likeliest(time, evidence, beats, duration):
    usual = np.array([_usual(np.diff(beats), before) for before in np.searchsorted(beats, time)])
    scores, previous = np.empty(len(time)), np.empty(len(time), int)
    for j, interval in enumerate(usual):
        gaps = time[j] - time[:j]
        costs = _late(gaps, interval) + 0.7 * np.log(np.fmax(0.85 * interval / gaps, 1))
        costs[gaps < min(np.fmax(0.55 * interval, 0.14), 0.25)] = np.inf
        ways = np.r_[-_late(time[j], interval), scores[:j] - costs]
        scores[j], previous[j] = ways.max() + evidence[j], ways.argmax() - 1
    path = [(scores - _late(duration - time, usual)).argmax()]
    while previous[path[-1]] >= 0:
        path.append(previous[path[-1]])
    return time[path[::-1]]


def _is_spike(x, time, fs):
    centre, reach, gap = round(time * fs), round(0.05 * fs), int(np.ceil(0.003 * fs))
    x = x[max(0, centre - reach) : centre + reach]
    for signed in (x, -x):
        rest = signed[np.abs(np.arange(len(x)) - signed.argmax()) >= gap]
        if gap <= signed.argmax() < len(x) - gap and signed.max() - rest.max() > 3 * np.ptp(rest):
            return fs >= 200
    return False


def _are_t_waves(time, sharp, width):
    def sides(values, end):
        return np.array([np.r_[end, values[:-1]], np.r_[values[1:], end]])

    delay = np.diff(time, prepend=0)
    is_wide = ((width > 1.15 * sides(width, 0)) & (sharp < 1.15 * sides(sharp, np.inf))).all(axis=0)
    is_blunt = (1.15 * sharp < sides(sharp, np.inf)).all(axis=0)
    is_early = delay < 0.95 * np.diff(time, append=np.inf)
    looks = np.pad((delay < 0.3) & (is_wide | is_blunt & is_early), 4)
    runs = looks[:-4] & looks[2:-2] & looks[4:]
    return runs[:-4] | runs[2:-2] | runs[4:]


def _wave(y, centre, reach, flank):
    i = np.arange(centre - reach, centre + reach + 1)
    heights = (
        (y[i] - np.maximum(y[i - flank], y[i + flank])) * (y[i] > y[i - 1]) * (y[i] >= y[i + 1])
    )
    if heights.max() <= 0:
        return centre, 0
    a, b, c = y[i[heights.argmax()] + np.array([-1, 0, 1])]
    return i[heights.argmax()] + (c - a) / (2 * (2 * b - a - c)), heights.max()


def _matched(y, centre, marks, offset, rate):
    """The place of a complex that lies as the `marks` do on theirs, if it is like them."""
    slopes, reach, most = np.diff(y), round(0.08 * rate), round(0.05 * rate)
    middles = np.rint(marks).astype(int) - offset
    template = sum(slopes[middle - reach : middle + reach] for middle in middles)
    parts = sliding_window_view(slopes[centre - reach - most : centre + reach + most], 2 * reach)
    alike = parts @ template / np.linalg.norm(parts, axis=1) / np.linalg.norm(template)
    if alike[best := alike.argmax()] < 0.6:
        return np.nan
    if 0 < best < 2 * most:
        a, b, c = alike[best - 1 : best + 2]
        best += (c - a) / (2 * (2 * b - a - c))
    return centre - most + best + offset + np.mean(marks - np.rint(marks))


def r_peaks(x, fs):
    step, margin = max(1, round(fs / 125)), 100
    rate, total, taps = fs / step, -(-len(x) // step), _bell(4 * fs / 50, 6)
    smoothed = np.convolve(np.pad(x, margin * step, "edge"), taps, "same")
    y = smoothed[::step]
    hann, apart, edge = _bell(0.2 * rate, 2), round(0.1 * rate), round(0.05 * rate)
    sharp = np.sqrt(np.convolve(np.pad(np.diff(y, 2), 1) ** 2, hann, "same"))
    steep = np.sqrt(np.convolve(np.gradient(y) ** 2, hann, "same"))
    at = margin + np.arange(edge, total - edge)
    at = at[sharp[at] == sliding_window_view(sharp, 2 * apart + 1).max(axis=1)[at - apart]]
    width = steep[at] / sharp[at]
    may_pace = (np.diff(at) < 0.26 * rate) & (steep[at[1:]] > 0.1 * steep[at[:-1]])
    may_pace = np.flatnonzero(may_pace & (np.diff(width) > 0))
    is_spike = np.array([_is_spike(x, (peak - margin) / rate, fs) for peak in at])
    if is_spike[may_pace].sum() >= max(1, 0.95 * is_spike[:-1].sum()):
        at = at[~is_spike]

    count = max(1, int(total / rate / 2))
    bounds, blocks = margin + np.arange(count + 1) * total // count, []
    for first, end in sliding_window_view(bounds, 2):
        peaks = at[(at >= first) & (at < end)]
        most = sharp[peaks].max(initial=0)
        large = np.sort(sharp[peaks][sharp[peaks] > most / 2])[::-1]
        if len(large) >= 3 * (end - first) / rate:
            most = min(most, 1.2 * large[len(large) // 3])
        blocks.append(
            [most, steep[peaks].max(initial=0), np.median(sharp[first:end:4] ** 2) ** 0.5]
        )
    (most, steepest, noise), block = np.transpose(blocks), np.searchsorted(bounds, at, "right") - 1
    around = noise[block], _levels(most)[block], _levels(steepest)[block]
    time, evidence, is_sure = _claims(
        (at - margin) / rate, sharp[at], steep[at], *around, total / rate
    )
    beats = time[is_sure]
    for _ in range(3):
        beats = _likeliest(time, evidence, beats, total / rate)
    at = margin + np.rint(beats * rate).astype(int)
    beats = beats[~_are_t_waves(beats, sharp[at], steep[at] / sharp[at])]

    spans, centres = (
        (round(0.09 * rate), round(0.04 * rate)),
        margin + np.rint(beats * rate).astype(int),
    )
    (tops, up), (bottoms, down) = (
        np.transpose([_wave(signed, i, *spans) for i in centres]) for signed in (y, -y)
    )
    leans_down = ((up - down) / np.maximum(up + down, 1e-300)).sum() < 0
    is_down = up <= 2 * down if leans_down else down > 2 * up
    places, offsets = np.where(is_down, bottoms, tops), (bottoms if leans_down else tops) - centres
    indices = np.arange(len(places))
    nearby = [indices[max(min(i - 7, len(places) - 15), 0) :][:15] for i in indices]
    usual = np.array([np.sort(offsets[near])[len(near) // 2] for near in nearby])
    is_steady = (is_down == leans_down) & (abs(offsets - usual) <= 1.5)
    for i in np.flatnonzero(~is_steady):
        steady = nearby[i][is_steady[nearby[i]]]
        if len(marks := places[np.r_[steady[steady < i][-1:], steady[steady > i][:1]]]):
            place = _matched(y, centres[i], marks, round(usual[i]), rate)
            if abs(place - places[i]) > 1:
                places[i], is_down[i] = place, leans_down
    reach = min(-(-step // 8), 4)
    firsts = np.rint(places * step).astype(int) - reach
    near = sliding_window_view(smoothed, 2 * reach + 1)[firsts]
    return firsts + np.where(is_down, near.argmin(axis=1), near.argmax(axis=1)) - margin * step
