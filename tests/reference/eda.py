"""The EDA methods of docs/eda.md in NumPy and SciPy, one window at a time."""

from typing import NamedTuple

import numpy as np
from scipy.signal import butter, sosfiltfilt

from .rises import Rises


class Response(NamedTuple):
    onset: int
    peak: int
    half_recovery: int
    offset: int
    amplitude: float
    cut_start: bool
    cut_end: bool


def zero_phase(x, fs, cutoff, kind="lowpass"):
    """One section for each pole, as a second-order section's coefficients round badly at 2 kHz."""
    zeros, poles, gain = butter(2, cutoff, kind, fs=fs, output="zpk")
    sections = [[1, -zero, 0, 1, -pole, 0] for zero, pole in zip(zeros, poles, strict=True)]
    sections = np.array(sections) * [[gain, gain, 1, 1, 1, 1], [1] * 6]
    return sosfiltfilt(sections, x, padlen=9).real


def decompose(x, fs):
    return x[0] + zero_phase(x - x[0], fs, 0.05), zero_phase(x - x[0], fs, 0.05, "highpass")


def first(condition, start=0):
    hits = np.flatnonzero(condition[start:])
    return start + int(hits[0]) if len(hits) else None


def threshold_responses(x, fs, min_amplitude=0.05, onset_level=0.01, offset_level=0.0):
    phasic = decompose(x, fs)[1]
    responses, start = [], 0
    while (onset := first(phasic > onset_level, start)) is not None:
        crossing = first(phasic < offset_level, onset + 1)
        offset = len(x) - 1 if crossing is None else crossing
        peak = onset + int(np.argmax(x[onset : offset + 1]))
        amplitude = x[peak] - x[onset]
        if amplitude >= min_amplitude:
            half = first(x <= (x[peak] + x[peak : offset + 1].min()) / 2, peak)
            responses.append(
                Response(onset, peak, half, offset, amplitude, onset == 0, crossing is None)
            )
        start = offset + 1
    return responses


def smoothed(x, fs, cutoff):
    x = x - x[0]
    if fs <= 2.5 * cutoff:
        return x
    pad = min(int(np.ceil(2 * fs / cutoff)), len(x) - 1)

    def reflection(inwards):
        edge = inwards[: max(int(np.ceil(fs / 8)), 2)]
        return 2 * np.polyfit(np.arange(len(edge)), edge, 1)[1] - inwards[1 : pad + 1]

    padded = np.concatenate([reflection(x)[::-1], x, reflection(x[::-1])])
    return sosfiltfilt(butter(2, cutoff, fs=fs, output="sos"), padded, padtype=None)[pad:-pad]


def slope_responses(x, fs, **thresholds):
    smooth, last = smoothed(x, fs, 1), len(x) - 1
    rises = Rises(x, smooth, fs, **thresholds).all()
    responses = []
    for index, (onset, peak, amplitude) in enumerate(rises):
        is_last = index + 1 == len(rises)
        end = last if is_last else rises[index + 1][0]
        peak = min(peak, end)
        lost = smooth[peak] - smooth[: end + 1]
        half, offset = (first(lost >= share * amplitude, peak + 1) for share in (0.5, 0.9))
        cut_end = is_last and offset is None
        responses.append(
            Response(onset, peak, half or end, offset or end, amplitude, onset == 0, cut_end)
        )
    return responses


DETECTORS = {"threshold": threshold_responses, "slope": slope_responses}


def hcf(x, fs, scr_method="threshold", **thresholds):
    """The 38 features by name, in column order."""
    tonic, phasic = decompose(x, fs)
    flat = x.max() == x.min()
    std = (x - x[0]).std()
    norm = np.zeros_like(x) if flat else (x - x.min()) / np.ptp(x)
    inner = x[1:-1]
    maxima = inner[(inner > x[:-2]) & (inner > x[2:])]
    minima = inner[(inner < x[:-2]) & (inner < x[2:])]
    diff1, diff2 = np.abs(x[1:] - x[:-1]).mean(), np.abs(x[2:] - x[:-2]).mean()
    responses = DETECTORS[scr_method](x, fs, **thresholds)
    table = np.array(responses or [[0] * len(Response._fields)], dtype=float)
    onset, peak, half, offset, amplitude = table.T[:5]
    per_response = {
        "amplitude": amplitude,
        "rise_time": (peak - onset) / fs,
        "half_recovery": (half - peak) / fs,
        "recovery": (offset - peak) / fs,
    }
    return {
        "max": x.max(),
        "min": x.min(),
        "range": np.ptp(x),
        "std": std,
        "iqr": np.percentile(x, 75) - np.percentile(x, 25),
        "mean": x.mean(),
        "rms": np.sqrt(np.mean(x**2)),
        "local_max_mean": maxima.mean() if len(maxima) else x.max(),
        "local_min_mean": minima.mean() if len(minima) else x.min(),
        "mean_abs": np.abs(x).mean(),
        "diff1_mean_abs": diff1,
        "diff2_mean_abs": diff2,
        "diff1_mean_abs_z": 0 if flat else diff1 / std,
        "diff2_mean_abs_z": 0 if flat else diff2 / std,
        "moment_variation": np.var([0, std**2]),
        "time_of_max": x.argmax() / fs,
        "time_of_min": x.argmin() / fs,
        "last_minus_first": x[-1] - x[0],
        "phasic_mean": phasic.mean(),
        "tonic_mean": tonic.mean(),
        "phasic_std": phasic.std(),
        "tonic_std": tonic.std(),
        "tonic_change": tonic[-1] - tonic[0],
        "scr_count": len(responses),
        **{
            f"scr_{name}_{statistic.__name__}": statistic(values)
            for name, values in per_response.items()
            for statistic in (np.mean, np.std)
        },
        "scr_amplitude_sum": amplitude.sum(),
        "scr_amplitude_first": amplitude[0],
        "phasic_max": phasic.max(),
        "norm_mean": norm.mean(),
        "norm_std": norm.std(),
        "norm_var": norm.var(),
    }
