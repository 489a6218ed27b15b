"""Views any accepted input as windows for the Rust core, and gives results the input's shape."""

import math
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from threading import Event
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _core
from .._util.parameters import integer, jobs, one_of
from .._util.types import Floats, NanPolicy
from .arrays import as_arrays
from .data_frames import refuse_recording
from .metadata import Metadata, agreed_rate, metadata_of, metadata_of_index

#: Set it to end this thread's calls into the core. Only the main thread hears of Ctrl-C itself.
STOP: ContextVar[Event | None] = ContextVar("STOP", default=None)


def stop_if_asked() -> None:
    """End a loop in Python as `STOP` ends a call into the core."""
    if (stop := STOP.get()) and stop.is_set():
        raise KeyboardInterrupt


class WindowViews(NamedTuple):
    """A user's windows, as views with time on the last axis."""

    #: One array, or one for each item of a list.
    arrays: list[NDArray[Any]]
    #: How the windows are arranged: the input's shape without its time axis.
    shape: tuple[int, ...]
    #: Where the input has its time axis, counted from the end.
    axis: int
    #: What the input states about itself.
    stated: tuple[Metadata, ...] = ()
    #: Whether each window has three axes, which `shape` leaves out.
    is_vector: bool = False

    def rate(self, fs: object) -> float:
        """Give the user's rate or the input's own. If there are both, they must agree."""
        return agreed_rate(fs, self.stated)

    @property
    def listed(self) -> bool:
        """Whether the input was a list, whose items need not be of one length."""
        # Each item of a list lacks the first axis of `shape`, and has those of one window.
        window_ndim = 2 if self.is_vector else 1
        return not self.arrays or self.arrays[0].ndim == len(self.shape) - 1 + window_ndim

    @property
    def lengths(self) -> tuple[int, int]:
        """The samples in the shortest and in the longest window."""
        if len(self.arrays) == 1:
            return (self.arrays[0].shape[-1],) * 2
        lengths = {array.shape[-1] for array in self.arrays} or {0}
        return min(lengths), max(lengths)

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
        `reason` names what sets `min_samples`, if that is not a constant.
        """
        if nan_policy != "raise":
            one_of("nan_policy", nan_policy, ("raise", "propagate"))
        for index, array in enumerate(self.arrays):
            if array.shape[-1] < min_samples and (count := math.prod(self.shape)):
                required = f"required by {reason}" if reason else "required"
                raise ValueError(
                    f"window {index * count // len(self.arrays)} has {array.shape[-1]} samples, "
                    f"but at least {min_samples} are {required}. Time is read along "
                    f"axis={self.axis}; if it runs along another axis, transpose the input or "
                    "pass axis= to the array function"
                )
        propagate = nan_policy == "propagate"
        return _core.Batch(
            self.arrays, self.shape, jobs(n_jobs), propagate, cost, STOP.get(), self.is_vector
        )

    def empty_series(
        self, length: Callable[[int], int] = int, dtype: type = np.float64
    ) -> NDArray[Any]:
        """Make room for `length(n)` values for each window of n samples, one after another."""
        sizes = (math.prod(x.shape[:-1]) * length(x.shape[-1]) for x in self.arrays)
        return np.empty(sum(sizes), dtype)

    def like_input(
        self, series: Floats, length: Callable[[int], int] = int
    ) -> Floats | list[Floats]:
        """Give `series` the input's shape: a list if the windows differ in length."""
        arranged = self.arrange(series, lambda n: (length(n),))
        if self.axis == -1:
            return arranged
        if isinstance(arranged, list):
            return [np.moveaxis(item, -1, self.axis) for item in arranged]
        return np.moveaxis(arranged, -1, self.axis)

    def arrange(
        self, values: Floats, shape_of: Callable[[int], tuple[int, ...]]
    ) -> Floats | list[Floats]:
        """Arrange results like the windows, given the shape that a window of n samples yields."""
        shortest, longest = self.lengths
        if shortest == longest:
            return values.reshape(*self.shape, *shape_of(shortest))
        shapes = [(*array.shape[:-1], *shape_of(array.shape[-1])) for array in self.arrays]
        parts = np.split(values, np.cumsum([math.prod(shape) for shape in shapes])[:-1])
        return [part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)]


Samples: TypeAlias = ArrayLike | Sequence[ArrayLike] | WindowViews


def as_views(x: object, axis: int = -1) -> WindowViews:
    """View any accepted input as windows. Only what the core cannot read in place is copied."""
    axis = integer("axis", axis)
    # The usual input needs none of the work below, which would dominate a short call.
    if type(x) is np.ndarray and axis == -1 and x.dtype.char in "df" and x.ndim:
        return WindowViews([x], x.shape[:-1], axis)
    if isinstance(x, WindowViews):
        return x
    windows = _viewed(x, axis)
    is_frame = hasattr(x, "columns")
    if is_frame and windows.axis == -1 and not windows.listed:
        if axis == -1:
            refuse_recording(x, windows.arrays[0])
        return windows
    is_by_column = is_frame and windows.axis == -2
    stated = tuple(dict.fromkeys(metadata_of_index(x, -2) if is_by_column else metadata_of(x)))
    for metadata in stated:
        if metadata.time_axis != windows.axis:
            raise ValueError(
                f"time is read along axis={windows.axis}, but the input has its time along "
                f"axis={metadata.time_axis}: transpose it, or pass that axis= to the array "
                "function. If its names mislead, pass its plain values"
            )
    return windows._replace(stated=stated)


def as_vectors(windows: WindowViews) -> WindowViews:
    """Take the last axis before time for the three axes of one signal."""
    if windows.is_vector or not windows.arrays:
        return windows._replace(is_vector=True)
    is_from_signals = any(metadata.kind is not None for metadata in windows.stated)
    if is_from_signals and windows.arrays[0].ndim == 2:
        # A Windows object is cut from one signal, so the three axes come as a list of three.
        shapes = [array.shape for array in windows.arrays]
        if len(shapes) != 3 or len(set(shapes)) > 1:
            raise ValueError(f"expected like Windows of three axes in a list, got shapes {shapes}")
        stacked = np.stack(windows.arrays, axis=1)
        return windows._replace(arrays=[stacked], shape=stacked.shape[:1], is_vector=True)
    shortest, longest = windows.lengths
    if windows.shape[-1:] != (3,):
        raise ValueError(
            "expected three axes over time, of shape (..., 3, n), but with time along "
            f"axis={windows.axis} the shape is {(*windows.shape, shortest)}. If each column is an "
            "axis, transpose the input or pass axis=0 to the array function"
        )
    if windows.shape == (3,) and shortest != longest:
        raise ValueError(
            f"the three axes must be equally long, got {shortest} to {longest} samples"
        )
    return windows._replace(shape=windows.shape[:-1], is_vector=True)


def magnitudes(axes: object) -> Floats:
    """Give the magnitude of one signal's three axes, of shape (3, n)."""
    windows = as_vectors(as_views(axes))
    if windows.shape:
        raise ValueError(
            f"expected the shape (3, n), got {(*windows.shape, 3, windows.lengths[0])}"
        )
    out = np.empty(windows.lengths[0])
    windows.batch(0, "propagate", 1).magnitudes(out)
    return out


def _viewed(x: object, axis: int) -> WindowViews:
    items = as_arrays(x)
    if isinstance(items, np.ndarray):
        axis = _from_end(axis, items.ndim)
        array = _time_last(items, axis)
        return WindowViews([array], array.shape[:-1], axis)
    if not items:
        return WindowViews([], (0,), -1)

    ndim = max(item.ndim for item in items) + 1
    axis = _from_end(axis, ndim)
    if axis == -ndim:
        if any(item.shape != items[0].shape for item in items):
            raise ValueError("axis=0 runs across the list, but its items differ in shape")
        return _viewed(np.stack(items), axis)
    arrays = [_time_last(item, axis) if item.ndim == ndim - 1 else item for item in items]
    for index, array in enumerate(arrays):
        if array.ndim != arrays[0].ndim or array.shape[:-1] != arrays[0].shape[:-1]:
            raise ValueError(
                f"a list's items may differ in length only, but item 0 has shape "
                f"{items[0].shape} and item {index} has shape {items[index].shape}"
            )
    return WindowViews(arrays, (len(arrays), *arrays[0].shape[:-1]), axis)


def _from_end(axis: int, ndim: int) -> int:
    if ndim == 0:
        raise ValueError("expected samples over time, got a single value")
    if not -ndim <= axis < ndim:
        raise np.exceptions.AxisError(axis, ndim)
    return axis % ndim - ndim


def _time_last(array: NDArray[Any], axis: int) -> NDArray[Any]:
    return array if axis == -1 else np.moveaxis(array, axis, -1)
