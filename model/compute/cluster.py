"""Work through batches on a Dask cluster, which repeats those of a worker that it loses."""

import logging
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, wait
from contextlib import contextmanager
from functools import partial
from importlib.metadata import version
from itertools import islice
from typing import Any

from distributed import Client, KilledWorker

from meltscope.model.compute.batches import Arrays
from meltscope.model.compute.pool import Function, Numbered, Workers, use_one_thread
from meltscope.model.core.errors import InputError

_BACKLOG = 1000  # Batches in the cluster's memory at once.
_CONNECT_SECONDS = 10

log = logging.getLogger(__name__)


@contextmanager
def open_cluster(address: str) -> Iterator[Workers]:
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}: {error}") from error
    with client:
        if not client.nthreads():
            log.warning("The Dask scheduler at %s has no workers yet. Waiting for one.", address)
        try:
            yield partial(_on_cluster, client)
        except KilledWorker as error:
            raise InputError("One batch killed several Dask workers. Add memory.") from error
        except CancelledError as error:
            raise InputError(f"The Dask scheduler at {address} went away.") from error


def _on_cluster(
    client: Client, function: Function, batches: Numbered
) -> Iterator[tuple[int, Arrays]]:
    executor, release = client.get_executor(pure=False), version("meltscope")
    waiting = iter(batches)
    pending: dict[Future[Arrays], int] = {}
    while True:
        for position, batch in islice(waiting, _BACKLOG - len(pending)):
            pending[executor.submit(_on_worker, release, function, batch)] = position
        if not pending:
            return
        for future in wait(pending, return_when=FIRST_COMPLETED).done:
            yield pending.pop(future), future.result()


def _on_worker(release: str, function: Function, batch: Any) -> Arrays:
    if (found := version("meltscope")) != release:
        raise InputError(f"A Dask worker has Meltscope {found}. Install {release} there.")
    use_one_thread()
    return function(batch)
