"""Tells which of a stored table's columns belong to which set."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from .._features.choice import side_by_side
from .._features.feature_set import Feature
from .._features.sets import SETS

_ENTRIES = [*SETS.values(), *filter(None, (entry.at_events for entry in SETS.values()))]
_SERIES = re.compile(r"(?:\w+__)?(dpheda|tvsymp|mtvsymp)_\d+")


class TableSets:
    """The sets of a table. Its record names their columns. Without one, the columns' names tell."""

    def __init__(self, columns: Iterable[str], record: Mapping[str, Any] | None) -> None:
        self._present = list(columns)
        #: Each recorded set's columns, be they still there or not.
        self._recorded: dict[str, list[str]] = {}
        if record and "sets" in record:
            self._recorded = {name: own["columns"] for name, own in record["sets"].items()}
        elif record and "parameters" in record:  # In format 1, every set is whole.
            names = record["parameters"]["features"]
            self._recorded = side_by_side({name: SETS[name].names for name in names})
        #: What each column holds. The `std` of one set is not that of another.
        self._holds = self._from_record() if self._recorded else self._from_names()
        recorded = [column for own in self._recorded.values() for column in own]
        #: The columns that are features, or that the record says were.
        self.features = recorded or self._likely_features()

    signals: list[str] = []  # noqa: RUF012

    def knows(self, name: str) -> bool:
        """Tell a set's name."""
        return name in SETS

    def columns_of(self, name: str) -> list[str]:
        """Give a set's columns, also if they were extracted as part of other sets."""
        columns, missing = self._look_up(name)
        if missing and not columns:
            recorded = ", though its record names one" * (name in self._recorded)
            raise ValueError(
                f"the table has no feature set {name!r}{recorded}: choose others with --features"
            )
        if missing:
            raise ValueError(
                f"the table lacks these columns of {name}: {', '.join(missing)}. To use the "
                "others, name them one by one"
            )
        return columns

    def all_columns(self) -> list[str]:
        """Give every feature. It is an error if a set has lost some."""
        found = {name: self._look_up(name) for name in self._recorded or SETS}
        whole = {column for columns, missing in found.values() if not missing for column in columns}
        for name, (columns, missing) in found.items():
            if self._recorded or (len(columns) > len(missing) and not whole.issuperset(columns)):
                self.columns_of(name)
        return [column for column in self._present if column in self.features]

    def unused(self) -> list[str]:
        """Give the columns that are named like features, but that stand among the labels."""
        return [column for column in self._holds if column not in self.features]

    def _look_up(self, name: str) -> tuple[list[str], list[str]]:
        """Give the set's columns that are there, and the names of those that are not."""
        wanted = self._recorded.get(name) or dict.fromkeys(
            column for feature in SETS[name].features for column in self._homes(name, feature)
        )
        is_there = {own: own in self._present and own in self.features for own in wanted}
        if name not in self._recorded:
            # A column of that name may hold another set's feature.
            for feature in SETS[name].features:
                if self._holds.get(feature.name, feature) != feature and feature.name in wanted:
                    is_there[feature.name] = False
        return [own for own in wanted if is_there[own]], [
            own for own in wanted if not is_there[own]
        ]

    def _homes(self, name: str, feature: Feature) -> list[str]:
        """Give a feature's column, or those of the series that stands in its place."""
        holders = [column for column, own in self._holds.items() if own == feature]
        for column in (f"{name}__{feature.name}", feature.name, *holders):
            if column in holders:
                return [column]
        series = [
            column
            for column in self.features
            if (found := _SERIES.fullmatch(column)) and feature.name.startswith(f"{found[1]}_")
        ]
        own = [column for column in series if column.startswith(f"{name}__")]
        return own or [column for column in series if "__" not in column] or [feature.name]

    def _from_record(self) -> dict[str, Feature]:
        holds = {}
        for name in self._recorded.keys() & SETS.keys():
            # Its settings can add the columns of a relative, as catch24=True does.
            relatives = [own for own in SETS.values() if own.settings is SETS[name].settings]
            features = {feature.name: feature for own in relatives for feature in own.features}
            for column in self._recorded[name]:
                if feature := features.get(column.removeprefix(f"{name}__")):
                    holds[column] = feature
        return holds

    def _from_names(self) -> dict[str, Feature]:
        present = set(self._present)
        prefixed = {
            column: feature
            for entry in _ENTRIES
            for feature in entry.features
            if (column := f"{entry.name}__{feature.name}") in present
        }
        # A name that sets share goes to one that is mostly there and has no prefixed column for it.
        claims = []
        for entry in _ENTRIES:
            count = len(present.intersection(entry.names))
            for feature in (own for own in entry.features if own.name in present):
                is_likely = 2 * count > len(entry.names) and feature not in prefixed.values()
                claims.append((is_likely, count, feature))
        return prefixed | {feature.name: feature for *_, feature in sorted(claims)}

    def _likely_features(self) -> list[str]:
        """Give the known names from the first set on. Labels stand before it, and can be alike."""
        known = [own for own in self._present if own in self._holds or _SERIES.fullmatch(own)]
        sure = {own for own in known if "__" in own or own not in self._holds}
        for entry in _ENTRIES:
            there = [own.name for own in entry.features if self._holds.get(own.name) == own]
            sure.update(there[:1] if 2 * len(there) > len(entry.names) else ())
        return known[next((place for place, own in enumerate(known) if own in sure), len(known)) :]
