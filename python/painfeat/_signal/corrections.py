"""What a person who has looked at a signal says of it. The core's processor applies that."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass


@dataclass
class Correction:
    """One correction, in seconds on its recording's clock. A moment ends where it starts."""

    action: str
    start: float
    end: float
    #: Whether it has met a part of a signal, a beat or a response so far.
    is_matched: bool = False


def for_core(corrections: Iterable[Correction]) -> list[tuple[str, float, float]]:
    """Give corrections as the core takes them."""
    return [(each.action, each.start, each.end) for each in corrections]


def note_matches(corrections: Sequence[Correction], matched: Iterable[bool]) -> None:
    """Keep the core's word on which of one signal's corrections it has used."""
    for correction, is_matched in zip(corrections, matched, strict=True):
        correction.is_matched |= is_matched
