"""The hits that are gained and lost between two analyses."""

import numpy as np
import pandas as pd

from meltscope.model.core.conditions import Pair
from meltscope.model.core.errors import InputError
from meltscope.model.core.result import HIT_Q_VALUE, Result, whole_ids

_NUMBERS = ["p_value", "q_value", "abc", "delta_tm"]


def hit_changes(
    first: Result, second: Result, pairs: tuple[Pair | None, Pair | None] | None = None
) -> pd.DataFrame:
    """A row for each test of either analysis, the smallest p-value first.

    Tests are matched by ID, condition and control, and by peptide where both have that level.
    `pairs` instead sets one (condition, control) of the first analysis against one of the second.
    `change` is "gained" for a hit of the second analysis alone, else "lost", "kept" or "neither".
    p_value, q_value, abc and delta_tm come with the suffixes _first and _second.
    """
    levels = first.extra_levels if first.extra_levels == second.extra_levels else []
    keys = ["id", *levels, *([] if pairs else ["condition", "control"])]
    one, other = (
        _tests(result, pair, keys)
        for result, pair in zip((first, second), pairs or (None, None), strict=True)
    )
    table = one.merge(other, how="outer", on=keys, suffixes=("_first", "_second"))
    was, now = (table[f"q_value_{which}"] <= HIT_Q_VALUE for which in ("first", "second"))
    change = np.select([was & now, was, now], ["kept", "lost", "gained"], "neither")
    table.insert(len(keys), "change", change)
    smallest = np.fmin(table["p_value_first"], table["p_value_second"]).to_numpy()
    return table.take(smallest.argsort(kind="stable")).reset_index(drop=True)


def _tests(result: Result, pair: Pair | None, keys: list[str]) -> pd.DataFrame:
    by_part = set(result.extra_levels) <= set(keys)
    rows = result.comparisons if by_part else whole_ids(result.comparisons)
    if pair:
        rows = rows[(rows["condition"] == pair[0]) & (rows["control"] == pair[1])]
        if rows.empty:
            raise InputError(f"That analysis did not compare {pair[0]} against {pair[1]}.")
    return rows[keys].astype("str").join(rows[_NUMBERS].astype(float))
