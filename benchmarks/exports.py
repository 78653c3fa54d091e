"""What the report adds to `meltscope fit`, and what the larger downloads cost."""

import argparse
import time

import torch

from meltscope.model import api


def rows(ids):
    """The export's modules are imported late, so that their cost is counted."""
    experiment = api.read(api.simulate(ids, outliers=0.01).table)
    yield "Read (simulated data)", None
    result = api.fit(experiment)
    yield f"Analysis of {ids:,} IDs", None

    from meltscope.app.export.finished import FinishedAnalysis
    from meltscope.app.export.report import report

    subject = FinishedAnalysis(experiment, result, "", "Benchmark", simulated=True)
    yield f"Report of {len(result.hits):,} hits, with its imports", len(report(subject))

    from meltscope.app.export import tables
    from meltscope.app.export.spreadsheets import csv_for_spreadsheets

    yield "Workbook of all IDs", len(tables.workbook(subject))
    parts = enumerate(tables.in_parts(result, "curves"))
    pieces = (csv_for_spreadsheets(part, header=not at) for at, part in parts)
    yield "Posterior curves as CSV", sum(map(len, pieces))

    from meltscope.app.export.booklet import booklet

    yield "PDF of 50 proteins", len(booklet(subject, list(result.fits["id"][:50])))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ids", type=int, default=7000)
    ids = parser.parse_args().ids
    torch.set_num_threads(1)
    print(f"{'':<44}{'CPU s':>7}{'MB':>8}")
    start = time.process_time()
    for name, size in rows(ids):
        megabytes = f"{size / 1e6:.1f}" if size else ""
        print(f"{name:<44}{time.process_time() - start:>7.2f}{megabytes:>8}", flush=True)
        start = time.process_time()


if __name__ == "__main__":
    main()
