"""``painfeat beats``."""

from argparse import Namespace

import pandas as pd

from .._features.beats import BEATS, delays, pulses, r_peaks
from .._pipeline.store import check_output, write_table
from .._readers.read import naming
from .._util.types import Floats
from ..io import Signal, read
from .messages import say

_COLUMNS = ["kind", "time_s", "interval_ms", "transit_time_ms", "foot_s", "amplitude"]


def run(arguments: Namespace) -> int:
    """Write a row for each R peak and each pulse of one recording."""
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
        beats = [_r_peaks(stretch, mains) for stretch in _stretches(recording[ecg])] if ecg else []
        waves = [_pulses(stretch, invert) for stretch in _stretches(recording[ppg])] if ppg else []
        if not beats + waves:
            raise ValueError("it has no 2 s without a gap")

    table = pd.concat(beats + waves, ignore_index=True).reindex(columns=_COLUMNS)
    is_beat = table["kind"] == "r_peak"
    times, feet = table["time_s"][is_beat].to_numpy(), table["foot_s"][~is_beat].to_numpy()
    table.loc[is_beat, "transit_time_ms"] = delays(times, feet)
    write_table(output, table.sort_values("time_s", kind="stable"))
    say(f"{output}: {is_beat.sum():,} R peaks and {(~is_beat).sum():,} pulses")
    return 0


def _stretches(signal: Signal) -> list[Signal]:
    return signal.stretches(BEATS.fewest_at(signal.fs))


def _events(kind: str, times: Floats) -> pd.DataFrame:
    return pd.DataFrame(
        {"kind": kind, "time_s": times, "interval_ms": 1000 * pd.Series(times).diff()}
    )


def _r_peaks(ecg: Signal, mains: float) -> pd.DataFrame:
    return _events("r_peak", ecg.start + r_peaks(ecg.values, fs=ecg.fs, mains=mains) / ecg.fs)


def _pulses(ppg: Signal, invert: bool) -> pd.DataFrame:
    found = pulses(ppg.values, fs=ppg.fs, invert=invert)
    table = _events("pulse", ppg.start + found["peak"])
    return table.assign(foot_s=ppg.start + found["foot"], amplitude=found["amplitude"])
