"""Worker processes on this machine, each with a pipe of its own.

The standard library's pools share one pipe, and wait for ever if a worker is killed in mid-reply.
"""

import gc
import multiprocessing
import os
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from itertools import islice
from multiprocessing.connection import Connection, wait
from typing import Any

from meltscope.model.compute.batches import Arrays

Function = Callable[[Any], Arrays]
Numbered = Iterable[tuple[int, Any]]
# Takes (position, batch) and yields (position, output) as batches finish, in any order.
Workers = Callable[[Function, Numbered], Iterator[tuple[int, Arrays]]]

# A fork shares the loaded torch and starts in milliseconds. It is safe on Linux as long as the
# parent has run torch on one thread only. Elsewhere each worker spends seconds on imports.
FORKS = sys.platform == "linux"


class WorkerLost(Exception):
    """A worker process died."""


@contextmanager
def open_pool(count: int) -> Iterator[Workers]:
    """Open it before the analysis fills this process with tables, which forks would hold on to."""
    context: Any = multiprocessing.get_context("fork" if FORKS else "spawn")
    with ExitStack() as stack:
        if not gc.get_freeze_count():
            stack.callback(gc.unfreeze)
        gc.freeze()  # Or each fork's collector would copy the pages that it shares.
        pipes = []
        for _ in range(count):
            pipe, workers_end = context.Pipe()
            pipes.append(stack.enter_context(pipe))
            process = context.Process(target=_work, args=(workers_end,))
            with workers_end:
                process.start()
            stack.callback(process.join)
            stack.callback(process.kill)
        yield partial(_hand_out, pipes)


def _hand_out(
    pipes: list[Connection], function: Function, batches: Numbered
) -> Iterator[tuple[int, Arrays]]:
    waiting = iter(batches)
    busy: dict[Any, int] = {}

    def feed(pipe: Connection) -> None:
        for position, batch in islice(waiting, 1):
            pipe.send((function, batch))
            busy[pipe] = position

    with _noticing_loss():
        for pipe in pipes:
            feed(pipe)
    while busy:
        ready: Any = wait(list(busy))[0]
        with _noticing_loss():
            position, output = busy.pop(ready), ready.recv()
            feed(ready)  # First, so that it works while its last output is stored.
        if isinstance(output, Exception):
            raise output
        yield position, output


@contextmanager
def _noticing_loss() -> Iterator[None]:
    try:
        yield
    except (EOFError, OSError) as error:
        raise WorkerLost("A worker was killed, most likely for lack of memory.") from error


def _work(pipe: Connection) -> None:
    start_child()
    while True:
        function, batch = pipe.recv()
        try:
            output: Arrays | Exception = function(batch)
        except Exception as error:
            error.add_note(traceback.format_exc())  # A pickled error loses its traceback.
            output = error
        pipe.send(output)


def start_child() -> None:
    """Leave Ctrl-C to the parent, and never outlive it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    use_one_thread()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


@cache
def use_one_thread() -> None:
    """For the rest of this process."""
    one_thread()


def one_thread() -> ExitStack:
    """The matrices are tiny: cores are better spent on whole batches. Leaving the stack gives the
    caller's own program its threads back."""
    import scipy.linalg  # noqa: F401 (the limit reaches only libraries that are loaded)
    import threadpoolctl
    import torch

    undoing = ExitStack()
    undoing.callback(torch.set_num_threads, torch.get_num_threads())
    torch.set_num_threads(1)
    undoing.enter_context(threadpoolctl.threadpool_limits(1))
    return undoing
