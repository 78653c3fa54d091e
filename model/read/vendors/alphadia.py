"""AlphaDIA 2's table of precursors, with a row for each run in which one was found."""

from itertools import zip_longest

from meltscope.model.read.columns.layout import (
    FDR,
    TRUE,
    Composed,
    IonColumns,
    Layout,
    columns_named,
    marks,
    roles,
    single_columns,
)
from meltscope.model.read.files.labels import to_labels
from meltscope.model.read.files.numbers import MISSING
from meltscope.model.read.files.sheet import Sheet

_ADVICE = "Search again with label-free quantification switched on."
_RAW = "Run AlphaDIA with normalize_directlfq switched off, under search_output."


def read(sheet: Sheet) -> Layout | None:
    found = roles(sheet, id="pgname pgproteins", peptide="precursorsequence", run="rawname")
    if len(found) < 3:
        return None
    found |= roles(sheet, gene="pggenes")
    channel = sheet.find("precursorchannel")
    if channel and len(set(to_labels(sheet.load([channel])[channel]).unique()) - {""}) > 1:
        found["channel"] = channel
    quantities = [
        *single_columns(sheet, "precursorintensity", "row"),
        *single_columns(sheet, "peptideintensity", "peptide"),
        *single_columns(sheet, "pgintensity", "protein"),
    ]
    # A level that was not quantified may still have its column.
    quantities.sort(key=lambda each: set(sheet.sample(each.name)) <= set(MISSING))
    unwanted = marks(
        sheet,
        ("precursordecoy", TRUE, "Decoy"),
        ("precursorqval", FDR, "Precursor’s q-value above 0.01"),
        ("pgqval", FDR, "Protein’s q-value above 0.01"),
    )
    form = columns_named(sheet, "precursorsequence precursormods precursormodsites")
    return Layout(
        "AlphaDIA",
        sheet,
        found,
        quantities,
        unwanted,
        "precursors",
        ions=IonColumns(precursor=columns_named(sheet, "precursorcharge")),
        composed={"peptide": Composed(form, _modified_sequence)},
        advice="" if quantities else _ADVICE,
        raw_export=_RAW,
    )


def _modified_sequence(sequence: str, modifications: str = "", sites: str = "") -> str:
    """Such as `PEPSK[Phospho@S4]`. Alkylation is on every cysteine, so it makes no form."""
    pairs = zip_longest(modifications.split(";"), sites.split(";"), fillvalue="")
    return sequence + "".join(
        f"[{name}{site}]"
        for name, site in pairs
        if name not in MISSING and not name.startswith("Carbamidomethyl")
    )
