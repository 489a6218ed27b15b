"""A feature set with its settings, as one value, and the extractor that it gives at a rate."""

import json
from dataclasses import dataclass, fields
from functools import cached_property, lru_cache
from typing import Any, NamedTuple, Self, TypeVar, dataclass_transform, get_type_hints

import numpy as np

from .. import _core
from .._engine.dask_arrays import is_dask, lazy_rows, lazy_vector_rows
from .._engine.metadata import Metadata
from .._engine.views import Samples, WindowViews, as_vectors, as_views
from .._util.parameters import as_annotated, as_names
from .._util.pickling import pickled_as
from .._util.types import Floats, Names, NanPolicy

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

    Its transformer inherits them, and so the method is private.
    """

    features: Names | None = None

    @staticmethod
    def _for_input(settings: dict[str, Any], stated: tuple[Metadata, ...]) -> dict[str, Any]:
        """Give the settings for an input that states this of itself, or refuse it."""
        return settings


class SetDefinition(_core.SetFacts):
    """A row of the table of sets: what the core declares of a set, and the type of its settings."""

    # The core's class takes its arguments here, and not in __init__.
    def __new__(cls, name: str, *_: object, is_at_events: bool = False, **__: object) -> Self:
        return super().__new__(cls, name, is_at_events)

    def __init__(
        self,
        name: str,
        settings: type[Settings],
        *,
        at_events: "SetDefinition | None" = None,
        is_at_events: bool = False,
    ) -> None:
        self.settings = settings
        self.setting_names = [field.name for field in fields(settings)]
        self.features = tuple(Feature(*column) for column in self.columns)
        self.names = [feature.name for feature in self.features]
        #: What its name means where windows are cut at events, if that is something else.
        self.at_events = at_events

    # It is pickled for worker processes.
    def __getnewargs_ex__(self) -> tuple[tuple[str], dict[str, bool]]:
        return (self.name,), {"is_at_events": self.is_at_events}

    @cached_property
    def annotations(self) -> dict[str, Any]:
        return get_type_hints(self.settings)

    def takes(self, kind: str | None) -> bool:
        """Tell whether it is for this kind of signal, itself or through its stand-in."""
        return kind is not None and kind in (self.kind, self.stand_in_kind)

    def extract(
        self,
        x: Samples,
        *,
        fs: float | None = None,
        axis: int = -1,
        nan_policy: NanPolicy = "raise",
        n_jobs: int | None = None,
        **settings: Any,  # noqa: ANN401
    ) -> Floats:
        """Do the work of the set's array function.

        That function's only statement is ``return SET.extract(**locals())``. Before any other
        statement, ``locals()`` is exactly its arguments, so none can be forgotten.
        """
        if is_dask(x):
            by_block = (lazy_vector_rows if self.is_vector else lazy_rows)(self.extract)
            return by_block(x, fs=fs, axis=axis, nan_policy=nan_policy, n_jobs=n_jobs, **settings)
        windows = as_vectors(as_views(x, axis)) if self.is_vector else as_views(x, axis)
        return self.extractor_for(windows, fs, settings).run(windows, nan_policy, n_jobs)

    def extractor_for(
        self, windows: WindowViews, fs: object, settings: dict[str, Any]
    ) -> "Extractor":
        """Give the extractor for these windows, whose stated rate and unit must suit."""
        if windows.stated:
            settings = self.suited_settings(settings, windows.stated)
        return _extractor(self, windows.rate(fs) if self.takes_rate else 1.0, settings)

    def suited_settings(
        self, settings: dict[str, Any], stated: tuple[Metadata, ...]
    ) -> dict[str, Any]:
        """Give the settings for an input that states this of itself, or refuse it."""
        require_unit(stated, self.unit)
        return self.settings._for_input(settings, stated)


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
        if self.definition.needs_baseline:
            return _core.Autonomic(json.dumps(self.stated())).columns()
        return self.at(ANY_RATE).plan.columns(0)

    def suited_to(self, stated: tuple[Metadata, ...]) -> "FeatureSet":
        """Give the set for an input that states this of itself, or refuse it."""
        settings = self.definition.suited_settings(self.described(), stated)
        return FeatureSet(self.definition, self.definition.settings(**settings))

    def at(self, fs: float) -> "Extractor":
        """Give the extractor for a rate."""
        return _extractor(self.definition, fs, self.described())


class _Names(tuple[str, ...]):
    """Columns' names, which can be part of a cache's key."""


_IMMUTABLE = {type(None), bool, int, float, str, _Names}


def _extractor(definition: SetDefinition, fs: float, settings: dict[str, Any]) -> "Extractor":
    names = settings.get("features")
    if names and type(names) in (list, tuple) and all(type(name) is str for name in names):
        settings = settings | {"features": _Names(names)}
    if _IMMUTABLE.issuperset(map(type, settings.values())):
        return _cached_extractor(definition, fs, tuple(settings), *settings.values())
    return Extractor(FeatureSet(definition, definition.settings(**settings)), fs)


# Designing the filters takes longer than measuring a short window does.
@lru_cache(maxsize=32, typed=True)
def _cached_extractor(
    definition: SetDefinition, fs: float, keywords: tuple[str, ...], *values: object
) -> "Extractor":
    settings: dict[str, Any] = dict(zip(keywords, values, strict=True))
    return Extractor(FeatureSet(definition, definition.settings(**settings)), fs)


def require_unit(stated: tuple[Metadata, ...], unit: str | None) -> None:
    """Refuse an input that states another unit."""
    for signal in stated:
        if unit and signal.unit not in (unit, ""):
            raise ValueError(f"the samples must be in {unit}, but the signal is in {signal.unit}")


class Extractor:
    """A set made ready for one rate, for windows that are cut already."""

    __slots__ = ("definition", "fewest", "fs", "plan")

    def __init__(self, feature_set: FeatureSet, fs: float) -> None:
        self.definition, self.fs = feature_set.definition, fs
        sets = json.dumps({feature_set.name: feature_set.stated()})
        self.plan = _core.Plan(sets, fs, self.definition.is_at_events)
        #: The fewest samples that a window may have.
        self.fewest = self.plan.fewest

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
        self.plan.run(batch, table.ravel())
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
        if shortest != longest and self.plan.width(shortest) != self.plan.width(longest):
            raise ValueError(
                "per_sample needs equally long windows, got "
                f"{shortest / self.fs:g} to {longest / self.fs:g} s"
            )
        return shortest
