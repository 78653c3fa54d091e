"""The tabs of the protein view. Each gives the main figure and what stands below it."""

from typing import Any

from dash import html

from meltscope.app.assays.melting_models import MODEL_WORDS
from meltscope.app.figures import melting as figures
from meltscope.app.figures import style
from meltscope.app.figures.melting import Values, evidence
from meltscope.app.pages.biology import protein_tabs
from meltscope.app.pages.proteins import exclusions, tools
from meltscope.app.pages.proteins.melting import captions, effects, groups
from meltscope.app.ui import components as ui
from meltscope.app.ui.navigation import Query
from meltscope.app.ui.open_protein import OpenMeltingProtein
from meltscope.model.core.result import Result
from meltscope.model.explore.listing import has, pairs

Content = tuple[style.Figure, Any]
_VALUES = {Values.FRACTION: "fraction", Values.FITTED: "as fitted", Values.UPLOADED: "as uploaded"}
_EVIDENCE = {
    "weight": ("Weight", ".0%"),
    "p_value_without": ("p without it (estimate)", ".2g"),
}


def labels(result: Result) -> dict[str, str]:
    conditions = result.replicates["condition"].nunique()
    difference = {"difference": "Difference"} if pairs(result) else {}
    grouped = {"groups": "Groups", "series": "Series"} if conditions > 2 else {}
    return {
        "curves": "Curves",
        **difference,
        "replicates": "Replicates",
        **grouped,
        "related": "Related",
    }


def controls(result: Result, query: Query) -> list[html.Div]:
    drawn_levels = figures.legible_levels(result.replicates, result.levels)
    return [
        tools.levels(query, ("id", *result.levels), drawn_levels),
        tools.panels(query),
        tools.values(query, _VALUES),
    ]


def content(tab: str, on_screen: OpenMeltingProtein, look: dict[str, Any]) -> Content:
    if tab == "curves" or not on_screen.fitted:
        return _curves(on_screen, look)
    contents = {"difference": _difference, "replicates": _replicates, "groups": groups.content}
    contents |= {"series": protein_tabs.over_conditions, "related": protein_tabs.related}
    return contents[tab](on_screen)


def _curves(on_screen: OpenMeltingProtein, look: dict[str, Any]) -> Content:
    protein = on_screen.protein
    figure = figures.curves(
        protein,
        on_screen.colours,
        node=on_screen.node,
        conditions=on_screen.pair if on_screen.has_too_many_to_draw else None,
        melting_points=effects.melting_points(on_screen)["tm"].to_dict(),
        before=on_screen.stored if on_screen.previewed else None,
        **look,
    )
    if not on_screen.fitted:
        return figure, ui.notice(ui.sentence(protein.status), kind="warning")
    return figure, captions.curves(on_screen, figure)


def _difference(on_screen: OpenMeltingProtein) -> Content:
    if not on_screen.compared or not on_screen.pair:
        return style.message("This needs curves in both conditions. See the Curves tab."), None
    melting_points = effects.melting_points(on_screen)["tm"].to_dict()
    figure = evidence.difference(
        on_screen.protein, on_screen.pair, on_screen.colours, on_screen.within, melting_points
    )
    return figure, captions.difference(on_screen)


def _replicates(on_screen: OpenMeltingProtein) -> Content:
    protein, pair = on_screen.protein, on_screen.pair
    present = set(protein.points["condition"])
    conditions = [
        name for name in on_screen.colours if name in present and name in (pair or present)
    ]
    if not conditions:
        return style.message("Neither condition has a curve. Choose another comparison."), None
    replicates = protein.points[["condition", "replicate"]].drop_duplicates()
    if on_screen.compared and pair:
        replicates = protein.evidence(*pair, within=on_screen.within or None)
    columns = {name: column for name, column in _EVIDENCE.items() if has(replicates, name)}
    rows = (
        [
            f"{replicate['condition']} · {replicate['replicate']}",
            *(ui.number(replicate[name], spec) for name, (_, spec) in columns.items()),
            exclusions.buttons(replicate, on_screen),
        ]
        for replicate in replicates.to_dict("records")
    )
    header = ["Replicate", *(label for label, _ in columns.values()), exclusions.HEADING]
    figure = evidence.messages(protein, conditions, on_screen.colours, on_screen.within)
    caption = captions.replicates(tested="p_value_without" in columns)
    older = None
    if on_screen.compared and not MODEL_WORDS[on_screen.result.model].is_current:
        older = ui.notice("An earlier release made this analysis. Fit again to see “p without it”.")
    return figure, [ui.table(header, rows), caption, older]
