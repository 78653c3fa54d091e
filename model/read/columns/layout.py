"""What a reader finds in a sheet's header: which columns hold what."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from meltscope.model.read.files.sheet import Sheet

# Between the words of a header: a space, or whatever R or an export setting has made of it.
GAP = r"[\W_]+"


@dataclass(frozen=True)
class Quantity:
    """A column of values. `sample` and `channel` are the same in every family that measures it."""

    column: str
    sample: str = ""
    channel: str = ""
    alias: str = ""  # The number by which a design may also name it.
    stated: dict[str, str] = field(default_factory=dict)  # Design fields given by the header.
    counts: dict[str, str] = field(default_factory=dict)  # Its own peptides or spectra column.
    is_one: bool = False  # The denominator of a family of ratios, which has no column.


@dataclass(frozen=True)
class Family:
    """One way of quantifying every sample, such as raw or normalised. None means unknown."""

    name: str
    quantities: list[Quantity]
    log: str | None = None
    per_protein: bool | None = None  # Whether rows of peptides repeat their protein's value.


@dataclass(frozen=True)
class Flag:
    """Rows whose cell in `column` fits `pattern` are left out."""

    column: str
    pattern: str
    reason: str


@dataclass(frozen=True)
class Layout:
    """roles: the column for each role of `reading.ROLES` that the sheet has.
    families: the default first.
    levels: the hierarchy's columns from the ID down, if the source names them.
    hints: columns that describe a row's sample better than the name of its run does.
    annotations: further columns to keep with each ID.
    """

    source: str
    sheet: Sheet
    roles: dict[str, str]
    families: list[Family]
    flags: list[Flag] = field(default_factory=list)
    levels: tuple[str, ...] = ()
    hints: list[str] = field(default_factory=list)
    annotations: list[str] = field(default_factory=list)
    rows_are_spectra: bool = False


def roles(sheet: Sheet, **patterns: str) -> dict[str, str]:
    """Each role's column, by the first of its space-separated patterns that fits one."""
    found = {role: sheet.find(*choices.split()) for role, choices in patterns.items()}
    return {role: column for role, column in found.items() if column}


def matching(sheet: Sheet, pattern: str) -> Iterator[re.Match[str]]:
    """The columns that fit, in any letter case. A space in the pattern stands for GAP."""
    compiled = re.compile(pattern.replace(" ", GAP), re.IGNORECASE)
    return filter(None, map(compiled.fullmatch, sheet.header))


def by_sample(sheet: Sheet, pattern: str, **counts: str) -> list[Quantity]:
    """A quantity per column that fits. Each pattern has one group, which is the sample's name."""
    tallies = {
        role: {match[1]: match.string for match in matching(sheet, each)}
        for role, each in counts.items()
    }
    return [
        Quantity(
            match.string,
            match[1],
            counts={role: found[match[1]] for role, found in tallies.items() if match[1] in found},
        )
        for match in matching(sheet, pattern)
    ]


def single_columns(sheet: Sheet, patterns: str, per_protein: bool | None = None) -> list[Family]:
    """The families of a long table, each of one column."""
    found = dict.fromkeys(filter(None, map(sheet.find, patterns.split())))
    return [Family(column, [Quantity(column)], per_protein=per_protein) for column in found]


def flags(sheet: Sheet, *rules: tuple[str, str, str]) -> list[Flag]:
    """From (pattern of the column, pattern of the cell, reason), for the columns that are there."""
    return [Flag(found, cell, why) for name, cell, why in rules if (found := sheet.find(name))]
