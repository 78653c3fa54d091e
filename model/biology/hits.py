"""All that the questions ask of an assay: which way a protein moved, and its own numbers."""

import numpy as np
import pandas as pd

from meltscope.model.core.conditions import Pair
from meltscope.model.core.experiment import COUNT_COLUMNS
from meltscope.model.core.result import Result, is_hit, whole_ids

# The effect whose sign is a protein's direction: the first of these that the comparisons have.
_EFFECTS = ("log2_change", "abc")
DIRECTIONS = {1: "stabilised", -1: "destabilised"}


def tests_by_comparison(result: Result) -> dict[Pair, pd.DataFrame]:
    """The IDs that were compared, as the index, the best measured first.

    sign: a key of DIRECTIONS, or 0. strength: larger for a clearer change. hit: boolean.
    Without p-values there are no hits, and the strength is the size of the effect.
    """
    rows = whole_ids(result.comparisons)
    effect = rows[next(name for name in _EFFECTS if name in rows)].astype(float)
    has_p_values = rows["p_value"].notna().any()
    tests = rows[["condition", "control"]].assign(
        id=rows["id"].astype("str"),
        sign=np.sign(effect).fillna(0).astype(int),
        strength=-rows["p_value"].astype(float) if has_p_values else effect.abs(),
        hit=is_hit(rows),
    )
    order = how_well_measured(result).index
    return {
        (str(condition), str(control)): own.loc[order.intersection(own.index, sort=False)]
        for (condition, control), own in tests.dropna(subset="strength")
        .set_index("id")
        .groupby(["condition", "control"], sort=False, observed=True)[["sign", "strength", "hit"]]
    }


def how_well_measured(result: Result) -> pd.DataFrame:
    """Indexed by ID, the best first: whichever the result has of spectra, peptides, points,
    precision and abundance. Larger is better in each."""
    fits = result.fits.set_index(result.fits["id"].astype("str"))
    numbers = fits.select_dtypes("number")
    points = result.measurements
    table = numbers.filter([*reversed(COUNT_COLUMNS), "points"]).assign(
        precision=1 / numbers.reindex(columns=["noise_variance"])["noise_variance"],
        abundance=points.groupby("id", observed=True)["uploaded"].max().rename(index=str),
    )
    table = table.astype(float).dropna(axis=1, how="all")
    return table.sort_values(list(table), ascending=False, kind="stable")
