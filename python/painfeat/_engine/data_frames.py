"""Refuses a DataFrame with a signal in each column, whose rows would pass for windows."""

import re
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._core import WORDS_BY_KIND

# A match refuses the input, so only unmistakable names count, unlike in a file.
_TIME = re.compile(
    r"(?:(?:unix|elapsed|date)[\W_]?)?(?:t|times?|time[\W_]?stamps?|seconds|zeit)"
    r"(?:[\W_]+(?:[mun]?s|secs?|seconds|unix|utc)\W*)?",
    re.I,
)
_SIGNAL_WORDS = {"eeg", "hbo", "hbr"}.union(*WORDS_BY_KIND.values())
_CHANNEL_TITLE = re.compile(r"(?:ch|chan|channel)[\W_]?\d+|s\d+_d\d+\b.*|[fcpo]z", re.I)
_SAMPLE_TITLE = re.compile(r"(?:t|time|samples?)[\W_]*\d.*", re.I)
# Only this many titles and rows of a large frame are looked at.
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
    if evidence := _evidence_in_titles(titles) or _evidence_in_index(frame, titles, values):
        raise ValueError(
            f"each row of a DataFrame is read as one window, but {evidence}. Pick a signal's "
            "column, or pass the signals' columns with axis=0 to the array function. If the rows "
            "are windows, pass the frame's plain values"
        )


@lru_cache(maxsize=16)
def _evidence_in_titles(titles: tuple[object, ...]) -> str | None:
    names = [str(title).strip() for title in titles]
    # Columns that are lettered as in a spreadsheet include T and CZ, which mean nothing there.
    if len(names) < 2 or [name.upper() for name in names[:3]] == ["A", "B", "C"]:
        return None
    if clock := next(filter(_TIME.fullmatch, names), None):
        return f"this one has the time column {clock!r}"
    words = [
        frozenset(re.findall(r"[^\W\d_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower()))
        for name in names
    ]
    # The titles eda_0, eda_1 and so on are one signal's samples, as their words are the same.
    names_several_signals = len({title & _SIGNAL_WORDS for title in words}) > 1
    wordings = {title_words for title_words in words if any(len(word) > 2 for word in title_words)}
    is_varied = len(wordings) > max(2, len(names) / 2)
    if names_several_signals or is_varied or any(map(_CHANNEL_TITLE.fullmatch, names)):
        return f"this one's columns are named like signals: {', '.join(names[:4])}, ..."
    return None


def _evidence_in_index(frame: Any, titles: tuple[object, ...], values: NDArray[Any]) -> str | None:  # noqa: ANN401
    index = getattr(frame, "index", None)
    if index is None or len(values) < 3:
        return None
    kind = index.dtype.kind
    if kind not in "mM" and not (kind == "f" and _TIME.fullmatch(str(index.name))):
        return None
    # The base type leaves out a time zone, with which NumPy would get objects.
    naive_dtype = getattr(index.dtype, "numpy_dtype", index.dtype).base
    steps = np.diff(np.asarray(index.array[:_LOOKED_AT], naive_dtype))
    if kind != "f":
        steps = steps / np.timedelta64(1, "s")
    # Rows that lie a second or more apart, or that share a date, are trials and not samples.
    if not (steps.min() >= 0 and steps.max() > 0 and 0 < np.sort(steps)[len(steps) // 2] < 1):
        return None
    if (titles and _SAMPLE_TITLE.fullmatch(str(titles[-1]))) or _overlap(values[0], values[1]):
        return None
    return f"this one's index has timestamps {np.median(steps):.3g} s apart, as samples have"


def _overlap(first: NDArray[Any], second: NDArray[Any]) -> bool:
    """Tell whether two rows are sliding windows, whose starts can be as close as samples are."""
    hops = np.flatnonzero(first[1:-2] == second[0]) + 1
    return any(np.array_equal(first[hop:], second[:-hop], equal_nan=True) for hop in hops)
