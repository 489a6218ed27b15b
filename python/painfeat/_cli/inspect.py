"""``painfeat inspect``."""

from argparse import Namespace
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from .._features.quality import USABLE, quality
from .._readers.find import find_sources
from .._readers.formats.timestamps import NO_DATE
from .._readers.options import ReadOptions
from .._readers.read import cause_of
from .._readers.source import LabelledRecording
from .._signal.cut import sliding
from .._signal.recording import Signal
from .._util.parameters import positive
from .messages import FAILED, SOME_FILES_FAILED, say

_MOST_LABELS = 10


def run(arguments: Namespace) -> int:
    """Print each recording's signals, events and notes."""
    positive("--window", arguments.window)
    given: dict[str, Any] = vars(arguments) | {
        "signals": arguments.signal and tuple(arguments.signal),
        "timezone": None,
    }
    options = ReadOptions.among(given)
    (sources, notes), failed = find_sources(arguments.inputs, subject_from_folder=False), 0
    for note in notes:
        say(note)
    for source in sources:
        try:
            found = [
                _described(own, arguments) for own in source.recordings(Path(source.path), options)
            ]
        except Exception as error:
            say(f"{source.path}: {cause_of(error)}")
            failed += 1
            continue
        for lines in found:
            print("\n  ".join(map(_printable, [source.path, *lines])))
    return 0 if not failed else FAILED if failed == len(sources) else SOME_FILES_FAILED


def _printable(line: str) -> str:
    """Keep a file's text from steering the terminal."""
    return "".join(own if own.isprintable() else repr(own)[1:-1] for own in line)


def _described(labelled: LabelledRecording, arguments: Namespace) -> list[str]:
    recording, lines = labelled.recording, [f"subject: {labelled.subject}"]
    if start := recording.start_time:
        lines.append(f"start: {start.time() if start.date() == NO_DATE.date() else start}")
    rows = [
        ["signal", "kind", "rate", "unit", "length", f"usable in {arguments.window:g} s windows"]
    ]
    for name, signal in recording.signals.items():
        length = f"{signal.duration:.6g} s" + f" from {signal.start:.6g} s" * bool(signal.start)
        rows.append(
            [
                name,
                signal.kind or "-",
                f"{signal.fs:.6g} Hz",
                signal.unit or "-",
                length,
                _usable(signal, arguments),
            ]
        )
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines += ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows if recording.signals]
    if count := recording.intervals.shape[1]:
        median = 1000 * np.median(recording.intervals[1])
        lines.append(f"beat intervals: {count:,}, with a median of {median:.0f} ms")
    times, labels = recording.events["time"], Counter(recording.events["label"])
    lines.append(
        f"events: {len(times):,}"
        + (f", from {times[0]:.6g} to {times[-1]:.6g} s: {_counted(labels)}" if labels else "")
    )
    if labelled.spans:
        lines.append(f"labelled spans: {len(labelled.spans):,}")
    return lines + [f"note: {note}" for note in recording.notes]


def _usable(signal: Signal, arguments: Namespace) -> str:
    seconds = max(min(arguments.window, signal.duration), 1 / signal.fs)
    qualities = Counter(
        quality(sliding(signal, seconds), mains=arguments.mains, invert=arguments.invert)
    )
    if not (total := qualities.total()):
        return "-"
    usable = sum(qualities.pop(own, 0) for own in USABLE)
    return f"{100 * usable / total:.0f} %" + f" (not: {_counted(qualities)})" * bool(qualities)


def _counted(counts: Counter[str]) -> str:
    shown = ", ".join(f"{count:,} {name[:40]}" for name, count in counts.most_common(_MOST_LABELS))
    return shown + ", ..." * (len(counts) > _MOST_LABELS)
