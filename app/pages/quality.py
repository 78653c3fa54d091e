"""How the replicates look before fitting, what is probably wrong, and one click to put it right."""

from dash import html

from meltscope.app.figures import quality as figures
from meltscope.app.figures import style
from meltscope.app.pages import summary
from meltscope.app.pages.design import remedies
from meltscope.app.store.dataset import Dataset
from meltscope.app.ui import components as ui
from meltscope.app.ui.navigation import Query, dataset_url
from meltscope.model.assay import findings_of
from meltscope.model.core.conditions import guess_control
from meltscope.model.core.options import Options
from meltscope.model.core.profiles import RunProfiles

_ALL_WELL = "No reversed, repeated or mislabelled replicate, failed sample or carrier was found."


def layout(dataset: Dataset, query: Query) -> html.Div:
    experiment = dataset.experiment
    quality = RunProfiles(experiment)
    colours = style.condition_colours(experiment.conditions, guess_control(experiment.conditions))
    samples = quality.samples()
    findings = findings_of(experiment, Options())
    notices = [remedies.finding_line(each, dataset) for each in findings]
    notices = notices or [ui.notice(_ALL_WELL, kind="good")]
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
        html.Div([*notices, *remedies.left_out_lines(dataset)], className="stack", id="findings"),
        ui.columns(*cards),
        ui.columns(
            summary.left_out(dataset), ui.card("Done while reading", summary.notes(experiment))
        ),
        lead="A look at each replicate before anything is fitted.",
        actions=[ui.link_button("Continue to fit", dataset_url(dataset.id, "fit"), "primary")],
    )
