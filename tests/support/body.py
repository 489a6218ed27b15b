"""A synthetic recording of four signals, calm and then roused."""

import numpy as np

from painfeat.io import Signal
from support import signals

BEATS = np.r_[np.arange(0.5, 55, 1.0), 55 + signals.beat_times(64)]


def body():
    """From 55 s the heart is faster, the pulse weaker and earlier, and the skin cooler."""
    t4, t64 = signals.times(120, 4), signals.times(120, 64)
    calm, roused = (signals.ppg(len(t64), 64, 0, BEATS, foot) for foot in (0.25, 0.2))
    responses = signals.response(t4, 75, 0.4) + signals.response(t4, 88, 0.2)
    return {
        "ecg": Signal(signals.ecg(30_000, 250, beats=BEATS), fs=250),
        "ppg": Signal(np.where(t64 < 55, calm, roused / 2), fs=64),
        "eda": Signal(5 + responses, fs=4),
        "temp": Signal(np.where(t4 < 55, 34, 33.5), fs=4),
    }
