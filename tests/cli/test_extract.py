"""From files to a table of features, by ``painfeat extract``."""

import csv
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from pandas.testing import assert_frame_equal

import painfeat as pf
from painfeat._cli import main
from support import signals
from support.layouts import write_study
from support.processes import run_python

HCF = pf.feature_names("hcf")
KEYS = ["source", "subject", "start_s", "end_s", "quality"]
USUAL = ["--signal", "EDA", "--fs", "8", "--window", "10"]


def listing():
    return sorted(path.name for path in Path().iterdir())


@pytest.fixture
def eda(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_study(Path("study"))


@pytest.fixture
def command(capsys):
    def command(*arguments):
        status = main(["extract", *map(str, arguments)])
        return status, capsys.readouterr().err.splitlines()

    return command


@pytest.mark.parametrize("output", ["f.csv", "f.parquet"])
def test_the_table_has_the_array_functions_bits(eda, command, output):
    status, said = command("study", *USUAL, "--hop", 5, "--features", "hcf,catch22", "-o", output)
    understood = "3 file(s) of 3 subject(s) (007, NA, b); EDA with no unit at 8 Hz"
    assert (status, said) == (0, [f"painfeat: {output}: 27 windows from {understood}"])
    table = pf.io.read_features(output)
    assert table.columns.tolist() == KEYS + HCF + pf.feature_names("catch22")
    assert table.iloc[10, :5].tolist() == [str(Path("study/NA.csv")), "NA", 5, 15, "ok"]
    assert table["subject"].unique().tolist() == list(eda)
    X = [x[start : start + 80] for x in eda.values() for start in range(0, 321, 40)]
    assert_array_equal(table.iloc[:, 5:], np.c_[pf.hcf(X, fs=8), pf.catch22(X)])

    stored = table.attrs["painfeat"]
    assert (stored["painfeat"], stored["parameters"]["hop"]) == (pf.__version__, 5)
    settings = {"signal": "EDA", "fs": 8, "window": 10, "hop": 5, "features": ["hcf", "catch22"]}
    assert_frame_equal(pf.io.extract("study", n_jobs=1, **settings), table, check_exact=True)


@pytest.mark.parametrize("keep", [False, True])
def test_a_bad_window_is_a_counted_row_of_nan(eda, command, keep):
    x = eda["b"].copy()
    x[90], x[170], x[250:310:10] = np.nan, 50, np.arange(10, 16)
    np.save("x.npy", x)
    status, said = command("x.npy", *USUAL, "-o", "f.csv", *["--keep-flagged"] * keep)
    table = pd.read_csv("f.csv")
    spike = "artefact" if keep else "repaired"
    assert table["quality"].tolist() == ["ok", "gap", spike, "artefact", "ok"]
    assert table[HCF].isna().all(axis=1).tolist() == [False, True, False, not keep, False]
    assert (table["max"][2] == 50) == keep
    assert status == 0
    assert said[0].endswith(
        "; 3 flagged (2 artefact, 1 gap)" if keep else "; 1 repaired; 2 flagged (1 gap, 1 artefact)"
    )


def test_a_bad_file_is_named_and_the_others_are_done(eda, command):
    Path("study/a.csv").write_text("EDA\n5.5\n5.6\nloose\n5.7\n")
    Path("study/short.csv").write_text("EDA\n5.5\n5.6\n")
    status, said = command("study", "absent.csv", *USUAL, "-o", "f.csv")
    assert status == 3
    assert len(pd.read_csv("f.csv")) == 15
    assert said[0].endswith("a.csv: line 4, column 'EDA': 'loose' is not a number")
    assert said[1].endswith("short.csv: it lasts 0.25 s, and no whole window of 10 s fits in it")
    assert said[2] == "painfeat: absent.csv: No such file or directory"
    assert "15 windows from 3 file(s) of 3 subject(s)" in said[3]
    assert said[3].endswith("at 8 Hz; 3 file(s) failed")

    with pytest.raises(ValueError, match=r"a\.csv: line 4"):
        pf.io.extract("study", signal="EDA", fs=8, window=10)
    with pytest.warns(UserWarning, match=r"(a|short)\.csv"):
        assert len(pf.io.extract("study", signal="EDA", fs=8, window=10, errors="warn")) == 15


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--signal EDA --window 10", "no sampling rate and no known time column: give --fs"),
        ("--fs 8 --window 10", r"it has the signals \['EDA', 'ECG'\]: give --signal"),
        ("--fs 8 --signal EDA", "give --window"),
        ("--fs 8 --signal ECG --window 10", "hcf is for EDA"),
        ("--fs 8 --signal EMG --window 10", "there is no signal 'EMG'"),
        ("--fs 8 --signal EDA --window 1", "8 samples at 8 Hz, but hcf needs 10"),
        ("--fs 0 --signal EDA --window 10", "fs must be above 0"),
        ("--fs 8 --window 10 --features hfc", "features must be one of"),
        ("--fs 8 --window 10 --events --hop 2", "hop goes with window"),
        ("--fs 8 --signal EDA --window 10 --events warm", r"only \['hot'\]"),
        ("--fs 8 --window 10 --labels absent.csv", "absent.csv: No such file"),
        ("--fs 8 --window 10 -o f.xlsx", "must end in .csv or .parquet"),
        ("--fs 8 --window 10 -o absent/f.csv", "there is no folder 'absent': create it"),
    ],
)
def test_an_error_is_one_line_and_leaves_the_old_output(eda, command, arguments, cause):
    Path("f.csv").write_text("earlier")
    status, (line,) = command("study/b.csv", "-o", "f.csv", *arguments.split())
    assert status == 1
    assert pd.Series([line]).str.contains(cause)[0], line
    assert listing() == ["f.csv", "study"]
    assert Path("f.csv").read_text() == "earlier"


def test_eda_in_another_unit_is_refused(eda, command):
    Path("x.csv").write_text("EDA (mV)\n" + "1.5\n1.6\n" * 50)
    assert command("x.csv", *USUAL, "-o", "f.csv")[1] == [
        "painfeat: x.csv: hcf needs µS, but 'EDA' is in mV; "
        "give --unit to state its true unit, or else convert it first"
    ]


@pytest.mark.parametrize(
    "arguments",
    [
        "study/b.csv -o study/../study/b.csv",
        "study -o study/b.csv",
        "study/b.csv -o link.csv",
        "study -o link.csv",
        "study/NA.csv --labels link.csv -o study/b.csv",
    ],
)
def test_an_input_is_never_replaced(eda, command, arguments):
    if "link.csv" in arguments:
        if os.name == "nt":
            pytest.skip("on Windows, making a link takes a privilege")
        Path("link.csv").symlink_to("study/b.csv")
    before = Path("study/b.csv").read_bytes()
    status, (line,) = command(*arguments.split(), *USUAL)
    assert (status, Path("study/b.csv").read_bytes()) == (1, before)
    assert "choose another output" in line


def test_a_folder_gives_its_recordings_once_and_nothing_else(eda, command):
    Path("study/wrist/S9").mkdir(parents=True)
    Path("study/wrist/S9/EDA.csv").write_text("1644227574\n8\n" + "5.5\n5.6\n" * 40)
    for other in ["README.txt", "._b.csv", "photo.jpg", "wrist/S9/tags.csv"]:
        Path("study", other).touch()
    for _ in range(2):
        assert command("study", "study/b.csv", *USUAL, "-o", "study/f.csv")[0] == 0
        counts = pf.io.read_features("study/f.csv")["subject"].value_counts().to_dict()
        assert counts == {"007": 5, "NA": 5, "b": 5, "S9": 1}
    table = pf.io.extract("study/b.csv", signal="EDA", fs=8, window=50, subject_from="parent")
    assert table["subject"].tolist() == ["study"]


@pytest.mark.parametrize(
    ("pattern", "subjects"),
    [
        ("study [2]/*.csv", {"007", "NA", "b"}),
        ("study [2]/?.csv", {"b"}),
        ("st*", {"007", "NA", "b"}),
    ],
)
def test_wildcards_that_the_shell_left_are_expanded(eda, command, pattern, subjects):
    (Path("study").rename("study [2]") / "._b.csv").touch()
    assert command(pattern, *USUAL, "-o", "f.csv")[0] == 0
    assert set(pf.io.read_features("f.csv")["subject"]) == subjects


def test_wildcards_neither_hide_a_mistake_nor_replace_an_input(eda, command):
    status, said = command("study/*.edf", *USUAL, "-o", "f.csv")
    assert status == 1
    assert "*.edf: No such file" in said[0]
    assert command("x" * 300, *USUAL, "-o", "f.csv")[0] == 1
    assert "is an input" in command("study/*.csv", *USUAL, "-o", "study/b.csv")[1][0]


def test_the_files_of_windows_explorer_are_passed_over_in_silence(eda, command):
    for name in ("desktop.ini", "Thumbs.db"):
        Path("study", name).touch()
    status, (line,) = command("study", *USUAL, "-o", "f.csv")
    assert status == 0
    assert "from 3 file(s)" in line


def test_a_file_is_read_once_however_the_system_lets_it_be_spelled(eda, command):
    _, said = command("study", os.path.normcase("study/NA.csv"), *USUAL, "-o", "f.csv")
    assert "15 windows from 3 file(s)" in said[-1]


def test_an_output_that_another_program_has_open_is_never_lost(eda, command):
    Path("f.csv").write_text("earlier")
    with Path("f.csv").open() as held:
        status, said = command("study", *USUAL, "-o", "f.csv")
        assert held.read() == "earlier"
    # Windows does not replace an open file, so the table gets another name there.
    (table,) = Path().glob("f-*.csv" if os.name == "nt" else "f.csv")
    assert status == (1 if os.name == "nt" else 0)
    assert table.name in said[-1]
    assert len(pd.read_csv(table)) == 15


def test_nothing_in_a_folder_vanishes_or_is_replaced(eda, command):
    Path("study/EDA.csv").write_text("1644227574\n8\n" + "5.5\n5.6\n" * 40)
    Path("study/S05.ods").touch()
    Path("study/more").mkdir()
    table = pd.DataFrame({"EDA": eda["b"], "subject": 1, "trial_start_s": 0})
    table.to_csv("study/more/b.csv", index=False)
    table.to_parquet("study/raw.parquet")
    assert "choose another output" in command("study", *USUAL, "-o", "study/raw.parquet")[1][0]
    assert "2 recordings are called b" in command("study", *USUAL, "-o", "f.csv")[1][-1]
    _, said = command("study", *USUAL, "--subject-from", "name", "-o", "f.csv")
    assert "1 file(s) of unknown format" in said[0]
    assert "from 6 file(s)" in said[1]


def test_events(eda, command):
    status, said = command("study/b.csv", *USUAL, "--events", "--offset", -1, "-o", "f.csv")
    table = pd.read_csv("f.csv")
    assert table[["start_s", "event"]].to_numpy().tolist() == [[0, "hot"], [19, "hot"]]
    assert table["max"][1] == pytest.approx(eda["b"][152:232].max())
    assert status == 0
    assert "1 event(s) are left out" in said[0]


LABELS = "subject,start_s,end_s,stage,pain\n7,2.5,25,rest,0\n7,30,60,heat,2.5\nB,0,10,heat,\n"


@pytest.mark.parametrize(
    "labels",
    [
        LABELS,
        "\ufeffStudy 2\r\n\r\n" + LABELS.replace(",", ";").replace(".", ",").replace("\n", "\r\n"),
        LABELS.replace("subject,start_s", "Subject, START_S").replace("\nB", "\n,,,,\nB"),
    ],
)
@pytest.mark.parametrize("output", ["f.csv", "f.parquet"])
def test_labels_are_carried_along(eda, command, labels, output):
    Path("study/labels.csv").write_text(labels, "utf-8", newline="")
    status, said = command("study", *USUAL, "--labels", "study/labels.csv", "-o", output)
    table = pf.io.read_features(output)
    assert table.columns.tolist() == [*KEYS, "stage", "pain", *HCF]
    assert table[["subject", "start_s", "stage", "pain"]].fillna(-1).to_numpy().tolist() == [
        ["007", 2.5, "rest", 0],
        ["007", 12.5, "rest", 0],
        ["007", 30, "heat", 2.5],
        ["007", 40, "heat", 2.5],
        ["b", 0, "heat", -1],
    ]
    assert_array_equal(table[HCF].iloc[1], pf.hcf(eda["007"][100:180], fs=8))
    assert status == 0
    assert "the labels have no subject 'NA'" in said[0]
    assert "1 span(s) reach outside its 0 to 50 s" in said[1]


def test_users_text_stays_text_and_comes_back(eda, command):
    texts = ["=1+1", "+x", "-x", "@x", "'=x", "'x", 'a,"b"', "é\nb"]
    Path("study/b.csv").rename("=b.csv")
    spans = {"subject": "=b", "start_s": 0, "end_s": 10, "=note": texts, "change": -1}
    pd.DataFrame(spans).to_csv("labels.csv", index=False)
    assert command("=b.csv", *USUAL, "--labels", "labels.csv", "-o", "f.csv")[0] == 0
    with Path("f.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.reader(file))
    assert not any(cell.startswith(tuple("=+-@")) for row in rows for cell in row[:6])
    assert rows[1][6] == "-1"
    table = pf.io.read_features("f.csv")
    assert table["subject"][0] == "=b"
    assert table["=note"].tolist() == [text.replace("'=", "=") for text in texts]


def test_a_table_that_a_spreadsheet_saved_is_the_same(eda, command):
    command("study", *USUAL, "-o", "f.csv")
    table = pf.io.read_features("f.csv")
    table.rename(columns=str.upper).to_csv("g.csv", sep=";", decimal=",", index=False)
    assert_frame_equal(pf.io.read_features("g.csv"), table, check_exact=True)


def test_a_newer_format_is_refused(eda, command):
    command("study", *USUAL, "-o", "f.csv")
    Path("f.csv.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(ValueError, match="needs a newer painfeat"):
        pf.io.read_features("f.csv")


def start(*arguments, **streams):
    return subprocess.Popen([sys.executable, "-m", "painfeat", "extract", *arguments], **streams)


def test_a_terminal_gets_a_progress_bar(eda):
    termios = pytest.importorskip("termios", reason="Windows has no pseudo-terminals")
    ours, theirs = os.openpty()
    termios.tcsetwinsize(theirs, (24, 80))
    assert start("study", *USUAL, "-o", "f.csv", stderr=theirs).wait() == 0
    assert b"Extracting" in os.read(ours, 4096)
    os.close(ours), os.close(theirs)


@pytest.mark.skipif(os.name == "nt", reason="there, a signal from another process kills at once")
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_stopped_run_leaves_nothing(eda, stop):
    np.save("study/long.npy", signals.eda(80_000, 8, seed=0))
    long = ["--window", "5000", "--hop", "0.125", "--features", "catch22", "--keep-flagged"]
    process = start("study/long.npy", "--fs", "8", *long, "-o", "f.csv")
    while process.poll() is None and len(listing()) < 3:
        time.sleep(0.01)
    time.sleep(0.3)
    process.send_signal(stop)
    assert process.wait(timeout=10) == 128 + stop
    assert listing() == ["study"]


def test_closing_the_terminal_leaves_nothing(eda):
    stop = signal.SIGBREAK if os.name == "nt" else signal.SIGHUP
    np.save("study/long.npy", signals.eda(80_000, 8, seed=0))
    long = "--fs 8 --window 5000 --hop 0.125 --features catch22 --keep-flagged"
    code = f"""
        import os, signal, sys, threading, time
        from painfeat._cli import console
        def stop_at_work():
            while len(os.listdir()) < 3:
                time.sleep(0.01)
            time.sleep(0.3)
            signal.raise_signal({stop:d})
        signal.signal({stop:d}, signal.SIG_DFL)
        threading.Thread(target=stop_at_work, daemon=True).start()
        sys.argv[1:] = "extract study/long.npy {long} -o f.csv".split()
        try:
            console()
        except SystemExit as stopped:
            print(stopped.code)
    """
    assert (int(run_python(code)), listing()) == (128 + stop, ["study"])


def test_columns_that_are_never_defined_are_named(eda, command):
    _, said = command("study", *USUAL, "--features", "sympathetic,edasymp", "-o", "f.csv")
    assert said[0].endswith("response): edasymp, edasymp_n")


def test_users_text_in_a_message_is_unchanged(eda, command):
    folder = Path("study").rename("data set baseline,  give fs")
    _, said = command(folder, "--signal", "EDA", "--window", 10, "-o", "f.csv")
    assert said[0].startswith(f"painfeat: {folder / '007.csv'}: it has no sampling rate")
    assert said[0].endswith("give --fs, or set --time to its name")
    with pytest.raises(ValueError, match="give fs, or set time to its name"):
        pf.io.extract(folder, signal="EDA", window=10)


@pytest.mark.alone
@pytest.mark.parametrize(
    "options",
    [
        "--fs 1000 --window 100 --features emg_entropies",
        "study/other.npy --fs 1000 --window 100 --features emg_entropies",  # A thread for each.
        "--fs 4 --window 5 --hop 0.25 --features sympathetic",
        "--fs 4 --window 5 --hop 0.25 --features autonomic --baseline 0,5 --signal eda",
    ],
)
def test_ctrl_c_reaches_the_threads_within_a_second(eda, options):
    np.save("study/long.npy", 5 + 0.01 * signals.emg(2_000_000, 1000))
    shutil.copy("study/long.npy", "study/other.npy")
    code = f"""
        import signal, threading, time
        import painfeat._cli.extract
        from painfeat._cli import main
        signal.signal(signal.SIGINT, signal.default_int_handler)
        # From another thread, as on Windows, so that it does not wake the main one.
        threading.Timer(0.7, signal.raise_signal, [signal.SIGINT]).start()
        start = time.monotonic()
        status = main("extract study/long.npy {options} --jobs 2 --keep-flagged -o f.csv".split())
        print(status, time.monotonic() - start - 0.7)
    """
    status, seconds = run_python(code).split()
    assert (int(status), listing()) == (128 + signal.SIGINT, ["study"])
    assert float(seconds) < 1
