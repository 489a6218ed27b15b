"""The EMG features, one line each, and the removal of mains hum."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.polynomial.legendre import legvander
from scipy.signal import argrelmax, argrelmin, butter, periodogram, sosfiltfilt
from scipy.spatial.distance import cdist
from scipy.stats import entropy, iqr


def _line(power, seconds, centre, harmonic, band, odds):
    """Give the frequency of a line near `centre` that stands out of the spectrum, or None."""
    tolerance = 0.6 * harmonic
    first = max(int(np.ceil((centre - tolerance) * seconds)) - 1, 1)
    last = min(int((centre + tolerance) * seconds) + 1, len(power) - 1)
    if first >= last:
        return None
    pairs = power[first:last] + power[first + 1 : last + 1]
    peak = first + pairs.argmax()
    reach = int(min(np.clip(8 * seconds, 12, 128), 50 * seconds))
    bins = np.r_[first - reach : first, last + 1 : last + 1 + reach]
    bins = bins[(bins >= 1) & (bins < len(power))]
    if band[0] <= centre <= band[1]:
        bins = bins[(bins >= np.ceil(band[0] * seconds)) & (bins <= band[1] * seconds)]
    if len(bins) < 4:
        return None
    odds += np.log(len(pairs))
    level = pairs.max() * np.log(2) / (odds * (1 + 12 / len(bins)))
    if 2 * np.sum(power[bins] < level) <= len(bins):
        return None
    lower, upper = np.sqrt(power[peak : peak + 2])
    hz = (peak + upper / (lower + upper)) / seconds
    return hz if abs(hz - centre) <= tolerance + 0.4 / seconds else None


def _new_lines(x, fs, band, known):
    power, seconds = np.abs(np.fft.rfft(x - x.mean())) ** 2, len(x) / fs
    found = []
    for harmonic in range(1, 10):
        both = []
        for mains in (50, 60):
            nominal = mains * harmonic
            centre = abs(nominal - fs * np.round(nominal / fs))
            is_sought = known or harmonic == 1 or nominal <= band[1]
            if is_sought and all((line[1], line[3]) != (harmonic, mains) for line in known):
                is_expected = nominal <= fs / 2 and any(line[3] == mains for line in known)
                odds = 5 if is_expected else 9 if harmonic == 1 else 13
                hz = _line(power, seconds, centre, harmonic, band, odds)
                both += [] if hz is None else [(centre, harmonic, hz, mains)]
        for line in sorted(both, key=lambda line: abs(line[2] - line[0])):
            if all(abs(line[2] - other[2]) * seconds > 1.5 for other in found):
                found.append(line)
    return found


def _hum_of_block(x, fs, lines):
    n, t = len(x), np.arange(len(x)) / fs
    shapes = legvander((2 * np.arange(n) + 1) / n - 1, 1 + int(6 * n / fs)).T
    lag = int(np.clip(np.round(fs / 200), 1, n - 1))
    left, hum, carriers = x.copy(), np.zeros(n), []

    def level():
        for shape in shapes[:8]:
            left[:] -= shape * (shape @ left) / (shape @ shape)

    def noise():
        return (
            min(2.5 / min(100, 0.3 * fs) * fs / n, 0.25)
            * np.sum((left[lag:] - left[:-lag]) ** 2)
            / 2
        )

    def take(carrier, shape, least):
        terms = np.array([carrier.real, carrier.imag]) * shape
        gram, shared = terms @ terms.T, terms @ left
        sizes = np.linalg.solve(gram + 1e-9 * np.trace(gram) * np.eye(2), shared)
        if sizes @ shared < least:
            return False
        left[:] -= sizes @ terms
        hum[:] += sizes @ terms
        return True

    level()
    for centre, harmonic, hz, _ in lines:
        hz = np.clip(hz, centre - 0.6 * harmonic, centre + 0.6 * harmonic)
        part = -(-n // 32)
        sums = np.add.reduceat(left * np.exp(-2j * np.pi * hz * t), np.arange(0, n, part))
        offsets = centre - hz + 0.02 * harmonic * np.arange(-30, 31)
        energies = abs(np.exp(-2j * np.pi * np.outer(offsets, t[::part])) @ sums) ** 2
        if 2 * (energies.max() - abs(sums.sum()) ** 2) / n > noise():
            hz += offsets[energies.argmax()]
        carriers.append(np.exp(2j * np.pi * hz * t))
        take(carriers[-1], shapes[0], 0)
    degrees = [0] * len(lines)
    for _ in range(12):
        before = left @ left
        level()
        least = noise()
        for i, carrier in enumerate(carriers):
            for degree, shape in enumerate(shapes):
                if degree <= degrees[i]:
                    take(carrier, shape, 0)
                elif degree <= degrees[i] + 3 and take(carrier, shape, least):
                    degrees[i] = degree
        if before - left @ left <= least:
            break
    return hum


def _hum(x, fs, lines):
    """Fit blocks of up to 2 s that overlap by half, and fade from each to the next."""
    halves = max(2, int(np.ceil(len(x) / fs)))
    edges = np.arange(halves + 1) * len(x) // halves
    hum = np.zeros(len(x))
    for start, middle, end in sliding_window_view(edges, 3):
        weights = np.interp(
            np.arange(start, end), [start, middle, end], [start == 0, 1, end == len(x)]
        )
        hum[start:end] += weights * _hum_of_block(x[start:end], fs, lines)
    return hum


def filtered(x, fs):
    """Take out any mains hum, and band-pass the rest."""
    band = 20, min(250, 0.45 * fs)
    sections = butter(4, band, "bandpass", fs=fs, output="sos")
    # The band-pass would hide hum that lies outside it, but for its ringing.
    is_hidden = band[1] < 61
    clean, lines = x, []
    for _ in range(5):
        searched = (
            np.diff(clean, prepend=clean[0]) if lines or is_hidden else sosfiltfilt(sections, clean)
        )
        if not (new := _new_lines(searched, fs, band, lines)):
            break
        lines += new
        clean = x - _hum(x - x[0], fs, lines)
    return sosfiltfilt(sections, clean)


def emg(x, fs, band_pass=True):
    if band_pass:
        x = filtered(x, fs)
    n, sd = len(x), x.std(ddof=1)
    f, power = (values[1:] for values in periodogram(x, fs))
    strong = f[power >= power.max() / 2]
    parts = np.split(x, np.arange(1, 10) * n // 10)
    first, second = np.abs(np.diff(x)).mean(), np.abs(x[2:] - x[:-2]).mean()
    two, three = (cdist(*[sliding_window_view(x, m)] * 2, "chebyshev") <= 0.2 * sd for m in (2, 3))
    return {
        "peak": x.max(),
        "p2p": np.ptp(x),
        "rms": np.sqrt(np.mean(x**2)),
        "mav": np.abs(x).mean(),
        "mavfd": first,
        "mavsd": second,
        "mavfd_n": first / sd,
        "mavsd_n": second / sd,
        "mean_locmax": x[argrelmax(x)].mean(),
        "mean_locmin": x[argrelmin(x)].mean(),
        "var": sd**2,
        "sd": sd,
        "iqr": iqr(x),
        "zc": np.sum(x[1:] * x[:-1] < 0),
        "f_mode": f[power.argmax()],
        "f_mean": np.average(f, weights=power),
        "f_median": f[np.argmax(power.cumsum() >= power.sum() / 2)],
        "bandwidth": strong[-1] - strong[0],
        "f_centre": (strong[-1] + strong[0]) / 2,
        "sd_of_means": np.std([part.mean() for part in parts], ddof=1),
        "sd_of_sds": np.std([part.std(ddof=1) for part in parts], ddof=1),
        "shannon": entropy(np.histogram(x, 100)[0], base=2),
        "spectral_entropy": entropy(power) / np.log(len(power)),
        "apen": np.log(two.mean(axis=1)).mean() - np.log(three.mean(axis=1)).mean(),
        "sampen": -np.log(np.triu(three, 1).sum() / np.triu(two[:-1, :-1], 1).sum()),
    }
