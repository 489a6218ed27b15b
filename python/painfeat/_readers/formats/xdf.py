"""Lab Streaming Layer's XDF, through pyxdf."""

import logging
import struct
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ..._engine.metadata import RATE_TOLERANCE
from ..._signal.names import distinct, kind_of
from ..._signal.recording import Recording, Signal, as_events, joined_events, standardised
from ..._util.extras import require
from ..options import ReadOptions
from .arrivals import grid_of_arrivals


def read_xdf(path: Path, options: ReadOptions) -> Recording:
    """Read each regular stream's channels as signals, and the other streams as events."""
    with path.open("rb") as file:
        if file.read(4) != b"XDF:":
            raise ValueError("it is no XDF file")
    pyxdf = require("pyxdf", "formats")
    logging.getLogger("pyxdf").setLevel(logging.CRITICAL)
    try:
        # pyxdf's own way with jitter fits one line through lost samples, which stretches time.
        loaded, _ = pyxdf.load_xdf(path, dejitter_timestamps=False)
    except (struct.error, EOFError, RuntimeError, SyntaxError, KeyError):
        raise ValueError("it is cut short, or damaged") from None
    streams = [own for own in loaded if len(own["time_stamps"])]
    sampled = [own for own in streams if _rate(own) and own["info"]["channel_format"] != ["string"]]
    if not sampled:
        raise ValueError("it has no stream of numbers at a regular rate")

    channels = [
        (own, place, *named) for own in sampled for place, named in enumerate(_channels(own))
    ]
    plain = [name for _, _, name, _ in channels]
    names = distinct(
        [
            f"{own['info']['name'][0]}_{name}" if plain.count(name) > 1 else name
            for own, _, name, _ in channels
        ]
    )
    wanted = options.wanted({name: unit for name, (*_, unit) in zip(names, channels, strict=True)})
    signals, notes = [], dict[str, None]()
    if not all("footer" in own for own in streams):
        notes["its streams have no footer, so it is cut short or was not closed"] = None
    starts, refusals = [], []
    for stream in sampled:
        title, stated = stream["info"]["name"][0], _rate(stream)
        asked = [
            (name, place, unit)
            for name, (own, place, _, unit) in zip(names, channels, strict=True)
            if own is stream and name in wanted
        ]
        try:
            grid, start = grid_of_arrivals(stream["time_stamps"], stated, len(wanted))
        except ValueError as error:
            # One such stream, as a camera's, must not cost the others.
            starts.append(stream["time_stamps"][0])
            refusals += [f"{title}: {error}"] * bool(asked)
            continue
        starts.append(start)
        for name, place, unit in asked:
            values = grid.spread(stream["time_series"][:, place].astype(np.float64))
            signals.append(Signal(values, fs=grid.fs, name=name, unit=unit, start=start))
        own_notes = list(grid.notes())
        if abs(grid.fs / stated - 1) > RATE_TOLERANCE:
            own_notes.append(
                f"it states {stated:g} Hz, but its times give {grid.fs:g} Hz, which is used"
            )
        notes |= dict.fromkeys(f"{title}: {note}" for note in own_notes if asked)
    if refusals and (options.signals or options.events_from or not signals):
        raise ValueError(refusals[0])
    notes |= dict.fromkeys(f"left out: {cause}" for cause in refusals)
    origin = float(np.nanmin(starts))
    signals = [replace(own, start=own.start - origin) for own in signals]
    events = []
    for stream in (own for own in streams if not any(own is other for other in sampled)):
        rows = stream["time_series"]
        if isinstance(rows, np.ndarray) and any(kind_of(*own) for own in _channels(stream)):
            notes[f"{stream['info']['name'][0]}: left out, as it states no rate"] = None
        else:
            labels = [row[0] if isinstance(row[0], str) else f"{row[0]:.15g}" for row in rows]
            events.append(as_events(stream["time_stamps"] - origin, labels))
    return Recording(standardised(signals), joined_events(events), notes=tuple(notes))


def _rate(stream: dict[str, Any]) -> float:
    return float(stream["info"]["nominal_srate"][0])


def _channels(stream: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """Give each channel's name and unit. One without a label goes by its stream's."""
    info, count = stream["info"], stream["time_series"].shape[1]

    def child(node: Any, key: str) -> Any:  # noqa: ANN401
        return ((node or {}).get(key) or [None])[0]

    described = (child(child(info, "desc"), "channels") or {}).get("channel", [])
    name, kind = child(info, "name") or "stream", child(info, "type") or ""
    name = kind if kind_of(kind, "") and not kind_of(name, "") else name
    for place in range(count):
        own = described[place] if place < len(described) else None
        yield (
            child(own, "label") or (name if count == 1 else f"{name}_{place + 1}"),
            child(own, "unit") or "",
        )
