"""Gives recordings their subjects, and asks where their paths could be grouped in several ways."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from .._core import ambiguity_of, question_of_subjects, subjects_of
from .find import may_hold_subjects
from .options import ReadOptions
from .source import Source


def with_subjects(sources: list[Source], choice: str | None, options: ReadOptions) -> list[Source]:
    """Apply ``code`` or a pattern. Data sets name their subjects themselves."""
    if choice is None or choice in ("name", "parent"):
        return sources
    named = [source for source in sources if source.parts]
    paths = [source.parts for source in named]
    subjects = subjects_of(paths, choice)
    for source, subject in zip(named, subjects, strict=True):
        if not subject and Path(source.path).exists() and not may_hold_subjects(source, options):
            fault = "has no unmistakable code" if choice == "code" else f"does not fit {choice!r}"
            raise question_of_subjects(f"{source.path} {fault}", paths)
    by_path = {source.path: subject for source, subject in zip(named, subjects, strict=True)}
    return [
        replace(source, subject=by_path.get(source.path) or source.subject) for source in sources
    ]


def refuse_ambiguous(sources: Iterable[Source]) -> None:
    """Ask who the subjects are, unless the recordings' names can only be one person each."""
    paths = [source.parts for source in sources if source.parts and os.access(source.path, os.F_OK)]
    if len(paths) > 1 and (ambiguity := ambiguity_of(paths)):
        doubt = f"{ambiguity}, so one person could pass for two, or two for one"
        raise question_of_subjects(doubt, paths)
