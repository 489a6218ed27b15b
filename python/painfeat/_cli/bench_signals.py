"""Synthetic signals for ``painfeat bench`` to time."""

import math
from collections.abc import Iterator
from itertools import cycle

import numpy as np

from .._model.recipe import SignalRecipe
from .._util.types import Floats
from ..datasets import make_heat_pain

# These kinds are a train of bumps, with this period and this width in seconds.
_BUMPS = {"ecg": (0.8, 0.02), "ppg": (0.8, 0.1), "resp": (2.5, 0.6)}
_LOOP_SECONDS = 120


def windows(kind: str | None, count: int, fs: float, seconds: float) -> Floats:
    """Give windows of a kind of signal. Any other kind gets EDA."""
    n = round(fs * seconds)
    rng = np.random.default_rng(0)
    if kind == "emg":
        return rng.normal(size=(count, n))
    if kind == "acc":
        return rng.normal([[0], [0], [1]], 0.05, (count, 3, n))
    if kind == "temp":
        return rng.normal(33, 0.02, (count, n))
    if kind in _BUMPS:
        period, width = _BUMPS[kind]
        phases = (np.arange(n) / fs + rng.uniform(0, period, (count, 1))) % period - period / 2
        return np.exp(-((phases / width) ** 2)) + rng.normal(0, 0.01, (count, n))
    return make_heat_pain(1, math.ceil(count / 5), fs=fs, duration=seconds).X[:count].copy()


def endless_windows(signal: SignalRecipe, seconds: float) -> Iterator[Floats]:
    """Give one signal for ever, a window at a time. Where it starts again, a window is flagged."""
    fs = signal.rates[0]
    count = max(4, round(_LOOP_SECONDS / seconds))
    kind = None if signal.kind == "acc" else signal.kind  # A lone axis is not simulated.
    (loop,) = windows("acc" if signal.is_vector else kind, 1, fs, count * round(fs * seconds) / fs)
    return cycle(map(np.ascontiguousarray, np.split(loop, count, axis=-1)))
