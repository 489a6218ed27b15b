"""``painfeat inspect``."""

from argparse import Namespace
from collections import Counter
from datetime import date
from functools import partial
from pathlib import Path

import numpy as np

from .._features.hrv import HRV, checked_intervals, interval_rows
from .._features.processor import SignalProcessor
from .._features.quality import USABLE
from .._readers.corrections import CorrectionTable, Outcomes, read_corrections
from .._readers.find import find_sources
from .._readers.options import ReadOptions
from .._readers.pairing import with_corrections
from .._readers.read import cause_of
from .._readers.source import LabelledRecording
from .._readers.subjects import with_subjects
from .._signal.recording import Signal
from .._util.parameters import positive
from ..plot._signals import judged_windows
from .messages import FAILED, SOME_FILES_FAILED, say
from .sections import Section, printable
from .viewer import Viewer

_MOST_LABELS = 10


def run(arguments: Namespace) -> int:
    """Print each recording's signals, events and notes."""
    positive("--window", arguments.window)
    signals = arguments.signal and tuple(arguments.signal)
    options = ReadOptions.among(vars(arguments) | {"signals": signals, "timezone": None})
    table = CorrectionTable(None, [])
    if arguments.corrections:
        table = read_corrections(arguments.corrections)
    sources, notes = find_sources(arguments.inputs, arguments.subject_from == "parent")
    sources = with_subjects(sources, arguments.subject_from, options)
    sources = with_corrections(sources, table, options)
    viewer = Viewer(arguments, sources, table, notes) if arguments.output else None
    failed = 0
    outcomes: Outcomes = {}
    for note in notes:
        say(note)
    for source in sources:
        sections = []
        try:
            for labelled in source.recordings(Path(source.path), options):
                sections.append(_inspect(source.path, labelled, arguments, viewer))
                outcomes |= labelled.corrections.outcomes()
        except Exception as error:
            say(f"{source.path}: {cause_of(error, source.path)}")
            failed += 1
            if viewer:
                viewer.add_unreadable(source.path, cause_of(error, source.path))
        for section in sections:
            first, *others = map(printable, section.lines)
            print("\n  ".join([printable(section.title), first, *section.table_lines(), *others]))
    for note in table.notes(outcomes):
        say(f"{table.path}: {note}")
    if viewer and failed < len(sources):
        viewer.write()
    if not failed:
        return 0
    return FAILED if failed == len(sources) else SOME_FILES_FAILED


def _inspect(
    path: str, labelled: LabelledRecording, arguments: Namespace, viewer: Viewer | None
) -> Section:
    """Describe a recording, with a table of its signals, and put it on the page."""
    processor_of = partial(
        SignalProcessor, invert=arguments.invert, mains=arguments.mains, axes=labelled.axes
    )
    titles = ["signal", "kind", "rate", "unit", "length"]
    rows = [[*titles, f"usable in {arguments.window:g} s windows"]]
    processors = []
    for name, signal in labelled.recording.signals.items():
        processor = processor_of(signal, corrections=labelled.corrections.of([signal]))
        rows.append([name, *_facts(signal), _usable_share(processor, arguments.window)])
        processors.append(processor)
    if labelled.corrections.placed and labelled.recording.intervals.size:
        # Only measuring a device's intervals tells which corrections meet them.
        intervals = checked_intervals(*labelled.recording.intervals)
        interval_rows(*intervals, None, HRV.names, False, corrections=labelled.corrections.of([]))
    section = Section(path, _description(labelled), rows if processors else [])
    if viewer:
        viewer.add(section, labelled, processors, processor_of)
    return section


def _facts(signal: Signal) -> list[str]:
    length = f"{signal.duration:.6g} s"
    if signal.start:
        length += f" from {signal.start:.6g} s"
    return [signal.kind or "-", f"{signal.fs:.6g} Hz", signal.unit or "-", length]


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
