"""The EDA functions beside SciPy and NeuroKit2."""

import statistics
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import neurokit2 as nk
import numpy as np
from scipy.signal import butter, sosfiltfilt

import painfeat as pf
from measure import ROOT, extra_memory, race, report, report_cost, report_speed, wrist_windows

PEERS = ["scipy", "neurokit2"]
FS = 512
FILTERS = [butter(2, 0.05, kind, fs=FS, output="sos") for kind in ("lowpass", "highpass")]


def one_thread(function: Callable[..., object], x: np.ndarray) -> Callable[[], object]:
    """Give a call of one of our functions on one thread."""
    return partial(function, x, fs=FS, n_jobs=1)


def scipy_split(x: np.ndarray, filters: list[np.ndarray] = FILTERS) -> list[np.ndarray]:
    """Filter as `decompose` does, with the filters already designed."""
    return [sosfiltfilt(sos, x) for sos in filters]


def neurokit(windows: np.ndarray) -> None:
    """Process each window with NeuroKit2's defaults."""
    with warnings.catch_warnings(action="ignore"):
        for window in windows:
            nk.eda_process(window, sampling_rate=FS)


def against_peers(x: np.ndarray) -> None:
    """Compare the cost of a window, in a batch and alone."""
    sample = x[::40]
    *batched, peer = race(
        *(one_thread(function, x) for function in (pf.hcf, pf.decompose, pf.scr_peaks)),
        partial(scipy_split, x),
        partial(neurokit, sample),
    )
    hcf, decompose, scr_peaks, scipy = (seconds / len(x) for seconds in batched)
    report_speed("`hcf`, per window", hcf, "SciPy's two filters", scipy)
    report_speed("`hcf`, per window", hcf, "NeuroKit2's `eda_process`", peer / len(sample))
    report_speed("`decompose`, per window", decompose, "SciPy's two filters", scipy)
    report("`scr_peaks`, per window", f"{scr_peaks * 1e6:.1f} µs")
    ours, theirs = race(one_thread(pf.hcf, x[0]), partial(scipy_split, x[0]), repeat=100)
    report_speed("`hcf`, one window a call", ours, "SciPy's two filters", theirs)


def other_windows() -> None:
    """Compare other rates, one column alone, and the transformer."""
    for name, fs, x in [
        ("2,500 samples", 250, pf.datasets.make_heat_pain(fs=250, duration=10).X),
        ("120 samples", 4, pf.datasets.make_heat_pain(fs=4, duration=30).X),
        ("30 s of a real wrist", 4, wrist_windows(120, hop=30)),
    ]:
        if len(x):
            filters = [butter(2, 0.05, kind, fs=fs, output="sos") for kind in ("low", "high")]
            calls = partial(pf.hcf, x, fs=fs, n_jobs=1), partial(scipy_split, x, filters)
            ours, theirs = np.divide(race(*calls), len(x))
            report_speed(f"`hcf`, {name} at {fs} Hz", ours, "SciPy's two filters", theirs)
    for fs, seconds in [(FS, 5.5), (4, 30)]:
        x = pf.datasets.make_heat_pain(fs=fs, duration=seconds).X
        mean = partial(pf.hcf, x, fs=fs, features="mean", n_jobs=1)
        ours, theirs = np.divide(race(mean, partial(x.mean, axis=1), repeat=5), len(x))
        report_cost(f'`hcf(features="mean")`, {x.shape[1]:,} samples', ours, "NumPy's mean", theirs)
    x = pf.datasets.make_heat_pain(1, fs=FS).X[-1:]
    transform = partial(pf.HCF(fs=FS, n_jobs=1).fit(x).transform, x)
    ours, function = race(transform, one_thread(pf.hcf, x), repeat=100)
    report_cost("`HCF.transform`, one window", ours, "`hcf`", function)


def artefacts() -> None:
    """Compare marking with `scr_peaks`, which marks too, and time what stands on both."""
    for fs, seconds in [(512, 5.5), (100, 30), (32, 30), (8, 30), (4, 30)]:
        x = pf.datasets.make_heat_pain(5, fs=fs, duration=seconds).X
        scores = partial(pf.event_responses, onsets=[0])
        functions = [pf.eda_artefacts, pf.scr_peaks, scores, pf.scr]
        marks, *others = race(*(partial(function, x, fs=fs, n_jobs=1) for function in functions))
        micros = [f"{elapsed / len(x) * 1e6:.1f} µs" for elapsed in (marks, *others)]
        name = f"`eda_artefacts`, {seconds} s at {fs} Hz"
        report(name, micros[0], f"`scr_peaks`: {micros[1]}", f"{marks / others[0]:.2f} × the cost")
        if fs in (512, 4):
            report("`event_responses`; `scr`", "; ".join(micros[2:]))


def scaling(x: np.ndarray) -> None:
    """Compare more threads, more windows and longer windows with the plain batch."""
    one, two = race(one_thread(pf.hcf, x), partial(pf.hcf, x, fs=FS, n_jobs=2), rounds=50)
    report_speed("`hcf` on two threads, per window", two / len(x), "one thread", one / len(x))
    longer = pf.datasets.make_heat_pain(fs=FS, duration=55).X
    batches = [x, np.tile(x, (10, 1)), longer]
    plain, *larger = race(*(one_thread(pf.hcf, batch) for batch in batches))
    for name, seconds in zip(["10 × the windows", "10 × their length"], larger, strict=True):
        base = f"the plain batch: {plain * 1e3:.1f} ms"
        report(
            f"`hcf`, {name}", f"{seconds * 1e3:.0f} ms", base, f"{seconds / plain:.1f} × the cost"
        )


def memory(x: np.ndarray) -> None:
    """Extract from a mapped file of 2 GB."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "windows.npy"
        np.save(path, np.broadcast_to(x, (45, *x.shape)))
        name = f"Memory beyond the output, {path.stat().st_size / 1e9:.1f} GB mapped input"
        report(name, f"{extra_memory(partial(pf.hcf, fs=FS), path):.1f} MB")


def neurokit_responses(x: np.ndarray, fs: int) -> tuple[np.ndarray, np.ndarray]:
    """Give the onsets and amplitudes of NeuroKit2's responses that reach our least amplitude."""
    with warnings.catch_warnings(action="ignore"):
        try:
            found = nk.eda_process(x, sampling_rate=fs)[1]
        except (ValueError, IndexError):  # It fails where it finds no peak.
            return np.empty(0), np.empty(0)
    is_large = np.asarray(found["SCR_Amplitude"]) >= 0.05
    return np.asarray(found["SCR_Onsets"])[is_large] / fs, found["SCR_Amplitude"][is_large]


def overlapping_responses() -> None:
    """Score NeuroKit2 on the synthetic records that the tests score `scr_peaks` on."""
    sys.path.append(str(ROOT / "tests"))
    from support.responses import HELD_OUT, score

    for name, gaps, count, rise_times in [
        ("Slow pairs 3 s apart", [3], 600, (3, 4)),
        ("Slow pairs 2 s apart", [2], 600, (2, 4)),
        ("Lone responses", [], 2000, (1, 4)),
        ("No response", None, 400, (1, 4)),
    ]:
        share, errors, _ = score(neurokit_responses, HELD_OUT, gaps, count, rise_times=rise_times)
        within = [np.sum(abs(errors) <= limit) / max(len(errors), 1) for limit in (0.35, 0.15)]
        amplitudes = f"within 35 %: {within[0]:.1%}, 15 %: {within[1]:.1%}"
        report(f"{name}, NeuroKit2", f"right count: {share:.1%}", amplitudes)


def import_time() -> None:
    """Time the import in new interpreters that have loaded NumPy."""
    code = (
        "import numpy, time; start = time.perf_counter(); "
        "import painfeat; print(time.perf_counter() - start)"
    )
    runs = [float(subprocess.check_output([sys.executable, "-c", code])) for _ in range(15)]
    report("`import painfeat`, after NumPy", f"{statistics.median(runs) * 1e3:.1f} ms")


def run() -> None:
    """Print the rows."""
    x = pf.datasets.make_heat_pain(fs=FS).X
    against_peers(x)
    other_windows()
    artefacts()
    overlapping_responses()
    scaling(x)
    if sys.platform == "linux":
        memory(x)
    import_time()
