"""Tables and predictions of Signals and Recordings, held against those of the same files."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal

import painfeat as pf
from painfeat.io import Recording, Signal
from support import signals
from support.layouts import write_wristband

pytestmark = pytest.mark.filterwarnings("ignore:.*passes over")
SPANS = pd.DataFrame(
    {"subject": ["S1", "S1", "S2", "S2"], "start_s": [10, 60] * 2, "end_s": [50, 110] * 2}
).assign(pain=[0, 1] * 2)


@pytest.fixture
def recordings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed in (1, 2):
        write_wristband(Path(f"study/S{seed}"), seed)
    return {name: pf.io.read(f"study/{name}") for name in ("S1", "S2")}


def eda(seed=0, **facts):
    return Signal(signals.eda(240, 4, seed), **{"fs": 4, "name": "EDA"} | facts)


@pytest.mark.parametrize(
    "options",
    [
        {"signal": "EDA", "window": 10, "hop": 4},
        {"features": "auto", "window": 20, "labels": SPANS},
        {"features": ["EDA:scr", "BVP:ppg"], "window": 10, "events": True},
        {"features": "IBI:hrv", "labels": SPANS},
    ],
)
def test_the_table_and_its_record_are_those_of_the_files(recordings, options):
    table, of_files = (pf.io.extract(inputs, **options) for inputs in (recordings, "study"))
    assert_frame_equal(table, of_files.assign(source=of_files["subject"]), check_exact=True)
    assert table.attrs["painfeat"] == of_files.attrs["painfeat"] | {"inputs": []}


def test_a_model_of_it_predicts_from_memory_and_from_files(recordings):
    skins = {name: recording["EDA"] for name, recording in recordings.items()}
    table = pf.io.extract(skins, window=10, labels=SPANS)
    model = pf.evaluate.train(table, "pain", model="1nn", n_jobs=1)
    for inputs in (skins, recordings, "study"):
        rows = model.predict(inputs, labels=SPANS)
        assert rows["prediction"].tolist() == rows["pain"].tolist() == table["pain"].tolist()


@pytest.mark.parametrize(
    ("inputs", "sources", "subjects"),
    [
        (eda(), [""], [""]),
        (eda(name=""), [""], [""]),
        (Recording({"EDA": eda()}, subject="anna"), [""], ["anna"]),
        ([eda(1), eda(2)], ["[0]", "[1]"], ["", ""]),
        ({"P1": (eda(1), eda(2)), 2: eda()}, ["P1[0]", "P1[1]", "2"], ["P1", "P1", "2"]),
        ({"P1": Recording({"EDA": eda()}, subject="anna")}, ["P1"], ["P1"]),
        ({"a_rest": eda(), "b_rest": eda()}, ["a_rest", "b_rest"], ["a_rest", "b_rest"]),
    ],
)
def test_whose_the_rows_are(inputs, sources, subjects):
    table = pf.io.extract(inputs, window=60)
    assert (table["source"].tolist(), table["subject"].tolist()) == (sources, subjects)


def test_labels_name_a_recording_of_a_list():
    inputs, spans = {"P1": [eda(1), eda(2)]}, pd.DataFrame({"subject": ["P1"], "start_s": 0})
    spans = spans.assign(end_s=30, pain=1)
    with pytest.raises(ValueError, match=r"P1\[0\] and P1\[1\] are both subject 'P1'"):
        pf.io.extract(inputs, labels=spans)
    with pytest.warns(UserWarning, match=r"P1\[0\]: left out"):
        table = pf.io.extract(inputs, labels=spans.assign(file="P1[1]"))
    assert_allclose(table["mean"], [eda(2).values[:120].mean()])


@pytest.mark.parametrize("is_stated", [True, False])
def test_a_unit_is_converted_and_a_fault_repaired_on_a_copy(is_stated):
    conductance = eda().values
    resistance = 1000 / conductance
    resistance[[50, 130]] = resistance[50] / 2, np.nan
    before = resistance.copy()
    recording = Recording({"GSR": Signal(resistance, fs=4, unit="kOhm" if is_stated else "")})
    table = pf.io.extract(recording, window=30, unit=None if is_stated else "kOhm")
    assert table["quality"].tolist() == ["repaired", "gap"]
    assert_allclose(table["mean"][0], conductance[:120].mean(), rtol=1e-3)
    assert_array_equal(resistance, before)


@pytest.mark.parametrize("kind", [dict, pd.DataFrame])
def test_events_come_as_a_table_or_from_a_channel(kind):
    stated = Recording({"EDA": eda()}, events=kind({"time": [30, 10], "label": [2, 1]}))
    codes = np.repeat([0, 1, 0, 2, 0], [40, 4, 76, 4, 116])
    wired = Recording({"EDA": eda(), "trigger": Signal(codes, fs=4)})
    table = pf.io.extract(stated, features="scr", events=True)
    assert (table["event"].tolist(), table["onset_s"].tolist()) == (["1", "2"], [10, 30])
    assert_frame_equal(pf.io.extract(wired, features="scr", events_from="trigger"), table)
    with pytest.raises(ValueError, match="events must be like"):
        replace(stated, events=[10, 30])


def test_a_bad_recording_is_named_and_need_not_stop_the_others():
    inputs = {"P1": eda(name="ECG"), "P2": eda()}
    with pytest.raises(ValueError, match="P1: hcf is for EDA"):
        pf.io.extract(inputs, window=30)
    with pytest.warns(UserWarning, match="P1: hcf is for EDA"):
        assert set(pf.io.extract(inputs, window=30, errors="warn")["subject"]) == {"P2"}


@pytest.mark.parametrize(
    ("inputs", "options", "error", "cause"),
    [
        ({"P1": np.ones(240)}, {}, TypeError, r"got ndarray. .*Signal\(x, fs=4, name='EDA'\)}"),
        (Recording({"EDA": np.ones(240)}), {}, TypeError, "got ndarray"),
        (np.ones(240), {}, TypeError, "either paths, or Signals"),
        (["a.csv", eda()], {}, TypeError, "either paths, or Signals"),
        ({}, {}, ValueError, "no input"),
        ({"P1": eda(), "P2": []}, {}, ValueError, "'P2' has no recording"),
        ({"P1": [eda(), eda(name="TEMP")]}, {}, ValueError, "put channels in a Recording"),
        ({"P1": eda()}, {"subject_from": "code"}, ValueError, "keys are the subjects"),
        ({"P1": eda()}, {"fs": 8}, ValueError, "says 4 Hz"),
    ],
)
def test_what_is_refused(inputs, options, error, cause):
    with pytest.raises(error, match=cause):
        pf.io.extract(inputs, window=30, **options)
