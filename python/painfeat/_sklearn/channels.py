"""Sends each channel to a transformer of its own."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.pipeline import FeatureUnion, make_pipeline
from sklearn.utils import Tags, TransformerTags

from .._engine.dask_arrays import is_dask, stand_in
from .._engine.metadata import Metadata, Sampled
from .._engine.views import Samples, as_views
from .._util.parameters import as_names, one_of
from .._util.pickling import pickled_as
from .versioned import Versioned


def by_channel(transformers: Mapping[str, Any]) -> FeatureUnion:
    """Send each channel to its own transformer, and join the results.

    It takes ``(windows, channels, n)``, a list of ``(channels, n)`` windows, or a DataFrame whose
    cells are windows.

    Parameters
    ----------
    transformers : dict of str to transformer or ``"drop"``
        One entry for each channel of an array, in order. A DataFrame's columns are found by name.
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
    return FeatureUnion(
        [
            (name, own if own == "drop" else make_pipeline(Channel(name, names), own))
            for name, own in transformers.items()
        ]
    )


@dataclass(frozen=True)
class _Described(Sampled):
    """A channel that keeps its input's rate, for the next step to check."""

    values: NDArray[Any]
    metadata: Metadata

    @property
    def shape(self) -> tuple[int, ...]:
        return self.values.shape

    def _samples(self) -> NDArray[Any]:
        return self.values

    def _metadata(self) -> Metadata:
        return self.metadata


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
        channels, windows = as_names("channels", self.channels), as_views(stand_in(X))
        index = channels.index(one_of("name", self.name, channels))
        if windows.arrays and windows.shape[1:] != (len(channels),):
            raise ValueError(
                f"X must be (windows, channels, n) with the {len(channels)} channels {channels}, "
                f"but is {(*windows.shape, windows.lengths[0])}"
            )
        if is_dask(X):
            return X[:, index]
        picked: list[Any] = [array[..., index, :] for array in windows.arrays]
        if stated := windows.stated:
            windows.rate(stated[0].fs or 1)  # A list's items must agree.
            picked = [_Described(array, stated[0]._replace(unit="")) for array in picked]
        return picked if windows.listed else picked[0]

    def get_feature_names_out(self, input_features: object = None) -> None:
        """Give None, as samples have no names."""

    def set_output(self, *, transform: str | None = None) -> Self:
        """Do nothing, as only the last step's output is a table."""
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit, tags.transformer_tags = False, TransformerTags()
        tags.input_tags.three_d_array = tags.input_tags.allow_nan = True
        return tags
