"""Synthetic breathing of several shapes, and scores against the annotators of BIDMC."""

import numpy as np

#: The records that the rules were chosen on, and the others.
BIDMC = {
    "chosen on": ["01", "05", "09", "13", "17", "27"],
    "others": ["03", "07", "11", "15", "19"],
}
BIDMC["all"] = BIDMC["chosen on"] + BIDMC["others"]
WINDOW = 30


def _wave(phase, centre, width):
    return np.cos(np.pi * np.clip((phase - centre) / width, -0.5, 0.5)) ** 2


def _capnogram(phase):
    return (np.tanh(25 * (phase - 0.15)) - np.tanh(40 * (phase - 0.75))) / 2


#: One breath of depth 1, by its phase from 0 to 1.
SHAPES = {
    "belt": lambda phase: _wave(phase, 0.5, 1),
    "rests": lambda phase: _wave(phase, 0.3, 0.6),
    "capnogram": _capnogram,
    "cleft": lambda phase: _capnogram(phase) * (1 - 0.55 * _wave(phase, 0.5, 0.25)),
    "second wave": lambda phase: _wave(phase, 0.25, 0.5) + 0.5 * _wave(phase, 0.65, 0.3),
    "even second wave": lambda phase: _wave(phase, 0.25, 0.5) + 0.4 * _wave(phase, 0.75, 0.5),
}


def breathing(shape, rate, seconds=30, fs=50, seed=0):
    """Give breaths whose pace wanders by 3 % about `rate` a minute, in a little noise."""
    t, rng = np.arange(seconds * fs) / fs, np.random.default_rng(seed)
    phase = rate / 60 * (t + 0.06 * np.sin(0.5 * t)) + rng.uniform()
    return SHAPES[shape](phase % 1) + rng.normal(0, 0.005, len(t))


def in_turn(shape, depths, rate, variation, seed, seconds=30, fs=50):
    """Give breaths of these depths in turn, whose depths and lengths vary by a share."""
    count, rng = rate * seconds // 60, np.random.default_rng(seed)
    lengths, sizes = np.exp(rng.normal(0, variation, (2, count)))
    ends = np.r_[0, lengths.cumsum()] * seconds / lengths.sum()
    number, phase = np.divmod(np.interp(np.arange(seconds * fs) / fs, ends, range(count + 1)), 1)
    return (np.resize(depths, count) * sizes)[number.astype(int)] * SHAPES[shape](phase)


def rates_in_windows(breaths, fs, count):
    """Give the rate of the breaths, which are sample numbers, in each of the first windows."""
    times = np.asarray(breaths) / fs
    within = (times[times // WINDOW == window] for window in range(count))
    return np.array([60 / np.diff(each).mean() if len(each) > 1 else np.nan for each in within])


def shares(data, records, rates_of):
    """Give the share of windows without a rate, and of rates over 2 off the annotators' mean."""
    errors = []
    for name in records:
        record = np.load(data / "breaths-bidmc" / f"{name}.npz")
        fs = int(record["resp_fs"])
        rates = np.asarray(rates_of(record["resp"].astype(float), fs))
        marked = [rates_in_windows(record[f"breaths_{who}"], fs, len(rates)) for who in "ab"]
        errors.extend(np.abs(rates - np.nanmean(marked, axis=0)))
    is_missing = np.isnan(errors)
    return is_missing.mean(), np.mean(np.array(errors)[~is_missing] > 2)
