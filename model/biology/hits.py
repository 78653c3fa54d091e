"""Who was tested in each comparison, and which way they moved, whatever the assay."""

import numpy as np
import pandas as pd

from meltscope.model.annotation.matching import Annotation
from meltscope.model.biology.protein_numbers import how_well_measured
from meltscope.model.core.conditions import Pair
from meltscope.model.core.result import Result, is_hit, whole_ids
from meltscope.model.explore.listing import signed_effects

SIGNS = (1, -1)  # In the order of an assay's directions.
NO_COMPARISON = "No conditions were compared. Fit a data set with a control and another condition."


def tests_by_comparison(result: Result) -> dict[Pair, pd.DataFrame]:
    """The IDs that were tested, as the index, the best measured first.

    sign: one of SIGNS, or 0. strength: larger for a clearer change. hit, p_value, q_value.
    Without p-values there are no hits, and the strength is the size of the effect.
    """
    rows = whole_ids(result.comparisons)
    effect = signed_effects(rows)
    tests = rows[["p_value", "q_value"]].astype(float).set_axis(rows["id"].astype("str"))
    tests = tests.assign(sign=np.sign(effect.fillna(0).to_numpy()).astype(int), hit=is_hit(rows))
    order, by_pair = how_well_measured(result).index, {}
    pairs = rows.groupby(["condition", "control"], sort=False, observed=True).indices
    for (condition, control), at in sorted(pairs.items(), key=lambda each: each[1][0]):
        own = tests.iloc[at]
        strength = -own["p_value"] if own["p_value"].count() else effect.iloc[at].abs().to_numpy()
        own = own.assign(strength=strength).dropna(subset="strength")
        if len(own):
            by_pair[str(condition), str(control)] = own.loc[order[order.isin(own.index)]]
    return by_pair


def tests_per_gene(result: Result, annotation: Annotation) -> dict[Pair, pd.DataFrame]:
    """A gene counts once, under one ID in all comparisons: a hit, or else the best measured."""
    tests = tests_by_comparison(result)
    if not tests:
        return {}
    is_a_hit = pd.concat(tests.values())["hit"].groupby(level=0, sort=False).any()
    kept = annotation.one_per_gene(is_a_hit.sort_values(ascending=False, kind="stable").index)
    return {pair: own[own.index.isin(kept)] for pair, own in tests.items()}
