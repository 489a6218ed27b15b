"""The sympathetic indices, step by step in NumPy and SciPy."""

import numpy as np
from scipy.ndimage import median_filter
from scipy.signal import butter, firwin, hilbert, sosfilt, welch

PAD = 512


def front_end(x, fs, median=True):
    """The padded, high-passed signal at 2 Hz."""
    count = int(4 * len(x) / fs)
    if fs < 4:
        quarters = np.interp(np.arange(count) / 4, np.arange(len(x)) / fs, x)
    else:
        bins = np.floor(4 * np.arange(len(x)) / fs + 0.5).astype(int)
        quarters = (np.bincount(bins, x) / np.bincount(bins))[:count]
    slow = (median_filter(quarters, 5, mode="nearest") if median else quarters)[::2]
    sos = butter(8, 0.01, "highpass", fs=2, output="sos")
    return sosfilt(sos, sosfilt(sos, np.pad(slow - slow[0], PAD, "edge"))[::-1])[::-1]


def dpheda(e, phasic_of):
    r = np.pad(phasic_of(e[PAD:-PAD]), 2, "edge")
    return (r[:-4] - 8 * r[1:-3] + 8 * r[3:-1] - r[4:]) / 6


def tvsymp(e, normalize=False, stages=2, taps=65):
    def demodulated(phase, cutoff):
        slow = np.convolve(e * np.exp(-1j * phase), firwin(taps, cutoff, fs=2), "same")
        return (2 * np.exp(1j * phase) * slow).real

    total = 0
    for centre in (0.12, 0.20):
        band = demodulated(np.pi * centre * np.arange(len(e)), 0.04)
        if stages == 2:
            z = hilbert(band)
            frequency = np.angle(z[2:] * z[:-2].conj()) % (2 * np.pi) / (2 * np.pi)
            frequency = np.clip(np.pad(frequency, 1, "edge"), centre - 0.04, centre + 0.04)
            steps = np.pi * (frequency[1:] + frequency[:-1]) / 2
            band = demodulated(np.r_[0, np.cumsum(steps)], 0.02)
        total = total + band
    return np.abs(hilbert(total))[PAD:-PAD] / (total[PAD:-PAD].std() if normalize else 1)


def mtvsymp(tv):
    return np.array(
        [0, *(max(0, tv[i] - tv[max(0, i - 10) : i].mean()) for i in range(1, len(tv)))]
    )


def edasymp(e):
    _, density = welch(e[PAD:-PAD], 2, "blackman", 128)
    return density[3:17].sum() / 64, density[3:17].sum() / density.sum()
