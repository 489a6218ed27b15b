"""A row at an event has its trial's number and its onset, which are never features."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import painfeat as pf
from painfeat._cli import main
from painfeat._pipeline.table_sets import TableSets
from support import signals

EVENTS = {0.5: "heat", 10: "rate", 20.25: "heat", 40: "warm", 60: "heat", 80: "warm", 118: "heat"}
USUAL = "--signal EDA --fs 4 --window 5 --events heat,warm --jobs 1"
TRIAL = ["trial", "onset_s"]


@pytest.fixture(autouse=True)
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("study").mkdir()
    marks = [EVENTS.get(sample / 4, "") for sample in range(480)]
    for seed in range(3):
        columns = {"EDA": signals.eda(480, 4, seed), "TEMP": signals.temp(480, 4), "event": marks}
        pd.DataFrame(columns).to_csv(f"study/S{seed}.csv", index=False)


def extracted(words, output="t.csv"):
    assert main(["extract", *words.split(), "-o", output]) == 0
    return pf.io.read_features(output)


def trials_of(table):
    return list(table[TRIAL].itertuples(index=False, name=None))


@pytest.mark.filterwarnings("ignore:.*left out")
def test_an_empty_events_from_means_the_same_in_the_command_and_in_python():
    table = extracted("study/S0.csv --fs 4 --signal EDA --window 5 --features scr --events-from=")
    settings = {"fs": 4, "signal": "EDA", "window": 5, "features": "scr", "events_from": ""}
    assert_frame_equal(table, pf.io.extract("study/S0.csv", **settings), check_exact=True)
    assert "latency" in table


@pytest.mark.parametrize("output", ["t.csv", "t.parquet"])
def test_the_chosen_events_count_even_without_a_row(output):
    words = "study/S0.csv --fs 4 --window 5 --events heat --offset -1"
    table = extracted(f"{words} --features EDA:scr,TEMP:temperature", output)
    assert table.columns[5:9].tolist() == ["event", *TRIAL, "EDA__amplitude"]
    assert trials_of(table) == [(2, 20.25), (3, 60)]
    assert table[TRIAL].dtypes.tolist() == [np.int64, np.float64]
    settings = {"window": 5, "events": "heat", "offset": -1, "fs": 4}
    with pytest.warns(UserWarning, match="2 event"):
        direct = pf.io.extract("study/S0.csv", features=["EDA:scr", "TEMP:temperature"], **settings)
    assert_frame_equal(table, direct, check_exact=True)


def test_events_outside_the_spans_count_too():
    Path("l.csv").write_text("subject,start_s,end_s,pain\nS0,55,90,1\nS0,15,30,0\n")
    assert trials_of(extracted(f"study/S0.csv {USUAL} --labels l.csv")) == [
        (4, 60),
        (5, 80),
        (2, 20.25),
    ]


def test_each_of_a_subjects_files_starts_at_one():
    table = extracted(f"study {USUAL} --subject-from parent")
    assert (table["subject"].nunique(), table["trial"].tolist()) == (1, [1, 2, 3, 4, 5] * 3)


def test_a_trigger_channel():
    light = np.isin(np.arange(480) // 4, [7, 29]) * 5.0
    np.savez("x.npz", EDA=signals.eda(480, 4), Light=light, fs=4)
    table = extracted("x.npz --signal EDA --features scr --events-from Light")
    assert trials_of(table) == [(1, 7), (2, 29)]


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ("onset,duration,pain\n30.1,5,1\n10,5,0\n10,5,2\n", [(2, 30.1), (1, 10), (1, 10)]),
        ("start_event,duration,pain\nwarm,5,1\nrate,5,0\n", [(2, 40), (3, 80), (1, 10)]),
    ],
)
def test_labels_that_act_as_events(labels, expected):
    Path("l.csv").write_text(labels)
    assert trials_of(extracted("study/S0.csv --signal EDA --fs 4 --labels l.csv")) == expected


@pytest.mark.parametrize("cutting", ["", "--window 5"])
def test_other_rows_have_neither(cutting):
    Path("l.csv").write_text("subject,start_s,end_s,pain\nS0,10,20,1\n")
    table = extracted(f"study/S0.csv --signal EDA --fs 4 --labels l.csv {cutting}")
    assert table.columns[5:7].tolist() == ["pain", "max"]


@pytest.mark.parametrize("output", ["t.csv", "t.parquet"])
@pytest.mark.parametrize(
    ("titles", "added"),
    [
        (["trial", "pain"], ["event__trial", "onset_s"]),
        (["Trial", "onset_s"], ["event__trial", "event__onset_s"]),
        (["trial", "event__trial"], ["event__event__trial", "onset_s"]),
    ],
)
def test_a_users_label_keeps_its_name(titles, added, output):
    Path("l.csv").write_text(f"subject,start_s,end_s,{','.join(titles)}\nS0,35,50,practice,7\n")
    table = extracted(f"study/S0.csv {USUAL} --labels l.csv", output)
    assert table.columns[5:10].tolist() == [*titles, "event", *added]
    assert table.iloc[:, 5:10].to_numpy().tolist() == [["practice", 7, "warm", 3, 40]]
    assert TableSets(table.columns, None).all_columns() == table.columns[10:].tolist()


@pytest.mark.parametrize("features", ["scr", "EDA:hcf,TEMP:temperature"])
@pytest.mark.parametrize("has_record", [True, False])
def test_they_are_neither_features_nor_the_target(features, has_record, capsys):
    table = extracted(f"study {USUAL} --features {features}")
    if not has_record:
        Path("t.csv.json").unlink()
    words = "evaluate t.csv --model logistic --repeats 1 --jobs 1"
    assert main([*words.split(), "--predictions", "p.csv"]) == 0
    assert f"all: {table.shape[1] - 8} column(s)" in capsys.readouterr().out
    assert trials_of(pd.read_csv("p.csv")) == trials_of(table)
    assert main([*words.split(), "--features", "trial"]) == 1
    assert "is no feature" in capsys.readouterr().err
    assert trials_of(pf.evaluate.calibrate(pf.io.read_features("t.csv"), 5)) == trials_of(table)


def test_compare_writes_them():
    words = f"compare study {USUAL} --features hcf --model logistic --repeats 1 --predictions p.csv"
    assert main(words.split()) == 0
    assert trials_of(pd.read_csv("p.csv")) == trials_of(extracted(f"study {USUAL}"))


@pytest.mark.filterwarnings("ignore:.*event.s. are left out")
def test_a_model_does_not_learn_them_and_predict_writes_them():
    table = extracted(f"study {USUAL}")
    assert main(["train", "t.csv", "--model", "logistic", "--jobs", "1", "-o", "m.onnx"]) == 0
    model = pf.Model.load("m.onnx")
    assert (model.recipe["target"], model.recipe["columns"]) == ("event", list(table.columns[8:]))
    with pytest.raises(ValueError, match=r"'onset_s' .* is no feature"):
        pf.evaluate.train(table, "event", features=["hcf", "onset_s"])
    assert main(["predict", "m.onnx", "study", "--fs", "4", "-o", "p.csv"]) == 0
    assert trials_of(pd.read_csv("p.csv")) == trials_of(table)
    recording = pf.io.read("study/S0.csv", fs=4)
    assert trials_of(model.predict(recording)) == trials_of(table[:5])
    assert "trial" not in model.predict(recording, hop=20)
