"""Turns ``--features`` and ``--set`` into the dict of sets that Python takes."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import Any

from .._core import split_names
from .._features.choice import settings_by_set, signal_and_set
from .._features.sets import SETS
from .._pipeline.selection import AUTO, AUTO_SETS
from .option_values import Assignment, as_names

_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


def with_settings(
    names: Iterable[str],
    assignments: Iterable[Assignment],
    known: Collection[str],
    signals: Iterable[str] | None = None,
) -> dict[str, dict[str, Any]]:
    """Give each of the named sets the settings that were typed for it.

    If the command takes `signals`, a set can be ``EDA:hcf``, whose settings beat ``hcf``'s.
    """
    sets = settings_by_set(names, known, takes_signals=signals is not None)
    signal_names = {name.casefold() for text in signals or () for name in split_names(text)}
    by_target = _settings_by_target(assignments)
    # Settings for one signal come last, so that they replace those for all signals.
    for target in sorted(by_target, key=lambda target: ":" in target):
        signal, name = signal_and_set(target)
        matching = [
            settings
            for title in sets
            if (settings := _settings_under(sets, title, signal, name)) is not None
        ]
        is_read = not signal_names or signal_names.issuperset(split_names(signal.casefold()))
        if signal and not matching and signals is not None and is_read:
            # The set was chosen for all signals, so this one gets a copy of its settings.
            for title in (name, AUTO):
                if (common := _settings_under(sets, title, "", name)) is not None:
                    matching = [sets.setdefault(target, dict(common))]
        if not matching:
            raise ValueError(f"--set names {target!r}, but --features has only {', '.join(sets)}")
        for settings in matching:
            settings.update(by_target[target])
    return sets


def _settings_under(
    sets: dict[str, dict[str, Any]], title: str, signal: str, name: str
) -> dict[str, Any] | None:
    """Give a title's settings for the set `name`, unless the title is for another signal."""
    title_signal, title_set = signal_and_set(title)
    if title not in sets or signal.casefold() not in ("", title_signal.casefold()):
        return None
    if title_set == AUTO:
        return sets[title].setdefault(name, {}) if name in AUTO_SETS else None
    return sets[title] if title_set == name else None


def _settings_by_target(assignments: Iterable[Assignment]) -> dict[str, dict[str, Any]]:
    by_target: dict[str, dict[str, Any]] = {}
    for target, setting, text in assignments:
        _, set_name = signal_and_set(target)
        default = None
        if definition := SETS.get(set_name):
            default = getattr((definition.at_events or definition).settings, setting, None)
        value = _parsed_value(setting, text, default)
        if by_target.setdefault(target, {}).setdefault(setting, value) != value:
            raise ValueError(
                f"--set gives {target}.{setting} two values; put commas between a list's"
            )
    return by_target


def _parsed_value(setting: str, text: str, default: object) -> object:
    """Read a value in the type of its default. What does not fit is left for the set to refuse."""
    if setting == "features":
        return as_names(text)
    if isinstance(default, str):
        return text
    if isinstance(default, tuple):
        return tuple(_parsed_value(setting, part, None) for part in text.split(","))
    if isinstance(default, bool):
        return (_BOOLEANS | {"1": True, "0": False}).get(text.lower(), text)
    for number in (int, float):
        with suppress(ValueError):
            return number(text)
    return None if text.lower() == "none" else _BOOLEANS.get(text.lower(), text)
