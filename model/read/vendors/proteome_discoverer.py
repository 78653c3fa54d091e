"""Proteome Discoverer: proteins, peptide groups and spectrum matches."""

import re
from dataclasses import replace

from meltscope.model.core.errors import InputError
from meltscope.model.core.names import squeezed
from meltscope.model.read.columns.channels import CHANNEL, ITRAQ, find_channel
from meltscope.model.read.columns.layout import (
    TRUE,
    IonColumns,
    Layout,
    Measures,
    Quantity,
    ValueColumn,
    columns_named,
    marks,
    matching,
    roles,
    single_columns,
)
from meltscope.model.read.files.sheet import Sheet

# Counts, p-values, CVs and the like share their first words with the quantities.
_STATISTIC = r"(?! (count|counts|cv|adj|p value|variability|weight|standard|origin|by bio)\b)"
_ABUNDANCES = {
    "Abundance": rf"Abundances?{_STATISTIC}(?! (ratio|normali|scaled|grouped)) (.+)",
    "Reporter ions": rf"X?({CHANNEL}|{ITRAQ})",
    "Abundances (Normalized)": r"Abundances? Normali[sz]ed (.+)",
    "Abundances (Scaled)": r"Abundances? Scaled (.+)",
    "Abundances (Grouped)": rf"Abundances? Grouped{_STATISTIC} (.+)",
}
_UNUSED = "Not used for quantification"
_MARKS = (
    ("contaminant", TRUE, "Contaminant"),
    ("markedas", ".*(contaminant|crap).*", "Contaminant"),
    ("master", "(is)? ?master ?(protein)? ?(candidate|rejected)|none", "Not a master protein"),
    ("psmambiguity", "rejected", "Rejected by Proteome Discoverer"),
    ("(proteinfdr)?confidence(combined)?", "low|medium", "Not of high confidence"),
    ("quaninfo", "not ?unique", "Shared between protein groups"),
    ("quaninfo", "redundant|not ?reliable|(excluded|rejected) ?by ?method|no ?quan.*", _UNUSED),
    ("(peptide)?quanusage", "not ?used", _UNUSED),
)
_HEADER_WORDS = {"checked", "confidence", "annotatedsequence", "sequence", "accession", "master"}
_ADVICE = "Export the table with its Abundance columns, which are hidden by default."
_RAW = "Export the Abundance columns rather than the normalised, scaled or grouped ones."


def read(sheet: Sheet) -> Layout | None:
    proteins = sheet.find("masterproteinaccessions", "proteingroupaccessions")
    is_typical = sheet.find(
        "(numberof)?(psms|proteingroups|uniquepeptides|aas)", "master", "checked"
    )
    named = any(matching(sheet, rf"Abundances?.* (F\d+|{CHANNEL})(\W.*)?"))
    if not proteins and not (sheet.find("accession") and (is_typical or named)):
        return None
    _refuse_nested(sheet)
    if proteins:
        found = roles(sheet, peptide="annotatedsequence sequence", run="spectrumfile fileid")
        found |= {"id": proteins, **roles(sheet, description="masterproteindescriptions")}
    else:
        found = roles(
            sheet,
            id="accession",
            description="description",
            gene="genesymbol genenames? geneid",
            peptides="(numberof)?uniquepeptides (numberof)?peptides",
        )
    found |= roles(sheet, spectra="(numberof)?psms")
    quantities = [each for each in _quantities(sheet, bool(proteins)) if each.columns]
    label = sheet.find("quanchannel")  # Of SILAC or dimethyl: each is a sample.
    is_of_precursors = [each.measures for each in quantities] == ["precursor"]
    if label and "run" in found and is_of_precursors and sheet.sample(label):
        found["channel"] = label
    if not quantities and not (proteins or sheet.find("master", "checked", "(numberof)?aas")):
        return None  # Any table may have accessions and a count of peptides.
    return Layout(
        "Proteome Discoverer",
        sheet,
        found,
        quantities,
        marks(sheet, *_MARKS),
        table="spectrum matches"
        if "run" in found
        else "peptide groups"
        if proteins
        else "proteins",
        ions=IonColumns(None, sheet.find("modifications"), columns_named(sheet, "charge")),
        rows_are_spectra="run" in found,
        advice="" if quantities else _ADVICE,
        raw_export=_RAW,
    )


def _refuse_nested(sheet: Sheet) -> None:
    """Excel exports may hold, under each row, a table of its parts with a header of its own."""
    for number, row in enumerate(sheet.head[sheet.header_at + 1 :], sheet.first_row):
        if row and not row[0].strip() and len(_HEADER_WORDS & set(map(squeezed, row[:12]))) > 1:
            raise InputError(
                f"{sheet.name}, row {number}: another table is nested under each row of this one. "
                "In Proteome Discoverer, export one level only, such as Proteins."
            )


def _quantities(sheet: Sheet, are_peptides: bool) -> list[Quantity]:
    measures: Measures = "row" if are_peptides else "unknown"
    found = {name: _abundances(sheet, pattern) for name, pattern in _ABUNDANCES.items()}
    origins = _abundances(sheet, "Abundances? Origin (.+)")
    imputed = {(each.alias, each.channel): each.column for each in origins}
    found["Abundance"] = [
        replace(each, imputed=imputed.get((each.alias, each.channel)))
        for each in found["Abundance"]
    ]
    return [
        *(Quantity(name, columns, measures) for name, columns in found.items()),
        Quantity("Abundance Ratio", _ratios(sheet), measures, is_relative=True),
        *single_columns(sheet, "precursorabundance", "precursor"),
    ]


def _abundances(sheet: Sheet, pattern: str) -> list[ValueColumn]:
    """`F1: 127N, Sample, DMSO`. The file's number only names a sample that has no other name."""
    columns = []
    for match in matching(sheet, pattern):
        channel, rest = _channel(match.groups()[-1])
        rest = re.sub(r"\b(Sample|n[/.]a)\b", " ", rest)
        file = re.match(r"\W*(F\d+)\b", rest)
        label, number = _tidy(rest[file.end() :] if file else rest), file[1] if file else ""
        columns.append(ValueColumn(match.string, label, channel, number, plex=number))
    if len({(each.sample, each.channel) for each in columns}) == len(columns):
        return columns
    return [
        replace(each, sample=f"{each.sample} {each.alias}".strip())
        if each.channel or not each.sample
        else each
        for each in columns
    ]


def _channel(text: str) -> tuple[str, str]:
    """The channel comes first, after any file's number, so iTRAQ's cannot be another number."""
    if match := re.match(rf"(\W*(?:F\d+\W+)?)({ITRAQ})\b(.*)", text):
        return match[2], match[1] + match[3]
    return find_channel(text)


def _ratios(sheet: Sheet) -> list[ValueColumn]:
    """`(127N, DMSO) / (126, DMSO)` or `127_N/126`. Each denominator is a sample of value one."""
    columns, denominators = [], {}
    patterns = (
        rf"Abundance Ratio{_STATISTIC}(?! log) (.+?)(?:\)\s*/\s*\(|\.{{5}})(.+)",
        rf"X?({CHANNEL}|{ITRAQ})[/.]({CHANNEL}|{ITRAQ})",
    )
    for match in (match for pattern in patterns for match in matching(sheet, pattern)):
        (channel, label), (base, base_label) = map(_channel, match.groups()[-2:])
        columns.append(ValueColumn(match.string, _tidy(label), channel))
        name = f"({_tidy(match.groups()[-1])})"
        denominators[name] = ValueColumn(name, _tidy(base_label), base, is_one=True)
    return [*denominators.values(), *columns]


def _tidy(label: str) -> str:
    return " ".join(re.sub(r",\s|\.{2,}|[:()]", " ", label).split()).strip(" .,_")
