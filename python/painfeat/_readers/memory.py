"""Turns Signals and Recordings that are in memory into sources."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias

from .._core import UNNAMED
from .._signal.recording import Recording, Signal, standardised
from .._util.types import AnyPath
from .options import ReadOptions
from .read import apply_options
from .source import Source

Recorded: TypeAlias = Signal | Recording | Sequence[Signal | Recording]
#: Files and folders, one subject's recordings, or each subject's.
Inputs: TypeAlias = AnyPath | Iterable[AnyPath] | Recorded | Mapping[str, Recorded]


@dataclass(frozen=True, slots=True, kw_only=True)
class InMemory(Source):
    """A recording that needs no reading. Its `path` is only a name for its rows."""

    recording: Recording

    def _read(self, path: Path, options: ReadOptions) -> list[Recording]:
        # A unit is converted in place, and the samples are the user's.
        signals = standardised(
            replace(signal, values=signal.values.copy(), name=name or UNNAMED)
            for name, signal in self.recording.signals.items()
        )
        return [apply_options(replace(self.recording, signals=signals), options)]


def sources_in_memory(inputs: object) -> list[Source]:
    """Give a source for each recording. Without a key, its subject is the one that it states."""
    sources: list[Source] = []
    for key, held in inputs.items() if isinstance(inputs, Mapping) else [("", inputs)]:
        is_list = isinstance(held, list | tuple)
        items: Any = held if is_list else [held]
        if key != "" and not items:
            raise ValueError(f"the subject {key!r} has no recording")
        if len({item.name for item in items if isinstance(item, Signal)}) > 1:
            raise ValueError("a list is one recording after another: put channels in a Recording")
        for place, recording in enumerate(map(_as_recording, items)):
            name = f"{key}[{place}]" if is_list else str(key)
            sources.append(InMemory(name, str(key) or recording.subject, recording=recording))
    return sources


def _as_recording(item: Signal | Recording) -> Recording:
    for signal in item.signals.values() if isinstance(item, Recording) else [item]:
        if not isinstance(signal, Signal):
            raise TypeError(
                f"inputs are either paths, or Signals and Recordings, got {type(signal).__name__}. "
                "Wrap raw samples as in {'P1': pf.io.Signal(x, fs=4, name='EDA')}"
            )
    return item if isinstance(item, Recording) else Recording({item.name: item})
