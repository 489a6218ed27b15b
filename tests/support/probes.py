"""Measurements that need a process of their own. One new interpreter serves many extractors."""

import multiprocessing
import operator
import os
import pickle
import signal
import sys
import tempfile
import threading
import time
import warnings
from functools import partial
from pathlib import Path

import numpy as np

import painfeat as pf
from support.extractors import BY_NAME
from support.processes import run_python

CAN_FORK = hasattr(os, "fork")


def measure(probe, extractors, *arguments, **environment):
    """Give what `probe(extractor, *arguments)` returns, by the extractor's name."""
    names = [extractor.name for extractor in extractors]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "results.pickle")
        call = f"serve({str(path)!r}, {probe.__name__}, {names}, {arguments})"
        run_python(f"from support.probes import *; {call}", **environment)
        results = pickle.loads(path.read_bytes())
    assert list(results) == names != []
    return results


def serve(path, probe, names, arguments):
    warnings.simplefilter("ignore")
    # A fork for each, as the peak of memory is per process, and `exec` would inherit pytest's.
    call = in_a_fork if CAN_FORK else operator.call
    results = {name: call(partial(_apply, probe, name, arguments)) for name in names}
    Path(path).write_bytes(pickle.dumps(results))


def _apply(probe, name, arguments):
    return probe(BY_NAME[name], *arguments)


def in_a_fork(function):
    ours, theirs = multiprocessing.Pipe()
    child = multiprocessing.get_context("fork").Process(target=lambda: theirs.send(function()))
    child.start()
    theirs.close()  # So that a child that fails ends the wait.
    result = ours.recv()
    child.join()
    return result


def simd_level_and_values(extractor):
    return pf.simd_level(), np.concatenate(extractor.by_window(extractor.windows(5, 2001), 5))


def seconds_to_obey_ctrl_c(extractor, count, n, n_jobs):
    signal.signal(signal.SIGINT, signal.default_int_handler)
    length = min(n, extractor.max_samples or n)
    window = np.tile((20 * extractor.windows(2**16)).astype("u1"), 1 + length // 2**16)[:length]
    x = np.broadcast_to(window, (count * n // length, length))
    start = time.monotonic()
    # The timer can only fire if the GIL is released.
    threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
    try:
        extractor(x, n_jobs=n_jobs)
    except KeyboardInterrupt:
        return time.monotonic() - start - 0.2
    raise AssertionError(f"{extractor.name} ended before Ctrl-C")


def a_child_agrees_after_threads_ran(extractor):
    x = np.tile(extractor.windows(2000), (70, 1))  # Enough for two threads.

    def last_row():
        return extractor.by_window(x, 70, n_jobs=2)[-1].tobytes()

    return last_row() == in_a_fork(last_row)


def peak_bytes_beyond_the_output(extractor):
    """After a few windows and then after many, on one thread, and then on two."""
    import resource

    def peak():
        bytes_per_unit = 1 if sys.platform == "darwin" else 1024
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * bytes_per_unit

    window = extractor.windows(20_000).astype("f4")
    before, peaks = peak(), []
    few, many = (2, 6) if extractor.is_quadratic else (16, 200)
    for count, n_jobs in [(few, 1), (many, 1), (many, 2)]:
        result = extractor(np.broadcast_to(window, (count, 20_000)), n_jobs=n_jobs)
        peaks.append(peak() - before - 3 * result.nbytes)
    return peaks
