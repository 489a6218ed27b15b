"""Turns one source into rows of features. This is what a thread or a cluster's worker runs."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path
from threading import Event
from typing import Any

import numpy as np

from .. import _core
from .._feature_sets import FEATURE_SETS, extract_set
from .._windows import Floats
from ._cut import Windows, event_locked, sliding
from ._formats.options import Options
from ._labels import Span
from ._names import MICROSIEMENS
from ._quality import OK, chunks, quality
from ._read import cause_of
from ._recording import Recording, Signal
from ._resample import resampled
from ._source import Piece, Source
from ._span_rows import Baseline, Measurer, against_baseline, from_intervals

#: The columns that every table of features starts with.
KEY_TYPES: dict[str, type] = {"source": str, "subject": str, "start_s": float, "quality": str}

# The samples between two looks at the request to stop.
_CHUNK = 1 << 20
_UNITS = {"eda": MICROSIEMENS}


@dataclass(frozen=True)
class Recipe:
    """What to do with every source. `extract` documents the settings."""

    options: Options
    features: tuple[str, ...]
    window: float | None
    hop: float | None
    #: The events' labels to cut at: None for no events, and empty for all.
    events: tuple[str, ...] | None
    offset: float
    resample: float | None
    keep_flagged: bool
    #: For `autonomic`: its baseline, and the signal of each kind if the user chose them.
    baseline: Baseline | None
    choice: dict[str, str]
    #: Whether `hrv` comes from a wristband's intervals.
    from_intervals: bool
    invert: bool
    mains: float
    label_columns: tuple[str, ...]
    #: What relative paths start from, which a worker cannot know.
    folder: str
    n_jobs: int
    version: str = _core.VERSION
    #: Whether a row holds the window's samples in place of its features.
    gives_samples: bool = False


@dataclass
class Rows:
    """What a source gave."""

    source: str
    #: For each window, its source, subject, start, quality and labels.
    keys: list[tuple[Any, ...]] = field(default_factory=list)
    #: Blocks of features, with as many rows in all.
    blocks: list[Floats] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    #: The rate of each block's windows.
    rates: list[float] = field(default_factory=list)
    #: Why it gave nothing.
    error: str | None = None


def rows_of_each(
    sources: Sequence[Source], recipe: Recipe, stop: Event | None = None
) -> list[Rows]:
    """Work through some sources, or until `stop` is set. A bad one does not stop the others."""
    if recipe.version != _core.VERSION:
        raise ValueError(f"a worker has painfeat {_core.VERSION}, but this is {recipe.version}")
    results = []
    for source in sources:
        if stop and stop.is_set():
            break
        try:
            results.append(_rows_of(source, recipe, stop))
        except Exception as error:
            results.append(Rows(source.path, error=cause_of(error)))
    return results


def _printable(name: str) -> str:
    return name if name.isascii() else os.fsencode(name).decode(errors="backslashreplace")


def _rows_of(source: Source, recipe: Recipe, stop: Event | None) -> Rows:
    rows = Rows(_printable(source.path))
    for piece in source.pieces(Path(recipe.folder, source.path), recipe.options):
        rows.notes += piece.recording.notes
        measurer = _measurer(piece, recipe)
        signal = measurer.clock if measurer else _only_signal(piece.recording, recipe)
        subject = _printable(piece.subject)
        for windows, labels in _cuts(piece, signal, recipe, rows.notes):
            for chunk in chunks(windows, max(_CHUNK, windows.length) * recipe.n_jobs):
                if stop and stop.is_set():
                    return rows
                part = windows[chunk]
                verdicts, block = _measured(part, measurer) if measurer else _features(part, recipe)
                rows.blocks.append(block)
                rows.rates.append(recipe.resample or part.fs)
                described = zip(part.start_s.tolist(), verdicts, labels[chunk], strict=True)
                rows.keys += [
                    (rows.source, subject, start, verdict, *map(own.get, recipe.label_columns))
                    for start, verdict, own in described
                ]
        if not rows.keys:
            where = "at its events or in its spans" if piece.spans or recipe.events else "in it"
            raise ValueError(f"it lasts {signal.duration:g} s, and no whole window fits {where}")
    return rows


def _measurer(piece: Piece, recipe: Recipe) -> Measurer | None:
    if recipe.baseline:
        return against_baseline(
            piece, recipe.choice, recipe.baseline, recipe.keep_flagged, recipe.invert, recipe.mains
        )
    return from_intervals(piece.recording, recipe.keep_flagged) if recipe.from_intervals else None


def _measured(windows: Windows, measurer: Measurer) -> tuple[list[str], Floats]:
    rows = [measurer.row(start, start + windows.length / windows.fs) for start in windows.start_s]
    return [verdict for verdict, _ in rows], np.array([values for _, values in rows])


def _only_signal(recording: Recording, recipe: Recipe) -> Signal:
    if len(recording.signals) > 1:
        raise ValueError(f"it has the signals {list(recording.signals)}: give signal")
    (signal,) = recording.signals.values()
    for name in recipe.features:
        if (kind := FEATURE_SETS[name].kind) is None:
            continue
        if signal.kind not in (None, kind):
            raise ValueError(f"{name} is for {kind.upper()}, and {signal.name!r} is not")
        if kind in _UNITS and signal.unit not in (_UNITS[kind], ""):
            raise ValueError(
                f"{name} needs {_UNITS[kind]}, but {signal.name!r} is in {signal.unit}"
            )
        if signal.kind is None:
            signal = replace(signal, name=kind)  # So that it is flagged by that kind's rules.
    return signal


def _cuts(
    piece: Piece, signal: Signal, recipe: Recipe, notes: list[str]
) -> Iterator[tuple[Windows, list[dict[str, Any]]]]:
    """Give windows, and the labels of each."""
    first, last = signal.start, signal.start + signal.duration
    slack = 0.5 / signal.fs
    spans = piece.spans or [Span(first, last, {})]
    if beyond := sum(span.start < first - slack or span.end > last + slack for span in spans):
        notes.append(
            f"{beyond} span(s) reach outside its {first:g} to {last:g} s; nothing is padded"
        )

    if short := sum(
        span.end - span.start < (recipe.window or 0) - slack for span in piece.spans or []
    ):
        notes.append(f"{short} span(s) are shorter than a window, and give no row")
    ordered = sorted(span[:2] for span in spans)
    if overlaps := sum(later[0] < earlier[1] - slack for earlier, later in pairwise(ordered)):
        notes.append(f"{overlaps} span(s) overlap the one before, so some samples count twice")

    if recipe.window and recipe.events is not None:
        at_events, names = _at_events(piece.recording, signal, recipe, recipe.window, notes)
    for start, end, labels in spans:
        if recipe.window is None:
            windows = event_locked(signal, start, end - start, outside="drop")
        elif recipe.events is None:
            windows = sliding(signal, recipe.window, recipe.hop, start=start, end=end)
        else:
            times = at_events.start_s
            windows = at_events[(times >= start - slack) & (times + recipe.window <= end + slack)]
            yield windows, [labels | {"event": names[event]} for event in windows.index]
            continue
        yield windows, [labels] * len(windows)


def _at_events(
    recording: Recording, signal: Signal, recipe: Recipe, window: float, notes: list[str]
) -> tuple[Windows, list[str]]:
    events = recording.events
    if not len(events):
        raise ValueError("it has no events")
    if recipe.events:
        events = events[np.isin(events["label"], recipe.events)]
        if not len(events):
            known = sorted(set(recording.events["label"]))
            raise ValueError(f"it has none of the events {list(recipe.events)}, only {known}")
    windows = event_locked(signal, events["time"], window, offset=recipe.offset, outside="drop")
    if dropped := len(events) - len(windows):
        notes.append(f"{dropped} event(s) are left out, as their windows reach outside it")
    return windows, events["label"].tolist()


def _features(windows: Windows, recipe: Recipe) -> tuple[list[str], Floats]:
    verdicts = quality(windows, mains=recipe.mains)
    usable = (verdicts == OK) | recipe.keep_flagged
    x, fs = (windows if usable.all() else windows[usable]).X, windows.fs
    if recipe.resample:
        x, fs = resampled(x, fs, recipe.resample)
    if recipe.gives_samples:
        parts = [x]
    else:
        parts = [extract_set(name, x, fs, recipe.mains, recipe.n_jobs) for name in recipe.features]
    table = np.full((len(windows), sum(part.shape[1] for part in parts)), np.nan)
    table[usable] = np.concatenate(parts, axis=1)
    return verdicts.tolist(), table
