"""A synthetic wristband on a moving arm: its pulse wave, and its three axes of acceleration."""

from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

PPG_RATE = 64
#: For each activity: steps or pedal strokes a minute, heart rates, and the acceleration in g.
ACTIVITIES = {
    "running": ((120, 180), (100, 185), (0.4, 1.2)),
    "walking": ((85, 125), (70, 125), (0.1, 0.35)),
    "cycling": ((120, 200), (90, 170), (0.04, 0.15)),
}
#: In cycles a step: the arm's swing, the step, and their harmonics.
ORDERS = np.array([0.5, 1, 1.5, 2])
_FINE_RATE = 256


class Wrist(NamedTuple):
    ppg: np.ndarray
    #: In g, of shape (3, n).
    acceleration: np.ndarray
    #: The times of the true beats and of the steps.
    beats: np.ndarray
    steps: np.ndarray


def rate_within(times, start, end):
    """Give the rate a minute of the beats or steps in a window."""
    return 60 / np.diff(times[(times >= start) & (times < end)]).mean()


def _wander(random, t, seconds):
    knots = np.arange(0, t[-1] + 2 * seconds, seconds)
    return np.interp(t, knots, random.standard_normal(len(knots)))


def _cycles(rate):
    return np.cumsum(rate) / 60 / _FINE_RATE


def _whole(cycles, t):
    return np.interp(np.arange(1, cycles[-1]), cycles, t)


def moving_wrist(
    seed,
    activity="running",
    *,
    artefact=None,
    heart=None,
    cadence=None,
    change=0.0,
    order=None,
    others=0.5,
    seconds=120,
    acceleration_fs=32,
):
    """Simulate one. What is not stated is drawn.

    The `artefact` is the motion's size in the PPG against the pulse's, and is strongest at one
    `order`. The `others` reach up to this share of that. The cadence rises by `change` steps a
    minute from the start to the end.
    """
    random = np.random.default_rng(seed)
    cadences, hearts, sizes = ACTIVITIES[activity]
    t = np.arange(seconds * _FINE_RATE) / _FINE_RATE
    heart = heart or random.uniform(*hearts)
    beat = _cycles(heart + 2 * _wander(random, t, 15) + 1.5 * np.sin(2 * np.pi * 0.35 * t))
    cadence = cadence or random.uniform(*cadences)
    step = _cycles(cadence + change * (t / seconds - 0.5) + 1.5 * _wander(random, t, 4))

    def rhythm(weights):
        phases = random.uniform(0, 1, (len(ORDERS), 1))
        return weights @ np.sin(2 * np.pi * (ORDERS[:, None] * step + phases))

    pulse = sum(
        height * np.exp(-(((beat % 1 - place) / width) ** 2))
        for height, place, width in [(1, 0.25, 0.11), (0.45, 0.48, 0.2)]
    )
    weights = random.uniform(0, 1, 4) * others * [1, 1, 0.2, 0.4]
    weights[(order or random.choice([0.5, 1, 1, 1, 2 if cadence < 140 else 1])) == ORDERS] = 1
    motion = rhythm(weights) * (1 + 0.15 * _wander(random, t, 5))
    if artefact is None:
        artefact = np.exp(random.uniform(np.log(0.2), np.log(8)))
    ppg = pulse / pulse.std() + artefact * motion / motion.std()
    ppg = ppg[:: _FINE_RATE // PPG_RATE]
    ppg += 0.05 * random.standard_normal(len(ppg))

    usual = [[1, 0.3, 0.1, 0.1], [0.2, 1, 0.1, 0.4], [0.3, 0.2, 0.1, 0.1]]
    size = random.uniform(*sizes)
    axes = size * np.array([rhythm(row * random.uniform(0.3, 1, 4)) for row in usual])
    axes += 0.15 * size * np.array([_wander(random, t, 0.5) for _ in axes])
    axes[1] += 1
    times = np.arange(round(seconds * acceleration_fs)) / acceleration_fs
    axes = np.array([np.interp(times, t, axis) for axis in axes])
    axes += 0.02 * random.standard_normal(axes.shape)
    turned = Rotation.from_quat(random.standard_normal(4)).as_matrix() @ axes
    return Wrist(ppg, turned, _whole(beat, t), _whole(step, t))
