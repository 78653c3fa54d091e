"""Read a file of sets by what it holds: GMT, GAF, ComplexTAB or a table from UniProt."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from meltscope.model.annotation.matching import BUILT_IN_SOURCES
from meltscope.model.annotation.set_columns import column_sets
from meltscope.model.annotation.sets import Collection, collection
from meltscope.model.core.columns import is_set_column
from meltscope.model.core.errors import InputError
from meltscope.model.core.names import squeezed
from meltscope.model.read.files.containers import open_table, open_text
from meltscope.model.read.files.limits import LIMITS, InputLimits
from meltscope.model.read.files.sheet import Sheet

LARGEST_BYTES = 400_000_000  # Unpacked. The whole human GAF has less than half of that.
MOST_SETS, MOST_MEMBERS = 100_000, 10_000_000
_FORMATS = "Give a GMT, GAF or ComplexTAB file, or a table from UniProt with Gene Ontology columns."
_GAF_ROW = re.compile(r"([^\t]*\t){4}GO:\d{7}(\t[^\t]*){8,}")
_GAF_FIELDS = {1: "id", 2: "gene", 3: "qualifier", 4: "set", 6: "evidence", 10: "synonyms"}
_GAF_TAXON = 12
_SUBUNITS = "subunitsuniprotids?"
# The systematic names of yeast, E. coli and Arabidopsis, which many labs use as their IDs.
_LOCUS = r"\b(Y[A-P][LR]\d{3}[WC](?:-[A-Z])?|b\d{4}|AT[1-5CM]G\d{5})\b"


def read_set_files(paths: Sequence[Path], limits: InputLimits = LIMITS) -> list[Collection]:
    """A file's name is the name of its source, so no two may be the same."""
    names = [*BUILT_IN_SOURCES, *(path.name for path in paths)]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"There are two sources of sets named {repeated[0]}. Rename the file.")
    limits = replace(limits, unpacked_bytes=min(limits.unpacked_bytes, LARGEST_BYTES))
    return [_read(path, limits) for path in paths]


def _read(path: Path, limits: InputLimits) -> Collection:
    lines = [line for line in re.split(r"[\r\n]+", open_text(path, limits)) if line.strip()]
    rows = [line for line in lines if not line.startswith(("!", "#"))]
    if not rows:
        raise InputError(f"{path.name} holds no sets. {_FORMATS}")
    if _GAF_ROW.fullmatch(rows[0]):
        found = _gaf(path.name, rows)
    elif lines[0].lstrip('#"').lower().startswith("complex ac"):
        found = _complex_tab(path.name, open_table(path, limits))
    elif re.search(_SUBUNITS, squeezed(rows[0])):
        found = _complex_table(path.name, open_table(path, limits))
    elif "\t" in rows[0] and not _is_table(rows[0]) and "\0" not in rows[0]:
        found = _gmt(path.name, rows, limits)
    else:
        found = _protein_table(path.name, open_table(path, limits))
    if not found.membership.nnz:
        raise InputError(f"{path.name} holds no sets. {_FORMATS}")
    if len(found.sets) > MOST_SETS:
        raise InputError(f"{path.name} has more than {MOST_SETS:,} sets, which is the limit.")
    return found


def _is_table(first_line: str) -> bool:
    first, *others = (cell.strip('" ') for cell in first_line.split("\t"))
    return first in ("Entry", "From") or any(map(is_set_column, others[1:]))


def _from_rows(name: str, rows: pd.DataFrame) -> Collection:
    """From a row for each `set`, `name` and member, whom the other columns describe."""
    members = rows.drop_duplicates("id").drop(columns=["set", "name"])
    links = rows[["set", "name"]].assign(member=pd.factorize(rows["id"])[0])
    return collection(name, links, members)


def _gmt(name: str, lines: list[str], limits: InputLimits) -> Collection:
    """A line is a set's identifier, its description and its members."""
    most_members = min(limits.values, MOST_MEMBERS)
    if len(lines) > MOST_SETS or sum(line.count("\t") for line in lines) > most_members:
        raise InputError(
            f"{name} is past the limit of {MOST_SETS:,} sets or {most_members:,} members."
        )
    rows = []
    for line in lines:
        identifier, *cells = (cell.strip('" ') for cell in line.split("\t"))
        title = _title(identifier, cells[0] if cells else "")
        rows += [(identifier, title, member) for member in cells[1:] if member]
    table = pd.DataFrame(rows, columns=["set", "name", "id"], dtype="str")
    # The file has said what each set holds, so even a term's members are not passed on.
    codes, identifiers = pd.factorize(table["set"])
    found = _from_rows(name, table.assign(set=codes.astype("str")))
    sets = found.sets.assign(set=identifiers)
    is_shared = sets["name"].duplicated(keep=False)  # Such as the name of the database.
    return replace(found, sets=sets.assign(name=sets["name"].mask(is_shared, sets["set"])))


def _title(identifier: str, description: str) -> str:
    """Files differ in which field is in words, and some have a link or nothing as the second."""
    is_code = re.fullmatch(r"(?i)|na|n/a|none|null|-|https?://.*|[\w:-]*\d{3,}", description)
    return identifier if is_code else description


def _gaf(name: str, lines: list[str]) -> Collection:
    positions = [*_GAF_FIELDS, _GAF_TAXON]
    rows = set()
    for number, line in enumerate(lines, 1):
        cells = line.split("\t")
        if len(cells) <= _GAF_TAXON:
            raise InputError(f"{name}: annotation {number:,} is cut short. Download it again.")
        rows.add(tuple(cells[at] for at in positions))
    table = pd.DataFrame(sorted(rows), columns=[*_GAF_FIELDS.values(), "organism"], dtype="str")
    table = table[~table["qualifier"].str.contains("NOT") & (table["evidence"] != "ND")]
    loci = table["synonyms"].str.extract(_LOCUS, expand=False).fillna("")
    table = table.assign(
        name=table["set"],
        gene=table["gene"] + " " + loci,
        organism=table["organism"].str.replace(r"\|.*", "", regex=True),  # A second is the host.
    )
    return _from_rows(name, table[["set", "name", "id", "gene", "organism"]])


def _complex_tab(name: str, sheet: Sheet) -> Collection:
    table = _loaded(
        name,
        sheet,
        set=sheet.find("complexac.*"),
        name=sheet.find("recommendedname"),
        id=sheet.find("expandedparticipantlist", "identifiers.*"),
    )
    table = table.assign(id=table["id"].str.split("|")).explode("id")
    table["id"] = table["id"].astype("str").str.replace(r"\(\d+\)$", "", regex=True)
    is_protein = ~table["id"].str.match(r"CHEBI:|URS\w+|CPX-|EBI-|-?$")
    return replace(_from_rows(name, table[is_protein]), are_complexes=True)


def _complex_table(name: str, sheet: Sheet) -> Collection:
    """CORUM's layout: a row for each complex, with its subunits' accessions in one cell."""
    table = _loaded(
        name,
        sheet,
        set=sheet.find("complexid"),
        name=sheet.find("complexname"),
        id=sheet.find(_SUBUNITS),
    )
    table = table.assign(id=table["id"].str.findall(r"[\w-]+")).explode("id")
    return replace(_from_rows(name, table.dropna().astype("str")), are_complexes=True)


def _protein_table(name: str, sheet: Sheet) -> Collection:
    optional = {
        "gene": sheet.find("genenamesprimary", "genenames?", "genes?", "genesymbol"),
        "description": sheet.find("entryname"),
        "organism": sheet.find("organismid", "organism"),
    }
    table = _loaded(
        name,
        sheet,
        id=sheet.find("entry", "accession", "uniprot(id)?", "protein(id)?", "id", "gene"),
        **{role: column for role, column in optional.items() if column},
        **{column: column for column in sheet.header if is_set_column(column)},
    )
    if "gene" in table:  # Synonyms follow the gene's name, and may be other genes' names.
        loci = table["gene"].str.extract(_LOCUS, expand=False).fillna("")
        table["gene"] = table["gene"].str.replace(r"\s.*", "", regex=True) + " " + loci
    return column_sets(name, table)


def _loaded(file: str, sheet: Sheet, /, **columns: str | None) -> pd.DataFrame:
    found = {role: column for role, column in columns.items() if column}
    if len(found) < len(columns):
        raise InputError(f"{file} is not a file of sets. {_FORMATS}")
    cells = sheet.load(found.values())
    table = pd.DataFrame({role: cells[column].to_pandas() for role, column in found.items()})
    return table.astype("str").fillna("")
