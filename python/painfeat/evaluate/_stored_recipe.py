"""Reads from a table's record how some of its columns come from samples."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from .._features.choice import signal_and_set
from .._features.sets import BASELINE_SET, SETS
from .._model.recipe import SignalRecipe
from .._pipeline.record import AFTER_SIGNAL
from .._pipeline.timing import lengths_of
from .._signal.names import kind_of
from .._util.spelling import spelled

_INTERVALS: dict[str, Any] = {"kind": None, "units": [], "rates": [], "lowest_rate": 0.0}


def checked_record(table: pd.DataFrame) -> Mapping[str, Any]:
    """Give the record of a table from which a model can be made."""
    record = table.attrs.get("painfeat", {})
    if "measured" not in record:
        raise ValueError(
            "a model needs the record of how its table was made, which a CSV has in the .json "
            "beside it: extract it again with this painfeat"
        )
    if record["parameters"]["keep_flagged"]:
        raise ValueError(
            f"a model predicts no flagged window: extract again without {spelled('keep_flagged')}"
        )
    if record["parameters"]["baseline"]:
        raise ValueError(
            f"{BASELINE_SET} cannot be stored in a model: extract its signals' own sets, and give "
            f"{spelled('calibrate')}"
        )
    return record  # type: ignore[no-any-return]


def cutting_of(table: pd.DataFrame, record: Mapping[str, Any]) -> dict[str, Any]:
    """Give the recipe's settings for windows. Whole spans or trials must be equally long."""
    given = record["parameters"]
    names = ("window", "hop", "events", "events_from", "offset", "mains", "invert")
    cutting = {name: given[name] for name in names}
    if given["window"] is None:
        lengths = np.asarray(lengths_of(table), float)
        if lengths.max() > 1.01 * lengths.min():
            raise ValueError(
                f"a model has one length of window, and these last {lengths.min():g} to "
                f"{lengths.max():g} s: extract again with {spelled('window')}"
            )
        cutting["window"] = round(float(lengths.min()), 9)
    return cutting


def in_recorded_order(columns: Iterable[str], record: Mapping[str, Any]) -> list[str]:
    """Sort columns by signal and set, and refuse any that painfeat did not compute."""
    known = [column for own in record["sets"].values() for column in own["columns"]]
    if foreign := [name for name in columns if name not in known]:
        raise ValueError(f"{foreign[0]!r} is no feature that the table's signals give")
    return [name for name in known if name in set(columns)]


def signals_of(columns: list[str], record: Mapping[str, Any]) -> list[SignalRecipe]:
    """Give the signals and the sets that yield these columns, and no others."""
    by_signal: dict[str, dict[str, dict[str, Any]]] = {}
    for signal, name, settings in _narrowed(set(columns), record):
        by_signal.setdefault(signal, {})[name] = settings
    recipes = []
    for signal, sets in by_signal.items():
        # A table of one signal does not name it in its sets.
        only = list(record["measured"].values()) * (not signal)
        measured = record["measured"].get(signal, only[0] if only else _INTERVALS)
        recipes.append(SignalRecipe(name=signal or _only_name(record), sets=sets, **measured))
    return recipes


def _narrowed(
    columns: set[str], record: Mapping[str, Any]
) -> Iterator[tuple[str, str, dict[str, Any]]]:
    for title, stored in record["sets"].items():
        signal, name = signal_and_set(title)
        own = [
            column.removeprefix(signal + AFTER_SIGNAL).removeprefix(name + AFTER_SIGNAL)
            for column in stored["columns"]
            if column in columns
        ]
        if own and stored["settings"].get("per_sample"):
            raise ValueError(f"a model cannot take the series of {name}: drop its per_sample")
        settings = dict(stored["settings"])
        settings.pop(SETS[name].adding_setting, None)  # A model names all of its columns.
        if own:
            yield signal, name, settings | {"features": own}


def _only_name(record: Mapping[str, Any]) -> str:
    """Give the user's name for a table's only signal, or else its kind if the files showed it."""
    given = record["parameters"]
    pairs = (signal_and_set(title)[0] for title in given["features"])
    if named := given["signal"] or next(filter(None, pairs), ""):
        return str(named)
    (kind,) = {own["kind"] for own in record["measured"].values()}
    return kind.upper() if kind and kind in (kind_of(own, "") for own in record["rates"]) else ""
