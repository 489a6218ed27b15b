"""Reads a stored table of features."""

import json
from pathlib import Path
from typing import Any

import pandas as pd

from .._features.sets import SETS
from .._readers.read import naming
from .._readers.text.records import read_records, text_of, titles_of
from .._util.extras import require
from .._util.types import AnyPath
from .record import KEY_TYPES, TABLE_FORMAT
from .store import is_parquet, sidecar_of
from .table_sets import TableSets
from .timing import TIMING, timing_of


def read_features(path: AnyPath) -> pd.DataFrame:
    """Read a table that ``painfeat extract`` wrote, also after a spreadsheet has saved it.

    Unlike ``pandas.read_csv``, it keeps subjects such as ``007`` and ``NA`` as text, gives every
    feature its exact bits, and takes off the apostrophe that keeps text from running as a formula.

    Parameters
    ----------
    path : path
        A .csv, .xlsx or .parquet file with a ``subject`` column.

    Returns
    -------
    DataFrame
        ``attrs["painfeat"]`` holds the table's record, if that is stored with it.
    """
    path = Path(path)
    with naming(path):
        if path.is_dir():
            raise ValueError("it is a folder, not a table of features: run extract on it first")
        if is_parquet(path):
            stored = require("pyarrow.parquet", "parquet").read_table(path)
            record = _record((stored.schema.metadata or {}).get(b"painfeat"))
            table: pd.DataFrame = stored.to_pandas()
        else:
            record = _record(sidecar_of(path).read_bytes() if sidecar_of(path).exists() else None)
            table = _read_csv(path, record)
    if record:
        table.attrs["painfeat"] = record
    table.attrs[TIMING] = timing_of(table)
    return table


def _record(text: bytes | None) -> dict[str, Any] | None:
    record: dict[str, Any] | None = json.loads(text) if text else None
    if record and record["format"] > TABLE_FORMAT:
        raise ValueError(f"it has format {record['format']}, which needs a newer painfeat")
    return record


def _read_csv(path: Path, record: dict[str, Any] | None) -> pd.DataFrame:
    textual = [name for name, kind in KEY_TYPES.items() if kind is str]
    times = [name for name in KEY_TYPES if name not in textual]
    known = {*times, *TableSets((), record).features}
    text = text_of(path, _is_header)
    stated = titles_of(text, _is_header)
    present = {title.lower() for title in stated}
    for name, definition in SETS.items():
        # A set's name goes before a column only if that is taken. Else PPG__hr is a signal's.
        known.update(
            definition.names, (f"{name}__{column}" for column in present & set(definition.names))
        )
    # A label can have a feature's name, so the header decides which columns must be numbers.
    titles = [title.lower() if title.lower() in known else title for title in stated]
    numeric = [*times, *TableSets(titles, record).features]
    needs = "of a table of features, such as subject: run extract on the recordings first"
    table = read_records(text, _is_header, needs, textual=textual, numeric=numeric, known=known)
    return table.reset_index(drop=True)


def _is_header(titles: set[str]) -> bool:
    return "subject" in titles
