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
    if type(x) is np.ndarray:  # The usual input, for which the search below is dear.
        return False
    return isinstance(x, getattr(sys.modules.get("dask.array"), "Array", ()))


def dask_placeholder(x: DaskArray) -> DaskArray:
    """Give an array of a Dask array's layout that takes no memory, and anything else as it is."""
    if not is_dask(x):
        return x
    return np.broadcast_to(1.0, [1 if math.isnan(size) else size for size in x.shape])


class _BlockCall:
    """An array function with its arguments, for blocks that have time on their last axis."""

    def __init__(self, function: Callable[..., Any], args: Any, keywords: Any) -> None:  # noqa: ANN401
        self.function = function
        self.args = args
        # Dask already gives each CPU core a block, so one thread is the default.
        self.keywords = {**keywords, "axis": -1, "n_jobs": keywords.get("n_jobs") or 1}
        #: How many of the last axes belong to one window.
        self.window_ndim = 1

    def probe(self, x: DaskArray) -> Any:  # noqa: ANN401
        """Check the arguments at once, and give one window's result, for its shape and dtype."""
        window = np.ones((1, *x.shape[-self.window_ndim :]), x.dtype) * np.nan
        self.function(window[:0], *self.args, **self.keywords)
        return self.function(window, *self.args, **{**self.keywords, "nan_policy": "propagate"})

    def __call__(self, block: NDArray[Any], block_info: Any = None) -> Any:  # noqa: ANN401
        outer = block.shape[: -self.window_ndim]
        first_window = block_info[0]["array-location"][0][0] * math.prod(outer[1:])
        try:
            flat = block.reshape(math.prod(outer), *block.shape[-self.window_ndim :])
            result = self.function(flat, *self.args, **self.keywords)
        except ValueError as error:
            if not math.isnan(first_window):  # The message must count windows in the whole array.
                error.args = (_renumbered(str(error), first_window),)
            raise
        if isinstance(result, tuple):
            result = np.stack(result, axis=-1)
        if result.dtype == object:
            return result[0] if block.ndim == 1 else result.reshape(outer)
        if result.dtype.names:
            result["window"] += first_window
            return result
        return result.reshape(*outer, *result.shape[1:])


def _renumbered(message: str, first_window: int) -> str:
    return re.sub(r"(?<=\bwindow )\d+", lambda number: str(int(number[0]) + first_window), message)


def _whole_windows(x: DaskArray, axis: int) -> DaskArray:
    """Put time last, and split only the first axis, so that each block holds whole windows."""
    x = sys.modules["dask.array"].moveaxis(x, axis, -1)
    if math.isnan(x.shape[-1]):
        raise ValueError("the windows' length is unknown: call compute_chunk_sizes() first")
    if all(len(chunks) == 1 for chunks in x.chunks[1:]) and (x.ndim > 1 or x.numblocks == (1,)):
        return x
    if x.ndim == 1:
        return x.rechunk(-1)
    first_axis = {} if math.isnan(x.shape[0]) else {0: "auto"}
    return x.rechunk(first_axis | dict.fromkeys(range(1, x.ndim), -1))


def _per_window(
    call: _BlockCall, x: DaskArray, shape: tuple[int, ...], dtype: type = float
) -> DaskArray:
    added = range(x.ndim, x.ndim - 1 + len(shape))
    chunks = (*x.chunks[:-1], *((size,) for size in shape))
    meta: Any = np.empty((0,) * len(chunks), dtype)
    return x.map_blocks(call, chunks=chunks, new_axis=list(added) or None, meta=meta)


class _DaskDecorator:
    """Turns a function that builds a Dask graph into a decorator for array functions."""

    def __init__(self, build_graph: Callable[[_BlockCall, DaskArray, int], DaskArray]) -> None:
        self._build_graph = build_graph

    def __call__(self, function: Callable[P, R]) -> Callable[P, R]:
        @wraps(function)
        def wrapper(*args: P.args, **keywords: P.kwargs) -> R:
            x: DaskArray = args[0] if args else keywords.get("x")
            if not is_dask(x):
                return function(*args, **keywords)
            keywords.pop("x", None)
            axis = integer("axis", keywords.get("axis", -1))
            call = _BlockCall(wrapper, args[1:], keywords)
            return cast(R, self._build_graph(call, _whole_windows(x, axis), axis))

        return wrapper


@_DaskDecorator
def lazy_rows(call: _BlockCall, x: DaskArray, axis: int) -> DaskArray:
    """Decorate a function that gives some values in place of each window."""
    return _per_window(call, x, call.probe(x).shape[1:])


@_DaskDecorator
def lazy_vector_rows(call: _BlockCall, x: DaskArray, axis: int) -> DaskArray:
    """Decorate a function that gives some values in place of each window's three axes."""
    call.window_ndim = 2
    chunks = (*x.chunks[:-2], call.probe(x).shape[1:])
    meta = np.empty((0,) * len(chunks))
    return x.rechunk({x.ndim - 2: -1}).map_blocks(
        call, chunks=chunks, drop_axis=x.ndim - 2, meta=meta
    )


@_DaskDecorator
def lazy_series(call: _BlockCall, x: DaskArray, axis: int) -> DaskArray:
    """Decorate a function that gives one or more series with time where its input has it."""
    moveaxis = sys.modules["dask.array"].moveaxis
    probe = call.probe(x)
    if not isinstance(probe, tuple):
        return moveaxis(_per_window(call, x, probe.shape[1:], probe.dtype.type), -1, axis)
    parts = _per_window(call, x, (probe[0].shape[1], len(probe)))
    return tuple(moveaxis(parts[..., part], -1, axis) for part in range(len(probe)))


@_DaskDecorator
def lazy_events(call: _BlockCall, x: DaskArray, axis: int) -> DaskArray:
    """Decorate a function that gives a table of events with a ``window`` column."""
    if math.isnan(x.shape[0]):
        raise ValueError(
            "numbering the windows needs their count: call compute_chunk_sizes() first"
        )
    chunks = ((math.nan,) * x.numblocks[0],)
    return x.map_blocks(call, chunks=chunks, drop_axis=range(1, x.ndim), meta=call.probe(x)[:0])


@_DaskDecorator
def lazy_lists(call: _BlockCall, x: DaskArray, axis: int) -> DaskArray:
    """Decorate a function that gives an array of indices for each window."""
    call.probe(x)
    if x.ndim == 1:
        return x.map_blocks(call, chunks=((math.nan,),), meta=np.empty(0, np.int64))
    return x.map_blocks(call, drop_axis=x.ndim - 1, meta=np.empty((0,) * (x.ndim - 1), object))


def lazy_table(
    rows_of: Callable[[NDArray[Any]], NDArray[Any]], x: DaskArray, width: int
) -> DaskArray:
    """Apply a transformer, which gives one row for each item of the first axis."""
    x = _whole_windows(x, -1)
    chunks = (x.chunks[0], (width,))
    return x.map_blocks(
        rows_of, chunks=chunks, drop_axis=range(1, x.ndim - 1), meta=np.empty((0, 0))
    )
