"""A table's layout: its first columns, and the record that is stored with it."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from .. import _core
from .settings import TableSettings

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


def record_of(
    settings: TableSettings,
    inputs: Sequence[str],
    labels: str | None,
    columns: Mapping[str, list[str]],
    rates: Iterable[tuple[str, float]],
) -> dict[str, Any]:
    """Give what is stored with a table, in the types that JSON has."""
    by_signal: dict[str, list[float]] = {}
    for signal, fs in sorted(rates):
        by_signal.setdefault(signal, []).append(fs)
    record = {
        "format": TABLE_FORMAT,
        "painfeat": _core.VERSION,
        "simd": _core.simd_level(),
        "inputs": inputs,
        "labels": labels,
        "parameters": settings.described(),
        "sets": {
            own.name: {"columns": columns[own.name], "settings": own.described()}
            for own in settings.sets
        },
        "rates": by_signal,
    }
    plain: dict[str, Any] = json.loads(json.dumps(record, default=_plain))
    return plain


def _plain(value: Any) -> object:  # noqa: ANN401
    return value.tolist() if hasattr(value, "tolist") else float(value)
