"""The one gate between users' data and the Rust core, and the way back to their shapes."""

import math
from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._arrays import as_arrays
from ._catalogue import Family
from ._parameters import integer, jobs, one_of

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

    def batch(
        self,
        min_samples: int,
        nan_policy: NanPolicy,
        n_jobs: int | None,
        cost: int = 1,
        reason: str = "",
    ) -> _core.Batch:
        """Check the lengths, and hand the windows to the core.

        `cost` is how many times dearer a sample is than in `hcf`, which tells when threads pay.
        `reason` names the parameter that sets `min_samples`, if one does.
        """
        one_of("nan_policy", nan_policy, ("raise", "propagate"))
        count = math.prod(self.shape)
        for item, array in enumerate(self.arrays):
            if count and array.shape[-1] < min_samples:
                raise ValueError(
                    f"window {item * count // len(self.arrays)} has {array.shape[-1]} samples, "
                    f"but at least {min_samples} are required{reason and f' by {reason}'}. "
                    "Time is read along "
                    f"axis={self.axis}; if it runs along another axis, transpose the input or "
                    "pass axis= to the array function"
                )
        return _core.Batch(self.arrays, self.shape, jobs(n_jobs), nan_policy == "propagate", cost)

    def batch_at(
        self, family: Family, fs: float, nan_policy: NanPolicy, n_jobs: int | None, cost: int
    ) -> _core.Batch:
        """Do as `batch`, for a family that needs some seconds."""
        reason = f"its minimum of {family.min_seconds:g} s"
        fewest = family.fewest_at(fs)
        return self.batch(fewest, nan_policy, n_jobs, cost, reason * (fewest > family.min_samples))

    def empty_series(self, length: Callable[[int], int] = int) -> Floats:
        """Make room for `length(n)` values for each window of n samples, one after another."""
        return np.empty(sum(math.prod(x.shape[:-1]) * length(x.shape[-1]) for x in self.arrays))

    def like_input(
        self, series: Floats, length: Callable[[int], int] = int
    ) -> Floats | list[Floats]:
        """Give `series` the input's shape: a list if the windows differ in length."""
        arranged = self.arrange(series, lambda n: (length(n),))
        if isinstance(arranged, list):
            return [np.moveaxis(item, -1, self.axis) for item in arranged]
        return np.moveaxis(arranged, -1, self.axis)

    def arrange(
        self, values: Floats, shape_of: Callable[[int], tuple[int, ...]]
    ) -> Floats | list[Floats]:
        """Arrange results like the windows, given the shape that a window of n samples yields."""
        lengths = {array.shape[-1] for array in self.arrays} or {0}
        if len(lengths) == 1:
            return values.reshape(*self.shape, *shape_of(*lengths))
        shapes = [(*array.shape[:-1], *shape_of(array.shape[-1])) for array in self.arrays]
        parts = np.split(values, np.cumsum([math.prod(shape) for shape in shapes])[:-1])
        return [part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)]


Signals: TypeAlias = ArrayLike | Sequence[ArrayLike] | Windows


def as_windows(x: object, axis: int = -1) -> Windows:
    """View any accepted input as windows. Only what the core cannot read in place is copied."""
    if isinstance(x, Windows):
        return x
    axis = integer("axis", axis)
    items = as_arrays(x)
    if isinstance(items, np.ndarray):
        axis = _from_end(axis, items.ndim)
        array = _time_last(items, axis)
        return Windows([array], array.shape[:-1], axis)
    if not items:
        return Windows([], (0,), -1)

    ndim = max(item.ndim for item in items) + 1
    axis = _from_end(axis, ndim)
    if axis == -ndim:
        if any(item.shape != items[0].shape for item in items):
            raise ValueError("axis=0 runs across the list, but its items differ in shape")
        return as_windows(np.stack(items), axis)
    arrays = [_time_last(item, axis) if item.ndim == ndim - 1 else item for item in items]
    for index, array in enumerate(arrays):
        if array.ndim != arrays[0].ndim or array.shape[:-1] != arrays[0].shape[:-1]:
            raise ValueError(
                f"a list's items may differ in length only, but item 0 has shape "
                f"{items[0].shape} and item {index} has shape {items[index].shape}"
            )
    return Windows(arrays, (len(arrays), *arrays[0].shape[:-1]), axis)


def _from_end(axis: int, ndim: int) -> int:
    if ndim == 0:
        raise ValueError("expected samples over time, got a single value")
    if not -ndim <= axis < ndim:
        raise np.exceptions.AxisError(axis, ndim)
    return axis % ndim - ndim


def _time_last(array: NDArray[Any], axis: int) -> NDArray[Any]:
    return array if axis == -1 else np.moveaxis(array, axis, -1)
