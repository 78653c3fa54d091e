"""FragPipe's combined label-free tables and its per-plex tables, and TMT-Integrator's reports."""

from meltscope.model.read.columns.layout import Family, Layout, by_sample, flags, roles
from meltscope.model.read.columns.wide import numeric_columns, quantities_of
from meltscope.model.read.files.sheet import Sheet

_COUNT = r"(.+?)(?<!Unique)(?<!Total)(?<!Razor) Spectral Count"
_LAST_BEFORE_CHANNELS = ("indistinguishableproteins", "quanusage", "mappedproteins")


def read(sheet: Sheet) -> Layout | None:
    if not (sheet.find("protein") and sheet.find("proteinid") and sheet.find("entryname")):
        return None
    found = roles(
        sheet,
        id="proteinid",
        gene="gene genenames",
        description="description proteindescription",
        peptide="modifiedsequence peptidesequence peptide",
        peptides="uniquepeptides combinedtotalpeptides",
        spectra="combinedspectralcount totalspectralcount",
    )
    # MaxLFQ comes second: it assumes equal amounts in all samples, and so flattens the melting.
    plain = r"(?!(?:Total|Unique|Razor)\WIntensity)(.+?)(?<!MaxLFQ)(?<!Unique)(?<!Total) Intensity"
    patterns = {"Intensity": plain} | {
        f"{kind} Intensity": f"(.+?)(?<!MaxLFQ) {kind} Intensity"
        for kind in ("MaxLFQ", "Unique", "Total")
    }
    families = [
        Family(name, by_sample(sheet, pattern, spectra=_COUNT), per_protein=False)
        for name, pattern in patterns.items()
    ]
    if last := sheet.find(*_LAST_BEFORE_CHANNELS):
        channels = numeric_columns(sheet, sheet.header[sheet.positions[last] + 1 :])
        families.append(Family("Reporter ions", quantities_of(channels), per_protein=False))
    rules = flags(sheet, ("protein", "rev_.*", "Decoy"), ("protein", "contam_.*", "Contaminant"))
    source = "FragPipe"
    return Layout(
        source, sheet, found, families, rules, rows_are_spectra=bool(sheet.find("spectrum"))
    )


def read_tmt_integrator(sheet: Sheet) -> Layout | None:
    """The samples follow ReferenceIntensity. They are log2 unless that was switched off."""
    reference = sheet.find("referenceintensity")
    if not reference or not sheet.find("index"):
        return None
    found = roles(sheet, peptide="peptide", gene="gene", spectra="numberpsm spectrumnumber")
    found |= roles(sheet, id="proteinid" if "peptide" in found else "index")
    samples = quantities_of(numeric_columns(sheet, sheet.header[sheet.positions[reference] + 1 :]))
    sizes = [
        float(cell) for cell in sheet.sample(reference) if cell.replace(".", "", 1).isdecimal()
    ]
    log = "log2" if sizes and max(sizes) < 64 else None
    return Layout("TMT-Integrator", sheet, found, [Family("Abundance", samples, log, False)])
