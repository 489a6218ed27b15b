"""The marks on real recordings: against experts, and where there are only true responses."""

import runpy

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import painfeat as pf
from reference import artefacts as reference
from support.recordings import EDA, cut, read_npz

#: The labels, their recordings' folder, those that the rules were chosen on, and the least F1.
LABELLED = {
    "noneeg": ("stress-noneeg", ["S02", "S04", "S06", "S08", "S10"], 0.70),
    "walk": ("eda-artefacts", ["R01", "R05", "R09"], 0.84),
}


def f1(epochs):
    return (
        2
        * (epochs["marked"] & epochs["artefact"]).sum()
        / epochs[["marked", "artefact"]].sum(axis=None).sum()
    )


@pytest.mark.parametrize("name", LABELLED)
@pytest.mark.parametrize("fs", [8, 4])
def test_agreement_with_the_experts(data, name, fs):
    folder, chosen_on, least = LABELLED[name]
    epochs = pd.read_csv(data / "eda-artefacts" / f"{name}-epochs.csv", index_col=0)
    for recording, labelled in epochs.groupby(level=0):
        x = cut(read_npz(data / folder / f"{recording}.npz")[0], 8 // fs).mean(axis=1)
        marked = pf.eda_artefacts(x, fs=fs)
        assert_array_equal(marked, reference.artefacts(x, fs))
        edges = np.c_[labelled["start_s"], labelled["end_s"]]
        epochs.loc[recording, "marked"] = [marked[a:b].any() for a, b in (edges * fs).astype(int)]
        for column, keep in [("responses", False), ("raw", True)]:
            peaks = pf.scr_peaks(x, fs=fs, keep_artefacts=keep)["peak"]
            epochs.loc[recording, column] = np.diff(np.searchsorted(peaks, edges)).ravel()
    epochs = epochs.astype({"marked": int})
    scores = [f1(part) for part in (epochs.loc[chosen_on], epochs.drop(chosen_on), epochs)]
    within = epochs.groupby("artefact")[["raw", "responses"]].sum()
    print("F1 chosen on, held out, all:", np.round(scores, 3), "\n", within)
    assert min(scores[1:]) >= least
    assert within["responses"][1] < 0.5 * within["raw"][1]


@pytest.mark.parametrize(
    "pattern", ["neurokit/*_8min_*.csv", "neurokit/*_eventrelated_*.csv", "biopac/physio-5.0.1.acq"]
)
def test_clean_laboratory_records_have_no_mark(data, pattern):
    (path,) = data.glob(pattern)
    x, fs = EDA[pattern](path)
    for block in (1, int(fs / 25), int(fs / 4)):
        assert not pf.eda_artefacts(cut(x, block).mean(axis=1), fs=fs / block).any()


def test_few_epochs_of_the_face_study_are_marked(data):
    records = map(read_npz, sorted(data.glob("eda-lab-faces/*.npz")))
    epochs = [cut(pf.eda_artefacts(x, fs=fs), int(5 * fs)).any(axis=1) for x, fs in records]
    print(f"{np.concatenate(epochs).mean():.2%} of {sum(map(len, epochs))} epochs")
    assert np.concatenate(epochs).mean() <= 0.02


@pytest.mark.parametrize("name", ["stress-e4-predict", "stress-e4-hongn"])
@pytest.mark.filterwarnings("ignore:.*shorter than a window")
def test_few_wrist_windows_lose_their_features(data, name):
    folder = data / name
    table = pf.io.extract(folder, signal="EDA", window=30, labels=folder / "segments.csv")
    print(table["quality"].value_counts(normalize=True).round(3))
    assert table["mean"].isna().mean() <= 0.1
    assert_array_equal(table["mean"].notna(), table["quality"].isin(["ok", "repaired"]))


@pytest.mark.parametrize("name", ["stress-e4-predict", "stress-e4-hongn"])
def test_a_stream_marks_a_wrist_nearly_as_a_file_does(data, name):
    differs = []
    for x, fs in map(read_npz, sorted(data.glob(f"{name}/*.npz"))):
        stream = pf.ArtefactStream(fs=fs)
        differs.append(np.r_[stream.push(x), stream.flush()] != pf.eda_artefacts(x, fs=fs))
    print(f"{np.concatenate(differs).mean():.1%} of the samples' marks differ")
    assert np.concatenate(differs).mean() <= 0.03


@pytest.mark.parametrize("pattern", [pattern for pattern in EDA if "r42" not in pattern])
def test_no_tonic_part_is_negative(data, pattern):
    for x, fs in map(EDA[pattern], data.glob(pattern)):
        assert pf.cvxeda(x, fs=fs)[0].min() >= 0


def test_ripple_is_no_response(data):
    x, fs = EDA[path := "opensignals/eda_hot_surface.txt"](data / path)
    peaks = pf.scr_peaks(x, fs=fs)["peak"]
    assert not ((peaks > 12) & (peaks < 36)).any()
    windows = pf.io.sliding(pf.io.Signal(x, fs=fs, name="EDA"), 9)
    assert pf.io.quality(windows).tolist()[1:] == ["artefact"] * 3


def test_neurokits_four_stimuli(data):
    table = pd.read_csv(data / "neurokit" / "bio_eventrelated_100hz.csv")
    onsets = table.index[(table["Photosensor"] < 2.5).astype(int).diff() == 1] / 100
    found = pf.event_responses(table["EDA"], fs=100, onsets=onsets)
    # From trough to peak they are 3.6 and 1.65 µS, and each starts on an earlier one's recovery.
    assert_allclose(found["amplitude"], [3.65, 0, 0, 1.8], atol=0.02)


def test_a_response_whose_trough_is_before_the_latency_window_is_scored(data):
    recording = np.load(data / "eda-lab-faces" / "S22.npz")
    events = pd.read_csv(data / "eda-lab-faces" / "events.csv").query("subject == 'S22'")
    onsets = events["start_s"][events["start_s"].between(220, 224)]
    (scored,) = pf.event_responses(recording["eda"], fs=100, onsets=onsets)
    assert scored["amplitude"] == pytest.approx(1.5, abs=0.1)


@pytest.mark.parametrize(("lost", "least"), [(slice(1500, 1501), 3.5), (slice(1400, 1500), 3)])
def test_a_dropout_does_not_cost_neurokits_largest_response(data, lost, least):
    x = pd.read_csv(data / "neurokit" / "bio_eventrelated_100hz.csv")["EDA"].to_numpy(copy=True)
    x[lost] = 0
    largest = np.sort(pf.scr_peaks(x, fs=100), order="amplitude")[-1]
    assert least <= largest["amplitude"] <= 3.7
    assert largest["cut_start"] or largest["cut_end"]


def test_the_heat_pain_example_gives_the_table_in_the_docs(data, root, tmp_path):
    example = runpy.run_path(str(root / "examples" / "heat_pain_responses.py"))
    stimuli = example["scored"](data / "pain-spacetop")
    page = (root / "docs" / "responses.md").read_text("utf-8").replace("−", "-")
    for subject, (*figures, count) in example["summary"](stimuli).iterrows():
        assert (
            " | ".join([subject, f"{count:.0f}", *(f"{figure:.2f}" for figure in figures)]) in page
        )
    example["draw"](stimuli, tmp_path / "own.png")
    plt.close("all")
    assert plt.imread(tmp_path / "own.png").shape == plt.imread(root / "docs/heat-pain.png").shape
