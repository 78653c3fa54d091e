"""The moderated test, step by step: learn from all IDs, then judge each and draw the null."""

from functools import partial
from math import ceil

import numpy as np

from meltscope.model.compute.batches import Arrays, Work
from meltscope.model.core.curves import Curves
from meltscope.model.core.options import Options
from meltscope.model.core.state import NullTable
from meltscope.model.melting.moderated.model import ModeratedModel
from meltscope.model.melting.moderated.null import draw, tail
from meltscope.model.melting.moderated.paired import PairedCurves, common_grid

FEWEST_SAMPLED = 50  # IDs to learn from, however many curves each has.
LEARNING_CURVES = 24_000
PILOT_CURVES = 6_000  # Enough for the few numbers that describe the noise of points and runs.
NULL_CURVES = (4_000, 12_000)  # Per null sample. The pool needs this many, whatever the IDs.
FEWEST_DRAWS = 500  # Per null sample, however many curves each has.
LEARNING_DURATION, NULL_SAMPLE_DURATION = 0.4, 0.08  # Relative to the fit of the same curves.
BATCH_CURVES = 1_500


def curves_to_learn_from(tests: Curves) -> PairedCurves | None:
    """None unless some ID has replicates, and temperatures that both conditions share."""
    paired = PairedCurves.of(tests, common_grid(tests))
    return paired if (paired.index.sizes[paired.testable] > 2).any() else None


def moderated_tests(
    pairs: list[PairedCurves], options: Options, work: Work
) -> list[tuple[np.ndarray, ModeratedModel, NullTable]]:
    """Per pair: each test's log Bayes factor, and what was learned."""
    null_samples, seed = options.usual_null_samples, options.seed
    learning, drawing = work.split(LEARNING_DURATION, NULL_SAMPLE_DURATION * null_samples)
    samples = [_sample(paired.take(paired.testable), LEARNING_CURVES) for paired in pairs]
    models = learning.map("Learning from all IDs", partial(_learning_batch, options), samples)
    batches, targets = [], []
    for number, (paired, stored) in enumerate(zip(pairs, models, strict=True)):
        curves = len(paired.values)
        draws = null_samples * max(
            np.clip(curves, *NULL_CURVES) / curves, FEWEST_DRAWS / len(paired.testable)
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


def statistics_under(model: ModeratedModel, tests: Curves, work: Work) -> np.ndarray:
    """The log Bayes factors of any tests of the pair that `model` was learned on."""
    paired = PairedCurves.of(tests, model.grid)
    found = np.full(len(paired.index), np.nan)
    parts, batch = _parts(paired), partial(_statistic_batch, model)
    outputs = work.map("Checking hits", batch, [paired.take(part) for part in parts])
    for part, output in zip(parts, outputs, strict=True):
        found[part] = output["statistic"]
    return found


def _statistic_batch(model: ModeratedModel, paired: PairedCurves) -> Arrays:
    return {"statistic": model.prior.log_bayes_factors(model.projections(paired))}


def _learning_batch(options: Options, paired: PairedCurves) -> Arrays:
    return ModeratedModel.learn(paired, _spread(paired, PILOT_CURVES), options).as_arrays()


def _judging_batch(batch: tuple[Arrays, PairedCurves, int, list[int]]) -> Arrays:
    stored, paired, draws, seed = batch
    learned, random = ModeratedModel.of(stored), np.random.default_rng(seed)
    data, prior = learned.projections(paired), learned.prior
    chosen = np.resize(random.permutation(len(data.index)), draws)
    groups = np.array_split(chosen, min(draws, data.index.sizes[chosen].sum() // BATCH_CURVES + 1))
    null = [prior.log_bayes_factors(draw(prior, data.take(group), random)) for group in groups]
    return {"statistic": prior.log_bayes_factors(data), "null": np.hstack(null)}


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
