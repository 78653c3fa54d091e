"""As much as can be made of files, for an editor: it never fails for want of a design."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd

from meltscope.model.core.errors import InputError
from meltscope.model.read.choices import Reading
from meltscope.model.read.design.plan import Plan, check_plan
from meltscope.model.read.design.sheets import DesignSheet
from meltscope.model.read.files.containers import open_sheets
from meltscope.model.read.files.limits import LIMITS, InputLimits
from meltscope.model.read.files.sheet import Sheet
from meltscope.model.read.load import Design, load, open_design
from meltscope.model.read.sources import data_sheets, sort_sheets
from meltscope.model.read.vendors.recognise import recognise


@dataclass
class Draft:
    """columns, roles: the first table's header, and what is recognised in it unaided.
    families: the names of its quantities, the one in use first.
    design: DESIGN_COLUMNS, `channel`, and the names of the fields that are `guessed`.
    problem: what stops the files from being read, as far as is known without reading them all.
    """

    columns: list[str] = field(default_factory=list)
    roles: dict[str, str] = field(default_factory=dict)
    families: list[str] = field(default_factory=list)
    design: pd.DataFrame = field(default_factory=pd.DataFrame)
    notes: list[str] = field(default_factory=list)
    problem: str | None = None
    lacks_temperatures: bool = False


def make_draft(
    files: Sequence[Path], design: Design, reading: Reading, limits: InputLimits = LIMITS
) -> Draft:
    draft = Draft()
    try:
        sheets = open_sheets(files, limits)
        _describe_header(draft, data_sheets(sheets) or sheets)
        try:
            plan = _plan(draft, sheets, open_design(design, limits), reading, limits)
        except InputError:
            # If the design is at fault, the guess is something to start again from.
            with suppress(InputError):
                _plan(draft, data_sheets(sheets) or sheets, [], reading, limits)
            raise
        draft.lacks_temperatures = bool((draft.design["temperature"] == "").all())
        check_plan(plan.samples, limits)
    except InputError as error:
        return replace(draft, problem=str(error))
    return draft


def _describe_header(draft: Draft, sheets: list[Sheet]) -> None:
    layouts = [recognise(sheet, {}) for sheet in sheets]
    layout = next((each for each in layouts if each.families), layouts[0])
    draft.columns, draft.roles = layout.sheet.header, layout.roles
    draft.families = [family.name for family in layout.families]


def _plan(
    draft: Draft,
    sheets: list[Sheet],
    designs: list[DesignSheet],
    reading: Reading,
    limits: InputLimits,
) -> Plan:
    sources = sort_sheets(sheets, designs, reading, limits)
    draft.families = [family.name for family in sources.layouts[0].families]
    draft.notes = sources.notes
    _, plan = load(sources, limits)
    guessed = [list(plan.guessed.columns[row]) for row in plan.guessed.to_numpy()]
    draft.design = plan.design.assign(channel=plan.samples["channel"], guessed=guessed)
    return plan
