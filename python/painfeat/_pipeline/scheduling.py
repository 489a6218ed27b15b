"""Spreads sources over threads or a Dask cluster, with a bounded number in flight."""

import logging
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from threading import Event
from typing import Any

from .._readers.source import Source
from .._util.extras import require
from .sources import Job, SourceResult, process

_MOST_IN_A_TASK = 16
_WAIT_FOR_WORKERS = 60  # Seconds.


def on_threads(
    sources: Sequence[Source], job: Job, threads: int
) -> Generator[SourceResult, None, None]:
    """Give each source's result, in order."""
    if threads == 1:
        for source in sources:
            yield from process([source], job)
        return
    pool, stop = ThreadPoolExecutor(threads), Event()
    try:
        for _, future in _ahead(sources, lambda: threads, partial(pool.submit, stop=stop), job):
            yield from future.result()
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)


def on_cluster(
    sources: Sequence[Source], job: Job, scheduler: object
) -> Generator[SourceResult, None, None]:
    """Give each source's result, in order. Dask redoes the work of a worker that dies."""
    distributed = require("distributed", "dask")
    with ExitStack() as stack:
        stack.enter_context(_telling_of_a_lost_scheduler(distributed))
        client: Any = scheduler
        if not isinstance(client, distributed.Client):
            logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
            client = stack.enter_context(distributed.Client(scheduler, set_as_default=False))

        def submit(*call: object) -> Any:  # noqa: ANN401
            return client.submit(*call, pure=False)

        def threads() -> int:
            return max(1, sum(client.nthreads().values()))

        for batch, future in _ahead(sources, threads, submit, job):
            try:
                yield from _result(client, future)
            except distributed.KilledWorker:
                # One file can take all of a worker's memory, so find out which.
                for source in batch:
                    try:
                        yield from _result(client, submit(process, [source], job))
                    except distributed.KilledWorker:
                        yield SourceResult(source.path, error="every worker that read it died")


@contextmanager
def _telling_of_a_lost_scheduler(distributed: Any) -> Iterator[None]:  # noqa: ANN401
    try:
        yield
    except (CancelledError, distributed.comm.CommClosedError, distributed.client.ClosedClientError):
        raise OSError("the connection to the Dask scheduler is lost") from None


def _result(client: Any, future: Any) -> list[SourceResult]:  # noqa: ANN401
    while True:
        try:
            results: list[SourceResult] = future.result(timeout=_WAIT_FOR_WORKERS)
            return results
        except TimeoutError:
            if not client.nthreads():
                raise OSError(f"the cluster has had no worker for {_WAIT_FOR_WORKERS} s") from None


def _ahead(
    sources: Sequence[Source],
    threads: Callable[[], int],
    submit: Callable[..., Any],
    job: Job,
) -> Iterator[tuple[Sequence[Source], Any]]:
    """Give batches of sources with their futures, and keep a few more running."""
    size = max(1, min(_MOST_IN_A_TASK, len(sources) // (64 * threads())))
    running: deque[tuple[Sequence[Source], Any]] = deque()
    for start in range(0, len(sources), size):
        batch = sources[start : start + size]
        running.append((batch, submit(process, batch, job)))
        if len(running) > 4 * threads():
            yield running.popleft()
    while running:
        yield running.popleft()
