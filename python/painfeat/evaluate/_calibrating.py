"""Calibrates a table as a live model calibrates its windows."""

import numpy as np
import pandas as pd

from .._model.calibration import CALIBRATING, Calibration, calibrated, checked_calibration
from .._pipeline.record import AFTER_SIGNAL
from .._pipeline.table_sets import TableSets
from .._util.parameters import as_names
from .._util.types import Mask, Names


def calibrate(table: pd.DataFrame, on: Calibration, columns: Names | None = None) -> pd.DataFrame:
    """Put each feature against its subject's first windows, as a stored model does live.

    With the mean and the SD of those windows, a feature becomes z / sqrt(1 + z²). Nothing later is
    read, so the windows up to the calibration's end have no features left.

    Parameters
    ----------
    table : DataFrame
        As `painfeat.io.extract` gives it. A subject's files count by their start times if all
        state one, and else in the table's order, with ``run2`` before ``run10``.
    on : float or (str, str)
        The seconds that a subject's first usable windows must cover, or the column and the value
        that label a rest, of which their first counts. It takes at least three windows.
    columns : list of str, optional
        The features; by default all. A window is usable if each of their signals is.

    Returns
    -------
    DataFrame
        A copy, in which ``quality`` is ``"calibrating"`` for the windows that were used up.

    Examples
    --------
    >>> import pandas as pd, painfeat as pf
    >>> starts = pd.Series([0, 10, 20, 30, 40])
    >>> keys = {"source": "a.csv", "subject": "a", "start_s": starts, "end_s": starts + 10}
    >>> table = pd.DataFrame(keys | {"level": [4, 5, 6, 5, 9]})
    >>> pf.evaluate.calibrate(table, 30, ["level"])["level"].round(2).tolist()
    [nan, nan, nan, 0.0, 0.98]
    """
    if (calibration := checked_calibration(on)) is None:
        raise ValueError("on must be seconds or (column, value)")
    record = table.attrs.get("painfeat") or {}
    table_sets = TableSets(table.columns, record)
    names = table_sets.all_columns() if columns is None else as_names("columns", columns)
    is_usable = has_each_signal(table, table_sets, names)
    X, is_early = calibrated(
        table, table[names].to_numpy(float), is_usable, calibration, None, record.get("order", {})
    )
    result = table.copy()
    result[names] = X
    if "quality" in result:
        result["quality"] = result["quality"].astype(object).mask(is_early, CALIBRATING)
    return result


def has_each_signal(table: pd.DataFrame, table_sets: TableSets, columns: list[str]) -> Mask:
    """Mark the windows that have a value in `columns`, and in which no signal of theirs is flagged.

    A flagged signal shows as NaN in every one of its columns.
    """
    is_usable = table[columns].notna().any(axis=1)
    for prefix in (signal + AFTER_SIGNAL for signal in table_sets.signals):
        if any(name.startswith(prefix) for name in columns):
            of_signal = [name for name in table.columns if name.startswith(prefix)]
            is_usable &= table[of_signal].notna().any(axis=1)
    return np.asarray(is_usable)
