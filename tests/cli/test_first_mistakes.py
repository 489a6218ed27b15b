"""The mistakes that a new user makes get a message with the cause and the next step."""

from contextlib import chdir
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import painfeat as pf
from painfeat._cli import main

EXTRACT = "extract study/recordings -o f.csv"
LABELLED = "--signal EDA --labels study/labels.csv"


@pytest.fixture(scope="module", autouse=True)
def study(tmp_path_factory):
    with chdir(tmp_path_factory.mktemp("mistakes")):
        main(["simulate", "study"])
        main(f"extract study/recordings {LABELLED} -o t.csv".split())
        main(f"extract study/recordings/P01.csv {LABELLED} -o one.csv".split())
        yield


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("inspect absent.csv", "absent.csv: No such file or directory\n"),
        (f"{EXTRACT} --signal BVP --window 10", "features that suit this one, such as ppg"),
        (f"{EXTRACT} --signal ECG --window 10", "(all 8, with errors like the above)"),
        (f"{EXTRACT} {LABELLED} --window 20", "window of 20 s fits in its labelled periods: check"),
        (f"{EXTRACT} {LABELLED} --features bag_of_words", "score it with compare"),
        (f"extract study/new.csv {LABELLED} -o f.csv", "use the same IDs in both"),
        ("evaluate study/new.csv", "run extract on the recordings first"),
        ("evaluate study/recordings", "it is a folder, not a table of features"),
        ("evaluate one.csv", "['P01'] only: add other subjects' recordings"),
        ("beats study/recordings -o b.csv", "name one file in it"),
    ],
)
def test_a_command_says_what_to_do(capsys, line, message):
    assert main(line.split()) == 1
    assert message in capsys.readouterr().err


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"{EXTRACT} --windows 10", "--windows 10 (see painfeat extract --help)"),
        ("--verbose", "--verbose (see painfeat --help)"),
        (f"{EXTRACT} --window 10s", "without a unit, got '10s'"),
    ],
)
def test_a_mistyped_option_is_explained(capsys, line, message):
    with pytest.raises(SystemExit, match="2"):
        main(line.split())
    assert message in capsys.readouterr().err


def test_a_table_without_any_features_is_pointed_out(capsys):
    np.save("siemens.npy", pf.io.read("study/new.csv")["EDA"].values / 1e6)
    assert main(["extract", "siemens.npy", "--fs", "32", "--window", "10", "-o", "f.csv"]) == 0
    assert "no window has features: check" in capsys.readouterr().err


def test_a_test_of_nothing_is_pointed_out_and_not_reported(capsys):
    options = "--test t --features mean --model lda --repeats 1 --jobs 1 --report r.html"
    assert main(f"evaluate t.csv {options}".split()) == 0
    assert "--test has nothing to compare" in capsys.readouterr().out
    assert "Differences were tested" not in Path("r.html").read_text("utf-8")


def test_xgboost_takes_several_signals_with_classes_of_unequal_size():
    pytest.importorskip("xgboost")
    sets = "--features EDA:hcf,BVP:ppg --labels study/labels.csv"
    assert main(f"{EXTRACT} {sets}".split()) == 0
    options = "--model xgboost --test-subjects P01 --repeats 1 --jobs 1"
    assert main(f"evaluate f.csv {options}".split()) == 0


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda t: pf.hcf(np.ones(320)), "the sampling rate in Hz"),
        (lambda t: pf.hcf("study/new.csv", fs=32), "to read a file, use pf.io.read"),
        (lambda t: pf.hcf(pf.io.read("study/new.csv")), "Of a Recording, pass one signal"),
        (lambda t: pf.io.extract(pd.DataFrame({"EDA": [1.0]}), window=10), "got DataFrame. Wrap"),
        (lambda t: pf.evaluate.levels(t, t["pain"], t["subject"]), "pass only its columns of"),
        (lambda t: pf.evaluate.train(t, "rating"), "besides the features are .*'pain'"),
        (lambda t: pf.evaluate.train(np.ones((4, 3)), "pain"), "table that pf.io.extract gives"),
    ],
)
def test_python_says_what_to_do(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call(pf.io.read_features("t.csv"))


def test_the_samples_of_a_wfdb_record_point_to_its_header(tmp_path, capsys):
    for name in ("100.dat", "100.hea"):
        (tmp_path / name).write_text("1")
    assert main(["inspect", str(tmp_path / "100.dat")]) == 1
    assert "give its header, 100.hea" in capsys.readouterr().err
