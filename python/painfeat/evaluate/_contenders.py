"""Turns the sets that `compare` is asked for into tables, and into transformers for the folds."""

import time
from collections.abc import Iterator, Mapping
from itertools import accumulate, pairwise
from pkgutil import resolve_name
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from .._engine.arrays import as_floats
from .._engine.metadata import Metadata, agreed_rate
from .._engine.views import as_views
from .._features.choice import SetChoice, configured, settings_by_set, signal_and_set
from .._features.feature_set import FeatureSet
from .._features.sets import FITTED_SETS, SETS, WINDOW_SETS
from .._sklearn.sets import RatedTransformer
from .._util.parameters import count, one_of
from .._util.types import Floats, Mask
from .._util.warnings import warn
from ._models import Model

#: The sets that can be compared by name.
COMPARABLE = [*WINDOW_SETS, *FITTED_SETS]


class Channel(NamedTuple):
    """One signal's windows. Each that has NaN or infinity is all NaN."""

    windows: Floats
    fs: float
    stated: tuple[Metadata, ...]

    @property
    def is_sound(self) -> Any:  # noqa: ANN401
        """Which windows have samples."""
        return ~np.isnan(self.windows[:, 0])


class Contender(NamedTuple):
    """What a title stands for."""

    #: Features, and the samples that `learner` takes, side by side.
    table: Floats
    learner: Model
    #: For one window's features, of those that need no fitting.
    seconds: float


class Block(NamedTuple):
    """One set's share of a `Contender`."""

    table: Floats
    learner: Model
    seconds: float
    #: Which windows have the samples that it needs.
    is_sound: Mask


def channels_of(X: object, fs: float | Mapping[str, float] | None) -> dict[str, Channel]:
    """Take one signal, an array with a channel axis, or a dict of signals."""
    if not isinstance(X, Mapping):
        views = as_views(X)
        if len(views.shape) not in (1, 2):
            shapes = "(windows, n) or (windows, channels, n)"
            raise ValueError(f"X must have the shape {shapes}, got {as_floats(X).shape}")
        if len(views.shape) == 1:
            return {"": _channel("", X, fs)}
        array, named = as_floats(X), views.stated and views.stated[0].channels
        fs = fs if isinstance(fs, Mapping) else views.rate(fs)
        X = {named[i] if named else f"ch{i}": array[:, i] for i in range(array.shape[1])}
    channels = {str(name): _channel(name, own, fs) for name, own in X.items()}
    if len(counts := {len(own.windows) for own in channels.values()}) != 1:
        raise ValueError(f"the signals must have the same windows, got {sorted(counts)} of them")
    return channels


def _channel(name: str, X: object, fs: float | Mapping[str, float] | None) -> Channel:
    views, windows = as_views(X), as_floats(X)
    if windows.ndim != 2:
        raise ValueError(f"{name} must have the shape (windows, n), got {windows.shape}")
    is_sound = np.isfinite(windows).all(axis=1, keepdims=True)
    windows = windows if is_sound.all() else np.where(is_sound, windows, np.nan)
    return Channel(
        windows, views.rate(fs.get(name) if isinstance(fs, Mapping) else fs), views.stated
    )


def contenders(
    features: SetChoice | Mapping[str, Model],
    channels: Mapping[str, Channel],
    epochs: int,
    mains: float,
) -> dict[str, Contender]:
    """Check all that is asked for, and then extract what needs no fitting."""
    planned = {
        title: [
            (own, _made(choice, given, own, epochs, mains))
            for own, choice, given in _parts(spec, given, channels)
        ]
        for title, spec, given in _titled(features)
    }
    return {
        title: joined(title, [_block(*own) for own in parts]) for title, parts in planned.items()
    }


def blocks_of(
    name: str, given: dict[str, Any], channels: Mapping[str, Channel], epochs: int, mains: float
) -> list[Block]:
    """Give what one set takes from these signals' samples."""
    each = _parts(name, given, channels)
    return [_block(own, _made(name, given, own, epochs, mains)) for own, *_ in each]


def _is_set(title: object) -> bool:
    parts = title.split("+") if isinstance(title, str) else [""]
    return all(signal_and_set(part)[1] in COMPARABLE for part in parts)


def _titled(
    features: SetChoice | Mapping[str, Model],
) -> Iterator[tuple[str, Model, dict[str, Any]]]:
    """Give each title, the sets or the transformer that it stands for, and their settings."""
    if not isinstance(features, Mapping) or not features:
        yield from ((name, name, given) for name, given in _settings(features).items())
        return
    for title, choice in features.items():
        if hasattr(choice, "fit"):
            yield title, choice, {}
            continue
        is_titled = isinstance(choice, str) or (not _is_set(title) and bool(choice))
        if is_titled and isinstance(choice, Mapping) and not any(map(_is_set, choice)):
            one_of("features", title, COMPARABLE)  # Settings, under a misspelt name.
        first, *others = _settings(choice if is_titled else {title: choice}).items()
        if others:
            raise ValueError(f"{title!r} must be one set; to join several, put + between them")
        yield title, *first


def _settings(features: Any) -> dict[str, dict[str, Any]]:  # noqa: ANN401
    items = features if isinstance(features, list | tuple) else [features]
    names = [name for own in items for name in (own if isinstance(own, Mapping) else [own])]
    return settings_by_set(
        features, [*COMPARABLE, *(own for own in names if _is_set(own) and own not in COMPARABLE)]
    )


def _parts(
    spec: Model, given: dict[str, Any], channels: Mapping[str, Channel]
) -> Iterator[tuple[list[Channel], Model, dict[str, Any]]]:
    """Give each set of a title with its signals, and with the settings that it has."""
    if not isinstance(spec, str):
        yield list(channels.values()), spec, {}
        return
    titles = spec.split("+")
    pairs = [signal_and_set(title) for title in titles]
    taken = {key for _, name in pairs for key in _setting_names(name)}
    taken |= set(titles)
    for title, (signal, name) in zip(titles, pairs, strict=True):
        chosen = list(channels.values())
        if signal and list(channels) != [""]:
            chosen = [channels[one_of("the signal", signal, channels)]]
        # What no part has is left for the first to refuse.
        own = {k: v for k, v in given.items() if k in _setting_names(name) or k not in taken}
        own |= given.get(title, {})
        for some in (
            [chosen] if name in FITTED_SETS and _are_alike(chosen) else [[c] for c in chosen]
        ):
            yield some, name, own


def _setting_names(name: str) -> list[str]:
    if name in FITTED_SETS:
        return list(resolve_name(FITTED_SETS[name])().get_params())
    return SETS[name].setting_names


def _are_alike(channels: list[Channel]) -> bool:
    return len({(own.fs, own.windows.shape) for own in channels}) == 1


def _made(
    choice: Model, given: dict[str, Any], channels: list[Channel], epochs: int, mains: float
) -> FeatureSet | Model:
    first = channels[0]
    if not isinstance(choice, str):
        if not _are_alike(channels):
            raise ValueError("a transformer of your own needs signals of one rate and length")
        choice = clone(choice)
        if isinstance(choice, RatedTransformer):
            choice.fs = agreed_rate(choice.fs, (Metadata(first.fs),), "the transformer's fs")
        return choice
    if choice not in FITTED_SETS:
        return configured(choice, given, mains=mains).suited_to(first.stated)
    learner, samples = resolve_name(FITTED_SETS[choice])(), first.windows.shape[1]
    if unknown := [setting for setting in given if setting not in learner.get_params()]:
        known = ", ".join(learner.get_params())
        raise ValueError(f"{choice} has no setting {unknown[0]!r}, only {known}")
    if choice == "bag_of_words":
        length = count("segment_length", given.get("segment_length", max(6, samples // 4)))
        usual = {"segment_length": length, "step": max(1, length // 16), "n_words": 100}
        return learner.set_params(**usual | {"channels": "concat"} | given)
    learner._require(samples)  # Fail now, and not after hours of work on the other sets.
    return learner.set_params(**{"epochs": epochs} | given)


def _block(channels: list[Channel], choice: FeatureSet | Model) -> Block:
    is_sound = np.asarray(np.all([own.is_sound for own in channels], axis=0))
    if isinstance(choice, FeatureSet):
        (own,), start = channels, time.perf_counter()
        table = choice.at(own.fs).rows_of(own.windows)
        return Block(table, None, (time.perf_counter() - start) / max(1, is_sound.sum()), is_sound)
    if len(channels) > 1:
        stack = FunctionTransformer(_stacked, kw_args={"channels": len(channels)})
        choice = make_pipeline(stack, choice)
    return Block(np.hstack([own.windows for own in channels]), choice, 0.0, is_sound)


def joined(title: str, blocks: list[Block]) -> Contender:
    """Put sets side by side."""
    table, seconds = np.hstack([own.table for own in blocks]), sum(own.seconds for own in blocks)
    spans = pairwise(accumulate((own.table.shape[1] for own in blocks), initial=0))
    fitted = [(own.learner, slice(*span)) for own, span in zip(blocks, spans, strict=True)]
    learners = [(f"part{k}", *own) for k, own in enumerate(fitted) if own[0] is not None]
    has_samples = np.array([own.is_sound for own in blocks])
    if learners:
        table[~has_samples.all(axis=0)] = np.nan  # What learns takes no gaps.
    elif blank := (np.isnan(table).all(axis=1) & has_samples.any(axis=0)).sum():
        warn(UserWarning(f"{title} is undefined for {blank} window(s), so no set uses them"))
    if len(blocks) > 1 and learners:
        return Contender(table, ColumnTransformer(learners, remainder="passthrough"), seconds)
    return Contender(table, learners[0][1] if learners else None, seconds)


def _stacked(X: Floats, channels: int) -> Floats:
    return X.reshape(len(X), channels, -1)
