"""A data set's design as the editor shows it: the store's proposal, with the edits over it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from operator import itemgetter
from typing import Any, Self

import pandas as pd

from meltscope.app.store.dataset import Dataset
from meltscope.app.store.edits import Cell, carried_over, row_keys, with_cells
from meltscope.app.store.inputs import Proposal
from meltscope.model.core.conditions import CONTROL_WORDS
from meltscope.model.core.errors import InputError
from meltscope.model.core.experiment import DESIGN_COLUMNS, NO_TEMPERATURE
from meltscope.model.read.columns.doses import parse_dose
from meltscope.model.read.columns.temperatures import parse_temperature
from meltscope.model.read.design.samples import has_degrees
from meltscope.model.read.draft import Draft
from meltscope.model.stored.records import Edits

MOST_ROWS = 5000
_USUAL_IDLE_SHARE = 0.25  # Of the columns: references, carriers and empty channels.
_PARSERS: dict[str, Callable[[str], str]] = {"temperature": parse_temperature, "dose": parse_dose}


@dataclass(frozen=True)
class Edited:
    dataset: Dataset
    edits: Edits

    @classmethod
    def of(cls, dataset: Dataset) -> Self:
        return cls(dataset, dataset.edits)

    @cached_property
    def proposal(self) -> Proposal:
        return self.dataset.proposal(self.edits.choices)

    @property
    def draft(self) -> Draft:
        return self.proposal.draft

    @cached_property
    def design(self) -> pd.DataFrame:
        """With the columns of `Draft.design`. What was entered or confirmed is no guess."""
        design = self.draft.design
        if design.empty:
            return design
        cells = [*self.proposal.kept, *self.edits.cells]
        known = {(cell.row, cell.field) for cell in cells}
        guessed = [
            [name for name in names if (key, name) not in known]
            for key, names in zip(row_keys(design), design["guessed"], strict=True)
        ]
        return with_cells(design, cells).assign(guessed=guessed)

    def overruling(self) -> list[str]:
        """The newer files that change cells of the confirmed design."""
        confirmed, design = self.dataset.confirmed()[0], self.proposal.design
        if confirmed is None or design.empty or isinstance(self.proposal.start, pd.DataFrame):
            return []
        differs = design != with_cells(design, carried_over(confirmed, self.draft, newer=()))
        return sorted(set(self.draft.stated_by.where(differs, "").to_numpy().ravel()) - {""})

    def new_rows(self) -> int:
        """How many the files have gained since the design was confirmed."""
        if self.dataset.ready or (confirmed := self.dataset.design) is None:
            return 0
        return len(set(row_keys(self.design)) - set(row_keys(confirmed)))

    def faults(self) -> list[str]:
        """Entered temperatures and doses that cannot be read, in the order of their rows."""
        numbers = {key: number for number, key in enumerate(row_keys(self.design), start=2)}
        found = []
        for cell in self.edits.cells:
            if cell.row in numbers and cell.field in _PARSERS:
                try:
                    _PARSERS[cell.field](cell.value)
                except InputError as error:
                    found.append((numbers[cell.row], error))
        return [f"Row {number}: {error}" for number, error in sorted(found, key=itemgetter(0))]

    @property
    def may_be_mended(self) -> bool:
        """Whether entries may have met the draft's problem. Confirming will tell."""
        if self.design.equals(self.draft.design):
            return False
        if self.proposal.has_newer_sheet and not self.edits.cells:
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
        moved = [
            cell._replace(column=renamed[cell.row])
            for cell in (*self.proposal.kept, *edits.cells)
            if renamed.get(cell.row, cell.column) != cell.column
        ]
        return replace(self, edits=edits.with_cells(moved))

    def overriding(self) -> list[Cell]:
        """Entries that contradict what a file states."""
        if isinstance(self.proposal.start, pd.DataFrame):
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
        if isinstance(self.proposal.start, pd.DataFrame):  # Those have been agreed to.
            is_dropped &= self.draft.design[self.step] != ""
        agreed = {c.row for c in self.proposal.kept if c.field == self.step and not c.value}
        is_dropped &= pd.Series([key not in agreed for key in row_keys(design)], design.index)
        return design[is_dropped]

    def to_confirm(self) -> tuple[pd.DataFrame | None, dict[str, Any]]:
        """The design and the choices. One that is too long to edit stays with its files."""
        if faults := self.faults():
            raise InputError(faults[0])
        choices = self.edits.choices
        if self.draft.log != "auto":  # A sheet's word on it must outlive the sheet.
            choices = {"log": self.draft.log} | choices
        is_untouched = self.proposal.start is None and not (
            self.edits.cells or self.proposal.kept or self.draft.questions
        )
        if self.design.empty or (is_untouched and len(self.design) > MOST_ROWS):
            return self.dataset.design, choices
        return self.design[list(DESIGN_COLUMNS)], choices


def _samples(design: pd.DataFrame) -> dict[tuple[str, str, str], tuple[str, ...]]:
    """For each row, what its columns in all quantities have in common, if that is its alone."""
    samples = design.reindex(columns=["file", "run", "sample", "channel"])
    is_clear = ~samples.duplicated(keep=False)
    names = samples[is_clear].itertuples(index=False, name=None)
    return dict(zip(row_keys(design[is_clear]), names, strict=True))
