"""What a released painfeat pickled still opens whole."""

import pickle
from dataclasses import fields
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import skimage.data
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

import painfeat as pf
from painfeat.learned import CNN, MLP, Autoencoder, ConvLSTM
from support import signals

STORED = Path(__file__).parents[1] / "stored"


def stored(name):
    return pickle.loads((STORED / name).read_bytes())


def assert_has_every_field(restored):
    """A field that is newer than the pickle needs a default, or a migration."""
    assert [field.name for field in fields(restored) if not hasattr(restored, field.name)] == []


def test_an_hcf_stored_in_format_1_opens_whole():
    transformer = stored("hcf-1.pickle")
    expected = pf.HCF(
        fs=4, features=["mean", "scr_count"], channel_names=["left", "right"], scr_method="slope"
    )
    assert transformer.get_params() == expected.get_params()
    step = np.repeat([5, 5.5], 20)
    table = transformer.transform(np.array([[step, step[::-1] + 1]]))
    assert table.to_dict("records") == [
        {"left__mean": 5.25, "left__scr_count": 1, "right__mean": 6.25, "right__scr_count": 0}
    ]


def test_a_catch22_stored_in_format_1_opens_whole():
    transformer = stored("catch22-1.pickle")
    expected = pf.Catch22(features=["stretch_high"], catch24=True, edition="0.4")
    assert transformer.get_params() == expected.get_params()
    assert transformer.get_feature_names_out().tolist() == ["stretch_high", "mean", "std"]
    row = transformer.transform(np.array([[0, 0, 0, 1, 1, 1, 0, 0, 0, 0]]))[0]
    assert row == pytest.approx([4, 0.3, (2.1 / 9) ** 0.5])


def test_a_bag_of_words_stored_in_format_1_opens_whole():
    transformer, distance, kernel = stored("bag-of-words-1.pickle")
    rise, fall = np.arange(8), np.arange(8)[::-1]
    table = transformer.transform([[np.concatenate([rise, rise, fall])]])
    assert table.to_dict("records") == [{"ch0__word_0": 2, "ch0__word_1": 1}]
    assert (distance, kernel) == (pf.bow.Distance("intersection"), pf.bow.Kernel("chi_squared", 2))


def test_sympathetic_transformers_stored_in_format_1_open_whole():
    per_sample, spectral, both = stored("sympathetic-1.pickle")
    response = np.array([0, 0, 0.1, 0.6, 1, 0.9, 0.7, 0.55, 0.4, 0.3, 0.25])
    sine = 5 + np.sin(2 * np.pi * 0.15 * signals.times(600, 2))
    assert per_sample.transform([response])["tvsymp_4"][0] == pytest.approx(0.32623, abs=1e-5)
    assert spectral.transform([sine]).tolist() == [[pytest.approx(0.5, abs=1e-4)]]
    assert both.get_params() == pf.Combined(fs=2, scr_method="slope").get_params()


@pytest.mark.filterwarnings("ignore::painfeat.ShortWindowWarning")
def test_hrv_and_emg_stored_in_format_1_open_whole():
    heart, muscle = stored("hrv-emg-1.pickle")
    x = signals.ecg(1000, 100)[None]
    assert_array_equal(heart.transform(x), pf.hrv(x, fs=100, features="hr", mains=60))
    assert muscle.get_feature_names_out().tolist() == ["rms", "apen", "sampen"]


def test_a_transformer_fitted_on_a_data_frame_opens_whole():
    of_windows, of_samples = stored("data-frame-1.pickle")
    step = np.repeat([5, 5.5], 20)
    table = of_windows.transform(pd.DataFrame({"left": [step], "right": [step + 3]}))
    assert table.to_dict("records") == [{"ch0__max": 5.5, "ch1__max": 8.5}]
    samples = pd.DataFrame([step], columns=[f"t{index}" for index in range(40)])
    assert of_samples.feature_names_in_.tolist() == samples.columns.tolist()
    assert of_samples.transform(samples).tolist() == [[5.5]]
    with pytest.raises(ValueError, match="feature names should match"):
        of_samples.transform(samples.iloc[:, ::-1])


def test_signals_recordings_and_windows_open_whole():
    signal, recording, windows = stored("io-1.pickle")
    assert tuple(map(type, (signal, recording, windows))) == (
        pf.io.Signal,
        pf.io.Recording,
        pf.io.Windows,
    )
    assert_array_equal(signal.values, np.arange(12.0))
    assert (signal.fs, signal.name, signal.unit, signal.kind) == (4, "GSR", "µS", "eda")
    assert (signal.start, signal.limits, signal.duration) == (1.5, (0, 25), 3)
    assert recording["eda"] is signal
    assert recording.events[["time", "label"]].tolist() == [(2, "heat")]
    assert recording.intervals.tolist() == [[1, 1.75], [1, 0.75]]
    assert recording.notes == ("a note",)
    assert windows.X.tolist() == [[4, 5, 6, 7], [8, 9, 10, 11]]
    assert (windows.start_s.tolist(), windows.index.tolist()) == ([2.5, 3.5], [1, 2])
    for restored in (signal, recording, windows):
        assert_has_every_field(restored)


def test_studies_open_whole():
    loaded, synthetic = stored("studies-1.pickle")
    assert (type(loaded), type(synthetic)) == (pf.io.Study, pf.datasets.SyntheticStudy)
    assert (loaded.X.tolist(), loaded.fs) == ([[0, 1, 2], [3, 4, 5]], 250)
    assert (loaded.y.tolist(), loaded.subjects.tolist()) == ([0, 5], ["S_01", "S_02"])
    assert_array_equal(loaded.covas, [0, np.nan])
    assert (synthetic.X.shape, synthetic.fs) == ((5, 22), 4)
    assert sorted(synthetic.y) == [0, 1, 2, 3, 4]
    assert len(set(synthetic.subjects)) == 1
    for restored in (loaded, synthetic):
        assert_has_every_field(restored)


def test_an_fnirs_recording_opens_whole():
    recording = stored("fnirs-1.pickle")
    assert type(recording) is pf.fnirs.Recording
    assert_has_every_field(recording)
    one = recording.pick([1])
    assert one.intensity.tolist() == [[[7, 8, 9], [10, 11, 12]]]
    assert (one.fs, one.channels.tolist(), one.distances.tolist()) == (10, ["S1_D2"], [8])
    assert one.wavelengths.tolist() == [760, 850]
    assert (one.onsets.tolist(), one.conditions.tolist()) == ([0.1], ["cold"])


def test_crops_and_a_video_score_open_whole():
    crops, score = stored("video-1.pickle")
    assert (type(crops), type(score)) == (pf.face.Crops, pf.face.VideoScore)
    assert crops.frames.tolist() == [[[0, 1], [2, 3]]]
    assert (crops.times.tolist(), crops.skipped) == ([2], 1)
    assert (score.score, score.frames, score.faces) == (0.5, 4, 3)


def test_a_subject_scaler_stored_in_format_1_opens_whole():
    table = pd.DataFrame({"x": [1.0, 3, 50, 70], "subject": list("aabb")})
    scaled = stored("subject-scaler-1.pickle").transform(table)
    assert scaled.to_dict("list") == {"x": pytest.approx([-1, 1, -1, 1])}


def test_face_models_stored_in_format_1_open_whole():
    *models, expected = stored("face-1.pickle")
    frames = skimage.data.gravel()[None, :64, :64]
    found = [
        getattr(model, "transform", getattr(model, "decision_function", None))(frames)
        for model in models
    ]
    assert_allclose(np.concatenate([output.ravel() for output in found]), expected, atol=1e-6)


def test_networks_stored_in_format_1_open_whole():
    models, windows, tables = stored("learned-1.pickle")
    assert list(map(type, models)) == [MLP, CNN, ConvLSTM, Autoencoder]
    for model, table in zip(models, tables, strict=True):
        assert_allclose(model.transform(windows[:, : model.n_features_in_]), table, atol=1e-5)


#: How the columns start whose values the changelog says have changed, with the stored settings.
CHANGED_SINCE_0_2_0 = {pf.HCF: ("scr_",), pf.SCR: ("scr_amplitude",), pf.PPG: ("hr", "rr_")}


@pytest.mark.parametrize(
    ("file", "changes"), [("sets-2.pickle", CHANGED_SINCE_0_2_0), ("sets-0.3.0.pickle", {})]
)
def test_every_set_stored_in_format_2_opens_whole(file, changes):
    """Each transformer was stored with the windows that it was fitted on, and its rows of them."""
    entries = stored(file)
    assert len(entries) == 12
    for transformer, windows, rows in entries:
        assert_has_every_field(transformer)
        now = transformer.transform(np.array(windows))
        assert_array_equal(now, clone(transformer).fit_transform(np.array(windows)))
        changed = changes.get(type(transformer), ())
        is_kept = [not name.startswith(changed) for name in transformer.get_feature_names_out()]
        assert_allclose(now[:, is_kept], np.array(rows)[:, is_kept], rtol=1e-9, atol=1e-9)
