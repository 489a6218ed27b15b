"""The core's quality flags and its repair of artefacts, one window at a time.

The artefacts and the beats come from the array functions, which have twins of their own.
"""

import numpy as np

import painfeat as pf
from reference.artefacts import _hum, runs, tolerance, with_partial_contact

EDA_RANGE = (0.01, 100)
LEAST_RATES = {"ecg": 50, "ppg": 8}


def _block(fs):
    return max(1, int(fs / 4 + 0.1))


def _side(clean, block):
    """Give the level, centre and slope of samples that run away from an artefact."""
    count = min(-(-block // 4), len(clean))
    if not count:
        return None
    apart = min(block, len(clean) - count)
    level = clean[:count].mean()
    return level, (count - 1) / 2, (clean[apart : apart + count].mean() - level) / max(apart, 1)


def _lone_step(x):
    if not np.isfinite(x).all():
        return None
    steps = np.diff(x)
    second, largest = np.sort(np.abs(np.r_[0, steps]))[-2:]
    is_lone = largest > 4 * second and largest > tolerance(x[0])
    return steps[np.abs(steps).argmax()] if is_lone else None


def _line(x, spans, index, fs):
    """Give an artefact's bridge: its first value, its slope, and the step that it hides."""
    (first, end), block = spans[index], _block(fs)
    earliest = spans[index - 1][1] if index else 0
    latest = spans[index + 1][0] if index + 1 < len(spans) else len(x)
    before, after = _side(x[earliest:first][::-1], block), _side(x[end:latest], block)
    if not (before and after):
        return (before or after or [0])[0], 0, 0
    (level, centre, slope), (next_level, next_centre, next_slope) = before, after
    distance, change = centre + end - first + 1 + next_centre, next_level - level
    if (step := _lone_step(x[first - 1 : end + 1])) is not None:
        unexplained = max(step, min(change, 0))
    else:
        reach = min(distance, 1.5 * fs) * np.array([0, -slope, next_slope])
        later = _side(x[end:latest][int(3 * fs) :], block)
        recovered = (next_level - later[0] if later else 0) - max(slope, 0) * 3 * fs
        is_response = change > 0 and (end - first <= block or recovered > 0.2 * change)
        unexplained = 0 if is_response else change - np.clip(change, reach.min(), reach.max())
    shift = unexplained if abs(unexplained) > 0.25 * tolerance(level) else 0
    rise = (change - shift) / distance
    return level + rise * (centre + 1), rise, shift


def bridged(x, marked, fs):
    """Give the whole signal with every artefact bridged, and every step taken out."""
    out, spans, offset = x.copy(), runs(marked), 0
    for index, (first, end) in enumerate(spans):
        start, slope, shift = _line(x, spans, index, fs)
        out[first:end] = start + slope * np.arange(end - first) - offset
        offset += shift
        out[end:] = x[end:] - offset
    return out


def marks(x, fs):
    """Give a recording's artefacts, gaps, samples out of range and gradual returns of contact."""
    marked = np.zeros(len(x), bool)
    for first, end in runs(np.isfinite(x)):
        if end - first >= 10:
            marked[first:end] = pf.eda_artefacts(x[first:end], fs=fs)
    rests_at_zero = ((x < EDA_RANGE[0]) & ~marked).mean() > 0.05 and (x > 0.05).any()
    least = -EDA_RANGE[1] if rests_at_zero or (x < 0).mean() > 0.05 else EDA_RANGE[0]
    if not ((x >= EDA_RANGE[0]) & (x <= EDA_RANGE[1])).all():
        marked = with_partial_contact(x, marked | ~((x >= least) & (x <= EDA_RANGE[1])), fs)
    spans, block = runs(marked), _block(fs)
    for index, span in enumerate(spans):
        drop = -_line(x, spans, index, fs)[2]
        clean = x[span[1] : spans[index + 1][0] - 1 if index + 1 < len(spans) else len(x)]
        levels = clean[: len(clean) // block * block].reshape(-1, block).mean(axis=1)
        gains = levels[: int(5 * fs / block)] - levels[:1]
        if drop > 0 and len(gains):
            soon, most = gains[: int(2 * fs / block)].max(), gains.max()
            if soon >= 0.25 * drop and most <= drop + tolerance(levels[0]):
                span[1] += block * (1 + np.argmax(gains >= 0.95 * most))
                marked[slice(*span)] = True
    return marked


def _repaired(raw, bridge, marked):
    """Give a window with its artefacts bridged, or None if that cannot be trusted."""
    if marked.mean() > 0.25 or not np.isfinite(raw).all():
        return None
    steps = (raw - bridge)[~marked]
    x = bridge + steps.mean()
    level, rise = abs(x.mean()), (steps - np.minimum.accumulate(steps)).max()
    is_sound = np.ptp(steps) <= 0.25 * level and rise <= 0.2 * np.sqrt(level)
    return x if is_sound and level >= 0.02 and x.min() >= EDA_RANGE[0] else None


def _is_cut_off(x, extreme):
    _, counts = np.unique(np.abs(x - extreme), return_counts=True)
    is_held = (x == extreme).sum() >= max(5, 0.01 * len(x))
    return is_held and len(counts) >= 16 and counts[0] >= 5 * counts[1:6].max()


def _flank(depths):
    """Give the samples at the top, the slope below it, and whether it is rounded, on one side."""
    held = np.r_[depths != 0, True].argmax()
    depths = depths[held:][: np.r_[~np.isfinite(depths[held:]), True].argmax()]
    slope, inner, is_rounded = None, None, False
    for place in range(1, len(depths)):
        depth, deepest = depths[place], max(0, depths[:place].max())
        if depth < deepest - 1.5:
            return held, deepest if slope is None else slope, False
        if inner is None:
            if depth >= depths[0] + 1.5:
                inner, slope = place, (depth - depths[0]) / place
            continue
        is_steeper = (depth - depths[inner]) / (place - inner) >= 1.79 * slope
        is_rounded |= depths[0] <= 3.5 and depth >= 2.9 * depths[inner] and is_steeper
        if depth >= 7.9 * depths[inner]:
            break
    return held, slope, is_rounded


def _is_smooth_top(whole, place, top):
    changes = np.abs(np.diff(whole[place]))
    depths = (top - whole) / changes[changes > 0].min()
    first, _ = max(reversed(runs(whole[place] == top)), key=lambda run: run[1] - run[0])
    earlier, later = np.split(depths, [place.start + first])
    held, slopes, rounded = zip(_flank(earlier[::-1]), _flank(later), strict=True)
    seen = np.array([slope for slope in slopes if slope is not None])
    with np.errstate(divide="ignore"):
        hidden = sum(held) / 4 / np.mean(1 / seen) if len(seen) else np.inf
    return hidden <= 6.1 or any(rounded)


def _is_long_still(x, middle, fs):
    stretch = np.cumsum(np.r_[0, ~(np.abs(np.diff(x)) < 5e-5)])
    return (stretch == stretch[middle]).sum() >= min(60 * fs, len(x))


def _has_hum(x, first, end, fs):
    block = _block(fs)
    starts = [min(start, max(end, block) - block) for start in range(first, end, block)]
    blocks = [x[start : start + block] for start in starts if fs >= 90]
    whole = [part for part in blocks if len(part) == block and np.isfinite(part).all()]
    hums = [hum for part in whole if (hum := _hum(part, fs)) is not None]
    return any(np.mean(hum**2) > 0.1**2 / 2 for hum in hums)


def _lacks_beats(x, signal, invert):
    if signal.fs < LEAST_RATES.get(signal.kind, np.inf) or len(x) < 2 * signal.fs:
        return False
    if signal.kind == "ecg":
        return np.isnan(pf.hrv(x, fs=signal.fs, features="rr_rejected")[0])
    return np.isnan(pf.ppg(x, fs=signal.fs, features="rr_rejected", invert=invert)[0])


@np.errstate(invalid="ignore")  # The difference of two infinities.
def judged(windows, invert=False):
    """Give each window's quality, and its samples after any repair."""
    signal, qualities, samples = windows.signal, [], []
    whole, fs, kind = np.asarray(signal.values, float), signal.fs, signal.kind
    is_eda = kind == "eda" and signal.unit in ("µS", "")
    has_marks = is_eda and fs >= 2
    marked = marks(whole, fs) if has_marks else np.zeros(len(whole), bool)
    bridge = bridged(whole, marked, fs)
    least, most = (10, 45) if (kind, signal.unit) == ("temp", "°C") else (-np.inf, np.inf)
    least, most = EDA_RANGE if is_eda else (least, most)
    steepest = 10 / fs if is_eda and not has_marks else np.inf
    floor, ceiling = -np.inf, np.inf
    if signal.limits:
        span = signal.limits[1] - signal.limits[0]
        floor, ceiling = signal.limits[0] + 1e-9 * span, signal.limits[1] - 1e-9 * span
        steepest = min(steepest, span / 2)

    for first in windows.first:
        place = slice(first, first + windows.length)
        raw, has_artefact = whole[place], marked[place].any()
        repaired = _repaired(raw, bridge[place], marked[place]) if has_artefact else None
        samples.append(raw if repaired is None else repaired)
        x, raw = (np.where(np.isfinite(each), each, np.nan) for each in (samples[-1], raw))
        low, high, gap = np.fmin.reduce(x), np.fmax.reduce(x), np.isnan(x).any()
        out_of_range, flat = low < least or high > most, low == high
        if is_eda:
            is_still = high - low < 1e-4 and _is_long_still(whole, first + len(x) // 2, fs)
            flat = (flat and out_of_range) or is_still
        elif kind in ("temp", "acc"):
            flat = flat and (high == 0 or out_of_range)
        clipped = ((x <= floor) | (x >= ceiling)).sum() >= 3
        if kind not in ("temp", "acc"):
            top = np.fmax.reduce(raw)
            is_cut = _is_cut_off(raw, top)
            clipped |= is_cut and not (kind == "eda" and _is_smooth_top(whole, place, top))
            clipped |= kind != "eda" and _is_cut_off(x, low)
        faults = {
            "gap": gap,
            "flat": flat,
            "clipped": clipped,
            "out_of_range": out_of_range,
            "jump": (np.abs(np.diff(x)) > steepest).any(),
            "artefact": has_artefact and repaired is None and not (gap or out_of_range),
            "hum": has_marks and _has_hum(whole, place.start, place.stop, fs),
            "no_beats": not gap and _lacks_beats(x, signal, invert),
        }
        reasons = "+".join(name for name, is_found in faults.items() if is_found)
        qualities.append(reasons or ("ok" if repaired is None else "repaired"))
    return qualities, np.reshape(samples, windows.shape)
