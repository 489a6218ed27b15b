"""Synthetic EDA with a known truth, independent of the simulator that the package ships."""

import numpy as np

TIME_TO_PEAK = np.log(2 / 0.7) * 2 * 0.7 / (2 - 0.7)


def times(duration, fs):
    return np.arange(round(duration * fs)) / fs


def response(t, onset, amplitude):
    """A Bateman response with time constants of 2 and 0.7 s."""

    def shape(elapsed):
        return np.exp(-elapsed / 2) - np.exp(-elapsed / 0.7)

    return amplitude * shape(np.maximum(t - onset, 0)) / shape(TIME_TO_PEAK)


def quiet(t, rng):
    """5 µS with sensor noise and drift."""
    return 5 + rng.normal(0, 0.002, t.shape) + rng.normal(0, 0.005) * t


def eda(n, fs, seed=0):
    """A window of n samples with a response about every 8 s, and one at least."""
    rng = np.random.default_rng(seed)
    t = np.arange(n) / fs
    onsets = rng.uniform(0, 0.7 * n / fs, min(1 + int(n / fs / 8), 40))
    return quiet(t, rng) + sum(response(t, onset, rng.uniform(0.1, 1)) for onset in onsets)
