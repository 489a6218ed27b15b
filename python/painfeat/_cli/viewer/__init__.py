"""The page of ``painfeat inspect``, on which one looks at signals and corrects them."""

from argparse import Namespace
from base64 import b64encode
from collections import Counter, defaultdict
from collections.abc import Callable
from hashlib import sha256
from importlib.resources import files

from ..._features.processor import SignalProcessor
from ..._readers.corrections import CorrectionTable
from ..._readers.source import LabelledRecording, Source
from ..._readers.subjects import refuse_ambiguous
from ..._util.extras import require
from ...plot._event_locked import Trials
from ..messages import say
from ..page import check_page, picture, write_page
from ..sections import Picture, Section
from .sheets import Sheet, sheets_of, signal_data
from .table import PageTable, as_cell, short_paths

_SCRIPTS = ("signals.js", "table.js", "panel.js", "viewer.js")
#: In bytes. A larger page is written all the same, but a laptop's browser may labour.
_LARGE_PAGE = 300_000_000


class Viewer:
    """Gathers recordings for the page. It fails at once if that could not be written."""

    def __init__(
        self, arguments: Namespace, sources: list[Source], table: CorrectionTable, notes: list[str]
    ) -> None:
        check_page(arguments.output, arguments.inputs)
        self._scripts = _scripts()
        self._arguments, self._notes, self._table = arguments, notes, PageTable(table)
        self._source_counts = Counter(source.path for source in sources)
        self._files = short_paths(self._source_counts)
        self._sections: list[Section] = []
        self._sheets: list[Sheet] = []
        self._trials: dict[str, Trials] = defaultdict(Trials)
        self._captions: dict[str, str] = {}
        self._sources = {source.path: source for source in sources}
        #: The sources with trials whose subject is told by their path alone.
        self._named_by_path: list[Source] = []
        self._needs_subjects = False

    def add(
        self,
        section: Section,
        labelled: LabelledRecording,
        processors: list[SignalProcessor],
        processor_of: Callable[..., SignalProcessor],
    ) -> None:
        """Take a recording, with its summary and its signals' corrected `processors`."""
        recording, path, number = labelled.recording, section.title, len(self._sections)
        kinds = Counter(processor.signal.kind for processor in processors)
        signals = []
        for corrected in processors:
            signal, found = corrected.signal, corrected
            if not len(signal.values):
                continue
            if corrections := labelled.corrections.of([signal]):
                # The script applies the others, so that they can be taken back.
                accepted = [each for each in corrections if each.action == "accept"]
                found = processor_of(signal, corrections=accepted)
            signals.append(signal_data(corrected, found, self._arguments.window))
            # An axis of acceleration has no direction that a response would take.
            if len(recording.events) and signal.kind != "acc":
                # One file's GSR is another's EDA.
                name = signal.kind if signal.kind and kinds[signal.kind] == 1 else signal.name
                self._captions.setdefault(name, signal.name)
                self._trials[name].add(labelled.subject, corrected, recording.events)
        title, cells = self._files[path], {"file": as_cell(self._files[path])}
        if labelled.shares_file or self._source_counts[path] > 1:
            title, cells["subject"] = f"{title}, {labelled.subject}", as_cell(labelled.subject)
            self._needs_subjects = True
        elif len(recording.events) and labelled.subject == self._sources[path].subject:
            self._named_by_path.append(self._sources[path])
        self._sheets += sheets_of(title, recording, signals, {"recording": number, "cells": cells})
        self._table.place(number, labelled.corrections)
        self._sections.append(section)

    def add_unreadable(self, path: str, cause: str) -> None:
        """List a file all the same."""
        content = {"recording": len(self._sections), "panels": [], "start": 0, "end": 1}
        self._sheets.append(Sheet(self._files[path], content, is_readable=False))
        self._sections.append(Section(path, [f"It cannot be read: {cause}"]))

    def write(self) -> None:
        """Write the page."""
        path, means = self._arguments.output, self._mean_responses()
        write_page(
            path,
            f"Inspection of {', '.join(self._arguments.inputs[:3])}",
            self._sections,
            "viewer/viewer.html.j2",
            sheets=self._sheets,
            notes=self._notes,
            means=means,
            table=self._table.data(self._needs_subjects),
            scripts=self._scripts,
            style=_source("viewer.css"),
        )
        if (size := path.stat().st_size) > _LARGE_PAGE:
            say(f"{path} has {size / 1e6:,.0f} MB: if it opens slowly, inspect fewer files at once")

    def _mean_responses(self) -> list[Picture]:
        """Draw them, unless it is unclear who the subjects are, on whom the intervals rest."""
        try:
            if not self._arguments.subject_from:
                refuse_ambiguous(self._named_by_path)
        except ValueError as question:
            self._notes.append(f"no mean response is drawn: {question}")
            say(self._notes[-1])
            return []
        drawn = {name: trials.draw() for name, trials in self._trials.items() if trials}
        return [picture(self._captions[name], figure) for name, figure in drawn.items()]


def _source(name: str) -> str:
    return files(__package__).joinpath(name).read_text("utf-8")


def _scripts() -> dict[str, str]:
    """Give BokehJS and our script by their hashes, as the page's policy lets no other run."""
    resources = require("bokeh.resources", "plot").Resources
    library = resources("inline", minified=True, components=["bokeh", "bokeh-api"]).js_raw
    scripts = [*library, "\n".join(map(_source, _SCRIPTS))]
    return {b64encode(sha256(text.encode()).digest()).decode(): text for text in scripts}
