import multiprocessing
import os
import signal
from multiprocessing.connection import Connection
from types import SimpleNamespace

import numpy as np
import pytest

from meltscope.model.compute.pool import WorkerLost, open_pool, use_one_thread
from meltscope.model.compute.workers import Compute, open_workers
from meltscope.model.core.errors import InputError


def repeat(number):
    if number < 0:
        raise InputError("Negative.")
    return {"repeated": np.full(100_000, number)}


def die_in_mid_reply(number):
    def send_a_part(pipe, content):
        os.write(pipe.fileno(), content[:10])
        if len(content) > 10:
            os.kill(os.getpid(), signal.SIGKILL)

    if number == 1:
        Connection._send = send_a_part
    return repeat(number)


@pytest.fixture
def workers():
    use_one_thread()
    before = multiprocessing.active_children()
    with open_pool(2) as workers:
        yield workers
    assert multiprocessing.active_children() == before


@pytest.mark.parametrize("count", [0, 1, 7])
def test_each_batch_comes_back_under_its_position(workers, count):
    outputs = dict(workers(repeat, ((at, 10 * at) for at in range(count))))
    assert {at: output["repeated"][-1] for at, output in outputs.items()} == {
        at: 10 * at for at in range(count)
    }


def test_a_workers_error_is_raised_here(workers):
    with pytest.raises(InputError, match="Negative"):
        list(workers(repeat, enumerate([1, -1, 2])))


def test_a_worker_killed_in_mid_reply_is_noticed(workers):
    with pytest.raises(WorkerLost):
        list(workers(die_in_mid_reply, enumerate(range(4))))


def process_of(batch):
    return {"process": np.array(os.getpid())}


def test_beside_a_gpu_the_other_batches_still_go_to_the_workers():
    with open_workers(Compute(2, "cuda"), cost=10**9) as workers:
        on_gpu, on_cores = (
            {int(output["process"]) for _, output in workers(process_of, enumerate([batch] * 4))}
            for batch in (SimpleNamespace(device="cuda"), np.zeros(1))
        )
    assert on_gpu == {os.getpid()}
    assert len(on_cores - on_gpu) == 2
