"""Turns the sets that `compare` is asked for into tables, and into transformers for the folds."""

import time
from collections.abc import Iterator, Mapping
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
from ._models import Estimator

#: The sets that can be compared by name.
COMPARABLE = [*WINDOW_SETS, *FITTED_SETS]


class SignalWindows(NamedTuple):
    """One signal's windows."""

    name: str
    windows: Floats
    fs: float
    #: What the input said about itself, such as its unit.
    stated: tuple[Metadata, ...]


class ComparedSet(NamedTuple):
    """One feature set, or several side by side, ready for the folds."""

    #: The features that need no fitting, and the samples that `learner` takes.
    table: Floats
    #: A transformer that each fold fits, or None.
    learner: Estimator
    #: The time that one window's features took, without those of `learner`.
    seconds: float
    #: Which windows have the samples that it needs.
    has_samples: Mask
    #: The signal of each column. A set with a learner names none, as it needs them all.
    signals: list[str]


def signal_windows(X: object, fs: float | Mapping[str, float] | None) -> dict[str, SignalWindows]:
    """Take one signal, an array with a channel axis, or a dict of signals."""
    if not isinstance(X, Mapping):
        views = as_views(X)
        if len(views.shape) == 1:
            X = {"": X}
        elif len(views.shape) == 2:
            array, names = as_floats(X), views.stated and views.stated[0].channels
            fs = fs if isinstance(fs, Mapping) else views.rate(fs)
            X = {names[i] if names else f"ch{i}": array[:, i] for i in range(array.shape[1])}
        else:
            shapes = "(windows, n) or (windows, channels, n)"
            raise ValueError(f"X must have the shape {shapes}, got {as_floats(X).shape}")
    signals = {}
    for name, samples in X.items():
        views, windows = as_views(samples), as_floats(samples)
        if windows.ndim != 2:
            raise ValueError(f"{name} must have the shape (windows, n), got {windows.shape}")
        rate = views.rate(fs.get(name) if isinstance(fs, Mapping) else fs)
        signals[str(name)] = SignalWindows(str(name), windows, rate, views.stated)
    if len(counts := {len(signal.windows) for signal in signals.values()}) != 1:
        raise ValueError(f"the signals must have the same windows, got {sorted(counts)} of them")
    return signals


def compared_sets(
    features: SetChoice | Mapping[str, Estimator],
    signals: Mapping[str, SignalWindows],
    epochs: int,
    mains: float,
) -> dict[str, ComparedSet]:
    """Extract the features that need no fitting, and keep the samples for those that do."""
    sets = {}
    for title, choice, settings in _titled_choices(features):
        if not isinstance(choice, str):
            sets[title] = join_sets(title, [_users_set(choice, list(signals.values()))])
            continue
        parts = []
        for part, of_part in _settings_of_parts(choice, settings):
            signal_name, name = signal_and_set(part)
            chosen = list(signals.values())
            if signal_name and list(signals) != [""]:
                chosen = [signals[one_of("the signal", signal_name, signals)]]
            if name in FITTED_SETS:
                parts += fitted_sets(name, of_part, chosen, epochs)
            else:
                feature_set = configured(name, of_part, mains=mains)
                parts += [fixed_set(feature_set, signal) for signal in chosen]
        sets[title] = join_sets(title, parts)
    return sets


def _names_sets(title: object) -> bool:
    """Tell whether a title consists of known sets, as ``EDA:hcf+ECG:hrv`` does."""
    parts = title.split("+") if isinstance(title, str) else [""]
    return all(signal_and_set(part)[1] in COMPARABLE for part in parts)


def _titled_choices(
    features: SetChoice | Mapping[str, Estimator],
) -> Iterator[tuple[str, Estimator, dict[str, Any]]]:
    """Give each title, the sets or the transformer that it stands for, and their settings."""
    if not isinstance(features, Mapping) or not features:
        yield from ((name, name, settings) for name, settings in _settings(features).items())
        return
    for title, choice in features.items():
        if hasattr(choice, "fit"):
            yield title, choice, {}
            continue
        # The key is either a user's title for the sets under it, or sets with their settings.
        is_users_title = isinstance(choice, str) or (not _names_sets(title) and bool(choice))
        if is_users_title and isinstance(choice, Mapping) and not any(map(_names_sets, choice)):
            one_of("features", title, COMPARABLE)  # These are settings under a misspelt name.
        (name, settings), *others = _settings(choice if is_users_title else {title: choice}).items()
        if others:
            raise ValueError(f"{title!r} must be one set; to join several, put + between them")
        yield title, name, settings


def _settings(features: Any) -> dict[str, dict[str, Any]]:  # noqa: ANN401
    """Give the settings of each set, where a name may also have signals and ``+`` in it."""
    known = list(COMPARABLE)
    for choice in features if isinstance(features, list | tuple) else [features]:
        names = choice if isinstance(choice, Mapping) else [choice]
        known += [name for name in names if _names_sets(name) and name not in COMPARABLE]
    return settings_by_set(features, known)


def _settings_of_parts(
    joined: str, settings: dict[str, Any]
) -> Iterator[tuple[str, dict[str, Any]]]:
    """Split a choice such as ``EDA:hcf+ECG:hrv``, and give each part the settings that it has."""
    names = {part: _setting_names(signal_and_set(part)[1]) for part in joined.split("+")}
    claimed = set(names).union(*names.values())
    for part in joined.split("+"):
        # A setting that no set has is passed on too, so that the first set refuses it.
        of_others = claimed - set(names[part])
        shared = {key: value for key, value in settings.items() if key not in of_others}
        yield part, shared | settings.get(part, {})


def _setting_names(name: str) -> list[str]:
    if name in FITTED_SETS:
        return list(resolve_name(FITTED_SETS[name])().get_params())
    return SETS[name].setting_names


def _are_alike(signals: list[SignalWindows]) -> bool:
    return len({(signal.fs, signal.windows.shape) for signal in signals}) == 1


def fixed_set(feature_set: FeatureSet, signal: SignalWindows) -> ComparedSet:
    """Extract a set that needs no fitting, and time that."""
    has_samples = np.asarray(np.isfinite(signal.windows).all(axis=1))
    start = time.perf_counter()
    table = feature_set.suited_to(signal.stated).at(signal.fs).rows_of(signal.windows)
    seconds = (time.perf_counter() - start) / max(1, has_samples.sum())
    return ComparedSet(table, None, seconds, has_samples, [signal.name] * table.shape[1])


def _users_set(transformer: Estimator, signals: list[SignalWindows]) -> ComparedSet:
    if not _are_alike(signals):
        raise ValueError("a transformer of your own needs signals of one rate and length")
    copy = clone(transformer)
    if isinstance(copy, RatedTransformer):
        copy.fs = agreed_rate(copy.fs, (Metadata(signals[0].fs),), "the transformer's fs")
    return _samples_for(copy, signals)


def fitted_sets(
    name: str, settings: dict[str, Any], signals: list[SignalWindows], epochs: int
) -> list[ComparedSet]:
    """Give the signals to one learner of that name, or each to a learner if they are unlike."""
    if not _are_alike(signals):
        return [fitted_sets(name, settings, [signal], epochs)[0] for signal in signals]
    n_samples = signals[0].windows.shape[1]
    learner = resolve_name(FITTED_SETS[name])()
    if unknown := [setting for setting in settings if setting not in learner.get_params()]:
        known = ", ".join(learner.get_params())
        raise ValueError(f"{name} has no setting {unknown[0]!r}, only {known}")
    if name == "bag_of_words":
        length = count("segment_length", settings.get("segment_length", max(6, n_samples // 4)))
        step = max(1, length // 16)
        learner.set_params(segment_length=length, step=step, n_words=100, channels="concat")
    else:
        # Fail now, and not after hours of work on the other sets.
        learner._check_can_fit(n_samples)
        learner.set_params(epochs=epochs)
    return [_samples_for(learner.set_params(**settings), signals)]


def _samples_for(learner: Estimator, signals: list[SignalWindows]) -> ComparedSet:
    """Put the signals' samples side by side, for a learner that takes them as its channels."""
    if len(signals) > 1:
        reshape = FunctionTransformer(_with_channel_axis, kw_args={"channels": len(signals)})
        learner = make_pipeline(reshape, learner)
    table = np.hstack([signal.windows for signal in signals])
    return ComparedSet(table, learner, 0.0, np.asarray(np.isfinite(table).all(axis=1)), [])


def _with_channel_axis(X: Floats, channels: int) -> Floats:
    return X.reshape(len(X), channels, -1)


def join_sets(title: str, sets: list[ComparedSet]) -> ComparedSet:
    """Put sets side by side, so that each learner gets only its columns of the joint table."""
    table = np.hstack([part.table for part in sets])
    learners = []
    end = 0
    for number, part in enumerate(sets):
        start, end = end, end + part.table.shape[1]
        if part.learner is not None:
            learners.append((f"part{number}", part.learner, slice(start, end)))
    has_samples = np.array([part.has_samples for part in sets])
    has_all = np.asarray(has_samples.all(axis=0))
    learner = sets[0].learner
    if learners:
        table[~has_all] = np.nan  # A learner cannot take a window without samples.
        if len(sets) > 1:
            learner = ColumnTransformer(learners, remainder="passthrough")
    elif undefined := (np.isnan(table).all(axis=1) & has_samples.any(axis=0)).sum():
        warn(UserWarning(f"{title} is undefined for {undefined} window(s), so no set uses them"))
    signals = [] if learners else [name for part in sets for name in part.signals]
    return ComparedSet(table, learner, sum(part.seconds for part in sets), has_all, signals)
