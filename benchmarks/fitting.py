"""The fit: its speed against GPyTorch, its optima, its outliers, and its growth with the curves."""

import ctypes
import re
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import pandas as pd
import torch

from benchmarks.baselines import gpytorch_seconds, real_data
from benchmarks.operations import print_table
from meltscope.model import api
from meltscope.model.analysis import analyse

PLAIN = {"normalise": "none", "null_samples": 0}


def main():
    torch.set_num_threads(1)
    print_table(*real_rows(real_data() / "staurosporine"), *outlier_rows(), *growth_rows())


def timed_fit(table, **options):
    """The result, and the CPU seconds of fitting, all starts included."""
    seconds = {}

    def timed(stage, function, batches):
        start = time.process_time()
        outputs = [function(batch) for batch in batches]
        seconds[stage.label] = time.process_time() - start
        return outputs

    result = analyse(api.read(table), api.Options(**PLAIN, **options), map_batches=timed)
    return result, seconds["Fitting"]


def real_rows(folder):
    best = pd.read_csv(folder / "best_known_optima.csv", index_col=0)
    table = pd.read_csv(folder / "staurosporine.csv")
    complete = table[table["protein"].isin(best.index)]
    singly, batched = gpytorch_seconds(4, 500, False), gpytorch_seconds(200, 150, True)
    for lengthscales, allowed in ((1, "1.5%"), (2, "3%")):
        # The known optima, and the baselines, are those of the published model.
        result, seconds = timed_fit(complete, lengthscales=lengthscales, method="gpmelt")
        gaps = (
            best.iloc[:, lengthscales - 1] - result.fits.set_index("id")["log_marginal_likelihood"]
        )
        name, each = f"{lengthscales} lengthscale(s)", seconds / len(best)
        yield f"{name}: over 0.5 below the best optimum", f"{(gaps > 0.5).mean():.2%}", allowed
        yield f"{name}: CPU per protein", f"{1000 * each:.2f} ms", ""
        if lengthscales == 1:
            yield (
                f"  GPyTorch, 500 steps ({1000 * singly:.0f} ms)",
                f"{singly / each:,.0f} x",
                "400 x",
            )
            yield (
                f"  batched, 150 steps ({1000 * batched:.1f} ms)",
                f"{batched / each:,.0f} x",
                "15 x",
            )
    flagged = api.fit(table, null_samples=0).replicates["outlier"]
    yield "Staurosporine replicates flagged", f"{flagged.sum() / len(flagged):.1%}", "at most 5%"


def outlier_rows(seeds=range(3)):
    def flagged(seed, **planted):
        made = api.simulate(2500, seed=seed, **planted)
        replicates = api.fit(made.table, null_samples=0).replicates
        return (made.outliers.merge(replicates) if planted else replicates)["outlier"]

    for size, target in ((10, ""), (20, ""), (30, "at least 90%")):
        found = pd.concat(flagged(seed, outliers=0.02, outlier_size=size) for seed in seeds)
        yield f"Planted outliers flagged, {size} SDs", f"{found.mean():.1%}", target
    yield (
        "Flagged with none planted",
        f"{pd.concat(map(flagged, seeds)).mean():.2%}",
        "at most 0.5%",
    )


def kilobytes(name):
    return int(re.search(rf"{name}:\s*(\d+)", Path("/proc/self/status").read_text())[1])


def growth(curves):
    """CPU seconds, and the megabytes by which the peak of a new process rises."""
    torch.set_num_threads(1)
    timed_fit(api.simulate(1).table)
    tables = [api.simulate(1, replicates=curves // 2, seed=seed).table for seed in range(5)]
    ctypes.CDLL(None).malloc_trim(0)  # Or the small fit would live on memory freed earlier.
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    before = kilobytes("VmRSS")
    seconds = sum(timed_fit(table)[1] for table in tables) / len(tables)
    return seconds, (kilobytes("VmHWM") - before) / 1000


def growth_rows():
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        small, large = pool.map(growth, (100, 1000))
    for name, unit, few, many in zip(("time", "memory"), ("s", "MB"), small, large, strict=True):
        found = f"{many:.2f} / {few:.2f} {unit} = {many / few:.1f}"
        yield f"1,000 curves against 100, {name}", found, "at most 12"


if __name__ == "__main__":
    main()
