"""The controls for how files are read: assay, quantity, peptides, logarithm, columns and levels."""

import json
from collections.abc import Sequence
from dataclasses import fields
from typing import Any

from dash import html

from meltscope.app.ui import components as ui
from meltscope.model.assays.registry import title_by_design
from meltscope.model.core.experiment import degrees_of, is_point
from meltscope.model.read.choices import ROLES, Reading
from meltscope.model.read.draft import Draft
from meltscope.model.read.vendors.recognise import NO_COLUMN

CONTROLS = (
    *(
        "assay",
        "names",
        "dose_unit",
        "experiments",
        "quantity",
        "peptides",
        "log",
        "carrier",
        "levels",
        "compare",
    ),
    *(f"role-{role}" for role in ROLES),
)
_CHOICES = {choice.name: choice.metadata for choice in fields(Reading)}
_UNITS = {unit: unit.replace("uM", "µM") for unit in _CHOICES["dose_unit"]["choices"]}
_MOST_COLUMNS = 2000


def controls(draft: Draft, reading: Reading) -> html.Section:
    columns = {name: name for name in draft.columns[:_MOST_COLUMNS]}
    pointed = dict(reading.columns)
    roles = [
        ui.field(
            label,
            ui.dropdown(
                f"read-role-{role}",
                {NO_COLUMN: NO_COLUMN} | columns,
                pointed.get(role),
                placeholder=draft.roles.get(role, "As under Quantity" if role == "value" else "–"),
                clearable=True,
            ),
        )
        for role, label in ROLES.items()
    ]
    levels = {name: name for name in ("condition", "replicate", *reading.levels)} | columns
    families = {name: name for name in draft.quantities}
    deep = [
        _field("levels", ui.dropdown("read-levels", levels, list(reading.levels), multi=True)),
        _field("compare", ui.dropdown("read-compare", levels, reading.compare, clearable=True)),
    ]
    quantity = ui.dropdown(
        "read-quantity", families, reading.quantity, placeholder=next(iter(families), "None found")
    )
    ties = tie_options(reading.experiments)
    tied = ui.dropdown("read-experiments", ties, list(ties), multi=True, placeholder="None yet")
    has_peptides = "peptide" in draft.roles | pointed
    return ui.card(
        "How the files are read",
        _choice("assay", reading),
        html.P(guessed_assay(draft, reading), className="hint", id="read-guessed-assay"),
        _field("dose_unit", ui.dropdown("read-dose_unit", _UNITS, reading.dose_unit)),
        html.Div(_field("experiments", tied), hidden=not (ties or draft.untied)),
        _field("quantity", quantity),
        html.Div(_choice("peptides", reading), hidden=not has_peptides, id="read-has-peptides"),
        _choice("log", reading),
        _choice("carrier", reading),
        ui.fold(
            "Point at columns",
            html.Div(roles, className="stack"),
            open=bool(pointed or (draft.design.empty and columns)),
        ),
        ui.fold("Deeper designs", html.Div(deep, className="stack"), open=bool(reading.levels)),
        className="reading",
    )


def guessed_assay(draft: Draft, reading: Reading) -> str:
    if reading.assay != "auto" or draft.problem or draft.disagreement or draft.design.empty:
        return ""
    title = title_by_design(draft.assay, degrees_of(draft.design[is_point(draft.design)]))
    return f"By the design: {title[0].lower()}{title[1:]}."


def tie_options(ties: Sequence[Sequence[str]]) -> dict[str, str]:
    return {json.dumps(list(tie)): ": ".join(tie) for tie in ties}


def _field(name: str, control: Any) -> html.Div:
    return ui.field(_CHOICES[name]["label"], control, _CHOICES[name]["help"])


def _choice(name: str, reading: Reading) -> html.Div:
    choices = {each: each for each in _CHOICES[name]["choices"]}
    return _field(name, ui.segmented(f"read-{name}", choices, getattr(reading, name)))


def chosen(values: dict[str, Any]) -> dict[str, Any]:
    """The controls' values as fields of Reading, without those that are at their defaults."""
    columns = [[role, name] for role in ROLES if (name := values[f"role-{role}"])]
    ties = list(map(json.loads, values["experiments"] or ()))
    given = {name: value for name, value in values.items() if name in _CHOICES}
    return {
        name: value
        for name, value in (given | {"columns": columns, "experiments": ties}).items()
        if value and value != getattr(Reading(), name)
    }
