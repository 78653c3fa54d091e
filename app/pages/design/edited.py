"""A data set's design as the editor shows it: what the files give, with the edits laid over it."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import pandas as pd
from cachetools import LRUCache, cached

from meltscope.app.store.dataset import Dataset
from meltscope.app.store.edits import Cell, Edits, row_keys, with_cells
from meltscope.app.store.formats import as_json
from meltscope.app.store.records import DesignTable
from meltscope.model.core.conditions import CONTROL_WORDS
from meltscope.model.core.experiment import DESIGN_COLUMNS, NO_TEMPERATURE
from meltscope.model.read.choices import Reading
from meltscope.model.read.design.samples import has_degrees
from meltscope.model.read.draft import Draft, make_draft
from meltscope.model.read.load import Design, open_design

MOST_ROWS = 5000
_USUAL_IDLE_SHARE = 0.25  # Of the columns: references, carriers and empty channels.
_drafting = threading.Lock()  # A large file takes gigabytes while it is open.


@dataclass(frozen=True)
class Edited:
    """start: the confirmed design or a loaded design file, if any, which `draft` was made with."""

    dataset: Dataset
    start: Design
    edits: Edits

    @classmethod
    def of(cls, dataset: Dataset) -> Self:
        return cls(dataset, *dataset.being_edited())

    @cached_property
    def draft(self) -> Draft:
        return _draft(self.dataset, self.start, self.edits.choices)

    @cached_property
    def design(self) -> pd.DataFrame:
        """With the columns of `Draft.design`. What has been entered is no longer a guess."""
        design = self.draft.design
        if design.empty:
            return design
        entered = {(cell.row, cell.field) for cell in self.edits.cells}
        guessed = [
            [name for name in names if (key, name) not in entered]
            for key, names in zip(row_keys(design), design["guessed"], strict=True)
        ]
        return with_cells(design, self.edits.cells).assign(guessed=guessed)

    @property
    def may_be_mended(self) -> bool:
        """Whether entries may have met the draft's problem. Confirming will tell."""
        if self.design.equals(self.draft.design):
            return False
        was_entered_since = self.dataset.record.revision.number > 0
        is_complete = self.dataset.design_file is None and (self.design[self.step] != "").all()
        return bool(was_entered_since or is_complete or self.draft.lacks_temperatures)

    def changed(self, cells: Sequence[Cell], choices: dict[str, Any]) -> Self:
        """Under another quantity, what was entered goes with its sample to its new column."""
        edits = replace(self.edits.with_cells(cells), choices=choices)
        new = replace(self, edits=edits)
        if choices == self.edits.choices:
            return new
        columns = {sample: row[1] for row, sample in _samples(new.draft.design).items()}
        renamed = {
            row: columns[sample]
            for row, sample in _samples(self.draft.design).items()
            if sample in columns
        }
        moved = [c._replace(column=renamed[c.row]) for c in edits.cells if c.row in renamed]
        return replace(self, edits=edits.with_cells(moved))

    def overriding(self) -> list[Cell]:
        """Entries that contradict what a file states."""
        if isinstance(self.start, pd.DataFrame):
            return []
        design = self.draft.design
        rows = dict(zip(row_keys(design), design.to_dict("records"), strict=True))
        return [
            cell
            for cell in self.edits.cells
            if (row := rows.get(cell.row))
            and row.get(cell.field, "") not in ("", cell.value)
            and cell.field not in row["guessed"]
        ]

    @property
    def step(self) -> str:
        """The field without which a column is left out."""
        return "dose" if (self.design["dose"] != "").any() else "temperature"

    def dropped(self) -> pd.DataFrame:
        """The rows without their step, if they are more than a design usually leaves out."""
        design = self.design
        if design.empty or (design[self.step] == "").all():
            return design.iloc[:0]
        blanks = ["", NO_TEMPERATURE] if has_degrees(design).any() else [""]
        is_idle = design[self.step].isin(blanks) & (design["left_out"] == "")
        if self.step == "dose":  # A vehicle needs none.
            is_idle &= design["condition"].str.casefold().map(CONTROL_WORDS.search).isna()
        is_named = design["condition"] != ""
        in_replicate = is_idle.groupby([design["condition"], design["replicate"]]).transform("all")
        in_file = is_idle.groupby(design["file"]).transform("all")
        are_many = (is_idle & is_named).mean() > _USUAL_IDLE_SHARE
        is_dropped = is_idle & (in_file | (is_named & (in_replicate | are_many)))
        if isinstance(self.start, pd.DataFrame):  # Those have been agreed to.
            is_dropped &= self.draft.design[self.step] != ""
        return design[is_dropped]

    def to_confirm(self) -> tuple[pd.DataFrame | None, dict[str, Any]]:
        """The design and the choices. One that is too long to edit stays with its files."""
        choices = self.edits.choices
        if isinstance(self.start, Path):
            sheets = open_design(self.start, self.dataset.limits)
            if log := next((sheet.log for sheet in sheets if sheet.log), None):
                choices = {"log": log} | choices
        is_untouched = self.start is None and not (self.edits.cells or self.draft.questions)
        if self.design.empty or (is_untouched and len(self.design) > MOST_ROWS):
            return self.dataset.design, choices
        return self.design[list(DESIGN_COLUMNS)], choices


def _samples(design: pd.DataFrame) -> dict[tuple[str, str, str], tuple[str, ...]]:
    """For each row, what its columns in all quantities have in common, if that is its alone."""
    samples = design.reindex(columns=["file", "run", "sample", "channel"])
    is_clear = ~samples.duplicated(keep=False)
    names = samples[is_clear].itertuples(index=False, name=None)
    return dict(zip(row_keys(design[is_clear]), names, strict=True))


def _identity(dataset: Dataset, design: Design, choices: dict[str, Any]) -> str:
    paths = [*dataset.files, design] if isinstance(design, Path) else dataset.files
    table = None if isinstance(design, Path) else DesignTable.of(design)
    return as_json([[(str(path), path.stat().st_mtime_ns) for path in paths], table, choices])


@cached(LRUCache(8), key=_identity, condition=threading.Condition())
def _draft(dataset: Dataset, design: Design, choices: dict[str, Any]) -> Draft:
    with _drafting:
        return make_draft(dataset.files, design, Reading(**choices), dataset.limits)
