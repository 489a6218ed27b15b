"""The scikit-learn side of the networks."""

from __future__ import annotations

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


class _Network(WindowTransformer):
    _architecture: ClassVar[str]
    #: The samples that its first layers reduce to one.
    _fewest: ClassVar[int]
    #: A window is extended with its last value to a multiple of this.
    _multiple: ClassVar[int] = 1
    _needs_labels: ClassVar[bool] = True

    channel_names = n_jobs = None

    def __init__(
        self,
        *,
        epochs: int = 50,
        batch_size: int = 8,
        learning_rate: float = 1e-4,
        random_state: RandomState = 0,
        nan_policy: NanPolicy = "raise",
    ) -> None:
        self.epochs = epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.random_state = random_state
        self.nan_policy = nan_policy

    def fit(self, X: Samples, y: ArrayLike | None = None) -> Self:
        """Train a new network. All but the autoencoder need each window's class in `y`."""
        epochs, batch_size = count("epochs", self.epochs), count("batch_size", self.batch_size)
        rate, seed = positive("learning_rate", self.learning_rate), as_seed(self.random_state)
        with self._fitting(X) as windows:
            self.window_shape_ = _shape_of(windows)
            inputs, is_sound = self._scaled(windows)
            if not len(inputs):
                raise ValueError("X has 0 windows without missing data, but fit needs at least 1")
            targets = _class_codes(y, is_sound) if self._needs_labels else inputs
            self.n_classes_ = int(targets.max()) + 1 if self._needs_labels else 0
            self.weights_, self.loss_curve_ = train(
                self._design(),
                inputs,
                targets,
                epochs=epochs,
                batch_size=batch_size,
                learning_rate=rate,
                seed=seed,
            )
            if not all(np.isfinite(weights).all() for weights in self.weights_):
                raise ValueError("the training diverged: lower learning_rate")
        return self

    def transform(self, X: Samples) -> Floats:
        """Give the feature layer's values, one row for each window."""
        check_is_fitted(self, "weights_")
        windows = self._windows(X, reset=False)
        table = np.full((windows.shape[0], len(self._names())), np.nan)
        if len(table):
            if (shape := _shape_of(windows)) != self.window_shape_:
                raise ValueError(
                    f"X has (channels, samples) of {shape}, but fit had {self.window_shape_}"
                )
            inputs, is_sound = self._scaled(windows)
            if len(inputs):
                table[is_sound] = run(self._design(), self.weights_, inputs)
        return table

    def _require(self, samples: int) -> None:
        """Fail as `fit` would without Keras, or on windows of this length."""
        if samples < self._fewest:
            raise ValueError(
                f"a window has {samples} samples, but {self._architecture} needs {self._fewest}"
            )
        load_keras()

    def _scaled(self, windows: WindowViews) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
        """Give the finite windows as (windows, samples, channels) in [0, 1], and their mask."""
        windows.batch(self._fewest, self.nan_policy, 1, reason=self._architecture).screen()
        (channels, samples), padded = self.window_shape_, self._design().samples
        out, is_sound = (
            np.empty((windows.shape[0], padded, channels), np.float32),
            np.zeros(windows.shape[0], bool),
        )
        for index, window in enumerate(windows.arrays if windows.listed else windows.arrays[0]):
            # Halves, so that no range overflows.
            halves = np.asarray(window, np.float64).reshape(channels, samples).T / 2
            if np.isfinite(halves).all():
                spread = np.ptp(halves, axis=0)
                out[index, :samples] = (halves - halves.min(axis=0)) / np.where(
                    spread > 0, spread, 1
                )
                out[index, samples:], is_sound[index] = out[index, samples - 1], True
        return out if is_sound.all() else out[is_sound], is_sound

    def _design(self) -> Design:
        channels, samples = self.window_shape_
        return Design(
            self._architecture,
            samples + -samples % self._multiple,
            channels,
            getattr(self, "n_classes_", 0),
        )

    def _names(self) -> list[str]:
        check_is_fitted(self, "weights_")
        width = FEATURES if self._needs_labels else self._design().samples // 64 * 16
        return [f"{self._architecture.lower()}_{index}" for index in range(width)]

    def _min_samples(self) -> int:
        return self._fewest

    def _pools_channels(self) -> bool:
        return True

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = self._needs_labels
        return tags


def _shape_of(windows: WindowViews) -> tuple[int, int]:
    lengths = sorted({array.shape[-1] for array in windows.arrays}) or [0]
    if len(lengths) > 1:
        raise ValueError(
            f"a network needs equally long windows, got {lengths[0]} to {lengths[-1]} samples"
        )
    return (*windows.shape, 1)[1], lengths[0]


def _class_codes(y: ArrayLike | None, is_sound: NDArray[np.bool_]) -> NDArray[np.int32]:
    if y is None or np.shape(y) != is_sound.shape:
        raise ValueError(
            f"this network requires y to be passed, a class for each of {len(is_sound)} windows"
        )
    labels = np.asarray(y)[is_sound]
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

    _architecture, _fewest = "MLP", 10


@documented(_SHARED)
@pickled_as("painfeat.learned")
class CNN(_Network):
    """The 100 features of two convolutions and a dense layer, for 64 samples or more."""

    _architecture, _fewest = "CNN", 64


@documented(_SHARED)
@pickled_as("painfeat.learned")
class ConvLSTM(_Network):
    """The 100 features of three convolutional LSTMs over 4 segments, for 128 samples or more."""

    _architecture, _fewest, _multiple = "ConvLSTM", 128, 4


@documented(_SHARED)
@pickled_as("painfeat.learned")
class Autoencoder(_Network):
    """A convolutional autoencoder's code, trained without labels: 16 features per 64 samples."""

    _architecture, _fewest, _multiple, _needs_labels = "Autoencoder", 64, 64, False
