"""Make the built-in annotation file. No R is needed.

    apt-get download r-bioc-org.hs.eg.db r-bioc-go.db
    for package in r-bioc-*.deb; do dpkg -x "$package" packages; done
    python -m meltscope.model.annotation.build packages complexportal.json.gz

The second argument is Complex Portal as an OBO graph, from biopragmatics/obo-db-ingest.
"""

import argparse
import gzip
import json
import sqlite3
import zipfile
from contextlib import closing
from graphlib import TopologicalSorter
from pathlib import Path

import pandas as pd

from meltscope.model.annotation import built_in
from meltscope.model.annotation.spellings import PLACEHOLDERS, UNIPROT

Tables = dict[str, pd.DataFrame]

_PROTEIN_GENES = """
    select _id, symbol, gene_name as description from gene_info
    where _id in (select _id from genetype where gene_type = 'protein-coding'
                  union select _id from uniprot)
    order by _id"""
_ACCESSIONS = """
    select _id, uniprot_id as name from uniprot
    union select _id, ensembl_id from ensembl
    union select _id, prot_id from ensembl_prot
    union select _id, ipi_id from pfam where ipi_id is not null"""
# Regulating a process is not being part of it.
_PARENTS = " union ".join(
    f"select _id, _parent_id from go_{aspect}_parents where relationship_type in ('isa', 'part of')"
    for aspect in ("bp", "mf", "cc")
)
_HAS_PART, _IN_TAXON = "BFO_0000051", "RO_0002162"


def build(packages: Path, complex_portal: Path, out: Path) -> None:
    with (
        closing(sqlite3.connect(next(packages.rglob("org.Hs.eg.sqlite")))) as human,
        closing(sqlite3.connect(next(packages.rglob("GO.sqlite")))) as ontology,
    ):
        genes = pd.read_sql(_PROTEIN_GENES, human, index_col="_id")
        genes = genes.drop_duplicates("symbol")
        tables = _names(human, genes) | _gene_ontology(ontology, human, genes)
        dates = dict(human.execute("select name, value from metadata"))
    graph = json.loads(gzip.decompress(complex_portal.read_bytes()))["graphs"][0]
    tables |= {"complexes": _complexes(graph), "sources": _sources(dates, graph)}
    with zipfile.ZipFile(out, "w") as packed:
        for name, table in tables.items():
            content = table.to_parquet(index=False, compression="zstd", compression_level=19)
            packed.writestr(zipfile.ZipInfo(f"{name}.parquet"), content)  # Without a time stamp.


def _names(human: sqlite3.Connection, genes: pd.DataFrame) -> Tables:
    def by_gene(query: str) -> pd.DataFrame:
        names = pd.read_sql(query, human)
        names = names.assign(gene=genes.index.get_indexer(names.pop("_id")).astype("int32"))
        return names[names["gene"] >= 0].sort_values(["name", "gene"])

    previous = by_gene("select distinct _id, upper(alias_symbol) as name from alias")
    current = genes["symbol"].str.upper()
    previous = previous[~previous["name"].isin([*current, *PLACEHOLDERS])]
    symbols = pd.Series(current.to_numpy()[previous["gene"]], previous.index)
    accessions = by_gene(_ACCESSIONS)
    names = pd.concat([current, previous["name"]]).drop_duplicates().sort_values()
    lookalikes = names[names.str.fullmatch(UNIPROT) & ~names.isin(accessions["name"])]
    return {
        "genes": genes,
        "accessions": accessions,
        "previous_symbols": previous.assign(is_heir=_are_heirs(previous["name"], symbols)),
        "symbols_like_accessions": lookalikes.to_frame("name"),
    }


def _are_heirs(previous: pd.Series, symbols: pd.Series) -> pd.Series:
    """Whether each gene is the only one that has had its previous symbol, or else continues it.

    GARS became GARS1, and SEPT2 became SEPTIN2 along with its family. A read-through, such as
    CENPS-CORT, merely borrows the previous symbols of its two genes.
    """
    pairs = set(zip(previous, symbols, strict=True))
    borrows = [
        "-" in symbol and any((name, part) in pairs for part in symbol.split("-"))
        for name, symbol in zip(previous, symbols, strict=True)
    ]
    is_candidate = ~pd.Series(borrows, previous.index)
    old, new = (each.str.extract(r"^(?P<stem>.*?)(?P<number>\d*)$") for each in (previous, symbols))
    is_longer = [b.startswith(a) for a, b in zip(old["stem"], new["stem"], strict=True)]
    grows = (old["number"] == new["number"]) & pd.Series(is_longer, previous.index)
    family = grows.groupby([old["stem"], new["stem"]]).transform("sum")
    continues = (symbols == previous + "1") & (old["number"] == "") | grows & (family > 2)

    def is_only(rows: pd.Series) -> pd.Series:
        return rows & (rows.groupby(previous).transform("sum") == 1)

    return is_only(is_candidate) | is_only(is_candidate & continues)


def _gene_ontology(
    ontology: sqlite3.Connection, human: sqlite3.Connection, genes: pd.DataFrame
) -> Tables:
    query = """select _id, go_id as "set", term as name, ontology as aspect from go_term
               where ontology != 'universal' order by go_id"""
    terms = pd.read_sql(query, ontology, index_col="_id")
    position = {key: at for at, key in enumerate(terms.index)}
    parents: dict[int, set[int]] = {at: set() for at in position.values()}
    for child, parent in ontology.execute(_PARENTS):
        if parent in position:
            parents[position[child]].add(position[parent])
    ancestors: dict[int, set[int]] = {}
    for term in TopologicalSorter(parents).static_order():
        ancestors[term] = {term}.union(*(ancestors[parent] for parent in parents[term]))
    lineages = [(above, term) for term in ancestors for above in ancestors[term]]

    direct = pd.read_sql("select distinct _id, go_id from go where evidence != 'ND'", human)
    direct = pd.DataFrame(
        {
            "term": pd.Index(terms["set"]).get_indexer(direct["go_id"]),
            "gene": genes.index.get_indexer(direct["_id"]),
        }
    )
    return {
        "terms": terms,
        "lineages": pd.DataFrame(sorted(lineages), columns=["ancestor", "term"], dtype="int32"),
        "term_genes": direct[direct.min(axis=1) >= 0].sort_values(["term", "gene"]).astype("int32"),
    }


def _complexes(graph: dict) -> pd.DataFrame:
    """A row for each protein of each complex, in every organism."""
    edges = pd.DataFrame(graph["edges"]).set_index("sub")
    taxa = edges.loc[edges["pred"].str.endswith(_IN_TAXON), "obj"].str.extract(r"_(\d+)$")[0]
    parts = edges.loc[edges["pred"].str.endswith(_HAS_PART), "obj"]
    table = parts.str.extract(r"/uniprot#?_(?P<accession>[A-Z0-9]+)").dropna()
    names = {node["id"]: node.get("lbl") for node in graph["nodes"]}
    table = table.assign(
        set=table.index.str.extract(r"(CPX-\d+)", expand=False),
        name=table.index.map(names),
        taxon=table.index.map(taxa),
    )
    columns = ["set", "name", "taxon", "accession"]
    return table[columns].drop_duplicates().sort_values(columns)


def _sources(dates: dict[str, str], graph: dict) -> pd.DataFrame:
    genes_date = f"{pd.to_datetime(dates['EGSOURCEDATE'], format='%Y-%b%d'):%Y-%m-%d}"
    rows = [
        (
            built_in.HUMAN_GENES,
            "NCBI Gene, UniProt and Ensembl, through Bioconductor’s org.Hs.eg.db (Marc Carlson)",
            "Artistic-2.0",
            genes_date,
        ),
        (
            built_in.GENE_ONTOLOGY,
            "The Gene Ontology Consortium, through Bioconductor’s GO.db and org.Hs.eg.db",
            "CC BY 4.0; the packages Artistic-2.0",
            dates["GOSOURCEDATE"],
        ),
        (
            built_in.COMPLEX_PORTAL,
            "EMBL-EBI, through biopragmatics/obo-db-ingest",
            "CC0 1.0",
            graph["meta"]["version"].split("/")[-2],
        ),
    ]
    return pd.DataFrame(rows, columns=["source", "credit", "licence", "date"])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("packages", type=Path)
    parser.add_argument("complex_portal", type=Path)
    arguments = parser.parse_args()
    build(arguments.packages, arguments.complex_portal, built_in.PATH)
