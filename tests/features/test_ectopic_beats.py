"""The rate of every beat, and the variability of the normal ones."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.signal import resample_poly

import painfeat as pf
from painfeat._cli import main
from support import beats, signals

pytestmark = pytest.mark.kernels

NAMES = ["hr", "rr_rmssd"]
WIDE = [(0, 0.035, -1.4), (0.28, 0.07, 0.6)]
each_source = pytest.mark.parametrize("source", ["ecg", "ppg", "intervals"])


def measured(source, times, features=NAMES):
    n = int((times[-1] + 0.7) * 250)
    if source == "intervals":
        return pf.hrv_from_intervals(times[1:], np.diff(times), features=features)
    if source == "ecg":
        return pf.hrv(signals.ecg(n, 250, beats=times), fs=250, features=features)
    return pf.ppg(signals.ppg(n, 250, beats=times, foot=0.05), fs=250, features=features)


def sinus(count=40, seed=0):
    return 0.5 + np.cumsum(np.random.default_rng(seed).normal(0.9, 0.015, count))


def truth(times, ectopic=()):
    is_normal = ~np.isin(np.arange(len(times)), ectopic)
    changes = np.diff(times, 2)[is_normal[:-2] & is_normal[1:-1] & is_normal[2:]]
    return [60 / np.diff(times).mean(), 1000 * np.sqrt(np.mean(changes**2))]


def with_wide_beats(times, wide):
    t = signals.times(times[-1] + 0.7, 250)
    x = signals.ecg(len(t), 250, beats=np.delete(times, wide))
    return x + sum(signals.waves(t, np.array([times[i], 1e3]), WIDE) for i in wide)


@each_source
@pytest.mark.parametrize("early", [0.15, 0.25, 0.35])
@pytest.mark.parametrize("is_compensated", [True, False], ids=["ventricular", "atrial"])
@pytest.mark.parametrize("ectopic", [[15], [0, 20, 39], [1, 12, 38]], ids=str)
def test_premature_beats_stay_out_of_the_variability(source, early, is_compensated, ectopic):
    times = sinus()
    for index in ectopic:
        times[index : index + 1 if is_compensated else None] -= 0.9 * early
    assert_allclose(measured(source, times), truth(times, ectopic), rtol=0.15)


@pytest.mark.parametrize("source", ["ecg", "intervals"])
@pytest.mark.parametrize("count", [2, 3, 9])
def test_a_run_counts_for_the_rate_alone(source, count):
    intervals = np.diff(sinus())
    times = np.cumsum(np.r_[0.5, intervals[:15], [0.45] * count, 1.2, intervals[15:]])
    expected = truth(times, range(16, 16 + count))
    rate, rmssd = measured(source, times)
    assert (rate, rmssd) == (
        pytest.approx(expected[0], abs=0.1),
        pytest.approx(expected[1], rel=0.05),
    )


@pytest.mark.parametrize("source", ["ecg", "intervals"])
@pytest.mark.parametrize("group", [[0.5, 1.06], [0.8, 0.52, 1.08]], ids=["bigeminy", "trigeminy"])
def test_grouped_beats_have_a_rate_and_no_variability(source, group):
    times = np.cumsum(group * 15)
    assert_allclose(measured(source, times), [truth(times)[0], np.nan], rtol=0.01)


@pytest.mark.parametrize("source", ["ecg", "intervals"])
def test_the_rate_holds_through_pauses_and_fibrillation(source):
    rng = np.random.default_rng(0)
    for intervals in ([0.72, 0.7, 0.71, 2.3, 0.7, 0.73, 1.9] * 4, rng.gamma(16, 0.7 / 16, 45)):
        times = np.cumsum(intervals)
        assert measured(source, times, "hr") == pytest.approx(truth(times)[0], abs=0.1)


def test_a_pause_in_an_ecg_is_the_hearts_and_a_devices_is_a_missed_beat():
    whole = sinus()
    times = np.delete(whole, 20)
    assert measured("ecg", times, "hr") == pytest.approx(truth(times)[0], abs=0.05)
    assert measured("intervals", times, "hr") == pytest.approx(truth(whole)[0])
    with_false_beat = np.insert(whole, 20, whole[20] - 0.5)
    assert_allclose(measured("intervals", with_false_beat), truth(whole), rtol=0.1)
    assert measured("intervals", with_false_beat, "hr") == pytest.approx(truth(whole)[0])


@each_source
@pytest.mark.parametrize("breaths", [6, 12, 15, 20])
@pytest.mark.parametrize("depth", [0.1, 0.18, 0.25])
def test_a_strong_sinus_arrhythmia_is_no_ectopy(source, breaths, depth):
    depth = min(depth, 0.18) if breaths > 12 else depth  # Only slow breaths are deep enough.
    rng, times = np.random.default_rng(0), [0.5]
    while times[-1] < 60:
        swing = depth * np.sin(2 * np.pi * breaths / 60 * times[-1])
        times.append(times[-1] + 1 + swing + rng.normal(0, 0.015))
    found = measured(source, np.array(times), [*NAMES, "rr_rejected"])
    assert_allclose(found[:2], truth(np.array(times)), rtol=0.03)
    assert found[2] == 0


@pytest.mark.parametrize("source", ["ecg", "intervals"])
@pytest.mark.parametrize("pause", [1.4, 1.55, 1.8])
def test_a_pause_is_no_variability(source, pause):
    intervals = np.diff(sinus())
    found = measured(
        source, np.cumsum(np.r_[0.5, intervals[:18], pause, intervals[18:]]), "rr_rmssd"
    )
    assert found == pytest.approx(truth(sinus())[1], rel=0.1)


def test_a_beat_that_is_dropped_in_each_group_leaves_no_variability():
    times = np.cumsum([0.8, 0.81, 1.6] * 10)
    assert_allclose(measured("ecg", times), [truth(times)[0], np.nan], rtol=0.01)


@pytest.mark.parametrize("source", ["ecg", "intervals"])
@pytest.mark.parametrize(("before", "run", "after"), [(20, 25, 12), (32, 8, 0)])
def test_a_long_run_is_another_rate_and_its_leaps_are_no_variability(source, before, run, after):
    steady = np.diff(sinus(60))
    times = np.cumsum(np.r_[0.5, steady[:before], [0.45] * run, steady[60 - after :]])
    rate, rmssd = measured(source, times)
    assert rate == pytest.approx(truth(times)[0], abs=0.1)
    assert not rmssd > 30


def test_a_long_pause_is_the_hearts_unless_the_lead_is_off():
    times = np.delete(sinus(60), slice(20, 27))
    x = signals.ecg(55 * 250, 250, beats=times)
    assert pf.hrv(x, fs=250, features="hr") == pytest.approx(truth(times)[0], abs=0.1)
    off = slice(int(times[19] * 250) + 150, int(times[20] * 250) - 150)
    x[off] = x[off.start]
    for found in (pf.hrv(x, fs=250, features="hr"), measured("intervals", times, "hr")):
        assert found == pytest.approx(truth(sinus(60))[0], abs=0.5)


def test_even_noise_on_a_plain_rhythm_is_not_heavy(data):
    x = resample_poly(beats.read(data, "100")[0][: 20 * beats.WINDOW], 100, beats.FS)
    noisy = x + np.random.default_rng(0).normal(
        0, 0.12 * (np.percentile(x, 99.8) - np.median(x)), len(x)
    )
    rates = [pf.hrv(samples.reshape(20, -1), fs=100, features="hr") for samples in (x, noisy)]
    assert np.mean(abs(rates[1] - rates[0]) < 2) >= 0.9


def test_a_wide_beat_is_ectopic_though_it_is_hardly_early():
    times, wide = sinus(), [10, 20, 30]
    times[wide] -= 0.04
    x = with_wide_beats(times, wide)
    found = pf.hrv(x, fs=250, features=[*NAMES, "rr_rejected"])
    assert_allclose(found, [*truth(times, wide), 7 / 40], rtol=0.05)


def test_small_normal_beats_are_found_between_large_ventricular_ones():
    times = np.cumsum([0.8, 0.58, 0.46] * 16)
    t = signals.times(times[-1] + 0.6, 250)
    is_normal = np.arange(len(times)) % 3 == 0
    x = signals.waves(t, times[is_normal], [(0, 0.008, -0.12), (0.28, 0.04, -0.25)])
    x += signals.waves(t, times[~is_normal], [(0, 0.028, -1.3), (0.2, 0.06, 0.5)])
    x += np.random.default_rng(0).normal(0, 0.01, len(t))
    assert pf.hrv(x, fs=250, features="hr") == pytest.approx(truth(times)[0], abs=1)


def test_the_mark_stays_on_one_of_two_waves_that_take_turns_in_being_taller():
    times = sinus()
    t = signals.times(times[-1] + 0.7, 250)
    first = 1 + 0.2 * np.sin(0.9 * t)
    x = first * signals.waves(t, times, [(0, 0.009, 1)]) + signals.waves(
        t, times, [(0.045, 0.009, 0.93)]
    )
    assert np.ptp(pf.r_peaks(x, fs=250) / 250 - times) < 0.01


def test_the_command_says_which_beats_are_ectopic(tmp_path, capsys):
    times = sinus(80)
    times[[20, 50]] -= [0.25, 0.03]
    pd.DataFrame({"ECG": with_wide_beats(times, [50])}).to_csv(tmp_path / "a.csv", index=False)
    assert (
        main(["beats", str(tmp_path / "a.csv"), "--fs", "250", "-o", str(tmp_path / "b.csv")]) == 0
    )
    table = pd.read_csv(tmp_path / "b.csv")
    assert np.flatnonzero(table["ectopic"]).tolist() == [20, 50]
    assert "of which 2 ectopic" in capsys.readouterr().err


def test_a_healthy_heart_at_a_low_rate_has_no_ectopic_beat(data):
    x = pd.read_csv(data / "neurokit" / "bio_resting_8min_100hz.csv")["ECG"]
    assert pf.hrv(x, fs=100, features="rr_rejected") == 0


def scored(data, groups):
    """Print the shares of each group of records, and give those of all."""
    for title, names in [*groups.items(), ("all", groups["chosen on"] + groups["others"])]:
        windows, expected = beats.annotated_windows(data, names)
        shares = beats.shares_of_errors(pf.hrv(windows, fs=beats.FS, features=NAMES), expected)
        print(title, {name: f"{share:.1%}" for name, share in shares.items()})
    return shares


def test_hard_records_agree_with_their_annotators(data):
    shares = scored(data, beats.ECTOPIC)
    assert (np.array([*shares.values()]) <= [0.25, 0.08, 0.1, 0.03, 0.1]).all()


def test_heavy_noise_gives_the_right_rate_or_none(data):
    shares = scored(data, beats.NOISY)
    assert shares["rate off"] <= 0.1
    # Noise was added to two minutes in four, after the first five.
    assert shares["no rate"] <= 0.45
