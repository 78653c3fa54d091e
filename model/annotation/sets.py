"""Sets of proteins as their source names them, before they meet an experiment's IDs."""

from dataclasses import dataclass, field
from functools import cache

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from meltscope.model.annotation import built_in

SET_COLUMNS = ["set", "name", "source", "may_be_complex"]
_ASPECTS = {"MF": "molecular function", "BP": "biological process", "CC": "cellular component"}


@dataclass(frozen=True)
class Collection:
    """The sets of one file.

    sets: in SET_COLUMNS. members: `id` and perhaps `gene` and `organism`, as the file has them.
    membership: (sets, members).
    are_complexes: whether the sets are real complexes, by the file's format or the user's word.
    """

    name: str
    sets: pd.DataFrame
    members: pd.DataFrame = field(repr=False)
    membership: sparse.csr_array = field(repr=False)
    are_complexes: bool = False


def incidence(rows: ArrayLike, columns: ArrayLike, shape: tuple[int, int]) -> sparse.csr_array:
    """True at each (row, column), however often it is given."""
    rows, columns = np.asarray(rows, dtype=np.int32), np.asarray(columns, dtype=np.int32)
    return sparse.csr_array((np.ones(len(rows), dtype=bool), (rows, columns)), shape=shape)


def collection(name: str, links: pd.DataFrame, members: pd.DataFrame) -> Collection:
    """`links` has a row for each `set`, `name` and `member`, a position among `members`.

    A term of the Gene Ontology gets its name, and passes its members on to its ancestors.
    """
    terms = pd.Index(built_in.table("terms")["set"]).get_indexer(links["set"])
    is_term, others = terms >= 0, links[terms < 0]
    codes, names = pd.factorize(others["set"])
    sets = others.drop_duplicates("set")[["set", "name"]].assign(source=name)
    term_sets, term_members = propagated(terms[is_term], links["member"][is_term], len(members))
    return Collection(
        name,
        pd.concat([sets, term_sets.assign(source=name)], ignore_index=True).assign(
            may_be_complex=True
        ),
        members.reset_index(drop=True),
        sparse.vstack(
            [incidence(codes, others["member"], (len(names), len(members))), term_members], "csr"
        ),
    )


def propagated(
    terms: ArrayLike, members: ArrayLike, member_count: int
) -> tuple[pd.DataFrame, sparse.csr_array]:
    """The terms that have members, directly or through their descendants, and those members."""
    table = built_in.table("terms")
    membership = _lineages() @ incidence(terms, members, (len(table), member_count))
    filled = np.flatnonzero(np.diff(membership.indptr))
    table = table.iloc[filled]
    sets = table[["set", "name"]].assign(
        source="GO " + table["aspect"].map(_ASPECTS).astype("str"), may_be_complex=False
    )
    return sets, membership[filled]


@cache
def _lineages() -> sparse.csr_array:
    lineages, count = built_in.table("lineages"), len(built_in.table("terms"))
    return incidence(lineages["ancestor"], lineages["term"], (count, count))
