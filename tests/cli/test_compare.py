"""``painfeat compare``."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

from painfeat._cli import main
from painfeat._features.gauge import features_of
from painfeat.evaluate import _contenders
from support import signals
from support.layouts import write_biovid


def test_the_command_scores_as_extract_and_evaluate_do(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_biovid(tmp_path / "PartA", n_trials=2)
    cutting, scoring = ["PartA", "--signal", "gsr", "--resample", "64"], ["--repeats", "1"]
    common = ["--features", "hcf", "--jobs", "1"]
    assert main(["compare", *cutting, *scoring, *common, "-o", "a.csv"]) == 0
    header, row = capsys.readouterr().out.splitlines()[-2:]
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
    assert main(["compare", "a.npz", "b.npz", "--labels", "s.csv", "--features", "hcf"]) == 1
    assert "48 samples at 12 Hz, 48 samples at 24 Hz" in capsys.readouterr().err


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
    tables = []

    def recorded(*arguments, **keywords):
        tables.append(features_of(*arguments, **keywords))
        return tables[-1]

    monkeypatch.setattr(_contenders, "features_of", recorded)
    common = ["--features", "hrv,ppg", "--jobs", "1"]
    assert main(["compare", *cutting, *common, "--repeats", "1"]) == 0
    assert main(["extract", *cutting, *common, "-o", "f.csv"]) == 0
    assert_allclose(np.hstack(tables), pd.read_csv("f.csv").iloc[:, -23:], rtol=1e-9, atol=1e-9)
