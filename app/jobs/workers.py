"""Ways to work through batches: on this machine's cores, or on a Dask cluster."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ProcessPoolExecutor, as_completed
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

from meltscope.model.batches import Arrays
from meltscope.model.errors import InputError

Function = Callable[[Any], Arrays]
# Yields (position, output) as batches finish, in any order.
Workers = Callable[[Function, Mapping[int, Any]], Iterator[tuple[int, Arrays]]]

# A fork shares the loaded torch and starts in milliseconds. It is safe on Linux as long as the
# parent has run torch on one thread only. Elsewhere each worker spends seconds on imports.
_START_METHOD = "fork" if sys.platform == "linux" else "spawn"
_COST_PER_WORKER = 5_000 if _START_METHOD == "fork" else 100_000


@dataclass(frozen=True)
class Compute:
    workers: int = 1
    device: str = "cpu"
    scheduler: str | None = None


def check_device(compute: Compute) -> None:
    """On a cluster the GPUs belong to the workers, so there is nothing to check here."""
    if compute.device == "cuda" and not compute.scheduler:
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
        pool = ProcessPoolExecutor(count, multiprocessing.get_context(_START_METHOD), start_child)
        try:
            pool.submit(int)  # Fork now, before the analysis fills this process with tables.
            yield partial(_in_pool, pool)
        finally:
            pool.shutdown(cancel_futures=True)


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


def _in_this_process(
    function: Function, batches: Mapping[int, Any]
) -> Iterator[tuple[int, Arrays]]:
    return ((position, function(batch)) for position, batch in batches.items())


def _in_pool(
    pool: ProcessPoolExecutor, function: Function, batches: Mapping[int, Any]
) -> Iterator[tuple[int, Arrays]]:
    positions = {pool.submit(function, batch): position for position, batch in batches.items()}
    return ((positions[future], future.result()) for future in as_completed(positions))
