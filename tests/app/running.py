"""A real `meltscope serve` and small data to put in it, for tests and benchmarks."""

import io
import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass, fields

import pandas as pd
import psutil
import requests

from meltscope.model.core.options import Options
from meltscope.model.core.records import as_builtins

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


def free_port(besides=None):
    """Any free port, or the first from MELTSCOPE_TEST_PORT on."""
    for port in range(int(os.environ.get("MELTSCOPE_TEST_PORT", 0)), 2**16):
        with suppress(OSError), socket.create_server(("127.0.0.1", port)) as probe:
            if probe.getsockname()[1] != besides:
                return probe.getsockname()[1]
    raise RuntimeError("No port is free.")


@contextmanager
def running_server(data_dir, *flags, port=None, **popen):
    place = ["--port", str(port or free_port()), "--data-dir", str(data_dir)]
    command = [*MELTSCOPE, "serve", *place, *flags]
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


def add_dataset(workspace, table, name="Simulated", *, simulated=True, **choices):
    """Store a long table as if it had been uploaded."""
    dataset = workspace.create_dataset(name, simulated=simulated)
    dataset.add_file("table.csv", io.BytesIO(csv_bytes(table)))
    dataset.read(**choices)
    return dataset


def add_analysis(dataset, options=None, name=None):
    """Store a finished analysis, fitted in this process."""
    from meltscope.model.analysis import analyse

    analysis = dataset.new_analysis(options or Options(), name)
    analysis.save_result(analyse(dataset.experiment, analysis.options))
    analysis.update(state="done")
    return analysis


def assert_same_tables(first, second):
    """Two experiments or two results, to the last bit."""
    for field in (each for each in fields(first) if each.compare):
        one, other = getattr(first, field.name), getattr(second, field.name)
        if isinstance(one, pd.DataFrame):
            pd.testing.assert_frame_equal(one, other, check_exact=True, obj=field.name)
        else:
            assert as_builtins(one) == as_builtins(other), field.name
