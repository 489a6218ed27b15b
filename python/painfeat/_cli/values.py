"""Reads the values of the command's options."""

import argparse
import re
from collections.abc import Callable, Collection

from .._features.sets import FITTED_SETS, SETS

CLASS_PROTOCOLS = ("levels", "classifiers")
_SET_NAMES = {*SETS, *FITTED_SETS, "auto"}


def as_names(text: str) -> list[str]:
    """Split at commas."""
    return [name.strip() for name in text.split(",") if name.strip()]


def some_of(known: Collection[str]) -> Callable[[str], list[str]]:
    """Give a parser of some of the `known` names."""

    def parsed(text: str) -> list[str]:
        if not (found := as_names(text)) or not set(found) <= set(known):
            raise argparse.ArgumentTypeError(f"expected some of {', '.join(known)}, got {text!r}")
        return list(dict.fromkeys(found))

    return parsed


def as_protocols(text: str) -> list[str]:
    """Read one protocol of classes, or any of regression."""
    names = some_of([*CLASS_PROTOCOLS, "independent", "dependent", "cluster"])(text)
    if len(names) > 1 and set(names) & set(CLASS_PROTOCOLS):
        raise argparse.ArgumentTypeError("only regressions can be compared with each other")
    return names


def as_counts(text: str) -> list[int]:
    """Read whole numbers."""
    if not (names := as_names(text)) or not all(name.isdecimal() for name in names):
        raise argparse.ArgumentTypeError(f"expected whole numbers with commas, got {text!r}")
    return [int(name) for name in names]


def as_setting(text: str) -> tuple[str, str, str]:
    """Split ``SET.NAME=VALUE``."""
    if not (found := re.fullmatch(r"((?:.*:)?[^.:=]+)\.([^.:=]+)=(.*)", text)):
        raise argparse.ArgumentTypeError(f"expected SET.NAME=VALUE, got {text!r}")
    return found[1].strip(), found[2].strip(), found[3].strip()


def as_titles(text: str) -> list[str]:
    """Split at commas, but not at those in a signal's name, as in ``x,y,z:motion``."""
    titles, start = [], ""
    for piece in text.split(","):
        if ":" in piece:
            titles.append((start + piece).strip())
            start = ""
        elif _SET_NAMES.issuperset(piece.strip().split("+")):
            titles += [*as_names(start), piece.strip()]
            start = ""
        else:
            start += f"{piece}," * bool(piece.strip())
    return titles + as_names(start)


def as_rates(text: str) -> float | dict[str, float]:
    """Read one rate, or one for each signal."""
    pairs = [piece.rpartition("=") for piece in as_names(text)]
    try:
        if all(name for name, *_ in pairs):
            return {name.strip(): float(fs) for name, _, fs in pairs}
        return float(text)
    except ValueError:
        raise argparse.ArgumentTypeError("expected HZ, or SIGNAL=HZ with commas between") from None


def as_baseline(text: str) -> tuple[str, str] | tuple[float, float]:
    """Read a span or a label."""
    column, is_label, value = text.partition("=")
    try:
        start, end = (0, 0) if is_label else map(float, text.split(","))
    except ValueError:
        raise argparse.ArgumentTypeError("expected START,END in seconds, or COLUMN=VALUE") from None
    return (column, value) if is_label else (start, end)


def as_calibration(text: str) -> tuple[str, str] | float:
    """Read seconds or a label."""
    column, is_label, value = text.partition("=")
    try:
        return (column.strip(), value.strip()) if is_label else float(text)
    except ValueError:
        raise argparse.ArgumentTypeError("expected SECONDS, or COLUMN=VALUE") from None


def as_span(text: str) -> tuple[float, float]:
    """Read a start and an end."""
    try:
        start, end = map(float, text.split(","))
    except ValueError:
        raise argparse.ArgumentTypeError("expected START,END in seconds") from None
    return start, end
