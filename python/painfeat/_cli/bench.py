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
from .._features.sets import SETS, WINDOW_SETS
from .._model.model import Model
from .._util.parameters import count, positive
from .._util.types import Floats
from ..bow._segments import histograms
from .set_options import with_settings

BAG_OF_WORDS = "bag_of_words"
_DEFAULTS = [*(name for name in WINDOW_SETS if not SETS[name].is_variant), BAG_OF_WORDS]
_DEFAULT_WORDS = 500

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
    fs = positive("--fs", 512.0 if arguments.fs is None else arguments.fs)
    window = positive("--window", 5.5 if arguments.window is None else arguments.window)
    n_jobs = -1 if arguments.threads is None else count("--threads", arguments.threads)
    threads = _core.thread_count(n_jobs)
    bench = _core.Bench(fs, window, threads)
    sets = with_settings(
        arguments.features or _DEFAULTS, arguments.set, [*WINDOW_SETS, BAG_OF_WORDS]
    )
    for name, settings in sets.items():
        _function(name, settings, fs)  # A wrong setting raises here. A wrong rate only skips a set.
    # Each set gets a new process, so that its memory does not count for the next.
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        outcomes = {
            name: pool.submit(_measure, name, settings, fs, window, threads).result()
            for name, settings in sets.items()
        }
    return bench.report(json.dumps(outcomes), arguments.json)


def _measure(
    name: str, settings: dict[str, Any], fs: float, window: float, threads: int
) -> dict[str, Any]:
    warnings.simplefilter("ignore")  # Warnings concern the values, which are not used.
    bench, function = _core.Bench(fs, window, threads), _function(name, settings, fs)
    batch = bench.batch(SETS[name].kind if name in SETS else None)
    try:
        columns = function(batch[0], n_jobs=1).shape[-1]
    except ValueError as error:
        return {"skipped": str(error).split(". ")[0]}
    timing = bench.time(
        len(batch),
        one=lambda index: function(batch[index], n_jobs=1),
        many=lambda windows: function(batch[:windows], n_jobs=threads),
    )
    return {"columns": columns, **json.loads(timing), "peak_memory_mb": _peak_megabytes()}


def _function(name: str, settings: dict[str, Any], fs: float) -> Callable[..., Floats]:
    """Give the call that is timed for a set, which takes windows and `n_jobs`."""
    if name != BAG_OF_WORDS:
        return partial(SETS[name].extract, fs=fs, **configured(name, settings).described())
    for key in settings:
        if key not in ("segment_length", "step", "n_words"):
            raise ValueError(f"bench sets segment_length, step and n_words of {name}, not {key!r}")
    segments = dict(settings)
    n_words = count("n_words", segments.pop("n_words", _DEFAULT_WORDS))
    length = count("segment_length", segments.get("segment_length", 128))
    words = _core.synthetic_codebook(n_words, length)
    histograms([], words, **segments)  # This only checks the settings.
    return partial(histograms, codebook=words, **segments)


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
