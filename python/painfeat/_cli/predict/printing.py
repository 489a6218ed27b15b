"""Prints a stream's predictions as lines of CSV, each as it falls due."""

import csv
import sys
from argparse import Namespace
from collections.abc import Iterable, Mapping

from ..._engine.core_constants import CORE
from ..._model.live import ModelStream
from ..._model.model import Model
from ..._util.formulas import escaped
from ..._util.types import Floats
from ..messages import UNCHECKED, say


def stream_of(model: Model, fs: float | Mapping[str, float], arguments: Namespace) -> ModelStream:
    """Start a stream with the command's options."""
    wait = CORE.wait if arguments.wait is None else arguments.wait
    return model.stream(
        fs, hop=arguments.hop, delay=arguments.delay, rest=arguments.rest, wait=wait
    )


def print_predictions(stream: ModelStream, pieces: Iterable[Mapping[str, Floats]]) -> None:
    """Push each piece of samples as it comes, and flush at the end."""
    _print([tuple(stream.push({}).dtype.names or ())])
    try:
        for samples in pieces:
            _print(stream.push(samples).tolist())
    finally:  # An error must not cost the samples before it.
        _print(stream.flush().tolist())
        if count := stream._session.without_acceleration():
            say(UNCHECKED.format(count))


def _print(rows: list[tuple[object, ...]]) -> None:
    if rows:
        csv.writer(sys.stdout, lineterminator="\n").writerows(map(_cell, row) for row in rows)
        sys.stdout.flush()


def _cell(value: object) -> object:
    if isinstance(value, str):
        return escaped(value)
    return value if value == value else ""  # Only NaN differs from itself.
