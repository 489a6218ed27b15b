"""The four architectures, and training and running them."""

from collections.abc import Callable, Iterator
from functools import lru_cache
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
# Stated for each layer that has a layout, as keras.json can change the default.
_LAYOUT = {"data_format": "channels_last"}


class Design(NamedTuple):
    """All that decides a network's layers."""

    architecture: str
    samples: int
    channels: int
    #: The classes to tell apart, or 0 for an autoencoder.
    classes: int


class _Layers:
    """Makes layers, each with a seed of its own, so that no global random state is touched."""

    def __init__(self, seed: int) -> None:
        self.keras, self._rng = load_keras(), np.random.default_rng(seed)

    def _seed(self) -> int:
        return int(self._rng.integers(2**31))

    def _weighted(self, kind: str, *sizes: int, **settings: object) -> Layer:
        start = self.keras.initializers.GlorotUniform(self._seed())
        return getattr(self.keras.layers, kind)(*sizes, kernel_initializer=start, **settings)

    def dense(self, units: int, activation: str | None = None) -> Layer:
        return self._weighted("Dense", units, activation=activation)

    def convolution(self, kernels: int, size: int, stride: int = 1, **settings: object) -> Layer:
        return self._weighted(
            "Conv1D",
            kernels,
            size,
            stride,
            padding="same",
            activation="relu",
            **_LAYOUT,
            **settings,
        )

    def recurrent(self, kernels: int, size: int, stride: int) -> Layer:
        return self._weighted(
            "ConvLSTM1D",
            kernels,
            size,
            stride,
            padding="same",
            recurrent_activation="hard_sigmoid",
            recurrent_initializer=self.keras.initializers.Orthogonal(seed=self._seed()),
            return_sequences=True,
            seed=self._seed(),
            **_LAYOUT,
        )

    def dropout(self) -> Layer:
        return self.keras.layers.Dropout(_DROPOUT, seed=self._seed())

    def pool(self) -> Layer:
        return self.keras.layers.MaxPooling1D(4, padding="same", **_LAYOUT)

    def flatten(self) -> Layer:
        return self.keras.layers.Flatten(**_LAYOUT)


def _mlp(make: _Layers, design: Design) -> Iterator[Layer]:
    yield from [
        make.flatten(),
        make.dropout(),
        make.dense(250),
        make.dropout(),
        make.dense(FEATURES),
    ]


def _cnn(make: _Layers, design: Design) -> Iterator[Layer]:
    for _ in range(2):
        yield from [make.convolution(16, 7, stride=2), make.pool(), make.dropout()]
    yield from [make.flatten(), make.dense(FEATURES)]


def _conv_lstm(make: _Layers, design: Design) -> Iterator[Layer]:
    layers = make.keras.layers
    yield layers.Reshape((_SEGMENTS, design.samples // _SEGMENTS, design.channels))
    for sizes in [(32, 11, 8), (16, 7, 8), (8, 3, 2)]:
        yield from [make.recurrent(*sizes), make.dropout(), layers.BatchNormalization()]
        yield layers.MaxPooling2D((1, 4), padding="same", **_LAYOUT)  # Within each segment.
    yield from [make.flatten(), make.dropout(), make.dense(FEATURES, "relu")]


def _encoder(make: _Layers, design: Design) -> Iterator[Layer]:
    for sizes in [(64, 7), (32, 11), (16, 11)]:
        yield from [make.convolution(*sizes), make.pool()]
    yield make.flatten()


def _head(make: _Layers, design: Design) -> Iterator[Layer]:
    """Give what follows the features in training."""
    if design.classes:
        yield make.dense(design.classes, "softmax")
        return
    yield make.keras.layers.Reshape((-1, 16))
    for sizes in [(16, 11), (32, 11), (64, 7)]:
        yield from [make.keras.layers.UpSampling1D(4), make.convolution(*sizes)]
    # From a bias of 0, this lone ReLU can start dead and never learn.
    yield make.convolution(
        design.channels, 1, bias_initializer=make.keras.initializers.Constant(0.5)
    )


_BODIES: dict[str, Callable[[_Layers, Design], Iterator[Layer]]] = {
    "MLP": _mlp,
    "CNN": _cnn,
    "ConvLSTM": _conv_lstm,
    "Autoencoder": _encoder,
}


def build(design: Design, seed: int) -> Layer:
    """Give a fresh network, whose first layer is the model that gives the features."""
    make = _Layers(seed)
    keras, shape = make.keras, (design.samples, design.channels)
    body = keras.Sequential([keras.Input(shape), *_BODIES[design.architecture](make, design)])
    return keras.Sequential([keras.Input(shape), body, *_head(make, design)])


# Compiling takes seconds, and the back end keeps what it compiles. So the folds of a study share
# one network, and each loads its own weights.
_IN_USE = Lock()


@lru_cache(maxsize=8)
def _shared(design: Design) -> Layer:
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
    rng, losses = np.random.default_rng(seed), []
    with _IN_USE:
        network, ops = _shared(design), load_keras().ops
        for variable, fresh in zip(network.variables, build(design, seed).variables, strict=True):
            variable.assign(fresh.value)
        for variable in network.optimizer.variables:
            variable.assign(ops.zeros(variable.shape, variable.dtype))
        network.optimizer.learning_rate = learning_rate
        for _ in trange(epochs, desc=design.architecture, unit="epoch", leave=False, disable=None):
            order = rng.permutation(len(X))
            log = network.fit(X[order], targets[order], batch_size, shuffle=False, verbose=0)
            losses += log.history["loss"]
        return [np.array(weights) for weights in network.layers[0].get_weights()], losses


def run(design: Design, weights: list[Array], X: Array) -> Array:
    """Give the features of one or more windows."""
    # Batches of one size are compiled once, and round a row alike wherever it lies.
    whole = np.resize(X, (-(-len(X) // _RUN_BATCH) * _RUN_BATCH, *X.shape[1:]))
    with _IN_USE:
        body = _shared(design).layers[0]
        body.set_weights(weights)
        features: Array = body.predict(whole, _RUN_BATCH, verbose=0)
    return features[: len(X)]
