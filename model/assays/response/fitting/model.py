"""A design with what was learned of its errors, and how that weighs any one ID's values."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from meltscope.model.assays.response.fitting.design import Design, Term
from meltscope.model.assays.response.fitting.linear import Groups
from meltscope.model.assays.response.fitting.shapes import MONOTONIC
from meltscope.model.assays.response.fitting.statement import height_columns, term_columns
from meltscope.model.assays.response.points import Observed
from meltscope.model.assays.response.state import ErrorModel, Lengthscales, NoiseModel
from meltscope.model.core.arrays import group_mean, row_mean
from meltscope.model.core.options import Options
from meltscope.model.stats.variances import VariancePrior

# An ID's random terms and factors are so many times the usual size.
SCALES = np.array([0.5, 1.0, 2.0, 4.0, 8.0])
# The rest hold where IDs are too few to learn from, and are where learning starts.
USUAL_SCALE_SHARES = np.array([0.2, 0.5, 0.2, 0.08, 0.02])
USUAL_TAIL_SHARES = np.array([0.95, 0.04, 0.008, 0.002])
_USUAL_VARIANCE, _USUAL_DF, _USUAL_SIZE = 0.02, 3.0, 0.05
_USUAL_DEGREES, _USUAL_DECADES = 3.5, 1.0  # Lengthscales.
_LEAST_VARIANCE = 1e-6  # No instrument is as precise. Below it, values would be lost in rounding.
# Fainter directions of the random terms, in units of the noise's variance, are left to the noise.
_FAINTEST, _MOST_COLUMNS = 0.05, 48
_BATCH_CELLS = 600_000


@dataclass(frozen=True)
class Weighted:
    """(IDs, samples): log2 values about each ID's mean, and weights that are zero where one is
    missing. prior: of each ID's variance v, whose usual size the weights hold."""

    values: np.ndarray
    weights: np.ndarray
    prior: VariancePrior

    def take(self, rows: np.ndarray) -> "Weighted":
        prior = VariancePrior(*(np.asarray(x)[rows] for x in (self.prior.variance, self.prior.df)))
        return Weighted(self.values[rows], self.weights[rows], prior)


@dataclass(frozen=True)
class Model:
    design: Design
    errors: ErrorModel
    options: Options

    @property
    def lengthscale_of_errors(self) -> float:
        learned = self.errors.lengthscales
        return learned.shared if self.options.lengthscales == 1 else learned.of_errors

    @property
    def lengthscale_of_response(self) -> float:
        learned = self.errors.lengthscales
        return learned.shared if self.options.lengthscales == 1 else learned.of_response

    @cached_property
    def blocks(self) -> Groups:
        return Groups.of(self.design.blocks)

    @cached_property
    def cells(self) -> Groups:
        return Groups(self.design.cells, self.design.cell_count)

    @cached_property
    def height_columns(self) -> np.ndarray:
        return height_columns(self.design.temperatures, self.lengthscale_of_response)

    @cached_property
    def response_columns(self) -> np.ndarray:
        """(shapes, contrasts, terms of a height): a response of size one."""
        shapes = self.design.shapes
        columns = shapes.at(shapes.doses)[..., None] * self.height_columns[:, None]
        return columns.reshape(len(columns), -1, columns.shape[-1])

    @cached_property
    def wobble_covariance(self) -> np.ndarray:
        """(contrasts, contrasts): that of a monotonic response of size one. Errors follow the
        channel or the order of handling, as doses and conditions do, so they have its shapes."""
        columns = self.response_columns[self.design.shapes.forms == MONOTONIC]
        return (columns @ columns.mT).mean(axis=0)

    def columns_of(self, term: Term) -> np.ndarray:
        return term_columns(term, self.errors.sizes[term.key], self.lengthscale_of_errors)

    @property
    def factors(self) -> np.ndarray:
        return self.errors.factors.reshape(-1, len(self.design.samples))

    @cached_property
    def nuisance(self) -> np.ndarray:
        """(samples, columns): the random terms and the factors, as their principal components."""
        count, blocks = len(self.design.samples), self.design.blocks
        terms = [self.columns_of(term).reshape(count, -1) for term in self.design.terms]
        columns = np.hstack([self.factors.T, *terms])
        columns -= group_mean(columns, blocks)[blocks]
        sds = np.exp(self.errors.noise.offsets / 2)[:, None]
        directions, sizes, _ = np.linalg.svd(columns / sds, full_matrices=False)
        return (sds * directions * sizes)[:, sizes**2 > _FAINTEST][:, :_MOST_COLUMNS]

    @cached_property
    def batch_size(self) -> int:
        """So many IDs' arrays stay near the processor."""
        design = self.design
        columns = self.nuisance.shape[1] + design.free_columns.shape[1] + 4
        cells = len(design.samples) * columns + len(design.pairs) * self.response_columns.size
        return max(1, _BATCH_CELLS // cells)

    def covariates(self, observed: Observed) -> np.ndarray:
        """(IDs, blocks, 3): the counts, the intensity, and how far that lies below the ID's mean
        intensity, as it does where the protein has melted."""
        counts = np.where(np.isnan(observed.logs), np.nan, observed.counts)
        counts, logs = (group_mean(x.T, self.design.blocks).T for x in (counts, observed.logs))
        return np.nan_to_num(np.stack([counts, logs, logs - row_mean(logs)[:, None]], axis=2))

    def weighted(self, observed: Observed) -> Weighted:
        noise, logs = self.errors.noise, observed.logs
        trend = ((self.covariates(observed) - noise.middles) @ noise.slopes).clip(*noise.limits)
        variances = np.exp(noise.offsets + trend[:, self.design.blocks]).clip(_LEAST_VARIANCE)
        prior = VariancePrior(np.ones(len(logs)), np.full(len(logs), noise.df))
        values = np.nan_to_num(logs - row_mean(logs)[:, None])
        return Weighted(values, ~np.isnan(logs) / variances, prior)


def batches(ids: int, size: int) -> list[slice]:
    """The rows of so many IDs. No IDs are one empty batch."""
    return [slice(at, at + size) for at in range(0, max(ids, 1), size)]


def broad_errors(design: Design) -> ErrorModel:
    count, none = len(design.samples), np.zeros(3)
    offsets, tails = np.full(count, np.log(_USUAL_VARIANCE)), USUAL_TAIL_SHARES
    # A bridge is a sample, and its noise is in all the values of its plex.
    usual = {"plex": np.sqrt(_USUAL_VARIANCE)}
    lengthscale = _USUAL_DEGREES if design.has_range else _USUAL_DECADES
    return ErrorModel(
        noise=NoiseModel(offsets, none, none, np.zeros(2), _USUAL_DF, tails, tails),
        sizes={
            term.key: np.full(term.members.max() + 1, usual.get(term.name, _USUAL_SIZE))
            for term in design.terms
        },
        factors=np.zeros((0, count)),
        scale_shares=USUAL_SCALE_SHARES,
        lengthscales=Lengthscales(lengthscale, lengthscale, lengthscale),
        wobbles=np.zeros(len(design.pairs)),
    )
