"""What each experiment says of each gene, in terms that all assays share."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from meltscope.model.annotation.identity import identify
from meltscope.model.core.conditions import Pair
from meltscope.model.core.result import Result
from meltscope.model.explore.listing import listing, pairs

COLUMNS = [
    *("gene", "compound", "experiment", "material", "id", "condition", "control"),
    *("effect", "effect_low", "effect_high", "unit", "sign", "change_of", "p_value", "q_value"),
    *("counted", "cautions"),
]
DEGREES, LOG2 = "°C", "log2"


def genes_of(results: Sequence[Result]) -> list[pd.Series]:
    """Each one's genes by ID, named alike. An ID without a gene takes the one that another result
    gives it. Case does not count, unless one result has both spellings."""
    found = [_own_genes(result) for result in results]
    if not found:
        return []
    named = pd.concat(genes[genes != genes.index] for genes in found)
    by_id = named[~named.index.duplicated()]
    found = [x.mask(x == x.index, by_id.reindex(x.index)).fillna(x) for x in found]
    folded = [genes.drop_duplicates().str.casefold() for genes in found]
    ambiguous = pd.concat(own[own.duplicated()] for own in folded)
    every = pd.concat(found).drop_duplicates()
    spelling = every.groupby(every.str.casefold().to_numpy()).first().drop(ambiguous.unique())
    return [genes.str.casefold().map(spelling).fillna(genes) for genes in found]


def _own_genes(result: Result) -> pd.Series:
    """By ID: the current human symbol, or else the gene that the files name, or else the ID."""
    ids = result.fits["id"].astype("str")
    given = result.fits.reindex(columns=["gene"])["gene"].astype("str").fillna("")
    current = pd.Series(identify(result.fits).symbols, ids.index, dtype="str")
    names = current.mask(current == "", given.str.replace(r";\s*(?=\D).*", "", regex=True))
    return names.mask(names == "", ids).set_axis(ids.to_numpy())


def evidence_of(result: Result, pair: Pair, genes: pd.Series) -> pd.DataFrame:
    """A row for each gene that was compared, from its clearest ID. A gene with several IDs has had
    several chances, and its p-value allows for that (Šidák)."""
    rows = listing(result, pairs(result).index(pair))
    rows = rows[rows["compared"]]
    table = _effects(rows).assign(
        gene=genes, id=rows["id"], condition=pair[0], control=pair[1], q_value=rows["q_value"]
    )
    table["cautions"] = rows["cautions"].astype("str").fillna("")
    p_values = rows["p_value"].astype(float).clip(upper=1 - 1e-12)
    chances = p_values.groupby(table["gene"]).transform("count")
    return table.assign(p_value=-np.expm1(chances * np.log1p(-p_values))).drop_duplicates("gene")


def _effects(rows: pd.DataFrame) -> pd.DataFrame:
    """Where abundance and stability both change, the effect is that of stability."""

    def of(column: str) -> pd.DataFrame:
        names = {f"{column}{end}": f"effect{end}" for end in ("", "_low", "_high")}
        return rows[list(names)].astype(float).rename(columns=names)

    signs = rows["signed_effect"]
    if "log2_change" not in rows:
        effects = of("delta_tm").assign(unit=DEGREES, change_of="stability")
    else:
        is_largest = "largest_change" in rows and rows["largest_change"].count()
        effects = of("largest_change" if is_largest else "log2_change")
        effects = effects.assign(unit=LOG2, change_of=rows["change_of"].fillna(""))
        is_both = rows["change_of"] == "both"
        effects.update(of("stability_change")[is_both])
        signs = signs.mask(is_both | (rows["change_of"] == "stability"), rows["stability_change"])
    return effects.assign(sign=np.sign(signs.fillna(0)).astype(int))
