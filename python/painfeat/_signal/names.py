"""What a signal's name and unit say about it, and which signal a user means by a name."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache

import numpy as np

from .._core import gravity_in
from .._util.arg_names import arg_name
from .._util.signal_words import WORDS_BY_KIND
from .._util.types import Floats
from .units import MICROSIEMENS, converted, is_eda_unit, is_temperature_unit, standard_spelling

#: What a signal can measure.
KINDS = tuple(WORDS_BY_KIND)
#: In place of a name: all axes of acceleration, however many there are.
EVERY_AXIS = "*axes"
_KIND_OF_WORD = {word: kind for kind, words in WORDS_BY_KIND.items() for word in words}
# In a channel's name, the word for one axis of an acceleration counts too.
_KIND_IN_NAME = _KIND_OF_WORD | {
    f"{start}{axis}": "acc" for start in ("a", "acc", "accel") for axis in "xyz"
}
# These mean EDA only as a whole name, or beside a unit of EDA. EA is EmotiBit's.
_EDA_NAMES = {"sc", "ea", "skin resistance"}
# A channel that is computed from a signal, or describes its sensor, is not that signal. Nor is
# another sensor of a device that is named after one.
_DERIVED_WORDS = {
    *("differentiated", "derivative", "phasic", "tonic", "driver", "peaks"),
    *("range", "uncal", "ibi", "rate", "quality", "output"),
    *("gyro", "mag", "battery", "pressure", "timestamp", "marker"),
}
_LEADS = {"i", "ii", "iii", "mlii", "avr", "avl", "avf", "v", "v1", "v2", "v3", "v4", "v5", "v6"}
_BARE_AXIS = re.compile(r"(?:axis[-_ ]?)?[xyz](?:[-_ ]?axis)?[-_ ]*", re.I)
_VOLTAGE = re.compile("volt|spannung|tensi[oó]n", re.I)
_WORDS_IN_BRACKETS = re.compile(r"[(\[]([^()\[\]]*[^\W\d_]{2}[^()\[\]]*)[)\]]")
# The sizes that skin can have, in µS and °C.
_SMALLEST = 1e-3
_LARGEST = {"eda": 100, "temp": 60}
_MOST_LISTED = 20


def _words(name: str) -> list[str]:
    return re.findall("[a-z]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower())


def listed(names: Collection[str]) -> str:
    """Give a list of names for a message, cut short if there are many."""
    shown = str(list(names)[:_MOST_LISTED])
    unshown = len(names) - _MOST_LISTED
    return f"{shown} and {unshown:,} more" if unshown > 0 else shown


@lru_cache(maxsize=1024)
def kind_of(name: str, unit: str) -> str | None:
    """Tell what a channel measures, such as ``"eda"``, if its name or unit shows it."""
    words = _words(name)
    if _DERIVED_WORDS.intersection(words):
        return None
    # The last word counts, as a device's own name comes first.
    if kinds := [_KIND_IN_NAME[word] for word in words if word in _KIND_IN_NAME]:
        return kinds[-1]
    if name.lower() in _LEADS and unit == "mV":
        return "ecg"
    if words[:1] == ["lead"] and name[5:].lower() in _LEADS:
        return "ecg"
    if words == ["t"] and len(unit) > 1 and is_temperature_unit(unit):
        return "temp"
    # A magnetometer's mG is no unit of acceleration.
    if _BARE_AXIS.fullmatch(name) and unit != "mG" and (unit in ("g", "G") or gravity_in(unit) > 1):
        return "acc"
    is_named = " ".join(words) in _EDA_NAMES or {"skin", "resistance"} <= set(words)
    is_likely = is_eda_unit(unit) and {"sc", "ea", "skin", "scl"}.intersection(words)
    return "eda" if is_named or is_likely or standard_spelling(unit) == MICROSIEMENS else None


def in_standard_unit(name: str, values: Floats, unit: str) -> tuple[Floats, str]:
    """Convert a channel in place, by the kind that its name and unit show."""
    unit = unit.strip()
    kind = kind_of(name, unit)
    if kind == "eda" and not standard_spelling(unit) and "resistance" in _words(name):
        return values, "an unstated unit of resistance"
    if kind == "eda" and not standard_spelling(unit) and _VOLTAGE.search(name):
        return values, "V"
    # Words in brackets may say where the sensor was, but only if the values need no other unit.
    words = None if unit else _WORDS_IN_BRACKETS.search(name)
    if words and kind in _LARGEST and _needs_another_unit(values, kind):
        return values, words[1]
    return converted(values, unit, kind)


def _needs_another_unit(values: Floats, kind: str) -> bool:
    """Tell values whose size does not suit µS or °C, and EDA that moves in whole counts."""
    sizes = np.abs(values[np.isfinite(values) & (values != 0)])
    if not sizes.size:
        return False
    are_counts = kind == "eda" and np.ptp(sizes) > 0 and not (sizes % 1).any()
    return bool(are_counts or not _SMALLEST <= np.median(sizes) <= _LARGEST[kind])


def resolve(wanted: str, units: Mapping[str, str]) -> str:
    """Find a signal by its name, in any letter case, or else by its kind: GSR for ``"EDA"``."""
    matches = _matches(wanted, units)
    if len(matches) > 1:
        raise LookupError(f"{wanted!r} could be any of {listed(matches)}: name one of them")
    if not matches:
        raise LookupError(f"there is no signal {wanted!r}, only {listed(units)}")
    return matches[0]


def resolve_all(wanted: Iterable[str], units: Mapping[str, str]) -> list[str]:
    """Find each signal once. ``"ACC"`` stands for the three axes of an acceleration."""
    names = []
    for name in rejoined(wanted, units):
        if name == EVERY_AXIS:
            names += _matches("acceleration", units) or [resolve(name, units)]
            continue
        is_vector = name.strip().casefold() in WORDS_BY_KIND["acc"]
        axes = _matches(name, units) if is_vector else []
        if is_vector and not axes:
            raise LookupError(
                f"there is no signal {name!r}, only {listed(units)}: "
                f"name the three axes with {arg_name('signal')} x,y,z"
            )
        names += axes if len(axes) == 3 else [resolve(name, units)]
    return list(dict.fromkeys(names))


def is_meant_by(wanted: str, name: str) -> bool:
    """Tell whether a user's word is a signal's name or its kind."""
    return bool(_matches(wanted, {name: ""}))


def split_names(text: str) -> list[str]:
    """Give the names that have commas between them."""
    return [name.strip() for name in text.split(",") if name.strip()] or [text]


def rejoined(pieces: Iterable[str], offered: Iterable[str]) -> list[str]:
    """Undo `split_names` where a comma belongs to the name of a signal that is on offer."""
    names = list(pieces)
    for whole in (name for name in offered if "," in name):
        parts = split_names(whole.casefold())
        for first in range(len(names)):
            if [name.casefold() for name in names[first : first + len(parts)]] == parts:
                names[first : first + len(parts)] = [whole]
    return names


def _matches(wanted: str, units: Mapping[str, str]) -> list[str]:
    if wanted in units:
        return [wanted]
    folded = wanted.strip().casefold()
    matches = [
        name
        for name, unit in units.items()
        if folded in map(str.casefold, (name, f"{name} ({unit})", f"{name} [{unit}]"))
    ]
    kind = _KIND_OF_WORD.get(folded)
    if not matches and kind:
        matches = [name for name, unit in units.items() if kind_of(name, unit) == kind]
        # Shimmer gives EDA both as a conductance and as a resistance.
        matches = [name for name in matches if "resistance" not in _words(name)] or matches
    return matches


def distinct(names: list[str]) -> list[str]:
    """Add a count to names that repeat, so that neither signal hides or passes for the other."""
    totals = Counter(names)
    seen = Counter[str]()
    numbered = []
    for name in names:
        seen[name] += 1
        numbered.append(f"{name}.{seen[name]}" if totals[name] > 1 else name)
    return numbered
