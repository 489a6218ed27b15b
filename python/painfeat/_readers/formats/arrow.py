"""Parquet and Feather, as tables with a column for each signal."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ..._core import MOST_COLUMNS, SAMPLED_ROWS, read_typed_table
from ..._signal.recording import Recording
from ..._util.extras import require
from ..._util.types import Floats
from ..options import ReadOptions
from ..text.decoding import require_unpackable
from .table import as_recording

ENDINGS = (".parquet", ".feather", ".arrow", ".arrows")
_BATCH_ROWS = 65_536


def titles_of(path: Path) -> list[str]:
    """Give the columns' names."""
    return list(_Batches(path).schema.names)


class _Batches:
    """The rows of a Parquet file, or of Arrow's file or stream, which pyarrow reads in batches."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._arrow = require("pyarrow", "parquet")
        self._damaged = (
            f"it is no {path.suffix[1:].capitalize()} file, or it is cut short or damaged"
        )
        try:
            if path.suffix.lower() == ".parquet":
                # What pyarrow reads ahead, it keeps until the file is closed.
                parquet = require("pyarrow.parquet", "parquet")
                self._file = parquet.ParquetFile(path, pre_buffer=False, buffer_size=1 << 20)
                self.schema = self._file.schema_arrow
            else:
                self._file = self._open_arrow()
                self.schema = self._file.schema
        except (self._arrow.ArrowException, OSError):
            path.open("rb").close()  # A file without read permission is not a damaged one.
            raise ValueError(self._damaged) from None

    def _open_arrow(self) -> Any:  # noqa: ANN401
        file, ipc = self._arrow.OSFile(str(self._path)), self._arrow.ipc
        is_stream = file.read(6) != b"ARROW1"
        file.seek(0)
        return ipc.open_stream(file) if is_stream else ipc.open_file(file)

    def batches(self, names: list[str] | None = None, rows: int = _BATCH_ROWS) -> Iterator[Any]:
        try:
            if hasattr(self._file, "iter_batches"):
                yield from self._file.iter_batches(rows, columns=names, use_threads=False)
            elif hasattr(self._file, "get_batch"):
                yield from map(self._file.get_batch, range(self._file.num_record_batches))
            else:
                yield from self._open_arrow()  # A stream can be read only once.
        except (self._arrow.ArrowInvalid, OSError):
            raise ValueError(self._damaged) from None

    def _in_seconds(self, column: Any) -> Any:  # noqa: ANN401
        """Give a column of durations as seconds, and any other as it is."""
        if self._arrow.types.is_duration(column.type):
            return self._arrow.array(column.to_numpy(zero_copy_only=False) / np.timedelta64(1, "s"))
        return column

    def _with_offset(self, column: Any) -> Any:  # noqa: ANN401
        """Write times that have a zone. pyarrow cannot on Windows, where it finds no zones."""
        compute = require("pyarrow.compute", "parquet")
        first = column.drop_null()[0].as_py()
        local = compute.add(column.cast(self._arrow.timestamp(column.type.unit)), first.utcoffset())
        return compute.binary_join_element_wise(local.cast("string"), f"{first:%z}", "")

    def texts(self, column: Any) -> list[str]:  # noqa: ANN401
        string = self._arrow.string()
        if column.null_count == len(column):
            return [""] * len(column)
        try:
            if getattr(column.type, "tz", None):
                column = self._with_offset(column)
            # Polars' categories cannot be cast in one step.
            if self._arrow.types.is_dictionary(column.type):
                column = column.dictionary.cast(string).take(column.indices)
            cells: list[str] = self._in_seconds(column).cast(string).fill_null("").to_pylist()
        except (self._arrow.ArrowInvalid, self._arrow.ArrowNotImplementedError):
            return ["?"] * len(column)  # Lists and bytes have no text.
        return cells

    def chunks(
        self, numeric: list[int], textual: list[int]
    ) -> Iterator[tuple[int, list[Floats], list[list[str]]]]:
        """Give each batch's number of rows, and its columns at these places."""
        fields = self.schema.names
        unpacked, packed = 0, self._path.stat().st_size
        for batch in self.batches([fields[place] for place in {*numeric, *textual}]):
            unpacked += 8 * batch.num_rows * max(1, len(numeric))
            require_unpackable(unpacked, packed)
            numbers = []
            for place in numeric:
                try:
                    column = self._in_seconds(batch[fields[place]])
                    column = column.cast(self._arrow.float64(), safe=False)
                except self._arrow.ArrowException:
                    raise ValueError(
                        f"its column {fields[place]!r} does not hold numbers"
                    ) from None
                numbers.append(column.to_numpy(zero_copy_only=False))
            yield batch.num_rows, numbers, [self.texts(batch[fields[place]]) for place in textual]


def read_arrow(path: Path, options: ReadOptions) -> list[Recording]:
    """Read the columns that are asked for, a batch of rows at a time."""
    rows = _Batches(path)
    if len(rows.schema) > MOST_COLUMNS or len(set(rows.schema.names)) < len(rows.schema):
        raise ValueError(
            f"a recording may have {MOST_COLUMNS:,} columns, and each needs a name of its own"
        )
    first = next((batch for batch in rows.batches(rows=SAMPLED_ROWS) if batch.num_rows), None)
    if first is None:
        raise ValueError("it holds no samples")
    types = require("pyarrow", "parquet").types
    columns = [rows.texts(column[:SAMPLED_ROWS]) for column in first.columns]
    sample = [list(row) for row in zip(*columns, strict=True)]
    number_tests = types.is_integer, types.is_floating, types.is_decimal, types.is_null
    titles, textual = [], []
    for field in rows.schema:
        # pandas stores an index without a name under this one.
        title = field.name.replace("__index_level_0__", "index")
        is_duration = types.is_duration(field.type)
        titles.append(f"{title} (s)" if is_duration else title)
        textual.append(not (is_duration or any(test(field.type) for test in number_tests)))
    return list(map(as_recording, read_typed_table(titles, sample, textual, rows.chunks, options)))
