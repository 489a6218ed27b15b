"""A source is one file's worth of work, which another process can do."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import KW_ONLY, dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from .._core import EVERY_AXIS, match_names
from .._signal.recording import Recording, Signal, axes_among
from .corrections import CorrectionRow, RecordingCorrections, placed_in
from .formats.e4 import read_e4
from .label_times import Origin, Span, spans_in_seconds, spans_touching
from .labels import Labels
from .options import ReadOptions
from .read import apply_options, cause_of, read_all


class LabelledRecording(NamedTuple):
    """One subject's recording, and its labelled spans if it has any."""

    subject: str
    recording: Recording
    spans: list[Span] | None
    spans_are_meant_to_overlap: bool = False
    #: The rows of the user's labels that its spans come from.
    origins: tuple[Origin, ...] = ()
    #: Whether its file holds other subjects too.
    shares_file: bool = False
    #: Gives its axes of acceleration, even if they were not among the signals to read.
    axes: Callable[[], Sequence[Signal]] = tuple
    corrections: RecordingCorrections = RecordingCorrections()


@contextmanager
def naming_subject(subject: str, shares_file: bool) -> Iterator[str]:
    """Start errors with the subject if its file holds others too, and give those words."""
    whose = f"subject {subject!r}: " if shares_file else ""
    try:
        yield whose
    except ValueError as error:
        raise ValueError(whose + cause_of(error)) from error


class DataSet(NamedTuple):
    """A published study whose files bring their labels."""

    title: str
    fs: int
    window_samples: int
    #: As they stand in its ``np-dataset`` folder.
    columns: list[str]
    label_types: dict[str, type]
    #: Each label's file in that folder.
    label_files: dict[str, str]


@dataclass(frozen=True, slots=True)
class Source:
    """A plain recording. The data sets' subclasses find their spans themselves."""

    #: As the user gave it.
    path: str
    subject: str
    #: The user's labels of this subject, or of all those that the file may hold.
    labels: Labels | None = None
    _: KW_ONLY
    #: Its folders and then its name, unless BIDS, a device or a data set states its subject.
    parts: tuple[str, ...] = ()
    data_set: DataSet | None = None
    corrections: tuple[CorrectionRow, ...] = ()

    def _read(self, path: Path, options: ReadOptions) -> list[Recording]:
        return read_all(path, options)

    def axes_finder(self, path: Path, options: ReadOptions) -> Callable[[Recording], list[Signal]]:
        """Give what finds the acceleration of a recording that was read with these options."""
        # A stated rate need not be the axes', so the signals that have it are read with them.
        others = options.signals if options.fs and options.signals else ()

        @cache
        def read_again() -> dict[str, list[Signal]]:
            try:
                whole = self._read(path, replace(options, signals=(*others, EVERY_AXIS), unit=None))
            except Exception:  # Acceleration that is absent or damaged must cost no rows.
                return {}
            return {recording.subject: axes_among(recording) for recording in whole}

        return (lambda read: read_again().get(read.subject, [])) if options.signals else axes_among

    def recordings(self, path: Path, options: ReadOptions) -> Iterator[LabelledRecording]:
        """Read the file, which lies at `path` for this process."""
        placed_rows = set[int]()
        for labelled in self._recordings(path, options):
            rows = self.corrections
            if rows and labelled.shares_file:
                cells = {row.subject for row in rows}
                theirs = {
                    cell for cell in cells if not cell or match_names([labelled.subject], [cell])
                }
                rows = tuple(row for row in rows if row.subject in theirs)
            if again := [row.line for row in rows if row.place in placed_rows]:
                raise ValueError(
                    f"it holds several recordings, so line {again[0]} of the corrections must say "
                    "in a column subject which one it is for"
                )
            if rows:
                placed_rows.update(row.place for row in rows)
                placed = self.corrections_in(labelled.recording, rows, path, options)
                labelled = labelled._replace(corrections=placed)
            yield labelled

    def corrections_in(
        self, read: Recording, rows: Sequence[CorrectionRow], path: Path, options: ReadOptions
    ) -> RecordingCorrections:
        """Place some rows in one of its recordings, which was read with these options."""

        @cache
        def whole() -> Recording:
            if options.signals and not self.data_set:
                # Signals that nobody asked for can be unreadable, and must cost no rows.
                with suppress(Exception):
                    return self._read(path, replace(options, signals=None, unit=None))[0]
            return read

        return placed_in(read, rows, options.zone(), whole)

    def _recordings(self, path: Path, options: ReadOptions) -> Iterator[LabelledRecording]:
        recordings, axes_of = self._read(path, options), self.axes_finder(path, options)
        shares_file = len(recordings) > 1
        labelled = partial(LabelledRecording, shares_file=shares_file)
        by_subject = {
            (recording.subject if shares_file else self.subject): recording
            for recording in recordings
        }
        if self.labels is None:
            for subject, recording in by_subject.items():
                yield labelled(subject, recording, None, axes=partial(axes_of, recording))
            return
        names = self.labels.match(by_subject)
        if not names:
            raise ValueError(
                f"the labels have none of its subjects, such as {next(iter(by_subject))!r}"
            )
        notes = [
            f"left out: the labels have no subject {subject!r}"
            for subject in by_subject
            if subject not in names
        ]
        for subject, recording in by_subject.items():
            if subject not in names:
                continue
            rows = self.labels.spans[names[subject]]
            if self.labels.are_shared:
                rows = spans_touching(rows, recording, options.zone())
                if not rows:
                    whose = f"subject {subject!r}" if shares_file else "its subject"
                    notes.append(f"left out: no label of {whose} lies in it")
            with naming_subject(subject, shares_file):
                spans = spans_in_seconds(rows, recording, options.zone())
            noted = replace(recording, notes=(*recording.notes, *notes)) if notes else recording
            origins = tuple(row.origin for row in rows)
            yield labelled(subject, noted, spans, origins=origins, axes=partial(axes_of, recording))
            notes = []


@dataclass(frozen=True, slots=True)
class RenamedE4(Source):
    """One subject's E4 files, such as ``P01_EDA.csv``, among other people's."""

    names: tuple[str, ...] = ()

    def _read(self, path: Path, options: ReadOptions) -> list[Recording]:
        return [
            apply_options(read_e4([path.with_name(name) for name in self.names], options), options)
        ]
