"""Labelled spans of time, by subject."""

import re
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .options import ReadOptions
from .read import AnyPath, naming
from .records import read_records, require_numbers

_KEYS = ["subject", "start_s", "end_s"]


class Span(NamedTuple):
    """A stretch of a recording in seconds, and its labels by column."""

    start: float
    end: float
    labels: dict[str, Any]


class Labels(NamedTuple):
    """A table of labels."""

    #: Each label column's type: int, float or str.
    types: dict[str, type]
    spans: dict[str, list[Span]]

    def match(self, subjects: Collection[str]) -> dict[str, str]:
        """Give the table's name for each subject that it has.

        A spreadsheet drops the zeros of 007, and people vary in their letter case.
        """
        ours, theirs = _by_loose_name(subjects), _by_loose_name(self.spans)
        loose = {
            names[0]: theirs[key][0]
            for key, names in ours.items()
            if len(names) == len(theirs[key]) == 1
        }
        return loose | {name: name for name in subjects if name in self.spans}


def _by_loose_name(names: Collection[str]) -> defaultdict[str, list[str]]:
    groups = defaultdict(list)
    for name in names:
        groups[re.sub(r"(?<!\d)0+(?=\d)", "", name.casefold())].append(name)
    return groups


def read_labels(labels: AnyPath | pd.DataFrame, options: ReadOptions) -> Labels:
    """Read and check a table with `subject`, `start_s`, `end_s` and any label columns."""
    if isinstance(labels, pd.DataFrame):
        if missing := [key for key in _KEYS if key not in labels]:
            raise ValueError(f"labels has no column {missing[0]!r}")
        return _checked(labels.rename(columns=str))
    with naming(labels):
        table = read_records(
            Path(labels),
            _KEYS,
            text=["subject"],
            encoding=options.encoding,
            decimal=options.decimal,
        )
        return _checked(table)


def _checked(table: pd.DataFrame) -> Labels:
    require_numbers(table, _KEYS[1:])
    start, end = (table[key].to_numpy(np.float64, na_value=np.nan) for key in _KEYS[1:])
    sound = table["subject"].notna().to_numpy() & np.isfinite(start + end) & (start < end)
    if not sound.all():
        raise ValueError(
            f"line {table.index[~sound][0]} needs a subject, and a start_s before its end_s"
        )

    types: dict[str, type] = {}
    for name in table.columns.drop(_KEYS):
        types[name] = {"b": int, "i": int, "u": int, "f": float}.get(table[name].dtype.kind, str)
    spans = defaultdict(list)
    for row in table.to_dict("records"):
        own = {
            name: None if pd.isna(row[name]) else kind(row[name]) for name, kind in types.items()
        }
        spans[str(row["subject"])].append(Span(float(row["start_s"]), float(row["end_s"]), own))
    return Labels(types, dict(spans))
