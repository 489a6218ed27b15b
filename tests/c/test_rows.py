"""The C library gives Python's rows. scripts/test-c runs this on aarch64 and WebAssembly too."""

import json
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline, make_union

import painfeat as pf
from painfeat._features.sets import SETS, WINDOW_SETS
from support import signals
from support.c_programs import FOREIGN, rows_of
from support.models import RATES, recording, save, streamed, table_of, write_study

pytestmark = pytest.mark.filterwarnings("ignore:.*(trained again|resampled|span|no recording)")
STORED = Path(__file__).parents[1] / "stored"
KEYS = ["start_s", "end_s", "quality"]


def assert_same_values(found, expected):
    if FOREIGN:  # They have other vectors, and another library's logarithms and sines.
        assert_allclose(found.to_numpy(float), expected, rtol=1e-9, atol=1e-9)
    else:
        assert_array_equal(found.to_numpy(float), expected)


def assert_as_in_python(features, path, samples, rates, rest=None, state_rates=False):
    """Compare the graph's input and each row's quality, and give the rows."""
    found = rows_of(features, path, samples, rates, rest, state_rates)
    model, inputs = pf.Model.load(path), []
    run = model._runtime.run
    model._runtime.run = lambda rows: (inputs.append(rows[0]), run(rows))[1]
    expected = streamed(model.stream(rates, rest=rest, wait=np.inf), samples, [1000, 37])
    assert list(found) == [*KEYS, *model.recipe["columns"]]
    assert found[KEYS].to_numpy().tolist() == expected[KEYS].to_numpy().tolist()
    assert_same_values(found.drop(columns=KEYS), np.array(inputs))
    assert expected["prediction"].count() > 0
    return found


def saved(model, folder):
    model.save(folder / "model.onnx")
    return folder / "model.onnx"


def wristband(path, names):
    record = pf.io.read(path)
    return {name: record[name].values for name in names}, {name: record[name].fs for name in names}


@cache
def stress_model(folder, sets, calibrate):
    paths, labels = sorted(folder.glob("*.npz"))[:4], folder / "segments.csv"
    table = pf.io.extract(paths, features=sets.split(), window=30, labels=labels, n_jobs=1)
    return pf.evaluate.train(table, "stress", model="logistic", calibrate=calibrate, n_jobs=1)


@pytest.mark.parametrize(
    ("sets", "calibrate"),
    [
        ("EDA:hcf EDA:scr EDA:sympathetic EDA:catch22", None),
        ("BVP:ppg", None),
        ("EDA:hcf BVP:ppg TEMP:temperature", 120),
    ],
)
@pytest.mark.parametrize("subject", ["S03", "f01"])
def test_real_wristbands(features, data, tmp_path, sets, calibrate, subject):
    model = stress_model(data / "stress-e4-predict", sets, calibrate)
    names = [signal["name"] for signal in model.recipe["signals"]]
    samples, rates = wristband(data / f"stress-e4-hongn/{subject}.npz", names)
    rows = assert_as_in_python(features, saved(model, tmp_path), samples, rates)
    assert rows["quality"].nunique() > 1


def test_a_real_pulse_is_held_against_the_acceleration(features, data, tmp_path):
    model = stress_model(data / "stress-e4-predict", "BVP:ppg", None)
    record = pf.io.read(data / "e4-raw/hongn-S07")
    axes = [signal for signal in record.signals.values() if signal.kind == "acc"]
    samples = {"BVP": record["BVP"].values, "ACC": np.array([axis.values for axis in axes])}
    path, rates = saved(model, tmp_path), {"BVP": 64, "ACC": 32}
    assert_as_in_python(features, path, samples, rates, state_rates=True)
    steps = np.sin(2 * np.pi * 2.7 * np.arange(30 * 64) / 64)
    samples = {"BVP": steps, "ACC": np.outer([0, 1, 0], 1 + steps[::2])}
    assert rows_of(features, path, samples, rates, state_rates=True)["quality"][0] == "motion"


@pytest.mark.parametrize("name", ["forest-1", "responses-1", "wrist-1"])
def test_models_of_earlier_releases_on_real_signals(features, data, name):
    path = STORED / f"{name}.onnx"
    rates = {each["name"]: each["rates"][0] for each in pf.Model.load(path).recipe["signals"]}
    record = pf.io.read(data / "stress-e4-hongn/S03.npz")
    samples = {key: record[key].resample(fs).values[: int(600 * fs)] for key, fs in rates.items()}
    assert_as_in_python(features, path, samples, rates)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    write_study(folder)
    return folder


def test_a_faster_sensor_and_a_calibration_on_a_rest(features, study, tmp_path):
    model = pf.evaluate.train(table_of(study), "rating", calibrate=("stage", "rest"), n_jobs=1)
    samples, path = {"EDA": recording(7, 32)["EDA"]}, saved(model, tmp_path)
    rows = assert_as_in_python(features, path, samples, {"EDA": 32}, (0, 60), state_rates=True)
    assert rows["quality"][:7].tolist() == ["calibrating"] * 6 + ["ok"]


@pytest.mark.filterwarnings("ignore::painfeat.ShortWindowWarning", "ignore:.*there is no ECG")
def test_autonomic(features, study, tmp_path):
    table = table_of(study, "autonomic", window=30, baseline=(0, 60))
    model = pf.evaluate.train(table, "hurt", model="logistic", n_jobs=1)
    samples = recording(7)
    samples["PPG"], samples["EDA"][1300:1400] = samples.pop("BVP"), np.nan
    rates = {"EDA": 8, "PPG": 64, "TEMP": 4}
    rows = assert_as_in_python(features, saved(model, tmp_path), samples, rates)
    assert "eda_gap" in set(rows["quality"])


def test_a_pipeline_with_a_codebook(features, tmp_path):
    X = signals.eda(40 * 80, 8, 0).reshape(40, 80)
    sets = make_union(pf.HCF(fs=8), pf.BagOfWords(segment_length=32, n_words=8, random_state=0))
    pipeline = make_pipeline(sets, LogisticRegression(max_iter=999)).fit(X, np.arange(40) % 2)
    path = saved(pf.Model.from_pipeline(pipeline), tmp_path)
    assert_as_in_python(features, path, {"EDA": signals.eda(800, 8, 1)}, {"EDA": 8})


@pytest.mark.parametrize("name", WINDOW_SETS)
def test_each_set_from_json_as_a_stream_gives_it(features, tmp_path, name):
    kind, fs = SETS[name].kind or "eda", 256
    windows = pf._core.synthetic_loop(kind, SETS[name].is_vector, fs, 130.0)
    x = np.concatenate(windows[:3], axis=-1)
    x[..., 130 * fs + 9] = np.nan
    recipe = {"window": 130, "signals": [{"kind": kind, "rates": [fs], "sets": {name: {}}}]}
    (tmp_path / "recipe.json").write_text(json.dumps(recipe))
    found = rows_of(features, tmp_path / "recipe.json", {"": x}, {"": fs})
    stream = pf.Stream(fs=fs, window=130, features=name, quality=True, kind=kind)
    parts = [stream.push(x), stream.flush()]
    assert list(found) == [*KEYS, *stream.feature_names]
    assert found["quality"].tolist() == [word for part in parts for word in part.quality]
    assert found["quality"][0] == "ok"
    assert_same_values(found.drop(columns=KEYS), np.concatenate([part.X for part in parts]))


@pytest.mark.parametrize("flagging", ["blank", "keep"])
def test_several_signals_from_json_have_the_rows_of_a_table(features, tmp_path, flagging):
    sets = {"EDA": {"hcf": {}, "scr": {}}, "BVP": {"ppg": {}}}
    of_signals = [{"name": name, "rates": [RATES[name]], "sets": sets[name]} for name in sets]
    recipe = {"window": 10, "flagging": flagging, "signals": of_signals}
    (tmp_path / "recipe.json").write_text(json.dumps(recipe))
    samples = {name: recording(0)[name] for name in sets}
    samples["BVP"][9600:10_240], samples["EDA"][420] = 0, 12
    found = rows_of(features, tmp_path / "recipe.json", samples, RATES)
    chosen = ["EDA:hcf", "EDA:scr", "BVP:ppg"]
    path = save(tmp_path / "S0.npz", samples)
    table = pf.io.extract(path, features=chosen, window=10, keep_flagged=flagging == "keep")
    assert table["quality"].nunique() > 2
    expected = table.drop(columns=["source", "subject"])
    pd.testing.assert_frame_equal(found, expected, check_dtype=False, rtol=1e-9, atol=1e-9)
