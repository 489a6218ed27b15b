"""The EMG features, one line each."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.signal import argrelmax, argrelmin, butter, periodogram, sosfiltfilt
from scipy.spatial.distance import cdist
from scipy.stats import entropy, iqr


def emg(x, fs, band_pass=True):
    if band_pass:
        x = sosfiltfilt(butter(4, [20, min(250, 0.45 * fs)], "bandpass", fs=fs, output="sos"), x)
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
