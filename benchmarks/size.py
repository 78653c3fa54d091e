"""`meltscope fit` on a simulated proteome, and on one with ten times the IDs."""

import tempfile
import time
from pathlib import Path

import psutil

from benchmarks.operations import QUIET, megabytes, print_table, sizes, total
from meltscope.model.simulate import simulate
from tests.app.running import MELTSCOPE


def main():
    size = sizes(__doc__, ids=7000, workers=2)
    (small, small_peak), (large, peak) = (
        fit(ids, size.workers) for ids in (size.ids, 10 * size.ids)
    )
    print_table(
        (f"{size.ids:,} IDs, file to results", f"{small:.1f} s", ""),
        (f"{10 * size.ids:,} IDs", f"{large:.1f} s", ""),
        ("Ratio", f"{large / small:.1f}", "at most 12"),
        (f"Peak memory of all processes, {size.ids:,} IDs", f"{small_peak:,.0f} MB", ""),
        (f"The same, {10 * size.ids:,} IDs", f"{peak:,.0f} MB", "under 4,000 MB"),
    )


def fit(ids, workers):
    with tempfile.TemporaryDirectory() as folder:
        simulate(ids, missing=0.002).table.to_csv(Path(folder, "simulated.csv"), index=False)
        command = [*MELTSCOPE, "fit", "simulated.csv", "--out", "out", "--workers", str(workers)]
        start, peak = time.perf_counter(), 0
        with psutil.Popen(command, cwd=folder, **QUIET) as process:
            while process.poll() is None:
                peak = max(peak, total(process, megabytes))
                time.sleep(0.2)
        assert process.returncode == 0
        return time.perf_counter() - start, peak


if __name__ == "__main__":
    main()
