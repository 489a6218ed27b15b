"""A feature set with its settings, as one value, and the extractor that it gives at a rate."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from functools import cached_property, lru_cache
from typing import Any, NamedTuple, TypeAlias, TypeVar, dataclass_transform

import numpy as np

from .. import _core
from .._engine.catalogue import FAMILIES
from .._engine.dask_arrays import lazy_rows, lazy_vector_rows
from .._engine.metadata import Metadata
from .._engine.views import Samples, WindowViews, as_vectors, as_views
from .._signal.cut import Windows
from .._util.parameters import as_names, one_of
from .._util.pickling import pickled_as
from .._util.types import Floats, Names, NanPolicy
from .._util.warnings import warn, warn_of_unit
from .repair import Repair

T = TypeVar("T")

#: What the core's plans select by: a family's name, and its columns or None for all.
Choice = tuple[str, list[str] | None]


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

    def _chosen(self, entry: "Entry") -> list[str] | None:
        """Give the columns that the settings pick, or None for the set's usual ones."""
        return None if self.features is None else as_names("features", self.features)

    def _plans(self, choice: Choice, fs: float) -> list[_core.Plan]:
        """Check the settings, and hand them to the core."""
        raise NotImplementedError

    def _for_input(self, stated: tuple[Metadata, ...]) -> "Settings":
        """Give the settings for an input that states this of itself, or refuse it."""
        return self

    def _review(self, table: Floats, names: list[str], seconds: Floats | float) -> Warning | None:
        """Blank what windows of these lengths cannot support, or give a warning about it."""
        return None

    def _on_record(self, entry: "Entry", repair: Repair) -> "RecordMeasure | None":
        """Give a way to measure windows of this whole signal, if that beats cutting them first."""
        return None


#: From windows and the times of any events: their rows, and in which an artefact cuts a response.
RecordMeasure: TypeAlias = Callable[[Windows, Floats | None], tuple[Floats, list[bool]]]


@dataclass(frozen=True, eq=False)
class Entry:
    """A row of the table of sets."""

    name: str
    settings: type[Settings]
    features: tuple[Feature, ...]
    names: list[str]
    #: The kind of signal that it is for, such as ``"eda"``, and its unit. None means any.
    kind: str | None
    unit: str | None
    #: Whether that signal has three axes, whose magnitude is measured.
    is_vector: bool
    takes_rate: bool
    #: Whether it needs a whole recording, so that no function of windows gives it.
    takes_recording: bool
    #: Whether it mostly shares the code of other sets, so that ``painfeat bench`` need not time it.
    is_variant: bool
    #: For each column whose NaN needs explaining, the quality that does so. The first one counts.
    verdicts: Mapping[str, str]
    #: What its name means where windows are cut at events, if that is something else.
    at_events: "Entry | None" = None

    @cached_property
    def setting_names(self) -> list[str]:
        return [own.name for own in fields(self.settings)]


def entry_of(
    name: str,
    own_settings: type[Settings],
    *families: str,
    features: tuple[Feature, ...] = (),
    takes_rate: bool = True,
    is_variant: bool = False,
    verdicts: Mapping[str, str] | None = None,
) -> Entry:
    """Describe a set by the core's family of its name, or by the `families` that it joins.

    One that brings its own `features` is measured on a whole recording.
    """
    declared = [] if features else [FAMILIES[family] for family in families or [name]]
    features += tuple(Feature(*column) for family in declared for column in family.features)
    return Entry(
        name=name,
        settings=own_settings,
        features=features,
        names=[feature.name for feature in features],
        kind=declared[0].kind if declared else None,
        unit=declared[0].unit if declared else None,
        is_vector=any(family.axes > 1 for family in declared),
        takes_rate=takes_rate,
        takes_recording=not declared,
        is_variant=is_variant,
        verdicts=verdicts or {},
    )


def checked_columns(names: list[str], known: list[str]) -> list[str]:
    """Check a choice of columns that no one family of the core has."""
    if not names or len({one_of("features", name, known) for name in names}) < len(names):
        raise ValueError(f"features must be at least one name and free of repeats, got {names}")
    return names


def with_added(names: list[str] | None, entry: Entry, added: list[str]) -> list[str]:
    """Put the `added` columns after the chosen ones, or after the set's usual ones."""
    chosen = entry.names if names is None else names
    return chosen + [name for name in added if name not in chosen]


class FeatureSet(NamedTuple):
    """A set with its settings."""

    entry: Entry
    settings: Settings

    @property
    def name(self) -> str:
        return self.entry.name

    def described(self) -> dict[str, Any]:
        """Give every setting by its name."""
        return {name: getattr(self.settings, name) for name in self.entry.setting_names}

    def of(self, windows: WindowViews, fs: object) -> "Extractor":
        """Give the extractor for these windows, whose own rate and unit must suit."""
        suited = self.suited_to(windows.stated) if windows.stated else self
        return suited.at(windows.rate(fs) if self.entry.takes_rate else 1.0)

    def suited_to(self, stated: tuple[Metadata, ...]) -> "FeatureSet":
        """Give the set for an input that states this of itself, or refuse it."""
        require_unit(stated, self.entry.unit)
        return FeatureSet(self.entry, self.settings._for_input(stated))

    def at(self, fs: float) -> "Extractor":
        """Give the extractor for a rate."""
        values = [getattr(self.settings, name) for name in self.entry.setting_names]
        if _IMMUTABLE.issuperset(map(type, values)):
            return _remembered(self.entry, fs, *values)
        names, *others = values  # Every set's first setting is `features`.
        are_names = type(names) in (list, tuple) and {str}.issuperset(map(type, names))
        if are_names and _IMMUTABLE.issuperset(map(type, others)):
            return _remembered(self.entry, fs, tuple(names), *others)
        return Extractor(self, fs)


_IMMUTABLE = {type(None), bool, int, float, str}


# Designing the filters takes longer than measuring a short window does.
@lru_cache(maxsize=32, typed=True)
def _remembered(entry: Entry, fs: float, *values: object) -> "Extractor":
    named: dict[str, Any] = dict(zip(entry.setting_names, values, strict=True))
    return Extractor(FeatureSet(entry, entry.settings(**named)), fs)


def require_unit(stated: tuple[Metadata, ...], unit: str | None) -> None:
    """Refuse an input that states another unit."""
    for own in stated:
        if unit and own.unit not in (unit, ""):
            raise ValueError(f"the samples must be in {unit}, but the signal is in {own.unit}")


class Extractor:
    """A set made ready for one rate. Functions, transformers, streams and tables all run it."""

    __slots__ = ("chosen", "entry", "fewest", "fs", "needs_finishing", "order", "plans", "settings")

    def __init__(self, feature_set: FeatureSet, fs: float) -> None:
        self.entry, self.settings = feature_set
        self.fs, self.chosen = fs, self.settings._chosen(self.entry)
        self.plans = self.settings._plans((self.entry.name, self.chosen), fs)
        #: The fewest samples that a window may have.
        self.fewest = max((plan.fewest for plan in self.plans), default=0)
        #: Where each column lies among those of the plans, if they give another order.
        self.order: list[int] | None = None
        if self.chosen and len(self.plans) > 1:
            given = [name for plan in self.plans for name in plan.columns(0)]
            self.order = [given.index(name) for name in self.chosen]
        self.needs_finishing = self.order or type(self.settings)._review is not Settings._review

    def columns(self, samples: int) -> list[str]:
        """Give the columns' names. Only those of a series depend on the window's length."""
        given = (name for plan in self.plans for name in plan.columns(samples))
        return self.chosen or list(given if self.plans else self.entry.names)

    def width(self, samples: int) -> int:
        """Give their number."""
        return sum([plan.width(samples) for plan in self.plans])

    def batch(self, windows: WindowViews, nan_policy: NanPolicy, n_jobs: int | None) -> _core.Batch:
        """Check that the windows are long enough, and hand them to the core."""
        (shortest, _), fewest, cost = windows.lengths, self.fewest, 0
        for plan in self.plans:
            cost += plan.cost(shortest)
        explains = shortest < fewest and self.entry.takes_rate
        reason = f"its minimum of {fewest / self.fs:.3g} s" if explains else ""
        return windows.batch(fewest, nan_policy, n_jobs, cost, reason)

    def validate(self, windows: WindowViews, nan_policy: NanPolicy, n_jobs: int | None) -> None:
        """Fail as `run` would, and compute nothing."""
        batch = self.batch(windows, nan_policy, n_jobs)
        self._common_length(windows)
        for plan in self.plans:
            plan.validate(batch)

    def run(self, windows: WindowViews, nan_policy: NanPolicy, n_jobs: int | None) -> Floats:
        """Give a row for each window."""
        batch, arrays = self.batch(windows, nan_policy, n_jobs), windows.arrays
        samples = arrays[0].shape[-1] if len(arrays) == 1 else self._common_length(windows)
        parts, wrong_unit = [], None
        for plan in self.plans:
            part = np.empty((*windows.shape, plan.width(samples)))
            wrong_unit = plan.run(batch, part.ravel()) or wrong_unit
            parts.append(part)
        if wrong_unit:
            warn_of_unit(wrong_unit)
        table = parts[0] if len(parts) == 1 else np.concatenate(parts, axis=-1)
        if self.needs_finishing:
            table, warning = self.finished(table, windows.seconds(self.fs))
            warn(warning)
        return table

    def finished(self, table: Floats, seconds: Floats | float) -> tuple[Floats, Warning | None]:
        """Turn what the plans gave side by side into the set's rows, with any warning."""
        if self.order:
            table = table.take(self.order, axis=-1)
        return table, self.settings._review(table, self.chosen or self.entry.names, seconds)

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
    if feature_set.entry.is_vector:
        windows = as_vectors(windows)
    return feature_set.of(windows, fs).run(windows, nan_policy, n_jobs)


extract_rows, extract_vector_rows = lazy_rows(_extract), lazy_vector_rows(_extract)
