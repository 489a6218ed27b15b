"""Writes tables of features, whole or not at all."""

import json
import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import numpy as np

from .. import _core
from .._readers.read import naming
from .._util.extras import require
from .._util.formulas import escaped
from .._util.types import AnyPath, Floats
from .extraction import Extraction
from .rows import FileReport, Rows, keys_of, values_of

if TYPE_CHECKING:
    import pandas as pd

_ROW_GROUP = 4096
#: How a page that painfeat wrote starts.
PAGE_START = "<!DOCTYPE html><!-- painfeat -->"


def is_parquet(path: Path) -> bool:
    """Tell a table's format by its name."""
    return path.suffix.lower() == ".parquet"


def sidecar_of(path: Path) -> Path:
    """Give the file that holds a CSV's record."""
    return path.with_name(f"{path.name}.json")


def check_output(
    path: Path, inputs: Iterable[AnyPath], endings: tuple[str, ...] = (".csv", ".parquet")
) -> None:
    """Refuse an output that cannot be written, or that would replace an input."""
    if path.suffix.lower() not in endings:
        raise ValueError(f"{path}: the output's name must end in {' or '.join(endings)}")
    if not path.parent.is_dir():
        raise ValueError(f"{path}: there is no folder {str(path.parent)!r}: create it first")
    if is_parquet(path):
        require("pyarrow", "parquet")
    if not path.exists():
        return
    if not path.is_file():
        raise ValueError(f"{path} is not a plain file")
    if _is_locked(path):
        raise ValueError(f"{path} cannot be replaced: close it in the program that has it open")
    above = path.resolve().parents
    for source in map(Path, inputs):
        # An earlier output in an input folder is not read, and may be replaced.
        if source.is_dir() and source.resolve() in above and not _is_output(path):
            raise ValueError(f"{path} is a file of the input {source}: choose another output")
        if source.exists() and source.samefile(path):
            raise ValueError(f"{path} is an input: choose another output")


def _is_locked(path: Path) -> bool:
    """Tell a file that Windows will not replace, as a spreadsheet has it open."""
    try:
        path.open("r+b").close()
    except PermissionError:
        return os.access(path, os.W_OK)
    return False


def _is_output(path: Path) -> bool:
    if is_parquet(path):
        with naming(path):
            return b"painfeat" in (
                require("pyarrow.parquet", "parquet").read_schema(path).metadata or {}
            )
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return file.readline(100).startswith(("source,subject,start_s,", PAGE_START))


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
        try:
            draft.replace(path)
        except PermissionError:
            kept = draft.rename(path.with_stem(f"{path.stem}-{secrets.token_hex(3)}"))
            raise ValueError(
                f"{path} cannot be replaced, as a program has it open: the result is in {kept.name}"
            ) from None
    except OSError as error:
        if error.errno and error.filename in (None, str(draft)):  # Such as a full disk.
            raise OSError(error.errno, os.strerror(error.errno), str(path)) from None
        raise
    finally:
        draft.unlink(missing_ok=True)


def write_features(path: Path, extraction: Extraction, reports: Iterable[FileReport]) -> None:
    """Write the rows as they come, and then the record. There must be at least one row."""
    if is_parquet(path):
        with replacing(path) as draft:
            _write_parquet(draft, extraction, _row_groups(extraction, reports))
        return
    with replacing(sidecar_of(path)) as sidecar, replacing(path) as draft, draft.open("wb") as file:
        groups = _row_groups(extraction, reports)
        _write_titles(file, [*extraction.key_types, *extraction.feature_columns])
        for keys, values in groups:
            # The core reads a block's memory row by row, and a choice of columns lies by column.
            cells = [*map(_cells, keys.values()), np.ascontiguousarray(values)]
            file.write(_core.csv_rows(cells, len(values)))
        sidecar.write_text(json.dumps(extraction.record(), indent=2) + "\n")


def write_table(path: Path, table: "pd.DataFrame") -> None:
    """Write a small table, such as one of scores."""
    with replacing(path) as draft:
        if is_parquet(path):
            table.to_parquet(draft, index=False)
            return
        with draft.open("wb") as file:
            _write_titles(file, list(table.columns))
            columns = (
                column.to_numpy() if column.dtype == float else column.tolist()
                for _, column in table.items()
            )
            file.write(_core.csv_rows(list(map(_cells, columns)), len(table)))


def _row_groups(
    extraction: Extraction, reports: Iterable[FileReport]
) -> Iterator[tuple[dict[str, Any], Floats]]:
    """Give the keys and the features of some thousand rows at a time.

    It waits for the first, which settle the columns of a series.
    """
    labels = extraction.label_columns
    tables = (
        (keys_of(batches, labels), values_of(batches, len(extraction.feature_columns)))
        for batches in _batches_by_group(reports)
    )
    return chain([next(tables)], tables)


def _batches_by_group(reports: Iterable[FileReport]) -> Iterator[list[Rows]]:
    group, count = [], 0
    for report in reports:
        for rows in report.rows:
            group.append(rows)
            count += len(rows)
            if count >= _ROW_GROUP:
                yield group
                group, count = [], 0
    if group:
        yield group


def _write_titles(file: IO[bytes], titles: list[str]) -> None:
    file.write(_core.csv_rows([[escaped(title)] for title in titles], 1))


def _cells(column: Floats | list[Any]) -> Floats | list[str]:
    """Give numbers as a block, and anything else as text. What is missing is an empty cell."""
    if isinstance(column, np.ndarray):
        return np.ascontiguousarray(column)[:, None]
    texts = {cell: _text(cell) for cell in set(column)}
    return [texts[cell] for cell in column]


def _text(cell: object) -> str:
    if isinstance(cell, str):
        return escaped(cell)
    return "" if cell is None or cell != cell else str(cell)


def _write_parquet(
    path: Path, extraction: Extraction, groups: Iterable[tuple[dict[str, Any], Floats]]
) -> None:
    arrow, parquet = require("pyarrow", "parquet"), require("pyarrow.parquet", "parquet")
    kinds = {str: arrow.string(), int: arrow.int64(), float: arrow.float64()}
    types = extraction.key_types | dict.fromkeys(extraction.feature_columns, float)
    schema = arrow.schema([(name, kinds[kind]) for name, kind in types.items()])
    # A stored Arrow schema would hide the metadata that is added at the end.
    with parquet.ParquetWriter(path, schema, store_schema=False) as writer:
        for keys, values in groups:
            writer.write_table(arrow.table([*keys.values(), *values.T], schema=schema))
        writer.add_key_value_metadata({"painfeat": json.dumps(extraction.record(), indent=2)})
