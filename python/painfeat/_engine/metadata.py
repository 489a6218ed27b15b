"""What an input says of itself: its rate, its time axis and its unit."""

import math
import sys
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .._util.parameters import positive

#: The share by which a rate may differ from the one that timestamps give.
RATE_TOLERANCE = 0.005
#: Times without a unit are seconds if their step is shorter. A longer one could be ms or samples.
LONGEST_BARE_STEP = 0.4

_TIME_NAMES = ("t", "time", "times", "time_s", "seconds", "timestamp")


class Sampled:
    """The base of painfeat's own types that hold samples, with time on their last axis."""

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of the samples."""
        raise NotImplementedError

    def _samples(self) -> NDArray[Any]:
        raise NotImplementedError

    def _metadata(self) -> "Metadata":
        raise NotImplementedError

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return (np.array if copy else np.asarray)(self._samples(), dtype)


class Metadata(NamedTuple):
    """What one container states."""

    fs: float | None
    #: Counted from the end.
    time_axis: int = -1
    unit: str = ""
    #: For a rate that is estimated from timestamps: the share by which it may be off.
    uncertainty: float = 0.0


def metadata_of(x: Any) -> Iterator[Metadata]:  # noqa: ANN401
    """Give what `x` states, or what each item of a list does. A plain array states nothing."""
    if isinstance(x, Sampled):
        yield x._metadata()
    elif is_mne(x):
        yield Metadata(x.info["sfreq"])
    elif _is_instance(x, "xarray", "DataArray"):
        for axis, name in enumerate(x.dims, -x.ndim):
            if str(name).lower() in _TIME_NAMES:
                kinds = "mMf" if x[name].attrs.get("units", "s") == "s" else "mM"
                times = x[name].values if x[name].dtype.kind in kinds else np.empty(0)
                yield _of_steps(np.diff(times), axis)
    elif _is_instance(x, "pandas", "Series") and x.dtype != object:
        if x.index.dtype.kind in "mM":
            yield _of_steps((x.index[1:] - x.index[:-1]).to_numpy(), -1)
    elif isinstance(x, list | tuple) or getattr(x, "dtype", None) == np.dtype(object):
        for item in x.flat if isinstance(x, np.ndarray) else x:
            if isinstance(item, float | int) and not math.isnan(item):
                return  # These are samples.
            if type(item) is not np.ndarray:
                yield from metadata_of(item)


def is_mne(x: object) -> bool:
    """Tell MNE's Raw, Epochs and Evoked."""
    return type(x).__module__.startswith("mne.") and hasattr(x, "info") and hasattr(x, "get_data")


def _is_instance(x: object, module: str, name: str) -> bool:
    return isinstance(x, getattr(sys.modules.get(module), name, ()))


def _of_steps(steps: NDArray[Any], axis: int) -> Metadata:
    """Estimate the rate from the steps between timestamps."""
    if steps.dtype.kind == "m":
        steps = steps / np.timedelta64(1, "s")
    elif not (steps < LONGEST_BARE_STEP).all():
        return Metadata(None, axis)
    if not (len(steps) and steps.sum() > 0):
        return Metadata(None, axis)
    # Rounding or a gap can shift the whole span by as much as the steps differ.
    uncertainty = RATE_TOLERANCE + float(np.ptp(steps) / steps.sum())
    return Metadata(1 / float(steps.mean()), axis, uncertainty=uncertainty)


def agreed_rate(fs: object, stated: tuple[Metadata, ...], name: str = "fs") -> float:
    """Give the rate that the user or the input states. If both do, they must agree."""
    source = name
    if fs is None:
        source, fs = "one input", next((own.fs for own in stated if not own.uncertainty), None)
    if fs is None:
        raise TypeError(f"{name} must be given, in Hz: only a Signal or its Windows have their own")
    rate = positive(name, fs)
    for own in stated:
        if own.fs and not math.isclose(rate, own.fs, rel_tol=max(own.uncertainty, 1e-6)):
            raise ValueError(f"{source} says {rate:.7g} Hz, but the input has {own.fs:.7g} Hz")
    return rate


def rate_of(x: object, fs: object, name: str = "fs") -> float:
    """Give the rate of `x`, for a function that does not go through `as_views`."""
    return agreed_rate(fs, tuple(metadata_of(x)), name)
