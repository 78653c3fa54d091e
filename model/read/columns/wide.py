"""Find the quantity columns of a wide table that no program's naming explains."""

import re
from collections.abc import Iterable

from meltscope.model.core.names import squeezed, stem
from meltscope.model.read.columns.channels import as_channel, find_channel
from meltscope.model.read.columns.layout import Quantity, ValueColumn
from meltscope.model.read.columns.temperatures import NO_SAMPLE, temperatures_in
from meltscope.model.read.files.numbers import MISSING, is_number
from meltscope.model.read.files.sheet import Sheet
from meltscope.model.read.names.parts import splits
from meltscope.model.read.names.steps import dose_part, doses_in

UNNAMED = "Values"
_RAW = "raw|intensity|abundance"
_NORMALISED = "norm|normali[sz]ed|scaled|lfq"
_RELATIVE = "ratio|fc|rel"
_STATISTICS = "sd|sem?|cv|counts?|snr|resolution|peptides|psms|spectra|coverage|score"
# Columns that describe a protein, or hold the results of an earlier analysis.
_NO_QUANTITY = re.compile(
    r"(adj(usted)?)?[pq](val(ue)?|adj)(adj(usted)?)?|fdr|(neg)?log(10)?[pq](val(ue)?)?|"
    r"log(2|10)?(fc|foldchange)|foldchange|t(stat(istic)?|value)|aveexpr|"
    r"(mw|mol(ecular)?weight|mass)(k?da)?|(calc)?pi|(sequence|protein)?length|aas"
)
_SUMMARY = re.compile(
    r"(?<![a-z])([pq][ ._-]?val(ue)?|padj|fdr|mean|average|avg|median|stdev)(?![a-z])",
    re.IGNORECASE,
)
_KIND = re.compile(
    rf"(?<![a-z])({_RAW}|{_NORMALISED}|{_STATISTICS}|{_RELATIVE}|corrected|log2|log10|ibaq)"
    r"(?![a-z\d])",
    re.IGNORECASE,
)


def numeric_columns(sheet: Sheet, columns: Iterable[str]) -> list[str]:
    """Those with a name and mostly numbers: one stray word is a fault to report, not a label."""
    found = []
    for column in columns:
        cells = sheet.sample(column)[:20]
        numbers = sum(cell in MISSING or is_number(cell) for cell in cells)
        if 2 * numbers >= len(cells) and sheet.has_name(column):
            found.append(column)
    return found


def named_as_samples(columns: list[str]) -> list[str]:
    """Those whose names hold a channel, temperature or dose, with any bridge or carrier beside."""
    found = temperatures_in(columns, [""] * len(columns)) or [("", "")] * len(columns)
    part = dose_part(next(splits({"label": columns}, are_runs=False))[0], may_be_bare=False)
    dosed = doses_in(part, columns) if part else [""] * len(columns)
    named = {
        each.column
        for each, (degrees, _), dose in zip(value_columns(columns), found, dosed, strict=True)
        if each.channel or degrees or dose
    }
    return [name for name in columns if name in named or (named and NO_SAMPLE.search(name))]


def value_columns(columns: Iterable[str]) -> list[ValueColumn]:
    found = ((column, *find_channel(stem(column))) for column in columns)
    return [
        ValueColumn(column, "", itraq)
        if not channel and (itraq := as_channel(column))
        else ValueColumn(column, sample.strip(" _.-"), channel)
        for column, channel, sample in found
    ]


def _without_statistics(columns: list[str]) -> list[str]:
    """A word such as mean marks a summary, unless it is in the names of half of the columns."""
    kept = [name for name in columns if not _NO_QUANTITY.fullmatch(squeezed(name))] or columns
    samples = [name for name in kept if not _SUMMARY.search(name)]
    return samples if 2 * len(samples) > len(kept) else kept


def quantities_among(columns: list[str]) -> list[Quantity]:
    """Words such as raw, norm or ratio set quantities apart. Raw comes first, statistics last."""
    groups: dict[str, list[ValueColumn]] = {}
    for each in value_columns(_without_statistics(columns)):
        kind = " ".join(_KIND.findall(each.sample)).casefold()
        sample = _KIND.sub("", each.sample).strip(" _.-:")
        groups.setdefault(kind, []).append(ValueColumn(each.column, sample, each.channel))
    most = max(map(len, groups.values()), default=0)

    def rank(kind: str) -> tuple[bool, ...]:
        def has(words: str) -> bool:
            return bool(re.search(rf"\b({words})\b", kind))

        has_few_samples = 2 * len(groups[kind]) < most
        return has(_STATISTICS), has_few_samples, has(_NORMALISED), has(_RELATIVE), not has(_RAW)

    return [Quantity(kind or UNNAMED, groups[kind]) for kind in sorted(groups, key=rank)]
