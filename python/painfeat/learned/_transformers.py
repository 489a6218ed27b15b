"""The scikit-learn side of the networks."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import partial
from typing import ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from .._engine.views import Samples, WindowViews
from .._sklearn.windows import WindowTransformer
from .._util.docstrings import documented
from .._util.parameters import count, positive
from .._util.pickling import pickled_as
from .._util.types import Floats, NanPolicy
from ..bow._codebook import RandomState, as_seed
from ._keras import load_keras
from ._networks import FEATURES, Design, run, train

_SHARED = """
    It takes equally long windows as ``(windows, n)`` or ``(windows, channels, n)``, and scales each
    channel of each to [0, 1]. All channels go into one network, which `fit` trains with Adam.

    Parameters
    ----------
    epochs, batch_size : int
        The passes over the training windows, and the windows in a step.
    learning_rate : float
        Adam's.
    random_state : int, Generator or None
        The seed of the weights, the dropout and the order of the windows.
    nan_policy : {"raise", "propagate"}
        Whether NaN or infinity raises a ``ValueError``, or keeps its window out of the training
        and makes its row NaN.

    Attributes
    ----------
    weights_ : list of ndarray
        Those of the layers up to the features.
    loss_curve_ : list of float
        Each epoch's mean training loss.
    """


@dataclass(kw_only=True, eq=False, repr=False)
class _Network(WindowTransformer):
    _architecture: ClassVar[str]
    #: The samples of the shortest window, which its first layers reduce to one.
    _shortest: ClassVar[int]
    #: A window is extended with its last value to a multiple of this.
    _padding_multiple: ClassVar[int] = 1
    _needs_labels: ClassVar[bool] = True

    channel_names = n_jobs = None

    epochs: int = 50
    batch_size: int = 8
    learning_rate: float = 1e-4
    random_state: RandomState = 0
    nan_policy: NanPolicy = "raise"

    def fit(self, X: Samples, y: ArrayLike | None = None) -> Self:
        """Train a new network. All but the autoencoder need each window's class in `y`."""
        fit_network = partial(
            train,
            epochs=count("epochs", self.epochs),
            batch_size=count("batch_size", self.batch_size),
            learning_rate=positive("learning_rate", self.learning_rate),
            seed=as_seed(self.random_state),
        )
        with self._fitting(X) as windows:
            self.window_shape_ = _channels_and_samples(windows)
            inputs, is_finite = self._scaled(windows)
            if not len(inputs):
                raise ValueError("X has 0 windows without missing data, but fit needs at least 1")
            targets = _class_codes(y, is_finite) if self._needs_labels else inputs
            self.n_classes_ = int(targets.max()) + 1 if self._needs_labels else 0
            self.weights_, self.loss_curve_ = fit_network(self._design(), inputs, targets)
            if not all(np.isfinite(weights).all() for weights in self.weights_):
                raise ValueError("the training diverged: lower learning_rate")
        return self

    def transform(self, X: Samples) -> Floats:
        """Give the feature layer's values, one row for each window."""
        check_is_fitted(self, "weights_")
        windows = self._windows(X, reset=False)
        table = np.full((windows.shape[0], len(self._column_names())), np.nan)
        if len(table):
            shape = _channels_and_samples(windows)
            if shape != self.window_shape_:
                raise ValueError(
                    f"X has (channels, samples) of {shape}, but fit had {self.window_shape_}"
                )
            inputs, is_finite = self._scaled(windows)
            if len(inputs):
                table[is_finite] = run(self._design(), self.weights_, inputs)
        return table

    def _check_can_fit(self, samples: int) -> None:
        """Fail as `fit` would without Keras, or on windows of this length."""
        if samples < self._shortest:
            raise ValueError(
                f"a window has {samples} samples, but {self._architecture} needs {self._shortest}"
            )
        load_keras()

    def _scaled(self, windows: WindowViews) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
        """Give the finite windows as (windows, samples, channels) in [0, 1], and their mask."""
        windows.batch(self._shortest, self.nan_policy, 1, reason=self._architecture).screen()
        channels, samples = self.window_shape_
        scaled = np.empty((windows.shape[0], self._design().samples, channels), np.float32)
        is_finite = np.zeros(len(scaled), bool)
        for index, window in enumerate(windows.arrays if windows.listed else windows.arrays[0]):
            # The values are halved so that their range cannot overflow.
            halves = np.asarray(window, np.float64).reshape(channels, samples).T / 2
            is_finite[index] = np.isfinite(halves).all()
            if is_finite[index]:
                spread = np.ptp(halves, axis=0)
                spread[spread == 0] = 1
                scaled[index, :samples] = (halves - halves.min(axis=0)) / spread
                scaled[index, samples:] = scaled[index, samples - 1]
        return (scaled if is_finite.all() else scaled[is_finite]), is_finite

    def _design(self) -> Design:
        channels, samples = self.window_shape_
        padded = math.ceil(samples / self._padding_multiple) * self._padding_multiple
        return Design(self._architecture, padded, channels, getattr(self, "n_classes_", 0))

    def _column_names(self) -> list[str]:
        check_is_fitted(self, "weights_")
        width = FEATURES if self._needs_labels else self._design().samples // 64 * 16
        return [f"{self._architecture.lower()}_{index}" for index in range(width)]

    def _min_samples(self) -> int:
        return self._shortest

    def _pools_channels(self) -> bool:
        return True

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = self._needs_labels
        return tags


def _channels_and_samples(windows: WindowViews) -> tuple[int, int]:
    shortest, longest = windows.lengths
    if shortest != longest:
        raise ValueError(
            f"a network needs equally long windows, got {shortest} to {longest} samples"
        )
    return math.prod(windows.shape[1:]), shortest


def _class_codes(y: ArrayLike | None, is_finite: NDArray[np.bool_]) -> NDArray[np.int32]:
    if y is None or np.shape(y) != is_finite.shape:
        raise ValueError(
            f"this network requires y to be passed, a class for each of {len(is_finite)} windows"
        )
    labels = np.asarray(y)[is_finite]
    if pd.isna(labels).any():
        raise ValueError("y has missing labels")
    check_classification_targets(labels)
    classes, codes = np.unique(labels, return_inverse=True)
    if len(classes) < 2:
        raise ValueError("y has one class, but a classifier needs two to learn anything")
    return codes.astype(np.int32)


@documented(_SHARED)
@pickled_as("painfeat.learned")
class MLP(_Network):
    """The 100 features of two dense layers, trained to tell the classes apart."""

    _architecture = "MLP"
    _shortest = 10


@documented(_SHARED)
@pickled_as("painfeat.learned")
class CNN(_Network):
    """The 100 features of two convolutions and a dense layer, for 64 samples or more."""

    _architecture = "CNN"
    _shortest = 64


@documented(_SHARED)
@pickled_as("painfeat.learned")
class ConvLSTM(_Network):
    """The 100 features of three convolutional LSTMs over 4 segments, for 128 samples or more."""

    _architecture = "ConvLSTM"
    _shortest = 128
    _padding_multiple = 4


@documented(_SHARED)
@pickled_as("painfeat.learned")
class Autoencoder(_Network):
    """A convolutional autoencoder's code, trained without labels: 16 features per 64 samples."""

    _architecture = "Autoencoder"
    _shortest = 64
    _padding_multiple = 64
    _needs_labels = False
