"""The four architectures, and training and running them."""

import math
from functools import lru_cache, partial
from threading import Lock
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from tqdm import trange

from ._keras import load_keras

#: A layer or a model of Keras, which is imported late and has no type information.
Layer: TypeAlias = Any
Array: TypeAlias = NDArray[Any]

FEATURES = 100
_DROPOUT = 0.1
_SEGMENTS = 4
_RUN_BATCH = 64
# Each layer that has a layout is told it, as keras.json can change the default.
_LAYOUT = {"data_format": "channels_last"}


class Design(NamedTuple):
    """All that decides a network's layers."""

    architecture: str
    samples: int
    channels: int
    #: The classes to tell apart, or 0 for an autoencoder.
    classes: int


def build(design: Design, seed: int) -> Layer:
    """Give a fresh network, whose first layer is the model that gives the features."""
    keras = load_keras()
    layers = keras.layers
    rng = np.random.default_rng(seed)

    # Each layer gets a seed of its own, so that no global random state is touched.
    def next_seed() -> int:
        return int(rng.integers(2**31))

    def with_weights(layer: Layer, *sizes: int, **settings: object) -> Layer:
        initializer = keras.initializers.GlorotUniform(next_seed())
        return layer(*sizes, kernel_initializer=initializer, **settings)

    def dropout() -> Layer:
        return layers.Dropout(_DROPOUT, seed=next_seed())

    dense = partial(with_weights, layers.Dense)
    convolution = partial(with_weights, layers.Conv1D, padding="same", activation="relu", **_LAYOUT)
    pool = partial(layers.MaxPooling1D, 4, padding="same", **_LAYOUT)
    flatten = partial(layers.Flatten, **_LAYOUT)

    # The sizes of a convolution are its kernels, their length, and its stride.
    body = []
    match design.architecture:
        case "MLP":
            body += [flatten(), dropout(), dense(250), dropout(), dense(FEATURES)]
        case "CNN":
            for _ in range(2):
                body += [convolution(16, 7, 2), pool(), dropout()]
            body += [flatten(), dense(FEATURES)]
        case "ConvLSTM":
            body += [layers.Reshape((_SEGMENTS, design.samples // _SEGMENTS, design.channels))]
            for sizes in [(32, 11, 8), (16, 7, 8), (8, 3, 2)]:
                recurrent = with_weights(
                    layers.ConvLSTM1D,
                    *sizes,
                    padding="same",
                    recurrent_activation="hard_sigmoid",
                    recurrent_initializer=keras.initializers.Orthogonal(seed=next_seed()),
                    return_sequences=True,
                    seed=next_seed(),
                    **_LAYOUT,
                )
                body += [recurrent, dropout(), layers.BatchNormalization()]
                body += [layers.MaxPooling2D((1, 4), padding="same", **_LAYOUT)]  # In each segment.
            body += [flatten(), dropout(), dense(FEATURES, activation="relu")]
        case "Autoencoder":
            for kernels, length in [(64, 7), (32, 11), (16, 11)]:
                body += [convolution(kernels, length), pool()]
            body += [flatten()]

    # The head follows the features, and is used only in training.
    if design.classes:
        head = [dense(design.classes, activation="softmax")]
    else:
        head = [layers.Reshape((-1, 16))]
        for kernels, length in [(16, 11), (32, 11), (64, 7)]:
            head += [layers.UpSampling1D(4), convolution(kernels, length)]
        # From a bias of 0, this lone ReLU can start dead and never learn.
        head += [convolution(design.channels, 1, bias_initializer=keras.initializers.Constant(0.5))]
    shape = (design.samples, design.channels)
    features = keras.Sequential([keras.Input(shape), *body])
    return keras.Sequential([keras.Input(shape), features, *head])


# Compiling takes seconds, and the back end keeps what it compiles. So the folds of a study share
# one network, and each loads its own weights.
_IN_USE = Lock()


@lru_cache(maxsize=8)
def _shared_network(design: Design) -> Layer:
    network = build(design, 0)
    network.compile("adam", "sparse_categorical_crossentropy" if design.classes else "mse")
    return network


def train(
    design: Design,
    X: Array,
    targets: Array,
    *,
    epochs: int,
    batch_size: int,
    learning_rate: float,
    seed: int,
) -> tuple[list[Array], list[float]]:
    """Give the weights of the feature layers, and each epoch's loss."""
    rng = np.random.default_rng(seed)
    losses = []
    with _IN_USE:
        network = _shared_network(design)
        for variable, fresh in zip(network.variables, build(design, seed).variables, strict=True):
            variable.assign(fresh.value)
        for variable in network.optimizer.variables:
            variable.assign(load_keras().ops.zeros(variable.shape, variable.dtype))
        network.optimizer.learning_rate = learning_rate
        for _ in trange(epochs, desc=design.architecture, unit="epoch", leave=False, disable=None):
            order = rng.permutation(len(X))
            log = network.fit(X[order], targets[order], batch_size, shuffle=False, verbose=0)
            losses += log.history["loss"]
        return [np.array(weights) for weights in network.layers[0].get_weights()], losses


def run(design: Design, weights: list[Array], X: Array) -> Array:
    """Give the features of one or more windows."""
    # Batches of one size are compiled once, and round a row alike wherever it lies.
    padded = np.resize(X, (math.ceil(len(X) / _RUN_BATCH) * _RUN_BATCH, *X.shape[1:]))
    with _IN_USE:
        body = _shared_network(design).layers[0]
        body.set_weights(weights)
        features: Array = body.predict(padded, _RUN_BATCH, verbose=0)
    return features[: len(X)]
