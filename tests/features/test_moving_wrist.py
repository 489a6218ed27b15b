"""A pulse that may be the arm's rhythm has the quality ``motion``."""

import io
import sys
from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import painfeat as pf
from painfeat._cli import main
from painfeat._features.choice import configured
from painfeat._features.processor import SignalProcessor
from reference import arm_rhythm
from support.models import assert_same_predictions, streamed, table_of, write_study
from support.moving_wrist import PPG_RATE, moving_wrist, rate_within

AXES = ["ACC_x", "ACC_y", "ACC_z"]
UNCHECKED = "motion could not be checked"
#: The rule was chosen on lower seeds.
FIRST_SEED = 1000


def runner(**settings):
    """Two minutes in which the steps drown the pulse."""
    usual = {"artefact": 10, "heart": 125, "cadence": 165, "order": 1, "others": 0.1}
    return moving_wrist(0, **usual | settings)


def stopping(fs=32):
    """The runner, whose pulse is clear in the second minute."""
    wrist, clear = runner(acceleration_fs=fs), runner(artefact=0)
    half = 60 * PPG_RATE
    return wrist._replace(ppg=np.r_[wrist.ppg[:half], clear.ppg[half:]])


STOPPING = ["motion", "motion", "ok", "ok"]


def axes_of(acceleration, fs=32, **fields):
    named = zip(AXES, acceleration, strict=False)
    return [pf.io.Signal(axis, fs=fs, name=name, **fields) for name, axis in named]


def rows_of(ppg, axes, window=30):
    """Give the windows' starts, qualities and rates."""
    signal = pf.io.Signal(ppg, fs=PPG_RATE, name="BVP")
    windows = pf.io.sliding(signal, window=window)
    rates = configured("ppg", {"features": ["hr"]}, False)
    rows = SignalProcessor(signal, [rates], axes=lambda: axes).rows(windows.first, windows.length)
    return rows.start_s, rows.quality, rows.values[:, 0]


def qualities(wrist, axes):
    return rows_of(wrist.ppg, axes)[1].tolist()


def frame_of(wrist):
    times = np.arange(len(wrist.ppg)) / PPG_RATE
    axes = dict(zip(AXES, wrist.acceleration, strict=True))
    return pd.DataFrame({"time": times, "BVP": wrist.ppg, **axes})


@pytest.fixture
def file(tmp_path):
    frame_of(stopping(PPG_RATE)).to_csv(tmp_path / "P1.csv", index=False)
    return tmp_path / "P1.csv"


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pulse")
    write_study(folder)
    table = table_of(folder, "ppg", signal="BVP", window=30)
    return pf.evaluate.train(table, "hurt", model="logistic", n_jobs=1)


@pytest.fixture(scope="module")
def model_file(model, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "m.onnx"
    model.save(path)
    return path


@pytest.mark.parametrize("window", [30, 10, 5])
@pytest.mark.parametrize("activity", ["running", "walking", "cycling"])
def test_few_rates_of_a_moving_wrist_are_wrong(activity, window):
    counts = Counter()
    for seed in range(FIRST_SEED, FIRST_SEED + 200):
        wrist = moving_wrist(seed, activity, change=[0, 0, 40][seed % 3], seconds=60)
        for name, axes in [("unchecked", []), ("checked", axes_of(wrist.acceleration))]:
            for start, quality, rate in zip(*rows_of(wrist.ppg, axes, window), strict=True):
                error = abs(rate - rate_within(wrist.beats, start, start + window))
                counts[f"{name}, wrong"] += error > 10
                counts[f"{name}, right"] += error <= 10
                assert quality != "motion" or np.isnan(rate)
    shares = {name: float(100 * count / (200 * 60 / window)) for name, count in counts.items()}
    print(activity, f"{window} s, in %:", {name: round(share, 1) for name, share in shares.items()})
    assert shares["unchecked, wrong"] > 10
    assert shares["checked, wrong"] <= (2 if activity == "running" or window >= 10 else 3)


@pytest.mark.parametrize("window", [30, 10, 5])
def test_a_pulse_that_the_motion_does_not_reach_is_kept(window):
    kept = []
    for seed in range(FIRST_SEED, FIRST_SEED + 200):
        wrist = moving_wrist(seed, artefact=0, seconds=60)
        starts, words, _ = rows_of(wrist.ppg, axes_of(wrist.acceleration), window)
        for start, quality in zip(starts, words, strict=True):
            heart, steps = (rate_within(x, start, start + window) for x in wrist[2:])
            if min(abs(heart - steps * order) for order in (0.5, 1, 1.5, 2)) > 10:
                kept.append(quality == "ok")
    print(f"{window} s: {100 * np.mean(kept):.1f} % of {len(kept)} are kept")
    assert np.mean(kept) >= (0.95 if window >= 10 else 0.9)


@pytest.mark.parametrize("window", [30, 10, 5])
def test_seated_wrists_keep_their_pulse(data, window):
    for name in ("predict-S02", "hongn-S07"):
        table = pf.io.extract(data / "e4-raw" / name, signal="BVP", features="ppg", window=window)
        counts = Counter(table["quality"])
        print(name, f"{window} s: {counts['ok']} ok, {counts['motion']} motion")
        assert counts["ok"] >= 0.95 * (counts["ok"] + counts["motion"])


@pytest.mark.parametrize("name", ["predict-S02", "hongn-S07"])
def test_seated_wrists_count_as_checked(data, name, tmp_path, capsys):
    options = ["--features", "BVP:ppg", "--window", "5", "-o", str(tmp_path / "table.csv")]
    assert main(["extract", str(data / "e4-raw" / name), *options]) == 0
    assert UNCHECKED not in capsys.readouterr().err


def test_it_agrees_with_its_twin():
    verdicts = Counter()
    for seed in range(60):
        wrist = moving_wrist(seed, ["running", "cycling"][seed % 2], seconds=30)
        (quality,) = qualities(wrist, axes_of(wrist.acceleration))
        if quality != "no_beats":
            feet = np.sort(pf.pulses(wrist.ppg, fs=PPG_RATE)["foot"])
            verdicts[quality == "motion", arm_rhythm.may_be_the_arms(feet, wrist[1], 32)] += 1
    assert set(verdicts) == {(True, True), (False, False)}


@pytest.mark.parametrize("order", [0.5, 1, 2])
@pytest.mark.parametrize("change", [0, 50])
def test_the_swing_the_step_and_its_harmonic_give_no_rate(order, change):
    wrist = runner(order=order, cadence=130, heart=95, change=change)
    _, words, rates = rows_of(wrist.ppg, axes_of(wrist.acceleration))
    assert "motion" in words
    assert np.isnan(rates).all()


@pytest.mark.parametrize("fs", [4, 10, 25, 52.3, 200, 1000])
def test_any_rate_of_the_accelerometer_serves(fs):
    wrist = stopping(fs)
    assert qualities(wrist, axes_of(wrist.acceleration, fs)) == STOPPING


@pytest.mark.parametrize(
    ("gain", "offset", "unit"),
    [(9.81, 0, "m/s²"), (9.81, 0, ""), (1000, 0, "mg"), (4096, 0, ""), (100, 512, "counts")],
)
def test_any_unit_serves(gain, offset, unit):
    wrist = stopping()
    assert qualities(wrist, axes_of(gain * wrist.acceleration + offset, unit=unit)) == STOPPING
    # The heart's own recoil is no motion.
    clear = runner(artefact=0)
    recoil = 0.004 * clear.ppg[::2] + np.array([[0], [0.6], [0.8]])
    assert qualities(clear, axes_of(gain * recoil + offset, unit=unit)) == ["ok"] * 4


def test_one_axis_serves_and_so_do_three_without_gravity():
    wrist = stopping()
    assert qualities(wrist, axes_of(wrist.acceleration[:1])) == STOPPING
    centred = wrist.acceleration - wrist.acceleration.mean(axis=1, keepdims=True)
    assert qualities(wrist, axes_of(centred)) == STOPPING


def test_it_is_used_as_far_as_it_goes():
    wrist = runner()
    late = axes_of(wrist.acceleration[:, 40 * 32 : 80 * 32], start=40)
    assert qualities(wrist, late) == ["ok", "motion", "motion", "ok"]
    early = [replace(axis, start=-5) for axis in axes_of(np.pad(wrist[1], [(0, 0), (160, 0)]))]
    assert qualities(wrist, early) == ["motion"] * 4
    wrist = stopping()
    holed = wrist.acceleration.copy()
    holed[:, ::3] = holed[0, :900] = holed[:, 1000:1500] = holed[:, 2500:2600] = np.nan
    holed[1, 77] = np.inf
    assert qualities(wrist, axes_of(holed)) == STOPPING


@pytest.mark.parametrize("value", [0, np.nan, 1e308])
def test_a_dead_accelerometer_flags_nothing(value):
    assert qualities(runner(), axes_of(np.full((3, 3840), value))) == ["ok"] * 4


@pytest.mark.parametrize("features", ["ppg", "hrv", ["ppg", "catch22"]])
@pytest.mark.filterwarnings("ignore:.*is a pulse wave")
def test_a_files_acceleration_changes_only_the_flagged_pulse(file, tmp_path, features):
    pd.read_csv(file, dtype=str).drop(columns=AXES).to_csv(tmp_path / "bare.csv", index=False)
    settings = {"signal": "BVP", "features": features, "window": 30}
    table, bare = (pf.io.extract(path, **settings) for path in (file, tmp_path / "bare.csv"))
    assert table["quality"].tolist() == STOPPING
    assert list(table) == list(bare)
    others = [name for name in table if name.endswith(("start_s", "end_s", "dfa"))]
    assert table[others].equals(bare[others])
    assert table.iloc[2:, 2:].equals(bare.iloc[2:, 2:])
    assert table.filter(regex="hr$|rr_|pulse_").iloc[:2].isna().all(axis=None)
    kept = pf.io.extract(file, keep_flagged=True, **settings)
    assert kept["quality"].tolist() == STOPPING
    assert kept.iloc[:, 5:].equals(bare.iloc[:, 5:])


def test_an_e4_folder_and_signals_at_their_own_rates(tmp_path):
    wrist = stopping()
    (tmp_path / "P1").mkdir()
    np.savetxt(tmp_path / "P1/BVP.csv", np.r_[1.6e9, PPG_RATE, wrist.ppg], "%.4f")
    late = [[1.6e9 + 2] * 3, [32] * 3, *np.round(64 * wrist.acceleration[:, 64:].T)]
    np.savetxt(tmp_path / "P1/ACC.csv", late, "%d", ",")
    axes = dict(zip(AXES, wrist.acceleration, strict=True))
    rates = {f"{name}_fs": 32 for name in AXES}
    np.savez(tmp_path / "P2.npz", BVP=wrist.ppg, BVP_fs=PPG_RATE, **axes, **rates)
    for name in ("P1", "P2.npz"):
        table = pf.io.extract(tmp_path / name, features="BVP:ppg", window=30, fs=PPG_RATE)
        assert table["quality"].tolist() == STOPPING


def test_a_set_without_a_rate_is_not_flagged(file):
    table = pf.io.extract(file, signal="BVP", features="catch22", window=30)
    assert set(table["quality"]) == {"ok"}


@pytest.mark.filterwarnings("ignore:.*auto passes over")
def test_the_axes_are_found_however_the_table_is_asked_for(file):
    expected = ["BVP_motion", "BVP_motion", "ok", "ok"]
    assert pf.io.extract(file, features="auto", window=30)["quality"].tolist() == expected
    assert pf.io.extract(file, features="ppg", window=30)["quality"].tolist() == STOPPING
    frame = pd.read_csv(file)
    frame.assign(**{f"Chest_{name}": 0.5 for name in AXES}).to_csv(file, index=False)
    assert pf.io.extract(file, features="BVP:ppg", window=30)["quality"].tolist() == STOPPING
    frame.rename(columns=dict(zip(AXES, "xyz", strict=True))).to_csv(file, index=False)
    table = pf.io.extract(file, features=["BVP:ppg", "x,y,z:motion"], window=30)
    assert table["quality"].tolist() == expected


def test_a_slower_accelerometer_may_leave_cells_empty(file):
    frame = pd.read_csv(file).drop(columns="time")
    frame.loc[frame.index % 4 > 0, AXES] = np.nan
    frame.to_csv(file, index=False)
    table = pf.io.extract(file, features="BVP:ppg", window=30, fs=PPG_RATE)
    assert table["quality"].tolist() == STOPPING


def test_each_subject_of_a_file_has_their_acceleration(file):
    moving = pd.read_csv(file)
    still = moving.assign(subject="A", **dict.fromkeys(AXES, 0.6))
    pd.concat([still, moving.assign(subject="B")]).to_csv(file, index=False)
    table = pf.io.extract(file, features="BVP:ppg", window=30)
    assert table["quality"].tolist() == ["ok"] * 4 + STOPPING


def test_the_summary_says_once_what_could_not_be_checked(file, tmp_path, capsys):
    def said(features="BVP:ppg"):
        output = tmp_path.with_suffix(".csv")
        options = ["--features", features, "--window", "30", "-o", str(output)]
        assert main(["extract", str(tmp_path), *options]) == 0
        return capsys.readouterr().err

    summary = said()
    assert "2 motion" in summary
    assert UNCHECKED not in summary
    frame = pd.read_csv(file, dtype=str)
    frame.drop(columns=AXES).to_csv(tmp_path / "P2.csv", index=False)
    frame.loc[5000, "ACC_y"] = "broken"
    frame.to_csv(tmp_path / "P3.csv", index=False)
    summary = said()
    assert summary.count(UNCHECKED) == 1
    assert f"{UNCHECKED} in 8 " in summary
    assert "12 windows from 3 file(s)" in summary
    assert UNCHECKED not in said("BVP:catch22")


def dead_axes(fault):
    """Give the runner's acceleration at the PPG's rate, as a sensor with this fault does."""
    axes = runner(acceleration_fs=PPG_RATE).acceleration
    late = np.arange(axes.shape[1]) >= 61 * PPG_RATE
    glitches = np.arange(axes.shape[1]) % (8 * PPG_RATE) == 9
    return {
        "zero": 0 * axes,
        "stuck": 0 * axes + [[0], [0.6], [0.8]],
        "glitching": axes * glitches,
        "held at 1 Hz": np.roll(axes[:, ::64].repeat(64, axis=1), 7, axis=1),
        "held at 2 Hz": axes[:, ::32].repeat(32, axis=1),
        "held at 8 Hz": axes[:, ::8].repeat(8, axis=1),
        "stuck halfway": np.where(late, axes[:, -1:], axes),
        "one axis left": axes * [[1], [0], [0]],
    }[fault]


def piped(model_file, fs, text, monkeypatch, capsys):
    """Give the qualities of a pipe's windows, and what it says."""
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
    assert main(["predict", str(model_file), "-", "--fs", fs]) == 0
    out, said = capsys.readouterr()
    return pd.read_csv(io.StringIO(out))["quality"].tolist(), said


def summary_of(file, capsys):
    options = ["--features", "BVP:ppg", "--window", "30", "-o", str(file.with_name("table.csv"))]
    assert main(["extract", str(file), *options]) == 0
    return capsys.readouterr().err


@pytest.mark.parametrize(
    ("fault", "count"),
    [
        *((fault, 4) for fault in ("zero", "stuck", "glitching", "held at 1 Hz", "held at 2 Hz")),
        ("stuck halfway", 2),
        ("held at 8 Hz", 0),
        ("one axis left", 0),
    ],
)
def test_a_dead_accelerometer_is_no_check(fault, count, file, model_file, monkeypatch, capsys):
    frame_of(runner()._replace(acceleration=dead_axes(fault))).to_csv(file, index=False)
    summary = summary_of(file, capsys)
    _, live = piped(model_file, "64", file.read_text("utf-8"), monkeypatch, capsys)
    for said in (summary, live):
        assert f"{UNCHECKED} in {count} " in said if count else UNCHECKED not in said


def test_a_still_arm_on_a_coarse_accelerometer_is_checked(file, capsys):
    wrist = runner(artefact=0)
    noise = np.random.default_rng(0).normal(0, 0.2, (3, len(wrist.ppg) // 2))
    counts = np.round(noise + np.array([[0], [38], [51]])).repeat(2, axis=1)
    frame_of(wrist._replace(acceleration=counts / 64)).to_csv(file, index=False)
    summary = summary_of(file, capsys)
    assert UNCHECKED not in summary
    assert " flagged (" not in summary


def test_a_pipe_says_once_what_could_not_be_checked(file, model_file, monkeypatch, capsys):
    frame = pd.read_csv(file, dtype=str)
    for text in (frame.drop(columns=AXES).to_csv(index=False), "\n".join(frame["BVP"])):
        words, said = piped(model_file, "64", text, monkeypatch, capsys)
        assert words == ["ok"] * 4
        assert said.count(UNCHECKED) == said.count(f"{UNCHECKED} in 4 ") == 1


@pytest.mark.parametrize(
    ("title", "gain", "is_used"),
    [
        ("{} (g)", 1, True),
        ("{} [m/s²]", 9.81, True),
        ("{}-axis (m/s^2)", 9.81, True),
        ("{} (mg)", 1000, True),
        ("{}", 1, False),
        ("{} (mm)", 1, False),
        ("{} (m/s)", 1, False),
        ("{} (mG)", 1, False),
        ("Load {} (g)", 1, False),
    ],
)
@pytest.mark.filterwarnings("ignore:.*auto passes over")
def test_x_y_and_z_go_by_their_unit(title, gain, is_used, file, model_file, monkeypatch, capsys):
    frame = pd.read_csv(file)
    frame[AXES] *= gain
    frame.columns = ["time", "BVP", *map(title.format, "XYZ")]
    frame.to_csv(file, index=False)
    expected = STOPPING if is_used else ["ok"] * 4
    assert pf.io.extract(file, features="BVP:ppg", window=30)["quality"].tolist() == expected
    assert piped(model_file, "64", file.read_text("utf-8"), monkeypatch, capsys)[0] == expected
    table = pf.io.extract(file, features="auto", window=30)
    assert any("motion_share" in name for name in table) == is_used


@pytest.mark.parametrize("options", [[], ["--ppg", "BVP"]])
def test_the_list_of_beats_leaves_the_steps_out(file, tmp_path, options, capsys):
    def listed():
        assert main(["beats", str(file), "-o", str(tmp_path / "beats.csv"), *options]) == 0
        return pd.read_csv(tmp_path / "beats.csv")

    checked = listed()
    assert "gives no beats in" in capsys.readouterr().err
    pd.read_csv(file, dtype=str).drop(columns=AXES).to_csv(file, index=False)
    bare = listed()
    assert (bare["time_s"] < 60).sum() > 100
    assert 60 < checked["time_s"][0] < 75
    assert np.isnan(checked["interval_ms"][0])
    assert checked[1:].equals(bare[-len(checked) :].reset_index(drop=True)[1:])


def test_inspect_counts_it(file, capsys):
    assert main(["inspect", str(file), "--signal", "BVP", "--window", "30"]) == 0
    assert "50 % (not: 2 motion)" in capsys.readouterr().out


@pytest.mark.filterwarnings("ignore:.*there is no ECG")
def test_autonomic_takes_no_measure_from_such_a_pulse(file):
    names = ["b_hr", "e_hr", "e_bvp"]
    features = {"autonomic": {"features": names}}
    for signal in (None, "ppg=BVP"):
        table = pf.io.extract(file, signal=signal, features=features, window=30, baseline=(90, 120))
        assert table["quality"].tolist() == ["ppg_motion", "ppg_motion", "ok", "ok"]
        assert_array_equal(table[names].isna(), [[0, 1, 1]] * 2 + [[0, 0, 0]] * 2)
    row = pf.autonomic(pf.io.read(file), baseline=(90, 120), state=(0, 30), features=names)
    assert_array_equal(np.isnan(row), [0, 1, 1])


@pytest.mark.parametrize("pieces", [(1, 1), (7, 240), (240, 7), (960, 960)])
def test_a_stream_agrees_however_the_two_arrive(pieces):
    wrist = stopping()
    settings = {"window": 10, "features": {"ppg": {"features": ["hr"]}}, "quality": True}
    stream = pf.Stream(fs=PPG_RATE, acceleration_fs=32, **settings)
    pulses = iter(np.array_split(wrist.ppg, pieces[0]))
    axes = iter(np.array_split(wrist.acceleration, pieces[1], axis=1))
    pushes = [stream.push(next(pulses, []), next(axes, None)) for _ in range(max(pieces))]
    _, words, rates = rows_of(wrist.ppg, axes_of(wrist.acceleration), window=10)
    assert words.tolist() == ["motion"] * 6 + ["ok"] * 6
    assert_array_equal(np.concatenate([rows.quality for rows in pushes]), words)
    assert_array_equal(np.concatenate([rows.X[:, 0] for rows in pushes]), rates)


@pytest.mark.parametrize("invert", [None, False])
def test_a_short_window_is_judged_with_the_seconds_before_it(invert):
    wrist = stopping()
    features = {"ppg": {"features": ["hr"], "invert": invert}}
    stream = pf.Stream(fs=PPG_RATE, acceleration_fs=32, window=4, features=features, quality=True)
    pieces = zip(np.split(wrist.ppg, 120), np.split(wrist.acceleration, 120, axis=1), strict=True)
    live = np.concatenate([stream.push(*piece).quality for piece in pieces]).tolist()
    assert live[:15] + live[17:] == ["motion"] * 15 + ["ok"] * 13
    assert live == rows_of(wrist.ppg, axes_of(wrist.acceleration), window=4)[1].tolist()


def test_a_stream_waits_for_acceleration_until_it_is_flushed():
    settings = {"fs": PPG_RATE, "window": 30, "features": "ppg"}
    stream, wrist = pf.Stream(quality=True, acceleration_fs=32, **settings), runner()
    assert stream.push(wrist.ppg, wrist.acceleration[:, :960]).quality.tolist() == ["motion"]
    assert stream.samples_seen == len(wrist.ppg)
    assert stream.flush().quality.tolist() == ["ok"] * 3
    with pytest.raises(ValueError, match=r"shape \(3, n\), got \(3840, 3\)"):
        stream.push([], wrist.acceleration.T)
    with pytest.raises(ValueError, match="give the Stream acceleration_fs"):
        pf.Stream(quality=True, **settings).push([], wrist.acceleration)
    with pytest.raises(ValueError, match="goes with quality"):
        pf.Stream(acceleration_fs=32, **settings)


def test_a_model_uses_acceleration_that_it_was_not_trained_with(model, file):
    stored, wrist = model.predict(file), stopping(PPG_RATE)
    assert stored["quality"].tolist() == STOPPING
    assert stored["prediction"].isna().tolist() == [True, True, False, False]
    assert model.predict(pf.io.read(file))["quality"].tolist() == STOPPING
    samples = {"BVP": wrist.ppg, "ACC": wrist.acceleration}
    for fs in (PPG_RATE, dict.fromkeys(samples, PPG_RATE)):
        assert_same_predictions(streamed(model.stream(fs), samples, [700, 33, 5]), stored)
    for fs in (PPG_RATE, {"BVP": PPG_RATE}):
        assert model.stream(fs).push(wrist.ppg)["quality"].tolist() == ["ok"] * 4
    with pytest.raises(ValueError, match="lacks the rate of ACC"):
        model.stream({"BVP": PPG_RATE}).push(samples)


def test_piped_acceleration_is_used(model_file, file, monkeypatch, capsys):
    frame = pd.read_csv(file, dtype=str)
    frame.loc[500, "ACC_y"] = "broken"
    for fs in ("64", "BVP=64"):
        assert piped(model_file, fs, frame.to_csv(index=False), monkeypatch, capsys)[0] == STOPPING
    wrist = stopping()
    pairs = zip(wrist.ppg.reshape(-1, 2), wrist.acceleration.T, strict=True)
    lines = "".join(f"BVP {a}\nBVP {b}\nACC {x} {y} {z}\n" for (a, b), (x, y, z) in pairs)
    assert piped(model_file, "BVP=64,ACC=32", lines, monkeypatch, capsys)[0] == STOPPING
    assert piped(model_file, "64", lines, monkeypatch, capsys)[0] == ["ok"] * 4
