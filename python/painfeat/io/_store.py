"""Writes tables of features, whole or not at all, and reads them back."""

import csv
import json
import os
import secrets
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .._catalogue import feature_names
from .._extras import require
from .._feature_sets import SET_NAMES, columns_in
from ._extract import TABLE_FORMAT, Extraction
from ._read import AnyPath, naming
from ._records import escaped, read_records, require_numbers
from ._rows import KEY_TYPES, Rows

_ROW_GROUP = 4096


def is_parquet(path: Path) -> bool:
    """Tell a table's format by its name."""
    return path.suffix.lower() == ".parquet"


def sidecar_of(path: Path) -> Path:
    """Give the file that holds a CSV's version and parameters."""
    return path.with_name(f"{path.name}.json")


def check_output(path: Path, inputs: Iterable[AnyPath]) -> None:
    """Refuse an output that cannot be written, or that would replace an input."""
    if path.suffix.lower() not in (".csv", ".parquet"):
        raise ValueError(f"{path}: the output's name must end in .csv or .parquet")
    if not path.parent.is_dir():
        raise ValueError(f"{path}: there is no folder {path.parent}")
    if is_parquet(path):
        require("pyarrow", "parquet")
    if not path.exists():
        return
    if not path.is_file():
        raise ValueError(f"{path} is not a plain file")
    above = path.resolve().parents
    for given in map(Path, inputs):
        # An earlier output in an input folder is not read, and may be replaced.
        if given.is_dir() and given.resolve() in above and not _is_output(path):
            raise ValueError(f"{path} is a file of the input {given}: choose another output")
        if given.exists() and given.samefile(path):
            raise ValueError(f"{path} is an input: choose another output")


def _is_output(path: Path) -> bool:
    if is_parquet(path):
        with naming(path):
            return b"painfeat" in (
                require("pyarrow.parquet", "parquet").read_schema(path).metadata or {}
            )
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return file.readline(100).startswith(",".join(KEY_TYPES))


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a path to write to, whose file takes the place of `path` only if all goes well."""
    path = path.resolve()
    draft = path.with_name(f".painfeat-{secrets.token_hex(6)}.part")
    try:
        draft.touch()
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    try:
        yield draft
        with draft.open("r+b") as file:
            os.fsync(file)
        if path.exists():
            draft.chmod(path.stat().st_mode)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_features(path: Path, extraction: Extraction, results: Iterable[Rows]) -> None:
    """Write the rows as they come, with the version and the parameters."""
    provenance = json.dumps(extraction.provenance, indent=2)
    if is_parquet(path):
        with replacing(path) as draft:
            _write_parquet(draft, extraction, results, provenance)
        return
    rows = (
        [*keys, *features]
        for own in results
        for keys, features in zip(own.keys, _lists(own), strict=True)
    )
    with replacing(sidecar_of(path)) as sidecar, replacing(path) as draft:
        sidecar.write_text(provenance + "\n")
        columns = [*extraction.key_types, *extraction.feature_columns]
        _write_csv(draft, columns, rows, text_within=len(extraction.key_types))


def write_table(path: Path, table: pd.DataFrame) -> None:
    """Write a small table, such as one of scores."""
    with replacing(path) as draft:
        if is_parquet(path):
            table.to_parquet(draft, index=False)
        else:
            _write_csv(draft, list(table.columns), table.itertuples(index=False), table.shape[1])


def _lists(rows: Rows) -> Iterator[list[float]]:
    return (row.tolist() for block in rows.blocks for row in block)


def _write_csv(
    path: Path, columns: Sequence[str], rows: Iterable[Sequence[Any]], text_within: int
) -> None:
    """Write rows whose text lies in the first columns. NaN is an empty cell."""
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(escaped, columns))
        for row in rows:
            cells = [*map(escaped, row[:text_within]), *row[text_within:]]
            writer.writerow([cell if cell == cell else None for cell in cells])


def _write_parquet(
    path: Path, extraction: Extraction, results: Iterable[Rows], provenance: str
) -> None:
    arrow, parquet = require("pyarrow", "parquet"), require("pyarrow.parquet", "parquet")
    kinds = {str: arrow.string(), int: arrow.int64(), float: arrow.float64()}
    types = extraction.key_types | dict.fromkeys(extraction.feature_columns, float)
    schema = arrow.schema([(n, kinds[kind]) for n, kind in types.items()], {"painfeat": provenance})
    with parquet.ParquetWriter(path, schema) as writer:
        for keys, blocks in _row_groups(results):
            columns = [*zip(*keys, strict=True), *np.concatenate(blocks).T]
            writer.write_table(arrow.table(columns, schema=schema))


def _row_groups(results: Iterable[Rows]) -> Iterator[tuple[list[Any], list[Any]]]:
    group = Rows("")
    for rows in results:
        group.keys += rows.keys
        group.blocks += rows.blocks
        if len(group.keys) >= _ROW_GROUP:
            yield group.keys, group.blocks
            group = Rows("")
    if group.keys:
        yield group.keys, group.blocks


def read_features(path: AnyPath) -> pd.DataFrame:
    """Read a table that ``painfeat extract`` wrote, also after a spreadsheet has saved it.

    Unlike ``pandas.read_csv``, it keeps subjects such as ``007`` and ``NA`` as text, gives every
    feature its exact bits, and takes off the apostrophe that keeps text from running as a formula.

    Parameters
    ----------
    path : path
        A .csv or .parquet file with a ``subject`` column.

    Returns
    -------
    DataFrame
        ``attrs["painfeat"]`` holds the version and the parameters, if they are stored with it.
    """
    path = Path(path)
    with naming(path):
        if is_parquet(path):
            stored = require("pyarrow.parquet", "parquet").read_table(path)
            table: pd.DataFrame = stored.to_pandas()
            provenance = (stored.schema.metadata or {}).get(b"painfeat")
        else:
            sets = [(name, own) for name in SET_NAMES for own in feature_names(name)]
            numeric = {"start_s", *(own for _, own in sets), *map("__".join, sets)}
            text = ["source", "subject", "quality"]
            table = read_records(path, ["subject"], text=text, known=numeric)
            wholes = [columns_in(table.columns, name) for name in SET_NAMES]
            require_numbers(table, ["start_s"] * ("start_s" in table) + list(chain(*wholes)))
            table = table.reset_index(drop=True)
            provenance = sidecar_of(path).read_bytes() if sidecar_of(path).exists() else None
        if provenance:
            table.attrs["painfeat"] = json.loads(provenance)
            if (found := table.attrs["painfeat"]["format"]) > TABLE_FORMAT:
                raise ValueError(f"it has format {found}, which needs a newer painfeat")
    return table
