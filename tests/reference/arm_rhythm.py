"""A plain twin of the rule that tells a pulse that may be the arm's rhythm."""

import numpy as np

SPAN = 10
#: In cycles a beat, each with its least share of the acceleration's power.
LINES = {0.5: 0.15, 1: 0.01, 2: 0.15}


def may_be_the_arms(beats, acceleration, fs):
    """For the times of a window's beats, and axes in g without gaps, at under 50 Hz from time 0."""
    length = min(SPAN, beats[-1] - beats[0])
    hops = int(np.ceil(2 * (beats[-1] - beats[0] - length) / SPAN))
    times = np.arange(acceleration.shape[1]) / fs
    verdicts = []
    for start in np.linspace(beats[0], beats[-1] - length, hops + 1):
        within = (times >= start) & (times < start + length)
        verdicts.append(_keeps_time(beats, times[within], acceleration[:, within]))
    return np.mean(verdicts) > 0.2


def _keeps_time(beats, times, axes):
    place = np.linspace(0, 1, len(times))
    taper = np.hanning(len(times)) / np.hanning(len(times)).sum()
    gravity = axes @ taper
    movement = axes - gravity[:, None]
    total = np.sum(movement**2 @ taper)
    least = 0.01**2 * max(1, np.sum(gravity**2))
    count = np.interp(times, beats, np.arange(len(beats)))

    def power(order, aside=0):
        turns = np.exp(2j * np.pi * (order * count + aside * place))
        return 2 * np.sum(np.abs(movement @ (taper * turns)) ** 2)

    return power(1) > max(least, 0.1 * total) or any(
        power(order) > max(least, share * total, 3 * power(order, -2), 3 * power(order, 2))
        for order, share in LINES.items()
    )
