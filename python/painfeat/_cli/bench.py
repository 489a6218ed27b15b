"""``painfeat bench``: what each feature family costs on this CPU. It needs NumPy alone."""

import json
import platform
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
from . import synthetic
from .sets import with_settings

BAG_OF_WORDS = "bag_of_words"
_USUAL = [*(name for name in WINDOW_SETS if not SETS[name].is_variant), BAG_OF_WORDS]

_MOST_SAMPLES = 2_000_000
_BATCH_SAMPLES = 1_000_000
_DISTINCT_WINDOWS = 20
_SECONDS_EACH = 1.0
_WORDS = 500
_MOST_UNUSED = 2000  # Windows that are flagged or calibrate.


def run(arguments: Namespace) -> int:
    """Time each family, and print a table or JSON."""
    if arguments.model:
        return _run_model(arguments)
    fs = positive("--fs", 512.0 if arguments.fs is None else arguments.fs)
    window = positive("--window", 5.5 if arguments.window is None else arguments.window)
    if not 1 <= fs * window <= _MOST_SAMPLES:
        raise ValueError(f"a window must hold 1 to {_MOST_SAMPLES:,} samples, got {fs * window:g}")
    sets = with_settings(arguments.features or _USUAL, arguments.set, [*WINDOW_SETS, BAG_OF_WORDS])
    for name, given in sets.items():
        _function(name, given, fs)  # A wrong setting is an error, where a wrong rate only skips.
    report: dict[str, Any] = {
        **_machine(),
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
            name: pool.submit(_measure, name, given, fs, window, report["threads"]).result()
            for name, given in sets.items()
        }
    print(json.dumps(report, indent=2) if arguments.json else _as_text(report))
    return 0


def _run_model(arguments: Namespace) -> int:
    """Time a stream from a window's samples to its prediction, flags and all."""
    others = ("fs", "window", "threads", "features", "set")
    if given := [name for name in others if getattr(arguments, name) not in (None, [])]:
        raise ValueError(f"--{given[0]} does not go with --model, which has its own")
    warnings.simplefilter("ignore")
    model = Model.load(arguments.model)
    recipe, seconds = model._runtime.recipe, model.recipe["window"]
    rates = {own.title: own.rates[0] if own.rates else 1.0 for own in recipe.signals}
    rest = (0, _DISTINCT_WINDOWS * seconds) if isinstance(recipe.calibration, tuple) else None
    stream = model.stream(rates, hop=seconds, rest=rest)
    endless = {own.title: synthetic.windows_on_end(own, seconds) for own in recipe.signals}
    qualities, latencies = Counter[str](), list[float]()
    while sum(latencies) < _SECONDS_EACH and qualities.total() - len(latencies) < _MOST_UNUSED:
        samples = {name: next(own) for name, own in endless.items()}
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
    lines = info.read_text().splitlines() if info.exists() else []
    names = (
        line.partition(":")[2].strip() for line in lines if line.startswith(("model name", "Model"))
    )
    return f"{next(names, None) or platform.processor() or 'unknown'} ({platform.machine()})"


def _measure(
    name: str, given: dict[str, Any], fs: float, window: float, threads: int
) -> dict[str, Any]:
    warnings.simplefilter("ignore")  # Warnings concern the values, which are not used.
    n = max(1, min(_DISTINCT_WINDOWS, _BATCH_SAMPLES // round(fs * window)))
    distinct = synthetic.windows(SETS[name].kind if name in SETS else None, n, fs, window)
    batch = np.resize(
        distinct, (max(2 * threads, _BATCH_SAMPLES // distinct[0].size), *distinct.shape[1:])
    )
    function = _function(name, given, fs)
    try:
        columns = function(distinct[0], n_jobs=1).shape[-1]
    except ValueError as error:
        return {"skipped": str(error).split(". ")[0]}

    latencies = _timed(lambda turn: function(distinct[turn % len(distinct)], n_jobs=1))
    # Keep one call under a quarter of the time, so that there are several to take the median of.
    batch = batch[: max(threads, int(threads * _SECONDS_EACH / 4 / np.median(latencies)))]
    throughput = len(batch) / np.median(_timed(lambda _: function(batch, n_jobs=threads)))
    return {
        "columns": columns,
        **_latency(latencies),
        "windows_per_s": throughput,
        "real_time_factor": throughput * window,
        "peak_memory_mb": _peak_megabytes(),
    }


def _function(name: str, given: dict[str, Any], fs: float) -> Callable[..., Floats]:
    if name != BAG_OF_WORDS:
        chosen = configured(name, given)
        return partial(extract_rows, feature_set=chosen, fs=fs, nan_policy="raise")
    if unknown := [own for own in given if own not in ("segment_length", "step", "n_words")]:
        raise ValueError(
            f"bench sets segment_length, step and n_words of {name}, not {unknown[0]!r}"
        )
    segments = dict(given)
    n_words = count("n_words", segments.pop("n_words", _WORDS))
    length = count("segment_length", segments.get("segment_length", 128))
    series = make_heat_pain(1, -(-n_words // 160), fs=32, duration=(length + 128) / 32).X
    words = np.concatenate(descriptors(series, segment_length=length, step=4))[:n_words]
    histograms([], words, **segments)  # This only checks the settings.
    return partial(histograms, codebook=words, **segments)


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
