"""A feature set with its settings, as one value, and the extractor that it gives at a rate."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cached_property, lru_cache
from typing import Any, NamedTuple, TypeVar, dataclass_transform, get_type_hints

import numpy as np

from .. import _core
from .._engine.core_constants import CORE, FAMILIES
from .._engine.dask_arrays import lazy_rows, lazy_vector_rows
from .._engine.metadata import Metadata
from .._engine.views import Samples, WindowViews, as_vectors, as_views
from .._util.parameters import as_annotated, as_names
from .._util.pickling import pickled_as
from .._util.types import Floats, Names, NanPolicy
from .._util.warnings import warn, warn_of_unit
from .spectra import short_window_warning

T = TypeVar("T")

#: A rate that every family accepts, for checking settings before the true rate is known.
ANY_RATE = 256.0


@pickled_as("painfeat")
class Feature(NamedTuple):
    """One column of a feature table. Its unit is ``"1"`` if it is a pure number."""

    name: str
    unit: str
    definition: str


@dataclass_transform(kw_only_default=True, eq_default=False)
def keyword_fields(cls: type[T]) -> type[T]:
    """Give a class a constructor that only stores its keywords, as scikit-learn requires."""
    return dataclass(kw_only=True, eq=False, repr=False)(cls)


@keyword_fields
class Settings:
    """A set's settings, with their defaults.

    Its transformer inherits them, and so the methods are private.
    """

    features: Names | None = None

    def _for_input(self, stated: tuple[Metadata, ...]) -> "Settings":
        """Give the settings for an input that states this of itself, or refuse it."""
        return self

    def _columns(self, feature_set: "FeatureSet") -> list[str]:
        """Have the core check the settings, and give the columns, unless they are a series."""
        return feature_set.at(ANY_RATE).columns(0)


@dataclass(frozen=True, eq=False, kw_only=True)
class SetDefinition:
    """A row of the table of sets. The core's family declares most of it."""

    name: str
    settings: type[Settings]
    features: tuple[Feature, ...]
    #: The kind of signal that it is for, such as ``"eda"``, and its unit. None means any.
    kind: str | None
    unit: str | None
    #: Whether that signal has three axes, whose magnitude is measured.
    is_vector: bool
    #: Whether a signal gives other values at another rate.
    depends_on_rate: bool
    #: Whether a table studies the whole recording before it is cut.
    is_of_record: bool
    #: Whether a quality explains the NaN of some columns, as when no beats are found.
    has_nan_reasons: bool
    #: The seconds that a window needs for each column that a short one cannot measure.
    least_seconds: Mapping[str, float]
    #: The set that gives the same columns from another kind of signal, and that kind.
    stand_in: str | None
    stand_in_kind: str | None
    #: Whether a device's beat intervals give its columns too.
    takes_intervals: bool
    #: Whether its function has the parameter `fs`.
    takes_rate: bool = True
    #: Whether it holds several signals against a baseline, so that no function of windows gives it.
    needs_baseline: bool = False
    #: Whether it mostly shares the code of other sets, so that ``painfeat bench`` need not time it.
    is_variant: bool = False
    #: The setting that adds columns to the chosen ones, if it has one.
    adding_setting: str | None = None
    #: The works that a report cites for it.
    citation: str | None = None
    #: What its name means where windows are cut at events, if that is something else.
    at_events: "SetDefinition | None" = None
    is_at_events: bool = False

    @cached_property
    def names(self) -> list[str]:
        return [feature.name for feature in self.features]

    @cached_property
    def setting_names(self) -> list[str]:
        return [field.name for field in fields(self.settings)]

    @cached_property
    def annotations(self) -> dict[str, Any]:
        return get_type_hints(self.settings)

    def takes(self, kind: str | None) -> bool:
        """Tell whether it is for this kind of signal, itself or through its stand-in."""
        return kind is not None and kind in (self.kind, self.stand_in_kind)


def definition_of(name: str, settings: type[Settings], **facts: Any) -> SetDefinition:  # noqa: ANN401
    """Describe the core's set of this name. The `facts` are the fields that it does not declare."""
    members = dict(CORE.joined_sets).get(name, [name])
    return definition_of_families(name, settings, [FAMILIES[member] for member in members], **facts)


def definition_of_families(
    name: str,
    settings: type[Settings],
    families: list[_core.Family],
    **facts: Any,  # noqa: ANN401
) -> SetDefinition:
    """Describe a set that has the columns of some families, side by side."""
    first = families[0]
    declared: dict[str, Any] = {
        "features": tuple(Feature(*column) for family in families for column in family.features),
        "kind": first.kind,
        "unit": first.unit,
        "is_vector": first.axes > 1,
        "depends_on_rate": any(family.depends_on_rate for family in families),
        "is_of_record": any(family.is_of_record for family in families),
        "has_nan_reasons": any(family.has_nan_reasons for family in families),
        "least_seconds": dict(pair for family in families for pair in family.least_seconds),
        "stand_in": first.stand_in,
        "stand_in_kind": FAMILIES[first.stand_in].kind if first.stand_in else None,
        "takes_intervals": first.takes_intervals,
    }
    return SetDefinition(name=name, settings=settings, **declared | facts)


class FeatureSet(NamedTuple):
    """A set with its settings."""

    definition: SetDefinition
    settings: Settings

    @property
    def name(self) -> str:
        return self.definition.name

    def described(self) -> dict[str, Any]:
        """Give every setting by its name."""
        return {name: getattr(self.settings, name) for name in self.definition.setting_names}

    def stated(self) -> dict[str, Any]:
        """Give the same in the types that JSON has, or refuse a setting of the wrong type."""
        stated, annotations = self.described(), self.definition.annotations
        names = stated.pop("features")
        return {
            "features": None if names is None else as_names("features", names),
            **{
                name: as_annotated(name, value, annotations[name]) for name, value in stated.items()
            },
        }

    def columns(self) -> list[str]:
        """Check the settings, and give the columns' names. A series has none without a window."""
        return self.settings._columns(self)

    @property
    def takes_short_windows(self) -> bool:
        """Whether it gives columns even from windows that are too short to measure them."""
        return bool(self.definition.least_seconds) and not getattr(self.settings, "strict", True)

    def short_window_warning(
        self, table: Floats, names: list[str], seconds: Floats | float
    ) -> Warning | None:
        """Give a warning if it did so."""
        return short_window_warning(self.definition.least_seconds, table, names, seconds)

    def of(self, windows: WindowViews, fs: object) -> "Extractor":
        """Give the extractor for these windows, whose own rate and unit must suit."""
        suited = self.suited_to(windows.stated) if windows.stated else self
        return suited.at(windows.rate(fs) if self.definition.takes_rate else 1.0)

    def suited_to(self, stated: tuple[Metadata, ...]) -> "FeatureSet":
        """Give the set for an input that states this of itself, or refuse it."""
        require_unit(stated, self.definition.unit)
        return FeatureSet(self.definition, self.settings._for_input(stated))

    def at(self, fs: float) -> "Extractor":
        """Give the extractor for a rate."""
        values = [getattr(self.settings, name) for name in self.definition.setting_names]
        names = values[0]  # Every set's first setting is `features`.
        if type(names) in (list, tuple) and all(type(name) is str for name in names):
            values[0] = _Names(names)
        if _IMMUTABLE.issuperset(map(type, values)):
            return _cached_extractor(self.definition, fs, *values)
        return Extractor(self, fs)


class _Names(tuple[str, ...]):
    """Columns' names, which can be part of a cache's key."""


_IMMUTABLE = {type(None), bool, int, float, str, _Names}


# Designing the filters takes longer than measuring a short window does.
@lru_cache(maxsize=32, typed=True)
def _cached_extractor(definition: SetDefinition, fs: float, *values: object) -> "Extractor":
    named: dict[str, Any] = dict(zip(definition.setting_names, values, strict=True))
    return Extractor(FeatureSet(definition, definition.settings(**named)), fs)


def require_unit(stated: tuple[Metadata, ...], unit: str | None) -> None:
    """Refuse an input that states another unit."""
    for signal in stated:
        if unit and signal.unit not in (unit, ""):
            raise ValueError(f"the samples must be in {unit}, but the signal is in {signal.unit}")


class Extractor:
    """A set made ready for one rate, for windows that are cut already."""

    __slots__ = ("definition", "fewest", "fs", "plan", "takes_short_windows")

    def __init__(self, feature_set: FeatureSet, fs: float) -> None:
        self.definition, self.fs = feature_set.definition, fs
        sets = json.dumps({feature_set.name: feature_set.stated()})
        self.plan = _core.Plan(sets, fs, self.definition.is_at_events)
        #: The fewest samples that a window may have.
        self.fewest = self.plan.fewest
        self.takes_short_windows = feature_set.takes_short_windows

    def columns(self, samples: int) -> list[str]:
        """Give the columns' names. Only those of a series depend on the window's length."""
        return self.plan.columns(samples)

    def width(self, samples: int) -> int:
        """Give their number."""
        return self.plan.width(samples)

    def batch(self, windows: WindowViews, nan_policy: NanPolicy, n_jobs: int | None) -> _core.Batch:
        """Check that the windows are long enough, and hand them to the core."""
        shortest, _ = windows.lengths
        reason = ""
        if shortest < self.fewest and self.definition.takes_rate:
            reason = f"its minimum of {self.fewest / self.fs:.3g} s"
        return windows.batch(self.fewest, nan_policy, n_jobs, self.plan.cost(shortest), reason)

    def validate(self, windows: WindowViews, nan_policy: NanPolicy, n_jobs: int | None) -> None:
        """Fail as `run` would, and compute nothing."""
        batch = self.batch(windows, nan_policy, n_jobs)
        self._common_length(windows)
        self.plan.validate(batch)

    def run(self, windows: WindowViews, nan_policy: NanPolicy, n_jobs: int | None) -> Floats:
        """Give a row for each window."""
        batch, arrays = self.batch(windows, nan_policy, n_jobs), windows.arrays
        samples = arrays[0].shape[-1] if len(arrays) == 1 else self._common_length(windows)
        table = np.empty((*windows.shape, self.plan.width(samples)))
        if wrong_unit := self.plan.run(batch, table.ravel()):
            warn_of_unit(wrong_unit)
        if self.takes_short_windows:
            names, seconds = self.columns(samples), windows.seconds(self.fs)
            warn(short_window_warning(self.definition.least_seconds, table, names, seconds))
        return table

    def rows_of(self, windows: Floats) -> Floats:
        """Give the rows of (windows, n) on one thread. A window with a gap gives NaN."""
        if (samples := windows.shape[1]) < self.fewest:
            raise ValueError(
                f"a window has {samples} samples at {self.fs:g} Hz, but {self.definition.name} "
                f"needs {self.fewest}"
            )
        return self.run(as_views(windows), "propagate", 1)

    def _common_length(self, windows: WindowViews) -> int:
        shortest, longest = windows.lengths
        if shortest != longest and self.width(shortest) != self.width(longest):
            raise ValueError(
                "per_sample needs equally long windows, got "
                f"{shortest / self.fs:g} to {longest / self.fs:g} s"
            )
        return shortest


def _extract(
    x: Samples,
    feature_set: FeatureSet,
    fs: float | None,
    *,
    axis: int = -1,
    nan_policy: NanPolicy,
    n_jobs: int | None,
) -> Floats:
    """Give a set's features of any input, as its array function does."""
    windows = as_views(x, axis)
    if feature_set.definition.is_vector:
        windows = as_vectors(windows)
    return feature_set.of(windows, fs).run(windows, nan_policy, n_jobs)


extract_rows, extract_vector_rows = lazy_rows(_extract), lazy_vector_rows(_extract)
