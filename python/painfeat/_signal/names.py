"""What a signal's name and unit say about it, and which signal a user means by a name."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache

import numpy as np

from .._util.types import Floats

MICROSIEMENS = "µS"

_VECTOR_WORDS = {"acc", "accel", "acceleration", "accelerometer"}
_AXIS_WORDS = {f"{start}{axis}" for start in ("a", "acc", "accel") for axis in "xyz"}
_KIND_WORDS = {
    "eda": {"eda", "gsr", "conductance", "electrodermal"},
    "ecg": {"ecg", "ekg"},
    "ppg": {"ppg", "bvp", "pleth"},
    "emg": {"emg"},
    "temp": {"temp", "tmp", "skt", "temperature"},
    "resp": {"resp", "rsp", "respiration", "respiratory"},
    "acc": _VECTOR_WORDS | _AXIS_WORDS,
}
# A channel that is computed from a signal, or describes its sensor, is not that signal.
_DERIVED_WORDS = {
    *("differentiated", "derivative", "phasic", "tonic", "driver", "peaks"),
    *("range", "uncal", "ibi", "rate", "quality"),
}
_LEADS = {"i", "ii", "iii", "mlii", "avr", "avl", "avf", "v", "v1", "v2", "v3", "v4", "v5", "v6"}

# The keys are case-folded, which turns the micro sign into a Greek mu.
_SIEMENS = {
    "n": 1e-3,
    "nano": 1e-3,
    "u": 1.0,
    "\u03bc": 1.0,
    "micro": 1.0,
    "m": 1e3,
    "milli": 1e3,
    "": 1e6,
}
_OHMS = {"": 1e6, "k": 1e3, "kil": 1e3, "kilo": 1e3, "m": 1.0, "meg": 1.0, "mega": 1.0}
_CONDUCTANCE = re.compile(f"({'|'.join(_SIEMENS)}) ?(?:s|siemens?|mhos?)")
_RESISTANCE = re.compile(f"({'|'.join(_OHMS)}) ?(?:ω|ohms?)")
_SPELLINGS = {"nu": "", "no_units": "", "-": "", "uv": "µV", "volts": "V"}
# The second has an ordinal sign, which many keyboards give for the degree.
_SPELLINGS |= dict.fromkeys(["°c", "\u00bac", "℃", "c", "degc", "deg c", "celsius"], "°C")


def _words(name: str) -> set[str]:
    return set(re.findall("[a-z]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower()))


def is_eda_unit(unit: str) -> bool:
    """Tell a unit of conductance or resistance."""
    return bool(_CONDUCTANCE.fullmatch(unit.casefold()) or _RESISTANCE.fullmatch(unit.casefold()))


def _is_microsiemens(unit: str) -> bool:
    found = _CONDUCTANCE.fullmatch(unit.casefold())
    # Without a name to go by, "us" is microseconds.
    return bool(found and _SIEMENS[found[1]] == 1 and unit[1:] != "s")


def standard_spelling(unit: str) -> str:
    """Spell a unit as painfeat does, such as ``µS`` for ``uS``."""
    return MICROSIEMENS if _is_microsiemens(unit) else _SPELLINGS.get(unit.casefold(), unit)


@lru_cache(maxsize=1024)
def kind_of(name: str, unit: str) -> str | None:
    """Tell what a channel measures, such as ``"eda"``, if its name or unit shows it."""
    words = _words(name)
    if words & _DERIVED_WORDS:
        return None
    for kind, own_words in _KIND_WORDS.items():
        if words & own_words:
            return kind
    if name.lower() in _LEADS and unit == "mV":
        return "ecg"
    return "eda" if _is_microsiemens(unit) else None


def in_standard_unit(name: str, values: Floats, unit: str) -> tuple[Floats, str]:
    """Give EDA in µS if its unit is a conductance or a resistance, and spell units one way."""
    unit = unit.strip()
    folded = unit.casefold()
    if kind_of(name, unit) == "eda" or _is_microsiemens(unit):
        if found := _CONDUCTANCE.fullmatch(folded):
            return values * _SIEMENS[found[1]], MICROSIEMENS
        if found := _RESISTANCE.fullmatch(folded):
            with np.errstate(divide="ignore", over="ignore"):
                return _OHMS[found[1]] / values, MICROSIEMENS
        if not unit and "resistance" in _words(name):
            return values, "an unstated unit of resistance"
    return values, standard_spelling(unit)


def resolve(wanted: str, units: Mapping[str, str]) -> str:
    """Find a signal by its name, in any letter case, or else by its kind: GSR for ``"EDA"``."""
    matches = _matches(wanted, units)
    if len(matches) > 1:
        raise LookupError(f"{wanted!r} could be any of {matches}: name one of them")
    if not matches:
        raise LookupError(f"there is no signal {wanted!r}, only {list(units)}")
    return matches[0]


def resolve_all(wanted: Iterable[str], units: Mapping[str, str]) -> list[str]:
    """Find each signal once. ``"ACC"`` stands for the three axes of an acceleration."""
    found = []
    for name in wanted:
        axes = _matches(name, units) if name.strip().casefold() in _VECTOR_WORDS else []
        found += axes if len(axes) == 3 else [resolve(name, units)]
    return list(dict.fromkeys(found))


def _matches(wanted: str, units: Mapping[str, str]) -> list[str]:
    if wanted in units:
        return [wanted]
    bare = wanted.strip().casefold()
    matches = [
        name
        for name, unit in units.items()
        if bare in (n.casefold() for n in (name, f"{name} ({unit})", f"{name} [{unit}]"))
    ]
    kind = next((kind for kind, words in _KIND_WORDS.items() if bare in words - _AXIS_WORDS), None)
    if not matches and kind:
        matches = [name for name, unit in units.items() if kind_of(name, unit) == kind]
        # Shimmer gives one measurement both ways.
        matches = [name for name in matches if "resistance" not in _words(name)] or matches
    return matches


def distinct(names: list[str]) -> list[str]:
    """Add a count to names that repeat, so that neither signal hides or passes for the other."""
    return [
        f"{name}.{names[: place + 1].count(name)}" if names.count(name) > 1 else name
        for place, name in enumerate(names)
    ]
