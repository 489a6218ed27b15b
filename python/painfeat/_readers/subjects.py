"""Gives recordings their subjects, and asks where their paths could be grouped in several ways."""

import math
import os
import re
import shlex
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from .._core import kind_of
from .._util.arg_names import AS_OPTIONS
from .find import may_hold_subjects
from .labels import loose_name
from .options import ReadOptions
from .source import Source
from .subject_patterns import (
    DATE,
    INITIALS,
    INITIALS_PATTERN,
    PERSON,
    SUBJECT,
    glued_patterns_for,
    pair_patterns_for,
    patterns_for,
    subject_in,
    words_of,
)

#: A recording's folders, and then its name.
Parts = tuple[str, ...]

# With one digit it is as often a session.
_S_CODE = re.compile(r"s\d\d+", re.I)
_NUMBERED = re.compile(rf"(?!{DATE.pattern})[^\W\d_]*\d+")
_NAME_AND_RUN = re.compile(r"([^\W\d_]+)[-_ ](?:run|ses|session|visit)[-_ ]?\d+", re.I)
#: The person usually comes first in a path, unless a later part has this many times the values.
_FIRST_WEIGHT = 2.5
_MOST_OFFERED = 7
_SHORT_FORMS = {SUBJECT: "name", f"{SUBJECT}/*": "parent"}


def with_subjects(sources: list[Source], choice: str | None, options: ReadOptions) -> list[Source]:
    """Apply ``code`` or a pattern. Data sets name their subjects themselves."""
    if choice is None or choice in ("name", "parent"):
        return sources
    named = [source for source in sources if source.parts]
    paths = [source.parts for source in named]
    subjects = _subjects(paths, choice)
    for source, subject in zip(named, subjects, strict=True):
        if not subject and Path(source.path).exists() and not may_hold_subjects(source, options):
            fault = "has no unmistakable code" if choice == "code" else f"does not fit {choice!r}"
            raise _question(f"{source.path} {fault}", paths)
    by_path = {source.path: subject for source, subject in zip(named, subjects, strict=True)}
    return [
        replace(source, subject=by_path.get(source.path) or source.subject) for source in sources
    ]


def refuse_ambiguous(sources: Iterable[Source]) -> None:
    """Ask who the subjects are, unless the recordings' names can only be one person each."""
    paths = [source.parts for source in sources if source.parts and Path(source.path).exists()]
    if len(paths) > 1 and (ambiguity := _ambiguity(paths)):
        raise _question(f"{ambiguity}, so one person could pass for two, or two for one", paths)


def some_of(subjects: Iterable[str]) -> str:
    """Give ``12 subject(s) (P01, P02, P03, ...)``."""
    names = list(dict.fromkeys(subjects))
    return f"{len(names):,} subject(s) ({_first_few(names)})"


def _first_few(names: list[str]) -> str:
    return ", ".join(names if len(names) <= 4 else [*names[:3], "..."])


def _below_root(paths: list[Parts]) -> list[Parts]:
    """Leave out the folders that hold all, unless the last of them is a person's."""
    root = os.path.commonprefix([path[:-1] for path in paths])  # noqa: RUF071
    is_person = root and (PERSON.fullmatch(root[-1]) or _S_CODE.fullmatch(root[-1]))
    return [path[len(root) - 1 if is_person else len(root) :] for path in paths]


def _words(parts: Iterable[str]) -> list[str]:
    """Give the words that could stand for a person."""
    return [word for part in parts for word in words_of(part) if not DATE.fullmatch(word)]


def _marked_codes(parts: Parts) -> list[str]:
    """Give the codes whose letters say that they are a person's, the surest first."""
    words = _words(reversed(parts))
    return [*filter(PERSON.fullmatch, words), *filter(_S_CODE.fullmatch, words)]


def _codes(paths: list[Parts]) -> list[str | None]:
    """Give each path's code, where that is unmistakable."""
    paths = _below_root(paths)
    words = [words_of(path[-1]) or [""] for path in paths]
    firsts = [first if _NUMBERED.fullmatch(first) else None for first, *_ in words]
    stems = {first.rstrip("0123456789").casefold() for first in firsts if first}
    others = {word for each in words for word in each[1:] if word.isalpha() and len(word) > 2}
    # f14 of f14_a is a code. T1 of T1_anna is not, nor T01 beside far more names, nor anna01
    # beside ben01.
    if (
        not any(re.search(r"\d\d", first) for first in firsts if first)
        or 1 < len(set(firsts)) <= len(others) / _FIRST_WEIGHT
        or sum(len(stem) > 1 for stem in stems) > 1
        or any(_words(path[:-1]) for path in paths)
    ):
        runs = [_NAME_AND_RUN.fullmatch("/".join(path)) for path in paths]
        firsts = [run[1] if run else None for run in runs]
    return [
        next(iter(_marked_codes(path)), first) for path, first in zip(paths, firsts, strict=True)
    ]


def _ambiguity(paths: list[Parts]) -> str:
    """Say why the names might not be one person each, or nothing."""
    paths = _below_root(paths)
    name, count = Counter(loose_name(path[-1]) for path in paths).most_common(1)[0]
    if count > 1:
        first = next(path[-1] for path in paths if loose_name(path[-1]) == name)
        return f"{count} recordings are called {first}"
    codes = [code for path in paths for code in {*map(loose_name, _marked_codes(path))}]
    has_codes = len(codes) == len(set(codes)) and all(_marked_codes(path[-1:]) for path in paths)
    # P1 and ID1 can count phases or recordings, but sub-01 says what it is.
    if has_codes and all(code.startswith(("sub", "pa", "vp")) for code in codes):
        return ""
    first_paths: dict[str, str] = {}
    # A1 A2 B1 B2 may be two people's runs. S01 S02 f01 f02 are codes.
    letters = {word[0] for path in paths for word in _words(path) if re.fullmatch(r"\D\d", word)}
    words_by_path = {"/".join(path): _shareable(path, len(letters) > 1) for path in paths}
    counts = Counter(word for words in words_by_path.values() for word in words)
    in_all = _people_in_all(paths)
    for shown, words in words_by_path.items():
        for word, spelling in words.items():
            first = first_paths.setdefault(word, shown)
            if first != shown and (counts[word] < len(paths) or word in in_all):
                return f"{first} and {shown} share {spelling}"
    if patterns := glued_patterns_for([path[-1] for path in paths]):
        return f"the names recur in two parts, as in {patterns[0]}"
    # Files gathered from unlike places have no level of folders that could be the people.
    are_in_folders = len(set(map(len, paths))) == 1 or all(map(_marked_codes, paths))
    for path in [] if has_codes else paths:
        name_words = {*map(loose_name, _words(path[-1:]))}
        if DATE.search(path[-1]) and all(counts[word] == len(paths) for word in name_words):
            return f"only a date sets the name of {'/'.join(path)} apart"
        for word in map(loose_name, _words(path[:-1])):
            if are_in_folders and word not in name_words and counts[word] < len(paths):
                return f"in {'/'.join(path)}, a folder or the name could be the subject"
    return ""


def _shareable(path: Parts, with_lone_letters: bool) -> dict[str, str]:
    """Give a path's words by their loose names, the name's first, with ``anna`` of ``anna2``."""
    words = _words(reversed(path))
    stems = [match[1] for word in words if (match := re.fullmatch(r"(\D+)\d+", word))]
    stems = [stem for stem in stems if with_lone_letters or len(stem) > 1]
    return {loose_name(word): word for word in words + stems + INITIALS.findall("/".join(path))}


def _people_in_all(paths: list[Parts]) -> set[str]:
    """Give what may be the only person, as in ``P01_a P01_b`` or ``heat_anna cold_anna``."""
    codes = _codes(paths)
    if codes[0] and len({loose_name(code or "") for code in codes}) == 1:
        return {loose_name(codes[0])}
    first, *others = _words(paths[0][-1:]) or [""]
    is_numbered = any(word.isdigit() or re.search(r"\d\d", word) for word in [first, *others])
    if is_numbered or not others or PERSON.fullmatch(first):
        return set()
    # The eda of anna_eda says what was recorded.
    words = [first, *(word for word in others if not kind_of(word, ""))]
    return {loose_name(word) for word in words if word.isalpha()}


def _subjects(paths: list[Parts], choice: str) -> list[str | None]:
    """Give each path's subject, or None where the choice does not tell it."""
    if choice == "name" or not paths:
        return [path[-1] for path in paths]
    if choice == "code":
        found = _codes(paths)
        if not any(found) and _ambiguity(paths):
            return found
    else:
        found = [
            subject_in(path, f"{SUBJECT}/*" if choice == "parent" else choice) for path in paths
        ]
    spellings: dict[str, str] = {}
    subjects = []
    for path, subject in zip(_below_root(paths), found, strict=True):
        # Beside anna_1 and anna_2, ben needs no more than his name.
        is_bare = len(path) == len(words_of(path[-1])) == 1 and (any(found) or choice == "code")
        name = subject or (path[-1] if is_bare else None)
        subjects.append(name and spellings.setdefault(loose_name(name), name))
    return subjects


def _candidates(paths: list[Parts]) -> list[str]:
    """Give the choices that take a part of the paths, from the left to the right."""
    below_root = _below_root(paths)
    depth = max(map(len, below_root))
    choices = ["code"] if all(map(_marked_codes, below_root)) else []
    for level in reversed(range(depth)):
        # Names of one shape have the same patterns.
        names = [path[-1 - level] for path in below_root if level < len(path)]
        examples = {re.sub(r"\d+", "0", re.sub(r"[^\W\d_]+", "a", name)): name for name in names}
        patterns = [each for name in examples.values() for each in patterns_for(name)]
        choices += [pattern + "/*" * level for pattern in patterns if pattern != SUBJECT]
        choices.append(SUBJECT + "/*" * level)
    choices += pair_patterns_for("/".join(below_root[0]))
    return [_SHORT_FORMS.get(choice, choice) for choice in dict.fromkeys(choices)]


def _could_be_person(subject: str, path: Parts) -> bool:
    """Tell whole words of the path, or a word's letters or digits, from a date or a scrap."""
    words = _words(path) + INITIALS.findall("/".join(path))
    pieces = {piece for word in words for piece in (word, *re.split(r"(\d+)", word))}
    return all(loose_name(word) in map(loose_name, pieces) for word in words_of(subject))


def _likelihood(subjects: set[str], is_first: bool) -> float:
    """Score a grouping. A study has more people than conditions, and a person is one word."""
    if any(len(words_of(subject)) > 1 for subject in subjects):
        return 0
    are_later_letters = not is_first and all(re.fullmatch("[A-Za-z]", name) for name in subjects)
    if are_later_letters or all(re.fullmatch(r"\D*\d", subject) for subject in subjects):
        return len(subjects) - 0.5  # These may count runs.
    return len(subjects) * (_FIRST_WEIGHT if is_first else 1)


def _groupings(paths: list[Parts]) -> dict[str, list[str]]:
    """Give the choices that group the paths differently, the likeliest first."""
    scores: dict[str, float] = {}
    partitions: set[tuple[int, ...]] = set()
    glued = glued_patterns_for([path[-1] for path in paths])
    for choice in glued + _candidates(paths):
        subjects = [subject for subject in _subjects(paths, choice) if subject]
        numbers = {subject: number for number, subject in enumerate(dict.fromkeys(subjects))}
        partition = tuple(numbers[subject] for subject in subjects)
        if len(subjects) < len(paths):
            continue
        # A group with its code, as patients_P01, is worth showing beside the group alone.
        adds_code = choice.count(SUBJECT) > 1 and "code" in scores and "/" + SUBJECT in choice
        # The 2 of S3_2 is no person beside S1 and S3.
        is_tail = choice[0] == "*" and any(path[-1] in numbers for path in paths)
        is_each_alone = len(numbers) == len(paths)
        if (is_tail and is_each_alone) or (partition in partitions and not adds_code):
            continue
        if choice not in glued and not all(map(_could_be_person, subjects, paths)):
            continue
        is_first = len(numbers) > 1 and not any(map(any, partitions))
        is_code = choice in ("code", INITIALS_PATTERN)
        scores[choice] = math.inf if is_code else _likelihood(set(numbers), is_first)
        partitions.add(partition)
    offered = [*sorted(scores, key=scores.__getitem__, reverse=True)[:_MOST_OFFERED], "name"]
    if len({path[-1] for path in paths}) < len(paths):
        offered.append("/".join([SUBJECT] * max(2, min(map(len, _below_root(paths))))))
    return {choice: list(filter(None, _subjects(paths, choice))) for choice in offered}


def _question(ambiguity: str, paths: list[Parts]) -> ValueError:
    """Show the likeliest grouping and the others, each with the option that chooses it."""
    groupings = _groupings(paths)
    likeliest, *others = (f"{_option(key)} for {some_of(groupings[key])}" for key in groupings)
    subjects = next(iter(groupings.values()))
    example, _ = Counter(subjects).most_common(1)[0]
    by_path = zip(_below_root(paths), subjects, strict=True)
    members = [str(Path(*path)) for path, subject in by_path if subject == example]
    text = f"{ambiguity}. The likeliest is {likeliest}, where {example} has {_first_few(members)}"
    return ValueError(f"{text}. Add that, or {', or '.join(others)}" if others else text)


def _option(choice: str) -> str:
    if AS_OPTIONS.get():
        return f"--subject-from {shlex.quote(choice)}"
    return f"subject_from={choice!r}"
