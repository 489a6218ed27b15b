"""What every scikit-learn transformer of windows shares: layouts, column names and pickles."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import ClassVar, TypedDict

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags
from sklearn.utils.validation import validate_data

from .._engine.core_constants import CORE
from .._engine.metadata import Metadata, is_mne
from .._engine.views import Samples, WindowViews, as_views
from .._util.parameters import as_names
from .._util.types import NanPolicy
from .versioned import VersionedTransformer


class FittedInput(TypedDict):
    """What a stored model needs to know of the fitted windows. None stands for unknown."""

    #: In each window, if all had the same number.
    samples: int | None
    channels: int
    fs: float | None
    kind: str | None
    unit: str
    #: That of the features' values at the time.
    revision: int


class WindowTransformer(VersionedTransformer):
    """Turns each window, with its channels, into a row."""

    #: Whether a 2-D array must be as wide as the one that was fitted.
    _fixed_width: ClassVar[bool] = True

    channel_names: Sequence[str] | None
    nan_policy: NanPolicy
    n_jobs: int | None

    def _column_names(self) -> list[str]:
        """Give the names of one channel's columns."""
        raise NotImplementedError

    def _min_samples(self) -> int:
        raise NotImplementedError

    def _as_rows(self, X: Samples) -> WindowViews:
        return as_rows(X)

    def _pools_channels(self) -> bool:
        """Tell whether all channels share one set of columns, so that their number is free."""
        return False

    def _ignores_channel_order(self) -> bool:
        return False

    def _fitted_input(self) -> FittedInput:
        if hasattr(self, "_input"):
            return self._input
        # An earlier painfeat fitted it, or it needed no fit.
        return FittedInput(
            samples=getattr(self, "window_length_", None),
            channels=getattr(self, "n_channels_", None) or 1,
            fs=None,
            kind=None,
            unit="",
            revision=0 if hasattr(self, "n_channels_") else CORE.revision,
        )

    @contextmanager
    def _fitting(self, X: Samples) -> Iterator[WindowViews]:
        """Give the windows to fit on. If the fit fails, the estimator is left as it was."""
        before = dict(vars(self))
        try:
            yield self._windows(X, reset=True)
        except BaseException:
            self.__dict__ = before
            raise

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
            if list(input_features) != list(getattr(self, "feature_names_in_", input_features)):
                raise ValueError("input_features is not equal to feature_names_in_")
            if len(input_features) != getattr(self, "n_features_in_", len(input_features)):
                raise ValueError(
                    "input_features should have length equal to number of features "
                    f"({self.n_features_in_}), got {len(input_features)}"
                )
        names = self._column_names()
        if self.n_channels_ is not None:
            names = [f"{channel}__{name}" for channel in self._channel_prefixes() for name in names]
        return np.array(names, dtype=object)

    def _channel_prefixes(self) -> list[str]:
        count = self.n_channels_ or 0
        if self.channel_names is None:
            numbered = [f"ch{channel}" for channel in range(count)]
            return list(getattr(self, "feature_names_in_", numbered))[:count]
        if self._pools_channels():
            raise ValueError("channel_names needs channels='concat': summed channels have none")
        names = as_names("channel_names", self.channel_names)
        if len(names) != count or len(set(names)) != count:
            raise ValueError(
                "channel_names must name each channel once, but X has "
                f"{_channels_text(self.n_channels_)} and the names are {names}"
            )
        return names

    def _windows(self, X: Samples, *, reset: bool) -> WindowViews:
        """View `X` as windows. With `reset` its layout is noted, and otherwise checked."""
        windows = self._as_rows(X)
        if not windows.arrays:
            # An empty list does not tell its number of channels, so assume the fitted one.
            channels = None if reset else getattr(self, "n_channels_", None)
            windows = windows._replace(shape=(0,) if channels is None else (0, channels))
        if len(windows.shape) not in (1, 2):
            window = "3, n" if windows.is_vector else "n"
            dimensions = len(windows.shape) + (2 if windows.is_vector else 1)
            raise ValueError(
                f"X is {dimensions}-D. Reshape your data to "
                f"(windows, {window}) or (windows, channels, {window}); one window is X[None]"
            )
        if windows.shape[0] and not windows.listed and windows.arrays[0].size == 0:
            raise ValueError(
                f"X has 0 feature(s) (shape={windows.arrays[0].shape}) while a minimum of "
                f"{self._min_samples()} is required: its windows are empty"
            )
        if windows.shape[0] and 0 in windows.shape:
            raise ValueError("X has 0 channels")
        channels = None if self._pools_channels() or len(windows.shape) == 1 else windows.shape[1]
        if reset:
            for stale in ("n_features_in_", "feature_names_in_", "channels_in_"):
                vars(self).pop(stale, None)
            self.n_channels_: int | None = channels
            self._channel_prefixes()  # This checks `channel_names`.
            self._input: FittedInput = _described(windows)
        elif channels != getattr(self, "n_channels_", channels):
            raise ValueError(
                f"X has {_channels_text(channels)}, but {type(self).__name__} was fitted on "
                f"{_channels_text(self.n_channels_)}"
            )
        if not self._ignores_channel_order():
            self._check_channel_order(stated_channels(X, windows), reset)
        if self._checks_columns(X, windows, reset):
            validate_data(self, X, reset=reset, skip_check_array=True)
        return windows

    def _check_channel_order(self, stated: list[str], reset: bool) -> None:
        """Refuse an input that has the expected channels in another order."""
        if reset and stated:
            self.channels_in_ = stated
        named = [] if self.channel_names is None else as_names("channel_names", self.channel_names)
        for expected in (named, getattr(self, "channels_in_", [])):
            if stated != expected and sorted(stated) == sorted(expected):
                raise ValueError(
                    f"the channels must be in the same order as {expected}, got {stated}"
                )

    def _checks_columns(self, X: Samples, windows: WindowViews, reset: bool) -> bool:
        """Tell whether `X` has a second axis that must stay as it was fitted, names and all."""
        if not windows.listed:
            # scikit-learn's check takes longer than a window's features, so it is skipped here.
            is_as_fitted = (
                type(X) is np.ndarray
                and not (reset or hasattr(self, "feature_names_in_"))
                and X.shape[1] == getattr(self, "n_features_in_", X.shape[1])
            )
            return self._fixed_width and not is_as_fitted
        is_frame = hasattr(X, "columns") and not self._ignores_channel_order()
        return is_frame and (reset or hasattr(self, "feature_names_in_"))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        tags.input_tags.allow_nan = self.nan_policy == "propagate"
        return tags


def as_rows(X: Samples) -> WindowViews:
    """View a transformer's input."""
    windows = as_views(X)
    # scikit-learn cuts MNE's Epochs into a list of Epochs that hold one each.
    if isinstance(X, list) and len(windows.shape) == 3 and windows.shape[1] == 1 and is_mne(X[0]):
        return windows._replace(arrays=[np.concatenate(windows.arrays)], shape=windows.shape[::2])
    return windows


def stated_channels(X: Samples, windows: WindowViews) -> list[str]:
    """Give the names that the input has for its channels, if any."""
    if len(windows.shape) != 2:
        return []
    if (columns := getattr(X, "columns", None)) is not None:
        return [str(name) for name in columns]
    names = {metadata.channels for metadata in windows.stated}
    if len(names) > 1:
        raise ValueError(f"the windows differ in their channels: {sorted(names)[:2]}")
    return list(names.pop()) if names else []


def _described(windows: WindowViews) -> FittedInput:
    shortest, longest = windows.lengths
    channels = windows.shape[1] if len(windows.shape) == 2 else 1
    stated = windows.stated[0] if windows.stated else Metadata(None)
    return FittedInput(
        samples=shortest if shortest == longest else None,
        channels=channels,
        fs=None if stated.uncertainty else stated.fs,
        kind=stated.kind if channels == 1 else None,
        unit=stated.unit if channels == 1 else "",
        revision=CORE.revision,
    )


def _channels_text(channels: int | None) -> str:
    return "no channel axis" if channels is None else f"{channels} channel(s)"
