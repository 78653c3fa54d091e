"""Proteome Discoverer: proteins, peptide groups and spectrum matches."""

import re

from meltscope.model.read.columns.channels import CHANNEL, find_channel
from meltscope.model.read.columns.layout import Family, Layout, Quantity, flags, matching, roles
from meltscope.model.read.files.sheet import Sheet

# Counts, p-values, CVs and the like share their first words with the quantities.
_STATISTIC = r"(?! (count|counts|cv|adj|p value|variability|weight|standard|origin|by bio)\b)"
_ABUNDANCES = {
    "Abundance": rf"Abundances?{_STATISTIC}(?! (ratio|normali|scaled|grouped)) (.+)",
    "Abundances (Normalized)": r"Abundances? Normali[sz]ed (.+)",
    "Abundances (Scaled)": r"Abundances? Scaled (.+)",
    "Abundances (Grouped)": rf"Abundances? Grouped{_STATISTIC} (.+)",
    "Reporter ions": rf"X?({CHANNEL})",
}


def read(sheet: Sheet) -> Layout | None:
    peptides = sheet.find("masterproteinaccessions", "proteingroupaccessions")
    marks = sheet.find("(numberof)?(psms|proteingroups|uniquepeptides|aas)", "master", "checked")
    named = any(matching(sheet, rf"Abundances?.* (F\d+|{CHANNEL})(\W.*)?"))
    if not peptides and not (sheet.find("accession") and (marks or named)):
        return None
    families = [Family(name, _abundances(sheet, pattern)) for name, pattern in _ABUNDANCES.items()]
    families.append(Family("Abundance Ratio", _ratios(sheet)))
    if peptides:
        found = roles(sheet, peptide="annotatedsequence sequence", run="spectrumfile fileid")
        found |= {"id": peptides, **roles(sheet, description="masterproteindescriptions")}
    else:
        found = roles(
            sheet,
            id="accession",
            description="description",
            gene="genesymbol genenames? geneid",
            peptides="(numberof)?uniquepeptides (numberof)?peptides",
        )
    found |= roles(sheet, spectra="(numberof)?psms")
    rules = flags(
        sheet,
        ("contaminant", r"true|\+|x|1", "Contaminant"),
        ("master", "(is)? ?master ?(protein)? ?(candidate|rejected)|none", "Not a master protein"),
        ("psmambiguity", "rejected", "Rejected by Proteome Discoverer"),
    )
    kind = "spectrum matches" if "run" in found else "peptide groups" if peptides else "proteins"
    source = f"Proteome Discoverer {kind}"
    return Layout(source, sheet, found, families, rules, rows_are_spectra="run" in found)


def _abundances(sheet: Sheet, pattern: str) -> list[Quantity]:
    """`F1: 127N, Sample, DMSO`. The file's number only matters if nothing else tells them apart."""
    quantities = []
    for match in matching(sheet, pattern):
        channel, rest = find_channel(match.groups()[-1])
        rest = re.sub(r"\b(Sample|n[/.]a)\b", " ", rest)
        number = re.match(r"\W*(F\d+)\b", rest)
        label = _tidy(rest[number.end() :] if number else rest)
        quantities.append((match.string, label, channel, number[1] if number else ""))
    distinct = len({(label, channel) for _, label, channel, _ in quantities}) == len(quantities)
    return [
        Quantity(column, label if distinct else f"{label} {number}".strip(), channel, number)
        for column, label, channel, number in quantities
    ]


def _ratios(sheet: Sheet) -> list[Quantity]:
    """`(127N, DMSO) / (126, DMSO)` or `127_N/126`. Each denominator is a sample of value one."""
    quantities, denominators = [], {}
    patterns = (
        rf"Abundance Ratio{_STATISTIC}(?! log) (.+?)(?:\)\s*/\s*\(|\.{{5}})(.+)",
        rf"X?({CHANNEL})[/.]({CHANNEL})",
    )
    for match in (match for pattern in patterns for match in matching(sheet, pattern)):
        (channel, label), (base, base_label) = map(find_channel, match.groups()[-2:])
        quantities.append(Quantity(match.string, _tidy(label), channel))
        name = f"({_tidy(match.groups()[-1])})"
        denominators[name] = Quantity(name, _tidy(base_label), base, is_one=True)
    return [*denominators.values(), *quantities]


def _tidy(label: str) -> str:
    return " ".join(re.sub(r",\s|\.{2,}|[:()]", " ", label).split()).strip(" .,_")
