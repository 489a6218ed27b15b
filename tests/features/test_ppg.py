"""The features of the pulse, and its polarity."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import painfeat as pf
from reference import cardiac as reference
from support import signals
from support.recordings import cut

pytestmark = pytest.mark.kernels


@pytest.mark.parametrize("fs", [25, 64, 500])
def test_equals_the_reference(fs):
    x = signals.ppg(300 * fs, fs, beats=signals.beat_times(299.6))
    peak, foot, amplitude, width = reference.pulses(x, fs).T
    shape = [amplitude.mean(), 1000 * (peak - foot).mean(), 1000 * np.nanmean(width)]
    assert_allclose(pf.ppg(x, fs=fs), [*reference.hrv(foot).values(), *shape], rtol=1e-7, atol=1e-9)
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
