"""Predictions for samples on standard input, each printed as it falls due."""

import csv
import sys
from argparse import Namespace
from collections.abc import Iterator
from io import BufferedReader
from typing import cast

from ..._model.model import Model
from ..._util.formulas import escaped
from .lines import Lines

_FOR_FILES = (
    *("output", "signal", "labels", "timezone", "events_from", "subject_from"),
    *("decimal", "empty_rows", "unit", "sheet", "encoding"),
)
_LONGEST_LINE = 1 << 16  # Bytes.


def run(model: Model, arguments: Namespace) -> int:
    """Go on until the input ends."""
    if len(arguments.inputs) > 1:
        raise ValueError("standard input goes with no other")
    if given := [name for name in _FOR_FILES if getattr(arguments, name) not in (None, [])]:
        raise ValueError(f"--{given[0].replace('_', '-')} goes with files, not with standard input")
    if arguments.fs is None:
        raise ValueError("standard input has no rate: give --fs 4, or --fs EDA=4,BVP=64")
    stream = model.stream(
        arguments.fs, hop=arguments.hop, delay=arguments.delay, rest=arguments.rest
    )
    lines = Lines(model._runtime.recipe.signals, arguments.fs, arguments.time, arguments.time_unit)
    _print([tuple(stream.push({}).dtype.names or ())])

    def push() -> None:
        for samples in lines.taken():
            _print(stream.push(samples).tolist())

    try:
        for batch in _batches():
            for line in batch:
                lines.add(line)
            push()
        lines.finish()
    finally:  # A bad line must not cost the samples before it.
        push()
        _print(stream.flush().tolist())
    lines.require_all()
    return 0


def _batches() -> Iterator[list[str]]:
    """Give the whole lines that have come, and wait for no more than one."""
    source, rest = cast(BufferedReader, sys.stdin.buffer), b""
    after_return = False
    while arrived := source.read1():
        # A serial port can end lines with a return alone. A read can part one from its feed.
        arrived, after_return = arrived.removeprefix(b"\n" * after_return), arrived.endswith(b"\r")
        arrived = arrived.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        whole, is_ended, rest = (rest + arrived).rpartition(b"\n")
        if is_ended:
            yield whole.decode("utf-8-sig", "replace").split("\n")
        if len(rest) > _LONGEST_LINE:
            raise ValueError(f"a line has over {_LONGEST_LINE:,} bytes: give one sample on each")
    yield [rest.decode("utf-8-sig", "replace")]


def _print(rows: list[tuple[object, ...]]) -> None:
    for row in rows:
        cells = (escaped(own) if isinstance(own, str) else own for own in row)
        csv.writer(sys.stdout, lineterminator="\n").writerow(
            own if own == own else "" for own in cells
        )
    sys.stdout.flush()
