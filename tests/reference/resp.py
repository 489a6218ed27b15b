"""The rate and the depth of breathing, by the rules of rust/core/src/families/resp."""

from itertools import groupby, pairwise

import numpy as np
from scipy.signal import butter, sosfiltfilt
from scipy.stats import kurtosis


def turning_points(y, rate, least):
    # The first extreme that the signal leaves by enough, and from there the other kind in turn.
    is_off, turns = np.maximum.accumulate(y) - np.minimum.accumulate(y) > least, [0]
    if not is_off.any():
        return []
    sign = np.sign(y[is_off.argmax()] - y[: is_off.argmax()].mean())
    while (is_left := (rest := sign * y[turns[-1] :]) > np.minimum.accumulate(rest) + least).any():
        turns.append(turns[-1] + rest[: is_left.argmax()].argmin())
        sign = -sign
    opening, *inner = turns[1:]
    if not 2 <= len(inner) <= 5:
        return inner

    def if_whole(edge, near, far):
        is_inside = 0.5 * rate <= edge <= len(y) - 1 - 0.5 * rate
        return [edge] if is_inside and abs(y[edge] - y[near]) >= 0.7 * abs(y[near] - y[far]) else []

    closing = turns[-1] + rest.argmin()
    return if_whole(opening, *inner[:2]) + inner + if_whole(closing, inner[-1], inner[-2])


def _mean(values):
    return values.mean() if len(values) else np.nan


def _sd(values):
    return values.std(ddof=1) if len(values) > 1 else np.nan


def _known(values):
    return values[~np.isnan(values)]


def _changes(values):
    return np.minimum(np.abs(np.diff(values)) / np.maximum(values[1:], values[:-1]), 0.4)


def _quartiles(values):
    return np.sort(values)[[len(values) // 4, -1 - len(values) // 4]]


def _difference(values, apart):
    return _mean(np.abs(values[apart:] - values[:-apart]))


class Rhythm:
    def __init__(self, y, rate, least, usual):
        turns, middles, travelled = turning_points(y, rate, least), [], []
        for first, last in pairwise(turns):
            over = (y[first : last + 1] - (y[first] + y[last]) / 2) / (y[last] - y[first])
            i = np.argmax(np.diff(over) * np.diff(over > 0))
            middles.append((first + i + over[i] / (over[i] - over[i + 1])) / rate)
            travelled.append(np.abs(np.diff(y[first : last + 1])).sum())
        self.all_sizes = np.abs(np.diff(y[turns]))
        runs = [list(run) for _, run in groupby(self.all_sizes > 4 * usual)]
        is_jolt = np.array([is_deep and len(run) < 5 for run in runs for is_deep in run], bool)
        sizes, times = np.where(is_jolt, np.nan, [self.all_sizes, middles])
        periods = np.diff(times)[1:] + np.diff(times)[:-1]
        self.sizes, self.periods, self.has_jolt = _known(sizes), _known(periods), is_jolt.any()
        self.period = _mean(self.periods)
        self.variation = _sd(self.periods) / self.period
        self.is_regular = self.variation <= 0.25
        root = np.sqrt(np.clip(len(self.sizes), 1, 64))
        change = _mean(_known(np.r_[_changes(sizes), _changes(periods)]))
        self.repeats = change < 0.22 - 0.16 / root
        self.is_direct = self.sizes.sum() >= 0.9 * np.array(travelled)[~is_jolt].sum()
        self.pause = np.diff([0, *middles, len(y) / rate]).max()
        fills_window = self.pause <= 0.5 * len(y) / rate
        self.is_worn = fills_window and self.period >= (1.5 if self.has_jolt else 0)
        self.is_steady = self.is_worn and self.is_regular and change < 0.2 - 0.24 / root

    def is_breathing(self, y, is_smooth):
        count, repeats, others = len(self.periods), self.repeats, np.sort(self.periods)[:-2]
        is_paused = count >= 8 and _sd(others) <= 0.2 * _mean(others) and repeats
        is_paced = self.period >= 3 or self.is_regular or count == 1 or is_paused
        shows_through = count >= 4 and self.is_regular and self.is_direct
        if not (self.is_worn and ((is_smooth and is_paced) or shows_through)):
            return False
        return repeats or (not self.has_jolt and kurtosis(np.diff(y), fisher=False) > 4)


def depth_and_swings(y, rate):
    count = max(2, int(len(y) / rate / 12))
    ranges = np.sort(np.ptp(y[: len(y) // count * count].reshape(count, -1), axis=1))
    usual, deep = ranges[(count - 1) // 2], ranges[-1 - count // 8]
    least = 0.3 * max(usual, deep / 4)
    if usual < deep / 4 and (Rhythm(y, rate, least, usual).all_sizes > deep / 4).sum() >= 5:
        usual = deep
    else:
        least = 0.3 * usual
    return usual, Rhythm(y, rate, least, usual)


def rhythm(y, rate, is_smooth):
    usual, of_all = depth_and_swings(y, rate)
    sizes = of_all.all_sizes
    if not (is_smooth and len(sizes)):
        return of_all
    small, large = _quartiles(sizes)
    of_full = Rhythm(y, rate, 0.7 * large, usual)
    has_second_waves = (
        small < (0.5 if of_all.variation <= 0.1 else 0.7) * large
        and len(of_full.all_sizes) <= 0.7 * len(sizes)
        and of_full.is_steady
        and of_full.pause < 1.5 * of_full.period
    )
    return of_full if has_second_waves else of_all


def has_rival(found, y, rate):
    usual, of_all = depth_and_swings(y, rate)
    may_be_sway, most_rate = found.period >= 5.5, 60 / found.period + 1.5
    if not may_be_sway and found.variation <= 0.1 and not 60 / of_all.period > most_rate:
        return False
    waves = Rhythm(y, rate, 0.05 * usual, np.inf)
    sizes, periods, period = waves.sizes, waves.periods, waves.period
    keeps_pace = len(periods) >= 4 and waves.variation <= 0.16 and waves.pause < 1.5 * period
    largest_ripple = np.select([period < 0.83, period < 1.1, period < 1.5], [0.52, 0.33, 0.25])
    if not keeps_pace or 60 / period <= most_rate or sizes.mean() < largest_ripple * usual:
        return False
    if period < 1.1:
        return may_be_sway
    if found.period / period < 1.5:
        return waves.variation <= 0.1
    small, large = _quartiles(sizes)
    are_alike = small < 0.45 * large and _difference(sizes, 4) < 0.05 * sizes.mean()
    take_turns = waves.variation > 0.1 and _difference(periods, 2) > 1.5 * _difference(periods, 4)
    return not (abs(found.period / period - 2) <= 0.1 and (are_alike or take_turns))


def resp(x, fs):
    step = max(1, int(fs / 10))
    rate, means = fs / step, x[: len(x) // step * step].reshape(-1, step).mean(axis=1)
    y, without_ripple = (
        sosfiltfilt(butter(order, min(cutoff, 0.3 * rate), fs=rate, output="sos"), means)
        for order, cutoff in [(2, 2), (4, 0.7)]
    )
    is_smooth = np.sum(np.diff(y) ** 2) >= 0.65 * np.sum(np.diff(means) ** 2)
    first, slow = rhythm(y, rate, is_smooth), rhythm(without_ripple, rate, True)
    passes = first.is_breathing(y, is_smooth)
    is_plain = (passes and first.variation <= 0.1 and first.period >= 1.5) or (
        is_smooth and first.is_regular and first.period >= 3 and first.is_direct
    )
    is_far_slower = slow.period > 2.5 * first.period
    is_drift = is_far_slower and first.is_regular and first.period >= 1.1
    is_same = passes and slow.period < 1.05 * first.period
    is_tidier = passes and not first.is_regular and slow.is_regular and not is_far_slower
    is_better = is_tidier or (slow.is_steady and not is_drift and not is_same)
    is_whole = slow.period >= (1.5 if slow.variation <= 0.1 else 2)
    is_large = without_ripple.var() > 0.3 * means.var()
    if not is_plain and slow.is_worn and is_whole and is_large and is_better:
        found = slow
    elif passes:
        found = first
    else:
        return [np.nan] * 4
    if has_rival(found, y, rate):
        return [np.nan] * 4
    return [60 / found.period, _sd(60 / found.periods), found.sizes.mean(), _sd(found.sizes)]
