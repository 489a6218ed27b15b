"""Tells which of a stored table's columns belong to which signal and set."""

from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from .._features.choice import side_by_side, signal_and_set
from .._features.sets import SETS
from .._signal.names import resolve
from .record import AFTER_SIGNAL
from .signal_sets import SignalSets, is_feature_name
from .trials import trial_columns


class TableSets:
    """The sets of a table. Its record names their columns. Without one, the columns' names tell."""

    def __init__(self, columns: Iterable[str], record: Mapping[str, Any] | None) -> None:
        self._present = list(columns)
        recorded = _recorded(record or {}) or {name: {} for name in _signals_in(self._present)}
        self._sets = {
            signal: SignalSets(self._present, sets, signal + AFTER_SIGNAL if signal else "")
            for signal, sets in recorded.items()
        }
        #: The signals whose names their columns start with. A table of one signal has none.
        self.signals = [signal for signal in self._sets if signal]
        #: The columns that are features, or that the record says were.
        self.features = [column for sets in self._sets.values() for column in sets.features]
        self._by_signal = self._sets
        if not self.signals:  # Only its record can tell what the one signal is called.
            self._by_signal = dict.fromkeys((record or {}).get("signals", []), self._sets[""])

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

    def _signal(self, name: str) -> SignalSets | None:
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
    if "sets" not in record and "parameters" in record:  # In format 1, every set is whole.
        names = record["parameters"]["features"]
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
            if is_feature_name(rest) and not is_of_signal:
                counts[signal] += 1
                break
    plain = counts.pop("", 0)
    return list(counts) if counts.total() > plain else [""]
