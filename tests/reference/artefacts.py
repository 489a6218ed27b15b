"""The rules of docs/artefacts.md, one block at a time and without shortcuts."""

import math

import numpy as np


def tolerance(level):
    return max(0.05, 0.057 * math.sqrt(abs(level)), 0.057 / 6 * abs(level))


def artefacts(x, fs):
    size = math.floor(fs / 4 + 0.5)
    rate, count = fs / size, len(x) // size
    levels = x[: count * size].reshape(count, size).mean(axis=1).tolist()
    differences = np.abs(np.diff(x, prepend=x[0])) * (size > 2)
    largest = np.maximum.reduceat(differences, np.arange(0, len(x), size)).tolist()

    def jumps(block, level):
        return largest[block] > max(0.5, 40 / fs) * max(1, abs(level) / 36)

    marked = np.repeat(_blocks(levels, rate, jumps, extra_lead=int(size > 2)), size)
    if rest := len(x) - len(marked):
        is_marked = jumps(count, levels[-1]) or marked[-1] if count else jumps(0, 0)
        marked = np.r_[marked, [is_marked] * rest]
    return marked.astype(bool)


def _blocks(levels, rate, jumps, extra_lead):
    steps = [0, 0, 0, *np.diff(levels, prepend=levels[:1]).tolist()]
    marked = np.zeros(len(levels), bool)
    half_second = 2 if rate > 3.5 else 1
    settling = math.exp(-1 / (8 * rate))
    height = ripple = level_before = 0
    calm, last_broken, last_marked = (0, 0, 0), -math.inf, -math.inf

    for i, level in enumerate(levels):
        step, last = steps[i + 3], steps[i + 2]
        previous = levels[i - 1] if i else 0
        allowed = tolerance(previous)
        if i < 2:  # These have no past.
            is_broken = jumps(i, level) or -step > 0.75 * abs(previous) / (1.5 * rate) + allowed
            if is_broken:
                marked[: i + 1], last_broken, last_marked, level_before = True, i, i, level
            if is_broken or step <= tolerance(level):
                calm = (i, level, height)
            continue

        highest = height + 0.75 * abs(levels[1]) * math.exp((1 - i) / (2.5 * rate))
        bend = min(last, last * math.exp(-1 / (0.33 * rate))) - 0.8 * highest / rate**2 - step
        fall = (-step - highest / (1.5 * rate)) / 0.8 if step < last or marked[i - 1] else 0
        excess = max(bend, fall) / allowed
        ripple = ripple * math.exp(-1 / (2 * rate)) + min(excess, 1) * (excess > 0.5)
        rise, before = sum(steps[i + 3 - half_second : i + 3]), steps[i + 2 - half_second]
        is_step = rise > max(1.5 * allowed, height / 2) and max(step, abs(before)) < 0.06 * rise
        is_broken = excess > 1 or (excess > 0.5 and ripple > 1.2) or is_step or jumps(i, previous)
        away = previous - level_before
        returns = (
            i - last_broken <= int(3 * rate)
            and abs(away) > allowed
            and -step * np.sign(away) > allowed / 2
        )

        if is_broken or returns:
            first = i
            if is_broken:
                first -= min(i, int(rate), max(i - calm[0] - 1, half_second * is_step) + extra_lead)
                if i - last_marked > int(3 * rate):
                    level_before = previous - rise if is_step else calm[1]
                last_broken, height = i, calm[2]
            if first - last_marked - 1 <= int(2 * rate):
                first = last_marked + 1
            elif first == 1:
                first = 0
            marked[first : i + 1], last_marked, height = True, i, height * settling
        else:
            height = max(0, height * (settling if 0 <= step <= allowed else 1) + step)
        if marked[i] or step <= allowed:
            calm = (i, level, height)
    return marked
