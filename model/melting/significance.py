"""Statistics and p-values of tests: by the moderated method or by GPMelt's."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from meltscope.model.compute.batches import Work
from meltscope.model.core.arrays import group_sum
from meltscope.model.core.conditions import Pair
from meltscope.model.core.curves import Curves
from meltscope.model.core.options import USUAL_NULL_SAMPLES, Options
from meltscope.model.core.state import ComparisonState, HierarchyState, NullTable
from meltscope.model.gp.fitting.fit import fit_curves
from meltscope.model.melting import gpmelt
from meltscope.model.melting.fitting import FittedCurves
from meltscope.model.melting.moderated.method import (
    LEARNING_DURATION,
    NULL_SAMPLE_DURATION,
    curves_to_learn_from,
    moderated_tests,
    statistics_under,
)
from meltscope.model.melting.moderated.model import ModeratedModel
from meltscope.model.melting.pairing import drop_each_replicate

# A test gets one of these numbers of aimed draws, so that its pool has _POOL_DRAWS.
_AIMED_DRAWS = tuple(each * USUAL_NULL_SAMPLES["gpmelt"] for each in (1, 3, 10))
_POOL_DRAWS = 3000
_FAR_OFF = (0.75, 0.92)  # The quantiles above which a test gets the second number, and the third.
_TABLE_ROWS = 300
_EXACT_SIZES = 4  # Designs with more curves in a condition are alike within a factor of two.


@dataclass(frozen=True)
class Significance:
    """A statistic and a p-value for each test, and what gives them to any further test."""

    statistics: np.ndarray
    p_values: np.ndarray
    learned: HierarchyState


def duration_of_test(options: Options) -> float:
    """Roughly, relative to the fit of the same curves."""
    if options.method == "gpmelt" or not options.is_tested:
        return options.usual_null_samples
    return LEARNING_DURATION + NULL_SAMPLE_DURATION * options.usual_null_samples


def significance(
    tests: Curves, pairs: list[Pair], fitted: FittedCurves, work: Work
) -> Significance:
    if fitted.options.method == "gpmelt":
        statistics, p_values, null = _gpmelt_test(tests, fitted, work)
        return Significance(statistics, p_values, replace(fitted.learned, gpmelt_null=null))
    statistics, p_values, comparisons = _moderated_test(tests, pairs, fitted.options, work)
    return Significance(statistics, p_values, replace(fitted.learned, comparisons=comparisons))


def without_each_replicate(
    tests: Curves, pairs: list[Pair], fitted: FittedCurves, work: Work
) -> pd.DataFrame:
    """Per test and replicate that it can spare: statistic_without and p_value_without."""
    copies, dropped = drop_each_replicate(tests)
    statistics, p_values = np.full((2, len(dropped)), np.nan)
    learned, rest = fitted.learned, np.ones(len(dropped), dtype=bool)
    *of_pairs, fitting, comparing = work.split(*[0.1] * len(pairs), 1, 0.1)
    for at, pair in enumerate(pairs):
        chosen = copies.per_id("pair") == at
        if chosen.any() and (comparison := learned.comparison(pair)):
            rest[chosen] = False
            if comparison.model:
                model = ModeratedModel.of(comparison.model)
                own = statistics_under(model, copies.take_ids(chosen), of_pairs[at])
                statistics[chosen], p_values[chosen] = own, comparison.null.p_values(own)
    # Release 0.1.0 gave few IDs GPMelt's test under either method, which its null tells.
    if rest.any() and (learned.gpmelt_null or fitted.options.method == "gpmelt"):
        copies = fit_curves(copies.take_ids(rest), fitted.settings, fitting, "Checking hits")
        statistics[rest] = gpmelt.statistics(copies, comparing)
        if learned.gpmelt_null:
            p_values[rest] = learned.gpmelt_null.p_values(statistics[rest])
    return dropped.assign(statistic_without=statistics, p_value_without=p_values)


def _moderated_test(
    tests: Curves, pairs: list[Pair], options: Options, work: Work
) -> tuple[np.ndarray, np.ndarray, tuple[ComparisonState, ...]]:
    pair_of_test = tests.per_id("pair")
    statistics, p_values = np.full((2, tests.id_count), np.nan)
    paired = {
        at: curves
        for at in np.unique(pair_of_test).tolist()
        if (curves := curves_to_learn_from(tests.take_ids(pair_of_test == at))) is not None
    }
    found = moderated_tests(list(paired.values()), options, work) if paired else []
    comparisons = []
    for at, (own, model, null) in zip(paired, found, strict=True):
        statistics[pair_of_test == at], p_values[pair_of_test == at] = own, null.p_values(own)
        comparisons.append(ComparisonState(pairs[at], model.as_lists(), null))
    return statistics, p_values, tuple(comparisons)


def _gpmelt_test(
    tests: Curves, fitted: FittedCurves, work: Work
) -> tuple[np.ndarray, np.ndarray, NullTable]:
    options = fitted.options
    pools, aimed = _pools(tests, options.null_pool), options.null_samples is None
    draws = _draws_for(tests, pools) if aimed else np.full(len(pools), options.null_samples)
    counts = np.unique(draws).tolist()
    comparing, *drawing = work.split(0.1 * len(pools), *(draws[draws == x].sum() for x in counts))
    statistics = gpmelt.statistics(tests, comparing)
    null = {name: np.full((len(pools), counts[-1]), np.nan) for name in ("null", "weights")}
    null["own_weight"] = np.ones(len(pools))
    for count, part in zip(counts, drawing, strict=True):
        chosen = draws == count
        found = gpmelt.draw_null(tests.take_ids(chosen), fitted.settings, count, aimed, part)
        null["own_weight"][chosen] = found.pop("own_weight")
        for name, values in found.items():
            null[name][chosen, :count] = values
    if aimed:  # Each test counts alike in its pool, however many draws it has.
        null["weights"] /= draws[:, None]
        null["own_weight"] /= draws
    pooled = gpmelt.p_values(statistics, null, _pools(tests, "dataset"))
    return statistics, gpmelt.p_values(statistics, null, pools), _thinned(statistics, pooled)


def _draws_for(tests: Curves, pools: np.ndarray) -> np.ndarray:
    """Per test, the fewest aimed draws that fill its pool, and more if it has a replicate that lies
    far off for its noise. The largest statistics of the null nearly all come from such tests."""
    enough = np.searchsorted(_AIMED_DRAWS, _POOL_DRAWS / np.bincount(pools)[pools])
    scales = tests["output_scale_replicate"] / tests["noise_variance"]
    farthest = np.fmax.reduceat(scales, tests.id_starts)
    needed = np.searchsorted(np.nanquantile(farthest, _FAR_OFF), farthest)
    return np.take(_AIMED_DRAWS, np.maximum(enough, needed), mode="clip")


def _pools(tests: Curves, pool: str) -> np.ndarray:
    """Like designs have as many curves in the condition, in the control and in all others."""
    if pool != "design":
        return np.arange(tests.id_count) * (pool == "id")
    counts = group_sum(np.equal.outer(tests["contrast"], [1, -1, 0]), tests.id_numbers)
    doublings = np.ceil(np.log2(counts.clip(1) / _EXACT_SIZES))
    classes = np.where(counts <= _EXACT_SIZES, counts, _EXACT_SIZES + doublings)
    return np.unique(classes, axis=0, return_inverse=True)[1]


def _thinned(statistics: np.ndarray, p_values: np.ndarray) -> NullTable:
    """Densest where p-values are small."""
    order = np.argsort(-statistics)[: np.isfinite(statistics).sum()]
    rows = order[np.unique(np.geomspace(1, len(order), _TABLE_ROWS).round().astype(int) - 1)][::-1]
    return NullTable(statistics[rows].tolist(), np.log(p_values[rows]).tolist())
