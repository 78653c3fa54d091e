"""The balanced swap: relabel real data so that no true difference between conditions is left."""

import numpy as np
import pandas as pd

from meltscope.model.core.conditions import Pair
from meltscope.model.core.curves import PLAIN_LEVELS, Curves, extra_levels
from meltscope.model.core.errors import InputError

UNBALANCED = "cannot be balanced"


def balanced_swap(curves: Curves, pair: Pair) -> Curves:
    """Exchange the two conditions' labels in every second replicate.

    Replicates are paired in order. An ID, or a peptide, keeps as many swapped pairs as unswapped
    ones, so that each label holds the same share of either condition. Other curves are dropped.
    """
    curves = curves.take(curves.labels["condition"].isin(pair).to_numpy())
    replicates = curves.labels.groupby("condition", observed=True)["replicate"]
    rank = replicates.transform(lambda names: names.cat.codes.rank(method="dense")).astype(int)
    table = pd.DataFrame(
        {
            "part": curves.groups("id", *extra_levels(curves.levels)),
            "rank": rank,
            "condition": curves.labels["condition"],
            "swapped": rank % 2 == 0,
        }
    )
    paired = table[table.groupby(["part", "rank"])["rank"].transform("size") == 2]
    # The k-th swapped pair is balanced by the k-th unswapped one.
    match = paired.groupby(["part", "swapped"])["rank"].rank(method="dense")
    kept = paired[paired.groupby(["part", match])["rank"].transform("size") == 4]
    if kept.empty:
        raise InputError(
            f"The balanced swap needs two replicates of both {pair[0]} and {pair[1]} for some ID."
        )

    # Each curve takes the labels of its partner, so that labels stay unique in either condition.
    kept = kept.sort_values(["part", "rank", "condition"])
    curves = curves.take(kept.index.to_numpy())
    partner = np.arange(len(kept)) ^ kept["swapped"].to_numpy()
    exchanged = {name: curves.labels[name].array.take(partner) for name in PLAIN_LEVELS}
    return curves.with_labels(curves.labels.assign(**exchanged))
