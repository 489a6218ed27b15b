"""Tables of the pulse, breathing, temperature and motion, and what ``ok`` promises."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import painfeat as pf
from support import signals
from support.recordings import cut

pytestmark = pytest.mark.filterwarnings("ignore::painfeat.ShortWindowWarning")


@pytest.fixture
def e4(data):
    return data / "e4-raw" / "hongn-S07"


@pytest.fixture
def stored(tmp_path):
    def store(**arrays):
        np.savez(tmp_path / "S1.npz", **arrays)
        return tmp_path / "S1.npz"

    return store


def test_each_sensor_gives_its_functions_values(e4):
    recording = pf.io.read(e4)
    axes = np.stack([cut(recording[f"ACC_{axis}"].values, 960) for axis in "xyz"], axis=1)
    expected = {
        ("BVP", "ppg"): pf.ppg(pf.io.sliding(recording["BVP"], 30), invert=False),
        ("TEMP", "temperature"): pf.temperature(pf.io.sliding(recording["TEMP"], 30)),
        ("ACC", "motion"): pf.motion(axes, fs=32),
        (None, "motion"): pf.motion(axes, fs=32),
        ("ACC_x, ACC_y, ACC_z", "motion"): pf.motion(axes, fs=32),
    }
    for (signal, name), rows in expected.items():
        table = pf.io.extract(e4, signal=signal, features=name, window=30)
        is_ok = (table["quality"] == "ok").to_numpy()
        assert_array_equal(table[pf.feature_names(name)][is_ok], rows[is_ok])
        assert is_ok.mean() > (0.3 if name == "ppg" else 0.95)


def test_hrv_of_a_pulse_wave_is_that_of_ppg_and_says_so(e4):
    with pytest.warns(UserWarning, match="BVP is a pulse wave, so hrv comes from its pulses"):
        table = pf.io.extract(e4, signal="BVP", features="hrv", window=60)
    assert table.equals(pf.io.extract(e4, signal="BVP", features="ppg", window=60).iloc[:, :-3])


def test_the_flag_is_the_same_with_any_set_and_blanks_them_all(e4):
    expected = pf.io.quality(pf.io.sliding(pf.io.read(e4)["BVP"], 10))
    for sets in ("catch22", ["catch22", {"ppg": {"features": "pulse_width"}}]):
        table = pf.io.extract(e4, signal="BVP", features=sets, window=10)
        assert_array_equal(table["quality"].replace("irregular", "ok"), expected)
        assert_array_equal(table["mode_5"].isna(), expected != "ok")


@pytest.mark.filterwarnings("ignore:.*there is no ECG")
@pytest.mark.parametrize("seconds", [5, 30])
@pytest.mark.parametrize(
    ("path", "signal", "name"),
    [
        *(("e4-raw/predict-S02", "BVP", name) for name in ("ppg", "catch22")),
        *(
            ("e4-raw/predict-S02", "EDA", name)
            for name in ("combined", "scr", "edasymp", "catch24")
        ),
        ("e4-raw/predict-S02", "TEMP", "temperature"),
        ("e4-raw/hongn-S07", "IBI", "hrv"),
        ("e4-raw/hongn-S07", None, "autonomic"),
        ("mitdb/106.hea", "MLII", "hrv"),
        ("biopac/physio-5.0.1.acq", "RESP", "resp"),
    ],
)
def test_a_nan_in_an_ok_row_is_in_its_columns_definition(data, path, signal, name, seconds):
    baseline = (420, 450) if name == "autonomic" else None
    table = pf.io.extract(
        data / path, signal=signal, features=name, window=seconds, baseline=baseline
    )
    rows = table[table["quality"] == "ok"]
    assert len(rows) or name == "resp"
    unexplained = [feature.name for feature in pf.describe(name) if "NaN" not in feature.definition]
    assert rows[unexplained].columns[rows[unexplained].isna().any()].tolist() == []


def test_bigeminy_is_irregular_and_keeps_other_sets(stored):
    x = signals.ecg(7500, 250, beats=np.cumsum([0.5, 1.06] * 20))
    sets = {"hrv": {"features": "rr_sdnn"}, "catch22": {"features": "dfa"}}
    (row,) = pf.io.extract(stored(ecg=x, fs=250), features=sets, window=30).itertuples()
    assert (row.quality, np.isnan(row.rr_sdnn), np.isnan(row.dfa)) == ("irregular", True, False)


def test_a_window_without_breaths_says_so(stored):
    x = signals.resp(1500, 25)
    x[750:] = np.random.default_rng(0).normal(size=750)
    table = pf.io.extract(stored(belt=x, fs=25), features="resp", window=30)
    assert table["quality"].tolist() == ["ok", "no_breaths"]
    assert table["resp_rate"].isna().tolist() == [False, True]


def test_steady_skin_and_a_still_arm_are_ok_but_a_sensor_that_is_off_is_not(stored):
    level = np.repeat([1.0, 0.0], 320)
    path = stored(temp=33 * level, ax=0 * level, ay=0 * level, az=level, fs=32)
    warmth = pf.io.extract(path, signal="temp", features="temperature", window=10)
    assert warmth["quality"].tolist() == ["ok", "flat+out_of_range"]
    motion = pf.io.extract(path, features="motion", window=10)
    assert motion["quality"].tolist() == ["ok", "flat"]
    assert motion[pf.feature_names("motion")].iloc[0].tolist() == [1, 0, 0]


@pytest.mark.parametrize(
    ("signal", "cause"),
    [(None, "no signal 'ACC'"), ("x", "expected three axes"), ("x,y,EDA", "'EDA' is no axis")],
)
def test_axes_that_are_not_there_are_named(tmp_path, signal, cause):
    path = tmp_path / "S1.csv"
    pd.DataFrame(np.ones((100, 4)), columns=["x", "y", "z", "EDA"]).to_csv(path, index=False)
    with pytest.raises(ValueError, match=cause):
        pf.io.extract(path, signal=signal, features="motion", window=5, fs=10)
    assert len(pf.io.extract(path, signal="x,y,z", features="motion", window=5, fs=10)) == 2
