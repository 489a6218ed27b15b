"""Equal blocks from stimulus onsets, and their averages."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._engine.arrays import as_floats
from .._engine.metadata import rate_of
from .._signal.cut import event_locked, nearest_sample
from .._signal.recording import Signal
from .._util.parameters import positive
from .._util.types import Floats
from ._steps import as_finite


def cut_blocks(
    x: ArrayLike, onsets: ArrayLike, *, fs: float | None = None, duration: float = 30.0
) -> Floats:
    """Cut a block from the sample nearest to each onset, as `painfeat.io.event_locked` does.

    A block that does not lie wholly inside the recording is an error; nothing is padded.

    Parameters
    ----------
    x : array-like of shape (..., n)
        The recording.
    onsets : array-like of shape (blocks,)
        Seconds from the first sample.
    fs : float
        The sampling rate in Hz, which a Signal has itself.
    duration : float
        The length of a block in seconds.

    Returns
    -------
    ndarray of shape (blocks, ..., samples)

    Examples
    --------
    >>> from painfeat import fnirs
    >>> fnirs.cut_blocks(range(10), onsets=[0.5, 3], fs=2, duration=1.5).tolist()
    [[1.0, 2.0, 3.0], [6.0, 7.0, 8.0]]
    """
    fs = rate_of(x, fs)
    values = as_floats(x)
    times = as_finite("onsets", onsets).reshape(-1)
    n = values.shape[-1]
    length = nearest_sample(positive("duration", duration) * fs)
    if not 1 <= length <= n:
        raise ValueError(f"a block must have 1 to {n} samples, but {duration} s are {length:g}")
    # Cutting the samples' numbers gives the index for all channels at once.
    numbers = event_locked(Signal(np.arange(n), fs=fs), times, duration, outside="drop")
    outside = np.delete(times, numbers.index)
    if len(outside):
        raise ValueError(
            f"the blocks of {duration:g} s at {outside.round(3).tolist()} s do not fit in "
            f"the recording of {n / fs:g} s: leave those onsets out, or shorten the blocks"
        )
    return np.moveaxis(values[..., numbers.X.astype(np.intp)], -2, 0)


def average_blocks(blocks: ArrayLike, labels: ArrayLike) -> tuple[Floats, NDArray[Any]]:
    """Average the blocks of each class, sample by sample.

    Parameters
    ----------
    blocks : array-like of shape (blocks, ...)
        One subject's blocks.
    labels : array-like of shape (blocks,)
        Each block's class.

    Returns
    -------
    averages : ndarray of shape (classes, ...)
    classes : ndarray
        The distinct labels, sorted.

    Examples
    --------
    >>> from painfeat import fnirs
    >>> averages, classes = fnirs.average_blocks([[1, 2], [0, 0], [3, 6]], ["heat", "cold", "heat"])
    >>> averages.tolist(), classes.tolist()
    ([[0.0, 0.0], [2.0, 4.0]], ['cold', 'heat'])
    """
    values = as_finite("blocks", blocks)
    labels = np.asarray(labels)
    if labels.shape != values.shape[:1]:
        raise ValueError(f"there are {len(values)} blocks, but labels has shape {labels.shape}")
    classes, class_of_block = np.unique(labels, return_inverse=True)
    averages = [values[class_of_block == index].mean(axis=0) for index in range(len(classes))]
    return np.reshape(averages, (len(classes), *values.shape[1:])), classes
