"""The tabs of the protein view. Each gives the main figure and what stands below it."""

from typing import Any

import pandas as pd
from dash import html

from meltscope.app.assays import effects, response_words
from meltscope.app.assays.effects import Row
from meltscope.app.assays.response_methods import EARLIER_MODEL
from meltscope.app.figures import style
from meltscope.app.figures.response import doses
from meltscope.app.figures.response import protein as figures
from meltscope.app.figures.response.changes import LEVELS, Changes, legible_levels
from meltscope.app.figures.sample_axis import ec50_or_bound, has_doses, has_temperatures
from meltscope.app.pages.biology import protein_tabs
from meltscope.app.pages.proteins import exclusions, tools
from meltscope.app.pages.proteins.response import captions
from meltscope.app.ui import components as ui
from meltscope.app.ui.navigation import Query
from meltscope.app.ui.open_protein import OpenResponseProtein
from meltscope.model.core.result import Result

Content = tuple[style.Figure, Any]
# By whether there are doses, and several temperatures.
_FIRST_TABS = {
    (True, False): "Curve",
    (True, True): "Heatmap",
    (False, True): "Curves",
    (False, False): "Difference",
}
_VALUES = {"fitted": "as fitted", "uploaded": "as uploaded"}


def _design(samples: pd.DataFrame) -> tuple[bool, bool]:
    return has_doses(samples), has_temperatures(samples)


def labels(result: Result) -> dict[str, str]:
    design = _design(result.samples)
    of_2d = {"temperature": "By temperature", "potency": "Potency"} if all(design) else {}
    return {
        "curves": _FIRST_TABS[design],
        **of_2d,
        "replicates": "Replicates",
        "related": "Related",
    }


def controls(result: Result, query: Query) -> list[html.Div]:
    if result.model == EARLIER_MODEL:
        return [tools.values(query, _VALUES, "push")]
    levels = tools.levels(query, LEVELS, legible_levels(result.samples))
    if not any(_design(result.samples)):  # Its levels have a panel each anyway.
        return [levels, tools.values(query, _VALUES, "push")]
    return [levels, tools.panels(query), tools.values(query, _VALUES)]


def badges(row: Row) -> dict[str, str]:
    return dict.fromkeys(response_words.form_phrases(row), "warning")


def content(tab: str, on_screen: OpenResponseProtein, look: dict[str, Any]) -> Content:
    if not on_screen.fitted:
        return style.message(ui.sentence(on_screen.protein.status)), None
    before = on_screen.stored if on_screen.previewed else None
    changes = Changes.of(on_screen.protein, on_screen.pair, before)
    if changes is None:
        return style.message(figures.NOT_COMPARED), None
    if tab == "related":
        return protein_tabs.among_partners(on_screen)
    if tab == "curves":
        return _curves(on_screen, changes, **look)
    contents = {"temperature": _by_temperature, "potency": _potency, "replicates": _replicates}
    return contents[tab](on_screen, changes)


def _curves(
    on_screen: OpenResponseProtein,
    changes: Changes,
    drawn_levels: list[str] | None,
    apart: int | None,
    values: str | None,
) -> Content:
    if values == "uploaded":
        changes = changes.as_uploaded()
        if not (changes.points["condition"].isin(changes.effects)).any():
            return style.message(captions.NO_CONTROL_BESIDE), None
        return figures.whole(changes, on_screen.colours), captions.uploaded(changes)
    changes = changes.with_levels(drawn_levels)
    has_both = len(changes.curves) and len(changes.replicates)
    is_apart = bool(apart and has_both and any(_design(changes.points)))
    draw = figures.by_level if is_apart else figures.whole
    return draw(changes, on_screen.colours), captions.fitted(on_screen, changes, is_apart=is_apart)


def _by_temperature(on_screen: OpenResponseProtein, changes: Changes) -> Content:
    (test,) = changes.effects.values()
    dose = changes.points["dose"].max()
    if response_words.is_told_by_largest_change(test):
        dose = test["largest_change_dose"]
    return figures.at_dose(changes, dose, on_screen.colours), captions.at_dose(dose)


def _potency(on_screen: OpenResponseProtein, changes: Changes) -> Content:
    ((compound, test),) = changes.effects.items()
    if not on_screen.protein.has_levels:
        return style.message(
            "This analysis has the EC50 at one temperature only."
        ), captions.caption(*captions.earlier_release(on_screen))
    if not effects.value(test, "pec50", ""):
        return style.message(f"There is no EC50: {test['pec50_note']}."), None
    table = on_screen.protein.potencies(compound, changes.control)
    if table.empty:
        return style.message("The response is not clear at any single temperature."), None
    rows = [
        [
            f"{row['temperature']:g} °C",
            ec50_or_bound(row),
            effects.with_interval(row, "pec50"),
            "quoted" if row["temperature"] == test["pec50_temperature"] else "",
        ]
        for row in table.to_dict("records")
    ]
    listed = ui.table(["Temperature", "EC50", "pEC50 (95% interval)", "Note"], rows)
    figure = doses.potencies(table, changes, on_screen.colours[compound])
    return figure, [captions.caption(captions.POTENCY), listed]


def _replicates(on_screen: OpenResponseProtein, changes: Changes) -> Content:
    replicates = changes.points.groupby(["condition", "replicate"], observed=True)["weight"]
    rows = [
        [
            f"{row['condition']} · {row['replicate']}",
            row["size"],
            ui.number(row["mean"], ".0%"),
            exclusions.buttons(row, on_screen),
        ]
        for row in replicates.agg(["size", "mean"]).reset_index().to_dict("records")
    ]
    table = ui.table(["Replicate", "Points", "Mean weight", exclusions.HEADING], rows)
    return figures.replicates(changes, on_screen.colours), [table, captions.weights(on_screen)]
