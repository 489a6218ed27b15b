"""Tells when several files' names mean one person, who must not pass for several."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from .._util.spelling import spelled
from .source import Source

_EDGE = r"(?<![^\W_])"
# Only a prefix like these makes a number a person's wherever it stands. s1 can be a session.
_PERSON = re.compile(
    rf"{_EDGE}(?:(?:sub|subj|subject|participant|patient|vp|pp|id)[-_ ]?\d+|p\d+|s\d\d+)", re.I
)
_FIRST_NUMBER = re.compile(r"\D*\d+")
_DATE = re.compile(r"\D*(?:19|20)\d\d[-_.]?\d\d[-_.]?\d\d")
_RUN = r"(?:[a-z]|(?:run|ses|session|day|visit|part|trial|block|rec)[-_ ]?\d+|pre|post)"
_AFTER_CODE = re.compile(rf"[\W_]|{_RUN}?$", re.I)
_NAME_BEFORE_RUN = re.compile(
    r"(\D*[^\W\d_])[\W_](?:run|ses|session|visit)[-_ ]?\d+(?![^\W_])", re.I
)
_ENDS_AS_RUN = re.compile(rf"(?:[\W_]|\d){_RUN}$", re.I)


def code_of(name: str) -> str:
    """Give ``P01`` of ``P01_run2`` and of ``rest_P01``, ``f14`` of ``f14_a``, or else the name."""
    # In anna_run1 the only number is the run's.
    if not _PERSON.search(name) and (named := _NAME_BEFORE_RUN.match(name)):
        return named[1]
    found = _PERSON.search(name) or (None if _DATE.match(name) else _FIRST_NUMBER.match(name))
    return found[0] if found and _AFTER_CODE.match(name, found.end()) else name


def by_code(sources: list[Source]) -> list[Source]:
    """Give each recording the code in its name as its subject. A data set names its own."""
    return [
        own if own.label_types() else replace(own, subject=code_of(own.subject)) for own in sources
    ]


def refuse_shared_codes(subjects: Iterable[str]) -> None:
    """Ask whether names such as ``P01_run1`` and ``P01_run2`` are one subject."""
    groups: defaultdict[str, list[str]] = defaultdict(list)
    for name in dict.fromkeys(subjects):
        groups[code_of(name).casefold()].append(name)
    for first, *others in groups.values():
        # What every name starts with is rather the study's or the device's, as in E4_anna.
        is_common = len(groups) == 1 and not _PERSON.search(first)
        if others and (not is_common or _ENDS_AS_RUN.search(others[0])):
            raise ValueError(
                f"{first} and {others[0]} look like two recordings of one person, who would then "
                f"be in several folds. Set {spelled('subject_from')} to code if both are "
                f"{code_of(first)}, or to name if each is a subject"
            )
