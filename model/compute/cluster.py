"""Work through batches on a Dask cluster, which repeats those of a worker that it loses."""

import logging
import pickle
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, wait
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any

from distributed import Client, KilledWorker

from meltscope.model.compute.batches import Arrays
from meltscope.model.compute.fingerprint import FINGERPRINT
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
        _check_workers(client)
        try:
            yield partial(_on_cluster, client)
        except KilledWorker as error:
            raise InputError("One batch killed several Dask workers. Add memory.") from error
        except CancelledError as error:
            raise InputError(f"The Dask scheduler at {address} went away.") from error


def _on_cluster(
    client: Client, function: Function, batches: Numbered
) -> Iterator[tuple[int, Arrays]]:
    executor = client.get_executor(pure=False)
    waiting = iter(batches)
    pending: dict[Future[Arrays], int] = {}
    while True:
        for position, batch in islice(waiting, _BACKLOG - len(pending)):
            pending[executor.submit(pickle.loads, _sealed(_work, function, batch))] = position
        if not pending:
            return
        for future in wait(pending, return_when=FIRST_COMPLETED).done:
            if isinstance(future.exception(), ImportError | AttributeError):
                _check_workers(client)  # One may have joined since the start.
            yield pending.pop(future), future.result()


def _check_workers(client: Client) -> None:
    answers = client.run(pickle.loads, _sealed(bool), on_error="return")
    for address, answer in sorted(answers.items()):
        if isinstance(answer, ImportError | AttributeError):
            raise InputError(
                f"The Dask worker at {address} lacks Meltscope, or has another version of it or "
                f"of its numerical libraries ({answer}). Install the same on every worker."
            )


def _sealed(function: Callable[..., Any], *arguments: Any) -> bytes:
    """A call that is made when these bytes are unpickled.

    Dask unpickles a task on the scheduler too, and hangs if an import fails on the way. Sealed, a
    call passes the scheduler untouched, and a failed import is an ordinary error of the task.
    """
    return pickle.dumps(_Call(pickle.dumps(partial(function, *arguments))))


@dataclass(frozen=True)
class _Call:
    pickled: bytes

    def __reduce__(self) -> tuple[Any, ...]:
        return _call_if_same_method, (FINGERPRINT, self.pickled)


def _call_if_same_method(fingerprint: str, pickled: bytes) -> Any:
    if fingerprint != FINGERPRINT:
        raise ImportError(f"its fingerprint is {FINGERPRINT}, not {fingerprint}")
    return pickle.loads(pickled)()


def _work(function: Function, batch: Any) -> Arrays:
    use_one_thread()
    return function(batch)
