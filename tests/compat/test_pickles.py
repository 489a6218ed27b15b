"""What 0.1.0 pickled still opens whole."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import skimage.data
from numpy.testing import assert_allclose, assert_array_equal

import painfeat as pf
from painfeat.learned import CNN, MLP, Autoencoder, ConvLSTM
from support import signals

STORED = Path(__file__).parents[1] / "stored"


def stored(name):
    return pickle.loads((STORED / name).read_bytes())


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
    assert_allclose(np.concatenate([own.ravel() for own in found]), expected, atol=1e-6)


def test_networks_stored_in_format_1_open_whole():
    models, windows, tables = stored("learned-1.pickle")
    assert list(map(type, models)) == [MLP, CNN, ConvLSTM, Autoencoder]
    for model, table in zip(models, tables, strict=True):
        assert_allclose(model.transform(windows[:, : model.n_features_in_]), table, atol=1e-5)
