"""A table's layout: its first columns, and the record that is stored with it."""

import json
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from .. import _core
from .._engine.core_constants import CORE
from .._features.choice import side_by_side
from .rows import Columns, Sampling, SignalRead
from .settings import TableSettings

#: Raise this when a released layout changes, and keep `read_features` reading the older ones.
#: Format 1 has no column ``end_s``, and no ``signals``, ``sets``, ``rates`` or ``measured``.
TABLE_FORMAT = 2
#: The columns that every table starts with.
KEY_TYPES: dict[str, type] = {
    "source": str,
    "subject": str,
    "start_s": float,
    "end_s": float,
    "quality": str,
}
#: The columns that tell which trial a row at an event belongs to.
TRIAL_TYPES: dict[str, type] = {"trial": int, "onset_s": float}
# A user's label keeps its name, and this goes before the column that would have had it.
_BEFORE_TRIAL = "event__"
#: Between a signal's name and that of its column.
AFTER_SIGNAL = "__"


def trial_types(labels: Iterable[str]) -> dict[str, type]:
    """Name a trial's columns so that no label has their name, in any letter case."""
    taken, types = {label.lower() for label in labels}, {}
    for name, kind in TRIAL_TYPES.items():
        while name in taken:
            name = _BEFORE_TRIAL + name
        types[name] = kind
    return types


def trial_columns(columns: Iterable[str]) -> list[str]:
    """Find a trial's among a table's columns, with no need of its record, or give none."""
    names = list(map(str, columns))
    for place in range(len(names) - 1, 0, -1):
        pair = names[place - 1 : place + 1]
        if pair[1].endswith("onset_s") and pair == list(trial_types(names[: place - 1])):
            return pair
    return []


def named_columns(columns: Columns, is_auto: bool) -> Columns:
    """Name each set's columns in the table. With several signals, each starts with its signal's."""
    signals = _signals(columns)
    named: Columns = {}
    for signal in signals:
        groups = [group for group in columns if group.signal == signal]
        # Nobody put the sets of auto in an order, so none keeps a name that they share.
        counts = Counter(name for group in groups for name in columns[group])
        shared = [name for name in counts if is_auto and counts[name] > 1]
        names = side_by_side({group.set_name: columns[group] for group in groups}, shared)
        prefix = signal + AFTER_SIGNAL if len(signals) > 1 else ""
        named |= {group: [prefix + name for name in names[group.set_name]] for group in groups}
    return named


def _signals(columns: Columns) -> list[str]:
    return list(dict.fromkeys(group.signal for group in columns))


def record_of(
    settings: TableSettings,
    inputs: Sequence[str],
    labels: str | None,
    columns: Columns,
    signals_read: Iterable[SignalRead],
    samplings: Collection[Sampling],
) -> dict[str, Any]:
    """Give what is stored with a table, in the types that JSON has."""
    rates_by_signal: dict[str, list[float]] = {}
    for signal, fs in sorted({(signal.name, signal.fs) for signal in signals_read}):
        rates_by_signal.setdefault(signal, []).append(fs)
    selection, signals, sets = settings.selection, _signals(columns), {}
    for group, names in columns.items():
        feature_set = selection.requests[group.request].feature_set
        title = group.title if len(signals) > 1 else group.set_name
        sets[title] = {"columns": names, "settings": feature_set.described() if feature_set else {}}
    if signals == [""]:  # The only signal goes by the user's name, or else by that of the files.
        names = selection.named or list(rates_by_signal)
        signals = names if len(names) == 1 and not selection.needs_baseline else []
    measured_names = sorted({sampling.name for sampling in samplings})
    record = {
        "format": TABLE_FORMAT,
        "painfeat": _core.VERSION,
        "revision": CORE.revision,
        "simd": _core.simd_level(),
        "inputs": inputs,
        "labels": labels,
        "parameters": settings.described(),
        "signals": signals,
        "sets": sets,
        "rates": rates_by_signal,
        "measured": {name: _summary(name, samplings) for name in measured_names},
    }
    plain: dict[str, Any] = json.loads(json.dumps(record, default=_plain))
    return plain


def _summary(name: str, all_samplings: Iterable[Sampling]) -> dict[str, Any]:
    """Sum up one signal of all files, for a model to know what it was trained on."""
    samplings = [sampling for sampling in all_samplings if sampling.name == name]
    kinds = {sampling.kind for sampling in samplings} - {None}
    return {
        "kind": kinds.pop() if len(kinds) == 1 else None,
        "units": sorted({sampling.unit for sampling in samplings} - {""}),
        "rates": sorted({sampling.fs for sampling in samplings}),
        "lowest_rate": min(sampling.recorded_fs for sampling in samplings),
    }


def _plain(value: Any) -> object:  # noqa: ANN401
    return value.tolist() if hasattr(value, "tolist") else float(value)
