"""Tells when several files' names mean one person, who must not pass for several."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from .._util.arg_names import arg_name
from .conditions import is_condition, names_nobody, persons_of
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
    code = _PERSON.search(name)
    # In anna_run1 the only number is the run's.
    if not code and (before_run := _NAME_BEFORE_RUN.match(name)):
        return before_run[1]
    if not code and not _DATE.match(name):
        code = _FIRST_NUMBER.match(name)
    return code[0] if code and _AFTER_CODE.match(name, code.end()) else name


def codes_of(names: Iterable[str]) -> dict[str, str]:
    """Give each name's person: its code, or else what the study's other names show it to be."""
    codes = {name: code_of(name) for name in names}
    # In day1_anna, the first number is no person's.
    codes |= {name: name for name, code in codes.items() if is_condition(code)}
    unsure = {name: code for name, code in codes.items() if not _PERSON.search(code)}
    if len({code.casefold() for code in codes.values()}) == 1:
        # What every name starts with can be the study's or the device's, as in E4_anna_heat.
        persons = persons_of(unsure)
        if len(set(persons.values())) < len(persons):
            codes |= persons
    else:
        persons = persons_of(dict.fromkeys(unsure.values()))
        codes |= {name: persons[code] for name, code in unsure.items()}
    spellings: dict[str, str] = {}
    return {name: spellings.setdefault(code.casefold(), code) for name, code in codes.items()}


def by_code(sources: list[Source]) -> list[Source]:
    """Give each recording the code in its name as its subject. A data set names its own."""
    nameless = _nameless([source.subject for source in sources])
    names = [
        Path(source.path).absolute().parent.name if source.subject in nameless else source.subject
        for source in sources
    ]
    codes = codes_of(names)
    return [
        source if source.label_types() else replace(source, subject=codes[name])
        for source, name in zip(sources, names, strict=True)
    ]


def _nameless(subjects: list[str]) -> list[str]:
    """Give the names that several files have and no person, as in anna/rest and ben/rest."""
    return [name for name, count in Counter(subjects).items() if count > 1 and names_nobody(name)]


def refuse_shared_codes(subjects: Iterable[str]) -> None:
    """Ask whether names such as ``P01_run1`` and ``P01_run2`` are one subject."""
    names = list(subjects)
    option = arg_name("subject_from")
    if nameless := _nameless(names):
        name = nameless[0]
        raise ValueError(
            f"several recordings are called {name}, which is no person's name. Set {option} to "
            f"parent if their folders name the subjects, or to name if {name} is one subject"
        )
    codes = codes_of(names)
    groups = defaultdict(list)
    for name, code in codes.items():
        groups[code].append(name)
    for code, (first, *others) in groups.items():
        # What every name starts with is rather the study's or the device's, as in E4_anna.
        is_common = len(groups) == 1 and not _PERSON.search(first)
        if others and (
            not is_common
            or _ENDS_AS_RUN.search(others[0])
            or len(set(persons_of(codes).values())) == 1
        ):
            raise ValueError(
                f"{first} and {others[0]} look like two recordings of one person, who would then "
                f"be in several folds. Set {option} to code if both are {code}, or to name if "
                "each is a subject"
            )
