"""``painfeat compare`` with several signals."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from pandas.testing import assert_frame_equal

import painfeat as pf
from painfeat._cli import main
from support.layouts import write_wristband


class CalledError(Exception):
    pass


@pytest.fixture
def call(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_wristband(Path("S1"))
    np.savetxt("S1/TEMP.csv", [1.6e9, 4, *[33] * 40, *[0] * 40], "%f")
    Path("s.csv").write_text("subject,start_s,end_s,pain\nS1,0,20,0\nS1,20,30,1\n")

    def compare(X, y, subjects, **keywords):
        raise CalledError(X, keywords)

    def call(options):
        monkeypatch.setattr(pf.evaluate, "compare", compare)
        with pytest.raises(CalledError) as caught:
            main(f"compare S1 --window 10 --labels s.csv {options}".split())
        return caught.value.args

    return call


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
        found = pd.read_csv(ours).replace("_of_pulses", "", regex=True)
        assert_frame_equal(found[expected.columns], expected)
    means = expected.groupby("features")["accuracy"].mean()
    assert means["TEMP:temperature"] == 1
    assert means[f"EDA:hcf+BVP:{pulse}"] < 0.8


def test_each_signal_has_its_windows_and_its_rate(call):
    X, keywords = call("--signal EDA,BVP,TEMP --features catch22 --resample BVP=32")
    assert keywords["fs"] == {"EDA": 4, "BVP": 32, "TEMP": 4}
    assert [own.shape for own in X.values()] == [(3, 40), (3, 320), (3, 40)]
    assert_array_equal(X["EDA"].ravel(), pf.io.read("S1")["EDA"].values[:120])
    assert np.isnan(X["TEMP"]).all(axis=1).tolist() == [False, True, True]


@pytest.mark.parametrize(
    ("options", "features"),
    [
        (
            "--features EDA:hcf,EDA:hcf+BVP:ppg --set hcf.scr_method=slope",
            {
                "EDA:hcf": {"EDA:hcf": {"scr_method": "slope"}},
                "EDA:hcf+BVP:ppg": {
                    "EDA:hcf": {"scr_method": "slope"},
                    "BVP:ppg": {"invert": False},
                },
            },
        ),
        (
            "--signal EDA,BVP --features hcf,catch22,bag_of_words,bvp:cnn",
            {"EDA:hcf": {}, "catch22": {}, "bag_of_words": {}, "BVP:cnn": {}},
        ),
        ("--features EDA:hcf", {"hcf": {}}),
    ],
)
def test_titles_name_the_signals_that_a_set_suits(call, options, features):
    assert call(options)[1]["features"] == features
