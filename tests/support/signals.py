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


def contact_loss():
    """90 s at 4 Hz, with responses of 0.5 µS at 10 and 75 s, and 2 µS lower from 35 to 60 s."""
    t = times(90, 4)
    return 6 + response(t, 10, 0.5) + response(t, 75, 0.5) - 2 * ((t >= 35) & (t < 60))


def beat_times(duration, seed=0):
    """Beats about 0.7 s apart, which vary with breathing and at random."""
    rng, beats = np.random.default_rng(seed), [0.3]
    while beats[-1] < duration:
        beats.append(beats[-1] + 0.7 + 0.04 * np.sin(1.6 * beats[-1]) + rng.normal(0, 0.02))
    return np.array(beats[:-1])


def waves(t, beats, shapes):
    """Gaussian waves of (delay, SD, height) at each beat."""
    after = np.clip(np.searchsorted(beats, t), 1, max(len(beats) - 1, 1))
    near = np.stack([t - beats[after - 1], t - beats[np.minimum(after, len(beats) - 1)]])
    return sum(h * np.exp(-(((near - delay) / sd) ** 2) / 2) for delay, sd, h in shapes).sum(axis=0)


PQRST = [
    (-0.16, 0.025, 0.12),
    (-0.03, 0.01, -0.1),
    (0, 0.013, 1),
    (0.035, 0.012, -0.25),
    (0.25, 0.05, 0.3),
]


def ecg(n, fs, seed=0, beats=None):
    """An ECG in mV, with noise and a wandering baseline."""
    t = np.arange(n) / fs
    beats = beat_times(n / fs + 1, seed) if beats is None else beats
    noise = np.random.default_rng(seed).normal(0, 0.01, n)
    return waves(t, beats, PQRST) + 0.2 * np.sin(t + seed) + noise


def ppg(n, fs, seed=0, beats=None, foot=0.2):
    """Pulses whose steepest tangent meets the baseline `foot` seconds after each beat."""
    t = np.arange(n) / fs
    beats = beat_times(n / fs + 1, seed) if beats is None else beats
    noise = np.random.default_rng(seed).normal(0, 0.002, n)
    return waves(t, beats, [(foot + 0.12, 0.06, 1), (foot + 0.33, 0.06, 0.25)]) + noise


def resp(n, fs, seed=0):
    """A belt's signal at about 20 breaths a minute, whose pace and depth wander."""
    t, noise = np.arange(n) / fs, np.random.default_rng(seed).normal(0, 0.01, n)
    return 3 + (1 + 0.2 * np.sin(0.3 * t)) * np.sin(2.1 * t + np.sin(0.2 * t) + seed) + noise


def temp(n, fs, seed=0):
    """Skin that warms and cools, in °C."""
    return (
        33 + np.sin(np.arange(n) / fs / 20 + seed) + np.random.default_rng(seed).normal(0, 0.02, n)
    )


def acc(n, fs, seed=0):
    """Three axes in g, of shape (3, n), which shake for half of the time."""
    shaking = 0.002 + 0.2 * (np.sin(np.arange(n) / fs + seed) > 0)
    return np.random.default_rng(seed).normal([[0], [0.6], [0.8]], shaking, (3, n))


def emg(n, fs, seed=0):
    """Noise that comes in bursts, on an offset."""
    return 1 + np.random.default_rng(seed).normal(size=n) * (1.2 + np.sin(7 * np.arange(n) / fs))
