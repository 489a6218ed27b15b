"""``painfeat inspect``, and the reading options of the other commands."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import painfeat as pf
from painfeat._cli import main
from support import signals

TIMES = np.arange(600) / 10
NOISE = np.random.default_rng(0).normal(size=600)
EDA = 5 + 0.2 * np.sin(TIMES / 3) + 0.001 * NOISE
CODES = 3 * ((TIMES >= 7) & (TIMES < 8)) + 200 * ((TIMES >= 29) & (TIMES < 30))


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(columns, name="S1.csv", times=TIMES):
    pd.DataFrame({"Time (s)": times} | columns).to_csv(name, index=False)


def extract(options):
    assert main(["extract", "S1.csv", "-o", "f.csv", "--window", "10", *options.split()]) == 0
    return pf.io.read_features("f.csv")


class TestInspect:
    def printed(self, capsys, *arguments, status=0):
        assert main(["inspect", *arguments]) == status
        out, err = capsys.readouterr()
        return [" ".join(line.split()) for line in out.splitlines()], err

    def test_all_that_was_understood(self, capsys):
        write({"GSR (kOhm)": 1000 / EDA, "Marker": CODES}, times=TIMES + 20 * (TIMES >= 40))
        assert self.printed(capsys, "S1.csv")[0] == [
            "S1.csv",
            "subject: S1",
            "signal kind rate unit length usable in 10 s windows",
            "GSR eda 10 Hz µS 80 s 75 % (not: 2 gap)",
            "events: 2, from 7 to 29 s: 1 3, 1 200",
            "note: 200 missing sample(s) in 1 gap(s) are NaN",
        ]

    def test_each_subject_of_a_file(self, capsys):
        write({"subject": np.repeat(["A", "B"], 300), "EDA": EDA}, times=np.tile(TIMES[:300], 2))
        lines = self.printed(capsys, "S1.csv")[0]
        assert [line for line in lines if "subject" in line] == ["subject: A", "subject: B"]

    def test_intervals(self, capsys):
        Path("rr.txt").write_text("800\n810\n790\n")
        assert "beat intervals: 3, with a median of 800 ms" in self.printed(capsys, "rr.txt")[0]

    def test_a_bad_file_hides_no_other(self, capsys):
        write({"EDA": EDA})
        Path("S0.csv").write_text("EDA\n1\n2\n")
        lines, errors = self.printed(capsys, "S0.csv", "S1.csv", status=3)
        assert lines[0] == "S1.csv"
        assert "S0.csv: it has no sampling rate" in errors
        assert self.printed(capsys, "S0.csv", status=1)[0] == []

    def test_a_file_cannot_steer_the_terminal(self, capsys):
        write({"\x1b[2Jx": EDA})
        assert self.printed(capsys, "S1.csv")[0][3].startswith(r"\x1b[2Jx")


class TestReadingOptions:
    @pytest.mark.parametrize("volts", [5 * (CODES > 0), 5 - 5 * (CODES > 0)], ids=["up", "down"])
    def test_events_from_a_noisy_voltage(self, volts):
        write({"EDA": EDA, "Light": volts + 0.2 * NOISE})
        table = extract("--events --events-from Light")
        assert table["start_s"].tolist() == [7, 29]
        assert_allclose(table["mean"], [EDA[70:170].mean(), EDA[290:390].mean()])

    def test_events_from_codes(self):
        write({"EDA": EDA, "Port": CODES})
        assert extract("--events 200 --events-from Port")["start_s"].tolist() == [29]

    def test_a_unit_that_is_not_understood_needs_the_option(self, capsys):
        write({"GSR (k?)": 1000 / EDA})
        assert main(["extract", "S1.csv", "-o", "f.csv", "--window", "10"]) == 1
        assert "is in k?; give --unit" in capsys.readouterr().err
        assert_allclose(extract("--unit kOhm")["mean"], EDA.reshape(6, -1).mean(axis=1))

    def test_beats_takes_them_too(self):
        write({"ECG": signals.ecg(5000, 250)}, times=np.arange(5000) / 250 / 60)
        assert main(["beats", "S1.csv", "-o", "b.csv", "--time-unit", "min", "--unit", "mV"]) == 0
        assert len(pd.read_csv("b.csv")) == pytest.approx(len(signals.beat_times(20)), abs=2)

    def test_the_summary_states_the_rate_and_a_late_start(self, capsys):
        write({"EDA": EDA}, times=TIMES - 30)
        extract("")
        summary = capsys.readouterr().err
        assert "at 10 Hz" in summary
        assert "its clock starts at -30 s" in summary


def inspect_in(encoding, path, **streams):
    path.write_text("EDA (uS)\n" + "5.5\n" * 40)
    command = [sys.executable, "-m", "painfeat", "inspect", path, "痛.csv", "--fs", "4"]
    return subprocess.run(command, env=os.environ | {"PYTHONIOENCODING": encoding}, **streams)


@pytest.mark.parametrize("encoding", ["", "cp1252", "ascii"])
def test_a_pipe_gets_utf_8_whatever_the_systems_encoding(tmp_path, encoding):
    done = inspect_in(encoding, tmp_path / "S1.csv", capture_output=True)
    assert "µS" in done.stdout.decode()
    assert "痛.csv" in done.stderr.decode()


@pytest.mark.skipif(os.name == "nt", reason="Windows has no pseudo-terminals")
def test_a_terminal_without_the_micro_sign(tmp_path):
    ours, theirs = os.openpty()
    inspect_in("ascii", tmp_path / "S1.csv", stdout=theirs)
    assert rb"\xb5S" in os.read(ours, 4096)
    os.close(ours), os.close(theirs)


class TestPage:
    """What needs no browser. The rest is in test_viewer.py."""

    def files_on_page(self, *inputs):
        assert main(["inspect", *inputs, "-o", "page.html"]) == 0
        return re.findall(r'"cells": {"file": "(.*?)"', Path("page.html").read_text("utf-8"))

    def test_files_are_named_so_that_the_study_can_move(self, tmp_path, monkeypatch):
        for folder in ("a/study", "b/study"):
            Path(folder).mkdir(parents=True)
            write({"EDA": EDA}, f"{folder}/S1.csv")
        assert self.files_on_page(str(tmp_path / "a/study")) == ["a/study/S1.csv"]
        assert self.files_on_page("a/study/S1.csv") == ["a/study/S1.csv"]
        assert self.files_on_page(str(tmp_path / "a/study/S1.csv")) == ["a/study/S1.csv"]
        assert self.files_on_page("a/study", "b/study") == ["a/study/S1.csv", "b/study/S1.csv"]
        monkeypatch.chdir("a/study")
        assert self.files_on_page(".") == ["study/S1.csv"]
        assert self.files_on_page("../../b/study/S1.csv") == ["b/study/S1.csv"]
        elsewhere = tmp_path / "b/study/S1.csv"
        assert self.files_on_page(str(elsewhere)) == [elsewhere.as_posix()]

    def test_the_mean_response_waits_until_the_subjects_are_known(self, capsys):
        Path("study").mkdir()
        events = np.where(np.arange(len(EDA)) % 200 == 50, "heat", "")
        for name, signal in [("P1_run1", "EDA"), ("P1_run2", "GSR"), ("P2_run1", "eda")]:
            write({signal: EDA, "event": events}, f"study/{name}.csv")
        self.files_on_page("study")
        assert "no mean response is drawn" in capsys.readouterr().err
        assert "<figcaption>" not in Path("page.html").read_text("utf-8")
        self.files_on_page("study", "--subject-from", "code")
        assert Path("page.html").read_text("utf-8").count("<figcaption>") == 1

    @pytest.mark.parametrize("name", ["eda", "ecg", "ppg", "resp"])
    @pytest.mark.parametrize(
        ("values", "fs"),
        [([1.0], 100), ([np.nan] * 500, 100), (NOISE, 0.005), (1e300 * NOISE, 100)],
    )
    def test_odd_signals(self, name, values, fs):
        np.savez("a.npz", **{name: values, f"{name}_fs": fs, "other": EDA, "other_fs": 10})
        assert self.files_on_page("a.npz") == [f"{Path.cwd().name}/a.npz"]

    @pytest.mark.parametrize("titles", ["start_s,duration", "start (ms),end (ms)"])
    def test_it_adds_no_seconds_to_other_times(self, titles, capsys):
        write({"EDA": EDA})
        Path("c.csv").write_text(f"{titles},action\n1,2,reject\n")
        assert main(["inspect", "S1.csv", "--corrections", "c.csv"]) == 0
        assert main(["inspect", "S1.csv", "--corrections", "c.csv", "-o", "page.html"]) == 1
        assert "as start_s and end_s" in capsys.readouterr().err

    def test_a_missing_extra_is_named_before_the_work(self, monkeypatch, capsys):
        monkeypatch.setitem(sys.modules, "bokeh.resources", None)
        assert main(["inspect", "absent.csv", "-o", "page.html"]) == 1
        assert '".[plot]"' in capsys.readouterr().err
