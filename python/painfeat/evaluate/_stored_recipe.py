"""Reads from a table's record how some of its columns come from samples."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from .._core import kind_of
from .._features.choice import signal_and_set
from .._features.sets import BASELINE_SET, SETS
from .._model.recipe import AutonomicRecipe, SignalRecipe
from .._pipeline.record import AFTER_SIGNAL
from .._pipeline.selection import Selection, requests_of
from .._pipeline.timing import lengths_of
from .._util.arg_names import arg_name

# Beat intervals are not sampled, so a table's record has none of these facts about them.
_INTERVALS: dict[str, Any] = {"kind": None, "units": [], "rates": [], "lowest_rate": 0.0}


def checked_record(table: pd.DataFrame) -> Mapping[str, Any]:
    """Give the record of a table from which a model can be made."""
    if not isinstance(table, pd.DataFrame):
        raise TypeError(f"expected the table that pf.io.extract gives, got {type(table).__name__}")
    record = table.attrs.get("painfeat", {})
    if "measured" not in record or (record["parameters"]["baseline"] and not record["measured"]):
        raise ValueError(
            "a model needs the record of how its table was made, which a CSV has in the .json "
            "beside it: extract it again with this painfeat"
        )
    if record["parameters"]["keep_flagged"]:
        raise ValueError(
            f"a model predicts no flagged window: extract again without {arg_name('keep_flagged')}"
        )
    return record  # type: ignore[no-any-return]


def window_settings(table: pd.DataFrame, record: Mapping[str, Any]) -> dict[str, Any]:
    """Give the recipe's settings for windows. Whole spans or trials must be equally long."""
    parameters = record["parameters"]
    names = ("window", "hop", "events", "events_from", "offset", "mains", "invert")
    settings = {name: parameters[name] for name in names}
    if parameters["window"] is None:
        lengths = np.asarray(lengths_of(table), float)
        if lengths.max() > 1.01 * lengths.min():
            raise ValueError(
                f"a model has one length of window, and these last {lengths.min():g} to "
                f"{lengths.max():g} s: extract again with {arg_name('window')}"
            )
        settings["window"] = round(float(lengths.min()), 9)
    return settings


def in_recorded_order(columns: Iterable[str], record: Mapping[str, Any]) -> list[str]:
    """Sort columns by signal and set, and refuse any that painfeat did not compute."""
    known = [column for stored in record["sets"].values() for column in stored["columns"]]
    if unknown := [name for name in columns if name not in known]:
        raise ValueError(f"{unknown[0]!r} is no feature that the table's signals give")
    return [name for name in known if name in set(columns)]


def sources_of(columns: list[str], record: Mapping[str, Any]) -> dict[str, Any]:
    """Give the recipe's fields that tell where these columns come from."""
    parameters = record["parameters"]
    if not parameters["baseline"]:
        return {"signals": _signals_of(columns, record)}
    names = Selection(parameters["signal"], requests_of(BASELINE_SET, False)).signals_by_kind
    signals = [
        SignalRecipe(name=names.get(kind, kind.upper()), sets={}, **facts | {"rates": []})
        for kind, facts in record["measured"].items()
    ]
    autonomic = AutonomicRecipe(
        settings=record["sets"][BASELINE_SET]["settings"] | {"features": columns},
        baseline=parameters["baseline"],
        baseline_from=parameters["baseline_from"],
    )
    return {"signals": signals, BASELINE_SET: autonomic}


def _signals_of(columns: list[str], record: Mapping[str, Any]) -> list[SignalRecipe]:
    """Give the signals and the sets that yield these columns, and no others."""
    by_signal: dict[str, dict[str, dict[str, Any]]] = {}
    for title, stored in record["sets"].items():
        signal, name = signal_and_set(title)
        features = [
            column.removeprefix(signal + AFTER_SIGNAL).removeprefix(name + AFTER_SIGNAL)
            for column in stored["columns"]
            if column in columns
        ]
        if not features:
            continue
        if stored["settings"].get("per_sample"):
            raise ValueError(f"a model cannot take the series of {name}: drop its per_sample")
        settings = dict(stored["settings"])
        settings.pop(SETS[name].adding_setting, None)  # A model names all of its columns.
        by_signal.setdefault(signal, {})[name] = settings | {"features": features}
    recipes = []
    for signal, sets in by_signal.items():
        # The titles of a table's sets do not name its signal if it has only one.
        fallback = _INTERVALS if signal else next(iter(record["measured"].values()), _INTERVALS)
        facts = record["measured"].get(signal, fallback)
        recipes.append(SignalRecipe(name=signal or _only_name(record), sets=sets, **facts))
    return recipes


def _only_name(record: Mapping[str, Any]) -> str:
    """Give the user's name for a table's only signal, or else its kind if the files showed it."""
    parameters = record["parameters"]
    signals = (signal_and_set(title)[0] for title in parameters["features"])
    if named := parameters["signal"] or next(filter(None, signals), ""):
        return str(named)
    (kind,) = {facts["kind"] for facts in record["measured"].values()}
    return kind.upper() if kind and kind in (kind_of(name, "") for name in record["rates"]) else ""
