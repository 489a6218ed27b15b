"""The scores of stimuli, and the set `scr`, against known responses."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import painfeat as pf
from support.signals import TIME_TO_PEAK, contact_loss, eda, response, times

pytestmark = pytest.mark.kernels

SCORES = ["amplitude", "latency", "rise_time", "half_recovery"]


def scores(x, fs, onsets, **others):
    return np.array(pf.event_responses(x, fs=fs, onsets=onsets, **others)[SCORES].tolist())


def measured(x, fs):
    return dict(zip(pf.feature_names("scr"), pf.scr(x, fs=fs), strict=True))


class TestEvents:
    @pytest.mark.parametrize("fs", [4, 25, 512])
    def test_a_known_response(self, fs):
        t = times(60, fs)
        shape = response(t, 12, 0.8)
        half = t[(t > 12 + TIME_TO_PEAK) & (shape <= 0.4)][0] - 12 - TIME_TO_PEAK
        found, none = scores(5 + shape, fs, [10, 40])
        assert found[0] == pytest.approx(0.8, rel=0.04)
        assert_allclose(found[1:], [2, TIME_TO_PEAK, half], atol=0.3)
        assert_array_equal(none, [0, np.nan, np.nan, np.nan])

    def test_the_onset_decides_and_the_largest_wins(self):
        t = times(60, 32)
        x = 5 + response(t, 11.5, 0.2) + response(t, 17, 0.9)
        assert_allclose(scores(x, 32, [13.5, 12, 11, 10])[:, 0], [0.9, 0, 0, 0.2], atol=0.06)
        assert scores(x, 32, [10], latency=(1, 8))[0, 1] == pytest.approx(7, abs=0.2)

    def test_a_response_belongs_to_the_latest_stimulus_that_can_have_caused_it(self):
        t = times(60, 32)
        x = 5 + response(t, 16.5, 0.9)
        found = scores(x, 32, [15, 10, 16], latency=(1, 8))[:, 0]
        assert_allclose(found, [0.9, np.nan, 0], atol=0.03)
        found = scores(x + response(t, 11.5, 0.2), 32, [15, 10], latency=(1, 8))[:, 0]
        assert_allclose(found, [0.9, 0.2], atol=0.06)

    def test_events_at_one_instant_are_one_stimulus(self):
        x = 5 + response(times(60, 32), 12, 0.9)
        found = scores(x, 32, [10, 9, 10, 10 + 1e-9])[:, 0]
        assert_allclose(found, [0.9, np.nan, 0.9, 0.9], atol=0.03)

    def test_a_recovery_that_is_not_seen_is_nan(self):
        t = times(20, 32)
        x = 5 + response(t, 3, 0.5) + response(t, 5.5, 0.5) + response(t, 18, 0.5)
        found = scores(x, 32, [1, 15.5], latency=(1, 3))
        assert np.isfinite(found[:, :3]).all()
        assert np.isnan(found[:, 3]).all()

    def test_what_cannot_be_known_is_nan_and_not_zero(self):
        t = times(90, 4)
        x = contact_loss() + response(t, 34.25, 1)
        assert np.isnan(scores(x, 4, [-5, 32, 45, 58, 88, 1000])).all()
        assert_allclose(scores(x, 4, [8, 20, 73])[:, 0], [0.5, 0, 0.5], atol=0.03)

    def test_a_small_response_does_not_stand_in_for_a_hidden_one(self):
        t = times(60, 32)
        x = np.where((t > 23.8) & (t < 26), 0, 5 + response(t, 20, 0.1) + response(t, 24, 2))
        assert np.isnan(scores(x, 32, [18], latency=(1, 8))).all()

    def test_a_signals_onsets_are_on_its_clock(self):
        signal = pf.io.Signal(contact_loss(), fs=4, start=100)
        events = np.array([(108, "heat")], [("time", float), ("label", object)])
        found = pf.event_responses(signal, onsets=events)
        assert (found["stimulus"], found["latency"]) == (108, 2)

    def test_each_record_has_each_stimulus(self):
        found = pf.event_responses([eda(400, 4), eda(300, 4)], fs=4, onsets=[5, 9, 2])
        assert found[["window", "stimulus"]].tolist() == [(w, s) for w in (0, 1) for s in (5, 9, 2)]
        assert len(pf.event_responses(eda(400, 4), fs=4, onsets=[])) == 0

    @pytest.mark.parametrize(
        "bad", [{"latency": (4, 1)}, {"latency": 3}, {"latency": (-1, 2)}, {"onsets": [np.nan]}]
    )
    def test_bad_arguments(self, bad):
        with pytest.raises(ValueError, match=f"{next(iter(bad))} must be"):
            pf.event_responses(eda(400, 4), fs=4, **{"onsets": [1]} | bad)


class TestSet:
    def test_equals_the_functions_that_it_sums_up(self):
        x = eda(240, 4, seed=2)
        sizes, driver = (
            pf.scr_peaks(x, fs=4)["amplitude"],
            pf.cvxeda(x, fs=4, standardize=False, alpha=8e-3)[2],
        )
        responses = [len(sizes), len(sizes), sizes.mean(), sizes.max(), sizes.sum()]
        expected = [*responses, x.mean(), driver.mean(), driver.max(), driver.sum() / 4]
        assert_allclose(pf.scr(x, fs=4), expected, rtol=1e-9)

    @pytest.mark.parametrize("size", [0, 0.5, 2])
    def test_the_driver_follows_the_response_and_not_the_noise(self, size):
        t = times(30, 4)
        x = 5 + response(t, 10, size) + np.random.default_rng(1).normal(0, 0.005, len(t))
        # The model's response to a unit of driver has an area of 2 - 0.7 s.
        truth = response(t, 10, size).sum() / 4 / 1.3
        assert measured(x, 4)["driver_integral"] == pytest.approx(truth, abs=0.06)

    @pytest.mark.parametrize("seconds", [5, 30, 100, 150])
    def test_the_driver_is_that_of_cvxeda(self, seconds):
        t = times(seconds, 4)
        X = np.array([eda(len(t), 4, seed) for seed in range(12)])
        X[::3, len(t) // 2 :][:, :3] = 0.001
        driver = pf.cvxeda(X, fs=4, alpha=8e-3, standardize=False)[2]
        found = pf.scr(X, fs=4, features=["driver_integral", "driver_max"])
        assert_allclose(found, np.c_[driver.sum(axis=1) / 4, driver.max(axis=1)], rtol=0, atol=1e-5)

    def test_is_alike_at_any_rate(self):
        def at(fs):
            t = times(60, fs)
            return pd.Series(measured(5 + response(t, 10, 0.5) + response(t, 30, 1), fs))

        assert_allclose(at(500), at(32), rtol=0.1)
        assert_allclose(at(4).drop("driver_max"), at(32).drop("driver_max"), rtol=0.1)

    def test_leaves_a_dropout_out(self):
        t = times(60, 4)
        x = 5 + response(t, 10, 0.5)
        whole, lost = measured(x, 4), measured(np.where(abs(t - 40) < 1, 0.1, x), 4)
        assert lost["scr_count"] == 1
        assert lost["scr_rate"] == pytest.approx(60 / 57.5, abs=0.02)
        for name in ("scl", "scr_amplitude_max", "driver_integral"):
            assert lost[name] == pytest.approx(whole[name], rel=0.02)


@pytest.mark.filterwarnings("ignore:.*left out")
def test_an_event_without_a_row_still_owns_its_response(tmp_path):
    t, path = times(22, 32), tmp_path / "a.csv"
    columns = {"time": t, "EDA": 5 + response(t, 16.5, 0.9), "marker": 1 * np.isin(t, [10, 15])}
    pd.DataFrame(columns).to_csv(path, index=False)
    settings = {"features": {"scr": {"latency": (1, 8)}}, "events_from": "marker"}
    table = pf.io.extract(path, signal="EDA", events=True, window=10, **settings)
    assert table["quality"].tolist() == ["response_hidden"]


class TestSlidingWindows:
    def rows(self, x, fs, **cutting):
        table = pf.io.extract(pf.io.Signal(x, fs=fs, name="EDA"), features="scr", **cutting)
        return table.set_index("quality")[pf.feature_names("scr")]

    def test_are_measured_amid_their_surroundings(self):
        x = eda(720, 4, seed=2)
        table = self.rows(x, 4, window=20)
        assert table["scr_count"].sum() > 5
        for start, (_, row) in zip(range(0, 180, 20), table.iterrows(), strict=True):
            lead = min(start, 60)
            found = pf.scr_peaks(x[4 * (start - lead) : 4 * (start + 23)], fs=4)
            within = (found["onset"] >= lead) & (found["onset"] < lead + 20)
            assert row["scr_amplitude_sum"] == pytest.approx(found["amplitude"][within].sum())
            lead = min(start, 10)
            stretch = x[4 * (start - lead) : 4 * (start + 23)]
            driver = pf.cvxeda(stretch, fs=4, standardize=False, alpha=8e-3)[2]
            assert row["driver_mean"] == pytest.approx(driver[4 * lead :][:80].mean(), abs=1e-9)

    @pytest.mark.parametrize(("fs", "size"), [(4, 1), (4, 1000), (25.6, 7), (500, 333)])
    def test_a_stream_gives_the_bits_of_a_file(self, fs, size):
        t = times(200, fs)
        x = eda(len(t), fs, seed=2) + 0.2 * np.sin(100 * np.pi * t) * (fs > 100)
        x[(t > 72) & (t < 72.6)], x[(t > 130) & (t < 131)] = 0, np.nan
        stream = pf.Stream(fs=fs, window=20, hop=15, features="scr", quality=True)
        pushed = [*map(stream.push, np.split(x, np.arange(size, len(x), size))), stream.flush()]
        table = self.rows(x, fs, window=20, hop=15)
        assert table["driver_mean"].count() >= 10
        assert_array_equal(np.concatenate([rows.quality for rows in pushed]), table.index)
        assert_array_equal(np.concatenate([rows.X for rows in pushed]), table)

    def test_the_first_may_be_too_short_to_be_a_record(self):
        x = 5 + response(times(30, 2), 10.2, 1)
        assert self.rows(x, 2, window=1)["scr_count"].sum() == 1
