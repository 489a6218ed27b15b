"""The bag-of-words transformer."""

from __future__ import annotations

import math
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from typing import Any, Literal, Self

from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from .. import _core
from .._engine.dask_arrays import dask_placeholder, is_dask, lazy_table
from .._engine.views import Samples, WindowViews, as_views
from .._features.feature_set import FeatureSet
from .._features.words import BAG_OF_WORDS, WordsSettings
from .._sklearn.windows import WindowTransformer
from .._util.docstrings import documented
from .._util.parameters import count, one_of
from .._util.pickling import pickled_as
from .._util.types import Floats, NanPolicy
from ._codebook import KMeansResult, RandomState, as_matrix, as_seed, k_means
from ._presets import PRESETS
from ._segments import Norm, count_words, descriptors, is_normalised, segmented


@documented(descriptors)
@pickled_as("painfeat")
@dataclass(kw_only=True, eq=False, repr=False)
class BagOfWords(WindowTransformer):
    """Time-series bag-of-words: how often each typical shape occurs in a series.

    `fit` clusters the wavelet descriptors of sliding segments into a codebook, and `transform`
    counts the segments that are nearest to each word. It sees shape only, never a response's size.

    It takes ``(series, n)``, ``(series, channels, n)`` or a list of series, of any lengths from
    `segment_length` on. All channels share one codebook.

    Parameters
    ----------
    n_words : int
        The size of the codebook. The training series must hold that many distinct segments.
    channels : {"sum", "concat"}
        Whether the channels' counts are added, or each channel has a histogram of its own.
    norm : {"l1", None}
        Whether a histogram is divided by its sum, or holds counts.
    codebook : array-like of shape (words, (segment_length + 5) // 2), optional
        Your own words. `fit` then learns nothing, and `n_words` is not used.
    init : array-like of shape (n_words, (segment_length + 5) // 2), optional
        The words that k-means starts from, instead of k-means++.
    max_iter : int
        The most k-means iterations.
    max_segments : int
        If the training series hold more segments, this many are drawn at random.
    random_state : int, Generator, RandomState or None
        The seed. One seed gives the same bits on any number of threads.
    channel_names : list of str, optional
        The prefixes of the columns for ``channels="concat"``. The default is a DataFrame's
        column names, or else ``ch0``, ``ch1`` and so on.
    nan_policy : {"raise", "propagate"}
        Whether NaN or infinity raises a ``ValueError``, or leaves that channel out of the
        codebook and makes the histogram that it belongs to NaN.

    Attributes
    ----------
    codebook_ : ndarray of shape (n_words, (segment_length + 5) // 2)
        The words.
    inertia_ : float
        The summed squared distance of the drawn descriptors from their words; NaN for your own
        codebook.
    n_iter_ : int
        The number of k-means iterations.
    n_channels_ : int or None
        The number of channels, if each has its own columns.

    Examples
    --------
    >>> import numpy as np, painfeat as pf
    >>> X = np.random.default_rng(0).normal(size=(6, 2, 300)).cumsum(axis=-1)
    >>> pf.BagOfWords(segment_length=32, n_words=20).fit_transform(X).shape
    (6, 20)
    """

    _fixed_width = False

    segment_length: int = 128
    step: int = 4
    n_words: int = 1000
    channels: Literal["sum", "concat"] = "sum"
    norm: Norm = "l1"
    codebook: ArrayLike | None = None
    init: ArrayLike | None = None
    max_iter: int = 20
    max_segments: int = 100_000
    random_state: RandomState = 0
    channel_names: Sequence[str] | None = None
    nan_policy: NanPolicy = "raise"
    n_jobs: int | None = None

    @classmethod
    def fnirs_preset(cls, name: str = "1nn_24", **parameters: Any) -> Self:  # noqa: ANN401
        """Give a best setting of Fernandez Rojas, Huang and Ou (2017), for fNIRS at 10 Hz.

        Each channel has its own histogram, since their sum forgets where on the head a response is.

        Parameters
        ----------
        name : {"1nn_24", "1nn_8", "svm_24", "svm_8"}
            The classifier and the number of channels that it was best for. The segment's length,
            the step and the words are 224, 4, 500; 192, 6, 500; 288, 5, 2500; and 320, 5, 2000.
        **parameters
            Any that are to differ.
        """
        preset = PRESETS[one_of("name", name, PRESETS)]
        return cls(**{**preset.words, "channels": "concat", **parameters})

    def fit(self, X: Samples, y: object = None) -> Self:
        """Fit the codebook.

        Parameters
        ----------
        X : array-like of shape (series, n) or (series, channels, n), or list of series
            The training series.
        y : ignored

        Returns
        -------
        self
        """
        is_normalised(self.norm)
        with self._fitting(X) as windows:
            if windows.shape[0] == 0:
                raise ValueError("X has 0 series, but fit needs at least 1")
            segments, batch = self._segmented(windows)
            if self.codebook is None:
                n_words = count("n_words", self.n_words)
                max_segments = count("max_segments", self.max_segments, least=n_words)
                seed = as_seed(self.random_state)
                drawn = segments.sample(batch, max_segments, seed).reshape(-1, segments.shape(0)[1])
                fitted = k_means(drawn, n_words, self.max_iter, self.init, seed, self.n_jobs)
            else:
                words = as_matrix("codebook", self.codebook).copy()
                # These two calls only check the series and the words.
                segments.sample(batch, 0, 0)
                count_words(*self._segmented(as_views([])), words, None, (0,))
                fitted = KMeansResult(words, inertia=float("nan"), n_iter=0)
            self.codebook_, self.inertia_, self.n_iter_ = fitted
        return self

    def transform(self, X: Samples) -> Floats:
        """Count the words.

        Parameters
        ----------
        X : array-like of shape (series, n) or (series, channels, n), or list of series
            The series.

        Returns
        -------
        ndarray of shape (series, n_words), or (series, channels * n_words) for ``"concat"``
            The histograms.
        """
        check_is_fitted(self, "codebook_")
        windows = self._windows(dask_placeholder(X), reset=False)
        if is_dask(X):
            # A copy, so that a later fit cannot change what is still to be computed.
            table: Floats = lazy_table(copy(self)._histograms, X, len(self.get_feature_names_out()))
            return table
        return self._histograms(windows)

    def _histograms(self, X: Samples) -> Floats:
        windows = as_views(X)
        series = windows.shape[0]
        channels = math.prod(windows.shape[1:])
        segments, batch = self._segmented(windows)
        if self._pools_channels():
            return count_words(
                segments, batch, self.codebook_, self.norm, (series,), max(channels, 1)
            )
        rows = count_words(segments, batch, self.codebook_, self.norm, (series, channels))
        return rows.reshape(series, channels * len(self.codebook_))

    def _segmented(self, windows: WindowViews) -> tuple[_core.Segments, _core.Batch]:
        return segmented(windows, self.segment_length, self.step, self.nan_policy, self.n_jobs)

    def _stored_set(self) -> FeatureSet:
        settings = WordsSettings(
            segment_length=self.segment_length,
            step=self.step,
            normalise=is_normalised(self.norm),
            codebook=self.codebook_.tolist(),
        )
        return FeatureSet(BAG_OF_WORDS, settings)

    def _column_names(self) -> list[str]:
        check_is_fitted(self, "codebook_")
        return [f"word_{index}" for index in range(len(self.codebook_))]

    def _min_samples(self) -> int:
        return self.segment_length

    def _ignores_channel_order(self) -> bool:
        return self._pools_channels()

    def _pools_channels(self) -> bool:
        return one_of("channels", self.channels, ("sum", "concat")) == "sum"
