"""Averages the trials of each condition, and draws the means with their intervals."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage, stats

from .._core import standard_spelling
from .._features.beats import HEARTS, beats_of
from .._features.processor import Firsts, SignalProcessor
from .._features.quality import USABLE
from .._signal.cut import event_locked
from .._signal.recording import Signal
from .._util.extras import require
from .._util.parameters import finite
from .._util.types import Floats
from ._axes import as_label, one_panel

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

#: The usual seconds around an event. Skin conductance needs about ten to peak after heat.
START, END = -2.0, 15.0
# Trials at any rate are brought to this many times, which are 50 ms apart in the usual range.
_POINTS = 341
_MOST_LINES = 10
_TRIALS_AT_ONCE = 64
_EMG_SMOOTHING = 0.1  # Seconds.
# A heart rate is known so many seconds from a normal interval, which bridges one ectopic beat.
_BEAT_REACH = 2.0


@dataclass
class _Sums:
    """What the mean and the variance of some trials need."""

    count: int = 0
    total: Floats | float = 0.0
    squares: Floats | float = 0.0

    @classmethod
    def of(cls, trial: Floats) -> _Sums:
        return cls(1, trial, trial**2)

    def __add__(self, other: _Sums) -> _Sums:
        return _Sums(
            self.count + other.count, self.total + other.total, self.squares + other.squares
        )

    def mean(self) -> Floats:
        return np.asarray(self.total) / self.count

    def margin(self) -> Floats:
        """Give half the width of the mean's 95 % interval."""
        variance = np.maximum(self.squares - self.total * self.mean(), 0) / (self.count - 1)
        margin: Floats = stats.t.ppf(0.975, self.count - 1) * np.sqrt(variance / self.count)
        return margin


class Trials:
    """One signal's trials, as sums for each condition and subject. It is false without any."""

    def __init__(self, start: float = START, end: float = END) -> None:
        if not finite("start", start) <= 0 < finite("end", end):
            raise ValueError(f"start must be at most 0 and end above 0, got {start:g} and {end:g}")
        self.start, self.end = start, end
        self._times = np.linspace(start, end, _POINTS)
        #: The usable trials, by condition and then by subject.
        self._sums: dict[str, dict[str, _Sums]] = defaultdict(lambda: defaultdict(_Sums))
        #: The number of each condition's trials, usable or not.
        self._counts = Counter[str]()
        self._quantity = self._unit = ""
        self._other_units = set[str]()

    def __bool__(self) -> bool:
        return bool(self._sums)

    def add(self, subject: str, processor: SignalProcessor, events: NDArray[np.void]) -> None:
        """Take one recording's trials. Their conditions are the events' labels."""
        signal, seconds = processor.signal, self.end - self.start
        if seconds * signal.fs < 2:
            return
        for first in range(0, len(events), _TRIALS_AT_ONCE):
            some = events[first : first + _TRIALS_AT_ONCE]
            windows = event_locked(signal, some["time"], seconds, offset=self.start, outside="drop")
            responses = np.full((len(some), _POINTS), np.nan)
            if len(windows):
                responses[windows.index] = self.responses(processor, windows.first, windows.length)
            self.add_responses(subject, some["label"], responses, *quantity_of(signal))

    def responses(self, processor: SignalProcessor, firsts: Firsts, length: int) -> Floats:
        """Give each window less its level before the event, or NaN if it is not usable."""
        if processor.signal.kind in HEARTS:
            curves = _heart_rates(processor, firsts, length, self._times - self.start)
        else:
            curves = _waveforms(processor, firsts, length, self._times - self.start)
        is_before = self._times.round(9) <= 0
        responses: Floats = curves - curves[:, is_before].mean(axis=1, keepdims=True)
        return responses

    def add_responses(
        self, subject: str, conditions: Iterable[str], responses: Floats, quantity: str, unit: str
    ) -> None:
        """Take what `responses` gave. Those in another unit than the first cannot be averaged."""
        is_other_unit = bool(unit and self._unit and unit != self._unit)
        if is_other_unit:
            self._other_units.add(unit)
        for condition, response in zip(conditions, responses, strict=True):
            self._counts[condition] += 1
            if np.isfinite(response[0]) and not is_other_unit:
                self._sums[condition][subject] += _Sums.of(response)
                self._quantity, self._unit = self._quantity or quantity, self._unit or unit

    def draw(self, ax: Axes | None = None, title: str | None = None) -> Figure:
        """Draw each condition's mean and interval. The `title` is that of the legend."""
        figure, axes = one_panel(ax, width=9)
        axes.axhline(0, color="0.8", linewidth=0.8)
        axes.axvline(0, color="0.3", linestyle="--", linewidth=0.8)
        groups, lines, subject_counts = self._groups(), [], set()
        for (name, conditions), colour in zip(groups.items(), _colours(list(groups)), strict=True):
            subjects: dict[str, _Sums] = defaultdict(_Sums)
            for condition in conditions:
                for subject, sums in self._sums.get(condition, {}).items():
                    subjects[subject] += sums
            trials = sum(subjects.values(), _Sums())
            means = sum((_Sums.of(sums.mean()) for sums in subjects.values()), _Sums())
            averaged = means if means.count > 1 else trials
            mean = averaged.mean() if averaged.count else np.full(_POINTS, np.nan)
            people = "1 subject" if means.count == 1 else f"{means.count} subjects"
            offered = sum(self._counts[condition] for condition in conditions)
            label = f"{as_label(name[:30])}: {people}, {trials.count:,} of {offered:,} trials"
            lines += axes.plot(self._times, mean, color=colour, label=label)
            if averaged.count > 1:
                low, high = mean - averaged.margin(), mean + averaged.margin()
                axes.fill_between(self._times, low, high, color=colour, alpha=0.15, linewidth=0)
                subject_counts.add(means.count)
        axes.set_title(self._caption(subject_counts), loc="left", size="medium")
        place: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1, 1)} if not ax else {}
        axes.legend(handles=lines, title=title, frameon=False, fontsize="small", **place)
        change = f"Change in {self._quantity}" + (f" ({self._unit})" if self._unit else "")
        axes.set(xlabel="Time from the event (s)", ylabel=as_label(change))
        axes.set_xlim(self.start, self.end)
        return figure

    def _groups(self) -> dict[str, list[str]]:
        """Give each line's name and conditions. If there are too many, the rarest share one."""
        commonest = [condition for condition, _ in self._counts.most_common()]
        alone = len(commonest)
        if alone > _MOST_LINES:
            alone = min(sum(count > 1 for count in self._counts.values()), _MOST_LINES - 1)
        groups = {name: [name] for name in sorted(commonest[:alone], key=_by_value)}
        if others := commonest[alone:]:
            groups[f"{len(others):,} rare labels together"] = others
        return groups

    def _caption(self, subject_counts: set[int]) -> str:
        """Say what the bands are, from the number of subjects that each has."""
        caption = "Mean of the usable trials"
        if subject_counts == {1}:
            caption += ", with its 95 % interval over one subject's trials"
        elif subject_counts:
            caption += ", with its 95 % interval over subjects"
            if 1 in subject_counts:
                caption += "\nWhere there is one subject, the interval is over trials"
        if self._other_units:
            caption += f"\nRecordings in {', '.join(sorted(self._other_units))} are left out"
        return as_label(caption)


def quantity_of(signal: Signal) -> tuple[str, str]:
    """Give the name and the unit of what is averaged."""
    if signal.kind in HEARTS:
        return "heart rate", "1/min"
    name = f"rectified {signal.name}" if signal.kind == "emg" else signal.name
    return name or "the signal", standard_spelling(signal.unit)


def _waveforms(processor: SignalProcessor, firsts: Firsts, length: int, times: Floats) -> Floats:
    """Give the repaired windows at these seconds from their starts."""
    signal, samples = processor.signal, processor.room_for_samples(len(firsts), length)
    is_usable = np.isin(processor.rows(firsts, length, samples=samples).quality, USABLE)
    samples[~is_usable] = np.nan
    smoothing = times[1]  # What is faster than the picture's step would alias.
    if signal.kind == "emg":  # Its waves are not in phase from trial to trial, and would cancel.
        samples = np.abs(samples - samples.mean(axis=1, keepdims=True))
        smoothing = max(smoothing, _EMG_SMOOTHING)
    samples = ndimage.uniform_filter1d(samples, 2 * int(smoothing * signal.fs / 2) + 1)
    sampled_at = np.arange(length) / signal.fs
    return np.array([np.interp(times, sampled_at, row, right=np.nan) for row in samples])


def _heart_rates(processor: SignalProcessor, firsts: Firsts, length: int, times: Floats) -> Floats:
    """Give the rate of the normal beats, as the beats themselves are not locked to an event."""
    signal, unknown = processor.signal, np.full((len(firsts), len(times)), np.nan)
    if signal.fs < HEARTS[str(signal.kind)].least_rate:
        return unknown
    beats = beats_of(processor)
    is_normal = np.isfinite(beats.intervals) & ~beats.is_ectopic
    is_normal[1:] &= ~beats.is_ectopic[:-1]
    if not is_normal.any():
        return unknown
    seconds = beats.intervals[is_normal] / 1000
    middles = beats.marks[is_normal] - seconds / 2
    wanted = signal.start + firsts[:, None] / signal.fs + times
    nearest = np.rint(np.interp(wanted, middles, np.arange(len(middles)))).astype(int)
    is_usable = np.isin(processor.rows(firsts, length).quality, USABLE)
    is_usable &= (np.abs(wanted - middles[nearest]) <= _BEAT_REACH).all(axis=1)
    return np.where(is_usable[:, None], np.interp(wanted, middles, 60 / seconds), unknown)


def _by_value(name: str) -> tuple[float, str]:
    """Sort numbers by their size, and text after them."""
    try:
        return float(name), name
    except ValueError:
        return np.inf, name


def _colours(names: list[str]) -> list[Any]:
    """Give levels colours in their order, and other conditions unrelated ones."""
    if len(names) > 2 and all(np.isfinite(_by_value(name)[0]) for name in names):
        plasma = require("matplotlib", "plot").colormaps["plasma"]
        return list(plasma(np.linspace(0, 0.8, len(names))))
    return [f"C{place}" for place in range(len(names))]
