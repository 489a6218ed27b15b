"""What a second thread gains, beside what the machine gives two processes that share nothing."""

import statistics
import time
from collections.abc import Callable
from functools import partial
from multiprocessing import get_context
from multiprocessing.queues import Queue
from multiprocessing.synchronize import Barrier

import painfeat as pf
from compare_rows import laboratory, table_maker
from measure import report

PEERS: list[str] = []
HEADER = ["Work", "Two threads", "Two processes", "Share of the machine's gain"]
ROUNDS = 15


def work(name: str, threads: int) -> Callable[[], object]:
    """Give a call on eight synthetic hours at 512 Hz, or on one for a slow set."""
    eda = laboratory(1 if name == "catch22" else 8)
    if name == "flagged hcf":
        return table_maker([pf.io.Signal(eda, fs=512, name="EDA")], 5.5, threads)
    windows = eda[: len(eda) // 2816 * 2816].reshape(-1, 2816)
    rate = {} if name == "catch22" else {"fs": 512}
    return partial(getattr(pf, name), windows, n_jobs=threads, **rate)


def seconds_of(call: Callable[[], object]) -> float:
    """Time one call."""
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def beside(name: str, start: Barrier, seconds: "Queue[float]") -> None:
    """Do the same work in another process, whenever the first does."""
    call = work(name, 1)
    for _ in range(ROUNDS):
        start.wait()
        seconds.put(seconds_of(call))


def run() -> None:
    """Print the rows."""
    context = get_context("spawn")
    for name in ("hcf", "catch22", "flagged hcf"):
        one, two = work(name, 1), work(name, 2)
        start, theirs = context.Barrier(2), context.Queue()
        other = context.Process(target=beside, args=(name, start, theirs))
        other.start()
        rounds = []
        for _ in range(ROUNDS):
            start.wait()
            side_by_side = (seconds_of(one) + theirs.get()) / 2
            rounds.append((seconds_of(one), seconds_of(two), side_by_side))
        other.join()
        alone, threaded, side_by_side = map(statistics.median, zip(*rounds, strict=True))
        threads, processes = alone / threaded, 2 * alone / side_by_side
        report(name, f"{threads:.2f} ×", f"{processes:.2f} ×", f"{threads / processes:.0%}")
