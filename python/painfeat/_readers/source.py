"""A source is one file's worth of work, which another process can do."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from .._signal.recording import Recording
from .formats.e4 import read_e4
from .label_times import Origin, Span, placed, touching
from .labels import Labels
from .options import ReadOptions
from .read import cause_of, finished, read_all


class LabelledRecording(NamedTuple):
    """One subject's recording, and its labelled spans if it has any."""

    subject: str
    recording: Recording
    spans: list[Span] | None
    spans_are_meant_to_overlap: bool = False
    #: The rows of the user's labels that it has taken.
    origins: tuple[Origin, ...] = ()
    #: Whether its file holds other subjects too.
    has_company: bool = False


@contextmanager
def naming_subject(subject: str, has_company: bool) -> Iterator[str]:
    """Start errors with the subject if its file holds others too, and give those words."""
    whose = f"subject {subject!r}: " * has_company
    try:
        yield whose
    except ValueError as error:
        raise ValueError(whose + cause_of(error)) from error


@dataclass(frozen=True, slots=True)
class Source:
    """A plain recording. The data sets' subclasses find their own spans."""

    #: As the user gave it.
    path: str
    subject: str
    #: The user's labels of this subject, or of all those that the file may hold.
    labels: Labels | None = None

    def label_types(self) -> dict[str, type]:
        """Give the label columns that come with the file."""
        return {}

    def _read(self, path: Path, options: ReadOptions) -> list[Recording]:
        return read_all(path, options)

    def recordings(self, path: Path, options: ReadOptions) -> Iterator[LabelledRecording]:
        """Read the file, which lies at `path` for this process."""
        found = self._read(path, options)
        people = {own.subject: own for own in found} if len(found) > 1 else {self.subject: found[0]}
        made = partial(LabelledRecording, has_company=len(found) > 1)
        if self.labels is None:
            yield from (made(subject, own, None) for subject, own in people.items())
            return
        names = self.labels.match(people)
        if not names:
            raise ValueError(
                f"the labels have none of its subjects, such as {next(iter(people))!r}"
            )
        notes = tuple(
            f"left out: the labels have no subject {own!r}" for own in people if own not in names
        )
        for subject, own in people.items():
            if subject in names:
                stated = self.labels.spans[names[subject]]
                if self.labels.are_shared:
                    stated = touching(stated, own, options.zone())
                    whose = f"subject {subject!r}" if len(found) > 1 else "its subject"
                    notes += (f"left out: no label of {whose} lies in it",) * (not stated)
                with naming_subject(subject, len(found) > 1):
                    spans = placed(stated, own, options.zone())
                origins = tuple(row.origin for row in stated)
                yield made(subject, replace(own, notes=own.notes + notes), spans, origins=origins)
                notes = ()


@dataclass(frozen=True, slots=True)
class RenamedE4(Source):
    """One subject's E4 files, such as ``P01_EDA.csv``, among other people's."""

    names: tuple[str, ...] = ()

    def _read(self, path: Path, options: ReadOptions) -> list[Recording]:
        return [finished(read_e4([path.with_name(name) for name in self.names], options), options)]
