"""k-means codebooks and nearest words, for descriptors of any origin."""

from __future__ import annotations

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _core
from .._engine.arrays import as_arrays, as_floats
from .._util.docstrings import documented
from .._util.parameters import count, jobs
from .._util.types import Floats

RandomState: TypeAlias = int | np.random.Generator | np.random.RandomState | None


class KMeansResult(NamedTuple):
    codebook: Floats
    inertia: float
    n_iter: int


@documented()
def fit_codebook(
    descriptors: ArrayLike,
    n_words: int,
    *,
    max_iter: int = 20,
    init: ArrayLike | None = None,
    random_state: RandomState = 0,
    n_jobs: int | None = None,
) -> Floats:
    """Fit a codebook by k-means: a k-means++ start, then Lloyd's iterations.

    Parameters
    ----------
    descriptors : array-like of shape (..., dims), or list of such
        Vectors from training data only, with at least `n_words` distinct ones.
    n_words : int
        The number of words.
    max_iter : int
        The most iterations. They stop sooner once no descriptor changes its word.
    init : array-like of shape (n_words, dims), optional
        The words to start from, instead of k-means++.
    random_state : int, Generator, RandomState or None
        The seed. One seed gives the same bits on any number of threads.

    Returns
    -------
    ndarray of shape (n_words, dims)
        The words.

    Examples
    --------
    >>> from painfeat import bow
    >>> sorted(bow.fit_codebook([[0, 0], [0, 2], [90, 0], [90, 4]], n_words=2).tolist())
    [[0.0, 1.0], [90.0, 2.0]]
    """
    return k_means(descriptors, n_words, max_iter, init, as_seed(random_state), n_jobs).codebook


@documented()
def nearest_words(
    descriptors: ArrayLike, codebook: ArrayLike, *, n_jobs: int | None = None
) -> NDArray[np.int64]:
    """Find each descriptor's nearest word, exactly. Of equally near words, the first is taken.

    Parameters
    ----------
    descriptors : array-like of shape (..., dims)
        Finite vectors.
    codebook : array-like of shape (n_words, dims)
        The words.

    Returns
    -------
    ndarray of shape (...)
        The words' indices.

    Examples
    --------
    >>> from painfeat import bow
    >>> bow.nearest_words([[9, 9], [1, 0], [5, 5]], codebook=[[0, 0], [10, 10]]).tolist()
    [1, 0, 0]
    """
    vectors = as_floats(descriptors)
    words = _core.nearest_words(_rows(vectors), as_matrix("codebook", codebook), jobs(n_jobs))
    return words.reshape(vectors.shape[:-1])


def k_means(
    descriptors: ArrayLike,
    n_words: int,
    max_iter: int,
    init: ArrayLike | None,
    seed: int,
    n_jobs: int | None,
) -> KMeansResult:
    n_words = count("n_words", n_words)
    max_iter = count("max_iter", max_iter, least=0)
    start = None if init is None else as_matrix("init", init)
    parts = as_arrays(descriptors)
    if isinstance(parts, list) and parts:  # Series of unequal length give unequal parts.
        parts = np.concatenate([_rows(as_floats(part)) for part in parts])
    points = _rows(as_floats(parts))
    words, inertia, n_iter = _core.fit_codebook(
        points, n_words, max_iter, seed, start, jobs(n_jobs)
    )
    return KMeansResult(words.reshape(n_words, -1), inertia, n_iter)


def as_seed(random_state: RandomState) -> int:
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**63, dtype=np.int64))
    if random_state is None or isinstance(random_state, np.random.Generator):
        return int(np.random.default_rng(random_state).integers(2**63))
    return count("random_state", random_state, least=0)


def as_matrix(name: str, vectors: ArrayLike) -> Floats:
    matrix = as_floats(vectors)
    if matrix.ndim != 2:
        raise ValueError(f"{name} must be 2-D, with one vector in each row; got {matrix.shape}")
    return matrix


def _rows(vectors: Floats) -> Floats:
    return vectors.reshape(np.prod(vectors.shape[:-1], dtype=np.int64), vectors.shape[-1])
