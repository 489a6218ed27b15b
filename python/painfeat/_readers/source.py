"""A source is one file's worth of work, which another process can do."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from .._signal.recording import Recording
from .labels import Span
from .options import ReadOptions
from .read import read_with


class LabelledRecording(NamedTuple):
    """One subject's recording, and its labelled spans if it has any."""

    subject: str
    recording: Recording
    spans: list[Span] | None


@dataclass(frozen=True, slots=True)
class Source:
    """A plain recording. The data sets' subclasses find their own spans."""

    #: As the user gave it.
    path: str
    subject: str
    spans: list[Span] | None = None

    def label_types(self) -> dict[str, type]:
        """Give the label columns that come with the file."""
        return {}

    def recordings(self, path: Path, options: ReadOptions) -> Iterator[LabelledRecording]:
        """Read the file, which lies at `path` for this process."""
        yield LabelledRecording(self.subject, read_with(path, options), self.spans)
