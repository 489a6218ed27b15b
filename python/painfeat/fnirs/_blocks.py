"""Equal blocks from stimulus onsets, and their averages."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._arrays import as_floats
from .._parameters import real
from .._windows import Floats
from ._steps import finite


def cut_blocks(x: ArrayLike, onsets: ArrayLike, *, fs: float, duration: float = 30.0) -> Floats:
    """Cut a block from the sample nearest to each onset.

    A block that does not lie wholly inside the recording is an error; nothing is padded.

    Parameters
    ----------
    x : array-like of shape (..., n)
        The recording.
    onsets : array-like of shape (blocks,)
        Seconds from the first sample.
    fs : float
        The sampling rate in Hz.
    duration : float
        The length of a block in seconds.

    Returns
    -------
    ndarray of shape (blocks, ..., round(duration * fs))

    Examples
    --------
    >>> from painfeat import fnirs
    >>> fnirs.cut_blocks(range(10), onsets=[0.5, 3], fs=2, duration=1.5).tolist()
    [[1.0, 2.0, 3.0], [6.0, 7.0, 8.0]]
    """
    values, times = as_floats(x), finite("onsets", onsets).reshape(-1)
    for name, value in {"fs": fs, "duration": duration}.items():
        if not 0 < real(name, value) < np.inf:
            raise ValueError(f"{name} must be positive and finite, got {value}")
    length, n = np.rint(duration * fs), values.shape[-1]
    if not 1 <= length <= n:
        raise ValueError(f"a block must have 1 to {n} samples, but {duration} s are {length:g}")
    starts = np.rint(times * fs)
    outside = (starts < 0) | (starts + length > n)
    if outside.any():
        raise ValueError(
            f"the blocks of {duration:g} s at {times[outside].round(3).tolist()} s do not fit in "
            f"the recording of {n / fs:g} s: leave those onsets out, or shorten the blocks"
        )
    index = starts.astype(int)[:, None] + np.arange(int(length))
    return np.moveaxis(values[..., index], -2, 0)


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
    values, labels = finite("blocks", blocks), np.asarray(labels)
    if labels.shape != values.shape[:1]:
        raise ValueError(f"there are {len(values)} blocks, but labels has shape {labels.shape}")
    classes, members = np.unique(labels, return_inverse=True)
    averages = [values[members == index].mean(axis=0) for index in range(len(classes))]
    return np.reshape(averages, (len(classes), *values.shape[1:])), classes
