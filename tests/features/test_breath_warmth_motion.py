"""The sets ``resp``, ``temperature`` and ``motion``."""

import numpy as np
import pandas as pd
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import butter, sosfiltfilt
from scipy.spatial.transform import Rotation

import painfeat as pf
from reference import resp as reference
from support import signals

pytestmark = pytest.mark.kernels


class TestResp:
    @pytest.mark.parametrize("fs", [2, 3.90625, 25, 1000])
    @pytest.mark.parametrize("seconds", [20, 120])
    def test_equals_the_reference_either_way_up(self, fs, seconds):
        x = signals.resp(int(seconds * fs), fs)
        assert_allclose(pf.resp([x, -x], fs=fs), [reference.resp(x, fs)] * 2, rtol=1e-8)

    @pytest.mark.parametrize("rate", [4, 6, 12, 30, 60])
    def test_known_breaths_under_drift_noise_and_the_hearts_ripple(self, rate):
        t, noise = signals.times(120, 50), np.random.default_rng(0).normal(0, 0.05, 6000)
        x = np.sin(2 * np.pi * rate / 60 * t) + t / 100 + 0.03 * np.sin(8 * t) + noise
        found = pf.resp(x, fs=50, features=["resp_rate", "resp_depth"])
        assert found.tolist() == [pytest.approx(rate, rel=0.01), pytest.approx(2, rel=0.08)]

    @pytest.mark.parametrize(("name", "neurokit"), [("5min", 15.86), ("8min", 9.64)])
    def test_agrees_with_neurokit(self, data, name, neurokit):
        # NeuroKit2 0.3's mean RSP_Rate, which benches/compare_cardiac.py measures.
        x = pd.read_csv(data / "neurokit" / f"bio_resting_{name}_100hz.csv")["RSP"].to_numpy()
        assert_allclose(pf.resp(x, fs=100), reference.resp(x, 100), rtol=1e-8)
        assert pf.resp(x, fs=100)[0] == pytest.approx(neurokit, abs=1)

    @pytest.mark.parametrize("fs", [4, 25, 100])
    def test_noise_a_line_and_one_breath_give_nan(self, fs):
        t, noise = signals.times(30, fs), np.random.default_rng(0).normal(size=(500, 30 * fs))
        assert np.isfinite(pf.resp([noise, noise.cumsum(axis=1)], fs=fs)).mean() < 0.01
        assert np.isnan(pf.resp([0 * t + 1, t / 7, np.sin(t / 4)], fs=fs)).all()

    def test_what_a_loose_belt_picks_up_is_no_breathing(self):
        t, noise = signals.times(60, 25), np.random.default_rng(0).normal(0, 0.01, 1500)
        worn = np.sin(2 * np.pi * t / 4) * [t < 16, np.abs(t - 30) > 18, t < 40]
        for rest in (noise, 0.02 * np.sin(7 * t)):
            assert_allclose(pf.resp(worn + rest, fs=25)[:, 0], [np.nan, np.nan, 15], rtol=0.01)

    def test_noise_under_1_hz_is_no_breathing(self):
        noise = np.random.default_rng(0).normal(size=(500, 1500))
        smooth = sosfiltfilt(butter(2, 1, fs=25, output="sos"), noise)
        assert np.isfinite(pf.resp(smooth, fs=25)).mean() < 0.1

    @pytest.mark.parametrize("seconds", [20, 30, 60, 300])
    @pytest.mark.parametrize(
        ("cutoff", "most"), [(1, 0.04), (0.5, 0.12), (0.25, 0.12), (0.1, 0.12)]
    )
    def test_slow_noise_is_seldom_breathing(self, seconds, cutoff, most):
        noise = np.random.default_rng(0).normal(size=(500, 10 * seconds + 800))
        smooth = sosfiltfilt(butter(2, cutoff, fs=10, output="sos"), noise)[:, 400:-400]
        share = np.isfinite(pf.resp(smooth, fs=10)[:, 0]).mean()
        print(f"{share:.1%} pass")
        assert share < most

    @pytest.mark.parametrize(("seconds", "least"), [(20, 0.65), (30, 0.75), (60, 0.9), (120, 1)])
    def test_real_breathing_is_accepted(self, data, seconds, least):
        belts = [(pd.read_csv(path)["RSP"], 100) for path in data.glob("neurokit/*.csv")]
        belts += [(np.loadtxt(path)[:, 1], 50) for path in data.glob("bids-physio/**/*.tsv.gz")]
        belts += [(np.loadtxt(data / "ecg-ppg-eda-gpl" / "medical.txt.bz2", usecols=3), 2048)]
        for x, fs in belts:
            windows = sliding_window_view(x, seconds * fs)[:: 2 * fs]
            share = np.isfinite(pf.resp(windows, fs=fs)[:, 0]).mean()
            print(f"{len(x) / fs:.0f} s at {fs} Hz: {share:.0%} pass")
            assert share >= least

    @pytest.mark.parametrize("seconds", [20, 30, 60, 120])
    @pytest.mark.parametrize("height", [15, 40, -500])
    def test_a_jolt_neither_hides_the_breaths_nor_counts_as_one(self, seconds, height):
        t = signals.times(seconds, 25)
        x = np.sin(2 * np.pi * t / 3) + height * np.exp(-(((t - 5) / 0.4) ** 2))
        assert_allclose(pf.resp(x, fs=25)[[0, 2]], [20, 2], rtol=0.06)
        assert_allclose(pf.resp(x, fs=25), reference.resp(x, 25), rtol=1e-8, atol=1e-9)

    def test_a_jolt_does_not_make_the_hearts_ripple_breathing(self):
        t = signals.times(60, 25)
        assert np.isnan(pf.resp(0.02 * np.sin(7 * t) + np.exp(-((t - 5) ** 2)), fs=25)).all()


def test_temperature_equals_numpy():
    x = signals.temp(500, 4)
    slope = np.polyfit(np.arange(500) / 240, x, 1)[0]
    assert_allclose(pf.temperature(x, fs=4), [x.mean(), slope, np.ptp(x)], rtol=1e-10)
    assert pf.temperature(np.full(50, 33.1), fs=4).tolist() == [33.1, 0, 0]


def test_temperature_must_be_in_celsius():
    with pytest.warns(pf.UnitWarning, match="°F"):
        pf.temperature(np.full(50, 91.4), fs=4)
    with pytest.raises(ValueError, match="must be in °C"):
        pf.temperature(pf.io.Signal(np.full(50, 306.0), fs=4, unit="K"))
    for unit in ("C", "degC", "Celsius", "ºC"):
        assert pf.temperature(pf.io.Signal(np.full(50, 33.0), fs=4, unit=unit))[0] == 33


class TestMotion:
    def test_equals_numpy(self):
        x = signals.acc(1920, 32)
        size = np.linalg.norm(x, axis=0)
        share = np.mean(size.reshape(60, 32).std(axis=1) > 0.025 * size.mean())
        assert_allclose(pf.motion(x, fs=32), [size.mean(), size.std(), share], rtol=1e-10)
        assert 0.5 <= share < 0.7

    @pytest.mark.parametrize("gravity", [1, 9.81, 64])
    def test_the_share_is_the_same_in_any_unit_and_position(self, gravity):
        x = signals.acc(1920, 32)
        turned = gravity * Rotation.from_euler("xyz", [1, 2, 3]).as_matrix() @ x
        assert_allclose(pf.motion(turned, fs=32), pf.motion(x, fs=32) * [gravity, gravity, 1])

    @pytest.mark.parametrize(("unit", "gravity"), [("m/s^2", 9.81), ("m/s²", 9.81), ("mg", 1000)])
    def test_without_gravity_the_unit_tells(self, tmp_path, unit, gravity):
        t = signals.times(20, 32)
        x = gravity * np.random.default_rng(0).normal(0, 0.01, (3, 640))
        x[2] += gravity * 0.3 * np.sin(12 * t) * (t >= 15)
        assert pf.motion([pf.io.Signal(axis, fs=32, unit=unit) for axis in x])[2] == 0.25
        assert pf.motion(x, fs=32, gravity=gravity)[2] == 0.25
        columns = [f"a{axis} ({unit})" for axis in "xyz"]
        pd.DataFrame(x.T, columns=columns).to_csv(tmp_path / "a.csv", index=False)
        # A header's mg is not read as a unit.
        features = {"motion": {"gravity": gravity} if unit == "mg" else {}}
        table = pf.io.extract(tmp_path / "a.csv", features=features, window=20, fs=32)
        assert table["motion_share"].tolist() == [0.25]

    @pytest.mark.parametrize("count", [3, 4])
    def test_the_windows_of_each_axis(self, count):
        x = signals.acc(320 * count, 32)
        axes = [pf.io.sliding(pf.io.Signal(axis, fs=32), window=10) for axis in x]
        assert_array_equal(pf.motion(axes), pf.motion(np.split(x, count, axis=1), fs=32))
        with pytest.raises(ValueError, match="Windows of three axes"):
            pf.motion(axes[0])

    def test_a_treadmill_is_motion_and_a_rest_is_not(self, data):
        stages = pd.read_csv(data / "stress-noneeg" / "segments.csv").query("subject == 'S10'")
        path = data / "stress-noneeg" / "wfdb" / "Subject10_AccTempEDA.hea"
        table = pf.io.extract(path, features="motion", labels=stages.assign(subject=path.stem))
        shares = table.groupby(table["stage"].str[:5])["motion_share"].mean()
        assert shares["physi"] > 0.7
        assert shares["relax"] < 0.1
        assert_array_equal(table["quality"], "ok")
