"""``painfeat train``, ``predict`` and ``bench --model``."""

import io
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import painfeat as pf
from painfeat._cli import main
from painfeat._cli.predict.piped import line_reader
from painfeat._model.recipe import SignalRecipe
from painfeat._readers.options import ReadOptions
from support.models import RATES, assert_same_predictions, recording, write_study

LACKING = ["pandas", "scipy", "sklearn", "bs4", "tqdm", "joblib", "onnx", "skl2onnx"]
BARE_COMMAND = (
    f"import sys; sys.modules.update(dict.fromkeys({LACKING}))\n"
    "from painfeat._cli import console; sys.exit(console())"
)


def run(line):
    return main(line.split())


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder := tmp_path_factory.mktemp("trained"))
        write_study(folder)
        sets = "EDA:hcf,BVP:ppg,TEMP:temperature"
        assert run(f"extract study --window 10 --labels spans.csv --features {sets} -o t.csv") == 0
        train = "train t.csv --target pain --model logistic --jobs 1"
        assert run(f"{train} --features EDA -o eda.onnx") == 0
        assert run(f"{train} --features EDA,TEMP --calibrate 30 -o two.onnx") == 0
    return folder


@pytest.fixture(autouse=True)
def _inside(trained, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(trained, tmp_path / "copy"))


@pytest.fixture
def piped(monkeypatch, capsys):
    def piped(options, text, encoding="utf-8"):
        capsys.readouterr()
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode(encoding))))
        status, printed = run(f"predict {options}"), capsys.readouterr()
        return status, pd.read_csv(io.StringIO(printed.out or "none")), printed.err

    return piped


def from_file(model):
    return pf.Model.load(model).predict("study/S0.npz")


def test_train_prints_the_score_that_evaluate_gives(capsys):
    options = "t.csv --target hurt --features EDA --model lda --calibrate 30 --jobs 1"
    assert run(f"evaluate {options} --protocol classifiers -o s.csv") == 0
    assert "12 of 84 windows" in capsys.readouterr().err
    assert run(f"train {options} -o m.onnx") == 0
    score = pd.read_csv("s.csv")["balanced_accuracy"].mean()
    assert capsys.readouterr().out.splitlines()[-1].split()[:3] == ["4", "72", f"{score:.3f}"]


def test_predict_writes_each_window_and_goes_on_after_a_bad_file(capsys):
    Path("study/broken.npz").write_text("no")
    assert run("predict two.onnx study -o p.csv") == 3
    assert "12 calibrating; 84 predicted" in capsys.readouterr().err
    rows = pd.read_csv("p.csv")
    keys = ["source", "subject", "start_s", "end_s", "quality", "prediction"]
    assert list(rows) == [*keys, "p_mild", "p_none", "p_severe", "signals"]
    assert_same_predictions(rows[:24].iloc[:, 1:], from_file("two.onnx"))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("train t.csv --target pain --scale -o m.onnx", "give --calibrate"),
        ("train t.csv --target pain --model som -o m.onnx", "cannot be stored"),
        ("train t.csv --target pain --calibrate stage=nap -o m.onnx", "no window has that label"),
        ("train t.csv --target pain --regression -o m.onnx", "needs numbers"),
        ("train t.csv --target pain -o m.pkl", "must end in .onnx"),
        ("evaluate t.csv --target pain --scale --calibrate 30", "give one of them"),
        ("predict t.csv study -o p.csv", "t.csv: it is damaged, or is no ONNX model"),
        ("predict none.onnx study -o p.csv", "No such file"),
        ("predict eda.onnx study", "give -o"),
        ("predict eda.onnx study/S0.npz --signal TEMP -o p.csv", "'TEMP' is not"),
        ("predict eda.onnx study --rest 0,30 -o p.csv", "--rest goes with"),
        ("predict eda.onnx -", "give --fs"),
        ("predict eda.onnx - --fs 8 --unit nS", "--unit goes with files"),
        ("bench --model eda.onnx --fs 4", "does not go with --model"),
    ],
)
def test_an_error_is_one_line(capsys, line, cause):
    assert run(line) == 1
    (said,) = capsys.readouterr().err.splitlines()
    assert cause in said
    assert not {"m.onnx", "p.csv"} & {path.name for path in Path().iterdir()}


@pytest.mark.parametrize(
    ("head", "form"),
    [
        ("", "{x}\n"),
        ("\ufeff", "{x}\r\n\r\n"),
        ("time,EDA\r", "{k},{x}\r"),
        ("value\n", " {x} \n"),
        ("time,GSR,TEMP\n", "{k},{x},\n"),
        ('"a";"EDA (µS)"\n', "b;{x}\n"),
        ("", "HR 60\neda {x}\n"),
    ],
)
def test_standard_input_as_scripts_write_it(piped, head, form):
    lines = (form.format(k=k, x=x) for k, x in enumerate(recording(0)["EDA"].tolist()))
    status, rows, _ = piped("eda.onnx - --fs 8", head + "".join(lines).rstrip())
    assert status == 0
    assert_same_predictions(rows, from_file("eda.onnx"))


@pytest.mark.parametrize(
    ("mark", "encoding"), [("", "cp1252"), ("\ufeff", "utf-16-le"), ("\ufeff", "utf-16-be")]
)
def test_standard_input_as_windows_writes_it(piped, mark, encoding):
    lines = (f"EDA (µS) {x}\r\n" for x in recording(0)["EDA"])
    status, rows, said = piped("eda.onnx - --fs 8", mark + "".join(lines), encoding)
    assert (status, said) == (0, "")
    assert_same_predictions(rows, from_file("eda.onnx"))


@pytest.mark.parametrize(
    ("head", "form"),
    [("time,GSR_kOhm\n", "0,{}\n"), ("value (kOhm)\n", "{}\n"), ("", "EDA [kOhm] {}\n")],
)
def test_a_stated_unit_is_converted_as_in_a_file(piped, head, form):
    text = head + "".join(map(form.format, 1000 / recording(0)["EDA"]))
    assert_same_predictions(piped("eda.onnx - --fs 8", text)[1], from_file("eda.onnx"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("time,EDA (V)\n0,1.5\n", "line 1: the model knows EDA in µS, not in V"),
        ("time,skin resistance\n0,50\n", "unstated unit of resistance"),
        ("EDA 5\nGSR 7\n", "line 2: 'EDA' and 'GSR' both name EDA"),
        *((f"EDA 5\n{bad}\n", "line 2: expected") for bad in ("EDA 5,02", "EDA: 5", "EDA=5")),
    ],
)
def test_no_sample_is_misread_or_dropped_in_silence(piped, text, cause):
    status, _, said = piped("eda.onnx - --fs 8", text)
    assert status == 1
    assert cause in said


@pytest.mark.parametrize("titles", ["time,EDA,TEMP", "time,acc"])
def test_other_columns_do_not_pass_for_three_axes(titles):
    acc = SignalRecipe(name="ACC", kind="acc", units=["g"], rates=[32], lowest_rate=32, sets={})
    reader = line_reader([acc], 32, ReadOptions())
    reader.add(titles + "\n0" + ",1" * titles.count(","))
    with pytest.raises(ValueError, match=r"line 1: .*ACC"):
        reader.finish()


def timed(times, samples, title="time"):
    return f"{title},EDA\n" + "".join(f"{t},{x}\n" for t, x in zip(times, samples, strict=True))


@pytest.mark.parametrize(
    ("title", "written"),
    [
        ("time", lambda t: t),
        ("time", lambda t: round(8 * t)),
        ("sample", lambda t: round(8 * t)),
        ("counter", lambda t: round(8 * t) % 512),
        ("pc_time", lambda t: t + 5000),
        ("millis", lambda t: round(1000 * t) + 70),
        ("timestamp", lambda t: round(1000 * t)),
        ("timestamp", lambda t: 1.7e9 + t // 0.5 / 2 + 0.02 * np.sin(t // 0.5)),
        ("time", lambda t: pd.Timestamp("2026-01-01 23:59") + pd.Timedelta(t, "s")),
        ("time", lambda t: (pd.Timestamp("2026-01-01 23:59") + pd.Timedelta(t, "s")).time()),
    ],
)
def test_a_jump_in_time_is_a_gap(piped, title, written):
    eda = recording(0)["EDA"]
    eda[200:204] = eda[800:1000] = np.nan
    kept = np.flatnonzero(np.isfinite(eda))
    status, rows, _ = piped("eda.onnx - --fs 8", timed(map(written, kept / 8), eda[kept], title))
    assert (status, rows["quality"].tolist().count("gap")) == (0, 4)
    assert_same_predictions(rows, piped("eda.onnx - --fs 8", "\n".join(map(str, eda)))[1])


@pytest.mark.parametrize("rate", [2, 4, 7, 10, 64])
def test_a_clock_that_contradicts_the_rate_is_refused(piped, rate):
    text = timed(np.arange(1920) / rate, recording(0)["EDA"])
    status, rows, said = piped("eda.onnx - --fs 8", text)
    assert (status, len(rows)) == (1, 0)
    assert "--fs is 8 Hz, but the time column gives about" in said
    assert_same_predictions(piped("eda.onnx - --fs 8 --time=", text)[1], from_file("eda.onnx"))


@pytest.mark.parametrize(
    ("options", "text", "cause"),
    [
        ("eda.onnx - --fs 8", "time_s,EDA\n5,1\n0,1\n", "line 3: time runs backwards by 5 s"),
        ("eda.onnx - --fs 8", "time_s,EDA\n5,1\n1.7e9,1\n", "time jumps by 1.7e+09 s"),
        ("eda.onnx - --fs 8", "time,EDA\nnoon,1\n", "line 2, column 'time': 'noon' is not"),
        ("two.onnx - --fs EDA=8,TEMP=4", "EDA,TEMP\n5,33\n", "have one rate"),
    ],
)
def test_a_clock_that_cannot_be_followed_says_why(piped, options, text, cause):
    status, _, said = piped(options, text)
    assert status == 1
    assert cause in said


def test_a_first_sample_can_be_lost(piped):
    lines = (f"EDA,{x}\n" for x in recording(0)["EDA"][1:160])
    assert piped("eda.onnx - --fs 8", "EDA,\n" + "".join(lines))[1]["quality"].tolist() == [
        "gap",
        "ok",
    ]


def test_several_signals_at_their_own_rates(piped):
    timed = [
        (k / RATES[n], n, x) for n, samples in recording(0).items() for k, x in enumerate(samples)
    ]
    text = "".join(f"{name},{x}\n" for _, name, x in sorted(timed))
    assert_same_predictions(piped("two.onnx - --fs EDA=8,TEMP=4", text)[1], from_file("two.onnx"))
    status, _, said = piped("two.onnx - --fs EDA=8,TEMP=4", "EDA 5\n")
    assert (status, said) == (1, "painfeat: the input had no sample of TEMP\n")


@pytest.mark.parametrize("bad", ["5,2", "five"])
def test_a_garbled_line_is_a_lost_sample(piped, bad):
    lines = list(map(str, recording(0)["EDA"][:400]))
    status, rows, said = piped("eda.onnx - --fs 8", "\n".join([*lines[:200], bad, *lines[201:]]))
    assert (status, rows["quality"].tolist()) == (0, ["ok", "ok", "gap", "ok", "ok"])
    assert re.search(r"1 garbled line.*line 201", said)
    assert_same_predictions(rows.drop(2), from_file("eda.onnx")[:5].drop(2))


@pytest.mark.parametrize("name", ["E\xffDA", "\x00EDA", "E\xe4A"])
def test_so_is_a_line_with_noise_in_its_name(piped, name):
    lines = [f"{name if k == 200 else 'EDA'} {x}" for k, x in enumerate(recording(0)["EDA"][:400])]
    _, rows, said = piped("eda.onnx - --fs 8", "\n".join(lines), "latin-1")
    assert re.search(r"1 garbled line.*line 201", said)
    assert_same_predictions(rows.drop(2), from_file("eda.onnx")[:5].drop(2))


def test_an_error_costs_nothing_before_it(piped):
    eda = recording(0)["EDA"][:400]
    status, rows, said = piped("eda.onnx - --fs 8", timed(np.arange(400) % 200 / 8, eda))
    assert (status, len(rows)) == (1, 2)
    assert "line 202: time runs backwards" in said


def test_a_sensor_that_falls_silent_and_comes_back(piped):
    timed = sorted(
        (k / RATES[n], n, x) for n, samples in recording(0).items() for k, x in enumerate(samples)
    )
    text = "".join(f"{n} {x}\n" for t, n, x in timed if not (n == "TEMP" and 100 <= t < 155))
    status, rows, _ = piped("two.onnx - --fs EDA=8,TEMP=4,BVP=64", text)
    assert (status, set(rows["quality"][10:16])) == (0, {"TEMP_missing"})
    assert rows["signals"][3:].tolist() == 7 * ["EDA+TEMP"] + 6 * ["EDA"] + 8 * ["EDA+TEMP"]
    assert_same_predictions(rows[:10], from_file("two.onnx")[:10])
    np.testing.assert_allclose(rows["p_none"][16:], from_file("two.onnx")["p_none"][16:], atol=0.01)


def test_raw_counts_of_acceleration_need_their_unit(piped):
    Path("worn").mkdir()
    for seed in range(4):
        sway = np.where(np.arange(240 * 32) < 120 * 32, 1, 9)
        counts = np.random.default_rng(seed).normal([[3], [60], [20]], sway).round()
        axes = {f"acc_{name} (g)": axis / 64 for name, axis in zip("xyz", counts, strict=True)}
        pd.DataFrame(axes).to_csv(f"worn/S{seed}.csv", index=False)
    assert (
        run("extract worn --fs 32 --window 10 --labels spans.csv --features motion -o m.csv") == 0
    )
    assert run("train m.csv --target hurt --model logistic --jobs 1 -o m.onnx") == 0
    lines = [f"{x} {y} {z}\n" for x, y, z in counts.T]
    status, rows, said = piped("m.onnx - --fs 32", "".join(lines))
    assert (status, len(rows), "no acceleration in g" in said) == (1, 0, True)
    model = pf.Model.load("m.onnx")
    for unit in ("g/64", "1/64g"):
        rows = piped("m.onnx - --fs 32", "".join(f"ACC ({unit}) {line}" for line in lines))[1]
        assert_same_predictions(rows, model.predict("worn/S3.csv", fs=32))
    Path("counts.csv").write_text("acc_x acc_y acc_z\n" + "".join(lines))
    with pytest.raises(ValueError, match="no acceleration in g"):
        model.predict("counts.csv", fs=32)


def test_classes_stay_text(piped):
    table = pf.io.read_features("t.csv")
    table["y"] = np.where(table["hurt"], "=1+1", "-a,b")
    pf.evaluate.train(table, "y", features="EDA", model="tree", n_jobs=1).save("m.onnx")
    assert run("predict m.onnx study/S0.npz -o p.csv") == 0
    live = piped("m.onnx - --fs 8", "\n".join(map(str, recording(0)["EDA"])))[1]
    for rows in (live, pd.read_csv("p.csv")):
        assert set(rows["prediction"]) == {"'=1+1", "'-a,b"}


def test_a_closed_pipe_ends_it_quietly():
    command = [sys.executable, "-m", "painfeat", "predict", "eda.onnx", "-", "--fs", "8"]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(command, text=True, **pipes) as process:
        assert process.stdout.readline().startswith("start_s")
        process.stdout.close()
        process.stdout = None  # On Windows, communicate would read it although it is closed.
        _, said = process.communicate("\n".join(map(str, recording(0)["EDA"])))
    assert (process.returncode, said) == (141, "")


def test_each_line_comes_while_the_input_is_open_with_numpy_and_the_runtime_alone():
    command = [sys.executable, "-c", BARE_COMMAND, "predict", "eda.onnx", "-", "--fs", "8"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes) as process:
        print(*recording(0)["EDA"][:112], sep="\n", file=process.stdin, flush=True)
        assert process.stdout.readline().startswith("start_s,end_s,quality,prediction,p_mild")
        assert process.stdout.readline().startswith("0.0,10.0,ok,none,")
    assert process.returncode == 0


def test_bench_times_a_model_with_those_alone():
    command = [sys.executable, "-c", BARE_COMMAND, "bench", "--model", "two.onnx", "--json"]
    report = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert (report["fs"], report["delay_s"]) == ({"EDA": 8, "TEMP": 4}, 4)
    assert 0 < report["latency_median_us"] <= report["latency_p99_us"]
