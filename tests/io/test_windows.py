"""Cutting, resampling and flagging."""

import numpy as np
import pytest
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import painfeat as pf
from painfeat.io import Signal, event_locked, quality, resample, sliding
from support import signals

COUNTER = Signal(np.arange(100.0), fs=4, start=10)


class TestCut:
    @given(
        st.sampled_from([4, 51.2, 20.03]),
        st.floats(0.3, 30),
        st.floats(0.25, 30),
        st.floats(-5, 20),
        st.floats(0, 40),
    )
    def test_sliding_equals_a_loop(self, fs, window, hop, start, end):
        x = np.arange(300.0)
        length, last = int(window * fs + 0.5), min(300, int(end * fs + 0.5))
        firsts = (int(max(start, 0) * fs + k * (hop * fs) + 0.5) for k in range(400))
        expected = [x[first : first + length] for first in firsts if first + length <= last]
        windows = sliding(Signal(x, fs=fs), window, hop, start=start, end=end)
        assert_array_equal(windows.X, np.reshape(expected, (-1, length)))
        assert_allclose(windows.start_s, windows.X[:, 0] / fs)

    @pytest.mark.parametrize(
        "windows",
        [sliding(COUNTER, 5, 0.25), event_locked(COUNTER, [11, 14, 17], 2), sliding(COUNTER, 25)],
    )
    def test_evenly_spaced_windows_are_a_read_only_view(self, windows):
        assert np.shares_memory(windows.X, COUNTER.values)
        assert not windows.X.flags.writeable

    def test_events_in_any_order_count_from_the_recordings_start(self):
        windows = event_locked(COUNTER, [20, 12, 12.1], 0.5, offset=-1)
        assert windows.X.tolist() == [[36, 37], [4, 5], [4, 5]]
        assert windows.start_s.tolist() == [19, 11, 11]

    @pytest.mark.parametrize("time", [9.5, 30.25, np.nan, 1e300])
    def test_a_window_past_the_end_is_never_padded(self, time):
        with pytest.raises(ValueError, match="not within the signal's 10 to 35 s"):
            event_locked(COUNTER, [30, time], 5)
        assert event_locked(COUNTER, [time, 30], 5, outside="drop").index.tolist() == [1]

    @pytest.mark.parametrize(
        ("window", "hop"), [(0, 1), (0.1, 1), (np.nan, 1), (1e300, 1), (1, 0), (1, 1e-9)]
    )
    def test_meaningless_lengths(self, window, hop):
        with pytest.raises(ValueError, match=r"window|hop"):
            sliding(COUNTER, window, hop)


class TestResample:
    @pytest.mark.parametrize(("fs", "to"), [(512, 256), (250, 256), (4, 250), (51.2, 4), (8, 8)])
    def test_a_slow_wave_on_a_high_level_is_kept_to_its_ends(self, fs, to):
        def wave(rate):
            return 20 + np.sin(2 * np.pi * 0.1 * np.arange(round(20 * rate)) / rate)

        inside = round((20 - 1 / fs) * to)
        assert_allclose(resample(wave(fs), fs=fs, to=to)[:inside], wave(to)[:inside], atol=5e-3)
        assert_allclose(resample(np.full(200, 20.0), fs=fs, to=to), 20, rtol=1e-13)

    def test_what_would_alias_is_removed(self):
        hum = np.sin(2 * np.pi * 50 * np.arange(5120) / 512)
        assert np.abs(resample(hum, fs=512, to=32)[16:-16]).max() < 0.002

    def test_a_gap_stays_local(self):
        x = np.ones((1000, 2))
        x[500, 0] = np.nan
        gaps = np.argwhere(np.isnan(resample(x, fs=100, to=50, axis=0)))
        assert {tuple(gap) for gap in gaps} <= {(row, 0) for row in range(239, 262)}
        assert len(gaps) > 0

    def test_a_signal_gets_its_new_rate(self):
        signal = COUNTER.resample(10)
        assert (signal.fs, signal.start, signal.duration) == (10, 10, 25)

    def test_an_absurd_ratio_is_refused(self):
        with pytest.raises(ValueError, match="fold at most"):
            resample(np.ones(10), fs=1, to=1e9)


def verdict(x, fs=32, **described):
    signal = Signal(x, fs=fs, **{"name": "EDA"} | described)
    return quality(sliding(signal, signal.duration))[0]


class TestQuality:
    EDA = signals.eda(640, 32, seed=0)

    @pytest.mark.parametrize("fs", [4, 32, 512])
    def test_sound_eda_passes(self, fs):
        study = pf.datasets.make_heat_pain(3, fs=fs, duration=10)
        assert {verdict(x, fs) for x in study.X} == {"ok"}

    def test_coarse_or_noiseless_eda_passes(self):
        after = np.maximum(np.arange(10_000) / 1000 - 5, 0)
        response = 5 + 2 * (np.exp(-after / 2) - np.exp(-after / 0.7))
        assert verdict(response, 1000) == verdict((response * 41).round() / 41, 1000) == "ok"

    @pytest.mark.parametrize(
        ("spoil", "expected"),
        [
            (lambda x: np.r_[x, np.nan], "gap"),
            (lambda x: np.r_[np.inf, x], "gap"),
            (lambda x: x * np.nan, "gap"),
            (lambda x: 0 * x + 5, "flat"),
            (lambda x: 0 * x, "flat+out_of_range"),
            (lambda x: (x - x.mean()) / 1000, "out_of_range"),
            (lambda x: x + 100, "out_of_range"),
            (lambda x: np.minimum(x, np.quantile(x, 0.9)), "clipped"),
            (lambda x: x + 2 * (np.arange(len(x)) == 99), "repaired"),
            (lambda x: x + 2 * (np.arange(len(x)) % 40 == 19), "artefact"),
        ],
    )
    def test_each_fault_has_its_reason(self, spoil, expected):
        assert verdict(spoil(self.EDA)) == expected

    def test_the_rules_follow_the_kind_and_the_unit(self):
        noise = np.random.default_rng(0).normal(500, 50, 640)
        assert verdict(noise, name="EMG") == verdict(noise, unit="counts") == "ok"
        assert verdict(noise / 2, name="TEMP", unit="°C") == "out_of_range"
        assert verdict(np.maximum(noise, 450), name="EMG") == "clipped"

    def test_a_converters_limits(self):
        rise = np.arange(900.0, 1100)
        described = {"name": "RESP", "limits": (0, 1023)}
        assert verdict(rise[:120], **described) == "ok"
        assert verdict(np.minimum(rise[:126], 1023), **described) == "clipped"
        assert verdict(rise % 1024, **described) == "jump"

    @pytest.mark.parametrize(("name", "make"), [("ECG", signals.ecg), ("PPG", signals.ppg)])
    def test_a_heart_signal_needs_beats(self, name, make):
        x = make(1000, 100)
        assert verdict(x, 100, name=name) == verdict(-x, 100, name=name) == "ok"
        assert verdict(np.random.default_rng(0).normal(size=1000), 100, name=name) == "no_beats"
        assert verdict(0 * x, 100, name=name) == "flat+no_beats"

    def test_many_overlapping_windows(self):
        x = signals.eda(4000, 32, seed=1)
        x[3000] = np.nan
        verdicts = quality(sliding(Signal(x, fs=32, name="EDA"), 10, 1 / 32))
        assert_array_equal(np.flatnonzero(verdicts == "gap"), np.arange(2681, 3001))
