"""An experiment's IDs with every set that they belong to."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy import sparse

from meltscope.model.annotation import built_in
from meltscope.model.annotation.built_in import COMPLEX_PORTAL, GENE_ONTOLOGY, HUMAN_GENES
from meltscope.model.annotation.gene_names import with_uploaded_names
from meltscope.model.annotation.identity import Identities, Organism, identify
from meltscope.model.annotation.set_columns import column_sets
from meltscope.model.annotation.sets import SET_COLUMNS, Collection, incidence, propagated
from meltscope.model.core.columns import is_set_column

OWN_COLUMNS = "Columns of the data"
BUILT_IN_SOURCES = (HUMAN_GENES, GENE_ONTOLOGY, COMPLEX_PORTAL, OWN_COLUMNS)
_Matched = tuple[pd.DataFrame, sparse.csr_array]  # Sets, and their (sets, IDs) membership.


@dataclass(frozen=True)
class Annotation:
    """proteins: indexed by ID, with `gene` (the current human symbol, or empty), `name` (to show),
        `sets` (how many it is in) and `entity`, a number that the isoforms of one gene share.
    sets: set, name, source, may_be_complex (whether to test it as one), is_complex (whether it is
        known to be one) and size, for each set that holds any of the IDs. Its plain index numbers
        the rows of `membership`.
    membership: (sets, IDs), boolean.
    sources: source, credit, licence, date, how many `sets` and `ids` each has matched, and
        `complexes`: whether its sets are real complexes.
    """

    proteins: pd.DataFrame
    sets: pd.DataFrame
    membership: sparse.csr_array = field(repr=False)
    sources: pd.DataFrame
    organism: Organism

    def among(self, ids: Sequence[str] | pd.Index) -> sparse.csr_array:
        """(sets, these IDs)."""
        return self.membership[:, self.proteins.index.get_indexer(pd.Index(ids))]

    def one_per_gene(self, ids: Sequence[str] | pd.Index) -> pd.Index:
        """The first of each gene. Isoforms share peptides, so they are not separate evidence."""
        return self.proteins.loc[ids, "entity"].drop_duplicates().index

    def names(self, ids: Sequence[str] | pd.Index) -> np.ndarray:
        return self.proteins.loc[ids, "name"].to_numpy()

    def members(self, source: str, identifier: str) -> list[str]:
        rows = self.sets.index[(self.sets["source"] == source) & (self.sets["set"] == identifier)]
        return list(self.proteins.index[np.unique(self.membership[rows.to_numpy()].indices)])

    def sets_of(self, id: str) -> pd.DataFrame:
        """The smallest first."""
        return self.sets[self.among([id]).toarray()[:, 0]].sort_values("size", kind="stable")


def annotate(proteins: pd.DataFrame, uploaded: Sequence[Collection] = ()) -> Annotation:
    """`proteins` is a table like `Result.fits`: `id`, and whatever text came with the IDs."""
    identities = identify(proteins)
    matched = {
        GENE_ONTOLOGY: _gene_ontology(identities),
        COMPLEX_PORTAL: _matched(_complex_portal(identities), identities),
        **{each.name: _matched(each, identities) for each in uploaded},
    }
    if any(map(is_set_column, proteins)):
        own = column_sets(OWN_COLUMNS, proteins)
        matched[OWN_COLUMNS] = own.sets.assign(may_be_complex=False), own.membership
    membership = sparse.vstack([each for _, each in matched.values()], "csr")
    sets = pd.concat([each[SET_COLUMNS] for each, _ in matched.values()])
    of_complexes = [COMPLEX_PORTAL, *(each.name for each in uploaded if each.are_complexes)]
    sets = sets.assign(
        is_complex=sets["source"].isin(of_complexes), size=np.diff(membership.indptr)
    )
    filled = np.flatnonzero(sets["size"])
    table = pd.DataFrame(
        {"gene": identities.symbols, "sets": membership.sum(0), "entity": _entities(identities)},
        index=pd.Index(proteins["id"].astype("str"), name="id"),
    )
    named = with_uploaded_names(proteins, uploaded)
    given = named.reindex(columns=["gene"])["gene"].astype("str").fillna("").to_numpy()
    table["name"] = np.select(
        [given != "", table["gene"] != ""], [given, table["gene"]], table.index
    )
    sources = _sources(identities, matched)
    return Annotation(
        table,
        sets.iloc[filled].reset_index(drop=True),
        membership[filled],
        sources.assign(complexes=sources["source"].isin(of_complexes)),
        identities.organism,
    )


def _gene_ontology(identities: Identities) -> _Matched:
    ids = pd.Series(identities.genes, name="gene").explode().dropna().astype(int)
    links = built_in.table("term_genes").merge(ids.rename_axis("id").reset_index())
    return propagated(links["term"], links["id"], len(identities.genes))


def _complex_portal(identities: Identities) -> Collection:
    """Other organisms' complexes are found by their accessions alone."""
    table = built_in.table("complexes")
    accessions = {name for each in identities.spellings for name in each.accessions}
    table = table[(table["taxon"] == built_in.HUMAN_TAXON) | table["accession"].isin(accessions)]
    (sets, names), (members, ids) = pd.factorize(table["set"]), pd.factorize(table["accession"])
    described = table.drop_duplicates("set")[["set", "name"]]
    return Collection(
        COMPLEX_PORTAL,
        described.assign(source=COMPLEX_PORTAL, may_be_complex=True),
        pd.DataFrame({"id": ids}),
        incidence(sets, members, (len(names), len(ids))),
    )


def _matched(sets: Collection, ids: Identities) -> _Matched:
    """A member is an ID if they share a gene, an accession or, within an organism, a name."""
    members = identify(sets.members, presumed_human=ids.organism.is_human)
    differ = (members.organism is Organism.OTHER and ids.organism.is_human) or (
        members.organism is Organism.HUMAN and not ids.organism.is_human
    )
    folds_case = not (members.organism.is_human or ids.organism.is_human)

    def keys(identities: Identities) -> Iterator[tuple[int, str]]:
        for at, spelling in enumerate(identities.spellings):
            yield from ((at, f"gene {gene}") for gene in identities.genes[at])
            yield from ((at, name) for name in spelling.accessions)
            if not differ:
                names = (spelling.id, *spelling.symbols)
                yield from ((at, name.upper() if folds_case else name) for name in names)

    links = pd.DataFrame(keys(members), columns=["member", "key"]).merge(
        pd.DataFrame(keys(ids), columns=["id", "key"])
    )
    shape = len(members.genes), len(ids.genes)
    return sets.sets, sets.membership @ incidence(links["member"], links["id"], shape)


def _entities(identities: Identities) -> np.ndarray:
    names = [
        str(genes[0]) if genes else next(iter(spelling.accessions), f"id {spelling.id}")
        for spelling, genes in zip(identities.spellings, identities.genes, strict=True)
    ]
    return pd.factorize(pd.Series(names))[0]


def _sources(identities: Identities, matched: dict[str, _Matched]) -> pd.DataFrame:
    credited = built_in.table("sources").set_index("source")
    counts = {HUMAN_GENES: (0, sum(map(bool, identities.genes)))} | {
        name: (np.count_nonzero(each.sum(1)), np.count_nonzero(each.sum(0)))
        for name, (_, each) in matched.items()
    }
    table = pd.DataFrame(counts, index=["sets", "ids"]).T
    table = credited.reindex(table.index).fillna("").join(table)
    return table.rename_axis("source").reset_index()
