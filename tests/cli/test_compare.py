"""``painfeat compare``."""

import os
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal

import painfeat as pf
from painfeat._cli import main
from support import signals
from support.comparing import contenders
from support.layouts import write_biovid, write_wristband


def test_the_command_scores_as_extract_and_evaluate_do(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_biovid(tmp_path / "PartA", n_trials=2)
    cutting, scoring = ["PartA", "--signal", "gsr", "--resample", "64"], ["--repeats", "1"]
    common = ["--features", "hcf", "--jobs", "1"]
    assert main(["compare", *cutting, *scoring, *common, "-o", "a.csv"]) == 0
    _, scores, tests, _ = capsys.readouterr().out.split("\n\n")
    header, row = scores.splitlines()
    assert tests.startswith("Against chance")
    assert main(["extract", *cutting, *common, "-o", "f.csv"]) == 0
    assert main(["evaluate", "f.csv", *scoring, *common, "-o", "b.csv"]) == 0
    expected = pd.read_csv("b.csv")
    assert_frame_equal(pd.read_csv("a.csv")[expected.columns], expected)
    assert header.split()[-2:] == ["fit_s", "extract_us"]
    means = expected.groupby("level")["accuracy"].mean()
    assert row.split()[:5] == ["hcf", *map("{:.3f}".format, means)]


def test_the_command_refuses_unlike_windows(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name, fs in [("a", 12), ("b", 24)]:
        np.savez(name, eda=signals.eda(132, fs), eda_fs=fs)
    (tmp_path / "s.csv").write_text("subject,start_s,end_s,pain\na,0,4,0\nb,0,2,1\n")
    for options, cause in [
        ("hcf", "the values of hcf depend on the rate: give --resample 12"),
        ("bag_of_words", "48 samples at 12 Hz, 48 samples at 24 Hz"),
        ("bag_of_words --resample 12", "48 samples at 12 Hz, 24 samples at 12 Hz"),
    ]:
        assert main(f"compare a.npz b.npz --labels s.csv --features {options}".split()) == 1
        assert cause in capsys.readouterr().err


def test_the_command_takes_the_papers_indices_and_settings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_biovid(tmp_path / "PartA", n_trials=2)
    cutting, scoring = ["PartA", "--signal", "gsr"], ["--repeats", "1"]
    common = ["--features", "dpheda,catch22", "--jobs", "1"]
    typed = ["--set", "dpheda.per_sample=true", "--set", "catch22.features=dfa"]
    assert main(["compare", *cutting, *scoring, *common, *typed, "-o", "a.csv"]) == 0
    assert main(["extract", *cutting, *common, *typed, "-o", "f.csv"]) == 0
    assert main(["evaluate", "f.csv", *scoring, *common, "-o", "b.csv"]) == 0
    assert pd.read_csv("f.csv").shape[1] == 6 + 11 + 1
    expected = pd.read_csv("b.csv")
    assert_frame_equal(pd.read_csv("a.csv")[expected.columns], expected)


@pytest.mark.parametrize("stated", [[], ["--invert"], ["--no-invert"]])
def test_pulses_are_measured_as_extract_does(tmp_path, monkeypatch, stated):
    monkeypatch.chdir(tmp_path)
    rng, spans = np.random.default_rng(0), ["subject,start_s,end_s,pain"]
    for name in "abc":
        pulse = signals.ppg(7680, 64, beats=np.cumsum(rng.normal(0.8, 0.03, 160)))
        np.savez(name, bvp=-pulse, bvp_fs=64, eda=signals.eda(480, 4), eda_fs=4)
        spans += [f"{name},{10 * i},{10 * i + 10},{i % 2}" for i in range(12)]
    (tmp_path / "s.csv").write_text("\n".join(spans))
    cutting = ["a.npz", "b.npz", "c.npz", "--labels", "s.csv", "--signal", "bvp", *stated]
    common = ["--features", "hrv,ppg", "--jobs", "1"]
    tables = [contender.table for contender in contenders(" ".join(cutting + common)).values()]
    assert main(["extract", *cutting, *common, "-o", "f.csv"]) == 0
    assert_allclose(np.hstack(tables), pd.read_csv("f.csv").iloc[:, -23:], rtol=1e-9, atol=1e-9)


def assert_measures_as_extract(options):
    (found,) = contenders(options).values()
    assert main(f"extract {options} -o f.csv".split()) == 0
    expected = pf.io.read_features("f.csv").iloc[:, 6:]
    expected = expected.drop(columns=["trial", "onset_s"], errors="ignore")
    assert expected.notna().any(axis=None)
    assert_array_equal(found.table, expected)
    assert found.seconds > 0
    return expected


@pytest.mark.parametrize("cutting", ["--window 10 --labels s.csv", "--events"])
def test_responses_are_found_on_the_whole_recording(tmp_path, monkeypatch, cutting):
    monkeypatch.chdir(tmp_path)
    write_wristband(Path("S1"))
    Path("s.csv").write_text("subject,start_s,end_s,pain\nS1,0,60,0\nS1,60,120,1\n")
    assert_measures_as_extract(f"S1 --signal EDA --features scr {cutting}")


def test_motion_goes_by_the_files_unit(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    axes = np.random.default_rng(0).normal(0, 20, (640, 3))  # Without gravity.
    pd.DataFrame(axes, columns=[f"ACC_{axis} (mg)" for axis in "xyz"]).to_csv("a.csv", index=False)
    Path("s.csv").write_text("subject,start_s,end_s,pain\na,0,10,0\na,10,20,1\n")
    options = "a.csv --fs 32 --labels s.csv --features motion"
    expected = assert_measures_as_extract(options)
    assert (expected.iloc[:, -1] < 0.5).all()
    assert_array_equal(contenders(f"{options} --average")["motion"].table, expected)


def test_beats_are_not_timed_in_a_mean_window(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_wristband(Path("S1"))
    assert main(["compare", "S1", "--features", "BVP:ppg", "--average"]) == 1
    assert "--average would blur the beats" in capsys.readouterr().err


def test_spans_whose_lengths_tell_the_label_are_refused(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    spans = ["subject,start_s,end_s,pain"]
    for name in "ab":
        np.savez(name, eda=signals.eda(800, 4), eda_fs=4)
        spans += [f"{name},{30 * i},{30 * i + 10 + 20 * (i % 2)},{i % 2}" for i in range(6)]
    Path("s.csv").write_text("\n".join(spans))
    assert main(["compare", "a.npz", "b.npz", "--labels", "s.csv", "--features", "hcf"]) == 1
    assert "length gives the label away" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("options", "samples"),
    [
        ("--window 30", 299),
        ("--window 30 --resample 5", 150),
        ("--window 30 --resample 40", 1200),
        ("", 299),
    ],
)
def test_nearly_equal_rates_give_windows_of_one_length(tmp_path, monkeypatch, options, samples):
    monkeypatch.chdir(tmp_path)
    spans, eda = ["subject,start_s,end_s,pain"], signals.eda(700, 10)
    for name, fs in zip("abc", [9.98, 10, 10.02], strict=True):
        np.savez(name, eda=eda, eda_fs=fs)
        spans += [f"{name},0,30,0"]
    Path("s.csv").write_text("\n".join(spans))
    inputs = "a.npz b.npz c.npz --labels s.csv --keep-flagged"
    found = contenders(f"{inputs} --features hcf,bag_of_words {options}")
    assert found["hcf"].table.shape == (3, 38)
    assert found["bag_of_words"].table.shape == (3, samples)
    if "resample" not in options:
        assert_array_equal(found["bag_of_words"].table, [eda[:samples]] * 3)


def test_the_folder_is_searched_once(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_biovid(tmp_path / "PartA")
    with mock.patch("os.walk", wraps=os.walk) as walk:
        contenders("PartA --signal gsr --features hcf")
    assert [call.args[0] for call in walk.call_args_list].count("PartA") == 1
