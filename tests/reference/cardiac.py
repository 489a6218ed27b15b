"""R peaks, pulses and heart-rate variability, step by step in NumPy and SciPy."""

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.ndimage import uniform_filter1d
from scipy.signal import butter, detrend, periodogram, sosfiltfilt


def r_peaks(x, fs):
    def average(values, width, origin=0):
        return uniform_filter1d(values, width, mode="nearest", origin=origin)

    hum = max(2, int(fs / 50))
    x = sosfiltfilt(butter(5, 0.5, "highpass", fs=fs, output="sos"), x)
    x = average(average(x, hum), hum, hum % 2 - 1)
    steep = average(np.abs(np.gradient(x)), round(0.1 * fs))
    marked = steep > 1.5 * average(steep, round(0.75 * fs))
    runs = np.flatnonzero(np.diff(marked, prepend=False, append=False)).reshape(-1, 2)
    runs = runs[(runs[:, 0] > 0) & (runs[:, 1] < len(x))]
    kept = []
    for start, end in runs[np.diff(runs).ravel() >= 0.4 * np.diff(runs).mean()]:
        wave, steepness = x[start - 1 : end], steep[start:end].max()
        own = start - 1 + np.array([np.abs(wave).argmax(), wave.argmax(), wave.argmin()])
        reach = 0.36 if kept and steepness < 0.5 * kept[-1][0] else 0.25
        if not kept or own[0] > kept[-1][1] + round(reach * fs):
            kept.append((steepness, *own))
        elif steepness > kept[-1][0]:
            kept[-1] = (steepness, *own)
    steepness, _, tops, bottoms = map(np.array, zip(*kept, strict=True))
    up, down = x[tops], -x[bottoms]
    if ((up - down) / (np.abs(up) + np.abs(down))).sum() < 0:
        tops, bottoms, up, down = bottoms, tops, down, up
    around = [np.sort(steepness[max(0, i - 7) : i + 8]) for i in range(len(kept))]
    typical = np.array([values[len(values) * 3 // 5] for values in around])
    return np.where(down > 2 * up, bottoms, tops)[steepness >= 0.25 * typical]


def pulses(x, fs):
    band = ([0.5, 8], "bandpass") if fs > 16 else (0.5, "highpass")
    x = sosfiltfilt(butter(2, *band, fs=fs, output="sos"), x)
    width, step, reach = min(len(x), round(6 * fs)), max(1, int(fs / 20)), int(np.ceil(0.05 * fs))
    found = []
    for start in [*range(0, len(x) - width, round(0.8 * width)), len(x) - width]:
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
        if not peaks or peak - peaks[-1] >= 0.25 * fs:
            peaks.append(peak)
        elif x[peak] > x[peaks[-1]]:
            peaks[-1] = peak
    rows, gradient = [], np.gradient(x)
    for previous, peak in zip([0, *peaks], peaks, strict=False):
        first = max(previous, peak - round(0.5 * fs))
        trough = first + x[first : peak + 1].argmin()
        u = trough + gradient[trough : peak + 1].argmax()
        if trough < peak and gradient[u] > 0:
            rows.append(
                (peak / fs, (u - (x[u] - x[trough]) / gradient[u]) / fs, x[peak] - x[trough])
            )
    return rows


def hrv(beats):
    """From beat times in seconds, whose valid intervals are never 3 s apart."""
    rr = 1000 * np.diff(beats)
    valid = (rr >= 300) & (rr <= 2000)
    valid &= np.abs(rr - np.median(rr[valid])) <= 0.3 * np.median(rr[valid])
    differences, times = np.diff(rr)[valid[1:] & valid[:-1]], beats[1:][valid]
    lf = hf = np.nan
    if np.ptp(times) >= 25 and valid.sum() >= 10 and valid.mean() >= 0.8:
        grid = np.arange(times[0], times[-1] - 1e-9, 0.25)
        series = CubicSpline(times, rr[valid], bc_type="natural")(grid)
        size = max(4096, 2 ** int(np.ceil(np.log2(len(grid)))))
        f, density = periodogram(series, 4, "hann", size, "linear")
        lf, hf = (
            density[(f >= a) & (f < b)].sum() * 4 / size for a, b in [(0.04, 0.15), (0.15, 0.4)]
        )
    return {
        "hr": 60000 / rr[valid].mean(),
        "rr_mean": rr[valid].mean(),
        "rr_sdnn": rr[valid].std(ddof=1),
        "rr_rmssd": np.sqrt(np.mean(differences**2)),
        "rr_pnn50": 100 * np.mean(np.abs(differences).round(6) > 50),
        "rr_slope": np.polyfit(np.flatnonzero(valid), rr[valid], 1)[0],
        "rr_rejected": 1 - valid.mean(),
        "lf": lf,
        "hf": hf,
        "lf_hf": lf / hf,
    }
