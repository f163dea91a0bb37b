"""Ordered parallel maps, on this machine's threads or on a Dask cluster, with the same results."""

import os
import secrets
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import ContextVar, copy_context
from functools import partial
from itertools import chain, islice
from queue import Empty, Queue
from threading import Event, Thread
from typing import Any, TypeVar

from cinetaxa.errors import InputError, SourceError
from cinetaxa.fingerprint import code_digest

Shared = TypeVar("Shared")
Block = TypeVar("Block")
Result = TypeVar("Result")

CONNECT_SECONDS = 10.0
WORKER_SECONDS = 60.0
"""How long a cluster may be without any working worker before the work is given up."""

_OTHER_CODE = "On the Dask cluster, {} lacks cinetaxa or has another version. Install this one there."

_client: ContextVar[Any] = ContextVar("client", default=None)
_inside_block: ContextVar[bool] = ContextVar("inside_block", default=False)


def spans(total: int, size: int) -> list[slice]:
    """`range(total)` in consecutive slices of at most `size` (at least 1)."""
    size = max(size, 1)
    return [slice(start, min(start + size, total)) for start in range(0, total, size)]


@contextmanager
def cluster(address: str | None) -> Iterator[None]:
    """Send every `map_blocks` inside this block to a Dask scheduler. `None` changes nothing."""
    if address is None:
        yield
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--dask needs Dask: pip install 'cinetaxa[dask]'.") from None
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except OSError:
        raise SourceError(f"No Dask scheduler answers at {address}; start `dask scheduler` there.") from None
    except (ValueError, RuntimeError, TypeError) as error:
        raise InputError(f"--dask {address}: {error}. Write tcp://HOST:PORT.") from None
    token = _client.set(client)
    try:
        _check_installations(client)
        yield
    finally:
        _client.reset(token)
        client.close()


def _check_installations(client: Any) -> None:
    """Refuse a cluster whose scheduler or workers lack cinetaxa, or have other code."""

    # A nested function travels by value, so it also runs where cinetaxa is missing.
    def installed() -> str | None:
        try:
            from cinetaxa.fingerprint import code_digest
        except ImportError:
            return None
        return code_digest()

    found = {"the scheduler": client.run_on_scheduler(installed)} | client.run(installed, on_error="ignore")
    for machine, digest in found.items():
        if digest != code_digest():
            raise InputError(_OTHER_CODE.format(machine))


def map_blocks(
    function: Callable[[Shared, Block], Result], shared: Shared, blocks: Iterable[Block]
) -> Iterator[Result]:
    """Yield `function(shared, block)` for each block, in order, working only a few blocks ahead.

    Blocks run side by side, so `function` must not change `shared`. It gets one BLAS thread, and a
    `map_blocks` inside it runs in sequence. On a cluster `shared` travels once to each worker.
    """
    blocks = iter(blocks)
    first = list(islice(blocks, 2))
    blocks = chain(first, blocks)
    if len(first) < 2 or _inside_block.get():
        return (function(shared, block) for block in blocks)
    if _client.get() is None:
        return _on_threads(function, shared, blocks)
    return _on_cluster(_client.get(), function, shared, blocks)


def _run(function: Callable[[Shared, Block], Result], shared: Shared, block: Block) -> Result:
    token = _inside_block.set(True)
    try:
        return function(shared, block)
    finally:
        _inside_block.reset(token)


def _submitted_ahead(futures: Iterator[Any], count: int) -> Iterator[Any]:
    """Yield the futures in order, with `count` more already submitted."""
    waiting = deque(islice(futures, count))
    while waiting:
        waiting.extend(islice(futures, 1))
        yield waiting.popleft()


def map_on_threads(
    function: Callable[[Block], Result], blocks: Iterable[Block], *, threads: int, ahead: int
) -> Iterator[Result]:
    """Yield `function(block)` for each block, in order, with at most `ahead` more blocks under way."""
    pool = ThreadPoolExecutor(threads)
    futures = (pool.submit(copy_context().run, function, block) for block in blocks)
    try:
        for future in _submitted_ahead(futures, ahead):
            yield future.result()
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def side_thread() -> Iterator[Callable[..., Future[Any]]]:
    """Yield `submit(function, *arguments)`, whose jobs run in order on one more thread.

    Each of the two threads gets one BLAS thread. Where only one thread is allowed, a job runs at once.
    """
    alone = _thread_count() == 1 or _inside_block.get()

    def submit(function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        future = pool.submit(copy_context().run, function, *arguments)
        if alone:
            future.result()
        return future

    pool = ThreadPoolExecutor(1)
    try:
        with _one_blas_thread():
            yield submit
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def prefetched(blocks: Iterable[Block], ahead: int) -> Iterator[Iterator[Block]]:
    """Start iterating at once on a background thread, and yield an iterator over the same blocks.

    The thread is a daemon and not a pool's, because one that waits on a pipe must not keep the process alive.
    """
    queue: Queue[tuple[Block] | BaseException | None] = Queue(ahead)
    stop = Event()

    def produce() -> None:
        try:
            for block in blocks:
                if stop.is_set():
                    return
                queue.put((block,))
            queue.put(None)
        except BaseException as error:
            queue.put(error)

    def consume() -> Iterator[Block]:
        while (item := queue.get()) is not None:
            if isinstance(item, BaseException):
                raise item
            yield item[0]

    thread = Thread(target=produce, daemon=True)
    thread.start()
    try:
        yield consume()
    finally:
        stop.set()
        with suppress(Empty):
            while True:
                queue.get_nowait()
        thread.join(timeout=2)


def _thread_count() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    asked = os.environ.get("OMP_NUM_THREADS", "")
    # Each thread holds a block in memory, so their number is bounded unless the user sets it.
    return max(int(asked), 1) if asked.isdecimal() else min(cores, 8)


def _one_blas_thread() -> Any:
    from threadpoolctl import threadpool_limits

    return threadpool_limits(1, "blas")


def _on_threads(
    function: Callable[[Shared, Block], Result], shared: Shared, blocks: Iterator[Block]
) -> Iterator[Result]:
    threads = _thread_count()
    with _one_blas_thread():
        yield from map_on_threads(partial(_run, function, shared), blocks, threads=threads, ahead=threads + 1)


def _itself(value: Any) -> Any:
    """Return the value. Wrapping a value in this keeps Dask from searching it for keys and tasks."""
    return value


def _run_remotely(
    code: str, function: Callable[[Any, Any], Result], shared: Any, block: Callable[[], Any]
) -> Result:
    if code != code_digest():  # a worker may have joined since the cluster was checked
        raise InputError(_OTHER_CODE.format("a worker"))
    with _one_blas_thread():
        return _run(function, shared, block())


def _on_cluster(
    client: Any, function: Callable[[Shared, Block], Result], shared: Shared, blocks: Iterator[Block]
) -> Iterator[Result]:
    from distributed import KilledWorker

    token = secrets.token_hex(16)

    def submit(key: object, task: Callable[..., Any], *arguments: Any) -> Any:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return client.submit(task, *arguments, key=key)

    try:
        # Scattered data dies with its worker. A task's result is made again from the scheduler's copy.
        common = submit(f"shared-{token}", partial(_itself, shared))
        # Keys of one group are dealt to all workers; others would crowd the one that holds `common`.
        futures = (
            submit(
                (f"block-{token}", number),
                _run_remotely,
                code_digest(),
                function,
                common,
                partial(_itself, block),
            )
            for number, block in enumerate(blocks)
        )
        for future in _submitted_ahead(futures, 4 * max(sum(client.nthreads().values()), 2)):
            yield _result(client, future)
    except (KilledWorker, CancelledError, ConnectionError) as error:
        raise SourceError(f"The Dask cluster failed before the work was done: {error}") from None
    except ImportError:
        raise InputError(_OTHER_CODE.format("a worker")) from None


def _result(client: Any, future: Any) -> Any:
    earlier: set[str] = set()
    while True:
        try:
            return future.result(timeout=WORKER_SECONDS)
        except TimeoutError:
            if future.done():
                return future.result()
            states = {worker["status"] for worker in client.scheduler_info(n_workers=-1)["workers"].values()}
            # A pause may be brief, so only one that outlasts a whole wait ends the work.
            if states == {"paused"} == earlier:
                raise SourceError(
                    "All Dask workers are paused for lack of memory; raise their --memory-limit."
                ) from None
            earlier = states
            if not states:
                raise SourceError("The Dask cluster has no worker; start `dask worker ADDRESS`.") from None
