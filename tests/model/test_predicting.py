"""A model on recordings: what it flags, resamples and refuses, and how it calibrates."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import painfeat as pf
from support.layouts import write_biovid, write_wristband
from support.models import assert_same_predictions, recording, save, streamed, table_of


def eda(seed=9, fs=8, **stated):
    return pf.io.Signal(recording(seed, fs)["EDA"], fs=fs, **{"name": "EDA"} | stated)


def test_a_flagged_window_gets_no_prediction(model):
    signal = eda()
    signal.values[85], signal.values[160:240], signal.values[420] = np.nan, 0, 12
    rows = model.predict(signal)[:6]
    assert rows["quality"].tolist()[1::2] == ["gap", "repaired", "repaired"]
    assert rows["prediction"].isna().tolist() == [False, True, True, False, False, False]
    assert rows["p_none"].isna().equals(rows["prediction"].isna())


def test_a_file_a_recording_and_a_signal_agree(model, folder):
    path = folder / "study/S1.npz"
    whole = pf.io.read(path)
    for given in (whole, whole["EDA"], replace(whole["EDA"], name="")):
        assert_same_predictions(model.predict(given).iloc[:, 2:], model.predict(path))


def test_a_known_unit_is_converted_on_a_copy(model):
    nano = replace(eda(), values=1000 * eda().values, unit="nS")
    assert_same_predictions(model.predict(nano).iloc[:, 2:], model.predict(eda()))
    assert_array_equal(nano.values, 1000 * eda().values)


def test_a_resampled_table_serves_a_slower_device(folder, tmp_path):
    table = table_of(folder, resample=4)
    model = pf.evaluate.train(table, "rating", features="std", model="linear", n_jobs=1)
    slow = eda(fs=4)
    predicted = model.predict(slow)
    std = pf.io.extract(save(tmp_path / "a.npz", {"EDA": slow.values}, EDA=4), window=10)["std"]
    line = np.polyfit(table["std"], table["rating"], 1)
    assert_allclose(predicted["prediction"], np.polyval(line, std), atol=1e-6)
    assert_same_predictions(streamed(model.stream(4), {"EDA": slow.values}, [7]), predicted)
    with pytest.raises(ValueError, match="at 4 Hz or more, but it has 2 Hz"):
        model.stream(2)


def test_without_a_calibration_files_need_no_grouping(model, tmp_path):
    names = ["anna_cold", "anna_heat", "ben_heat"]
    paths = [save(tmp_path / f"{name}.npz", recording(9, 8), EDA=8) for name in names]
    assert model.predict(paths)["subject"].unique().tolist() == names


def test_a_higher_rate_is_resampled_as_in_extract(folder, table, tmp_path):
    model = pf.evaluate.train(table, "rating", features="std", model="linear", n_jobs=1)
    paths = [save(tmp_path / "a.npz", recording(9, 32), EDA=32), folder / "study/S0.npz"]
    with pytest.warns(UserWarning, match="a.npz: EDA is resampled from 32 to the model's 8 Hz"):
        predicted = model.predict(paths)
    std = pf.io.extract(paths, signal="EDA", window=10, resample=8)["std"]
    line = np.polyfit(table["std"], table["rating"], 1)
    assert_allclose(predicted["prediction"], np.polyval(line, std), atol=1e-6)


@pytest.mark.parametrize(
    ("signal", "cause"),
    [
        (eda(fs=4), "needs EDA at 8 Hz or more, but it has 4 Hz"),
        (eda(name="ECG"), "is for EDA, and 'ECG' is not"),
        (eda(unit="V"), "needs µS"),
        (pf.io.Recording({"BVP": eda(name="BVP"), "ECG": eda(name="ECG")}), "no signal 'EDA'"),
    ],
)
def test_what_does_not_suit_is_refused(model, signal, cause):
    with pytest.raises(ValueError, match=cause):
        model.predict(signal)


def test_a_set_for_any_signal_keeps_to_the_kind_that_it_knew(folder):
    model = pf.evaluate.train(table_of(folder, "EDA:catch22"), "hurt", model="lda", n_jobs=1)
    with pytest.raises(ValueError, match="the model needs EDA, and 'ECG' is not"):
        model.predict(eda(name="ECG"))
    lost = replace(eda(name="channel 1"), values=eda().values / 1e4)
    assert model.predict(lost)["quality"].str.endswith("out_of_range").all()


def test_signals_can_have_other_names(fused, folder):
    whole = pf.io.read(folder / "study/S1.npz")
    renamed = {
        "A1": replace(whole["EDA"], name="A1"),
        "BVP": whole["BVP"],
        "SKT": replace(whole["TEMP"], name="SKT"),
    }
    rows = fused.predict(pf.io.Recording(renamed), signal={"EDA": "A1"})
    assert_same_predictions(rows.iloc[:, 2:], fused.predict(whole))


def test_trials_give_their_length_to_the_window(tmp_path):
    write_biovid(tmp_path / "PartA", n_subjects=3, n_trials=2)
    table = pf.io.extract(tmp_path / "PartA", signal="gsr", features="catch22", n_jobs=1)
    model = pf.evaluate.train(table, "level", model="1nn", n_jobs=1)
    assert model.recipe["window"] == 5.5
    rows = model.predict(tmp_path / "PartA", n_jobs=1)
    assert rows["prediction"].tolist() == rows["level"].tolist() == table["level"].tolist()


class TestWristbands:
    @pytest.fixture
    def bands(self, tmp_path):
        for seed in range(3):
            write_wristband(tmp_path / f"S{seed}", seed)
        return tmp_path

    def trained(self, bands, **settings):
        table = pf.io.extract(bands, n_jobs=1, **settings)
        table["y"] = np.arange(len(table)) % 2
        return pf.evaluate.train(table, "y", model="1nn", n_jobs=1), table

    def test_windows_at_events(self, bands):
        model, table = self.trained(bands, signal="EDA", events=True, window=10, offset=1)
        rows = model.predict(bands)
        assert rows["start_s"].equals(table["start_s"])
        assert rows["prediction"].tolist() == table["y"].tolist()
        assert model.predict(bands / "S0", hop=20)["start_s"].tolist() == [0, 20, 40, 60, 80, 100]

    @pytest.mark.filterwarnings("ignore:.*BVP is a pulse wave")
    @pytest.mark.parametrize("features", ["motion", ["ACC:motion", "BVP:hrv"]])
    def test_three_axes(self, bands, features):
        model, table = self.trained(bands, features=features, window=10)
        assert model.predict(bands)["prediction"].tolist() == table["y"].tolist()
        whole = pf.io.read(bands / "S0")
        axes = np.array(
            [signal.values for signal in whole.signals.values() if signal.kind == "acc"]
        )
        samples = {"ACC": axes} | ({} if features == "motion" else {"BVP": whole["BVP"].values})
        stream = model.stream({name: {"ACC": 32, "BVP": 64}[name] for name in samples})
        assert_same_predictions(streamed(stream, samples, [50]), model.predict(whole))

    def test_intervals_and_responses_to_events_are_for_files_alone(self, bands):
        scored, _ = self.trained(bands, features="EDA:scr", events=True)
        beats, _ = self.trained(bands, features=["IBI:hrv", "EDA:hcf"], window=30)
        for model, rows in ((scored, 2), (beats, 4)):
            assert model.predict(bands / "S0")["prediction"].count() == rows
            with pytest.raises(ValueError, match="a stream"):
                model.stream(4)


class TestCalibration:
    @pytest.mark.parametrize(("on", "count"), [(40, 4), (5, 3), (("stage", "rest"), 6)])
    def test_against_numpy(self, table, on, count):
        result = pf.evaluate.calibrate(table, on, ["mean", "std"])
        for _, rows in table.groupby("subject"):
            X = rows[["mean", "std"]].to_numpy()
            z = (X[count:] - X[:count].mean(axis=0)) / X[:count].std(axis=0)
            calibrated = result.loc[rows.index]
            assert_allclose(calibrated[["mean", "std"]][count:], z / np.sqrt(1 + z**2))
            assert calibrated["mean"][:count].isna().all()
            assert (calibrated["quality"] == "calibrating").sum() == count

    def test_it_reads_nothing_later_and_no_other_subject(self, table):
        changed, is_later = table.copy(), (table["start_s"] > 100) | (table["subject"] != "S1")
        changed.loc[is_later, "mean"] *= 9
        before, after = (pf.evaluate.calibrate(rows, 40)["mean"] for rows in (table, changed))
        assert before[~is_later].count() == 7
        assert before[~is_later].equals(after[~is_later])

    def test_the_order_of_rows_does_not_matter(self, table):
        shuffled = pf.evaluate.calibrate(table.sample(frac=1, random_state=0), 40)
        assert shuffled.sort_index().equals(pf.evaluate.calibrate(table, 40))

    def test_overlapping_seconds_count_once_and_flagged_ones_not_at_all(self, folder):
        table = table_of(folder, hop=5, labels=None)
        table.loc[0, pf.feature_names("hcf")] = np.nan
        result = pf.evaluate.calibrate(table, 40)
        assert result["start_s"][result["mean"].first_valid_index()] == 40

    def test_a_constant_feature_tells_only_its_direction(self):
        starts = np.arange(6.0)
        keys = {"source": "a", "subject": "a", "start_s": starts, "end_s": starts + 1}
        table = pd.DataFrame(keys | {"x": [0.1, 0.1, 0.1, 0.1, 0.2, -5]})
        assert_allclose(pf.evaluate.calibrate(table, 3, "x")["x"][3:], [0, 1, -1])

    def test_training_and_predicting_calibrate_alike(self, folder, table):
        on = ("stage", "rest")
        model = pf.evaluate.train(table, "rating", features="mean", model="linear", calibrate=on)
        calibrated = pf.evaluate.calibrate(table, on, "mean")
        known = calibrated.dropna(subset="mean")
        expected = np.polyval(np.polyfit(known["mean"], known["rating"], 1), calibrated["mean"])
        by_labels = model.predict(folder / "study", labels=folder / "spans.csv")
        assert_allclose(by_labels["prediction"], expected, atol=1e-6)
        by_times = model.predict(folder / "study/S0.npz", rest=(0, 60))
        assert_allclose(by_times["prediction"][:21], expected[:21], atol=1e-6)
        live = streamed(model.stream(8, rest=(0, 60)), {"EDA": recording(0)["EDA"]}, [30])
        assert_same_predictions(live, by_times)
        for call in (lambda: model.predict(eda()), lambda: model.stream(8)):
            with pytest.raises(ValueError, match="this model calibrates on"):
                call()

    def test_one_that_never_ends_is_named(self, fused, tmp_path):
        short = {name: x[: len(x) // 8] for name, x in recording(0).items()}
        with pytest.warns(UserWarning, match="calibration of 'a' never ends"):
            assert fused.predict(save(tmp_path / "a.npz", short))["prediction"].isna().all()
