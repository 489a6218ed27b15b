"""The wavelet motion correction of docs/fnirs.md in NumPy."""

import numpy as np
import pywt

LOW = np.array(pywt.Wavelet("db2").dec_lo)
HIGH = np.array(pywt.Wavelet("db2").dec_hi)


def circular(values, taps, stride):
    return sum(tap * np.roll(values, k * stride) for k, tap in enumerate(taps))


def correct_motion(x, fence=1.5):
    approximation, details = np.concatenate([x, x[::-1]]), []
    for level in range(int(np.ceil(np.log2(len(x)))) - 4):
        detail = circular(approximation, HIGH, 2**level)
        lower, upper = np.percentile(detail, [25, 75])
        reach = fence * (upper - lower)
        details.append(detail * ((detail >= lower - reach) & (detail <= upper + reach)))
        approximation = circular(approximation, LOW, 2**level)
    for level, detail in reversed(list(enumerate(details))):
        stride = -(2**level)
        approximation = (circular(approximation, LOW, stride) + circular(detail, HIGH, stride)) / 2
    return approximation[: len(x)]
