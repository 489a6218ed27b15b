"""Subjects with several files, files with several subjects, and files that do not go together."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import painfeat as pf
from painfeat._cli import main
from painfeat._pipeline.table_sets import TableSets
from support import signals
from support.layouts import write_wristband
from support.shell import shell_words


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(*names, fs=4, seconds=40):
    for seed, name in enumerate(names):
        Path("study", name).parent.mkdir(parents=True, exist_ok=True)
        np.savez(f"study/{name}.npz", eda=signals.eda(fs * seconds, fs, seed), fs=fs)


def subjects(**options):
    return pf.io.extract("study", window=40, **options)["subject"].tolist()


def labelled(text, **options):
    Path("labels.csv").write_text(text)
    table = pf.io.extract("study", signal="EDA", labels="labels.csv", **options)
    return table[["subject", "start_s", "pain"]].to_numpy().tolist()


class TestLabelsOfFiles:
    def test_with_the_subjects_in_folders(self):
        write("S1/heat", "S1/rest", "S2/heat", "S2/rest")
        rows = "subject,file,start_s,end_s,pain\nS1,rest,0,9,0\n"
        rows += "s1,heat.npz,5,15,1\nS2,S2/heat,20,30,2\n"
        with pytest.warns(UserWarning, match="rest.npz: left out"):
            found = labelled(rows, subject_from="parent")
        assert found == [["S1", 5, 1], ["S1", 0, 0], ["S2", 20, 2]]
        with pytest.raises(ValueError, match="name each row's recording in a column file"):
            labelled("subject,start_s,end_s,pain\nS1,0,10,0\n", subject_from="parent")
        with pytest.raises(ValueError, match="write it with its folder"):
            labelled("file,start_s,end_s,pain\nrest,0,10,0\n", subject_from="parent")

    @pytest.mark.parametrize(
        ("rows", "options"),
        [
            ("subject,file,start_s,end_s,pain\nf14,f14_a,0,10,0\nf14,f14_b,5,15,1\n", {}),
            ("file,start_s,end_s,pain\nf14_a,0,10,0\nf14_b,5,15,1\n", {"subject_from": "code"}),
            ("subject,start_s,end_s,pain\nf14_a,0,10,0\nf14_b,5,15,1\n", {"subject_from": "code"}),
        ],
    )
    def test_two_files_become_one_subject(self, rows, options):
        write("f14_a", "f14_b")
        assert labelled(rows, **options) == [["f14", 0, 0], ["f14", 5, 1]]

    def test_one_person_in_two_spellings_is_refused(self):
        write("heat", "rest")
        with pytest.raises(ValueError, match="make 'P01' and 'p1' two subjects"):
            labelled("subject,file,start_s,end_s,pain\nP01,heat,0,10,1\np1,rest,0,10,0\n")

    def test_days_are_told_by_their_folder_or_by_dates(self):
        for day in (0, 1):
            write_wristband(Path(f"study/S1/day{day}"), day, 1.6e9 + 86400 * day)
        expected, options = [["S1", 20, 0], ["S1", 30, 1]], {"subject_from": "parent"}
        rows = "subject,file,start_s,end_s,pain\nS1,day0,20,30,0\nS1,day1,30,40,1\n"
        assert labelled(rows, **options) == expected
        rows = "subject,start,duration,pain\nS1,2020-09-13 14:27:00,10,0\n"
        rows += "S1,2020-09-14 14:27:10,10,1\n"
        assert labelled(rows, timezone="Europe/Berlin", **options) == expected
        with pytest.warns(UserWarning, match=r"1 label.s. lie in none of .* files.*lines.*4"):
            found = labelled(f"{rows}S1,2020-09-15 14:27:10,10,2\n", timezone="+02:00", **options)
        assert found == expected
        with pytest.raises(ValueError, match="give timezone"):
            labelled(rows, **options)
        assert len(labelled("subject,start_event,duration,pain\nS1,tag,10,1\n", **options)) == 4


class TestLongTables:
    def write(self, name, people, start=0):
        x, time = signals.eda(160, 4), start + np.arange(160) / 4
        parts = [
            pd.DataFrame({"subject": person, "time": time, "EDA": x + k, "TEMP": 30 + k})
            for k, person in enumerate(people)
        ]
        Path("study").mkdir(exist_ok=True)
        pd.concat(parts).to_csv(f"study/{name}.csv", index=False)

    def test_with_labels_and_several_signals(self):
        self.write("all", ["007", "b"])
        spans = pd.DataFrame(
            {"subject": ["b", "7"], "start_s": [10, 0], "end_s": 20, "pain": [1, 0]}
        )
        for features in (["EDA:hcf", "TEMP:temperature"], "auto"):
            table = pf.io.extract("study", window=10, labels=spans, features=features)
            found = table[["subject", "start_s", "pain", "TEMP__temp_mean"]].to_numpy().tolist()
            assert found == [["007", 0, 0, 30], ["007", 10, 0, 30], ["b", 10, 1, 31]]
            assert table["EDA__mean"][2] - table["EDA__mean"][1] == pytest.approx(1)

    def test_a_table_for_each_session(self):
        self.write("lab1_a", ["x", "y"])
        self.write("lab1_b", ["x", "y"])
        assert subjects(signal="EDA") == ["x", "y", "x", "y"]
        rows = (
            "subject,file,start_s,end_s,pain\nx,lab1_a,0,10,0\ny,lab1_a,5,15,1\ny,lab1_b,9,19,2\n"
        )
        with pytest.warns(
            UserWarning, match="lab1_b.csv: left out: the labels have no subject 'x'"
        ):
            assert labelled(rows) == [["x", 0, 0], ["y", 5, 1], ["y", 9, 2]]

    def test_seconds_are_not_given_to_two_sessions(self):
        self.write("lab1_a", ["x", "y"])
        self.write("lab1_b", ["x", "y"])
        with pytest.raises(ValueError, match="are both subject 'x'"):
            labelled("subject,start_s,end_s,pain\nx,0,10,0\ny,5,15,1\n")

    def test_dates_tell_the_session(self):
        self.write("lab1_a", ["x", "y"], 1.6e9)
        self.write("lab1_b", ["x", "y"], 1.7e9)
        rows = "subject,start,duration,pain\nx,1600000005,10,0\nx,1700000007,10,1\n"
        with pytest.warns(UserWarning, match="lab1_b.csv: left out: no label of subject 'y'"):
            assert labelled(f"{rows}y,1600000009,10,2\n") == [["x", 5, 0], ["y", 9, 2], ["x", 7, 1]]

    def test_labels_of_an_absent_subject_are_named(self):
        self.write("all", ["x", "y"])
        with pytest.warns(UserWarning, match="no recording was given for the labels of z$"):
            labelled("subject,start_s,end_s,pain\nx,0,10,0\ny,5,15,1\nz,0,10,0\n")

    @pytest.mark.parametrize("short", "xy")
    def test_a_subject_without_a_window_is_named_and_the_others_stay(self, short):
        self.write("all", "xyz")
        table = pd.read_csv("study/all.csv").query(f"subject != '{short}' or time < 8")
        table.to_csv("study/all.csv", index=False)
        with pytest.warns(UserWarning, match=f"left out: subject '{short}': it lasts 8 s"):
            assert subjects(signal="EDA") == [person for person in "xyz" if person != short]

    def test_a_fault_names_its_subject(self):
        self.write("all", "xy")
        spans = pd.DataFrame({"subject": ["x", "y"], "start_s": 0, "end_s": 30, "pain": [0, 1]})
        with pytest.raises(ValueError, match="subject 'y': it has no span whose pain is 0"):
            pf.io.extract("study", labels=spans, features="autonomic", baseline=("pain", "0"))
        with pytest.raises(ValueError, match="subject 'y': the label that starts at 20 s"):
            labelled("subject,start,end,pain\nx,0:00,0:10,0\ny,0:20,0:10,1\n")

    def test_a_session_of_one_subject_makes_no_second_person(self):
        self.write("monday", "xy")
        self.write("friday", "x")
        with pytest.raises(ValueError, match="holds only subject 'x'"):
            subjects(signal="EDA")
        Path("study/friday.csv").rename("study/x.csv")
        assert subjects(signal="EDA") == ["x", "y", "x"]

    def test_a_column_of_one_subject_settles_nothing(self):
        self.write("P01_run1", ["1"])
        self.write("P01_run2", ["1"])
        with pytest.raises(ValueError, match="one person could pass for two"):
            subjects(signal="EDA")


@pytest.mark.parametrize("features", ["catch22", "hcf"])
def test_a_set_that_depends_on_the_rate_needs_one_rate(features, capsys):
    write("a", fs=100)
    write("b", fs=4)
    assert main(f"extract study --window 10 --features {features} -o t.csv".split()) == 1
    assert f"{features} depend on the rate: give --resample 4" in capsys.readouterr().err
    assert not Path("t.csv").exists()
    assert subjects(features=features, resample=4) == subjects(features="scr") == ["a", "b"]


def test_the_advice_to_resample_can_be_pasted(capsys):
    for name, fs in [("a", 8), ("b", 4)]:
        np.savez(name, **{"EDA left": signals.eda(40 * fs, fs)}, temp=np.full(40 * fs, 33), fs=fs)
    words = "extract a.npz b.npz --window 10 --features EDA:hcf,temp:temperature,auto -o t.csv"
    assert main([word.replace("EDA", "EDA left") for word in words.split()]) == 1
    advice = capsys.readouterr().err.strip().split("give ")[1]
    assert shell_words(advice) == ["--resample", "EDA left=4"]


def test_a_rate_for_another_signal_lists_each_one_once():
    with pytest.raises(ValueError, match=r"named are \['EDA', 'ACC'\]"):
        pf.io.extract("a", window=10, features=["EDA:hcf", "ACC:motion"], resample={"BVP": 4})


def test_only_the_signal_whose_rate_differs_needs_resampling():
    for name, fs in [("a", 8), ("b", 4)]:
        np.savez(
            name, eda=signals.eda(40 * fs, fs), eda_fs=fs, bvp=signals.ppg(2560, 64), bvp_fs=64
        )
    options = {"window": 10, "signal": "eda,bvp", "features": "catch22"}
    with pytest.raises(ValueError, match=r"give resample=\{'eda': 4\}"):
        pf.io.extract(["a.npz", "b.npz"], **options)
    assert len(pf.io.extract(["a.npz", "b.npz"], resample={"eda": 4}, **options)) == 8


@pytest.mark.parametrize(("choice", "levels"), [(None, [30, 30, 32, 32]), ("first", [30] * 4)])
def test_each_stimulus_has_the_rest_before_it(choice, levels):
    np.savez("a", temp=np.repeat([30.0, 31, 32, 35], 120), fs=4)
    starts = np.arange(4) * 30 + 0.1
    spans = {"subject": "a", "start_s": starts, "end_s": starts + 20, "stage": ["rest", "heat"] * 2}
    pd.DataFrame(spans).to_csv("s.csv", index=False)
    words = "extract a.npz --labels s.csv --features autonomic --baseline stage=rest -o t.csv"
    option = ["--baseline-from", choice] if choice else []
    assert main(words.split() + option) == 0
    table = pf.io.read_features("t.csv")
    assert_array_equal(table["b_skt"], levels)
    assert table.attrs["painfeat"]["parameters"]["baseline_from"] == (choice or "previous")


@pytest.mark.parametrize("options", ["--window 10 --signal ECG", "--window 1000"])
def test_one_wrong_option_is_said_once(options, capsys):
    for number in range(35):
        write(f"S{number}", seconds=40 + number)
    assert main(f"extract study {options} -o t.csv".split()) == 1
    _, last = capsys.readouterr().err.splitlines()
    assert "every file failed" in last


def test_files_that_fail_alike_are_all_named(capsys):
    write("a")
    write("b", "c", "d", seconds=5)
    assert main(["extract", "study", "--window", "10", "-o", "t.csv"]) == 3
    first, others, _ = capsys.readouterr().err.replace(f"study{os.sep}", "").splitlines()
    assert first.startswith("painfeat: b.npz: it lasts 5 s")
    assert others.startswith("painfeat: c.npz, d.npz: it lasts 5 s")
    with pytest.warns(UserWarning, match="b.npz, .*d.npz: it lasts 5 s") as caught:
        pf.io.extract("study", window=10, errors="warn")
    assert len(caught) == 1


@pytest.mark.parametrize("place", [0, 22])
@pytest.mark.parametrize("label", ["mean", "std"])
def test_a_label_beside_catch22_is_no_feature_without_a_record(label, place):
    names = pf.feature_names("catch22")
    sets = TableSets(["subject", *names[:place], label, *names[place:]], None)
    assert (sets.features, sets.all_columns(), sets.unused()) == (names, names, [label])
