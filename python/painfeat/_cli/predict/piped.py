"""Predictions for samples on standard input, each printed as it falls due."""

import codecs
import re
import sys
from argparse import Namespace
from collections.abc import Iterator, Mapping
from io import BufferedReader
from itertools import chain
from typing import cast

from ..._core import LineReader
from ..._engine.metadata import rate_among
from ..._model.model import Model
from ..._model.recipe import SignalRecipe, extra_axes
from ..._readers.options import ReadOptions
from ..._util.types import Floats
from ..messages import say
from .printing import print_predictions, stream_of

_FOR_FILES = (
    *("output", "signal", "labels", "timezone", "events_from", "subject_from"),
    *("empty_rows", "unit", "sheet", "encoding", "replay"),
)
_LONGEST_LINE = 1 << 16  # Characters.


def line_reader(
    signals: list[SignalRecipe], fs: float | Mapping[str, float], options: ReadOptions
) -> LineReader:
    """Give a reader of a model's signals, and of the acceleration that can check its pulse."""
    rates = fs if isinstance(fs, Mapping) else {signal.title: fs for signal in signals}

    def with_rate(signal: SignalRecipe) -> tuple[SignalRecipe, float | None]:
        return signal, rate_among(rates, signal.title)

    return LineReader([*map(with_rate, signals)], [*map(with_rate, extra_axes(signals))], options)


def run(model: Model, arguments: Namespace) -> int:
    """Print a line for each window, until the input ends."""
    if len(arguments.inputs) > 1:
        raise ValueError("standard input goes with no other")
    for name in _FOR_FILES:
        if getattr(arguments, name) not in (None, [], False):
            raise ValueError(f"--{name.replace('_', '-')} goes with files, not with standard input")
    if arguments.fs is None:
        raise ValueError("standard input has no rate: give --fs 4, or --fs EDA=4,BVP=64")
    stream = stream_of(model, arguments.fs, arguments)
    if stream._axes_fs is None and isinstance(arguments.fs, dict):
        # Acceleration then comes below titles, at the rows' one rate.
        stream._axes_fs = stream._empty_signals[0].fs
    options = ReadOptions.among(vars(arguments) | {"signals": None, "fs": None})
    reader = line_reader(model._runtime.recipe.signals, arguments.fs, options)
    try:
        print_predictions(stream, _samples(reader))
    finally:  # Most live runs end with Ctrl-C.
        for note in reader.notes():
            say(f"standard input: {note}")
    reader.require_all()
    return 0


def _samples(reader: LineReader) -> Iterator[dict[str, Floats]]:
    try:
        for lines in _batches():
            reader.add(lines)
            yield from iter(reader.take, {})
        reader.finish()
    except ValueError:
        yield from iter(reader.take, {})  # An error must not cost the samples before it.
        raise
    yield from iter(reader.take, {})


def _batches() -> Iterator[str]:
    """Give the whole lines that have come, and wait for no more than one."""
    rest = ""
    ended_with_return = False
    for text in _decoded_input():
        # A serial port can end lines with \r alone, and a read can split a \r\n in two.
        if ended_with_return:
            text = text.removeprefix("\n")
        ended_with_return = text.endswith("\r")
        whole, newline, rest = (rest + re.sub("\r\n?", "\n", text)).rpartition("\n")
        if newline:
            yield whole
        if len(rest) > _LONGEST_LINE:
            raise ValueError(
                f"a line has over {_LONGEST_LINE:,} characters: give one sample on each"
            )
    yield rest


def _decoded_input() -> Iterator[str]:
    """Give the text as it comes: UTF-8, or what Windows' programs write."""
    source = cast(BufferedReader, sys.stdin.buffer)
    start = source.read(2)
    encoding = "utf-16" if start in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE) else "utf-8-sig"
    codecs.register_error("painfeat.units", _sign_of_unit)
    return codecs.iterdecode(chain([start], iter(source.read1, b"")), encoding, "painfeat.units")


def _sign_of_unit(error: UnicodeError) -> tuple[str, int]:
    """Read a unit's sign in Windows-1252. Any other stray byte is noise, which garbles its line."""
    assert isinstance(error, UnicodeDecodeError)
    sign = error.object[error.start : error.end].decode("cp1252", "replace")
    return sign if sign in ("µ", "°", "²") else "\ufffd", error.end
