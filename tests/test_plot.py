"""The pictures show the numbers that the functions give."""

import io

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import painfeat as pf
from support import signals


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def drawn(figure, panel=0):
    figure.savefig(io.BytesIO())
    return {line.get_label(): line.get_xydata().T for line in figure.axes[panel].lines}


def test_eda_with_a_gap():
    x = signals.eda(4000, 32, seed=0)
    x[100:200] = np.nan
    figure = pf.plot.eda(pf.io.Signal(x, fs=32, start=10))
    tonic, phasic = pf.decompose(x[200:], fs=32)
    assert_array_equal(drawn(figure)["tonic"][1, 200:], tonic)
    assert_array_equal(drawn(figure, 1)["phasic"][1, 200:], phasic)
    peaks = pf.scr_peaks(x[200:], fs=32)["peak"]
    assert len(peaks) > 0
    assert_allclose(drawn(figure)["response peak"][0, -len(peaks) :], 10 + 200 / 32 + peaks)


def test_quiet_eda_has_no_marks_and_needs_a_rate():
    assert drawn(pf.plot.eda(np.full(40, 5.0), fs=4))["response peak"].size == 0
    with pytest.raises(TypeError, match="fs must be given"):
        pf.plot.eda(np.full(40, 5.0))


def test_beats_and_pulses():
    ecg, ppg = signals.ecg(2000, 200), signals.ppg(2000, 200)
    peaks = pf.r_peaks(ecg, fs=200)
    assert_allclose(drawn(pf.plot.beats(ecg, fs=200))["R peak"], [peaks / 200, ecg[peaks]])
    figure = pf.plot.beats(pf.io.Signal(ppg, fs=200, name="BVP"))
    assert_array_equal(drawn(figure)["foot"][0], pf.pulses(ppg, fs=200)["foot"])


def test_feature_by_level():
    columns = {"subject": list("aabbaabb"), "level": ["$_^$"] * 4 + ["hot"] * 4}
    table = pd.DataFrame(columns | {"x": [1, 3, 5, np.nan, 7, 9, 2, 4]})
    figure = pf.plot.feature_by_level(table, "x")
    assert [line[1].tolist() for line in list(drawn(figure).values())[:2]] == [[2, 8], [5, 3]]


def test_scores_by_subject():
    scores = pd.DataFrame(
        {"features": "hcf", "subject": list("abab"), "windows": 4, "mae": [3, 1, 5, 1]}
    )
    _, axes = plt.subplots()
    figure = pf.plot.scores_by_subject(scores, ax=axes)
    assert [label.get_text() for label in axes.get_xticklabels()] == ["b", "a"]
    assert drawn(figure)["features hcf"].tolist() == [[1, 0], [4, 1]]


def test_a_time_range_with_artefacts_and_events():
    events = np.array([(8, "$_^$"), (73, "heat")], [("time", float), ("label", object)])
    figure = pf.plot.eda(signals.contact_loss(), fs=4, start=30, end=80, events=events)
    assert drawn(figure)["EDA"][0, [0, -1]].tolist() == [30, 80]
    assert drawn(figure)["response peak"][0].tolist() == [76]
    areas = {area.get_label(): area.get_paths() for area in figure.axes[0].collections}
    assert_allclose(
        [path.get_extents().intervalx for path in areas["artefact"]], [[35, 60.5]], atol=0.5
    )
    assert [path.vertices[0, 0] for path in areas["event"]] == [73]
    assert [text.get_text() for text in figure.axes[1].texts] == ["heat"]
    with pytest.raises(ValueError, match="runs from 0 to 89"):
        pf.plot.eda(signals.contact_loss(), fs=4, start=100)


@pytest.mark.parametrize("method", [None, "slope"])
def test_windows_show_the_responses_that_hcf_counts(method):
    windows = pf.io.sliding(pf.io.Signal(signals.eda(3200, 32), fs=32), 10)
    counts = pf.hcf(windows, features="scr_count", scr_method=method or "threshold")
    peaks = drawn(pf.plot.eda(windows, method=method))["response peak"][0]
    assert_array_equal(np.histogram(peaks, np.arange(0, 101, 10))[0], counts[:, 0])
