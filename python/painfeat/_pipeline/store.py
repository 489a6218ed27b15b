"""Writes tables of features, whole or not at all."""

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

from .._readers.read import AnyPath, naming
from .._readers.records import escaped
from .._util.extras import require
from .extraction import Extraction
from .sources import SourceResult

_ROW_GROUP = 4096


def is_parquet(path: Path) -> bool:
    """Tell a table's format by its name."""
    return path.suffix.lower() == ".parquet"


def sidecar_of(path: Path) -> Path:
    """Give the file that holds a CSV's record."""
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
        return file.readline(100).startswith("source,subject,start_s,")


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


def write_features(path: Path, extraction: Extraction, results: Iterable[SourceResult]) -> None:
    """Write the rows as they come, and then the record. There must be at least one row."""
    if is_parquet(path):
        with replacing(path) as draft:
            _write_parquet(draft, extraction, _started(results))
        return
    with replacing(sidecar_of(path)) as sidecar, replacing(path) as draft:
        results = _started(results)
        rows = (
            [*keys, *features]
            for own in results
            for keys, features in zip(own.keys, _lists(own), strict=True)
        )
        columns = [*extraction.key_types, *extraction.feature_columns]
        _write_csv(draft, columns, rows, text_within=len(extraction.key_types))
        sidecar.write_text(json.dumps(extraction.record(), indent=2) + "\n")


def _started(results: Iterable[SourceResult]) -> Iterator[SourceResult]:
    """Wait for the first rows, which settle the columns of a series."""
    filled = (result for result in results if result.keys)
    return chain([next(filled)], filled)


def write_table(path: Path, table: pd.DataFrame) -> None:
    """Write a small table, such as one of scores."""
    with replacing(path) as draft:
        if is_parquet(path):
            table.to_parquet(draft, index=False)
        else:
            _write_csv(draft, list(table.columns), table.itertuples(index=False), table.shape[1])


def _lists(result: SourceResult) -> Iterator[list[float]]:
    return (row.tolist() for block in result.blocks for row in block)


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


def _write_parquet(path: Path, extraction: Extraction, results: Iterable[SourceResult]) -> None:
    arrow, parquet = require("pyarrow", "parquet"), require("pyarrow.parquet", "parquet")
    kinds = {str: arrow.string(), int: arrow.int64(), float: arrow.float64()}
    types = extraction.key_types | dict.fromkeys(extraction.feature_columns, float)
    schema = arrow.schema([(n, kinds[kind]) for n, kind in types.items()])
    # A stored Arrow schema would hide the metadata that is added at the end.
    with parquet.ParquetWriter(path, schema, store_schema=False) as writer:
        for keys, blocks in _row_groups(results):
            columns = [*zip(*keys, strict=True), *np.concatenate(blocks).T]
            writer.write_table(arrow.table(columns, schema=schema))
        writer.add_key_value_metadata({"painfeat": json.dumps(extraction.record(), indent=2)})


def _row_groups(results: Iterable[SourceResult]) -> Iterator[tuple[list[Any], list[Any]]]:
    group = SourceResult("")
    for result in results:
        group.keys += result.keys
        group.blocks += result.blocks
        if len(group.keys) >= _ROW_GROUP:
            yield group.keys, group.blocks
            group = SourceResult("")
    if group.keys:
        yield group.keys, group.blocks
