"""Timing, memory readings and the rows of a table."""

import os
import statistics
import threading
import time
from collections.abc import Callable
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

ROOT = Path(__file__).parents[1]
DATA = Path(os.environ.get("PAINFEAT_TEST_DATA", ROOT.parent / "shared" / "data"))


def wrist_windows(samples: int, hop: int) -> np.ndarray:
    """Give windows of all real wrists' EDA at 4 Hz, or none if the recordings are missing."""
    records = [np.load(path)["eda"] for path in sorted(DATA.glob("stress-e4-*/*.npz"))]
    windows = [sliding_window_view(record, samples)[::hop] for record in records]
    return np.concatenate([np.empty((0, samples)), *windows])


def race(*calls: Callable[[], object], rounds: int = 15, repeat: int = 1) -> list[float]:
    """Give each call's median seconds. They take turns, so that all meet the same machine."""
    seconds: list[list[float]] = [[] for _ in calls]
    for _ in range(1 + rounds):
        for call, timings in zip(calls, seconds, strict=True):
            start = time.perf_counter()
            for _ in range(repeat):
                call()
            timings.append((time.perf_counter() - start) / repeat)
    return [statistics.median(timings[1:]) for timings in seconds]


def report(name: str, ours: str, other: str = "", ratio: str = "") -> None:
    """Print one row of the table."""
    print(f"| {name} | {ours} | {other} | {ratio} |", flush=True)


def report_speed(name: str, ours: float, peer: str, theirs: float) -> None:
    """Print a row that compares two times in seconds."""
    ratio = f"{theirs / ours:,.{2 if theirs < 3 * ours else 1}f} × faster"
    report(name, _time(ours, ours), f"{peer}: {_time(theirs, ours)}", ratio)


def report_cost(name: str, ours: float, other: str, theirs: float) -> None:
    """Print a row that gives one time in seconds as a multiple of another."""
    ratio = f"{ours / theirs:.2f} × the cost"
    report(name, _time(ours, ours), f"{other}: {_time(theirs, ours)}", ratio)


def _time(seconds: float, like: float) -> str:
    if like >= 0.01:
        return f"{seconds * 1e3:,.1f} ms"
    return f"{seconds * 1e6:,.{2 if like < 1e-6 else 1}f} µs"


def extra_memory(function: Callable[[np.ndarray], np.ndarray], path: Path) -> float:
    """Give the peak megabytes beyond its output that a function needs for a mapped .npy file.

    It runs in a new process, whose allocator has no freed memory to reuse. This needs Linux.
    """
    with get_context("spawn").Pool(1) as pool:
        return pool.apply(_watch_memory, (function, path)) / 1e6


def _watch_memory(function: Callable[[np.ndarray], np.ndarray], path: Path) -> int:
    mapped = np.load(path, mmap_mode="r")
    readings, done = [anonymous_memory()], threading.Event()

    def watch() -> None:
        while not done.wait(0.001):
            readings.append(anonymous_memory())

    watcher = threading.Thread(target=watch)
    watcher.start()
    table = function(mapped)
    done.set()
    watcher.join()
    return max(*readings, anonymous_memory()) - readings[0] - table.nbytes


def anonymous_memory() -> int:
    """Give the resident bytes of this process that no file backs."""
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) * 1024 for line in lines if line.startswith("RssAnon"))
