"""Finds the sets and the signals behind each row that ``painfeat compare`` is asked for."""

from ..._features.choice import signal_and_set
from ..._pipeline.selection import ColumnGroup
from ...evaluate._compared_sets import COMPARABLE


def split_title(title: str) -> list[str]:
    """Split ``EDA:hcf+BVP:ppg``. A plus that follows no set belongs to a signal's name."""
    requests: list[str] = []
    for piece in title.split("+"):
        if requests and signal_and_set(requests[-1])[1] not in COMPARABLE:
            requests[-1] += f"+{piece}"
        else:
            requests.append(piece)
    return [request.strip() for request in requests]


def sets_by_row(
    titles: list[str], requests: list[str], measured: list[ColumnGroup]
) -> dict[str, list[list[ColumnGroup]]]:
    """Give each row's name, and its sets with their signals.

    `requests` has the titles without a plus, in the order that the groups count them.
    """
    signals, rows = {group.signal for group in measured}, {}
    for title in titles:
        sets = [_groups_of(request, measured, requests) for request in split_title(title)]
        groups = [group for of_set in sets for group in of_set]
        names = (group.title if len(signals) > 1 else group.set_name for group in groups)
        is_of_all_signals = [group.set_name for group in groups] == [title] * len(signals)
        rows[title if is_of_all_signals else "+".join(names)] = sets
    return rows


def _groups_of(request: str, measured: list[ColumnGroup], requests: list[str]) -> list[ColumnGroup]:
    """Give the set of each signal that a title without a plus stands for."""
    signal, name = signal_and_set(request)
    of_set = [group for group in measured if group.set_name == name]
    if not signal:
        return of_set
    named = [group for group in of_set if group.signal.casefold() == signal.casefold()]
    if groups := named or [group for group in of_set if requests[group.request] == request]:
        return groups
    raise ValueError(f"--features calls one signal by two names, as in {request}: keep to one")
