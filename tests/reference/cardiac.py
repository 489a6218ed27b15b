"""Pulses and heart-rate variability, step by step in NumPy and SciPy."""

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.signal import butter, detrend, periodogram, sosfiltfilt


def pulses(x, fs):
    """Give each pulse's peak, foot, amplitude, width and mark. They must point upwards."""
    band = ([0.5, 8], "bandpass") if fs > 16 else (0.5, "highpass")
    x = sosfiltfilt(butter(2, *band, fs=fs, output="sos"), x)
    width, step, reach = min(len(x), round(6 * fs)), max(1, int(fs / 30)), int(np.ceil(0.05 * fs))
    found = []
    for start in [*range(0, len(x) - width, round(3.6 * fs)), len(x) - width]:
        v = detrend(x[start : start + width : step])
        half = -(-len(v) // 2) - 1
        wins = np.zeros((min(half, int(2 * half * fs / (step * len(v)))), len(v)), bool)
        for k, row in enumerate(wins, 1):
            row[k:-k] = (v[k:-k] > v[: -2 * k]) & (v[k:-k] > v[2 * k :])
        for rough in start + step * np.flatnonzero(
            wins[: wins.sum(axis=1).argmax() + 1].all(axis=0)
        ):
            first = max(0, rough - reach)
            found.append(first + x[first : rough + reach + 1].argmax())
    peaks = []
    for peak in sorted(found):
        if not peaks or peak - peaks[-1] >= 0.15 * fs:
            peaks.append(peak)
        elif x[peak] > x[peaks[-1]]:
            peaks[-1] = peak

    def starts(peaks):
        return np.maximum([0, *peaks[:-1]], np.subtract(peaks, round(0.5 * fs)))

    rows, gradient = [], np.gradient(x)
    rises = [
        gradient[first : peak + 1].max() for first, peak in zip(starts(peaks), peaks, strict=True)
    ]
    sides = [(rises[max(0, i - 2) : i], rises[i + 1 : i + 3]) for i in range(len(peaks))]
    others = [min(max(side) for side in both if side) for both in sides]
    shares = np.where(np.diff(peaks, prepend=0) < 0.4 * fs, 0.7, 0.5)
    tops = x[peaks]
    troughs = np.array([x[a : b + 1].min() for a, b in zip(starts(peaks), peaks, strict=True)])
    ground, height = troughs[:-1], (tops - troughs)[:-1]
    shares[1:][(troughs[1:] < ground - 0.15 * height) & (tops[1:] < ground + 0.4 * height)] = 1
    peaks = np.array(peaks)[np.array(rises) >= shares * others]
    for first, peak, end in zip(starts(peaks), peaks, [*peaks[1:], len(x)], strict=True):
        trough = first + x[first : peak + 1].argmin()
        u = trough + gradient[trough : peak + 1].argmax()
        if trough < peak and gradient[u] > 0:
            over = x - (x[trough] + x[peak]) / 2
            lows = trough + np.flatnonzero(over[trough:end] < 0)
            before = np.r_[lows[lows < peak][-1], lows[lows > peak][:1] - 1]
            crossings = [*before + over[before] / (over[before] - over[before + 1]), np.nan]
            foot = u - (x[u] - x[trough]) / gradient[u]
            rows.append(
                (peak / fs, foot / fs, x[peak] - x[trough], (crossings[1] - crossings[0]) / fs)
            )
    rows, blocks = np.array(rows), -(-len(rows) // 64)
    parts = np.split(rows, np.arange(1, blocks) * len(rows) // blocks)
    return np.c_[rows, np.concatenate([_marks(*part.T[:2], gradient, fs) for part in parts])]


def _marks(peaks, feet, gradient, fs):
    """Slide the pulses' mean slope along each, and give the place of its foot at the best fit."""
    if len(feet) < 3:
        return feet
    spacing = min(np.median(np.diff(peaks)), 1) / 30
    times = feet[:, None, None] + spacing * np.add.outer(np.arange(-3, 4), np.arange(-10, 14))
    slopes, taper = np.interp(times * fs, np.arange(len(gradient)), gradient), np.hanning(26)[1:-1]
    template = (slopes[:, 3] / np.linalg.norm(slopes[:, 3], axis=1, keepdims=True)).sum(axis=0)
    fits = slopes @ (taper * template) / np.sqrt(slopes**2 @ taper)
    best = 1 + fits[:, 1:-1].argmax(axis=1)
    before, top, after = (fits[np.arange(len(feet)), best + side] for side in (-1, 0, 1))
    between = (after - before) / 2 / np.maximum(2 * top - before - after, 1e-300)
    return feet + spacing * (best - 3 + np.clip(between, -1, 1))


def usual_intervals(rr):
    """Give the median of all, or of the nearest 41 where those are even and well off it."""
    usual = np.full(len(rr), overall := np.median(rr))
    before = np.r_[rr[0], rr[:-1]]
    is_even = np.abs(rr - before) <= 0.15 * before
    for i in range(len(rr) * (len(rr) > 41)):
        near = slice(first := np.clip(i - 20, 0, len(rr) - 41), first + 41)
        if abs(np.median(rr[near]) / overall - 1) > 0.15 and is_even[near].mean() > 0.75:
            usual[i] = np.median(rr[near])
    return usual


def origins(rr, usual):
    """Class the intervals of a series without gaps: normal, ectopic, after that, or a pause."""
    n, origin, normal = len(rr), ["normal"] * len(rr), []
    is_leap = np.zeros(n, bool)
    is_plausible = (rr >= 160) & (rr <= 2500)
    for i, length in enumerate(rr):
        if origin[i] != "normal":
            continue
        first = max(min(i // 32 * 32 - 32, n - 96), 0)
        near, plausible = rr[first:][:96], is_plausible[first:][:96]
        changes = abs(np.diff(near))[plausible[1:] & plausible[:-1]]
        change = np.median(changes) if len(changes) else 0
        lags = [lag for lag in (2, 3, 4) if len(near) > lag + 3]
        grouped = min([change, *(np.median(abs(near[lag:] - near[:-lag])) for lag in lags)])
        second, before = [usual[i], usual[i], *normal][-2:]
        previous, after = rr[i - 1] if i else usual[i], rr[i + 1] if i + 1 < n else usual[i]
        later = rr[i + 2] if i + 2 < n else usual[i]
        rebound = after if length + after <= 2.3 * before else before
        dip, level, count = max(4 * change, 0.1 * before), min(before, second), 0
        is_dip = (before + rebound) / 2 - length > dip
        is_dip &= min(before, after) - length > max(2.5 * change, 0.08 * before)
        is_grouped = previous > 1.2 * length and after > 1.45 * length
        if is_dip or (is_grouped and min(previous, after) - length > 4 * grouped):
            count = 1
        elif level - length > max(dip, 0.18 * level):
            ahead = rr[i : i + 20]
            ends = np.flatnonzero((ahead[1:] > (level + length) / 2) & (np.diff(ahead) > dip))
            count = ends[0] + 1 if len(ends) else len(ahead) if len(ahead) <= 3 else 0
        neighbour, share = (max(before, min(after, later)), 0.5) if i else (max(before, after), 0.1)
        if count:
            origin[i : i + count + 1] = [*["ectopic"] * count, "after"][: n - i]
        elif (
            length > 2500
            or length - neighbour > max(5 * change, share * neighbour)
            or length - neighbour > max(5 * grouped, 0.7 * neighbour)
        ):
            origin[i] = "pause"
        else:
            normal.append(length)
            is_leap[i] = i and abs(length - previous) > max(5 * change, 0.5 * min(length, previous))
    return np.array(origin), is_leap


def hrv(beats, misses_beats=False):
    """From beat times in seconds, of one form and a rhythm that is not irregular, without gaps."""
    rr = 1000 * np.diff(beats)
    valid = (rr >= 160) & (rr <= 2500)
    usual = np.interp(np.arange(len(rr)), np.flatnonzero(valid), usual_intervals(rr[valid]))
    (origin, is_leap), multiples = origins(rr, usual), rr / usual
    valid &= origin == "normal"
    has_missed = misses_beats & (origin == "pause") & (abs(multiples - multiples.round()) <= 0.2)
    counts = np.where(valid, 1, np.maximum(np.floor(multiples + 0.25), 1))
    share = valid.sum() / counts.sum()
    differences, times = np.diff(rr)[valid[1:] & valid[:-1] & ~is_leap[1:]], beats[1:][valid]
    lf = hf = np.nan
    if np.ptp(times) >= 25 and valid.sum() >= 10 and share >= 0.8:
        grid = np.arange(times[0], times[-1] - 1e-9, 0.25)
        series = CubicSpline(times, rr[valid], bc_type="natural")(grid)
        size = max(4096, 2 ** int(np.ceil(np.log2(len(grid)))))
        f, density = periodogram(series, 4, "hann", size, "linear")
        lf, hf = (
            density[(f >= a) & (f < b)].sum() * 4 / size for a, b in [(0.04, 0.15), (0.15, 0.4)]
        )
    return {
        "hr": 60000 * np.where(has_missed, multiples.round(), 1).sum() / rr.sum(),
        "rr_mean": rr[valid].mean(),
        "rr_sdnn": rr[valid].std(ddof=1),
        "rr_rmssd": np.sqrt(np.mean(differences**2)),
        "rr_pnn50": 100 * np.mean(np.abs(differences).round(6) > 50),
        "rr_slope": np.polyfit(np.cumsum(counts)[valid], rr[valid], 1)[0],
        "rr_rejected": 1 - share,
        "lf": lf,
        "hf": hf,
        "lf_hf": lf / hf,
    }


def fault_of_intervals(ends, lengths):
    """Give the words of the error that a device's intervals deserve, if any."""
    if not (is_finite := np.isfinite(ends) & np.isfinite(lengths)).all():
        return f"interval {np.argmin(is_finite)} is NaN"
    steps = np.diff(ends)
    factors = steps / np.maximum(lengths[1:], 1e-9)
    low, high = np.quantile(factors, [0, 0.5]) if len(factors) > 2 else (1, 1)
    if len(ends) and (np.median(lengths) > 20 or 20 < high < 1.05 * low):
        return "look like ms or samples"
    if (overlaps := steps < 0.5 * lengths[1:]).any():
        return f"interval {np.argmax(overlaps) + 1} is longer"
    return None
