"""``painfeat bench``: what each feature family costs on this CPU. It needs NumPy alone."""

import json
import sys
import time
import warnings
from argparse import Namespace
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import cycle
from multiprocessing import get_context
from typing import Any

import numpy as np

from .. import _core
from .._features.choice import configured
from .._features.sets import SETS
from .._model.model import Model
from .._util.types import Floats
from ..bow._segments import histograms
from .set_options import with_settings

# A model is timed for these seconds, or given up after so many windows without a prediction.
_TIMING_S = 1.0
_MOST_UNPREDICTED = 2000
# One that calibrates on a rest gets one of so many windows.
_RESTING_WINDOWS = 20


def run(arguments: Namespace) -> int:
    """Time each family or a model, and print a table or JSON."""
    print(_report_of_model(arguments) if arguments.model else _report_of_sets(arguments))
    return 0


def _report_of_sets(arguments: Namespace) -> str:
    setup = arguments.fs, arguments.window, arguments.threads
    bench = _core.Bench(*setup)
    names = arguments.features or bench.default_sets()
    sets = with_settings(names, arguments.set, bench.known_sets())
    # Every setting is checked before any time is spent.
    for name, settings in sets.items():
        if name in SETS:
            sets[name] = configured(name, settings).described()
    reasons = {name: bench.reason_to_skip(name, json.dumps(sets[name])) for name in sets}
    outcomes = {}
    # Each set gets a new process, so that its memory does not count for the next.
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for name, reason in reasons.items():
            if reason:
                outcomes[name] = {"skipped": reason}
            else:
                outcomes[name] = pool.submit(_measure, name, sets[name], *setup).result()
    return bench.report(json.dumps(outcomes), arguments.json)


def _measure(
    name: str, settings: dict[str, Any], fs: float | None, window: float | None, threads: int | None
) -> dict[str, Any]:
    warnings.simplefilter("ignore")  # Warnings concern the values, which are not used.
    bench = _core.Bench(fs, window, threads)
    function = _function(name, settings, bench.fs)
    batch = bench.batch(SETS[name].kind if name in SETS else None)
    columns = function(batch[0], n_jobs=1).shape[-1]
    timing = bench.time(
        len(batch),
        one=lambda index: function(batch[index], n_jobs=1),
        many=lambda windows: function(batch[:windows], n_jobs=bench.threads),
    )
    return {"columns": columns, **json.loads(timing), "peak_memory_mb": _peak_megabytes()}


def _function(name: str, settings: dict[str, Any], fs: float) -> Callable[..., Floats]:
    """Give the call that is timed for a set, which takes windows and `n_jobs`."""
    if name in SETS:
        return partial(SETS[name].extract, fs=fs, **settings)
    codebook, segment_length, step = _core.synthetic_words(json.dumps(settings))
    return partial(histograms, codebook=codebook, segment_length=segment_length, step=step)


def _report_of_model(arguments: Namespace) -> str:
    """Time a stream from a window's samples to its prediction, flags and all."""
    for option in ("fs", "window", "threads", "features", "set"):
        if getattr(arguments, option) not in (None, []):
            raise ValueError(f"--{option} does not go with --model, which has its own")
    warnings.simplefilter("ignore")
    model = Model.load(arguments.model)
    recipe = model._runtime.recipe
    seconds = recipe.window
    rates = {each.title: (each.rates or [each.lowest_rate or 1.0])[0] for each in recipe.signals}
    rest = (0, _RESTING_WINDOWS * seconds) if recipe.rest_label else None
    stream = model.stream(rates, hop=seconds, rest=rest)
    sources = {
        name: cycle(_core.synthetic_loop(signal.kind, signal.is_vector, fs, seconds))
        for signal, (name, fs) in zip(recipe.signals, rates.items(), strict=True)
    }
    last_number = [name for name, kind in recipe.outputs.items() if kind is float][-1]
    qualities = Counter[str]()
    latencies: list[float] = []
    while sum(latencies) < _TIMING_S and qualities.total() - len(latencies) < _MOST_UNPREDICTED:
        samples = {name: next(source) for name, source in sources.items()}
        start = time.perf_counter()
        rows = stream.push(samples)
        spent = time.perf_counter() - start
        qualities.update(rows["quality"])
        if len(rows) == 1 and not np.isnan(rows[last_number][0]):
            latencies.append(spent)
    if not latencies:
        raise ValueError(f"it predicts none of the synthetic windows, which are {[*qualities]}")
    facts = {"model": repr(model), "window_s": seconds, "hop_s": recipe.hop or seconds, "fs": rates}
    costs = {"delay_s": stream.delay, "latencies_s": latencies, "peak_memory_mb": _peak_megabytes()}
    return _core.model_report(json.dumps(facts | costs), arguments.json)


def _peak_megabytes() -> float | None:
    if sys.platform == "darwin":  # Rust could ask macOS only through unsafe code.
        import resource

        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    return _core.peak_megabytes()
