"""Holds a signal's features and windows from all files in memory, for a comparison."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from .._engine.metadata import RATE_TOLERANCE
from .._signal.cut import nearest_sample
from .._util.spelling import spelled
from .._util.types import Floats
from .measuring import MOST_EXAMPLES
from .rows import Cells, Rows
from .selection import Part
from .sources import Sampling, SourceResult


class _Piece(NamedTuple):
    windows: Floats
    sampling: Sampling


class HeldSignal:
    """What `features_and_samples` gave for one signal."""

    def __init__(self, name: str, columns: dict[Part, list[str]], keeps_samples: bool) -> None:
        self.name, self._keeps_samples = name, keeps_samples
        self._widths = {part: len(own) for part, own in columns.items() if part.signal == name}
        self._features: list[Floats] = []
        self._pieces: list[_Piece] = []
        self._examples: list[_Piece] = []
        self.samplings: set[Sampling] = set()

    def add(self, cells: Cells, samplings: set[Sampling]) -> None:
        """Take the next rows, of a file that has these signals."""
        own = sorted((each for each in samplings if each.name == self.name), key=str)
        self.samplings.update(own)
        self._features.append(cells.values)
        windows = cells.samples
        assert windows is not None
        if self._keeps_samples:
            self._pieces.append(_Piece(windows, own[0]))
        room = MOST_EXAMPLES - sum(len(each.windows) for each in self._examples)
        if room and len(sound := np.flatnonzero(np.isfinite(windows).all(axis=1))):
            self._examples.append(_Piece(windows[sound[:room]], own[0]))

    def features(self, part: Part) -> Floats:
        """Give one set's columns."""
        first = sum(list(self._widths.values())[: list(self._widths).index(part)])
        return np.concatenate(
            [own[:, first : first + self._widths[part]] for own in self._features]
        )

    def examples(self) -> tuple[Floats, Sampling] | None:
        """Give the first few usable windows that are alike, if there are any."""
        if not self._examples:
            return None
        first, sampling = self._examples[0]
        alike = [own for own, _ in self._examples if own.shape[1] == first.shape[1]]
        return np.concatenate(alike), sampling

    def windows(self, seconds: float | None) -> tuple[Floats, float]:
        """Give every window at one length, and their rate. Whole spans have no `seconds`."""
        rates = [own.fs for own in self.samplings]
        sizes = [(own.shape[1], sampling.fs) for own, sampling in self._pieces]
        lengths = [samples / fs for samples, fs in sizes]
        rounding = 1 / min(own.recorded_fs for own in self.samplings) + 1 / min(rates)
        is_one_rate = max(rates) <= (1 + 2 * RATE_TOLERANCE) * min(rates)
        if not is_one_rate or (not seconds and np.ptp(lengths) > rounding):
            named = dict.fromkeys(f"{samples} samples at {fs:.4g} Hz" for samples, fs in sizes)
            raise ValueError(
                f"the windows{f' of {self.name}' * bool(self.name)} must be alike, but have "
                f"{', '.join(list(named)[:3])}: give {spelled('window')} or {spelled('resample')}"
            )
        fs, length = float(np.median([fs for _, fs in sizes])), min(sizes)[0]
        if seconds and min(rates) == max(rates):
            length = int(nearest_sample(seconds * fs))
        return np.concatenate([_at_length(own, length) for own, _ in self._pieces]), fs


def _at_length(windows: Floats, length: int) -> Floats:
    """Cut the ends. A window that was brought to a higher rate can lack half of an old sample."""
    if (lacking := length - windows.shape[1]) > 0:
        return np.pad(windows, [(0, 0), (0, lacking)], "edge")
    return windows[:, :length]


class Held(NamedTuple):
    """All files' windows."""

    #: With their keys and qualities, but no values.
    rows: list[Rows]
    parts: list[Part]
    signals: dict[str, HeldSignal]


def held(results: Iterable[SourceResult], sampled: set[str]) -> Held:
    """Keep the features, and the samples of the signals that have any of the `sampled` sets."""
    found = Held([], [], {})
    for result in results:
        for rows in result.rows:
            if not found.parts:
                found.parts.extend(result.columns)
                keepers = {part.signal for part in found.parts if part.name in sampled}
                for name in rows.signals:
                    found.signals[name] = HeldSignal(name, result.columns, name in keepers)
            for name, cells in rows.signals.items():
                found.signals[name].add(cells, result.samplings)
            bare = {name: Cells(own.qualities, np.empty(0)) for name, own in rows.signals.items()}
            found.rows.append(rows._replace(signals=bare))
    return found
