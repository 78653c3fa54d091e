"""Which subunits shift, and what a comparison says of their complex."""

import numpy as np
import pandas as pd

from meltscope.model.core.conditions import Pair
from meltscope.model.core.result import Result, is_hit, whole_ids

LOOSENS, TIGHTENS = "loosens", "tightens"
MEMBERS_SHIFT, TOO_SMALL = "members shift", "too small to tell"
LARGEST_SHARE = 0.01
# A complex must change without this many of its subunits, or this share if that is more.
FEWEST_ASIDE, SHARE_ASIDE = 3, 1 / 4
FEWEST_TESTED = FEWEST_ASIDE + 2  # A distance takes two curves.


def shifting_proteins(result: Result, pair: Pair) -> pd.Series:
    """By ID, the area between the two curves in °C, the largest first: of the comparison's hits,
    or without p-values of the `LARGEST_SHARE` of all IDs."""
    rows = whole_ids(result.comparisons)
    rows = rows[(rows["condition"] == pair[0]) & (rows["control"] == pair[1])]
    areas = rows["abc"].astype(float).set_axis(rows["id"].astype("str"))
    if rows["p_value"].count():
        areas = areas[np.asarray(is_hit(rows))]
    else:
        areas = areas[areas.abs() > areas.abs().quantile(1 - LARGEST_SHARE)]
    return areas.sort_values(key=abs, ascending=False, kind="stable")


def verdicts(changes: pd.DataFrame) -> np.ndarray:
    """For each row of the table of changes. It is empty where nothing was seen."""
    changed, loosens = is_hit(changes), changes["change"] > 0
    is_small = changes["members"] < FEWEST_TESTED
    cases = [changed & loosens, changed, is_small, changes["members_shifting"] > 0]
    return np.select(cases, [LOOSENS, TIGHTENS, TOO_SMALL, MEMBERS_SHIFT], "")
