"""A real `meltscope serve` and small data to put in it, for tests and benchmarks."""

import io
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass, fields

import pandas as pd
import psutil
import requests

from meltscope.model.options import Options

MELTSCOPE = [sys.executable, "-m", "meltscope.app"]


@dataclass(frozen=True)
class Running:
    process: subprocess.Popen
    link: str  # As printed, with the token if there is one.

    @property
    def url(self):
        return self.link.partition("?")[0].rstrip("/")

    def descendants(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def job_processes(self):
        """Jobs and their workers, without the server's own two helpers."""
        helpers = psutil.Process(self.process.pid).children()
        return [process for process in self.descendants() if process not in helpers]


@contextmanager
def running_server(data_dir, *flags, **popen):
    command = [*MELTSCOPE, "serve", "--port", "0", "--data-dir", str(data_dir), *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **popen) as process:
        try:
            printed = process.stdout.readline()
            assert printed, "The server did not start."
            yield Running(process, printed.split()[-1])
        finally:
            process.terminate()


def new_session():
    session = requests.Session()
    session.trust_env = False  # No proxy between a test and its server.
    return session


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (answer := condition()):
        assert time.monotonic() < deadline, "Waited in vain."
        time.sleep(0.01)
    return answer


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def csv_bytes(table):
    return table.to_csv(index=False).encode()


def add_dataset(workspace, table, name="Simulated", *, simulated=True):
    """Store a long table as if it had been uploaded."""
    dataset = workspace.create_dataset(name, simulated=simulated)
    dataset.add_file("table.csv", io.BytesIO(csv_bytes(table)))
    dataset.read()
    return dataset


def add_run(dataset, options=None, name=None):
    """Store a finished run, fitted in this process."""
    from meltscope.model.analysis import analyse

    run = dataset.new_run(options or Options(), name)
    run.save_result(analyse(dataset.experiment, run.options))
    run.update(state="done")
    return run


def assert_same_tables(first, second):
    """Two experiments or two results, to the last bit."""
    for field in fields(first):
        one, other = getattr(first, field.name), getattr(second, field.name)
        if isinstance(one, pd.DataFrame):
            pd.testing.assert_frame_equal(one, other, check_exact=True, obj=field.name)
        else:
            assert one == other, field.name
