"""The core's rules for EDA's artefacts, one block at a time and without shortcuts."""

import math

import numpy as np


def tolerance(level):
    return 0.05 * max(1, math.sqrt(abs(level)), abs(level) / 6)


def _hum(block, fs):
    """The hum in one block, or None."""
    steepest = np.abs(np.diff(block[: max(9, len(block) // 10)])).max()
    if steepest <= min(0.14 * abs(np.sin(np.pi * hz / fs)) for hz in (50, 60)):
        return None
    t, place = np.arange(len(block)) / fs, np.linspace(-1, 1, len(block))
    parabola, fits = np.vander(place, 3), []

    def fit(columns):
        sizes = np.linalg.lstsq(columns, block, rcond=1e-6)[0]
        return ((block - columns @ sizes) ** 2).sum(), columns[:, 3:] @ sizes[3:]

    for mains in (50, 60):
        waves = [
            place**power * wave(2 * np.pi * hz * t)
            for hz, power in [(mains, 0), (mains, 1), (2 * mains, 0), (3 * mains, 0)]
            for wave in (np.cos, np.sin)
            if abs(hz - fs * round(hz / fs)) >= 15
        ]
        fits.append(fit(np.column_stack([parabola, *waves])))
    left, hum = min(fits, key=lambda candidate: candidate[0])
    return hum if left < 0.25 * fit(parabola)[0] else None


def without_hum(x, fs, size):
    cleaned, hum, end = np.array(x, float), None, len(x) // size * size
    for first in range(0, end if 90 <= fs <= 1e5 else 0, size):
        if (hum := _hum(x[first : first + size], fs)) is not None:
            cleaned[first : first + size] -= hum
    if hum is not None and (hum := _hum(x[-size:], fs)) is not None:
        cleaned[end:] -= hum[size - (len(x) - end) :]
    return cleaned


def _before_contact(x, marked, size, rate):
    """The number of samples up to the top of the rise at the first contact."""
    levels = x[: len(x) // size * size].reshape(-1, size).mean(axis=1)
    is_alive = np.abs(levels) >= 0.01
    if not is_alive.any() or is_alive[0]:
        return 0
    dead = top = is_alive.argmax()
    while top + 1 < min(len(levels), dead + 15 * rate):
        if (levels[top] - levels[top - 1]) * rate <= 0.01:
            break
        top += 1
    later, seconds = levels[top + 1 :], np.arange(1, len(levels) - top) / rate
    is_sudden = marked[dead * size : min(top + 1, dead + 2) * size].any()
    has_rested = dead > 1
    is_kept = later >= levels[top] * (1 - 0.01 * seconds if has_rested else 0.6)
    is_kept = is_kept[: int(20 * rate)]
    is_plain = (not has_rested or levels[top] >= 4) and len(is_kept) >= int(4 * rate)
    is_seen = is_plain or top + 1 - dead + len(is_kept) >= int(10 * rate)
    stays = is_seen and is_kept.sum() >= 0.75 * len(is_kept)
    sound = np.r_[marked[(top + 1) * size :], True].argmax() // size
    recovers = (later[: min(sound, int(60 * rate))] < max(0.25 * levels[top], 0.01)).any()
    is_still = (x[: dead * size] == 0).mean() > 0.5 or dead >= 10 * rate
    is_positive = x[: dead * size].min() >= 0 and (later > -0.01).all()
    is_contact = is_sudden or (is_still and stays and is_positive and not recovers)
    return (top + 1) * size if is_contact and levels[top] >= 0.02 else 0


def runs(mask):
    """Give the first sample and the end of each run."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2).tolist()


def _sudden_return(steps, drop, can_return):
    """Give the end of the mark that makes up for a drop. Each step has its wait and its sides."""
    lacking = drop
    for waited, end, level, next_level in steps:
        if not can_return(waited, level):
            return None
        if abs(next_level - level) >= 0.25 * drop:
            lacking -= next_level - level
        if lacking <= 0.4 * drop:
            return end if lacking >= -0.6 * drop else None
    return None


def _gradual_return(levels, drop, can_return, regain, rate):
    """Give the number of blocks up to the end of a smooth return that stays."""
    kept = int(10 * rate)
    for foot in range(len(levels) - regain - kept + 1):
        if not can_return(foot / rate, levels[foot]):
            return None
        regained = levels[foot + regain :][:kept] - levels[foot]
        if regained.min() >= 0.75 * drop and regained.max() <= 1.6 * drop:
            return foot + regain + regain // 2
    return None


def _end_of_partial_contact(spans, clean, size, fs):
    """Give the end of the return from the first mark, if it is a drop. Clean parts lie between."""
    rate, start, (earlier, following) = fs / size, spans[0][1], clean[:2]
    if not (len(earlier) and len(following)):
        return None
    backwards = earlier[::-1][: int(3 * rate) * size]
    before = min(backwards[first : first + size].mean() for first in range(0, len(backwards), size))
    drop, allowed = before - following[:size].mean(), tolerance(before)
    is_deep = drop >= max(0.2 * before, 2 * allowed)
    if before <= 0 or not (is_deep or drop >= max(0.05 * before, 3 * allowed)):
        return None
    if start - spans[0][0] > (6 if is_deep else 3) * fs:
        return None
    levels = following[: len(following) // size * size].reshape(-1, size).mean(axis=1)
    soon = levels[int(5 * rate) :][: int(10 * rate)]
    if len(soon) == int(10 * rate) and soon.min() > before - 0.4 * drop:
        return None

    def can_return(waited, level):
        return waited <= (300 if is_deep else 120) and (
            waited <= 60 or level <= before - 0.4 * drop
        )

    steps = (
        ((first - start) / fs, end, left[-size:].mean(), right[:size].mean())
        for (first, end), left, right in zip(spans[1:], clean[1:], clean[2:], strict=False)
        if len(right)
    )
    blocks = _gradual_return(levels, drop, can_return, int((5 if is_deep else 1) * rate), rate)
    return _sudden_return(steps, drop, can_return) or (blocks and start + size * blocks)


def with_partial_contact(x, marked, fs):
    """Add the stretches from a drop of the level to its return."""
    size, spans, covered, done = max(1, math.floor(fs / 4 + 0.1)), runs(marked), marked.copy(), 0
    clean = np.split(x, np.ravel(spans).astype(int))[::2]
    for index, (_, start) in enumerate(spans):
        if start > done and (
            end := _end_of_partial_contact(spans[index:], clean[index:], size, fs)
        ):
            covered[start:end], done = True, end
    return covered


def _suspected(levels, before_faults, rate):
    """The blocks that a stream takes for partial contact, by the level before each faulty one."""
    marked, start = np.zeros(len(levels), bool), None
    latest = regained = None
    for i, (level, before) in enumerate(zip(levels, before_faults, strict=True)):
        if start is not None:
            marked[i] = level <= regained
            latest = i if marked[i] else latest
            is_back = not marked[i] and (before is not None or i - latest >= int(10 * rate))
            start = None if is_back or i - start >= int(60 * rate) else start
        elif before and before > 0 and before - level >= max(0.2 * before, 2 * tolerance(before)):
            marked[i], start, latest, regained = True, i, i, before - 0.4 * (before - level)
    return marked, start is not None and marked[-1]


def artefacts(x, fs, live=False):
    """Give the marks. Those of a stream are right only if the signal starts with contact."""
    size = max(1, math.floor(fs / 4 + 0.1))
    x = without_hum(x, fs, size)
    rate, count = fs / size, len(x) // size
    levels = x[: count * size].reshape(count, size).mean(axis=1).tolist()
    differences = np.abs(np.diff(x, prepend=x[0])) * (size > 2)
    largest = np.maximum.reduceat(differences, np.arange(0, len(x), size)).tolist()
    limit = max(0.5, 40 / fs)
    for block in np.flatnonzero(np.array(largest[:count]) > limit):
        samples = x[block * size :][:size]
        levels[block] = samples[
            np.abs(samples - np.median(samples[[0, size // 2, -1]])) <= limit
        ].mean()

    def jumps(block, level):
        return largest[block] > limit * max(1, abs(level) / 36)

    faulty, before_faults = _blocks(levels, rate, jumps, extra_lead=int(size > 2))
    suspected, is_partial = _suspected(levels, before_faults, rate) if live else (False, False)
    marked = np.repeat(faulty | suspected, size)
    if rest := len(x) - len(marked):
        is_marked = jumps(count, levels[-1]) or faulty[-1] or is_partial if count else jumps(0, 0)
        marked = np.r_[marked, [is_marked] * rest]
    marked[: _before_contact(x, marked, size, rate)] = True
    return marked.astype(bool) if live else with_partial_contact(x, marked.astype(bool), fs)


def _blocks(levels, rate, jumps, extra_lead):
    steps = np.diff(levels).tolist() or [0]
    steps = [steps[0]] * 4 + steps
    marked, before_faults = np.zeros(len(levels), bool), [None] * len(levels)
    half_second = 2 if rate > 3.5 else 1
    settling = math.exp(-1 / (2 * rate))
    height = ripple = level_before = height_before = 0
    was_faulty = False
    calm, last_broken, last_marked = (0, 0, 0), -math.inf, -math.inf

    for i, level in enumerate(levels):
        step, last = steps[i + 3] * (i > 0), steps[i + 2]
        previous = levels[max(i - 1, 0)]
        allowed = tolerance(previous)
        if i < 2:  # These have no past.
            is_broken = jumps(i, level) or -step > 0.75 * abs(previous) / (1.5 * rate) + allowed
            if is_broken:
                marked[: i + 1], last_broken, last_marked, level_before = True, i, i, level
                before_faults[i] = level
            if is_broken or step <= tolerance(level):
                calm = (i, level, height)
            was_faulty = is_broken
            continue

        highest = height + 0.75 * abs(levels[1]) * math.exp((1 - i) / (2.5 * rate))
        bend = min(last, last * math.exp(-1 / (0.28 * rate))) - 1.1 * highest / rate**2 - step
        fall = -step - highest / (1.5 * rate)
        excess = max(bend, fall if step < last or was_faulty else 0) / allowed
        rise, before = sum(steps[i + 3 - half_second : i + 3]), steps[i + 2 - half_second]
        is_peak = rise > allowed and step < -0.05 * rise and before < 0.3 * rise
        wave = 1 if is_peak else min(excess, 1) * (excess > 0.5)
        ripple = ripple * math.exp(-1 / (2 * rate)) + wave
        is_still = max(step, abs(before) / 2) < 0.06 * rise
        is_step = rise > max(1.5 * allowed, height / 2) and is_still
        is_off = marked[i - 1] and abs(level) < min(0.05, 0.1 * level_before)
        away = previous - level_before
        is_back = i - last_broken <= int(15 * rate) and 8 * allowed < -away < 3 * step
        is_broken = excess > 1 or (wave and ripple > 1.5) or is_step or is_off or is_back
        back = fall if away > 0 else step
        returns = i - last_broken <= int(3 * rate) and min(abs(away), back) > allowed

        first = i if returns or jumps(i, previous) else None
        if is_broken:
            first = i - min(i, int(rate), max(i - calm[0] - 1, half_second * is_step) + extra_lead)
            if i - last_broken > int(3 * rate) and not is_back:
                level_before, height_before = previous - rise if is_step else calm[1], calm[2]
            last_broken = i
        if was_faulty := is_broken or returns:
            height = height_before + max(0, level - level_before)
        else:
            fading = min(height * (1 - settling), 0.7 * allowed / rate)
            height = max(0, height - fading * (0 <= step <= allowed) + step)
        if was_faulty or step <= allowed:
            calm = (i, level, height)
        if first is not None:
            if first - last_marked - 1 <= int(2 * rate):
                first = last_marked + 1
            elif first == 1:
                first = 0
            marked[first : i + 1], last_marked = True, i
            before_faults[i] = level_before if i - last_broken <= int(3 * rate) else None
    return marked, before_faults
