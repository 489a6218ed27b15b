"""Synthetic skin conductance responses of many shapes, and a detector's score on them."""

from functools import cache

import numpy as np
from scipy.signal import lfilter
from scipy.special import expit

RATES = [4, 8, 16, 32, 100, 256, 512]
SECONDS = 32
FINE = np.arange(0, 60, 0.01)


def bateman(ratio):
    return np.exp(-FINE / ratio) - np.exp(-FINE)


def gamma(ratio):
    """A burst of sweat with a gradual start, which drains away."""
    return lfilter([1], [1, -np.exp(-0.01 / ratio)], (2 * FINE) ** 2 * np.exp(-2 * FINE))


def sigmoid(ratio):
    """Lim et al.'s sigmoid-exponential."""
    return np.exp(-FINE / ratio) * (1 + np.maximum(FINE, 1e-9) ** -2) ** -2


def gaussian(ratio):
    """A bell-shaped burst which drains away, as in Bach et al.'s response function."""
    return lfilter([1], [1, -np.exp(-0.01 / ratio)], np.exp(-(((FINE - 1.5) / 0.6) ** 2) / 2))


def cosine(ratio):
    after = np.maximum(FINE - 2, 0)
    return np.where(FINE < 2, np.sin(np.pi * FINE / 4) ** 2, np.exp(-after / ratio))


def logistic(ratio):
    return (expit(4 * (FINE - 1)) - expit(-4)) * np.exp(-FINE / ratio)


def alpha(_):
    return FINE**2 * np.exp(-FINE)


#: The detector's rules were chosen on the first, and are scored on the second.
CHOSEN_ON = [bateman, gamma, cosine]
HELD_OUT = [sigmoid, gaussian, logistic, alpha]


@cache
def curve(shape, ratio):
    """A shape over time, both scaled so that it peaks at (1, 1)."""
    values = shape(ratio)
    return FINE / FINE[values.argmax()], values / values.max()


def record(rng, shape, gaps, rise_times=(1, 4), disturbance=None):
    """Samples, their rate, and the onsets and amplitudes of responses that follow by the `gaps`."""
    fs = rng.choice(RATES)
    t = np.arange(SECONDS * fs) / fs
    onsets = rng.uniform(8, 12) + np.cumsum([0, *gaps]) if gaps is not None else np.empty(0)
    amplitudes = rng.uniform(0.1, 2, len(onsets))
    if len(onsets) == 1:
        amplitudes = 0.1 * 20 ** rng.random(1)  # Small ones are the hardest to keep whole.
    rise_time, ratio = rng.uniform(*rise_times), rng.integers(3, 9)
    x = rng.uniform(2, 15) + rng.normal(0, 0.003) * t
    for onset, amplitude in zip(onsets, amplitudes, strict=True):
        elapsed = (t - onset) / (rise_time * rng.uniform(0.9, 1.1))
        x = x + amplitude * np.interp(elapsed, *curve(shape, ratio), left=0)
    disturbance = disturbance or rng.choice(["noise", "ripple", "steps"])
    x += rng.normal(0, rng.uniform(0, 0.01 if disturbance == "noise" else 0.003), len(t))
    if disturbance == "ripple":
        phase = 2 * np.pi * (rng.uniform(0.25, 1.5) * t + rng.random())
        x += rng.uniform(0.002, 0.015) * np.sin(phase)
    if disturbance == "steps":
        step = rng.choice([0.005, 0.01, 0.025, 0.05])
        x = step * np.round(x / step)
    return x, fs, onsets, amplitudes


def score(detect, shapes, gaps, count, seed=0, **kinds):
    """The share of records with the right count, and there the amplitudes' and onsets' errors.

    `detect` gives the onsets and the amplitudes that it finds in samples of a rate.
    """
    rng = np.random.default_rng(seed)
    right, amplitude_errors, onset_errors = 0, [], []
    for index in range(count):
        x, fs, onsets, amplitudes = record(rng, shapes[index % len(shapes)], gaps, **kinds)
        found_onsets, found_amplitudes = detect(x, fs)
        if len(found_onsets) == len(onsets):
            right += 1
            amplitude_errors.extend(found_amplitudes / amplitudes - 1)
            onset_errors.extend(found_onsets - onsets)
    return right / count, np.array(amplitude_errors), np.array(onset_errors)
