"""A feature set with its settings, as one value, and the extractor that it gives at a rate."""

import json
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, NamedTuple, Self, TypeAlias, TypeVar, dataclass_transform, get_type_hints

from .. import _core
from .._engine.dask_arrays import is_dask, lazy_rows, lazy_vector_rows
from .._engine.metadata import Metadata
from .._engine.views import STOP, Samples, WindowViews, as_vectors, as_views
from .._util.parameters import as_annotated, as_names
from .._util.pickling import pickled_as
from .._util.types import Floats, Names, NanPolicy

T = TypeVar("T")

#: What is called, its other arguments, and its input. The binding repeats a checked call if the
#: first two are the same, and the input has the same dtype and shape.
CallKey: TypeAlias = tuple[object, dict[str, Any], object] | None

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

    def extract(self, x: Samples, **arguments: Any) -> Floats:  # noqa: ANN401
        """Do the work of the set's array function.

        That function's only statement is ``return SET.extract(**locals())``. Before any other
        statement, ``locals()`` is exactly its arguments, so none can be forgotten.
        """
        key = self, arguments, x
        if (table := _core.repeat_call(key, STOP.get())) is not None:
            return table
        if is_dask(x):
            by_block = (lazy_vector_rows if self.is_vector else lazy_rows)(self.extract)
            return by_block(x, **arguments)
        settings = dict(arguments)
        fs, axis = settings.pop("fs", None), settings.pop("axis", -1)
        nan_policy, n_jobs = settings.pop("nan_policy", "raise"), settings.pop("n_jobs", None)
        windows = as_vectors(as_views(x, axis)) if self.is_vector else as_views(x, axis)
        return self.extractor_for(windows, fs, settings).run(windows, nan_policy, n_jobs, key)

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


# Designing the filters takes longer than measuring a short window does.
_EXTRACTORS = _core.Cache()


def _extractor(definition: SetDefinition, fs: float, settings: dict[str, Any]) -> "Extractor":
    extractor = _EXTRACTORS.get(definition, (fs, settings))
    if not isinstance(extractor, Extractor):
        extractor = Extractor(FeatureSet(definition, definition.settings(**settings)), fs)
        _EXTRACTORS.add(definition, (fs, settings), extractor)
    return extractor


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

    def run(
        self, windows: WindowViews, nan_policy: NanPolicy, n_jobs: int | None, key: CallKey = None
    ) -> Floats:
        """Give a row for each window."""
        batch = self.batch(windows, nan_policy, n_jobs)
        shape = (*windows.shape, self.plan.width(self._common_length(windows)))
        return _core.feature_table(self.plan, batch, shape, key)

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
