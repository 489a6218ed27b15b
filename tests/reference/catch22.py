"""catch22 in plain NumPy, one window and one feature at a time, with no shortcuts."""

from functools import cached_property
from itertools import groupby

import numpy as np
from scipy.signal import correlate, resample_poly

from painfeat import feature_names


def in_order_sum(values):
    return np.cumsum(values)[-1]


def lagged_products(u):
    return correlate(u, u)[len(u) - 1 :]


def autocorrelation(u):
    products = lagged_products(u - u.mean())
    return products / products[0] if products[0] else np.full(len(u), np.nan)


def first(condition, default=np.nan):
    hits = np.flatnonzero(condition)
    return int(hits[0]) if len(hits) else default


def crossing(r, level):
    k = first(r < level)
    return k if np.isnan(k) else k - 1 + (r[k - 1] - level) / (r[k - 1] - r[k])


def first_minimum(values, default):
    """The first index whose value is strictly below both neighbours."""
    return 1 + first((values[1:-1] < values[:-2]) & (values[1:-1] < values[2:]), default - 1)


def quantile(values, p):
    ordered = np.sort(values)
    whole, fraction = divmod(len(values) * p - 0.5, 1)
    below, above = ordered[int(whole) :][:2]
    return below + fraction * (above - below)


def shifted_bins(values, bins):
    """The edges, and each value's bin."""
    width = np.ptp(values) / bins
    edges = values.min() + np.arange(bins + 1) * width - 1e-6 * width
    edges[-1] = values.max() + 1e-6 * width
    return edges, np.searchsorted(edges, values, side="right") - 1


def plain_bins(values, bins):
    width = np.ptp(values) / bins
    labels = np.minimum(((values - values.min()) / width).astype(int), bins - 1)
    return values.min() + np.arange(bins + 1) * width, labels


def centres(edges):
    return (edges[:-1] + edges[1:]) / 2


def pair_table(labels, lag, size):
    table = np.zeros((size, size))
    np.add.at(table, (labels[:-lag], labels[lag:]), 1)
    return table / (len(labels) - lag)


def tercile_table(u):
    return pair_table((u > quantile(u, 1 / 3)).astype(int) + (u > quantile(u, 2 / 3)), 1, 3)


def longest_run(condition):
    return max((len(list(run)) for value, run in groupby(condition) if value), default=0)


def longest_gap(stops):
    return np.diff(np.union1d(np.flatnonzero(stops), [0, len(stops) - 1])).max()


def line_residuals(t, y):
    """Of each row of y."""
    t, y = t - t.mean(), y - y.mean(axis=-1, keepdims=True)
    return y - (y @ t / (t @ t))[..., None] * t


class Window:
    def __init__(self, x, edition="1.0"):
        self.n, self.old = len(x), edition == "0.4"
        centred = x - in_order_sum(x) / self.n
        self.z = centred / np.sqrt(in_order_sum(centred**2) / (self.n - 1))
        self.x = x
        self.d = np.diff(self.z)
        self.r, self.r_d = autocorrelation(self.z), autocorrelation(self.d)
        self.first_zero = first(self.r <= 0)

    def values(self):
        return np.array([getattr(self, name)() for name in feature_names("catch22")], dtype=float)

    def mode(self, bins):
        edges, labels = (plain_bins if self.old else shifted_bins)(self.z, bins)
        counts = np.bincount(labels, minlength=bins)
        return centres(edges)[counts == counts.max()].mean()

    def mode_5(self):
        return self.mode(5)

    def mode_10(self):
        return self.mode(10)

    def outlier_timing(self, v):
        if v.max() < 0.01:
            return 0
        sets = [np.flatnonzero(v >= j * 0.01) + 1 for j in range(int(v.max() / 0.01) + 1)]
        last = max((j for j, a in enumerate(sets) if 50 * (len(a) - 1) > len(sets[0])), default=0)
        return np.median([2 * np.median(a) / self.n - 1 for a in sets[: last + 1]])

    def outlier_timing_pos(self):
        return self.outlier_timing(self.z)

    def outlier_timing_neg(self):
        return self.outlier_timing(-self.z)

    def acf_timescale(self):
        return crossing(self.r, 1 / np.e)

    def acf_first_min(self):
        return first_minimum(self.r, self.n)

    @cached_property
    def spectrum(self):
        """The transform's length, and the power at frequencies 0 to half of it."""
        size = 1 << (self.n - 1).bit_length()
        power = np.abs(np.fft.rfft(self.z - self.old * in_order_sum(self.z) / self.n, size)) ** 2
        if self.old:
            power[-1] /= 2
        else:
            power = np.maximum(power, 1e-12 * power[1:].max())
        power[0] = 0
        return size, power

    def low_freq_power(self):
        size, power = self.spectrum
        end = len(power) // 5 if self.old else size // 10 + 1
        return 2 / (self.n * size) * power[:end].sum()

    def median_freq(self):
        size, power = self.spectrum
        so_far = np.cumsum(power)
        past_half = so_far > so_far[-1] / 2 if self.old else so_far >= so_far[-1] / 2
        return 2 * np.pi * first(past_half) / size

    def forecast_error(self):
        z = self.z
        return np.std(z[3:] - (z[:-3] + z[1:-2] + z[2:-1]) / 3, ddof=1)

    def whiten_timescale(self):
        if self.old:
            return first(self.r_d <= 0) / self.first_zero
        return crossing(self.r_d, 0) / crossing(self.r, 0)

    def high_fluctuation(self):
        return np.mean(1000 * np.abs(self.d) > 40)

    def stretch_high(self):
        high = self.z > in_order_sum(self.z) / self.n
        return longest_gap(~high[:-1]) if self.old else longest_run(high)

    def stretch_decreasing(self):
        return longest_gap(self.d >= 0) if self.old else longest_run(self.d <= 0)

    def entropy_pairs(self):
        table = tercile_table(self.z)
        p = table[table > 0]
        bias = 0 if self.old else max(0, len(p) - 5) / (2 * (self.n - 1))
        return -np.sum(p * np.log(p)) + bias

    def ami2(self):
        if self.old:
            edges = self.z.min() + (np.ptp(self.z) + 0.2) / 5 * np.arange(6) - 0.1
            labels = np.searchsorted(edges, self.z, side="right") - 1
        else:
            labels = shifted_bins(self.z, 5)[1]
        p = pair_table(labels, 2, 5)
        rows, columns = p.sum(axis=1), p.sum(axis=0)
        information = np.sum(p[p > 0] * np.log(p[p > 0] / np.outer(rows, columns)[p > 0]))
        cells = np.count_nonzero(p) - np.count_nonzero(rows) - np.count_nonzero(columns) + 1
        return information - (0 if self.old else cells / (2 * (self.n - 2)))

    def trev(self):
        return np.mean(self.d**3)

    @cached_property
    def unexplained(self):
        """1 − ρ² between the window and itself at each lag from 1."""
        lags = range(1, min(40, -(-self.n // 2)) + 1)
        parts = [(self.z[:-lag], self.z[lag:]) for lag in lags]
        rho = [np.corrcoef(a, b)[0, 1] if np.ptp(a) and np.ptp(b) else np.nan for a, b in parts]
        return 1 - np.square(rho)

    def ami_timescale(self):
        if self.old:
            return first_minimum(-self.unexplained, len(self.unexplained))
        return 1 + first_minimum(-np.fmax(self.unexplained, 1e-12), len(self.unexplained) - 1)

    @cached_property
    def downsampled(self):
        if self.old:
            return self.z[:: self.first_zero]
        q = min(first(self.r < 0), self.n // 50)
        return resample_poly(self.z, 1, q) if q > 1 else self.z

    def transition_variance(self):
        return tercile_table(self.downsampled).var(axis=0, ddof=1).sum()

    @cached_property
    def detrended_covariance(self):
        t = np.arange(self.n) / self.n
        basis = np.column_stack([t**0, t, t**2, t**3, np.maximum(t - t[self.n // 2 - 1], 0) ** 3])
        y = self.z - basis @ np.linalg.lstsq(basis, self.z, rcond=None)[0]
        lags = np.arange(-(-self.n // 3) + 1)
        return lagged_products(y)[lags] / (self.n - lags)

    def periodicity(self):
        gamma, trough = self.detrended_covariance, np.inf
        for k in range(2, len(gamma) - 1):
            if gamma[k - 1] > gamma[k] < gamma[k + 1]:
                trough = gamma[k]
            elif gamma[k - 1] < gamma[k] > gamma[k + 1] and gamma[k] >= max(0, trough + 0.01):
                return k - self.old
        return 0

    def embedding_dist(self):
        tau = min(self.first_zero, self.n // 10)
        distances = np.sqrt(self.d[:-tau] ** 2 + self.d[tau:] ** 2)
        m, mean, span = len(distances), distances.mean(), np.ptp(distances)
        if self.old:
            if (std := distances.std(ddof=1)) < 0.001:
                return 0
            bins = int(np.ceil(span / (3.5 * std / m ** (1 / 3))))
            edges, labels = plain_bins(distances, bins)
            found = np.bincount(labels, minlength=bins) / m
        else:
            if span <= 1e-12 * distances.max():
                return np.nan
            bins = np.ceil(1 + np.log2(m))
            iqr = quantile(distances, 0.75) - quantile(distances, 0.25)
            if iqr > 1e-12 * distances.max():
                bins = max(bins, np.ceil(span / (2 * iqr * m ** (-1 / 3))))
            edges, labels = shifted_bins(distances, bins := int(min(m, bins)))
            found = np.bincount(labels, minlength=bins) / (m * np.diff(edges))
        return np.mean(np.abs(found - np.exp(-centres(edges) / mean) / mean))

    def fluctuations(self, name):
        """The scales of `rs_range` or `dfa`, and the fluctuation at each."""
        profile = np.cumsum(self.z if name == "rs_range" else self.z[::2])
        if self.old and name == "dfa":
            profile = profile[: self.n // 2]
        largest = (self.n if self.old else len(profile)) // 2
        scales = np.unique(np.floor(5 * (largest / 5) ** (np.arange(50) / 49) + 0.5).astype(int))
        if len(scales) < (12 if self.old else 16):
            return scales, None
        squares = []
        for s in scales:
            rest = line_residuals(np.arange(s), profile[: len(profile) // s * s].reshape(-1, s))
            squares.append(np.mean((np.ptp(rest, axis=1) if name == "rs_range" else rest) ** 2))
        return scales, np.sqrt(squares)

    def break_point(self, name):
        scales, sizes = self.fluctuations(name)
        if sizes is None:
            return 0 if self.old else np.nan
        count = len(scales)
        least = 6 if self.old else max(8, int(count / 4 + 0.5))
        if not sizes.all():
            return least / count
        errors = []
        for b in range(least, count - least + 1):
            parts = [slice(b), slice(b - 1, None)]
            sums = [np.sum(line_residuals(np.log(scales[p]), np.log(sizes[p])) ** 2) for p in parts]
            errors.append(np.sum(np.sqrt(sums) if self.old else sums))
        slack = 0 if self.old else 1e-9
        return (least + first(errors <= (1 + slack) * np.min(errors))) / count

    def rs_range(self):
        return self.break_point("rs_range")

    def dfa(self):
        return self.break_point("dfa")
