"""The fit that tells an ID's errors from its response.

A ratio's cells are free. A dose series has too few replicates for that, so its response takes the
shape that fits best.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import logsumexp

from meltscope.model.assays.response.fitting.contrasts import Contrasts
from meltscope.model.assays.response.fitting.linear import VAGUE_SD, MixedFit, MixedModel
from meltscope.model.assays.response.fitting.model import SCALES, Model, Weighted
from meltscope.model.stats.linear_models import SumOfSquares
from meltscope.model.stats.variances import VariancePrior

_RESPONSE_SD, _NO_RESPONSE_SD = 1.5, 1e-6
_CLEAR_RESPONSE = 2.0  # As a log Bayes factor.


@dataclass(frozen=True)
class ErrorFit:
    """is_sceptical: whether a dose series gets a response only on clear evidence. The shape that
    fits best takes the largest errors with it, so the errors' own size is learned without."""

    model: Model
    data: Weighted
    is_sceptical: bool = False

    @property
    def _random(self) -> int:
        return self.model.nuisance.shape[1]

    @cached_property
    def _linear(self) -> MixedModel:
        model, data = self.model, self.data
        if not model.design.has_doses:
            return _cell_model(model, data)
        shapes = model.design.sample_shapes[_best_shapes(model, data)]
        response = shapes.T[:, :, None] * model.height_columns[model.design.steps][:, None]
        return MixedModel(data.values, data.weights, model.blocks, (model.nuisance, response))

    def _at(self, scales: np.ndarray, others: np.ndarray | float) -> MixedFit:
        is_random = np.arange(self._linear.scaled.shape[2] - 1) < self._random
        return self._linear.fit(np.where(is_random, scales[:, None], np.c_[others]))

    @property
    def _wide(self) -> float:
        return _RESPONSE_SD if self.model.design.has_doses else VAGUE_SD

    @cached_property
    def _log_evidence(self) -> np.ndarray:
        """(2, IDs, SCALES): with the nuisance alone, and with all the columns."""
        scales = SCALES if self._random else SCALES[:1]
        fits = [self._at(np.array([scale]), self._wide) for scale in scales]
        logs = [
            [fit.log_evidence(self.data.prior, count) for fit in fits]
            for count in (self._random, fits[0].sds.shape[1])
        ]
        return np.array(logs).mT + np.zeros(len(SCALES))

    @cached_property
    def _log_joint(self) -> np.ndarray:
        return self._log_evidence + np.log(self.model.errors.scale_shares)

    @cached_property
    def _responds(self) -> np.ndarray:
        if not (self.is_sceptical and self.model.design.has_doses):
            return np.ones(len(self.data.values), bool)
        without, within = logsumexp(self._log_joint, axis=2)
        return within - without > _CLEAR_RESPONSE

    @property
    def log_evidence(self) -> np.ndarray:
        """(IDs, SCALES)"""
        return np.where(self._responds[:, None], *self._log_evidence[::-1])

    @cached_property
    def _likeliest(self) -> np.ndarray:
        return (self.log_evidence + np.log(self.model.errors.scale_shares)).argmax(axis=1)

    @property
    def scales(self) -> np.ndarray:
        """(IDs,): the likeliest."""
        return SCALES[self._likeliest]

    @property
    def log_gain_of_other_scales(self) -> np.ndarray:
        """(IDs,): without a response, larger errors may explain the values. This is what summing
        over the scales then adds to the log likelihood, beyond what it adds with a response."""
        if not self.model.design.has_doses:
            return np.zeros(len(self._likeliest))
        at_likeliest = self._log_joint[:, np.arange(len(self._likeliest)), self._likeliest]
        without, within = logsumexp(self._log_joint, axis=2) - at_likeliest
        return without - within

    @cached_property
    def fit(self) -> MixedFit:
        return self._at(self.scales, np.where(self._responds, self._wide, _NO_RESPONSE_SD))

    @cached_property
    def squares(self) -> SumOfSquares:
        return self.fit.errors(self._random)

    @property
    def variance(self) -> np.ndarray:
        """(IDs,): an estimate of v."""
        return self.data.prior.posterior(self.squares).mean_square

    @property
    def fitted_factors(self) -> np.ndarray:
        """(IDs, samples): the posterior mean of what the hidden factors add."""
        scores, factors = self.fit.residuals * np.sqrt(self.data.weights), self.model.factors
        return self.scales[:, None] ** 2 * (scores @ factors.T) @ factors

    def contrasts(self, prior: VariancePrior) -> Contrasts:
        """At the same scales. `prior` may hold what other designs say of the IDs' variances."""
        model, variance = self.model, prior.posterior(self.squares).mean_square
        fit = fit_cells(model, self.data, self.scales) if model.design.has_doses else self.fit
        return Contrasts.of(model, fit, prior, variance)


def fit_cells(model: Model, data: Weighted, scales: np.ndarray) -> MixedFit:
    """With every cell free. scales: (IDs,), of the nuisance."""
    random, free = model.nuisance.shape[1], model.design.free_columns.shape[1]
    sds = np.where(np.arange(random + free) < random, scales[:, None], VAGUE_SD)
    return _cell_model(model, data).fit(sds)


def _cell_model(model: Model, data: Weighted) -> MixedModel:
    columns = model.nuisance, model.design.free_columns
    return MixedModel(data.values, data.weights, model.cells, columns)


def _best_shapes(model: Model, data: Weighted) -> np.ndarray:
    return explained_by_shapes(model, data.values, data.weights).argmax(axis=1)


def explained_by_shapes(model: Model, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """(IDs, shapes): the sum of squares that each explains within the blocks, by least squares
    with a free height at each temperature."""
    design, blocks = model.design, model.blocks
    block_weights = blocks.sums(weights).clip(VAGUE_SD**-2)
    changes = values - (blocks.sums(weights * values) / block_weights)[:, blocks.numbers]
    explained = np.zeros((len(values), len(design.sample_shapes)))
    for step in range(len(design.temperatures)):
        at = design.steps == step
        shapes, own = design.sample_shapes[:, at].T, weights[:, at]
        information = own @ shapes**2
        for block in np.unique(blocks.numbers[at]):
            sums = (own * (blocks.numbers[at] == block)) @ shapes
            information -= sums**2 / block_weights[:, [block]]
        explained += ((own * changes[:, at]) @ shapes) ** 2 / (information + _RESPONSE_SD**-2)
    return explained
