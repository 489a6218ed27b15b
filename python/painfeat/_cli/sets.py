"""Turns ``--features`` and ``--set`` into the dict of sets that Python takes."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import Any

from .._features.choice import settings_by_set, signal_and_set
from .._features.sets import SETS
from .._pipeline.selection import AUTO, OWN_SETS
from .._signal.names import split_names

_WORDS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


def with_settings(
    names: Iterable[str],
    assignments: Iterable[tuple[str, str, str]],
    known: Collection[str],
    signals: Iterable[str] | None = None,
) -> dict[str, dict[str, Any]]:
    """Give each of the named sets the settings that were typed for it.

    If the command takes `signals`, a set can be ``EDA:hcf``, whose settings beat ``hcf``'s.
    """
    sets = settings_by_set(names, known, takes_signals=signals is not None)
    listed = {name.casefold() for text in signals or () for name in split_names(text)}
    typed = sorted(_typed(assignments).items(), key=lambda own: ":" in own[0])
    for target, given in typed:
        signal, name = signal_and_set(target)
        reached = [own for title in sets for own in _reached(sets, title, signal, name)]
        # One signal's share of a set that all get becomes a choice of its own.
        is_listed = not listed or listed.issuperset(split_names(signal.casefold()))
        if signal and not reached and signals is not None and is_listed:
            for common in (*_reached(sets, name, "", name), *_reached(sets, AUTO, "", name)):
                reached = [sets.setdefault(target, dict(common))]
        if not reached:
            raise ValueError(f"--set names {target!r}, but --features has only {', '.join(sets)}")
        for settings in reached:
            settings.update(given)
    return sets


def _reached(
    sets: dict[str, dict[str, Any]], title: str, signal: str, name: str
) -> list[dict[str, Any]]:
    """Give the settings under a title, if they are that set's, of that signal or of any."""
    own_signal, own_name = signal_and_set(title)
    if title not in sets or signal.casefold() not in ("", own_signal.casefold()):
        return []
    if own_name == AUTO:
        return [sets[title].setdefault(name, {})] if name in OWN_SETS else []
    return [sets[title]] * (own_name == name)


def _typed(assignments: Iterable[tuple[str, str, str]]) -> dict[str, dict[str, Any]]:
    typed: dict[str, dict[str, Any]] = {}
    for target, setting, text in assignments:
        entry = SETS.get(signal_and_set(target)[1])
        default = entry and getattr((entry.at_events or entry).settings, setting, None)
        value = _value(setting, text, default)
        if typed.setdefault(target, {}).setdefault(setting, value) != value:
            raise ValueError(
                f"--set gives {target}.{setting} two values; put commas between a list's"
            )
    return typed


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
