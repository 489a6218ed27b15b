"""Lab Streaming Layer's XDF, through pyxdf."""

import logging
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ..._engine.metadata import RATE_TOLERANCE
from ..._signal.names import distinct, kind_of
from ..._signal.recording import Recording, Signal, as_events, joined_events, standardised
from ..._util.extras import require
from ..options import ReadOptions
from .clock import grid_of_gaps


def read_xdf(path: Path, options: ReadOptions) -> Recording:
    """Read each regular stream's channels as signals, and the other streams as events."""
    with path.open("rb") as file:
        if file.read(4) != b"XDF:":
            raise ValueError("it is no XDF file")
    pyxdf = require("pyxdf", "formats")
    logging.getLogger("pyxdf").setLevel(logging.CRITICAL)
    try:
        # By default pyxdf smooths over a dropout of up to 500 samples: two minutes at 4 Hz.
        loaded, _ = pyxdf.load_xdf(path, jitter_break_threshold_samples=2)
        if any(0 < 1.5 * _rate(own) < own["info"]["effective_srate"] for own in loaded):
            # Samples that come in bursts, seconds apart, do need that smoothing.
            loaded, _ = pyxdf.load_xdf(path)
    except (struct.error, EOFError, RuntimeError, SyntaxError, KeyError):
        raise ValueError("it is cut short, or damaged") from None
    streams = [own for own in loaded if len(own["time_stamps"])]
    sampled = [own for own in streams if _rate(own) and own["info"]["channel_format"] != ["string"]]
    if not sampled:
        raise ValueError("it has no stream of numbers at a regular rate")
    origin = min(own["time_stamps"][0] for own in sampled)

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
    for name, (stream, place, _, unit) in zip(names, channels, strict=True):
        if name in wanted:
            # pyxdf has made the steps even between the breaks, at the rate that the device kept.
            times = stream["time_stamps"]
            steps, fs = np.diff(times), float(stream["info"]["effective_srate"]) or _rate(stream)
            fs = (
                _rate(stream) if abs(fs / _rate(stream) - 1) * (times[-1] - times[0]) < 0.01 else fs
            )
            after = np.flatnonzero(steps * fs > 1.5)
            grid = grid_of_gaps(fs, after + 1, np.rint(steps[after] * fs) - 1, len(wanted))
            values = grid.spread(stream["time_series"][:, place].astype(np.float64))
            signals.append(Signal(values, fs=fs, name=name, unit=unit, start=times[0] - origin))
            own_notes = list(grid.notes())
            if abs(fs / _rate(stream) - 1) > RATE_TOLERANCE:
                own_notes.append(
                    f"it states {_rate(stream):g} Hz, but its times give {fs:g} Hz, which is used; "
                    "samples may have been lost"
                )
            notes |= dict.fromkeys(f"{stream['info']['name'][0]}: {note}" for note in own_notes)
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
