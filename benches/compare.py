"""Times painfeat beside its peers, on synthetic EDA, and prints the table of docs/performance.md.

Run it on an idle machine. The memory figure needs Linux and 2 GB of temporary disk space.
"""

import platform
import statistics
import subprocess
import sys
import tempfile
import threading
import time
import warnings
from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from pathlib import Path

import neurokit2 as nk
import numpy as np
from scipy.signal import butter, sosfiltfilt

import painfeat as pf

FS = 512
FILTERS = [butter(2, 0.05, kind, fs=FS, output="sos") for kind in ("lowpass", "highpass")]


def race(*calls: Callable[[], object], rounds: int = 15, repeat: int = 1) -> list[float]:
    """Give each call's median seconds. They take turns, so that all meet the same machine."""
    seconds: list[list[float]] = [[] for _ in calls]
    for _ in range(1 + rounds):
        for call, own in zip(calls, seconds, strict=True):
            start = time.perf_counter()
            for _ in range(repeat):
                call()
            own.append((time.perf_counter() - start) / repeat)
    return [statistics.median(own[1:]) for own in seconds]


def report(name: str, ours: str, other: str = "", ratio: str = "") -> None:
    """Print one row of the table."""
    print(f"| {name} | {ours} | {other} | {ratio} |", flush=True)


def report_speed(name: str, ours: float, peer: str, theirs: float) -> None:
    """Print a row that compares two times in seconds."""
    ratio = f"{theirs / ours:,.{2 if theirs < 3 * ours else 1}f} × faster"
    report(name, f"{ours * 1e6:,.1f} µs", f"{peer}: {theirs * 1e6:,.1f} µs", ratio)


def one_thread(function: Callable[..., object], x: np.ndarray) -> Callable[[], object]:
    """Give a call of one of our functions on one thread."""
    return partial(function, x, fs=FS, n_jobs=1)


def scipy_split(x: np.ndarray) -> list[np.ndarray]:
    """Filter as `decompose` does, with the filters already designed."""
    return [sosfiltfilt(sos, x) for sos in FILTERS]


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


def own_memory() -> int:
    """Give the resident bytes of this process that no file backs."""
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) * 1024 for line in lines if line.startswith("RssAnon"))


def measure_memory(path: str) -> None:
    """Print the peak growth of this process, less the output, while it extracts from a file."""
    mapped = np.load(path, mmap_mode="r")
    readings, done = [own_memory()], threading.Event()

    def watch() -> None:
        while not done.wait(0.001):
            readings.append(own_memory())

    watcher = threading.Thread(target=watch)
    watcher.start()
    table = pf.hcf(mapped, fs=FS)
    done.set()
    watcher.join()
    print(max(*readings, own_memory()) - readings[0] - table.nbytes)


def memory(x: np.ndarray) -> None:
    """Map a file of 2 GB in a new process, whose allocator has no freed memory to reuse."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "windows.npy"
        np.save(path, np.broadcast_to(x, (45, *x.shape)))
        extra = int(subprocess.check_output([sys.executable, __file__, "--memory", path]))
        name = f"Memory beyond the output, {path.stat().st_size / 1e9:.1f} GB mapped input"
        report(name, f"{extra / 1e6:.1f} MB")


def import_time() -> None:
    """Time the import in new interpreters that have loaded NumPy."""
    code = (
        "import numpy, time; start = time.perf_counter(); "
        "import painfeat; print(time.perf_counter() - start)"
    )
    runs = [float(subprocess.check_output([sys.executable, "-c", code])) for _ in range(15)]
    report("`import painfeat`, after NumPy", f"{statistics.median(runs) * 1e3:.1f} ms")


def main() -> None:
    """Print the versions and the table."""
    x = pf.datasets.make_heat_pain(fs=FS).X
    packages = ("painfeat", "numpy", "scipy", "neurokit2")
    print(f"{platform.machine()}, {pf.simd_level()}, Python {platform.python_version()}")
    print(", ".join(f"{name} {version(name)}" for name in packages))
    print(f"{x.shape[0]:,} windows of {x.shape[1]:,} samples at {FS} Hz\n")
    print("| Measure | painfeat | Compared with | Ratio |\n|---|---|---|---|")
    against_peers(x)
    scaling(x)
    if sys.platform == "linux":
        memory(x)
    import_time()


if __name__ == "__main__":
    if sys.argv[1:2] == ["--memory"]:
        measure_memory(sys.argv[2])
    else:
        main()
