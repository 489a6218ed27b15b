"""``painfeat compare`` with several signals."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from pandas.testing import assert_frame_equal

import painfeat as pf
from painfeat._cli import main
from support.comparing import contenders
from support.layouts import write_wristband


@pytest.fixture
def call(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_wristband(Path("S1"))
    np.savetxt("S1/TEMP.csv", [1.6e9, 4, *[33] * 40, *[0] * 40], "%f")
    Path("s.csv").write_text("subject,start_s,end_s,pain\nS1,0,20,0\nS1,20,30,1\n")

    return lambda options: contenders(f"S1 --window 10 --labels s.csv {options}")


@pytest.mark.parametrize(
    ("pulse", "settings"), [("ppg", ""), ("hrv", "--set hcf.features=max,std")]
)
def test_from_files_to_the_scores_of_extract_and_evaluate(tmp_path, monkeypatch, pulse, settings):
    monkeypatch.chdir(tmp_path)
    spans = ["subject,start_s,end_s,pain"]
    for seed in range(3):
        write_wristband(Path(f"study/S{seed}"), seed)
        # Only the temperature tells the classes apart, and one window of it is lost.
        temperature = 33 + np.arange(480) // 40 % 2 + np.arange(480) / 1e4
        temperature[:40] *= seed > 0
        np.savetxt(f"study/S{seed}/TEMP.csv", [1.6e9, 4, *temperature], "%f")
        spans += [f"S{seed},{10 * i},{10 * i + 10},{i % 2}" for i in range(12)]
    Path("s.csv").write_text("\n".join(spans))
    cutting = f"study --labels s.csv --resample BVP=32 --jobs 1 {settings}"
    scoring = f"--features TEMP:temperature,EDA:hcf+BVP:{pulse} --repeats 1 --jobs 1"
    for words in (
        f"compare {cutting} {scoring} -o a.csv --predictions p.csv",
        f"extract {cutting} --features EDA:hcf,BVP:{pulse},TEMP:temperature -o f.csv",
        f"evaluate f.csv {scoring} -o b.csv --predictions q.csv",
    ):
        assert main(words.split()) == 0
    for ours, theirs in [("p.csv", "q.csv"), ("a.csv", "b.csv")]:
        expected = pd.read_csv(theirs)
        found = pd.read_csv(ours)
        assert_frame_equal(found[expected.columns], expected)
    means = expected.groupby("features")["accuracy"].mean()
    assert means["TEMP:temperature"] > 0.9
    assert means[f"EDA:hcf+BVP:{pulse}"] < 0.8


def test_a_window_that_lacks_a_signal_is_predicted_from_the_other():
    study = pf.datasets.make_heat_pain(n_subjects=3, n_trials=8, fs=16)
    other = study.X[::-1].copy()
    other[::5] = np.nan
    settings = {"fs": 16, "protocol": "classifiers", "repeats": 1, "n_jobs": 1, "predictions": True}
    rows = pf.evaluate.compare(
        {"A": study.X, "B": other}, study.y, study.subjects, features=["A:hcf", "hcf"], **settings
    )
    alone, joined = (of_set.filter(like="p_") for _, of_set in rows.groupby("features"))
    is_same = np.isclose(alone, joined).all(axis=1)
    assert_array_equal(is_same, rows["window"][alone.index] % 5 == 0)


def test_each_signal_has_its_windows_and_its_rate(call):
    found = call("--features EDA:bag_of_words,BVP:bag_of_words,TEMP:bag_of_words --resample BVP=32")
    eda, _, temperature = X = [contender.table for contender in found.values()]
    assert [table.shape for table in X] == [(3, 40), (3, 320), (3, 40)]
    assert_array_equal(eda.ravel(), pf.io.read("S1")["EDA"].values[:120])
    assert np.isnan(temperature).all(axis=1).tolist() == [False, True, True]


@pytest.mark.parametrize(
    ("options", "widths"),
    [
        (
            "--features EDA:hcf,EDA:hcf+BVP:ppg --set hcf.features=max,std --set ppg.features=hr",
            {"EDA:hcf": 2, "EDA:hcf+BVP:ppg": 3},
        ),
        (
            "--signal EDA,BVP --features hcf,catch22,bag_of_words,bvp:cnn",
            {"EDA:hcf": 38, "catch22": 44, "bag_of_words": 680, "BVP:cnn": 640},
        ),
        ("--features EDA:hcf", {"hcf": 38}),
        ("--features EDA:hcf+BVP:bag_of_words", {"EDA:hcf+BVP:bag_of_words": 678}),
    ],
)
def test_titles_name_the_signals_that_a_set_suits(call, options, widths):
    assert {title: contender.table.shape[1] for title, contender in call(options).items()} == widths
