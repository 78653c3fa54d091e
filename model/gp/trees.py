"""Cut curves into batches of whole IDs, and put the batches' outputs back in order."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from meltscope.model.compute.batches import Arrays, MapBatches, in_this_process
from meltscope.model.core.curves import Curves, group_sum
from meltscope.model.gp.forest import Forest, Parameters

# Numbers in one layer of the solver's blocks. A CPU batch stays in cache; a GPU needs many more.
BATCH_CELLS = {"cpu": 24_000, "cuda": 4_000_000}
FEWEST_ALIKE = 25


def parameter_columns(levels: Sequence[str]) -> list[str]:
    """The columns in which each curve carries the fitted values on its path."""
    scales = [f"output_scale_{level}" for level in ("id", *levels)]
    return ["lengthscale_1", "lengthscale_2", "noise_variance", *scales]


@dataclass(frozen=True)
class Trees:
    """A batch as plain arrays, cheap to send to a worker. `facts` hold one number per curve."""

    levels: tuple[str, ...]
    paths: np.ndarray
    temperatures: np.ndarray
    values: np.ndarray
    facts: dict[str, np.ndarray]
    device: str = "cpu"

    @classmethod
    def of(cls, curves: Curves, device: str = "cpu") -> "Trees":
        numbers = curves.keys.select_dtypes("number")
        facts = {str(name): column.to_numpy() for name, column in numbers.items()}
        return cls(curves.levels, curves.paths, curves.temperatures, curves.values, facts, device)

    def take(self, rows: np.ndarray) -> "Trees":
        facts = {name: fact[rows] for name, fact in self.facts.items()}
        paths, values = self.paths[rows], self.values[rows]
        return Trees(self.levels, paths, self.temperatures, values, facts, self.device)

    @cached_property
    def forest(self) -> Forest:
        return Forest.from_curves(self.paths, self.temperatures, self.values, self.device)

    def fact(self, name: str, level: int = -1) -> Tensor:
        """A fact that the curves under a node share, for each node of a level."""
        per_curve = torch.tensor(self.facts[name], device=self.device)
        return per_curve[self.forest.first_leaves[level]]

    @cached_property
    def parameters(self) -> Parameters:
        inner, leaf, noise, *scales = parameter_columns(self.levels)
        return Parameters(
            torch.stack([self.fact(inner, 0), self.fact(leaf, 0)], dim=1),
            self.fact(noise, 0),
            [self.fact(name, level) for level, name in enumerate(scales)],
        )


@dataclass(frozen=True)
class Runner:
    """Applies a function to batches of trees. Its outputs have a row per tree or, if their name
    starts with `curve_`, per curve."""

    map_batches: MapBatches = in_this_process
    device: str = "cpu"
    suffix: str = ""

    def map(
        self, stage: str, function: Callable[[Any], Arrays], batches: Sequence[Any]
    ) -> list[Arrays]:
        return self.map_batches(stage + self.suffix, function, batches)

    def __call__(
        self, stage: str, function: Callable[[Trees], Arrays], curves: Curves, repeats: int = 1
    ) -> Arrays:
        """`repeats` says how many times the usual work the function does for each tree."""
        trees, plan = (
            Trees.of(curves, self.device),
            _plan(curves, BATCH_CELLS[self.device] / repeats),
        )
        outputs = self.map(stage, function, [trees.take(x) for x in plan])
        by_curve = np.concatenate(plan).argsort()
        by_tree = np.concatenate([np.unique(curves.owners[rows]) for rows in plan]).argsort()
        return {
            name: np.concatenate([output[name] for output in outputs])[
                by_curve if name.startswith("curve_") else by_tree
            ]
            for name in outputs[0]
        }


def _plan(curves: Curves, cells: float) -> list[np.ndarray]:
    """The rows of each batch. IDs without gaps on a common grid take the solver's fast path."""
    owners = curves.owners
    sizes, counts = np.bincount(owners), group_sum(curves.observed, owners)
    widths = (counts > 0).sum(axis=1)
    grids = pd.DataFrame(np.packbits(counts > 0, axis=1))
    grid = grids.groupby(list(grids)).ngroup().to_numpy() + 1
    grid = grid * (counts.sum(axis=1) == sizes * widths)
    grid[np.bincount(grid)[grid] < FEWEST_ALIKE] = 0
    costs = sizes * widths * np.where(grid > 0, 1, widths / 3)

    # Trees are padded to the largest and widest of their batch, so like goes with like.
    kinds = pd.DataFrame(
        {"grid": grid, "size": np.log2(sizes - 0.5).clip(0) // 3, "width": widths // 16}
    )
    batch = np.zeros(len(sizes), dtype=int)
    for members in kinds.groupby(list(kinds)).indices.values():
        spent = costs[members].cumsum()
        parts = np.ceil(spent[-1] / cells)
        batch[members] = batch.max() + 1 + (spent - costs[members] / 2) * parts // spent[-1]
    return list(pd.Series(batch[owners]).groupby(batch[owners]).indices.values())


def arrays(**tensors: Tensor) -> Arrays:
    return {name: tensor.cpu().numpy() for name, tensor in tensors.items()}
