"""What has been entered in the design editor but not yet confirmed, and who entered it last."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import pandas as pd

from meltscope.model.core.errors import InputError
from meltscope.model.core.experiment import DESIGN_COLUMNS
from meltscope.model.stored.records import Cell, Revision

if TYPE_CHECKING:  # The readers are loaded on first use.
    from meltscope.model.read.draft import Draft

ROW_KEY = ("file", "column", "run")
EDITABLE = tuple(name for name in DESIGN_COLUMNS if name not in ROW_KEY)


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


def carried_over(confirmed: pd.DataFrame, draft: "Draft", newer: Collection[str]) -> list[Cell]:
    """The cells of a confirmed design that hold in a draft: all but what a `newer` file states."""
    stated = dict(zip(row_keys(draft.design), draft.stated_by.to_dict("records"), strict=True))
    return [
        Cell(*key, name, value)
        for name in confirmed.columns.intersection(list(EDITABLE))
        for key, value in zip(row_keys(confirmed), confirmed[name], strict=True)
        if key in stated and not is_in_files(stated[key][name], newer)
        if value or name != "plex"  # An empty plex is left to the files.
    ]


def is_in_files(sheet: str, files: Collection[str]) -> bool:
    """A worksheet is named after its file, as in `book.xlsx [Design]`."""
    return any(sheet == file or sheet.startswith(f"{file} [") for file in files)


def differing_cells(design: pd.DataFrame, other: pd.DataFrame) -> list[Cell]:
    """The cells of `design` in which `other`, which has the same rows, differs."""
    return [
        Cell(*key, name, value)
        for name in EDITABLE
        for key, value, others in zip(row_keys(design), design[name], other[name], strict=True)
        if value != others
    ]


def is_same_design(one: pd.DataFrame, other: pd.DataFrame) -> bool:
    """In whatever order their rows are."""
    first, second = (
        set(each.reindex(columns=list(DESIGN_COLUMNS), fill_value="").itertuples(index=False))
        for each in (one, other)
    )
    return first == second


def with_cells(design: pd.DataFrame, cells: Iterable[Cell]) -> pd.DataFrame:
    """Cells of rows that the design lacks are passed over."""
    keys, values = row_keys(design), {(cell.row, cell.field): cell.value for cell in cells}
    changed = {
        name: [values.get((key, name), old) for key, old in zip(keys, design[name], strict=True)]
        for name in design.columns.intersection(list(EDITABLE))
    }
    return design.assign(**changed)
