"""The base of the transformers whose columns are a fixed feature set."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils import Tags

from .. import _core
from .._engine.dask_arrays import dask_placeholder, is_dask
from .._engine.views import STOP, Samples, WindowViews, as_vectors
from .._features.feature_set import (
    ANY_RATE,
    CallKey,
    Extractor,
    FeatureSet,
    SetDefinition,
    Settings,
    keyword_fields,
)
from .._util.types import Floats, NanPolicy
from .windows import WindowTransformer


def _one_row_each(rows: Floats) -> Floats:
    return rows if rows.ndim == 2 else rows.reshape(len(rows), rows.shape[1] * rows.shape[2])


@keyword_fields
class SetTransformer(WindowTransformer, Settings):
    """A feature set whose settings are its parameters. It learns nothing but the input's layout."""

    #: Its row in the table of sets.
    _definition: ClassVar[SetDefinition]

    channel_names: Sequence[str] | None = None
    nan_policy: NanPolicy = "raise"
    n_jobs: int | None = None

    def fit(self, X: Samples, y: object = None) -> Self:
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
            self._extractor(windows, reset=True).validate(windows, self.nan_policy, self.n_jobs)
        return self

    def transform(self, X: Samples) -> Floats:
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
        key = type(self), vars(self), X
        if (rows := _core.repeat_call(key, STOP.get())) is None:
            windows = self._windows(dask_placeholder(X), reset=False)
            rows = self._rows(X, windows, reset=False, key=key)
        return _one_row_each(rows)

    def fit_transform(self, X: Samples, y: object = None) -> Floats:
        """Fit and transform, reading `X` once."""
        with self._fitting(dask_placeholder(X)) as windows:
            return _one_row_each(self._rows(X, windows, reset=True, key=None))

    def _as_rows(self, X: Samples) -> WindowViews:
        windows = super()._as_rows(X)
        return as_vectors(windows) if self._definition.is_vector else windows

    def _rate(self) -> float | None:
        return None

    def _settings(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._definition.setting_names}

    def _extractor(self, windows: WindowViews, *, reset: bool) -> Extractor:
        """Give the extractor for these windows, which must give the fitted columns."""
        if reset:
            self.__dict__.pop("fs_", None)
        extractor = self._definition.extractor_for(windows, self._rate(), self._settings())
        samples, _ = windows.lengths
        if reset:
            self.window_length_ = samples
            if extractor.definition.takes_rate and self._rate() is None:
                self.fs_ = extractor.fs
        # Some sets give more columns for a longer window.
        fitted, width = getattr(self, "window_length_", samples), extractor.plan.width
        if windows.arrays and samples != fitted and width(samples) != width(fitted):
            raise ValueError(
                f"X has windows of {samples / extractor.fs:g} s, but the fitted ones had "
                f"{fitted / extractor.fs:g} s"
            )
        return extractor

    def _rows(self, X: Samples, windows: WindowViews, *, reset: bool, key: CallKey) -> Floats:
        extractor = self._extractor(windows, reset=reset)
        if is_dask(X):
            settings = self._settings()
            rows = self._definition.extract(
                X, fs=extractor.fs, nan_policy=self.nan_policy, n_jobs=self.n_jobs, **settings
            )
        else:
            rows = extractor.run(windows, self.nan_policy, self.n_jobs, key)
        if not windows.arrays:  # An empty list does not tell its windows' length.
            width = extractor.plan.width(getattr(self, "window_length_", 0))
            rows = np.empty((*windows.shape, width))
        return rows

    def _stored_set(self) -> FeatureSet:
        return FeatureSet(self._definition, self)

    def _fitted_extractor(self) -> Extractor:
        return self._stored_set().at(self._rate() or ANY_RATE)

    def _column_names(self) -> list[str]:
        return self._fitted_extractor().plan.columns(getattr(self, "window_length_", 0))

    def _min_samples(self) -> int:
        return self._fitted_extractor().fewest

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        return tags


@keyword_fields
class RatedTransformer(SetTransformer):
    """A feature set that takes a rate. Without `fs`, it keeps that of the fitted Windows."""

    fs: float | None = None

    def _rate(self) -> float | None:
        return getattr(self, "fs_", None) if self.fs is None else self.fs
