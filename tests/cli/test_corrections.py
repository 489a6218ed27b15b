"""How a table of corrections is read, finds its recordings, and is accounted for."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import painfeat as pf
from painfeat._cli import main
from support import models, signals
from support.body import BEATS

HEADER = "file,signal,start_s,end_s,action\n"


@pytest.fixture(autouse=True)
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    models.write_study(tmp_path)


def run(line):
    return main(line.split())


def write(text, path="c.csv"):
    Path(path).write_text(text, "utf-8")
    return path


def extract(corrections, inputs="study", **settings):
    settings = {"signal": "EDA", "window": 30, "n_jobs": 1} | settings
    return pf.io.extract(inputs, corrections=corrections, **settings)


def rejected(table):
    rows = table[table["quality"] == "rejected"]
    return list(zip(rows["subject"], rows["start_s"], strict=True))


@pytest.mark.parametrize(
    "text",
    [
        HEADER + "study/S1.npz,EDA,61.5,62,reject",
        HEADER + "s1,gsr,61.5,62,reject",
        HEADER + "study\\S1.npz,,01:01.5,01:02.0, Reject \n\n",
        "\ufeffFile;Signal;Start (s);End (s);Action;Why\r\nS1.npz;EDA;61,5;62;reject;hustet\r\n",
        "subject,start_s,end_s,action\n1,61.5,62,reject",
        "subject\tstart_s\tduration_s\taction\nS1\t61.5\t0.5\treject\n",
    ],
)
def test_as_people_write_it(text):
    assert rejected(extract(write(text))) == [("S1", 60)]


def test_without_rows_and_among_the_recordings():
    table = extract(write("file,signal,start_s,action\n", "study/c.csv"))
    assert_frame_equal(table, extract(None))
    assert table.attrs["painfeat"]["corrections"]["count"] == 0


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("S1,EDA,1,2,delete", "line 2 has the action 'delete': use one of reject"),
        ("S1,EDA,1,,reject", "line 2 needs an end after its start"),
        ("S1,EDA,2,1,remove_response", "line 2 ends before it starts"),
        ("S1,EDA,,2,reject", "line 2, column 'start_s'"),
        ("S1,EDA,soon,2,reject", "line 2, column 'start_s': 'soon'"),
        (",EDA,1,2,reject", "line 2 of the corrections could be for .*S0.npz or .*S1.npz"),
        ("study,EDA,1,2,reject", "the corrections' file 'study' could be"),
        ("S1,EDA,1,inf,reject", "line 2 has a time that lies in no recording"),
        ("S1,BVP,1,9,add_beat", "line 2 adds a beat, so give the time of its peak"),
    ],
)
def test_a_row_that_is_unclear_is_refused(row, message):
    with pytest.raises(ValueError, match=message):
        extract(write(HEADER + row))


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("S9.npz,EDA,1,2,reject", "their recording was not given, or failed: 'S9.npz'"),
        ("S1,EAD,1,2,reject", "no signal 'EAD' of that file was measured: line 3"),
        ("S1,BVP,1,2,reject", "no signal 'BVP' of that file was measured: line 3"),
        ("S1,EDA,900,901,accept", "the stretch lies outside the signal: line 3"),
        ("S1,EDA,900,,remove_response", "no response was found at that time: line 3"),
        ("S1,EDA,9,,remove_beat", "no beat was found at that time: line 3"),
        ("S1,EDA,9,,add_beat", "no ECG, PPG or beat interval lies at that time.*: line 3"),
        ("S2.npz,eda,0,1,reject", "they repeat an earlier row: line 3"),
    ],
)
def test_a_row_that_matches_nothing_is_named(row, message):
    with pytest.warns(UserWarning, match=f"c.csv: 1 correction.* not applied, as {message}"):
        table = extract(write(f"{HEADER}S2,EDA,0,1,reject\n{row}"))
    assert rejected(table) == [("S2", 0)]
    counts = {"count": 1, "actions": {"reject": 1}, "unmatched": 1}
    assert table.attrs["painfeat"]["corrections"] == {"table": "c.csv"} | counts


def test_a_name_is_not_taken_for_the_kind_of_another_signal():
    values = signals.eda(480, 8)
    np.savez("two.npz", EDA=values, GSR=values, EDA_fs=8, GSR_fs=8)
    write(HEADER + "two,EDA,1,2,reject")
    with pytest.warns(UserWarning, match="no signal 'EDA' of that file was measured"):
        assert rejected(extract("c.csv", "two.npz", signal="GSR")) == []
    assert rejected(extract("c.csv", "two.npz", signal="EDA")) == [("two", 0)]


def test_a_beat_must_be_one_signal_s():
    values = signals.ecg(7500, 250)
    np.savez("two.npz", ECG1=values, ECG2=values, ECG1_fs=250, ECG2_fs=250)
    both = {"inputs": "two.npz", "signal": "ECG1,ECG2", "features": "hrv"}
    table = extract(write(HEADER + "two,ECG,1,2,reject"), **both)
    assert table["quality"].tolist() == ["ECG1_rejected+ECG2_rejected"]
    message = "line 2 must name its signal, of .*ECG1.*ECG2"
    with pytest.raises(ValueError, match=message):
        extract(write(HEADER + "two,ECG,1,,add_beat"), **both)
    with pytest.raises(ValueError, match=message):
        extract(write(HEADER + "two,,1,,add_beat"), **both | {"signal": "ECG1"})


def test_a_mistitled_column_does_not_widen_a_row():
    with pytest.raises(ValueError, match=r"no column signal: if one of .*channel.* is that"):
        extract(write("file,channel,start_s,end_s,action\nS1,BVP,1,2,reject"))
    rows = pd.read_csv(write(HEADER + "S1,EDA,1,2,reject")).set_index("file")
    assert rejected(extract(rows)) == [("S1", 0)]


def test_a_signal_without_a_name_goes_by_the_kind_of_its_sets():
    np.save("bare.npy", signals.eda(480, 8))
    table = extract(write(HEADER + "bare,EDA,1,2,reject"), "bare.npy", signal=None, fs=8)
    assert rejected(table) == [("bare", 0)]


def test_a_file_of_several_subjects():
    frame = pd.DataFrame({"subject": np.repeat(["A", "B"], 480), "EDA": signals.eda(960, 8)})
    frame.to_csv("all.csv", index=False)
    write("file,subject,start_s,end_s,action\nall.csv,B,40,41,reject")
    assert rejected(extract("c.csv", "all.csv", fs=8)) == [("B", 30)]
    with pytest.raises(ValueError, match="line 2 of the corrections must say in a column subject"):
        extract(write(HEADER + "all.csv,EDA,40,41,reject"), "all.csv", fs=8)


def test_in_memory_the_file_is_the_key():
    signal = pf.io.Signal(signals.eda(480, 8), fs=8, name="EDA")
    rows = {"file": ["B"], "signal": "EDA", "start_s": 40, "end_s": 41, "action": "reject"}
    assert rejected(extract(pd.DataFrame(rows), {"A": signal, "B": signal})) == [("B", 30)]


def test_one_among_many_like_tables():
    Path("many").mkdir()
    text = "EDA\n" + "\n".join(f"{value:.4f}" for value in signals.eda(240, 8))
    for number in range(200):
        write(text, f"many/P{number}.csv")
    table = extract(write(HEADER + "P150,EDA,1,2,reject"), "many", fs=8)
    assert rejected(table) == [("P150", 0)]


def test_from_extract_to_the_report_and_predictions(capsys):
    write(HEADER + "S1,EDA,61,62,reject\nS2,EDA,0,5,accept\nS7,EDA,0,5,reject")
    before = Path("study/S1.npz").read_bytes()
    common = "study --signal EDA --labels spans.csv --corrections c.csv"
    assert run(f"extract {common} --window 10 -o f.csv") == 0
    said = capsys.readouterr().err
    assert "1 rejected" in said
    assert "2 correction(s) applied" in said
    assert "their recording was not given, or failed: 'S7'" in said
    assert Path("study/S1.npz").read_bytes() == before

    fitting = "--target hurt --model lda --jobs 1"
    assert run(f"evaluate f.csv {fitting} --repeats 1 --features mean --report r.html") == 0
    sentence = "2 correction(s) were applied: 1 to reject a stretch, 1 to accept a stretch."
    assert sentence in Path("r.html").read_text("utf-8")

    assert run(f"compare {common} --window 10 --features hcf {fitting} --repeats 1") == 0
    assert "1 rejected" in capsys.readouterr().err

    assert run(f"train f.csv {fitting} -o m.onnx") == 0
    assert run(f"predict m.onnx {common} -o p.csv") == 0
    predicted = pd.read_csv("p.csv")
    assert (
        rejected(predicted) == rejected(predicted[predicted["prediction"].isna()]) == [("S1", 60)]
    )
    with pytest.warns(UserWarning, match="S7"):
        assert rejected(pf.Model.load("m.onnx").predict("study", corrections="c.csv")) == [
            ("S1", 60)
        ]
    assert run("predict m.onnx study/S1.npz --replay --corrections c.csv") != 0
    assert "not with a live signal" in capsys.readouterr().err


def test_the_table_is_not_overwritten():
    write(text := HEADER + "S1,EDA,61,62,reject")
    assert run("extract study --signal EDA --window 10 --corrections c.csv -o c.csv") != 0
    assert Path("c.csv").read_text() == text


def test_beats(capsys):
    false = BEATS[20] + 0.5
    spoilt = np.sort(np.r_[np.delete(BEATS, 30), false])
    np.savez("heart.npz", ECG=signals.ecg(30_000, 250, beats=spoilt), ECG_fs=250)
    rows = [f"{false},,remove_beat", f"{BEATS[30]},,add_beat", "40,45,reject", "10,,remove_beat"]
    write(HEADER + "".join(f"heart.npz,ECG,{row}\n" for row in rows))
    assert run("beats heart.npz --corrections c.csv -o b.csv") == 0
    assert "no beat was found at that time: line 5" in capsys.readouterr().err
    table = pd.read_csv("b.csv").query("time_s < 50")
    expected = BEATS[(BEATS < 40) | ((BEATS > 45) & (BEATS < 50))]
    np.testing.assert_allclose(table["time_s"], expected, atol=0.005)
    assert table["interval_ms"].isna().tolist() == np.isin(expected, [0.5, 45.5]).tolist()
    np.testing.assert_allclose(table["interval_ms"].dropna(), 1000, atol=4)
    assert not table["ectopic"].any()
