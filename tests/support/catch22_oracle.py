"""pycatch22 and pycatch22-rs as black boxes, and the cases in which rounding decides their value.

Both are GPL: they are called here, and never read.
"""

from collections import Counter

import numpy as np
import pycatch22
import pycatch22_rs

import painfeat as pf
from reference.catch22 import Window, first

NAMES = pf.feature_names("catch24")
EDITIONS = ["1.0", "0.4"]


def long_names(edition):
    """As `describe` gives them: "new: …" or "new (0.4: old): …"."""
    both = [
        feature.definition.replace("(0.4: ", "").split(":")[0] for feature in pf.describe("catch24")
    ]
    return [names.strip(")").split()[0 if edition == "1.0" else -1] for names in both]


def oracle(x, edition):
    if edition == "1.0":
        result = pycatch22.catch22_all(x, catch24=True, mask_nans=False)
    else:
        result = pycatch22_rs.catch22_all(x, catch24=True)
    by_name = dict(zip(result["names"], result["values"], strict=True))
    return np.array([by_name[name] for name in long_names(edition)])


def decided_by_rounding(window):
    """The features that hang on a quantity which is mathematically zero."""

    def touches_zero(r):
        return (np.abs(r[: first(r < -1e-10, len(r))]) < 1e-10).any()

    names = set()
    if touches_zero(window.r):
        names |= {"whiten_timescale", "embedding_dist", "transition_variance"}
    if touches_zero(window.r_d):
        names.add("whiten_timescale")
    if np.ptp(np.diff(window.x)) < 4e-15 * np.abs(window.x).max():
        names |= {"whiten_timescale", "embedding_dist"}
    # Edition 0.4 has no floor under 1 − ρ², so a perfect correlation is such a case too.
    if np.isnan(window.unexplained).any() or (window.old and window.unexplained.min() < 1e-14):
        names.add("ami_timescale")
    for name in ("rs_range", "dfa"):
        sizes = window.fluctuations(name)[1]
        if sizes is not None and sizes.min() < 1e-9:
            names.add(name)
    return names


def exact_ties(window):
    """The features that compare two mathematically equal numbers, as small integers can make."""
    names = set()
    if (np.abs(np.diff(window.r[: window.acf_first_min() + 2])) < 1e-14).any():
        names.add("acf_first_min")
    so_far = np.cumsum(window.spectrum[1])
    if np.abs(so_far / so_far[-1] - 0.5).min() < 1e-14:
        names.add("median_freq")
    floored = (window.unexplained[1:] < 1e-12) & (not window.old)
    if ((np.abs(np.diff(window.unexplained)) < 1e-14) & ~floored).any():
        names.add("ami_timescale")
    gaps = np.diff(np.unique(window.downsampled))
    if (gaps < 1e-14).any():
        names.add("transition_variance")
    return names


def compare(windows, edition, expected=oracle):
    """Assert that each value equals the expected one, and count those compared and skipped."""
    counts = Counter()
    for x, found in zip(windows, pf.catch22(windows, catch24=True, edition=edition), strict=True):
        window = Window(x, edition)
        rounding = decided_by_rounding(window)
        ties = exact_ties(window) - rounding
        for name, ours, theirs in zip(NAMES, found, expected(x, edition), strict=True):
            if name not in rounding | ties:
                agree = np.isclose(ours, theirs, rtol=1e-9, atol=1e-12, equal_nan=True)
                assert agree, f"{name} of {len(x)} samples is {ours}, not {theirs}"
        counts.update(
            windows=1, compared=24 - len(rounding | ties), rounding=len(rounding), ties=len(ties)
        )
    return counts
