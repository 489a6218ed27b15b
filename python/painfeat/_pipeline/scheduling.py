"""Spreads files over threads, processes or a Dask cluster, with a bounded number in flight."""

import logging
import os
import signal
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import BrokenExecutor, CancelledError, Executor, ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from threading import Event, Thread
from typing import Any

from .._readers.source import Source
from .._util.extras import require
from .._util.process import RUNS_AS_COMMAND
from .rows import FileReport
from .worker import Job, process

_MOST_IN_A_TASK = 32
_WAIT_FOR_WORKERS = 60  # Seconds.
# From so many files of at most so many bytes, the time is Python's, which threads cannot share.
_MANY_FILES, _SMALL_FILE = 256, 2 << 20
# More threads than these would make such files slower, as they wait for each other.
_MOST_THREADS_FOR_SMALL_FILES = 4


def on_cores(sources: Sequence[Source], job: Job, cores: int) -> Generator[FileReport, None, None]:
    """Give each file's report, in order."""
    if cores == 1:
        for batch in _batches(sources, 1):
            yield from process(batch, job)
        return
    pool: Executor
    stop = Event()
    are_small = _are_many_and_small(sources)
    # Only the command may fork, as a user's program can have threads.
    if are_small and sys.platform == "linux" and RUNS_AS_COMMAND.get():
        from concurrent.futures.process import ProcessPoolExecutor
        from multiprocessing import get_context

        pool = ProcessPoolExecutor(cores, get_context("fork"), _follow_parent)
        work = partial(process, job=job)
    else:
        cores = min(cores, _MOST_THREADS_FOR_SMALL_FILES) if are_small else cores
        pool = ThreadPoolExecutor(cores)
        work = partial(process, job=job, stop=stop)
    try:
        for _, future in _submitted(sources, lambda: cores, partial(pool.submit, work)):
            while not future.done():
                wait([future], timeout=0.1)  # On Windows, Ctrl-C does not end a wait.
            yield from future.result()
    except BrokenExecutor:
        raise OSError("a worker process was killed, perhaps for lack of memory") from None
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)


def _are_many_and_small(sources: Sequence[Source]) -> bool:
    if len(sources) < _MANY_FILES:
        return False
    paths = [Path(source.path) for source in sources[:: len(sources) // 16]]
    return all(path.is_file() and path.stat().st_size <= _SMALL_FILE for path in paths)


def _follow_parent() -> None:
    """Leave Ctrl-C and hang-ups to the parent, and end when it does, however it ends."""
    from multiprocessing import parent_process

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)

    def end_with_parent() -> None:
        if parent := parent_process():
            parent.join()
        os._exit(1)

    Thread(target=end_with_parent, daemon=True).start()


def on_cluster(
    sources: Sequence[Source], job: Job, scheduler: object
) -> Generator[FileReport, None, None]:
    """Give each file's report, in order. Dask redoes the work of a worker that dies."""
    distributed = require("distributed", "dask")
    with connected(scheduler) as client:

        def submit(batch: Sequence[Source]) -> Any:  # noqa: ANN401
            return client.submit(process, batch, job, pure=False)

        def threads() -> int:
            return max(1, sum(client.nthreads().values()))

        for batch, future in _submitted(sources, threads, submit):
            try:
                yield from _result(client, future)
            except distributed.KilledWorker:
                # One file can take all of a worker's memory, so find out which.
                for source in batch:
                    try:
                        yield from _result(client, submit([source]))
                    except distributed.KilledWorker:
                        yield FileReport(source.path, error="every worker that read it died")


@contextmanager
def connected(scheduler: object) -> Iterator[Any]:
    """Give a client, from one or from its scheduler's address, and word the loss of that."""
    distributed = require("distributed", "dask")
    try:
        if isinstance(scheduler, distributed.Client):
            yield scheduler
            return
        logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
        with distributed.Client(scheduler, set_as_default=False) as client:
            yield client
    except (CancelledError, distributed.comm.CommClosedError, distributed.client.ClosedClientError):
        raise OSError("the connection to the Dask scheduler is lost") from None


def _result(client: Any, future: Any) -> list[FileReport]:  # noqa: ANN401
    while True:
        try:
            reports: list[FileReport] = future.result(timeout=_WAIT_FOR_WORKERS)
            return reports
        except TimeoutError:
            if not client.nthreads():
                raise OSError(f"the cluster has had no worker for {_WAIT_FOR_WORKERS} s") from None


def _submitted(
    sources: Sequence[Source], threads: Callable[[], int], submit: Callable[..., Any]
) -> Iterator[tuple[Sequence[Source], Any]]:
    """Give batches of sources with their futures, and keep a few more running."""
    running: deque[tuple[Sequence[Source], Any]] = deque()
    for batch in _batches(sources, threads()):
        running.append((batch, submit(batch)))
        if len(running) > 4 * threads():
            yield running.popleft()
    while running:
        yield running.popleft()


def _batches(sources: Sequence[Source], threads: int) -> Iterator[Sequence[Source]]:
    size = max(1, min(_MOST_IN_A_TASK, len(sources) // (32 * threads)))
    return (sources[start : start + size] for start in range(0, len(sources), size))
