"""A table's layout: its first columns, the record that is stored with it, and its sets' columns."""

import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from .. import _core
from .._features.choice import side_by_side
from .._features.feature_set import Feature
from .._features.sets import SETS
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


class TableSets:
    """Tells which of a table's columns belong to which set.

    The record says so. Without one, a set is taken to be there if most of its columns are.
    """

    def __init__(self, columns: Collection[str], record: Mapping[str, Any] | None) -> None:
        self._present = set(columns)
        #: Each set's columns, be they still there or not.
        self.sets: dict[str, list[str]] = {}
        #: The column that holds each feature.
        self._homes: dict[Feature, str] = {}
        if record and "sets" in record:
            self.sets = {name: own["columns"] for name, own in record["sets"].items()}
        elif record and "parameters" in record:  # In format 1, every set is whole.
            self.sets = side_by_side({n: SETS[n].names for n in record["parameters"]["features"]})
        for name, own in self.sets.items():
            self._note(name, own)
        self._is_recorded = bool(self.sets)
        if not self._is_recorded:
            self._infer()

    def columns_of(self, name: str) -> list[str]:
        """Give a set's columns, also if they were extracted as part of other sets."""
        if name in self.sets:
            return self._checked(name, self.sets[name])
        homes = [self._home(name, feature) for feature in SETS[name].features]
        lacking = [own for own, home in zip(SETS[name].names, homes, strict=True) if not home]
        return self._checked(name, [home for home in homes if home], lacking)

    def all_columns(self) -> list[str]:
        """Give the columns of every set."""
        return list(dict.fromkeys(own for name in self.sets for own in self.columns_of(name)))

    def _checked(self, name: str, columns: list[str], lacking: Sequence[str] = ()) -> list[str]:
        if missing := [*lacking, *(own for own in columns if own not in self._present)]:
            if len(missing) == len(columns) + len(lacking):
                raise ValueError(f"the table has no feature set {name!r}")
            raise ValueError(
                f"the table lacks these columns of {name}: {', '.join(missing)}. To use the "
                "others, name them one by one"
            )
        return columns

    def _note(self, name: str, columns: list[str]) -> None:
        features = (
            {feature.name: feature for feature in SETS[name].features} if name in SETS else {}
        )
        for column in columns:
            if feature := features.get(column.removeprefix(f"{name}__")):
                self._homes.setdefault(feature, column)

    def _home(self, name: str, feature: Feature) -> str | None:
        """Find a feature's column. The `std` of one set is not that of another."""
        if feature in self._homes or self._is_recorded:
            return self._homes.get(feature)
        for column in (f"{name}__{feature.name}", feature.name):
            if column in self._present and column not in self._homes.values():
                return column
        return None

    def _infer(self) -> None:
        """Take the best-matching set first, so that it claims the names that sets share."""

        def match(name: str) -> tuple[bool, float, int]:
            found = [self._home(name, own) for own in SETS[name].features if own not in self._homes]
            is_prefixed = any(column.startswith(f"{name}__") for column in filter(None, found))
            return is_prefixed, sum(map(bool, found)) / max(1, len(found)), len(found)

        left = list(SETS)
        while left:
            left.remove(name := max(left, key=match))
            (_, share, unclaimed), features = match(name), SETS[name].features
            # One that extends a set that was found must be whole.
            if share == 1 or (share > 0.5 and unclaimed == len(features)):
                homes = {own: self._home(name, own) for own in features}
                self._homes |= {own: home for own, home in homes.items() if home}
                self.sets[name] = [
                    home or f"{name}__" * (own.name in self._present) + own.name
                    for own, home in homes.items()
                ]
