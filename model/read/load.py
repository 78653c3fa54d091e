"""Files or a DataFrame to an Experiment."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd
import pyarrow as pa

from meltscope.model.core.conditions import find
from meltscope.model.core.errors import InputError
from meltscope.model.core.experiment import Experiment
from meltscope.model.core.names import listed
from meltscope.model.core.profiles import RunProfiles
from meltscope.model.read.carriers import carriers
from meltscope.model.read.choices import Reading
from meltscope.model.read.columns.rows import Rows, load_rows
from meltscope.model.read.design.plan import Plan, check_plan, make_plan
from meltscope.model.read.design.samples import FIELDS
from meltscope.model.read.design.sheets import DesignSheet, is_design, read_design
from meltscope.model.read.design.temperatures import parse_temperature
from meltscope.model.read.files.containers import frame_sheet, open_sheets
from meltscope.model.read.files.limits import LIMITS, InputLimits
from meltscope.model.read.points.assembly import assemble
from meltscope.model.read.points.repeats import with_numbered_replicates
from meltscope.model.read.sources import Sources, sort_sheets

Design: TypeAlias = Path | pd.DataFrame | None


def read_experiment(
    files: Sequence[Path], *, design: Design = None, limits: InputLimits = LIMITS, **choices: Any
) -> Experiment:
    """One experiment from the files of any source. `choices` are the fields of Reading.

    A design or sample sheet may be among the files; `design` takes its place.
    """
    reading = Reading(**choices)
    paths = [Path(file) for file in files]
    # No name holds the sheets, so the files' text is freed once the rows are loaded.
    loaded, plan = load(
        sort_sheets(open_sheets(paths, limits), open_design(design, limits), reading, limits),
        limits,
    )
    return _experiment(loaded, plan, reading, limits)


def from_frame(
    table: pd.DataFrame, *, design: Design = None, limits: InputLimits = LIMITS, **choices: Any
) -> Experiment:
    """Read a table that is already in memory as if it came from a file."""
    reading, sheets = Reading(**choices), [frame_sheet("The table", table, limits)]
    loaded, plan = load(sort_sheets(sheets, open_design(design, limits), reading, limits), limits)
    return _experiment(loaded, plan, reading, limits)


def _experiment(
    loaded: list[Rows], plan: Plan, reading: Reading, limits: InputLimits
) -> Experiment:
    check_plan(plan.samples, limits)
    samples, notes = _without(plan.samples, reading.leave_out, "as asked")
    _return_memory()
    experiment = assemble(loaded, samples, reading.log)
    has_channels = (samples["channel"] != "").any()
    if reading.carrier == "auto" and has_channels and (found := carriers(RunProfiles(experiment))):
        samples, more = _without(samples, found, "as a carrier channel, far above all others")
        experiment, notes = assemble(loaded, samples, reading.log), notes + more
    loaded.clear()
    _return_memory()
    return replace(
        experiment,
        design=plan.design.reset_index(drop=True),
        notes=(*plan.notes, *notes, *experiment.notes),
        guessed=plan.is_guess,
    )


def _return_memory() -> None:
    """Arrow and the C library both keep what is freed, which the next step would add to."""
    for pool in (pa.default_memory_pool(), pa.system_memory_pool()):
        pool.release_unused()


def open_design(design: Design, limits: InputLimits) -> list[DesignSheet]:
    if design is None:
        return []
    if isinstance(design, pd.DataFrame):
        return [read_design(frame_sheet("The design", design.reset_index(drop=True), limits))]
    sheets = open_sheets([Path(design)], limits)
    return [read_design(sheet) for sheet in list(filter(is_design, sheets)) or sheets[:1]]


def load(sources: Sources, limits: InputLimits) -> tuple[list[Rows], Plan]:
    """The rows of each sheet, and their design as far as it is known."""
    loaded = [load_rows(layout, limits) for layout in sources.layouts]
    limits.check("rows", sum(len(rows.labels) for rows in loaded), "The input")
    limits.check("values", sum(rows.values.size for rows in loaded), "The input")
    numbered = [with_numbered_replicates(rows) for rows in loaded]
    loaded = [new or rows for new, rows in zip(numbered, loaded, strict=True)]
    plan = make_plan(loaded, sources.designs, limits)
    if files := listed(rows.file for rows in numbered if rows):
        plan.notes.append(f"{files}: no replicate column, so repeats were numbered in order.")
    return loaded, replace(plan, notes=sources.notes + plan.notes)


def _without(
    samples: pd.DataFrame, unwanted: Sequence[tuple[str, str, str]], why: str
) -> tuple[pd.DataFrame, list[str]]:
    """Samples are named by condition, replicate and temperature."""
    mask, names = pd.Series(False, samples.index), []
    for condition, replicate, temperature in unwanted:
        labels = (
            find(condition, list(samples["condition"].unique())),
            find(replicate, list(samples["replicate"].unique()), "replicate"),
            parse_temperature(temperature),
        )
        names.append("{} {} at {} °C".format(*labels))
        if not (named := (samples[list(FIELDS)] == list(labels)).all(axis=1)).any():
            raise InputError(f"There is no sample {names[-1]} to leave out.")
        mask |= named
    samples = samples.assign(temperature=samples["temperature"].mask(mask, ""))
    return samples, [f"Left out {why}: {listed(names, 12)}."] if names else []
