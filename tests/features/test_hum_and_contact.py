"""Mains hum, and the time before the electrodes are on, leave the true responses and level."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import filtfilt, iirnotch

import painfeat as pf
from reference import artefacts as reference
from support.recordings import EDA, read_npz
from support.signals import quiet, response, times

pytestmark = pytest.mark.kernels


def clean(t):
    return quiet(t, np.random.default_rng(0)) + response(t, 12, 0.5) + response(t, 25, 0.2)


def hum(t, hz, size):
    """Under 200 Hz it has no harmonics, since they can alias to the frequencies of EDA."""
    phase = 2 * np.pi * hz * t + 1
    harmonics = 0.05 * np.sin(2 * phase) + 0.15 * np.sin(3 * phase + 2)
    return size * (np.sin(phase) + harmonics * (t[1] <= 1 / 200))


def live_marks(x, fs, size=97):
    stream = pf.ArtefactStream(fs=fs)
    marks = [stream.push(x[first : first + size]) for first in range(0, len(x), size)]
    return np.concatenate([*marks, stream.flush()])


def live_responses(x, fs):
    stream = pf.ResponseStream(fs=fs)
    return np.r_[stream.push(x), stream.flush()]


@pytest.mark.parametrize("fs", [100, 128, 200, 256, 500, 2000])
@pytest.mark.parametrize("hz", [50, 59.95])
class TestHum:
    @pytest.mark.parametrize("size", [0.15, 0.5, 3])
    def test_leaves_the_clean_signals_results(self, fs, hz, size):
        t = times(40.1, fs)
        true, x = clean(t), clean(t) + hum(t, hz, size)
        assert not (pf.eda_artefacts(x, fs=fs) | live_marks(x, fs)).any()
        for find in (pf.scr_peaks, live_responses):
            assert_allclose(find(x, fs=fs)["amplitude"], find(true, fs=fs)["amplitude"], atol=0.005)
        ours, theirs = (pf.event_responses(eda, fs=fs, onsets=[10, 23, 32]) for eda in (x, true))
        assert_allclose(ours.tolist(), theirs.tolist(), rtol=0.02, atol=0.05)
        assert_allclose(pf.scr(x, fs=fs), pf.scr(true, fs=fs), rtol=0.02)
        assert_allclose(pf.cvxeda(x, fs=fs)[:2], pf.cvxeda(true, fs=fs)[:2], atol=0.02)

    def test_hides_no_fault(self, fs, hz):
        t = times(40.1, fs)
        true = clean(t) + 0.8 * (t >= 20.1) - 3 * (abs(t - 33) < 0.4)
        true[int(5.1 * fs)] += 1
        x = true + hum(t, hz, 1)
        marked = pf.eda_artefacts(x, fs=fs)
        assert marked[(np.array([5.1, 20.1, 33]) * fs).astype(int)].all()
        assert marked.sum() <= pf.eda_artefacts(true, fs=fs).sum() + 2 * fs
        assert_array_equal(marked, reference.artefacts(x, fs))
        assert_array_equal(marked, live_marks(x, fs))

    @pytest.mark.parametrize("size", [0.15, 3])
    def test_flags_the_windows_that_have_it(self, fs, hz, size):
        t = times(30, fs)
        signal = pf.io.Signal(clean(t) + hum(t, hz, size) * (abs(t - 15) < 4), fs=fs, name="EDA")
        windows = pf.io.sliding(signal, window=10)
        assert pf.io.quality(windows)[[0, 2]].tolist() == ["ok", "ok"]
        # Its sudden start can be a jump too.
        assert {*pf.io.quality(windows)[1:2], *pf.io.quality(windows[1:2])} < {
            "hum",
            "artefact+hum",
        }


def test_a_shimmers_ripple_changes_no_response(data):
    (path,) = data.glob(pattern := "shimmer-gpl/*.csv")
    x, fs = EDA[pattern](path)
    smooth = x
    for hz in (32, 64, 96):
        smooth = filtfilt(*iirnotch(hz, 10, fs), smooth)
    assert not pf.eda_artefacts(x, fs=fs).any()
    assert_allclose(pf.scr(x, fs=fs), pf.scr(smooth, fs=fs), rtol=0.01)


@pytest.mark.parametrize("name", ["stress-e4-predict", "stress-e4-hongn"])
def test_an_e4s_start_from_zero_is_no_response(data, name):
    for x, fs in map(read_npz, sorted(data.glob(f"{name}/*.npz"))):
        if x[0] == 0 and x[2] >= 0.02:
            assert (pf.eda_artefacts(x, fs=fs)[:3] & live_marks(x[:400], fs)[:3]).all()
            assert pf.scr_peaks(x, fs=fs)["onset"].min(initial=1) > 0


@pytest.mark.filterwarnings("ignore::painfeat.UnitWarning")
@pytest.mark.parametrize("fs", [2, 4, 32, 250])
class TestBeforeContact:
    @pytest.mark.parametrize("seconds", [2, 20])
    @pytest.mark.parametrize("settling", [0.001, 0.7, 2])
    def test_is_neither_level_nor_response(self, fs, seconds, settling):
        t = times(seconds + 60, fs) - seconds - 0.1
        x = (5 + response(t, 30, 0.5)) * -np.expm1(-np.maximum(t, 0) / settling)
        marked = pf.eda_artefacts(x, fs=fs)
        assert marked[t <= 0].all()
        assert_array_equal(marked, reference.artefacts(x, fs))
        assert_allclose(pf.scr_peaks(x, fs=fs)["amplitude"], [0.5], atol=0.03)
        assert pf.scr(x, fs=fs, features=["scl"]) == pytest.approx(5.03, abs=0.02)
        true = 5 + response(t, 30, 0.5)
        assert_allclose(pf.cvxeda(x, fs=fs)[:2], pf.cvxeda(true, fs=fs)[:2], atol=0.15)
        if seconds > 4 or settling < 0.1:
            assert_array_equal(live_marks(x, fs), marked)
            assert len(live_responses(x, fs)) == 1

    def test_is_found_under_a_wrists_low_level(self, fs):
        t = times(60, fs)
        x = np.random.default_rng(0).uniform(0, 0.002, len(t)) + 0.03 * (t >= 20)
        assert pf.scr(x, fs=fs, features=["scl"]) == pytest.approx(0.031, abs=0.001)

    def test_is_marked_live_as_far_back_as_it_can_be(self, fs):
        t = times(40, fs)
        marked = live_marks(np.where(t < 20, 0.003, 5), fs, size=1)
        assert marked[(t > 17.5) & (t < 20)].all()

    @pytest.mark.parametrize("seconds", [5.5, 30])
    def test_low_and_centred_eda_is_spared(self, fs, seconds):
        t = times(seconds, fs)
        for seed in range(20):
            x = quiet(t, np.random.default_rng(seed)) + response(t, 2.5, 0.05 * (seed + 1))
            for shifted in (x - x.min() + 0.02, x - x[0], x - x.mean(), x - x[t < 1].mean()):
                assert not (pf.eda_artefacts(shifted, fs=fs) | live_marks(shifted, fs)).any()
        assert not pf.eda_artefacts(response(t, 3.5, 1), fs=fs).any()


def test_extract_measures_the_responses_under_hum(tmp_path):
    t = times(40, 250)
    np.savez(path := tmp_path / "a.npz", eda=clean(t) + hum(t, 50, 1), eda_fs=250)
    alone, both = (
        pf.io.extract(path, window=20, features=sets) for sets in ("scr", ["scr", "hcf"])
    )
    assert (alone["quality"].tolist(), both["quality"].tolist()) == (["ok"] * 2, ["hum"] * 2)
    assert_allclose(alone["scr_amplitude_max"], [0.5, 0.2], atol=0.03)
    assert both.filter(regex="scl$").notna().all(axis=None)
    assert both.filter(regex="median$").isna().all(axis=None)
