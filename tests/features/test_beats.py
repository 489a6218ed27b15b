"""R peaks, pulses and transit times."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import painfeat as pf
from painfeat import _core
from reference import cardiac as reference, qrs
from support import beats, signals
from support.recordings import SIGNALS

pytestmark = pytest.mark.kernels

#: SleepECG 0.6's F1, which benches/compare_cardiac.py measures.
HARD = {"ludb": 0.9987, "mit-113": 1, "mit-118e06": 0.8959, "qt-sel117": 1, "qt-sel16265": 1}
HARD |= {"qt-sel231": 0.9058, "qt-sele0104": 1, "qt-sele0111": 1, "qt-sele0112": 0.9985}


def pair_beats(beats, feet, shortest=80, longest=1000):
    return _core.transit_times(beats.astype(float), feet, (shortest, longest))


class TestRPeaks:
    @pytest.mark.parametrize(("lead", "least"), [(0, 0.997), (1, 0.985)])
    def test_mit_bih(self, data, tally, lead, least):
        total = 0
        for record in beats.RECORDS:
            x, truth, flutter = beats.read(data, record, lead)
            found = pf.r_peaks(x, fs=beats.FS)
            assert_array_equal(pf.r_peaks(-x, fs=beats.FS), found)
            total += beats.counts(found, truth, flutter)
        named = dict(zip(["hits", "extras", "misses"], total.tolist(), strict=True))
        tally(f"R peaks, MIT-BIH lead {lead + 1}, F1 {beats.f1(*total):.4f}", named)
        assert beats.f1(*total) >= least

    @pytest.mark.parametrize(("name", "sleepecg"), HARD.items())
    def test_hard_records(self, data, tally, name, sleepecg):
        leads, fs = beats.read_hard(data, name)
        total = sum(beats.counts(pf.r_peaks(x, fs=fs), *marks, fs) for x, *marks in leads)
        named = dict(zip(["hits", "extras", "misses"], total.tolist(), strict=True))
        tally(f"R peaks, {name}, F1 {beats.f1(*total):.4f}", named)
        assert beats.f1(*total) >= sleepecg - 0.001

    @pytest.mark.parametrize("rate", [40, 60, 90])
    @pytest.mark.parametrize(
        "wave",
        [(0.28, 0.04, 1), (0.28, 0.04, -1), (0.45, 0.04, 1), (0.22, 0.05, 2), (-0.2, 0.025, 0.5)],
        ids=["tall T", "inverted T", "late T", "giant T", "tall P"],
    )
    def test_other_waves_are_no_beats(self, rate, wave):
        t, truth = signals.times(60, 250), np.arange(0.6, 59.4, 60 / rate)
        x = signals.waves(t, truth, [(0, 0.012, 1), wave])
        assert_allclose(pf.r_peaks(x, fs=250) / 250, truth, atol=0.004)
        assert pf.hrv(x, fs=250, features="hr") == pytest.approx(rate, abs=0.1)

    @pytest.mark.parametrize(
        ("rate", "r_sd", "t_wave"),
        [
            (120, 0.012, (0.2, 0.028, 1.5)),
            (140, 0.02, (0.185, 0.026, 1)),
            (140, 0.03, (0.185, 0.026, 0.6)),
            (160, 0.012, (0.17, 0.025, 2)),
        ],
    )
    def test_a_fast_hearts_tall_t_wave_is_no_beat(self, rate, r_sd, t_wave):
        truth = np.arange(0.4, 29.7, 60 / rate)
        x = signals.waves(signals.times(30, 250), truth, [(0, r_sd, 1), t_wave])
        assert_allclose(pf.r_peaks(x, fs=250) / 250, truth, atol=0.004)
        assert_array_equal(pf.r_peaks(x, fs=250), qrs.r_peaks(x, 250))
        assert pf.hrv(x, fs=250, features="hr") == pytest.approx(rate, abs=0.1)

    @pytest.mark.parametrize("fs", [250, 500])
    @pytest.mark.parametrize(
        ("height", "lead", "is_hidden"),
        [(2, 0.16, False), (2, 0.2, False), (-5, 0.2, False), (-5, 0.16, True)],
    )
    def test_a_spike_that_paces_the_atria_does_not_make_the_mark_hop(
        self, fs, height, lead, is_hidden
    ):
        truth = signals.beat_times(29.5)
        x = signals.waves(signals.times(30, fs), truth, [(0, 0.025, 1), (0.26, 0.04, 0.3)])
        x[((truth - lead) * fs).astype(int)] += height
        x += np.random.default_rng(0).normal(0, 0.01, len(x))
        assert_allclose(pf.r_peaks(x, fs=fs) / fs, truth - lead * is_hidden, atol=0.004)
        assert_array_equal(pf.r_peaks(x, fs=fs), qrs.r_peaks(x, fs))

    def test_a_p_wave_that_is_not_conducted_is_no_beat(self):
        t, atria = signals.times(40, 250), np.arange(0.6, 39, 0.8)
        truth = np.delete(atria, slice(3, None, 5))
        x = signals.waves(t, truth, signals.PQRST[1:]) + signals.waves(t, atria, signals.PQRST[:1])
        assert_allclose(pf.r_peaks(x, fs=250) / 250, truth, atol=0.004)

    def test_wide_early_beats_are_beats(self):
        t, normal = signals.times(40, 250), np.arange(0.6, 38, 1.6)
        wide = signals.waves(t, normal + 0.48, [(0, 0.035, -1.2), (0.26, 0.06, 0.55)])
        found = pf.r_peaks(signals.ecg(len(t), 250, beats=normal) + wide, fs=250)
        assert_allclose(found / 250, np.sort(np.r_[normal, normal + 0.48]), atol=0.01)

    def test_a_sudden_change_of_rate_or_of_size(self):
        truth = 0.5 + np.cumsum(np.repeat([0.85, 0.24, 0.85], [15, 50, 40]))
        t = signals.times(60, 250)
        x = signals.waves(t, truth, signals.PQRST) * np.where(t < 40.5, 1, 0.2)
        assert_allclose(pf.r_peaks(x, fs=250) / 250, truth, atol=0.01)

    @pytest.mark.parametrize("fs", [50, 100, 128, 250, 360, 512, 2048])
    def test_synthetic_beats_are_found_to_the_sample(self, fs):
        truth = signals.beat_times(29.5)
        x = signals.ecg(30 * fs, fs, beats=truth)
        assert_allclose(pf.r_peaks(x, fs=fs) / fs, truth, rtol=0, atol=max(1 / fs, 0.002))
        assert_array_equal(pf.r_peaks(x, fs=fs), qrs.r_peaks(x, fs))

    def test_pieces_give_the_peaks_of_the_whole(self, data):
        for pattern, fs in [("mitdb/*.hea", 360), ("ecg-ppg-eda-gpl/*.bz2", 2048)]:
            for path in data.glob(pattern):
                (x,) = SIGNALS["ECG"][pattern](path)
                found, whole = pf.r_peaks(x, fs=fs), qrs.r_peaks(x, fs)
                assert len(np.setxor1d(found, whole)) <= 0.002 * len(whole)

    def test_three_seconds_give_their_beats(self, data):
        x, truth, _ = beats.read(data, "100")
        assert_allclose(pf.r_peaks(x[:1080], fs=360), truth[truth < 1080], atol=2)

    @pytest.mark.parametrize("mains", [50, 60])
    def test_hum_as_tall_as_the_beats(self, mains):
        x = signals.ecg(6000, 600)
        hum = np.sin(2 * np.pi * mains * np.arange(6000) / 600)
        assert_allclose(pf.r_peaks(x + hum, fs=600, mains=mains), pf.r_peaks(x, fs=600), atol=1)

    @pytest.mark.parametrize("rr", [0.2, 0.23, 0.3, 2])
    def test_fast_and_slow_hearts(self, rr):
        truth = np.arange(0.5, 39, rr)
        assert_allclose(
            pf.r_peaks(signals.ecg(10_000, 250, beats=truth), fs=250) / 250, truth, atol=0.01
        )

    def test_a_pause_holds_no_beat(self):
        truth = np.delete(signals.beat_times(39), range(20, 27))
        assert_allclose(
            pf.r_peaks(signals.ecg(10_000, 250, beats=truth), fs=250) / 250, truth, atol=0.01
        )

    def test_a_lead_that_comes_off_has_no_beats(self):
        x = signals.ecg(50_000, 250)
        x[10_000:40_000] = x[9999]
        found = pf.r_peaks(x, fs=250)
        assert not ((found > 10_100) & (found < 39_900)).any()

    def test_the_mark_stays_on_one_wave_of_a_biphasic_complex(self):
        t, truth = signals.times(30, 500), np.arange(0.5, 29.5, 0.8)
        lean = 1 + 0.3 * np.sin(t)
        x = signals.waves(t, truth, [(0, 0.012, 1)]) - lean * signals.waves(
            t, truth, [(0.04, 0.012, 1)]
        )
        assert_allclose(np.diff(pf.r_peaks(x, fs=500)), 400, atol=1)


@pytest.mark.parametrize("seconds", [2, 5.5, 300])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_zeros_a_constant_and_a_ramp_have_no_beat(seconds, dtype):
    t = signals.times(seconds, 250)
    X = np.array([0 * t, 0 * t + 5.1, 7 - t / 3], dtype)
    assert [len(peaks) for peaks in pf.r_peaks(X, fs=250)] == [0, 0, 0]
    assert len(pf.pulses(X, fs=250)) == 0
    assert np.isnan(pf.hrv(X, fs=250)).all()


class TestPulses:
    @pytest.mark.parametrize("fs", [10, 16, 25, 64, 250, 1000])
    @pytest.mark.parametrize("seconds", [5.5, 40])
    def test_equal_the_reference(self, fs, seconds):
        x = signals.ppg(int(seconds * fs), fs)
        found = pf.pulses(x, fs=fs)
        assert len(found) > 4
        assert_allclose(
            found[["peak", "foot", "amplitude"]].tolist(), reference.pulses(x, fs)[:, :3], atol=1e-8
        )
        assert_array_equal(pf.pulses(-x, fs=fs, invert=True), found)

    @pytest.mark.parametrize("rate", [50, 75, 120])
    def test_every_pulse_is_found(self, rate):
        truth = np.arange(0.5, 59, 60 / rate)
        found = pf.pulses(signals.ppg(3840, 64, beats=truth), fs=64)
        assert_allclose(found["peak"][: len(truth)], truth + 0.32, atol=0.02)

    @pytest.mark.parametrize("foot", [0.2, 0.25])
    @pytest.mark.parametrize("ppg_fs", [64, 250])
    def test_the_known_transit_times(self, foot, ppg_fs):
        truth = np.arange(0.5, 59, 0.8)
        ecg, ppg = (
            signals.ecg(30_000, 500, beats=truth),
            signals.ppg(60 * ppg_fs, ppg_fs, 0, truth, foot),
        )
        table = pf.transit_times(ecg, ppg, ecg_fs=500, ppg_fs=ppg_fs)
        assert_allclose(table["beat"], truth, atol=0.002)
        assert np.median(table["transit_time"]) == pytest.approx(1000 * foot - 3.5, abs=2)

    def test_noise_has_no_transit_times(self):
        noise = np.random.default_rng(0).normal(size=3000)
        for pair in [(noise, signals.ppg(3000, 100)), (signals.ecg(3000, 100), noise)]:
            assert np.isnan(pf.transit_times(*pair, ecg_fs=100, ppg_fs=100)["transit_time"]).all()

    def test_a_foot_belongs_to_one_beat(self):
        delays = pair_beats(np.array([1, 1.15, 2, 3, 4, 5]), np.array([1.35, 2.25, 3.6, 4.2, 5.2]))
        assert_allclose(delays, [np.nan, 200, 250, np.nan, 200, 200])

    @pytest.mark.parametrize("interval", [0.4, 0.7, 1.2])
    @pytest.mark.parametrize("delay", [0.03, 0.09, 0.48, 0.5, 0.78, 0.95, 1.3])
    def test_a_delay_is_neither_cut_off_nor_given_to_another_beat(self, interval, delay):
        rng = np.random.default_rng(0)
        times = np.cumsum(rng.normal(interval, 0.02, 300))
        truth = rng.normal(delay, 0.008, 300)
        expected = 1000 * truth if 0.08 < delay < 1 else np.nan
        assert_allclose(pair_beats(times, times + truth), expected)

    def test_a_delay_holds_through_a_change_of_rate_and_beats_without_a_pulse(self):
        rng = np.random.default_rng(0)
        times = np.cumsum(np.repeat([1, 0.4], [300, 500]) * rng.normal(1, 0.03, 800))
        truth = rng.normal(np.repeat([0.65, 0.57], [300, 500]), 0.005)
        truth[5::7] = np.nan
        assert_allclose(pair_beats(times, (times + truth)[~np.isnan(truth)]), 1000 * truth)

    def test_a_steady_heart_cannot_tell_whose_a_late_pulse_is(self):
        times = np.arange(100) * 0.47
        assert np.isnan(pair_beats(times, times + 0.49)).all()
        assert_allclose(pair_beats(times, times + 0.49, 300, 700), 490)

    @pytest.mark.parametrize(("count", "feet"), [(0, []), (0, [1.0]), (3, []), (1, [9.0])])
    def test_nothing_to_pair(self, count, feet):
        assert_array_equal(pair_beats(np.arange(count), np.array(feet)), [np.nan] * count)


@pytest.mark.parametrize(
    ("name", "fs", "channels", "expected"),
    [
        ("neurokit/bio_resting_5min_100hz.csv", 100, ["ECG", "PPG"], 277),
        ("ecg-ppg-eda-gpl/medical.txt.bz2", 2048, ["1", "3"], 265),
    ],
)
def test_real_pulses_follow_the_heart(data, name, fs, channels, expected):
    recording = pf.io.read(data / name, fs=fs)
    ecg, ppg = (recording[channel].values for channel in channels)
    found = pf.pulses(ppg, fs=fs)
    assert_allclose(
        found[["peak", "foot", "amplitude"]].tolist(), reference.pulses(ppg, fs)[:, :3], atol=1e-7
    )
    heart_rate, pulse_rate = (
        pf.hrv(ecg, fs=fs, features="hr")[0],
        60 / np.diff(found["peak"]).mean(),
    )
    transit = np.nanmedian(pf.transit_times(ecg, ppg, ecg_fs=fs, ppg_fs=fs)["transit_time"])
    print(f"{name}: heart {heart_rate:.1f}, pulse {pulse_rate:.1f}, transit {transit:.1f} ms")
    assert pulse_rate == pytest.approx(heart_rate, abs=2)
    assert transit == pytest.approx(expected, abs=15)
    assert (
        np.nanmedian(pf.transit_times(ecg, -ppg, ecg_fs=fs, ppg_fs=fs)["transit_time"]) == transit
    )


@pytest.mark.parametrize("delay", [22, 25, 50])
def test_a_monitors_delay_adds_to_real_transit_times(data, delay):
    recording = pf.io.read(data / "neurokit" / "bio_resting_5min_100hz.csv", fs=100)
    ecg, ppg = recording["ECG"], recording["PPG"].values
    plain, late = (
        pf.transit_times(ecg, np.roll(ppg, shift), ppg_fs=100)["transit_time"]
        for shift in (0, delay)
    )
    assert np.isclose(late, plain + 10 * delay, atol=1).mean() > 0.95


def test_a_bedside_monitors_times_are_not_cut_off(data):
    recording = pf.io.read(data / "ecg-ppg-icu" / "a103l.hea")
    pair = recording["II"], recording["PLETH"]
    # Its heart is too steady to tell 490 ms from a beat more.
    assert np.isnan(pf.transit_times(*pair)["transit_time"]).all()
    assert (pf.transit_times(*pair, longest=700)["transit_time"] > 500).sum() > 50


@pytest.mark.parametrize(("function", "fs"), [(pf.r_peaks, 49), (pf.hrv, 49), (pf.pulses, 7)])
def test_a_rate_that_cannot_show_the_wave_is_refused(function, fs):
    with pytest.raises(ValueError, match=f"at least {fs + 1} Hz"):
        function(np.ones(1000), fs=fs)
