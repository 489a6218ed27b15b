"""Tells which of one signal's columns in a stored table belong to which set."""

import re
from collections.abc import Iterable, Mapping
from itertools import dropwhile

from .._features.feature_set import Feature
from .._features.sets import PAIRED_FEATURES, SERIES, SETS

_DEFINITIONS = [
    *SETS.values(),
    *filter(None, (definition.at_events for definition in SETS.values())),
]
_SERIES = re.compile(rf"(?:(?:{'|'.join(SETS)})__)?({'|'.join(SERIES)})_\d+")
_NAMES = {
    column
    for definition in _DEFINITIONS
    for name in definition.names
    for column in (name, f"{definition.name}__{name}")
}


def is_feature_name(column: str) -> bool:
    """Tell a name that some set gives a column, in a table of one signal."""
    return column in _NAMES or bool(_SERIES.fullmatch(column))


class SignalSets:
    """The sets of one signal. Its record names their columns. Without one, their names tell.

    Within the class, a column's name lacks the signal's `prefix`.
    """

    def __init__(
        self, columns: Iterable[str], recorded: Mapping[str, list[str]], prefix: str = ""
    ) -> None:
        self._prefix = prefix
        self._present = [name.removeprefix(prefix) for name in columns if name.startswith(prefix)]
        #: Each recorded set's columns, be they still there or not.
        self._recorded = {
            name: [column.removeprefix(prefix) for column in names]
            for name, names in recorded.items()
        }
        #: What each column holds. The `std` of one set is not that of another.
        self._feature_in = self._from_record() if self._recorded else self._from_names()
        named = [column for names in self._recorded.values() for column in names]
        self._features = named or self._likely_features()
        #: The columns that are features, or that the record says were.
        self.features = self._in_table(self._features)

    def has(self, name: str) -> bool:
        """Tell whether a set was extracted, be it whole or not."""
        columns, missing = self._look_up(name)
        return name in self._recorded or len(columns) > len(missing)

    def columns_of(self, name: str, title: str) -> list[str]:
        """Give a set's columns, also if they were extracted as part of other sets."""
        columns, missing = self._look_up(name)
        if missing and not columns:
            recorded = ", though its record names one" if name in self._recorded else ""
            raise ValueError(
                f"the table has no feature set {title!r}{recorded}: choose others with --features"
            )
        if missing:
            raise ValueError(
                f"the table lacks these columns of {title}: {', '.join(self._in_table(missing))}. "
                "To use the others, name them one by one"
            )
        return self._in_table(columns)

    def all_columns(self) -> list[str]:
        """Give every feature. It is an error if a set has lost some."""
        by_set = {name: self._look_up(name) for name in self._recorded or SETS}
        whole = {
            column for columns, missing in by_set.values() if not missing for column in columns
        }
        for name, (columns, missing) in by_set.items():
            if self._recorded or (len(columns) > len(missing) and not whole.issuperset(columns)):
                self.columns_of(name, name)
        return self._in_table(column for column in self._present if column in self._features)

    def unused(self) -> list[str]:
        """Give the columns that are named like features, but that stand among the labels."""
        return self._in_table(column for column in self._feature_in if column not in self._features)

    def _in_table(self, columns: Iterable[str]) -> list[str]:
        return [self._prefix + column for column in columns]

    def _look_up(self, name: str) -> tuple[list[str], list[str]]:
        """Give the set's columns that are there, and the names of those that are not."""
        wanted = self._recorded.get(name) or dict.fromkeys(
            column
            for feature in SETS[name].features
            for column in self._columns_holding(name, feature)
        )
        is_there = {
            column: column in self._present and column in self._features for column in wanted
        }
        if name not in self._recorded:
            # A column of that name may hold another set's feature.
            for feature in SETS[name].features:
                if (
                    self._feature_in.get(feature.name, feature) != feature
                    and feature.name in wanted
                ):
                    is_there[feature.name] = False
        there = [column for column in wanted if is_there[column]]
        return there, [column for column in wanted if not is_there[column]]

    def _columns_holding(self, name: str, feature: Feature) -> list[str]:
        """Give a feature's column, or those of the series that stands in its place."""
        holders = [column for column, held in self._feature_in.items() if held == feature]
        for column in (f"{name}__{feature.name}", feature.name, *holders):
            if column in holders:
                return [column]
        series = [
            column
            for column in self._features
            if (match := _SERIES.fullmatch(column)) and feature.name.startswith(f"{match[1]}_")
        ]
        prefixed = [column for column in series if column.startswith(f"{name}__")]
        return prefixed or [column for column in series if "__" not in column] or [feature.name]

    def _from_record(self) -> dict[str, Feature]:
        holds = {}
        for name in self._recorded.keys() & SETS.keys():
            # Its settings can add the columns of a relative, as catch24=True does.
            relatives = [other for other in SETS.values() if other.settings is SETS[name].settings]
            features = {feature.name: feature for other in relatives for feature in other.features}
            for column in self._recorded[name]:
                if feature := features.get(column.removeprefix(f"{name}__")):
                    holds[column] = feature
        return holds

    def _from_names(self) -> dict[str, Feature]:
        present = set(self._present)
        prefixed = {
            column: feature
            for definition in _DEFINITIONS
            for feature in definition.features
            if (column := f"{definition.name}__{feature.name}") in present
        }
        # A name that sets share goes to one that is mostly there and has no prefixed column for it.
        claims = []
        for definition in _DEFINITIONS:
            count = len(present.intersection(definition.names))
            for feature in definition.features:
                if feature.name not in present:
                    continue
                is_likely = 2 * count > len(definition.names) and feature not in prefixed.values()
                claims.append((is_likely, count, feature))
        return prefixed | {feature.name: feature for *_, feature in sorted(claims)}

    def _likely_features(self) -> list[str]:
        """Give the known names from the first set on. Labels stand before it, and can be alike."""
        known = [
            name for name in self._present if name in self._feature_in or _SERIES.fullmatch(name)
        ]
        sure = {name for name in known if "__" in name or name not in self._feature_in}
        for definition in _DEFINITIONS:
            there = [
                feature.name
                for feature in definition.features
                if self._feature_in.get(feature.name) == feature
            ]
            if 2 * len(there) > len(definition.names):
                sure.add(there[0])
        likely = list(dropwhile(lambda name: name not in sure, known))
        # A set has both of these or neither, so one alone is a label.
        added = [name for name in likely if self._feature_in.get(name) in PAIRED_FEATURES]
        if len(added) == 1 and "__" not in added[0]:
            likely.remove(added[0])
        return likely
