"""Large simulated exports from upload to summary, and how soon too large an input is refused."""

import gzip
import io
import re
import tempfile
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import psutil
import pyarrow as pa
import pyarrow.csv

from benchmarks.operations import QUIET, print_table, sizes
from benchmarks.visitor import Visitor
from meltscope.model.read.files.limits import LIMITS
from tests.app.running import running_server
from tests.model.read import exports

MEMORY_CAP = 1_500_000_000  # The kernel refuses the server more than this.


def main():
    megabytes = sizes(__doc__, megabytes=200).megabytes
    rows = []
    for name, export in EXPORTS.items():
        small, large = grown(export, megabytes)
        tenth, whole = upload(small), upload(large)
        assert whole.problem is None, whole.problem
        rows += [
            (f"{name}, {len(large) / 1e6:.0f} MB", f"{whole.seconds:.1f} s", "at most 20 s"),
            ("  the server's peak memory", f"{whole.peak:,.0f} MB", "at most 1,500 MB"),
            ("  its CPU time", f"{whole.cpu:.1f} s", ""),
            ("  against a tenth of the rows", f"{whole.cpu / tenth.cpu:.1f} times", "at most 12"),
            ("  against pandas.read_csv alone", f"{whole.cpu / baseline(large):.1f} times", ""),
        ]
    for name, content in too_large():
        cost = upload(content, MEMORY_CAP)
        assert "which is the limit" in cost.problem, cost.problem
        measured = f"{cost.seconds:.1f} s ({cost.cpu:.1f} s CPU), {cost.peak:,.0f} MB"
        rows.append((f"Refusing {name}", measured, f"2 s, within {MEMORY_CAP / 1e6:,.0f} MB"))
    print_table(*rows)


def precursors(table):
    """DIA-NN's report has some sixty columns, few of them needed."""
    report = exports.diann_report(table)["report.tsv"]
    return report.assign(**{f"Score.{number}": 0.123456 for number in range(40)})


def spectra(table):
    """With the temperatures in the names, so that no second file is needed."""
    matches = exports.discoverer_spectra(table)["psms.txt"]
    names = {
        f"Abundance: {channel}": f"Abundance: {channel}, {degrees:g}C"
        for channel, degrees in exports.BY_CHANNEL.to_numpy()
    }
    return pd.concat([matches.rename(columns=names)] * 5)


EXPORTS = {
    "A plain long table": lambda table: table,
    "DIA-NN's report": precursors,
    "Spectrum matches": spectra,
    "MaxQuant's proteins": lambda table: exports.maxquant_label_free(table)["proteinGroups.txt"],
}


def grown(export, megabytes):
    """Copies of 200 proteins under new names: a tenth of the rows, and about this size."""
    header, _, body = export(exports.truth(200)).to_csv(index=False).encode().partition(b"\n")
    tenth = max(1, round(megabytes * 1e5 / (len(body) + 3 * body.count(b"SIM"))))
    copies = [body.replace(b"SIM", b"S%05d" % number) for number in range(10 * tenth)]
    return (b"".join([header, b"\n", *copies[:count]]) for count in (tenth, 10 * tenth))


def too_large():
    header = b"protein,condition,replicate,temperature,value\n"
    block = gzip.compress(b"A,x,1,37,1\n" * 1_000_000)
    yield "a small gzip of 10 GB", gzip.compress(header) + block * 900
    commas = gzip.compress(b"," * 1_000_000)
    yield "one line of 1.9 GB", gzip.compress(b"a" * 1_000_000) * 1900
    good = b"".join(b"P%d,x,1,37,1\n" % number for number in range(5000))
    yield "500 million commas after good rows", gzip.compress(header + good) + commas * 500
    yield "too many rows", header + b"A,x,1,37,1\n" * (LIMITS.rows + 1)
    yield "too many columns", b"T37," * 10 * LIMITS.columns + b"\n1,2\n"
    levels = ",".join(f"Level_{number}" for number in range(1, 100))
    yield "too many levels", f"{levels},x,y\n".encode() + (b"a," * 99 + b"37,1\n") * 100_000
    degrees = np.linspace(30, 90, 1_000_000).round(4)
    file = io.BytesIO()
    pyarrow.csv.write_csv(
        pa.table(pd.DataFrame({"protein": "A", "temperature": degrees, "value": 1})), file
    )
    yield "too many temperatures", file.getvalue()


def upload(content, memory_cap=None):
    """The cost until the summary or the refusal. The peak, in megabytes, needs Linux."""
    with tempfile.TemporaryDirectory() as folder, running_server(Path(folder), **QUIET) as server:
        visitor = Visitor(server.url)
        visitor.upload(exports.truth().to_csv(index=False).encode())  # Imports happen once.
        if memory_cap:
            psutil.Process(server.process.pid).rlimit(psutil.RLIMIT_DATA, (memory_cap, memory_cap))
        start, cpu = time.perf_counter(), cpu_time(server)
        files = [{"name": "export.csv", "size": len(content)}]
        id = visitor.request("POST", "/upload", json={"files": files}).json()["dataset"]
        visitor.request("PUT", f"/upload/{id}/export.csv", data=content)
        problem = visitor.request("POST", f"/upload/{id}").json()["problem"]
        if problem is None:
            visitor.open(f"/data/{id}/summary")
        seconds, cpu = time.perf_counter() - start, cpu_time(server) - cpu
        status = Path(f"/proc/{server.process.pid}/status").read_text()
        peak = int(re.search(r"VmHWM:\s*(\d+)", status)[1]) / 1000
        return SimpleNamespace(seconds=seconds, cpu=cpu, peak=peak, problem=problem)


def cpu_time(server):
    return sum(psutil.Process(server.process.pid).cpu_times()[:2])


def baseline(content):
    start = time.process_time()
    pd.read_csv(io.BytesIO(content))
    return time.process_time() - start


if __name__ == "__main__":
    main()
