"""The four networks as transformers."""

import gc
import json
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline

import painfeat as pf
from painfeat.learned import CNN, MLP, Autoencoder, ConvLSTM
from painfeat.learned._keras import load_keras
from painfeat.learned._networks import Design, build
from support.processes import run_python

NETWORKS = [MLP, CNN, ConvLSTM, Autoencoder]

# Synthetic baselines and strongest stimuli of 132 samples. One length means one compilation.
STUDY = pf.datasets.make_heat_pain(n_subjects=10, fs=24, low_responder_share=0)
X, Y, SUBJECTS = (array[np.isin(STUDY.y, [0, 4])] for array in (STUDY.X, STUDY.y, STUDY.subjects))
FEW, FEW_LABELS = X[::25], np.arange(16) % 2


def described(layer):
    settings = layer.get_config()
    keys = ["units", "filters", "kernel_size", "strides", "pool_size", "size", "rate", "activation"]
    is_pool = "Pooling" in type(layer).__name__
    values = [settings.get(key) for key in keys if not (is_pool and key == "strides")]
    values += [settings.get("recurrent_activation")]
    assert settings.get("padding", "same") == "same"
    assert settings.get("return_sequences", True)
    words = [np.ravel(value)[-1] for value in values if value not in (None, "linear")]
    return " ".join(map(str, [type(layer).__name__, *words]))


DROP, POOL, UP = "Dropout 0.1", "MaxPooling1D 4", "UpSampling1D 4"
AFTER_LSTM = [DROP, "BatchNormalization", "MaxPooling2D 4"]
LAYERS = {
    "MLP": ["Flatten", DROP, "Dense 250", DROP, "Dense 100"],
    "CNN": [*["Conv1D 16 7 2 relu", POOL, DROP] * 2, "Flatten", "Dense 100"],
    "ConvLSTM": [
        "Reshape",
        *["ConvLSTM1D 32 11 8 tanh hard_sigmoid", *AFTER_LSTM],
        *["ConvLSTM1D 16 7 8 tanh hard_sigmoid", *AFTER_LSTM],
        *["ConvLSTM1D 8 3 2 tanh hard_sigmoid", *AFTER_LSTM],
        *["Flatten", DROP, "Dense 100 relu"],
    ],
    "Autoencoder": [
        *["Conv1D 64 7 1 relu", POOL, "Conv1D 32 11 1 relu", POOL, "Conv1D 16 11 1 relu", POOL],
        "Flatten",
    ],
}
DECODER = [
    *["Reshape", UP, "Conv1D 16 11 1 relu", UP, "Conv1D 32 11 1 relu", UP, "Conv1D 64 7 1 relu"],
    "Conv1D 1 1 1 relu",
]


@pytest.mark.parametrize("name", LAYERS)
def test_the_layers_are_the_papers(name):
    body, *head = build(Design(name, 128, 1, 0 if name == "Autoencoder" else 2), 0).layers
    assert list(map(described, body.layers)) == LAYERS[name]
    assert list(map(described, head)) == (DECODER if name == "Autoencoder" else ["Dense 2 softmax"])


@pytest.mark.parametrize("network", NETWORKS)
def test_the_papers_lengths(network):
    # 2,500 is the one that needs extending, so it is trained. The others cost a compilation each.
    windows = np.random.default_rng(0).normal(size=(8, 2500)).cumsum(axis=1)
    table = network(epochs=1).fit_transform(windows, np.arange(8) % 2)
    assert table.shape == (8, 640 if network is Autoencoder else 100)
    assert np.isfinite(table).all()
    assert np.ptp(table, axis=0).any()
    for samples in (1408, 2560):
        whole = build(Design(network.__name__, samples, 1, 0 if network is Autoencoder else 2), 0)
        assert whole.output_shape[1:] == ((samples, 1) if network is Autoencoder else (2,))


@pytest.mark.parametrize("network", NETWORKS)
@pytest.mark.parametrize(("shuffled", "low", "high"), [(False, 0.8, 1), (True, 0.38, 0.62)])
def test_accuracy_on_unseen_synthetic_subjects(network, shuffled, low, high):
    y = np.random.default_rng(0).permutation(Y) if shuffled else Y
    seen = np.isin(SUBJECTS, np.unique(SUBJECTS)[:5])
    model = make_pipeline(network(epochs=4), RandomForestClassifier(random_state=0))
    assert low <= model.fit(X[seen], y[seen]).score(X[~seen], y[~seen]) <= high
    if not shuffled:  # A forest can score well on the features of a network that learned nothing.
        assert model[0].loss_curve_[-1] < 0.99 * model[0].loss_curve_[0]


@pytest.mark.parametrize("network", NETWORKS)
def test_seeds_clones_and_pickles(network):
    first = network(epochs=1).fit(FEW, FEW_LABELS)
    table = first.transform(FEW)
    other = network(epochs=1, random_state=1).fit_transform(FEW, FEW_LABELS)
    assert not np.allclose(other, table)
    assert_array_equal(first.transform(FEW), table)
    assert_array_equal(clone(first).fit_transform(FEW, FEW_LABELS), table)
    assert_array_equal(pickle.loads(pickle.dumps(first)).transform(FEW[3:4]), table[3:4])
    columns = first.set_output(transform="pandas").transform(FEW).columns
    assert columns[-1] == f"{network.__name__.lower()}_{table.shape[1] - 1}"


def test_the_mlp_equals_two_products_of_the_scaled_windows():
    model = MLP(epochs=1).fit(FEW, FEW_LABELS)
    first, first_bias, second, second_bias = model.weights_
    scaled = (FEW - FEW.min(axis=1, keepdims=True)) / np.ptp(FEW, axis=1, keepdims=True)
    expected = (scaled @ first + first_bias) @ second + second_bias
    for same in (FEW, list(FEW), FEW * 1e300 - 1e300):
        assert_allclose(model.transform(same), expected, atol=1e-5)
    assert_allclose(
        model.transform(np.ones((1, 132)))[0], first_bias @ second + second_bias, atol=1e-6
    )
    assert model.transform(FEW[:0]).shape == (0, 100)


def test_channels_go_into_one_network():
    model = MLP(epochs=1).fit(np.stack([FEW, -FEW], axis=1), FEW_LABELS)
    assert model.weights_[0].shape == (264, 250)
    with pytest.raises(ValueError, match=r"\(1, 132\), but fit had \(2, 132\)"):
        model.transform(list(FEW))


def test_a_window_with_a_gap():
    holed = FEW.copy()
    holed[2, 5] = np.nan
    with pytest.raises(ValueError, match="window 2"):
        MLP().fit(holed, FEW_LABELS)
    table = MLP(epochs=1, nan_policy="propagate").fit_transform(holed, FEW_LABELS)
    assert np.isnan(table[2]).all()
    others = [np.delete(array, 2, axis=0) for array in (table, FEW, FEW_LABELS)]
    assert_array_equal(others[0], MLP(epochs=1).fit_transform(*others[1:]))


@pytest.mark.parametrize(
    ("model", "windows", "y", "cause"),
    [
        (CNN(), FEW[:, :63], FEW_LABELS, "at least 64 are required by CNN"),
        (ConvLSTM(), FEW[:, :127], FEW_LABELS, "at least 128 are required by ConvLSTM"),
        (Autoencoder(), FEW[:, :63], None, "at least 64 are required by Autoencoder"),
        (MLP(), [FEW[0], FEW[1, :99]], [0, 1], "equally long"),
        (MLP(), FEW, None, "requires y"),
        (MLP(), FEW, FEW_LABELS[1:], "each of 16 windows"),
        (MLP(), FEW, [1] * 16, "one class"),
        (MLP(), FEW, [1, np.nan] * 8, "missing labels"),
        (MLP(), FEW, FEW[:, 0], "continuous"),
        (MLP(epochs=0), FEW, FEW_LABELS, "epochs"),
        (MLP(epochs=2, learning_rate=1e38), FEW, FEW_LABELS, "diverged"),
    ],
)
def test_mistakes_are_named_and_fit_nothing(model, windows, y, cause):
    with pytest.raises(ValueError, match=cause):
        model.fit(windows, y)
    with pytest.raises(NotFittedError):
        model.transform(FEW)


def test_folds_leave_no_arrays_behind():
    import jax

    counts = []
    for seed in range(8):
        MLP(epochs=1, random_state=seed).fit_transform(FEW, FEW_LABELS)
        gc.collect()
        counts.append(sum(array.nbytes for array in jax.live_arrays()))
    assert counts[-1] < counts[1] + 50_000  # One network takes 230,000.


@pytest.mark.parametrize(
    ("variable", "configured", "expected"),
    [("", "tensorflow", "jax"), ("numpy", "jax", "numpy"), ("", "numpy", "numpy")],
)
def test_the_back_end(tmp_path, variable, configured, expected):
    (tmp_path / "keras.json").write_text(json.dumps({"backend": configured}))
    code = """
        import sys, painfeat as pf
        pf.evaluate.compare, pf.io.extract, pf.learned.MLP()
        assert "keras" not in sys.modules and "jax" not in sys.modules
        print(pf.learned._keras.load_keras().backend.backend())
    """
    assert run_python(code, KERAS_HOME=str(tmp_path), KERAS_BACKEND=variable).strip() == expected


@pytest.mark.parametrize("name", LAYERS)
def test_channels_first_in_keras_settings_gives_the_same_network(name):
    config, outputs = load_keras().config, []
    design = Design(name, 128, 2, 0 if name == "Autoencoder" else 2)
    windows = np.random.default_rng(0).random((2, 128, 2), np.float32)
    before = config.image_data_format()
    try:
        for layout in ("channels_last", "channels_first"):
            config.set_image_data_format(layout)  # As Keras does with keras.json.
            network = build(design, 0)
            outputs.append([np.array(part(windows)) for part in (network.layers[0], network)])
    finally:
        config.set_image_data_format(before)
    for last, first in zip(*outputs, strict=True):
        assert_array_equal(first, last)
