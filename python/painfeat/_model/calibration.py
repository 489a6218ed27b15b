"""Puts each feature against a subject's first windows, and reads nothing of the future."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._core import in_time_order
from .._pipeline.file_order import FileOrder
from .._util.arg_names import arg_name
from .._util.parameters import finite, positive
from .._util.types import Floats, Mask

if TYPE_CHECKING:
    import pandas as pd

#: A subject's first usable seconds, or the column and the value that label their rest.
Calibration: TypeAlias = float | tuple[str, str]
#: When a rest starts and ends, in seconds.
Rest: TypeAlias = tuple[float, float]

#: The quality of a usable window that comes before its subject's calibration is over.
CALIBRATING = "calibrating"
# A window starts at a whole sample, which can be this share of a hop off its time.
_ROUNDED_HOPS = 0.05


def checked_calibration(calibrate: Any) -> Calibration | None:  # noqa: ANN401
    """Check a user's choice."""
    if not isinstance(calibrate, tuple | list):
        return None if calibrate is None else positive("calibrate", calibrate)
    if len(calibrate) != 2 or not isinstance(calibrate[0], str):
        raise ValueError(f"calibrate must be seconds or (column, value), got {calibrate!r}")
    return calibrate[0], str(calibrate[1])


def checked_rest(rest: Rest | None, calibration: Calibration | None) -> Rest | None:
    """Check the times of a rest, which only a calibration on rest can use."""
    if rest is None:
        return None
    if not isinstance(calibration, tuple):
        raise ValueError(f"{arg_name('rest')} goes with a model that calibrates on a labelled rest")
    if np.shape(rest) != (2,) or not finite("rest", rest[0]) < finite("rest", rest[1]):
        raise ValueError(f"rest must be a start and a later end in seconds, got {rest!r}")
    return rest


class Features(NamedTuple):
    """Some windows, before they are a model's input."""

    #: Each window's ``subject``, ``source``, ``start_s``, ``end_s`` and labels.
    keys: "pd.DataFrame"
    X: Floats
    #: For each window and signal.
    is_usable: Mask


@dataclass(frozen=True)
class Preparation:
    """Makes features a model's input, as a stream does: calibrated, and NaN where of no use."""

    #: Each signal's number of columns, and whether one can be used without the others.
    widths: list[int]
    fallback: bool
    calibration: Calibration | None
    rest: Rest | None
    #: The subjects whose files state when they began.
    order: FileOrder

    def apply(
        self, features: Features, hop: float | None, unlabelled: Callable[[], Features | None]
    ) -> tuple[Floats, NDArray[np.object_]]:
        """Give the input, and for a usable window of which nothing remains, the cause.

        A stream calibrates on its first seconds. Where labels left those out of windows that slide
        by `hop`, the calibration learns from the same files' `unlabelled` windows.
        """
        X, causes = self._prepared(features, None)
        is_by_seconds = isinstance(self.calibration, float)
        if is_by_seconds and hop and _skips_the_opening(features.keys, causes, hop):
            return self._prepared(features, unlabelled())
        return X, causes

    def _prepared(
        self, features: Features, unlabelled: Features | None
    ) -> tuple[Floats, NDArray[np.object_]]:
        import pandas as pd

        keys, X, is_usable = features
        count, may_teach = len(X), self._may_teach(keys)
        if unlabelled:
            keys = pd.concat([keys, unlabelled.keys], ignore_index=True)
            X, is_usable = np.r_[X, unlabelled.X], np.r_[is_usable, unlabelled.is_usable]
            may_teach = np.arange(len(X)) >= count
        times = keys[["start_s", "end_s"]].to_numpy(float)
        out, causes = np.full(X.shape, np.nan), np.full(len(X), None)
        for rows in self._in_order(keys):
            values = np.ascontiguousarray(X[rows], np.float64)
            causes[rows] = _core.prepare_rows(
                values,
                np.ascontiguousarray(is_usable[rows]),
                times[rows].tolist(),
                may_teach[rows].tolist(),
                self.widths,
                self.fallback,
                self.calibration,
            )
            out[rows] = values
        return out[:count], causes[:count]

    def _may_teach(self, keys: "pd.DataFrame") -> Mask:
        if lacking := [name for name in ("source", "start_s", "end_s") if name not in keys]:
            raise ValueError(f"calibration needs the table's column {lacking[0]!r}")
        if self.rest:
            starts, ends = keys["start_s"].tolist(), keys["end_s"].tolist()
            return np.array(_core.are_within(self.rest, starts, ends), bool)
        if isinstance(self.calibration, tuple):
            return _is_labelled(keys, *self.calibration)
        return np.ones(len(keys), bool)

    def _in_order(self, keys: "pd.DataFrame") -> Iterator[NDArray[np.intp]]:
        """Give each subject's rows, by file and by time."""
        sources, starts = np.array(keys["source"].tolist(), str), keys["start_s"].to_numpy(float)
        for subject, rows in keys.groupby("subject", dropna=False, observed=True).indices.items():
            stated = self.order.get(str(subject), ())
            files = in_time_order(list(dict.fromkeys(sources[rows])), stated)
            places = {name: place for place, name in enumerate(files)}
            of_subject = np.asarray(rows)
            file_places = np.array([places[name] for name in sources[of_subject]])
            yield of_subject[np.lexsort((starts[of_subject], file_places))]


def _skips_the_opening(keys: "pd.DataFrame", causes: NDArray[np.object_], hop: float) -> bool:
    """Tell whether labels left out any of the windows that a calibration by seconds should take."""
    all_starts = keys["start_s"].to_numpy(float)
    for rows in keys.groupby(["subject", "source"], observed=True).indices.values():
        starts = all_starts[rows]
        last = starts[causes[rows] == CALIBRATING].max(initial=-1)
        opening = np.unique(starts[starts <= last])
        if (np.abs(opening / hop - np.arange(len(opening))) > _ROUNDED_HOPS).any():
            return True
    return False


def _is_labelled(table: "pd.DataFrame", column: str, value: str) -> Mask:
    if column not in table:
        raise ValueError(f"calibration is on {column}={value}, but there is no label {column!r}")
    # A missing label makes whole numbers floats.
    texts = table[column].astype(str).str.removesuffix(".0")
    is_rest: Mask = (texts == value.removesuffix(".0")).to_numpy(bool)
    if not is_rest.any():
        raise ValueError(f"calibration is on {column}={value}, but no window has that label")
    return is_rest
