"""A source is one file's worth of work, which another process can do."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from .._signal.recording import Recording
from .formats.e4 import read_e4
from .label_times import Span, placed, touching
from .labels import Labels
from .options import ReadOptions
from .read import finished, read_all


class LabelledRecording(NamedTuple):
    """One subject's recording, and its labelled spans if it has any."""

    subject: str
    recording: Recording
    spans: list[Span] | None
    spans_are_meant_to_overlap: bool = False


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
        if self.labels is None:
            yield from (LabelledRecording(subject, own, None) for subject, own in people.items())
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
                    notes += ("left out: none of its subject's labels lies in it",) * (not stated)
                spans = placed(stated, own, options.zone())
                yield LabelledRecording(subject, replace(own, notes=own.notes + notes), spans)
                notes = ()


@dataclass(frozen=True, slots=True)
class RenamedE4(Source):
    """One subject's E4 files, such as ``P01_EDA.csv``, among other people's."""

    names: tuple[str, ...] = ()

    def _read(self, path: Path, options: ReadOptions) -> list[Recording]:
        return [finished(read_e4([path.with_name(name) for name in self.names], options), options)]
