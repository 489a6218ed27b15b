"""The rate and the depth of breathing, for a signal that is no noise."""

from itertools import groupby, pairwise

import numpy as np
from scipy.signal import butter, sosfiltfilt


def turning_points(y, least):
    # The first extreme that the signal leaves by enough, and from there the other kind in turn.
    is_off, turns = np.maximum.accumulate(y) - np.minimum.accumulate(y) > least, [0]
    sign = np.sign(y[is_off.argmax()] - y[: is_off.argmax()].mean())
    while (is_left := (rest := sign * y[turns[-1] :]) > np.minimum.accumulate(rest) + least).any():
        turns.append(turns[-1] + rest[: is_left.argmax()].argmin())
        sign = -sign
    return turns[2:]


def resp(x, fs):
    step = max(1, int(fs / 10))
    rate, means = fs / step, x[: len(x) // step * step].reshape(-1, step).mean(axis=1)
    y = sosfiltfilt(butter(2, min(2, 0.3 * rate), fs=rate, output="sos"), means)
    count = max(2, int(len(y) / rate / 12))
    ranges = np.sort(np.ptp(y[: len(y) // count * count].reshape(count, -1), axis=1))
    usual, deep = ranges[(count - 1) // 2], ranges[-1 - count // 8]
    turns = turning_points(y, 0.3 * max(usual, deep / 4))
    if usual < deep / 4 and (np.abs(np.diff(y[turns])) > deep / 4).sum() >= 5:
        usual = deep
    else:
        turns = turning_points(y, 0.3 * usual)
    middles = []
    for first, last in pairwise(turns):
        over = (y[first : last + 1] - (y[first] + y[last]) / 2) / (y[last] - y[first])
        i = np.argmax(over > 0) - 1
        middles.append((first + i + over[i] / (over[i] - over[i + 1])) / rate)
    periods, sizes = np.subtract(middles[2:], middles[:-2]), np.abs(np.diff(y[turns]))
    runs = [list(run) for _, run in groupby(sizes > 4 * usual)]
    is_jolt = np.array([is_deep and len(run) < 5 for run in runs for is_deep in run])
    periods, sizes = periods[np.convolve(is_jolt, [1, 1, 1], "valid") == 0], sizes[~is_jolt]
    return [60 / periods.mean(), np.std(60 / periods, ddof=1), sizes.mean(), sizes.std(ddof=1)]
