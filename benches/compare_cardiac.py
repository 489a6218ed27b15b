"""R peaks, and the features of the heart and of breathing, beside SleepECG and NeuroKit2.

The rows on real recordings need the folder that PAINFEAT_TEST_DATA names.
"""

import sys
import warnings
from functools import partial

import neurokit2 as nk
import numpy as np
import pandas as pd
import sleepecg

import painfeat as pf
from measure import DATA, ROOT, race, report, report_speed

sys.path.append(str(ROOT / "tests"))
from support import beats, breaths

PEERS = ["sleepecg", "neurokit2"]


def neurokit_peaks(x: np.ndarray, fs: int) -> dict[str, np.ndarray]:
    """Clean and search with NeuroKit2's defaults."""
    return nk.ecg_findpeaks(nk.ecg_clean(x, sampling_rate=fs), sampling_rate=fs)


def neurokit_hrv(windows: np.ndarray, fs: int) -> None:
    """Give each window's time-domain HRV. Its spectra would be undefined."""
    with warnings.catch_warnings(action="ignore"):
        for window in windows:
            nk.hrv_time(neurokit_peaks(window, fs), sampling_rate=fs)


def neurokit_ppg(x: np.ndarray) -> None:
    """Process a whole E4 record once, and give the time-domain HRV of each 30 s."""
    with warnings.catch_warnings(action="ignore"):
        peaks = nk.ppg_process(x, sampling_rate=64)[1]["PPG_Peaks"]
        for window in range(len(x) // 1920):
            nk.hrv_time(peaks[peaks // 1920 == window], sampling_rate=64)


def pulse_speed() -> None:
    """Print the row of ``ppg``, on a wrist that its rules were not chosen on."""
    x = np.load(DATA / "stress-e4-hongn" / "S09.npz")["bvp"].astype(float)
    windows = pf.io.sliding(pf.io.Signal(x, fs=64), 30)
    ours, neuro = race(partial(pf.ppg, windows, n_jobs=1), partial(neurokit_ppg, x), rounds=5)
    report_speed(f"`ppg`, {len(windows)} windows of 30 s", ours, "NeuroKit2", neuro)


def agreement() -> None:
    """Print each hard record's F1, and how far HRV and the breathing rate are from NeuroKit2's."""
    for path in sorted(DATA.glob("ecg-hard/*.npz")):
        leads, fs = beats.read_hard(DATA, path.stem)
        ours, theirs = (
            beats.f1(*sum(beats.counts(find(x, fs=fs), *marks, fs) for x, *marks in leads))
            for find in (pf.r_peaks, sleepecg.detect_heartbeats)
        )
        report(f"F1, {path.stem}", f"{ours:.4f}", f"SleepECG: {theirs:.4f}")
    names = {"rr_mean": "MeanNN", "rr_sdnn": "SDNN", "rr_rmssd": "RMSSD", "rr_pnn50": "pNN50"}
    for path in sorted(DATA.glob("neurokit/bio_resting_*.csv")):
        ecg, belt = pd.read_csv(path)[["ECG", "RSP"]].to_numpy().T
        *row, rejected = pf.hrv(ecg, fs=100, features=[*names, "rr_rejected"])
        peer = nk.hrv_time(pf.r_peaks(ecg, fs=100), sampling_rate=100).iloc[0]
        for name, our_value in zip(names, row, strict=True):
            report(
                f"`{name}`, {path.stem}", f"{our_value:.3f}", f"{peer[f'HRV_{names[name]}']:.3f}"
            )
        report(f"`rr_rejected`, {path.stem}", f"{rejected:.3f}")
        rate = nk.rsp_process(belt, sampling_rate=100)[0]["RSP_Rate"].mean()
        report(f"`resp_rate`, {path.stem}", f"{pf.resp(belt, fs=100)[0]:.2f}", f"{rate:.2f}")


def neurokit_rate_and_rmssd(x: np.ndarray, fs: int, correct: bool) -> list[float]:
    """Take the rate from all of NeuroKit2's peaks, and RMSSD after any correction."""
    with warnings.catch_warnings(action="ignore"):
        peaks = neurokit_peaks(x, fs)["ECG_R_Peaks"]
        rate = 60 * fs / np.diff(peaks).mean()
        if correct:
            peaks = nk.signal_fixpeaks(peaks, sampling_rate=fs, method="Kubios")[1]
        return [rate, nk.hrv_time(peaks, sampling_rate=fs)["HRV_RMSSD"].item()]


def ectopic_beats() -> None:
    """Score NeuroKit2 on the annotated windows that the tests score `hrv` on."""
    sys.path.append(str(ROOT / "tests"))
    from support import beats

    for title, groups in [("Ectopic beats", beats.ECTOPIC), ("Heavy noise", beats.NOISY)]:
        windows, truth = beats.annotated_windows(DATA, groups["chosen on"] + groups["others"])
        for correct in (False, True):
            found = np.array([neurokit_rate_and_rmssd(x, beats.FS, correct) for x in windows])
            shares = beats.shares_of_errors(found, truth)
            figures = ", ".join(f"{name} {share:.1%}" for name, share in shares.items())
            report(f"{title}, NeuroKit2{', corrected' if correct else ''}", figures)


def neurokit_breath_rates(x: np.ndarray, fs: int) -> np.ndarray:
    """Find a whole record's breaths with NeuroKit2's defaults, and give each window's rate."""
    peaks = nk.rsp_peaks(nk.rsp_clean(x, sampling_rate=fs), sampling_rate=fs)[1]["RSP_Peaks"]
    return breaths.rates_in_windows(peaks, fs, len(x) // (breaths.WINDOW * fs))


def breath_rates() -> None:
    """Print the shares of BIDMC's windows that have no rate, and of the rates that are off."""

    def our_rates(x: np.ndarray, fs: int) -> np.ndarray:
        return pf.resp(pf.io.sliding(pf.io.Signal(x, fs=fs), breaths.WINDOW))[:, 0]

    for group, records in breaths.BIDMC.items():
        ours, theirs = (
            "{:.1%} none, {:.1%} off".format(*breaths.shares(DATA, records, rates_of))
            for rates_of in (our_rates, neurokit_breath_rates)
        )
        report(f"`resp_rate`, BIDMC, {group}", ours, f"NeuroKit2: {theirs}")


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

    if DATA.is_dir():
        pulse_speed()
        agreement()
        ectopic_beats()
        breath_rates()

    noise = np.random.default_rng(0).normal(size=(100, 2816))
    plain, quadratic = race(
        *(partial(pf.emg, noise, fs=512, n_jobs=1, entropies=e) for e in (False, True))
    )
    report(
        "`emg`, 5.5 s at 512 Hz",
        f"{plain * 1e4:.0f} µs",
        f"with the entropies: {quadratic * 1e4:,.0f} µs",
    )
