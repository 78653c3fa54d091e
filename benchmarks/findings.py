"""How often simulated experiments are stopped, if ruined and if sound."""

import sys
from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from tests.model.quality import faults
from tests.model.quality.faults import simulated

FIRST_SEED = 2000  # The checks were developed on the seeds below this.
RUN, OTHER = ("drug", "2"), ("vehicle", "2")
FAULTS: dict[str, Callable[[int], pd.DataFrame]] = {
    "one condition reversed": lambda seed: faults.reverse(simulated(1000, seed=seed), "drug"),
    "the same, as flattened ratios": lambda seed: faults.flattened(
        faults.as_ratios(faults.reverse(simulated(1000, seed=seed), "drug"))
    ),
    "one run twice, rescaled and rounded": lambda seed: faults.copy(
        simulated(1000, seed=seed), ("drug", "1"), RUN, lambda values: (values / 1000).round()
    ),
    "two replicates injected twice": lambda seed: faults.injected(simulated(1000, seed=seed)),
    "the same, with as much technical noise as biological": lambda seed: faults.injected(
        simulated(1000, seed=seed), noise=0.06
    ),
    "one replicate injected twice": lambda seed: faults.injected(
        simulated(1000, replicates=1, seed=seed)
    ),
    "a pair exchanged, 3 against 3": lambda seed: faults.exchange(
        simulated(1000, replicates=3, seed=seed), RUN, OTHER
    ),
    "the same, across strong days": lambda seed: faults.exchange(
        simulated(1000, replicates=3, day_effect=1.5, seed=seed), RUN, OTHER
    ),
    "a pair exchanged, 2 against 2": lambda seed: faults.exchange(
        simulated(1000, seed=seed), RUN, OTHER
    ),
}
SOUND: dict[str, list[Any]] = {
    "ids": [3, 8, 30, 100, 300, 1000],
    "replicates": [1, 2, 2, 3, 3, 4, 6],
    "conditions": [("vehicle", "drug")] * 3 + [("vehicle", "low", "high")],
    "temperatures": [np.linspace(37, 67, count) for count in (4, 6, 8, 10, 10, 16)],
    "noise": [0, 0.01, 0.06, 0.06, 0.2],
    "noise_growth": [0, 0.5, 1],
    "tail_freedom": [None, 3],
    "jitter": [0, 0.3, 1],
    "day_effect": [0, 0, 0.5, 3],
    "shifted": [0, 0.05, 0.5, 1],
    "shift": [1, 3, 8],
    "stabilised": [0.5, 1],
    "non_sigmoid": [0, 0, 0.1, 0.3],
    "outliers": [0, 0.03],
    "missing": [0, 0, 0.3],
}


def sound(seed: int) -> pd.DataFrame:
    """Random settings, then uneven loading, noisier runs, a hidden factor or another scale."""
    random = np.random.default_rng(seed)
    drawn = {name: values[random.integers(len(values))] for name, values in SOUND.items()}
    table = simulated(**drawn, seed=seed)
    samples = table.groupby(faults.KEYS[1:]).ngroup()
    loading = random.lognormal(0, random.choice([0, 0.1]), samples.max() + 1)[samples]
    noisier = faults.rows_of(table, *[("vehicle",), ("vehicle", "1")][seed % 2])
    noise = random.lognormal(0, random.choice([0, 0, 0.2]) * bool(drawn["noise"]) * noisier)
    ids, runs = (table.groupby(keys).ngroup() for keys in ("id", faults.KEYS[1:3]))
    loadings = random.normal(size=ids.max() + 1) * (
        random.random(ids.max() + 1) < random.choice([0, 0.1, 1])
    )
    scores = random.normal(0, random.choice([0.003, 0.015]), runs.max() + 1)
    factor = np.exp(loadings[ids] * scores[runs] * (table["temperature"] - 37))
    table["value"] *= loading * noise * factor
    changes = [
        faults.as_ratios,
        faults.flattened,
        lambda rows: rows.assign(value=1 / rows["value"]),
    ]
    return changes[seed % 7](table) if seed % 7 < len(changes) else table


def main(seeds: int = 5, experiments: int = 1000) -> None:
    for name, ruined in FAULTS.items():
        found = [faults.found(ruined(FIRST_SEED + seed)) for seed in range(seeds)]
        stopped = sum(any(each.severity == "stop" for each in own) for own in found)
        kinds = sorted({each.kind for own in found for each in own})
        print(f"{name}: {stopped} of {seeds} stopped ({', '.join(kinds)})")
    counts = Counter(
        pair
        for seed in range(FIRST_SEED, FIRST_SEED + experiments)
        for pair in {(each.severity, each.kind) for each in faults.found(sound(seed))}
    )
    print(f"Of {experiments} sound experiments:", dict(sorted(counts.items())))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
