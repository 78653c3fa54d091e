"""Before a fit that a finding would ruin, the user is asked. Every order for a fit passes here."""

import time
from typing import Any

from dash import Input, Output, State, callback, clientside_callback, dcc, html

from meltscope.app.assays.nouns import in_nouns
from meltscope.app.ui import components as ui
from meltscope.app.ui.navigation import dataset_url
from meltscope.model.assays.registry import findings_of
from meltscope.model.core.experiment import Experiment
from meltscope.model.core.findings import stopping
from meltscope.model.core.options import Options

Order = dict[str, Any]
_TITLE = "This fit would give wrong results"


def layout() -> html.Div:
    buttons = ui.row(
        dcc.Link("Put it right", href="", id="fit-mend", className="button primary"),
        ui.button("Fit anyway", "fit-anyway"),
        ui.button("Cancel", "fit-cancel", "quiet"),
    )
    card = ui.card(_TITLE, html.Div(id="fit-findings", className="stack"), buttons)
    dialog = html.Div(
        card,
        id="fit-dialog",
        className="dialog",
        role="alertdialog",
        hidden=True,
        **ui.aria(label=_TITLE),
    )
    return html.Div([dcc.Store("fit-question"), dialog])


def question(order: Order, experiment: Experiment, options: Options) -> dict[str, Any] | None:
    """For the store `fit-question`, unless the fit may go ahead."""
    stops = [] if options.ignore_findings else stopping(findings_of(experiment, options))
    texts = [in_nouns(finding.text, experiment) for finding in stops]
    return {"order": order, "findings": texts} if texts else None


@callback(
    Output("fit-dialog", "hidden"),
    Output("fit-findings", "children"),
    Output("fit-mend", "href"),
    Input("fit-question", "data"),
    prevent_initial_call=True,
)
def ask(asked: dict[str, Any]) -> tuple[bool, list[html.Div], str]:
    notices = [ui.notice(text, kind="error") for text in asked["findings"]]
    return False, notices, dataset_url(asked["order"]["dataset"], "quality")


@callback(
    Output("job-order", "data"),
    Input("fit-anyway", "n_clicks"),
    State("fit-question", "data"),
    prevent_initial_call=True,
)
def fit_anyway(_: int, asked: dict[str, Any]) -> Order:
    options = asked["order"]["options"] | {"ignore_findings": True}
    return {**asked["order"], "options": options, "at": time.time()}


clientside_callback(
    "() => true",
    Output("fit-dialog", "hidden", allow_duplicate=True),
    Input("fit-anyway", "n_clicks"),
    Input("fit-cancel", "n_clicks"),
    Input("address", "data"),
    prevent_initial_call=True,
)
