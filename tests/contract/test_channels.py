"""Channels by name, and each with a transformer of its own."""

import pickle

import dask.array as da
import mne
import numpy as np
import pandas as pd
import polars as pl
import pytest
import xarray as xr
from numpy.testing import assert_array_equal
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV, cross_val_predict
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer

import painfeat as pf
from support import signals

X = np.array(
    [
        [make(500, 100, seed) for make in (signals.eda, signals.ecg, signals.emg)]
        for seed in range(6)
    ]
)
EXPECTED = np.c_[pf.hcf(X[:, 0], fs=100), pf.catch22(X[:, 0]), pf.emg(X[:, 2], fs=100)]


def frame_of(names, make=pd.DataFrame):
    channels = {"eda": 0, "ecg": 1, "emg": 2}
    return make({name: X[:, channels[name]].tolist() for name in names})


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize(
    "transformer",
    [pf.Catch22(), pf.HCF(fs=100), pf.BagOfWords(n_words=3, channels="concat")],
    ids=type,
)
def test_a_frames_columns_name_the_channels_and_are_checked(transformer, make):
    table = transformer.fit_transform(frame_of(["eda", "ecg"], make))
    prefixes = [name.split("__")[0] for name in transformer.get_feature_names_out()]
    assert prefixes == ["eda"] * (table.shape[1] // 2) + ["ecg"] * (table.shape[1] // 2)
    assert_array_equal(transformer.transform(frame_of(["eda", "ecg"], make)), table)
    for names, cause in [(["ecg", "eda"], "same order"), (["eda", "emg"], "unseen at fit")]:
        with pytest.raises(ValueError, match=cause):
            transformer.transform(frame_of(names, make))
    assert transformer.fit(X).get_feature_names_out()[0].startswith("ch0__")


def test_a_network_checks_the_order_but_summed_words_need_none():
    first, swapped = frame_of(["eda", "ecg"]), frame_of(["ecg", "eda"])
    words = pf.BagOfWords(n_words=3).fit(first)
    assert_array_equal(words.transform(swapped), words.transform(first))
    with pytest.raises(ValueError, match="same order"):
        pf.learned.MLP(epochs=1).fit(first, [0, 1] * 3).transform(swapped)


def union():
    eda = make_union(pf.HCF(fs=100), pf.Catch22())
    return pf.by_channel({"eda": eda, "ecg": "drop", "emg": pf.EMG(fs=100)})


@pytest.mark.parametrize(
    "x",
    [
        X,
        list(X),
        da.from_array(X, 2),
        frame_of(["emg", "eda"]),
        frame_of(["emg", "eda"], pl.DataFrame),
    ],
    ids=["array", "list", "dask", "pandas", "polars"],
)
def test_each_channel_gets_its_own_transformer(x):
    assert_array_equal(union().fit_transform(x), EXPECTED)


def test_the_union_names_its_columns_and_is_stored_whole():
    stored = pickle.dumps(union().set_output(transform="pandas").fit(X))
    table = pickle.loads(stored).transform(X)
    assert b"painfeat._" not in stored
    assert table.columns[[0, 38, -1]].tolist() == [
        "eda__hcf__max",
        "eda__catch22__mode_5",
        "emg__spectral_entropy",
    ]
    assert_array_equal(table, EXPECTED)


def test_it_can_be_tuned_and_takes_any_transformer():
    steps = pf.by_channel({"eda": pf.HCF(fs=100), "ecg": PCA(1), "emg": "drop"})
    grid = {"featureunion__eda__hcf__features": ["std", "max"]}
    search = GridSearchCV(make_pipeline(steps, LinearRegression()), grid, cv=2)
    assert list(search.fit(X, X[:, 0].max(axis=1)).best_params_.values()) == ["max"]


@pytest.mark.parametrize(
    ("x", "cause"),
    [
        (X[:, :2], r"3 channels .* is \(6, 2, 500\)"),
        (X.transpose(0, 2, 1), r"is \(6, 500, 3\)"),
        (X[:, 0], r"is \(6, 500\)"),
        (frame_of(["eda", "ecg"]), "got 'emg'"),
    ],
)
def test_other_channels_are_refused(x, cause):
    with pytest.raises(ValueError, match=cause):
        union().fit(x)


def test_fit_refuses_what_transform_would():
    x = np.broadcast_to(1.0, (1, 100_001))
    assert pf.EMG(fs=500).fit(x).n_features_in_ == 100_001
    for transformer in (pf.EMG(fs=500, entropies=True), pf.EMG(fs=500, features="sampen")):
        with pytest.raises(ValueError, match="at most 100000"):
            transformer.fit(x)


def test_one_object_can_serve_two_channels():
    words = pf.BagOfWords(n_words=4, segment_length=32)
    both = pf.by_channel(dict.fromkeys(["eda", "ecg"], words)).fit(X[:, :2])
    assert_array_equal(both.transform(X[:, :2])[:, :4], words.fit_transform(X[:, 0]))


def epochs_of(names):
    x = np.array(frame_of(names).to_numpy().tolist())
    return mne.EpochsArray(x, mne.create_info([name.upper() for name in names], 100), verbose=False)


def xarray_of(names):
    x = epochs_of(names).get_data()
    return xr.DataArray(x, {"channel": names}, dims=["trial", "channel", "time"])


@pytest.mark.parametrize("make", [epochs_of, xarray_of])
def test_other_containers_names_are_used_too(make):
    assert_array_equal(union().fit_transform(make(["emg", "eda"])), EXPECTED)
    with pytest.raises(ValueError, match="same order"):
        pf.Catch22().fit(make(["eda", "emg"])).transform(make(["emg", "eda"]))


def test_channel_names_cannot_contradict_a_frame():
    with pytest.raises(ValueError, match="same order"):
        pf.Catch22(channel_names=["eda", "emg"]).fit(frame_of(["emg", "eda"]))


def test_epochs_can_be_scaled_and_cross_validated():
    doubled = make_pipeline(FunctionTransformer(lambda x: 2 * x), pf.HCF(fs=100, features="max"))
    y = X[:, 0].max(axis=1)
    for first in (pf.by_channel({"eda": doubled}), pf.HCF(features="max")):
        model = make_pipeline(first, LinearRegression())
        assert cross_val_predict(model, epochs_of(["eda"]), y, cv=2) == pytest.approx(y)
