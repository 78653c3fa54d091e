"""What a reader finds in a sheet's header: which columns hold what."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from meltscope.model.read.files.sheet import Sheet

# Between the words of a header: a space, or whatever R or an export setting has made of it.
GAP = r"[\W_]+"
TRUE, FALSE = r"\+|true|yes|x|1", "false|no|0"
FDR = 0.01  # Of identifications, as search engines advise.

# What a value is the amount of. It repeats on every row that is about a part of that.
Measures: TypeAlias = Literal["protein", "peptide", "precursor", "row", "unknown"]


@dataclass(frozen=True)
class ValueColumn:
    """`sample`, `channel` and `alias` are the same in every quantity that measures the sample."""

    column: str
    sample: str = ""
    channel: str = ""
    alias: str = ""  # The number by which a design may also name it.
    plex: str = ""  # Where the header tells the plexes of one file apart.
    stated: dict[str, str] = field(default_factory=dict)  # Design fields given by the header.
    counts: dict[str, str] = field(default_factory=dict)  # Its own peptides or spectra column.
    imputed: str | None = None  # The column that says which of its values were made up.
    imputed_if: str = f"{TRUE}|imputed"  # What a cell there then fits.
    is_one: bool = False  # The denominator of a set of ratios, which has no column.


@dataclass(frozen=True)
class Quantity:
    """One way of quantifying every sample, such as raw or normalised."""

    name: str
    columns: list[ValueColumn]
    measures: Measures = "unknown"
    log: str | None = None  # If the source says.
    is_multiplexed: bool = False  # Its columns are channels, even if they are not named so.
    is_numbered: bool = False  # Its channels go by their place in the kit, which is the `alias`.
    is_relative: bool = False  # To other channels of the plex, so that no curve can span plexes.
    is_bridged: bool = False  # The source has put all plexes on one scale.


@dataclass(frozen=True)
class Mark:
    """A source's sign for rows not to use: a cell that fits a pattern, or is above a number."""

    column: str
    unwanted: str | float
    reason: str


@dataclass(frozen=True)
class IonColumns:
    """The columns that, with the role `peptide`, say what a row has measured."""

    unmodified: str | None = None  # Stands in where the peptide's own cell is blank.
    modifications: str | None = None  # Tells the forms of one sequence apart.
    precursor: list[str] = field(default_factory=list)
    fragment: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Composed:
    """A label that is only part of a cell, or that takes several: a function of their texts."""

    columns: list[str]
    label: Callable[..., str]


@dataclass(frozen=True)
class Layout:
    """roles: the column for each role of `choices.ROLES` that the sheet has.
    quantities: the default first.
    table: which of its source's tables this is, if one search gives several.
    levels: the hierarchy's columns from the ID down, if the source names them.
    hints: columns that describe a row's sample better than the name of its run does.
    fraction: the column that numbers the fractions of a sample.
    composed: by role, the labels that are not simply the cells of its column.
    annotations: further columns to keep with each ID.
    advice: where this source keeps the samples, for when they are not found in the sheet.
    raw_export: how to get values that are not normalised.
    dose_unit: that of the doses in its rows, if it says.
    asks_dose_unit: whether its headers are doses that may as well be in any unit.
    """

    source: str
    sheet: Sheet
    roles: dict[str, str]
    quantities: list[Quantity]
    marks: list[Mark] = field(default_factory=list)
    table: str = ""
    levels: tuple[str, ...] = ()
    level_names: dict[str, str] = field(default_factory=dict)
    hints: list[str] = field(default_factory=list)
    fraction: str | None = None
    ions: IonColumns = field(default_factory=IonColumns)
    composed: dict[str, Composed] = field(default_factory=dict)
    annotations: list[str] = field(default_factory=list)
    rows_are_spectra: bool = False
    is_generic: bool = False
    advice: str = ""
    raw_export: str = ""
    dose_unit: str = ""
    asks_dose_unit: bool = False

    def name_of(self, role: str) -> str:
        """As the user knows it."""
        return self.level_names.get(role, role)


def roles(sheet: Sheet, **patterns: str) -> dict[str, str]:
    """Each role's column, by the first of its space-separated patterns that fits one."""
    found = {role: sheet.find(*choices.split()) for role, choices in patterns.items()}
    return {role: column for role, column in found.items() if column}


def matching(sheet: Sheet, pattern: str) -> Iterator[re.Match[str]]:
    """The columns that fit, in any letter case. A space in the pattern stands for GAP."""
    compiled = re.compile(pattern.replace(" ", GAP), re.IGNORECASE)
    return filter(None, map(compiled.fullmatch, sheet.header))


def by_sample(sheet: Sheet, pattern: str, **counts: str) -> list[ValueColumn]:
    """The columns that fit. Each pattern has one group, which is the sample's name."""
    tallies = {
        role: {match[1]: match.string for match in matching(sheet, each)}
        for role, each in counts.items()
    }
    return [
        ValueColumn(
            match.string,
            match[1],
            counts={role: found[match[1]] for role, found in tallies.items() if match[1] in found},
        )
        for match in matching(sheet, pattern)
    ]


def columns_named(sheet: Sheet, patterns: str) -> list[str]:
    """A column for each of the space-separated patterns that fits one."""
    return list(dict.fromkeys(filter(None, map(sheet.find, patterns.split()))))


def single_columns(sheet: Sheet, patterns: str, measures: Measures = "unknown") -> list[Quantity]:
    """The quantities of a long table, each of one column."""
    found = columns_named(sheet, patterns)
    return [Quantity(column, [ValueColumn(column)], measures) for column in found]


def marks(sheet: Sheet, *rules: tuple[str, str | float, str]) -> list[Mark]:
    """From (pattern of the column, what is unwanted, reason), for the columns that are there."""
    return [Mark(found, cell, why) for name, cell, why in rules if (found := sheet.find(name))]
