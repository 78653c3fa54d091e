"""FragPipe's combined label-free tables and its per-plex tables, and TMT-Integrator's reports."""

import re
from dataclasses import replace

from meltscope.model.core.names import squeezed
from meltscope.model.read.columns.layout import (
    FALSE,
    TRUE,
    IonColumns,
    Layout,
    Quantity,
    by_sample,
    columns_named,
    marks,
    matching,
    roles,
    single_columns,
)
from meltscope.model.read.columns.wide import named_as_samples, numeric_columns, value_columns
from meltscope.model.read.files.sheet import Sheet

_COUNT = r"(.+?)(?<!Unique)(?<!Total)(?<!Razor) Spectral Count"
_KINDS = ("MaxLFQ", "Razor", "Unique", "Total")
_BEFORE_CHANNELS = "indistinguishableproteins quanusage mappedproteins"
_NOT_A_CHANNEL = re.compile(
    r"(snr|resolution).+|purity|ionmobility|compensationvoltage|(parent|apex)intensity|is[a-z]+"
    r"|.*(localization|qvalue|score|probability)"
)
_REPORT_NAME = re.compile(r"(abundance|ratio)_[a-z-]+_(None|MD|GN|SL\+IRS)")
_LARGEST_LOG = 64
_ADVICE = (
    "This FragPipe writes TMT channels only to psm.tsv and to the tables in tmt-report, and "
    "label-free samples to combined_protein.tsv. Give one of those."
)
_RAW = "Give FragPipe’s psm.tsv files, or its combined tables with Intensity rather than MaxLFQ."
_RAW_REPORT = (
    "Give abundance_protein_None.tsv, which TMT-Integrator writes with Normalization set to None, "
    "or each plex’s psm.tsv."
)


def read(sheet: Sheet) -> Layout | None:
    if not (sheet.find("protein") and sheet.find("proteinid") and sheet.find("entryname")):
        return None
    found = roles(
        sheet,
        id="proteinid",
        gene="gene genenames",
        description="description proteindescription",
        peptide="modifiedsequence modifiedpeptide peptidesequence peptide",
        peptides="uniquepeptides combinedtotalpeptides",
        spectra="combinedspectralcount totalspectralcount",
    )
    are_spectra = bool(sheet.find("spectrum"))
    # A table of one run or plex has an intensity without a sample's name; a combined one has not.
    own = single_columns(sheet, "razorintensity intensity uniqueintensity totalintensity", "row")
    combined = _combined(sheet) if sheet.find(".*combined.*") or not (own or are_spectra) else []
    quantities = [each for each in combined if each.columns]
    quantities = quantities or [each for each in [_reporters(sheet)] if each.columns]
    unwanted = marks(
        sheet,
        ("protein", "rev_.*", "Decoy"),
        ("isdecoy", TRUE, "Decoy"),
        ("protein", "contam_.*", "Contaminant"),
        ("iscontaminant", TRUE, "Contaminant"),
        ("quanusage", FALSE, "Not used for quantification"),
    )
    unmodified = sheet.find("peptidesequence", "peptide")
    return Layout(
        "FragPipe",
        sheet,
        found,
        quantities or ([] if are_spectra else own),
        unwanted,
        table="spectrum matches" if are_spectra else _table(sheet, found),
        ions=IonColumns(unmodified, precursor=columns_named(sheet, "charge")),
        rows_are_spectra=are_spectra,
        advice="" if quantities else _ADVICE,
        raw_export=_RAW,
    )


def _table(sheet: Sheet, found: dict[str, str]) -> str:
    return "proteins" if "peptide" not in found else "ions" if sheet.find("charge") else "peptides"


def _combined(sheet: Sheet) -> list[Quantity]:
    """MaxLFQ comes later: it assumes equal amounts in all samples, and so flattens the melting."""
    no_kind = "".join(f"(?<!{kind})" for kind in _KINDS)
    patterns = {"Intensity": f"(.+?){no_kind} Intensity"} | {
        f"{kind} Intensity": f"(.+?)(?<!MaxLFQ) {kind} Intensity" for kind in _KINDS
    }
    return [
        Quantity(name, by_sample(sheet, pattern, spectra=_COUNT), "row")
        for name, pattern in patterns.items()
    ]


def _reporters(sheet: Sheet) -> Quantity:
    """The channels come last, under their samples' names, and lately as `Intensity NAME`."""
    starts = [sheet.positions[name] + 1 for name in columns_named(sheet, _BEFORE_CHANNELS)]
    last = numeric_columns(sheet, sheet.header[max(starts, default=len(sheet.header)) :])
    prefixed = {m.string: m[1] for m in matching(sheet, "Intensity (.+)") if m.string in last}
    if prefixed:
        pairs = zip(prefixed, value_columns(prefixed.values()), strict=True)
        columns = [replace(each, column=column) for column, each in pairs]
    else:
        names = [name for name in last if not _NOT_A_CHANNEL.fullmatch(squeezed(name))]
        columns = value_columns(named_as_samples(names) or names)
    return Quantity("Reporter ions", columns, "row", is_multiplexed=True)


def read_tmt_integrator(sheet: Sheet) -> Layout | None:
    """The samples follow ReferenceIntensity. They are log2 unless that was switched off."""
    reference = sheet.find("referenceintensity")
    if not reference or not sheet.find("index"):
        return None
    # In a report of sites, one peptide may have a row for each of its sites.
    peptide = "index" if sheet.find("sequencewindow") else "peptide"
    found = roles(sheet, peptide=peptide, gene="gene", spectra="numberpsm spectrumnumber")
    found |= roles(sheet, id="proteinid" if "peptide" in found else "index")
    samples = value_columns(numeric_columns(sheet, sheet.header[sheet.positions[reference] + 1 :]))
    sizes = [
        float(cell) for cell in sheet.sample(reference) if cell.replace(".", "", 1).isdecimal()
    ]
    log = "log2" if sizes and max(sizes) < _LARGEST_LOG else None
    quantity = Quantity("Abundance", samples, "row", log, is_bridged=True)
    # Its reports of one experiment have the same columns, and differ only in their names.
    named = _REPORT_NAME.search(sheet.name)
    table = named[0] if named else "peptides" if "peptide" in found else "proteins"
    return Layout("TMT-Integrator", sheet, found, [quantity], table=table, raw_export=_RAW_REPORT)
