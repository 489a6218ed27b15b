"""The units that painfeat knows, however they are spelled, and their conversion."""

import re
from functools import lru_cache

import numpy as np

from .._util.types import Floats

MICROSIEMENS = "µS"
CELSIUS = "°C"
#: For the kinds of signal that are converted.
STANDARD_UNITS = {"eda": MICROSIEMENS, "temp": CELSIUS}

# For each prefix, µS is the factor times a conductance, or the factor over a resistance. The
# prefixes are case-folded, which turns the micro sign into a Greek mu.
_SIEMENS_FACTORS = {"": 1e6, "n": 1e-3, "nano": 1e-3, "m": 1e3, "milli": 1e3}
_SIEMENS_FACTORS |= dict.fromkeys(["u", "\u03bc", "micro", "mikro"], 1.0)
_OHM_FACTORS = {"": 1e6, "k": 1e3, "kil": 1e3, "kilo": 1e3, "m": 1.0, "meg": 1.0, "mega": 1.0}
_CONDUCTANCE = re.compile(f"({'|'.join(_SIEMENS_FACTORS)})[-_ ]?(?:s|siemens?|mhos?)")
_RESISTANCE = re.compile(f"({'|'.join(_OHM_FACTORS)})[-_ ]?(?:ω|ohms?)")
# Many keyboards give the ordinal sign for the degree.
_DEGREES = re.compile(r"(?:°|\u00ba|deg|degrees?)?[-_ ]?(c|f|k|celsius|fahrenheit|kelvin)")
_SPELLINGS = {"nu": "", "no_units": "", "n/a": "", "-": "", "uv": "µV", "volts": "V"}
_SIGNS = str.maketrans({"℃": "°c", "℉": "°f"})


def _temperature_scale(unit: str) -> str:
    """Give ``c``, ``f`` or ``k`` for a temperature, and else nothing."""
    match = _DEGREES.fullmatch(unit.translate(_SIGNS).casefold())
    return match[1][0] if match else ""


def is_temperature_unit(unit: str) -> bool:
    """Tell degrees of any scale."""
    return bool(_temperature_scale(unit))


def is_eda_unit(unit: str) -> bool:
    """Tell a unit of conductance or resistance."""
    return bool(_CONDUCTANCE.fullmatch(unit.casefold()) or _RESISTANCE.fullmatch(unit.casefold()))


@lru_cache(maxsize=1024)
def standard_spelling(unit: str) -> str:
    """Spell a unit as painfeat does, such as ``µS`` for ``uS``."""
    match = _CONDUCTANCE.fullmatch(unit.casefold())
    # Without a name to go by, "us" is microseconds.
    if match and _SIEMENS_FACTORS[match[1]] == 1 and unit[1:] != "s":
        return MICROSIEMENS
    return CELSIUS if _temperature_scale(unit) == "c" else _SPELLINGS.get(unit.casefold(), unit)


def converted(values: Floats, unit: str, kind: str | None) -> tuple[Floats, str]:
    """Bring EDA to µS and temperature to °C, in place. A unit that is not understood stays."""
    if not unit:
        return values, unit
    if kind == "eda" and (match := _CONDUCTANCE.fullmatch(unit.casefold())):
        if (factor := _SIEMENS_FACTORS[match[1]]) != 1:
            values *= factor
        return values, MICROSIEMENS
    if kind == "eda" and (match := _RESISTANCE.fullmatch(unit.casefold())):
        with np.errstate(divide="ignore", over="ignore"):
            return np.divide(_OHM_FACTORS[match[1]], values, out=values), MICROSIEMENS
    if kind == "temp" and _temperature_scale(unit) == "f":
        values -= 32
        return np.divide(values, 1.8, out=values), CELSIUS
    if kind == "temp" and _temperature_scale(unit) == "k":
        return np.subtract(values, 273.15, out=values), CELSIUS
    return values, standard_spelling(unit)
