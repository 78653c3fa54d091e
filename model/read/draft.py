"""As much as can be made of files, for an editor: it never fails for want of a design."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd

from meltscope.model.core.errors import InputError
from meltscope.model.core.experiment import BRIDGE, AssayName
from meltscope.model.read.choices import Reading
from meltscope.model.read.design.plan import Plan
from meltscope.model.read.design.samples import SAMPLE
from meltscope.model.read.design.sheets import DesignSheet
from meltscope.model.read.design_files import DesignsDisagree, free_files, stated_fields
from meltscope.model.read.files.containers import open_files
from meltscope.model.read.files.limits import LIMITS, InputLimits
from meltscope.model.read.files.sheet import Sheet
from meltscope.model.read.load import Design, Loaded, load, open_design, settle
from meltscope.model.read.names.naming import Naming
from meltscope.model.read.questions import Question
from meltscope.model.read.sources import settle_sources
from meltscope.model.read.tables import Tables, sort_tables
from meltscope.model.read.vendors.recognise import recognise

_STEPS = ["temperature", "dose"]


@dataclass
class Draft:
    """columns, roles: the first table's header, and what is recognised in it unaided.
    quantities: the names of its quantities, the one in use first.
    design: DESIGN_COLUMNS, `sample`, `channel`, and the names of the fields that are `guessed`.
    stated_by: for each row and field of the design, the table or design sheet that states it.
        It is empty for a guess.
    sheets: the names of the design sheets. log: the logarithm that is chosen, or that they state.
    disagreement: between two of those sheets. The design is then made without any.
    set_aside: for each file that is no table, by name, a sentence that says so.
    questions: the guesses that must be confirmed before the files can be read.
    untied: the experiments of a config that name no file, with the temperatures of 2D-TPP.
    free_files: those that could hold such an experiment.
    naming: the pattern of the samples' names, if anything was read from them.
    problem: what stops the files from being read, as far as is known without reading them all.
    """

    columns: list[str] = field(default_factory=list)
    roles: dict[str, str] = field(default_factory=dict)
    quantities: list[str] = field(default_factory=list)
    design: pd.DataFrame = field(default_factory=pd.DataFrame)
    stated_by: pd.DataFrame = field(default_factory=pd.DataFrame)
    sheets: list[str] = field(default_factory=list)
    log: str = "auto"
    disagreement: DesignsDisagree | None = None
    notes: list[str] = field(default_factory=list)
    set_aside: dict[str, str] = field(default_factory=dict)
    questions: list[Question] = field(default_factory=list)
    untied: dict[str, list[str]] = field(default_factory=dict)
    free_files: list[str] = field(default_factory=list)
    problem: str | None = None
    lacks_temperatures: bool = False
    assay: AssayName = "melting"
    naming: Naming | None = None


def make_draft(
    files: Sequence[Path], design: Design, reading: Reading, limits: InputLimits = LIMITS
) -> Draft:
    draft = Draft()
    try:
        tables = sort_tables(open_files(files, limits))
        draft.set_aside, draft.sheets = tables.set_aside, [each.name for each in tables.designs]
        _describe_header(draft, tables.data)
        try:
            loaded = _load(draft, tables, open_design(design, limits), reading, limits)
        except InputError:
            # If the design is at fault, the guess is something to start again from.
            with suppress(InputError):
                _load(draft, replace(tables, designs=[]), [], reading, limits)
            raise
        is_empty = bool(draft.design["temperature"].isin(["", BRIDGE]).all())
        if is_empty and loaded.plan.unmatched:
            _load(draft, replace(tables, designs=[]), [], reading, limits)
        draft.lacks_temperatures = is_empty and not loaded.plan.unmatched
        _describe_plan(draft, settle(loaded, limits)[0])
    except DesignsDisagree as error:
        return replace(draft, disagreement=DesignsDisagree(*error.args))  # Without its traceback.
    except InputError as error:
        return replace(draft, problem=str(error))
    return draft


def _describe_header(draft: Draft, sheets: list[Sheet]) -> None:
    layouts = [recognise(sheet, {}) for sheet in sheets]
    layout = next((each for each in layouts if each.quantities), layouts[0])
    draft.columns, draft.roles = layout.sheet.header, layout.roles
    draft.quantities = [quantity.name for quantity in layout.quantities]


def _load(
    draft: Draft, tables: Tables, designs: list[DesignSheet], reading: Reading, limits: InputLimits
) -> Loaded:
    sources = settle_sources(tables, designs, reading, limits)
    draft.notes = sources.notes
    loaded = load(sources, limits)
    draft.quantities = [quantity.name for quantity in loaded.sheets[0].layout.quantities]
    draft.notes = loaded.notes
    _describe_plan(draft, loaded.plan)
    draft.stated_by, draft.log = _stated_by(loaded.plan, sources.designs), sources.reading.log
    if loaded.plan.untied:
        draft.untied, draft.free_files = (
            loaded.plan.untied,
            free_files(loaded.plan, sources.designs),
        )
    return loaded


def _stated_by(plan: Plan, designs: list[DesignSheet]) -> pd.DataFrame:
    design = plan.design
    names = pd.DataFrame("", design.index, design.columns)
    for name in (*SAMPLE, "batch"):
        is_guess = plan.guessed.get(name, False)
        names[name] = design["file"].mask((design[name] == "") | is_guess, "")
    for sheet in designs:
        stated = stated_fields(plan, sheet)
        # A sheet of doses alone also says that the samples are no melting curve, and the reverse.
        steps = _STEPS if stated.columns.isin(_STEPS).any() else []
        names.loc[stated.index, list({*stated, *steps})] = sheet.name
    return names


def _describe_plan(draft: Draft, plan: Plan) -> None:
    draft.naming = plan.naming
    guessed = [list(plan.guessed.columns[row]) for row in plan.guessed.to_numpy()]
    draft.design = plan.design.join(plan.samples[["sample", "channel"]]).assign(guessed=guessed)
    draft.questions, draft.assay = plan.questions, plan.assay
