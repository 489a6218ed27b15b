"""A model that learned a column's earlier values says so once, and no other model does."""

import io
import warnings
from pathlib import Path

import numpy as np
import pytest

import painfeat as pf
from painfeat._cli import main
from support import signals
from support.layouts import write_wristband

# 0.2.0 wrote both, from synthetic EDA at 4 Hz: `scr`, and `hcf` with the slope detector.
MODEL = Path(__file__).parents[1] / "stored" / "responses-1.onnx"
TABLE = MODEL.with_name("responses-2.csv")
NOTE = (
    "this model should be trained again, on a table that is extracted anew: painfeat 0.3.0 changed "
    "the values of scr_count, scr_amplitude_max, hcf__scr_count"
)
EDA = signals.eda(480, 4)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def trained(table, **settings):
    table["y"] = np.arange(len(table)) % 2
    return pf.evaluate.train(table, "y", model="1nn", n_jobs=1, **settings)


def extracted(features, **settings):
    for seed in range(2):
        write_wristband(Path(f"bands/S{seed}"), seed)
    return pf.io.extract("bands", features=features, window=10, n_jobs=1, **settings)


def test_a_model_of_0_2_0_predicts_with_one_note():
    with pytest.warns(UserWarning, match="trained again") as caught:
        model = pf.Model.load(MODEL)
    assert [(str(note.message), note.filename) for note in caught] == [(NOTE, __file__)]
    assert model.predict(pf.io.Signal(EDA, fs=4, name="EDA"))["prediction"].count() == 6
    stream = model.stream(4)
    assert len(stream.push(EDA)) + len(stream.flush()) == 6


@pytest.mark.filterwarnings("always:this model")
@pytest.mark.parametrize("words", ["S0.npz -o p.csv", "- --fs 4"])
def test_the_command_gives_it_once(words, monkeypatch, capsys):
    np.savez("S0.npz", EDA=EDA, EDA_fs=4)
    lines = io.BytesIO("\n".join(map(str, EDA)).encode())
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(lines))
    assert main(["predict", str(MODEL), *words.split()]) == 0
    said = capsys.readouterr()
    assert (said.err.count(NOTE), NOTE in said.out) == (1, False)


def test_a_model_trained_now_on_a_table_of_0_2_0():
    table = pf.io.read_features(TABLE)
    with pytest.warns(UserWarning, match=NOTE):
        trained(table).save("m.onnx")
    with pytest.warns(UserWarning, match=NOTE):
        pf.Model.load("m.onnx")
    assert "revision" not in trained(table, features=["scl", "mean"]).recipe


@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_a_model_of_todays_values_has_none(ending):
    extracted("EDA:scr")
    assert main(f"extract bands --window 10 --features EDA:scr -o t.{ending}".split()) == 0
    trained(pf.io.read_features(f"t.{ending}")).save("m.onnx")
    assert pf.Model.load("m.onnx").recipe["revision"] >= 1


@pytest.mark.parametrize(
    ("features", "settings", "changed"),
    [
        ({"EDA:hcf": {}}, {}, None),
        ({"EDA:combined": {}}, {}, None),
        ({"EDA:hcf": {"features": ["mean"]}}, {"scr_method": "slope"}, None),
        (
            {"EDA:combined": {"features": ["max", "scr_count"]}},
            {"scr_method": "slope"},
            "scr_count",
        ),
        ({"EDA:scr": {"features": ["scl", "driver_max"]}}, {}, "driver_max"),
        ({"EDA:scr": {"features": ["scl", "driver_max"]}}, {"events": True}, None),
        ({"EDA:scr": {"features": ["amplitude", "scl"]}}, {"events": True}, "amplitude"),
        ({"TEMP:temperature": {}, "EDA:scr": {"features": ["scr_rate"]}}, {}, "EDA__scr_rate"),
    ],
)
def test_only_the_changed_columns_are_named(features, settings, changed):
    table = extracted(features, **settings)
    del table.attrs["painfeat"]["revision"]
    with warnings.catch_warnings(record=True, action="always") as caught:
        trained(table)
    named = [str(note.message).partition("the values of ")[2] for note in caught]
    assert named == ([changed] if changed else [])
