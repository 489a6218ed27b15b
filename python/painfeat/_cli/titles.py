"""Turns the rows that ``painfeat compare`` is asked for into `evaluate.compare`'s features."""

from typing import Any

from .._features.choice import configured, signal_and_set
from .._features.gauge import for_pulses
from .._pipeline.selection import Part
from .._pipeline.sources import SourceResult
from ..evaluate._contenders import COMPARABLE

Given = dict[str, Any]


def parts_of(title: str) -> list[str]:
    """Split ``EDA:hcf+BVP:ppg``. A plus that follows no set belongs to a signal's name."""
    parts: list[str] = []
    for piece in title.split("+"):
        if parts and signal_and_set(parts[-1])[1] not in COMPARABLE:
            parts[-1] += f"+{piece}"
        else:
            parts.append(piece)
    return [part.strip() for part in parts]


def features_for(
    titles: dict[str, list[str]], chosen: dict[str, Given], sources: list[SourceResult]
) -> dict[str, Given]:
    """Give each title its settings, so that it measures what `extract` would.

    `chosen` has the settings of each request, in the order that the sources' parts count them.
    """
    measured, asked = list(sources[0].columns), list(chosen)
    signals, features = {part.signal for part in measured}, {}
    for title, own_parts in titles.items():
        parts = [part for own in own_parts for part in _measured(own, measured, asked)]
        sets = [(part, *_suited(part, chosen[asked[part.request]], sources)) for part in parts]
        if len(signals) == len(sets) == 1:
            ((part, name, given),) = sets
            # A set under another's name needs a title of its own.
            is_same = name == part.name
            features[name if is_same else "hrv_of_pulses"] = given if is_same else {name: given}
            continue
        names = [f"{part.signal}:" * (len(signals) > 1) + name for part, name, _ in sets]
        each = {name: given for name, (*_, given) in zip(names, sets, strict=True) if given}
        spelt, first = "+".join(names), (title, sets[0][2])
        if any(name != part.name for part, name, _ in sets):
            features[title.replace("hrv", "hrv_of_pulses")] = {spelt: each}
        elif [own[1:] for own in sets] == [first] * len(signals):
            features[title] = first[1]
        else:
            features[spelt] = each
    return features


def _measured(title: str, measured: list[Part], asked: list[str]) -> list[Part]:
    """Give the sets of the signals that a title without a plus stands for."""
    signal, name = signal_and_set(title)
    own = [part for part in measured if part.name == name]
    if not signal:
        return own
    named = [part for part in own if part.signal.casefold() == signal.casefold()]
    if found := named or [part for part in own if asked[part.request] == title]:
        return found
    raise ValueError(f"--features calls one signal by two names, as in {title}: keep to one")


def _suited(part: Part, given: Given, sources: list[SourceResult]) -> tuple[str, Given]:
    """Give the set that takes these columns from the signal. Its pulses are upright by now."""
    if part.name not in ("hrv", "ppg"):
        return part.name, given
    kinds = {own.kind for source in sources for own in source.samplings if own.name == part.signal}
    if part.name == "ppg":
        return part.name, given | {"invert": False}
    if "ppg" not in kinds:
        return part.name, given
    if len(kinds) > 1:
        raise ValueError("hrv is compared on ECGs or on pulse waves, but the files have both")
    own = for_pulses(configured(part.name, given), invert=False)
    return own.name, own.described()
