"""Calibrates a table as a live model calibrates its windows."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from .._engine.core_constants import CORE
from .._features.choice import signal_and_set
from .._model.calibration import (
    CALIBRATING,
    Calibration,
    Features,
    Preparation,
    checked_calibration,
)
from .._pipeline.extract import extract
from .._pipeline.record import AFTER_SIGNAL
from .._pipeline.selection import AUTO, AUTO_SETS
from .._pipeline.table_sets import TableSets
from .._pipeline.timing import lengths_of
from .._util.parameters import as_names
from .._util.types import Mask, Names
from .._util.warnings import warn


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
        that label a rest, of which their first counts. It takes at least three windows. If labels
        left a recording's first seconds out of the table, its file is read again for them.
    columns : list of str, optional
        The features; by default all. Each signal is calibrated on its usable windows.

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
    chosen = table_sets.all_columns() if columns is None else as_names("columns", columns)
    signals = table_sets.by_signal(chosen)
    names = [name for of_signal in signals.values() for name in of_signal]

    def features_of(windows: pd.DataFrame) -> Features:
        is_usable = np.transpose([is_predictable(windows, *signal) for signal in signals.items()])
        return Features(windows, windows[names].to_numpy(float), is_usable)

    def unlabelled() -> Features | None:
        try:
            return features_of(_without_labels(table, record))
        except (OSError, ValueError, KeyError) as error:
            warn(
                UserWarning(
                    "the calibration takes the first labelled windows, where a stream takes its "
                    f"first of all, as the recordings cannot be read again: {error}"
                )
            )
            return None

    hop = None
    if "sets" in record and record["parameters"]["events"] is None and "start_s" in table:
        hop = record["parameters"]["hop"] or _window_of(table, record)
    widths = list(map(len, signals.values()))
    preparation = Preparation(widths, True, calibration, None, record.get("order", {}))
    result = table.copy()
    result[names], causes = preparation.apply(features_of(table), hop, unlabelled)
    if (causes == CALIBRATING).any() and result[names].isna().all(axis=None):
        raise ValueError(_never_ends(calibration))
    if "quality" in result:
        result["quality"] = (
            result["quality"].astype(object).mask(causes == CALIBRATING, CALIBRATING)
        )
    return result


def _never_ends(calibration: Calibration) -> str:
    if isinstance(calibration, tuple):
        return (
            f"the baseline to calibrate on, {'='.join(calibration)}, is too short: no subject has "
            "three usable windows in it, and one after it"
        )
    return (
        f"the recordings are too short to calibrate on {calibration:g} s: no subject has a usable "
        "window after those, and after their first three"
    )


def is_predictable(table: pd.DataFrame, signal: str, columns: list[str]) -> Mask:
    """Mark the windows in which a stored model would use these columns of a signal.

    A flag leaves none of the signal's values, or only some, as ``irregular`` leaves the rate.
    """
    prefix = signal + AFTER_SIGNAL
    of_signal = [name for name in table if str(name).startswith(prefix)] or columns
    is_usable = table[of_signal].notna().any(axis=1)
    if "quality" in table:
        flags = {f"{signal}_{flag}" if signal else flag for flag in CORE.flags}
        flagged = [words for words in set(table["quality"]) if flags & {*str(words).split("+")}]
        is_usable &= ~(table["quality"].isin(flagged) & table[columns].isna().any(axis=1))
    return np.asarray(is_usable)


def _window_of(table: pd.DataFrame, record: Mapping[str, Any]) -> float:
    return record["parameters"]["window"] or float(np.min(np.asarray(lengths_of(table), float)))


def _without_labels(table: pd.DataFrame, record: Mapping[str, Any]) -> pd.DataFrame:
    """Extract a table's recordings again as its record says, but from their first samples on."""
    if not record["inputs"]:
        raise ValueError("they were in memory")
    by_title = {title: stored["settings"] for title, stored in record["sets"].items()}
    by_set = {signal_and_set(title)[1]: settings for title, settings in by_title.items()}
    by_set[AUTO] = {name: by_set[name] for name in AUTO_SETS if name in by_set}
    features = {
        title: by_title.get(title) or by_set.get(signal_and_set(title)[1], {})
        for title in record["parameters"]["features"]
    }
    settings = {"features": features, "window": _window_of(table, record), "subject_from": "name"}
    with warnings.catch_warnings(action="ignore"):  # They were given with the table.
        keywords = record["parameters"] | settings | {"events": False, "errors": "warn"}
        windows = extract(record["inputs"], **keywords)
    if lacking := set(table["source"]) - set(windows["source"]):
        raise ValueError(f"{min(lacking)} is gone or has changed")
    # A file of one subject has the table's name for them. One of several names them itself.
    subjects = table.groupby("source")["subject"].unique()
    names = {source: names[0] for source, names in subjects.items() if len(names) == 1}
    return windows.assign(subject=windows["source"].map(names).fillna(windows["subject"]))
