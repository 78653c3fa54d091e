"""The default model's objective: each tree's log posterior, with all values on a log scale."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import torch
from torch import Tensor

from meltscope.model.gp.blocks import FullBlocks, ShapeTerms
from meltscope.model.gp.fitting.objective import HELD, NOISE, Rows
from meltscope.model.gp.forest import Parameters
from meltscope.model.gp.solver import likelihood_and_gradient
from meltscope.model.gp.statement import StudentTPrior

LEAST_NOISE = 1e-5
_LOG_LIMITS = (-25.0, 12.0)
_UNUSED, _LENGTHSCALE_PRIOR, _NOISE_PRIOR, _ROOT_PRIOR = -1, 0, 1, 2  # Rows of `prior_table`.
_INFORMATION_PER_NODE = 0.3  # About a log output-scale.
_INFORMATION_PER_POINT = 0.35  # About the log noise variance.


@dataclass(frozen=True)
class PosteriorMode:
    """table: as `prior_table` gives it. The values are expected to be of order one.

    A point holds logs; below the root, those of output-scales over the noise variance.
    """

    rows: Rows
    terms: ShapeTerms
    table: Tensor

    def take(self, chosen: Tensor) -> "PosteriorMode":
        rows, origins = self.rows.take(chosen)
        return replace(self, rows=rows, terms=self.terms.take(origins))

    @cached_property
    def kinds(self) -> Tensor:
        """Shaped like a point: the row of the table that is the prior of each entry."""
        rows = self.rows
        kinds = rows.cells[0].new_full((rows.size, len(rows.forest)), _UNUSED)
        for level, cells in enumerate(rows.cells):
            kinds.view(-1)[cells] = _ROOT_PRIOR + level
        kinds[: rows.settings.lengthscales] = _LENGTHSCALE_PRIOR
        kinds[NOISE], kinds[HELD] = _NOISE_PRIOR, _UNUSED
        return kinds

    @cached_property
    def prior(self) -> StudentTPrior:
        return StudentTPrior(*self.table[self.kinds].unbind(-1))

    def log_prior(self, points: Tensor) -> Tensor:
        return (self.prior.log_prob(points) * (self.kinds != _UNUSED)).sum(0)

    def surprise(self, points: Tensor) -> Tensor:
        """Per tree, by how many spreads the noise or a scale below the root exceeds its centre."""
        counts = (self.kinds == _NOISE_PRIOR) | (self.kinds > _ROOT_PRIOR)
        return ((points - self.prior.loc) / self.prior.scale * counts).amax(0)

    def values(self, points: Tensor) -> Tensor:
        return (points + points[NOISE] * (self.kinds > _ROOT_PRIOR)).exp()

    def locate(self, parameters: Parameters) -> Tensor:
        logs = self.rows.averages(parameters).clamp(min=math.exp(_LOG_LIMITS[0])).log()
        return logs - logs[NOISE] * (self.kinds > _ROOT_PRIOR)

    def nearest(self, points: Tensor) -> Tensor:
        return torch.maximum(points, self._lowest).clamp(max=_LOG_LIMITS[1])

    def evaluate(self, points: Tensor) -> tuple[Tensor, Tensor]:
        forest, values = self.rows.forest, self.values(points)
        parameters = self.rows.parameters(values)
        blocks = FullBlocks(forest, parameters, self.terms)
        likelihood, slopes = likelihood_and_gradient(forest, parameters, blocks)
        gradient = self.rows.gradient(slopes) * values
        gradient[NOISE] += (gradient * (self.kinds > _ROOT_PRIOR)).sum(0)

        gradient += self.prior.slope(points) * (self.kinds != _UNUSED)
        is_stopped = (points <= self._lowest) & (gradient < 0)
        return -likelihood - self.log_prior(points), -gradient.masked_fill(is_stopped, 0)

    @cached_property
    def curvature(self) -> Tensor:
        information = _INFORMATION_PER_NODE * self.rows.node_counts
        information[NOISE] = _INFORMATION_PER_POINT * self.rows.forest.points
        information[:NOISE] = self.rows.node_counts.sum(0)
        return information + self.prior.scale**-2

    @cached_property
    def _lowest(self) -> Tensor:
        lowest = self.table.new_full((self.rows.size, 1), _LOG_LIMITS[0])
        lowest[:NOISE], lowest[NOISE] = math.log(self.rows.settings.shortest), math.log(LEAST_NOISE)
        return lowest
