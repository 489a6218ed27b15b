"""The core's way from samples to rows, against the plain rules in `reference.quality`."""

import threading
import time
import tracemalloc
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal
from scipy.signal import firwin, resample_poly

import painfeat as pf
from painfeat.io import Signal, sliding
from reference import quality as reference
from support import signals
from support.comparing import contenders
from support.processes import run_python

MAKERS = {
    "EDA": signals.eda,
    "ECG": signals.ecg,
    "PPG": signals.ppg,
    "RESP": signals.resp,
    "TEMP": signals.temp,
    "EMG": signals.emg,
    "other": signals.emg,
}


def damaged(name, fs, seed, seconds=400):
    """Give a synthetic signal with a fault of some kind every 20 s or so."""
    rng = np.random.default_rng(seed)
    x = MAKERS[name](round(seconds * fs), fs, seed)
    size = np.ptp(x)
    for start in np.arange(5, seconds - 20, 20) + rng.uniform(0, 8):
        first = round(start * fs)
        brief, long = (slice(first, first + 1 + round(each * fs)) for each in (0.4, 9))
        match rng.integers(10):
            case 0:
                x[brief] = rng.choice([np.nan, np.inf])
            case 1:
                x[brief] += 2 * size
            case 2:
                x[brief] = 0
            case 3:
                x[first:] += rng.uniform(-0.1, 0.1) * size
            case 4:
                x[long] = np.minimum(x[long], np.quantile(x[long], 0.7))
            case 5:
                x[long] = np.maximum(x[long], np.quantile(x[long], 0.3))
            case 6:
                x[first : first + round(rng.choice([12, 70]) * fs)] = rng.choice([0, x[first - 1]])
            case 7:
                x[long] += 0.3 * np.sin(2 * np.pi * 50 * np.arange(len(x[long])) / fs + 1)
            case 8:
                x[long] = np.round(x[long] / size * 40) * size / 40
            case 9:
                x[long] += rng.normal(0, 0.3 * size, len(x[long]))
    limits = None if seed % 2 else (np.nanmin(x), float(np.quantile(x[np.isfinite(x)], 0.995)))
    return Signal(x, fs=fs, name=name, unit="°C" if name == "TEMP" else "", limits=limits)


def assert_follows_the_rules(windows):
    qualities, samples = reference.judged(windows)
    assert pf.io.quality(windows, invert=False).tolist() == qualities
    assert_allclose(pf.io.repair(windows), samples, rtol=1e-12, atol=1e-12)
    return qualities


@pytest.mark.kernels
@pytest.mark.parametrize(
    ("name", "fs", "expected"),
    [
        ("EDA", 1, "ok gap flat out_of_range"),
        ("EDA", 4, "ok repaired gap flat clipped out_of_range artefact"),
        ("EDA", 8, "ok repaired gap flat clipped out_of_range artefact"),
        ("EDA", 128, "ok repaired gap flat clipped out_of_range artefact hum"),
        ("ECG", 128, "ok gap flat clipped jump no_beats"),
        ("PPG", 32, "ok gap flat clipped jump no_beats"),
        ("RESP", 25, "ok gap flat clipped"),
        ("TEMP", 4, "ok gap flat out_of_range"),
        ("other", 50, "ok gap flat clipped jump"),
    ],
)
def test_damaged_signals_are_judged_and_repaired_by_the_plain_rules(name, fs, expected):
    found = Counter()
    for seed in range(6):
        for quality in assert_follows_the_rules(sliding(damaged(name, fs, seed), 8, 3.1)):
            found.update(quality.split("+"))
    assert set(expected.split()) <= set(found)


@pytest.mark.parametrize(
    ("path", "name", "window"),
    [
        ("stress-e4-predict/S05.npz", "eda", 10),
        ("stress-e4-hongn/S07.npz", "eda", 30),
        ("eda-artefacts/R03.npz", "eda", 15),
        ("eda-lab-faces/S10.npz", "eda", 5.5),
        ("pain-spacetop/S0034.npz", "eda", 10),
        ("stress-e4-hongn/S07.npz", "bvp", 30),
        ("breaths-bidmc/05.npz", "resp", 30),
        ("ecg-ppg-icu/v102s.hea", "II", 10),
    ],
)
def test_real_recordings_are_too(data, path, name, window):
    signal = pf.io.read(data / path)[name]
    assert len(assert_follows_the_rules(sliding(signal, window))) > 10


def saved(folder, signal):
    path = folder / "a.npz"
    np.savez(path, **{signal.name: signal.values, f"{signal.name}_fs": signal.fs})
    return path


def test_a_row_has_the_features_of_its_repaired_and_resampled_window(tmp_path):
    signal = damaged("EDA", 32, seed=1)
    table = pf.io.extract(saved(tmp_path, signal), window=8, hop=3.1, resample=16)
    qualities, samples = reference.judged(sliding(signal, 8, 3.1))
    is_usable = np.isin(qualities, ["ok", "repaired"])
    assert table["quality"].tolist() == qualities
    assert "repaired" in qualities
    smooth = ["mean", "std", "iqr", "tonic_std", "phasic_max"]
    expected = pf.hcf(pf.io.resample(samples[is_usable], fs=32, to=16), fs=16, features=smooth)
    assert_allclose(table[smooth][is_usable], expected, rtol=1e-9, atol=1e-9)
    assert table[pf.feature_names("hcf")][~is_usable].isna().all(axis=None)


@pytest.mark.parametrize(
    ("name", "sets"),
    [
        ("EDA", ["dpheda", "combined", "hcf", "catch24", "scr", "catch22", "mtvsymp"]),
        ("EDA", [{"hcf": {"scr_method": "slope"}}, {"tvsymp": {"per_sample": True}}, "combined"]),
        ("PPG", [{"hrv": {"features": ["rr_sdnn", "hr"]}}, "catch22", "ppg"]),
    ],
)
@pytest.mark.filterwarnings("ignore:.*is a pulse wave")
def test_sets_that_share_their_work_give_what_each_gives_alone(tmp_path, name, sets):
    path = saved(tmp_path, damaged(name, 32, seed=1))
    together = pf.io.extract(path, features=sets, window=10)
    each = [pf.io.extract(path, features=[one], window=10).iloc[:, 5:] for one in sets]
    assert together.iloc[:, 5:].notna().any().sum() > 30
    assert_array_equal(together.iloc[:, 5:], np.hstack(each))


def test_a_table_is_the_same_on_any_number_of_threads(tmp_path):
    path = saved(tmp_path, damaged("EDA", 128, seed=1))
    alone, shared = (
        pf.io.extract(path, features=["hcf", "scr"], window=8, hop=0.05, n_jobs=n) for n in (1, 3)
    )
    assert len(alone) > 4096
    assert_frame_equal(alone, shared, check_exact=True)


@pytest.mark.alone
def test_other_threads_run_while_windows_are_judged():
    windows = sliding(Signal(signals.ecg(250 * 600, 250), fs=250, name="ECG"), 30, 0.05)
    worker, longest_wait = threading.Thread(target=pf.io.quality, args=[windows]), 0
    began = last = time.perf_counter()
    worker.start()
    while worker.is_alive():
        time.sleep(0.001)
        longest_wait, last = max(longest_wait, time.perf_counter() - last), time.perf_counter()
    assert longest_wait < 0.5 * (last - began)


@pytest.mark.parametrize(
    "call",
    [
        "pf.io.quality(pf.io.sliding(pf.io.Signal(x, fs=250, name='ECG'), 600, 0.004))",
        "pf.Stream(fs=250, window=600, hop=0.004, features='hrv', quality=True).push(x)",
    ],
)
def test_ctrl_c_ends_the_windows_of_a_long_recording(call):
    # Left to itself, either call would outlast the time limit of `run_python` many times.
    printed = run_python(f"""
        import signal, threading
        import painfeat as pf
        from support import signals
        x = signals.ecg(250 * 7200, 250)
        pf.io.quality
        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Timer(0.5, signal.raise_signal, [signal.SIGINT]).start()
        try:
            {call}
        except KeyboardInterrupt:
            print("stopped")
    """)
    assert printed == "stopped"


@pytest.mark.parametrize("size", [1, 37, 10**6])
@pytest.mark.parametrize("fs", [4, 8, 128])
def test_a_stream_does_not_depend_on_how_damaged_eda_arrives(fs, size):
    x = damaged("EDA", fs, seed=3, seconds=200).values

    def rows(size):
        stream = pf.Stream(fs=fs, window=8, hop=3.1, quality=True)
        parts = [*map(stream.push, np.split(x, np.arange(size, len(x), size))), stream.flush()]
        return [word for part in parts for word in part.quality], np.vstack([p.X for p in parts])

    (qualities, X), (expected, expected_X) = rows(size), rows(5)
    assert qualities == expected
    assert {"ok", "repaired"} < set(qualities)
    assert_array_equal(X, expected_X)


@pytest.mark.parametrize(("window", "hop"), [(3, 1), (10, 10), (10, 400)])
def test_a_stream_turns_an_inverted_pulse_over(window, hop):
    x = signals.ppg(64 * 900, 64)
    settings = {"fs": 64, "window": window, "hop": hop, "quality": True}
    found = pf.Stream(features="ppg", **settings).push(-x)
    stated = pf.Stream(features={"ppg": {"invert": False}}, **settings).push(x)
    assert (stated.quality == "ok").mean() > 0.9
    assert_array_equal(found.X, stated.X)


@pytest.mark.parametrize("options", ["bag_of_words", "bag_of_words,ppg --resample 32"])
def test_what_learns_from_samples_gets_a_pulse_upright(tmp_path, monkeypatch, options):
    monkeypatch.chdir(tmp_path)
    Path("s.csv").write_text("subject,start_s,end_s,pain\nS0,0,60,0\nS1,0,60,1\n")
    for folder, signs in [("upright", [1, 1]), ("mixed", [1, -1])]:
        Path(folder).mkdir()
        for seed, sign in enumerate(signs):
            np.savez(f"{folder}/S{seed}.npz", ppg=sign * signals.ppg(3840, 64, seed), ppg_fs=64)
    upright, mixed = (
        contenders(f"{folder} --window 10 --labels s.csv --features {options}")["bag_of_words"]
        for folder in ("upright", "mixed")
    )
    assert np.isfinite(upright.table).all()
    assert_array_equal(mixed.table, upright.table)


@pytest.mark.kernels
@pytest.mark.parametrize("n", [2, 3, 7, 100, 9001])
@pytest.mark.parametrize(("up", "down"), [(1, 2), (1, 128), (8, 25), (25, 36), (3, 1), (125, 64)])
def test_resampling_is_scipys_with_level_phases(n, up, down):
    x = np.random.default_rng(n).normal(size=(2, n)).cumsum(axis=1)
    taps = firwin(20 * max(up, down) + 1, 1 / max(up, down), window=("kaiser", 5.0))
    phases = np.arange(len(taps)) % up
    taps /= up * np.bincount(phases, taps)[phases]
    expected = resample_poly(x, up, down, -1, taps, padtype="antireflect")
    assert_allclose(pf.io.resample(x, fs=down, to=up), expected, atol=1e-10)


@pytest.mark.parametrize(("fs", "to"), [(4, 8), (100, 32), (360, 250), (8, 4)])
def test_a_flat_stretch_is_resampled_to_the_last_bit(fs, to):
    x = np.r_[np.linspace(4, 5, 100), np.full(400, 5.31)]
    assert set(pf.io.resample(x, fs=fs, to=to)[200 * to // fs :]) == {5.31}


def test_a_few_windows_of_a_long_signal_are_judged_without_a_copy_of_it():
    x = np.tile(damaged("ECG", 128, seed=1).values.astype(np.float32), 200)
    windows = sliding(Signal(x, fs=128, name="ECG"), 8, 3.1)[:120]
    tracemalloc.start()
    qualities, samples = pf.io.quality(windows), pf.io.repair(windows)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < x.nbytes / 8
    assert qualities.tolist() == reference.judged(windows)[0]
    assert_array_equal(samples, windows.X)


def test_a_stream_refuses_a_window_that_is_too_short_to_be_a_record():
    with pytest.raises(ValueError, match=r"window must be at least 2\.5 s for scr"):
        pf.Stream(fs=4, window=0.5, features="scr", quality=True)
