"""The rules of docs/artefacts.md, one block at a time and without shortcuts."""

import math

import numpy as np


def tolerance(level):
    return 0.05 * max(1, math.sqrt(abs(level)), abs(level) / 6)


def artefacts(x, fs):
    size = max(1, math.floor(fs / 4 + 0.1))
    rate, count = fs / size, len(x) // size
    levels = x[: count * size].reshape(count, size).mean(axis=1).tolist()
    differences = np.abs(np.diff(x, prepend=x[0])) * (size > 2)
    largest = np.maximum.reduceat(differences, np.arange(0, len(x), size)).tolist()
    limit = max(0.5, 40 / fs)
    for block in np.flatnonzero(np.array(largest[:count]) > limit):
        own = x[block * size :][:size]
        levels[block] = own[np.abs(own - np.median(own[[0, size // 2, -1]])) <= limit].mean()

    def jumps(block, level):
        return largest[block] > limit * max(1, abs(level) / 36)

    marked = np.repeat(_blocks(levels, rate, jumps, extra_lead=int(size > 2)), size)
    if rest := len(x) - len(marked):
        is_marked = jumps(count, levels[-1]) or marked[-1] if count else jumps(0, 0)
        marked = np.r_[marked, [is_marked] * rest]
    return marked.astype(bool)


def _blocks(levels, rate, jumps, extra_lead):
    steps = np.diff(levels).tolist() or [0]
    steps = [steps[0]] * 4 + steps
    marked = np.zeros(len(levels), bool)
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
    return marked
