"""The mean response of each condition, against NumPy and SciPy."""

import io

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import painfeat as pf
from painfeat._features.processor import SignalProcessor
from painfeat.plot._event_locked import Trials
from support import signals
from support.layouts import write_biovid, write_painmonit

TIMES = np.linspace(-2, 15, 341)


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def response(times):
    return np.exp(-(((times - 7) / 2) ** 2))


def recording(sizes, labels="heat", fs=20, unit="µS"):
    """Synthetic EDA on a slope, with a response of each size, at 10 s and then every 30 s."""
    time, onsets = np.arange(30 * len(sizes) * fs) / fs, 10 + 30 * np.arange(len(sizes))
    values = 5 + time / 100 + response(time[:, None] - onsets) @ sizes
    events = {"time": onsets, "label": np.broadcast_to(labels, len(sizes))}
    return pf.io.Recording({"EDA": pf.io.Signal(values, fs=fs, name="EDA", unit=unit)}, events)


def means(figure):
    figure.savefig(io.BytesIO())
    return {line.get_label(): line.get_ydata() for line in figure.axes[0].lines[2:]}


def title(figure):
    return figure.axes[0].get_title("left")


def assert_band(figure, sizes):
    """The first band is SciPy's interval of these sizes, at the responses' peak."""
    outline = figure.axes[0].collections[0].get_paths()[0].vertices
    expected = stats.ttest_1samp(sizes, 0).confidence_interval()
    assert_allclose(np.sort(outline[np.isclose(outline[:, 0], 7), 1]) - 0.08, expected, atol=1e-3)


def assert_mean(drawn, size, atol=1e-3):
    assert_allclose(drawn[:-5], (size * response(TIMES) + (TIMES + 1) / 100)[:-5], atol=atol)


def test_subjects_count_alike_and_a_flagged_trial_does_not_count():
    study = {"a": recording([1, 2, 3, 2, 9]), "b": recording([0.5]), "c": recording([1, 0.6])}
    study["a"]["EDA"].values[132 * 20 : 142 * 20] = 0.01
    figure = pf.plot.event_locked(study)
    assert_mean(means(figure)["heat: 3 subjects, 7 of 8 trials"], np.mean([2, 0.5, 0.8]))
    assert_band(figure, [2, 0.5, 0.8])
    assert title(figure).endswith("over subjects")
    assert figure.axes[0].get_ylabel() == "Change in EDA (µS)"


def test_a_spike_is_repaired():
    spiked = recording([1.0])
    spiked["EDA"].values[11 * 20] = 40
    assert_mean(means(pf.plot.event_locked(spiked))["heat: 1 subject, 1 of 1 trials"], 1, 0.02)


def test_one_subject_has_an_interval_over_trials_whatever_their_rates():
    _, axes = plt.subplots()
    figure = pf.plot.event_locked([recording([1, 2], fs=4), recording([0.6], fs=250)], ax=axes)
    assert figure is axes.figure
    assert_mean(means(figure)["heat: 1 subject, 3 of 3 trials"], 1.2, atol=0.01)
    assert_band(figure, [1, 2, 0.6])
    assert "one subject's trials" in title(figure)


def test_spans_start_at_their_events_and_a_correction_rejects_one():
    starts = 10 + 30 * np.arange(4)
    labels = pd.DataFrame({"subject": "a", "start_s": starts, "end_s": starts + 1, "cue": "x"})
    labels["heat"] = [10, 9, 10, np.nan]
    study = {"a": recording([2, 1, 3, 3])}
    rejected = {"file": "a", "signal": "EDA", "start_s": 70, "end_s": 80, "action": "reject"}
    figure = pf.plot.event_locked(
        study, labels=labels, by="heat", corrections=pd.DataFrame([rejected])
    )
    lines = means(figure)
    assert list(lines) == ["9: 1 subject, 1 of 1 trials", "10: 1 subject, 1 of 2 trials"]
    for line, size in zip(lines.values(), [1, 2], strict=True):
        assert_mean(line, size)
    assert list(means(pf.plot.event_locked(study, labels=labels))) == [
        "x: 1 subject, 4 of 4 trials"
    ]


def test_a_data_set_and_its_array_give_the_same_picture(tmp_path):
    write_biovid(tmp_path)
    study = pf.datasets.make_heat_pain(2, 1, fs=512, low_responder_share=0)
    read = means(pf.plot.event_locked(tmp_path, signal="gsr"))
    figure = pf.plot.event_locked(
        study.X, fs=512, signal="EDA", labels=study.y, subjects=study.subjects
    )
    assert list(read) == list(means(figure))
    assert_allclose(list(read.values()), list(means(figure).values()), atol=1e-5)
    hottest = study.X[study.y == 4].mean(axis=0)
    assert_allclose(
        read["4: 2 subjects, 2 of 2 trials"][170], hottest[1408] - hottest[0], atol=5e-3
    )


def test_a_session_has_time_before_its_stimuli(tmp_path):
    stimuli = [(10 + 30 * level, 10, 40 + level, level) for level in range(5)]
    write_painmonit(tmp_path / "raw-data" / "S_01-synchronised-data.csv", stimuli, 150)
    figure = pf.plot.event_locked(tmp_path, signal="Eda_RB", by="temperature", start=-4)
    line = means(figure)["44: 1 subject, 1 of 1 trials"]
    assert_allclose(line[:-1], (np.linspace(-4, 10, 341)[:-1] + 2) / 1000, atol=1e-4)


def test_a_heart_signal_gives_its_rate():
    beats = np.r_[np.arange(0.5, 20, 1), np.arange(20.4, 60, 0.9)]
    pulse = pf.io.Signal(signals.ppg(60 * 64, 64, beats=beats), fs=64, name="BVP")
    figure = pf.plot.event_locked(pf.io.Recording({"BVP": pulse}, {"time": [15], "label": ["a"]}))
    (line,) = means(figure).values()
    assert_allclose(line[[0, 100, 200, 340]], [0, 0, 6.67, 6.67], atol=0.3)
    assert figure.axes[0].get_ylabel() == "Change in heart rate (1/min)"


def test_emg_is_rectified():
    bursts = np.random.default_rng(0).normal(size=(20, 1500)) * np.repeat([1, 1, 3], 500)
    (line,) = means(pf.plot.event_locked(bursts, fs=500, signal="EMG", start=-1)).values()
    assert_allclose(line[260:330].mean(), 2 * np.sqrt(2 / np.pi), rtol=0.05)


def test_rare_labels_share_a_line_and_the_picture_tells_what_is_left_out():
    trials, labels = Trials(), ["$_^$"] * 2 + [f"mark {number}" for number in range(98)]
    many, in_counts = recording(np.ones(100), labels, fs=4), recording([1], "$_^$", unit="counts")
    trials.add("a", SignalProcessor(many["EDA"]), many.events[:0])
    trials.add("a", SignalProcessor(recording([1])["EDA"]), many.events[1:2])
    assert not trials
    trials.add("a", SignalProcessor(many["EDA"]), many.events)
    trials.add("b", SignalProcessor(in_counts["EDA"]), in_counts.events)
    figure = trials.draw()
    assert list(means(figure)) == [
        r"\$_^\$: 1 subject, 2 of 4 trials",
        "98 rare labels together: 1 subject, 98 of 98 trials",
    ]
    assert "Recordings in counts are left out" in title(figure)


def test_events_near_an_end_are_reported():
    with pytest.warns(UserWarning, match="1 event"):
        figure = pf.plot.event_locked(recording([1, 1]), end=25)
    assert list(means(figure)) == ["heat: 1 subject, 1 of 1 trials"]


@pytest.mark.parametrize(
    ("inputs", "options", "words"),
    [
        (recording([1]), {"start": 1}, "start must be at most 0"),
        (recording([1]), {"by": "level"}, "by must be one of"),
        (recording([1]), {"window": 5}, "unexpected keyword argument 'window'"),
        (recording([1]), {"signal": "EDA,ECG"}, "one sampled signal"),
        (recording([1]), {"subjects": ["a"]}, "goes with an array"),
        (recording([1])["EDA"], {}, "it has no events"),
        (np.ones((2, 40)), {"fs": 4, "labels": [1]}, "for each trial"),
        (np.ones((2, 40)), {"fs": 4, "by": "level"}, "an array of trials takes"),
        (np.full((2, 40), np.nan), {"fs": 4}, "no trial is usable"),
    ],
)
def test_mistakes_are_named(inputs, options, words):
    with pytest.raises((TypeError, ValueError), match=words):
        pf.plot.event_locked(inputs, **options)
