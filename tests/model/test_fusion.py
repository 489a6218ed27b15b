"""Models of several signals, where a sensor is flagged, stops or comes back. Data are synthetic."""

import io
import json
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import painfeat as pf
from painfeat._cli import main
from support import signals
from support.models import assert_same_predictions, streamed

FS, SECONDS = 4, 600
FEATURES = {
    "EDA:hcf": {"features": ["mean", "std"]},
    "TEMP:temperature": {"features": ["temp_mean"]},
}


def samples_of(seed):
    """In the second half, the skin conducts more and is colder."""
    t, rng = np.arange(SECONDS * FS) / FS, np.random.default_rng(seed)
    late = 1 / (1 + np.exp((SECONDS / 2 - t) / 3))
    temp = 33 - late + 0.2 * np.sin(t / 9 + seed) + rng.normal(0, 0.005, len(t))
    return {"EDA": signals.eda(len(t), FS, seed) + 4 * late, "TEMP": temp}


def as_recording(samples):
    return pf.io.Recording({k: pf.io.Signal(x, fs=FS, name=k) for k, x in samples.items()})


def extracted(folder, first_label=0):
    spans = [
        {"subject": f"S{seed}", "start_s": start, "end_s": end, "hurt": hurt, "rating": 7.5 * hurt}
        for seed in range(5)
        for start, end, hurt in [(first_label, 300, 0), (300, 600, 1)]
    ]
    return pf.io.extract(folder, features=FEATURES, window=10, labels=pd.DataFrame(spans), n_jobs=1)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    for seed in range(5):
        np.savez(folder / f"S{seed}.npz", fs=FS, **samples_of(seed))
    return folder


@pytest.fixture(scope="module")
def table(study):
    return extracted(study)


@pytest.fixture(scope="module")
def both(table):
    return pf.evaluate.train(table, "hurt", model="logistic", n_jobs=1)


def without_eda(samples, start, end):
    eda = samples["EDA"].copy()
    eda[start * FS : end * FS] = np.nan
    return samples | {"EDA": eda}


@pytest.mark.parametrize(
    ("target", "name"),
    [("hurt", "logistic"), ("hurt", "forest"), ("hurt", "svm"), ("rating", "svr")],
)
def test_without_one_signal_it_predicts_as_a_model_of_the_other(table, target, name):
    train = lambda sets: pf.evaluate.train(table, target, features=sets, model=name, n_jobs=1)  # noqa: E731
    recording = as_recording(without_eda(samples_of(9), 200, 400))
    rows, of_temp = train(None).predict(recording), train("TEMP").predict(recording)
    assert set(rows["signals"][20:40]) == {"TEMP"}
    assert set(rows["signals"][:19]) == {"EDA+TEMP"}
    column = "p_1" if target == "hurt" else "prediction"
    assert_allclose(rows[column][20:40], of_temp[column][20:40], atol=1e-6)
    assert rows["prediction"][20:40].tolist() == pytest.approx(
        of_temp["prediction"][20:40].tolist()
    )
    assert not np.allclose(rows[column][:19], of_temp[column][:19], atol=1e-6) or name == "forest"


def test_evaluate_scores_such_windows_by_the_other_signal(table):
    X = table.filter(like="__").copy()
    is_lost = (table["subject"] == "S4") & (table.index % 3 == 0)
    X.loc[is_lost, ["EDA__mean", "EDA__std"]] = np.nan
    rows = pf.evaluate.classifiers(
        X,
        table["hurt"],
        table["subject"],
        models="logistic",
        test_subjects=["S4"],
        predictions=True,
    )
    others, temp = table["subject"] != "S4", table[["TEMP__temp_mean"]]
    plain = make_pipeline(StandardScaler(), LogisticRegression())
    expected = plain.fit(temp[others], table["hurt"][others]).predict_proba(temp[is_lost])[:, 1]
    assert_allclose(
        rows.groupby("window")["p_1"].first()[table.index[is_lost]], expected, atol=1e-6
    )


def test_only_a_model_of_several_signals_needs_the_new_format(table, both):
    alone = pf.evaluate.train(table, "hurt", features="EDA", model="logistic", n_jobs=1)
    assert (alone.recipe["format"], "fallback" in alone.recipe) == (1, False)
    assert (both.recipe["format"], both.recipe["fallback"]) == (2, True)


def second_by_second(stream, samples, is_silent):
    """Pushes each sensor's second, unless that sensor is silent then."""
    return [
        stream.push({name: values[second * FS : (second + 1) * FS]})
        for second in range(SECONDS)
        for name, values in samples.items()
        if not is_silent(name, second)
    ]


@pytest.mark.parametrize("silent", ["EDA", "TEMP"], ids=["pushed first", "pushed last"])
def test_a_sensor_that_stops_and_comes_back_costs_its_samples_alone(both, silent):
    samples, stream = samples_of(9), both.stream(FS)
    is_silent = lambda name, second: name == silent and 200 <= second < 397  # noqa: E731
    live = pd.DataFrame(
        np.concatenate([*second_by_second(stream, samples, is_silent), stream.flush()])
    )
    assert set(live["quality"][20:40]) == {f"{silent}_missing"}
    samples[silent][200 * FS : 397 * FS] = np.nan
    stored = both.predict(as_recording(samples))
    assert_same_predictions(live.drop(columns="quality"), stored)


def test_rows_go_on_after_the_wait_unless_it_is_endless(both):
    is_silent = lambda name, second: name == "EDA" and second >= 100  # noqa: E731
    for wait, first_late_row in [(30, 130), (np.inf, None)]:
        due = second_by_second(both.stream(FS, wait=wait), samples_of(9), is_silent)[200:]
        assert next((100 + k for k, rows in enumerate(due) if len(rows)), None) == first_late_row


def test_samples_that_were_only_held_back_keep_their_times(both):
    samples, stream = samples_of(9), both.stream(FS)
    rows = [stream.push({"EDA": samples["EDA"][k * FS : (k + 1) * FS]}) for k in range(100)]
    rows.append(stream.push({"TEMP": samples["TEMP"][: 100 * FS]}))
    rows += [stream.push({name: x[100 * FS :] for name, x in samples.items()}), stream.flush()]
    live = pd.DataFrame(np.concatenate(rows))
    assert set(live["signals"][:10]) == {"EDA"}
    assert_same_predictions(live[10:], both.predict(as_recording(samples))[10:])


@pytest.mark.skipif(sys.platform != "linux", reason="it reads the peak memory from /proc")
@pytest.mark.parametrize("alive", ["EDA", "TEMP"])
def test_memory_is_flat_for_a_day_with_a_dead_sensor(both, tmp_path, alive):
    both.save(tmp_path / "m.onnx")
    np.save(tmp_path / "x.npy", samples_of(9)[alive][:1000])
    program = f"""
import json, numpy as np, painfeat as pf
stream = pf.Model.load({str(tmp_path / "m.onnx")!r}).stream(4, hop=5)
x, rows, sizes = np.load({str(tmp_path / "x.npy")!r}), 0, []
for hour in range(24):
    for piece in np.resize(np.r_[x, x[::-1]], 3600 * 4).reshape(-1, 40):
        rows += len(stream.push({{{alive!r}: piece}}))
    sizes.append(int(open("/proc/self/statm").read().split()[1]) * 4096)
print(json.dumps([rows, sizes]))
"""
    ran = subprocess.run([sys.executable, "-c", program], capture_output=True, check=True)
    rows, sizes = json.loads(ran.stdout)
    assert rows >= 24 * 720 - 3
    assert sizes[-1] - sizes[1] < 200_000


def test_the_rate_and_samples_of_a_signal_that_it_does_not_use_are_ignored(table):
    model = pf.evaluate.train(table, "hurt", features="EDA", model="logistic", n_jobs=1)
    live = streamed(model.stream({"EDA": FS, "TEMP": FS}), samples_of(9), [50])
    assert_same_predictions(live, model.predict(as_recording(samples_of(9))))


class TestCalibration:
    @pytest.fixture(scope="class")
    @classmethod
    def late(cls, study):
        return extracted(study, first_label=100)

    def test_labels_that_start_late_do_not_move_it(self, table, late):
        whole = pf.evaluate.calibrate(table, 60)
        expected = whole[whole["start_s"] >= 100].filter(like="__")
        assert_array_equal(pf.evaluate.calibrate(late, 60).filter(like="__"), expected)
        assert expected.notna().all(axis=None)

    def test_files_with_and_without_labels_and_a_stream_agree(self, study, late):
        model = pf.evaluate.train(late, "hurt", model="logistic", calibrate=60, n_jobs=1)
        spans = pd.DataFrame({"subject": ["S1"], "start_s": 100, "end_s": 600})
        labelled = model.predict(study / "S1.npz", labels=spans)
        live = streamed(model.stream(FS), samples_of(1), [50])
        assert_same_predictions(live, model.predict(study / "S1.npz"))
        assert_same_predictions(live[10:], labelled)

    def test_it_says_so_if_the_recordings_are_gone(self, late):
        moved = late.copy()
        moved.attrs["painfeat"]["inputs"] = ["elsewhere"]
        with pytest.warns(UserWarning, match="first labelled windows.*cannot be read again"):
            calibrated = pf.evaluate.calibrate(moved, 60)
        assert calibrated["start_s"][calibrated["quality"] == "calibrating"].max() == 150

    def test_no_file_stands_in_for_a_recording_in_memory(self, study, monkeypatch):
        monkeypatch.chdir(study)
        spans = pd.DataFrame({"subject": ["S1.npz"], "start_s": 100, "end_s": 600})
        inputs = {"S1.npz": as_recording(samples_of(9))}
        table = pf.io.extract(inputs, features=FEATURES, window=10, labels=spans)
        with pytest.warns(UserWarning, match="first labelled windows.*they were in memory"):
            pf.evaluate.calibrate(table, 60)

    def test_a_sensor_that_starts_late_is_calibrated_on_its_first_windows(self, table):
        model = pf.evaluate.train(table, "hurt", model="logistic", calibrate=60, n_jobs=1)
        samples = without_eda(samples_of(9), 0, 100)
        rows = model.predict(as_recording(samples))
        assert rows["signals"].fillna("")[[5, 6, 15, 17]].tolist() == [
            "",
            "TEMP",
            "TEMP",
            "EDA+TEMP",
        ]
        assert_same_predictions(streamed(model.stream(FS), samples, [50]), rows)


class TestReplay:
    @pytest.fixture
    def replayed(self, both, study, tmp_path, capsys):
        both.save(tmp_path / "m.onnx")

        def replayed(*options):
            status = main(["predict", str(tmp_path / "m.onnx"), str(study / "S1.npz"), *options])
            return status, capsys.readouterr()

        return replayed

    @pytest.mark.parametrize(("options", "seconds"), [([], 600), (["--speed", "20"], 30)])
    def test_it_gives_the_files_rows_at_their_pace(
        self, both, study, replayed, monkeypatch, options, seconds
    ):
        now = [0.0]
        monkeypatch.setattr(time, "monotonic", lambda: now[0])
        monkeypatch.setattr(time, "sleep", lambda pause: now.__setitem__(0, now[0] + pause))
        status, printed = replayed("--replay", *options)
        assert (status, now[0]) == (0, pytest.approx(seconds))
        assert_same_predictions(
            pd.read_csv(io.StringIO(printed.out)), both.predict(study / "S1.npz")
        )

    @pytest.mark.parametrize(
        ("options", "cause"),
        [
            (["--replay", "-o", "p.csv"], "with no -o"),
            (["--speed", "2", "-o", "p.csv"], "--speed goes with --replay"),
            (["--replay", "--speed", "0"], "--speed must be"),
            (["--replay", "--signal", "EDA=TEMP"], "the model needs EDA"),
        ],
    )
    def test_a_mistake_is_named(self, replayed, options, cause):
        status, printed = replayed(*options)
        assert (status, cause in printed.err, Path("p.csv").exists()) == (1, True, False)
