"""Work through batches on a Dask cluster, which repeats those of a worker that it loses."""

from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import partial
from importlib.metadata import version
from typing import Any

from distributed import Client, KilledWorker

from meltscope.app.jobs.workers import Function, Numbered, Workers, in_executor, use_one_thread
from meltscope.model.batches import Arrays
from meltscope.model.errors import InputError

_BACKLOG = 1000
_CONNECT_SECONDS = 10


@contextmanager
def open_cluster(address: str) -> Iterator[Workers]:
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}: {error}") from error
    with client:
        try:
            yield partial(_on_cluster, client)
        except KilledWorker as error:
            raise InputError("One batch killed several Dask workers. Add memory.") from error
        except CancelledError as error:
            raise InputError(f"The Dask scheduler at {address} went away.") from error


def _on_cluster(
    client: Client, function: Function, batches: Numbered
) -> Iterator[tuple[int, Arrays]]:
    on_worker = partial(_on_worker, version("meltscope"), function)
    return in_executor(client.get_executor(pure=False), _BACKLOG, on_worker, batches)


def _on_worker(release: str, function: Function, batch: Any) -> Arrays:
    if (found := version("meltscope")) != release:
        raise InputError(f"A Dask worker has Meltscope {found}. Install {release} there.")
    use_one_thread()
    return function(batch)
