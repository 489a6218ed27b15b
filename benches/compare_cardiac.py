"""R peaks beside SleepECG and NeuroKit2, and HRV beside NeuroKit2, on SleepECG's sample ECG."""

import warnings
from functools import partial

import neurokit2 as nk
import numpy as np
import sleepecg

import painfeat as pf
from measure import race, report, report_speed

PEERS = ["sleepecg", "neurokit2"]


def neurokit_peaks(x: np.ndarray, fs: int) -> dict[str, np.ndarray]:
    """Clean and search with NeuroKit2's defaults."""
    return nk.ecg_findpeaks(nk.ecg_clean(x, sampling_rate=fs), sampling_rate=fs)


def neurokit_hrv(windows: np.ndarray, fs: int) -> None:
    """Give each window's time-domain HRV. Its spectra would be undefined."""
    with warnings.catch_warnings(action="ignore"):
        for window in windows:
            nk.hrv_time(neurokit_peaks(window, fs), sampling_rate=fs)


def run() -> None:
    """Print the rows."""
    five_minutes, fs = sleepecg.get_toy_ecg()
    record, day = np.tile(five_minutes, 6), np.tile(five_minutes, 288)
    ours, sleep, neuro = race(
        partial(pf.r_peaks, record, fs=fs),
        partial(sleepecg.detect_heartbeats, record, fs),
        partial(neurokit_peaks, record, fs),
    )
    report_speed("`r_peaks`, 30 min", ours, "SleepECG", sleep)
    report_speed("`r_peaks`, 30 min", ours, "NeuroKit2", neuro)
    short, long = race(*(partial(pf.r_peaks, x, fs=fs) for x in (record, day)))
    short, long = short / len(record) * 1e9, long / len(day) * 1e9
    cost = f"{long / short:.2f} × the cost"
    report("`r_peaks`, 24 h, per sample", f"{long:.1f} ns", f"30 min: {short:.1f} ns", cost)

    X = day[: 2000 * 1980].reshape(2000, 1980)
    ours, neuro = race(partial(pf.hrv, X, fs=fs, n_jobs=1), partial(neurokit_hrv, X[:50], fs))
    report_speed("`hrv`, 5.5 s", ours / len(X), "NeuroKit2", neuro / 50)

    noise = np.random.default_rng(0).normal(size=(100, 2816))
    plain, quadratic = race(
        *(partial(pf.emg, noise, fs=512, n_jobs=1, entropies=e) for e in (False, True))
    )
    report(
        "`emg`, 5.5 s at 512 Hz",
        f"{plain * 1e4:.0f} µs",
        f"with the entropies: {quadratic * 1e4:,.0f} µs",
    )
