"""Ways to work through batches: on this machine's cores, or on a Dask cluster."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ProcessPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from importlib.util import find_spec
from itertools import islice
from typing import Any

from meltscope.model.batches import Arrays
from meltscope.model.errors import InputError

Function = Callable[[Any], Arrays]
Numbered = Iterable[tuple[int, Any]]
# Takes (position, batch) and yields (position, output) as batches finish, in any order.
Workers = Callable[[Function, Numbered], Iterator[tuple[int, Arrays]]]

# A fork shares the loaded torch and starts in milliseconds. It is safe on Linux as long as the
# parent has run torch on one thread only. Elsewhere each worker spends seconds on imports.
_START_METHOD = "fork" if sys.platform == "linux" else "spawn"
_COST_PER_WORKER = 15_000 if _START_METHOD == "fork" else 300_000


@dataclass(frozen=True)
class Compute:
    workers: int = 1
    device: str = "cpu"
    scheduler: str | None = None


def check_compute(compute: Compute) -> None:
    if compute.scheduler and not find_spec("distributed"):
        raise InputError("--scheduler needs Dask. Install it with: pip install distributed")
    if compute.device == "cuda" and not compute.scheduler:  # A cluster brings its own GPUs.
        import torch

        if not torch.cuda.is_available():
            cause = "PyTorch finds no GPU" if torch.version.cuda else "this PyTorch is a CPU build"
            raise InputError(f"--device cuda needs an NVIDIA GPU, but {cause}. Use --device cpu.")


@contextmanager
def open_workers(compute: Compute, cost: int) -> Iterator[Workers]:
    """No more processes than a job of this cost can keep busy; for one, none at all."""
    use_one_thread()
    count = min(compute.workers, cost // _COST_PER_WORKER)
    if compute.scheduler:
        from meltscope.app.jobs.cluster import open_cluster

        with open_cluster(compute.scheduler) as workers:
            yield workers
    elif count < 2 or compute.device == "cuda":
        yield _in_this_process
    else:
        gc.freeze()  # Or each fork's collector would copy the pages that it shares.
        pool = ProcessPoolExecutor(count, multiprocessing.get_context(_START_METHOD), start_child)
        try:
            pool.submit(int)  # Fork now, before the analysis fills this process with tables.
            yield partial(in_executor, pool, 2 * count)
        finally:
            pool.shutdown(cancel_futures=True)


@cache
def use_one_thread() -> None:
    """The matrices are tiny: cores are better spent on whole batches."""
    import threadpoolctl
    import torch

    torch.set_num_threads(1)
    threadpoolctl.threadpool_limits(1)


def start_child() -> None:
    """Leave Ctrl-C to the parent, and never outlive it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    use_one_thread()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _in_this_process(function: Function, batches: Numbered) -> Iterator[tuple[int, Arrays]]:
    return ((position, function(batch)) for position, batch in batches)


def in_executor(
    executor: Executor, backlog: int, function: Function, batches: Numbered
) -> Iterator[tuple[int, Arrays]]:
    """Hand out no more than `backlog` batches at a time, so that memory holds only those."""
    waiting = iter(batches)
    pending: dict[Future[Arrays], int] = {}
    while True:
        for position, batch in islice(waiting, backlog - len(pending)):
            pending[executor.submit(function, batch)] = position
        if not pending:
            return
        for future in wait(pending, return_when=FIRST_COMPLETED).done:
            yield pending.pop(future), future.result()
