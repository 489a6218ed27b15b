"""Reads a user's choice of sets, and names the columns that they give side by side."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any, TypeAlias

from .. import _core
from .._util.arg_names import arg_name
from .._util.parameters import as_names, one_of
from .feature_set import FeatureSet
from .sets import FITTED_SETS, SETS, definition_of

#: Sets by name, or a dict from their names to their settings, or a list of both.
SetChoice: TypeAlias = (
    str | Mapping[str, Mapping[str, Any]] | Iterable[str | Mapping[str, Mapping[str, Any]]]
)


def signal_and_set(title: str) -> tuple[str, str]:
    """Split ``EDA:hcf``. A set's name alone has an empty signal."""
    signal, _, name = title.rpartition(":")
    return signal.strip(), name.strip()


def settings_by_set(
    features: object, known: Collection[str], *, takes_signals: bool = False
) -> dict[str, dict[str, Any]]:
    """Give the settings that the user stated for each set, or each ``SIGNAL:set``, they named."""
    if isinstance(features, set | frozenset):
        as_names("features", features)  # It explains why not.
    is_one = isinstance(features, str | Mapping) or not isinstance(features, Iterable)
    chosen: dict[str, dict[str, Any]] = {}
    for item in [features] if is_one else features:  # type: ignore[attr-defined]
        for name, stated in item.items() if isinstance(item, Mapping) else [(item, None)]:
            is_pair = takes_signals and isinstance(name, str)
            set_name = signal_and_set(name)[1] if is_pair else name
            if is_pair and set_name in FITTED_SETS and set_name not in known:
                raise ValueError(
                    f"{set_name} is learned from the training subjects of each fold, so a table "
                    "cannot hold it: score it with compare"
                )
            one_of("features", set_name, known)
            if not isinstance(stated, Mapping | None):
                raise TypeError(
                    f"the settings of {name} must be a dict, such as {{'features': [...]}}, "
                    f"got {stated!r}"
                )
            if chosen.setdefault(name, dict(stated or {})) != dict(stated or {}):
                raise ValueError(f"features names {name} twice, with different settings")
    if not chosen:
        raise ValueError(f"features must name at least one set of {list(known)}")
    return chosen


def configured(
    name: str, stated: Mapping[str, Any], at_events: bool = False, **shared: object
) -> FeatureSet:
    """Give a set with checked settings. It takes those `shared` ones that it has and lacks."""
    definition = definition_of(name)
    if at_events and definition.at_events:
        definition = definition.at_events
    known = definition.setting_names
    if unknown := [setting for setting in stated if setting not in known]:
        if definition.at_events and unknown[0] in definition.at_events.setting_names:
            raise ValueError(f"{name}'s setting {unknown[0]!r} goes with {arg_name('events')}")
        raise ValueError(f"{name} has no setting {unknown[0]!r}, only {', '.join(known)}")
    values: dict[str, Any] = {key: value for key, value in shared.items() if key in known}
    values.update(stated)
    try:
        if values.get("features") is not None:
            values["features"] = as_names("features", values["features"])
        feature_set = FeatureSet(definition, definition.settings(**values))
        feature_set.columns()
    except (TypeError, ValueError) as error:
        raise type(error)(f"{name}: {error}") from None
    return feature_set


def check_shared(shared: Mapping[str, object]) -> None:
    """Check the short forms of settings, even if no chosen set has them."""
    for key, value in shared.items():
        configured(next(name for name in SETS if key in SETS[name].setting_names), {key: value})


def side_by_side(
    columns: Mapping[str, Iterable[str]], reserved: Iterable[str] = ()
) -> dict[str, list[str]]:
    """Name each set's columns in one table. A taken or `reserved` name becomes ``set__name``."""
    sets = [(name, list(names)) for name, names in columns.items()]
    return dict(zip(columns, _core.side_by_side(sets, list(reserved)), strict=True))
