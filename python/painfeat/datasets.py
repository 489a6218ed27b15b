"""Synthetic data, for trying a pipeline and for testing detectors against a known truth."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ._util.parameters import count, real
from ._util.types import Floats

__all__ = ["SyntheticStudy", "make_heat_pain"]

# The time constants of a Bateman response, in seconds, and the time that it takes to peak.
_DECAY, _RISE = 2.0, 0.7
_TIME_TO_PEAK = math.log(_DECAY / _RISE) * _DECAY * _RISE / (_DECAY - _RISE)

# By pain level: how often heat evokes a response, and its median size in µS.
_EVOKED_CHANCE = np.array([0.0, 0.35, 0.55, 0.8, 0.95])
_EVOKED_SIZE = np.array([0.0, 0.1, 0.17, 0.3, 0.55])

# Responses this many seconds before a window still leave their tail in it.
_LEAD_IN = 10.0

_RESPONSE = np.dtype(
    [
        ("window", np.int64),
        ("onset", np.float64),
        ("peak", np.float64),
        ("amplitude", np.float64),
        ("evoked", np.bool_),
    ]
)


@dataclass(frozen=True, eq=False)
class SyntheticStudy:
    """A synthetic heat-pain study.

    Attributes
    ----------
    X : ndarray of shape (windows, samples)
        Synthetic EDA in µS. Each window starts with its stimulus.
    y : ndarray of shape (windows,)
        The pain level, from 0 (no heat) to 4.
    subjects : ndarray of shape (windows,)
        Each window's subject, from 0.
    fs : float
        The sampling rate in Hz.
    responses : structured ndarray
        Every response that went into `X`, by window and onset: ``window``, ``onset`` and ``peak``
        (seconds), ``amplitude`` (µS) and ``evoked`` (false if it is spontaneous). An onset is
        negative if the response began before its window, and a peak can lie after the window.
    low_responders : ndarray
        The subjects who hardly respond.
    """

    X: Floats
    y: NDArray[np.int64]
    subjects: NDArray[np.int64]
    fs: float
    responses: NDArray[np.void]
    low_responders: NDArray[np.int64]


def make_heat_pain(
    n_subjects: int = 20,
    n_trials: int = 20,
    *,
    fs: float,
    duration: float = 5.5,
    low_responder_share: float = 0.15,
    spontaneous_rate: float = 2.0,
    drift: float = 0.005,
    noise: float = 0.002,
    random_state: int | np.random.Generator | None = 0,
) -> SyntheticStudy:
    """Simulate the EDA of a heat-pain study with five pain levels.

    Each subject has their own skin conductance level and reactivity. Hotter stimuli evoke a
    response more often, and a larger one, after 1 to 2.5 s. The numbers are plausible but fitted
    to no recording: an accuracy on this synthetic data says nothing about real pain.

    Parameters
    ----------
    n_subjects : int
        The number of subjects.
    n_trials : int
        The number of windows for each subject and level.
    fs : float
        The sampling rate in Hz. One seed gives the same responses at any rate.
    duration : float
        The length of a window in seconds.
    low_responder_share : float
        The share of subjects whose responses are a twentieth of the usual size.
    spontaneous_rate : float
        The mean number of responses a minute that no stimulus causes.
    drift : float
        The standard deviation of each window's linear drift, in µS/s.
    noise : float
        The standard deviation of the white sensor noise, in µS.
    random_state : int, Generator or None
        The seed; None gives a new study each time.

    Returns
    -------
    SyntheticStudy
        The windows, their labels and the true responses.

    Examples
    --------
    >>> from painfeat.datasets import make_heat_pain
    >>> study = make_heat_pain(n_subjects=3, n_trials=4, fs=32)
    >>> study.X.shape, sorted(set(study.y.tolist()))
    ((60, 176), [0, 1, 2, 3, 4])
    """
    n_subjects = count("n_subjects", n_subjects)
    n_trials = count("n_trials", n_trials)
    _check_range("low_responder_share", low_responder_share, high=1)
    _check_range("fs", fs)
    _check_range("duration", duration)
    _check_range("drift", drift)
    _check_range("noise", noise)
    _check_range("spontaneous_rate", spontaneous_rate)
    if round(duration * fs) < 1:
        raise ValueError(f"a window of {duration} s at {fs} Hz holds no sample")

    rng = np.random.default_rng(random_state)
    levels = np.repeat(np.arange(len(_EVOKED_SIZE), dtype=np.int64), n_trials)
    y = rng.permuted(np.tile(levels, (n_subjects, 1)), axis=1).ravel()
    people = np.arange(n_subjects, dtype=np.int64)
    subjects = np.repeat(people, len(levels))

    skin_level = 1 + rng.lognormal(math.log(4), 0.5, n_subjects)
    reactivity = rng.lognormal(0, 0.4, n_subjects)
    low_responders = np.sort(rng.permutation(people)[: round(low_responder_share * n_subjects)])
    reactivity[low_responders] /= 20

    responses = np.concatenate(
        [_evoked(rng, y), _spontaneous(rng, len(y), duration, spontaneous_rate)]
    )
    responses = np.sort(responses[responses["onset"] < duration], order=["window", "onset"])
    responses["amplitude"] *= reactivity[subjects[responses["window"]]]

    start = skin_level[subjects] * rng.lognormal(0, 0.05, len(y))
    slope = rng.normal(0, drift, len(y))
    time = np.arange(round(duration * fs)) / fs
    X = rng.normal(0, noise, (len(y), len(time)))
    X += start[:, None] + slope[:, None] * time
    for window, onset, _, amplitude, _ in responses.tolist():
        X[window] += response(time - onset, amplitude)
    return SyntheticStudy(X, y, subjects, float(fs), responses, low_responders)


def _evoked(rng: np.random.Generator, y: NDArray[np.int64]) -> NDArray[np.void]:
    windows = np.flatnonzero(rng.random(len(y)) < _EVOKED_CHANCE[y])
    sizes = _EVOKED_SIZE[y[windows]] * rng.lognormal(0, 0.4, len(windows))
    return _responses(windows, rng.uniform(1, 2.5, len(windows)), sizes, evoked=True)


def _spontaneous(
    rng: np.random.Generator, n_windows: int, duration: float, per_minute: float
) -> NDArray[np.void]:
    counts = rng.poisson(per_minute / 60 * (_LEAD_IN + duration), n_windows)
    windows = np.repeat(np.arange(n_windows, dtype=np.int64), counts)
    onsets = rng.uniform(-_LEAD_IN, duration, len(windows))
    sizes = rng.lognormal(math.log(0.12), 0.6, len(windows))
    return _responses(windows, onsets, sizes, evoked=False)


def _responses(
    windows: NDArray[np.int64], onsets: Floats, sizes: Floats, *, evoked: bool
) -> NDArray[np.void]:
    table = np.empty(len(windows), _RESPONSE)
    table["window"] = windows
    table["onset"] = onsets
    table["peak"] = onsets + _TIME_TO_PEAK
    table["amplitude"] = sizes
    table["evoked"] = evoked
    return table


def response(since_onset: Floats, amplitude: float) -> Floats:
    """Give a skin conductance response of that height, at those seconds from its onset."""
    return amplitude * _bateman(since_onset) / _bateman(np.array(_TIME_TO_PEAK))


def _bateman(since_onset: Floats) -> Floats:
    elapsed = np.maximum(since_onset, 0)
    return np.exp(-elapsed / _DECAY) - np.exp(-elapsed / _RISE)


def _check_range(name: str, value: float, high: float = math.inf) -> None:
    if not (0 <= real(name, value) <= high and math.isfinite(value)):
        limits = "at least 0" if math.isinf(high) else f"from 0 to {high}"
        raise ValueError(f"{name} must be finite and {limits}, got {value!r}")
