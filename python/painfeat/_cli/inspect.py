"""``painfeat inspect``."""

from argparse import Namespace
from collections import Counter
from collections.abc import Iterator
from datetime import date
from pathlib import Path

import numpy as np

from .._features.processor import SignalProcessor
from .._features.quality import USABLE
from .._readers.find import find_sources
from .._readers.options import ReadOptions
from .._readers.read import cause_of
from .._readers.source import LabelledRecording
from .._signal.recording import Recording
from .._util.parameters import positive
from ..plot._signals import draw_signal, judged_windows
from .messages import FAILED, SOME_FILES_FAILED, say
from .page import check_page, picture, write_page
from .sections import Picture, Section, printable

_MOST_LABELS = 10
#: The most recordings that are drawn, and the most signals in each.
_MOST_DRAWN = 30
#: The seconds in which single responses, beats or breaths can be seen.
_CLOSE_UP = {"eda": 180.0, "ecg": 15.0, "ppg": 15.0, "resp": 60.0}


def run(arguments: Namespace) -> int:
    """Print each recording's signals, events and notes."""
    positive("--window", arguments.window)
    page: list[Section] = []
    if arguments.output:
        check_page(arguments.output, arguments.inputs)
    signals = arguments.signal and tuple(arguments.signal)
    options = ReadOptions.among(vars(arguments) | {"signals": signals, "timezone": None})
    sources, notes = find_sources(arguments.inputs, subject_from_folder=False)
    failed = 0
    for note in notes:
        say(note)
    for source in sources:
        try:
            sections = [
                _section(source.path, labelled, arguments, sections_before=len(page) + place)
                for place, labelled in enumerate(source.recordings(Path(source.path), options))
            ]
        except Exception as error:
            say(f"{source.path}: {cause_of(error)}")
            page.append(Section(source.path, [f"It cannot be read: {cause_of(error)}"]))
            failed += 1
            continue
        for section in sections:
            first, *others = map(printable, section.lines)
            print("\n  ".join([printable(section.title), first, *section.table_lines(), *others]))
        page += sections
    if arguments.output and failed < len(sources):
        write_page(arguments.output, f"Inspection of {', '.join(arguments.inputs[:3])}", page)
    if not failed:
        return 0
    return FAILED if failed == len(sources) else SOME_FILES_FAILED


def _section(
    path: str, labelled: LabelledRecording, arguments: Namespace, sections_before: int
) -> Section:
    """Describe a recording, with a table of its signals, and pictures of them for a page."""
    recording = labelled.recording
    lines = _description(labelled)
    is_drawn = arguments.output and sections_before < _MOST_DRAWN
    if arguments.output and not is_drawn:
        lines.append(f"note: only the first {_MOST_DRAWN} are drawn")
    if not recording.signals:
        return Section(path, lines)
    rows = [
        ["signal", "kind", "rate", "unit", "length", f"usable in {arguments.window:g} s windows"]
    ]
    pictures: list[Picture] = []
    for place, (name, signal) in enumerate(recording.signals.items()):
        processor = SignalProcessor(
            signal, invert=arguments.invert, mains=arguments.mains, axes=labelled.axes
        )
        length = f"{signal.duration:.6g} s"
        if signal.start:
            length += f" from {signal.start:.6g} s"
        rate = f"{signal.fs:.6g} Hz"
        usable = _usable_share(processor, arguments.window)
        rows.append([name, signal.kind or "-", rate, signal.unit or "-", length, usable])
        if is_drawn and place < _MOST_DRAWN and len(signal.values):
            pictures += _pictures(name, processor, recording, arguments.window)
    return Section(path, lines, rows, pictures)


def _pictures(
    name: str, processor: SignalProcessor, recording: Recording, window: float
) -> Iterator[Picture]:
    """Draw a signal whole, and a close-up too if single responses or beats need that."""
    signal = processor.signal
    yield picture(name, draw_signal(processor, window, None, None, recording.events), "png")
    seconds = _CLOSE_UP.get(signal.kind or "", np.inf)
    if 3 * seconds < signal.duration and seconds * signal.fs >= 2:
        # The close-up is the middle one of the usable stretches, or of all if none is usable.
        stretches, qualities = judged_windows(processor, seconds)
        is_usable = np.isin(qualities, USABLE)
        starts = stretches.start_s[is_usable] if is_usable.any() else stretches.start_s
        start = float(starts[len(starts) // 2])
        figure = draw_signal(processor, window, start, start + seconds, recording.events)
        yield picture(f"{name}, from {start:g} to {start + seconds:g} s", figure, "png")


def _description(labelled: LabelledRecording) -> list[str]:
    recording = labelled.recording
    lines = [f"subject: {labelled.subject}"]
    if start := recording.start_time:
        has_date = start.date() != date(1900, 1, 1)  # A bare time of day has that, as in strptime.
        lines.append(f"start: {start if has_date else start.time()}")
    if count := recording.intervals.shape[1]:
        median = 1000 * np.median(recording.intervals[1])
        lines.append(f"beat intervals: {count:,}, with a median of {median:.0f} ms")
    times = recording.events["time"]
    lines.append(f"events: {len(times):,}")
    if len(times):
        labels = _counted(Counter(recording.events["label"]))
        lines[-1] += f", from {times[0]:.6g} to {times[-1]:.6g} s: {labels}"
    if labelled.spans:
        lines.append(f"labelled spans: {len(labelled.spans):,}")
    return lines + [f"note: {note}" for note in recording.notes]


def _usable_share(processor: SignalProcessor, window: float) -> str:
    _, qualities = judged_windows(processor, window)
    if not len(qualities):
        return "-"
    flagged = Counter(quality for quality in qualities if quality not in USABLE)
    share = f"{100 * (len(qualities) - flagged.total()) / len(qualities):.0f} %"
    return f"{share} (not: {_counted(flagged)})" if flagged else share


def _counted(counts: Counter[str]) -> str:
    shown = ", ".join(f"{count:,} {name[:40]}" for name, count in counts.most_common(_MOST_LABELS))
    return f"{shown}, ..." if len(counts) > _MOST_LABELS else shown
