"""The names, units and definitions of the features, as the Rust core declares them."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from . import _core
from ._parameters import one_of, positive


class Feature(NamedTuple):
    """One column of a feature table. Its unit is ``"1"`` if it is a pure number."""

    name: str
    unit: str
    definition: str


class Family(NamedTuple):
    min_samples: int
    min_seconds: float
    features: tuple[Feature, ...]

    def fewest_at(self, fs: object) -> int:
        """Give the fewest samples that a window may have at a rate."""
        if not self.min_seconds:
            return self.min_samples
        return max(self.min_samples, math.ceil(min(self.min_seconds * positive("fs", fs), 2**63)))


FAMILIES = {
    name: Family(min_samples, min_seconds, tuple(map(Feature._make, columns)))
    for name, min_samples, min_seconds, columns in _core.families()
}
FAMILIES["combined"] = FAMILIES["sympathetic"]._replace(
    features=FAMILIES["hcf"].features + FAMILIES["sympathetic"].features
)

#: What `autonomic` measures in each of its two windows.
MEASURES = (
    *(own for own in FAMILIES["hrv"].features if own.name in ("hr", "lf", "hf", "lf_hf")),
    Feature("scl", "µS", "Mean skin conductance"),
    Feature("scr", "µS", "Mean amplitude of the responses that peak in the window; 0 if none does"),
    Feature("skt", "°C", "Mean skin temperature"),
    Feature("bvp", "u", "Mean amplitude of the pulses"),
    Feature("ptt", "ms", "Median time from an R peak to its pulse's foot; NaN with fewer than 3"),
)
_SIDES = {"b": "In the baseline", "e": "In the state", "d": "State minus baseline"}
FAMILIES["autonomic"] = FAMILIES["hrv"]._replace(
    features=tuple(
        Feature(f"{side}_{name}", unit, f"{words}. {definition}")
        for name, unit, definition in MEASURES
        for side, words in _SIDES.items()
    )
)


def describe(feature_set: str) -> list[Feature]:
    """Give the name, unit and definition of each column of a feature set.

    Parameters
    ----------
    feature_set : str
        The set's name, which is that of its function, or ``"catch24"`` or ``"emg_entropies"``.

    Returns
    -------
    list of Feature
        Named tuples in column order, which ``pandas.DataFrame`` takes as they are.

    Examples
    --------
    >>> import painfeat as pf
    >>> pf.describe("hcf")[2]
    Feature(name='range', unit='µS', definition='Largest minus smallest sample')
    """
    return list(FAMILIES[one_of("feature_set", feature_set, FAMILIES)].features)


def feature_names(feature_set: str) -> list[str]:
    """Give the column names of a feature set.

    Parameters
    ----------
    feature_set : str
        The set's name, which is that of its function, or ``"catch24"`` or ``"emg_entropies"``.

    Returns
    -------
    list of str
        The names in column order.

    Examples
    --------
    >>> import painfeat as pf
    >>> pf.feature_names("hcf")[:4]
    ['max', 'min', 'range', 'std']
    """
    return [feature.name for feature in describe(feature_set)]


def as_names(parameter: str, names: str | Iterable[str]) -> list[str]:
    """Give a user's names as a list. A lone string is one name, not a run of letters."""
    if isinstance(names, set | frozenset):
        raise TypeError(f"{parameter} must be a list: a set's order changes from run to run")
    listed = [names] if isinstance(names, str) or not isinstance(names, Iterable) else list(names)
    if not all(isinstance(name, str) for name in listed):
        raise TypeError(f"{parameter} must be a list of names, got {names!r}")
    return listed


def selected(feature_set: str, features: str | Iterable[str] | None) -> list[str]:
    """Give the columns that a user names, or else all of a set's."""
    return feature_names(feature_set) if features is None else as_names("features", features)
