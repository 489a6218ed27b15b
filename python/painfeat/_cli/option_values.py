"""Reads the values of the command's options."""

import argparse
import re
from collections.abc import Collection
from typing import NamedTuple

from .._core import ROLES
from .._features.sets import FITTED_SETS, SETS

CLASS_PROTOCOLS = ("levels", "classifiers")
_SET_NAMES = {*SETS, *FITTED_SETS, "auto"}


class Assignment(NamedTuple):
    """One ``--set SET.NAME=VALUE``."""

    #: A set's name, perhaps after a signal's, as in ``EDA:hcf``.
    target: str
    setting: str
    text: str


def as_names(text: str) -> list[str]:
    """Split at commas."""
    return [name.strip() for name in text.split(",") if name.strip()]


def as_some_of(known: Collection[str], text: str) -> list[str]:
    """Read one or more of the `known` names."""
    names = as_names(text)
    if not names or not set(names) <= set(known):
        raise argparse.ArgumentTypeError(f"expected some of {', '.join(known)}, got {text!r}")
    return list(dict.fromkeys(names))


def as_protocols(text: str) -> list[str]:
    """Read one protocol of classes, or any of regression."""
    names = as_some_of([*CLASS_PROTOCOLS, "independent", "dependent", "cluster"], text)
    if len(names) > 1 and set(names) & set(CLASS_PROTOCOLS):
        raise argparse.ArgumentTypeError("only regressions can be compared with each other")
    return names


def as_number(text: str) -> float:
    """Read a number."""
    try:
        return float(text)
    except ValueError:
        message = f"expected a number such as 10 or 2.5, without a unit, got {text!r}"
        raise argparse.ArgumentTypeError(message) from None


def as_counts(text: str) -> list[int]:
    """Read whole numbers."""
    numbers = as_names(text)
    if not numbers or not all(map(str.isdecimal, numbers)):
        raise argparse.ArgumentTypeError(f"expected whole numbers with commas, got {text!r}")
    return list(map(int, numbers))


def as_setting(text: str) -> Assignment:
    """Split ``SET.NAME=VALUE``."""
    if not (match := re.fullmatch(r"((?:.*:)?[^.:=]+)\.([^.:=]+)=(.*)", text)):
        raise argparse.ArgumentTypeError(f"expected SET.NAME=VALUE, got {text!r}")
    return Assignment(*map(str.strip, match.groups()))


def as_role(text: str) -> tuple[str, str]:
    """Split ``NAME=ROLE``."""
    name, _, role = map(str.strip, text.rpartition("="))
    if not name or role.lower() not in ROLES:
        raise argparse.ArgumentTypeError(f"expected NAME=ROLE, with one of {', '.join(ROLES)}")
    return name, role


def as_set_names(text: str) -> list[str]:
    """Split at commas, but not at those in a signal's name, as in ``x,y,z:motion``."""
    names = []
    undecided = ""  # These pieces belong to a signal's name if a colon follows before any set.
    for piece in text.split(","):
        if ":" in piece:
            names.append((undecided + piece).strip())
            undecided = ""
        elif _SET_NAMES.issuperset(piece.strip().split("+")):
            names += [*as_names(undecided), piece.strip()]
            undecided = ""
        elif piece.strip():
            undecided += f"{piece},"
    return names + as_names(undecided)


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
        return (column, value) if is_label else as_span(text)
    except argparse.ArgumentTypeError:
        raise argparse.ArgumentTypeError("expected START,END in seconds, or COLUMN=VALUE") from None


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


def paths_to_read(arguments: argparse.Namespace) -> list[str]:
    """Give the recordings, the labels and the corrections, which no output may replace."""
    return [path for path in [*arguments.inputs, arguments.labels, arguments.corrections] if path]
