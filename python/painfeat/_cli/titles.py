"""Finds the sets and the signals behind each row that ``painfeat compare`` is asked for."""

from .._features.choice import signal_and_set
from .._pipeline.selection import Part
from ..evaluate._contenders import COMPARABLE


def parts_of(title: str) -> list[str]:
    """Split ``EDA:hcf+BVP:ppg``. A plus that follows no set belongs to a signal's name."""
    parts: list[str] = []
    for piece in title.split("+"):
        if parts and signal_and_set(parts[-1])[1] not in COMPARABLE:
            parts[-1] += f"+{piece}"
        else:
            parts.append(piece)
    return [part.strip() for part in parts]


def rows_of(
    titles: dict[str, list[str]], asked: list[str], measured: list[Part]
) -> dict[str, list[list[Part]]]:
    """Give each row's name, and its sets with their signals.

    `asked` has the requests' titles, in the order that the parts count them.
    """
    signals, rows = {part.signal for part in measured}, {}
    for title, own in titles.items():
        sets = [_measured(each, measured, asked) for each in own]
        parts = [part for each in sets for part in each]
        names = (f"{part.signal}:" * (len(signals) > 1) + part.name for part in parts)
        is_of_all = [part.name for part in parts] == [title] * len(signals)
        rows[title if is_of_all else "+".join(names)] = sets
    return rows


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
