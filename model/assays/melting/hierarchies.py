"""The ways to arrange a deep design so that each thing to be tested has its conditions on top."""

from enum import StrEnum

import numpy as np
import pandas as pd

from meltscope.model.core.arrays import group_mean, group_sum
from meltscope.model.core.curves import PLAIN_LEVELS, Curves, extra_levels

_CROSSED_SHARE = 0.2  # Of the curves, those whose part is also in another condition.


class Hierarchy(StrEnum):
    """A part is what the extra levels name, such as a peptide. The values are stored."""

    DESIGNED = "designed"
    WHOLE_IDS = "whole_ids"  # One curve for each ID and replicate.
    PARTS = "parts"  # Each part as an ID of its own.


def is_crossed(curves: Curves) -> bool:
    """Whether the extra levels recur across conditions, as peptides do, or are nested in them."""
    is_deep = curves.levels != PLAIN_LEVELS
    return is_deep and bool(_in_several_conditions(curves).mean() > _CROSSED_SHARE)


def has_parts(curves: Curves, crossed: bool) -> bool:
    """Whether any part can be compared between conditions."""
    return crossed and bool(_in_several_conditions(curves).any())


def arranged(curves: Curves, hierarchy: Hierarchy, crossed: bool) -> Curves:
    """Each curve's `source` is a row of `curves` with its ID and, among PARTS, its part."""
    curves = curves.with_attributes(source=np.arange(len(curves)))
    match hierarchy:
        case Hierarchy.DESIGNED:
            return curves
        case Hierarchy.PARTS:
            return parts_as_ids(curves.take(_in_several_conditions(curves)))
        case Hierarchy.WHOLE_IDS if crossed:
            return _replicate_means(_aligned(curves), curves_by="replicate")
        case Hierarchy.WHOLE_IDS:
            return _replicate_means(curves, curves_by=extra_levels(curves.levels)[0])


def _parts(curves: Curves) -> np.ndarray:
    return curves.groups("id", *extra_levels(curves.levels))


def _in_several_conditions(curves: Curves) -> np.ndarray:
    return curves.labels["condition"].groupby(_parts(curves)).transform("nunique").to_numpy() > 1


def _aligned(curves: Curves) -> Curves:
    """Each part moved onto its ID's mean curve, so that a peptide that one replicate lacks does
    not look like a shift. Parts of a single condition are kept only if the ID has no others."""
    shared, ids = _in_several_conditions(curves), curves.id_numbers
    curves = curves.take(shared | (group_sum(shared, ids) == 0)[ids])
    parts, ids = _parts(curves), curves.id_numbers
    shapes = group_mean(curves.values, parts)[parts]
    curves = curves.with_values(curves.values - shapes + group_mean(shapes, ids)[ids])
    abundance = curves["log_abundance"]
    return curves.with_attributes(log_abundance=abundance - group_mean(abundance, parts)[parts])


def _replicate_means(curves: Curves, curves_by: str) -> Curves:
    """The peptides of a replicate share its errors, so they count as one curve. A nested level
    takes the place of the replicate."""
    groups = curves.groups("id", "condition", curves_by)
    _, rows, sizes = np.unique(groups, return_index=True, return_counts=True)
    labels = curves.labels[["id", "condition", curves_by]].take(rows).reset_index(drop=True)
    attributes = {
        "source": curves["source"][rows],
        "unit": curves["unit"][rows],
        "intensity_scale": curves["intensity_scale"][rows],
        "log_abundance": group_mean(curves["log_abundance"], groups),
        "peptides": sizes,
    }
    if "batch_variance" in curves.attributes:
        attributes["batch_variance"] = group_mean(curves["batch_variance"], groups)
    labels = labels.set_axis(["id", *PLAIN_LEVELS], axis=1)
    return Curves(labels, curves.temperatures, group_mean(curves.values, groups), attributes)


def parts_as_ids(curves: Curves) -> Curves:
    """The new IDs are numbers, in the order of the old ones."""
    labels = curves.labels[["id", *PLAIN_LEVELS]].assign(id=pd.Categorical(_parts(curves)))
    return curves.with_labels(labels)
