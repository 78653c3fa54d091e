"""One protein's neighbours: by curve, or in its complexes."""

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
    complexes = partners(annotation, id, ids).reindex(ids, fill_value="")
    found = ids, annotation.names(ids), distances[ids].to_numpy(), complexes.to_numpy()
    return pd.DataFrame(dict(zip(COLUMNS, found, strict=True)))


def partners(annotation: Annotation, id: str, others: pd.Index) -> pd.Series:
    """For those `others` that are in a complex with it, in their order: the complexes' names."""
    own = annotation.sets_of(id).query("is_complex")
    ids = annotation.one_per_gene(others.insert(0, id))[1:]
    shared = annotation.among(ids)[own.index.to_numpy()].toarray().T
    is_partner, names = shared.any(axis=1), own["name"].to_numpy()
    return pd.Series(
        [listed(names[holds], 2) for holds in shared[is_partner]], ids[is_partner], "str"
    )
