"""What has been entered in the design editor but not yet confirmed, and who entered it last."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import pandas as pd

from meltscope.model.core.errors import InputError
from meltscope.model.core.experiment import DESIGN_COLUMNS

ROW_KEY = ("file", "column", "run")
EDITABLE = tuple(name for name in DESIGN_COLUMNS if name not in ROW_KEY)


class Cell(NamedTuple):
    """It names its row by where the values are, which no renaming changes."""

    file: str
    column: str
    run: str
    field: str
    value: str

    @property
    def row(self) -> tuple[str, str, str]:
        return self.file, self.column, self.run


@dataclass(frozen=True)
class Edits:
    """Cells are laid over a design as they were typed, so a faulty one costs none of the others.

    choices: the fields of Reading that are given.
    """

    cells: tuple[Cell, ...] = ()
    choices: dict[str, Any] = field(default_factory=dict)

    def with_cells(self, cells: Iterable[Cell]) -> Self:
        latest = {(cell.row, cell.field): cell for cell in (*self.cells, *cells)}
        return replace(self, cells=tuple(latest.values()))

    def over(self, cells: Iterable[Cell]) -> Self:
        """With these cells too, where it has none of its own."""
        return replace(self, cells=tuple(cells)).with_cells(self.cells)


@dataclass(frozen=True)
class Revision:
    """The latest change to a data set's files or design: its author's `number`th.

    A change that is no entry in an editor has an author of its own, and the number 0.
    """

    author: str = ""
    number: int = 0


@dataclass(frozen=True)
class Window:
    """An open editor: its name as an author, and the revision that it was opened at."""

    author: str
    opened_at: Revision

    def is_stale(self, latest: Revision) -> bool:
        return latest != self.opened_at and latest.author != self.author


class StaleWindow(InputError):
    def __str__(self) -> str:
        return "The design has been changed in another window, so this change was not made."


def row_keys(design: pd.DataFrame) -> list[tuple[str, str, str]]:
    return list(design.reindex(columns=list(ROW_KEY)).itertuples(index=False, name=None))


def cells_of(design: pd.DataFrame, fields: Sequence[str] = EDITABLE) -> list[Cell]:
    """Those that say something. An empty temperature does: it leaves its column out."""
    return [
        Cell(*key, name, value)
        for name in design.columns.intersection(list(fields))
        for key, value in zip(row_keys(design), design[name], strict=True)
        if value or name == "temperature"
    ]


def differing_cells(design: pd.DataFrame, other: pd.DataFrame) -> list[Cell]:
    """The cells of `design` in which `other`, which has the same rows, differs."""
    return [
        Cell(*key, name, value)
        for name in EDITABLE
        for key, value, others in zip(row_keys(design), design[name], other[name], strict=True)
        if value != others
    ]


def with_cells(design: pd.DataFrame, cells: Iterable[Cell]) -> pd.DataFrame:
    """Cells of rows that the design lacks are passed over."""
    keys, values = row_keys(design), {(cell.row, cell.field): cell.value for cell in cells}
    changed = {
        name: [values.get((key, name), old) for key, old in zip(keys, design[name], strict=True)]
        for name in design.columns.intersection(list(EDITABLE))
    }
    return design.assign(**changed)
