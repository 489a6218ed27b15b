"""Sends each channel to a transformer of its own."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Self

from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import FeatureUnion, make_pipeline
from sklearn.utils import Tags, TransformerTags

from .._engine.dask_arrays import dask_placeholder, is_dask
from .._engine.metadata import ArrayWithMetadata
from .._engine.views import Samples
from .._util.parameters import as_names, one_of
from .._util.pickling import pickled_as
from .versioned import Versioned
from .windows import as_rows, stated_channels


def by_channel(transformers: Mapping[str, Any]) -> FeatureUnion:
    """Send each channel to its own transformer, and join the results.

    It takes ``(windows, channels, n)``, a list of ``(channels, n)`` windows, or a DataFrame whose
    cells are windows.

    Parameters
    ----------
    transformers : dict of str to transformer or ``"drop"``
        One entry for each channel of an array, in order. The channels of a DataFrame, of MNE's
        Epochs and of an xarray are found by name, if they have these names.
        To give a channel several transformers, join them with ``sklearn.pipeline.make_union``.

    Returns
    -------
    sklearn.pipeline.FeatureUnion
        Its columns are named ``channel__feature``, and its parameters like ``eda__hcf__fs``.

    Examples
    --------
    >>> import numpy as np, painfeat as pf
    >>> X = np.random.default_rng(0).normal(5, 1, size=(6, 3, 500))
    >>> eda, emg = pf.HCF(fs=250, features="mean"), pf.EMG(fs=250, features="rms")
    >>> union = pf.by_channel({"eda": eda, "ecg": "drop", "emg": emg}).fit(X)
    >>> union.transform(X).shape, union.get_feature_names_out().tolist()
    ((6, 2), ['eda__mean', 'emg__rms'])
    """
    if not isinstance(transformers, Mapping):
        raise TypeError(f"expected a dict such as {{'eda': HCF(fs=4)}}, got {transformers!r}")
    names = as_names("the channels", transformers)
    branches = []
    for name, transformer in transformers.items():
        if transformer != "drop":
            transformer = make_pipeline(Channel(name, names), clone(transformer))
        branches.append((name, transformer))
    return FeatureUnion(branches)


@pickled_as("painfeat")
class Channel(Versioned, BaseEstimator):  # type: ignore[misc]
    """A pipeline's step that passes on one channel's windows. `by_channel` is made of these.

    Parameters
    ----------
    name : str
        The channel to pass on.
    channels : list of str
        The names of all of an array's channels, in order. A DataFrame has its own.
    """

    def __init__(self, name: str, channels: Sequence[str]) -> None:
        self.name = name
        self.channels = channels

    def fit(self, X: Samples, y: object = None) -> Self:
        """Do nothing, as there is nothing to learn."""
        return self

    def transform(self, X: Any) -> Any:  # noqa: ANN401
        """Give the channel as ``(windows, n)``, or as a list if `X` is a list or a DataFrame."""
        if hasattr(X, "columns"):
            return X[one_of("the channel's name", self.name, list(X.columns))]
        channels = as_names("channels", self.channels)
        windows = as_rows(dask_placeholder(X))
        stated = [name.casefold() for name in stated_channels(X, windows)]
        index = channels.index(one_of("name", self.name, channels))
        if self.name.casefold() in stated:
            index = stated.index(self.name.casefold())
        elif windows.arrays and windows.shape[1:] != (len(channels),):
            raise ValueError(
                f"X must be (windows, channels, n) with the {len(channels)} channels {channels}, "
                f"but is {(*windows.shape, windows.lengths[0])}"
            )
        elif stated and stated[index] in map(str.casefold, channels):
            raise ValueError(f"X has no channel {self.name!r}, only {stated}")
        if is_dask(X):
            return X[:, index]
        if isinstance(X, list) and all(isinstance(window, list | tuple) for window in X):
            return [window[index] for window in X]  # Signals keep their own rates and units.
        picked: list[Any] = [array[..., index, :] for array in windows.arrays]
        if windows.stated:
            # The windows must agree on a rate, which goes with them for the next step to check.
            windows.rate(windows.stated[0].fs or 1)
            picked = [array.view(ArrayWithMetadata) for array in picked]
            for array in picked:
                array.metadata = windows.stated[0]._replace(channels=())
        return picked if windows.listed else picked[0]

    def get_feature_names_out(self, input_features: object = None) -> None:
        """Give None, as samples have no names."""

    def set_output(self, *, transform: str | None = None) -> Self:
        """Do nothing, as only the last step's output is a table."""
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        tags.transformer_tags = TransformerTags()
        tags.input_tags.three_d_array = tags.input_tags.allow_nan = True
        return tags
