"""Statistics and p-values of tests: by the moderated method or by GPMelt's."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from meltscope.model.compute.batches import Work
from meltscope.model.core.arrays import group_sum
from meltscope.model.core.conditions import Pair
from meltscope.model.core.curves import Curves
from meltscope.model.core.options import Options
from meltscope.model.core.state import ComparisonState, HierarchyState, NullTable
from meltscope.model.gp.fitting.fit import fit_curves
from meltscope.model.melting import gpmelt
from meltscope.model.melting.fitting import FittedCurves
from meltscope.model.melting.moderated.method import (
    LEARNING_DURATION,
    NULL_SAMPLE_DURATION,
    ModeratedModel,
    curves_to_learn_from,
    moderated_tests,
)
from meltscope.model.melting.pairing import drop_each_replicate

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
    if options.method == "gpmelt" or not options.null_samples:
        return options.null_samples
    return LEARNING_DURATION + NULL_SAMPLE_DURATION * options.null_samples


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
    for at, pair in enumerate(pairs):
        chosen = copies.per_id("pair") == at
        if chosen.any() and (comparison := learned.comparison(pair)):
            own = ModeratedModel.of(comparison.model).statistics(copies.take_ids(chosen))
            statistics[chosen], p_values[chosen] = own, comparison.null.p_values(own)
            rest[chosen] = False
    # Release 0.1.0 gave few IDs GPMelt's test under either method, which its null tells.
    if rest.any() and (learned.gpmelt_null or fitted.options.method == "gpmelt"):
        fitting, comparing = work.split(1, 0.1)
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
    options, draws = fitted.options, fitted.options.null_samples
    comparing, drawing = work.split(0.1, draws)
    statistics = gpmelt.statistics(tests, comparing)
    null = gpmelt.null_statistics(tests, fitted.settings, draws, drawing)
    p_values = gpmelt.p_values(statistics, null, _pools(tests, options.null_pool))
    pooled = gpmelt.p_values(statistics, null, _pools(tests, "dataset"))
    return statistics, p_values, _thinned(statistics, pooled)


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
