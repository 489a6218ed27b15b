"""``painfeat beats``."""

from argparse import Namespace
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from .. import _core
from .._features.beats import BEATS, TRANSIT_LIMITS, TURNED_OVER, Beats, beats_of
from .._features.processor import SignalProcessor
from .._pipeline.store import check_output, write_table
from .._readers.corrections import CorrectionTable, read_corrections
from .._readers.options import ReadOptions
from .._readers.pairing import with_corrections
from .._readers.read import naming, stem_of
from .._readers.source import Source
from ..io import Signal, read
from .messages import say

_KINDS = ("ecg", "ppg")
_COLUMNS = ["kind", "time_s", "interval_ms", "transit_time_ms", "foot_s", "amplitude", "ectopic"]
# A longer time without a trusted beat, in seconds, is reported.
_LONGEST_PAUSE_S = 4.0
_MOST_LISTED = 10


def run(arguments: Namespace) -> int:
    """Write a row for each R peak and each pulse of one recording that can be trusted."""
    options = dict(vars(arguments))  # What is not taken out here is for `read`.
    del options["command"]
    path = options.pop("input")
    output = options.pop("output")
    invert = options.pop("invert")
    mains = options.pop("mains")
    corrections = options.pop("corrections")
    names = {kind: name for kind in _KINDS if (name := options.pop(kind))}
    check_output(output, filter(None, [path, corrections]))
    stated = read_corrections(corrections) if corrections else CorrectionTable(None, [])
    asked = ReadOptions(tuple(names.values()) or None, **options)
    recording = read(path, signals=asked.signals, **options)
    for note in recording.notes:
        say(f"{path}: {note}")
    with naming(path):
        if not names:
            present = {signal.kind for signal in recording.signals.values()}
            names = {kind: kind for kind in _KINDS if kind in present}
        if not names:
            raise ValueError(
                f"name its ECG or PPG with --ecg or --ppg, of {list(recording.signals)}"
            )
        signals = {kind: recording[name] for kind, name in names.items()}
        if not any(signal.stretches(BEATS.fewest_at(signal.fs)) for signal in signals.values()):
            raise ValueError("it has no 2 s without a gap")
        source = Source(path, recording.subject or stem_of(path))
        (source,) = with_corrections([source], stated, asked)
        placed = source.corrections_in(recording, source.corrections, Path(path), asked)
        axes = partial(source.axes_finder(Path(path), asked), recording)
        finders = {}
        for kind, signal in signals.items():
            its_corrections = placed.of([replace(signal, name=kind), signal])
            finders[kind] = SignalProcessor(
                signal,
                kind=kind,
                invert=invert,
                mains=mains,
                axes=axes,
                corrections=its_corrections,
            )
        trusted = {kind: beats_of(finders[kind]).trusted() for kind in finders}

    outcomes = placed.outcomes()
    for note in stated.notes(outcomes):
        say(f"{corrections}: {note}")
    if "ppg" in finders and finders["ppg"].is_turned_over and len(trusted["ppg"].peaks):
        say(f"{path}: {TURNED_OVER}")
    for kind, beats in trusted.items():
        if note := _note_on_pauses(signals[kind], beats):
            say(f"{path}: {note}")
    table = pd.concat([_rows(kind, beats) for kind, beats in trusted.items()], ignore_index=True)
    table = table.reindex(columns=_COLUMNS)
    is_r_peak = table["kind"] == "r_peak"
    r_peaks = table["time_s"][is_r_peak].to_numpy(float)
    feet = table["foot_s"][~is_r_peak].to_numpy(float)
    table.loc[is_r_peak, "transit_time_ms"] = _core.transit_times(r_peaks, feet, TRANSIT_LIMITS)
    if len(r_peaks) and len(feet) and table["transit_time_ms"].isna().all():
        say(f"{path}: no transit times, as it cannot be told which pulse is which beat's")
    write_table(output, table.sort_values("time_s", kind="stable"))
    counts = f"{is_r_peak.sum():,} R peaks and {(~is_r_peak).sum():,} pulses"
    ectopic = table["ectopic"].sum()
    if ectopic:
        counts += f", of which {ectopic:,} ectopic"
    if corrections:
        counts += f"; {stated.record(outcomes)['count']:,} correction(s) applied"
    say(f"{output}: {counts}")
    return 0


def _rows(kind: str, beats: Beats) -> pd.DataFrame:
    table = pd.DataFrame({"kind": "r_peak", "time_s": beats.peaks, "interval_ms": beats.intervals})
    table["ectopic"] = beats.is_ectopic
    if kind == "ecg":
        return table
    return table.assign(kind="pulse", foot_s=beats.marks, amplitude=beats.amplitudes)


def _note_on_pauses(signal: Signal, beats: Beats) -> str:
    """Say where a signal goes for long without a beat, or give an empty text."""
    bounds = np.r_[signal.start, beats.peaks, signal.start + signal.duration]
    starts = np.flatnonzero((np.diff(bounds) > _LONGEST_PAUSE_S) | (len(bounds) == 2))
    if not len(starts):
        return ""
    pauses = ", ".join(f"{bounds[i]:.0f} to {bounds[i + 1]:.0f} s" for i in starts[:_MOST_LISTED])
    if len(starts) > _MOST_LISTED:
        pauses += f", and {len(starts) - _MOST_LISTED:,} more"
    return (
        f"{signal.name} is unusable and gives no beats in {np.diff(bounds)[starts].sum():,.0f} of "
        f"its {signal.duration:,.0f} s: {pauses}"
    )
