"""Tells a frame that holds a recording, with a signal in each column, from one of windows."""

import re
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

_CLOCK = re.compile(
    r"(?:(?:unix|elapsed|date)[\W_]?)?(?:t|times?|time[\W_]?stamps?|seconds|zeit)"
    r"(?:[\W_]+(?:[mun]?s|secs?|seconds|unix|utc)\W*)?",
    re.I,
)
_SIGNALS = {
    *("eda", "gsr", "conductance", "electrodermal", "ecg", "ekg", "ppg", "bvp", "pleth"),
    *("cardiac", "emg", "temp", "tmp", "skt", "temperature", "resp", "rsp", "respiration"),
    *("respiratory", "acc", "accel", "acceleration", "accelerometer", "eeg", "hbo", "hbr"),
}
_CHANNEL = re.compile(r"(?:ch|chan|channel)[\W_]?\d+|s\d+_d\d+\b.*|[fcpo]z", re.I)
_SAMPLE = re.compile(r"(?:t|time|samples?)[\W_]*\d.*", re.I)
# So many titles and rows tell, however large the frame is.
_LOOKED_AT = 32


def refuse_recording(frame: Any, values: NDArray[Any]) -> None:  # noqa: ANN401
    """Refuse a frame whose titles or index say that time runs down its columns."""
    columns = frame.columns
    kind = getattr(getattr(columns, "dtype", None), "kind", "O")
    if kind in "fmM":  # The titles are times.
        return
    titles: tuple[object, ...] = ()
    if kind not in "iu":
        titles = tuple(np.asarray(columns[:_LOOKED_AT] if len(columns) > 256 else columns))
    if cause := _cause_in_titles(titles) or _cause_in_index(frame, titles, values):
        raise ValueError(
            f"each row of a DataFrame is read as one window, but {cause}. Pick a signal's column, "
            "or pass the signals' columns with axis=0 to the array function. If the rows are "
            "windows, pass the frame's plain values"
        )


@lru_cache(maxsize=16)
def _cause_in_titles(titles: tuple[object, ...]) -> str | None:
    names = [str(title).strip() for title in titles]
    # A spreadsheet's letters include T and CZ.
    if len(names) < 2 or [name.upper() for name in names[:3]] == ["A", "B", "C"]:
        return None
    if clock := next(filter(_CLOCK.fullmatch, names), None):
        return f"this one has the time column {clock!r}"
    words = [
        frozenset(re.findall(r"[^\W\d_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower()))
        for name in names
    ]
    # eda_0, eda_1 and so on are one signal's samples.
    is_mixed = len({own & _SIGNALS for own in words}) > 1
    worded = {own for own in words if any(len(word) > 2 for word in own)}
    if is_mixed or len(worded) > max(2, len(names) / 2) or any(map(_CHANNEL.fullmatch, names)):
        return f"this one's columns are named like signals: {', '.join(names[:4])}, ..."
    return None


def _cause_in_index(frame: Any, titles: tuple[object, ...], values: NDArray[Any]) -> str | None:  # noqa: ANN401
    index = getattr(frame, "index", None)
    if index is None or len(values) < 3:
        return None
    kind = index.dtype.kind
    if kind not in "mM" and not (kind == "f" and _CLOCK.fullmatch(str(index.name))):
        return None
    # The base type leaves out a time zone, with which NumPy would get objects.
    plain = getattr(index.dtype, "numpy_dtype", index.dtype).base
    steps = np.diff(np.asarray(index.array[:_LOOKED_AT], plain))
    steps = steps if kind == "f" else steps / np.timedelta64(1, "s")
    # Trials lie seconds apart, or share a date.
    if not (steps.min() >= 0 and steps.max() > 0 and 0 < np.sort(steps)[len(steps) // 2] < 1):
        return None
    if (titles and _SAMPLE.fullmatch(str(titles[-1]))) or _overlap(values[0], values[1]):
        return None
    return f"this one's index has timestamps {np.median(steps):.3g} s apart, as samples have"


def _overlap(first: NDArray[Any], second: NDArray[Any]) -> bool:
    """Tell sliding windows, which can start as close together as samples lie."""
    hops = np.flatnonzero(first[1:-2] == second[0]) + 1
    return any(np.array_equal(first[hop:], second[:-hop], equal_nan=True) for hop in hops)
