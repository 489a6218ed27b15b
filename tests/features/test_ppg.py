"""The features of the pulse, and its polarity."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.io import loadmat
from scipy.signal import butter, resample_poly, sosfilt, sosfiltfilt

import painfeat as pf
from reference import cardiac as reference
from support import signals
from support.recordings import cut

pytestmark = pytest.mark.kernels


@pytest.mark.parametrize("fs", [25, 64, 500])
def test_equals_the_reference(fs):
    x = signals.ppg(300 * fs, fs, beats=signals.beat_times(299.6))
    peak, foot, amplitude, width, mark = reference.pulses(x, fs).T
    shape = [amplitude.mean(), 1000 * (peak - foot).mean(), 1000 * np.nanmean(width)]
    assert_allclose(pf.ppg(x, fs=fs), [*reference.hrv(mark).values(), *shape], rtol=1e-7, atol=1e-9)
    assert pf.feature_names("ppg")[:10] == pf.feature_names("hrv")


def test_the_shape_of_a_gaussian_pulse():
    x = 3 * signals.waves(signals.times(60, 250), np.arange(0.4, 60, 0.8), [(0, 0.1, 1)])
    # The tangent meets the ground two SDs before the peak, and the width is 2.355 SDs.
    assert_allclose(pf.ppg(x, fs=250)[-3:], [3, 200, 235.5], rtol=0.03)


@pytest.mark.parametrize("fs", [25, 64, 125])
@pytest.mark.parametrize("rate", [30, 40, 60, 120, 210, 270, 300])
def test_any_heart_with_a_tall_second_wave(fs, rate):
    k, times = min(1, 70 / rate) ** 0.7, np.arange(0, 31, 60 / rate)
    shapes = [(0.15 * k, 0.06 * k, 1), (0.38 * k, 0.09 * k, 0.45)]
    x = signals.waves(signals.times(30, fs), times, shapes)
    assert_allclose(pf.ppg([x, -x], fs=fs, features="hr"), rate, rtol=0.005)


@pytest.mark.parametrize("rate", [75, 90, 100])
def test_a_second_wave_does_not_double_the_rate(rate):
    def rate_of(height):
        shapes = [(0, 0.06, 1), (0.3, 0.072, height)]
        x = signals.waves(signals.times(30, 64), np.arange(0.3, 30, 60 / rate), shapes)
        return pf.ppg(x, fs=64, features="hr")[0]

    assert rate_of(0.6) == pytest.approx(rate, rel=0.005)
    assert not rate_of(0.9) > 1.005 * rate


@pytest.mark.parametrize("fs", [25, 64, 250])
@pytest.mark.parametrize("rate", [100, 155, 200, 260])
@pytest.mark.parametrize("weak", [0.25, 0.45, 0.65, 0.8])
def test_pulses_that_alternate_in_size_do_not_halve_the_rate(fs, rate, weak):
    t, times = signals.times(30, fs), np.arange(0, 31, 60 / rate)
    shapes = [(0, 0.06 * (70 / rate) ** 0.35, 1)]
    x = signals.waves(t, times[::2], shapes) + weak * signals.waves(t, times[1::2], shapes)
    found = pf.ppg(x, fs=fs, features="hr")[0]
    assert np.isnan(found) or found == pytest.approx(rate, rel=0.01)


@pytest.mark.parametrize("rate", [26, 320])
def test_an_impossible_rate_is_no_pulse(rate):
    period = 60 / rate
    x = signals.waves(signals.times(30, 125), np.arange(0, 31, period), [(0, period / 6, 1)])
    assert len(pf.pulses(x, fs=125)) >= rate / 2 - 2
    windows = pf.io.sliding(pf.io.Signal(x, fs=125, name="PPG"), window=30)
    assert pf.io.quality(windows).tolist() == ["no_beats"]


def test_a_stated_polarity_rules():
    x = signals.ppg(1920, 64)
    assert_array_equal(pf.pulses(-x, fs=64), pf.pulses(x, fs=64, invert=False))
    wrong = pf.pulses(x, fs=64, invert=True)
    assert_array_equal(wrong, pf.pulses(-x, fs=64, invert=False))
    assert np.abs(wrong["peak"][:, None] - pf.pulses(x, fs=64)["peak"]).min() > 0.1


def is_found_upright(x, fs):
    upright = pf.pulses(x, fs=fs, invert=False)
    return all(np.array_equal(pf.pulses(sign * x, fs=fs), upright) for sign in (1, -1))


@pytest.mark.parametrize("fs", [25, 100, 250])
@pytest.mark.parametrize("rate", [48, 62, 80])
@pytest.mark.parametrize("sd", [0.045, 0.06, 0.075])
@pytest.mark.parametrize("depth", [0.25, 0.45, 0.7])
def test_an_undershoot_turns_no_pulse_over(fs, rate, sd, depth):
    shapes = [(0, sd, 1), (2.8 * sd, 1.3 * sd, -depth), (6 * sd, sd, 0.08)]
    x = signals.waves(signals.times(30, fs), np.arange(0.4, 31, 60 / rate), shapes)
    x += np.random.default_rng(0).normal(0, 0.005, len(x))
    assert is_found_upright(x, fs)
    found, width = pf.ppg(-x, fs=fs, features=["hr", "pulse_width"])
    assert found == pytest.approx(rate, rel=0.005)
    assert 1.8 * sd < width / 1000 < 3.3 * sd


@pytest.mark.parametrize("rate", [55, 75, 95])
@pytest.mark.parametrize(("order", "cutoff"), [(1, 0.5), (1, 1.5), (1, 3), (2, 0.5), (2, 1)])
def test_nor_does_a_sensors_high_pass(rate, order, cutoff):
    x = signals.ppg(3500, 100, beats=np.arange(0, 36, 60 / rate))
    assert is_found_upright(
        sosfilt(butter(order, cutoff, "high", fs=100, output="sos"), x)[500:], 100
    )


def with_a_wrists_noise(x, fs):
    """Add white noise, a wandering baseline, and some sway in the pulse's own band."""
    rng = np.random.default_rng(0)

    def within(band, values):
        return sosfiltfilt(butter(2, band, "bandpass", fs=fs, output="sos"), values)

    white, wander, sway = rng.normal(size=(3, len(x)))
    wander, sway = within([0.1, 0.5], wander), within([0.5, 3], sway)
    noise = 0.08 * white + 0.5 * wander / wander.std() + 0.12 * sway / sway.std()
    return x + within([0.5, 8], x).std() * noise


def rmssd_ratios(x, fs, beats):
    """Give the median RMSSD of 30 s over that of the true beats: ours, and that of the feet."""
    ratios = []
    for index, window in enumerate(cut(x, 30 * fs)):
        feet = pf.pulses(window, fs=fs)["foot"]
        found = pf.ppg(window, fs=fs, features="rr_rmssd")[0], reference.hrv(feet)["rr_rmssd"]
        true = reference.hrv(beats[beats // 30 == index])["rr_rmssd"]
        ratios.append(np.divide(found, true))
    return np.median([pair for pair in ratios if np.isfinite(pair).all()], axis=0)


@pytest.mark.parametrize("fs", [25, 64])
def test_noise_adds_less_to_rmssd_than_to_that_of_the_feet(fs):
    beats = np.cumsum(0.85 + 0.02 * np.sin(1.3 * np.arange(360)))
    x = with_a_wrists_noise(signals.ppg(300 * fs, fs, beats=beats), fs)
    ours, feet = rmssd_ratios(x, fs, beats)
    assert 0.97 < ours < 1 + 0.6 * (feet - 1)


@pytest.mark.parametrize("rate", [45, 70, 120, 180])
def test_the_template_takes_no_variability_away(rate):
    beats = np.cumsum(60 / rate * np.random.default_rng(0).normal(1, 0.04, 2 * rate + 9))
    x = signals.waves(signals.times(120, 64), beats, [(0, 0.07 * (70 / rate) ** 0.7, 1)])
    assert rmssd_ratios(x, 64, beats)[0] == pytest.approx(1, abs=0.04)


def ecg_and_ppg(data, name):
    if name == "neurokit":
        table = pd.read_csv(data / name / "bio_resting_5min_100hz.csv")
        return table["ECG"].to_numpy(), table["PPG"].to_numpy(), 100
    if name == "ecg-ppg-icu":
        ecg, _, ppg = loadmat(data / name / "a103l.mat")["val"][:, : 150 * 250].astype(float)
        return ecg, ppg, 250
    return *np.loadtxt(data / name / "medical.txt.bz2", usecols=(0, 2)).T, 2048


@pytest.mark.parametrize("name", ["neurokit", "ecg-ppg-eda-gpl", "ecg-ppg-icu"])
def test_rmssd_against_an_ecg(data, name):
    ecg, ppg, fs = ecg_and_ppg(data, name)
    beats = pf.r_peaks(resample_poly(ecg - ecg.mean(), 2048, fs), fs=2048) / 2048
    ratios = {"as recorded": rmssd_ratios(ppg, fs, beats)}
    for rate in (64, 25):
        noisy = with_a_wrists_noise(resample_poly(ppg - ppg.mean(), rate, fs), rate)
        ratios[f"noisy at {rate} Hz"] = rmssd_ratios(noisy, rate, beats)
    for form, (ours, feet) in ratios.items():
        print(f"{name}, {form}: {ours:.2f} of the ECG's RMSSD, and {feet:.2f} from the feet")
        assert 0.95 < ours < max(feet, 1.1)


@pytest.mark.parametrize("fs", [16, 25, 64, 256])
@pytest.mark.parametrize("seconds", [5.5, 10, 30])
def test_a_random_walk_is_no_pulse(fs, seconds):
    walks = np.random.default_rng(0).normal(size=(1000, int(seconds * fs))).cumsum(axis=1)
    accepted = np.isfinite(pf.ppg(walks, fs=fs)).any(axis=1)
    print(f"{accepted.sum()} of 1000 accepted")
    assert accepted.mean() <= 0.02


def wrists(data):
    return {path: np.load(path)["bvp"] for path in sorted(data.glob("stress-e4-*/*.npz"))}


def test_every_wrist_is_found_upright_either_way_up(data):
    for x in wrists(data).values():
        upright = pf.pulses(x, fs=64, invert=False)
        assert_array_equal(pf.pulses(x, fs=64), upright)
        assert_array_equal(pf.pulses(-x, fs=64), upright)


def test_nearly_every_usable_window_of_a_wrist_is_found_upright(data):
    windows = np.concatenate([cut(x, 1920) for x in wrists(data).values()])
    usable = windows[np.isfinite(pf.ppg(windows, fs=64, invert=False, features="hr")[:, 0])]
    wrong = sum(not is_found_upright(window, 64) for window in usable)
    print(f"{wrong} of {len(usable)} windows are turned over")
    assert wrong < 0.005 * len(usable)


def test_a_sensor_with_symmetric_pulses_and_a_tall_second_wave(data):
    x = pd.read_csv(data / "lab-exports" / "wandering-clock.csv").iloc[:, 1].to_numpy()
    assert_array_equal(pf.pulses(-x, fs=100.42), pf.pulses(x, fs=100.42, invert=False))
    assert 90 < pf.ppg(x, fs=100.42, features="hr")[0] < 105
    assert (np.abs(pf.ppg(cut(x, 1004)[:11], fs=100.42, features="hr") - 100) < 10).all()


def test_agrees_with_the_wristbands_own_intervals(data, tally):
    device, rows = pd.read_csv(data / "e4-intervals" / "intervals.csv.gz"), []
    names = ["hr", "rr_rmssd", "rr_rejected"]
    for subject, beats in device.groupby("subject"):
        x = np.load(data / "stress-e4-predict" / f"{subject}.npz")["bvp"]
        for start, ours in enumerate(pf.ppg(cut(x, 1920), fs=64, features=names)):
            span = 30 * start, 30 * start + 30
            theirs = pf.hrv_from_intervals(
                beats["end_s"], beats["interval_s"], span=span, features=names
            )
            rows.append([*ours[:2], *theirs])
    rate, rmssd, their_rate, their_rmssd, missing = np.transpose(rows)
    whole, none = missing <= 0.1, np.isnan(missing)
    errors = np.nanmedian(
        np.abs([rate - their_rate, 100 * (rmssd / their_rmssd - 1)])[:, whole], axis=1
    )
    parts = {"all": np.ones_like(whole), "whole": whole, "none": none}
    counts = {name: mask.sum() for name, mask in parts.items()}
    counts |= {f"{name}, usable": np.isfinite(rate[mask]).sum() for name, mask in parts.items()}
    tally(f"ppg against the E4: {errors[0]:.2f} a minute, {errors[1]:.1f} % of RMSSD", counts)
    assert (errors < [1, 15]).all()
    assert np.isfinite(rate[whole]).mean() > 0.95
    assert np.isfinite(rate[none]).mean() < 0.02
