"""What each stage of each test is worth: the judge's figures with that stage switched off.

python -m benchmarks.stages melting|response [--count N]
"""

import argparse
import os
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd

from benchmarks.judge import DEVELOPMENT, draw, plan_of, seeds_with
from benchmarks.judge.files import settings_of
from benchmarks.judge.scoring import hit_figures
from meltscope.model import api
from meltscope.model.assays.melting.moderated import kinds
from meltscope.model.assays.registry import assay_of
from meltscope.model.compute.batches import Work
from meltscope.model.gp.fitting import learning
from meltscope.model.gp.noise import NoiseValues

Patches = dict[str, Any]  # By the name of what is replaced, below meltscope.model.
MODERATED, RESPONSE = "assays.melting.moderated", "assays.response"


def unchanged(first: Any, *_: Any) -> Any:
    return first


def with_all_as_anchors(curves: Any, _: Any) -> tuple[Any, list[str]]:
    return curves.with_attributes(is_anchor=True), []


def without_kinds(*fields: str) -> Patches:
    """The kinds of difference that have any of these are given no prior weight."""
    is_off = [any(getattr(kind, field) for field in fields) for kind in kinds.KINDS]
    counts = np.where(is_off, 0, kinds.COUNTS)
    return {f"{MODERATED}.kinds.COUNTS": counts}


def with_even(name: str) -> Patches:
    """One table of the noise's priors is held at zero."""
    sds = dict(zip(("shared", *NoiseValues._fields), learning._HYPERPRIOR_SDS, strict=True))
    return {"gp.fitting.learning._HYPERPRIOR_SDS": tuple((sds | {name: 1e-6}).values())}


MELTING_STAGES: dict[str, Patches] = {
    "Normalisation": {"prepare.normalisation._with_even_loading": with_all_as_anchors},
    "Shape factors": {"prepare.factors._shape_factors": lambda *_: []},
    "Batches": {"prepare.batches.without_batches": lambda values, *_: (values, 0 * values)},
    "Weighted pairs": {"stats.batches._with_weighted_pairs": unchanged},
    "Each run's noise": with_even("of_runs"),
    "Each sample's noise": with_even("of_samples"),
    "Weights by peptides": with_even("slopes"),
    "Learned errors": with_even("error_root"),
    "Shared errors": without_kinds("shared"),
    "Zigzags": without_kinds("zigzag"),
    "The floor": without_kinds("floor"),
    "Lone replicates": without_kinds("lone"),
    "The wrong replicate trusted": without_kinds("first", "second"),
}
FITTING = f"{RESPONSE}.fitting"
RESPONSE_STAGES: dict[str, Patches] = {
    "Anchors": {
        f"{RESPONSE}.normalisation.steady_cluster": lambda x: (np.ones(len(x), bool), True)
    },
    "Noise by intensity": {f"{FITTING}.learning._with_trend": lambda model, *_: model.errors.noise},
    "Random terms": {f"{FITTING}.design._uniting": lambda *_: 0},
    "Hidden factors": {f"{FITTING}.learning.factor_units": lambda _: []},
    "Wobbles": {f"{FITTING}.wobbles._TRIED": np.zeros(2)},
    "Weights of wild values": {f"{FITTING}.tails._WHOLE_WEIGHT": 1e-12},
    "The EC50's drift": {f"{FITTING}.shapes._DRIFTS": (0.0,)},
    "The null's margin": {f"{FITTING}.null._MARGIN": 1.0},
}


def tests_of(experiment: api.Experiment) -> pd.DataFrame:
    """Without the checks, which might stop the fit."""
    assay = assay_of(experiment)
    options, pairs = assay.comparisons(experiment, api.Options())
    return assay.analyse(experiment, options, pairs, Work(), lambda _: None).comparisons


def without_each(
    stages: dict[str, Patches], experiment: api.Experiment
) -> Iterator[tuple[str, pd.DataFrame]]:
    for name, patches in ({"Nothing": {}} | stages).items():
        with ExitStack() as stack:
            for target, replacement in patches.items():
                stack.enter_context(patch(f"meltscope.model.{target}", replacement))
            yield name, tests_of(experiment)


def real_hits(name: str, stages: dict[str, Patches]) -> dict[str, str]:
    folder = Path(os.environ["MELTSCOPE_TEST_DATA"]) / name
    kinases = folder / "kinases.txt"
    experiment = api.read(sorted(folder.glob(f"{name}.csv" if kinases.exists() else "*")))
    found = {}
    for stage, tests in without_each(stages, experiment):
        hits = tests.loc[tests["q_value"] <= 0.05, "id"]
        found[stage] = str(len(hits))
        if kinases.exists():
            found[stage] = f"{hits.isin(kinases.read_text().split()).sum()} kinases in {len(hits)}"
    return found


def simulated_figures(assays: list[str], count: int, stages: dict[str, Patches]) -> pd.DataFrame:
    """Each stage's mean change, and the experiment whose false discoveries rise most."""
    plans = map(plan_of, seeds_with(DEVELOPMENT, assays))
    sound = (plan.seed for plan in plans if plan.expected == "fit" and plan.compounds < 4)
    rows = []
    for seed in islice(sound, count):
        made = draw(seed)
        experiment = api.read(made.table, design=made.design, **settings_of(made.plan))
        for stage, tests in without_each(stages, experiment):
            rows.append({"seed": seed, "stage": stage} | hit_figures(tests, made.responders))
    figures = pd.DataFrame(rows).set_index(["stage", "seed"])[["fdp", "power", "power_at_5"]]
    changes = figures.sub(figures.loc["Nothing"], level="seed").groupby("stage", sort=False)
    table = changes.mean().round(3).astype(str) + " ± " + (2 * changes.sem()).round(3).astype(str)
    return table.assign(worst_seed=changes["fdp"].idxmax().str[1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("test", choices=("melting", "response"))
    parser.add_argument("--count", type=int, default=60)
    given = parser.parse_args()
    if given.test == "melting":
        assays, real, stages = ["melting"], ["staurosporine"], MELTING_STAGES
    else:
        assays, stages = ["dose", "2d", "pisa", "imprints"], RESPONSE_STAGES
        real = ["panobinostat_dose", "methotrexate_pisa"]
    table = simulated_figures(assays, given.count, stages)
    if "MELTSCOPE_TEST_DATA" in os.environ:
        table = table.join(pd.DataFrame({name: real_hits(name, stages) for name in real}))
    print(table.to_string())


if __name__ == "__main__":
    main()
