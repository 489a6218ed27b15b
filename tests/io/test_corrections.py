"""What each correction does to the rows."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

import painfeat as pf
from painfeat.io import Recording, Signal
from support import beats as reference, signals
from support.body import BEATS, body
from support.corrections import table_of
from support.moving_wrist import PPG_RATE, moving_wrist

pytestmark = pytest.mark.filterwarnings("ignore::painfeat.ShortWindowWarning")

ONSETS = [12, 42, 50, 73, 104]


def eda(onsets=ONSETS, fs=8):
    t = signals.times(120, fs)
    return Signal(5 + sum(signals.response(t, at, 0.4) for at in onsets), fs=fs, name="EDA")


def ecg(beats=BEATS):
    return Signal(signals.ecg(30_000, 250, beats=beats), fs=250, name="ECG")


def extract(inputs, *rows, **settings):
    settings = {"window": 30} | settings
    return pf.io.extract(inputs, corrections=table_of(*rows) if rows else None, **settings)


def changed(before, after):
    is_same = (before == after) | (before.isna() & after.isna())
    return np.flatnonzero(~is_same.all(axis=1)).tolist()


class TestReject:
    @pytest.mark.parametrize("keep_flagged", [False, True])
    @pytest.mark.parametrize(
        ("start", "end", "rows"), [(30, 60, [1]), (59.5, 60.5, [1, 2]), (95, 95.001, [3])]
    )
    def test_only_the_windows_with_its_samples(self, start, end, rows, keep_flagged):
        settings = {"features": ["hcf", "scr", "catch22"], "keep_flagged": keep_flagged}
        plain = extract(eda(), **settings)
        table = extract(eda(), ("EDA", start, end, "reject"), **settings)
        assert changed(plain, table) == rows
        assert set(table["quality"][rows]) == {"rejected"}
        assert table.iloc[rows, 5:].isna().all(axis=None)

    def test_a_rate_that_is_not_whole_keeps_the_neighbours(self):
        signal = Signal(eda().values, fs=7.99997, name="EDA", start=100)
        table = extract(signal, ("EDA", 130, 160, "reject"))
        assert table["quality"].tolist() == ["ok", "rejected", "ok", "ok"]

    def test_one_signal_of_several_or_all(self):
        rows = ("ppg", 0, 1, "reject"), ("", 100, 101, "reject")
        table = extract(Recording(body() | {"eda": eda()}), *rows, features=["eda:hcf", "ppg:ppg"])
        assert table["quality"][[0, 3]].tolist() == ["ppg_rejected", "eda_rejected+ppg_rejected"]
        assert table["eda__mean"].isna().tolist() == [False, False, False, True]

    def test_one_axis_rejects_the_magnitude(self):
        values = np.random.default_rng(0).normal(size=(3, 1920))
        axes = {f"ACC_{axis}": Signal(x, fs=32) for axis, x in zip("xyz", values, strict=True)}
        table = extract(Recording(axes), ("ACC_y", 3, 4, "reject"), features="motion")
        assert table["quality"].tolist() == ["rejected", "ok"]

    @pytest.mark.parametrize(("start", "end"), [(41, 41.5), (42.7, 42.9)])
    def test_a_response_to_an_event_is_not_measured_through_it(self, start, end):
        recording = Recording({"EDA": eda()}, {"time": [10, 38.5], "label": ["a", "b"]})
        settings = {"features": "scr", "events": True, "window": 1}
        assert extract(recording, **settings)["amplitude"].notna().all()
        table = extract(recording, ("EDA", start, end, "reject"), **settings)
        assert table["quality"].tolist() == ["ok", "response_hidden"]
        assert table["amplitude"].isna().tolist() == [False, True]


class TestAccept:
    def test_an_artefact_is_measured_as_it_is(self):
        signal = eda()
        signal.values[280:282] += 2
        assert extract(signal)["quality"][1] == "repaired"
        table = extract(signal, ("EDA", 33, 38, "accept"))
        assert set(table["quality"]) == {"ok"}
        assert_allclose(table.iloc[:, 5:], pf.hcf(signal.values.reshape(4, -1), fs=8), rtol=0)

    def test_a_mark_goes_with_the_artefact_that_one_sees(self):
        signal = Signal(5 + 0.1 * np.sin(signals.times(40, 32) / 9), fs=32, name="EDA")
        signal.values[960:968] -= 2
        assert extract(signal, window=40)["quality"][0] == "repaired"
        assert extract(signal, ("EDA", 30, 30.25, "accept"), window=40)["quality"][0] == "ok"
        assert extract(signal, ("EDA", 20, 29.8, "accept"), window=40)["quality"][0] == "repaired"

    def test_a_flag_stands_while_other_samples_give_it(self):
        signal = Signal(33 + np.sin(np.arange(120) / 9), fs=4, name="TEMP", unit="°C")
        signal.values[[20, 100]] = 50
        first, second = ("TEMP", 4, 6, "accept"), ("TEMP", 24, 26, "accept")
        assert extract(signal, first, features="temperature")["quality"][0] == "out_of_range"
        assert extract(signal, first, second, features="temperature")["quality"][0] == "ok"

    def test_neither_a_gap_nor_a_rejection(self):
        signal = eda()
        signal.values[100] = np.nan
        rows = ("EDA", 0, 120, "accept"), ("EDA", 70, 71, "reject")
        table = extract(signal, *rows, features=["hcf", "scr"])
        assert table["quality"].tolist() == ["gap", "ok", "rejected", "ok"]

    def test_a_pulse_in_step_with_the_arm(self):
        wrist = moving_wrist(0, artefact=10, heart=125, cadence=165, order=1, others=0.1)
        axes = zip("xyz", wrist.acceleration, strict=True)
        channels = {f"ACC_{axis}": Signal(values, fs=32) for axis, values in axes}
        recording = Recording(channels | {"BVP": Signal(wrist.ppg, fs=PPG_RATE)})
        table = extract(
            recording, ("BVP", 30, 75, "accept"), signal="BVP", features="ppg", invert=False
        )
        assert table["quality"].tolist() == ["motion", "ok", "motion", "motion"]

    def test_beats_that_are_unlike_each_other(self):
        times = np.arange(0.5, 60, 0.8)
        t, random = signals.times(60, 250), np.random.default_rng(0)
        slow = np.convolve(random.normal(size=len(t)), np.hanning(61), "same")
        values = signals.ecg(len(t), 250, beats=times) + 0.25 * slow * (t > 30)
        signal = Signal(values, fs=250, name="ECG")
        plain = extract(signal, features="hrv")
        assert plain["quality"].tolist() == ["ok", "no_beats"]
        table = extract(signal, ("ECG", 0, 60, "accept"), features="hrv")
        assert changed(plain, table) == [1]
        assert_allclose(table["hr"], 75, atol=0.1)


class TestBeats:
    @pytest.mark.parametrize("resample", [None, 125])
    @pytest.mark.parametrize("error", [-0.1, 0, 0.05])
    def test_removing_a_false_one(self, error, resample):
        false = BEATS[80:82].mean()
        settings = {"features": "hrv", "resample": resample}
        clean, spoilt = extract(ecg(), **settings), ecg(np.sort(np.r_[BEATS, false]))
        assert extract(spoilt, **settings)["hr"][2] > clean["hr"][2] + 1
        table = extract(spoilt, ("ECG", false + error, None, "remove_beat"), **settings)
        columns = ["hr", "rr_rmssd", "rr_rejected"]
        assert_allclose(table[columns], clean[columns], rtol=1e-3, atol=0.02)

    def test_false_ones_in_a_real_record(self, data):
        values, beats, _ = reference.read(data, "100")
        values, beats = values[: 600 * 360], beats[beats < 600 * 360]
        spoilt, rows = values.copy(), []
        for index in np.searchsorted(beats, np.arange(15, 600, 30) * 360):
            at, complex_ = beats[index : index + 2].sum() // 2, values[beats[index] - 18 :][:37]
            spoilt[at - 18 : at + 19] += (complex_ - complex_[0]) * np.hanning(37)
            rows.append(("", at / 360, None, "remove_beat"))
        clean, spoilt = (Signal(x, fs=360, name="ECG") for x in (values, spoilt))
        expected = extract(clean, features="hrv")["rr_rmssd"]
        assert (abs(extract(spoilt, features="hrv")["rr_rmssd"] - expected) > 1e-3).sum() >= 18
        assert_allclose(extract(spoilt, *rows, features="hrv")["rr_rmssd"], expected, rtol=1e-9)

    def test_adding_a_missed_one(self):
        clean, lacking = extract(ecg(), features="hrv"), ecg(np.delete(BEATS, 80))
        assert extract(lacking, features="hrv")["rr_rejected"][2] > 0
        table = extract(lacking, ("ECG", BEATS[80], None, "add_beat"), features="hrv")
        columns = ["hr", "rr_rmssd", "rr_rejected"]
        assert_allclose(table[columns], clean[columns], rtol=0.01, atol=0.02)

    @pytest.mark.parametrize(("kind", "features"), [("ecg", "hrv"), ("ppg", "ppg")])
    def test_one_that_is_removed_and_added_again(self, kind, features):
        signal = Signal(body()[kind].values, fs=body()[kind].fs, name=kind, start=7)
        found = pf.r_peaks(signal) / 250 if kind == "ecg" else pf.pulses(signal)["peak"]
        time, plain = 7 + found[80], extract(signal, features=features)
        removal = (kind, time, None, "remove_beat")
        removed = extract(signal, removal, features=features)
        assert changed(plain, removed) == [2]
        assert_allclose(removed["hr"], plain["hr"], rtol=1e-3)
        table = extract(signal, removal, (kind, time, None, "add_beat"), features=features)
        columns = ["hr", "rr_rmssd", "rr_rejected"]
        assert_allclose(table[columns], plain[columns], rtol=0.1)

    def test_adding_one_that_was_found_changes_nothing(self):
        row = ("ECG", pf.r_peaks(ecg())[80] / 250, None, "add_beat")
        assert_frame_equal(extract(ecg(), row, features="hrv"), extract(ecg(), features="hrv"))

    def test_a_wristband_s_intervals(self):
        def of(beats, *rows):
            recording = Recording({}, intervals=np.array([beats[1:], np.diff(beats)]))
            return extract(recording, *rows, signal="IBI", features="hrv")

        false = BEATS[40] + 0.4
        spoilt = np.sort(np.r_[np.delete(BEATS, 80), false])
        assert changed(of(BEATS), of(spoilt)) == [1, 2]
        rows = ("IBI", false + 0.02, None, "remove_beat"), ("IBI", BEATS[80], None, "add_beat")
        table = of(spoilt, *rows, ("IBI", 3, 4, "reject"))
        assert table["quality"].tolist() == ["rejected", "ok", "ok"]
        assert_allclose(table.iloc[1:, 5:], of(BEATS).iloc[1:, 5:], atol=1e-6)
        late = BEATS + 0.06 * (np.arange(len(BEATS)) == 80)
        moved = of(late, ("IBI", BEATS[80], None, "add_beat"))
        assert_allclose(moved.iloc[:, 5:], of(BEATS).iloc[:, 5:], atol=1e-6)

    def test_a_stretch_between_two_beats_removes_none(self):
        with pytest.warns(UserWarning, match="no beat was found"):
            table = extract(ecg(), ("ECG", 10.6, 11.4, "remove_beat"), features="hrv")
        assert_frame_equal(table, extract(ecg(), features="hrv"))


class TestResponses:
    @pytest.mark.parametrize(
        "features", ["scr", "hcf", {"hcf": {"scr_method": "slope"}}], ids=["scr", "hcf", "slope"]
    )
    @pytest.mark.parametrize("times", ["peak", "onset", "rise", "late"])
    def test_only_its_window_changes(self, features, times):
        onset, peak = pf.scr_peaks(eda(), method="slope")[["onset", "peak"]][2].tolist()
        stated = {"peak": (peak, None), "onset": (onset, onset), "rise": (onset, peak)}
        start, end = stated.get(times, (peak + 0.7, None))
        plain = extract(eda(), features=features)
        table = extract(eda(), ("EDA", start, end, "remove_response"), features=features)
        assert changed(plain, table) == [1]
        assert (plain["scr_count"][1], table["scr_count"][1]) == (2, 1)

    @pytest.mark.parametrize(("start", "end"), [(20, 41.2), (44, 49.5)])
    def test_a_stretch_beside_one_removes_none(self, start, end):
        with pytest.warns(UserWarning, match="no response was found"):
            table = extract(eda(), ("EDA", start, end, "remove_response"), features="scr")
        assert table["scr_count"].tolist() == [1, 2, 1, 1]

    def test_a_slow_one_that_peaks_long_after_its_window(self):
        t = signals.times(120, 8)
        signal = Signal(5 + 1 + np.tanh((t - 33) / 4) - t / 500, fs=8, name="EDA")
        assert extract(signal, features="scr")["scr_count"].tolist() == [1, 0, 0, 0]
        table = extract(signal, ("EDA", 38, None, "remove_response"), features=["scr", "hcf"])
        assert not table[["scr_count", "hcf__scr_count"]].any(axis=None)

    def test_a_stretch_removes_all_in_it(self):
        table = extract(eda(), ("", 30, 80, "remove_response"), features="scr")
        assert table["scr_count"].tolist() == [1, 0, 0, 1]

    @pytest.mark.parametrize("removed", [0, 1])
    def test_of_two_that_overlap(self, removed):
        signal = eda([42, 45])
        found = pf.scr_peaks(signal, method="slope")
        row = ("EDA", found["peak"][removed], None, "remove_response")
        table = extract(signal, row, features="scr")
        assert_allclose(table["scr_amplitude_sum"][1], found["amplitude"][1 - removed], rtol=1e-6)

    def test_at_an_event(self):
        recording = Recording({"EDA": eda([12, 15, 42])}, {"time": [10, 40], "label": ["a", "b"]})
        settings = {"features": "scr", "events": True, "window": None}
        plain = extract(recording, **settings)
        rows = ("EDA", 16, None, "remove_response"), ("EDA", 43, None, "remove_response")
        table = extract(recording, *rows, **settings)
        assert changed(plain, table) == [1]
        assert table["amplitude"][1] == 0 < plain["amplitude"][1]

    def test_one_that_only_a_lower_threshold_finds(self):
        signal = eda()
        signal.values[:] += signals.response(signals.times(120, 8), 3, 0.04)
        features = {"scr": {"min_amplitude": 0.02, "min_slope": 0.01}}
        assert extract(signal, features=features)["scr_count"][0] == 2
        table = extract(signal, ("EDA", 4.5, None, "remove_response"), features=features)
        assert table["scr_count"][0] == 1

    def test_a_stretch_also_removes_what_only_another_detector_finds(self):
        signal = eda()
        signal.values[:] += signals.response(signals.times(120, 8), 3, 0.04)
        features = {"scr": {"min_amplitude": 0.02, "min_slope": 0.01}}
        table = extract(signal, ("EDA", 0, 30, "remove_response"), features=features)
        assert table["scr_count"].tolist() == [0, 2, 1, 1]

    def test_in_a_real_wrist(self, data):
        signal = pf.io.read(min(data.glob("stress-e4-predict/*.npz")))["eda"]
        plain = extract(signal, features="scr", window=60)
        found = pf.scr_peaks(signal, method="slope")
        windows = (found["onset"] // 60).astype(int)
        found, windows = found[windows < len(plain)], windows[windows < len(plain)]
        is_measured = plain["scr_count"].to_numpy()[windows] > 0
        assert is_measured.sum() >= 10
        for peak, window in list(zip(found["peak"], windows, strict=True))[::4]:
            if plain["scr_count"][window] > 0:
                row = ("eda", peak, None, "remove_response")
                table = extract(signal, row, features="scr", window=60)
                assert changed(plain, table) == [window]
                assert table["scr_count"][window] == plain["scr_count"][window] - 1


def test_autonomic_agrees():
    settings = {"features": "autonomic", "baseline": (10, 40)}
    calm = body() | {"eda": Signal(body()["eda"].values + signals.times(120, 4) / 500, fs=4)}
    plain = extract(Recording(calm), **settings)
    spoilt = calm | {"ecg": ecg(np.sort(np.r_[BEATS, BEATS[80:82].mean()]))}
    rows = [("ecg", BEATS[80:82].mean(), None, "remove_beat"), ("eda", 76, None, "remove_response")]
    table = extract(Recording(spoilt), *rows, ("temp", 100, 101, "reject"), **settings)
    assert_allclose(table["e_hr"], plain["e_hr"], rtol=1e-4)
    assert_allclose([plain["e_scr"][2], table["e_scr"][2]], [0.3, 0.2], atol=0.02)
    assert table["quality"].tolist() == ["ok", "ok", "ok", "temp_rejected"]
    assert table["e_skt"].isna().tolist() == [False, False, False, True]
