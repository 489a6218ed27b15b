"""Keeps a Dask array lazy: an array function then runs on each of its blocks."""

import math
import re
import sys
from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, TypeAlias, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from .._util.parameters import integer

P = ParamSpec("P")
R = TypeVar("R")

# Dask is optional, so its types are not imported.
DaskArray: TypeAlias = Any


def is_dask(x: object) -> bool:
    """Tell a Dask array without importing Dask."""
    return isinstance(x, getattr(sys.modules.get("dask.array"), "Array", ()))


def stand_in(x: DaskArray) -> DaskArray:
    """Give an array of a Dask array's layout that takes no memory, and anything else as it is."""
    if not is_dask(x):
        return x
    return np.broadcast_to(1.0, [1 if math.isnan(size) else size for size in x.shape])


class _BlockCall:
    """An array function with its arguments, for blocks that have time on their last axis."""

    def __init__(self, function: Callable[..., Any], args: Any, keywords: Any) -> None:  # noqa: ANN401
        self.function, self.args = function, args
        #: How many of the last axes belong to one window.
        self.inner = 1
        # Dask already gives each core a block.
        self.keywords = {**keywords, "axis": -1, "n_jobs": keywords.get("n_jobs") or 1}

    def probe(self, x: DaskArray) -> Any:  # noqa: ANN401
        """Check the arguments now, and show what one window gives."""
        window = np.ones((1, *x.shape[-self.inner :]), x.dtype) * np.nan
        self.function(window[:0], *self.args, **self.keywords)
        return self.function(window, *self.args, **{**self.keywords, "nan_policy": "propagate"})

    def __call__(self, block: NDArray[Any], block_info: Any = None) -> Any:  # noqa: ANN401
        outer = block.shape[: -self.inner]
        first = block_info[0]["array-location"][0][0] * math.prod(outer[1:])
        try:
            flat = block.reshape(math.prod(outer), *block.shape[-self.inner :])
            result = self.function(flat, *self.args, **self.keywords)
        except ValueError as error:
            if not math.isnan(first):
                error.args = (
                    re.sub(r"(?<=\bwindow )\d+", lambda n: str(int(n[0]) + first), str(error)),
                )
            raise
        if isinstance(result, tuple):
            result = np.stack(result, axis=-1)
        if result.dtype == object:
            return result[0] if block.ndim == 1 else result.reshape(outer)
        if result.dtype.names:
            result["window"] += first
            return result
        return result.reshape(*outer, *result.shape[1:])


def _whole_windows(x: DaskArray, axis: int) -> DaskArray:
    """Put time last, and leave only the first axis in chunks, so that blocks are in C order."""
    x = sys.modules["dask.array"].moveaxis(x, axis, -1)
    if math.isnan(x.shape[-1]):
        raise ValueError("the windows' length is unknown: call compute_chunk_sizes() first")
    if all(len(chunks) == 1 for chunks in x.chunks[1:]) and (x.ndim > 1 or x.numblocks == (1,)):
        return x
    outer = {} if math.isnan(x.shape[0]) else {0: "auto"}
    return x.rechunk(outer | dict.fromkeys(range(min(1, x.ndim - 1), x.ndim), -1))


def _per_window(
    call: _BlockCall, x: DaskArray, shape: tuple[int, ...], dtype: type = float
) -> DaskArray:
    added = range(x.ndim, x.ndim - 1 + len(shape))
    chunks = (*x.chunks[:-1], *((size,) for size in shape))
    meta: Any = np.empty((0,) * len(chunks), dtype)
    return x.map_blocks(call, chunks=chunks, new_axis=list(added) or None, meta=meta)


def _rows(call: _BlockCall, x: DaskArray, axis: int) -> DaskArray:
    return _per_window(call, x, call.probe(x).shape[1:])


def _vector_rows(call: _BlockCall, x: DaskArray, axis: int) -> DaskArray:
    call.inner = 2
    chunks = (*x.chunks[:-2], call.probe(x).shape[1:])
    meta = np.empty((0,) * len(chunks))
    return x.rechunk({x.ndim - 2: -1}).map_blocks(
        call, chunks=chunks, drop_axis=x.ndim - 2, meta=meta
    )


def _series(call: _BlockCall, x: DaskArray, axis: int) -> DaskArray:
    moveaxis = sys.modules["dask.array"].moveaxis
    probe = call.probe(x)
    if not isinstance(probe, tuple):
        return moveaxis(_per_window(call, x, probe.shape[1:], probe.dtype.type), -1, axis)
    parts = _per_window(call, x, (probe[0].shape[1], len(probe)))
    return tuple(moveaxis(parts[..., part], -1, axis) for part in range(len(probe)))


def _events(call: _BlockCall, x: DaskArray, axis: int) -> DaskArray:
    if math.isnan(x.shape[0]):
        raise ValueError(
            "numbering the windows needs their count: call compute_chunk_sizes() first"
        )
    chunks = ((math.nan,) * x.numblocks[0],)
    return x.map_blocks(call, chunks=chunks, drop_axis=range(1, x.ndim), meta=call.probe(x)[:0])


def _lists(call: _BlockCall, x: DaskArray, axis: int) -> DaskArray:
    call.probe(x)
    if x.ndim == 1:
        return x.map_blocks(call, chunks=((math.nan,),), meta=np.empty(0, np.int64))
    return x.map_blocks(call, drop_axis=x.ndim - 1, meta=np.empty((0,) * (x.ndim - 1), object))


def lazy_table(
    rows_of: Callable[[NDArray[Any]], NDArray[Any]], x: DaskArray, width: int
) -> DaskArray:
    """Apply a transformer, which gives one row for each item of the first axis."""
    x = _whole_windows(x, -1)
    chunks, channels = (x.chunks[0], (width,)), range(1, x.ndim - 1)
    return x.map_blocks(rows_of, chunks=chunks, drop_axis=channels, meta=np.empty((0, 0)))


def _decorated(
    function: Callable[P, R], build: Callable[[_BlockCall, DaskArray, int], DaskArray]
) -> Callable[P, R]:
    @wraps(function)
    def wrapper(*args: P.args, **keywords: P.kwargs) -> R:
        x: DaskArray = args[0] if args else keywords.get("x")
        if type(x) is np.ndarray or not is_dask(x):
            return function(*args, **keywords)
        keywords.pop("x", None)
        axis = integer("axis", keywords.get("axis", -1))
        call = _BlockCall(wrapper, args[1:], keywords)
        return cast(R, build(call, _whole_windows(x, axis), axis))

    return wrapper


def lazy_rows(function: Callable[P, R]) -> Callable[P, R]:
    """Decorate a function that gives some values in place of each window."""
    return _decorated(function, _rows)


def lazy_vector_rows(function: Callable[P, R]) -> Callable[P, R]:
    """Decorate a function that gives some values in place of each window's three axes."""
    return _decorated(function, _vector_rows)


def lazy_series(function: Callable[P, R]) -> Callable[P, R]:
    """Decorate a function that gives one or more series with time where its input has it."""
    return _decorated(function, _series)


def lazy_lists(function: Callable[P, R]) -> Callable[P, R]:
    """Decorate a function that gives an array of indices for each window."""
    return _decorated(function, _lists)


def lazy_events(function: Callable[P, R]) -> Callable[P, R]:
    """Decorate a function that gives a table of events with a ``window`` column."""
    return _decorated(function, _events)
