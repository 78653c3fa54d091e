"""The demo's short tour: a card over the page, and a link to the page of the next step."""

from typing import Any

from dash import dcc, html

from meltscope.app.store.analysis import Analysis
from meltscope.app.ui import components as ui
from meltscope.app.ui.navigation import analysis_url, home_url, result_of

# The page, its query, and what to say there.
_STEPS: list[tuple[str, dict[str, str], str]] = [
    (
        "proteins",
        {"show": "all"},
        "This is a finished analysis of simulated data. The strongest hit is on screen: the drug "
        "has moved its curve. Press ↓ to step through the others.",
    ),
    (
        "proteins",
        {"show": "outliers"},
        "Here one replicate went wrong. The model lets it stray, so it does not pull on its "
        "condition’s curve, and flags it as an outlier.",
    ),
    (
        "proteins",
        {"show": "hits", "tab": "replicates"},
        "Is a hit real? See what each replicate says alone, and how the test fares without it.",
    ),
    (
        "explore",
        {"show": "all"},
        "All proteins at once. Drag a box on the volcano, and the table and the curves follow.",
    ),
    (
        "overview",
        {},
        "Your own analyses open here. The Overview says what was found, and how far to trust it.",
    ),
]


def layout(analysis: Analysis, step: str | None) -> html.Aside | None:
    """`step` counts from 1; anything else gives no card."""
    if step not in [str(number + 1) for number in range(len(_STEPS))]:
        return None
    number = int(str(step))
    onward: Any = dcc.Link("Try your own data", href=home_url(), className="button primary small")
    if number < len(_STEPS):
        page, query, _ = _STEPS[number]
        if query.get("show") == "outliers":
            query = query | _one_stray_replicate(analysis)
        url = analysis_url(analysis.dataset_id, analysis.id, page, tour=str(number + 1), **query)
        onward = ui.link_button("Next", url, "primary small")
    return html.Aside(
        [
            html.H2(f"Tour, {number} of {len(_STEPS)}"),
            html.P(_STEPS[number - 1][2]),
            ui.row(onward, ui.button("End the tour", "tour-end", "quiet small")),
        ],
        className="card tour",
        **ui.aria(label="Tour"),
    )


def _one_stray_replicate(analysis: Analysis) -> dict[str, str]:
    """The query for the protein whose only outlier is the clearest, and more than one point."""
    replicates = result_of(analysis).replicates
    flagged = replicates[replicates["outlier"].fillna(False)].drop_duplicates("id", keep=False)
    strays = flagged[flagged["wild_temperature"].isna()].nlargest(1, "relative_output_scale")
    return {"protein": str(strays["id"].iloc[0])} if len(strays) else {}
