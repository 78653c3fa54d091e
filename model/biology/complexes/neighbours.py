"""The proteins whose curves are nearest to one protein's."""

import pandas as pd

from meltscope.model.annotation.matching import Annotation
from meltscope.model.biology.curves.soluble import SolubleCurves
from meltscope.model.core.names import listed

COLUMNS = ["id", "name", "distance", "complexes"]


def nearest_neighbours(
    curves: SolubleCurves, annotation: Annotation, id: str, condition: str, count: int = 10
) -> pd.DataFrame:
    """`distance` is the area between the two curves, in °C, and `complexes` names those that hold
    both. The protein's own isoforms are left out. Empty if its curve does not cover the range."""
    table = curves.comparable.get(condition)
    if table is None or id not in table.index:
        return pd.DataFrame(columns=COLUMNS)
    distances = (table - table.loc[id]).abs().mean(axis=1).drop(id).sort_values(kind="stable")
    ids = annotation.one_per_gene(distances.index.insert(0, id))[1 : count + 1]
    own = annotation.sets_of(id).query("may_be_complex")
    shared = annotation.among(ids)[own.index.to_numpy()].toarray()
    found = ids, annotation.names(ids), distances[ids].to_numpy()
    names = [listed(own.loc[holds, "name"], 2) for holds in shared.T]
    return pd.DataFrame(dict(zip(COLUMNS, (*found, names), strict=True)))
