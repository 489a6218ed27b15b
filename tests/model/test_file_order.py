"""Calibration starts in a subject's earliest file."""

from pathlib import Path

import pandas as pd
import pytest

import painfeat as pf
from painfeat._cli import main
from support.layouts import write_wristband


def calibrating(table):
    return {Path(source).name for source in table["source"][table["quality"] == "calibrating"]}


@pytest.mark.parametrize(
    ("sources", "first"),
    [
        (["run10", "run2"], "run2"),
        (["run10_heat", "run11_cold", "run9_rest"], "run9_rest"),
        (["day10/a", "day2/b"], "b"),
        (["pre", "post"], "pre"),
        (["pre", "run2", "run10", "after"], "pre"),
        (["31-01", "01-02"], "31-01"),
    ],
)
def test_numbers_count_by_their_value_and_a_chosen_order_stays(sources, first):
    rows = [(source, "a", t, t + 10, "ok", t) for source in sources for t in (0, 10, 20, 30)]
    table = pd.DataFrame(rows, columns=["source", "subject", "start_s", "end_s", "quality", "x"])
    assert calibrating(pf.evaluate.calibrate(table, 30, "x")) == {first}


@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_start_times_beat_names(tmp_path, monkeypatch, ending):
    monkeypatch.chdir(tmp_path)
    spans = ["subject,start_s,end_s,pain"]
    for seed, name in enumerate(["P1", "P2"]):
        write_wristband(Path(f"study/{name}/evening"), seed, start=1.6e9 + 36000)
        write_wristband(Path(f"study/{name}/morning"), seed + 2, start=1.6e9)
        for day in (1.6e9, 1.6e9 + 36000):
            spans += [f"{name},{day + 10 * i},{day + 10 * i + 10},{i % 2}" for i in range(12)]
    Path("s.csv").write_text("\n".join(spans).replace("_s", "_clock"))
    for words in (
        f"extract study --subject-from parent --signal EDA --labels s.csv -o t.{ending}",
        f"evaluate t.{ending} --calibrate 30 --model lda --predictions held.csv",
        f"train t.{ending} --calibrate 30 --model logistic --features mean -o m.onnx",
        "predict m.onnx study --subject-from parent -o p.csv",
    ):
        assert main([*words.split(), "--jobs", "1"]) == 0
    table = pf.io.read_features(f"t.{ending}")
    assert calibrating(pf.evaluate.calibrate(table, 30)) == {"morning"}
    assert pd.read_csv("held.csv").query("start_s == 0")["source"].str.endswith("evening").all()
    assert calibrating(pd.read_csv("p.csv")) == {"morning"}
    predicted = pf.Model.load("m.onnx").predict("study", subject_from="parent")
    assert calibrating(predicted) == {"morning"}
