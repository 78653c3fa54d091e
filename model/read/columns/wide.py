"""Find the quantity columns of a wide table that no program's naming explains."""

import re
from collections.abc import Iterable

from meltscope.model.core.names import stem
from meltscope.model.read.columns.channels import find_channel
from meltscope.model.read.columns.layout import Family, Quantity
from meltscope.model.read.files.numbers import MISSING, is_number
from meltscope.model.read.files.sheet import Sheet

_KIND = re.compile(
    r"(?<![a-z])(raw|norm|normali[sz]ed|corrected|scaled|ratio|fc|rel|log2|log10|lfq|ibaq|"
    r"intensity|abundance|sd|sem?|cv|counts?)(?![a-z\d])",
    re.IGNORECASE,
)


def numeric_columns(sheet: Sheet, columns: Iterable[str]) -> list[str]:
    """Those with a name and mostly numbers: one stray word is a fault to report, not a label."""
    found = []
    for column in columns:
        cells = sheet.sample(column)[:20]
        numbers = sum(cell in MISSING or is_number(cell) for cell in cells)
        if 2 * numbers >= len(cells) and not column.startswith("(column "):
            found.append(column)
    return found


def quantities_of(columns: Iterable[str]) -> list[Quantity]:
    found = ((column, *find_channel(stem(column))) for column in columns)
    return [Quantity(column, sample.strip(" _.-"), channel) for column, channel, sample in found]


def families_of(columns: list[str]) -> list[Family]:
    """Words such as raw, norm or ratio set families apart. Raw comes first and spreads last."""
    groups: dict[str, list[Quantity]] = {}
    for each in quantities_of(columns):
        kind = " ".join(_KIND.findall(each.sample)).casefold()
        sample = _KIND.sub("", each.sample).strip(" _.-:")
        groups.setdefault(kind, []).append(Quantity(each.column, sample, each.channel))
    most = max(map(len, groups.values()), default=0)

    def rank(kind: str) -> tuple[bool, ...]:
        is_spread = bool(re.search(r"\b(sd|sem?|cv|counts?)\b", kind))
        return is_spread, 2 * len(groups[kind]) < most, bool(re.search("norm|scaled|lfq", kind))

    return [Family(kind or "Values", groups[kind]) for kind in sorted(groups, key=rank)]
