"""Projects of the judge's experiments, against Fisher's method and the best single experiment."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.stats import chi2

from benchmarks.baselines import real_data
from benchmarks.judge.experiments import draw
from benchmarks.judge.plan import ASSAYS, stream
from benchmarks.judge.scoring import fit
from benchmarks.judge.seeds import KEPT, plan_of
from benchmarks.operations import print_table, sizes
from meltscope.model import api
from meltscope.model.stats.multiple_testing import q_values

MISSING = 0.2
POOR = ("heavy_tails", "noisy_condition", "culture_off", "wobble")
PANOBINOSTAT = {
    "panobinostat": "cells",
    "panobinostat_dose": "cells",
    "panobinostat_2d": "cells",
    "panobinostat_2d_lysate": "lysate",
}


def main():
    size = sizes(__doc__, parts="simulated,real", first=KEPT.start, count=30, proteins=500)
    parts = {"simulated": simulated_rows, "real": real_rows}
    for part in size.parts.split(","):
        print_table(*parts[part](size))


def project(seed, proteins):
    """Three or four results with the same targets, and those targets. Each experiment has its own
    assay and troubles, and lacks a fifth of the proteins. The last is a poor one."""
    random, results, targets = stream(seed, "project"), [], set()
    assays = random.choice(ASSAYS, random.integers(3, 5), p=[0.35, 0.2, 0.1, 0.3, 0.05])
    for number, assay in enumerate(assays, start=1):
        forced = {"assay": assay, "proteins": proteins, "compounds": 1, "truth": "few_targets"}
        forced |= {"project": seed, "source": "", "mistake": "", "peptides": False}
        own = 10 * seed + number
        troubles = POOR if number == len(assays) else plan_of(own, **forced).troubles
        experiment = draw(own, troubles=troubles, **forced)
        ids = experiment.table["protein"]
        absent = random.choice(ids.unique(), round(MISSING * ids.nunique()), replace=False)
        results.append(fit(replace(experiment, table=experiment.table[~ids.isin(absent)])))
        targets |= set(experiment.responders["id"])
    return results, targets


def lists_of(results):
    found = api.combine(results)
    p_values = found.evidence.dropna(subset="p_value").set_index("gene")["p_value"]
    logs = np.log(p_values.clip(lower=1e-300)).groupby("gene")
    fisher = pd.Series(chi2.sf(-2 * logs.sum(), 2 * logs.size()), logs.size().index)
    single = [set(result.id_hits["id"]) for result in results]
    return set(found.hits["gene"]), set(fisher.index[q_values(fisher) <= 0.05]), single


def scores(results, targets):
    combined, fisher, single = lists_of(results)
    best = max(single, key=lambda hits: len(hits & targets))
    return {
        (name, measure): value
        for name, hits in {"Combined": combined, "Fisher": fisher, "Best single": best}.items()
        for measure, value in (
            ("false", len(hits - targets) / max(len(hits), 1)),
            ("true", len(hits & targets)),
        )
    }


def simulated_rows(size):
    seeds = range(size.first, size.first + size.count)
    table = pd.DataFrame([scores(*project(seed, size.proteins)) for seed in seeds])
    for name in ("Combined", "Fisher", "Best single"):
        measured = f"{table[name, 'false'].mean():.3f}; {table[name, 'true'].sum()}"
        yield f"{name}: false discovery proportion; true targets", measured, ""


def real_rows(_size):
    for swap in (False, True):
        hits = api.combine({name: _fitted(name, swap) for name in PANOBINOSTAT}).hits
        yield f"Panobinostat{', swapped' * swap}: targets", len(hits), "at most 2" * swap
        if not swap:
            first = (hits["gene"] + " " + hits["verdict"]).head(6)
            yield "  the first six", ", ".join(first), ""
            direct = hits.loc[hits["verdict"] == "direct", "gene"]
            yield "  direct", ", ".join(direct), ""


def _fitted(name, swap):
    files = sorted((real_data() / name).iterdir())
    design = next((file for file in files if file.name == "design.csv"), None)
    if design:  # The config beside it does not name the files.
        files = [file for file in files if file != design and "config" not in file.name.lower()]
    return api.fit(files, design=design, material=PANOBINOSTAT[name], swap=swap)


if __name__ == "__main__":
    main()
