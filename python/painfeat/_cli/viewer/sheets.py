"""Packs a recording's signals, and what was found in them, for the page's script."""

import zlib
from base64 import b64encode
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from ..._features.beats import HEARTS, beats_of
from ..._features.eda import is_eda
from ..._features.processor import SignalProcessor
from ..._features.quality import USABLE
from ..._signal.recording import Recording
from ..._util.types import Floats
from ...plot._signals import judged_windows
from .table import INTERVALS, as_cell

#: More panels than this do not fit a laptop's screen, so the others go on further sheets.
_MOST_PANELS = 6
#: A signal's usual range is stored in at least 2 ** this many steps.
_BITS = 14


class Sheet(NamedTuple):
    """What the page shows at one time: a recording, or some of its signals."""

    title: str
    #: The recording's number, and all that the script draws.
    content: dict[str, Any]
    flags: int = 0
    is_readable: bool = True


def signal_data(judged: SignalProcessor, found: SignalProcessor, window: float) -> dict[str, Any]:
    """Give a signal with the flags of one processor, and the marks of the other."""
    signal = judged.signal
    artefacts = signal.start + np.array(found.survey.artefacts) / signal.fs
    data = {
        "name": signal.name,
        "cell": as_cell(signal.name),
        "fs": signal.fs,
        "start": signal.start,
        "flags": list(_flags(judged, window)),
        "artefacts": artefacts.round(6).tolist(),
        **_packed(signal.values),
    }
    if is_eda(signal):
        samples = np.array(found.survey.responses()).reshape(-1, 3)[:, :2]
        rises = (signal.start + samples / signal.fs).round(6).tolist()
        peaks = [(peak, "response", onset) for onset, peak in rises]
        data |= {"removal": "remove_response", "peaks": peaks}
    elif signal.kind in HEARTS and signal.fs >= HEARTS[signal.kind].least_rate:
        beats = beats_of(found)
        types = np.select([~beats.is_trusted, beats.is_ectopic], ["unusable", "ectopic"], "beat")
        marks = list(zip(beats.peaks.round(6).tolist(), types.tolist(), strict=True))
        data |= {"removal": "remove_beat", "peaks": marks}
    return data


def _flags(processor: SignalProcessor, window: float) -> Iterator[tuple[float, float, str]]:
    """Give the start, the end and the reasons of each run of windows that are flagged alike."""
    windows, qualities = judged_windows(processor, window)
    starts, ends = windows.start_s.round(6), windows.end_s.round(6)
    for quality, run in groupby(range(len(qualities)), qualities.__getitem__):
        if quality not in USABLE:
            places = list(run)
            yield starts[places[0]], ends[places[-1]], quality


def _packed(values: Floats) -> dict[str, Any]:
    """Give samples as deflated float32 less an offset, without digits that no screen shows."""
    finite = values[np.isfinite(values)]
    # Percentiles, so that a spike or a large level costs the rest no detail.
    low, offset, high = np.percentile(finite, [5, 50, 95]) if len(finite) else (0, 0, 0)
    with np.errstate(all="ignore"):  # What overflows is drawn as a gap.
        values = values - offset
        if high > low:
            step = np.exp2(np.floor(np.log2(high - low)) - _BITS)
            values = np.rint(values / step) * step
        # All first bytes, then all second ones, and so on: those deflate far better.
        planes = values.astype("<f4").view(np.uint8).reshape(-1, 4).T
    return {"offset": offset, "samples": b64encode(zlib.compress(planes.tobytes(), 4)).decode()}


def sheets_of(
    title: str, recording: Recording, signals: list[dict[str, Any]], identity: dict[str, Any]
) -> list[Sheet]:
    """Put the `signals`, as `signal_data` gave them, into panels, and those on sheets.

    The `identity` has the recording's number, and the cells that name it in a correction.
    """
    panels = _panels(recording, signals)
    ends, lengths = recording.intervals[:, np.isfinite(recording.intervals).all(axis=0)]
    times = [*(ends - lengths)[:1], *ends[-1:]]
    if len(ends):
        intervals = np.c_[ends, 1000 * lengths].round(3).tolist()
        about = {"title": "The device's beat intervals (ms)", "name": INTERVALS}
        panels.append(about | {"signals": [], "intervals": intervals})
    for signal in recording.signals.values():
        times += [signal.start, signal.start + signal.duration]
    events = [{"time": time, "label": str(label)} for time, label in recording.events.tolist()]
    shared = {"start": min(times, default=0), "end": max(times, default=1), **identity}
    shared["events"] = [event for event in events if np.isfinite(event["time"])]
    sheets = []
    for first in range(0, max(len(panels), 1), _MOST_PANELS):
        some = panels[first : first + _MOST_PANELS]
        part = f", panels {first + 1} to {first + len(some)} of {len(panels)}"
        flags = sum(len(signal["flags"]) for panel in some for signal in panel["signals"])
        name = title + part if len(panels) > _MOST_PANELS else title
        sheets.append(Sheet(name, shared | {"panels": some}, flags))
    return sheets


def _panels(recording: Recording, signals: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Give each signal a panel. Three axes of acceleration share one."""
    axes = [name for name, signal in recording.signals.items() if signal.kind == "acc"]
    groups = defaultdict(list)
    for data in signals:
        is_axis = len(axes) == 3 and data["name"] in axes
        groups[axes[0] if is_axis else data["name"]].append(data)
    panels = []
    for name, group in groups.items():
        names, unit = ", ".join(data["name"] for data in group), recording.signals[name].unit
        panels.append({"title": f"{names} ({unit})" if unit else names, "signals": group})
    return panels
