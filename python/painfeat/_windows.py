"""The one gate between users' data and the Rust core, and the way back to their shapes."""

from __future__ import annotations

import math
import sys
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias

import numpy as np

from . import _core
from ._parameters import integer, one_of

if TYPE_CHECKING:
    from collections.abc import Sequence

    from numpy.typing import ArrayLike, NDArray

    Signals: TypeAlias = "ArrayLike | Sequence[ArrayLike] | Windows"
    Floats: TypeAlias = NDArray[np.float64]

NanPolicy = Literal["raise", "propagate"]


class Windows(NamedTuple):
    """A user's windows, as views with time on the last axis."""

    #: One array, or one for each item of a list.
    arrays: list[NDArray[Any]]
    #: How the windows are arranged: the input's shape without its time axis.
    shape: tuple[int, ...]
    #: Where the input has its time axis, counted from the end.
    axis: int

    @property
    def listed(self) -> bool:
        """Whether the input was a list, whose items need not be of one length."""
        return not self.arrays or self.arrays[0].ndim == len(self.shape)

    def batch(self, min_samples: int, nan_policy: NanPolicy, n_jobs: int | None) -> _core.Batch:
        """Check the lengths, and hand the windows to the core."""
        one_of("nan_policy", nan_policy, ("raise", "propagate"))
        count = math.prod(self.shape)
        for item, array in enumerate(self.arrays):
            if count and array.shape[-1] < min_samples:
                raise ValueError(
                    f"window {item * count // len(self.arrays)} has {array.shape[-1]} samples, "
                    f"but at least {min_samples} are required. Time is read along "
                    f"axis={self.axis}; if it runs along another axis, transpose the input or "
                    "pass axis= to the array function"
                )
        n_jobs = -1 if n_jobs is None else integer("n_jobs", n_jobs)
        return _core.Batch(self.arrays, self.shape, n_jobs, nan_policy == "propagate")

    def empty_series(self) -> Floats:
        """Make room for one value for each sample, one window after another."""
        return np.empty(sum(array.size for array in self.arrays))

    def like_input(self, series: Floats) -> Floats | list[Floats]:
        """Give `series` the input's shape: a list if the windows differ in length."""
        lengths = {array.shape[-1] for array in self.arrays}
        if len(lengths) == 1:
            return np.moveaxis(series.reshape(*self.shape, *lengths), -1, self.axis)
        parts = np.split(series, np.cumsum([array.size for array in self.arrays])[:-1])
        return [
            np.moveaxis(part.reshape(array.shape), -1, self.axis)
            for part, array in zip(parts, self.arrays, strict=True)
        ]


def as_windows(x: object, axis: int = -1) -> Windows:
    """View any accepted input as windows. Only what the core cannot read in place is copied."""
    if isinstance(x, Windows):
        return x
    axis = integer("axis", axis)
    items = _items(x)
    if items is None:
        array = _as_array(x)
        axis = _from_end(axis, array.ndim)
        array = _time_last(array, axis)
        return Windows([array], array.shape[:-1], axis)
    if not items:
        return Windows([np.empty((0, 0))], (0,), -1)

    ndim = items[0].ndim + 1
    axis = _from_end(axis, ndim)
    if axis == -ndim:
        if any(item.shape != items[0].shape for item in items):
            raise ValueError("axis=0 runs across the list, but its items differ in shape")
        return as_windows(np.stack(items), axis)
    arrays = [_time_last(item, axis) if item.ndim == ndim - 1 else item for item in items]
    for index, array in enumerate(arrays):
        if array.ndim != ndim - 1 or array.shape[:-1] != arrays[0].shape[:-1]:
            raise ValueError(
                f"a list's items may differ in length only, but item 0 has shape "
                f"{items[0].shape} and item {index} has shape {items[index].shape}"
            )
    return Windows(arrays, (len(arrays), *arrays[0].shape[:-1]), axis)


def _items(x: Any) -> list[NDArray[Any]] | None:  # noqa: ANN401
    """Give the items of a list, or of a column of windows, as arrays; None for any other input."""
    if not isinstance(x, list | tuple):
        # NumPy and pandas hold a column of windows as objects, and polars as lists.
        dtype = getattr(x, "dtype", None)
        may_nest = getattr(dtype, "kind", "O") == "O" and len(getattr(x, "shape", ())) == 1
        if not (may_nest and len(x) and _is_sequence(next(iter(x)))):
            return None
    elif x and not _is_sequence(x[0]):
        return None
    return [_as_array(item) for item in x]


def _is_sequence(item: object) -> bool:
    return isinstance(item, list | tuple | range) or bool(getattr(item, "shape", ()))


def _as_array(x: Any) -> NDArray[Any]:  # noqa: ANN401
    """Give `x` as an array of a dtype that the core reads, with NaN for what is missing."""
    array: NDArray[Any] = x if type(x) is np.ndarray else _convert(x)
    kind, size = array.dtype.kind, array.dtype.itemsize
    if kind in "iu" or (kind == "f" and size in (4, 8)):
        return array
    if kind == "c":
        raise ValueError("Complex data not supported: samples must be real numbers")
    if kind not in "bfO":
        raise TypeError(f"samples must be real numbers, got dtype {array.dtype}")
    if kind == "O":
        # NumPy would parse text, and read "1.234" as a number whatever its writer meant.
        if any(isinstance(item, str | bytes) for item in array.flat):
            raise TypeError("samples must be real numbers, got text")
        if pandas := sys.modules.get("pandas"):
            array = np.where(pandas.isna(array), np.nan, array)
    return array.astype(np.float64)


def _convert(x: Any) -> NDArray[Any]:  # noqa: ANN401
    if isinstance(x, list | tuple) and x and _is_sequence(x[0]):
        # NumPy would drop the masks of nested arrays.
        return np.array([_as_array(item) for item in x])
    array = np.asarray(x)
    if array.ndim == 0 and array.dtype.kind == "O" and not np.isscalar(array[()]):
        raise TypeError(
            f"expected a dense array or a list of windows, got {type(x).__name__}; "
            "sparse matrices, mappings and iterators are not read"
        )
    # If numpy.ma is not loaded yet, no masked array exists.
    if "numpy.ma" in sys.modules and np.ma.isMaskedArray(x) and np.ma.is_masked(x):
        return np.where(x.mask, np.nan, _as_array(array))
    return array


def _from_end(axis: int, ndim: int) -> int:
    if ndim == 0:
        raise ValueError("expected samples over time, got a single value")
    if not -ndim <= axis < ndim:
        raise np.exceptions.AxisError(axis, ndim)
    return axis % ndim - ndim


def _time_last(array: NDArray[Any], axis: int) -> NDArray[Any]:
    return array if axis == -1 else np.moveaxis(array, axis, -1)
