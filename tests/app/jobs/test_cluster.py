"""On a real Dask scheduler with worker processes."""

import json
import socket
import subprocess
import sys
from contextlib import ExitStack

import pytest

from meltscope.app.jobs.batch_map import BatchMap
from meltscope.model.analysis import analyse
from meltscope.model.compute import cluster
from meltscope.model.compute.workers import Compute, open_workers
from meltscope.model.core.errors import InputError
from meltscope.model.core.options import Options
from meltscope.model.gp import batching
from meltscope.model.read.load import from_frame
from meltscope.model.simulate import simulate
from tests.app.running import assert_same_tables, free_port, wait_until

WITHOUT_MELTSCOPE = "import sys; sys.modules['meltscope'] = None"
ANOTHER_VERSION = "from meltscope.model.compute import fingerprint; fingerprint.FINGERPRINT = 'a'"


@pytest.fixture
def dask(tmp_path):
    """The address of a scheduler that lacks Meltscope, and a function that starts a worker."""
    with ExitStack() as stack:

        def start(role, setup, *flags):
            script = f"{setup}\nfrom distributed.cli.dask_{role} import main; main()"
            quiet = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
            shared = ["--scheduler-file", str(tmp_path / "scheduler.json")]
            command = [sys.executable, "-c", script, *flags, *quiet, *shared]
            process = stack.enter_context(subprocess.Popen(command))
            stack.callback(process.kill)
            return process

        def address():
            try:
                return json.loads((tmp_path / "scheduler.json").read_text())["address"]
            except (OSError, ValueError):
                return None

        start("scheduler", WITHOUT_MELTSCOPE, "--port", str(free_port()))
        flags = ["--no-nanny", "--nthreads", "1", "--local-directory", str(tmp_path)]
        yield wait_until(address), lambda setup="": start("worker", setup, *flags)


@pytest.mark.parametrize("setup", [WITHOUT_MELTSCOPE, ANOTHER_VERSION], ids=["none", "another"])
def test_a_worker_without_this_meltscope_is_named(dask, setup):
    address, start_worker = dask
    refused = pytest.raises(InputError, match=r"worker at tcp://127\.0\.0\.1:\d+ lacks Meltscope")
    with cluster.open_cluster(address) as workers, refused:
        start_worker(setup)  # It joins late.
        list(workers(dict, [(0, {})]))
    with refused, cluster.open_cluster(address):
        pass


def test_losing_a_worker_midway_changes_nothing(dask, monkeypatch):
    address, start_worker = dask
    victim, _ = start_worker(), start_worker()
    with cluster.Client(address, set_as_default=False) as client:
        client.wait_for_workers(2)
    # Small batches. Only this process sees that, so the test avoids GPMelt's null, which reads it.
    monkeypatch.setitem(batching.BATCH_CELLS, "cpu", 400)
    experiment, options = from_frame(simulate(60).table), Options(null_samples=1)

    def kill_midway(stage, done, total):
        if 0 < done < total - 1:
            victim.kill()

    with open_workers(Compute(scheduler=address), cost=1) as workers:
        result = analyse(experiment, options, map_batches=BatchMap(workers, kill_midway))
    assert victim.wait(10) == -9
    assert_same_tables(result, analyse(experiment, options))


def test_a_scheduler_that_is_not_there_is_explained(monkeypatch):
    monkeypatch.setattr(cluster, "_CONNECT_SECONDS", 0.2)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        compute = Compute(scheduler=f"tcp://127.0.0.1:{unused.getsockname()[1]}")
        with pytest.raises(InputError, match="No Dask scheduler"), open_workers(compute, cost=1):
            pass
