"""``painfeat beats``."""

from argparse import Namespace

import numpy as np
import pandas as pd

from .._features.beats import BEATS, TURNED_OVER, Beats, beat_finder, beats_of, delays
from .._pipeline.store import check_output, write_table
from .._readers.read import naming
from ..io import Signal, read
from .messages import say

_COLUMNS = ["kind", "time_s", "interval_ms", "transit_time_ms", "foot_s", "amplitude"]
# A longer time without a trusted beat, in seconds, is reported.
_LONGEST_PAUSE = 4.0
_MOST_LISTED = 10


def run(arguments: Namespace) -> int:
    """Write a row for each R peak and each pulse of one recording that can be trusted."""
    settings = dict(vars(arguments))
    _, path, output, ecg, ppg, invert, mains = map(
        settings.pop, ["command", "input", "output", "ecg", "ppg", "invert", "mains"]
    )
    check_output(output, [path])
    recording = read(path, signals=[name for name in (ecg, ppg) if name] or None, **settings)
    for note in recording.notes:
        say(f"{path}: {note}")
    with naming(path):
        if not (ecg or ppg):
            kinds = {signal.kind for signal in recording.signals.values()}
            ecg, ppg = (kind if kind in kinds else None for kind in ("ecg", "ppg"))
        if not (ecg or ppg):
            raise ValueError(
                f"name its ECG or PPG with --ecg or --ppg, of {list(recording.signals)}"
            )
        signals = {kind: recording[name] for kind, name in [("ecg", ecg), ("ppg", ppg)] if name}
        if not any(own.stretches(BEATS.fewest_at(own.fs)) for own in signals.values()):
            raise ValueError("it has no 2 s without a gap")
        finders = {kind: beat_finder(each, kind, invert, mains) for kind, each in signals.items()}
        found = {kind: beats_of(finder).trusted() for kind, finder in finders.items()}

    if ppg and finders["ppg"].is_turned_over and len(found["ppg"].peaks):
        say(f"{path}: {TURNED_OVER}")
    for kind, beats in found.items():
        if unusable := _unusable(signals[kind], beats):
            say(f"{path}: {unusable}")
    table = pd.concat([_rows(kind, beats) for kind, beats in found.items()], ignore_index=True)
    table = table.reindex(columns=_COLUMNS)
    is_beat = table["kind"] == "r_peak"
    times, feet = table["time_s"][is_beat].to_numpy(), table["foot_s"][~is_beat].to_numpy()
    table.loc[is_beat, "transit_time_ms"] = delays(times, feet)
    if len(times) and len(feet) and table["transit_time_ms"].isna().all():
        say(f"{path}: no transit times, as it cannot be told which pulse is which beat's")
    write_table(output, table.sort_values("time_s", kind="stable"))
    say(f"{output}: {is_beat.sum():,} R peaks and {(~is_beat).sum():,} pulses")
    return 0


def _rows(kind: str, beats: Beats) -> pd.DataFrame:
    table = pd.DataFrame({"kind": "r_peak", "time_s": beats.peaks, "interval_ms": beats.intervals})
    if kind == "ecg":
        return table
    return table.assign(kind="pulse", foot_s=beats.marks, amplitude=beats.amplitudes)


def _unusable(signal: Signal, beats: Beats) -> str:
    """Word where a signal has no beats, if it has such a stretch."""
    bounds = np.r_[signal.start, beats.peaks, signal.start + signal.duration]
    starts = np.flatnonzero((np.diff(bounds) > _LONGEST_PAUSE) | (len(bounds) == 2))
    if not len(starts):
        return ""
    listed = ", ".join(f"{bounds[i]:.0f} to {bounds[i + 1]:.0f} s" for i in starts[:_MOST_LISTED])
    more = f", and {len(starts) - _MOST_LISTED:,} more" * (len(starts) > _MOST_LISTED)
    return (
        f"{signal.name} is unusable and gives no beats in {np.diff(bounds)[starts].sum():,.0f} of "
        f"its {signal.duration:,.0f} s: {listed}{more}"
    )
