"""The base of the transformers whose columns are a fixed feature set."""

from collections.abc import Callable, Sequence
from typing import ClassVar, Self

import numpy as np
from sklearn.utils import Tags

from ._base import WindowTransformer
from ._catalogue import FAMILIES, selected
from ._lazy import is_dask, stand_in
from ._windows import Floats, Signals


class Extractor(WindowTransformer):
    """Wraps an array function. It learns nothing but the input's layout."""

    _feature_set: ClassVar[str]
    #: The core's family with the same limits, for a set that joins several.
    _validated_as: ClassVar[str | None] = None
    #: The array function, which takes every parameter but `channel_names`.
    _function: ClassVar[Callable[..., Floats]]

    features: str | Sequence[str] | None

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
        if is_dask(X):
            self.fit_transform(X)  # Only the layout can be checked without computing it.
            return self
        with self._fitting(X) as windows:
            if windows.shape[0] == 0:
                raise ValueError("X has 0 windows, but fit needs at least 1")
            self._extract([])  # No windows: this only checks the parameters.
            batch = windows.batch(self._min_samples(), self.nan_policy, self.n_jobs)
            batch.validate(self._validated_as or self._feature_set, getattr(self, "fs", None))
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
        windows = self._windows(stand_in(X), reset=False)
        return self._table(X if is_dask(X) else windows)

    def fit_transform(self, X: Signals, y: object = None) -> Floats:
        """Fit and transform, reading `X` once."""
        with self._fitting(stand_in(X)) as windows:
            return self._table(X if is_dask(X) else windows)

    def _names(self) -> list[str]:
        return selected(self._feature_set, self.features)

    def _min_samples(self) -> int:
        return FAMILIES[self._feature_set].fewest_at(getattr(self, "fs", None))

    def _table(self, windows: Signals) -> Floats:
        rows = self._extract(windows)
        return rows if rows.ndim == 2 else rows.reshape(len(rows), np.prod(rows.shape[1:]))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        return tags
