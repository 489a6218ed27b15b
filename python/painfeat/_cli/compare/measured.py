"""Turns the files' rows into the tables and the learners that ``painfeat compare`` scores."""

import sys
import time
import warnings
from collections.abc import Collection, Iterable
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..._engine.metadata import RATE_TOLERANCE, Metadata
from ..._features.choice import configured
from ..._features.feature_set import FeatureSet
from ..._features.quality import USABLE
from ..._pipeline.assignment import TableSignal
from ..._pipeline.measurers import SampleMeasurer
from ..._pipeline.rows import FileReport, Rows, Sampling
from ..._pipeline.selection import ColumnGroup
from ..._pipeline.settings import TableSettings
from ..._readers.source import LabelledRecording
from ..._signal.cut import nearest_sample
from ..._util.arg_names import arg_name
from ..._util.types import Floats
from ...evaluate._compared_sets import ComparedSet, SignalWindows, fitted_sets, fixed_set, join_sets

#: So many windows are enough to time a set on.
_MOST_EXAMPLES = 256


def measurer_with_samples(
    sampled: Collection[str],
    labelled: LabelledRecording,
    signal: TableSignal,
    settings: TableSettings,
) -> SampleMeasurer:
    """Measure a signal, and keep all samples if it has a set that is `sampled`, or else a few."""
    needs_all = any(group.set_name in sampled for group in signal.sets)
    return SampleMeasurer(labelled, signal, settings, sys.maxsize if needs_all else _MOST_EXAMPLES)


class _Samples(NamedTuple):
    """Some equally long windows of one file."""

    windows: Floats
    sampling: Sampling


class MeasuredStudy:
    """All files' windows, or with ``--average`` each subject's mean window of each class."""

    def __init__(
        self, reports: Iterable[FileReport], sampled: Collection[str], settings: TableSettings
    ) -> None:
        self._settings = settings
        self._mean_of_row: pd.Series[Any] | None = None
        self.batches: list[Rows] = []
        #: By signal: all windows if a set is `sampled`, and otherwise a few usable ones.
        self._samples: dict[str, list[_Samples]] = {}
        for report in reports:
            samplings = {sampling.name: sampling for sampling in sorted(report.samplings, key=str)}
            for rows in report.rows:
                keep_all = {group.signal for group in rows.features if group.set_name in sampled}
                for name, windows in rows.samples.items():
                    held = self._samples.setdefault(name, [])
                    if name not in keep_all:
                        room = _MOST_EXAMPLES - sum(len(earlier.windows) for earlier in held)
                        windows = _usable(windows)[:room].copy()
                    if len(windows):
                        held.append(_Samples(windows, samplings[name]))
                rows.samples = {}
                self.batches.append(rows)

    @property
    def groups(self) -> list[ColumnGroup]:
        """Each set of each signal."""
        return list(self.batches[0].features)

    def average(self, keys: pd.DataFrame) -> pd.DataFrame:
        """Go on with one mean window for each combination of keys, and give those."""
        combinations = keys.groupby(list(keys))
        self._mean_of_row = combinations.ngroup()
        return combinations.size().index.to_frame(index=False)

    def compared_set(
        self, title: str, sets: list[list[ColumnGroup]], stated: list[dict[str, Any]], epochs: int
    ) -> ComparedSet:
        """Give one row of the comparison. `stated` has the settings typed for each request."""
        parts = []
        for groups in sets:
            # Signals go into one learner together, unless their settings differ.
            are_alike = all(stated[group.request] == stated[groups[0].request] for group in groups)
            for together in [groups] if are_alike else [[group] for group in groups]:
                request = together[0].request
                if feature_set := self._settings.selection.requests[request].feature_set:
                    parts += [self._fixed(group, feature_set) for group in together]
                else:
                    signals = [self._windows_of(group.signal) for group in together]
                    parts += fitted_sets(together[0].set_name, stated[request], signals, epochs)
        return join_sets(title, parts)

    def _fixed(self, group: ColumnGroup, feature_set: FeatureSet) -> ComparedSet:
        if self._mean_of_row is not None:
            return fixed_set(feature_set, self._windows_of(group.signal))
        table = np.concatenate([rows.features[group] for rows in self.batches])
        qualities = [quality for rows in self.batches for quality in rows.qualities[group.signal]]
        has_samples = np.isin(qualities, USABLE) | ~np.isnan(table).all(axis=1)
        seconds = _seconds(feature_set, self._samples[group.signal])
        return ComparedSet(table, None, seconds, has_samples, [group.signal] * table.shape[1])

    def _windows_of(self, name: str) -> SignalWindows:
        windows, fs = _at_one_length(name, self._samples[name], self._settings.window)
        if self._mean_of_row is not None:
            windows[~np.isfinite(windows).all(axis=1)] = np.nan  # The means pass over these.
            windows = pd.DataFrame(windows).groupby(self._mean_of_row).mean().to_numpy()
        units = {samples.sampling.unit for samples in self._samples[name]}
        return SignalWindows(name, windows, fs, tuple(Metadata(fs, unit=unit) for unit in units))


def _usable(windows: Floats) -> Floats:
    usable: Floats = windows[np.isfinite(windows).all(axis=1)]
    return usable


def _at_one_length(name: str, held: list[_Samples], seconds: float | None) -> tuple[Floats, float]:
    """Give every window at one length, and their rate. Whole spans have no `seconds`."""
    lengths = np.array([samples.windows.shape[1] for samples in held])
    rates = np.array([samples.sampling.fs for samples in held])
    rounding = 1 / min(samples.sampling.recorded_fs for samples in held) + 1 / rates.min()
    is_one_rate = rates.max() <= (1 + 2 * RATE_TOLERANCE) * rates.min()
    if not is_one_rate or (not seconds and np.ptp(lengths / rates) > rounding):
        sizes = (f"{n} samples at {fs:.4g} Hz" for n, fs in zip(lengths, rates, strict=True))
        raise ValueError(
            f"the windows{f' of {name}' if name else ''} must be alike, but have "
            f"{', '.join(list(dict.fromkeys(sizes))[:3])}: give {arg_name('window')} or "
            f"{arg_name('resample')}"
        )
    fs, length = float(np.median(rates)), int(lengths.min())
    if seconds and rates.min() == rates.max():
        length = int(nearest_sample(seconds * fs))
    # A window that was brought to a higher rate can lack half of an old sample.
    places = np.arange(length)
    return np.concatenate([windows.take(places, axis=1, mode="clip") for windows, _ in held]), fs


def _seconds(feature_set: FeatureSet, held: list[_Samples]) -> float:
    """Time one window's features apart from the pipeline, which runs sets and files together."""
    if not held:
        return np.nan
    length = held[0].windows.shape[1]
    sampling = held[0].sampling
    definition = feature_set.definition
    alike = (_usable(windows[:_MOST_EXAMPLES]) for windows, _ in held if windows.shape[1] == length)
    windows = np.concatenate(list(islice(alike, _MOST_EXAMPLES)))[:_MOST_EXAMPLES]
    count = len(windows)
    if definition.is_at_events:
        feature_set, windows = configured(definition.name, {}), windows.reshape(1, -1)
    elif sampling.kind == "ppg" and definition.takes(sampling.kind):
        # The examples are upright, so their polarity need not be found again.
        name, columns = definition.stand_in or definition.name, {"features": feature_set.columns()}
        feature_set = configured(name, columns, **feature_set.described() | {"invert": False})
    extractor, start = feature_set.at(sampling.fs), time.perf_counter()
    if not count or windows.shape[1] < extractor.fewest:
        return np.nan
    with warnings.catch_warnings(action="ignore"):
        extractor.rows_of(windows)
    return (time.perf_counter() - start) / count
