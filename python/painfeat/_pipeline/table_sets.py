"""Tells which of a stored table's columns belong to which signal and set."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import dropwhile
from typing import Any

from .._core import resolve
from .._features.choice import side_by_side, signal_and_set
from .._features.feature_set import Feature
from .._features.sets import PAIRED_FEATURES, SERIES, SETS
from .record import AFTER_SIGNAL, trial_columns

_DEFINITIONS = [*SETS.values(), *(each.at_events for each in SETS.values() if each.at_events)]
_SERIES = re.compile(rf"(?:(?:{'|'.join(SETS)})__)?({'|'.join(SERIES)})_\d+")
#: Each feature under its name after its set's, which it has where the plain one is taken.
_PREFIXED = {
    f"{definition.name}__{feature.name}": feature
    for definition in _DEFINITIONS
    for feature in definition.features
}
_NAMES = {*_PREFIXED, *(feature.name for feature in _PREFIXED.values())}


class TableSets:
    """The sets of a table. Its record names their columns. Without one, the columns' names tell."""

    def __init__(self, columns: Iterable[str], record: Mapping[str, Any] | None) -> None:
        self._present = list(columns)
        recorded = _recorded(record or {}) or {name: {} for name in _signals_in(self._present)}
        self._sets = {
            signal: _SignalSets(self._present, sets, signal + AFTER_SIGNAL if signal else "")
            for signal, sets in recorded.items()
        }
        #: The signals whose names their columns start with. A table of one signal has none.
        self.signals = [signal for signal in self._sets if signal]
        #: The columns that are features, or that the record says were.
        self.features = [column for sets in self._sets.values() for column in sets.features]
        self._by_signal = self._sets
        if not self.signals:  # Only its record can tell what the one signal is called.
            self._by_signal = dict.fromkeys((record or {}).get("signals", []), self._sets[""])

    def signal_of(self, column: str) -> str:
        """Give the name of a column's signal, which is empty if it has none."""
        named = (signal for signal in self.signals if column.startswith(signal + AFTER_SIGNAL))
        return max(named, key=len, default="")

    def by_signal(self, columns: Sequence[str]) -> dict[str, list[str]]:
        """Group some columns by their signal."""
        groups: dict[str, list[str]] = {}
        for column in columns:
            groups.setdefault(self.signal_of(column), []).append(column)
        return groups

    def knows(self, name: str) -> bool:
        """Tell a signal, a set or ``SIGNAL:set`` from the name of a mere column."""
        if name in SETS or name in self._by_signal:
            return True
        return name not in self._present and bool(
            self._signal(name) or signal_and_set(name)[1] in SETS
        )

    def columns_of(self, name: str) -> list[str]:
        """Give the columns of a signal, of a set in every signal that has it, or of ``EDA:hcf``.

        Where a signal is called exactly as a set is, the name means the signal.
        """
        if name in SETS and name not in self.signals:
            every = list(self._sets.values())
            holders = [sets for sets in every if sets.has(name)] or every[:1]
            return [column for sets in holders for column in sets.columns_of(name, name)]
        if whole := self._signal(name):
            return whole.all_columns()
        signal, set_name = signal_and_set(name)
        if set_name in SETS and (sets := self._signal(signal)):
            return sets.columns_of(set_name, name)
        if set_name in SETS:
            only = f", only {', '.join(self._by_signal)}" if self._by_signal else ""
            raise ValueError(f"the table has no signal {signal!r}{only}")
        raise ValueError(f"the table has no signal or feature set {name!r}")

    def chosen(self, joined: str) -> list[str]:
        """Give the columns of signals, sets or single columns, with ``+`` between them."""
        columns = []
        for name in (part.strip() for part in joined.split("+")):
            if not (self.knows(name) or name in self._present):
                known = f"; its signals are {', '.join(self.signals)}" if self.signals else ""
                raise ValueError(f"the table has no feature set or column {name!r}{known}")
            if name in trial_columns(self._present):
                raise ValueError(f"{name!r} tells when a trial came, and is no feature")
            columns += self.columns_of(name) if self.knows(name) else [name]
        return list(dict.fromkeys(columns))

    def all_columns(self) -> list[str]:
        """Give every feature. It is an error if a set has lost some."""
        every = {column for sets in self._sets.values() for column in sets.all_columns()}
        return [column for column in self._present if column in every]

    def unused(self) -> list[str]:
        """Give the columns that are named like features, but that stand among the labels."""
        return [column for sets in self._sets.values() for column in sets.unused()]

    def _signal(self, name: str) -> "_SignalSets | None":
        """Find a signal by its name in any letter case, or else by its kind."""
        with suppress(LookupError):
            return self._by_signal[resolve(name, dict.fromkeys(self._by_signal, ""))]
        return None


def _recorded(record: Mapping[str, Any]) -> dict[str, dict[str, list[str]]]:
    """Give each set's columns by its signal, which is empty if there is only one."""
    recorded: dict[str, dict[str, list[str]]] = {}
    for title, stored in record.get("sets", {}).items():
        signal, name = signal_and_set(title)
        recorded.setdefault(signal, {})[name] = stored["columns"]
    # In format 1, every set is whole.
    if "sets" not in record and (names := record.get("parameters", {}).get("features")):
        recorded[""] = side_by_side({name: SETS[name].names for name in names})
    return recorded


def _signals_in(columns: list[str]) -> list[str]:
    """Give the names that the features start with, or an empty one if most have none."""
    present, counts = set(columns), Counter[str]()
    for column in columns:
        parts = column.split(AFTER_SIGNAL)
        for size in range(len(parts)):
            signal, rest = AFTER_SIGNAL.join(parts[:size]), AFTER_SIGNAL.join(parts[size:])
            # A set's name goes before a column only if that is taken. Else ppg is a signal.
            is_of_signal = not size and len(parts) == 2 and parts[1] not in present
            if (rest in _NAMES or _SERIES.fullmatch(rest)) and not is_of_signal:
                counts[signal] += 1
                break
    plain = counts.pop("", 0)
    return list(counts) if counts.total() > plain else [""]


class _SignalSets:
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
        is_there = {column: column in self._present for column in self._recorded.get(name, [])}
        for feature in [] if is_there else SETS[name].features:
            holders = self._columns_holding(name, feature)
            if not holders and SETS[name].is_too_short(feature.name, 0):
                continue  # From short windows, auto leaves it out.
            for column in holders or [feature.name]:
                is_held = column in holders and column in self._features
                is_there[column] = is_held and column in self._present
        there = [column for column in is_there if is_there[column]]
        return there, [column for column in is_there if not is_there[column]]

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
        return prefixed or [column for column in series if "__" not in column]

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
        prefixed = {column: feature for column, feature in _PREFIXED.items() if column in present}
        # A name that sets share goes to one that is mostly there and has no prefixed column for it.
        claims = []
        for definition in _DEFINITIONS:
            count = len(present.intersection(definition.names))
            for feature in (each for each in definition.features if each.name in present):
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
