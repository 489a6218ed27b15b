"""Splits a fitted scikit-learn pipeline: our transformers become a recipe, and the rest a graph."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from sklearn.base import is_classifier
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.utils.validation import check_is_fitted

from .. import _core
from .._engine.metadata import Metadata, agreed_rate, rate_among
from .._features.feature_set import FeatureSet
from .._features.processor import MAINS, stated_sets
from .._pipeline.record import named_columns
from .._pipeline.selection import ColumnGroup
from .._signal.cut import nearest_sample
from .._sklearn.channels import Channel
from .._sklearn.estimators import ColumnPicker
from .._sklearn.sets import RatedTransformer, SetTransformer
from .._sklearn.windows import FittedInput
from .._util.parameters import as_names, positive
from .._util.types import Floats, Names
from ..bow._transformer import BagOfWords
from .conversion import active_branches, active_steps, best_of
from .graph import Estimator
from .pipeline_graph import checked_graph, refusal
from .recipe import ModelRecipe, SignalRecipe

Rates = float | Mapping[str, float] | None


@dataclass(eq=False)
class _MeasuredSet:
    """What one of our transformers takes from one signal."""

    signal: str
    feature_set: FeatureSet
    fitted: FittedInput
    #: Where its columns lie among the model's.
    places: list[int] = field(default_factory=list)


def stored_pipeline(
    pipeline: Estimator, fs: Rates, window: float | None, hop: float | None, signals: Names | None
) -> bytes:
    """Give the file for `Model.from_pipeline`, which documents the arguments."""
    if not isinstance(best_of(pipeline), Pipeline):
        raise TypeError(f"expected a fitted Pipeline, or a search over one, got {pipeline!r}")
    check_is_fitted(pipeline)
    splitter = _Splitter([] if signals is None else as_names("signals", signals))
    of_features = splitter.without_transformers(pipeline, channel="")
    by_signal: dict[str, list[_MeasuredSet]] = {}
    for measured in splitter.sets:
        by_signal.setdefault(measured.signal, []).append(measured)
    if "" in by_signal and len(by_signal) > 1:
        raise ValueError("its transformers differ in their channels: join them with by_channel")
    recipes = [_signal_recipe(name, sets, fs) for name, sets in by_signal.items()]
    rates = {name: recipe.rates[0] for name, recipe in zip(by_signal, recipes, strict=True)}
    window = _window(splitter.sets, rates, window)

    groups: dict[ColumnGroup, list[str]] = {}
    examples: list[Floats] = []
    for recipe, sets in zip(recipes, by_signal.values(), strict=True):
        for title, measured in zip(recipe.sets, sets, strict=True):
            names, rows = _example(measured.feature_set, recipe, window)
            first = sum(map(len, groups.values()))
            measured.places = list(range(first, first + len(names)))
            groups[ColumnGroup(recipe.name, title, 0)] = names
            examples.append(rows)
    splitter.place_columns()

    model = of_features[-1]
    definitions = [measured.feature_set.definition for measured in splitter.sets]
    whole = ModelRecipe(
        painfeat=_core.VERSION,
        signals=recipes,
        window=window,
        hop=None if hop is None else positive("hop", hop),
        events=None,
        events_from=None,
        offset=0.0,
        mains=MAINS,
        invert=None,
        isolates_windows=any(each.is_of_record or each.kind == "ppg" for each in definitions),
        columns=[name for names in named_columns(groups, is_auto=False).values() for name in names],
        calibration=None,
        target="y",
        classes=np.asarray(model.classes_).tolist() if is_classifier(model) else None,
        model=type(model).__name__,
        scores={},
    ).trained_on(min(measured.fitted["revision"] for measured in splitter.sets))
    return checked_graph(of_features, np.hstack(examples), whole.text())


class _Splitter:
    """Puts a picker of columns in the place of each of our transformers, and notes its sets."""

    def __init__(self, signals: list[str]) -> None:
        self._signals = signals
        self.sets: list[_MeasuredSet] = []
        #: Each one's sets: side by side in the inner lists, which are added up.
        self._pickers: dict[ColumnPicker, list[list[_MeasuredSet]]] = {}

    def without_transformers(self, step: Estimator, channel: str) -> Estimator:
        """Give a step that does to a row of features what this one does to a window."""
        if isinstance(step := best_of(step), Pipeline):
            first, *later = active_steps(step)
            if isinstance(first, Channel):
                channel, first = first.name, later.pop(0)
            steps = [self.without_transformers(first, channel), *later]
            return Pipeline([(str(place), each) for place, each in enumerate(steps)])
        if isinstance(step, FeatureUnion):
            branches = [
                (name, self.without_transformers(branch, channel))
                for name, branch in active_branches(step)
            ]
            return FeatureUnion(branches, transformer_weights=step.transformer_weights)
        # A user's subclass could compute anything.
        is_ours = type(step).__module__.startswith("painfeat.")
        if not (is_ours and isinstance(step, SetTransformer | BagOfWords)):
            raise refusal(step, "only painfeat's feature sets and BagOfWords may take the samples")
        fitted = step._fitted_input()
        if isinstance(step, RatedTransformer):
            fitted = fitted | {"fs": step._rate()}
        names = self._signals_of(step, fitted["channels"], channel)
        sets = [_MeasuredSet(name, step._stored_set(), fitted) for name in names]
        # Equally long channels have equally many segments, so their shares' mean is the pooled one.
        divisor = len(sets) if step._pools_channels() and step.norm else 1
        picker = ColumnPicker(np.empty(0, int), float(divisor))
        self.sets += sets
        self._pickers[picker] = [[each] for each in sets] if step._pools_channels() else [sets]
        return picker

    def _signals_of(self, step: Estimator, count: int, channel: str) -> list[str]:
        if channel and self._signals:
            raise ValueError("by_channel names the signals already: leave out signals")
        names = [channel] if channel else self._signals
        if not names and step.channel_names is not None:
            names = as_names("channel_names", step.channel_names)
        names = names or getattr(step, "channels_in_", [""])
        if len(set(names)) != count:
            raise ValueError(
                f"{step!r} was fitted on {count} channel(s), and each needs a name: give signals, "
                "or one transformer to each in by_channel"
            )
        return names

    def place_columns(self) -> None:
        """Tell each picker where its sets' columns have come to lie."""
        for picker, added in self._pickers.items():
            picker.places = np.array([np.hstack([each.places for each in sets]) for sets in added])


def _signal_recipe(name: str, sets: list[_MeasuredSet], fs: Rates) -> SignalRecipe:
    definitions = [measured.feature_set.definition for measured in sets]
    kinds = {_core.kind_of(name, ""), *(definition.kind for definition in definitions)}
    known = sorted(filter(None, kinds | {measured.fitted["kind"] for measured in sets}))
    if len(known) > 1:
        raise ValueError(
            f"{name or 'its signal'} cannot be both {' and '.join(map(str.upper, known))}"
        )
    kind = known[0] if known else None
    name = name or (kind or "").upper()
    if isinstance(fs, Mapping):
        fs = rate_among(fs, name)
    stated = tuple(Metadata(measured.fitted["fs"]) for measured in sets if measured.fitted["fs"])
    rate = agreed_rate(fs, stated, f"fs of {name}" if name else "fs")
    units = {*(each.unit for each in definitions), *(each.fitted["unit"] for each in sets)}
    stored = stated_sets(measured.feature_set for measured in sets)
    for (title, settings), measured in zip(list(stored.items()), sets, strict=True):
        # Only a series and a codebook have no names for their columns.
        if not (settings.get("per_sample") or "codebook" in settings):
            settings.pop(measured.feature_set.definition.adding_setting or "", None)
            stored[title] = settings | {"features": measured.feature_set.columns()}
    return SignalRecipe(
        name=name,
        kind=kind,
        units=sorted(filter(None, units)),
        rates=[rate],
        lowest_rate=rate,
        sets=stored,
    )


def _window(sets: list[_MeasuredSet], rates: dict[str, float], window: float | None) -> float:
    """Give the seconds that the fitted windows lasted, which a stated `window` must agree with."""
    lengths = {rates[each.signal]: count for each in sets if (count := each.fitted["samples"])}
    if window is None and not lengths:
        raise ValueError("it was not fitted on windows of one length: give window, in seconds")
    # The fastest signal tells the length best.
    seconds = lengths[max(lengths)] / max(lengths) if window is None else positive("window", window)
    for measured in sets:
        rate, samples = rates[measured.signal], measured.fitted["samples"]
        if samples and nearest_sample(seconds * rate) != samples:
            raise ValueError(
                f"a model has one length of window, here {seconds:g} s, but "
                f"{measured.feature_set.name} was fitted on {samples} samples at {rate:g} Hz"
            )
    return seconds


def _example(
    feature_set: FeatureSet, signal: SignalRecipe, window: float
) -> tuple[list[str], Floats]:
    """Give a set's columns, and their values in some synthetic windows."""
    definition, (fs,) = feature_set.definition, signal.rates
    windows = _core.synthetic_loop(signal.kind, definition.is_vector, fs, window)
    rows = definition.extract(windows, fs=fs, n_jobs=1, **feature_set.described())
    return feature_set.at(fs).plan.columns(windows.shape[-1]), np.nan_to_num(rows)
