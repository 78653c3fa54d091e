"""The balanced swap: relabel real data so that no true difference between conditions is left."""

import numpy as np

from meltscope.model.core.curves import Curves, extra_levels
from meltscope.model.core.errors import InputError

UNBALANCED = "cannot be balanced"


def balanced_swap(curves: Curves, pair: tuple[str, str]) -> Curves:
    """Exchange the two conditions' labels in every second replicate.

    Replicates are paired in order. An ID, or a peptide, keeps as many swapped pairs as unswapped
    ones, so that each side holds the same share of either condition. Other curves are dropped.
    """
    curves = curves.take(curves.keys["condition"].isin(pair).to_numpy())
    runs = curves.keys.groupby("condition", observed=True)["replicate"]
    rank = runs.transform(lambda names: names.cat.codes.rank(method="dense")).astype(int)
    keys = curves.keys.assign(_rank=rank, _swapped=rank % 2 == 0)
    unit = ["id", *extra_levels(curves.levels)]

    paired = keys[keys.groupby([*unit, "_rank"], observed=True)["_rank"].transform("size") == 2]
    place = paired.groupby([*unit, "_swapped"], observed=True)["_rank"].rank(method="dense")
    kept = paired[paired.groupby([*unit, place], observed=True)["_rank"].transform("size") == 4]
    if kept.empty:
        raise InputError(
            f"The balanced swap needs two replicates of both {pair[0]} and {pair[1]} for some ID."
        )

    # Each curve takes the labels of its partner, so that labels stay unique on either side.
    kept = kept.sort_values([*unit, "_rank", "condition"])
    partner = np.arange(len(kept)) ^ kept["_swapped"].to_numpy()
    labels = {name: kept[name].array.take(partner) for name in ("condition", "replicate")}
    relabelled = kept.assign(**labels)[curves.keys.columns].reset_index(drop=True)
    return curves.take(kept.index.to_numpy()).with_keys(relabelled)
