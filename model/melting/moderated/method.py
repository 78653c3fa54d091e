"""The moderated test, step by step: learn from all IDs, then judge each and draw the null."""

from dataclasses import dataclass, fields
from functools import partial
from math import ceil
from typing import Any

import numpy as np

from meltscope.model.compute.batches import Arrays, MapBatches
from meltscope.model.core.curves import Curves
from meltscope.model.melting.moderated.directions import Basis, Departures
from meltscope.model.melting.moderated.learning import learn_prior
from meltscope.model.melting.moderated.null import draw, tail
from meltscope.model.melting.moderated.paired import Sides, common_grid
from meltscope.model.melting.moderated.prior import Prior
from meltscope.model.melting.moderated.trend import Trend, day_ratios

FEWEST_IDS = 50
LEARNING_CURVES = 24_000
PILOT_CURVES = 8_000  # Enough for the few numbers that describe noise and days.
NULL_CURVES = (4_000, 12_000)  # Per null sample. The pool needs this many, whatever the IDs.
BATCH_CURVES = 1_500
CACHED_CURVES = 400  # The grids of this many stay in a core's own cache.


@dataclass(frozen=True)
class Learned:
    """All that one pair of conditions taught. It is stored as one flat table of arrays."""

    grid: np.ndarray
    divided: bool
    noise: np.ndarray
    trend: Trend
    prior: Prior

    @classmethod
    def of(cls, stored: dict[str, Any]) -> "Learned":
        found = {name: np.asarray(value) for name, value in stored.items()}
        trend, prior = ({x.name: found[x.name] for x in fields(kind)} for kind in (Trend, Prior))
        divided = bool(found["divided"])
        return cls(found["grid"], divided, found["noise"], Trend(**trend), Prior(**prior))

    def departures(self, sides: Sides) -> Departures:
        return self.trend.remove(Basis(sides, self.divided).departures(self.noise), sides.counts)

    def statistics(self, tests: Curves) -> np.ndarray:
        """The log Bayes factors of any tests of this pair."""
        sides = Sides.of(tests, self.grid)
        found = np.full(len(sides.design), np.nan)
        for part in _parts(sides):
            found[part] = self.prior.log_bayes_factors(self.departures(sides.take(part)))
        return found


def sides_to_learn_from(tests: Curves) -> Sides | None:
    """None if too few IDs have replicates, and temperatures that both conditions share."""
    sides = Sides.of(tests, common_grid(tests))
    return sides if (sides.design.sizes[sides.testable] > 2).sum() >= FEWEST_IDS else None


def moderated_tests(
    pairs: list[Sides], divided: bool, null_samples: int, seed: int, map_batches: MapBatches
) -> list[tuple[np.ndarray, dict[str, Any]]]:
    """Per pair: each test's log Bayes factor, and what was learned, with the table of the null."""
    samples = [_sample(sides.take(sides.testable), LEARNING_CURVES) for sides in pairs]
    lessons = map_batches("Learning from all IDs", partial(_learning_batch, divided), samples)
    batches, places = [], []
    for number, (sides, lesson) in enumerate(zip(pairs, lessons, strict=True)):
        draws = null_samples * max(
            np.clip(len(sides.values), *NULL_CURVES) / len(sides.values), 200 / len(sides.testable)
        )
        for part in _parts(sides):
            batches.append((lesson, sides.take(part), ceil(draws * len(part)), [seed, part[0]]))
            places.append((number, part))
    outputs = map_batches("Drawing the null", _judging_batch, batches)

    statistics = [np.full(len(sides.design), np.nan) for sides in pairs]
    nulls: list[list[np.ndarray]] = [[] for _ in pairs]
    for (number, part), output in zip(places, outputs, strict=True):
        statistics[number][part] = output["statistic"]
        nulls[number].append(output["null"])
    return [
        (own, {"prior": {k: x.tolist() for k, x in lesson.items()}, "null": tail(np.hstack(null))})
        for own, lesson, null in zip(statistics, lessons, nulls, strict=True)
    ]


def _learning_batch(divided: bool, sides: Sides) -> Arrays:
    noise = Basis(_sample(sides, PILOT_CURVES), divided).learn_noise()
    data = Basis(sides, divided).departures(noise)
    trend = Trend.learn(data, sides.counts)
    data = trend.remove(data, sides.counts)
    days = day_ratios(data.take(_spread(sides, PILOT_CURVES)))
    prior = learn_prior(data, trend.typical, days)
    parts = {x.name: getattr(part, x.name) for part in (trend, prior) for x in fields(part)}
    parts |= {"grid": sides.temperatures, "divided": divided, "noise": noise}
    return {name: np.asarray(value) for name, value in parts.items()}


def _judging_batch(batch: tuple[Arrays, Sides, int, list[int]]) -> Arrays:
    lesson, sides, draws, seed = batch
    learned, random = Learned.of(lesson), np.random.default_rng(seed)
    data, prior = learned.departures(sides), learned.prior
    chosen = np.resize(random.permutation(len(data.design)), draws)
    groups = np.array_split(chosen, min(draws, data.design.sizes[chosen].sum() // BATCH_CURVES + 1))
    null = [_log_bayes_factors(prior, draw(prior, data.take(group), random)) for group in groups]
    return {"statistic": _log_bayes_factors(prior, data), "null": np.hstack(null)}


def _log_bayes_factors(prior: Prior, data: Departures) -> np.ndarray:
    tests = len(data.design)
    groups = np.array_split(np.arange(tests), min(tests, len(data.values) // CACHED_CURVES + 1))
    return np.hstack([prior.log_bayes_factors(data.take(group)) for group in groups])


def _parts(sides: Sides) -> list[np.ndarray]:
    testable = sides.testable
    parts = np.array_split(testable, sides.design.sizes[testable].sum() // BATCH_CURVES + 1)
    return [part for part in parts if len(part)]


def _spread(sides: Sides, curves: int) -> np.ndarray:
    """Evenly spread tests with about this many curves between them."""
    tests = len(sides.design)
    count = min(tests, max(FEWEST_IDS, tests * curves // len(sides.values)))
    return np.arange(count) * tests // count


def _sample(sides: Sides, curves: int) -> Sides:
    return sides.take(_spread(sides, curves))
