"""Which of a forest's parameters are free, and the coordinates in which they are searched.

    variance = floor + BEND * sinh(u)^2        lengthscale = shortest * cosh(u)

Far from its bound each is a log scale. Near it each is a square, so an optimum on the bound is
an ordinary minimum in u, where a log scale would crawl towards it for ever.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import torch
from torch import Tensor

from meltscope.model.core.options import Options
from meltscope.model.core.state import FitState
from meltscope.model.gp.blocks import RUNG, TOP_RUNG, DiagonalBlocks, FullBlocks
from meltscope.model.gp.forest import Forest, Parameters
from meltscope.model.gp.solver import likelihood_and_gradient

NOISE_FLOOR = 1e-4
BEND = 1e-3
LARGEST = 12.0  # variances up to 7e6
MOST_DIAGONAL_TEMPERATURES = 32  # the ladder's memory grows with their square

# Rows of a point: two lengthscales, the noise, a row for held nodes, then the output-scales.
NOISE, HELD, FIRST_SCALE = 2, 3, 4


@dataclass(frozen=True)
class FitSettings:
    """per_node: for each level, whether each node has its own output-scale.
    shortest: the lowest lengthscale.
    lone_scale: the output-scale of a curve with no sibling."""

    lengthscales: int
    per_node: tuple[bool, ...]
    shortest: float
    lone_scale: float = 0.0

    @classmethod
    def of(cls, options: Options, levels: tuple[str, ...], learned: FitState) -> "FitSettings":
        per_node = tuple(options.is_per_node(level) for level in ("id", *levels))
        return cls(options.lengthscales, per_node, learned.shortest_lengthscale, learned.lone_scale)


@dataclass(frozen=True)
class Objective:
    """The negative log marginal likelihood of each tree as a problem for the optimiser.

    The values are expected to be of order one.
    rows: per level, the row of the point that sets each node's output-scale.
    """

    forest: Forest
    settings: FitSettings
    rows: list[Tensor]
    size: int

    @classmethod
    def of(cls, forest: Forest, settings: FitSettings) -> "Objective":
        rows = [torch.full_like(forest.trees[0], FIRST_SCALE)]
        used = rows[0] + 1
        for level in range(1, forest.depth):
            trees, parent = forest.trees[level], forest.parents[level]
            # An only child's output-scale cannot be told from its parent's.
            free = (parent.bincount()[parent] > 1).long()
            count = forest.sum_trees(free, level)
            if settings.per_node[level]:
                rank = free.cumsum(0) - 1 - (count.cumsum(0) - count)[trees]
                rows.append(torch.where(free > 0, used[trees] + rank, HELD))
            else:
                count = count.clamp(max=1)
                rows.append(torch.where(count > 0, used, HELD)[trees])
            used = used + count
        return cls(forest, settings, rows, int(used.max()))

    def take(self, chosen: Tensor) -> "Objective":
        forest, origins = self.forest.take(chosen)
        rows = [row[origin] for row, origin in zip(self.rows, origins, strict=True)]
        return replace(self, forest=forest, rows=rows)

    def parameters(self, points: Tensor) -> Parameters:
        variances = BEND * points.sinh().square()
        variances[NOISE] += NOISE_FLOOR
        variances[HELD] = 0
        scales = [variances.take(cells) for cells in self._cells[:-1]]
        variances[HELD] = self.settings.lone_scale
        scales.append(variances.take(self._cells[-1]))
        lengthscales = points[[0, self.settings.lengthscales - 1]].cosh() * self.settings.shortest
        return Parameters(lengthscales.T, variances[NOISE], scales)

    def locate(self, parameters: Parameters) -> Tensor:
        """The point nearest to these values; nodes that share a row are averaged."""
        nodes = self._collect([torch.ones_like(scale) for scale in parameters.scales])
        variances = self._collect(parameters.scales) / nodes.clamp(min=1)
        variances[NOISE] = parameters.noise
        points = (variances / BEND).sqrt().asinh()
        points[:NOISE] = (parameters.lengthscales.T / self.settings.shortest).clamp(min=1).acosh()
        return points

    def nearest(self, points: Tensor) -> Tensor:
        points = points.clamp(-LARGEST, LARGEST)
        points[:NOISE] = (points[:NOISE] / RUNG).round().clamp(-TOP_RUNG, TOP_RUNG) * RUNG
        return points

    def evaluate(self, points: Tensor) -> tuple[Tensor, Tensor]:
        forest, parameters = self.forest, self.parameters(points)
        blocks = (
            DiagonalBlocks(forest, parameters, self.settings.shortest)
            if self._diagonal
            else FullBlocks(forest, parameters)
        )
        likelihood, slopes = likelihood_and_gradient(forest, parameters, blocks)
        gradient = self._collect(slopes.scales)
        gradient[NOISE], gradient[HELD] = slopes.noise, 0
        gradient *= (2 * points).sinh() * BEND
        if self.settings.lengthscales == 1:
            gradient[0] = slopes.lengthscales.sum(1)
        else:
            gradient[:NOISE] = slopes.lengthscales.T
        lengths = points[:NOISE]
        gradient[:NOISE] *= (
            lengths.sinh() * self.settings.shortest * (lengths.abs() < TOP_RUNG * RUNG)
        )
        return -likelihood, -gradient

    @cached_property
    def curvature(self) -> Tensor:
        """A row's information grows with the nodes or points that it governs."""
        nodes = self._collect([torch.ones_like(row, dtype=torch.float64) for row in self.rows])
        curvature = 2 * nodes.clamp(min=1)
        curvature[NOISE] = self.forest.points
        curvature[:NOISE] = 8 + nodes.sum(0)
        return curvature

    @cached_property
    def _diagonal(self) -> bool:
        temperatures = self.forest.temperatures
        return (
            self.settings.lengthscales == 1
            and self.forest.complete
            and temperatures.shape[1] <= MOST_DIAGONAL_TEMPERATURES
            and bool((temperatures == temperatures[0]).all())
        )

    @cached_property
    def _cells(self) -> list[Tensor]:
        """Per level, each node's position in a flattened point."""
        pairs = zip(self.rows, self.forest.trees, strict=True)
        return [rows * len(self.forest) + trees for rows, trees in pairs]

    def _collect(self, per_node: list[Tensor]) -> Tensor:
        """Add up one number per node into the rows of a point."""
        total = self.forest.values.new_zeros(self.size * len(self.forest))
        for cells, numbers in zip(self._cells, per_node, strict=True):
            total.scatter_add_(0, cells, numbers)
        return total.view(self.size, -1)
