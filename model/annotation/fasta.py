"""The sequences of whole proteins, which give peptides their places."""

import re
from collections.abc import Sequence

import pandas as pd

from meltscope.model.annotation.set_columns import column_sets
from meltscope.model.annotation.sets import Collection

_DATABASES = ("sp", "tr")


def read_fasta(name: str, lines: Sequence[str]) -> Collection:
    """It has no sets. Its members have a `sequence`, and a `gene` where their header has GN=."""
    entries = [entry.partition("\n") for entry in ("\n" + "\n".join(lines)).split("\n>")[1:]]
    headers = pd.Series([header.strip() for header, _, _ in entries], dtype="str")
    members = {
        "id": headers.str.replace(r"\s.*", "", regex=True),
        "gene": headers.str.extract(r"\bGN=(\S+)")[0].fillna(""),
        "sequence": [re.sub("[^A-Z]", "", residues.upper()) for _, _, residues in entries],
    }
    return column_sets(name, pd.DataFrame(members, dtype="str"))


def sequences_of(ids: pd.Index, files: Sequence[Collection]) -> dict[str, str]:
    """By ID. An isoform is found under its own accession alone, as its places differ. Of a group,
    the first member that is there counts; and of a gene's entries, the first."""
    known: dict[str, str] = {}
    for members in (each.members for each in files if "sequence" in each.members):
        for id, gene, sequence in members[["id", "gene", "sequence"]].to_numpy():
            for name in (*_names_in(id), gene):
                known.setdefault(name, sequence)
    found = {id: next((known[x] for x in _names_in(id) if x in known), "") for id in ids if known}
    return {id: sequence for id, sequence in found.items() if sequence}


def _names_in(id: str) -> list[str]:
    return [name for name in re.split(r"[|;,\s]+", id) if name and name not in _DATABASES]
