"""Turns ``--features`` and ``--set`` into the dict of sets that Python takes."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import Any

from .._features.choice import settings_by_set
from .._features.sets import SETS

_WORDS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


def with_settings(
    names: Iterable[str], assignments: Iterable[tuple[str, str, str]], known: Collection[str]
) -> dict[str, dict[str, Any]]:
    """Give each of the named sets the settings that were typed for it."""
    sets = settings_by_set(names, known)
    for name, setting, text in assignments:
        if name not in sets:
            raise ValueError(f"--set names {name!r}, but --features has only {', '.join(sets)}")
        entry = SETS.get(name)
        default = entry and getattr((entry.at_events or entry).settings, setting, None)
        value = _value(setting, text, default)
        if sets[name].setdefault(setting, value) != value:
            raise ValueError(
                f"--set gives {name}.{setting} two values; put commas between a list's"
            )
    return sets


def _value(setting: str, text: str, default: object) -> object:
    """Read a value in the type of its default. What does not fit is left for the set to refuse."""
    if setting == "features":
        return [name.strip() for name in text.split(",") if name.strip()]
    if isinstance(default, str):
        return text
    if isinstance(default, tuple):
        return tuple(_value(setting, part, None) for part in text.split(","))
    if isinstance(default, bool):
        return (_WORDS | {"1": True, "0": False}).get(text.lower(), text)
    for number in (int, float):
        with suppress(ValueError):
            return number(text)
    return None if text.lower() == "none" else _WORDS.get(text.lower(), text)
