"""Hit calling by both methods: calibration, true hits, steadiness, CPU time and memory."""

import itertools
import os
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pandas as pd
import psutil

from benchmarks.baselines import gpytorch_seconds, real_data
from benchmarks.operations import QUIET, megabytes, print_table, sizes, total
from meltscope.model import api
from tests.app.running import MELTSCOPE

TROUBLES = {
    "sigmoids": {},
    "heavy tails": {"tail_freedom": 3},
    "growing noise": {"noise_growth": 1},
    "day effects": {"day_effect": 1},
    "missing values": {"missing": 0.1},
    "all of these": {"tail_freedom": 4, "noise_growth": 0.5, "day_effect": 0.7, "missing": 0.05},
}
TARGETS = {"HDAC1", "HDAC2", "HDAC6", "HDAC10", "TTC38"}


def main():
    size = sizes(
        __doc__, methods="moderated,gpmelt", parts="real,cost,simulated", ids=2000, seeds=9
    )
    os.environ["OMP_NUM_THREADS"] = "1"
    parts = {"real": real_rows, "cost": cost_rows, "simulated": simulated_rows}
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        for method, part in itertools.product(size.methods.split(","), size.parts.split(",")):
            print(f"\n--method {method}", flush=True)
            print_table(*parts[part](method, pool, size))


def comparisons(data, options):
    return api.fit(data, **options).comparisons


def hits_of(table):
    return set(table.loc[table["q_value"] <= 0.05, "id"])


def real_rows(method, pool, size):
    folder = real_data() / "staurosporine"
    kinases = set((folder / "kinases.txt").read_text().split())
    table = pd.read_csv(folder / "staurosporine.csv")
    complete = table[table.groupby("protein")["value"].transform("size") == 40]
    seeded = [{"method": method, "seed": seed} for seed in range(5)]
    lists = [hits_of(x) for x in pool.map(comparisons, [table] * 5, seeded)]
    alone, swapped = pool.map(comparisons, [complete] * 2, [seeded[0], seeded[0] | {"swap": True}])
    counts = sorted(len(hits & kinases) for hits in lists)
    overlap = min(len(a & b) / max(len(a | b), 1) for a, b in itertools.combinations(lists, 2))
    yield "Staurosporine: kinases / hits", f"{len(lists[0] & kinases)} / {len(lists[0])}", "80, 60%"
    yield "  kinases under five seeds", f"{counts[0]} to {counts[-1]}", ""
    yield "  least overlap of two seeds", f"{overlap:.0%}", "at least 90%"
    found = hits_of(alone)
    yield "  complete proteins alone", f"{len(found & kinases)} / {len(found)}", "NPARC: 71 / 114"
    yield "  swapped: hits", len(hits_of(swapped)), "at most 3"
    yield "  swapped: p < 0.01", f"{(swapped['p_value'] < 0.01).mean():.2%}", "at most 1.5%"
    files = sorted((real_data() / "panobinostat").iterdir())
    lists = [hits_of(x) for x in pool.map(comparisons, [files] * 5, seeded)]
    found = ", ".join(f"{len(hits & TARGETS)}/{len(hits)}" for hits in lists)
    yield "Panobinostat: targets / hits, by seed", found, "5 in at most 30"
    swap = seeded[0] | {"swap": True, "peptides": "keep"}
    found = pool.submit(comparisons, sorted((real_data() / "mek_psm").iterdir()), swap).result()
    yield "mek_psm with peptides, swapped: hits", (found["q_value"] <= 0.05).sum(), "at most 1"


def cost_rows(method, pool, size):
    unit = gpytorch_seconds(4, 500, batched=False)
    seconds, _ = command(method, workers=1)
    yield (
        f"CPU time in GPyTorch fits of {unit:.2f} s",
        f"{seconds / unit:.1f}",
        "at most 25; aim 12",
    )
    yield "Peak memory with two workers", f"{command(method, 2)[1]:,.0f} MB", "under 2,000 MB"


def command(method, workers):
    """CPU seconds and peak megabytes of `meltscope fit` on staurosporine, children included."""
    file, before, peak = real_data() / "staurosporine/staurosporine.csv", os.times(), 0
    flags = ["--out", "out", "--method", method, "--workers", str(workers)]
    with (
        tempfile.TemporaryDirectory() as folder,
        psutil.Popen([*MELTSCOPE, "fit", str(file), *flags], cwd=folder, **QUIET) as process,
    ):
        while process.poll() is None:
            peak = max(peak, total(process, megabytes))
            time.sleep(0.2)
    assert process.returncode == 0
    return sum(os.times()[2:4]) - sum(before[2:4]), peak


def trial(method, settings):
    """The false discovery proportion and the power."""
    made = api.simulate(**settings)
    hits, truth = hits_of(comparisons(made.table, {"method": method})), set(made.truth["id"])
    return len(hits - truth) / max(len(hits), 1), len(hits & truth) / len(truth)


def simulated_rows(method, pool, size):
    """Each kind of trouble is run with 2, 3 and 4 replicates, in turn over the seeds."""
    for (name, trouble), shifted in itertools.product(TROUBLES.items(), (0.01, 0.1)):
        settings = [
            trouble
            | {"ids": size.ids, "shifted": shifted, "replicates": 2 + seed % 3, "seed": seed}
            for seed in range(100, 100 + (size.seeds if shifted < 0.05 else 3))
        ]
        false, power = np.mean(list(pool.map(trial, [method] * len(settings), settings)), axis=0)
        found = f"{false:.3f}, {power:.0%}"
        yield f"False discoveries, power: {name}, {shifted:.0%} shifted", found, "at most 0.07"


if __name__ == "__main__":
    main()
