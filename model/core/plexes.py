"""Which samples of a ratio assay can be set against each other."""

import numpy as np
import pandas as pd

from meltscope.model.core.conditions import Pair


def ratio_blocks(samples: pd.DataFrame, common_scale: bool) -> pd.Series:
    """For each sample, the number of its block: the samples in which a protein has one level.

    Each temperature is a block. So is each plex, unless the plexes are on a common scale, or
    each holds a single sample, as label-free runs do. `samples` has `temperature` and `plex`.
    """
    keys = ["temperature"]
    if not common_scale and samples["plex"].duplicated().any():
        keys.append("plex")
    return samples.groupby(keys, dropna=False, sort=False, observed=True).ngroup()


def are_linked(samples: pd.DataFrame, pairs: list[Pair]) -> np.ndarray:
    """For each pair, whether its difference can be told from the differences between blocks.

    It can if the two conditions share a block, or if a chain of other conditions and blocks
    joins them. `samples` has `condition` and `block`. A condition without a sample is not linked.
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    conditions, names = pd.factorize(samples["condition"])
    blocks, numbers = pd.factorize(samples["block"])
    nodes = len(names) + len(numbers)
    graph = coo_array((np.ones(len(samples)), (conditions, len(names) + blocks)), (nodes, nodes))
    parts = dict(zip(names, connected_components(graph, directed=False)[1], strict=False))
    return np.array([one in parts and parts[one] == parts.get(other) for one, other in pairs], bool)
