"""cvxEDA beside its authors' package, and the indices that stand on it."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from cvxeda import cvxEDA
from scipy.signal import butter, sosfiltfilt
from scipy.stats import zscore

import painfeat as pf
from measure import DATA, extra_memory, race, report, report_cost, report_speed

PEERS = ["cvxeda", "cvxopt", "scipy"]


def synthetic(count: int, n: int, fs: float) -> np.ndarray:
    """Give z-scored synthetic EDA with six spontaneous responses a minute."""
    study = pf.datasets.make_heat_pain(
        1, -(-count // 5), fs=fs, duration=n / fs, spontaneous_rate=6
    )
    return zscore(study.X[:count], axis=1)


def theirs(X: np.ndarray, fs: float) -> None:
    """Solve each window with the package's defaults."""
    for y in X:
        list(cvxEDA(y, 1 / fs, options={"show_progress": False}))


def ours(X: np.ndarray, fs: float = 4) -> np.ndarray:
    """Solve the same problems on one thread, and give the phasic part."""
    return pf.cvxeda(X, fs=fs, standardize=False, published=True, n_jobs=1)[1]


def two_filters(X: np.ndarray, fs: float) -> Callable[[], object]:
    """Give a call that splits EDA with SciPy. The filters are designed beforehand."""
    filters = [butter(2, 0.05, kind, fs=fs, output="sos") for kind in ("lowpass", "highpass")]
    return lambda: [sosfiltfilt(sos, X) for sos in filters]


def time_wrists() -> None:
    """Print the rows of all real wrists' windows of 30 s, if the recordings are there."""
    records = [pf.io.read(path)["eda"].values for path in sorted(DATA.glob("stress-e4-*/*.npz"))]
    if not records:
        return
    X = np.concatenate([x[: len(x) // 120 * 120] for x in records], dtype=float).reshape(-1, 120)
    for function in (pf.sympathetic, pf.scr):
        our_seconds, peer = race(partial(function, X, fs=4, n_jobs=1), two_filters(X, 4))
        name = f"`{function.__name__}`, 30 s of a wrist at 4 Hz"
        report_cost(name, our_seconds / len(X), "SciPy's two filters", peer / len(X))


def run() -> None:
    """Print the rows."""
    for count, n, fs in [(100, 11, 2), (100, 20, 2), (5, 1200, 2), (1, 15_000, 25)]:
        X = synthetic(count, n, fs)
        our_seconds, peer = race(partial(ours, X, fs), partial(theirs, X, fs))
        report_speed(f"`cvxeda`, n = {n:,} at {fs} Hz", our_seconds / count, "cvxeda", peer / count)

    hours = synthetic(24, 14_400, 4)
    short, day = hours.ravel()[:34_560], hours.ravel()
    tenth, whole = race(partial(ours, short), partial(ours, day))
    cost = f"{whole / tenth:.1f} × the cost"
    report("`cvxeda`, 24 h at 4 Hz", f"{whole * 1e3:.0f} ms", f"2.4 h: {tenth * 1e3:.0f} ms", cost)
    with tempfile.TemporaryDirectory() as folder:
        path, sizes = Path(folder, "x.npy"), []
        for x in (day, short):
            np.save(path, x)
            sizes.append(extra_memory(ours, path))
    cost = f"{sizes[0] / sizes[1]:.1f} × the cost"
    report("Its memory", f"{sizes[0]:.0f} MB", f"2.4 h: {sizes[1]:.1f} MB", cost)

    X = pf.datasets.make_heat_pain(5, fs=512).X
    our_seconds, peer = race(partial(pf.sympathetic, X, fs=512, n_jobs=1), two_filters(X, 512))
    name = "`sympathetic`, 5.5 s at 512 Hz"
    report_speed(name, our_seconds / len(X), "SciPy's two filters", peer / len(X))
    time_wrists()
