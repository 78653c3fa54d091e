"""Each ID's estimated changes, and how well a response of any shape explains them.

The changes d have the covariance v P⁻¹. A response adds B h, with heights h ~ N(0, v k I). With
M = B'PB + I / k and s = B'Pd, and v integrated out:

    log likelihood = -log det(k M) / 2 - df / 2 log(squares - s' M⁻¹ s)
    E(h) = M⁻¹ s,    Cov(h) = v M⁻¹
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from meltscope.model.assays.response.fitting.linear import VAGUE_SD, MixedFit, inverse_of_lower
from meltscope.model.assays.response.fitting.model import Model
from meltscope.model.stats.linear_models import SumOfSquares
from meltscope.model.stats.variances import VariancePrior

# An ID's variance is not quite the same in all its samples, however many they are.
_MOST_DF = 20.0


@dataclass(frozen=True)
class Contrasts:
    """A row for each ID and, within that, each pair.

    changes: (rows, temperatures, doses). covariance: (rows, contrasts, contrasts), over v.
    counts, weights: of the values in each cell (rows, temperatures, 1 + doses), the control first.
    error_variance, error_df: what all but these changes says about v. variance: an estimate of v.
    """

    changes: np.ndarray
    covariance: np.ndarray
    counts: np.ndarray
    weights: np.ndarray
    error_variance: np.ndarray
    error_df: np.ndarray
    variance: np.ndarray

    @classmethod
    def of(
        cls, model: Model, fit: MixedFit, prior: VariancePrior, variance: np.ndarray
    ) -> "Contrasts":
        """From a fit with every cell free. variance: an estimate of each ID's v."""
        (treated, controls), (levels, roots) = model.design.contrasts, fit.levels
        (pairs, size), steps = treated.shape, len(model.design.temperatures)
        variances, roots = 1 / fit.model.group_weights, roots[:, treated] - roots[:, controls]
        covariance = roots @ roots.mT + variances[:, treated, None] * np.eye(size)
        covariance += variances[:, controls, None] * (controls[:, :, None] == controls[:, None])
        if model.errors.wobbles.any():
            shared = np.tensordot(model.errors.wobbles**2, model.wobble_covariances, 1)
            covariance += np.multiply.outer(wobble_factors(variance) / variance, shared)
        known = prior.posterior(fit.errors)
        treated_cells, control_cells = (x.reshape(pairs, steps, -1) for x in (treated, controls))
        cells = np.dstack([control_cells[..., :1], treated_cells])
        return cls(
            changes=(levels[:, treated] - levels[:, controls]).reshape(-1, steps, size // steps),
            covariance=covariance.reshape(-1, size, size),
            counts=fit.model.group_counts[:, cells].reshape(-1, *cells.shape[1:]),
            weights=fit.model.group_weights[:, cells].reshape(-1, *cells.shape[1:]),
            error_variance=known.mean_square.repeat(pairs),
            error_df=known.df.clip(max=_MOST_DF).repeat(pairs),
            variance=variance.repeat(pairs),
        )

    def __len__(self) -> int:
        return len(self.changes)

    def at(self, steps: np.ndarray) -> "Contrasts":
        """Each row at one temperature, without what the others say of the response."""
        rows, (_, temperatures, doses) = np.arange(len(self)), self.changes.shape
        by_step = self.covariance.reshape(len(self), temperatures, doses, temperatures, doses)
        return replace(
            self,
            changes=self.changes[rows, steps, None],
            covariance=by_step[rows, steps, :, steps],
            counts=self.counts[rows, steps, None],
            weights=self.weights[rows, steps, None],
        )

    @cached_property
    def is_measured(self) -> np.ndarray:
        """(rows, temperatures, doses): whether both sides have values, in linked blocks."""
        variances = self.covariance.diagonal(axis1=1, axis2=2).reshape(self.changes.shape)
        return variances < VAGUE_SD**2 / 10

    @property
    def is_compared(self) -> np.ndarray:
        return np.asarray(self.is_measured.any(axis=(1, 2)))

    @cached_property
    def df(self) -> np.ndarray:
        return self.error_df + ((self.counts > 0).sum(axis=2) - 1).clip(0).sum(axis=1)

    @cached_property
    def precision(self) -> np.ndarray:
        if self.covariance.shape[1] == 1:  # LAPACK's overhead would be most of a screen's time.
            return 1 / self.covariance
        root = inverse_of_lower(np.linalg.cholesky(self.covariance))
        return root.mT @ root

    @cached_property
    def scores(self) -> np.ndarray:
        """(rows, contrasts): P d."""
        return np.einsum("rij,rj->ri", self.precision, self._flat)

    @property
    def _flat(self) -> np.ndarray:
        return self.changes.reshape(self.covariance.shape[:2])

    @cached_property
    def squares(self) -> np.ndarray:
        """Without a response."""
        return self.error_variance * self.error_df + (self.scores * self._flat).sum(axis=1)

    def responses(self, columns: np.ndarray) -> "Responses":
        """columns: B for each shape (shapes, contrasts, terms)."""
        shapes, size, terms = columns.shape
        weighted = columns.mT.reshape(-1, size) @ self.precision.reshape(-1, size).T
        information = weighted.reshape(shapes, terms * len(self), size) @ columns
        information = information.reshape(shapes, terms, len(self), terms).transpose(1, 3, 0, 2)
        return Responses(self, information, columns.transpose(2, 0, 1) @ self.scores.T)


@dataclass(frozen=True)
class Heights:
    """Given each shape. The last two axes are (shapes, rows).

    log_bayes_factors: against no response. errors: what is left for v.
    means: (sums, ...), and covariances over v: (sums, sums, ...), of weighted sums of the terms.
    """

    log_bayes_factors: np.ndarray
    errors: SumOfSquares
    means: np.ndarray
    covariances: np.ndarray


@dataclass(frozen=True)
class Responses:
    """information: B'PB (terms, terms, shapes, rows). scores: B'Pd (terms, shapes, rows)."""

    contrasts: Contrasts
    information: np.ndarray
    scores: np.ndarray

    def heights(self, size: float, sums: np.ndarray) -> Heights:
        """size: the prior SD in log2. sums: (sums, terms), the weights of those that are wanted.

        All come from one Schur complement. The matrices are many and tiny, so they are eliminated
        together, a row at a time.
        """
        contrasts, terms = self.contrasts, len(self.scores)
        prior_variance = size**2 / contrasts.variance
        matrix = np.zeros((terms + 1 + len(sums),) * 2 + self.scores.shape[1:])
        matrix[:terms, :terms], matrix[terms, :terms] = self.information, self.scores
        matrix[terms + 1 :, :terms] = sums[:, :, None, None]
        log_det = np.zeros(self.scores.shape[1:])
        for term in range(terms):
            pivot, column = matrix[term, term] + 1 / prior_variance, matrix[term + 1 :, term]
            log_det += np.log(pivot * prior_variance)
            matrix[term + 1 :, term + 1 :] -= column[:, None] * (column / pivot)
        rest = -matrix[terms:, terms:]
        # Rounding could make a perfect fit explain more than there is.
        squares = (contrasts.squares - rest[0, 0]).clip(
            contrasts.error_variance * contrasts.error_df
        )
        logs = -log_det / 2 - contrasts.df / 2 * np.log(squares / contrasts.squares)
        used = contrasts.is_measured.any(axis=2).sum(axis=1).clip(max=terms)
        return Heights(logs, SumOfSquares(squares, contrasts.df - used), rest[0, 1:], rest[1:, 1:])


def wobble_factors(variances: np.ndarray) -> np.ndarray:
    """Each ID's multiple of a wobble's variance, given its v. Half of it grows with the noise."""
    return (1 + variances) / 2
