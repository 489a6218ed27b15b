"""Finds the person in names such as ``anna_heat``, by what the study's other names share."""

import re
from collections import Counter
from collections.abc import Collection

_CONDITION = (
    r"heat|hot|warm|cold|cool|cpt|pressor|pressure|thermal|electric(?:al)?|shock|laser|tens"
    r"|(?:no)?pain|rest(?:ing)?|base(?:line)?|recovery|relax|stress|task|stim|sham|placebo"
    r"|pre|post|before|after|morning|evening|left|right|hitze|kalt|ruhe|schmerz"
    r"|low|mild|mid|medium|moderate|high|severe"
    r"|(?:run|ses|session|day|visit|part|trial|block)[-_ ]?\d+"
)
_DATE = r"(?:19|20)\d\d[-_.]?[01]\d[-_.]?[0-3]\d"
# With a number, as in PAIN01, such a word is rather the study's code for a person.
_CONDITIONS = re.compile(rf"[\W_]?(?<![^\W_])(?:{_CONDITION})(?![^\W_])", re.I)
_DATES = re.compile(rf"[\W_]?(?<![^\W_]){_DATE}(?![^\W_])")
# These are numbered side by side, so patient_1 and control_1 are two people.
_GROUP = re.compile(
    r"(?<![a-z])(?:patient|pat|control|ctrl|con|healthy|case|group|site|lab|(?:fe)?male|young|old"
    r"|subject|subj|sub|participant|pilot)s?(?![a-z])",
    re.I,
)
_CONTENT = re.compile(r"data|recording|record|signals?|export|raw|physio|eda|gsr|ecg|ppg|emg", re.I)
_BREAK = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])|(?<=[^\W\d_]{3})(?=\d)")


def is_condition(name: str) -> bool:
    """Tell a name such as ``heat``, ``rest_2`` or ``day1``."""
    rest, count = _CONDITIONS.subn("", name)
    return bool(count) and not re.search(r"[^\W\d_]|\d\d", rest)


def names_nobody(name: str) -> bool:
    """Tell a name that only says what was recorded, or when."""
    return is_condition(name) or bool(_CONTENT.fullmatch(name))


def persons_of(names: Collection[str]) -> dict[str, str]:
    """Give each name without the part that tells one person's recordings apart."""
    persons = {name: name for name in names}
    for step in (_without_crossed_part, _without_crossed_part, _without_conditions, _without_dates):
        shorter = step(list(dict.fromkeys(persons.values())))
        persons = {name: shorter.get(person, person) for name, person in persons.items()}
    # A name that is still whole can be a known person's, in a condition that no one else has.
    counts = Counter(person.casefold() for person in persons.values())
    for name in [name for name, person in persons.items() if person == name]:
        parts = (part for halves in _splits(name) for part in halves)
        persons[name] = next((part for part in parts if counts[part.casefold()] > 1), name)
    return persons


def _splits(name: str) -> list[tuple[str, str]]:
    """Give the name's two halves at each break between its words."""
    return [(name[: gap.start()], name[gap.end() :]) for gap in _BREAK.finditer(name)]


def _without(pattern: re.Pattern[str], names: list[str]) -> dict[str, str]:
    """Take a part out of the names, if some then become the same."""
    bare = {name: pattern.sub("", name).strip("-_. ") or name for name in names}
    counts = Counter(person.casefold() for person in bare.values())
    is_shared = any(count > 1 and not _GROUP.fullmatch(person) for person, count in counts.items())
    return bare if is_shared else {}


def _without_conditions(names: list[str]) -> dict[str, str]:
    return _without(_CONDITIONS, names)


def _without_dates(names: list[str]) -> dict[str, str]:
    bare = _without(_DATES, names)
    persons = set(bare.values())
    # If only the dates differ, they tell the people apart. A bare number can count within a day.
    return bare if len(persons) > 1 and not any(map(str.isdigit, persons)) else {}


def _without_crossed_part(names: list[str]) -> dict[str, str]:
    """Give the persons, if the names are a crossed design such as anna or ben with hot or cold."""
    splits = {name: _splits(name) for name in names}
    for place in (0, -1, 1, -2):
        halves = {
            name: choices[place]
            for name, choices in splits.items()
            if -len(choices) <= place < len(choices)
        }
        pairs = {(head.casefold(), tail.casefold()) for head, tail in halves.values()}
        head_counts = Counter(head for head, _ in pairs)
        tail_counts = Counter(tail for _, tail in pairs)
        crossed = [
            (head, tail) for head, tail in pairs if head_counts[head] > 1 and tail_counts[tail] > 1
        ]
        heads = {head for head, _ in crossed}
        tails = {tail for _, tail in crossed}
        if len(crossed) >= max(4, len(names) / 2, len(heads) * len(tails) / 2):
            side = _side_of_persons(heads, tails)
            if side is not None:
                return {name: pair[side] for name, pair in halves.items()}
    return {}


def _share_of_conditions(words: set[str]) -> float:
    known = [word for word in words if _CONDITIONS.search(word) or _CONTENT.fullmatch(word)]
    return len(known) / len(words)


def _side_of_persons(heads: set[str], tails: set[str]) -> int | None:
    """Give 0 if the names' first halves are the persons, 1 if their last are, or else None."""
    for side, (words, numbers) in enumerate([(heads, tails), (tails, heads)]):
        if any(re.search(r"[^\W\d_]", number) for number in numbers):
            continue
        # anna_1 and anna_2 are runs, but heat_1 and heat_2 are people.
        if any(map(_GROUP.search, words)):
            return None
        if _share_of_conditions(words) > 0.5:
            return 1 - side
        are_names = all(re.search(r"[^\W\d_]{3}", word) for word in words)
        # Runs are counted 1, 2, and people 01, 02.
        are_runs = all(len(number) == 1 for number in numbers) and len(words) >= len(numbers)
        return side if are_names and are_runs else None
    if _share_of_conditions(heads) != _share_of_conditions(tails):
        return 0 if _share_of_conditions(heads) < _share_of_conditions(tails) else 1
    if any(map(_GROUP.fullmatch, heads)):
        return None
    # The name usually comes first, but a study has far more people than conditions.
    return 1 if len(tails) >= 3 * len(heads) else 0
