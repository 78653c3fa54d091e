"""P-values for Bayes factors, steady far into the tail, by importance sampling.

Half of the draws have an effect. A draw with Bayes factor B is then (1 + B) / 2 times as likely as
under the null alone. Weighted by the inverse, thousands of draws resolve p-values of any size.
"""

from dataclasses import replace

import numpy as np

from meltscope.model.core.state import NullTable
from meltscope.model.melting.moderated.contrasts import BANDS, STRAYS, Contrasts, bands_of
from meltscope.model.melting.moderated.directions import Projections
from meltscope.model.melting.moderated.prior import EXCESS, GRID, SHAPES, SHIFTS, Prior

_TABLE_ROWS = 300


def draw(prior: Prior, like: Projections, random: np.random.Generator) -> Projections:
    """Projections from the prior, on the same designs, with an effect at the toss of a coin."""
    index, bands = like.index, bands_of(like.values.shape[1])
    tests, count = index.tests, len(index)

    def choose(shares: np.ndarray) -> np.ndarray:
        """For each test, an index by these shares, or by its own row of them."""
        return (random.gumbel(size=(count, shares.shape[-1])) + np.log(shares + 1e-30)).argmax(1)

    classes = choose(prior.classes)
    places = np.array([choose(prior.variances[band].T[classes]) for band in range(BANDS)])
    variances = prior.typical * np.exp(GRID[places.T])
    stray = index.starts + random.integers(index.sizes)
    kinds = choose(np.where(prior.stray_factors == 1, 1, index.sizes[:, None] * prior.strays))
    own = 1 / (like.precisions + 1e-12)
    own[stray] *= STRAYS[kinds, None]
    days = random.normal(0, prior.day_ratios[bands] ** 0.5, (index.days.max() + 1, len(bands)))
    values = np.sqrt(variances[:, bands])[tests] * (random.normal(0, own**0.5) + days[index.days])

    sums = Contrasts.of(replace(like, values=values), prior.day_ratios, prior.stray_factors)
    information = sums.information[:, stray, kinds].T.clip(1e-9)
    more, leak = np.array(EXCESS)[[choose(shares) for shares in prior.excess]].T
    extra = random.normal(0, np.sqrt(more[:, 0] * variances[:, 0]))
    shift = sums.score[stray, kinds] + extra
    added = more * variances + leak * shift[:, None] ** 2
    chance = random.normal(0, np.sqrt(added / information)[:, bands])
    chance[:, 0] = extra / np.sqrt(information[:, 0])
    sizes = np.take(SHAPES, [choose(shares) for shares in prior.shapes]).T
    effects = random.normal(0, sizes[:, (bands - 1).clip(0)])
    effects[:, 0] = random.normal(*np.array(SHIFTS)[choose(prior.shifts)].T) * like.steepness
    differences = np.where(random.random((count, 1)) < 0.5, effects, chance)
    return replace(like, values=values + index.signs[:, None] / 2 * differences[tests])


def tail(draws: np.ndarray) -> NullTable:
    """A table of the log p-value of a log Bayes factor. Beyond the draws, p falls as 1 / B."""
    draws = np.sort(draws)
    log_tail = np.logaddexp.accumulate(-np.logaddexp(0, draws[::-1]))[::-1]
    rows = np.unique(np.linspace(0, len(draws) - 20, _TABLE_ROWS).round().astype(int))
    statistics, logs = draws[rows], log_tail[rows] - log_tail[0]
    return NullTable(
        [*statistics.tolist(), float(statistics[-1] + 300)], [*logs.tolist(), float(logs[-1] - 300)]
    )
