"""A table's layout: its first columns, and the record that is stored with it."""

import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from .. import _core
from .._features.choice import side_by_side
from .selection import Part
from .settings import TableSettings
from .sources import Sampling

#: Raise this when a released layout changes, and keep `read_features` reading the older ones.
TABLE_FORMAT = 2
#: The columns that every table starts with.
KEY_TYPES: dict[str, type] = {
    "source": str,
    "subject": str,
    "start_s": float,
    "end_s": float,
    "quality": str,
}
#: Between a signal's name and that of its column.
AFTER_SIGNAL = "__"


def named_columns(columns: Mapping[Part, list[str]]) -> dict[Part, list[str]]:
    """Name each set's columns in the table. With several signals, each starts with its signal's."""
    signals, named = _signals(columns), dict[Part, list[str]]()
    for signal in signals:
        parts = [part for part in columns if part.signal == signal]
        names = side_by_side({part.name: columns[part] for part in parts})
        prefix = f"{signal}{AFTER_SIGNAL}" * (len(signals) > 1)
        named |= {part: [prefix + name for name in names[part.name]] for part in parts}
    return named


def _signals(parts: Iterable[Part]) -> list[str]:
    return list(dict.fromkeys(part.signal for part in parts))


def record_of(
    settings: TableSettings,
    inputs: Sequence[str],
    labels: str | None,
    columns: Mapping[Part, list[str]],
    rates: Iterable[tuple[str, float]],
    samplings: Collection[Sampling],
) -> dict[str, Any]:
    """Give what is stored with a table, in the types that JSON has."""
    by_signal: dict[str, list[float]] = {}
    for signal, fs in sorted(rates):
        by_signal.setdefault(signal, []).append(fs)
    selection, signals, sets = settings.selection, _signals(columns), {}
    for part, names in columns.items():
        own = selection.requests[part.request].feature_set
        title = f"{part.signal}:{part.name}" if len(signals) > 1 else part.name
        sets[title] = {"columns": names, "settings": own.described() if own else {}}
    if signals == [""]:  # The only signal goes by the user's name, or else by that of the files.
        names = selection.named or list(by_signal)
        signals = names if len(names) == 1 and not selection.is_autonomic else []
    record = {
        "format": TABLE_FORMAT,
        "painfeat": _core.VERSION,
        "simd": _core.simd_level(),
        "inputs": inputs,
        "labels": labels,
        "parameters": settings.described(),
        "signals": signals,
        "sets": sets,
        "rates": by_signal,
        "measured": {
            name: _measured([own for own in samplings if own.name == name])
            for name in sorted({own.name for own in samplings})
        },
    }
    plain: dict[str, Any] = json.loads(json.dumps(record, default=_plain))
    return plain


def _measured(samplings: list[Sampling]) -> dict[str, Any]:
    """Sum up one signal of all files, for a model to know what it was trained on."""
    kinds = {own.kind for own in samplings} - {None}
    return {
        "kind": kinds.pop() if len(kinds) == 1 else None,
        "units": sorted({own.unit for own in samplings} - {""}),
        "rates": sorted({own.fs for own in samplings}),
        "lowest_rate": min(own.recorded_fs for own in samplings),
    }


def _plain(value: Any) -> object:  # noqa: ANN401
    return value.tolist() if hasattr(value, "tolist") else float(value)
