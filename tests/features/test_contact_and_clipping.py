"""Partial contact is flagged, and neither a smooth top nor a rest at 0 passes for a fault."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import painfeat as pf
from reference import artefacts as reference, quality as plain
from support.signals import response, times

pytestmark = [pytest.mark.kernels, pytest.mark.filterwarnings("ignore::painfeat.UnitWarning")]
each_rate = pytest.mark.parametrize("fs", [4, 32, 512])


def rise(t):
    return 0.5 - 0.5 * np.cos(np.pi * np.clip(t / 2, 0, 1))


#: Responses of 1 µS, by the time since they began.
SHAPES = {
    "fast": lambda t: response(t, 0, 1),
    "slow": lambda t: rise(t) * np.exp(-np.maximum(t - 2, 0) / 20),
    "round": lambda t: rise(t) * np.exp(-0.5 * (np.maximum(t - 2, 0) / 8) ** 2),
    "sustained": lambda t: rise(t) * np.exp(-0.5 * (np.maximum(t - 7, 0) / 5) ** 2),
}


def windows(x, fs, seconds=10, hop=None):
    return pf.io.sliding(pf.io.Signal(x, fs=fs, name="EDA"), seconds, hop)


def checked_quality(cut):
    qualities = pf.io.quality(cut).tolist()
    assert qualities == plain.judged(cut)[0]
    return np.array(qualities)


def live_quality(x, fs):
    stream = pf.Stream(fs=fs, window=10, quality=True)
    return np.r_[stream.push(x).quality, stream.flush().quality]


def live_responses(x, fs):
    stream = pf.ResponseStream(fs=fs)
    return np.r_[stream.push(x), stream.flush()]


@each_rate
class TestClipping:
    @pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)
    @pytest.mark.parametrize("step", [0.001, 0.005, 0.02])
    def test_a_smooth_top_is_none(self, fs, shape, step):
        x = np.round((3.0004 + 0.6 * shape(times(30, fs) - 5.1)) / step) * step
        for seconds in (3, 10):
            assert set(checked_quality(windows(x, fs, seconds, 1))) == {"ok"}

    def test_a_top_that_lacks_three_steps_is_none(self, fs):
        x = np.round(3 + response(times(12, fs), 2, 0.3) / 2 + response(times(12, fs), 2, 0.1), 3)
        assert set(checked_quality(windows(np.minimum(x, x.max() - 0.003), fs, 5, 1))) == {"ok"}

    @pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)
    @pytest.mark.parametrize(("decimals", "noise"), [(12, 0), (12, 0.003), (3, 0), (3, 0.003)])
    def test_a_cut_top_is_found(self, fs, shape, decimals, noise):
        t = times(20, fs)
        x = 3 + 2 * shape(t - 5.1) + np.random.default_rng(0).normal(0, noise, len(t))
        x = np.minimum(x, 4.3).round(decimals)
        assert checked_quality(windows(x, fs, 20)).tolist() == ["clipped"]


def skin(t, level):
    """A level that drifts, with noise and a response every 23 s."""
    noise = np.random.default_rng(0).normal(0, 0.002, len(t))
    responses = sum(response(t, onset, 0.06 * level) for onset in np.arange(5, t[-1], 23))
    return level * (1 - t / 2500) + responses + noise


@each_rate
class TestPartialContact:
    @pytest.mark.parametrize(
        ("level", "kept", "seconds", "edge"),
        [
            (7, 0.65, 30, 0.001),
            (7, 0.9, 50, 0.001),
            (0.5, 0.6, 20, 0.001),
            (20, 0.2, 150, 0.001),
            (5, 0.5, 30, 1.5),
        ],
    )
    def test_is_flagged_from_drop_to_return(self, fs, level, kept, seconds, edge):
        t, end = times(seconds + 90, fs), 40 + seconds
        x = skin(t, level) * np.interp(t, [40, 40 + edge, end - edge, end], [1, kept, kept, 1])
        marked = pf.eda_artefacts(x, fs=fs)
        assert marked[(t > 41) & (t < end)].all()
        assert not marked[(t < 39) | (t > end + 7)].any()
        assert_array_equal(marked, reference.artefacts(x, fs))
        cut = windows(x, fs, hop=2)
        qualities = checked_quality(cut)
        assert set(qualities[(cut.start_s >= 36) & (cut.start_s <= end - 4)]) == {"artefact"}
        is_usable = np.isin(qualities, ["ok", "repaired"])
        true = windows(skin(t, level), fs, hop=2).X.mean(axis=1)
        assert_allclose(pf.io.repair(cut).mean(axis=1)[is_usable], true[is_usable], rtol=0.03)

    def test_may_return_in_steps_and_hold_a_gap(self, fs):
        t = times(120, fs)
        x = skin(t, 7) - 1.5 * ((t >= 40) & (t < 60)) - 1.5 * ((t >= 40) & (t < 80))
        x[(t >= 52) & (t < 53)] = np.nan
        assert (
            checked_quality(windows(x, fs))[4:8].tolist() == ["artefact", "gap"] + ["artefact"] * 2
        )

    def test_is_flagged_live(self, fs):
        t = times(120, fs)
        x = skin(t, 7) - 2.5 * ((t >= 40) & (t < 70))
        assert_array_equal(live_quality(x, fs), pf.io.quality(windows(x, fs)))
        assert set(live_quality(x, fs)[4:7]) == {"artefact"}

    def test_a_stream_suspects_no_drop_that_a_file_could_not_confirm(self, fs):
        t = times(120, fs)
        motion = np.sin(7 * t) * ((t >= 35) & (t < 45))
        x = skin(t, 7) + motion - 2.5 * (t >= 40)
        assert_array_equal(live_quality(x, fs), pf.io.quality(windows(x, fs)))
        assert set(live_quality(x, fs)[5:]) == {"ok"}

    def test_a_lasting_step_costs_a_file_nothing_and_a_stream_a_minute(self, fs):
        t = times(200, fs)
        x = skin(t, 7) - 2.5 * (t >= 45)
        assert set(pf.io.quality(windows(x, fs))[5:]) == {"ok"}
        assert set(live_quality(x, fs)[11:]) == {"ok"}
        assert len(live_responses(x, fs)) == len(pf.scr_peaks(x, fs=fs)) == 9


@each_rate
class TestRestAtZero:
    def test_noise_about_no_level_is_not_repaired(self, fs):
        x = 0.013 + np.random.default_rng(0).normal(0, 0.0025, 60 * fs)
        qualities = checked_quality(windows(x, fs))
        assert "out_of_range" in qualities
        assert "repaired" not in qualities
        assert_array_equal(live_quality(x, fs), qualities)

    @pytest.mark.parametrize("shape", ["fast", "slow", "round"])
    @pytest.mark.parametrize(("onset", "seconds"), [(1, 6), (2, 12), (12, 20), (12, 80)])
    @pytest.mark.parametrize("rest", ["zeros", "noise", "positive noise", "negative"])
    def test_leaves_a_response_as_at_any_level(self, fs, shape, onset, seconds, rest):
        t = times(seconds, fs)
        noise = np.random.default_rng(0).normal(0, 0.001, len(t))
        floor = {"zeros": 0, "noise": noise, "positive noise": abs(noise), "negative": -0.005}[rest]
        for size in (0.2, 1.5):
            x = floor + size * SHAPES[shape](t - onset)
            assert not (pf.eda_artefacts(x, fs=fs) | reference.artefacts(x, fs)).any()
            assert_allclose(pf.scr_peaks(x, fs=fs)["amplitude"], [size], rtol=0.1)
            scored = pf.event_responses(x, fs=fs, onsets=[onset - 1], latency=(0.5, 3))
            assert_allclose(scored["amplitude"], [size], rtol=0.1)
            if shape != "round" or size < 0.5:
                assert_allclose(live_responses(x, fs)["amplitude"], [size], rtol=0.1)

    def test_a_sustained_response_comes_back(self, fs):
        t = times(60, fs)
        x = rise(t - 5) * np.exp(-np.maximum(t - 30, 0) / 4)
        assert_allclose(pf.scr_peaks(x, fs=fs)["amplitude"], [1], rtol=0.05)

    @pytest.mark.parametrize("level", [0.8, 2, 12])
    @pytest.mark.parametrize("settling", [0.3, 2])
    def test_a_first_contact_is_no_response(self, fs, level, settling):
        t = times(25, fs)
        x = level * -np.expm1(-np.maximum(t - 5, 0) / settling)
        assert len(pf.scr_peaks(x, fs=fs)) == len(live_responses(x, fs)) == 0

    def test_extract_flags_the_level_and_can_keep_the_responses(self, fs, tmp_path):
        x = response(times(30, fs), 10, 0.5)
        np.savez(path := tmp_path / "a.npz", eda=x, eda_fs=fs)
        table = pf.io.extract(path, window=30, features="scr", keep_flagged=True)
        assert table["quality"].tolist() == ["out_of_range"]
        assert_allclose(table[["scr_amplitude_max", "scl"]], [[0.5, x.mean()]], rtol=0.04)
