"""Finds the person in names such as ``anna_heat``, by what the study's other names share."""

import re
from collections import Counter
from collections.abc import Collection

_OCCASION = (
    r"heat|hot|warm|cold|cool|cpt|pressor|pressure|thermal|electric(?:al)?|shock|laser|tens"
    r"|(?:no)?pain|rest(?:ing)?|base(?:line)?|recovery|relax|stress|task|stim|sham|placebo"
    r"|pre|post|before|after|morning|evening|left|right|hitze|kalt|ruhe|schmerz"
    r"|low|mild|mid|medium|moderate|high|severe"
    r"|(?:run|ses|session|day|visit|part|trial|block)[-_ ]?\d+"
)
_DATE = r"(?:19|20)\d\d[-_.]?[01]\d[-_.]?[0-3]\d"
# With a number, as in PAIN01, such a word is rather the study's code for a person.
_OCCASIONS, _DATES = (
    re.compile(rf"[\W_]?(?<![^\W_])(?:{own})(?![^\W_])", re.I) for own in (_OCCASION, _DATE)
)
# These are numbered side by side, so patient_1 and control_1 are two people.
_GROUP = re.compile(
    r"(?<![a-z])(?:patient|pat|control|ctrl|con|healthy|case|group|site|lab|(?:fe)?male|young|old"
    r"|subject|subj|sub|participant|pilot)s?(?![a-z])",
    re.I,
)
_CONTENT = re.compile(r"data|recording|record|signals?|export|raw|physio|eda|gsr|ecg|ppg|emg", re.I)
_BREAK = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])|(?<=[^\W\d_]{3})(?=\d)")


def is_occasion(name: str) -> bool:
    """Tell a name such as ``heat``, ``rest_2`` or ``day1``."""
    rest, count = _OCCASIONS.subn("", name)
    return bool(count) and not re.search(r"[^\W\d_]|\d\d", rest)


def names_nobody(name: str) -> bool:
    """Tell a name that only says what was recorded, or when."""
    return is_occasion(name) or bool(_CONTENT.fullmatch(name))


def persons_of(names: Collection[str]) -> dict[str, str]:
    """Give each name without the part that tells one person's recordings apart."""
    persons = {name: name for name in names}
    for step in (_uncrossed, _uncrossed, _without_occasions, _without_dates):
        shorter = step(list(dict.fromkeys(persons.values())))
        persons = {name: shorter.get(own, own) for name, own in persons.items()}
    # One more recording of someone, on an occasion of its own.
    counts = Counter(own.casefold() for own in persons.values())
    for name in (name for name, own in persons.items() if own == name):
        parts = (
            own for at in _BREAK.finditer(name) for own in (name[: at.start()], name[at.end() :])
        )
        persons[name] = next((own for own in parts if counts[own.casefold()] > 1), name)
    return persons


def _without(pattern: re.Pattern[str], names: list[str]) -> dict[str, str]:
    """Take a part out of the names, if some then fall together."""
    bare = {name: pattern.sub("", name).strip("-_. ") or name for name in names}
    counts = Counter(own.casefold() for own in bare.values())
    is_shared = any(n > 1 and not _GROUP.fullmatch(own) for own, n in counts.items())
    return bare if is_shared else {}


def _without_occasions(names: list[str]) -> dict[str, str]:
    return _without(_OCCASIONS, names)


def _without_dates(names: list[str]) -> dict[str, str]:
    bare = _without(_DATES, names)
    # If only the dates differ, they are all that tells the people apart.
    are_named = not any(own.isdigit() for own in bare.values())  # Numbers can count within a day.
    return bare if are_named and len(set(bare.values())) > 1 else {}


def _uncrossed(names: list[str]) -> dict[str, str]:
    """Give the persons, if most names pair one of some words with one of some others."""
    breaks = {name: list(_BREAK.finditer(name)) for name in names}
    for place in (0, -1, 1, -2):
        halves = {
            name: (name[: own[place].start()], name[own[place].end() :])
            for name, own in breaks.items()
            if -len(own) <= place < len(own)
        }
        pairs = {(head.casefold(), tail.casefold()) for head, tail in halves.values()}
        heads, tails = (Counter(pair[side] for pair in pairs) for side in (0, 1))
        crossed = [pair for pair in pairs if heads[pair[0]] > 1 and tails[pair[1]] > 1]
        first, last = ({pair[side] for pair in crossed} for side in (0, 1))
        if len(crossed) >= max(4, len(names) / 2, len(first) * len(last) / 2):
            side = _side_of_persons(first, last)
            if side is not None:
                return {name: own[side] for name, own in halves.items()}
    return {}


def _side_of_persons(first: set[str], last: set[str]) -> int | None:
    sides = first, last
    told = [
        sum(bool(_OCCASIONS.search(word) or _CONTENT.fullmatch(word)) for word in own) / len(own)
        for own in sides
    ]
    for side, (own, other) in enumerate([sides, sides[::-1]]):
        if not any(re.search(r"[^\W\d_]", word) for word in other):
            # anna_1 and anna_2 are runs, but heat_1 and heat_2 are people.
            if any(map(_GROUP.search, own)):
                return None
            if told[side] > 0.5:
                return 1 - side
            are_names = all(re.search(r"[^\W\d_]{3}", word) for word in own)
            # Runs are counted 1, 2, and people 01, 02.
            are_runs = all(len(word) == 1 for word in other) and len(own) >= len(other)
            return side if are_names and are_runs else None
    if told[0] != told[1]:
        return int(told[1] < told[0])
    if any(map(_GROUP.fullmatch, first)):
        return None
    # The name usually comes first, but a study has far more people than conditions.
    return int(len(last) >= 3 * len(first))
