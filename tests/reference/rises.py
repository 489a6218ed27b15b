"""The core's rules that tell the `slope` detector's responses apart, in seconds and µS."""

from itertools import pairwise
from types import SimpleNamespace

import numpy as np


def nearest(value):
    return int(np.floor(value + 0.5))


class Rises:
    def __init__(self, x, smooth, fs, min_amplitude=0.05, onset_slope=0.01, min_slope=0.035):
        self.stride = max(int(fs / 8), 1)
        self.rate = fs / self.stride
        self.raw, self.level = x[:: self.stride], smooth[:: self.stride]
        self.slope = np.diff(self.level) * self.rate
        self.last_sample, self.last_level = len(x) - 1, smooth[-1]
        self.min_amplitude, self.onset_slope, self.min_slope = min_amplitude, onset_slope, min_slope
        self.blur = np.hypot(0.45, 0.145 * self.rate) if fs > 2.5 else 0
        self.two_seconds = nearest(2 * self.rate)
        self.earlier = None
        self.found = []

    def all(self):
        """Each response's onset and peak in samples, and its amplitude."""
        climb = None
        for now, slope in enumerate(self.slope):
            if climb:
                climb = self.follow(climb, now)
            elif slope > max(self.onset_slope, self.min_slope):
                earliest = max(self.oldest(now), self.earlier.peak if self.earlier else 0)
                climb = self.climb(self.run_start(earliest, now, self.onset_slope), now, None)
        if climb:
            self.end(climb, len(self.slope), self.last_level, self.last_sample)
        return self.found

    def climb(self, first, steepest, owed):
        climb = SimpleNamespace(first=first, owed=owed, start=None, is_dip_clear=False)
        climb.steepest = climb.dip = climb.hump = steepest
        return climb

    def follow(self, climb, now):
        slope = self.slope
        if slope[now] <= self.onset_slope:
            return self.end_at_peak(climb, now, self.onset_slope)
        if slope[now] < slope[climb.dip]:
            climb.dip = climb.hump = now
            climb.is_dip_clear = False
        elif slope[now] > slope[climb.hump]:
            climb.hump = now
            climb.is_dip_clear = climb.is_dip_clear or self.has_clear_dip(climb, now)
        if climb.is_dip_clear:
            if not self.is_large(self.level[now + 1] - self.level[climb.dip], now):
                return climb
            seconds = (climb.dip - climb.start.base) / self.rate
            owed = 0.35 * seconds * slope[climb.dip] ** 2 / slope[climb.steepest]
            self.keep(climb, climb.dip, self.level[climb.dip], climb.dip * self.stride, owed)
            return self.climb(climb.dip, climb.hump, owed)
        if slope[now] > slope[climb.steepest]:
            if not (climb.dip > climb.steepest and self.is_response_before_dip(climb, now)):
                climb.start = None
            climb.steepest = climb.dip = climb.hump = now
            return climb
        is_late = climb.steepest - climb.first >= self.two_seconds
        if is_late or now - climb.first > 6 * self.rate:
            drift = self.start(climb, now).drift
            if slope[now] <= drift:
                return self.end_at_peak(climb, now, drift)
        return climb

    def oldest(self, now):
        return max(now - max(int(20 * self.rate), 2), 0)

    def resolution(self, now):
        changes = np.abs(np.diff(self.raw[self.oldest(now) : now + 1]))
        return min(changes[changes > 0].min(), 2 * self.min_amplitude) if changes.any() else 0

    def noise(self, foot, now):
        oldest = max(self.oldest(now), foot - int(8 * self.rate))
        rising = np.diff(self.slope[oldest : max(foot + 1, oldest)]) > 0
        turns = [oldest, *(oldest + 1 + np.flatnonzero(np.diff(rising)))]
        sizes = [
            abs(self.slope[b] - self.slope[a]) * (b - a) / self.rate / np.pi
            for a, b in pairwise(turns)
        ]
        least = self.min_amplitude
        waves = np.mean([0.08 * least, 0.08 * least, *(size for size in sizes if size < least)])
        return max(waves, 0.35 * self.resolution(now))

    def is_large(self, rise, now):
        return rise >= self.min_amplitude and rise > 1.5 * self.resolution(now)

    def is_steep(self, climb, end):
        start = climb.start
        could_be_drift = (end - start.base) / self.rate > 6 or start.base == 0
        least = self.min_slope * (1.5 if could_be_drift else 1)
        return self.slope[climb.steepest] - start.course >= least

    def has_clear_dip(self, climb, now):
        lower = min(self.slope[climb.steepest], self.slope[climb.hump])
        depth, apart = lower - self.slope[climb.dip], (climb.hump - climb.steepest) / self.rate
        if depth <= 0.07 * lower or lower < self.min_slope or apart < 1:
            return False
        is_near = climb.hump - climb.steepest <= 2 * self.two_seconds
        highest = self.slope[[climb.hump, climb.steepest] if is_near else [climb.hump]].max()
        if highest - self.slope[climb.dip] < self.min_slope:
            return False
        if not self.is_response_before_dip(climb, now):
            return False
        return depth * apart / (2 * np.pi) > 2 * self.noise(climb.start.foot, now)

    def is_response_before_dip(self, climb, now):
        if self.level[climb.dip] - self.level[climb.first] < self.min_amplitude:
            return False
        rise = self.level[climb.dip] - self.level[self.start(climb, now).base]
        if climb.owed is None:
            rise -= self.trend(climb, self.level[climb.dip], now) * (climb.dip - climb.start.base)
        is_steep = climb.owed is not None or self.is_steep(climb, climb.dip)
        return is_steep and self.is_large(rise, now)

    def trend(self, climb, level, now):
        """What a small or gentle rise must stand out from, for each point."""
        start = climb.start
        before = max(start.base - int(8 * self.rate), self.oldest(now))
        is_gentle = self.slope[climb.steepest] - start.course < 1.5 * self.min_slope
        is_small = level - start.trough < 2 * self.min_amplitude
        if not (is_gentle or is_small) or before >= start.base:
            return 0
        return max((self.level[start.base] - self.level[before]) / (start.base - before), 0)

    def run_start(self, earliest, point, limit):
        while point > earliest and self.slope[point - 1] > limit:
            point -= 1
        return point

    def passing(self, point, limit):
        before, after = self.slope[point - 1 : point + 1]
        share = (limit - before) / (after - before) if after != before else 0
        return point - 0.5 + np.clip(share, 0, 1)

    def start(self, climb, now):
        if climb.start:
            return climb.start
        earliest = max(self.oldest(now), self.earlier.peak if self.earlier else 0)
        steepest, top = max(climb.steepest, earliest), self.slope[climb.steepest]
        foot = base = earliest
        if climb.owed is None:
            last = self.run_start(earliest, steepest, min(top / 2, 1.5 * self.min_slope))
            first = max(last - self.two_seconds, earliest)
            foot = first + np.argmin(self.slope[first : last + 1])
        height, recovery = self.recovery(earliest, foot)
        course = max(self.slope[foot], -height * recovery)
        if foot < self.two_seconds and self.slope[0] > self.onset_slope:
            course = 0
        if climb.owed is None:
            base = self.run_start(foot, steepest, course + self.onset_slope)
        onset = earliest
        level_or_rising = max(course, 0)
        limits = level_or_rising + np.array([0.2, 0.5]) * (top - level_or_rising)
        points = [self.run_start(earliest, steepest, limit) for limit in limits]
        if min(points) > earliest:
            early, later = map(self.passing, points, limits)
            suddenness = self.blur / (later - early) if later - early > self.blur else 1
            onset = early + 1.35 * self.blur * suddenness**2
        elif points[1] > earliest == 0 and np.diff(self.raw)[0] * self.rate <= limits[0]:
            onset = self.passing(points[1], limits[1])
        climb.start = SimpleNamespace(
            foot=foot, base=base, onset=onset, course=course, height=height, recovery=recovery
        )
        climb.start.drift = course if climb.owed is None and course > self.onset_slope else 0
        climb.start.trough = self.level[base : steepest + 1].min()
        return climb.start

    def recovery(self, earliest, foot):
        """What the earlier responses still add, and the share of it that goes in a second."""
        if not self.earlier:
            return 0, 0
        age = (foot - self.earlier.peak) / self.rate
        height = min(
            self.level[foot] - self.earlier.rest, self.earlier.height * max(1 - age / 30, 0)
        )
        if height <= 0:
            return 0, 0
        before = max(foot - self.two_seconds, earliest)
        uncertain = self.onset_slope * (foot - before) / self.rate
        lost = max(self.level[before] - self.level[foot] - uncertain, 0)
        recovery = lost / (height + lost / 2) * self.rate / max(foot - before, 1)
        if age < 2.5:
            recovery = max(
                recovery, -self.slope[foot] / height, 0.07 * min(self.earlier.rise / height, 1)
            )
        return height, min(recovery, 0.4)

    def amplitude(self, start, end, level):
        share = start.recovery * (end - start.base) / self.rate
        lost = min(share / (1 + share / 2), 1)
        drifted = start.drift * (end - start.base) / self.rate
        return level - self.level[start.base] - drifted + start.height * lost

    def end_at_peak(self, climb, now, limit):
        self.end(climb, now, self.level[now], nearest(self.passing(now, limit) * self.stride))

    def end(self, climb, now, level, peak):
        start, least = self.start(climb, now), self.min_amplitude
        is_on_fall = False
        if self.earlier:
            before = max(climb.first - self.two_seconds, self.earlier.peak, self.oldest(now))
            is_on_fall = self.level[before] - self.level[climb.first] >= least / 2
        amplitude = self.amplitude(start, now, level)
        is_masked = (
            start.height > 0
            and (np.diff(self.raw[max(start.base, self.oldest(now)) : now + 1]) > 0).any()
            and amplitude >= 2 * least
            and amplitude > 12 * self.noise(start.foot, now)
        )
        rise = level - start.trough - self.trend(climb, level, now) * (now - start.base)
        if climb.owed is not None or (
            (level - self.level[climb.first] >= least or is_on_fall)
            and self.is_steep(climb, now)
            and (self.is_large(rise, now) or is_masked)
        ):
            self.keep(climb, now, level, peak, 0)

    def keep(self, climb, end, level, peak, to_come):
        start = climb.start
        whole = self.amplitude(start, end, level)
        amplitude = max(whole - (climb.owed or 0), whole / 2, self.min_amplitude) + to_come
        self.found.append((min(nearest(start.onset * self.stride), peak), peak, amplitude))
        rest = self.level[start.base] - start.height
        self.earlier = SimpleNamespace(peak=end, rest=rest, height=level - rest)
        self.earlier.rise = level - start.trough
