"""Checks of scalar parameters, whose errors name the parameter."""

import math
import sys
from collections.abc import Collection, Iterable
from numbers import Integral, Real
from types import NoneType
from typing import Any, Literal, get_args, get_origin

import numpy as np


def one_of(name: str, value: object, choices: Collection[str]) -> str:
    if isinstance(value, str) and value in choices:
        return value
    raise ValueError(f"{name} must be one of {list(choices)}, got {value!r}")


def real(name: str, value: object) -> float:
    # The general check below would slow a call on one short window.
    if type(value) is float or type(value) is int:
        return float(value)
    # A number read from an .npz file is an array without axes.
    number = value[()] if isinstance(value, np.ndarray) else value
    if isinstance(number, Real) and not isinstance(number, bool):
        return float(number)
    raise TypeError(f"{name} must be a number, got {value!r}")


def finite(name: str, value: object) -> float:
    number = real(name, value)
    if not math.isfinite(number):
        raise ValueError(f"{name} must be finite, got {number}")
    return number


def positive(name: str, value: object) -> float:
    number = finite(name, value)
    if number <= 0:
        raise ValueError(f"{name} must be above 0, got {number:g}")
    return number


def integer(name: str, value: object) -> int:
    if type(value) is int or (isinstance(value, Integral) and not isinstance(value, bool)):
        return int(value)
    raise TypeError(f"{name} must be an integer, got {value!r}")


def flag(name: str, value: object) -> bool:
    if isinstance(value, (bool, np.bool_)):
        return bool(value)
    raise TypeError(f"{name} must be True or False, got {value!r}")


def count(name: str, value: object, least: int = 1) -> int:
    number = integer(name, value)
    if number < least:
        raise ValueError(f"{name} must be at least {least}, got {number}")
    if number > sys.maxsize:
        raise ValueError(f"{name} must be at most {sys.maxsize}, got {number}")
    return number


def jobs(n_jobs: object) -> int:
    return -1 if n_jobs is None else integer("n_jobs", n_jobs)


def as_names(parameter: str, names: str | Iterable[str]) -> list[str]:
    """Give a user's names as a list. A lone string is one name, not a run of letters."""
    if isinstance(names, set | frozenset):
        raise TypeError(f"{parameter} must be a list: a set's order changes from run to run")
    listed = [names] if isinstance(names, str) or not isinstance(names, Iterable) else list(names)
    if not all(isinstance(name, str) for name in listed):
        raise TypeError(f"{parameter} must be a list of names, got {names!r}")
    return listed


def as_annotated(name: str, value: Any, annotation: Any) -> Any:  # noqa: ANN401
    """Check a setting against its annotation, and give it in a type that JSON has."""
    options = get_args(annotation)
    if get_origin(annotation) is Literal:
        return one_of(name, value, options)
    if get_origin(annotation) is tuple:
        if np.shape(value) != (2,):
            raise ValueError(f"{name} must be two times, got {value!r}")
        return [finite(name, time) for time in value]
    if get_origin(annotation) is list:  # A codebook, which the core checks.
        return value
    if NoneType in options:
        return None if value is None else as_annotated(name, value, options[0])
    if annotation is bool:
        return flag(name, value)
    return count(name, value) if annotation is int else finite(name, value)
