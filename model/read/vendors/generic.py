"""Any other long or wide table, by the usual names of its columns or by those pointed at."""

from collections.abc import Iterable

from meltscope.model.read.columns import doses
from meltscope.model.read.columns.layout import (
    TRUE,
    IonColumns,
    Layout,
    Quantity,
    ValueColumn,
    columns_named,
    marks,
    roles,
    single_columns,
)
from meltscope.model.read.columns.sequences import MODIFICATION_HEADER
from meltscope.model.read.columns.wide import (
    named_as_samples,
    numeric_columns,
    quantities_among,
    value_columns,
)
from meltscope.model.read.files.sheet import Sheet

PATTERNS = {
    "id": "proteins? protein(group|id|accession)s? accessions? uniprot(id|accession)?s? "
    "uniqueid id proteinnames? genes? gene(name|symbol)s?",
    "condition": "conditions? treatments? group compound drug",
    "replicate": "(bio|biological)rep(licate)?s? replicates? rep",
    "temperature": "temp(erature)?s?(in)?(o|deg|degrees?)?(c|celsius)? t(deg)?c",
    "dose": doses.HEADER,
    "run": "samples? sample(name|id) runs? rawfile filename experiment",
    "channel": "(tmt)?channel",
    "batch": "batch(es|id|name|no|nr|number)? (sample|prep|preparation)batch",
    "plex": "(tmt)?plex mixture",
    "technical_replicate": "tech(nical)?rep(licate)?s?(mixture)? injection",
    "peptide": "peptide (modified|peptide)?sequence precursor(id)?",
    "gene": "genes? gene(name|symbol)s? genenamesprimary (hgnc|mgi)?symbol",
    "description": "(protein)?descriptions?",
    "peptides": "(numberof|n)?uniquepeptides.* (numberof|n)?peptides.* qupm",
    "spectra": "quantifyingpsms.* (numberof|n)?(spectra|psms).* spectralcounts? qssm",
}
# Intensities come before fold changes, which have lost how abundant a protein is.
VALUES = (
    "values? intensity abundance quantity signal log(2|10)?(intensity|abundance) "
    "rel(ative)?abundance foldchange fc ratio "
    "(soluble)?fraction(soluble)? norm(ali[sz]ed)?(value|intensity|abundance)? "
    "log(2|10)?(value|foldchange|fc|ratio) y"
)
_MOST_ANNOTATIONS = 30
_FEWEST_SAMPLES = 3


def common_roles(sheet: Sheet, wanted: Iterable[str] = PATTERNS) -> dict[str, str]:
    found = roles(sheet, **{role: PATTERNS[role] for role in wanted})
    if "replicate" in found and found["replicate"] != (plain := sheet.find("replicates?", "rep")):
        # Beside a biological replicate, one without a qualifier is technical.
        found = ({"technical_replicate": plain} if plain else {}) | found
    return found


def read(sheet: Sheet, pointed: dict[str, str]) -> Layout:
    found = _roles(sheet, pointed)
    value = found.pop("value", None)
    others = [name for name in sheet.header if name not in (*found.values(), value)]
    numeric = numeric_columns(sheet, others)
    named = [Quantity(value, [ValueColumn(value)])] if value else single_columns(sheet, VALUES)
    # A column named like a value outranks any others that merely hold numbers.
    says_sample = len(numeric) < 4 or bool({"run", "condition", "dose"} & found.keys())
    has_one_value = named and says_sample and len(named_as_samples(numeric)) < _FEWEST_SAMPLES
    if value or has_one_value or ("temperature" in found and (named or "condition" in found)):
        quantities, source = named, "a long table"
    elif "temperature" in found:  # A row per temperature, and a column per curve.
        quantities, source = quantities_among(numeric) * (len(numeric) > 1), "a long table"
    else:
        quantities, source = _wide_quantities(numeric), "a wide table"
        texts = [name for name in others if name not in numeric and sheet.sample(name)]
        found = ({"id": texts[0]} if texts else {}) | found
    if {"condition", "temperature"} <= found.keys():
        # The table states its design, so these would only split its samples.
        is_run_spare = "replicate" in found and "peptide" not in found
        spare = {"channel", "run"} if is_run_spare else {"channel"}
        others += [found.pop(role) for role in spare & (found.keys() - pointed.keys())]
    in_use = quantities[:1] if quantities is named else quantities
    used = {each.column for quantity in in_use for each in quantity.columns}
    kept = [name for name in others if name not in used and sheet.has_name(name)]
    unwanted = marks(
        sheet,
        ("reverse|(is)?decoy", TRUE, "Decoy"),
        ("(potential|is)?contaminant", TRUE, "Contaminant"),
        ("(is)?imputed", TRUE, "Imputed"),
    )
    ions = IonColumns(
        modifications=sheet.find(MODIFICATION_HEADER),
        precursor=columns_named(sheet, "(precursor)?charge"),
        fragment=columns_named(sheet, "fragment(ion)? productcharge"),
    )
    return Layout(
        source,
        sheet,
        found,
        quantities,
        unwanted,
        ions=ions,
        annotations=kept[:_MOST_ANNOTATIONS],
        is_generic=True,
    )


def is_long(layout: Layout) -> bool:
    """Whether the rows say which sample they are of, and not only the columns."""
    if not layout.quantities or "id" not in layout.roles:
        return False
    has_one_value = bool(columns_named(layout.sheet, VALUES))
    return "temperature" in layout.roles or (
        has_one_value and bool({"condition", "dose"} & layout.roles.keys())
    )


def _roles(sheet: Sheet, pointed: dict[str, str]) -> dict[str, str]:
    usual = common_roles(sheet)
    found = {role: name for role, name in usual.items() if name not in pointed.values()}
    for role in ("peptides", "spectra"):
        if role in found and not numeric_columns(sheet, [found[role]]):
            del found[role]
    is_wide = not (found.keys() & {"temperature", "dose"} or columns_named(sheet, VALUES))
    if is_wide and "condition" in found and numeric_columns(sheet, [found["condition"]]):
        del found["condition"]  # "Drug" may head the values of a sample.
    found |= pointed
    if "condition" not in found and {"temperature", "dose"} <= found.keys():
        found["condition"] = found["dose"]  # Unless they turn out to be a series.
    return found


def _wide_quantities(numeric: list[str]) -> list[Quantity]:
    """Beside a plex's channels, columns such as MW and pI are no samples."""
    samples = named_as_samples(numeric)
    channels = sum(bool(each.channel) for each in value_columns(samples))
    is_plex = channels >= _FEWEST_SAMPLES and 2 * channels > len(numeric)
    return quantities_among(samples if is_plex else numeric)
