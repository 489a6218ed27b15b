"""The words of a recording's name, and patterns such as ``*_{subject}`` that choose among them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import combinations, pairwise
from unicodedata import east_asian_width

SUBJECT = "{subject}"
DATE = re.compile(
    r"(?:(?:19|20)\d\d[-_.]?[01]\d[-_.]?[0-3]\d|[0-3]\d[-_.][0-3]\d[-_.](?:19|20)\d\d)"
    r"(?:[T_ -]\d\d[-.:]\d\d(?:[-.:]\d\d)?|T\d{4,6})?(?!\d)"
)
#: A code that can only be a person's.
PERSON = re.compile(r"(?i:(?:sub(?:j|ject)?|participant|patient|vp|pp?|id)[-_ ]?\d+)")
#: The last of several capitals can start a word too, as in ``ABHeat``.
INITIALS = re.compile(r"[A-Z]{2,}(?=[A-Z][a-z])")
INITIALS_PATTERN = f"{SUBJECT}[A-Z][a-z]*"
# Letters end between a small one and a capital, as in preAB and ABpre, and take along the digits.
_LETTER = r"(?!(?<=[a-z])[A-Z]|(?<=[A-Z]{2})[a-z])[^\W\d_]"
_WORD = re.compile(rf"{DATE.pattern}|{PERSON.pattern}|[^\W\d_](?:{_LETTER})*\d*|\d+")
_WILDCARD = re.compile(r"(\{subject\}|\{[^{}/,]*,[^{}/]*\}|\*|\?|\[[^\]/]+\])")
_WILDCARDS = {SUBJECT: "([^/]+?)", "*": "[^/]*", "?": "[^/]"}


def words_of(name: str) -> list[str]:
    """Give ``P01``, ``T1``, ``Heat`` and ``2024-03-11`` of ``P01T1Heat_2024-03-11``."""
    return _WORD.findall(name)


@lru_cache
def _expression(pattern: str) -> re.Pattern[str]:
    pieces = _WILDCARD.split(pattern)
    pieces[::2] = map(re.escape, pieces[::2])
    pieces[1::2] = map(_translated, pieces[1::2])
    try:
        return re.compile("".join(pieces))
    except re.error as error:
        raise ValueError(f"{pattern!r} is no pattern: {error.msg}") from error


def _translated(wildcard: str) -> str:
    if wildcard.startswith("{") and wildcard != SUBJECT:
        return f"(?:{'|'.join(map(re.escape, wildcard[1:-1].split(',')))})"
    return _WILDCARDS.get(wildcard, wildcard.replace("[!", "[^"))


def subject_in(parts: tuple[str, ...], pattern: str) -> str | None:
    """Give the subject in a path's last parts, or None if they do not fit the pattern."""
    depth = pattern.count("/") + 1
    match = _expression(pattern).fullmatch("/".join(parts[-depth:]))
    return "_".join(match.groups()) if match else None


def patterns_for(name: str) -> Iterator[str]:
    """Give patterns that take one word of this name, the simplest form first."""
    words = list(_WORD.finditer(name))
    if len(words) == 1 and (numbered := re.fullmatch(r"([^\W\d_]{2,}|\D(?=.$))\d+", name)):
        yield f"{SUBJECT}[0-9]*"
        yield f"*{_class_of(numbered[1][-1])}{SUBJECT}"
    before, after = [], []
    for word, following in pairwise(words):
        gap = name[word.end() : following.start()]
        before.append("*" + (gap or _class_of(word[0][-1])))
        after.append((gap or _class_of(following[0][0])) + "*")
    for place in range(len(words)):
        short = "".join([*before[:place][-1:], SUBJECT, *after[place:][:1]])
        yield short
        yield "".join([*before[:place], SUBJECT, *after[place:]])
        yield re.sub(r"(?<=[*}])[-_ .]", "[-_ .]", short)
    if INITIALS.match(name):
        yield INITIALS_PATTERN


def pair_patterns_for(path: str) -> Iterator[str]:
    """Give patterns that take two words of this path, such as a group and a number within it."""
    words, gaps = words_of(path), _WORD.split(path)
    # A star could swallow a part of a date, whose separators mislead it.
    others = [re.sub(r"\d", "?", word) if DATE.fullmatch(word) else "*" for word in words]
    for pair in combinations(range(len(words)), 2) if all(gaps[1:-1]) else ():
        slots = [SUBJECT if place in pair else other for place, other in enumerate(others)]
        yield gaps[0] + "".join(slot + gap for slot, gap in zip(slots, gaps[1:], strict=True))


def glued_patterns_for(names: list[str]) -> list[str]:
    """Give patterns for the two parts of names such as ``annaheat annacold benheat bencold``.

    First names share starts and endings too. But two starts seldom have the same two endings,
    unless those are nearly one, as in ``mario maria dario daria``.
    """
    by_start = defaultdict(set)
    for name in (name for name in names if name.isalpha() and len(words_of(name)) == 1):
        # Two Chinese or Japanese signs make a word.
        shortest_ending = 2 if east_asian_width(name[-1]) == "W" else 3
        for cut in range(2, len(name) - shortest_ending + 1):
            by_start[name[:cut]].add(name[cut:])
    counts = Counter(ending for endings in by_start.values() for ending in endings)
    starts_by_pair = defaultdict(list)
    for start, endings in by_start.items():
        for pair in combinations(sorted(ending for ending in endings if counts[ending] > 1), 2):
            if pair[0][:2] != pair[1][:2]:
                starts_by_pair[pair].append(start)
    starts = {start for sharing in starts_by_pair.values() if len(sharing) > 1 for start in sharing}
    found = {ending for start in starts for ending in by_start[start]}
    # Of aheat and heat, which annaheat and carlaheat share, the shorter is the word.
    words = {ending for ending in found if not ending[1:].endswith(tuple(found))}
    before = {start for start in starts if by_start[start] & words}
    if len(words) < 2 or len(before) < 2:
        return []
    return [f"{SUBJECT}{{{','.join(sorted(words))}}}", f"{{{','.join(sorted(before))}}}{SUBJECT}"]


def _class_of(character: str) -> str:
    if character.isdigit():
        return "[0-9]"
    return "[A-Z]" if character.isupper() else "[a-z]"
