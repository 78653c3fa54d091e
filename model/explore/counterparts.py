"""The same protein in two data sets, which may name it differently."""

import pandas as pd

from meltscope.model.core.result import Result


def counterparts(first: Result, second: Result) -> dict[str, str]:
    """For IDs of the first that the second lacks, the second's ID of the same gene.

    A gene that has an ID in both is settled. Of a gene's several IDs, the best measured counts.
    """
    one, other = _genes(first), _genes(second)
    shared = one.index.intersection(other.index)
    settled = {"", *one[shared].tolist(), *other[shared].tolist()}
    one, other = (genes[~genes.isin(settled)].drop_duplicates() for genes in (one, other))
    matched = one.map(pd.Series(other.index, other)).dropna()
    return dict(zip(matched.index, matched, strict=True))


def _genes(result: Result) -> pd.Series:
    """By ID, the best measured first."""
    fits = result.fits.sort_values("points", ascending=False, kind="stable")
    names = fits.reindex(columns=["id", "gene"]).astype("str").fillna("")
    # Looking many names up is far quicker among Python's strings than among Arrow's.
    return names.set_index("id")["gene"].str.casefold().astype(object)
