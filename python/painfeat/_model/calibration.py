"""Puts each feature against a subject's own first windows, and reads nothing of the future."""

from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from .._pipeline.file_order import FileOrder, in_time_order
from .._util.parameters import finite, positive
from .._util.spelling import spelled
from .._util.types import Floats, Mask

if TYPE_CHECKING:
    import pandas as pd

#: A subject's first usable seconds, or the column and the value that label their rest.
Calibration: TypeAlias = float | tuple[str, str]
#: When a rest starts and ends, in seconds.
Rest: TypeAlias = tuple[float, float]

#: The quality of a usable window that comes before its subject's calibration is over.
CALIBRATING = "calibrating"

_FEWEST_WINDOWS = 3
_SLACK = 1e-6  # Seconds.
# A difference of this share of a feature's size is rounding.
_NEGLIGIBLE = 1e-9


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
        raise ValueError(f"{spelled('rest')} goes with a model that calibrates on a labelled rest")
    if np.shape(rest) != (2,) or not finite("rest", rest[0]) < finite("rest", rest[1]):
        raise ValueError(f"rest must be a start and a later end in seconds, got {rest!r}")
    return rest


def is_within(rest: Rest, start_s: Any, end_s: Any) -> Any:  # noqa: ANN401
    """Tell the windows that lie wholly in a rest."""
    return (start_s >= rest[0] - _SLACK) & (end_s <= rest[1] + _SLACK)


class Calibrator:
    """Takes one subject's usable windows in order, until it knows their usual values."""

    def __init__(self, calibration: Calibration) -> None:
        self._seconds = None if isinstance(calibration, tuple) else calibration
        self._rows: list[Floats] = []
        self._covered, self._last = 0.0, (np.inf, np.inf)
        self._usual: tuple[Floats, Floats, Floats] | None = None

    def takes(self, row: Floats, start_s: float, end_s: float, is_rest: bool) -> bool:
        """Tell whether this window still belongs to the calibration, and learn from it if so."""
        if self._usual:
            return False
        is_over = self._covered >= self._seconds - _SLACK if self._seconds else not is_rest
        if is_over and len(self._rows) >= _FEWEST_WINDOWS:
            known = np.ma.masked_invalid(self._rows)
            mean, variance = known.mean(axis=0).filled(np.nan), known.var(axis=0).filled(np.nan)
            self._usual, self._rows = (mean, variance, _NEGLIGIBLE * np.abs(mean)), []
            return False
        if self._seconds or is_rest:
            # Overlapping seconds count once. A time that goes back is that of the next file.
            self._covered += end_s - max(start_s, self._last[1] if start_s > self._last[0] else 0)
            self._rows.append(row)
            self._last = start_s, end_s
        return True

    def applied(self, X: Floats) -> Floats:
        """Give z / sqrt(1 + z²), since a few calm windows understate how much a feature varies."""
        assert self._usual
        mean, variance, negligible = self._usual
        away = X - mean
        away[np.abs(away) <= negligible] = 0
        squashed: Floats = away / np.maximum(np.sqrt(variance + away * away), 1e-300)
        return squashed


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
    is_rest = is_within(rest, starts, ends) if rest else _is_labelled(table, calibration)
    out, is_early = np.full(X.shape, np.nan), np.zeros(len(X), bool)
    sources = np.array(table["source"].tolist(), str)
    subjects, names = table["subject"].factorize(use_na_sentinel=False)
    for code, subject in enumerate(names):
        own = np.flatnonzero(subjects == code)
        files = in_time_order(list(dict.fromkeys(sources[own])), order.get(str(subject), ()))
        places = {name: place for place, name in enumerate(files)}
        rows = own[np.lexsort((starts[own], np.array([places[name] for name in sources[own]])))]
        rows = rows[is_usable[rows]]
        calibrator = Calibrator(calibration)
        for place, row in enumerate(rows):
            if not calibrator.takes(X[row], starts[row], ends[row], is_rest[row]):
                out[rows[place:]] = calibrator.applied(X[rows[place:]])
                break
            is_early[row] = True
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
