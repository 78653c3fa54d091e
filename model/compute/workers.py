"""Where batches are worked through: in this process, on several cores or on a Dask cluster."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from numbers import Integral

import numpy as np

from meltscope.model.compute.batches import Arrays
from meltscope.model.compute.pool import (
    FORKS,
    Function,
    Numbered,
    Workers,
    one_thread,
    open_pool,
)
from meltscope.model.core.errors import InputError
from meltscope.model.core.options import Options

_COST_PER_WORKER = 15_000 if FORKS else 300_000
_LARGE_BLOCK_BYTES = 31 * 2**20  # It takes no notice of any above 32 MiB.
# The moderated null makes the same number of draws for any number of IDs.
_MODERATED_NULL_SAMPLE = 20_000


@dataclass(frozen=True)
class Compute:
    workers: int = 1
    device: str = "cpu"
    scheduler: str | None = None


def cost_of_fit(points: int, options: Options) -> int:
    """A rough size, in measured points fitted once."""
    if options.method == "moderated" and options.is_tested:
        return 2 * points + _MODERATED_NULL_SAMPLE * options.usual_null_samples
    return points * (1 + options.usual_null_samples)


def check_compute(compute: Compute) -> None:
    if not isinstance(compute.workers, Integral) or compute.workers < 1:
        raise InputError(f"workers must be a whole number from 1, not {compute.workers!r}.")
    if compute.device not in ("cpu", "cuda"):
        raise InputError(f"device must be 'cpu' or 'cuda', not {compute.device!r}.")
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
    count = min(compute.workers, cost // _COST_PER_WORKER)
    _keep_freed_memory()
    with one_thread():
        if compute.scheduler:
            from meltscope.model.compute.cluster import open_cluster

            with open_cluster(compute.scheduler) as workers:
                yield workers
        elif count < 2 or compute.device == "cuda":
            yield _in_this_process
        else:
            with open_pool(count) as workers:
                yield workers


def _keep_freed_memory() -> None:
    """glibc gives memory back to the system after each batch, only to fetch it again page by page,
    until it has seen a block freed that is this large."""
    np.empty(_LARGE_BLOCK_BYTES, np.uint8)


def _in_this_process(function: Function, batches: Numbered) -> Iterator[tuple[int, Arrays]]:
    return ((position, function(batch)) for position, batch in batches)
