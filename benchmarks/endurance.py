"""Upload, fit and view many data sets in a row, and watch the server for growth."""

import time

import psutil

from benchmarks.operations import QUIET, print_table, scratch_workspace, sizes, total
from benchmarks.visitor import Visitor, analysis_at
from meltscope.model.simulate import simulate
from tests.app.running import csv_bytes, running_server, wait_until


def heap_megabytes(process):
    """Without the libraries' own pages, which come and go with the machine's other programs."""
    memory = process.memory_info()
    return (memory.rss - memory.shared) / 1e6


MEASURES = {
    "Memory, MB": heap_megabytes,
    "Processes": lambda _: 1,
    "Threads": psutil.Process.num_threads,
    "Open files": psutil.Process.num_fds,
}


def main():
    size = sizes(__doc__, fits=200, ids=30)
    # The caches of tables and figures fill during the first quarter.
    marks = [size.fits * quarter // 4 for quarter in (1, 2, 3, 4)]
    seen = {name: [] for name in MEASURES}
    with scratch_workspace() as workspace, running_server(workspace.path, **QUIET) as server:
        visitor, process = Visitor(server.url), psutil.Process(server.process.pid)
        for number in range(1, size.fits + 1):
            fit_and_view(visitor, workspace, simulate(size.ids, seed=number).table)
            if number in marks:
                time.sleep(1)  # For the last callback's thread to end.
                for name, measure in MEASURES.items():
                    seen[name].append(total(process, measure))
    print_table(
        ("After this many fits", columns(marks), ""),
        *((name, columns(values), "no growth") for name, values in seen.items()),
    )


def fit_and_view(visitor, workspace, table):
    # The quickest test: the server does the same whatever a job computes.
    address = visitor.submit(visitor.upload(csv_bytes(table)), method="gpmelt", null_samples=1)
    analysis = analysis_at(workspace, address)
    wait_until(lambda: analysis.record.state != "queued")
    assert analysis.record.state == "done", analysis.record.error
    visitor.open(address)
    visitor.view(visitor.table()[0])


def columns(values):
    return "".join(f"{value:6.0f}" for value in values)


if __name__ == "__main__":
    main()
