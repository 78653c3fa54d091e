"""Give IDs their gene names. The names that came with the data always stay."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from meltscope.model.annotation import built_in
from meltscope.model.annotation.identity import identify
from meltscope.model.annotation.spellings import spellings

if TYPE_CHECKING:
    from meltscope.model.annotation.sets import Collection


def with_gene_names(table: pd.DataFrame) -> pd.DataFrame:
    """Fill the gaps in `gene` and `description`, in a table with `id` as a column or its index."""
    genes = identify(_with_id(table)).genes
    known = built_in.table("genes").rename(columns={"symbol": "gene"})
    return _filled(table, known.reindex([each[0] if each else -1 for each in genes]))


def with_uploaded_names(table: pd.DataFrame, uploaded: Sequence["Collection"]) -> pd.DataFrame:
    """The same from files of sets, of which GAF and UniProt's tables name their members' genes."""
    names: dict[object, str] = {}
    for each in (sets.members for sets in uploaded):
        if "gene" in each:
            first = each["gene"].str.extract(r"(\S+)", expand=False)
            names |= dict(first.set_axis(each["id"]).dropna().items())
    if not names:
        return table
    found = [
        next((names[key] for key in (each.id, *each.accessions) if key in names), "")
        for each in spellings(_with_id(table))
    ]
    return _filled(table, pd.DataFrame({"gene": found}, dtype="str"))


def _with_id(table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(id=table.index) if table.index.name == "id" else table


def _filled(table: pd.DataFrame, known: pd.DataFrame) -> pd.DataFrame:
    known = known.set_axis(table.index).fillna("")
    if not np.any(known["gene"] != ""):
        return table
    given = table.reindex(columns=known.columns).astype("str").fillna("")
    return table.assign(**given.where(given != "", known))
