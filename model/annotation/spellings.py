"""Take IDs apart as labs write them: `P1;P2`, `P04406-2`, `sp|P04406|G3P_HUMAN`, `GENE_IPI…`."""

import re
from dataclasses import dataclass

import pandas as pd

from meltscope.model.annotation.built_in import HUMAN_TAXON
from meltscope.model.core.names import squeezed

UNIPROT = r"[OPQ]\d[A-Z\d]{3}\d|[A-NR-Z]\d(?:[A-Z][A-Z\d]{2}\d){1,2}"
_ACCESSION = re.compile(
    rf"(?<![A-Za-z\d])({UNIPROT}|IPI\d{{8,}}|ENS[A-Z]*[GP]\d{{11}})"
    r"(?:-PRO_\d+|[-.]\d+)?(?![A-Za-z\d])"  # A chain, an isoform or a version.
)
# UniProt's entry names end in their organism, and begin with what need not be a gene.
_ENTRY_NAME = re.compile(r"(?<![A-Za-z\d])[A-Z\d]{1,10}_(HUMAN|[A-Z9][A-Z]{2}[A-Z\d]{0,2})\b")
_FASTA_ENTRY = re.compile(r"\b(?:sp|tr)\|[^|]+\|[A-Z\d]+_([A-Z\d]+)")
_COMMON_ORGANISMS = re.compile(
    r"_(?<=[A-Z\d]_)(HUMAN|MOUSE|RAT|YEAST|SCHPO|ECOLI|BACSU|ARATH|DROME|CAEEL|DANRE|XENLA|"
    r"CHICK|BOVIN|PIG|SHEEP|RABIT|CRIGR|CANLF|CHLSB|MACMU)(?![A-Za-z\d])"
)
_SPECIES = re.compile(r"\b(?:OS=([A-Z][a-z]+)|OX=(\d+))")
_HUMAN = {"HUMAN", "Homo", HUMAN_TAXON}
_BETWEEN_NAMES = re.compile(r"[;,|()]")
_PREFIXES = re.compile(r"(?i)((con|contam|cont|crap)[_-]*)?(sp|tr)?")
_ORGANISM_COLUMN = re.compile(r"(pg)?(organisms?(id|name)?|species|tax(on|onomy)?(id)?)")


@dataclass(frozen=True, slots=True)
class Spelling:
    """What one ID says about itself. `is_human` is None unless it names its organism."""

    id: str
    accessions: tuple[str, ...]
    symbols: tuple[str, ...]
    is_human: bool | None


def spellings(table: pd.DataFrame) -> list[Spelling]:
    """From the column `id`, and any of `gene`, `description` and a column for the organism."""
    text = table.reindex(columns=["id", "gene", "description"]).astype("str").fillna("")
    named = [name for name in table if _ORGANISM_COLUMN.fullmatch(squeezed(name))]
    text["organism"] = table[named[0]].astype("str").fillna("") if named else ""
    return [_spelling(*row) for row in zip(*(text[name].tolist() for name in text), strict=True)]


def _spelling(id: str, gene: str, description: str, organism: str) -> Spelling:
    rest = _ACCESSION.sub(" ", _ENTRY_NAME.sub(" ", id) if _entry_organisms(id) else id)
    words = (word.strip("_- ") for word in _BETWEEN_NAMES.split(";".join([*gene.split(), rest])))
    return Spelling(
        id,
        tuple(dict.fromkeys(_ACCESSION.findall(id))),
        tuple(dict.fromkeys(word for word in words if not _PREFIXES.fullmatch(word))),
        _says_human(id, description, organism),
    )


def _entry_organisms(text: str) -> list[str]:
    return _FASTA_ENTRY.findall(text) or _COMMON_ORGANISMS.findall(text)


def _says_human(id: str, description: str, organism: str) -> bool | None:
    if organism:
        return bool(re.search(rf"(?i)sapiens|^human$|\b{HUMAN_TAXON}\b", organism))
    stated = _entry_organisms(f"{id} {description}")
    # "Human herpesvirus" is not human, so a species counts by its genus.
    stated += [taxon or genus for genus, taxon in _SPECIES.findall(description)]
    return not _HUMAN.isdisjoint(stated) if stated else None
