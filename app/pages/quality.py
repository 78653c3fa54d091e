"""How the replicates look before fitting, what is probably wrong, and one click to put it right."""

from typing import Any

from dash import Input, State, callback, dcc, html

from meltscope.app.figures import quality as figures
from meltscope.app.figures import style
from meltscope.app.pages import summary
from meltscope.app.store.dataset import Dataset
from meltscope.app.ui import components as ui
from meltscope.app.ui.navigation import Query, Route, dataset_url, open_dataset, refresh
from meltscope.model.assay import findings_of
from meltscope.model.core.conditions import guess_control
from meltscope.model.core.findings import Finding
from meltscope.model.core.options import Options
from meltscope.model.core.profiles import RunProfiles
from meltscope.model.read.design.edits import with_replicate_reversed

_ALL_WELL = "No reversed, repeated or mislabelled replicate, failed sample or carrier was found."


def layout(dataset: Dataset, query: Query) -> html.Div:
    experiment = dataset.experiment
    quality = RunProfiles(experiment)
    colours = style.condition_colours(experiment.conditions, guess_control(experiment.conditions))
    samples = quality.samples()
    findings = findings_of(experiment, Options())
    notices = [_finding(each) for each in findings] or [ui.notice(_ALL_WELL, kind="good")]
    plots = {
        "medians": (
            "Median curve of each replicate",
            "Before normalisation. They should fall, and lie close together.",
            figures.medians(samples, colours),
        ),
        "missing": (
            "Missing values",
            "More at high temperatures is usual; a spike is a failed sample.",
            figures.missing(samples, colours),
        ),
        "agreement": (
            "Agreement between replicates",
            "The typical gap between two replicates’ curves. Replicates should be close.",
            figures.agreement(quality.runs, quality.distances),
        ),
    }
    cards = [
        ui.card(title, ui.graph(figure, title, height=340, id=f"quality-{name}"), hint=hint)
        for name, (title, hint, figure) in plots.items()
    ]
    return ui.page(
        "Quality",
        html.Div([*notices, *_left_out_by_hand(dataset)], className="stack", id="findings"),
        ui.columns(*cards),
        ui.columns(
            summary.left_out(dataset), ui.card("Done while reading", summary.notes(experiment))
        ),
        dcc.Store(id="quality-action"),
        lead="A look at each replicate before anything is fitted.",
        actions=[ui.link_button("Continue to fit", dataset_url(dataset.id, "fit"), "primary")],
    )


def _line(text: str, kind: str, samples: Any, actions: dict[str, str]) -> html.Div:
    buttons = [
        ui.action(label, "quality-action", {"do": do, "samples": samples}, "button small")
        for do, label in actions.items()
    ]
    return ui.notice(html.Div([html.Span(text), *buttons], className="finding"), kind=kind)


def _finding(finding: Finding) -> html.Div:
    actions = {"reverse": "Reverse its temperatures"} if finding.kind == "reversed" else {}
    if finding.samples:
        actions["leave out"] = "Leave it out"
    return _line(finding.text, ui.NOTICE_OF_SEVERITY[finding.severity], finding.samples, actions)


def _left_out_by_hand(dataset: Dataset) -> list[html.Div]:
    replicates: dict[tuple[str, str], list[list[str]]] = {}
    for sample in dataset.choices.get("leave_out", []):
        replicates.setdefault((sample[0], sample[1]), []).append(sample)
    return [
        _line(
            f"Left out: {condition}, replicate {replicate}, {', '.join(s[2] for s in own)} °C.",
            "info",
            own,
            {"put back": "Put it back"},
        )
        for (condition, replicate), own in replicates.items()
    ]


@callback(Input("quality-action", "data"), State("route", "data"), prevent_initial_call=True)
def act(clicked: dict[str, Any], route: Route) -> None:
    dataset, do, samples = open_dataset(route), clicked["value"]["do"], clicked["value"]["samples"]
    design, choices = dataset.design, dataset.choices
    others = [each for each in choices.get("leave_out", []) if each not in samples]
    if do == "reverse":
        design = with_replicate_reversed(dataset.experiment.design, samples)
    dataset.read(design, **choices | {"leave_out": others + samples * (do == "leave out")})
    refresh()
