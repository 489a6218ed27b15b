"""catch22 beside pycatch22, pycatch22-rs and aeon, which are only called."""

import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pycatch22
import pycatch22_rs
from aeon.transformations.collection.feature_based import Catch22

import painfeat as pf
from breadth_cases import two_filters
from measure import extra_memory, race, report, report_cost, report_speed, wrist_windows

PEERS = ["pycatch22", "pycatch22-rs", "aeon", "scipy"]
PAIN_FEATURES = ["outlier_timing_pos", "outlier_timing_neg", "embedding_dist"]

ours = partial(pf.catch22, n_jobs=1)


def inputs(n: int, count: int) -> dict[str, np.ndarray]:
    """Give windows of synthetic EDA at 512 Hz, or of 5.5 s if that is longer, and of noise."""
    duration = max(n / 512, 5.5)
    study = pf.datasets.make_heat_pain(count, 1, fs=n / duration, duration=duration)
    return {"EDA": study.X[:count], "noise": np.random.default_rng(0).normal(size=(count, n))}


def looped(function: Callable[[np.ndarray], object], x: np.ndarray) -> Callable[[], object]:
    """Give a call of a function on one window after another."""
    return lambda: [function(window) for window in x]


def against_peers(n: int) -> None:
    """Compare the cost of a window with each peer's, and with that of the three pain features."""
    for kind, x in inputs(n, 100).items():
        peers = {
            "pycatch22": looped(pycatch22.catch22_all, x),
            "pycatch22-rs": looped(pycatch22_rs.compute_all, x),
            "aeon": partial(Catch22(n_jobs=1).fit_transform, x[:, None]),
        }
        our_calls = [partial(ours, x), partial(ours, x, features=PAIN_FEATURES), looped(ours, x)]
        whole, three, alone, *others = np.divide(race(*our_calls, *peers.values()), len(x))
        name = f"n = {n:,}, {kind}"
        for peer, theirs in zip(peers, others, strict=True):
            report_speed(name, whole, peer, theirs)
        report_speed(f"{name}, one window a call", alone, "pycatch22-rs", others[1])
        all_22, share = f"all 22: {whole * 1e6:.1f} µs", f"{three / whole:.2f} × the cost"
        report(f"{name}, three pain features", f"{three * 1e6:.1f} µs", all_22, share)


def wrists() -> None:
    """Compare short windows of real EDA at 4 Hz, in a batch and alone."""
    x = wrist_windows(120, hop=30)
    if not len(x):
        return
    ours_each, filters = np.divide(race(partial(ours, x), partial(two_filters, x, 4)), len(x))
    report_cost("n = 120, real wrists", ours_each, "SciPy's two filters", filters)
    x = wrist_windows(40, hop=200)
    x = x[np.ptp(x, axis=1) > 0]
    alone, theirs = np.divide(race(looped(ours, x), looped(pycatch22_rs.compute_all, x)), len(x))
    report_speed("n = 40, real wrists, one window a call", alone, "pycatch22-rs", theirs)


def long_windows() -> None:
    """Compare the cost of a sample in one window of a million with that in one of 100,000."""
    shorter = inputs(100_000, 1)
    for kind, x in inputs(1_000_000, 1).items():
        long, short = race(partial(ours, x), partial(ours, shorter[kind]))
        long, short, name = long * 1e3, short * 1e4, f"n = 1,000,000, {kind}"
        base, growth = f"n = 100,000: {short:.0f} ns", f"{long / short:.2f} × the cost"
        report(f"{name}, per sample", f"{long:.0f} ns", base, growth)
        if sys.platform == "linux":
            with tempfile.TemporaryDirectory() as folder:
                np.save(path := Path(folder) / "window.npy", x)
                report(f"{name}, memory", f"{extra_memory(ours, path):.0f} MB")


def run() -> None:
    """Print the rows."""
    for n in (2816, 500, 150):
        against_peers(n)
    wrists()
    long_windows()
