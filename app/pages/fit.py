"""What was read, the options with a live preview on one protein, and the Fit button."""

from dataclasses import replace
from typing import Any

import pandas as pd
from dash import ClientsideFunction, Input, Output, State, callback, clientside_callback, dcc, html

from meltscope.app.assays.registry import presentation_of
from meltscope.app.figures import style
from meltscope.app.pages import summary
from meltscope.app.store.dataset import Dataset
from meltscope.app.ui import components as ui
from meltscope.app.ui import notices, options_form
from meltscope.app.ui.biology import gene_names
from meltscope.app.ui.navigation import Query, Route, dataset_url, launch_fit, open_dataset
from meltscope.app.ui.open_protein import open_protein
from meltscope.app.ui.options_form import OPTIONS
from meltscope.model.assays.registry import assay_of, title_of
from meltscope.model.core.conditions import guess_control
from meltscope.model.core.errors import InputError
from meltscope.model.core.experiment import Experiment
from meltscope.model.core.options import Options
from meltscope.model.core.result import FITTED

_SUGGESTIONS = 50


def layout(dataset: Dataset, query: Query) -> html.Div:
    experiment, options = dataset.experiment, options_form.asked_for(dataset, query)
    has_control = options_form.applies("control", experiment)
    guess = guess_control(experiment.conditions) if has_control else None
    if options.control not in experiment.conditions:
        options = replace(options, control=guess)
    sizes = experiment.measurements["id"].value_counts(sort=False)
    first = str((sizes == sizes[sizes > 0].quantile(0.7, "higher")).idxmax())  # A typical one.
    picker = ui.dropdown("fit-protein", {first: first}, first, searchable=True)
    preview = ui.card(
        None,
        ui.row(
            html.H2("Preview"),
            html.Span(
                "An estimate: one protein alone, without normalisation or learned priors.",
                className="hint",
            ),
            html.Div(ui.field("Protein", picker), className="inline-field push"),
        ),
        ui.graph(
            style.message("Fitting…"), "Preview of one protein", height="auto", id="fit-preview"
        ),
        className="preview",
    )
    right = html.Div([_summary(dataset), preview], className="stack")
    memory = dcc.Store(
        "form-memory", data={"dataset": dataset.id, "asked": ["like", *options_form.TOGGLES]}
    )
    return html.Div([_form(dataset, options, guess), right, memory], className="fit-page")


def _form(dataset: Dataset, options: Options, guess: str | None) -> html.Section:
    experiment = dataset.experiment
    controls = {
        name: html.Div(
            options_form.control(f"option-{name}", name, getattr(options, name), experiment),
            hidden=not options_form.applies(name, experiment),
        )
        for name in OPTIONS
    }
    expert = {name: controls.pop(name) for name in OPTIONS if OPTIONS[name].metadata.get("expert")}
    # An expert option that is set does not hide in the fold.
    controls |= {name: expert.pop(name) for name in options_form.changed(options) if name in expert}
    advice = ui.link_button("Advise me", dataset_url(dataset.id, "advice"), "quiet small push")
    return ui.card(
        None,
        ui.row(html.H2("Options"), advice if assay_of(experiment).has_melting_curves else None),
        html.Div(
            [
                _about_control(experiment, options.control, guess),
                *controls.values(),
                ui.fold("Expert options", html.Div(list(expert.values()), className="stack")),
            ],
            className="stack options",
        ),
        html.Div(_swap_warning(experiment), id="swap-warning", hidden=not options.swap),
        ui.button(f"Fit all {len(experiment.annotations):,} IDs", "fit", "primary"),
    )


def _about_control(experiment: Experiment, control: str | None, guess: str | None) -> Any:
    if options_form.is_unused("control", experiment):
        return None
    if len(experiment.conditions) == 1:
        return ui.notice("With one condition nothing is compared, so there is no test.")
    if control is None:
        text = "The names do not say which condition is the control. Choose it below."
        return ui.notice(text, kind="warning")
    text = f"“{guess}” was guessed to be the control from its name."
    return html.P(text, className="hint") if control == guess else None


def _swap_warning(experiment: Experiment) -> html.Div:
    off = ui.button("Turn it off", "swap-off", "small")
    return notices.chance_warning(experiment.assay, " ", off)


clientside_callback(
    "swap => !swap", Output("swap-warning", "hidden"), Input("option-swap", "value")
)
clientside_callback(
    "() => 0",
    Output("option-swap", "value"),
    Input("swap-off", "n_clicks"),
    prevent_initial_call=True,
)
clientside_callback(
    ClientsideFunction("shell", "form"),
    Output("form-memory", "clear_data"),  # Without one, this is not called when the page appears.
    Input("form-memory", "data"),
    *(Input(f"option-{name}", "value") for name in OPTIONS),
)


def _summary(dataset: Dataset) -> html.Section:
    experiment = dataset.experiment
    reasons = experiment.left_out["reason"].value_counts()
    notes = [
        f"Conditions: {', '.join(experiment.conditions)}. "
        f"Levels: {' > '.join(['protein', *experiment.levels])}.",
        *experiment.notes,
        *(f"Left out, {count:,}: {reason}" for reason, count in reasons[reasons > 0].items()),
    ]
    assay = html.Span(title_of(experiment), className="badge")
    quality = ui.link_button(
        "Check quality first", dataset_url(dataset.id, "quality"), "quiet small push"
    )
    return ui.card(
        None,
        ui.row(html.H1("What was read"), assay, quality),
        summary.stats(experiment),
        html.Ul([html.Li(note) for note in notes], className="hint notes", tabIndex=0),
    )


@callback(
    Output("fit-protein", "options"),
    Input("fit-protein", "search_value"),
    State("fit-protein", "value"),
    State("route", "data"),
)
def suggest(search: str | None, chosen: str, route: Route) -> list[dict[str, str]]:
    """A few matches at a time: the whole list may hold tens of thousands."""
    genes = gene_names(open_dataset(route))
    names = pd.Series(genes.index, index=genes.index, dtype="str")
    names = names.where((genes == "") | (genes == names), genes + " " + names)
    found = names[names.str.contains(search or "", case=False, regex=False)].head(_SUGGESTIONS)
    return [{"label": name, "value": id} for id, name in {chosen: names[chosen], **found}.items()]


@callback(
    Output("fit-preview", "figure"),
    inputs={
        "id": Input("fit-protein", "value"),
        "values": {name: Input(f"option-{name}", "value") for name in OPTIONS},
    },
    state={"route": State("route", "data")},
)
def preview(id: str, values: dict[str, Any], route: Route) -> style.Figure:
    dataset = open_dataset(route)
    try:
        options = options_form.read(values)
        protein = open_protein(dataset, id, options)
    except InputError as error:
        return style.message(str(error))
    if protein.status != FITTED:
        return style.message(f"{ui.sentence(protein.status)} Choose another protein.")
    colours = style.condition_colours(dataset.experiment.conditions, options.control)
    return presentation_of(dataset.experiment).protein_plot(protein, colours)


@callback(
    inputs={"_clicks": Input("fit", "n_clicks")},
    state={
        "values": {name: State(f"option-{name}", "value") for name in OPTIONS},
        "route": State("route", "data"),
    },
    prevent_initial_call=True,
    running=[(Output("fit", "disabled"), True, False)],
)
def fit(_clicks: int, values: dict[str, Any], route: Route) -> None:
    dataset, options = open_dataset(route), options_form.read(values)
    tested = options_form.applies("control", dataset.experiment) and options.is_tested
    if tested and options.control is None and not options.pairs:
        raise InputError("Choose the control first: the other conditions are compared with it.")
    launch_fit(route, replace(options, ignore_findings=False))
