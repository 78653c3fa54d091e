"""Simulated proteins and sets, with a planted story."""

import numpy as np
import pandas as pd

from meltscope.model.annotation.matching import annotate
from meltscope.model.annotation.sets import collection
from meltscope.model.biology.enrichment.scatter import Scatter

PAIR = ("drug", "vehicle")


def names(count):
    return pd.Index([f"protein {at}" for at in range(count)], name="id")


def annotation_with(ids, sets):
    """`sets` gives the positions of each set's members."""
    links = [(name, name, at) for name, members in sets.items() for at in members]
    members = pd.DataFrame({"id": ids})
    links = pd.DataFrame(links, columns=["set", "name", "member"])
    return annotate(members, [collection("planted", links, members)])


def random_sets(random, proteins, count=200, chances=None):
    sizes = random.integers(5, proteins // 10, count)
    return {
        f"random {at}": random.choice(proteins, size, replace=False, p=chances)
        for at, size in enumerate(sizes)
    }


def tested(ids, random, hits=(), signs=1):
    """A comparison in which the proteins at `hits` have changed, in the directions `signs`."""
    hits = np.asarray(hits, dtype=int)
    p_values, directions = random.random(len(ids)), random.choice([-1, 1], len(ids))
    p_values[hits], directions[hits] = 1e-6 * p_values[hits], signs
    table = {"p_value": p_values, "q_value": p_values, "strength": -p_values, "sign": directions}
    return pd.DataFrame(table, ids).assign(hit=np.isin(np.arange(len(ids)), hits))


def gmt(sets):
    return "".join("\t".join([name, "", *members]) + "\n" for name, members in sets.items())


def scatter(ids, random, together=(), replicates=3, temperatures=(50,)):
    """Noise, of which the proteins at `together` share a half."""
    names = ["id", "condition", "replicate", "temperature"]
    levels = [ids, PAIR, range(replicates), temperatures]
    points = pd.MultiIndex.from_product(levels, names=names).to_frame(index=False)
    values = random.normal(size=(len(ids), len(points) // len(ids)))
    values[list(together)] += random.normal(size=values.shape[1])
    return Scatter(points.assign(value=values.ravel()))
