"""The features that need more of a recording than one signal's window."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import NamedTuple, TypeAlias

import numpy as np

from .._autonomic import by_kind, compared, measure
from .._catalogue import FAMILIES, MEASURES, feature_names
from .._hrv import checked_intervals, hrv_from_intervals, mind_lengths
from .._parameters import finite
from .._windows import Floats
from ._cut import event_locked
from ._quality import OK, quality
from ._recording import Recording, Signal
from ._source import Piece

#: A start and an end in seconds, or a label's column and value.
Baseline: TypeAlias = tuple[float, float] | tuple[str, str]

_MOST_MISSING = 0.5


class Measurer(NamedTuple):
    """Gives a recording's features for any span of time."""

    #: A signal that lasts as long as they can be had, to cut the spans from.
    clock: Signal
    #: From a start and an end, the quality and the row.
    row: Callable[[float, float], tuple[str, Floats]]


def signals_by_kind(text: str | None) -> dict[str, str]:
    """Read a choice such as ``ecg=II,ppg=PLETH``. A bare kind stands for itself."""
    pairs = [part.strip().partition("=") for part in text.split(",")] if text else []
    return {kind.lower(): name or kind for kind, _, name in pairs}


def checked_baseline(baseline: Baseline) -> Baseline:
    """Refuse what is neither a span nor a label."""
    if isinstance(baseline, str) or len(baseline) != 2:
        raise ValueError(f"baseline must be (start, end) or (column, value), got {baseline!r}")
    if isinstance(baseline[0], str):
        return baseline[0], str(baseline[1])
    return finite("baseline", baseline[0]), finite("baseline", baseline[1])


def from_intervals(recording: Recording, keep_flagged: bool) -> Measurer:
    """Take `hrv` from the intervals that a wristband reported."""
    ends, lengths = checked_intervals(*recording.intervals)
    if not len(ends):
        raise ValueError("it has no beat intervals")
    names = feature_names("hrv")

    def row(start: float, end: float) -> tuple[str, Floats]:
        own = slice(*np.searchsorted(ends, [start, end]))
        values = hrv_from_intervals(ends[own], lengths[own], span=(start, end))
        if values[names.index("rr_rejected")] <= _MOST_MISSING:
            return OK, values
        return "no_beats", values if keep_flagged else np.nan * values

    return Measurer(max(recording.signals.values(), key=lambda signal: signal.fs), row)


def against_baseline(
    piece: Piece,
    choice: Mapping[str, str],
    baseline: Baseline,
    keep_flagged: bool,
    invert: bool,
    mains: float,
) -> Measurer:
    """Take `autonomic`, with each span as the state. A flagged signal's measures are NaN."""
    picked = {kind: piece.recording[name] for kind, name in choice.items()}
    signals = {
        kind: replace(s, name=kind) for kind, s in by_kind(picked or piece.recording).items()
    }
    names = [own.name for own in MEASURES]

    def side(start: float, end: float) -> tuple[list[str], Floats]:
        if end - start < FAMILIES["autonomic"].min_seconds:
            raise ValueError(f"autonomic needs windows of 2 s, got {start:g} to {end:g} s")
        faults, usable = [], {}
        for kind, signal in signals.items():
            verdicts = quality(
                event_locked(signal, start, end - start, outside="drop"), mains=mains
            )
            reasons = verdicts[0].split("+") if len(verdicts) else ["gap"]
            # Skin keeps its temperature for minutes.
            reasons = [r for r in reasons if r != OK and (kind, r) != ("temp", "flat")]
            faults += [f"{kind}_{reason}" for reason in reasons]
            if len(verdicts) and (keep_flagged or not reasons):
                usable[kind] = signal
        values = measure(usable, (start, end), invert=invert, mains=mains)[: len(names)]
        mind_lengths(values[None], names, np.array([end - start]), strict=False)
        return faults, values

    clock = max(signals.values(), key=lambda signal: signal.fs)
    start, end = _baseline_span(piece, baseline)
    if not len(event_locked(clock, start, end - start, outside="drop")):
        raise ValueError(
            f"its {clock.duration:g} s do not cover the baseline, {start:g} to {end:g} s"
        )
    baseline_faults, before = side(start, end)

    def row(start: float, end: float) -> tuple[str, Floats]:
        faults, during = side(start, end)
        faults += [f"baseline_{fault}" for fault in baseline_faults]
        return "+".join(faults) or OK, compared(before, during)

    return Measurer(clock, row)


def _baseline_span(piece: Piece, baseline: Baseline) -> tuple[float, float]:
    column, value = baseline
    if not isinstance(column, str):
        return column, float(value)
    for span in piece.spans or []:
        label = span.labels.get(column)
        if value in (str(label), f"{label:g}" if isinstance(label, float) else None):
            return span.start, span.end
    raise ValueError(f"it has no span whose {column} is {value}, for a baseline")
