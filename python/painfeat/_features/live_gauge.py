"""Flags, repairs and measures the windows of a signal that arrives piece by piece."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .. import _core
from .._signal.cut import Windows
from .._signal.recording import Signal
from .._util.parameters import finite, positive
from .._util.types import Floats, Mask
from .feature_set import FeatureSet
from .gauge import Gauge, heart_settings
from .quality import STILL_SECONDS, Inspector
from .repair import Repair, is_eda, is_out_of_range

#: By then, in seconds, no later sample can mark one of EDA as an artefact.
SETTLING = 4.0
# A pulse wave's polarity is judged by these last seconds.
_POLARITY_SECONDS = 300.0
_MOST_HELD = 1 << 27  # Samples.
_ONLY_WINDOW = np.zeros(1, np.int64)


class LiveRow(NamedTuple):
    """One window."""

    start_s: float
    end_s: float
    quality: str
    values: Floats


class LiveGauge:
    """Judges each window amid the samples that had come when it fell due, however they came.

    `like` gives the rate, the kind and the unit. A window falls due `delay` seconds after its end.
    """

    def __init__(
        self,
        like: Signal,
        sets: Sequence[FeatureSet],
        *,
        window: float,
        hop: float,
        delay: float | None,
        mains: float,
        invert: bool | None = None,
        rate: float | None = None,
    ) -> None:
        self._like, self._sets, self._rate, fs = like, sets, rate, like.fs
        self._mains, self._invert = heart_settings(sets, mains, invert)
        self._marker = _core.LiveMarker(fs) if Repair(like).applies else None
        if delay is not None and finite("delay", delay) < 0:
            raise ValueError(f"delay must be at least 0, got {delay!r}")
        #: The seconds from a window's end to its row.
        self.delay = float(SETTLING * bool(self._marker) if delay is None else delay)
        self._length, self._step = math.floor(window * fs + 0.5), positive("hop", hop) * fs
        if self._step < 1 - 1e-9:
            raise ValueError(f"hop must be at least one sample, {1 / fs:g} s, got {hop:g}")
        is_unsure = like.kind == "ppg" and self._invert is None
        past = STILL_SECONDS if is_eda(like) else _POLARITY_SECONDS * is_unsure
        self._before, self._after = math.ceil(past * fs), math.floor(self.delay * fs)
        #: Enough for a window amid its surroundings, and for all that came since the last one.
        self._kept = self._before + self._length + self._after + math.ceil(self._step)
        if self._kept > _MOST_HELD:
            raise ValueError(f"window, hop and delay may hold {_MOST_HELD:,} samples together")
        self._samples, self._marks = np.empty(2 * self._kept), np.zeros(2 * self._kept, bool)
        #: The numbers of the first sample that is held, and of the first that the marker lacks.
        self._oldest = self._unmarked = 0
        self.samples_seen = self._windows_done = 0

    def push(self, samples: Floats) -> list[LiveRow]:
        """Take the next samples, and give the windows that fall due."""
        rows, samples = list[LiveRow](), samples.reshape(-1)
        while True:
            lacking = self._next_first() + self._length + self._after - self.samples_seen
            self._hold(samples[:lacking])
            if len(samples) < lacking:
                return rows
            samples = samples[lacking:]
            self._mark(is_over=False)
            rows.append(self._next_row())

    def flush(self) -> list[LiveRow]:
        """Give the whole windows that still wait, as the signal ends here."""
        self._mark(is_over=True)
        rows = []
        while self._next_first() + self._length <= self.samples_seen:
            rows.append(self._next_row())
        return rows

    def _next_first(self) -> int:
        return math.floor(self._step * self._windows_done + 0.5)

    def _hold(self, samples: Floats) -> None:
        held, count = self.samples_seen - self._oldest, len(samples)
        if held + count > len(self._samples):
            for own in (self._samples, self._marks):
                own[: self._kept] = own[held - self._kept : held]
            self._marks[self._kept :] = False
            self._oldest, held = self.samples_seen - self._kept, self._kept
        self._samples[held : held + count] = samples
        self.samples_seen += count

    def _mark(self, is_over: bool) -> None:
        if self._marker:
            new = slice(self._unmarked - self._oldest, self.samples_seen - self._oldest)
            spans, _ = self._marker.push(self._samples[new], is_over)
            self._unmarked, self._marks[new] = (
                self.samples_seen,
                is_out_of_range(self._samples[new]),
            )
            for first, end in spans:
                self._marks[first - self._oldest : end - self._oldest] = True

    def _next_row(self) -> LiveRow:
        first, like = self._next_first(), self._like
        self._windows_done += 1
        start = max(0, first - self._before)
        around = slice(start - self._oldest, self.samples_seen - self._oldest)
        signal = Signal(self._samples[around], fs=like.fs, name=like.name, unit=like.unit)
        marks: Mask | None = self._marks[around] if self._marker else None
        gauge = Gauge(Inspector(signal, self._mains, self._invert, marks), self._sets, self._rate)
        windows = Windows(signal, np.array([first - start]), self._length, _ONLY_WINDOW)
        (quality,), values, _ = gauge.measure(windows, None, 1)
        return LiveRow(first / like.fs, (first + self._length) / like.fs, quality, values[0])
