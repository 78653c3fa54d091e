"""A simulated project: four experiments on one compound, with planted targets of each kind."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from meltscope.model.core.experiment import Material
from meltscope.model.simulate import simulate
from meltscope.model.simulate_responses import simulate_doses, simulate_ratios

COMPOUND = "simulatinib"
BINDS, CELLS_ONLY, ABUNDANCE = "binds the compound", "responds in cells only", "changes its amount"
_PLANTED = {BINDS: 6, CELLS_ONLY: 4, ABUNDANCE: 3}
_GENES = 200
_MISSING = 0.1  # The share of genes that each experiment lacks.
_DEGREES_PER_LOG2 = 4
_ABUNDANCE_EC50 = 0.2  # µM


@dataclass(frozen=True)
class SimulatedExperiment:
    name: str
    material: Material
    table: pd.DataFrame


def planted_genes(seed: int = 1) -> pd.DataFrame:
    """Each gene's `kind`, which is empty unless it is a target, and a target's `log2_change`."""
    random = np.random.default_rng(seed)
    kinds = [kind for kind, count in _PLANTED.items() for _ in range(count)]
    return pd.DataFrame(
        {
            "gene": [f"SIM{number:04}" for number in range(1, _GENES + 1)],
            "kind": random.permutation(kinds + [""] * (_GENES - len(kinds))),
            "log2_change": random.uniform(1, 1.8, _GENES) * random.choice([1, 1, 1, -1], _GENES),
        }
    )


def demo_project(seed: int = 1) -> list[SimulatedExperiment]:
    """Plain long tables. A protein's description says what was planted in it."""
    planted, genes, random = planted_genes(seed), _GENES, np.random.default_rng([seed, 1])

    def changes(*kinds: str) -> np.ndarray:
        return planted["log2_change"].where(planted["kind"].isin(kinds), 0).to_numpy()

    stability, seeds = changes(BINDS, CELLS_ONLY), random.integers(2**31, size=4).tolist()
    shifts = np.outer(stability, [0, _DEGREES_PER_LOG2])[..., None]
    doses_2d, temperatures_2d = (0, 0.02, 0.2, 1, 5), range(42, 64, 3)
    melting = simulate(genes, shifted=0, further_shifts=shifts, jitter=0.3, seed=seeds[0])
    doses = simulate_doses(genes, planted=stability, seed=seeds[1])
    both = simulate_doses(
        genes,
        doses=doses_2d,
        replicates=1,
        temperatures=temperatures_2d,
        planted=stability,
        seed=seeds[2],
    )
    pisa = simulate_ratios(genes, planted=changes(BINDS), seed=seeds[3])

    def experiment(assay: str, material: Material, table: pd.DataFrame) -> SimulatedExperiment:
        at = table["protein"].str.removeprefix("SIM").astype(int).to_numpy() - 1
        values = table["value"]
        if material == "cells":
            values = values * (1 + (2 ** changes(ABUNDANCE)[at] - 1) * _occupancy(table))
        table = table.assign(
            protein=planted["gene"].to_numpy()[at],
            condition=table["condition"].where(table["condition"] == "vehicle", COMPOUND),
            value=values.round(1),
            description=("Simulated, " + planted["kind"]).str.removesuffix(", ").to_numpy()[at],
        )
        is_measured = random.random(genes) >= _MISSING
        table = table[is_measured[at]].reset_index(drop=True)
        return SimulatedExperiment(f"Simulated {assay} in {material}", material, table)

    return [
        experiment("melting curves", "cells", melting.table),
        experiment("dose series", "cells", doses.table),
        experiment("2D-TPP", "cells", both.table),
        experiment("PISA", "lysate", pisa.table),
    ]


def _occupancy(table: pd.DataFrame) -> pd.Series:
    if "dose" in table:
        return table["dose"] / (table["dose"] + _ABUNDANCE_EC50)
    return (table["condition"] != "vehicle").astype(float)
