"""Where batches are worked through: in this process, on several cores or on a Dask cluster."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.util import find_spec

from meltscope.model.compute.batches import Arrays
from meltscope.model.compute.pool import (
    FORKS,
    Function,
    Numbered,
    Workers,
    open_pool,
    use_one_thread,
)
from meltscope.model.core.errors import InputError

_COST_PER_WORKER = 15_000 if FORKS else 300_000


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
        from meltscope.model.compute.cluster import open_cluster

        with open_cluster(compute.scheduler) as workers:
            yield workers
    elif count < 2 or compute.device == "cuda":
        yield _in_this_process
    else:
        with open_pool(count) as workers:
            yield workers


def _in_this_process(function: Function, batches: Numbered) -> Iterator[tuple[int, Arrays]]:
    return ((position, function(batch)) for position, batch in batches)
