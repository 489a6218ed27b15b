"""Lab Streaming Layer's XDF, through pyxdf."""

import logging
import re
import struct
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import IO, Any, Literal, NamedTuple, TypeAlias

import numpy as np

from ..._core import SampleGrid, beat_intervals, changes_rarely, distinct, grid_of_arrivals, kind_of
from ..._engine.metadata import RATE_TOLERANCE
from ..._signal.recording import Recording, Signal, as_events, joined_events, standardised
from ..._util.extras import require
from ..._util.types import Floats
from ..options import ReadOptions

_Stream: TypeAlias = dict[str, Any]

# A chunk starts with its length's size, its length and its tag.
_CHUNK_START = re.compile(rb"(?:\x01.|\x04.{4}|\x08.{8})[\x01-\x06]\x00", re.DOTALL)
_MARKERS = re.compile("marker|event|trigger|^trig$|^stim$", re.I)
_INTERVALS = re.compile(r"(?<![a-z])(?:rri?|ibi|ppi)(?:intervals?)?(?![a-z])", re.I)
# Without a rate that holds, a sensor shows in this many samples, which come at least this fast.
_FEWEST_SAMPLES, _SLOWEST_HZ = 32, 0.5
_MOST_CODES = 16
# A device that restarts pauses for so many seconds, and its rate can then differ by this share.
_RESTART_SECONDS, _RESTART_CHANGE = 2.0, 0.05


class _Channel(NamedTuple):
    """A column of one of the sampled streams. Both are counted from 0."""

    stream: int
    column: int
    unit: str


def read_xdf(path: Path, options: ReadOptions) -> Recording:
    """Read each stream as signals, as beat intervals or as events."""
    streams, notes = _load(path)
    sampled, beats, markers = (
        [stream for stream in streams if _role(stream) == role]
        for role in ("signals", "intervals", "events")
    )
    if not (sampled or beats):
        raise ValueError("it has no stream of numbers at a regular rate")
    channels = _channels_by_name(sampled)
    units = {name: channel.unit for name, channel in channels.items()}
    wanted = list(units) if beats and options.asks_for_intervals else options.wanted(units)

    signals, refusals = [], []
    starts = [] if sampled else [beats[0]["time_stamps"][0]]
    for number, stream in enumerate(sampled):
        asked = [name for name in channels if channels[name].stream == number and name in wanted]
        columns = [stream["time_series"][:, channels[name].column] for name in asked]
        try:
            rows, fs, start, its_notes = _on_grid(stream, columns, len(wanted))
        except ValueError as error:
            # One such stream, as a camera's, must not cost the others.
            starts.append(stream["time_stamps"][0])
            if asked:
                refusals.append(f"{_title(stream)}: {error}")
            continue
        starts.append(start)
        for name, values in zip(asked, rows, strict=True):
            signals.append(Signal(values, fs=fs, name=name, unit=units[name], start=start))
            notes += [f"{_title(stream)}: {note}" for note in its_notes]
    origin = float(np.nanmin(starts))
    signals = [replace(signal, start=signal.start - origin) for signal in signals]

    intervals = np.empty((2, 0))
    try:
        intervals = _intervals(beats[0], origin) if beats else intervals
    except ValueError as error:
        if options.asks_for_intervals or not signals:
            raise
        notes.append(f"left out: {_title(beats[0])}: {error}")
    notes += [f"left out: {_title(stream)}, a second stream of intervals" for stream in beats[1:]]
    needs_all = options.events_from or (options.signals and not options.asks_for_intervals)
    if refusals and (needs_all or not (signals or intervals.size)):
        raise ValueError(refusals[0])
    notes += [f"left out: {cause}" for cause in refusals]

    events = []
    for stream in markers:
        codes = [row[0] for row in stream["time_series"]]
        labels = [code if isinstance(code, str) else f"{code:.15g}" for code in codes]
        events.append(as_events(stream["time_stamps"] - origin, labels))
    notes = list(dict.fromkeys(notes))
    return Recording(standardised(signals), joined_events(events), intervals, tuple(notes))


def _load(path: Path) -> tuple[list[_Stream], list[str]]:
    """Give the streams that hold samples, and notes on what is lost."""
    with path.open("rb") as file:
        if file.read(4) != b"XDF:":
            raise ValueError("it is no XDF file")
    pyxdf = require("pyxdf", "formats")
    # pyxdf skips a damaged chunk and what follows it, and tells only its log.
    logger, errors = logging.getLogger("pyxdf.pyxdf"), list[logging.LogRecord]()
    logger.setLevel(logging.ERROR)
    logger.addFilter(errors.append)  # type: ignore[arg-type]
    try:
        # pyxdf's dejittering fits one line through lost samples, which stretches time.
        with path.open("rb") as file:
            check = partial(_require_whole, file)
            streams, _ = pyxdf.load_xdf(file, on_chunk=check, dejitter_timestamps=False)
    except (struct.error, EOFError, RuntimeError, SyntaxError, KeyError):
        raise ValueError("it is cut short, or damaged") from None
    finally:
        logger.removeFilter(errors.append)  # type: ignore[arg-type]
    notes = []
    if errors:
        notes.append(f"it is damaged in {len(errors)} place(s), whose samples and markers are lost")
    for stream in streams:
        count = len(stream["time_stamps"])
        written = _child(stream.get("footer", {}).get("info"), "sample_count") or ""
        if count and "footer" not in stream:
            notes.append("its streams have no footer, so it is cut short or was not closed")
        elif written.isdigit() and int(written) > count:
            notes.append(f"{_title(stream)}: only {count} of its {written} samples can be read")
    return [stream for stream in streams if len(stream["time_stamps"])], notes


def _require_whole(
    file: IO[bytes], values: object, times: Floats, header: _Stream, _: int
) -> tuple[object, Floats, _Stream]:
    """Make pyxdf skip a chunk that it read out of step: its times are wild, and none follows it."""
    following = file.read(11)
    file.seek(-len(following), 1)
    if following and not _CHUNK_START.match(following):
        with np.errstate(all="ignore"):
            steps = np.diff(times)
        if not ((steps > -1) & (steps < 3600)).all():
            raise ValueError("a damaged chunk")
    return values, times, header


def _role(stream: _Stream) -> Literal["signals", "intervals", "events"]:
    """Tell what a stream holds. Markers can state a rate, and sensors can state none."""
    values, stated = stream["time_series"], _rate(stream)
    if not isinstance(values, np.ndarray):
        return "events"
    times = stream["time_stamps"]
    if _MARKERS.search(_child(stream["info"], "type") or _title(stream)):
        is_line = stated and _is_dense(times) and _observed_rate(times) > stated / 2
        return "signals" if is_line else "events"
    if stated and _observed_rate(times) > stated / 10:
        return "signals"
    if _interval_column(stream) is not None:
        return "intervals"
    described = list(_labels_and_units(stream))
    if any(kind_of(label, unit) for label, unit in described):
        return "signals"
    is_measured = any(unit for _, unit in described) or (values % 1).any()
    if _is_dense(times):
        return "signals" if is_measured or len(np.unique(values)) > _MOST_CODES else "events"
    return "signals" if stated and is_measured else "events"


def _observed_rate(times: Floats) -> float:
    """Give a rough rate, over spans that are longer than a packet. It is inf if no time passes."""
    lag = max(1, len(times) // 10)
    seconds = np.median(times[lag:] - times[:-lag]) if len(times) > 1 else 0
    return float(f"{lag / seconds:.9g}") if seconds > 0 else np.inf


def _is_dense(times: Floats) -> bool:
    return len(times) >= _FEWEST_SAMPLES and _SLOWEST_HZ <= _observed_rate(times) < np.inf


def _on_grid(
    stream: _Stream, columns: list[Floats], signals: int
) -> tuple[list[Floats], float, float, list[str]]:
    """Give the columns on an even grid, with its rate, its start and notes."""
    times, stated = stream["time_stamps"], _rate(stream)
    if not (stated or _is_dense(times)):
        raise ValueError("it states no rate, and its samples are too few or too slow to show one")
    expected = stated or _observed_rate(times)
    try:
        grid, start = grid_of_arrivals(times, expected, signals)
    except ValueError:
        if restarted := _across_restarts(times, columns, expected, signals):
            return restarted
        raise
    notes = grid.notes()
    if not stated or abs(grid.fs / stated - 1) > RATE_TOLERANCE:
        notes.append(f"it states {stated:g} Hz, but its times give {grid.fs:g} Hz, which is used")
    return [grid.spread(column.astype(np.float64)) for column in columns], grid.fs, start, notes


def _across_restarts(
    times: Floats, columns: list[Floats], expected: float, signals: int
) -> tuple[list[Floats], float, float, list[str]] | None:
    """Resample the stretches between pauses to the longest one's rate, if theirs are close."""
    cuts = np.flatnonzero(np.diff(times) > max(_RESTART_SECONDS, 10 / expected)) + 1
    stretches = np.split(times, cuts)
    if not len(cuts):
        return None
    grids, starts = zip(
        *(grid_of_arrivals(part, expected, signals) for part in stretches), strict=True
    )
    fs = grids[np.argmax([len(part) for part in stretches])].fs
    if any(abs(grid.fs / fs - 1) > _RESTART_CHANGE for grid in grids):
        return None
    SampleGrid(fs, cuts, (times[cuts] - times[cuts - 1]) * fs, signals)  # It limits their size.
    rows = []
    for column in columns:
        holds_codes = changes_rarely(int(np.count_nonzero(np.diff(column))), len(column))
        row = np.empty(0)
        for grid, start, part in zip(grids, starts, np.split(column, cuts), strict=True):
            values = grid.spread(part.astype(np.float64))
            places = np.arange(0, len(values) - 0.5, grid.fs / fs)
            places = np.rint(places) if holds_codes else places
            pause = np.full(max(0, round((start - starts[0]) * fs) - len(row)), np.nan)
            row = np.r_[row, pause, np.interp(places, np.arange(len(values)), values)]
        rows.append(row)
    note = (
        f"its rate differs after {len(cuts)} pause(s), which are NaN: it is resampled to {fs:g} Hz"
    )
    return rows, fs, starts[0], [note]


def _interval_column(stream: _Stream) -> int | None:
    labels = [label for label, _ in _labels_and_units(stream)]
    if len(labels) == 1:
        labels[0] += f" {_title(stream)} {_child(stream['info'], 'type')}"
    return next((place for place, label in enumerate(labels) if _INTERVALS.search(label)), None)


def _intervals(stream: _Stream, origin: float) -> Floats:
    """Give the intervals' ends and lengths. No interval is sent before it has ended."""
    lengths = stream["time_series"][:, _interval_column(stream)].astype(np.float64)
    lengths, times = lengths[lengths > 0], stream["time_stamps"][lengths > 0] - origin
    ends, lengths, _ = beat_intervals(lengths, "", times)
    return np.array([ends + np.min(times - ends), lengths])


def _title(stream: _Stream) -> str:
    return str(stream["info"]["name"][0])


def _rate(stream: _Stream) -> float:
    return float(stream["info"]["nominal_srate"][0])


def _channels_by_name(streams: list[_Stream]) -> dict[str, _Channel]:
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


def _labels_and_units(stream: _Stream) -> Iterator[tuple[str, str]]:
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
