"""What an input says of itself: its rate, its time axis and its unit."""

import math
import sys
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .._core import LONGEST_BARE_STEP, is_meant_by
from .._util.parameters import positive
from .core_constants import CORE

#: An xarray's time axis must be the dimension with one of these names, which the manual lists.
_XARRAY_TIME = ("t", "time", "times", "time_s", "seconds", "timestamp")
#: The share by which a rate may differ from the one that timestamps give.
RATE_TOLERANCE: float = CORE.rate_tolerance


class Sampled:
    """The base of `Signal` and `Windows`, which hold samples with time on their last axis."""

    def _samples(self) -> NDArray[Any]:
        raise NotImplementedError

    def _metadata(self) -> "Metadata":
        raise NotImplementedError

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return (np.array if copy else np.asarray)(self._samples(), dtype)


class Metadata(NamedTuple):
    """What one container states."""

    fs: float | None
    #: The axis is counted from the end.
    time_axis: int = -1
    unit: str = ""
    #: For a rate that is estimated from timestamps: the share by which it may be off.
    uncertainty: float = 0.0
    #: The names along the axis before time.
    channels: tuple[str, ...] = ()
    #: For one Signal or its Windows: what it measures, or "" if that is unknown.
    kind: str | None = None


class ArrayWithMetadata(np.ndarray[Any, Any]):
    """An array that keeps what its container stated. What is computed from it states nothing."""

    metadata: Metadata | None = None


def metadata_of(x: Any) -> Iterator[Metadata]:  # noqa: ANN401
    """Give what `x` states, or what each item of a list does. A plain array states nothing."""
    if isinstance(x, Sampled):
        yield x._metadata()
    elif is_mne(x):
        yield Metadata(x.info["sfreq"], channels=tuple(x.ch_names))
    elif isinstance(x, ArrayWithMetadata):
        if x.metadata:
            yield x.metadata
    elif _is_instance(x, "xarray", "DataArray"):
        yield from _of_xarray(x)
    elif _is_instance(x, "pandas", "Series") and x.dtype != object:
        yield from metadata_of_index(x, -1)
    elif isinstance(x, list | tuple) or getattr(x, "dtype", None) == np.dtype(object):
        for item in x.flat if isinstance(x, np.ndarray) else x:
            if isinstance(item, float | int) and not math.isnan(item):
                return  # These are samples.
            if type(item) is not np.ndarray:
                yield from metadata_of(item)


def metadata_of_index(x: Any, axis: int) -> Iterator[Metadata]:  # noqa: ANN401
    """Give what the index of a pandas object states, if time runs along it."""
    if _is_instance(getattr(x, "index", None), "pandas", "Index") and x.index.dtype.kind in "mM":
        yield _of_steps((x.index[1:] - x.index[:-1]).to_numpy(), axis)


def _of_xarray(x: Any) -> Iterator[Metadata]:  # noqa: ANN401
    dimensions = [str(name).lower() for name in x.dims]
    if dimensions and "window" in dimensions[-1]:  # As from rolling(time=n).construct("window").
        return
    for axis in range(-x.ndim, 0):
        if dimensions[axis] not in _XARRAY_TIME:
            continue
        times = x[x.dims[axis]]
        in_seconds = times.attrs.get("units") in ("s", "sec", "second", "seconds")
        # Integers without a unit only count the samples, and other units are not converted.
        time_dtypes = "mM" if "units" in times.attrs else "mMf"
        is_time = times.dtype.kind in ("mMfi" if in_seconds else time_dtypes)
        metadata = _of_steps(np.diff(times.values) if is_time else np.empty(0), axis, in_seconds)
        if axis == -1 and x.ndim > 2 and x.dims[-2] in x.coords:
            metadata = metadata._replace(channels=tuple(map(str, x[x.dims[-2]].values.tolist())))
        yield metadata


def is_mne(x: object) -> bool:
    """Tell MNE's Raw, Epochs and Evoked."""
    return type(x).__module__.startswith("mne.") and hasattr(x, "info") and hasattr(x, "get_data")


def _is_instance(x: object, module: str, name: str) -> bool:
    return isinstance(x, getattr(sys.modules.get(module), name, ()))


def _of_steps(steps: NDArray[Any], axis: int, in_seconds: bool = False) -> Metadata:
    """Estimate the rate from the steps between timestamps."""
    if steps.dtype.kind == "m":
        steps = steps / np.timedelta64(1, "s")
    elif not (in_seconds or (steps < LONGEST_BARE_STEP).all()):
        return Metadata(None, axis)
    if not (len(steps) and steps.sum() > 0):
        return Metadata(None, axis)
    # Rounding or a gap can shift the whole span by one step, and by as much as the steps differ.
    uncertainty = RATE_TOLERANCE + 1 / len(steps) + float(np.ptp(steps) / steps.sum())
    return Metadata(1 / float(steps.mean()), axis, uncertainty=uncertainty)


def rate_among(rates: Mapping[str, float], signal: str, by_kind: bool = True) -> float | None:
    """Give the rate that is stated for a signal's name, in any case, or else for its kind."""
    names = [name for name in rates if name.casefold() == signal.casefold()]
    names += [name for name in rates if by_kind and is_meant_by(name, signal)]
    return rates.get(signal, rates[names[0]] if names else None)


def agreed_rate(fs: object, stated: tuple[Metadata, ...], name: str = "fs") -> float:
    """Give the rate that the user or the input states. If both do, they must agree."""
    source = name
    if fs is None:
        source = "one input"
        fs = next((metadata.fs for metadata in stated if not metadata.uncertainty), None)
    if fs is None:
        raise TypeError(f"{name} must be given: the sampling rate in Hz, which a plain array lacks")
    rate = positive(name, fs)
    for metadata in stated:
        tolerance = max(metadata.uncertainty, 1e-6)
        if metadata.fs and not math.isclose(rate, metadata.fs, rel_tol=tolerance):
            raise ValueError(f"{source} says {rate:.7g} Hz, but the input has {metadata.fs:.7g} Hz")
    return rate


def rate_of(x: object, fs: object, name: str = "fs") -> float:
    """Give the rate of `x`, for a function that does not go through `as_views`."""
    return agreed_rate(fs, tuple(metadata_of(x)), name)
