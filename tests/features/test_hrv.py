"""Heart-rate variability, from an ECG and from intervals."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import painfeat as pf
from reference import cardiac as reference
from support import beats, signals
from support.recordings import cut

pytestmark = [
    pytest.mark.kernels,
    pytest.mark.filterwarnings("ignore::painfeat.ShortWindowWarning"),
]


def of_beats(times, **settings):
    return pf.hrv_from_intervals(times[1:], np.diff(times), strict=False, **settings)


@pytest.mark.parametrize("seconds", [5.5, 20, 30, 300, 1500])
@pytest.mark.parametrize("seed", range(3))
def test_equals_the_reference(seconds, seed):
    times = np.delete(signals.beat_times(seconds, seed), slice(4, None, 25))
    times[7::40] -= 0.2
    expected = reference.hrv(times, misses_beats=True)
    assert list(expected) == pf.feature_names("hrv")
    assert_allclose(of_beats(times), list(expected.values()), rtol=1e-8, atol=1e-10)
    x = signals.ecg(int((times[-1] + 0.5) * 250), 250, beats=times)
    expected = reference.hrv(pf.r_peaks(x, fs=250) / 250)
    assert_allclose(pf.hrv(x, fs=250, strict=False), list(expected.values()), rtol=1e-8, atol=1e-10)


@pytest.mark.parametrize(("seconds", "expected"), [(30, [783, 202]), (300, [800, 198])])
def test_the_known_powers(seconds, expected):
    times = [0.0]
    while times[-1] < seconds:
        turn = 2 * np.pi * times[-1]
        times.append(times[-1] + 0.8 + 0.04 * np.sin(0.1 * turn) + 0.02 * np.sin(0.25 * turn))
    assert_allclose(of_beats(np.array(times[:-1]), features=["lf", "hf"]), expected, atol=1)


def test_record_100_agrees_with_its_reference_beats(data):
    x, truth, _ = beats.read(data, "100")
    names = ["rr_mean", "rr_rmssd"]
    ours, expected = pf.hrv(x, fs=360, features=names), reference.hrv(truth / 360)
    print(ours, [expected[name] for name in names])
    assert_allclose(ours, [expected[name] for name in names], rtol=0.02)


@pytest.mark.parametrize("seconds", [3, 5.5, 10, 30])
def test_record_100_is_accepted(data, seconds):
    rates = pf.hrv(cut(beats.read(data, "100")[0], int(seconds * 360)), fs=360, features="hr")
    print(f"{np.isnan(rates).sum()} of {len(rates)} rejected")
    assert np.isnan(rates).mean() <= 0.01


@pytest.mark.parametrize("fs", [50, 100, 360, 512])
@pytest.mark.parametrize("seconds", [2, 5.5, 30])
def test_white_noise_is_no_heart(fs, seconds):
    noise = np.random.default_rng(0).normal(size=(1000, int(seconds * fs)))
    accepted = np.isfinite(pf.hrv(noise, fs=fs)).any(axis=1)
    print(f"{accepted.sum()} of 1000 accepted")
    assert accepted.mean() <= 0.01


def test_a_smooth_wave_is_no_ecg():
    sines = np.sin(2 * np.pi * np.arange(0.5, 6, 0.1)[:, None] * signals.times(10, 250))
    noise = np.random.default_rng(0).normal(0, 0.01, sines.shape)
    assert np.isfinite(pf.hrv(sines + noise, fs=250, features="hr")).mean() < 0.05


@pytest.mark.parametrize("rate", [31, 151, 209, 238, 262, 283])
def test_record_100_played_at_another_rate(data, rate):
    x, truth, _ = beats.read(data, "100")
    fs = rate / 60 * np.diff(truth).mean()
    length = round(max(10, 25 * 60 / rate) * fs)
    by_window = [truth[truth // length == window] for window in range(len(x) // length)]
    expected = [reference.hrv(times / fs)["hr"] for times in by_window]
    found = pf.hrv(cut(x, length), fs=fs, features="hr")[:, 0]
    assert_allclose(found, expected, rtol=0.05)
    assert np.median(np.abs(found / expected - 1)) < 0.001


def test_ectopic_beats_are_no_noise(data):
    x = cut(beats.read(data, "233")[0], 3600)
    assert np.isfinite(pf.hrv(x, fs=360, features="rr_rejected")).mean() > 0.98


def test_false_beats_in_a_burst_of_noise_stay_out_of_the_variability():
    x = signals.ecg(15_000, 250, beats=np.arange(0.5, 60, 0.8))
    x[5000:8000] = np.random.default_rng(0).normal(0, 1, 3000)
    rate, rmssd, rejected = pf.hrv(x, fs=250, features=["hr", "rr_rmssd", "rr_rejected"])
    assert (rate, rejected) == (pytest.approx(75, abs=0.2), pytest.approx(0.2, abs=0.05))
    assert rmssd < 5


def test_a_window_that_is_mostly_without_beats_is_unusable():
    x = signals.ecg(7500, 250)
    x[1500:] = x[1499]
    assert np.isnan(pf.hrv(x, fs=250)).all()


@pytest.mark.parametrize("seconds", [5.5, 30])
def test_the_steps_of_a_drifting_converter_are_no_heart(seconds):
    t = signals.times(seconds, 250)
    drifts = [t / 0.8, *(30 * np.exp(-t / tau) for tau in (5, 20, 40))]
    assert np.isnan(pf.hrv(np.round(drifts), fs=250)).all()


def test_waves_that_alternate_in_size_give_a_rate_only_if_none_can_be_a_t_wave():
    def rate_of(period):
        shapes = [(0, 0.02, 1), (period / 2, 0.02, 0.7)]
        x = signals.waves(signals.times(30, 250), np.arange(0.3, 30, period), shapes)
        return pf.hrv(x, fs=250, features="hr")[0]

    assert_allclose([rate_of(0.48), rate_of(0.8)], [np.nan, 150], rtol=1e-3)


def test_a_gap_without_beats_counts_by_the_beats_that_it_lacks():
    x = signals.ecg(15_000, 250, beats=np.delete(np.arange(0.4, 60, 0.8), slice(25, 50)))
    assert_allclose(pf.hrv(x, fs=250, features=["hr", "rr_rejected"]), [75, 26 / 74], rtol=1e-3)


def test_a_pulse_wave_is_refused():
    pulse = pf.io.Signal(signals.ppg(1920, 64), fs=64, name="BVP")
    for x in (pulse, pf.io.sliding(pulse, window=10)):
        with pytest.raises(ValueError, match="ppg gives the same columns"):
            pf.hrv(x)


def test_beats_that_are_lacking_at_the_ends_count_as_rejected():
    names = ["hr", "rr_rejected"]
    row = pf.hrv_from_intervals([1, 30, 31], [1, 1, 1], span=(10, 70), features=names)
    assert_allclose(row, [60, 1 - 2 / 58])
    x = signals.ecg(30_000, 100)
    x[16_000:] = x[15_999]
    assert_allclose(pf.hrv(x, fs=100, features=["rr_rejected", "lf"]), [0.47, np.nan], atol=0.01)


@pytest.mark.parametrize("gap", [5, 20])
def test_a_gap_does_not_pass_for_slow_variability(data, gap):
    times, ratios = beats.read(data, "100")[1] / 360, []
    for start in range(0, 1500, 50):
        ends, intervals = times[1:], np.diff(times)
        kept, window = (
            np.abs(ends - start - 130) > gap / 2,
            {"span": (start, start + 300), "features": ["lf", "hf"]},
        )
        whole = pf.hrv_from_intervals(ends, intervals, **window)
        ratios.append(pf.hrv_from_intervals(ends[kept], intervals[kept], **window) / whole)
    # A spline across the gap would give up to 24 times the LF. The edges still leak a little.
    assert_allclose(np.median(ratios, axis=0), 1, atol=0.3)
    assert np.max(ratios) < 2.5


@pytest.mark.parametrize("gap", [5, 20])
@pytest.mark.parametrize("slow", [0, 0.05])
def test_the_edges_of_a_gap_do_not_leak_into_a_small_lf(gap, slow):
    times = [0.0]
    while times[-1] < 600:
        waves = np.sin(2 * np.pi * times[-1] * np.array([0.012, 0.1, 0.25]))
        times.append(times[-1] + 0.8 + waves @ [slow, 0.005, 0.04])
    ends, intervals, found = np.array(times[1:]), np.diff(times), []
    for start in range(0, 300, 13):
        kept, span = np.abs(ends - start - 140) > gap / 2, (start, start + 300)
        found.append(pf.hrv_from_intervals(ends[kept], intervals[kept], span=span)[7:9])
    assert_allclose(found, [[12.5, 800]] * len(found), rtol=0.5)


@pytest.mark.parametrize(
    "rates",
    [
        np.repeat([60, 130], [300, 650]),
        np.repeat([130, 60], [130, 60]),
        np.r_[[60] * 200, np.linspace(60, 150, 300), [150] * 300],
    ],
    ids=["exercise", "two minutes", "ramp"],
)
def test_a_change_of_rate_loses_no_interval(rates):
    times = 0.5 + np.cumsum(60 / rates * np.random.default_rng(0).normal(1, 0.02, len(rates)))
    n, names = int((times[-1] + 0.6) * 250), ["hr", "rr_rejected"]
    parts = {
        "ecg": pf.io.Signal(signals.ecg(n, 250, beats=times), fs=250),
        "ppg": pf.io.Signal(signals.ppg(n, 250, beats=times, foot=0.05), fs=250),
    }
    rows = [pf.hrv(parts["ecg"], features=names), pf.ppg(parts["ppg"], features=names)]
    rate = 60 / np.diff(times).mean()
    assert_allclose(of_beats(times, features=names), [rate, 0])
    assert (np.abs(np.subtract(rows, [rate, 0])) < [1, 0.02]).all()
    whole = pf.autonomic(parts, baseline=(0, 30), state=(0, n / 250), features="e_hr")
    assert whole == pytest.approx(rate, abs=0.1)

    missed = np.delete(times, slice(10, -10, 25))
    assert_allclose(
        of_beats(missed)[:7], list(reference.hrv(missed, misses_beats=True).values())[:7], rtol=1e-8
    )
    assert of_beats(missed, features="hr") == pytest.approx(rate, rel=0.01)


def test_a_run_of_bigeminy_is_no_change_of_rate():
    times = np.cumsum([0.8] * 200 + [0.5, 1.1] * 30 + [0.8] * 200)
    assert_allclose(of_beats(times, features=["hr", "rr_rmssd"]), [75, 0], atol=1e-6)


def test_the_rate_hardly_matters():
    times, names = signals.beat_times(59), ["hr", "rr_sdnn", "lf", "hf"]
    rows = [
        pf.hrv(signals.ecg(60 * fs, fs, beats=times), fs=fs, features=names) for fs in (256, 400)
    ]
    assert_allclose(rows[0][:2], rows[1][:2], rtol=0.01)


def test_no_difference_is_taken_across_a_gap():
    intervals = np.r_[np.full(10, 0.7), np.full(5, 0.8), np.full(10, 0.9)]
    kept = np.r_[:10, 15:25]
    names = ["rr_rmssd", "rr_mean", "rr_rejected"]
    row = pf.hrv_from_intervals(np.cumsum(intervals)[kept], intervals[kept], features=names)
    assert_allclose(row, [0, 800, 0.2], atol=1e-9)


def test_a_wristbands_sparse_intervals_give_no_spectrum(data):
    ends, intervals = pf.io.read(data / "e4-raw" / "predict-S02").intervals
    row = dict(zip(pf.feature_names("hrv"), pf.hrv_from_intervals(ends, intervals), strict=True))
    assert 60 < row["hr"] < 90
    assert row["rr_rejected"] > 0.8
    assert np.isnan(row["lf"])


@pytest.mark.parametrize(
    ("count", "defined"),
    [(0, set()), (1, {"hr", "rr_mean", "rr_rejected"}), (2, set(pf.feature_names("hrv")[:7]))],
)
def test_too_few_intervals_give_nan(count, defined):
    row = pf.hrv_from_intervals([1, 1.8][:count], [0.7, 0.8][:count])
    assert set(np.array(pf.feature_names("hrv"))[~np.isnan(row)]) == defined


def test_short_spectra_are_nan_or_warn_once():
    windows = [signals.ecg(seconds * 100, 100) for seconds in (10, 30, 60, 120, 300)]
    names = ["hf", "lf", "lf_hf"]
    with pytest.warns(pf.ShortWindowWarning, match="hf needs 60 s, lf needs 120 s") as caught:
        loose = pf.hrv(windows, fs=100, features=names, strict=False)
    assert len(caught) == 1
    assert np.isfinite(loose).sum(axis=1).tolist() == [0, 3, 3, 3, 3]
    strict = pf.hrv(windows, fs=100, features=names)
    assert np.isfinite(strict).sum(axis=1).tolist() == [0, 0, 1, 2, 3]


@pytest.mark.parametrize(
    ("ends", "intervals", "cause"),
    [
        ([1, 2], [800, 800], "look like ms"),
        ([128, 230, 333, 435], [0.8] * 4, "look like ms"),
        ([2, 1], [0.8, 0.8], "must ascend"),
        ([1, 2], [0.8, np.nan], "interval 1 is NaN"),
        ([1, 2, 3], [1, 1], "equally long"),
    ],
)
def test_what_cannot_be_intervals_is_refused(ends, intervals, cause):
    with pytest.raises(ValueError, match=cause):
        pf.hrv_from_intervals(ends, intervals)


def test_intervals_are_refused_as_the_reference_refuses_them():
    rng, faults = np.random.default_rng(0), []
    for _ in range(400):
        lengths = rng.uniform(0.6, 1, rng.integers(0, 9))
        gaps = rng.choice([0, 0, 0, 0, 0, 40, -0.55, np.nan], len(lengths))
        ends = np.cumsum(lengths + gaps) * rng.choice([1, 1, 19, 64, 1000])
        lengths *= rng.choice([1, 1, 1, 25])
        faults.append(reference.fault_of_intervals(ends, lengths))
        if faults[-1]:
            with pytest.raises(ValueError, match=faults[-1]):
                pf.hrv_from_intervals(ends, lengths)
        else:
            pf.hrv_from_intervals(ends, lengths)
    assert {None, "look like ms or samples", "interval 1 is longer"} < set(faults)
