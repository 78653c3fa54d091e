"""MaxQuant: proteinGroups.txt, peptides.txt and evidence.txt."""

from dataclasses import replace

from meltscope.model.read.columns.channels import channels_of_plex
from meltscope.model.read.columns.layout import (
    Family,
    Layout,
    Quantity,
    by_sample,
    flags,
    matching,
    roles,
    single_columns,
)
from meltscope.model.read.files.sheet import Sheet

_REPORTERS = (
    "Reporter intensity corrected",
    "Reporter intensity",
    "Reporter intensity not corrected",
)


def read(sheet: Sheet) -> Layout | None:
    if sheet.find("majorityproteinids", "proteinids") and not sheet.find("proteingroup"):
        found = roles(
            sheet,
            id="proteinids majorityproteinids",
            peptides="uniquepeptides",
            spectra="msmscount",
        )
    elif sheet.find("leadingrazorprotein"):
        found = roles(
            sheet, id="leadingrazorprotein", peptide="modifiedsequence sequence", run="rawfile"
        )
    else:
        return None
    found |= roles(sheet, gene="genenames", description="proteinnames fastaheaders")
    families = [Family(name, _reporters(sheet, name)) for name in _REPORTERS]
    if not any(family.quantities for family in families):
        counts = {"peptides": "Unique peptides (.+)", "spectra": "MS MS count (.+)"}
        # LFQ comes second: it assumes equal amounts in all samples, and so flattens the melting.
        for name in ("Intensity", "LFQ intensity", "iBAQ"):
            families.append(Family(name, by_sample(sheet, f"{name} (?!peptides$)(.+)", **counts)))
        families += single_columns(sheet, "intensity") if "run" in found else []
    rules = flags(
        sheet,
        ("reverse|decoy", r"\+", "Decoy"),
        ("(potential)?contaminant", r"\+", "Contaminant"),
        ("onlyidentifiedbysite", r"\+", "Only identified by a modified site"),
    )
    hints = list(roles(sheet, hint="experiment").values()) if "run" in found else []
    return Layout(
        "MaxQuant", sheet, found, families, rules, hints=hints, rows_are_spectra="run" in found
    )


def _reporters(sheet: Sheet, name: str) -> list[Quantity]:
    """Reporters are numbered from 0 or from 1. Those without an experiment are totals."""
    matches = list(matching(sheet, rf"{name} (\d{{1,2}})(?: (.+))?"))
    matches = [match for match in matches if match[2]] or matches
    numbers = sorted({int(match[1]) for match in matches})
    is_whole_plex = numbers[:1] in ([0], [1]) and numbers[-1] - numbers[0] + 1 == len(numbers)
    channels = dict(zip(numbers, channels_of_plex(len(numbers)) * is_whole_plex, strict=False))
    peptides = {each[1]: each.string for each in matching(sheet, "Unique peptides (.+)")}
    quantities = [
        Quantity(match.string, match[2] or "", channels.get(int(match[1]), match[1]), match[1])
        for match in matches
    ]
    return [
        replace(each, counts={"peptides": peptides[each.sample]})
        if each.sample in peptides
        else each
        for each in quantities
    ]
