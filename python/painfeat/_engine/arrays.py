"""Turns users' containers into arrays that the core reads, with NaN for what is missing."""

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .metadata import is_mne

# NumPy would turn these into floats, and read the text "1.234" whatever its writer meant.
_NOT_REAL = (str, bytes, complex, np.complexfloating, np.datetime64, np.timedelta64)


def as_arrays(x: Any) -> NDArray[Any] | list[NDArray[Any]]:  # noqa: ANN401
    """Give `x` as one array or, if it is a list or a column of windows, each item as an array."""
    if type(x) is np.ndarray and x.dtype != object:
        return _in_core_dtype(x)
    is_list = isinstance(x, Sequence) and not isinstance(x, str | bytes | memoryview)
    items = x if is_list else _from_container(x)
    if isinstance(items, np.ndarray) and (items.dtype != object or items.ndim not in (1, 2)):
        return _in_core_dtype(items)
    if len(items) == 0:
        return []
    elements = items.flat if isinstance(items, np.ndarray) else items
    first_window = next(filter(_is_sequence, elements), None)
    if first_window is None:
        return _in_core_dtype(np.asarray(items))

    # A window that is missing whole, as after a join, becomes NaN in the shape of another.
    template = _one_array(first_window)
    if isinstance(items, np.ndarray) and items.ndim == 2:
        return [_stack(_filled_with_nan(row, template)) for row in items]
    return _filled_with_nan(items, template)


def _filled_with_nan(
    items: Sequence[object] | NDArray[Any], template: NDArray[Any]
) -> list[NDArray[Any]]:
    arrays = [None if _is_missing(item) else _one_array(item) for item in items]
    shape = next((array for array in arrays if array is not None), template).shape
    return [np.broadcast_to(np.nan, shape) if array is None else array for array in arrays]


def _one_array(x: object) -> NDArray[Any]:
    arrays = as_arrays(x)
    return arrays if isinstance(arrays, np.ndarray) else _stack(arrays)


def _stack(channels: list[NDArray[Any]]) -> NDArray[Any]:
    shapes = [channel.shape for channel in channels]
    if len(set(shapes)) > 1:
        raise ValueError(f"rows or channels must be equally long, got shapes {sorted(set(shapes))}")
    return np.array(channels)


def _is_sequence(item: object) -> bool:
    if type(item) in (float, int):  # This is asked of every sample in a list, so it comes first.
        return False
    if hasattr(item, "shape"):
        return bool(item.shape)
    return (isinstance(item, Sequence) and not isinstance(item, str | bytes)) or is_mne(item)


def _is_missing(item: object) -> bool:
    if isinstance(item, float | np.floating):
        return bool(np.isnan(item))
    return item is None or item is getattr(sys.modules.get("pandas"), "NA", None)


def _from_container(x: Any) -> NDArray[Any]:  # noqa: ANN401
    # If pandas is not loaded, `x` cannot be one of its objects. The same goes for numpy.ma.
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(x, pandas.DataFrame):
        dtypes = set(x.dtypes.to_numpy())
        nullable = not all(isinstance(dtype, np.dtype) for dtype in dtypes)
        if nullable and all(dtype.kind in "biuf" for dtype in dtypes):
            # This is far faster than going through objects.
            return np.asarray(x.to_numpy(np.float64, na_value=np.nan))
        return np.asarray(x.to_numpy())
    array = np.asarray(x.get_data() if is_mne(x) else x)
    if array.ndim == 0 and array.dtype == object and not np.isscalar(array[()]):
        raise TypeError(
            f"expected a dense array or a list of windows, got {type(x).__name__}; "
            "sparse matrices, mappings and iterators are not read. Of a Recording, pass one "
            'signal: recording["EDA"]'
        )
    if "numpy.ma" in sys.modules and np.ma.isMaskedArray(x) and np.ma.is_masked(x):
        return np.where(x.mask, np.nan, _in_core_dtype(array))
    return array


def _in_core_dtype(array: NDArray[Any]) -> NDArray[Any]:
    kind = array.dtype.kind
    if kind in "iu" or (kind == "f" and array.itemsize in (4, 8)):
        return array
    if kind == "c":
        raise ValueError("Complex data not supported: samples must be real numbers")
    if kind not in "bfO":
        hint = "; to read a file, use pf.io.read" if kind == "U" and not array.ndim else ""
        raise TypeError(f"samples must be real numbers, got dtype {array.dtype}{hint}")
    if kind == "O":
        for element_type in set(map(type, array.flat)):
            if issubclass(element_type, _NOT_REAL):
                raise TypeError(
                    f"samples must be real numbers, got {element_type.__name__}: if this is a "
                    "table, pass only its columns of samples or features"
                )
        if pandas := sys.modules.get("pandas"):
            array = np.where(pandas.isna(array), np.nan, array)
    return array.astype(np.float64)


def as_floats(x: object) -> NDArray[np.float64]:
    """Give `x` as one float64 array in C order, for a function that needs it whole."""
    return np.ascontiguousarray(_one_array(x), dtype=np.float64)
