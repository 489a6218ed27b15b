"""Puts each feature against a subject's first windows, and reads nothing of the future."""

from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from .. import _core
from .._pipeline.file_order import FileOrder, in_time_order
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


def calibrated(
    table: "pd.DataFrame",
    X: Floats,
    is_usable: Mask,
    calibration: Calibration,
    rest: Rest | None,
    order: FileOrder,
) -> tuple[Floats, Mask]:
    """Give a table's calibrated features, and the usable windows that come too early to have any.

    `order` has the subjects whose files state when they began.
    """
    if lacking := [name for name in ("source", "start_s", "end_s") if name not in table]:
        raise ValueError(f"calibration needs the table's column {lacking[0]!r}")
    starts, ends = (table[name].to_numpy(float) for name in ("start_s", "end_s"))
    if rest:
        is_rest = np.array(_core.are_within(rest, starts.tolist(), ends.tolist()), bool)
    else:
        is_rest = _is_labelled(table, calibration)
    out, is_early = np.full(X.shape, np.nan), np.zeros(len(X), bool)
    sources = np.array(table["source"].tolist(), str)
    subjects, names = table["subject"].factorize(use_na_sentinel=False)
    for code, subject in enumerate(names):
        rows = np.flatnonzero(subjects == code)
        files = in_time_order(list(dict.fromkeys(sources[rows])), order.get(str(subject), ()))
        places = {name: place for place, name in enumerate(files)}
        file_places = np.array([places[name] for name in sources[rows]])
        rows = rows[np.lexsort((starts[rows], file_places))]
        rows = rows[is_usable[rows]]
        values = np.ascontiguousarray(X[rows], np.float64)
        early = _core.calibrate(
            values, starts[rows].tolist(), ends[rows].tolist(), is_rest[rows].tolist(), calibration
        )
        out[rows], is_early[rows[:early]] = values, True
    return out, is_early


def _is_labelled(table: "pd.DataFrame", calibration: Calibration) -> Mask:
    if not isinstance(calibration, tuple):
        return np.zeros(len(table), bool)
    column, value = calibration
    if column not in table:
        raise ValueError(f"calibration is on {column}={value}, but there is no label {column!r}")
    # A missing label makes whole numbers floats.
    texts = table[column].astype(str).str.removesuffix(".0")
    is_rest: Mask = (texts == value.removesuffix(".0")).to_numpy(bool)
    if not is_rest.any():
        raise ValueError(f"calibration is on {column}={value}, but no window has that label")
    return is_rest
