"""Turns what the files gave into the tables and the learners that ``painfeat compare`` scores."""

import time
import warnings
from argparse import Namespace
from typing import Any

import numpy as np
import pandas as pd

from .. import fnirs
from .._engine.metadata import Metadata
from .._features.choice import configured
from .._features.feature_set import FeatureSet
from .._features.quality import USABLE
from .._pipeline.holding import Held, HeldSignal
from .._pipeline.selection import Part
from .._pipeline.settings import TableSettings
from .._util.types import Floats
from ..evaluate._contenders import Block, Channel, Contender, blocks_of, channels_of, joined


class Contending:
    """The files' windows, or with ``--average`` each subject's mean window of each class."""

    def __init__(
        self, held: Held, settings: TableSettings, given: list[dict[str, Any]], arguments: Namespace
    ) -> None:
        """Take the settings that were typed for each request as `given`."""
        self._held, self._settings, self._given, self._arguments = held, settings, given, arguments
        self._groups: pd.Series[Any] | None = None

    def average(self, keys: pd.DataFrame) -> pd.DataFrame:
        """Go on with one mean window for each combination of keys, and give those."""
        groups = keys.groupby(list(keys))
        self._groups = groups.ngroup()
        return groups.size().index.to_frame(index=False)

    def contender(self, title: str, sets: list[list[Part]]) -> Contender:
        """Give one row of the comparison."""
        return joined(title, [block for parts in sets for block in self._blocks(parts)])

    def _blocks(self, parts: list[Part]) -> list[Block]:
        """Give one set of some signals."""
        requests, arguments = self._settings.selection.requests, self._arguments
        fixed = [(part, own) for part in parts if (own := requests[part.request].feature_set)]
        if fixed and self._groups is None:
            return [self._measured(*own) for own in fixed]
        given = [self._given[part.request] for part in parts]
        # Signals go into one learner together, unless their settings differ.
        shares = [parts] if given.count(given[0]) == len(given) else [[part] for part in parts]
        blocks = []
        for first, *others in shares:
            channels = {part.signal: self._channel(part.signal) for part in (first, *others)}
            settings = self._given[first.request]
            blocks += blocks_of(first.name, settings, channels, arguments.epochs, arguments.mains)
        return blocks

    def _measured(self, part: Part, feature_set: FeatureSet) -> Block:
        signal = self._held.signals[part.signal]
        qualities = (own for rows in self._held.rows for own in rows.signals[part.signal].qualities)
        table = signal.features(part)
        is_sound = np.array([own in USABLE for own in qualities]) | ~np.isnan(table).all(axis=1)
        return Block(table, None, _seconds(feature_set, signal), is_sound)

    def _channel(self, name: str) -> Channel:
        signal = self._held.signals[name]
        windows, fs = signal.windows(self._settings.window)
        if self._groups is not None:
            windows = _averaged(windows, self._groups)
        (channel,) = channels_of(windows, fs).values()
        return channel._replace(stated=tuple(Metadata(fs, unit=s.unit) for s in signal.samplings))


def _averaged(windows: Floats, groups: "pd.Series[Any]") -> Floats:
    is_used = np.isfinite(windows).all(axis=1) & (groups >= 0).to_numpy()
    means = np.full((int(groups.max()) + 1, windows.shape[1]), np.nan)
    averages, places = fnirs.average_blocks(windows[is_used], groups[is_used].astype(int))
    means[places] = averages
    return means


def _seconds(feature_set: FeatureSet, signal: HeldSignal) -> float:
    """Time one window's features apart from the pipeline, which runs sets and files together."""
    if (examples := signal.examples()) is None:
        return np.nan
    (windows, sampling), count = examples, len(examples[0])
    entry = feature_set.entry
    if entry.is_of_record:
        feature_set, windows = configured(entry.name, {}), windows.reshape(1, -1)
    elif sampling.kind == "ppg" and entry.takes(sampling.kind):
        # The examples are upright, so their polarity need not be found again.
        name, given = entry.stand_in or entry.name, {"features": feature_set.columns()}
        feature_set = configured(name, given, **feature_set.described() | {"invert": False})
    extractor, start = feature_set.at(sampling.fs), time.perf_counter()
    if windows.shape[1] < extractor.fewest:
        return np.nan
    with warnings.catch_warnings(action="ignore"):
        extractor.rows_of(windows)
    return (time.perf_counter() - start) / count
