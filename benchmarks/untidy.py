"""False discoveries and power on untidy experiments, and the balanced swap of real ones."""

import os
import re
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np

from benchmarks.baselines import real_data
from benchmarks.operations import print_table, sizes
from benchmarks.untidy_experiments import EXPERIMENTS, outcome
from meltscope.model import api
from meltscope.model.core.result import whole_ids
from tests.model.read.test_real_files import K562

SMALL = 8  # Experiments of few proteins get this many times the seeds.
REAL = (
    "staurosporine/staurosporine.csv",
    "panobinostat/*",
    "k562_proteome_discoverer/*",
    "mek_psm/*",
    "ecoli_adep4_fragpipe/*",
    "ecoli_mgcl2/*",
    "kshv_five_conditions/*",
    "spectronaut/20_*",
    "spectronaut/4_*",
)


def main():
    size = sizes(__doc__, parts="simulated,swapped", only=".", seeds=6, method="moderated")
    os.environ["OMP_NUM_THREADS"] = "1"
    parts = {"simulated": simulated_rows, "swapped": swapped_rows}
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        for part in size.parts.split(","):
            print_table(*parts[part](pool, size))


def trial(name, seed, method):
    """The false discovery proportion and the power, or why the experiment was refused."""
    made = EXPERIMENTS[name](seed)
    try:
        return outcome(made, api.fit(made.table, method=method))
    except api.InputError as error:
        return str(error)


def simulated_rows(pool, size):
    for name in filter(re.compile(size.only).search, EXPERIMENTS):
        seeds = range(100, 100 + size.seeds * (SMALL if name.startswith("30 ") else 1))
        found = list(pool.map(trial, [name] * len(seeds), seeds, [size.method] * len(seeds)))
        refusals = [each for each in found if isinstance(each, str)]
        outcomes = [each for each in found if not isinstance(each, str)]
        parts = ["{:.3f}, {:.0%}".format(*np.mean(outcomes, axis=0))] if outcomes else []
        parts += [f"refused in {len(refusals)} of {len(seeds)}"] if refusals else []
        yield name, "; ".join(parts), "at most 0.07, or refused"


def swapped(pattern):
    design = K562 if pattern.startswith("k562") else None
    result = api.fit(sorted(real_data().glob(pattern)), design=design, swap=True)
    p_values = whole_ids(result.comparisons)["p_value"].dropna()
    return f"{len(result.hits)} of {len(p_values):,}; {(p_values < 0.01).mean():.1%}"


def swapped_rows(pool, size):
    for pattern, found in zip(REAL, pool.map(swapped, REAL), strict=True):
        yield f"Swapped {pattern}: hits; p < 0.01", found, "at most 2; 2% of 1,000 tests or more"


if __name__ == "__main__":
    main()
