"""``painfeat bench``: what each feature family costs on this CPU. It needs NumPy alone."""

import json
import platform
import sys
import time
import warnings
from argparse import Namespace
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np

from .. import __version__, _core
from .._feature_sets import FEATURE_SETS
from .._parameters import count, jobs, one_of, positive
from .._segments import descriptors, histograms
from .._windows import Floats
from ..datasets import make_heat_pain

BAG_OF_WORDS = "bag_of_words"
#: One name for each family. The other sets join or extend these.
_USUAL = ["hcf", "sympathetic", "catch22", BAG_OF_WORDS, "hrv", "emg"]

_MOST_SAMPLES = 2_000_000
_BATCH_SAMPLES = 1_000_000
_DISTINCT_WINDOWS = 20
_SECONDS_EACH = 1.0
_WORDS = 500


def run(arguments: Namespace) -> int:
    """Time each family, and print a table or JSON."""
    fs, window = positive("--fs", arguments.fs), positive("--window", arguments.window)
    if not 1 <= fs * window <= _MOST_SAMPLES:
        raise ValueError(f"a window must hold 1 to {_MOST_SAMPLES:,} samples, got {fs * window:g}")
    names = [
        one_of("--features", n, [*FEATURE_SETS, BAG_OF_WORDS]) for n in arguments.features or _USUAL
    ]
    report: dict[str, Any] = {
        "painfeat": __version__,
        "cpu": _cpu(),
        "simd": _core.simd_level(),
        "threads": _core.thread_count(
            jobs(None if arguments.threads is None else count("--threads", arguments.threads))
        ),
        "fs": fs,
        "window_s": window,
        "samples": round(fs * window),
    }
    # A process for each, so that one family's memory does not count for the next.
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        report["families"] = {
            name: pool.submit(_measure, name, fs, window, report["threads"]).result()
            for name in names
        }
    print(json.dumps(report, indent=2) if arguments.json else _as_text(report))
    return 0


def _cpu() -> str:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = (
        line.partition(":")[2].strip() for line in lines if line.startswith(("model name", "Model"))
    )
    return f"{next(names, None) or platform.processor() or 'unknown'} ({platform.machine()})"


def _measure(name: str, fs: float, window: float, threads: int) -> dict[str, Any]:
    warnings.simplefilter("ignore")  # They are about the values, which are thrown away.
    distinct = _windows(name, fs, window)
    batch = np.resize(
        distinct, (max(2 * threads, _BATCH_SAMPLES // distinct.shape[1]), distinct.shape[1])
    )
    try:
        function = _function(name, fs)
        function(distinct[0], n_jobs=1)
    except ValueError as error:
        return {"skipped": str(error).split(". ")[0]}

    latencies = _timed(lambda turn: function(distinct[turn % len(distinct)], n_jobs=1))
    # No more windows than take a fraction of the time that there is.
    batch = batch[: max(threads, int(threads * _SECONDS_EACH / 4 / np.median(latencies)))]
    throughput = len(batch) / np.median(_timed(lambda _: function(batch, n_jobs=threads)))
    return {
        "calls": len(latencies),
        "latency_median_us": 1e6 * np.median(latencies),
        "latency_p99_us": 1e6 * np.quantile(latencies, 0.99),
        "windows_per_s": throughput,
        "real_time_factor": throughput * window,
        "peak_memory_mb": _peak_megabytes(),
    }


def _windows(name: str, fs: float, window: float) -> Floats:
    """Give synthetic windows of the kind that the family is for."""
    n = round(fs * window)
    count = max(1, min(_DISTINCT_WINDOWS, _BATCH_SAMPLES // n))
    kind, rng = FEATURE_SETS[name].kind if name in FEATURE_SETS else None, np.random.default_rng(0)
    if kind == "emg":
        return rng.normal(size=(count, n))
    if kind == "ecg":
        phases = (np.arange(n) / fs + rng.uniform(0, 0.8, (count, 1))) % 0.8 - 0.4
        return np.exp(-((phases / 0.02) ** 2)) + rng.normal(0, 0.01, (count, n))
    return make_heat_pain(1, -(-count // 5), fs=fs, duration=window).X[:count].copy()


def _function(name: str, fs: float) -> Callable[..., object]:
    if name == BAG_OF_WORDS:
        words = descriptors(make_heat_pain(1, 4, fs=32, duration=8).X).reshape(-1, 66)[:_WORDS]
        return partial(histograms, codebook=words)
    function, takes_rate, _ = FEATURE_SETS[name]
    return partial(function, fs=fs) if takes_rate else function


def _timed(call: Callable[[int], object]) -> list[float]:
    seconds: list[float] = []
    deadline = time.perf_counter() + _SECONDS_EACH
    while (start := time.perf_counter()) < deadline:
        call(len(seconds))
        seconds.append(time.perf_counter() - start)
    return seconds


def _peak_megabytes() -> float | None:
    if sys.platform == "linux":
        # getrusage would count the parent's peak too.
        lines = Path("/proc/self/status").read_text().splitlines()
        return next((int(line.split()[1]) * 1024 / 1e6 for line in lines if "VmHWM" in line), None)
    if sys.platform == "darwin":
        import resource

        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    return None


def _as_text(report: dict[str, Any]) -> str:
    titles = {
        "latency_median_us": "median us",
        "latency_p99_us": "99th us",
        "windows_per_s": "windows/s",
        "real_time_factor": "x real time",
        "peak_memory_mb": "peak MB",
    }
    lines = [
        "painfeat {painfeat} on {cpu}, SIMD {simd}, {threads} thread(s)".format(**report),
        "Synthetic windows of {window_s:g} s at {fs:g} Hz ({samples:,} samples)".format(**report),
        "Latency is for one window on one thread. Memory is a whole Python process with a batch.\n",
        f"{'':14}" + "".join(f"{title:>13}" for title in titles.values()),
    ]
    for name, own in report["families"].items():
        if "skipped" in own:
            lines.append(f"{name:14}skipped: {own['skipped']}")
        else:
            cells = (
                "-" if own[key] is None else f"{own[key]:,.{int(own[key] < 1000)}f}"
                for key in titles
            )
            lines.append(f"{name:14}" + "".join(f"{cell:>13}" for cell in cells))
    return "\n".join(lines)
