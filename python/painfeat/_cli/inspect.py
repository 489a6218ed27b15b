"""``painfeat inspect``."""

from argparse import Namespace
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from .. import plot
from .._features.quality import USABLE, quality
from .._readers.find import find_sources
from .._readers.formats.timestamps import NO_DATE
from .._readers.options import ReadOptions
from .._readers.read import cause_of
from .._readers.source import LabelledRecording
from .._signal.cut import sliding
from .._signal.recording import Recording, Signal
from .._util.parameters import positive
from .messages import FAILED, SOME_FILES_FAILED, say
from .page import check_page, picture, write_page
from .sections import Picture, Section, printable

_MOST_LABELS = 10
#: Of the recordings, and of the signals in each.
_MOST_DRAWN = 30
#: The seconds in which single responses, beats or breaths can be seen.
_CLOSE_UP = {"eda": 180.0, "ecg": 15.0, "ppg": 15.0, "resp": 60.0}


def run(arguments: Namespace) -> int:
    """Print each recording's signals, events and notes."""
    positive("--window", arguments.window)
    page: list[Section] = []
    if arguments.output:
        check_page(arguments.output, arguments.inputs)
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
                _section(source.path, own, arguments, drawn=len(page) + place)
                for place, own in enumerate(source.recordings(Path(source.path), options))
            ]
        except Exception as error:
            say(f"{source.path}: {cause_of(error)}")
            page.append(Section(source.path, [f"It cannot be read: {cause_of(error)}"]))
            failed += 1
            continue
        for section in found:
            first, *others = map(printable, section.lines)
            print("\n  ".join([printable(section.title), first, *section.table_lines(), *others]))
        page += found
    if arguments.output and failed < len(sources):
        write_page(arguments.output, f"Inspection of {', '.join(arguments.inputs[:3])}", page)
    return 0 if not failed else FAILED if failed == len(sources) else SOME_FILES_FAILED


def _section(path: str, labelled: LabelledRecording, arguments: Namespace, drawn: int) -> Section:
    lines, rows = _described(labelled, arguments)
    if not arguments.output:
        return Section(path, lines, rows)
    if drawn >= _MOST_DRAWN:
        return Section(path, [*lines, f"note: only the first {_MOST_DRAWN} are drawn"], rows)
    return Section(path, lines, rows, list(_pictures(labelled.recording, arguments)))


def _pictures(recording: Recording, arguments: Namespace) -> Iterator[Picture]:
    """Draw each signal whole, and a short stretch too if responses or beats need that."""
    settings = {"window": arguments.window, "invert": arguments.invert, "mains": arguments.mains}
    for name, signal in islice(recording.signals.items(), _MOST_DRAWN):
        if not len(signal.values):
            continue
        draw = partial(plot.signal, signal, events=recording.events, **settings)
        yield picture(name, draw(), "png")
        close = _CLOSE_UP.get(signal.kind or "", np.inf)
        if 3 * close < signal.duration and close * signal.fs >= 2:
            start = _usable_start(signal, close, arguments)
            caption = f"{name}, from {start:g} to {start + close:g} s"
            yield picture(caption, draw(start=start, end=start + close), "png")


def _usable_start(signal: Signal, seconds: float, arguments: Namespace) -> float:
    """Give the start of the middle one of the usable stretches, or of all if none is."""
    stretches = sliding(signal, seconds)
    qualities = quality(stretches, mains=arguments.mains, invert=arguments.invert)
    starts = stretches.start_s[np.isin(qualities, USABLE)]
    starts = starts if len(starts) else stretches.start_s
    return float(starts[len(starts) // 2])


def _described(
    labelled: LabelledRecording, arguments: Namespace
) -> tuple[list[str], list[list[str]]]:
    """Give the lines that describe a recording, and the table of its signals."""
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
    return lines + [f"note: {note}" for note in recording.notes], rows if recording.signals else []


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
