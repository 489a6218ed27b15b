"""Lab Streaming Layer's XDF, through pyxdf."""

import logging
import struct
from collections.abc import Iterator
from dataclasses import replace
from itertools import filterfalse
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..._engine.metadata import RATE_TOLERANCE
from ..._signal.names import distinct, kind_of
from ..._signal.recording import Recording, Signal, as_events, joined_events, standardised
from ..._util.extras import require
from ..options import ReadOptions
from .dejitter import grid_of_arrivals


class _Channel(NamedTuple):
    """A column of one of the sampled streams. Both are counted from 0."""

    stream: int
    column: int
    unit: str


def read_xdf(path: Path, options: ReadOptions) -> Recording:
    """Read each regular stream's channels as signals, and the other streams as events."""
    with path.open("rb") as file:
        if file.read(4) != b"XDF:":
            raise ValueError("it is no XDF file")
    pyxdf = require("pyxdf", "formats")
    logging.getLogger("pyxdf").setLevel(logging.CRITICAL)
    try:
        # pyxdf's dejittering fits one line through lost samples, which stretches time.
        loaded, _ = pyxdf.load_xdf(path, dejitter_timestamps=False)
    except (struct.error, EOFError, RuntimeError, SyntaxError, KeyError):
        raise ValueError("it is cut short, or damaged") from None
    streams = [stream for stream in loaded if len(stream["time_stamps"])]
    sampled = list(filter(_is_sampled, streams))
    if not sampled:
        raise ValueError("it has no stream of numbers at a regular rate")
    channels = _channels_by_name(sampled)
    wanted = options.wanted({name: channel.unit for name, channel in channels.items()})

    signals, starts, notes, refusals = [], [], [], []
    if not all("footer" in stream for stream in streams):
        notes.append("its streams have no footer, so it is cut short or was not closed")
    for number, stream in enumerate(sampled):
        title, stated = _title(stream), _rate(stream)
        asked = [name for name in channels if channels[name].stream == number and name in wanted]
        try:
            grid, start = grid_of_arrivals(stream["time_stamps"], stated, len(wanted))
        except ValueError as error:
            # One such stream, as a camera's, must not cost the others.
            starts.append(stream["time_stamps"][0])
            if asked:
                refusals.append(f"{title}: {error}")
            continue
        starts.append(start)
        if not asked:
            continue
        for name in asked:
            channel = channels[name]
            values = grid.spread(stream["time_series"][:, channel.column].astype(np.float64))
            signals.append(Signal(values, fs=grid.fs, name=name, unit=channel.unit, start=start))
        notes += [f"{title}: {note}" for note in grid.notes()]
        if abs(grid.fs / stated - 1) > RATE_TOLERANCE:
            notes.append(
                f"{title}: it states {stated:g} Hz, but its times give {grid.fs:g} Hz, "
                "which is used"
            )
    if refusals and (options.signals or options.events_from or not signals):
        raise ValueError(refusals[0])
    notes += [f"left out: {cause}" for cause in refusals]
    origin = float(np.nanmin(starts))
    signals = [replace(signal, start=signal.start - origin) for signal in signals]

    events = []
    for stream in filterfalse(_is_sampled, streams):
        rows = stream["time_series"]
        if isinstance(rows, np.ndarray) and any(
            kind_of(label, unit) for label, unit in _labels_and_units(stream)
        ):
            notes.append(f"{_title(stream)}: left out, as it states no rate")
        else:
            labels = [row[0] if isinstance(row[0], str) else f"{row[0]:.15g}" for row in rows]
            events.append(as_events(stream["time_stamps"] - origin, labels))
    notes = list(dict.fromkeys(notes))
    return Recording(standardised(signals), joined_events(events), notes=tuple(notes))


def _is_sampled(stream: dict[str, Any]) -> bool:
    return bool(_rate(stream)) and stream["info"]["channel_format"] != ["string"]


def _title(stream: dict[str, Any]) -> str:
    return str(stream["info"]["name"][0])


def _rate(stream: dict[str, Any]) -> float:
    return float(stream["info"]["nominal_srate"][0])


def _channels_by_name(streams: list[dict[str, Any]]) -> dict[str, _Channel]:
    """Name each channel by its label. Labels that repeat get their stream's title in front."""
    labels, channels = [], []
    for number, stream in enumerate(streams):
        for column, (label, unit) in enumerate(_labels_and_units(stream)):
            labels.append(label)
            channels.append(_Channel(number, column, unit))
    names = [
        f"{_title(streams[channel.stream])}_{label}" if labels.count(label) > 1 else label
        for label, channel in zip(labels, channels, strict=True)
    ]
    return dict(zip(distinct(names), channels, strict=True))


def _labels_and_units(stream: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """Give each channel's label and unit. One without a label goes by its stream's name."""
    info, count = stream["info"], stream["time_series"].shape[1]
    described = (_child(_child(info, "desc"), "channels") or {}).get("channel", [])
    name, kind = _child(info, "name") or "stream", _child(info, "type") or ""
    if kind_of(kind, "") and not kind_of(name, ""):
        name = kind
    for column in range(count):
        channel = described[column] if column < len(described) else None
        default = name if count == 1 else f"{name}_{column + 1}"
        yield _child(channel, "label") or default, _child(channel, "unit") or ""


def _child(node: Any, tag: str) -> Any:  # noqa: ANN401
    """Give an XML element's first child with this tag, or None."""
    return node[tag][0] if node and node.get(tag) else None
