"""Replicates that stray far from their siblings, and the single points that make them do so."""

from dataclasses import replace

import numpy as np
import pandas as pd

from meltscope.model.result import Result
from meltscope.model.tables.curves import Curves, group_sum, ratio

KEPT_SHARE = 0.1  # Otsu's rule looks at this top share: the bulk would pull the cut down.
FLOOR = 0.1  # Otsu's rule splits clean data too, so the cut never goes below this.
WILD_SHARE = 0.85


def with_outlier_rule(result: Result, rule: str, cut: float | None = None) -> Result:
    """Flag outliers by a rule, or above a given cut, without fitting again."""
    options = replace(result.options, outlier_rule=rule, outlier_cut=cut)
    scales = result.replicates["relative_output_scale"]
    if cut is None and scales.notna().any():
        cut = otsu_cut(scales.dropna()) if rule == "otsu" else paper_cut(scales.dropna())
    return replace(flagged(result, cut), options=options)


def flagged(result: Result, cut: float | None) -> Result:
    """A curve without a relative output-scale of its own cannot be judged."""
    replicates = result.replicates.drop(columns="wild_temperature")
    scales = replicates["relative_output_scale"].astype("Float64")
    replicates["outlier"] = scales > (np.inf if cut is None else cut)
    outliers = replicates[replicates["outlier"].fillna(False)]
    points = result.measurements[result.measurements["id"].isin(outliers["id"])].dropna(
        subset="value"
    )
    wild = pd.Series(np.nan, index=replicates.index)
    if len(points):
        curves, names = Curves.from_points(points, result.levels), ["id", *result.levels]
        found = curves.keys.assign(wild=wild_temperatures(curves))
        wild[outliers.index] = outliers[names].merge(found, how="left")["wild"].to_numpy()
    counts = outliers["id"].value_counts().reindex(result.fits["id"], fill_value=0)
    return replace(
        result,
        replicates=replicates.assign(wild_temperature=wild)[result.replicates.columns],
        fits=result.fits.assign(outliers=counts.to_numpy()),
        state=result.state | {"outlier_cut": cut},
    )


def otsu_cut(scales: pd.Series) -> float:
    """The cut between the largest log output-scales that maximises between-class variance."""
    top = np.log(np.sort(scales[scales >= scales.quantile(1 - KEPT_SHARE)]).clip(1e-12))
    if len(top) < 10:
        return FLOOR
    below = np.arange(1, len(top))
    between = np.cumsum(top - top.mean())[:-1] ** 2 / (below * (len(top) - below))
    best = between.argmax()
    return max(FLOOR, float(np.exp(top[best : best + 2].mean())))


def paper_cut(scales: pd.Series) -> float:
    low, high = scales.quantile([0.25, 0.75])
    return float(high + 1.5 * (high - low))


def wild_temperatures(curves: Curves) -> np.ndarray:
    """Per curve, the temperature whose point alone explains most of its distance from its
    siblings, or NaN. A free factor is allowed, since a wild point also distorts the scaling."""
    parents = curves.nodes(len(curves.levels))
    others = group_sum(curves.observed, parents)[parents] - curves.observed
    siblings = ratio(group_sum(curves.values, parents)[parents] - curves.values, others)
    shared = ~np.isnan(siblings)
    own, siblings = np.where(shared, curves.values, 0), np.where(shared, siblings, 0)
    terms = np.stack([own * own, own * siblings, siblings * siblings])

    def misfit(sums: np.ndarray) -> np.ndarray:
        return sums[0] - np.nan_to_num(ratio(sums[1] ** 2, sums[2]))

    totals = terms.sum(axis=2, keepdims=True)
    without = misfit(totals - terms)
    distance = ((own - siblings) ** 2).sum(axis=1)
    alone = (without.min(axis=1) < (1 - WILD_SHARE) * distance) & (shared.sum(axis=1) > 3)
    return np.where(alone, curves.temperatures[without.argmin(axis=1)], np.nan)
