"""The moderated test, step by step: learn from all IDs, then judge each and draw the null."""

from dataclasses import dataclass, fields
from functools import partial
from math import ceil
from typing import Any

import numpy as np

from meltscope.model.compute.batches import Arrays, Work
from meltscope.model.core.curves import Curves
from meltscope.model.core.options import Options
from meltscope.model.core.state import NullTable
from meltscope.model.melting.moderated.directions import Basis, Projections
from meltscope.model.melting.moderated.learning import learn_prior
from meltscope.model.melting.moderated.null import draw, tail
from meltscope.model.melting.moderated.paired import PairedCurves, common_grid
from meltscope.model.melting.moderated.prior import Prior
from meltscope.model.melting.moderated.trend import Trend, day_ratios

FEWEST_SAMPLED = 50  # IDs to learn from, however many curves each has.
LEARNING_CURVES = 24_000
PILOT_CURVES = 8_000  # Enough for the few numbers that describe noise and days.
NULL_CURVES = (4_000, 12_000)  # Per null sample. The pool needs this many, whatever the IDs.
LEARNING_DURATION, NULL_SAMPLE_DURATION = 0.4, 0.08  # Relative to the fit of the same curves.
BATCH_CURVES = 1_500
CACHED_CURVES = 400  # The grids of this many stay in a core's own cache.


@dataclass(frozen=True)
class ModeratedModel:
    """All that was learned of one comparison. It is stored as one flat table of arrays."""

    grid: np.ndarray
    divided: bool
    noise: np.ndarray
    trend: Trend
    prior: Prior

    @classmethod
    def of(cls, stored: dict[str, Any]) -> "ModeratedModel":
        found = {name: np.asarray(value) for name, value in stored.items()}
        trend, prior = ({x.name: found[x.name] for x in fields(kind)} for kind in (Trend, Prior))
        divided = bool(found["divided"])
        return cls(found["grid"], divided, found["noise"], Trend(**trend), Prior(**prior))

    def as_arrays(self) -> Arrays:
        parts = {x.name: getattr(p, x.name) for p in (self.trend, self.prior) for x in fields(p)}
        parts |= {"grid": self.grid, "divided": self.divided, "noise": self.noise}
        return {name: np.asarray(value) for name, value in parts.items()}

    def as_lists(self) -> dict[str, Any]:
        return {name: values.tolist() for name, values in self.as_arrays().items()}

    def projections(self, paired: PairedCurves) -> Projections:
        return self.trend.remove(Basis(paired, self.divided).projections(self.noise), paired.counts)

    def statistics(self, tests: Curves) -> np.ndarray:
        """The log Bayes factors of any tests of this pair."""
        paired = PairedCurves.of(tests, self.grid)
        found = np.full(len(paired.index), np.nan)
        for part in _parts(paired):
            found[part] = self.prior.log_bayes_factors(self.projections(paired.take(part)))
        return found


def curves_to_learn_from(tests: Curves) -> PairedCurves | None:
    """None unless some ID has replicates, and temperatures that both conditions share."""
    paired = PairedCurves.of(tests, common_grid(tests))
    return paired if (paired.index.sizes[paired.testable] > 2).any() else None


def moderated_tests(
    pairs: list[PairedCurves], options: Options, work: Work
) -> list[tuple[np.ndarray, ModeratedModel, NullTable]]:
    """Per pair: each test's log Bayes factor, and what was learned."""
    null_samples, seed = options.null_samples, options.seed
    learning, drawing = work.split(LEARNING_DURATION, NULL_SAMPLE_DURATION * null_samples)
    samples = [_sample(paired.take(paired.testable), LEARNING_CURVES) for paired in pairs]
    models = learning.map("Learning from all IDs", partial(_learning_batch, options), samples)
    batches, targets = [], []
    for number, (paired, stored) in enumerate(zip(pairs, models, strict=True)):
        draws = null_samples * max(
            np.clip(len(paired.values), *NULL_CURVES) / len(paired.values),
            200 / len(paired.testable),
        )
        for part in _parts(paired):
            batches.append((stored, paired.take(part), ceil(draws * len(part)), [seed, part[0]]))
            targets.append((number, part))
    outputs = drawing.map("Drawing the null", _judging_batch, batches)

    statistics = [np.full(len(paired.index), np.nan) for paired in pairs]
    nulls: list[list[np.ndarray]] = [[] for _ in pairs]
    for (number, part), output in zip(targets, outputs, strict=True):
        statistics[number][part] = output["statistic"]
        nulls[number].append(output["null"])
    return [
        (own, ModeratedModel.of(stored), tail(np.hstack(null)))
        for own, stored, null in zip(statistics, models, nulls, strict=True)
    ]


def _learning_batch(options: Options, paired: PairedCurves) -> Arrays:
    divided = options.scaling not in ("log", "none")
    noise = Basis(_sample(paired, PILOT_CURVES), divided).learn_noise()
    data = Basis(paired, divided).projections(noise)
    trend = Trend.learn(data, paired.counts)
    data = trend.remove(data, paired.counts)
    days = day_ratios(data.take(_spread(paired, PILOT_CURVES)))
    prior = learn_prior(data, trend.typical, days, may_stray=options.is_per_node("replicate"))
    return ModeratedModel(paired.temperatures, divided, noise, trend, prior).as_arrays()


def _judging_batch(batch: tuple[Arrays, PairedCurves, int, list[int]]) -> Arrays:
    stored, paired, draws, seed = batch
    learned, random = ModeratedModel.of(stored), np.random.default_rng(seed)
    data, prior = learned.projections(paired), learned.prior
    chosen = np.resize(random.permutation(len(data.index)), draws)
    groups = np.array_split(chosen, min(draws, data.index.sizes[chosen].sum() // BATCH_CURVES + 1))
    null = [_log_bayes_factors(prior, draw(prior, data.take(group), random)) for group in groups]
    return {"statistic": _log_bayes_factors(prior, data), "null": np.hstack(null)}


def _log_bayes_factors(prior: Prior, data: Projections) -> np.ndarray:
    tests = len(data.index)
    groups = np.array_split(np.arange(tests), min(tests, len(data.values) // CACHED_CURVES + 1))
    return np.hstack([prior.log_bayes_factors(data.take(group)) for group in groups])


def _parts(paired: PairedCurves) -> list[np.ndarray]:
    testable = paired.testable
    parts = np.array_split(testable, paired.index.sizes[testable].sum() // BATCH_CURVES + 1)
    return [part for part in parts if len(part)]


def _spread(paired: PairedCurves, curves: int) -> np.ndarray:
    """Evenly spread tests with about this many curves between them."""
    tests = len(paired.index)
    count = min(tests, max(FEWEST_SAMPLED, tests * curves // len(paired.values)))
    return np.arange(count) * tests // count


def _sample(paired: PairedCurves, curves: int) -> PairedCurves:
    return paired.take(_spread(paired, curves))
