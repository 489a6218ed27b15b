"""``painfeat bench``: what each feature family costs on this CPU. It needs NumPy alone."""

import json
import math
import platform
import re
import sys
import time
import warnings
from argparse import Namespace
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np

from .. import __version__, _core
from .._features.choice import configured
from .._features.feature_set import extract_rows
from .._features.sets import SETS, WINDOW_SETS
from .._model.model import Model
from .._util.parameters import count, jobs, positive
from .._util.types import Floats
from ..bow._segments import descriptors, histograms
from ..datasets import make_heat_pain
from . import bench_signals
from .set_options import with_settings

BAG_OF_WORDS = "bag_of_words"
_DEFAULTS = [*(name for name in WINDOW_SETS if not SETS[name].is_variant), BAG_OF_WORDS]

_MOST_SAMPLES = 2_000_000
_BATCH_SAMPLES = 1_000_000
_DISTINCT_WINDOWS = 20
_TIMING_S = 1.0
_DEFAULT_WORDS = 500
# Timing a model is given up after this many windows without a prediction.
_MOST_UNPREDICTED = 2000


def run(arguments: Namespace) -> int:
    """Time each family, and print a table or JSON."""
    if arguments.model:
        return _run_model(arguments)
    fs = positive("--fs", 512.0 if arguments.fs is None else arguments.fs)
    window = positive("--window", 5.5 if arguments.window is None else arguments.window)
    if not 1 <= fs * window <= _MOST_SAMPLES:
        raise ValueError(f"a window must hold 1 to {_MOST_SAMPLES:,} samples, got {fs * window:g}")
    sets = with_settings(
        arguments.features or _DEFAULTS, arguments.set, [*WINDOW_SETS, BAG_OF_WORDS]
    )
    for name, settings in sets.items():
        _function(name, settings, fs)  # A wrong setting raises here. A wrong rate only skips a set.
    n_jobs = None if arguments.threads is None else count("--threads", arguments.threads)
    report: dict[str, Any] = {
        **_machine(),
        "threads": _core.thread_count(jobs(n_jobs)),
        "fs": fs,
        "window_s": window,
        "samples": round(fs * window),
    }
    # Each set gets a new process, so that its memory does not count for the next.
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        report["families"] = {
            name: pool.submit(_measure, name, settings, fs, window, report["threads"]).result()
            for name, settings in sets.items()
        }
    print(json.dumps(report, indent=2) if arguments.json else _as_text(report))
    return 0


def _run_model(arguments: Namespace) -> int:
    """Time a stream from a window's samples to its prediction, flags and all."""
    for option in ("fs", "window", "threads", "features", "set"):
        if getattr(arguments, option) not in (None, []):
            raise ValueError(f"--{option} does not go with --model, which has its own")
    warnings.simplefilter("ignore")
    model = Model.load(arguments.model)
    recipe = model._runtime.recipe
    seconds = model.recipe["window"]
    rates = {signal.title: signal.rates[0] if signal.rates else 1.0 for signal in recipe.signals}
    rest = (0, _DISTINCT_WINDOWS * seconds) if isinstance(recipe.calibration, tuple) else None
    stream = model.stream(rates, hop=seconds, rest=rest)
    sources = {
        signal.title: bench_signals.endless_windows(signal, seconds) for signal in recipe.signals
    }
    qualities = Counter[str]()
    latencies: list[float] = []
    while sum(latencies) < _TIMING_S and qualities.total() - len(latencies) < _MOST_UNPREDICTED:
        samples = {name: next(source) for name, source in sources.items()}
        start = time.perf_counter()
        rows = stream.push(samples)
        spent = time.perf_counter() - start
        qualities.update(rows["quality"])
        if len(rows) == 1 and not np.isnan(rows[recipe.outputs[-1]][0]):
            latencies.append(spent)
    if not latencies:
        raise ValueError(f"it predicts none of the synthetic windows, which are {[*qualities]}")
    report = _machine() | {"model": repr(model), "window_s": seconds, "fs": rates}
    report |= {"delay_s": stream.delay, **_latency(latencies), "peak_memory_mb": _peak_megabytes()}
    report["real_time_factor"] = (recipe.hop or seconds) / np.median(latencies)
    text = (
        "painfeat {painfeat} on {cpu}, SIMD {simd}, one thread\n{model}\n"
        "From a synthetic window's samples to its prediction: median {latency_median_us:,.1f} us, "
        "99th percentile {latency_p99_us:,.1f} us, {real_time_factor:,.0f} x real time\n"
        "A prediction first waits for {delay_s:g} s of later samples."
    )
    print(json.dumps(report, indent=2) if arguments.json else text.format(**report))
    return 0


def _machine() -> dict[str, Any]:
    return {"painfeat": __version__, "cpu": _cpu(), "simd": _core.simd_level()}


def _latency(seconds: list[float]) -> dict[str, Any]:
    return {
        "calls": len(seconds),
        "latency_median_us": 1e6 * np.median(seconds),
        "latency_p99_us": 1e6 * np.quantile(seconds, 0.99),
    }


def _cpu() -> str:
    info = Path("/proc/cpuinfo")
    match = info.exists() and re.search(r"(?m)^(?:model name|Model).*?:(.*)", info.read_text())
    name = match[1].strip() if match else ""
    return f"{name or platform.processor() or 'unknown'} ({platform.machine()})"


def _measure(
    name: str, settings: dict[str, Any], fs: float, window: float, threads: int
) -> dict[str, Any]:
    warnings.simplefilter("ignore")  # Warnings concern the values, which are not used.
    n = max(1, min(_DISTINCT_WINDOWS, _BATCH_SAMPLES // round(fs * window)))
    distinct = bench_signals.windows(SETS[name].kind if name in SETS else None, n, fs, window)
    batch_size = max(2 * threads, _BATCH_SAMPLES // distinct[0].size)
    batch = np.resize(distinct, (batch_size, *distinct.shape[1:]))
    function = _function(name, settings, fs)
    try:
        columns = function(distinct[0], n_jobs=1).shape[-1]
    except ValueError as error:
        return {"skipped": str(error).split(". ")[0]}

    latencies = _call_times(lambda turn: function(distinct[turn % len(distinct)], n_jobs=1))
    # Keep one call under a quarter of the time, so that there are several to take the median of.
    batch = batch[: max(threads, int(threads * _TIMING_S / 4 / np.median(latencies)))]
    throughput = len(batch) / np.median(_call_times(lambda _: function(batch, n_jobs=threads)))
    return {
        "columns": columns,
        **_latency(latencies),
        "windows_per_s": throughput,
        "real_time_factor": throughput * window,
        "peak_memory_mb": _peak_megabytes(),
    }


def _function(name: str, settings: dict[str, Any], fs: float) -> Callable[..., Floats]:
    """Give the call that is timed for a set, which takes windows and `n_jobs`."""
    if name != BAG_OF_WORDS:
        chosen = configured(name, settings)
        return partial(extract_rows, feature_set=chosen, fs=fs, nan_policy="raise")
    for key in settings:
        if key not in ("segment_length", "step", "n_words"):
            raise ValueError(f"bench sets segment_length, step and n_words of {name}, not {key!r}")
    segments = dict(settings)
    n_words = count("n_words", segments.pop("n_words", _DEFAULT_WORDS))
    length = count("segment_length", segments.get("segment_length", 128))
    series = make_heat_pain(1, math.ceil(n_words / 160), fs=32, duration=(length + 128) / 32).X
    words = np.concatenate(descriptors(series, segment_length=length, step=4))[:n_words]
    histograms([], words, **segments)  # This only checks the settings.
    return partial(histograms, codebook=words, **segments)


def _call_times(call: Callable[[int], object]) -> list[float]:
    seconds: list[float] = []
    deadline = time.perf_counter() + _TIMING_S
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
    for name, result in report["families"].items():
        if "skipped" in result:
            lines.append(f"{name:14}skipped: {result['skipped']}")
        else:
            lines.append(f"{name:14}" + "".join(f"{_cell(result[key]):>13}" for key in titles))
    return "\n".join(lines)


def _cell(number: float | None) -> str:
    if number is None:
        return "-"
    return f"{number:,.1f}" if number < 1000 else f"{number:,.0f}"
