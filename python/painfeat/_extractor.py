"""What every scikit-learn transformer of a fixed feature set shares."""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags
from sklearn.utils.validation import validate_data

from ._catalogue import FAMILIES, as_names, feature_names
from ._windows import Floats, NanPolicy, Signals, Windows, as_windows

# Raise this when the pickled state changes, and migrate older states in __setstate__.
_FORMAT_VERSION = 1


# scikit-learn ships no type information.
class Extractor(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Turns each window into a row. It learns nothing but the input's layout."""

    _feature_set: ClassVar[str]
    #: The array function, which takes every parameter but `channel_names`.
    _function: ClassVar[Callable[..., Floats]]

    features: str | Sequence[str] | None
    channel_names: Sequence[str] | None
    nan_policy: NanPolicy
    n_jobs: int | None

    def _extract(self, x: Signals) -> Floats:
        """Call the array function with this transformer's parameters."""
        parameters = self.get_params(deep=False)
        del parameters["channel_names"]
        return type(self)._function(x, **parameters)

    def fit(self, X: Signals, y: object = None) -> Self:
        """Check the parameters and the input, and note its layout.

        Parameters
        ----------
        X : array-like of shape (windows, n) or (windows, channels, n), or list of windows
            The signals.
        y : ignored

        Returns
        -------
        self
        """
        windows = self._windows(X, reset=True)
        if windows.shape[0] == 0:
            raise ValueError("X has 0 windows, but fit needs at least 1")
        self._extract([])  # No windows: this only checks the parameters.
        min_samples = FAMILIES[self._feature_set].min_samples
        windows.batch(min_samples, self.nan_policy, self.n_jobs).validate(self._feature_set)
        return self

    def transform(self, X: Signals) -> Floats:
        """Extract the features.

        Parameters
        ----------
        X : array-like of shape (windows, n) or (windows, channels, n), or list of windows
            The signals.

        Returns
        -------
        ndarray of shape (windows, channels * n_features)
            One row for each window, channel after channel.
        """
        return self._table(self._windows(X, reset=False))

    def fit_transform(self, X: Signals, y: object = None) -> Floats:
        """Fit and transform, reading `X` once."""
        return self._table(self._windows(X, reset=True))

    def get_feature_names_out(
        self, input_features: Sequence[str] | None = None
    ) -> NDArray[np.object_]:
        """Give the output's column names: ``channel__feature`` if the input has a channel axis.

        Parameters
        ----------
        input_features : list of str, optional
            The input's column names, which are only checked against those seen in `fit`.

        Returns
        -------
        ndarray of str
        """
        if not hasattr(self, "n_channels_"):
            raise NotFittedError("call fit first: the names depend on the input's channels")
        if input_features is not None:
            self._check_input_features(list(input_features))
        names = self._names()
        if self.n_channels_ is not None:
            names = [f"{channel}__{name}" for channel in self._channels() for name in names]
        return np.array(names, dtype=object)

    def _names(self) -> list[str]:
        if self.features is None:
            return feature_names(self._feature_set)
        return as_names("features", self.features)

    def _channels(self) -> list[str]:
        count = self.n_channels_ or 0
        if self.channel_names is None:
            return [f"ch{channel}" for channel in range(count)]
        names = as_names("channel_names", self.channel_names)
        if len(names) != count or len(set(names)) != count:
            raise ValueError(
                f"channel_names must name each channel once, but X has {_layout(self.n_channels_)} "
                f"and the names are {names}"
            )
        return names

    def _check_input_features(self, names: list[str]) -> None:
        if names != list(getattr(self, "feature_names_in_", names)):
            raise ValueError("input_features is not equal to feature_names_in_")
        if len(names) != getattr(self, "n_features_in_", len(names)):
            raise ValueError(
                "input_features should have length equal to number of features "
                f"({self.n_features_in_}), got {len(names)}"
            )

    def _windows(self, X: Signals, *, reset: bool) -> Windows:
        windows = as_windows(X)
        if not windows.arrays:
            # An empty list shows no layout, so it takes the one that is expected.
            channels = None if reset else getattr(self, "n_channels_", None)
            windows = windows._replace(shape=(0,) if channels is None else (0, channels))
        if len(windows.shape) not in (1, 2):
            raise ValueError(
                f"X is {len(windows.shape) + 1}-D. Reshape your data to (windows, n) or "
                "(windows, channels, n); one window is X.reshape(1, -1)"
            )
        if windows.shape[0] and not windows.listed and windows.arrays[0].size == 0:
            raise ValueError(
                f"X has 0 feature(s) (shape={windows.arrays[0].shape}) while a minimum of "
                f"{FAMILIES[self._feature_set].min_samples} is required: its windows are empty"
            )
        channels = windows.shape[1] if len(windows.shape) == 2 else None
        if reset:
            for stale in {"n_features_in_", "feature_names_in_"}.intersection(vars(self)):
                delattr(self, stale)
            self.n_channels_: int | None = channels
            self._channels()
        elif channels != getattr(self, "n_channels_", channels):
            raise ValueError(
                f"X has {_layout(channels)}, but {type(self).__name__} was fitted on "
                f"{_layout(self.n_channels_)}"
            )
        if not windows.listed:
            validate_data(self, X, reset=reset, skip_check_array=True)
        return windows

    def _table(self, windows: Windows) -> Floats:
        rows = self._extract(windows)
        return rows.reshape(len(rows), np.prod(rows.shape[1:]))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        tags.input_tags.three_d_array = True
        tags.input_tags.allow_nan = self.nan_policy == "propagate"
        return tags

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "_format_version": _FORMAT_VERSION}

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = dict(state)
        version = state.pop("_format_version")
        if version > _FORMAT_VERSION:
            raise ValueError(
                f"this {type(self).__name__} was stored in format {version}, and this painfeat "
                f"reads up to format {_FORMAT_VERSION}: upgrade painfeat"
            )
        super().__setstate__(state)


def _layout(channels: int | None) -> str:
    return "no channel axis" if channels is None else f"{channels} channel(s)"
