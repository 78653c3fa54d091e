"""Any other long or wide table, by the usual names of its columns or by those pointed at."""

from collections.abc import Iterable

from meltscope.model.read.columns.layout import (
    Family,
    Layout,
    Quantity,
    flags,
    roles,
    single_columns,
)
from meltscope.model.read.columns.wide import families_of, numeric_columns
from meltscope.model.read.files.sheet import Sheet

PATTERNS = {
    "id": "proteins? protein(group|id|accession)s? accessions? uniprot(id|accession)?s? "
    "uniqueid id proteinnames? genes? gene(name|symbol)s?",
    "condition": "conditions? treatments? group compound drug",
    "replicate": "replicates? rep (bio|biological)rep(licate)?",
    "temperature": "temp(erature)?s?(in)?(o|deg|degrees?)?(c|celsius)? t(deg)?c",
    "run": "samples? sample(name|id) runs? rawfile filename experiment",
    "channel": "(tmt)?channel",
    "peptide": "peptide (modified|peptide)?sequence precursor(id)?",
    "gene": "genes? gene(name|symbol)s?",
    "description": "(protein)?descriptions?",
    "peptides": "(numberof|n)?uniquepeptides.* (numberof|n)?peptides.* qupm",
    "spectra": "quantifyingpsms.* (numberof|n)?(spectra|psms).* spectralcounts? qssm",
}
DOSE = "(compound|drug)?(conc|concentration|dose)[mμunp]?m?"
VALUES = (
    "values? intensity abundance quantity rel(ative)?abundance foldchange fc ratio signal "
    "(soluble)?fraction(soluble)? norm(ali[sz]ed)?(value|intensity|abundance)? "
    "log(2|10)?(value|intensity|abundance|foldchange|fc|ratio) y"
)
_MARKED = r"\+|true|yes|x|1"
_MOST_ANNOTATIONS = 30


def common_roles(sheet: Sheet, wanted: Iterable[str] = PATTERNS) -> dict[str, str]:
    return roles(sheet, **{role: PATTERNS[role] for role in wanted})


def read(sheet: Sheet, pointed: dict[str, str]) -> Layout:
    found = {
        role: name for role, name in common_roles(sheet).items() if name not in pointed.values()
    }
    for role in ("peptides", "spectra"):
        if role in found and not numeric_columns(sheet, [found[role]]):
            del found[role]
    found |= pointed
    if "condition" not in found and "temperature" in found:
        found |= roles(sheet, condition=DOSE)
    others = [name for name in sheet.header if name not in found.values()]
    numeric = numeric_columns(sheet, others)
    if "value" in found:
        families = [Family(found["value"], [Quantity(found.pop("value"))])]
    else:
        families = single_columns(sheet, VALUES)
    is_long = "temperature" in found or "value" in pointed or (families and len(numeric) < 4)
    if not is_long:
        families = families_of(numeric)
    elif not families and "condition" not in found and len(numeric) > 1:
        families = families_of(numeric)  # A row per temperature, and a column per curve.
    if "id" not in found and not is_long:
        texts = [name for name in others if name not in numeric and sheet.sample(name)]
        found |= {"id": texts[0]} if texts else {}
    if {"condition", "temperature"} <= found.keys():
        # The table states its design, so these would only split its samples.
        spare = {"channel"} | (
            {"run"} if "replicate" in found and "peptide" not in found else set()
        )
        others += [found.pop(role) for role in spare & (found.keys() - pointed.keys())]
    used = {
        each.column for family in families[: 1 if is_long else None] for each in family.quantities
    }
    kept = [name for name in others if name not in used and not name.startswith("(column ")]
    rules = flags(
        sheet,
        ("reverse|(is)?decoy", _MARKED, "Decoy"),
        ("(potential|is)?contaminant", _MARKED, "Contaminant"),
    )
    source = "a long table" if is_long else "a wide table"
    return Layout(source, sheet, found, families, rules, annotations=kept[:_MOST_ANNOTATIONS])
