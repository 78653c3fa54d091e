"""The controls for how files are read: quantity, peptides, logarithm, columns and levels."""

from dataclasses import fields
from typing import Any

from dash import html

from meltscope.app.ui import components as ui
from meltscope.model.read.choices import ROLES, Reading
from meltscope.model.read.draft import Draft
from meltscope.model.read.vendors.recognise import NO_COLUMN

CONTROLS = (
    *("quantity", "peptides", "log", "carrier", "levels", "compare"),
    *(f"role-{role}" for role in ROLES),
)
_CHOICES = {choice.name: choice.metadata for choice in fields(Reading)}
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
    has_peptides = "peptide" in draft.roles | pointed
    return ui.card(
        "How the files are read",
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


def _field(name: str, control: Any) -> html.Div:
    return ui.field(_CHOICES[name]["label"], control, _CHOICES[name]["help"])


def _choice(name: str, reading: Reading) -> html.Div:
    choices = {each: each for each in _CHOICES[name]["choices"]}
    return _field(name, ui.segmented(f"read-{name}", choices, getattr(reading, name)))


def chosen(values: dict[str, Any]) -> dict[str, Any]:
    """The controls' values as fields of Reading, without those that are at their defaults."""
    columns = [[role, name] for role in ROLES if (name := values[f"role-{role}"])]
    given = {name: value for name, value in values.items() if name in _CHOICES}
    return {
        name: value
        for name, value in (given | {"columns": columns}).items()
        if value and value != getattr(Reading(), name)
    }
